//! All that reads the screen's text. Any program can print anything, so what is read here is only
//! a guess. It may refuse input, drop it, add a hold or add to a subject. It can make none of the
//! proofs that a `Warrant` takes, so it releases nothing.

mod asking;
mod echo;
mod expansion;
mod line;
mod prompts;
mod screen;
mod secrets;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use asking::Question;
pub(super) use echo::Echo;
pub(super) use expansion::would_expand;
pub(super) use line::Memory;
pub use screen::{Caret, Marked, Screen};

/// A screen that only this folder can read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Guessed(Rc<Screen>);

impl From<Screen> for Guessed {
    fn from(screen: Screen) -> Self {
        Self(Rc::new(screen))
    }
}

#[cfg(test)]
impl Guessed {
    /// A screen with `‸` at its cursor. It is the alternate one if it starts with `⎇`, and the
    /// cursor is hidden if `◌` stands for it.
    pub fn sketch(text: &str) -> Self {
        let (head, tail) = text.trim_start_matches('⎇').split_once(['‸', '◌']).unwrap();
        let (above, before) = head.split_at(head.rfind('\n').map_or(0, |at| at + 1));
        let (after, below) = tail.split_once('\n').unwrap_or((tail, ""));
        Self::from(Screen {
            above: above.into(),
            before: before.into(),
            after: after.into(),
            below: below.into(),
            line: above.lines().count() as u64,
            caret: if text.contains('◌') {
                Caret::Hidden
            } else {
                Caret::Cursor
            },
            alternate: text.starts_with('⎇'),
            ..Screen::default()
        })
    }
}

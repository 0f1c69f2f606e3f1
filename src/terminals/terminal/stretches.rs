//! Stretches of history as text. Each is read and masked once, however many waits search it.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Weak};

use super::{Form, Terminal};
use crate::geometry::Position;
use crate::guard::Disclosure;

/// The text is made by the first thread that wants it.
pub type Stretch = LazyLock<String, Box<dyn FnOnce() -> String + Send>>;

struct Known {
    lines: Range<u64>,
    masks: bool,
    text: Weak<Stretch>,
}

/// Those that some wait has yet to search.
#[derive(Default)]
pub(super) struct Stretches(RefCell<Vec<Known>>);

impl Terminal {
    /// `lines` must have left the screen.
    pub fn stretch(&self, lines: Range<u64>, disclosure: Disclosure) -> Arc<Stretch> {
        let reading = self.reading(disclosure, Form::plain(usize::MAX));
        let mut all = self.stretches.0.borrow_mut();
        let known = all
            .iter()
            .rfind(|known| known.lines == lines && known.masks == reading.masks);
        if let Some(text) = known.and_then(|known| known.text.upgrade()) {
            return text;
        }
        let from = Position::start_of(lines.start);
        let to = Position::start_of(lines.end);
        let transcript = self.term.transcript();
        let text: Arc<Stretch> = Arc::new(LazyLock::new(Box::new(move || {
            transcript
                .pieces(from, to, reading)
                .map(|piece| piece.text)
                .collect()
        })));
        all.retain(|known| known.text.strong_count() > 0);
        all.push(Known {
            lines,
            masks: reading.masks,
            text: Arc::downgrade(&text),
        });
        text
    }
}

//! The commands of restored panes, which are typed there and not entered.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::{Dialect, command_line};
use crate::guard::{Actor, Effect, Guard, Situation, Stroke};
use crate::protocol::TerminalId;

use crate::terminals::Terminal;

/// A shell that has been silent for this long has started.
const QUIET: Duration = Duration::from_millis(400);

struct Offer {
    words: Vec<OsString>,
    /// How many inputs the terminal had had once this was typed. Any more make the line another.
    typed_at: Option<u64>,
    /// The person has been told of it, since it could not be typed.
    is_told: bool,
}

/// Each stands until someone types in its terminal.
#[derive(Default)]
pub struct Offers(BTreeMap<TerminalId, Offer>);

impl Offers {
    pub fn add(&mut self, id: TerminalId, words: &[OsString]) {
        if !words.is_empty() {
            self.0.insert(
                id,
                Offer {
                    words: words.to_vec(),
                    typed_at: None,
                    is_told: false,
                },
            );
        }
    }

    /// The terminal has another program now.
    pub fn withdraw(&mut self, id: TerminalId) {
        self.0.remove(&id);
    }

    /// The command that is still on this terminal's line, or is yet to be typed there.
    pub(super) fn words(&self, id: TerminalId, guard: &Guard) -> Option<&[OsString]> {
        let offer: &Offer = self.0.get(&id)?;
        (offer.typed_at.unwrap_or(0) == guard.counts(id).inputs()).then_some(&offer.words)
    }

    /// Types the terminal's command at a marked prompt. Where none comes, gives what to tell the person.
    pub fn type_if_ready(
        &mut self,
        terminal: &mut Terminal,
        guard: &mut Guard,
        now: Instant,
    ) -> Option<String> {
        let id: TerminalId = terminal.id();
        let offer: &mut Offer = self.0.get_mut(&id)?;
        if offer.typed_at.is_some() || guard.counts(id).inputs() > 0 {
            return None;
        }
        let (look, is_quiet) = (terminal.look(), now >= terminal.last_activity() + QUIET);
        // A shell asks for pastes a moment after its prompt.
        let is_ready = is_quiet || look.setting.paste && look.setting.at_prompt();
        if !is_ready {
            return None;
        }
        let situation = Situation {
            terminal: Some(id),
            is_at_prompt: look.setting.at_prompt(),
            ..Situation::default()
        };
        let permit = guard
            .authorize(&Actor::Restore, Effect::Type, &situation)
            .ok();
        let dialect = Dialect::of(&terminal.foreground().unwrap_or_default());
        let line = command_line(&offer.words, dialect, look.setting.paste)
            .filter(|_| !look.setting.canonical);
        let Some((permit, line)) = permit.zip(line) else {
            let may_yet_mark = terminal.has_scripts() && !look.setting.at_prompt();
            if may_yet_mark || std::mem::replace(&mut offer.is_told, true) {
                return None;
            }
            return Some(format!(
                "terminal {id} ran: {}",
                command_line(&offer.words, Dialect::Dollar, true)?
            ));
        };
        terminal.send_offer(permit, &line);
        guard.person_typed(id, &[Stroke::Recall], &look, now);
        offer.typed_at = Some(guard.counts(id).inputs());
        None
    }
}

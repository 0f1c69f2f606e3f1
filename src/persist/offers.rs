//! The commands of restored panes, which are typed there and not entered.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::{Dialect, command_line};
use crate::guard::{self, Actor, Effect, Guard, Situation, Stroke};
use crate::protocol::TerminalId;
use crate::shell;
use crate::terminals::Terminal;

/// The kernel cuts a longer line short when the shell has no editor of its own.
const MAX_CANONICAL: usize = if cfg!(target_os = "linux") {
    4000
} else {
    1000
};
/// A shell that has been silent for this long has started.
const QUIET: Duration = Duration::from_millis(400);

struct Offer {
    words: Vec<OsString>,
    /// How many inputs the terminal had had once this was typed. Any more make the line another.
    typed_at: Option<u64>,
}

/// Each stands until someone types in its terminal.
#[derive(Default)]
pub struct Offers(BTreeMap<TerminalId, Offer>);

fn inputs_to(id: TerminalId, guard: &Guard) -> u64 {
    let counts = guard.counts(id);
    counts.person_inputs + counts.agent_inputs
}

impl Offers {
    pub fn add(&mut self, id: TerminalId, words: &[OsString]) {
        if !words.is_empty() {
            self.0.insert(
                id,
                Offer {
                    words: words.to_vec(),
                    typed_at: None,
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
        (offer.typed_at.unwrap_or(0) == inputs_to(id, guard)).then_some(&offer.words)
    }

    /// Types the terminal's command if its shell is ready for that. Gives what to tell the person.
    pub fn type_if_ready(
        &mut self,
        terminal: &mut Terminal,
        guard: &mut Guard,
        now: Instant,
    ) -> Option<String> {
        let id: TerminalId = terminal.id();
        let offer: &mut Offer = self.0.get_mut(&id)?;
        if offer.typed_at.is_some() || inputs_to(id, guard) > 0 || !is_ready(terminal, now) {
            return None;
        }
        let look = terminal.look();
        let dialect = Dialect::of(&terminal.foreground().unwrap_or_default());
        let line = command_line(
            &offer.words,
            dialect,
            look.setting.paste || look.setting.canonical,
        );
        let Some(line) = line.filter(|line| look.setting.paste || line.len() <= MAX_CANONICAL)
        else {
            self.withdraw(id);
            return Some(format!(
                "terminal {id}'s saved command cannot be typed in this shell"
            ));
        };
        let situation = Situation {
            terminal: Some(id),
            ..Situation::default()
        };
        let permit = guard
            .authorize(&Actor::Restore, Effect::Type, &situation)
            .ok()?;
        terminal.send_offer(permit, &line);
        guard.person_typed(id, &[Stroke::Recall], &look, now);
        offer.typed_at = Some(inputs_to(id, guard));
        None
    }
}

/// A marked prompt that takes pastes is ready at once, and any other shell once it has printed and
/// fallen quiet. One that is going to mark its prompt may be asking a question from its startup file.
fn is_ready(terminal: &Terminal, now: Instant) -> bool {
    let is_quiet: bool = now >= terminal.last_activity() + QUIET;
    if terminal.at_prompt() {
        return is_quiet || terminal.setting().paste;
    }
    let program: String = terminal.foreground().unwrap_or_default();
    let will_mark: bool =
        terminal.has_scripts() && program == shell::base_name(terminal.started_with());
    is_quiet
        && !will_mark
        && terminal.leads_job()
        && terminal.bytes_taken_in() > 0
        && guard::is_shell(&program)
}

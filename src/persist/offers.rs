//! What a new pane's shell is given at its first marked prompt: a layout's line, which is entered, or
//! what a restored pane ran, which is only typed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::{Commands, Dialect, command_line};
use crate::guard::{Actor, Effect, Guard, Situation, Stroke};
use crate::protocol::TerminalId;

use crate::terminals::Terminal;

/// A shell that has been silent for this long has started.
const QUIET: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub enum Offer {
    /// A program and its arguments, which are quoted for the shell that is there.
    Words(Vec<OsString>),
    Line(String),
}

impl Offer {
    fn line(&self, dialect: Dialect, takes_unicode: bool) -> Option<String> {
        match self {
            Self::Words(words) => command_line(words, dialect, takes_unicode),
            Self::Line(line) => Some(line.clone()),
        }
    }
}

struct Standing {
    offer: Offer,
    commands: Commands,
    /// How many inputs the terminal had had once this was typed. Any more make the line another.
    typed_at: Option<u64>,
    /// The person has been told of it, since it could not be typed.
    is_told: bool,
}

/// Each stands until someone types in its terminal.
#[derive(Default)]
pub struct Offers(BTreeMap<TerminalId, Standing>);

impl Offers {
    pub fn add(&mut self, id: TerminalId, offer: Offer, commands: Commands) {
        self.0.insert(
            id,
            Standing {
                offer,
                commands,
                typed_at: None,
                is_told: false,
            },
        );
    }

    /// The terminal has another program now.
    pub fn withdraw(&mut self, id: TerminalId) {
        self.0.remove(&id);
    }

    /// What is still on this terminal's line, or is yet to be typed there.
    pub(super) fn get(&self, id: TerminalId, guard: &Guard) -> Option<&Offer> {
        let standing: &Standing = self.0.get(&id)?;
        (standing.typed_at.unwrap_or(0) == guard.counts(id).inputs()).then_some(&standing.offer)
    }

    /// Types the terminal's command at a marked prompt. Where none comes, gives what to tell the person.
    pub fn type_if_ready(
        &mut self,
        terminal: &mut Terminal,
        guard: &mut Guard,
        now: Instant,
    ) -> Option<String> {
        let id: TerminalId = terminal.id();
        let standing: &mut Standing = self.0.get_mut(&id)?;
        if standing.typed_at.is_some() {
            return None;
        } else if guard.counts(id).inputs() > 0 {
            return standing
                .notice(id)
                .filter(|_| standing.commands == Commands::Run);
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
        let line = standing
            .offer
            .line(dialect, look.setting.paste)
            .filter(|_| !look.setting.canonical);
        let Some((permit, line)) = permit.zip(line) else {
            let may_yet_mark = terminal.has_scripts() && !look.setting.at_prompt();
            return if may_yet_mark {
                None
            } else {
                standing.notice(id)
            };
        };
        terminal.send_offer(&permit, &line);
        guard.person_typed(id, &[Stroke::Recall], &look, now);
        standing.typed_at = Some(guard.counts(id).inputs());
        if standing.commands == Commands::Run {
            terminal.enter_offer(&permit, guard.counts(id), look.setting);
            guard.person_typed(id, &[Stroke::Enter], &look, now);
        }
        None
    }
}

impl Standing {
    /// Says once what could not be typed.
    fn notice(&mut self, id: TerminalId) -> Option<String> {
        if std::mem::replace(&mut self.is_told, true) {
            return None;
        }
        let line: String = self.offer.line(Dialect::Dollar, true)?;
        Some(match self.commands {
            Commands::Run => format!("terminal {id} had no empty marked prompt for: {line}"),
            Commands::Type => format!("terminal {id} ran: {line}"),
        })
    }
}

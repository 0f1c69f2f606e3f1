//! What a new pane's shell is given at its first marked prompt: a layout's line, which is entered, or
//! what a restored pane ran, which is only typed until the person says so.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Commands, Dialect, command_line};
use crate::guard::{Actor, Effect, Guard, Situation, Stroke};
use crate::protocol::TerminalId;
use crate::terminals::{Task, Terminal};

/// A shell that has been silent for this long has started.
const QUIET: Duration = Duration::from_millis(400);

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Offer {
    task: Task,
    commands: Commands,
    /// How many inputs the terminal had had once this was typed. Any more make the line another.
    typed_at: Option<u64>,
    /// The person has been told of it, since it could not be typed.
    is_told: bool,
}

/// Each stands until it is entered, or someone types in its terminal.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Offers(BTreeMap<TerminalId, Offer>);

impl Offer {
    fn stands(&self, id: TerminalId, guard: &Guard) -> bool {
        self.typed_at.unwrap_or(0) == guard.counts(id).inputs()
    }

    /// `None` if it cannot be typed. Without a paste, a line feed or a tab would act at once.
    fn line(&self, dialect: Dialect, takes_pastes: bool) -> Option<String> {
        match &self.task {
            Task::Words(words) => command_line(words, dialect, takes_pastes),
            Task::Line(line) => {
                (takes_pastes || !line.contains(char::is_control)).then(|| line.clone())
            }
            Task::Guess(_) => None,
        }
    }

    /// Says once what could not be typed.
    fn notice(&mut self, id: TerminalId) -> Option<String> {
        if std::mem::replace(&mut self.is_told, true) {
            return None;
        }
        let line: String = match &self.task {
            Task::Words(words) | Task::Guess(words) => command_line(words, Dialect::Dollar, true)?,
            Task::Line(line) => line.replace('\n', " ↵ "),
        };
        Some(match self.commands {
            Commands::Run => format!("terminal {id} had no empty marked prompt for: {line}"),
            Commands::Type => format!("terminal {id} ran: {line}"),
        })
    }
}

impl Offers {
    pub fn add(&mut self, id: TerminalId, task: Task, commands: Commands) {
        self.0.insert(
            id,
            Offer {
                task,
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
    pub(super) fn get(&self, id: TerminalId, guard: &Guard) -> Option<&Task> {
        Some(
            &self
                .0
                .get(&id)
                .filter(|offer| offer.stands(id, guard))?
                .task,
        )
    }

    /// The same as a line, if it waits for the person's Enter.
    pub fn line_for(&self, id: TerminalId, guard: &Guard) -> Option<String> {
        let waits = |offer: &&Offer| {
            offer.stands(id, guard) && offer.commands == Commands::Type && !offer.is_told
        };
        self.0.get(&id).filter(waits)?.line(Dialect::Dollar, true)
    }

    /// Has the terminal's offer entered when it can be. Says whether there is one.
    pub fn accept(&mut self, id: TerminalId) -> bool {
        self.0
            .get_mut(&id)
            .map(|offer| offer.commands = Commands::Run)
            .is_some()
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
        if !offer.stands(id, guard) {
            let is_news: bool = offer.typed_at.is_none() || offer.commands == Commands::Run;
            return self.0.remove(&id).filter(|_| is_news)?.notice(id);
        } else if offer.typed_at.is_some() && offer.commands == Commands::Type {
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
        let line = offer
            .line(dialect, look.setting.paste)
            .filter(|_| !look.setting.canonical);
        let Some((permit, line)) = permit.zip(line) else {
            let may_yet_mark = terminal.has_scripts() && !look.setting.at_prompt();
            return if may_yet_mark { None } else { offer.notice(id) };
        };
        if offer.typed_at.is_none() {
            terminal.send_offer(&permit, &line);
            guard.person_typed(id, &[Stroke::Recall], &look, now);
            offer.typed_at = Some(guard.counts(id).inputs());
        }
        if offer.commands == Commands::Run {
            terminal.enter_offer(&permit, guard.counts(id), look.setting);
            guard.person_typed(id, &[Stroke::Enter], &look, now);
            self.withdraw(id);
        }
        None
    }
}

//! Builds a new workspace from a layout, and types a restored pane's command without entering it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Server;
use crate::geometry::Size;
use crate::guard::{self, Actor, Effect, Opening, Situation, Stroke};
use crate::persist::{self, Blueprint, Dialect, PanePlan, TabPlan};
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::term::Mode;
use crate::terminals::{Launch, Terminal};
use crate::workspace::Tab;
use crate::{shell, text};

/// The kernel cuts a longer line short when the shell has no editor of its own.
const MAX_CANONICAL: usize = if cfg!(target_os = "linux") {
    4000
} else {
    1000
};

/// What a new workspace begins with.
#[derive(Clone)]
pub enum Contents {
    /// Empty for the person's shell.
    Command(Vec<String>),
    /// Its commands run.
    Layout(Blueprint),
    /// Its commands are only typed.
    Saved(Blueprint),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Commands {
    Run,
    Type,
}

struct Offer {
    words: Vec<OsString>,
    /// How many inputs the terminal had had once this was typed. Any more make the line another.
    typed_at: Option<u64>,
}

/// The commands of restored panes, until someone types there.
#[derive(Default)]
pub struct Offers(BTreeMap<TerminalId, Offer>);

impl Offers {
    /// The terminal has another program now.
    pub fn withdraw(&mut self, id: TerminalId) {
        self.0.remove(&id);
    }
}

impl Server {
    /// Opens every pane that can be opened, and says what could not be as planned.
    pub(super) fn build(
        &mut self,
        blueprint: &Blueprint,
        commands: Commands,
        size: Size,
    ) -> Result<Vec<String>> {
        let mut notices: Vec<String> = Vec::new();
        for tab in &blueprint.tabs {
            self.build_tab(tab, commands, size, &mut notices);
        }
        if self.workspace.tabs().is_empty() {
            let why: String = notices.pop().unwrap_or_default();
            return Err(Error::new(Code::TerminalStartFailed, why));
        }
        self.lay_out();
        Ok(notices)
    }

    fn build_tab(
        &mut self,
        plan: &TabPlan,
        commands: Commands,
        size: Size,
        notices: &mut Vec<String>,
    ) {
        // Laid out first, so that each program starts at the size that it will have.
        let Some(sketch) = plan.root.layout(&mut || Some(TerminalId(0))) else {
            return;
        };
        let areas = sketch.arrange(Tab::area_in(size)).panes;
        let mut opened: Vec<Option<TerminalId>> = Vec::new();
        for (pane, (_, area)) in plan.root.panes().into_iter().zip(areas) {
            match self.build_pane(pane, commands, area.body().size(), notices) {
                Ok(id) => opened.push(Some(id)),
                Err(error) => {
                    notices.push(format!("a pane is left out: {}", error.message));
                    opened.push(None);
                }
            }
        }
        let mut ids = opened.into_iter();
        let Some(layout) = plan.root.layout(&mut || ids.next().flatten()) else {
            return;
        };
        let first: TerminalId = layout.ids()[0];
        self.workspace.add_tab(first, size);
        if let Some(tab) = self.workspace.tab_of_mut(first) {
            tab.fill(layout);
            tab.rename(plan.name.clone());
        }
    }

    /// A pane whose folder or program is missing gets a shell and nothing else: its command could do
    /// harm in another folder.
    fn build_pane(
        &mut self,
        pane: &PanePlan,
        commands: Commands,
        size: Size,
        notices: &mut Vec<String>,
    ) -> Result<TerminalId> {
        let folder: PathBuf = pane.folder.clone().unwrap_or_else(|| self.folder.clone());
        let can_enter = |folder: &&Path| folder.join(".").is_dir();
        let nearest: &Path = folder.ancestors().find(can_enter).unwrap_or(Path::new("/"));
        let runs: &[OsString] = match commands {
            Commands::Run => &pane.command,
            Commands::Type => &[],
        };
        let planned: std::result::Result<TerminalId, String> = if nearest == folder {
            let started: Result<TerminalId> = self.start_pane(runs, &folder, size);
            started.map_err(|error| error.message)
        } else {
            Err(format!("there is no folder {}", folder.display()))
        };
        let id: TerminalId = match planned {
            Ok(id) if commands == Commands::Type && !pane.command.is_empty() => {
                let offer = Offer {
                    words: pane.command.clone(),
                    typed_at: None,
                };
                self.offers.0.insert(id, offer);
                id
            }
            Ok(id) => id,
            Err(why) => {
                let id: TerminalId = self.start_pane(&[], nearest, size)?;
                // An agent can start a saved workspace, and is then given the notices.
                let why: &str = match pane.is_private {
                    true => "its folder or program is missing",
                    false => &why,
                };
                notices.push(text::visible(&format!("terminal {id} is a shell: {why}")));
                id
            }
        };
        self.guard.set_private(id, pane.is_private);
        self.terminals[id].rename(pane.name.clone());
        Ok(id)
    }

    fn start_pane(&mut self, words: &[OsString], folder: &Path, size: Size) -> Result<TerminalId> {
        let as_text = |word: &OsString| word.to_str().map(str::to_owned);
        let command: Option<Vec<String>> = words.iter().map(as_text).collect();
        let not_text = || Error::new(Code::TerminalStartFailed, "its command is not UTF-8");
        let launch = Launch::new(command.ok_or_else(not_text)?, folder.to_owned());
        self.start_terminal(launch, size, Opening::default())
    }

    fn inputs_to(&self, id: TerminalId) -> u64 {
        let counts = self.guard.counts(id);
        counts.person_inputs + counts.agent_inputs
    }

    /// The restored command that is still on this terminal's line, or is yet to be typed there.
    pub(super) fn offered_words(&self, id: TerminalId) -> Option<&[OsString]> {
        let offer: &Offer = self.offers.0.get(&id)?;
        (offer.typed_at.unwrap_or(0) == self.inputs_to(id)).then_some(&offer.words)
    }

    fn has_untyped_offer(&self, id: TerminalId) -> bool {
        let offer: Option<&Offer> = self.offers.0.get(&id);
        offer.is_some_and(|offer| offer.typed_at.is_none()) && self.offered_words(id).is_some()
    }

    /// Follows output. A marked prompt that takes pastes is ready at once.
    pub(super) fn offer_at_prompt(&mut self, id: TerminalId) {
        if self.has_untyped_offer(id)
            && self.terminals[id].term().modes().has(Mode::PASTE)
            && self.terminals[id].at_prompt()
        {
            self.type_offer(id);
        }
    }

    /// Any other shell is ready once it has printed and fallen quiet. One that is going to mark its
    /// prompt has not got there, and may be asking a question from its startup file.
    pub(super) fn offer_when_quiet(&mut self, id: TerminalId) {
        if !self.has_untyped_offer(id) {
            return;
        }
        let terminal: &Terminal = &self.terminals[id];
        let program: String = terminal.foreground().unwrap_or_default();
        let will_mark: bool =
            terminal.has_scripts() && program == shell::base_name(terminal.started_with());
        let is_unmarked_shell: bool = !will_mark
            && terminal.leads_job()
            && terminal.bytes_taken_in() > 0
            && guard::is_shell(&program);
        if terminal.at_prompt() || is_unmarked_shell {
            self.type_offer(id);
        }
    }

    fn type_offer(&mut self, id: TerminalId) {
        let Some(mut offer) = self.offers.0.remove(&id) else {
            return;
        };
        let terminal: &Terminal = &self.terminals[id];
        let setting = terminal.setting();
        let dialect = Dialect::of(&terminal.foreground().unwrap_or_default());
        let line: Option<String> =
            persist::command_line(&offer.words, dialect, setting.paste || setting.canonical);
        let fits = |line: &String| setting.paste || line.len() <= MAX_CANONICAL;
        let Some(line) = line.filter(fits) else {
            return self.warn(format!(
                "terminal {id}'s saved command cannot be typed in this shell"
            ));
        };
        let situation = Situation {
            terminal: Some(id),
            ..Situation::default()
        };
        let Ok(permit) = self
            .guard
            .authorize(&Actor::Restore, Effect::Type, &situation)
        else {
            return;
        };
        let look = self.terminals[id].look();
        self.terminals[id].send_offer(permit, &line);
        self.guard
            .person_typed(id, &[Stroke::Recall], &look, std::time::Instant::now());
        offer.typed_at = Some(self.inputs_to(id));
        self.offers.0.insert(id, offer);
    }
}

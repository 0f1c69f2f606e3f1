//! Carries out the person's commands.

use std::time::Instant;

use super::Server;
use super::panes::Placement;
use super::terminal::launch::Launch;
use crate::config::Config;
use crate::protocol::{Grant, Reason, TerminalId};
use crate::ui::{Purpose, Source};
use crate::workspace::command::{self, Closing, Command};
use crate::{paths, text};

type Done = Result<(), String>;

const SURE: Closing = Closing { force: true };

impl Server {
    pub(super) fn run_command(&mut self, command: Command, source: Source, window: u64) {
        self.ui.dirty = true;
        if let Some(focus) = self.workspace.focus()
            && let Err(mistake) = self.carry_out(command, source, window, focus)
        {
            self.complain(mistake);
        }
    }

    fn carry_out(
        &mut self,
        command: Command,
        source: Source,
        window: u64,
        focus: TerminalId,
    ) -> Done {
        let shares = command == Command::Private && self.terminals.at(focus).private;
        if source != Source::Typed && (command.needs_typing() || shares) {
            return Err(
                "that must be typed: no paste or configured key gives an agent more".into(),
            );
        }
        match command {
            Command::NewTab(pane) => self.open_pane(pane, Placement::Tab)?,
            Command::Split { side, pane } => self.open_pane(pane, Placement::Split(side))?,
            Command::Tab { which } => self.go_to(
                self.workspace.find_tab(which).map(|tab| tab.focus()),
                "no such tab",
            ),
            Command::Focus { which } => self.go_to(self.workspace.find_pane(which), "no such pane"),
            Command::GoToHold => {
                let oldest = self
                    .arbiter
                    .holds()
                    .min_by_key(|hold| hold.since)
                    .map(|hold| hold.terminal);
                self.go_to(oldest, "nothing is pending");
            }
            Command::Pick => self.ui.show_picker(Some(focus)),
            Command::Numbers => self.ui.show_numbers(),
            Command::Resize { direction, cells } => {
                self.workspace.resize(direction, cells.unwrap_or(1))
            }
            Command::Zoom => self.workspace.toggle_zoom(),
            Command::Swap { with } => self.workspace.swap(with),
            Command::BreakPane => self.workspace.break_pane(),
            Command::Layout { preset } => self.workspace.apply_preset(preset),
            Command::RenameTab { name } if name.is_empty() => {
                let old = self.workspace.current().and_then(|tab| tab.name.clone());
                self.ui.prompt(Purpose::TabName, &old.unwrap_or_default());
            }
            Command::RenamePane { name } if name.is_empty() => {
                self.ui.prompt(
                    Purpose::PaneName,
                    self.terminals.at(focus).name.as_deref().unwrap_or_default(),
                );
            }
            Command::RenameTab { name } => self.workspace.rename_tab(chosen_name(&name)),
            Command::RenamePane { name } => self.terminals.at(focus).name = chosen_name(&name),
            Command::ClosePane(how) => self.close_panes(
                vec![focus],
                how,
                &format!("close pane {focus}"),
                Command::ClosePane(SURE),
            ),
            Command::CloseTab(how) => {
                let ids = self
                    .workspace
                    .current()
                    .map(|tab| tab.layout.ids())
                    .unwrap_or_default();
                self.close_panes(ids, how, "close this tab", Command::CloseTab(SURE));
            }
            Command::Quit(how) => self.close_panes(
                self.terminals.keys().copied().collect(),
                how,
                "end the workspace",
                Command::Quit(SURE),
            ),
            Command::CopyMode { page_up } => {
                if let Some(copy) = self
                    .ui
                    .copy_mode(focus, &self.workspace, &mut self.terminals)
                    && page_up
                {
                    copy.page_up();
                }
            }
            Command::CopyOutput => {
                let term = &mut self.terminals.at(focus).term;
                let range = term
                    .marks
                    .finished()
                    .and_then(|command| command.output.zip(command.end));
                let (from, to) =
                    range.ok_or("no command has finished here; this needs bash, zsh or fish")?;
                let output = term.document().copy(from, to);
                self.copy(output);
            }
            Command::Paste if self.clipboard.is_empty() => self.tell("nothing has been copied"),
            Command::Paste => {
                self.ui.leave_copy_mode(focus);
                self.paste(focus, self.clipboard.replace('\n', "\r").as_bytes());
            }
            Command::Prompt => self.ui.prompt(Purpose::Command, ""),
            Command::Help => self.ui.show_help(),
            Command::SendPrefix => self.send_key(focus, self.config.prefix),
            Command::Detach => self.detach(window, format!("detached from {}", self.home.name)),
            Command::Reload => self.reload()?,
            Command::Agents => {
                if let Some(standing) = self.notices.standing.take() {
                    self.remember(&standing);
                }
                self.ui.agents = self.agents().into_iter().map(|agent| agent.name).collect();
                self.ui.show_agents();
            }
            Command::Grant {
                agent,
                grant,
                terminals,
            } => self.grant(agent, grant, terminals)?,
            Command::Revoke { agent, grant } => {
                let losers = self.grants.revoke(&agent, grant);
                self.notices
                    .seen
                    .iter_mut()
                    .filter(|seen| agent.includes(&seen.agent))
                    .for_each(|seen| seen.wish = None);
                self.revoked(losers, &[grant]);
            }
            Command::Stop => {
                let losers = self.grants.stop_all();
                self.revoked(losers, &[Some(Grant::Write), Some(Grant::Execute)]);
            }
            Command::Hold { seconds } => {
                self.hold_seconds = seconds;
                self.tell(format!("input is now held for {seconds}s"));
            }
            Command::SendNow => match self.arbiter.hurry(focus, Instant::now()) {
                Some(ticket) => self.wake_call(ticket),
                None if self.arbiter.hold_on(focus).is_some() => {
                    self.tell("it must show for a second first")
                }
                None => self.tell("nothing is pending in this pane"),
            },
            Command::DropHolds => self.drop_guarded(Reason::Cancelled),
            Command::Private => self.toggle_private(focus),
            Command::HandBack => {
                let owner = self
                    .terminals
                    .at(focus)
                    .owner
                    .as_mut()
                    .ok_or("no agent owns this terminal")?;
                owner.taken_over = false;
                let message = format!("handed back to {}", owner.agent);
                self.tell(message);
            }
        }
        Ok(())
    }

    fn go_to(&mut self, id: Option<TerminalId>, otherwise: &str) {
        if !id.is_some_and(|id| self.workspace.go_to(id)) {
            self.tell(otherwise);
        }
    }

    fn open_pane(&mut self, pane: command::NewPane, placement: Placement) -> Done {
        let folder = self.current_folder();
        let id = self
            .open_terminal(
                Launch {
                    command: pane.command,
                    folder,
                },
                placement,
            )
            .map_err(|error| error.to_string())?;
        if !pane.background {
            self.workspace.go_to(id);
        }
        Ok(())
    }

    fn close_panes(
        &mut self,
        ids: Vec<TerminalId>,
        how: Closing,
        question: &str,
        command: Command,
    ) {
        if how.force {
            return ids.into_iter().for_each(|id| self.close_terminal(id));
        }
        let busy = ids
            .iter()
            .filter_map(|id| self.terminals.get(id))
            .filter(|terminal| !terminal.at_prompt());
        let jobs: Vec<String> = busy.filter_map(|terminal| terminal.foreground()).collect();
        let running = if jobs.is_empty() {
            String::new()
        } else {
            format!(" and kill {}", jobs.join(", "))
        };
        self.ui.confirm(format!("{question}{running}?"), command);
    }

    fn reload(&mut self) -> Done {
        let config = Config::load(&paths::config_file(), Command::check_binding)?;
        self.ui.configure(&config);
        self.grants.read_by_default = config.read_by_default;
        // A longer hold that the person typed is not the config file's to shorten.
        if config.hold_seconds != self.config.hold_seconds
            && (self.hold_seconds == self.config.hold_seconds
                || config.hold_seconds > self.hold_seconds)
        {
            self.hold_seconds = config.hold_seconds;
        }
        self.terminals
            .values_mut()
            .for_each(|terminal| terminal.term.set_history_lines(config.history_lines));
        self.config = config;
        self.wake_calls();
        self.tell("config reloaded");
        Ok(())
    }
}

fn chosen_name(words: &[String]) -> Option<String> {
    Some(text::label(words.join(" ").trim())).filter(|name| !name.is_empty())
}

//! Carries out commands. However one was given, `execute` takes it only from a `Permit`.

use std::pin::Pin;
use std::time::{Duration, Instant};

use super::Server;
use super::sizing::Held;
use crate::config::Config;
use crate::guard::{
    Act, Actor, Audience, Denial, Disclosure, Grantee, Keyboard, Permit, Person, Refusal,
    ShownClosing, Situation, WindowId,
};
use crate::links::Message;
use crate::protocol::{Code, Error, InputState, TerminalId};
use crate::terminals::Rigor;
use crate::ui::{Purpose, View};
use crate::windows::{Window, disarm};
use crate::workspace::command::{Closing, Command, Reach};
use crate::workspace::{Cut, Direction, Tab, Viewpoint};
use crate::{paths, text};

/// Why a command was not carried out, in a sentence.
pub enum Failure {
    Mistake(String),
    /// That is no mistake of the person's, but a script is to fail on it.
    NothingToDo(&'static str),
}

pub type Done = Result<(), Failure>;

/// What remains of a command that waits for a program. It gives the terminal that it opened, if
/// any. Its failure may quote that program.
pub type Rest = Pin<Box<dyn Future<Output = Result<Option<TerminalId>, Failure>>>>;

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Mistake(why)
    }
}

impl From<&str> for Failure {
    fn from(why: &str) -> Self {
        Self::Mistake(why.to_owned())
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Mistake(match refusal.into() {
            Denial::Lacks(grant, _) => format!("that needs the {grant} grant"),
            Denial::Other(error) => error.message,
        })
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Mistake(why) => Self::new(Code::InvalidRequest, why),
            Failure::NothingToDo(why) => Self::new(Code::InvalidRequest, why),
        }
    }
}

/// What a command is about.
#[derive(Clone, Copy)]
pub struct Target {
    pub terminal: TerminalId,
    /// The window that it was given in or, for a script, the one that was used last.
    pub window: Option<WindowId>,
}

impl Target {
    pub fn in_window(terminal: TerminalId, window: WindowId) -> Self {
        Self {
            terminal,
            window: Some(window),
        }
    }
}

impl Server {
    /// A popup has no place among the panes, so what arranges is about the pane under it.
    pub(super) fn aim(&self, command: &Command, mut target: Target) -> Target {
        let tab = self.workspace.tab_of(target.terminal);
        if let Some(tab) =
            tab.filter(|tab| tab.popup() == Some(target.terminal) && command.arranges())
        {
            target.terminal = self.viewpoint(target).pane_in(tab);
        }
        target
    }

    pub(super) fn authorize<A: Act>(
        &mut self,
        actor: &Actor,
        act: A,
        target: Target,
        shown: Option<ShownClosing>,
    ) -> Result<Permit<A>, Refusal> {
        let situation = Situation {
            terminal: Some(target.terminal),
            tabs: self.workspace.tabs().iter().map(Tab::terminals).collect(),
            window: target.window,
            keyboards: if matches!(actor, Actor::Script(_)) {
                self.keyboards()
            } else {
                Vec::new()
            },
            shown,
            is_at_prompt: false,
        };
        self.guard.authorize(actor, act, &situation)
    }

    pub(super) fn keyboards(&mut self) -> Vec<Keyboard> {
        let (now, last_key) = (Instant::now(), self.windows.last_use());
        let focus_of = |window: &Window| {
            Some((
                window.id(),
                window.view().viewpoint().focus(&self.workspace)?,
            ))
        };
        let mut keyboards = Vec::new();
        for (window, terminal) in Vec::from_iter(self.windows.iter().filter_map(focus_of)) {
            self.catch_up(terminal);
            let evidence = self.terminals[terminal].evidence(Rigor::Quick);
            let is_secret = self.guard.observe(terminal, &evidence, now) == InputState::Secret;
            keyboards.push(Keyboard {
                window,
                terminal,
                is_secret,
                idle: last_key.map(|key| now - key),
            });
        }
        keyboards
    }

    pub(super) fn execute(
        &mut self,
        permit: Permit<Command>,
        actor: &Actor,
        target: Target,
    ) -> Result<Option<Rest>, Failure> {
        let done = self.carry_out(permit.into_act(), actor, target);
        self.lay_out();
        done
    }

    fn carry_out(
        &mut self,
        command: Command,
        actor: &Actor,
        target: Target,
    ) -> Result<Option<Rest>, Failure> {
        let id = target.terminal;
        match command {
            Command::NewTab { pane, name } => self.new_tab(pane, name, target)?,
            Command::Split { side, pane, length } => {
                self.split(pane, Cut { side, length }, target)?
            }
            Command::Popup { program, frame } => self.popup(program, frame, target)?,
            Command::Worktree(new) => return Ok(Some(self.open_worktree(new, actor, target))),
            Command::CloseWorktree(Closing::SURE) => {
                return Ok(Some(self.close_worktree(actor, target)));
            }
            Command::CloseWorktree(how) => {
                let (ids, forced) = (
                    self.tab(target).terminals(),
                    Command::CloseWorktree(Closing::SURE),
                );
                self.close_panes(&ids, how, "remove this worktree", forced, target)?;
            }
            Command::Respawn(program) => self.respawn(program, id)?,
            Command::KeepPane { when, within } => match within {
                None => self.terminals[id].set_keep(Some(when)),
                Some(Reach::Tab) => self.tab(target).set_keep(when),
                Some(Reach::Workspace) => self.workspace.set_keep(when),
            },
            Command::JoinPane {
                id: other,
                side,
                background,
                length,
            } => {
                let side = side.unwrap_or(Direction::Down);
                self.workspace.join_pane(other, id, Cut { side, length })?;
                self.focus_unless(background, other, target)?;
            }
            Command::MoveTab { number } => {
                let old = self.tab(target).number();
                self.workspace.move_tab(old, number);
            }
            Command::ClearHistory => self.terminals[id].clear_history(),
            Command::EditHistory => self.edit_history(actor, target)?,
            Command::Tab { which } => {
                let found = self.viewpoint(target).find_tab(which, &self.workspace);
                self.go_to(target, found, "no such tab")?;
            }
            Command::Focus { which, background } => {
                match self.viewpoint(target).find_pane(which, id, &self.workspace) {
                    Some(found) if background => {
                        self.windows
                            .prefer(target.window, found, &mut self.workspace)
                    }
                    found => self.go_to(target, found, "no such pane")?,
                }
            }
            Command::GoToHold => self.go_to_hold(target)?,
            Command::Pick => {
                self.publish();
                let absent = self.absent_workspaces();
                self.view(target)?.show_picker(id, absent);
            }
            Command::Sidebar => {
                self.view(target)?.toggle_sidebar();
                let window = self.window(target)?.id();
                self.fit_tabs_to(window, Held::Spare);
            }
            Command::NextAttention => self.go_to_next_attention(target)?,
            Command::Workspace { which, folder } => self.change_workspace(which, folder, target)?,
            Command::CloseOwned { agent, how } => self.close_owned(agent, how, target)?,
            Command::Numbers => self.view(target)?.show_numbers(),
            Command::Resize { direction, cells } => {
                self.tab(target).resize(id, direction, cells.unwrap_or(1))
            }
            Command::Zoom => self.tab(target).toggle_zoom(id),
            Command::Swap { with } => self.tab(target).swap(id, with),
            Command::BreakPane { background } => {
                self.workspace.break_pane(id);
                self.focus_unless(background, id, target)?;
            }
            Command::Layout { preset } => self.tab(target).apply_preset(preset),
            Command::RenameTab { name } if name.is_empty() => {
                let old = self.tab(target).name().unwrap_or_default().to_owned();
                self.view(target)?.prompt(Purpose::TabName, &old);
            }
            Command::RenamePane { name } if name.is_empty() => {
                let old = self.terminals[id].name().unwrap_or_default().to_owned();
                self.view(target)?.prompt(Purpose::PaneName, &old);
            }
            Command::RenameTab { name } => self.tab(target).rename(chosen_name(&name)),
            Command::RenamePane { name } => self.terminals[id].rename(chosen_name(&name)),
            Command::RenameWorkspace { name, session_name } => {
                self.rename(&name, session_name, actor)?
            }
            Command::ClosePane(how) => {
                let question = format!("close pane {id}");
                self.close_panes(
                    &[id],
                    how,
                    &question,
                    Command::ClosePane(Closing::SURE),
                    target,
                )?;
            }
            Command::CloseTab(how) => {
                let ids = self.tab(target).terminals();
                self.close_panes(
                    &ids,
                    how,
                    "close this tab",
                    Command::CloseTab(Closing::SURE),
                    target,
                )?;
            }
            Command::Quit(how) => {
                let ids: Vec<TerminalId> = self
                    .terminals
                    .with_panes()
                    .map(|terminal| terminal.id())
                    .collect();
                self.close_panes(
                    &ids,
                    how,
                    "end the workspace",
                    Command::Quit(Closing::SURE),
                    target,
                )?;
            }
            Command::QuickSelect => self.quick_select(target)?,
            Command::CopyMode { page_up } => self.enter_copy_mode(target, page_up)?,
            Command::CopyOutput => self.copy_output(actor, id)?,
            Command::Paste if self.clipboard.text().is_empty() => {
                self.windows.notices().tell("nothing has been copied")
            }
            Command::Paste => {
                self.view(target)?.leave_copy_mode(id);
                self.paste(
                    person_in(actor)?,
                    id,
                    self.clipboard.text().replace('\n', "\r").as_bytes(),
                );
            }
            Command::Message { text } => {
                let said = disarm(&text.join(" "));
                self.windows.notices().mention(format!("pane {id}: {said}"));
            }
            Command::Prompt => {
                let workspaces: Vec<String> = self.other_workspaces();
                self.view(target)?.prompt_for_command(workspaces);
            }
            Command::Restart => {
                let shared = self.shared();
                tokio::task::spawn_local(async move {
                    let error: Error = super::restart::restart(&shared).await;
                    shared.with(|server| server.windows.notices().complain(error.message));
                });
            }
            Command::Resume => {
                let offers = self.offered();
                if offers.is_empty() {
                    return Err(Failure::NothingToDo("no restored command waits"));
                }
                self.view(target)?.show_offers(offers);
            }
            Command::EnterOffers(ids) => self.enter_offers(&ids),
            Command::Help => self.view(target)?.show_help(),
            Command::SendPrefix => {
                let prefix = self.config.prefix.into();
                let action = self.view(target)?.terminal_key(id, prefix);
                self.act_alone(person_in(actor)?, action);
            }
            Command::Detach => {
                let window = self.window(target)?.id();
                self.detach(window, format!("detached from {}", self.home.name));
            }
            Command::Reload => {
                let is_from_script = !matches!(actor, Actor::Person(..));
                self.reload(is_from_script)?;
                self.tell_neighbours(Message::Reload { is_from_script });
            }
            Command::Agents => self.open_agents_panel(target, None)?,
            Command::Grant {
                agent,
                grant,
                terminals,
            } => self.grant(&agent, grant, terminals)?,
            Command::Revoke { agent, grant } => self.revoke(&agent, grant),
            Command::Deny { agent } => self.deny(&agent),
            Command::Unmask => self.toggle_masking(id),
            Command::Stop => {
                self.tell_neighbours(Message::Stop);
                self.stop_agents(&self.windows.board().drivers_elsewhere());
            }
            Command::Hold { seconds } => {
                self.guard.set_hold_length(Duration::from_secs(seconds));
                self.windows
                    .notices()
                    .tell(format!("input is now held for {seconds}s"));
            }
            Command::SendNow => {
                if let Err(why) = self.guard.hurry(id, Instant::now()) {
                    self.windows.notices().tell(why);
                }
            }
            Command::DropHolds => {
                self.tell_neighbours(Message::DropHolds);
                self.guard.drop_holds();
            }
            Command::Confirm => self.toggle_confirm(id),
            Command::Private => self.toggle_private(id),
            Command::SetLayout(layout) => self.tab(target).set_layout(layout)?,
            Command::SizeTab(size) => _ = self.tab(target).set_size(size.drawable()),
            Command::Set(setting) => self.set(setting, self.is_starter(actor))?,
            Command::Unset(holder, name) => self.unset(holder, &name, self.is_starter(actor)),

            Command::Pipe(piping) => self.pipe(piping, actor, target)?,
            Command::HandBack => {
                let owner = self
                    .guard
                    .hand_back(id)
                    .ok_or("no agent owns this terminal")?;
                self.windows
                    .notices()
                    .tell(format!("handed back to {owner}"));
            }
        }
        Ok(None)
    }

    pub(super) fn window(&mut self, target: Target) -> Result<&mut Window, &'static str> {
        let window = target.window.and_then(|id| self.windows.get_mut(id));
        window.ok_or("that needs a window, and none is attached")
    }

    fn view(&mut self, target: Target) -> Result<&mut View, &'static str> {
        self.window(target).map(Window::view_mut)
    }

    fn viewpoint(&self, target: Target) -> &Viewpoint {
        let window = target.window.and_then(|id| self.windows.get(id));
        window.map_or(self.windows.viewpoint(), |window| window.view().viewpoint())
    }

    pub(super) fn tab(&mut self, target: Target) -> &mut Tab {
        self.workspace
            .tab_of_mut(target.terminal)
            .expect("`execute` found it")
    }

    /// Goes to `id` or, if there is none, says `otherwise`.
    pub(super) fn go_to(
        &mut self,
        target: Target,
        id: Option<TerminalId>,
        otherwise: &'static str,
    ) -> Done {
        if !id.is_some_and(|id| self.windows.go_to(target.window, id, &mut self.workspace)) {
            return Err(Failure::NothingToDo(otherwise));
        }
        if let Some(window) = target.window {
            self.fit_current_tab_to(window);
        }
        Ok(())
    }

    /// Closes `ids` or, unless forced, asks whether to run the `forced` command.
    fn close_panes(
        &mut self,
        ids: &[TerminalId],
        how: Closing,
        question: &str,
        forced: Command,
        target: Target,
    ) -> Done {
        if how.force {
            for &id in ids {
                self.close_terminal(id);
            }
            return Ok(());
        }
        let busy = ids
            .iter()
            .map(|&id| &self.terminals[id])
            .filter(|terminal| !terminal.at_prompt());
        let jobs: Vec<String> = busy.filter_map(|terminal| terminal.foreground()).collect();
        let question = if jobs.is_empty() {
            format!("{question}?")
        } else {
            format!("{question} and kill {}?", jobs.join(", "))
        };
        self.view(target)?
            .confirm(question, forced, target.terminal);
        Ok(())
    }

    fn close_owned(&mut self, agent: Grantee, how: Closing, target: Target) -> Done {
        let is_its = |id: &TerminalId| {
            self.guard
                .owner(*id)
                .is_some_and(|owner| agent.includes(&owner.agent))
        };
        let all = self.terminals.with_panes().map(|terminal| terminal.id());
        let ids: Vec<TerminalId> = all.filter(is_its).collect();
        if ids.is_empty() {
            return Err(format!("{agent} owns no terminal").into());
        }
        let question = format!("close every terminal of {agent}");
        self.close_panes(
            &ids,
            how,
            &question,
            Command::CloseOwned {
                agent,
                how: Closing::SURE,
            },
            target,
        )
    }

    fn enter_copy_mode(&mut self, target: Target, page_up: bool) -> Done {
        let window = target.window.and_then(|id| self.windows.get_mut(id));
        let window = window.ok_or("copy mode needs a window, and none is attached")?;
        let screens = window.screens(&self.terminals, &self.guard);
        let copy = window
            .view_mut()
            .enter_copy_mode(target.terminal, &self.workspace, &screens);
        if let Some(copy) = copy.filter(|_| page_up) {
            copy.page_up();
        }
        Ok(())
    }

    fn quick_select(&mut self, target: Target) -> Done {
        let window = target.window.and_then(|id| self.windows.get_mut(id));
        let window = window.ok_or("quick select needs a window, and none is attached")?;
        let screens = window.screens(&self.terminals, &self.guard);
        window
            .view_mut()
            .quick_select(target.terminal, &self.workspace, &screens);
        Ok(())
    }

    fn copy_output(&mut self, actor: &Actor, id: TerminalId) -> Done {
        let range = self.terminals[id].last_output()?;
        let output = self.terminals[id].reader(self.disclosure_to(actor, id)?, range)();
        self.with_clipboard(|clipboard, to| clipboard.copy(&output, to));
        Ok(())
    }

    pub(super) fn disclosure_to(
        &self,
        actor: &Actor,
        id: TerminalId,
    ) -> Result<Disclosure, &'static str> {
        let audience = match actor {
            Actor::Person(..) if self.windows.are_nested() => Audience::NestedWindow,
            Actor::Person(..) => Audience::Window,
            Actor::Script(caller) => Audience::Script(&caller.agent),
            Actor::Agent(caller) => Audience::Agent(&caller.agent),
            Actor::Restore => Audience::Disk,
        };
        self.guard
            .disclose(audience, id)
            .ok_or("that terminal cannot be read")
    }

    pub(super) fn open_agents_panel(&mut self, target: Target, chosen: Option<Grantee>) -> Done {
        self.roster.see_waiting();
        if let Some(pinned) = self.windows.notices().take_pinned() {
            self.roster.remember(&pinned);
        }
        let agents = super::facts::agents(&self.guard, &self.agents, &self.roster);
        self.view(target)?
            .show_agents(agents.into_iter().map(|agent| agent.name).collect(), chosen);
        Ok(())
    }

    /// An agent may be able to edit the file, so a script's reload gives agents no more than they had.
    pub(super) fn reload(&mut self, is_from_script: bool) -> Done {
        let mut config = Config::load(&paths::config_file(), Command::check_binding)?;
        if is_from_script {
            config.read_by_default &= self.config.read_by_default;
            config.hold_seconds = config.hold_seconds.max(self.config.hold_seconds);
            config
                .confirm
                .retain(|new| !self.config.confirm.contains(new));
            config.confirm.extend_from_slice(&self.config.confirm);
        }
        for window in self.windows.iter_mut() {
            window.view_mut().configure(&config);
        }
        self.guard.set_read_by_default(config.read_by_default);
        self.guard.set_confirm_patterns(config.confirm_patterns());
        // A longer hold that the person typed is not the config file's to shorten.
        let (old, new) = (self.config.hold_seconds, config.hold_seconds);
        let in_force = self.guard.hold_length().as_secs();
        if new != old && (in_force == old || new > in_force) {
            self.guard.set_hold_length(Duration::from_secs(new));
        }
        self.terminals.set_history_lines(config.history_lines);
        self.launcher.configure(&config);
        self.config = config;
        self.agents.wake_all();
        self.windows.notices().tell("config reloaded");
        Ok(())
    }
}

fn person_in(actor: &Actor) -> Result<Person, &'static str> {
    match actor {
        Actor::Person(person, _) => Ok(*person),
        _ => Err("only the person types"),
    }
}

fn chosen_name(words: &[String]) -> Option<String> {
    Some(text::label(words.join(" ").trim())).filter(|name| !name.is_empty())
}

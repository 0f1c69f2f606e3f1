//! `worktree` and `close-worktree`, which wait for git and finish later than they were permitted.

use std::path::{Path, PathBuf};
use std::time::Instant;

use tokio::sync::Semaphore;

use super::commands::{Failure, Rest, Target};
use super::panes::Placement;
use super::{Server, Shared, scripting};
use crate::config::WorktreeOptions;
use crate::guard::{Actor, Delayed, Keyboard};
use crate::protocol::TerminalId;
use crate::protocol::outline::Keep;
use crate::terminals::Launch;
use crate::text;
use crate::windows::disarm;
use crate::workspace::Tab;
use crate::workspace::command::{NewWorktree, Program};
use crate::worktrees::{self, Checkout, Git, Worktree};

/// git can trip over a worktree that another git has half made.
static TURN: Semaphore = Semaphore::const_new(1);

/// One of the two commands, with what was so when it was permitted.
struct Job {
    shared: Shared,
    git: Git,
    options: WorktreeOptions,
    actor: Actor,
    target: Target,
    /// The pane's folder, or the nearest thing to it that exists.
    nearby: PathBuf,
    delayed: Delayed,
}

impl Server {
    pub(super) fn open_worktree(
        &mut self,
        new: NewWorktree,
        actor: &Actor,
        target: Target,
    ) -> Rest {
        let job: Job = self.worktree_job(&[], actor, target);
        job.tell(self, &format!("checking out {}…", new.branch));
        Box::pin(async move { job.open(new).await.map(Some) })
    }

    pub(super) fn close_worktree(&mut self, actor: &Actor, target: Target) -> Rest {
        let ids: Vec<TerminalId> = self.tab(target).terminals();
        let job: Job = self.worktree_job(&ids, actor, target);
        let folder: PathBuf = self.terminals[target.terminal].folder().into();
        Box::pin(async move { job.close(&folder).await.map(|()| None) })
    }

    fn worktree_job(&mut self, ending: &[TerminalId], actor: &Actor, target: Target) -> Job {
        let shared: Shared = self.shared();
        let git = Git::new(self.git_exits.clone(), move |command| {
            shared.look(|server| server.launcher.environment().give_to_pane(command))
        });
        Job {
            shared: self.shared(),
            git,
            options: self.config.worktrees.clone(),
            actor: actor.clone(),
            target,
            nearby: self.folder_beside(target.terminal),
            delayed: self.guard.delay(ending, Instant::now()),
        }
    }
}

impl Job {
    async fn open(&self, new: NewWorktree) -> Result<TerminalId, Failure> {
        let turn = TURN.acquire().await;
        let checkout = worktrees::check_out(&self.git, &self.nearby, &new.branch, &self.options);
        let (folder, setup): (PathBuf, &[String]) = match checkout.await? {
            Checkout::Found(folder) => (folder, &[]),
            Checkout::Made(folder) => (folder, &self.options.setup),
        };
        drop(turn);
        self.catch_up_with_keys().await;
        let first: &[String] = if setup.is_empty() {
            &new.command
        } else {
            setup
        };
        let id: TerminalId = self.shared.with(|server| {
            let id = self.open_tab(server, Launch::new(first.into(), folder.clone()))?;
            server.terminals[id].set_keep((!setup.is_empty()).then_some(Keep::Always));
            self.show(server, id, &new).map(|()| id)
        })?;
        if !setup.is_empty() {
            let program = Program {
                folder: Some(folder),
                command: self
                    .shared
                    .look(|server| server.launcher.words_for(&new.command)),
                ..Program::default()
            };
            self.start_after_setup(id, program).await?;
        }
        Ok(id)
    }

    /// The pane that the command was given in may have gone by now.
    fn open_tab(&self, server: &mut Server, launch: Launch) -> Result<TerminalId, Failure> {
        let window = self.target.window.and_then(|id| server.windows.get(id));
        let size = window.map(|window| window.tab_size());
        let size = size.or(server.workspace.tabs().first().map(Tab::size));
        let placement = Placement::Tab(size.ok_or("the workspace has ended")?);
        let opened = server.open_terminal(launch, placement);
        let id: TerminalId = opened.map_err(|error| error.to_string())?;
        self.note_started(server, id);
        Ok(id)
    }

    fn show(&self, server: &mut Server, id: TerminalId, new: &NewWorktree) -> Result<(), Failure> {
        let mut target: Target = self.target;
        target.terminal = id;
        server.tab(target).rename(Some(text::label(&new.branch)));
        let (now, keyboards) = (Instant::now(), server.keyboards());
        let is_free = |keyboard: &Keyboard| {
            Some(keyboard.window) == target.window && self.delayed.may_take(keyboard, now)
        };
        let may_go: bool = keyboards.is_empty() || keyboards.iter().any(is_free);
        server.focus_unless(new.background || !may_go, id, target)?;
        server.lay_out();
        let number = server.tab(target).number();
        self.tell(server, &format!("{} is in tab {number}", new.branch));
        Ok(())
    }

    /// A `setup` that fails stays in its pane, with what it printed.
    async fn start_after_setup(&self, id: TerminalId, program: Program) -> Result<(), Failure> {
        let status: i32 = scripting::await_exit(&self.shared, id).await;
        self.shared.with(|server| {
            let terminal = server.terminals.get_mut(id).filter(|terminal| {
                terminal.has_pane() && terminal.launched_as() == self.options.setup
            });
            let terminal = terminal.ok_or(Failure::NothingToDo("`setup` was ended early"))?;
            terminal.set_keep(None);
            if status != 0 {
                return Err(format!("`setup` exited with {status}; see pane {id}").into());
            }
            server.respawn(program, id)?;
            self.note_started(server, id);
            server.lay_out();
            Ok(())
        })
    }

    async fn close(&self, folder: &Path) -> Result<(), Failure> {
        let _turn = TURN.acquire().await;
        let worktree: Worktree = worktrees::removable(&self.git, folder, &self.nearby)
            .await
            .map_err(|why| format!("nothing was closed: {why}"))?;
        self.catch_up_with_keys().await;
        self.shared
            .with(|server| self.close_tab(server, &worktree))?;
        worktrees::remove(&self.git, &worktree, &self.options)
            .await
            .map_err(|why| format!("the worktree stays: {why}"))?;
        let said: String = format!("removed {}", worktree.folder().display());
        self.shared.with(|server| self.tell(server, &said));
        Ok(())
    }

    fn close_tab(&self, server: &mut Server, worktree: &Worktree) -> Result<(), Failure> {
        let (now, keyboards) = (Instant::now(), server.keyboards());
        let ids: Vec<TerminalId> = (server.guard.may_end(&self.delayed, &keyboards, now))
            .ok_or("nothing was closed: the tab was used meanwhile, or asks for a password")?;
        let all = server.terminals.with_panes().map(|terminal| terminal.id());
        let others: Vec<TerminalId> = all.filter(|id| !ids.contains(id)).collect();
        for &id in &others {
            server.terminals[id].look_up_job();
            if worktree.contains(server.terminals[id].folder()) {
                return Err(
                    "nothing was closed: another pane is in the worktree; close that first".into(),
                );
            }
        }
        // The workspace would end with its last tab, before git had done its part.
        if others.is_empty() {
            self.open_tab(server, Launch::new(Vec::new(), worktree.main().into()))?;
        }
        for id in ids {
            server.close_terminal(id);
        }
        Ok(())
    }

    /// A key that has arrived counts as pressed, so the windows' tasks act on theirs first.
    async fn catch_up_with_keys(&self) {
        let began: Instant = Instant::now();
        let has_keys = |server: &mut Server| {
            (server.windows).have_input_for(self.target.terminal, &server.workspace)
        };
        while began.elapsed() < scripting::PATIENCE && self.shared.with(has_keys) {
            tokio::time::sleep(scripting::SOON).await;
        }
    }

    fn note_started(&self, server: &mut Server, id: TerminalId) {
        if let Actor::Script(caller) = &self.actor {
            server.note_started_by(caller, id);
        }
    }

    /// A script has its own answer.
    fn tell(&self, server: &mut Server, words: &str) {
        if matches!(self.actor, Actor::Person(..)) {
            server.windows.notices().tell(disarm(words));
        }
    }
}

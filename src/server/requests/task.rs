//! A request's hold on the server, and the few ways in which it waits.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::agents::{Call, Wish};
use crate::guard::{Audience, Denial, Disclosure, Guard};
use crate::protocol::{AgentId, Code, Error, Grant, Reason, Result, TerminalId};
use crate::server::{Server, Shared, aside};
use crate::terminals::Terminal;
use crate::ui::Keymap;
use crate::waiting::sleep_until;

/// A terminal that has been silent for this long is at rest.
const QUIET: Duration = Duration::from_millis(50);

pub struct Task {
    pub shared: Shared,
    pub call: Rc<Call>,
}

impl Task {
    pub fn agent(&self) -> &AgentId {
        self.call.agent()
    }

    pub fn with_terminal<T>(&self, id: TerminalId, work: impl FnOnce(&mut Terminal) -> T) -> T {
        self.shared.with(|server| work(&mut server.terminals[id]))
    }

    /// Puts a question to the guard. A refusal for want of a grant is shown to the person too.
    pub fn admit<T>(
        &self,
        question: impl FnOnce(&mut Guard) -> std::result::Result<T, Denial>,
    ) -> Result<T> {
        self.shared.with(|server| {
            question(&mut server.guard).map_err(|denial| explain(server, self.agent(), denial))
        })
    }

    /// Finds the terminal that a request names, and keeps it for the request's life.
    pub fn find(&self, session_id: &str, wanted: Grant) -> Result<TerminalId> {
        let id = self.admit(|guard| guard.find(self.agent(), session_id, wanted))?;
        self.call.bind(id);
        Ok(id)
    }

    pub fn find_readable(&self, session_id: &str) -> Result<TerminalId> {
        let id = self.find(session_id, Grant::Read)?;
        self.require_read(id)?;
        Ok(id)
    }

    pub fn require_read(&self, id: TerminalId) -> Result<Disclosure> {
        self.admit(|guard| guard.admit_reader(self.agent(), id))
    }

    /// What this agent may have of the terminal now.
    pub fn disclosure(&self, id: TerminalId) -> Option<Disclosure> {
        self.shared
            .look(|server| server.guard.disclose(Audience::Agent(self.agent()), id))
    }

    /// Makes an answer that may be large, beside the loop.
    pub async fn make_aside<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let set_making = |is_making: bool| {
            self.shared
                .with(|server| server.agents.set_making_answer(&self.call, is_making))
        };
        set_making(true);
        let made = aside::run_in_turn(|| catch_unwind(AssertUnwindSafe(work))).await;
        set_making(false);
        made.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Waits until `deadline`, or until the request is woken or abandoned.
    pub async fn pause(&self, deadline: Option<Instant>) -> std::result::Result<(), Reason> {
        self.call.check()?;
        tokio::select! {
            () = sleep_until(deadline) => {}
            () = self.call.woken() => {}
        }
        self.call.check()
    }

    /// Like `pause`, but also ends when something happens in the terminal.
    pub async fn next_change(
        &self,
        id: TerminalId,
        deadline: Option<Instant>,
    ) -> std::result::Result<(), Reason> {
        let changes = self.shared.look(|server| server.terminals[id].changes());
        tokio::select! {
            paused = self.pause(deadline) => paused,
            () = changes.notified() => self.call.check(),
        }
    }

    /// Waits until `holds` does. Says whether that came before `deadline`, the terminal's end and
    /// the request's.
    pub async fn until(
        &self,
        id: TerminalId,
        deadline: Instant,
        holds: impl Fn(&Server) -> bool,
    ) -> bool {
        while !self.shared.look(&holds) {
            let has_exited = self
                .shared
                .look(|server| server.terminals[id].exit().is_some());
            if has_exited
                || Instant::now() >= deadline
                || self.next_change(id, Some(deadline)).await.is_err()
            {
                return false;
            }
        }
        true
    }

    /// Waits for the terminal to fall quiet, so that a read of it stays fresh.
    pub async fn settle(&self, id: TerminalId, deadline: Instant) {
        loop {
            let rests_at = self.shared.look(|server| {
                let terminal = &server.terminals[id];
                terminal
                    .exit()
                    .is_none()
                    .then(|| deadline.min(terminal.last_activity() + QUIET))
            });
            if rests_at.is_none_or(|time| time <= Instant::now())
                || self.pause(rests_at).await.is_err()
            {
                return;
            }
        }
    }
}

/// Shows the person what an agent lacks.
pub fn note_wish(server: &mut Server, agent: &AgentId, wish: Wish) {
    let panel = Keymap::new(&server.config).keys_for("agents");
    server.windows.notices().mention_wish(
        &format!("{agent} {} ({panel} to grant)", wish.words),
        agent.clone(),
    );
    server.mention_elsewhere(&format!("{agent} {}", wish.words));
    if wish.is_request {
        server.windows.redraw();
    }
    server.roster.note_wish(agent, wish);
    server.windows.redraw_agents();
}

/// The error for a denial. The person is told of one that they could mend.
pub fn explain(server: &mut Server, agent: &AgentId, denial: Denial) -> Error {
    match denial {
        Denial::Lacks(grant, terminal) => deny(server, agent, grant, terminal),
        Denial::Other(error) => {
            if error.is(Code::WorkspaceDetached) {
                server.roster.note_turned_away(agent);
                server.windows.redraw();
            }
            error
        }
    }
}

fn deny(server: &mut Server, agent: &AgentId, grant: Grant, terminal: Option<TerminalId>) -> Error {
    let words = format!("was refused {grant}");
    note_wish(
        server,
        agent,
        Wish {
            grant,
            terminal,
            words,
            is_request: false,
        },
    );
    let place = terminal
        .map(|id| format!(" for terminal {id}"))
        .unwrap_or_default();
    let panel = Keymap::new(&server.config).keys_for("agents");
    let message = format!("{agent} has no {grant} grant{place}");
    let mut error = Error::new(Code::PermissionDenied, message);
    error.data.grant = Some(grant);
    error.resolve(format!(
        "Ask the person to grant it, in the agents panel ({panel}) or with `:grant {agent} {grant}`. \
         A request for it (`keyward request {grant}`, request_access) waits for that."
    ))
}

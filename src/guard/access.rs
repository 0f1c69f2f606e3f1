//! Who may see and drive which terminal.

use super::grants::{self, Grantee, Loss};
use super::terminal::Life;
use super::{Audience, Caller, Disclosure, Guard};
use crate::protocol::outline::Tenure;
use crate::protocol::{AgentId, Code, Error, Grant, MAX_OWNED, Reason, TerminalId};
use crate::text;

const MAX_ID_CHARACTERS: usize = 128;

/// How an agent's input reaches a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// It owns the terminal, so its input is immediate.
    Owned,
    Guarded,
}

#[derive(Debug)]
pub enum Denial {
    /// The person could mend this, by a grant.
    Lacks(Grant, Option<TerminalId>),
    Other(Error),
}

impl From<Error> for Denial {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

type Admission<T> = Result<T, Denial>;

impl Guard {
    pub fn set_read_by_default(&mut self, read_by_default: bool) {
        self.grants.set_read_by_default(read_by_default);
    }

    /// With no `terminals` it covers them all. Says whether the grantee is cut off, because the
    /// terminals of a `write` that it had have changed.
    pub fn grant(&mut self, to: &Grantee, grant: Grant, terminals: &[TerminalId]) -> bool {
        let is_cut_off = self.grants.grant(to.clone(), grant, terminals);
        if is_cut_off {
            self.cut_off(to);
        }
        is_cut_off
    }

    /// Takes one grant, or all.
    pub fn revoke(&mut self, from: &Grantee, grant: Option<Grant>) -> Vec<Loss> {
        let losses = self.grants.revoke(from, grant);
        self.cut_off_losers(&losses);
        losses
    }

    /// Those whom `stop_all` would take something from.
    pub fn drivers(&self) -> impl Iterator<Item = &Grantee> {
        self.grants.drivers()
    }

    /// Takes every `write` and `execute`.
    pub fn stop_all(&mut self) -> Vec<Loss> {
        self.holds.drop_closings();
        let losses = self.grants.stop_all();
        self.cut_off_losers(&losses);
        losses
    }

    pub(super) fn cut_off_losers(&mut self, losses: &[Loss]) {
        for loss in losses.iter().filter(|loss| loss.is_cut_off) {
            self.cut_off(&loss.grantee);
        }
    }

    fn cut_off(&mut self, grantee: &Grantee) {
        self.stop_requests(Reason::Revoked, |request| {
            grantee.includes(&request.caller.agent)
        });
    }

    /// Whether `agent` has `grant` for `terminal` or, given none, for any terminal.
    pub fn allows(&self, agent: &AgentId, grant: Grant, terminal: Option<TerminalId>) -> bool {
        match self.tenure(agent.origin) {
            Tenure::Persons => self.grants.allows(agent, grant, terminal),
            tenure => tenure == Tenure::Callers,
        }
    }

    pub fn grants_of(&self, agent: &AgentId) -> Vec<Grant> {
        grants::ALL
            .into_iter()
            .filter(|&grant| self.allows(agent, grant, None))
            .collect()
    }

    /// Each grantee with its grants in words, such as `read, write 2 3`.
    pub fn describe_grants(&self) -> impl Iterator<Item = (&Grantee, String)> {
        self.grants.describe()
    }

    /// An agent with no grant at all learns nothing, not even which terminals exist.
    pub fn admit(&self, agent: &AgentId, wanted: Grant) -> Admission<()> {
        if self.tenure(agent.origin) == Tenure::Anothers {
            return Err(anothers());
        } else if self.grants_of(agent).is_empty() {
            return Err(Denial::Lacks(wanted, None));
        }
        Ok(())
    }

    /// The terminal that a request names.
    pub fn find(&self, agent: &AgentId, session_id: &str, wanted: Grant) -> Admission<TerminalId> {
        let length = session_id.chars().take(MAX_ID_CHARACTERS + 1).count();
        if !(1..=MAX_ID_CHARACTERS).contains(&length) {
            let message = format!("a sessionId is 1 to {MAX_ID_CHARACTERS} characters");
            return Err(Error::new(Code::TerminalSessionIdInvalid, message).into());
        }
        self.admit(agent, wanted)?;
        let id: TerminalId = session_id.parse().map_err(|_| not_found(session_id))?;
        match self.terminals.get(&id) {
            Some(terminal) if !terminal.private && terminal.life != Life::Closed => Ok(id),
            _ => Err(not_found(session_id)),
        }
    }

    /// Whether `agent` started the terminal and may still start terminals.
    fn owns(&self, agent: &AgentId, id: TerminalId) -> bool {
        self.has_started(agent, id) && self.allows(agent, Grant::Execute, None)
    }

    /// Whether `agent` started the terminal, or has the whole workspace.
    pub(super) fn has_started(&self, agent: &AgentId, id: TerminalId) -> bool {
        self.terminal(id).is_owned_by(agent) || self.tenure(agent.origin) == Tenure::Callers
    }

    pub(super) fn may_read(&self, agent: &AgentId, id: TerminalId) -> bool {
        !self.terminal(id).is_hidden_from(agent)
            && (self.allows(agent, Grant::Read, Some(id)) || self.owns(agent, id))
    }

    pub fn admit_reader(&self, agent: &AgentId, id: TerminalId) -> Admission<Disclosure> {
        if let Some(disclosure) = self.disclose(Audience::Agent(agent), id) {
            Ok(disclosure)
        } else if self.terminal(id).is_hidden_from(agent) {
            Err(not_found(&id.to_string()))
        } else {
            Err(Denial::Lacks(Grant::Read, Some(id)))
        }
    }

    fn route(&self, agent: &AgentId, id: TerminalId) -> Route {
        let drives: bool = self.owns(agent, id) && self.terminal(id).driver().is_some();
        if drives || self.tenure(agent.origin) == Tenure::Callers {
            Route::Owned
        } else {
            Route::Guarded
        }
    }

    pub fn admit_writer(&self, caller: &Caller, id: TerminalId) -> Admission<Route> {
        let (agent, terminal) = (&caller.agent, self.terminal(id));
        if terminal.private {
            return Err(not_found(&id.to_string()));
        }
        // An owner whose terminal was taken over still drives it, under the guard.
        if !self.owns(agent, id) && !self.allows(agent, Grant::Write, Some(id)) {
            return Err(Denial::Lacks(Grant::Write, Some(id)));
        }
        if caller.runs_in == Some(id) {
            let message = format!("{agent} runs in terminal {id}, and may not send it input");
            return Err(Error::new(Code::OwnTerminal, message).into());
        }
        if self.terminals_behind(caller.runs_in).contains(&id) {
            let message = format!(
                "{agent}'s terminal was started from terminal {id}, so it may not send that input"
            );
            return Err(Error::new(Code::OwnTerminal, message).into());
        }
        if terminal.life != Life::Running {
            return Err(Error::exited(id).into());
        }
        let route = self.route(agent, id);
        if route == Route::Guarded && !self.holds.is_watched() {
            let message = "no window is attached, so nobody would see the input";
            return Err(Error::new(Code::WorkspaceDetached, message).into());
        }
        Ok(route)
    }

    fn admit_executor(&self, agent: &AgentId) -> Admission<()> {
        if !self.allows(agent, Grant::Execute, None) {
            return Err(Denial::Lacks(Grant::Execute, None));
        }
        Ok(())
    }

    /// Whether `agent` may start one more terminal.
    pub(super) fn admit_starter(&self, agent: &AgentId) -> Admission<()> {
        self.admit_executor(agent)?;
        let open = self
            .terminals
            .values()
            .filter(|terminal| terminal.life != Life::Closed);
        if open.filter(|terminal| terminal.is_owned_by(agent)).count() < MAX_OWNED {
            return Ok(());
        }
        let message =
            format!("an agent may own {MAX_OWNED} terminals, counting those that have exited");
        Err(Error::new(Code::LimitExceeded, message)
            .resolve("Close one first.")
            .into())
    }

    /// Whether `agent` may resize or close the terminal.
    pub(super) fn admit_owner(&self, agent: &AgentId, id: TerminalId) -> Admission<()> {
        self.admit_executor(agent)?;
        if self.route(agent, id) == Route::Owned {
            return self.admit_reader(agent, id).map(drop);
        }
        let refusal = if self.terminal(id).is_owned_by(agent) {
            let message = format!("the person has taken over terminal {id}");
            Error::new(Code::PermissionDenied, message).resolve("Ask them for `:hand-back`.")
        } else {
            let message = format!("you do not own terminal {id}");
            Error::new(Code::PermissionDenied, message)
                .resolve("Only the agent that started a terminal can resize or close it.")
        };
        Err(refusal.into())
    }
}

pub(super) fn anothers() -> Denial {
    let message = "another caller started this workspace through the stand-in for tmux, and it is \
                   that caller's until the person's window shows it";
    Error::new(Code::PermissionDenied, message)
        .resolve("Start a session of your own, or have the person attach to this one.")
        .into()
}

fn not_found(session_id: &str) -> Denial {
    let message = format!("there is no terminal {}", text::visible(session_id));
    Error::new(Code::TerminalSessionNotFound, message).into()
}

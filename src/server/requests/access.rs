//! Whether an agent may do what it asks, and asking for the right to.

use std::time::Instant;

use crate::guard::Ownership;
use crate::protocol::{self, AgentId, Code, Error, Grant, Result, TerminalId, params, results};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::notices::{Wish, disarm};
use crate::server::terminal::Terminal;
use crate::text;

const MAX_ID_CHARACTERS: usize = 128;

/// A terminal that an agent may send input to.
#[derive(Clone, Copy)]
pub struct Target {
    pub id: TerminalId,
    /// With it the input is immediate; without, guarded.
    pub ownership: Option<Ownership>,
}

pub fn hello(call: &Call) -> results::Hello {
    call.shared.look(|server| results::Hello {
        agent: call.agent.clone(),
        workspace: server.home.name.clone(),
        protocol: protocol::VERSION,
        grants: server.grants.of(&call.agent),
    })
}

pub async fn ask(call: &Call, params: params::Ask) -> Result<results::Granted> {
    let (deadline, grant) = (
        Instant::now() + params::duration(params.timeout_ms)?,
        params.grant,
    );
    // After a refusal, the request is for the terminal that was refused.
    let refused = call.shared.with(|server| {
        server
            .notices
            .see(&call.agent)
            .wish
            .as_ref()
            .filter(|wish| wish.grant == grant)?
            .terminal
    });
    let granted = || {
        call.shared
            .look(|server| server.grants.allows(&call.agent, grant, refused))
    };
    if !granted() {
        let reason = params
            .reason
            .map(|reason| format!(": {}", disarm(&reason)))
            .unwrap_or_default();
        let wish = Wish {
            grant,
            terminal: refused,
            words: format!("asks for {grant}{reason}"),
            is_request: true,
        };
        call.shared
            .with(|server| server.note_wish(&call.agent, wish));
    }
    while !granted() && Instant::now() < deadline && call.pause(Some(deadline)).await.is_ok() {}
    Ok(results::Granted { granted: granted() })
}

impl Server {
    pub(in crate::server) fn may_read(&self, agent: &AgentId, terminal: &Terminal) -> bool {
        !terminal.is_hidden_from(agent)
            && (self.grants.allows(agent, Grant::Read, Some(terminal.id))
                || terminal.is_owned_by(agent) && self.grants.allows(agent, Grant::Execute, None))
    }

    /// Refuses for want of `grant`, and shows the person.
    pub(super) fn deny(
        &mut self,
        agent: &AgentId,
        grant: Grant,
        terminal: Option<TerminalId>,
    ) -> Error {
        self.note_wish(
            agent,
            Wish {
                grant,
                terminal,
                words: format!("was refused {grant}"),
                is_request: false,
            },
        );
        let place = terminal
            .map(|id| format!(" for terminal {id}"))
            .unwrap_or_default();
        let panel = self.ui.keys_for("agents");
        Error::new(Code::PermissionDenied, format!("{agent} has no {grant} grant{place}")).resolve(format!(
            "Ask the person to grant it, in the agents panel ({panel}) or with `:grant {agent} {grant}`. Requesting the grant waits for that."
        ))
    }

    /// An agent with no grant at all learns nothing, not even which terminals exist.
    pub(super) fn require_some_grant(&mut self, agent: &AgentId, wanted: Grant) -> Result<()> {
        if self.grants.of(agent).is_empty() {
            Err(self.deny(agent, wanted, None))
        } else {
            Ok(())
        }
    }

    /// Finds the terminal that a request names, and keeps it for the request's life.
    pub(super) fn find(
        &mut self,
        call: &Call,
        session_id: &str,
        wanted: Grant,
    ) -> Result<TerminalId> {
        if !(1..=MAX_ID_CHARACTERS)
            .contains(&session_id.chars().take(MAX_ID_CHARACTERS + 1).count())
        {
            return Err(Error::new(
                Code::TerminalSessionIdInvalid,
                format!("a sessionId is 1 to {MAX_ID_CHARACTERS} characters"),
            ));
        }
        self.require_some_grant(&call.agent, wanted)?;
        let terminal = session_id
            .parse()
            .ok()
            .and_then(|id| self.terminals.get(&id));
        let id = terminal
            .filter(|terminal| !terminal.private && !terminal.closed)
            .ok_or_else(|| not_found(session_id))?
            .id;
        call.bind(id);
        Ok(id)
    }

    pub(super) fn require_read(&mut self, call: &Call, id: TerminalId) -> Result<()> {
        match &self.terminals[&id] {
            terminal if terminal.is_hidden_from(&call.agent) => Err(not_found(&id.to_string())),
            terminal if self.may_read(&call.agent, terminal) => Ok(()),
            _ => Err(self.deny(&call.agent, Grant::Read, Some(id))),
        }
    }

    pub(super) fn admit_reader(&mut self, call: &Call, session_id: &str) -> Result<TerminalId> {
        let id = self.find(call, session_id, Grant::Read)?;
        self.require_read(call, id).map(|()| id)
    }

    pub(super) fn ownership(&self, call: &Call, id: TerminalId) -> Option<Ownership> {
        self.grants
            .ownership(&call.agent, self.terminals[&id].driver())
    }

    pub(super) fn runs_in(&self, call: &Call, id: TerminalId) -> bool {
        self.connections
            .get(&call.connection)
            .is_some_and(|connection| connection.lineage.runs_in == Some(id))
    }

    pub(super) fn admit_writer(&mut self, call: &Call, session_id: &str) -> Result<Target> {
        let id = self.find(call, session_id, Grant::Write)?;
        let (ownership, terminal) = (self.ownership(call, id), &self.terminals[&id]);
        // An owner whose terminal was taken over still drives it, under the guard.
        let owns = terminal.is_owned_by(&call.agent)
            && self.grants.allows(&call.agent, Grant::Execute, None);
        if !owns && !self.grants.allows(&call.agent, Grant::Write, Some(id)) {
            Err(self.deny(&call.agent, Grant::Write, Some(id)))
        } else if self.runs_in(call, id) {
            Err(Error::new(
                Code::OwnTerminal,
                format!(
                    "{} runs in terminal {id}, and may not send it input",
                    call.agent
                ),
            ))
        } else if terminal.exit.is_some() {
            Err(Error::new(
                Code::TerminalSessionExited,
                format!("terminal {id} has exited"),
            ))
        } else if ownership.is_none() && self.windows.is_empty() {
            Err(Error::new(
                Code::WorkspaceDetached,
                "no window is attached, so nobody would see the input",
            ))
        } else {
            Ok(Target { id, ownership })
        }
    }
}

fn not_found(session_id: &str) -> Error {
    Error::new(
        Code::TerminalSessionNotFound,
        format!("there is no terminal {}", text::visible(session_id)),
    )
}

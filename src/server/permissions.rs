//! The person's say over agents: granting, revoking, and making a terminal private.

use std::time::Instant;

use super::Server;
use super::commands::Done;
use crate::guard::{Grantee, Loss};
use crate::protocol::audit::Event;
use crate::protocol::{Grant, Reason, TerminalId};

impl Server {
    pub(super) fn grant(&mut self, to: &Grantee, grant: Grant, terminals: Vec<TerminalId>) -> Done {
        if let Some(id) = terminals
            .iter()
            .find(|&&id| self.workspace.tab_of(id).is_none())
        {
            return Err(format!("there is no terminal {id}").into());
        }
        if grant == Grant::Execute && !terminals.is_empty() {
            return Err(
                "execute covers the terminals that the agent starts, so it takes no ids".into(),
            );
        }
        if self.guard.grant(to, grant, &terminals) {
            self.agents.cut_off(to);
        }
        self.roster.forget_granted_wishes(&self.guard);
        self.agents.wake_all();
        let scope: String = terminals.iter().map(|id| format!(" {id}")).collect();
        self.windows
            .notices()
            .tell(format!("granted {to} {grant}{scope}"));
        self.log_aside(Event::Grant {
            agent: to.to_string(),
            grant,
            terminals,
        });
        Ok(())
    }

    pub(super) fn revoke(&mut self, from: &Grantee, grant: Option<Grant>) {
        let losses = self.guard.revoke(from, grant);
        self.roster.forget_wishes(from);
        self.announce_losses(&losses, &[grant]);
        self.tell_revoked(&losses, &[]);
    }

    pub(super) fn deny(&mut self, whom: &Grantee) {
        let answer = if self.roster.forget_wishes(whom) {
            format!("denied {whom}")
        } else {
            format!("{whom} asks for nothing")
        };
        self.agents.wake_all();
        self.windows.notices().tell(answer);
    }

    pub(super) fn toggle_masking(&mut self, id: TerminalId) {
        // What is printed but not yet read belongs to the time before.
        self.drain_output(id);
        let unmasked = !self.guard.is_unmasked(id);
        self.guard.set_unmasked(id, unmasked);
        let state = if unmasked {
            "can be seen by agents"
        } else {
            "are masked again"
        };
        self.windows
            .notices()
            .tell(format!("secrets in terminal {id} {state}"));
    }

    pub(super) fn toggle_confirm(&mut self, id: TerminalId) {
        let confirms = !self.guard.confirms(id);
        self.guard.set_confirms(id, confirms);
        let answer = match self.guard.driver(id) {
            _ if !confirms => format!("holds in terminal {id} go in on a timer again"),
            Some(owner) => {
                format!("{owner} owns terminal {id}, and is not held until you type there")
            }
            None => format!("holds in terminal {id} now wait for your key"),
        };
        self.windows.notices().tell(answer);
    }

    /// `elsewhere` names those that other workspaces are stopping.
    pub(super) fn stop_agents(&mut self, elsewhere: &[String]) {
        let losses = self.guard.stop_all();
        self.announce_losses(&losses, &[Some(Grant::Write), Some(Grant::Execute)]);
        self.tell_revoked(&losses, elsewhere);
    }

    pub(super) fn announce_losses(&mut self, losses: &[Loss], grants: &[Option<Grant>]) {
        for loss in losses {
            if loss.is_cut_off {
                self.agents.cut_off(&loss.grantee);
            }
            for &grant in grants {
                self.log_aside(Event::Revoke {
                    agent: loss.grantee.to_string(),
                    grant,
                });
            }
        }
        self.agents.wake_all();
    }

    pub(super) fn tell_revoked(&mut self, losses: &[Loss], elsewhere: &[String]) {
        let here = losses.iter().map(|loss| loss.grantee.to_string());
        let names: Vec<String> = here.chain(elsewhere.iter().cloned()).collect();
        let answer = if names.is_empty() {
            "there was nothing to revoke".to_owned()
        } else {
            format!("revoked {}", names.join(", "))
        };
        self.windows.notices().tell(answer);
    }

    pub(super) fn toggle_private(&mut self, id: TerminalId) {
        let answer = if self.guard.is_private(id) {
            // What is printed but not yet read was printed while private too.
            self.drain_output(id);
            self.terminals[id].hide_from_agents();
            self.guard.set_private(id, false);
            format!("terminal {id} is shared again; what it showed stays hidden")
        } else {
            self.guard.set_private(id, true);
            self.saver.note_privacy(&self.terminals[id], Instant::now());
            self.agents
                .drop_calls(Reason::Cancelled, |call| call.is_about(id));
            self.terminals[id].wake_reader();
            format!("terminal {id} is private")
        };
        self.windows.notices().tell(answer);
    }
}

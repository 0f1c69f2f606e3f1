//! The person's say over agents: granting, revoking, and making a terminal private.

use super::Server;
use crate::guard::Grantee;
use crate::protocol::audit::Event;
use crate::protocol::{Grant, Reason, TerminalId};

impl Server {
    pub(super) fn grant(
        &mut self,
        agent: Grantee,
        grant: Grant,
        terminals: Vec<TerminalId>,
    ) -> Result<(), String> {
        if let Some(id) = terminals.iter().find(|id| {
            self.terminals
                .get(id)
                .is_none_or(|terminal| !terminal.is_open())
        }) {
            return Err(format!("there is no terminal {id}"));
        }
        if grant == Grant::Execute && !terminals.is_empty() {
            return Err(
                "execute covers the terminals that the agent starts, so it takes no ids".into(),
            );
        }
        if self.grants.grant(agent.clone(), grant, &terminals) {
            self.cut_off(&agent);
        }
        for seen in self
            .notices
            .seen
            .iter_mut()
            .filter(|seen| agent.includes(&seen.agent))
        {
            seen.wish
                .take_if(|wish| self.grants.allows(&seen.agent, wish.grant, wish.terminal));
        }
        self.wake_calls();
        let scope: String = terminals.iter().map(|id| format!(" {id}")).collect();
        self.tell(format!("granted {agent} {grant}{scope}"));
        self.log_aside(Event::Grant {
            agent: agent.to_string(),
            grant,
            terminals,
        });
        Ok(())
    }

    pub(super) fn revoked(&mut self, losers: Vec<(Grantee, bool)>, grants: &[Option<Grant>]) {
        for (grantee, lost_input) in &losers {
            if *lost_input {
                self.cut_off(grantee);
            }
            grants.iter().for_each(|&grant| {
                self.log_aside(Event::Revoke {
                    agent: grantee.to_string(),
                    grant,
                })
            });
        }
        self.wake_calls();
        let names: Vec<String> = losers
            .iter()
            .map(|(grantee, _)| grantee.to_string())
            .collect();
        self.tell(if names.is_empty() {
            "there was nothing to revoke".to_owned()
        } else {
            format!("revoked {}", names.join(", "))
        });
    }

    pub(super) fn toggle_private(&mut self, id: TerminalId) {
        let terminal = self.terminals.at(id);
        if terminal.private {
            // What is printed but not yet read was printed while private too.
            self.drain_output(id);
            let terminal = self.terminals.at(id);
            terminal.term.hide_from_agents();
            terminal.private = false;
            return self.tell(format!(
                "terminal {id} is shared again; what it showed stays hidden"
            ));
        }
        terminal.private = true;
        terminal.wake.notify_one();
        terminal.reads = Default::default();
        self.drop_calls(Reason::Cancelled, |call| call.terminal() == Some(id));
        self.tell(format!("terminal {id} is private"));
    }
}

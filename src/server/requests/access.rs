//! `hello` and `agent.request`.

use std::time::Instant;

use super::task::{Task, note_wish};
use crate::agents::Wish;
use crate::protocol::{self, Result, params, results};
use crate::windows::disarm;

pub fn hello(task: &Task) -> results::Hello {
    task.shared.look(|server| results::Hello {
        agent: task.agent().clone(),
        workspace: server.home.name.clone(),
        protocol: protocol::VERSION,
        grants: server.guard.grants_of(task.agent()),
    })
}

pub async fn ask(task: &Task, params: params::Ask) -> Result<results::Granted> {
    let deadline = Instant::now() + params::duration(params.timeout_ms)?;
    let (agent, grant) = (task.agent(), params.grant);
    // After a refusal, the request is for the terminal that was refused.
    let terminal = task.shared.look(|server| {
        server
            .roster
            .wish_of(agent)
            .filter(|wish| wish.grant == grant)?
            .terminal
    });
    let is_granted = || {
        task.shared
            .look(|server| server.guard.allows(agent, grant, terminal))
    };
    if !is_granted() {
        let words = match params.reason {
            Some(reason) => format!("asks for {grant}: {}", disarm(&reason)),
            None => format!("asks for {grant}"),
        };
        let wish = Wish {
            grant,
            terminal,
            words,
            is_request: true,
        };
        task.shared.with(|server| note_wish(server, agent, wish));
    }
    let denials = || task.shared.look(|server| server.roster.denials(agent));
    let denials_before = denials();
    let is_denied = || denials() > denials_before;
    while !is_granted() && !is_denied() && Instant::now() < deadline {
        if task.pause(Some(deadline)).await.is_err() {
            break;
        }
    }
    Ok(results::Granted {
        granted: is_granted(),
        denied: is_denied(),
    })
}

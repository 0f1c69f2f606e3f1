//! What the audit log and the person are told of each input.

use std::time::{Duration, Instant};

use super::deliver::{Sent, Stop};
use crate::protocol::audit::Event;
use crate::protocol::{Error, HoldKind, TerminalId, wire_name};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::notices::disarm;
use crate::text;

const FLASH: Duration = Duration::from_secs(3);
const LOG_PATIENCE: Duration = Duration::from_millis(100);

pub async fn log_input(
    call: &Call,
    session_id: Option<TerminalId>,
    kind: &str,
    data: Option<String>,
) -> Result<(), Error> {
    let event = Event::Input {
        request: call.ticket.0,
        agent: call.agent.to_string(),
        session_id,
        kind: kind.to_owned(),
        data,
    };
    call.shared.with(|server| server.log(event)).await
}

/// Waiting a moment for the disk keeps a fast agent from getting ahead of the log.
pub async fn log_outcome(
    call: &Call,
    session_id: Option<TerminalId>,
    kind: &str,
    stop: Option<&Stop>,
) {
    let (reason, error) = match stop {
        Some(Stop::NotSent(reason)) => (Some(*reason), None),
        Some(Stop::Failed(error)) => (None, Some(error.data.code)),
        None => (None, None),
    };
    let (request, agent, kind) = (call.ticket.0, call.agent.to_string(), kind.to_owned());
    let event = Event::Outcome {
        request,
        agent,
        session_id,
        kind,
        accepted: stop.is_none(),
        reason,
        error,
    };
    let _ = tokio::time::timeout(LOG_PATIENCE, call.shared.with(|server| server.log(event))).await;
}

impl Server {
    pub(super) fn flash(&mut self, id: TerminalId, text: String) {
        let until = Instant::now() + FLASH;
        self.terminals.at(id).flash = Some((text, until));
        self.ui.dirty |= self.workspace.is_visible(id);
        self.wake_by(Some(until));
    }

    pub(super) fn show_outcome(
        &mut self,
        call: &Call,
        id: TerminalId,
        kind: HoldKind,
        data: Option<&str>,
        outcome: &Result<Sent, Stop>,
        owned: bool,
    ) {
        // Refused text may be a password that the agent meant for a prompt.
        let data = data.filter(|_| kind != HoldKind::Text || outcome.is_ok());
        let data = data
            .map(|data| format!(": {}", text::head(data, 4096)))
            .unwrap_or_default();
        let words = match outcome {
            Ok(_) if kind == HoldKind::Text => "typed".to_owned(),
            Ok(_) => format!("✓ {kind} sent"),
            Err(Stop::NotSent(reason)) => {
                format!("✗ {kind} dropped ({})", wire_name(reason).replace('_', " "))
            }
            Err(Stop::Failed(error)) => {
                format!(
                    "✗ {kind} refused ({})",
                    wire_name(&error.data.code).to_lowercase().replace('_', " ")
                )
            }
        };
        self.remember(&format!("{} → {id}  {words}{data}", call.agent));
        if !owned {
            self.mention(format!("{} → {id}  {words}{}", call.agent, disarm(&data)));
            if self.terminals[&id]
                .flash
                .as_ref()
                .is_none_or(|flash| !flash.0.ends_with("taken back"))
            {
                self.flash(
                    id,
                    if words == "typed" {
                        format!("{} typed", call.agent)
                    } else {
                        words
                    },
                );
            }
        }
    }
}

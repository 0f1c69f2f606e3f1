//! What the audit log and the person are told of each input.

use std::time::Duration;

use super::task::Task;
use crate::guard::{Ask, Entry, Route, Stop};
use crate::protocol::audit::Event;
use crate::protocol::{HoldKind, Result, TerminalId, wire_name};
use crate::text;
use crate::windows::disarm;

const LOG_PATIENCE: Duration = Duration::from_millis(100);
const MAX_SHOWN_BYTES: usize = 4096;

/// One request's inputs, each from its record to its outcome.
pub struct InputLog<'a> {
    task: &'a Task,
    terminal: TerminalId,
    route: Route,
    /// The last thing that the request is to send.
    goal: HoldKind,
    /// Logged, and with no outcome yet.
    open: Vec<Entry>,
    /// Some pieces of the first of those have gone in, and more were to come.
    is_midway: bool,
}

impl<'a> InputLog<'a> {
    pub fn new(task: &'a Task, terminal: TerminalId, route: Route, ask: &Ask) -> Self {
        let goal = if ask.is_run {
            HoldKind::Enter
        } else {
            ask.input.kind()
        };
        Self {
            task,
            terminal,
            route,
            goal,
            open: Vec::new(),
            is_midway: false,
        }
    }

    pub async fn open(&mut self, entry: Entry) -> Result<()> {
        let (kind, data) = (logged_kind(entry.kind), entry.data.clone());
        self.open.push(entry);
        log_input(self.task, kind, data).await
    }

    /// A piece has gone in, which is the last of these inputs.
    pub async fn went_in(&mut self, completed: &[HoldKind]) {
        self.is_midway = completed.is_empty();
        for kind in completed {
            if let Some(index) = self.open.iter().position(|entry| entry.kind == *kind) {
                let entry = self.open.remove(index);
                self.close(entry, None).await;
            }
        }
    }

    pub async fn stopped(mut self, stop: &Stop) {
        if self.open.iter().all(|entry| entry.kind != self.goal) {
            self.open.push(Entry {
                kind: self.goal,
                data: None,
            });
        }
        for entry in std::mem::take(&mut self.open) {
            self.close(entry, Some(stop)).await;
        }
    }

    async fn close(&self, entry: Entry, stop: Option<&Stop>) {
        self.show(&entry, stop);
        log_outcome(self.task, logged_kind(entry.kind), stop).await;
    }

    fn show(&self, entry: &Entry, stop: Option<&Stop>) {
        let (agent, id, kind) = (self.task.agent(), self.terminal, entry.kind);
        let is_text = kind == HoldKind::Text;
        // Refused text may be a password that the agent meant for a prompt.
        let data = match &entry.data {
            Some(data) if !is_text || stop.is_none() => {
                format!(
                    ": {}",
                    text::head(data, MAX_SHOWN_BYTES).replace('\n', " ↵ ")
                )
            }
            _ => String::new(),
        };
        let words = match stop {
            None if is_text => "typed".to_owned(),
            None => format!("✓ {kind} sent"),
            Some(Stop::NotSent(reason)) if self.is_midway && kind != HoldKind::Enter => {
                format!("✗ {kind} sent in part ({})", in_words(reason))
            }
            Some(Stop::NotSent(reason)) => format!("✗ {kind} dropped ({})", in_words(reason)),
            Some(Stop::Failed(error)) => {
                format!("✗ {kind} refused ({})", in_words(&error.data.code))
            }
        };
        self.task.shared.with(|server| {
            server.remember(&format!("{agent} → {id}  {words}{data}"));
            if self.route == Route::Guarded {
                server.mention_everywhere(&format!("{agent} → {id}  {words}{}", disarm(&data)));
                let flash = if is_text && stop.is_none() {
                    format!("{agent} typed")
                } else {
                    words
                };
                server.terminals[id].set_flash(flash);
                server.alarm.set_by(server.terminals[id].deadline());
                server.windows.redraw();
            }
        });
    }
}

fn in_words(value: &impl serde::Serialize) -> String {
    wire_name(value).to_lowercase().replace('_', " ")
}

fn logged_kind(kind: HoldKind) -> &'static str {
    match kind {
        HoldKind::Enter => "enter",
        HoldKind::Text => "text",
        HoldKind::Key => "key",
        HoldKind::Interrupt | HoldKind::Terminate => "signal",
        HoldKind::Close => "close",
    }
}

pub async fn log_input(task: &Task, kind: &str, data: Option<String>) -> Result<()> {
    let event = Event::Input {
        request: task.call.ticket().0,
        agent: task.agent().to_string(),
        session_id: task.call.terminal(),
        kind: kind.to_owned(),
        data,
    };
    task.shared.with(|server| server.log(event)).await
}

/// Waiting a moment for the disk keeps a fast agent from getting ahead of the log.
pub async fn log_outcome(task: &Task, kind: &str, stop: Option<&Stop>) {
    let (reason, error) = match stop {
        Some(Stop::NotSent(reason)) => (Some(*reason), None),
        Some(Stop::Failed(error)) => (None, Some(error.data.code)),
        None => (None, None),
    };
    let event = Event::Outcome {
        request: task.call.ticket().0,
        agent: task.agent().to_string(),
        session_id: task.call.terminal(),
        kind: kind.to_owned(),
        accepted: stop.is_none(),
        reason,
        error,
    };
    let written = task.shared.with(|server| server.log(event));
    let _ = tokio::time::timeout(LOG_PATIENCE, written).await;
}

//! Runs `notify_command` when something in this workspace comes to need the person.

use std::io::{self, Write};

use std::process::Command;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::protocol::board::{Entry, Need, Spot, Summary};
use crate::protocol::status::State;
use crate::protocol::{Signal, TerminalId};
use crate::sys::{self, Exit, Pid};
use crate::terminals::Launcher;

/// A pane causes no more than one run in this time. What it needs by then is told afterwards.
const REST: Duration = Duration::from_secs(2);
const MAX_RUNNING: usize = 4;
/// A command that takes longer is ended, so that it keeps no other waiting.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// The command's input.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Notification<'a> {
    workspace: &'a str,
    session_id: Option<TerminalId>,
    state: State,
    kind: Option<&'a str>,
    message: &'a str,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Told {
    spot: Spot,
    need: Need,
    #[serde(with = "crate::age")]
    at: Instant,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notifier {
    /// The last need of each spot that it was run for.
    told: Vec<Told>,
    /// Each process, with when it is to be ended.
    #[serde(skip)]
    running: Vec<(Pid, Instant)>,
    /// When to look again at a need that had to wait.
    #[serde(skip)]
    retry: Option<Instant>,
}

impl Notifier {
    /// Runs `command` for each need in `summary` that is new, and that the person is not looking at.
    pub fn review(
        &mut self,
        summary: &Summary,
        command: &[String],
        launcher: &Launcher,
        now: Instant,
    ) -> io::Result<()> {
        for (pid, limit) in self.running.iter_mut().filter(|(_, limit)| *limit <= now) {
            let _ = sys::signal_job(*pid, Signal::Terminate);
            *limit = now + TIME_LIMIT;
        }
        let is_current = |told: &Told| {
            let mut entries = summary.entries.iter();
            entries.any(|entry| {
                entry.spot == told.spot
                    && entry
                        .need
                        .as_ref()
                        .is_some_and(|need| need.is_same_as(&told.need))
            })
        };
        self.told
            .retain(|told| now < told.at + REST || is_current(told));
        self.retry = None;
        let [program, arguments @ ..] = command else {
            return Ok(());
        };
        for entry in summary.entries.iter().filter(|entry| !entry.is_seen) {
            let Some(need) = &entry.need else { continue };
            let last = self.told.iter().find(|told| told.spot == entry.spot);
            if last.is_some_and(|last| last.need.is_same_as(need)) {
                continue;
            } else if last.is_some() || self.running.len() == MAX_RUNNING {
                self.retry = Some(now + REST);
                continue;
            }
            self.told.push(Told {
                spot: entry.spot.clone(),
                need: need.clone(),
                at: now,
            });
            let pid = start(program, arguments, &line(summary, entry, need), launcher)?;
            self.running.push((pid, now + TIME_LIMIT));
        }
        Ok(())
    }

    pub fn deadline(&self) -> Option<Instant> {
        let limits = self.running.iter().map(|(_, limit)| *limit);
        limits.chain(self.retry).min()
    }

    /// A child that is no terminal's has ended. If it was the command and failed, this says how.
    pub fn failure(&mut self, pid: Pid, exit: &Exit) -> Option<String> {
        self.running.extract_if(.., |(own, _)| *own == pid).next()?;
        match (&exit.signal, exit.code) {
            (Some(signal), _) => Some(format!(
                "was ended by {signal}; it has {} s",
                TIME_LIMIT.as_secs()
            )),
            (None, code) => code
                .filter(|&code| code != 0)
                .map(|code| format!("failed with status {code}")),
        }
    }
}

fn line(summary: &Summary, entry: &Entry, need: &Need) -> String {
    let notification = Notification {
        workspace: &summary.name,
        session_id: entry.spot.terminal(),
        state: need.state,
        kind: need.kind.as_deref(),
        message: &need.message,
    };
    format!(
        "{}\n",
        serde_json::to_string(&notification).unwrap_or_default()
    )
}

fn start(program: &str, arguments: &[String], line: &str, launcher: &Launcher) -> io::Result<Pid> {
    let (reader, mut writer) = io::pipe()?;
    // A need's words are short, so this fits in the pipe and never waits.
    writer.write_all(line.as_bytes())?;
    launcher.start_helper(Command::new(program).args(arguments), reader)
}

//! A terminal's status, from the first source that has one: its program's reports, a notification,
//! or what keyward itself can tell.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Command, Rigor, Terminal};
use crate::guard::{Author, Disclosure, Evidence, Question, Report};
use crate::protocol::status::{Blocker, State, Status};
use crate::sys::Pid;
use crate::term::Event;

/// A job that has waited this long at a question is blocked.
const QUESTION_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StatusSources {
    /// A bell or a notification that the person has yet to see.
    call: Option<Status>,
    question: Option<Status>,
    /// How the last marked command ended.
    outcome: Option<Status>,
    /// An agent entered that command, and is the one to hear how it ended.
    is_outcome_agents: bool,

    /// When to look for a question.
    #[serde(skip)]
    next_look: Option<Instant>,
    /// The job that made the last report, where no marks will tell of its end.
    reporter: Option<Pid>,
    /// That report came after the last Enter or Ctrl-C.
    is_report_new: bool,
    /// The marks' revision that `current` goes up to.
    revision: u64,
    /// The command whose end is no news, since it took the window away.
    excused: Option<u64>,
    is_stale: bool,
    current: Option<Status>,
    /// When its state last changed.
    since: Option<jiff::Timestamp>,
    is_seen: bool,
}

impl StatusSources {
    pub fn look_soon(&mut self, now: Instant) {
        self.next_look = self.question.is_none().then_some(now + QUESTION_TIME);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.next_look
    }
}

fn blocked_at(question: &Question) -> Status {
    let kind = if question.is_secret {
        Blocker::Auth
    } else {
        Blocker::Question
    };
    Status {
        kind: Some(kind),
        ..Status::new(State::Blocked, &question.words)
    }
}

impl Terminal {
    pub(super) fn current_status(&self) -> Option<&Status> {
        self.sources.current.as_ref()
    }

    pub fn state(&self) -> Option<State> {
        Some(self.current_status()?.state)
    }

    pub fn status_since(&self) -> jiff::Timestamp {
        self.sources.since.unwrap_or(self.created_at())
    }

    /// Whether the person has been there since it got its status.
    pub fn is_seen(&self) -> bool {
        self.sources.is_seen
    }

    /// Whether it is blocked, or has ended unseen. What keyward itself can tell of a terminal that
    /// an agent drives, or of how an agent's command ended, is that agent's concern.
    pub fn needs_person(&self, is_driven: bool) -> bool {
        let is_own_word = self.term.reports.most_urgent().is_some() || self.sources.call.is_some();
        self.current_status().is_some_and(|status| {
            let is_outcome = status.state.is_outcome();
            let is_agents = is_driven || is_outcome && self.sources.is_outcome_agents;
            (status.state == State::Blocked || is_outcome && !self.is_seen())
                && (is_own_word || !is_agents)
        })
    }

    /// The person is at this terminal. Says whether that changed anything.
    pub fn see(&mut self) -> bool {
        let was_called = self.sources.call.take().is_some();
        self.sources.is_stale |= was_called;
        self.review_status();
        !std::mem::replace(&mut self.sources.is_seen, true) || was_called
    }

    /// Takes a report from a hook. `None` clears it.
    pub fn report_status(&mut self, status: Option<Status>) {
        match status {
            Some(status) => self.term.reports.set("", status),
            None => self.term.reports.clear(""),
        }
        self.note_report();
        self.changed.notify_waiters();
    }

    fn note_report(&mut self) {
        self.sources.reporter = self.unmarked_job();
        self.sources.is_report_new = true;
        self.follow_turn(Instant::now());
        self.sources.is_stale = true;
    }

    /// What the program has last said of itself.
    pub(super) fn own_report(&self) -> Option<Report> {
        let status = self.term.reports.most_urgent()?;
        Some(Report {
            state: status.state,
            blocker: status.kind,
            is_new: self.sources.is_report_new,
        })
    }

    pub(super) fn outdate_report(&mut self) {
        self.sources.is_report_new = false;
    }

    /// Notes a slice of output, with what happened in it.
    pub(super) fn follow_status(&mut self, events: &[Event], ended: &[Command], now: Instant) {
        for event in events {
            let call = match event {
                Event::Notification(message) => Status::new(State::Blocked, message),
                Event::Bell if self.sources.call.is_none() => Status::new(State::Blocked, ""),
                Event::Reported => {
                    self.note_report();
                    continue;
                }
                _ => continue,
            };
            self.sources.call = Some(call);
            self.sources.is_stale = true;
        }
        if let Some(command) = ended
            .last()
            .filter(|command| Some(command.serial) != self.sources.excused)
        {
            let has_failed = command.exit_code.is_some_and(|code| code != 0);
            let state = if has_failed {
                State::Error
            } else {
                State::Done
            };
            self.sources.outcome = Some(Status::new(state, &command.line));
            self.sources.is_outcome_agents = command.author != Author::Person;
        }
        let (sources, revision) = (&mut self.sources, self.term.marks.revision());
        sources.is_stale |= std::mem::replace(&mut sources.revision, revision) != revision;
        self.await_question(now);
    }

    fn await_question(&mut self, now: Instant) {
        self.sources.is_stale |= self.sources.question.take().is_some();
        self.sources.next_look = Some(now + QUESTION_TIME);
    }

    /// Someone has typed here, so how earlier work ended is no longer news.
    pub(super) fn dismiss_outcomes(&mut self) {
        self.term.reports.dismiss_outcomes();
        self.sources.outcome = None;
        self.sources.is_stale = true;
        self.await_question(Instant::now());
    }

    /// Ends the reports of a job that has gone.
    pub(super) fn end_reports_of_gone_job(&mut self) {
        if self.sources.reporter.is_some_and(|job| self.has_gone(job)) {
            self.sources.reporter = None;
            self.term.reports.end_job();
            self.sources.is_stale = true;
        }
    }

    pub fn excuse_running_command(&mut self) {
        self.sources.excused = self.term.marks.running().map(|prompt| prompt.serial);
    }

    pub(super) fn forget_status(&mut self) {
        self.term.reports = Default::default();
        self.sources = StatusSources::default();
        self.turns = Default::default();
    }

    /// Looks for a question, if that is due.
    pub fn age_status(&mut self, disclosure: Disclosure, now: Instant) {
        let is_due = self
            .sources
            .next_look
            .take_if(|time| *time <= now)
            .is_some();
        if !is_due || self.at_prompt() {
            return;
        }
        let evidence = self.evidence(Rigor::Quick);
        let Some(question) = evidence.question(disclosure) else {
            return;
        };
        if !evidence.awaits_answer() {
            // It may yet begin to read, with nothing more printed.
            self.sources.next_look = Some(now + (now - self.last_activity));
            return;
        }
        self.sources.question = Some(blocked_at(&question));
        self.sources.is_stale = true;
    }

    /// Its status for an agent that is to answer it. A bell or a notification is no question, a
    /// question counts at once, and a dialog that has been answered counts no more.
    pub fn status_in_result(&self, disclosure: Disclosure, evidence: &Evidence) -> Option<Status> {
        let question = match self.term.reports.most_urgent() {
            Some(report) if report.state == State::Blocked && self.is_answered() => {
                return None;
            }
            None if !evidence.known.setting.at_prompt() => evidence.question(disclosure),
            _ => None,
        };
        match question.filter(|_| evidence.awaits_answer()) {
            Some(question) => Some(blocked_at(&question)),
            None => Some(self.disclosed(&self.find_status(None)?, disclosure)),
        }
    }

    /// Brings `status` up to date, and says whether it changed.
    pub fn review_status(&mut self) -> bool {
        if !std::mem::take(&mut self.sources.is_stale) {
            return false;
        }
        let new = self.find_status(self.sources.call.as_ref());
        let sources = &mut self.sources;
        if new == sources.current {
            return false;
        }
        if new.as_ref().map(|new| new.state) != sources.current.as_ref().map(|old| old.state) {
            sources.since = Some(jiff::Timestamp::now());
        }
        sources.current = new;
        sources.is_seen = false;
        true
    }

    fn find_status(&self, call: Option<&Status>) -> Option<Status> {
        let (reports, sources) = (&self.term.reports, &self.sources);
        let running = || {
            let command = self.command(self.term.marks.running()?.serial);
            Some(Status::new(
                State::Working,
                command.map_or("", |command| &command.line),
            ))
        };
        let first = reports.most_urgent().or(call);
        let known = first.or(reports.progress()).or(sources.question.as_ref());
        known
            .cloned()
            .or_else(running)
            .or_else(|| sources.outcome.clone())
    }
}

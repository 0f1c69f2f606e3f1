//! The one way into a PTY. Every byte passes `Terminal::send`, which knows where it came from.

use std::time::Instant;

use super::{Receipt, Terminal};
use crate::guard::{Author, Input, Released, Stroke};
use crate::keys::Key;
use crate::protocol::AgentId;
use crate::sys::{self, Pty};
use crate::term::encode;

/// A program that asks without reading gets no more answers past this backlog.
const MAX_REPORTS: usize = 1 << 20;
const MAX_ENTERS: usize = 16;

pub enum Outgoing<'a> {
    /// The person's keys, pastes or clicks, and what they do to the line.
    Person {
        bytes: Vec<u8>,
        strokes: &'a [Stroke<'a>],
        interrupts: bool,
    },
    Agent(&'a AgentId, Released),
    /// Replies to queries, and reports of focus, motion and key releases.
    Report(Vec<u8>),
}

impl Terminal {
    /// Writes first and keeps the books afterwards, so that nothing comes between the guard's last look and the write.
    pub fn send(&mut self, outgoing: Outgoing<'_>) -> Receipt {
        let Some(pty) = self.pty.clone() else {
            return Receipt::default();
        };
        let pty = pty.get_ref();
        let (bytes, interrupts) = match &outgoing {
            Outgoing::Report(_) if self.outbox.backlog() > MAX_REPORTS => {
                return Receipt::default();
            }
            Outgoing::Report(bytes) => (bytes.clone(), false),
            Outgoing::Person {
                bytes, interrupts, ..
            } => (bytes.clone(), *interrupts),
            Outgoing::Agent(_, released) => (
                self.encode(released.input()),
                released.input().stops_a_job(),
            ),
        };
        if let Outgoing::Agent(_, released) = &outgoing
            && let Input::Signal(signal) = released.input()
        {
            self.counts.agent_inputs += 1;
            self.counts.job = pty.job();
            return Receipt::new(sys::signal_job(self.counts.job, *signal).is_ok().into());
        }
        if interrupts {
            self.outbox.clear_for_interrupt(pty);
        }
        let receipt = self.outbox.push(bytes.clone());
        self.outbox.flush(pty);
        if self.outbox.backlog() > 0 {
            self.wake.notify_one();
        }
        match outgoing {
            Outgoing::Report(_) => {}
            Outgoing::Person { strokes, .. } => {
                strokes
                    .iter()
                    .for_each(|&stroke| self.note(Author::Person, stroke, ""));
                self.counts.person_inputs += 1;
            }
            Outgoing::Agent(agent, released) => {
                self.note_agent(agent, released.input());
                self.counts.agent_inputs += 1;
            }
        }
        if pty.line_mode().canonical {
            self.draft.count(&bytes);
        }
        receipt
    }

    pub fn encode(&self, input: &Input) -> Vec<u8> {
        match input {
            Input::Text(line) => encode::paste(line.as_str().as_bytes(), self.term.modes()),
            Input::Raw(text) => text.as_bytes().to_vec(),
            Input::Enter => vec![b'\r'],
            // Whatever keyboard mode a program left on, the kernel knows only this Ctrl-C.
            Input::Key(key) if *key == Key::ctrl('c') && self.stamp().canonical => vec![0x03],
            Input::Key(key) => encode::key(&(*key).into(), self.term.modes()),
            Input::Signal(_) => Vec::new(),
        }
    }

    fn note_agent(&mut self, agent: &AgentId, input: &Input) {
        // Text that was already at the prompt must not come to pass for the agent's.
        if self.draft.author().is_none() && self.author().is_some() {
            self.note(Author::Person, Stroke::Recall, "");
        }
        let author = || Author::Agent(agent.clone());
        match input {
            Input::Text(line) => self.note(author(), Stroke::Text(line.as_str()), ""),
            Input::Enter => self.note(author(), Stroke::Enter, ""),
            Input::Key(key) => self.note(author(), Stroke::of_key(*key), ""),
            Input::Signal(_) => {}
            Input::Raw(text) => {
                if let Some((first, _)) = text.split_once(['\r', '\n']) {
                    self.note(author(), Stroke::Enter, first);
                }
                let stroke = match text.rsplit(['\r', '\n']).next().unwrap_or_default() {
                    "" => return,
                    rest if rest.ends_with('\x03') => Stroke::Interrupt,
                    rest if rest.chars().all(char::is_control) => Stroke::Other,
                    rest if rest.contains(char::is_control) => Stroke::Recall,
                    rest => Stroke::Text(rest),
                };
                self.note(author(), stroke, "");
            }
        }
    }

    /// `unechoed` is text that came with an Enter and is not on the screen yet.
    fn note(&mut self, author: Author, stroke: Stroke<'_>, unechoed: &str) {
        self.last_activity = Instant::now();
        let job = self.pty().map_or(0, Pty::job);
        if stroke == Stroke::Recall
            && self
                .draft
                .extend_persons(job, self.counts.outputs, self.last_activity)
        {
            return;
        }
        let line = self.line_state(self.stamp(), false);
        if stroke == Stroke::Enter {
            let moment = self.enter_moment(line.stamp, unechoed);
            if let Author::Agent(agent) = &author {
                self.reads.note_enter(agent, moment.clone());
            }
            if self.enters.len() == MAX_ENTERS {
                self.enters.pop_front();
            }
            self.enters.push_back(moment);
        }
        if matches!(stroke, Stroke::Enter | Stroke::Interrupt) {
            self.term.marks.set_entered(stroke == Stroke::Enter);
        }
        self.draft.typed(author, stroke, line);
    }
}

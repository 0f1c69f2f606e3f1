//! The ways into a PTY: the person's input, what the guard has released, and the terminal's reports.

use std::collections::VecDeque;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Receipt, Terminal};
use crate::geometry::Position;
use crate::guard::{
    Author, Counts, Effect, Moment, Permit, Person, Piece, Released, Setting, Stroke,
};
use crate::keys::{Key, KeyCode};
use crate::per_agent::PerAgent;
use crate::protocol::AgentId;
use crate::sys;
use crate::term::{Mode, columns_of, encode};

/// A program that asks without reading gets no more answers past this backlog.
const MAX_REPORTS: usize = 1 << 20;
const MAX_ENTERS: usize = 16;

/// An Enter, and what was on the line at it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enter {
    pub author: Author,
    pub moment: Moment,
    /// The serial of the marked prompt that it was pressed at, or of the command that was running.
    pub command: Option<u64>,
    /// The prompt before the text, where no marks tell it.
    pub(in crate::terminals) prompt: String,
    /// The line, if one agent typed all of it.
    pub(in crate::terminals) typed: String,
    /// Text that came with the Enter, and had yet to be echoed.
    pub(in crate::terminals) unechoed: String,
    /// How many times paste mode had been turned on.
    pub paste_requests: u64,
    /// Its author has been told how its command ended.
    is_reported: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Enters {
    /// Whoever pressed them, oldest first.
    latest: VecDeque<Enter>,
    /// Each agent's last.
    by_agent: PerAgent<Option<Enter>>,
    /// The screen at the last, as `Term::row_hashes` has it.
    pub rows: Vec<u64>,
    pub count: u64,
}

impl Terminal {
    /// How many bytes wait for the kernel to take them.
    pub fn backlog(&self) -> usize {
        self.outbox.backlog()
    }

    /// Writes more of the backlog. Says whether the kernel is full.
    pub fn flush(&mut self) -> bool {
        let Some(pty) = &self.pty else { return true };
        let is_full = self.outbox.flush(pty.get_ref());
        self.changed.notify_waiters();
        is_full
    }

    fn write(&mut self, bytes: Vec<u8>, interrupts: bool) -> Receipt {
        let Some(pty) = &self.pty else {
            return Receipt::default();
        };
        if interrupts {
            self.outbox.clear_for_interrupt(pty.get_ref());
        }
        let receipt = self.outbox.push(bytes);
        self.outbox.flush(pty.get_ref());
        if self.outbox.backlog() > 0 {
            self.wake.notify_one();
        }
        receipt
    }

    /// Sends a reply to a query, or a report of focus, motion or a key's release.
    pub fn report(&mut self, bytes: Vec<u8>) {
        if self.outbox.backlog() <= MAX_REPORTS {
            self.write(bytes, false);
        }
    }

    /// Tells the program of gaining or losing the focus, if it has asked to be told.
    pub fn report_focus(&mut self, has_focus: bool) {
        let was = std::mem::replace(&mut self.has_focus, has_focus);
        if was != has_focus && self.term.modes().has(Mode::FOCUS) {
            self.report(if has_focus { b"\x1b[I" } else { b"\x1b[O" }.to_vec());
        }
    }

    /// Sends the person's keys, paste or click.
    pub fn send_typed(&mut self, _: Person, bytes: Vec<u8>, interrupts: bool) {
        self.write(bytes, interrupts);
        self.reader.expect_echo();
        self.last_activity = Instant::now();
    }

    /// Types a restored pane's command, with no Enter.
    pub fn send_offer(&mut self, _: &Permit<Effect>, line: &str) {
        self.write(encode::paste(line.as_bytes(), self.term.modes()), false);
        self.term.marks.typing_began();
        self.last_activity = Instant::now();
    }

    /// Enters what `send_offer` has typed.
    pub fn enter_offer(&mut self, _: &Permit<Effect>, counts: Counts, setting: Setting) {
        self.write(vec![b'\r'], false);
        self.note_stroke(&Author::Person, Stroke::Enter, counts, setting, "", "");
    }

    /// Sends an agent's input. No other system call comes before the write.
    pub fn send_released(&mut self, released: &Released, setting: Setting) -> Receipt {
        assert_eq!(
            released.terminal(),
            self.id,
            "released for another terminal"
        );
        let piece = released.piece();
        if let Piece::Signal(signal) = piece {
            return Receipt::new(sys::signal_job(setting.job, *signal).is_ok().into());
        }
        let receipt = self.write(self.encode(piece, setting), piece.interrupts());
        self.last_activity = Instant::now();
        receipt
    }

    pub fn encode(&self, piece: &Piece, setting: Setting) -> Vec<u8> {
        match piece {
            Piece::Paste(text) => encode::paste(text.as_bytes(), self.term.modes()),
            Piece::Typed(text) | Piece::Raw(text) => text.as_bytes().to_vec(),
            Piece::Line(text) => [text.as_bytes(), b"\r"].concat(),
            Piece::Enter => vec![b'\r'],
            // Whatever keyboard mode a program left on, the kernel knows only this Ctrl-C.
            Piece::Key(key) if *key == Key::ctrl('c') && setting.canonical => vec![0x03],
            Piece::Key(key) => encode::key(&(*key).into(), self.term.modes()),
            Piece::Erase(count) => self
                .encode(&Piece::Key(Key::plain(KeyCode::Backspace)), setting)
                .repeat(*count),
            Piece::FarInterrupt => self.encode(&Piece::Key(Key::ctrl('c')), setting),
            Piece::Signal(_) => Vec::new(),
        }
    }

    /// Notes Enter or Ctrl-C on the screen's line. `typed` is what an agent is known to have put
    /// there, and `unechoed` what came in the same write. `setting` is from before that write, since
    /// the shell may have started the command by now.
    pub fn note_stroke(
        &mut self,
        author: &Author,
        stroke: Stroke<'_>,
        counts: Counts,
        setting: Setting,
        typed: &str,
        unechoed: &str,
    ) {
        self.term.marks.typing_began();
        self.begin_turn(stroke == Stroke::Enter);
        if *author == Author::Person || stroke == Stroke::Enter {
            self.dismiss_outcomes();
        }
        if stroke == Stroke::Enter {
            self.note_enter(author, counts, setting, typed, unechoed);
        }
        if matches!(stroke, Stroke::Enter | Stroke::Interrupt) {
            self.term.marks.set_entered(stroke == Stroke::Enter);
            self.outdate_report();
        }
    }

    fn note_enter(
        &mut self,
        author: &Author,
        counts: Counts,
        setting: Setting,
        typed: &str,
        unechoed: &str,
    ) {
        let (mut moment, line) = (self.moment(counts, setting), self.term.cursor_line());
        moment.position.column += columns_of(&line.after);
        let prompt = line.before.strip_suffix(typed).unwrap_or_default();
        if moment.at_prompt && !setting.paste && self.is_subshell_typed() {
            let below = Position::start_of(moment.position.line + 1);
            self.term.marks.presume_output(below);
        }
        let (first_line, rest) = unechoed.split_once(['\r', '\n']).unwrap_or((unechoed, ""));
        // The last of several lines in one write is for a reader that is yet to come.
        let is_ahead = rest.trim_start().contains(['\r', '\n']);
        let command = if is_ahead {
            None
        } else if moment.at_prompt {
            Some(moment.prompt)
        } else {
            let running = self.term.marks.all().rfind(|prompt| prompt.is_running());
            running.map(|prompt| prompt.serial)
        };
        self.enters.rows = self.term.row_hashes();
        self.enters.push(Enter {
            author: author.clone(),
            command,
            moment,
            prompt: prompt.trim_end().to_owned(),
            unechoed: first_line.to_owned(),
            typed: typed.to_owned(),
            paste_requests: self.paste_requests(),
            is_reported: false,
        });
    }

    /// bash before 4.4 marks a command from its DEBUG trap, which a subshell does not spring.
    fn is_subshell_typed(&self) -> bool {
        let marked = self.term.survey(self.term.marks.waiting()).marked;
        let typed = marked.and_then(|marked| marked.typed);
        typed.is_some_and(|typed| typed.trim_start().starts_with('('))
    }

    /// The latest Enters, whoever pressed them, oldest first.
    pub fn enters(&self) -> impl DoubleEndedIterator<Item = &Enter> {
        self.enters.latest.iter()
    }

    pub fn last_enter_of(&self, agent: &AgentId) -> Option<&Enter> {
        self.enters.by_agent.get(agent)?.as_ref()
    }

    /// The Enter of a later command that runs now, if `enter`'s author knows how its own has ended.
    pub fn enter_superseding(&self, enter: &Enter) -> Option<&Enter> {
        let running = Some(self.term.marks.running()?.serial);
        let later = self.enters().find(|later| later.command == running);
        later.filter(|_| enter.is_reported && running > enter.command)
    }

    /// The agent has been told how the command with this serial ended.
    pub fn note_reported(&mut self, agent: &AgentId, serial: u64) {
        if let Some(Some(enter)) = self.enters.by_agent.get_mut(agent) {
            enter.is_reported |= enter.command == Some(serial);
        }
    }

    /// How many bytes of finished lines lie unread in canonical mode.
    pub fn unread_line_bytes(&self) -> usize {
        let pty = self.pty().filter(|pty| pty.line_mode().canonical);
        pty.map_or(0, |pty| pty.unread())
    }

    /// Throws away all input that no program has read.
    pub fn discard_input(&mut self) {
        if let Some(pty) = self.pty() {
            pty.discard_input();
        }
    }

    /// Reads one finished line out from under the program. Says whether there was one.
    pub fn take_back_line(&mut self) -> bool {
        self.pty().is_some_and(|pty| pty.take_back())
    }
}

impl Enters {
    fn push(&mut self, enter: Enter) {
        self.count += 1;
        if let Author::Agent(agent) = &enter.author {
            *self.by_agent.bring_forward(agent) = Some(enter.clone());
        }
        if self.latest.len() == MAX_ENTERS {
            self.latest.pop_front();
        }
        self.latest.push_back(enter);
    }
}

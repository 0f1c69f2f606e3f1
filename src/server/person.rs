//! What the person's keys, pastes and mouse do to terminals.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Server;
use super::terminal::{ECHO_WRITES, Outgoing};
use crate::guard::{Disturbance, Stroke};
use crate::keys::Key;
use crate::mouse::Gesture;
use crate::protocol::{Reason, TerminalId};
use crate::term::{Mode, Palette, encode};
use crate::ui::{Action, Received, Terms};

/// The most of the person's input that waits for a program that does not read.
const MAX_BACKLOG: usize = 256 << 20;

/// For this long after a key, all else makes way for the next one.
pub const TYPING: Duration = Duration::from_secs(1);

/// Input for one terminal that arrived together, and goes in as one write.
struct Typing {
    terminal: TerminalId,
    bytes: Vec<u8>,
    strokes: Vec<Stroke<'static>>,
    interrupts: bool,
}

impl Server {
    pub(super) fn typed_within(&self, time: Duration) -> bool {
        self.last_key.is_some_and(|key| key.elapsed() < time)
    }

    pub(super) fn take_inputs(&mut self, window: u64, inputs: Vec<Received>) {
        self.contain(|server| {
            let (mut typing, now) = (None, Instant::now());
            for input in inputs {
                for action in server.interpret(window, input, now) {
                    server.act(window, action, &mut typing);
                }
            }
            server.send_typing(typing);
        });
        self.frames.urgent |= self.ui.dirty;
    }

    fn interpret(&mut self, id: u64, input: Received, now: Instant) -> Vec<Action> {
        let Some(index) = self.windows.iter().position(|window| window.id == id) else {
            return Vec::new();
        };
        let is_use = match &input {
            Received::Key(event) => !event.types_nothing(),
            Received::Mouse(event) => event.gesture() != Gesture::Move,
            Received::Paste(_) => true,
            _ => false,
        };
        if is_use {
            self.last_key = Some(now);
            self.dismiss_mistake();
            self.ui.dirty |= std::mem::replace(&mut self.workspace.size, self.windows[index].size)
                != self.workspace.size;
        }
        let (window, target) = (
            &mut self.windows[index],
            self.ui.keyboard_target(&self.workspace),
        );
        let action = match input {
            Received::Key(event) => self.ui.key(event, &self.workspace, now),
            Received::Mouse(event) => {
                return self.ui.mouse(
                    event,
                    &window.scene,
                    &self.workspace,
                    &mut self.terminals,
                    now,
                );
            }
            Received::Paste(bytes) => self.ui.paste(bytes, &self.workspace),
            Received::PasteBegan => target.map(Action::Touch),
            Received::Bytes(bytes) => target.map(|target| Action::Bytes(target, bytes)),
            Received::Focus(has_focus) => {
                (window.has_focus, self.ui.dirty) = (has_focus, true);
                None
            }
            Received::Attributes => {
                window.sight.answered();
                None
            }
            Received::Color(index, color) => {
                self.change_palette(|palette| palette.set(index, color));
                None
            }
        };
        Vec::from_iter(action)
    }

    fn act(&mut self, window: u64, action: Action, typing: &mut Option<Typing>) {
        let modes = |id: TerminalId| {
            self.terminals
                .get(&id)
                .map(|terminal| terminal.term.modes().clone())
                .unwrap_or_default()
        };
        let (id, bytes, stroke) = match action {
            Action::Key(id, event) if event.types_nothing() => {
                return self.report(id, encode::key(&event, &modes(id)), typing);
            }
            Action::Mouse(id, event) if event.gesture() == Gesture::Move => {
                return self.report(id, encode::mouse(event, &modes(id)), typing);
            }
            Action::Key(id, event) => (
                id,
                encode::key(&event, &modes(id)),
                Stroke::of_key(event.meaning()),
            ),
            Action::Mouse(id, event) => (id, encode::mouse(event, &modes(id)), Stroke::Other),
            Action::Bytes(id, bytes) => (id, bytes, Stroke::Other),
            Action::Paste(id, bytes) => {
                self.send_typing(typing.take());
                return self.paste(id, &bytes);
            }
            Action::Touch(id) => return self.person_used(id),
            Action::Mistake(text) => return self.complain(text),
            Action::Copy(text) => return self.copy(text),
            Action::Drag(divider, to) => {
                self.ui.dirty = true;
                return self.workspace.drag(&divider, to);
            }
            Action::Run(command, source) => {
                self.send_typing(typing.take());
                return self.run_command(command, source, window);
            }
        };
        self.send_typing(
            typing.take_if(|typing| typing.terminal != id || stroke == Stroke::Interrupt),
        );
        let interrupts = stroke == Stroke::Interrupt;
        let typing = typing.get_or_insert_with(|| Typing {
            terminal: id,
            bytes: Vec::new(),
            strokes: Vec::new(),
            interrupts,
        });
        typing.bytes.extend(bytes);
        if typing.strokes.last() != Some(&stroke) {
            // Only the first and last few strokes of a burst can matter to the line.
            if typing.strokes.len() > 6 {
                typing.strokes.remove(2);
            }
            typing.strokes.push(stroke);
        }
    }

    pub(super) fn send_key(&mut self, id: TerminalId, key: Key) {
        let mut typing = None;
        if let Some(action) = self.ui.terminal_key(id, key.into()) {
            self.act(0, action, &mut typing);
        }
        self.send_typing(typing);
    }

    pub(super) fn paste(&mut self, id: TerminalId, text: &[u8]) {
        let Some(term) = self.terminals.term(id) else {
            return;
        };
        let ends_line =
            !term.modes().has(Mode::PASTE) && matches!(text.last(), Some(b'\r' | b'\n'));
        let strokes = vec![if ends_line {
            Stroke::Enter
        } else {
            Stroke::Recall
        }];
        let bytes = encode::paste(text, term.modes());
        self.send_typing(Some(Typing {
            terminal: id,
            bytes,
            strokes,
            interrupts: false,
        }));
    }

    fn send_typing(&mut self, typing: Option<Typing>) {
        let Some(Typing {
            terminal: id,
            bytes,
            strokes,
            interrupts,
        }) = typing
        else {
            return;
        };
        let Some(terminal) = self.terminals.get_mut(&id) else {
            return;
        };
        if terminal.outbox.backlog() > MAX_BACKLOG && !interrupts {
            return self
                .complain("that was not sent: the program has 256 MB unread. Ctrl-C discards it");
        }
        terminal.send(Outgoing::Person {
            bytes,
            strokes: &strokes,
            interrupts,
        });
        terminal.echoes_due = ECHO_WRITES;
        if let Some(owner) = terminal
            .owner
            .as_mut()
            .filter(|owner| !owner.taken_over && terminal.exit.is_none())
        {
            owner.taken_over = true;
            let message = format!("you took over from {}; :hand-back returns it", owner.agent);
            terminal.wake.notify_one();
            self.tell(message);
        }
        self.person_used(id);
    }

    /// The person's input drops the terminal's hold and every text that has not begun.
    pub(super) fn person_used(&mut self, id: TerminalId) {
        let Some(terminal) = self.terminals.get_mut(&id) else {
            return;
        };
        terminal.counts.person_inputs += 1;
        self.disturb(id, Disturbance::Typed);
        self.drop_inputs(id, Reason::Typed);
    }

    /// Passes on what the person did without meaning to type, unless it would make a held terminal redraw.
    fn report(&mut self, id: TerminalId, bytes: Vec<u8>, earlier: &mut Option<Typing>) {
        self.send_typing(earlier.take());
        if let Some(terminal) = self
            .terminals
            .get_mut(&id)
            .filter(|_| self.arbiter.tickets().all(|(_, held)| held != id))
        {
            terminal.send(Outgoing::Report(bytes));
        }
    }

    pub(super) fn change_palette(&mut self, change: impl FnOnce(&mut Palette)) {
        change(&mut self.palette);
        self.terminals
            .values_mut()
            .for_each(|terminal| terminal.term.palette.clone_from(&self.palette));
    }

    pub(super) fn copy(&mut self, text: String) {
        if text.is_empty() {
            return self.tell("nothing to copy");
        }
        self.copy_encoded(&BASE64_STANDARD.encode(&text));
        match text.lines().count() {
            1 => self.tell(format!("copied {} characters", text.chars().count())),
            lines => self.tell(format!("copied {lines} lines")),
        }
    }

    /// Puts text on every window's clipboard, and on keyward's own.
    pub(super) fn copy_encoded(&mut self, base64: &str) {
        self.tell_windows(format!("\x1b]52;c;{base64}\x07").as_bytes());
        if let Ok(bytes) = BASE64_STANDARD.decode(base64) {
            self.clipboard = String::from_utf8_lossy(&bytes).into_owned();
        }
    }
}

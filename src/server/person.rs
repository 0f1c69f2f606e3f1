//! What the person's keys, pastes and mouse do.

use std::time::{Duration, Instant};

use super::commands::{Done, Failure, Target};
use super::{Server, aside};
use crate::guard::{Actor, Author, Effect, Manner, Person, Stroke, WindowId};
use crate::mouse::Gesture;
use crate::protocol::{InputState, TerminalId};
use crate::term::{Mode, Modes, encode};
use crate::terminals::Rigor;
use crate::text;
use crate::ui::{self, Action, Received};
use crate::windows::{Window, disarm};
use crate::workspace::command::Command;

/// The most of the person's input that waits for a program that does not read.
const MAX_BACKLOG: usize = 256 << 20;
/// Only the first and last few strokes of a burst can matter to the line.
const MAX_STROKES: usize = 7;

/// For this long after a key, all else makes way for the next one.
pub const TYPING: Duration = Duration::from_secs(1);

/// Input for one terminal that arrived together, and goes in as one write.
struct Burst {
    person: Person,
    terminal: TerminalId,
    bytes: Vec<u8>,
    strokes: Vec<Stroke<'static>>,
}

impl Burst {
    fn add(&mut self, bytes: &[u8], stroke: Stroke<'static>) {
        self.bytes.extend(bytes);
        if self.strokes.last() != Some(&stroke) {
            if self.strokes.len() == MAX_STROKES {
                self.strokes.remove(2);
            }
            self.strokes.push(stroke);
        }
    }
}

impl Server {
    /// Acts on all that has been read from a window.
    pub(super) fn act_on_input(&mut self, id: WindowId) {
        let is_mid_command = |server: &Self| {
            server
                .windows
                .get(id)
                .map(|window| window.view().is_mid_command())
        };
        let before: Option<bool> = is_mid_command(self);
        self.contain(|server| {
            let (mut burst, now) = (None, Instant::now());
            while let Some((person, input)) =
                server.windows.get_mut(id).and_then(Window::next_input)
            {
                for action in server.interpret(id, input, now) {
                    server.act(person, action, &mut burst);
                }
                aside::start_searches(server, person);
            }
            server.send_burst(burst);
        });
        if is_mid_command(self) != before {
            self.handover.record_now();
        }
        self.windows.answer_input();
        if self.windows.get(id).is_some_and(Window::has_hung_up) {
            self.detach(id, "the terminal hung up".into());
        }
    }

    fn interpret(&mut self, id: WindowId, input: Received, now: Instant) -> Vec<Action> {
        if ui::is_use(&input) {
            self.windows.note_use(id, now);
            self.fit_current_tab_to(id);
        }
        let Some(window) = self.windows.get_mut(id) else {
            return Vec::new();
        };
        match input {
            Received::Focus(has_focus) => {
                // Not every terminal reports a new theme, but most have lost the focus for it.
                if has_focus && !window.has_focus() {
                    window.ask_colors();
                }
                window.set_focus(has_focus);
                self.report_focus();
            }
            Received::Attributes => self.window_answered(id, now),
            Received::TakesReports => {
                window.begin_reports();
                self.post_board();
            }
            Received::ThemeChanged => window.ask_colors(),
            Received::Color(index, color) => {
                if let Some(palette) = window.tell_color(index, color) {
                    self.terminals.set_colors(palette.clone());
                }
            }
            input => {
                return window.interpret(input, &self.workspace, &self.terminals, &self.guard, now);
            }
        }
        Vec::new()
    }

    pub(super) fn act_alone(&mut self, person: Person, action: Option<Action>) {
        let mut burst = None;
        if let Some(action) = action {
            self.act(person, action, &mut burst);
        }
        self.send_burst(burst);
    }

    /// Keys and clicks join `burst`. All else sends it first, which keeps the order.
    fn act(&mut self, person: Person, action: Action, burst: &mut Option<Burst>) {
        let (id, bytes, stroke) = match action {
            Action::Key(id, event) if !event.types_nothing() => {
                let bytes = self.encode(id, |modes| encode::key(&event, modes));
                (id, bytes, Stroke::of_key(event.meaning()))
            }
            Action::Mouse(id, event) if event.gesture() != Gesture::Move => {
                let bytes = self.encode(id, |modes| encode::mouse(event, modes));
                (id, bytes, Stroke::Other)
            }
            Action::Bytes(id, bytes) => (id, bytes, Stroke::Other),
            action => {
                self.send_burst(burst.take());
                return self.act_apart(person, action);
            }
        };
        let ended = burst.take_if(|burst| burst.terminal != id || stroke == Stroke::Interrupt);
        self.send_burst(ended);
        let empty = || Burst {
            person,
            terminal: id,
            bytes: Vec::new(),
            strokes: Vec::new(),
        };
        burst.get_or_insert_with(empty).add(&bytes, stroke);
    }

    fn act_apart(&mut self, person: Person, action: Action) {
        let window = person.window();
        let viewpoint = self
            .windows
            .get(window)
            .map(|window| window.view().viewpoint());
        let Some(focus) = viewpoint.and_then(|viewpoint| viewpoint.focus(&self.workspace)) else {
            return;
        };
        match action {
            Action::Key(id, event) => {
                self.report(id, self.encode(id, |modes| encode::key(&event, modes)))
            }
            Action::Mouse(id, event) => {
                self.report(id, self.encode(id, |modes| encode::mouse(event, modes)))
            }
            Action::Paste(id, bytes) | Action::Bytes(id, bytes) => self.paste(person, id, &bytes),
            Action::Touch(id) if self.terminals.get(id).is_some() => self.guard.person_touched(id),
            Action::Touch(_) => {}
            Action::Mistake(text) => self.windows.notices().complain(text),
            Action::Visit(place) => {
                let (actor, target) = (
                    Actor::Person(person, Manner::Indirect),
                    Target::in_window(focus, window),
                );
                let effect = if place.workspace == self.home.name {
                    Effect::TakeKeyboard
                } else {
                    Effect::Leave
                };
                let permit = self
                    .authorize(&actor, effect, target, None)
                    .map_err(Failure::from);
                let done = permit.and_then(|_| self.visit(place, target));
                self.tell_outcome(done);
                self.lay_out();
            }
            Action::Copy(text) => self.with_clipboard(|clipboard, to| clipboard.copy(&text, to)),
            Action::Drag(divider, to) => {
                if let Some(tab) = self.workspace.tab_of_mut(focus) {
                    tab.drag(&divider, to);
                }
                self.lay_out();
            }
            Action::Run(command, manner) => self.obey(person, manner, command, focus),
            Action::Confirmed(command, id) => self.obey(person, Manner::Typed, command, id),
            Action::Direct(direct, event) if self.terminals[focus].runs_any(&direct.unless) => {
                let action = self
                    .windows
                    .get_mut(window)
                    .and_then(|window| window.view_mut().terminal_key(focus, event));
                self.act_alone(person, action);
            }
            Action::Direct(direct, _) => match Command::read(&direct.command) {
                Ok(command) => self.obey(person, Manner::DirectKey, command, focus),
                Err(mistake) => self.windows.notices().complain(mistake),
            },
        }
    }

    fn obey(&mut self, person: Person, manner: Manner, command: Command, id: TerminalId) {
        let actor = Actor::Person(person, manner);
        let target = self.aim(&command, Target::in_window(id, person.window()));
        let permit = self
            .authorize(&actor, command, target, None)
            .map_err(Failure::from);
        match permit.and_then(|permit| self.execute(permit, &actor, target)) {
            Ok(Some(rest)) => {
                let (shared, busy) = (self.shared(), self.handover.busy());
                tokio::task::spawn_local(async move {
                    let _busy = busy;
                    if let Err(failure) = rest.await {
                        shared.with(|server| server.tell_late(failure));
                    }
                });
            }
            done => self.tell_outcome(done.map(drop)),
        }
    }

    /// Tells how the rest of a command failed. A program's last words say the most.
    pub(super) fn tell_late(&mut self, failure: Failure) {
        self.tell_outcome(Err(match failure {
            Failure::Mistake(why) => disarm(text::tail(&why.replace('\n', " "), 256)).into(),
            other => other,
        }));
    }

    pub(super) fn tell_outcome(&mut self, done: Done) {
        match done {
            Ok(()) => {}
            Err(Failure::NothingToDo(why)) => self.windows.notices().tell(why),
            Err(Failure::Mistake(why)) => self.windows.notices().complain(why),
        }
    }

    fn encode(&self, id: TerminalId, encode: impl FnOnce(&Modes) -> Vec<u8>) -> Vec<u8> {
        let terminal = self.terminals.get(id);
        terminal
            .map(|terminal| encode(terminal.modes()))
            .unwrap_or_default()
    }

    pub(super) fn paste(&mut self, person: Person, id: TerminalId, text: &[u8]) {
        let Some(terminal) = self.terminals.get(id) else {
            return;
        };
        let modes = terminal.modes();
        let ends_line = !modes.has(Mode::PASTE) && matches!(text.last(), Some(b'\r' | b'\n'));
        let strokes = vec![if ends_line {
            Stroke::Enter
        } else {
            Stroke::Recall
        }];
        let bytes = encode::paste(text, modes);
        self.send_burst(Some(Burst {
            person,
            terminal: id,
            bytes,
            strokes,
        }));
    }

    fn send_burst(&mut self, burst: Option<Burst>) {
        let Some(Burst {
            person,
            terminal: id,
            bytes,
            strokes,
        }) = burst
        else {
            return;
        };
        let Some(terminal) = self.terminals.get_mut(id) else {
            return;
        };
        let interrupts = strokes.first() == Some(&Stroke::Interrupt);
        if terminal.backlog() > MAX_BACKLOG && !interrupts {
            return self
                .windows
                .notices()
                .complain("that was not sent: the program has 256 MB unread. Ctrl-C discards it");
        }
        if terminal.runs_agents_command() {
            let evidence = terminal.evidence(Rigor::Quick);
            let is_echoed = evidence.known.setting.echo || evidence.known.job.is_relay;
            let is_ahead = terminal.is_typing_ahead()
                || self.guard.observe(id, &evidence, Instant::now()) == InputState::Busy;
            if is_echoed && is_ahead {
                terminal.expect_echo(&bytes);
            }
        }
        // The write comes first, and the books are kept while the program works on its echo.
        // Only an Enter cannot wait, since the job is another as soon as it has gone in.
        let at_enter = strokes.contains(&Stroke::Enter).then(|| terminal.look());
        terminal.send_typed(person, bytes.clone(), interrupts);
        let look = at_enter.unwrap_or_else(|| terminal.look());
        let counts = self.guard.counts(id);
        for &stroke in &strokes {
            let typed = self.guard.agent_text(id).unwrap_or_default();
            terminal.note_stroke(&Author::Person, stroke, counts, look.setting, typed, "");
        }
        let taken_from = self.guard.person_typed(id, &strokes, &look, Instant::now());
        if look.setting.canonical {
            self.guard.kernel_received(id, &bytes);
        }
        if let Some(owner) = taken_from {
            terminal.wake_reader();
            self.windows
                .notices()
                .tell(format!("you took over from {owner}; :hand-back returns it"));
            self.lay_out();
        }
        self.review_status(id);
    }

    /// Passes on what the person did without meaning to type, unless it would make a held terminal
    /// redraw.
    fn report(&mut self, id: TerminalId, bytes: Vec<u8>) {
        if let Some(terminal) = self
            .terminals
            .get_mut(id)
            .filter(|_| !self.guard.is_reserved(id))
        {
            terminal.report(bytes);
        }
    }
}

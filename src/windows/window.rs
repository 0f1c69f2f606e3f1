//! An attached window: the tty that its client handed over, its view, and what has been drawn on
//! it.

use std::collections::VecDeque;
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use tokio::io::unix::AsyncFd;
use tokio::sync::{Notify, oneshot};

use super::probe::{PROBE, Probes};
use super::state::{Client, WindowState};
use crate::config::Config;
use crate::geometry::Size;
use crate::guard::{Audience, Guard, Person, WindowId};
use crate::protocol::TerminalId;
use crate::protocol::control::{Answer, CarriedState};
use crate::sys::{self, Descriptor, Pid, Tty};
use crate::term::{Mode, Palette};
use crate::terminals::{Detail, Screens, Terminals};
use crate::ui::facts::{Facts, Notice, Sighted};
use crate::ui::{
    self, Action, Decoder, PackedInput, Painter, Received, Scene, Surface, View, Wanted,
};
use crate::workspace::{Viewpoint, Workspace};

/// A stalled window misses bells, notifications and copies past this backlog.
const MAX_BACKLOG: usize = 8 << 20;

/// A terminal that wants status reports answers this.
const TAKES_REPORTS: &[u8] = b"\x1b]7501;?\x1b\\";

/// A client that is attaching.
pub struct Arrival<'a> {
    pub tty: Rc<AsyncFd<Tty>>,
    pub client: Client,
    pub config: &'a Config,
    /// What it brings from another workspace.
    pub carried: Option<&'a CarriedState>,
    /// Wakes the window's task.
    pub wake: Rc<Notify>,
    /// Tells that task why the window has left.
    pub farewell: oneshot::Sender<Answer>,
}

pub struct Window {
    id: WindowId,
    client: Client,
    came_from: Option<String>,
    /// The last status report that it was sent, if it takes them.
    report: Option<String>,
    tty: Rc<AsyncFd<Tty>>,
    size: Size,
    has_focus: bool,
    has_hung_up: bool,
    decoder: Decoder,
    /// Read, and not yet acted on.
    received: VecDeque<Received>,
    /// Its colours, as far as it has told them.
    palette: Palette,
    view: View,
    scene: Scene,
    painter: Painter,
    damaged: Range<usize>,
    probes: Probes,
    /// What the tty has not taken yet. No frame is drawn while there is any, so a slow window skips
    /// frames.
    unsent: Vec<u8>,
    /// Bells and the like, which go with the next frame.
    extras: Vec<u8>,
    wake: Rc<Notify>,
    farewell: oneshot::Sender<Answer>,
}

/// The background comes last, so that the theme is judged with all the new colours.
fn color_queries() -> Vec<u8> {
    let mut queries = Vec::new();
    for index in 0..16 {
        let _ = write!(queries, "\x1b]4;{index};?\x1b\\");
    }
    queries.extend(b"\x1b]10;?\x1b\\\x1b]11;?\x1b\\");
    queries
}

impl Window {
    pub(super) fn new(id: WindowId, arrival: Arrival<'_>, viewpoint: Viewpoint) -> Self {
        let set_up = if arrival.carried.is_some() {
            &[]
        } else {
            sys::ENTER
        };
        let unsent = [set_up, &color_queries(), TAKES_REPORTS, PROBE].concat();
        let mut window = Self {
            id,
            client: arrival.client,
            came_from: None,
            report: None,
            tty: arrival.tty,
            size: Size::default(),

            has_focus: true,
            has_hung_up: false,
            decoder: Decoder::default(),
            received: VecDeque::new(),
            palette: Palette::default(),
            view: View::new(arrival.config, viewpoint),
            scene: Scene::default(),
            painter: Painter::new(arrival.client.depth),
            damaged: 0..0,
            probes: Probes::new(),
            unsent,
            extras: Vec::new(),
            wake: arrival.wake,
            farewell: arrival.farewell,
        };
        window.flush();
        if let Some(carried) = arrival.carried {
            window.unpack(carried);
        }
        window.decoder.awaited().add_probe();
        window
    }

    /// What it takes to another workspace.
    pub fn pack(&self) -> CarriedState {
        CarriedState {
            input: PackedInput::pack(&self.received, &self.decoder),
            ..self.lasting()
        }
    }

    fn lasting(&self) -> CarriedState {
        CarriedState {
            has_sidebar: self.view.has_sidebar(),
            host: self.view.host().map(str::to_owned),
            ..CarriedState::default()
        }
    }

    pub(super) fn state(&self, detail: Detail) -> WindowState {
        let carried: CarriedState = match detail {
            Detail::Whole => self.pack(),
            Detail::Lasting => self.lasting(),
        };
        WindowState {
            tty: Descriptor::of(self.tty.get_ref()),
            line_modes: self.tty.get_ref().line_modes(),
            client: self.client,
            has_focus: self.has_focus,
            viewpoint: self.view.viewpoint().clone(),
            carried: CarriedState {
                came_from: self.came_from.clone(),
                ..carried
            },
            was_mid_command: self.view.is_mid_command() || self.view.awaits_keys(),
        }
    }

    fn unpack(&mut self, carried: &CarriedState) {
        self.received = PackedInput::unpack(&carried.input, &mut self.decoder).into();
        self.came_from.clone_from(&carried.came_from);
        self.view
            .set_host(carried.host.as_deref().map(crate::text::label));
        let ended = carried.ended.as_ref().map(|ended| format!("{ended} ended"));
        if let Some(cause) = ended.or(carried.interruption.clone()) {
            self.view.await_pause(cause, Instant::now());
        }
        if carried.has_sidebar {
            self.view.toggle_sidebar();
        }
    }

    /// The workspace that it was in before.
    pub fn came_from(&self) -> Option<&str> {
        self.came_from.as_deref()
    }

    /// Whether the person's terminal is on another machine.
    pub fn is_far(&self) -> bool {
        self.view.host().is_some()
    }

    pub fn is_nested(&self) -> bool {
        self.client.is_nested
    }

    /// The terminals as this window may see them.
    pub fn screens<'a>(&self, terminals: &'a Terminals, guard: &'a Guard) -> Screens<'a> {
        let audience = if self.is_nested() {
            Audience::NestedWindow
        } else {
            Audience::Window
        };
        Screens {
            terminals,
            guard,
            audience,
        }
    }

    pub fn begin_reports(&mut self) {
        self.report = Some(String::new());
    }

    /// Sends a status report, if it takes them and this one is new.
    pub(super) fn report_status(&mut self, report: &str) {
        if self.report.as_ref().is_some_and(|last| last != report) {
            self.send_with_next_frame(report.as_bytes());
            self.report = Some(report.to_owned());
        }
    }

    pub fn id(&self) -> WindowId {
        self.id
    }

    pub fn pid(&self) -> Pid {
        self.client.pid
    }

    /// Its size, less the sidebar.
    pub fn tab_size(&self) -> Size {
        Size::new(
            self.size.columns - self.view.sidebar_width(self.size),
            self.size.rows,
        )
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn view_mut(&mut self) -> &mut View {
        &mut self.view
    }

    pub fn has_focus(&self) -> bool {
        self.has_focus
    }

    pub fn set_focus(&mut self, has_focus: bool) {
        self.has_focus = has_focus;
    }

    pub fn has_hung_up(&self) -> bool {
        self.has_hung_up
    }

    pub fn leave(self, answer: Answer) {
        let _ = self.farewell.send(answer);
    }

    /// Starts the view afresh, where it was.
    pub fn reset(&mut self, config: &Config) {
        let host: Option<String> = self.view.host().map(str::to_owned);
        self.view = View::new(config, self.view.viewpoint().clone());
        self.view.set_host(host);
        self.painter.forget();
    }

    /// Reads the tty's size, and gives a cell's size in pixels if it says.
    pub fn measure(&mut self) -> Option<(u16, u16)> {
        let (size, cell_size) = self.tty.get_ref().size();
        self.size = size;
        self.painter.forget();
        cell_size
    }

    /// Reads some of what the person typed. Says how many bytes that was.
    pub fn read(&mut self) -> usize {
        let mut buffer = [0; 4096];
        match self.tty.get_ref().read(&mut buffer) {
            Ok(count @ 1..) => {
                let mut received = Vec::new();
                self.decoder
                    .feed(&buffer[..count], Instant::now(), &mut received);
                self.received.extend(received);
                // Another task may be reading for it, and only its own ends an Esc that waits.
                if self.decoder.deadline().is_some() {
                    self.wake.notify_one();
                }
                return count;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.has_hung_up = true,
        }
        0
    }

    /// When input that has begun and not ended is to be taken as it is.
    pub fn input_deadline(&self) -> Option<Instant> {
        self.decoder.deadline()
    }

    pub fn expire_input(&mut self) {
        let mut received = Vec::new();
        self.decoder.expire(&mut received);
        self.received.extend(received);
    }

    /// The next input to act on. While a search runs there is none, unless a key gives that up.
    pub fn next_input(&mut self) -> Option<(Person, Received)> {
        let mut next = 0;
        if self.view.awaits_search() && !self.received.iter().any(ui::is_cancel) {
            let mut all = self.received.iter();
            next = all.position(|input| *input == Received::Attributes)?;
        }
        let input = self.received.remove(next)?;
        Some((Person::at(self.id, self.tty.get_ref()), input))
    }

    /// Asks for its colours again, since its theme may have changed.
    pub fn ask_colors(&mut self) {
        self.send_with_next_frame(&color_queries());
        self.decoder.awaited().add_colors();
        self.redraw();
    }

    /// Notes one of its colours. Gives them all once the last that was asked for has come.
    pub fn tell_color(&mut self, index: usize, color: [u16; 3]) -> Option<&Palette> {
        self.palette.set(index, color);
        (index == Palette::BACKGROUND).then_some(&self.palette)
    }

    /// Leaves what has been read to the window's own task, and says whether it could concern
    /// `terminal`.
    pub(super) fn has_input_for(&self, terminal: TerminalId, workspace: &Workspace) -> bool {
        if !self.received.is_empty() || self.decoder.is_midway() || self.has_hung_up {
            self.wake.notify_one();
        }
        let is_begun_there =
            self.decoder.may_be_typing() && self.view.keyboard_target(workspace) == Some(terminal);
        is_begun_there || self.has_hung_up || self.has_waiting_use()
    }

    /// Whether a key, a paste or a click has been read and not yet acted on.
    pub fn has_waiting_use(&self) -> bool {
        self.received.iter().any(ui::is_use)
    }

    pub fn interpret(
        &mut self,
        input: Received,
        workspace: &Workspace,
        terminals: &Terminals,
        guard: &Guard,
        now: Instant,
    ) -> Vec<Action> {
        let screens = self.screens(terminals, guard);
        self.view
            .interpret(input, &self.scene, workspace, &screens, now)
    }

    /// The window has answered a probe. Gives the holds that it has drawn by that, and when it was asked.
    pub fn answered(&mut self) -> (Vec<Sighted>, Option<Instant>) {
        self.probes.answered()
    }

    pub fn is_ready(&self) -> bool {
        self.unsent.is_empty()
    }

    pub(super) fn redraw(&mut self) {
        self.view.redraw();
    }

    pub(super) fn needs_scene(&self) -> bool {
        self.view.needs_drawing()
    }

    /// Notes that `rows` of a terminal have changed.
    pub(super) fn damage(&mut self, id: TerminalId, size: Size, rows: Range<usize>) {
        let rows = self.scene.rows_showing(id, size, rows);
        if self.damaged.is_empty() {
            self.damaged = rows;
        } else if !rows.is_empty() {
            self.damaged = self.damaged.start.min(rows.start)..self.damaged.end.max(rows.end);
        }
    }

    pub(super) fn draw_scene(&mut self, facts: &Facts<'_>, notice: Option<&Notice>) {
        let surface = Surface {
            window: self.id,
            size: self.size,
            no_color: self.client.no_color,
        };
        self.scene = self.view.draw(facts, notice, surface);
        self.damaged = 0..self.size.rows.into();
        if self.probes.drew(self.scene.holds(), Instant::now()) {
            self.extras.extend(PROBE);
            self.decoder.awaited().add_probe();
        }
    }

    /// The holds that its scene shows whole.
    pub fn holds_drawn(&self) -> &[Sighted] {
        self.scene.holds()
    }

    pub(super) fn send_with_next_frame(&mut self, sequence: &[u8]) {
        if self.extras.len() < MAX_BACKLOG && !self.extras.ends_with(sequence) {
            self.extras.extend(sequence);
        }
    }

    pub(super) fn paint(&mut self, workspace: &Workspace, terminals: &Terminals, guard: &Guard) {
        let screens = self.screens(terminals, guard);
        let wanted = self.wanted_modes(workspace, terminals);
        let rows = std::mem::take(&mut self.damaged);
        self.painter.set_modes(wanted, &mut self.unsent);
        self.painter
            .paint(&self.scene, rows, &screens, &mut self.unsent);
        self.unsent.extend(std::mem::take(&mut self.extras));
        if self.flush() {
            self.wake.notify_one();
        }
    }

    fn wanted_modes(&self, workspace: &Workspace, terminals: &Terminals) -> Wanted {
        let viewpoint = self.view.viewpoint();
        let focused = viewpoint.focus(workspace).map(|id| terminals[id].modes());
        let has = |mode: Mode| focused.is_some_and(|modes| modes.has(mode));
        let mut shown = viewpoint
            .tab(workspace)
            .into_iter()
            .flat_map(|tab| tab.shown());
        Wanted {
            mouse: self.view.uses_mouse() || has(Mode::MOUSE),
            motion: shown.any(|id| terminals[id].modes().has(Mode::MOUSE_MOTION)),
            keypad: has(Mode::APP_KEYPAD),
            kitty: focused.map_or(0, |modes| modes.kitty()),
        }
    }

    /// Writes what the tty takes. Says whether it is full.
    pub(super) fn flush(&mut self) -> bool {
        while !self.unsent.is_empty() {
            match self.tty.get_ref().write(&self.unsent) {
                Ok(count @ 1..) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return true,
                _ => self.unsent.clear(),
            }
        }
        self.unsent.shrink_to(64 << 10);
        false
    }
}

//! One window's view: its input becomes actions, and facts about the workspace become bytes to
//! draw.

mod board;
pub mod clock;
pub mod copy;
mod copying;
mod decode;
mod draw;
mod editor;
pub mod facts;
mod help;
mod keyboard;
mod keymap;
mod mouse;
mod paint;
mod pause;
mod picker;
mod prompt;
mod scene;

use std::collections::HashMap;
use std::time::Instant;

pub use board::Board;
use copy::CopyMode;
pub use decode::{Decoder, PackedInput, Received};
pub use draw::Surface;
pub use keymap::Keymap;
pub use paint::{Painter, Wanted};
pub use prompt::Purpose;
pub use scene::Scene;

use crate::config::{Config, DirectKey};
use crate::geometry::{Point, Size};
use crate::guard::{Grantee, Manner};
use crate::keys::KeyEvent;
use crate::mouse::{Gesture, Mouse};
use crate::protocol::board::{BACK, Place, Summary};
use crate::protocol::{AgentId, TerminalId};
use crate::term::Term;
use crate::workspace::command::Command;
use crate::workspace::{Divider, Viewpoint, Workspace};

/// The sidebar takes a fifth of a window, but no less than this or a third, and no more than the most.
const SIDEBAR_COLUMNS: u16 = 36;
const MOST_SIDEBAR_COLUMNS: u16 = 64;
/// A narrower window has no room for the sidebar.
const COLUMNS_FOR_SIDEBAR: u16 = 60;

/// The workspace's emulators.
pub trait Terms {
    fn term(&self, id: TerminalId) -> Option<&Term>;
}

/// What the server should do about an input.
#[derive(Debug)]
pub enum Action {
    /// A command for the focused terminal.
    Run(Command, Manner),
    /// A command that the person has agreed to, for the terminal that the question was about.
    Confirmed(Command, TerminalId),
    Key(TerminalId, KeyEvent),
    Bytes(TerminalId, Vec<u8>),
    Paste(TerminalId, Vec<u8>),
    Mouse(TerminalId, Mouse),
    /// The person is at this terminal, though nothing goes to its program yet.
    Touch(TerminalId),
    /// A direct key, which may yet be for the program.
    Direct(DirectKey, KeyEvent),
    Visit(Place),
    Drag(Divider, Point),
    Copy(String),
    Mistake(String),
}

#[derive(Debug)]
struct Confirmation {
    text: String,
    command: Command,
    about: TerminalId,
}

/// What the keyboard is talking to.
#[derive(Debug, Default)]
enum Layer {
    #[default]
    Terminal,
    Prefix,
    /// Resize keys go on working without the prefix until this time.
    Repeat(Instant),
    Prompt(prompt::Prompt),
    Confirm(Confirmation),
    /// The digits typed so far.
    Numbers(String),
    Picker(picker::Picker),
    Help(help::Filter),
    Resume(Vec<facts::Offered>),
    /// The selection is by name, so that an agent that connects cannot slip under it.
    Agents(Option<Grantee>),
}

pub struct View {
    viewpoint: Viewpoint,
    keymap: Keymap,
    uses_mouse: bool,
    /// What the window's own machine calls this one, if that is another.
    host: Option<String>,
    has_sidebar: bool,
    /// How many entries the sidebar has been scrolled past.
    sidebar_scroll: usize,
    board: Board,
    layer: Layer,
    /// The first row shown of the open panel.
    scroll: usize,
    copies: HashMap<TerminalId, CopyMode>,
    searches_running: usize,
    history: Vec<prompt::PastLine>,
    /// The agents that the panel lists and the prompt completes.
    agents: Vec<Grantee>,
    /// The agent whose wish the status bar last told of.
    named: Option<Grantee>,
    /// The request that it last went to, until it goes to a pane.
    visited: Option<AgentId>,
    pointer: mouse::Pointer,
    pause: Option<pause::AwaitedPause>,
    /// What the window shows has changed since it was drawn.
    dirty: bool,
}

/// Whether this is a key that gives up whatever is going on.
pub fn is_cancel(input: &Received) -> bool {
    matches!(input, Received::Key(event) if editor::cancels(event.meaning()))
}

/// Whether the person did this on purpose, rather than the window or the pointer passing by.
pub fn is_use(input: &Received) -> bool {
    match input {
        Received::Key(event) => !event.types_nothing(),
        Received::Mouse(event) => event.gesture() != Gesture::Move,
        Received::PasteBegan | Received::Paste(_) | Received::Bytes(_) => true,
        Received::Focus(_)
        | Received::ThemeChanged
        | Received::TakesReports
        | Received::Attributes
        | Received::Color(..) => false,
    }
}

impl View {
    pub fn new(config: &Config, viewpoint: Viewpoint) -> Self {
        Self {
            viewpoint,
            keymap: Keymap::new(config),
            uses_mouse: config.mouse,
            host: None,
            has_sidebar: false,
            sidebar_scroll: 0,
            board: Board::default(),
            layer: Layer::default(),
            scroll: 0,
            copies: HashMap::new(),
            searches_running: 0,
            history: Vec::new(),
            agents: Vec::new(),
            named: None,
            visited: None,
            pointer: mouse::Pointer::default(),
            pause: None,
            dirty: true,
        }
    }

    pub fn configure(&mut self, config: &Config) {
        self.keymap = Keymap::new(config);
        self.uses_mouse = config.mouse;
    }

    pub fn uses_mouse(&self) -> bool {
        self.uses_mouse
    }

    pub fn viewpoint(&self) -> &Viewpoint {
        &self.viewpoint
    }

    /// Shows and focuses a terminal. Says whether it has a pane.
    pub fn go_to(&mut self, id: TerminalId, workspace: &mut Workspace) -> bool {
        self.dirty = true;
        self.visited = None;
        self.viewpoint.go_to(id, workspace)
    }

    /// Gives a pane the keys, whatever covers it. Says whether that sets a popup aside.
    pub fn uncover(&mut self, id: TerminalId, workspace: &Workspace) -> bool {
        self.leave_copy_mode(id);
        self.viewpoint.set_popup_aside(id, workspace)
    }

    pub fn settle(&mut self, workspace: &Workspace) {
        self.viewpoint.settle(workspace);
    }

    pub fn prefer(&mut self, id: TerminalId, workspace: &mut Workspace) {
        self.dirty = true;
        self.viewpoint.prefer(id, workspace);
    }

    pub fn note_visit(&mut self, agent: AgentId) {
        self.visited = Some(agent);
    }

    pub fn visited(&self) -> Option<&AgentId> {
        self.visited.as_ref()
    }

    pub fn redraw(&mut self) {
        self.dirty = true;
    }

    pub fn needs_drawing(&self) -> bool {
        self.dirty
    }

    /// When `tick` next has something to do.
    pub fn deadline(&self) -> Option<Instant> {
        let pause = self.pause.as_ref().and_then(pause::AwaitedPause::deadline);
        self.drag_deadline().into_iter().chain(pause).min()
    }

    pub fn tick(&mut self, now: Instant) {
        self.continue_drag(now);
        self.end_pause_if_due(now);
    }

    /// What a key, a paste or the mouse means here. `scene` is what the window shows.
    pub fn interpret(
        &mut self,
        input: Received,
        scene: &Scene,
        workspace: &Workspace,
        terms: &dyn Terms,
        now: Instant,
    ) -> Vec<Action> {
        if let Some(pause) = &mut self.pause {
            return Vec::from_iter(
                is_use(&input).then(|| pause.swallow(&input, &self.keymap, now)),
            );
        }
        let action = match input {
            Received::Mouse(event) => return self.mouse(event, scene, workspace, terms, now),
            Received::Key(event) => self.key(event, workspace, now),
            Received::Paste(bytes) => self.paste(bytes, workspace),
            Received::PasteBegan => self.keyboard_target(workspace).map(Action::Touch),
            Received::Bytes(bytes) => self.keyboard_target(workspace).map(|id| {
                self.leave_copy_mode(id);
                Action::Bytes(id, bytes)
            }),
            Received::Focus(_)
            | Received::ThemeChanged
            | Received::TakesReports
            | Received::Attributes
            | Received::Color(..) => None,
        };
        Vec::from_iter(action)
    }

    fn open(&mut self, layer: Layer) {
        self.layer = layer;
        self.scroll = 0;
        self.dirty = true;
    }

    fn close(&mut self) {
        self.open(Layer::Terminal);
    }

    pub fn prompt(&mut self, purpose: Purpose, text: &str) {
        self.open(Layer::Prompt(prompt::Prompt::new(purpose, text)));
    }

    /// Opens the `:` prompt, which completes these names of `workspaces`.
    pub fn prompt_for_command(&mut self, workspaces: Vec<String>) {
        self.open(Layer::Prompt(prompt::Prompt::for_command(workspaces)));
    }

    /// Asks a question, and on a yes runs `command` on the terminal that it is `about`.
    pub fn confirm(&mut self, text: String, command: Command, about: TerminalId) {
        self.open(Layer::Confirm(Confirmation {
            text,
            command,
            about,
        }));
    }

    /// Lets go of all that concerns a terminal whose pane has gone.
    pub fn forget(&mut self, id: TerminalId) {
        self.leave_copy_mode(id);
        if matches!(&self.layer, Layer::Confirm(question) if question.about == id) {
            self.close();
        }
    }

    pub fn show_numbers(&mut self) {
        self.open(Layer::Numbers(String::new()));
    }

    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    pub fn set_host(&mut self, host: Option<String>) {
        self.host = host;
    }

    pub fn show_picker(&mut self, selected: TerminalId, mut absent: Vec<Summary>) {
        let back = |_| Summary::of_absent(BACK.to_owned(), "", "to the machine that you came from");
        absent.extend(self.host().map(back));
        self.open(Layer::Picker(picker::Picker::new(
            self.board.place_of(selected),
            absent,
        )));
    }

    pub fn post(&mut self, board: &Board) {
        self.dirty |= self.shows_board() || board.elsewhere() != self.board.elsewhere();
        self.board = board.clone();
        if let Layer::Picker(picker) = &mut self.layer {
            picker.renew_preview();
        }
    }

    pub fn shows_board(&self) -> bool {
        self.has_sidebar || matches!(self.layer, Layer::Picker(_))
    }

    /// The place that the picker needs a new preview of.
    pub fn take_wanted_preview(&mut self) -> Option<Place> {
        match &mut self.layer {
            Layer::Picker(picker) => picker.take_wanted_preview(),
            _ => None,
        }
    }

    pub fn set_preview(&mut self, place: &Place, preview: &facts::Preview) {
        if let Layer::Picker(picker) = &mut self.layer
            && picker.chosen().is_some_and(|chosen| chosen.is_with(place))
        {
            picker.set_preview(preview);
            self.dirty = true;
        }
    }

    pub fn has_sidebar(&self) -> bool {
        self.has_sidebar
    }

    pub fn toggle_sidebar(&mut self) {
        self.has_sidebar = !self.has_sidebar;
        self.sidebar_scroll = 0;
        self.dirty = true;
    }

    /// How many columns of a window of this size the sidebar takes.
    pub fn sidebar_width(&self, window: Size) -> u16 {
        if self.has_sidebar && window.columns >= COLUMNS_FOR_SIDEBAR {
            (window.columns / 5).clamp(
                SIDEBAR_COLUMNS.min(window.columns / 3),
                MOST_SIDEBAR_COLUMNS,
            )
        } else {
            0
        }
    }

    pub fn show_offers(&mut self, offers: Vec<facts::Offered>) {
        self.open(Layer::Resume(offers));
    }

    pub fn show_help(&mut self) {
        self.open(Layer::Help(help::Filter::default()));
    }

    /// Opens the panel on the `chosen` agent, or the one that the status bar last named, or the
    /// first.
    pub fn show_agents(&mut self, agents: Vec<Grantee>, chosen: Option<Grantee>) {
        let named = chosen
            .or(self.named.take())
            .filter(|named| agents.contains(named));
        self.open(Layer::Agents(named.or_else(|| agents.first().cloned())));
        self.agents = agents;
    }

    /// While the panel is open its rows never move: agents that come are added at the end.
    fn list_agents(&mut self, facts: &facts::Facts<'_>) {
        if !self.shows_agents() {
            self.agents.clear();
        }
        for agent in &facts.agents {
            if !self.agents.contains(&agent.name) {
                self.agents.push(agent.name.clone());
            }
        }
    }

    /// Whether the next key would go to keyward itself.
    pub fn is_mid_command(&self) -> bool {
        !matches!(self.layer, Layer::Terminal | Layer::Repeat(_))
            || self.copies.values().any(CopyMode::takes_keys)
    }

    pub fn set_viewpoint(&mut self, viewpoint: Viewpoint) {
        self.viewpoint = viewpoint;
    }

    fn has_panel(&self) -> bool {
        matches!(
            self.layer,
            Layer::Agents(_) | Layer::Picker(_) | Layer::Help(_) | Layer::Resume(_)
        )
    }

    /// Whether a panel is open that shows what agents do.
    pub fn shows_agents(&self) -> bool {
        matches!(self.layer, Layer::Agents(_))
    }

    /// The terminal that a key would go to now.
    pub fn keyboard_target(&self, workspace: &Workspace) -> Option<TerminalId> {
        let focus = self.viewpoint.focus(workspace)?;
        let is_at_terminal = matches!(self.layer, Layer::Terminal | Layer::Repeat(_));
        let is_copying: bool = self.copies.get(&focus).is_some_and(CopyMode::takes_keys);
        (is_at_terminal && !is_copying).then_some(focus)
    }
}

//! The window: its input becomes actions, and a read-only view becomes bytes to draw.

pub mod copy;
mod decode;
mod draw;
mod editor;
mod keyboard;
mod mouse;
mod paint;
mod prompt;
mod scene;
pub mod view;

use std::collections::HashMap;
use std::time::Instant;

use copy::CopyMode;
pub use decode::{Decoder, Received};
pub use paint::{Painter, Wanted};
pub use prompt::Purpose;
pub use scene::Scene;

use crate::config::Config;
use crate::geometry::Point;
use crate::guard::Grantee;
use crate::keys::{Key, KeyEvent};
use crate::mouse::Mouse;
use crate::protocol::TerminalId;
use crate::term::Term;
use crate::workspace::bindings::{Binding, bindings};
use crate::workspace::command::Command;
use crate::workspace::{Divider, Workspace};

/// The workspace's emulators.
pub trait Terms {
    fn term(&mut self, id: TerminalId) -> Option<&mut Term>;
}

/// Where a command came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Typed,
    /// A configured key, a paste or the mouse, none of which may grant.
    Other,
}

/// What the server should do about an input.
#[derive(Debug)]
pub enum Action {
    Run(Command, Source),
    Key(TerminalId, KeyEvent),
    Bytes(TerminalId, Vec<u8>),
    Paste(TerminalId, Vec<u8>),
    Mouse(TerminalId, Mouse),
    /// The person is at this terminal, though nothing goes to its program yet.
    Touch(TerminalId),
    Drag(Divider, Point),
    Copy(String),
    Mistake(String),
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
    Confirm(String, Command),
    /// The digits typed so far.
    Numbers(String),
    Picker(Option<TerminalId>),
    Help,
    /// The selection is by name, so that an agent that connects cannot slip under it.
    Agents(Option<Grantee>),
}

pub struct Ui {
    prefix: Key,
    bindings: Vec<Binding>,
    mouse_enabled: bool,
    layer: Layer,
    /// The first row shown of the open panel.
    scroll: usize,
    copies: HashMap<TerminalId, CopyMode>,
    history: Vec<(String, bool)>,
    /// The agents that the panel lists and the prompt completes.
    pub agents: Vec<Grantee>,
    pointer: mouse::Pointer,
    /// What the window shows has changed.
    pub dirty: bool,
}

impl Ui {
    pub fn new(config: &Config) -> Self {
        Self {
            prefix: config.prefix,
            bindings: bindings(config),
            mouse_enabled: config.mouse,
            layer: Layer::default(),
            scroll: 0,
            copies: HashMap::new(),
            history: Vec::new(),
            agents: Vec::new(),
            pointer: mouse::Pointer::default(),
            dirty: true,
        }
    }

    pub fn configure(&mut self, config: &Config) {
        (self.prefix, self.bindings, self.mouse_enabled) =
            (config.prefix, bindings(config), config.mouse);
    }

    fn open(&mut self, layer: Layer) {
        (self.layer, self.scroll, self.dirty) = (layer, 0, true);
    }

    pub fn close(&mut self) {
        self.open(Layer::Terminal);
    }

    pub fn prompt(&mut self, purpose: Purpose, text: &str) {
        self.open(Layer::Prompt(prompt::Prompt::new(purpose, text)));
    }

    /// Asks `question`, and runs `command` on a yes.
    pub fn confirm(&mut self, question: String, command: Command) {
        self.open(Layer::Confirm(question, command));
    }

    /// Withdraws a question about the focused pane, which is no longer the one that it named.
    pub fn focus_moved(&mut self) {
        if matches!(self.layer, Layer::Confirm(..)) {
            self.close();
        }
    }

    pub fn show_numbers(&mut self) {
        self.open(Layer::Numbers(String::new()));
    }

    pub fn show_picker(&mut self, selected: Option<TerminalId>) {
        self.open(Layer::Picker(selected));
    }

    pub fn show_help(&mut self) {
        self.open(Layer::Help);
    }

    pub fn show_agents(&mut self) {
        self.open(Layer::Agents(self.agents.first().cloned()));
    }

    /// Whether a panel is open that shows what agents do.
    pub fn shows_agents(&self) -> bool {
        matches!(self.layer, Layer::Agents(_))
    }

    /// The terminal's copy mode, which this enters if need be.
    pub fn copy_mode(
        &mut self,
        id: TerminalId,
        workspace: &Workspace,
        terms: &mut dyn Terms,
    ) -> Option<&mut CopyMode> {
        let (size, term) = (
            workspace.visible().area_of(id)?.body().size(),
            terms.term(id)?,
        );
        self.dirty = true;
        Some(
            self.copies
                .entry(id)
                .or_insert_with(|| CopyMode::new(term, size)),
        )
    }

    pub fn leave_copy_mode(&mut self, id: TerminalId) {
        self.dirty |= self.copies.remove(&id).is_some();
    }

    /// The terminal that a key would go to now.
    pub fn keyboard_target(&self, workspace: &Workspace) -> Option<TerminalId> {
        workspace.focus().filter(|id| {
            matches!(self.layer, Layer::Terminal | Layer::Repeat(_))
                && !self.copies.contains_key(id)
        })
    }

    /// How to run `command` from the keyboard, as in `^B a`.
    pub fn keys_for(&self, command: &str) -> String {
        self.key_for(command).map_or_else(
            || format!(":{command}"),
            |key| format!("{} {key}", short_name(self.prefix)),
        )
    }

    fn key_for(&self, command: &str) -> Option<String> {
        self.bindings
            .iter()
            .find(|binding| binding.command == command)
            .map(|binding| short_name(binding.key))
    }
}

fn short_name(key: Key) -> String {
    match (key.control(), key.to_string().as_str()) {
        (Some(letter @ 'a'..='z'), _) => format!("^{}", letter.to_ascii_uppercase()),
        (_, "enter") => "⏎".to_owned(),
        (_, "backspace") => "⌫".to_owned(),
        (_, name) => name.to_owned(),
    }
}

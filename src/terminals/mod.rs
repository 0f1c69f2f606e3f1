//! The workspace's terminals: their PTYs and emulators, and the evidence that they give the guard.

mod digest;
mod launch;
mod resume;
mod terminal;
mod watch;

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

pub use digest::{Source, matching_line};
pub use launch::{Launch, Launcher, LauncherState};
pub use resume::Recipe;
pub use terminal::{
    Command, Detail, Enter, Form, Given, Intake, Output, Receipt, Rigor, Scope, Stretch, Task,
    Terminal, Work,
};
pub use watch::{Progress, Watch};

use crate::geometry::Size;
use crate::guard::{Audience, Guard};
use crate::protocol::{Code, Error, MAX_TERMINALS, Result, TerminalId};
use crate::sys::{Exit, Inherited, Pid};
use crate::term::{Palette, Term};
use crate::ui::Terms;

/// How many terminals stay readable after their panes have gone, and with how much history.
const KEPT_EXITED: usize = 8;
const KEPT_LINES: usize = 1000;

pub struct Terminals {
    all: BTreeMap<TerminalId, Box<Terminal>>,
    last_id: u32,
    history_lines: usize,
    palette: Palette,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TerminalsState {
    all: Vec<terminal::TerminalState>,
    last_id: u32,
    history_lines: usize,
    palette: Palette,
}

impl Terminals {
    pub fn state(&self, detail: Detail) -> TerminalsState {
        TerminalsState {
            all: self
                .iter()
                .map(|terminal| terminal.state_for(detail))
                .collect(),
            last_id: self.last_id,
            history_lines: self.history_lines,
            palette: self.palette.clone(),
        }
    }

    pub fn from_state(state: TerminalsState, inherited: &mut Inherited) -> Self {
        let all = state
            .all
            .into_iter()
            .map(|terminal| Terminal::from_state(terminal, state.history_lines, inherited));
        let mut terminals = Self {
            all: all
                .map(|terminal| (terminal.id(), Box::new(terminal)))
                .collect(),
            last_id: state.last_id,
            history_lines: state.history_lines,
            palette: state.palette,
        };
        for terminal in terminals.all.values_mut() {
            terminal.term_mut().palette = terminals.palette.clone();
        }
        terminals
    }

    pub fn new(history_lines: usize) -> Self {
        Self {
            all: BTreeMap::new(),
            last_id: 0,
            history_lines,
            palette: Palette::default(),
        }
    }

    /// The id that the next terminal will have.
    pub fn next_id(&self) -> TerminalId {
        TerminalId(self.last_id + 1)
    }

    pub fn start(&mut self, launcher: &Launcher, launch: Launch, size: Size) -> Result<TerminalId> {
        if self.with_panes().count() >= MAX_TERMINALS {
            let message = format!("a workspace has at most {MAX_TERMINALS} terminals");
            return Err(Error::new(Code::LimitExceeded, message).resolve("Close one first."));
        }
        let id = self.next_id();
        self.launch(id, launcher, launch, size)?;
        self.last_id = id.0;
        Ok(id)
    }

    /// Hangs up on a terminal's program once another has started under its id and name.
    pub fn restart(&mut self, id: TerminalId, launcher: &Launcher, launch: Launch) -> Result<()> {
        let size = self[id].term().size();
        if let Some(mut old) = self.launch(id, launcher, launch, size)? {
            self[id].rename(old.name().map(str::to_owned));
            self[id].set_keep(old.keep());
            old.end(Exit::hung_up());
        }
        Ok(())
    }

    /// Gives the terminal that had this id, if one did.
    fn launch(
        &mut self,
        id: TerminalId,
        launcher: &Launcher,
        launch: Launch,
        size: Size,
    ) -> Result<Option<Box<Terminal>>> {
        let started = launcher.start(id, launch, size)?;
        let mut term = Term::new(size, self.history_lines);
        term.palette = self.palette.clone();
        Ok(self
            .all
            .insert(id, Box::new(Terminal::new(id, term, started))))
    }

    pub fn get(&self, id: TerminalId) -> Option<&Terminal> {
        self.all.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: TerminalId) -> Option<&mut Terminal> {
        self.all.get_mut(&id).map(Box::as_mut)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Terminal> {
        self.all.values().map(Box::as_ref)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Terminal> {
        self.all.values_mut().map(Box::as_mut)
    }

    pub fn with_panes(&self) -> impl Iterator<Item = &Terminal> {
        self.iter().filter(|terminal| terminal.has_pane())
    }

    /// The terminal whose session this process leads.
    pub fn led_by(&self, pid: Pid) -> Option<TerminalId> {
        self.iter()
            .find(|terminal| terminal.child() == Some(pid))
            .map(Terminal::id)
    }

    pub fn set_history_lines(&mut self, lines: usize) {
        self.history_lines = lines;
        for terminal in self.iter_mut() {
            terminal.term_mut().set_history_lines(lines);
        }
    }

    /// Takes a window's colours, and tells the programs that asked to hear of a new theme.
    pub fn set_colors(&mut self, mut palette: Palette) {
        palette.cell_size = self.palette.cell_size;
        self.palette = palette;
        self.share_palette();
    }

    /// Takes the size of a window's cells, in pixels.
    pub fn set_cell_size(&mut self, cell_size: Option<(u16, u16)>) {
        self.palette.cell_size = cell_size;
        self.share_palette();
    }

    fn share_palette(&mut self) {
        for terminal in self.all.values_mut() {
            terminal.term_mut().set_palette(self.palette.clone());
            terminal.send_replies();
        }
    }

    /// Frees terminals that have no pane and are not `in_use`, but for the last few that exited.
    pub fn forget_unused(&mut self, in_use: impl Fn(TerminalId) -> bool) -> Vec<TerminalId> {
        let (mut kept, mut gone) = (0, Vec::new());
        for terminal in self.all.values_mut().rev() {
            if terminal.has_pane() || in_use(terminal.id()) {
                continue;
            }
            if terminal.is_closed() || kept == KEPT_EXITED {
                gone.push(terminal.id());
            } else {
                kept += 1;
                terminal.term_mut().set_history_lines(KEPT_LINES);
            }
        }
        self.all.retain(|id, _| !gone.contains(id));
        gone
    }
}

/// For a terminal that is known to be there: it has a pane, a task, or a request in flight.
impl Index<TerminalId> for Terminals {
    type Output = Terminal;

    fn index(&self, id: TerminalId) -> &Terminal {
        self.get(id)
            .expect("a terminal outlives all that refers to it")
    }
}

impl IndexMut<TerminalId> for Terminals {
    fn index_mut(&mut self, id: TerminalId) -> &mut Terminal {
        self.get_mut(id)
            .expect("a terminal outlives all that refers to it")
    }
}

/// The emulators that a window may draw.
pub struct Screens<'a> {
    pub terminals: &'a Terminals,
    pub guard: &'a Guard,
    pub audience: Audience<'a>,
}

impl Terms for Screens<'_> {
    fn term(&self, id: TerminalId) -> Option<&Term> {
        self.terminals
            .get(id)?
            .emulator(self.guard.disclose(self.audience, id)?)
    }
}

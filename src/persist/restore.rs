//! Builds a new workspace's panes from a layout or a saved file.

use std::ffi::OsString;
use std::path::Path;

use super::{Blueprint, PanePlan, TabPlan};
use crate::geometry::Size;
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::terminals::{Launch, Task};
use crate::text;
use crate::workspace::{Layout, Tab};

/// What a new workspace begins with.
#[derive(Clone)]
pub enum Contents {
    /// Empty for the person's shell.
    Command(Vec<String>),
    /// Its commands run.
    Layout(Blueprint),
    /// Its commands are only typed.
    Saved(Blueprint),
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Commands {
    Run,
    Type,
}

pub struct BuiltPane<'a> {
    pub id: TerminalId,
    pub plan: &'a PanePlan,
    pub offer: Option<Task>,
}

#[derive(Default)]
pub struct Built<'a> {
    pub tabs: Vec<(&'a TabPlan, Layout)>,
    pub panes: Vec<BuiltPane<'a>>,
    /// What could not be as planned.
    pub notices: Vec<String>,
}

struct Builder<'a, 'b> {
    commands: Commands,
    /// For panes that name none.
    folder: &'b Path,
    start: &'b mut dyn FnMut(Launch, Size) -> Result<TerminalId>,
    built: Built<'a>,
}

impl Blueprint {
    /// Has `start` start every pane that can be started, for a window of this size.
    pub fn build(
        &self,
        commands: Commands,
        folder: &Path,
        size: Size,
        start: &mut dyn FnMut(Launch, Size) -> Result<TerminalId>,
    ) -> Result<Built<'_>> {
        let mut builder = Builder {
            commands,
            folder,
            start,
            built: Built::default(),
        };
        for tab in &self.tabs {
            builder.build_tab(tab, size);
        }
        if builder.built.tabs.is_empty() {
            let why: String = builder.built.notices.pop().unwrap_or_default();
            return Err(Error::new(Code::TerminalStartFailed, why));
        }
        Ok(builder.built)
    }
}

impl<'a> Builder<'a, '_> {
    fn build_tab(&mut self, plan: &'a TabPlan, size: Size) {
        // Laid out first, so that each program starts at the size that it will have.
        let Some(sketch) = plan.root.layout(&mut || Some(TerminalId(0))) else {
            return;
        };
        let areas = sketch.arrange(Tab::area_in(size)).panes;
        let mut opened: Vec<Option<TerminalId>> = Vec::new();
        for (pane, (_, area)) in plan.root.panes().into_iter().zip(areas) {
            let built: Result<TerminalId> = self.build_pane(pane, area.body().size());
            if let Err(error) = &built {
                self.built
                    .notices
                    .push(format!("a pane is left out: {}", error.message));
            }
            opened.push(built.ok());
        }
        let mut ids = opened.into_iter();
        let layout: Option<Layout> = plan.root.layout(&mut || ids.next().flatten());
        self.built.tabs.extend(layout.map(|layout| (plan, layout)));
    }

    /// A pane whose folder or program is missing gets a shell and nothing else: its command could do
    /// harm in another folder.
    fn build_pane(&mut self, plan: &'a PanePlan, size: Size) -> Result<TerminalId> {
        let folder: &Path = plan.folder.as_deref().unwrap_or(self.folder);
        let can_enter = |folder: &&Path| folder.join(".").is_dir();
        let nearest: &Path = folder.ancestors().find(can_enter).unwrap_or(Path::new("/"));
        let line: Option<Task> = plan.line.clone().map(Task::Line);
        let listed = |words: &[OsString]| (!words.is_empty()).then(|| words.to_vec());
        let (runs, offer): (&[OsString], Option<Task>) = match self.commands {
            Commands::Run => (&plan.command, line),
            Commands::Type => (
                &[],
                line.or(listed(&plan.command).map(Task::Words))
                    .or(listed(&plan.guess).map(Task::Guess)),
            ),
        };
        let planned: std::result::Result<TerminalId, String> = if nearest == folder {
            self.start_pane(plan, runs, folder, size)
                .map_err(|error| error.message)
        } else {
            Err(format!("there is no folder {}", folder.display()))
        };
        let (id, offer) = match planned {
            Ok(id) => (id, offer),
            Err(why) => {
                let id: TerminalId = self.start_pane(plan, &[], nearest, size)?;
                // An agent can start a saved workspace, and is then given the notices.
                let why: &str = match plan.is_private {
                    true => "its folder or program is missing",
                    false => &why,
                };
                let notice = format!("terminal {id} is a shell: {why}");
                self.built.notices.push(text::visible(&notice));
                (id, None)
            }
        };
        self.built.panes.push(BuiltPane { id, plan, offer });
        Ok(id)
    }

    fn start_pane(
        &mut self,
        plan: &PanePlan,
        words: &[OsString],
        folder: &Path,
        size: Size,
    ) -> Result<TerminalId> {
        let as_text = |word: &OsString| word.to_str().map(str::to_owned);
        let command: Option<Vec<String>> = words.iter().map(as_text).collect();
        let not_text = || Error::new(Code::TerminalStartFailed, "its command is not UTF-8");
        let launch = Launch {
            variables: plan.variables.clone(),
            ..Launch::new(command.ok_or_else(not_text)?, folder.to_owned())
        };
        (self.start)(launch, size)
    }
}

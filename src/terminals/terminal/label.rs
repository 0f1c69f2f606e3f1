//! What a terminal is called and marked with: its name, program and folder, and passing notes.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::sys::{self, Pid};
use crate::{git, shell};

/// How soon after output the foreground program and folder are looked up again.
const LOOK_DELAY: Duration = Duration::from_millis(150);
const FLASH_TIME: Duration = Duration::from_secs(3);

#[derive(Clone)]
struct Flash {
    text: String,
    until: Instant,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Label {
    started_with: String,
    has_scripts: bool,
    created_at: jiff::Timestamp,
    /// The person's name for it.
    name: Option<String>,
    /// The foreground program and its folder, as last looked up.
    program: String,
    #[serde(with = "crate::paths::as_bytes")]
    folder: PathBuf,
    #[serde(skip)]
    look_again: Option<Instant>,
    /// It has printed since it was last looked up.
    is_behind: bool,
    branch: Option<String>,
    /// The job that set the title, where no marks will tell of its end.
    titler: Option<Pid>,
    title: String,
    #[serde(skip)]
    flash: Option<Flash>,
}

impl Label {
    pub fn new(started_with: String, folder: PathBuf, has_scripts: bool) -> Self {
        Self {
            program: shell::base_name(&started_with).to_owned(),
            started_with,
            has_scripts,
            created_at: jiff::Timestamp::now(),
            name: None,
            folder,
            look_again: Some(Instant::now() + LOOK_DELAY),
            is_behind: false,
            branch: None,
            titler: None,
            title: String::new(),
            flash: None,
        }
    }

    pub fn look_again_soon(&mut self, now: Instant) {
        self.look_again.get_or_insert(now + LOOK_DELAY);
    }

    pub fn deadline(&self) -> Option<Instant> {
        let flash_ends = self.flash.as_ref().map(|flash| flash.until);
        self.look_again.into_iter().chain(flash_ends).min()
    }
}

impl Terminal {
    pub fn started_with(&self) -> &str {
        &self.label.started_with
    }

    /// Whether keyward's own scripts were loaded into its shell.
    pub fn has_scripts(&self) -> bool {
        self.label.has_scripts
    }

    pub fn created_at(&self) -> jiff::Timestamp {
        self.label.created_at
    }

    pub fn name(&self) -> Option<&str> {
        self.label.name.as_deref()
    }

    pub fn rename(&mut self, name: Option<String>) {
        self.label.name = name;
    }

    /// The foreground program, as of the last `look_up_job`.
    pub fn program(&self) -> &str {
        &self.label.program
    }

    /// The foreground program's folder, as of the last `look_up_job`.
    pub fn folder(&self) -> &Path {
        &self.label.folder
    }

    /// The git branch of its folder, unless it is in ssh or the like, where the work is elsewhere.
    pub fn branch(&self) -> Option<&str> {
        self.label.branch.as_deref()
    }

    pub(super) fn note_title(&mut self) {
        if self.term.title() != self.label.title {
            self.label.title = self.term.title().to_owned();
            self.label.titler = self.unmarked_job();
        }
    }

    /// Has what was not looked up, while nobody watched, looked up at `now`.
    pub fn catch_up_label(&mut self, now: Instant) {
        if std::mem::take(&mut self.label.is_behind) {
            self.label.look_again = Some(now);
        }
    }

    /// What an agent has just done here.
    pub fn flash(&self) -> Option<&str> {
        self.label.flash.as_ref().map(|flash| flash.text.as_str())
    }

    pub fn set_flash(&mut self, text: String) {
        self.label.flash = Some(Flash {
            text,
            until: Instant::now() + FLASH_TIME,
        });
    }

    /// Does what is due. The job is looked up only if it `is_watched`. Says whether anything changed.
    pub fn age_label(&mut self, now: Instant, is_watched: bool) -> bool {
        let flash_ended = self
            .label
            .flash
            .take_if(|flash| flash.until <= now)
            .is_some();
        let is_due = self.label.look_again.take_if(|time| *time <= now).is_some();
        if !is_due {
            return flash_ended;
        }
        self.end_reports_of_gone_job();
        let title_ended = self.end_title_of_gone_job();
        self.label.is_behind = !is_watched;
        let job_changed = is_watched && self.look_up_job() | self.look_up_branch();
        flash_ended || title_ended || job_changed
    }

    fn end_title_of_gone_job(&mut self) -> bool {
        let has_gone = self.label.titler.is_some_and(|job| self.has_gone(job));
        if has_gone {
            self.label.titler = None;
            self.label.title.clear();
            self.term.set_title(String::new());
        }
        has_gone
    }

    fn look_up_branch(&mut self) -> bool {
        let branch = git::branch_of(&self.label.folder).filter(|_| !self.runs_relay());
        std::mem::replace(&mut self.label.branch, branch) != self.label.branch
    }

    /// Brings `program` and `folder` up to date, and says whether either changed.
    pub fn look_up_job(&mut self) -> bool {
        let mut changed = false;
        if let Some(program) = self.foreground() {
            changed |= program != self.label.program;
            self.label.program = program;
        }
        if let Some(folder) = self.find_folder() {
            changed |= folder != self.label.folder;
            self.label.folder = folder;
        }
        changed
    }

    fn find_folder(&self) -> Option<PathBuf> {
        let pty = self.pty()?;
        let reported = self.term.folder().map(PathBuf::from);
        let Some(real) = sys::folder_of(pty.job()).or_else(|| sys::folder_of(pty.child)) else {
            return reported;
        };
        // The shell's own spelling keeps the links that the person went through.
        let is_same = |folder: &PathBuf| {
            *folder == real || folder.canonicalize().is_ok_and(|folder| folder == real)
        };
        let spelled = reported.filter(|folder| self.term.marks.are_own() && is_same(folder));
        Some(spelled.unwrap_or(real))
    }
}

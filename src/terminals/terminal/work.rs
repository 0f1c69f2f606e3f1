//! What a terminal is working on, as it could be given again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::guard;
use crate::mask;
use crate::shell;
use crate::sys;

/// A longer command is not worth typing again.
const MAX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// As it was typed at a marked prompt.
    Line(String),
    /// A program and its arguments, as the pane was started with them or as the program asks.
    Words(Vec<OsString>),
    /// The arguments that a job has now. They lack its variables, redirections and pipes, so they are
    /// only ever shown.
    Guess(Vec<OsString>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Work {
    pub task: Task,
    /// Where it is to be given.
    #[serde(with = "crate::paths::as_bytes")]
    pub folder: PathBuf,
}

impl Terminal {
    /// What its program has asked to be resumed with.
    pub(super) fn asked_work(&self) -> Option<Work> {
        let recipe = self.recipe()?;
        Some(Work {
            task: Task::Words(recipe.words.iter().map(OsString::from).collect()),
            folder: recipe
                .folder
                .clone()
                .unwrap_or_else(|| self.folder().to_owned()),
        })
    }

    pub(super) fn given_work(&self) -> Option<Work> {
        let launched: Vec<OsString> = self.launched_as.iter().map(OsString::from).collect();
        let (task, folder): (Task, &Path) = if !launched.is_empty()
            && !self.is_bare_shell(&launched)
        {
            (Task::Words(launched), &self.launched_in)
        } else if let Some((line, folder)) = self.typed_command() {
            (Task::Line(line.to_owned()), folder.as_ref())
        } else {
            let words: Option<Vec<OsString>> =
                (!self.has_own_marks() || self.runs_marked_command()).then(|| self.running_words());
            (
                Task::Guess(words.filter(|words| !words.is_empty())?),
                self.folder(),
            )
        };
        Some(Work {
            task,
            folder: folder.to_owned(),
        })
    }

    /// Those of the foreground job's first process. Empty while the terminal's own shell is that.
    fn running_words(&self) -> Vec<OsString> {
        let (Some(job), Some(child)) = (self.job(), self.child()) else {
            return Vec::new();
        };
        let words: Vec<OsString> = sys::arguments_of(job, MAX_BYTES).unwrap_or_default();
        // A subshell has its shell's arguments.
        let is_own: bool =
            job == child || sys::arguments_of(child, MAX_BYTES).as_ref() == Some(&words);
        if is_own && self.is_bare_shell(&words) {
            return Vec::new();
        }
        untitled(words)
    }

    fn is_bare_shell(&self, words: &[OsString]) -> bool {
        let Some((program, arguments)) = words.split_first() else {
            return false;
        };
        let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
        guard::is_shell(shell::base_name(&program.to_string_lossy()))
            && (self.has_scripts() || arguments.iter().all(is_option))
    }
}

/// Programs such as npm write one title over their arguments, and pad it with NULs.
fn untitled(words: Vec<OsString>) -> Vec<OsString> {
    match words.first().and_then(|first| first.to_str()) {
        Some(title)
            if title.contains(' ')
                && words[1..].iter().all(|word| word.is_empty())
                && !title.starts_with(['/', '.'])
                && !Path::new(title).exists() =>
        {
            title.split_whitespace().map(OsString::from).collect()
        }
        _ => words,
    }
}

impl Task {
    pub fn masked(&self) -> Self {
        match self {
            Self::Line(line) => Self::Line(mask::apply(line)),
            Self::Words(words) => Self::Words(mask::apply_to_words(words)),
            Self::Guess(words) => Self::Guess(mask::apply_to_words(words)),
        }
    }

    pub fn has_mask(&self) -> bool {
        match self {
            Self::Line(line) => line.contains(mask::MASK),
            Self::Words(words) | Self::Guess(words) => words
                .iter()
                .any(|word| word.to_string_lossy().contains(mask::MASK)),
        }
    }
}

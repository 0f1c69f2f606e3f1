//! The program and arguments that a terminal is running, as they could be given again.

use std::ffi::OsString;
use std::path::Path;

use super::Terminal;
use crate::guard;
use crate::shell;
use crate::sys;

/// A longer command is not worth typing again.
const MAX_BYTES: usize = 16 << 10;

impl Terminal {
    /// Those of the foreground job's first process. Empty while the terminal's own shell is that.
    pub(super) fn running_words(&self) -> Vec<OsString> {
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

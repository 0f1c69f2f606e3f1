//! The `:` prompt, with completion and history.

use super::editor::Editor;
use crate::guard::Grantee;
use crate::keys::{Key, KeyCode};
use crate::workspace::command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Command,
    TabName,
    PaneName,
}

/// A line in the history.
#[derive(Clone, Default)]
pub struct PastLine {
    pub line: String,
    pub pasted: bool,
}

#[derive(Debug)]
pub struct Prompt {
    pub purpose: Purpose,
    pub editor: Editor,
    /// Some of the text came from a paste, so the line does not count as typed.
    pub pasted: bool,
    /// What the last Tab found, when it could not choose.
    pub candidates: Vec<String>,
    /// How many entries back in history the line is.
    recalled: usize,
    /// The names that `workspace` completes.
    workspaces: Vec<String>,
}

impl Prompt {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self {
            purpose,
            editor: Editor::with(text),
            pasted: false,
            candidates: Vec::new(),
            recalled: 0,
            workspaces: Vec::new(),
        }
    }

    pub fn for_command(workspaces: Vec<String>) -> Self {
        Self {
            workspaces,
            ..Self::new(Purpose::Command, "")
        }
    }

    pub fn label(&self) -> &'static str {
        match self.purpose {
            Purpose::Command => ":",
            Purpose::TabName => "name the tab: ",
            Purpose::PaneName => "name the pane: ",
        }
    }

    pub fn key(&mut self, key: Key, history: &[PastLine], agents: &[Grantee]) {
        self.candidates.clear();
        match (self.purpose, key.code, key.control()) {
            (Purpose::Command, KeyCode::Tab, _) => self.complete(agents),
            (Purpose::Command, KeyCode::Up, _) | (Purpose::Command, _, Some('p')) => {
                self.recall(self.recalled + 1, history)
            }
            (Purpose::Command, KeyCode::Down, _) | (Purpose::Command, _, Some('n')) => {
                self.recall(self.recalled.saturating_sub(1), history);
            }
            _ => self.editor.key(key),
        }
    }

    fn recall(&mut self, back: usize, history: &[PastLine]) {
        self.recalled = back.min(history.len());
        let PastLine { line, pasted } = history
            .get(history.len() - self.recalled)
            .cloned()
            .unwrap_or_default();
        (self.editor, self.pasted) = (Editor::with(&line), pasted);
    }

    fn complete(&mut self, agents: &[Grantee]) {
        let line = self.editor.before().to_owned();
        let (earlier, word) = line.rsplit_once(' ').unwrap_or(("", &line));
        let earlier: Vec<&str> = earlier
            .split_whitespace()
            .filter(|word| !word.starts_with('-'))
            .collect();
        let commands = command::describe();
        let mut choices: Vec<String> = match earlier.split_first() {
            None => commands.into_iter().map(|command| command.name).collect(),
            Some((name, arguments)) => {
                let command = commands.into_iter().find(|command| command.name == *name);
                command
                    .and_then(|command| command.choices.into_iter().nth(arguments.len()))
                    .unwrap_or_default()
            }
        };
        let takes_agent: bool = choices == ["AGENT"];
        choices.retain(|choice| !choice.starts_with(char::is_uppercase));
        if takes_agent {
            choices.extend(agents.iter().map(ToString::to_string));
        } else if earlier == ["workspace"] {
            choices.extend(self.workspaces.iter().cloned());
        }
        choices.retain(|choice| choice.starts_with(word));
        let Some(first) = choices.first() else { return };
        let shared = (word.len()..=first.len()).rfind(|&end| {
            let start: Option<&str> = first.get(..end);
            start.is_some_and(|start| choices.iter().all(|choice| choice.starts_with(start)))
        });
        self.editor
            .insert(&first[word.len()..shared.unwrap_or(word.len())]);
        if choices.len() == 1 {
            self.editor.insert(" ");
        } else {
            self.candidates = choices;
        }
    }
}

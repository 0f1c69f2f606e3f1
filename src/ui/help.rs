//! The help panel's keys, and the filter that `/` starts.

use super::editor::{Editor, accepts, cancels};
use super::keyboard::rows_for;
use super::{Layer, View};
use crate::keys::{Key, KeyCode};

#[derive(Debug, Default)]
pub(super) struct Filter {
    editor: Editor,
    is_being_typed: bool,
}

impl Filter {
    /// The text field, while keys go to it.
    pub fn field(&self) -> Option<&Editor> {
        self.is_being_typed.then_some(&self.editor)
    }

    pub fn paste(&mut self, text: &str) {
        self.is_being_typed = true;
        self.editor.insert(text);
    }

    /// An entry is listed if it has all of these, in any case.
    pub fn words(&self) -> Vec<String> {
        let text: String = self.editor.text().to_lowercase();
        text.split_whitespace().map(str::to_owned).collect()
    }
}

impl View {
    /// The panel is closed unless this opens it again.
    pub(super) fn help_key(&mut self, mut filter: Filter, key: Key) {
        let scrolls: bool = matches!(
            key.code,
            KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown
        );
        if cancels(key) {
            if filter.is_being_typed || !filter.words().is_empty() {
                self.show_help();
            }
        } else if filter.is_being_typed && !scrolls {
            filter.is_being_typed = !accepts(key);
            filter.editor.key(key);
            self.open(Layer::Help(filter));
        } else if key.printable() == Some('/') {
            self.open(Layer::Help(Filter {
                editor: Editor::default(),
                is_being_typed: true,
            }));
        } else if key.printable() != Some('q') {
            self.scroll = self.scroll.saturating_add_signed(rows_for(key));
            self.layer = Layer::Help(filter);
        }
    }
}

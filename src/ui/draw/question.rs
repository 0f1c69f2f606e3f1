//! The row that the keyboard is talking to: a text field, a yes or no, or the keys after the
//! prefix.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Canvas, Spans, theme};
use crate::text;
use crate::ui::editor::Editor;
use crate::ui::keymap::short_name;
use crate::ui::{Layer, View};

/// Commands, and the word for each in the row after the prefix.
const HINTS: [(&str, &str); 9] = [
    ("help", "all keys"),
    ("new-tab", "tab"),
    ("split right", "split"),
    ("split down", "below"),
    ("agents", "agents"),
    ("copy-mode", "history"),
    ("detach", "detach"),
    ("zoom", "zoom"),
    ("prompt", "command"),
];

pub(super) struct QuestionRow {
    pub spans: Spans,
    /// The cursor's column, in a text field.
    pub cursor: Option<usize>,
}

impl View {
    pub(super) fn question_row(&self, canvas: &Canvas<'_>) -> Option<QuestionRow> {
        let spans = match &self.layer {
            Layer::Prompt(prompt) => return Some(canvas.field(prompt.label(), &prompt.editor, "")),
            Layer::Help(filter) => return Some(canvas.field("filter: ", filter.field()?, "")),
            Layer::Terminal => {
                let copy = self.copies.get(&canvas.focus?)?;
                let query = copy.query()?;
                let note = if query.found { "" } else { "  no match" };
                return Some(canvas.field(copy.search_label(), &query.editor, note));
            }
            Layer::Confirm(question) => {
                let text = text::fit(&question.text, canvas.columns().saturating_sub(8));
                let style = Style::new().reversed();
                vec![Span::styled(format!(" {text} (y/n) "), style)]
            }
            Layer::Prefix if canvas.facts.holds.is_empty() => self.prefix_hints(canvas),
            _ => return None,
        };
        Some(QuestionRow {
            spans,
            cursor: None,
        })
    }

    fn prefix_hints(&self, canvas: &Canvas<'_>) -> Spans {
        let prefix = format!(" {} ", short_name(self.keymap.prefix()));
        let mut spans = vec![Span::styled(prefix, canvas.theme.selected)];
        for (command, label) in HINTS {
            let Some(key) = self.keymap.key_for(command) else {
                continue;
            };
            let key = Span::styled(format!("  {key} "), canvas.theme.strong);
            let hint = [key, Span::raw(label)];
            if theme::width(&spans) + theme::width(&hint) <= canvas.columns() {
                spans.extend(hint);
            }
        }
        spans
    }
}

impl Canvas<'_> {
    fn field(&self, label: &str, editor: &Editor, note: &str) -> QuestionRow {
        let room = self.columns().saturating_sub(label.len() + 1);
        let before = text::wrap(editor.before(), room).last().unwrap_or_default();
        let mut spans = vec![
            Span::styled(label.to_owned(), self.theme.strong),
            Span::raw(before.to_owned()),
        ];
        let cursor = Some(theme::width(&spans));
        spans.push(Span::raw(editor.after().to_owned()));
        spans.push(Span::styled(note.to_owned(), self.theme.quiet));
        QuestionRow { spans, cursor }
    }
}

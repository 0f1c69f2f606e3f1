//! Searching in copy mode, as the pattern is typed.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::CopyMode;
use crate::keys::Key;
use crate::term::{Position, columns_of};
use crate::ui::editor::{self, Editor};

/// A search that is being typed.
pub struct Query {
    pub editor: Editor,
    pub found: bool,
    /// The view and cursor that it started from.
    origin: (Position, Position),
}

/// Case matters only if the pattern has a capital. One that is not a regex is taken as it stands.
fn compile(pattern: &str) -> Option<Regex> {
    let build = |source: &str| {
        RegexBuilder::new(source)
            .case_insensitive(!pattern.contains(char::is_uppercase))
            .size_limit(1 << 20)
            .build()
            .ok()
    };
    if pattern.is_empty() {
        None
    } else {
        build(pattern).or_else(|| build(&regex::escape(pattern)))
    }
}

impl CopyMode {
    pub(super) fn begin_search(&mut self, backwards: bool) {
        self.backwards = backwards;
        self.query = Some(Query {
            editor: Editor::default(),
            found: true,
            origin: (self.top, self.cursor),
        });
    }

    pub fn search_label(&self) -> &'static str {
        if self.backwards {
            "search up: "
        } else {
            "search down: "
        }
    }

    pub(super) fn query_key(&mut self, key: Key) {
        if editor::cancels(key) {
            self.edit_query(|editor| *editor = Editor::default());
        }
        if editor::cancels(key) || editor::accepts(key) {
            self.query = None;
        }
        self.edit_query(|editor| editor.key(key));
    }

    pub fn edit_query(&mut self, edit: impl FnOnce(&mut Editor)) {
        let Some(mut query) = self.query.take() else {
            return;
        };
        edit(&mut query.editor);
        (self.top, self.cursor) = query.origin;
        self.pattern = compile(&query.editor.text());
        query.found = self.pattern.is_none() || self.find(self.backwards);
        self.query = Some(query);
        self.reveal();
    }

    /// The columns of each match in a line.
    pub(super) fn matches(&self, line: u64) -> Vec<Range<usize>> {
        let text = self.document.text(line);
        let (mut byte, mut column) = (0, 0);
        let mut column_at = |at: usize| {
            // A match may begin or end at a combining mark, which belongs to the cell before it.
            let at = text[at..]
                .char_indices()
                .find(|(_, c)| columns_of(c.encode_utf8(&mut [0; 4])) > 0)
                .map_or(text.len(), |(i, _)| at + i);
            column += columns_of(&text[byte..at]);
            byte = at;
            column
        };
        let found = self
            .pattern
            .iter()
            .flat_map(|pattern| pattern.find_iter(text))
            .filter(|found| !found.is_empty());
        found
            .map(|found| column_at(found.start())..column_at(found.end()))
            .collect()
    }

    /// Goes to the nearest match, round the end if need be. Says whether there is one.
    pub(super) fn find(&mut self, backwards: bool) -> bool {
        let Some(pattern) = &self.pattern else {
            return false;
        };
        let (first, count, from) = (
            self.document.first(),
            self.document.end() - self.document.first(),
            self.cursor,
        );
        let found = (0..=count).find_map(|distance| {
            let line = first
                + (from.line - first
                    + if backwards {
                        count - distance
                    } else {
                        distance
                    })
                    % count;
            if !pattern.is_match(self.document.text(line)) {
                return None;
            }
            let mut starts = self.matches(line).into_iter().map(|columns| Position {
                line,
                column: columns.start,
            });
            if backwards {
                starts.rfind(|at| distance > 0 || *at < from)
            } else {
                starts.find(|at| distance > 0 || *at > from)
            }
        });
        if let Some(at) = found {
            self.cursor = at;
            let row = self.row_start(at);
            if !(self.top..=self.step(self.top, self.page() - 1)).contains(&row) {
                self.top = self.step(row, -self.page() / 2).min(self.live_top);
            }
        }
        found.is_some()
    }
}

//! The status bar: tabs on the left, and holds, notices or hints on the right.
//! A hold outranks all else there; what it displaces moves to the rows above.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};

use super::{Canvas, theme};
use crate::config::USUAL_HOLD_SECONDS;
use crate::geometry::{Area, Point};
use crate::protocol::TerminalId;
use crate::text;
use crate::ui::editor::Editor;
use crate::ui::facts::{Hold, Tone};
use crate::ui::keymap::short_name;
use crate::ui::scene::Cursor;
use crate::ui::{Layer, View};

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
/// The room that a hold gets before another is shown beside it.
const LEAST_HOLD_WIDTH: usize = 45;

type Spans = Vec<Span<'static>>;

impl View {
    /// `marked` has the terminals whose titles show their markers.
    pub(super) fn status(&self, canvas: &mut Canvas<'_>, marked: &[TerminalId]) {
        let (facts, columns) = (canvas.facts, canvas.columns());
        let mut rows: Vec<Spans> = Vec::new();
        let question = self.question(canvas);
        let mistake = canvas
            .notice
            .filter(|notice| notice.tone == Tone::Mistake)
            .map(|notice| notice.text.as_str());
        if question.is_none() && mistake.is_none() || !facts.holds.is_empty() {
            rows.push(self.bar(canvas, marked));
        }
        let row_of = |index: usize, canvas: &Canvas<'_>| {
            canvas.scene.size.rows.checked_sub(index as u16 + 1)
        };
        if let Some((spans, cursor)) = question {
            let at = cursor
                .zip(row_of(rows.len(), canvas))
                .map(|(column, row)| Point {
                    row,
                    column: column as u16,
                });
            canvas.scene.cursor = at.map_or(canvas.scene.cursor, Cursor::At);
            rows.push(spans);
        }
        let candidates = if let Layer::Prompt(prompt) = &self.layer {
            prompt.candidates.join("  ")
        } else {
            String::new()
        };
        for (text, style) in [
            (mistake.unwrap_or_default(), Style::new().reversed()),
            (&candidates, canvas.theme.accent),
        ] {
            let wrapped: Vec<Spans> = text::wrap_words(text, columns)
                .map(|piece| vec![Span::styled(piece.to_owned(), style)])
                .collect();
            rows.extend(wrapped.into_iter().take(6).rev());
        }
        for (index, spans) in rows.into_iter().enumerate() {
            if let Some(top) = row_of(index, canvas) {
                canvas.overlay(
                    Area {
                        left: 0,
                        top,
                        width: columns as u16,
                        height: 1,
                    },
                    vec![Text::from(spans)],
                );
            }
        }
    }

    /// The row that the keyboard is talking to, if any, and the cursor's column in it.
    fn question(&self, canvas: &Canvas<'_>) -> Option<(Spans, Option<usize>)> {
        let theme = canvas.theme;
        let field = |label: &str, editor: &Editor, note: &str| {
            let room = canvas.columns().saturating_sub(label.len() + 1);
            let before = text::wrap(&editor.before, room).last().unwrap_or_default();
            let mut spans = vec![
                Span::styled(label.to_owned(), theme.strong),
                Span::raw(before.to_owned()),
            ];
            let cursor = theme::width(&spans);
            spans.extend([
                Span::raw(editor.after.clone()),
                Span::styled(note.to_owned(), theme.quiet),
            ]);
            Some((spans, Some(cursor)))
        };
        let copy = canvas.focus.and_then(|id| self.copies.get(&id));
        match (
            &self.layer,
            copy.and_then(|copy| Some((copy.search_label(), copy.query.as_ref()?))),
        ) {
            (Layer::Prompt(prompt), _) => field(prompt.label(), &prompt.editor, ""),
            (Layer::Confirm(question), _) => {
                let question = text::fit(&question.text, canvas.columns().saturating_sub(8));
                Some((
                    vec![Span::styled(
                        format!(" {question} (y/n) "),
                        Style::new().reversed(),
                    )],
                    None,
                ))
            }
            (Layer::Prefix, _) if canvas.facts.holds.is_empty() => {
                let mut spans = vec![Span::styled(
                    format!(" {} ", short_name(self.keymap.prefix())),
                    theme.selected,
                )];
                for (key, label) in HINTS
                    .iter()
                    .filter_map(|(command, label)| Some((self.keymap.key_for(command)?, label)))
                {
                    let hint = [
                        Span::styled(format!("  {key} "), theme.strong),
                        Span::raw(*label),
                    ];
                    if theme::width(&spans) + theme::width(&hint) <= canvas.columns() {
                        spans.extend(hint);
                    }
                }
                Some((spans, None))
            }
            (Layer::Terminal, Some((label, query))) => field(
                label,
                &query.editor,
                if query.found { "" } else { "  no match" },
            ),
            _ => None,
        }
    }

    fn bar(&self, canvas: &mut Canvas<'_>, marked: &[TerminalId]) -> Spans {
        let (facts, theme, columns) = (canvas.facts, canvas.theme, canvas.columns());
        let standing = facts
            .standing
            .as_ref()
            .map(|standing| format!("{standing} ({})", self.keymap.keys_for("agents")));
        let message = canvas.notice.map(|notice| notice.text.clone()).or(standing);
        let holds: usize = facts
            .holds
            .iter()
            .map(|hold| theme::width(&canvas.hold(hold, marked, usize::MAX)))
            .sum();
        let wanted = if holds > 0 {
            holds
        } else {
            message
                .as_ref()
                .map_or(0, |message| message.len().min(columns * 2 / 3))
        };
        let least = if holds > 0 {
            holds.min(LEAST_HOLD_WIDTH)
        } else {
            0
        };
        let mut spans = canvas.tabs(
            columns.saturating_sub(wanted),
            columns.saturating_sub(least),
        );
        let room = columns.saturating_sub(theme::width(&spans));
        let mut right = if holds > 0 {
            canvas.holds(marked, room)
        } else {
            Vec::new()
        };
        let in_copy_mode = canvas.focus.is_some_and(|id| self.copies.contains_key(&id));
        let hint = match message {
            _ if holds > 0 => format!(
                "  {} send  {} drop ",
                self.keymap.keys_for("send-now"),
                self.keymap.keys_for("drop-holds")
            ),
            Some(message) => {
                right.push(Span::styled(
                    format!("{} ", text::fit(&message, room.saturating_sub(2))),
                    Style::new().bold(),
                ));
                String::new()
            }
            None if in_copy_mode => "? search  v select  y copy  q leave ".to_owned(),
            None if facts.windows > 1 => {
                format!(
                    "{} windows  {} help ",
                    facts.windows,
                    self.keymap.keys_for("help")
                )
            }
            None => format!("{} help ", self.keymap.keys_for("help")),
        };
        if theme::width(&right) + text::columns(&hint) < room {
            right.push(Span::styled(
                hint,
                if matches!(self.layer, Layer::Prefix) {
                    theme.strong
                } else {
                    theme.quiet
                },
            ));
        }
        spans.push(Span::raw(
            " ".repeat(room.saturating_sub(theme::width(&right))),
        ));
        spans.extend(right);
        spans
    }
}

impl Canvas<'_> {
    /// The name and tabs in as much detail as fits in `wished` columns, and never more than `most`.
    fn tabs(&mut self, wished: usize, most: usize) -> Spans {
        let details = (0..4).rev().map(|detail| self.tab_labels(detail));
        let fits = |labels: &Vec<(Spans, Option<TerminalId>)>| {
            labels
                .iter()
                .map(|label| theme::width(&label.0))
                .sum::<usize>()
                <= wished
        };
        let labels = details
            .into_iter()
            .find(fits)
            .unwrap_or_else(|| self.tab_labels(0));
        let (mut spans, top) = (Vec::new(), self.scene.size.rows - 1);
        for (label, target) in labels {
            let (left, width) = (theme::width(&spans), theme::width(&label));
            if left + width <= most {
                self.scene.targets.extend(target.map(|id| {
                    (
                        Area {
                            left: left as u16,
                            top,
                            width: width as u16,
                            height: 1,
                        },
                        id,
                    )
                }));
                spans.extend(label);
            }
        }
        spans
    }

    /// At detail 3 every tab is named, at 2 briefly, at 1 only the current, and at 0 only those that matter show.
    fn tab_labels(&self, detail: usize) -> Vec<(Spans, Option<TerminalId>)> {
        let (facts, theme) = (self.facts, self.theme);
        let mut labels = Vec::new();
        if detail > 0 {
            labels.push((
                vec![Span::styled(
                    format!(" {} ", text::fit(facts.name, 8 * detail)),
                    theme.strong,
                )],
                None,
            ));
        }
        if facts.hold_seconds != USUAL_HOLD_SECONDS {
            labels.push((
                vec![Span::styled(
                    format!(" hold {}s ", facts.hold_seconds),
                    Style::new().bold(),
                )],
                None,
            ));
        }
        for tab in facts.workspace.tabs() {
            let current = self.focus.is_some_and(|id| tab.has(id));
            let focus = self.viewpoint.focus_in(tab);
            let attention = tab
                .panes_in_order()
                .iter()
                .filter_map(|id| facts.terminals.get(id)?.attention)
                .max();
            let held = facts.holds.iter().any(|hold| tab.has(hold.terminal));
            let Some(terminal) = facts
                .terminals
                .get(&focus)
                .filter(|_| detail > 0 || current || held || attention.is_some())
            else {
                continue;
            };
            let mut label = format!(" {}", tab.number());
            if detail > 1 || detail == 1 && current {
                label += &format!(
                    ":{}",
                    text::fit(
                        tab.name().unwrap_or(&terminal.program),
                        if detail == 3 { 20 } else { 6 }
                    )
                );
            }
            if let Some(owner) = terminal.owner.as_ref().filter(|_| detail > 1) {
                label += &if detail == 3 {
                    format!(" ({owner})")
                } else {
                    "@".to_owned()
                };
            }
            let mut spans = vec![Span::styled(
                format!("{label} "),
                if current {
                    theme.selected
                } else {
                    Style::new()
                },
            )];
            spans.extend(
                attention.map(|attention| {
                    Span::styled(format!("{} ", attention.symbol()), theme.strong)
                }),
            );
            spans.extend(held.then(|| Span::styled("⏎ ", theme.marker)));
            labels.push((spans, Some(focus)));
        }
        labels
    }

    /// The oldest holds side by side, and a count of the rest.
    fn holds(&self, marked: &[TerminalId], room: usize) -> Spans {
        let holds = &self.facts.holds;
        let shown = holds.len().min((room / LEAST_HOLD_WIDTH).max(1));
        let more = (shown < holds.len())
            .then(|| Span::styled(format!("+{} ", holds.len() - shown), self.theme.marker));
        let each = room.saturating_sub(more.as_ref().map_or(0, Span::width)) / shown;
        holds[..shown]
            .iter()
            .flat_map(|hold| self.hold(hold, marked, each))
            .chain(more)
            .collect()
    }

    fn hold(&self, hold: &Hold, marked: &[TerminalId], room: usize) -> Spans {
        let marker = (!marked.contains(&hold.terminal))
            .then(|| Span::styled(hold.marker(), self.theme.marker));
        let (target, seconds) = (
            format!(" → {} ", hold.terminal),
            format!(" {} ", hold.seconds()),
        );
        let room = room.saturating_sub(
            marker.as_ref().map_or(0, Span::width) + text::columns(&target) + seconds.len() + 3,
        );
        let agent = text::fit(
            &hold.agent.to_string(),
            room.saturating_sub(text::columns(&hold.subject))
                .max(room / 2),
        );
        let subject = text::fit(&hold.subject, room - text::columns(&agent));
        let rest = [
            Span::styled(format!(" {agent}{target}"), self.theme.marker),
            Span::styled(format!(" {subject} "), Style::new().bold()),
            Span::styled(seconds, self.theme.marker),
        ];
        marker.into_iter().chain(rest).collect()
    }
}

//! The status bar: tabs on the left, and holds, notices or hints on the right.
//! A hold outranks all else there; what it displaces moves to the rows above.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};

use super::{Canvas, theme};
use crate::config::USUAL_HOLD_SECONDS;
use crate::geometry::{Area, Point};
use crate::protocol::TerminalId;
use crate::term::Line;
use crate::text;
use crate::ui::board::{Need, symbol};
use crate::ui::editor::Editor;
use crate::ui::facts::Tone;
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
type Spans = Vec<Span<'static>>;

impl View {
    /// `strip` is there if it has been laid out already.
    pub(super) fn status(&mut self, canvas: &mut Canvas<'_>, strip: Option<Vec<Line>>) {
        let (facts, columns) = (canvas.facts, canvas.columns());
        let in_bar = canvas.lone_hold().filter(|_| strip.is_none());
        let strip = match strip {
            None if in_bar.is_none() => canvas.strip_rows(),
            strip => strip.unwrap_or_default(),
        };
        let mut rows: Vec<Spans> = Vec::new();
        let question = self.question(canvas);
        let mistake = canvas
            .notice
            .filter(|notice| notice.tone == Tone::Mistake)
            .map(|notice| notice.text.as_str());
        let mut hold_starts = 0;
        if !facts.holds.is_empty() {
            let (bar, start) = self.bar_with_holds(canvas, in_bar.as_ref().map(Line::width));
            hold_starts = start;
            rows.push(bar);
        } else if question.is_none() && mistake.is_none() {
            rows.push(self.bar(canvas));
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
        let taken = rows.len() as u16;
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
        // Holds are drawn last, so that nothing can cover them.
        match in_bar {
            Some(line) => canvas.place_in_bar(line, hold_starts, &facts.holds[0]),
            None => canvas.place_strip(strip, taken),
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
            (Layer::Help(filter), _) => field("filter: ", filter.field()?, ""),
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

    fn bar(&mut self, canvas: &mut Canvas<'_>) -> Spans {
        let clock = text::fit(&canvas.facts.clock, canvas.columns() / 3);
        let (facts, columns) = (canvas.facts, canvas.columns() - text::columns(&clock));
        let notice = canvas.notice.or(facts.standing.as_ref());
        if let Some(agent) = notice.and_then(|notice| notice.agent.clone()) {
            self.named = Some(agent.into());
        }
        let elsewhere = self.elsewhere();
        let wanted = notice
            .map_or(elsewhere.len(), |notice| notice.text.len())
            .min(columns * 2 / 3);
        let mut spans = canvas.tabs(columns - wanted, columns);
        let room = columns - theme::width(&spans);
        let help = self.keymap.keys_for("help");
        let hint = |text: String| Span::styled(text, canvas.theme.quiet);
        let copy = canvas.focus.and_then(|id| self.copies.get(&id));
        let copy_hint: &str = copy.map_or("", |copy| copy.hint());
        let right = match notice {
            Some(notice) => Span::styled(
                format!("{} ", text::fit(&notice.text, room.saturating_sub(2))),
                Style::new().bold(),
            ),
            None if !copy_hint.is_empty() => hint(copy_hint.to_owned()),
            None if !elsewhere.is_empty() => Span::styled(
                format!("{} ", text::fit(&elsewhere, room.saturating_sub(2))),
                canvas.theme.strong,
            ),
            None if facts.windows > 1 => hint(format!("{} windows  {help} help ", facts.windows)),
            None => hint(format!("{help} help ")),
        };
        let right = Some(right).filter(|right| right.width() < room);
        spans.push(Span::raw(
            " ".repeat(room - right.as_ref().map_or(0, Span::width)),
        ));
        spans.extend(right);
        spans.push(Span::raw(clock));
        spans
    }

    /// Names the other workspaces that need the person.
    fn elsewhere(&self) -> String {
        let name = |Need {
                        workspace,
                        most_urgent,
                        count,
                    }: Need<'_>| match count {
            1 => format!("{} {workspace}  ", symbol(most_urgent)),
            _ => format!("{} {workspace} ({count})  ", symbol(most_urgent)),
        };
        let names: String = self.board.elsewhere().into_iter().map(name).collect();
        if names.is_empty() {
            return names;
        }
        names + &self.keymap.keys_for("next-attention")
    }

    /// The bar while anything is pending: a gap as wide as the `lone` hold that goes in it, or else a
    /// count of those in the strip. Gives the column at which that starts too.
    fn bar_with_holds(&self, canvas: &mut Canvas<'_>, lone: Option<usize>) -> (Spans, usize) {
        let (theme, columns, pending) = (canvas.theme, canvas.columns(), canvas.facts.holds.len());
        let middle = match (lone, pending - canvas.scene.holds.len()) {
            (Some(width), _) => Span::raw(" ".repeat(width)),
            (None, 0) => Span::styled(format!(" {pending} pending "), theme.marker),
            (None, waiting) => Span::styled(
                format!(" {pending} pending, {waiting} waiting "),
                theme.marker,
            ),
        };
        let keys = format!(
            "  {} send  {} drop ",
            self.keymap.keys_for("send-now"),
            self.keymap.keys_for("drop-holds")
        );
        let hint = Span::styled(
            keys,
            if matches!(self.layer, Layer::Prefix) {
                theme.strong
            } else {
                theme.quiet
            },
        );
        let most = columns.saturating_sub(middle.width());
        let mut spans = canvas.tabs(most.saturating_sub(hint.width()), most);
        let room = most - theme::width(&spans);
        let hint = (hint.width() <= room).then_some(hint);
        let gap = room - hint.as_ref().map_or(0, Span::width);
        let start = theme::width(&spans) + gap;
        spans.extend([Span::raw(" ".repeat(gap)), middle]);
        spans.extend(hint);
        (spans, start)
    }
}

impl Canvas<'_> {
    /// The only hold, if the status bar has room for all of it beside the tabs that matter.
    fn lone_hold(&self) -> Option<Line> {
        let [hold] = &self.facts.holds[..] else {
            return None;
        };
        let tabs: usize = self
            .tab_labels(0)
            .iter()
            .map(|(label, _)| theme::width(label))
            .sum();
        Some(self.hold_in_bar(hold)).filter(|line| tabs + line.width() <= self.columns())
    }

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
                .terminals()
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
                        tab.name().unwrap_or(&terminal.headline),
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
            spans
                .extend(attention.map(|attention| {
                    Span::styled(format!("{} ", symbol(attention)), theme.strong)
                }));
            spans.extend(held.then(|| Span::styled("⏎ ", theme.marker)));
            labels.push((spans, Some(focus)));
        }
        labels
    }
}

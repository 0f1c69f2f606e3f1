//! The status bar: tabs on the left, and holds, notices or hints on the right.
//! A hold outranks all else there; what it displaces moves to the rows above.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};

use super::{Canvas, Spans, theme};
use crate::geometry::{Area, Point};
use crate::term::Line;
use crate::text;
use crate::ui::board::symbol;
use crate::ui::facts::{Notice, Tone};
use crate::ui::scene::Cursor;
use crate::ui::{Layer, View};

/// The most rows that a mistake, or the completions, may take.
const MESSAGE_ROWS: usize = 6;

/// A text in rows, from the bottom up, to the right of a `margin` that is drawn on the last.
fn message_rows(
    text: &str,
    style: Style,
    mut margin: Option<Span<'static>>,
    columns: usize,
) -> Vec<Spans> {
    let indent: usize = margin.as_ref().map_or(0, Span::width);
    let pieces: Vec<&str> = text::wrap_words(text, columns.saturating_sub(indent).max(1))
        .take(MESSAGE_ROWS)
        .collect();
    let row = |piece: &str| {
        let left: Span<'static> = margin
            .take()
            .unwrap_or_else(|| Span::raw(" ".repeat(indent)));
        vec![left, Span::styled(piece.to_owned(), style)]
    };
    pieces.into_iter().rev().map(row).collect()
}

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
        let question = self.question_row(canvas);
        // Holds that wait for the person's key may have the bar for minutes.
        let is_displaced = !facts.holds.is_empty() && facts.holds.iter().all(|hold| hold.needs_key);
        let mistake = canvas
            .notice
            .filter(|notice| {
                notice.tone == Tone::Mistake || is_displaced && notice.tone == Tone::Answer
            })
            .map(|notice| notice.text.as_str());
        let mut hold_starts = 0;
        // A mistake that takes the bar's place leaves the name there.
        let margin: Option<Span<'static>> =
            (facts.holds.is_empty() && question.is_none()).then(|| canvas.name());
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
        if let Some(question) = question {
            if let (Some(column), Some(row)) = (question.cursor, row_of(rows.len(), canvas)) {
                let column = column as u16;
                canvas.scene.cursor = Cursor::At(Point { row, column });
            }
            rows.push(question.spans);
        }
        let candidates = if let Layer::Prompt(prompt) = &self.layer {
            prompt.candidates.join("  ")
        } else {
            String::new()
        };
        rows.extend(message_rows(
            mistake.unwrap_or_default(),
            Style::new().reversed(),
            margin,
            columns,
        ));
        rows.extend(message_rows(
            &candidates,
            canvas.theme.accent,
            None,
            columns,
        ));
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

    fn bar(&mut self, canvas: &mut Canvas<'_>) -> Spans {
        let clock = text::fit(&canvas.facts.clock, canvas.columns() / 3);
        let (facts, columns) = (canvas.facts, canvas.columns() - text::columns(&clock));
        let pause = self.pause.as_ref();
        let pause = pause.map(|pause| Notice::new(&pause.explanation(), Tone::Answer));
        let notice = pause.as_ref().or(canvas.notice).or(facts.pinned.as_ref());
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
        let copy_hint: String = copy
            .map(|copy| copy.hint(&self.keymap.keys_for("copy-mode")))
            .unwrap_or_default();
        let right = match notice {
            Some(notice) => Span::styled(
                format!("{} ", text::fit(&notice.text, room.saturating_sub(2))),
                Style::new().bold(),
            ),
            None if !copy_hint.is_empty() => hint(copy_hint),
            None if !elsewhere.is_empty() => Span::styled(
                format!("{} ", text::fit(&elsewhere, room.saturating_sub(2))),
                Style::new().bold(),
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
        let mut names = String::new();
        for need in self.board.elsewhere() {
            let mark = symbol(need.most_urgent);
            names += &match need.count {
                1 => format!("{mark} {}  ", need.workspace),
                count => format!("{mark} {} ({count})  ", need.workspace),
            };
        }
        if names.is_empty() {
            return names;
        }
        names + &self.keymap.keys_for("next-attention")
    }

    /// The bar while anything is pending: a gap as wide as the `lone` hold that goes in it, or else
    /// a count of those in the strip. Gives the column at which that starts too.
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
        let is_here = canvas
            .focus
            .is_some_and(|id| canvas.facts.hold_on(id).is_some());
        let (command, verb) = match is_here {
            true => ("send-now", "send"),
            false => ("go-to-hold", "go"),
        };
        let keys = format!(
            "  {} {verb}  {} drop ",
            self.keymap.keys_for(command),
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
        let line = self.hold_in_bar(hold);
        let fits = self.least_tabs_width() + line.width() <= self.columns();
        (fits && !self.must_quote(hold) && !hold.subject.contains('\n')).then_some(line)
    }
}

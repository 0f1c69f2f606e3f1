//! Masks raw output as it comes. Escape sequences pass in their places but do not part a secret, and
//! what may be the start of one is kept back until that is known. The text is judged both in the
//! order that it comes and as it stands in its row.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::canvas::{Canvas, Motion, PieceEnd};
use super::concealment::Concealment;
use super::keys::{self, KeyFollower};
use super::sequences::{self, ESC, MAX_SEQUENCE, is_passed_over, is_string, is_whole};
use super::{Findings, MASK, REACH};

/// No secret is longer, so no more than this is kept back.
const MAX_UNDECIDED: usize = 16 << 10;
const PASTE_MODE_OFF: &str = "\x1b[?2004l";

#[derive(Default)]
pub struct StreamMask {
    /// The text without its sequences, from a little before what has yet to be passed on.
    text: String,
    passed: usize,
    /// Sequences that have yet to be passed on, each with the byte of `text` that it comes before.
    sequences: VecDeque<(usize, String)>,
    /// The sequence that has begun and not ended.
    open: String,
    /// Whether a last CR is kept back, until it is known to end a line or to redraw it.
    has_return: bool,
    canvas: Canvas,
    /// How much of `text` is in `canvas`. The rest is one piece, with no move or line break in it.
    drawn: usize,
    /// The bytes of `text` that `canvas` has found to be secret.
    drawn_secrets: Vec<Range<usize>>,
    concealment: Concealment,
    keys: KeyFollower,
}

impl StreamMask {
    /// For output that goes on from `line`, which nobody is to be sent, and is concealed or not.
    pub fn resuming(line: String, is_concealed: bool) -> Self {
        let mut canvas = Canvas::default();
        canvas.write(&line);
        Self {
            passed: line.len(),
            drawn: line.len(),
            canvas,
            text: line,
            concealment: Concealment::new(is_concealed),
            ..Self::default()
        }
    }

    /// What can be passed on now.
    pub fn push(&mut self, output: &str) -> String {
        let output = match self.has_return {
            true => Cow::Owned(format!("\r{output}")),
            false => Cow::Borrowed(output),
        };
        self.has_return = output.ends_with('\r');
        self.add(output.strip_suffix('\r').unwrap_or(&output));
        self.pass_on(false)
    }

    /// What remains when the output ends.
    pub fn finish(&mut self) -> String {
        if std::mem::take(&mut self.has_return) {
            self.add("\r");
        }
        self.pass_on(true)
    }

    fn add(&mut self, mut output: &str) {
        while !output.is_empty() {
            if self.open.is_empty() {
                let (plain, rest) = output.split_at(output.find(ESC).unwrap_or(output.len()));
                self.add_text(plain);
                output = rest;
            }
            output = self.add_to_sequence(output);
        }
    }

    fn add_text(&mut self, mut plain: &str) {
        while let Some(at) = memchr::memchr3(b'\n', b'\r', b'\x08', plain.as_bytes()) {
            self.add_to_piece(&plain[..at]);
            let rest = &plain[at..];
            let returns = rest.len() - rest.trim_start_matches('\r').len();
            let ends_line = rest[returns..].starts_with('\n');
            let (length, end) = if ends_line {
                (returns + 1, PieceEnd::Line)
            } else {
                (returns.max(1), PieceEnd::Move)
            };
            let controls = &rest[..length];
            plain = &rest[length..];
            self.end_piece(end);
            if returns > 0 {
                self.canvas.apply(Motion::ToColumn(0));
            }
            if ends_line {
                self.canvas.feed_line();
                self.text.push_str(controls);
            } else {
                self.add_step_back(controls);
            }
            self.drawn = self.text.len();
        }
        self.add_to_piece(plain);
    }

    fn add_to_piece(&mut self, plain: &str) {
        if self.concealment.is_on() {
            self.text
                .extend(plain.chars().map(|c| if c.is_control() { c } else { ' ' }));
        } else {
            self.text.push_str(plain);
        }
    }

    fn add_step_back(&mut self, controls: &str) {
        if controls == "\x08" {
            self.canvas.apply(Motion::Right(-1));
        }
        // Programs make a full row wrap with a space and a step back, in the middle of a word.
        let end = self.text.len();
        let is_wrap = end > self.passed
            && self.text.ends_with(' ')
            && self.sequences.back().is_none_or(|(at, _)| *at < end);
        if is_wrap {
            self.text.pop();
            self.sequences.push_back((end - 1, format!(" {controls}")));
        } else {
            self.text.push_str(controls);
        }
    }

    fn end_piece(&mut self, ending: PieceEnd) {
        let start = self.drawn;
        for secret in self.canvas.draw(&self.text[start..], ending) {
            self.drawn_secrets
                .push(start + secret.start..start + secret.end);
        }
        self.drawn = self.text.len();
    }

    /// Takes characters until the open sequence ends, and gives the rest.
    fn add_to_sequence<'a>(&mut self, output: &'a str) -> &'a str {
        for (at, c) in output.char_indices() {
            self.end_interrupted_sequence(c);
            if is_passed_over(&self.open, c) {
                // A control acts at once, and the sequence goes on after it.
                if c < ' ' && !is_string(&self.open) {
                    self.add_text(c.encode_utf8(&mut [0; 4]));
                }
                continue;
            }
            if self.open.len() >= MAX_SEQUENCE && !self.open.ends_with(ESC) {
                self.open.pop();
            }
            self.open.push(c);
            if is_whole(&self.open) {
                let sequence = std::mem::take(&mut self.open);
                self.add_sequence(sequence);
                return &output[at + c.len_utf8()..];
            }
        }
        ""
    }

    /// As in the emulator, an ESC starts a new sequence unless it is part of a string's ST.
    fn end_interrupted_sequence(&mut self, next: char) {
        if !is_string(&self.open) {
            if next == ESC {
                self.open.clear();
            }
        } else if self.open.ends_with(ESC) && next != '\\' {
            let string = std::mem::take(&mut self.open) + "\\";
            self.add_sequence(string);
            if next != ESC {
                self.open.push(ESC);
            }
        }
    }

    fn add_sequence(&mut self, sequence: String) {
        self.concealment.follow(&sequence);
        if sequence == PASTE_MODE_OFF {
            self.end_piece(PieceEnd::Line);
            self.canvas.end_editing();
        } else if let Some(motion) = Motion::of(&sequence) {
            // Erasing after a piece, as `grep` does at each colour, does not end it.
            if !matches!(motion, Motion::EraseRest) || self.drawn == self.text.len() {
                self.end_piece(PieceEnd::Move);
                self.canvas.apply(motion);
            }
        }
        let Some(sequence) = sequences::for_agent(sequence) else {
            return;
        };
        match self.sequences.back_mut() {
            Some((at, earlier)) if *at == self.text.len() && earlier.len() < MAX_UNDECIDED => {
                earlier.push_str(&sequence)
            }
            Some((at, _)) if *at == self.text.len() && *at > self.passed => {}
            _ => self.sequences.push_back((self.text.len(), sequence)),
        }
    }

    fn find_secrets(&mut self, is_last: bool) -> Findings {
        // A last space may be there only to make the row wrap, so it does not end a word.
        let text = self.text.strip_suffix(' ').unwrap_or(&self.text);
        let mut findings = Findings::in_lines(text);
        keys::find_lone_lines(text, &mut findings);
        findings.undecided.take_if(|from| *from == text.len());
        findings.include(self.canvas.preview(&self.text[self.drawn..]), self.drawn);
        findings.secrets.extend_from_slice(&self.drawn_secrets);
        self.keys
            .find(&self.text, self.passed, is_last, &mut findings);
        findings
    }

    fn pass_on(&mut self, is_last: bool) -> String {
        let findings = self.find_secrets(is_last);
        let undecided = findings
            .undecided
            .filter(|from| !is_last && self.text.len() - from < MAX_UNDECIDED);
        let mut limit = undecided.unwrap_or(self.text.len()).max(self.passed);
        let mut out = String::with_capacity(self.text.len() - self.passed);
        for secret in findings.merged() {
            if secret.end > limit {
                limit = limit.min(secret.start).max(self.passed);
            } else if secret.end > self.passed {
                self.copy_to(secret.start, true, &mut out);
                out.push_str(MASK);
                self.copy_to(secret.end, false, &mut out);
            }
        }
        self.copy_to(limit, true, &mut out);
        self.forget_passed();
        out
    }

    /// Passes on all before `end`: the sequences, and the text too if it `is_shown`.
    fn copy_to(&mut self, end: usize, is_shown: bool, out: &mut String) {
        let end = end.max(self.passed);
        while let Some((at, sequence)) = self.sequences.pop_front_if(|(at, _)| *at <= end) {
            if is_shown {
                out.push_str(&self.text[self.passed..at]);
            }
            out.push_str(&sequence);
            self.passed = at;
        }
        if is_shown {
            out.push_str(&self.text[self.passed..end]);
        }
        self.passed = end;
    }

    fn forget_passed(&mut self) {
        if self.drawn < self.passed {
            self.canvas.write(&self.text[self.drawn..self.passed]);
            self.drawn = self.passed;
        }
        // Any number of blanks may lie between a name and its value.
        let words_end = self.text[..self.passed].trim_end_matches([' ', '\t']).len();
        let oldest = self.passed.saturating_sub(MAX_UNDECIDED);
        let keep_from = words_end.saturating_sub(REACH).max(oldest);
        let keep_from = self.text.floor_char_boundary(keep_from);
        self.drawn_secrets.retain(|secret| secret.end > self.passed);
        for secret in &mut self.drawn_secrets {
            *secret = secret.start.saturating_sub(keep_from)..secret.end - keep_from;
        }
        self.drawn -= keep_from;
        self.text.drain(..keep_from);
        self.passed -= keep_from;
        for (at, _) in &mut self.sequences {
            *at -= keep_from;
        }
    }
}

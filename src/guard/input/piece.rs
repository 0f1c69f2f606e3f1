//! What an agent may send. Only validation makes a `OneLine` or a `Block`.

use std::collections::VecDeque;

use unicode_segmentation::UnicodeSegmentation;

use super::stroke::Stroke;
use crate::keys::{Key, KeyCode, Mods};
use crate::protocol::{Code, Error, HoldKind, Result, Signal};
use crate::text;

const MAX_LINE_BYTES: usize = 4096;
const MAX_BLOCK_BYTES: usize = 16 << 10;
const MAX_RAW_BYTES: usize = 65_536;
const MAX_KEYS: usize = 32;

/// Text that cannot submit itself or look like other text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OneLine(String);

impl OneLine {
    pub fn parse(data: String) -> Result<Self> {
        check_characters(&data, &[])?;
        check_length(&data, MAX_LINE_BYTES).map(|()| Self(data))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Lines that can neither end their own paste nor look like other text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block(String);

impl Block {
    pub fn parse(data: &str) -> Result<Self> {
        let text = data.replace("\r\n", "\n");
        check_length(&text, MAX_BLOCK_BYTES)?;
        check_characters(&text, &['\n', '\t']).map(|()| Self(text))
    }
}

fn check_characters(data: &str, allowed: &[char]) -> Result<()> {
    let mut all = data.char_indices().enumerate();
    let Some((index, (byte, c))) =
        all.find(|(_, (_, c))| text::is_forbidden(*c) && !allowed.contains(c))
    else {
        return Ok(());
    };
    let name = match c {
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => "a line break",
        '\t' => "a tab",
        '\x1b' => "an escape",
        c if c.is_control() => "a control character",
        _ => "a bidirectional control",
    };
    let message = format!(
        "character {} (byte offset {byte}) is U+{:04X}, {name}",
        index + 1,
        u32::from(c)
    );
    let error = Error::new(Code::TerminalDataInvalid, message);
    Err(match c {
        _ if !allowed.is_empty() => {
            error.resolve("A block may have line feeds and tabs, and no other control character.")
        }
        '\n' | '\r' | '\t' => error.resolve(
            "Send one line, with no line ending. For several lines, or tabs, use `terminal.paste` \
             (`keyward paste`, paste_block).",
        ),
        _ => error,
    })
}

fn check_length(data: &str, limit: usize) -> Result<()> {
    if (1..=limit).contains(&data.len()) {
        return Ok(());
    }
    let error = Error::new(
        Code::TerminalDataInvalid,
        format!("the text is {} bytes long", data.len()),
    );
    Err(error.resolve(format!(
        "Send 1 to {limit} bytes. Put more in a file, or ask the person to paste it."
    )))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Text(OneLine),
    Block(Block),
    /// Any text at all. The arbiter releases it only to a terminal's owner.
    Raw(String),
    Enter,
    /// One or more. If one submits the line, it is the only one.
    Keys(Vec<Key>),
    /// A lone Escape for a program that reports that it is working, which that stops.
    Halt,
    Signal(Signal),
}

/// Whether a key hands the line to the program, as Enter does.
fn submits(key: &Key) -> bool {
    let is_control = |letters: &str| {
        key.mods.contains(Mods::CTRL) && matches!(key.code, KeyCode::Char(c) if letters.contains(c))
    };
    let is_zshs = key.mods.contains(Mods::ALT) && matches!(key.code, KeyCode::Char('a' | 'A'));
    key.code == KeyCode::Enter || is_control("jmdo") || is_zshs
}

impl Input {
    pub fn raw(data: String) -> Result<Self> {
        check_length(&data, MAX_RAW_BYTES).map(|()| Self::Raw(data))
    }

    /// Several lines, which only an owner may run.
    pub fn lines(data: &str) -> Result<Self> {
        check_length(data, MAX_RAW_BYTES)?;
        let text = data.replace("\r\n", "\n").trim_end_matches('\n').to_owned();
        if let Some(c) = text
            .chars()
            .find(|&c| c.is_control() && c != '\n' && c != '\t')
        {
            let message = format!(
                "the lines have the control character U+{:04X}",
                u32::from(c)
            );
            return Err(Error::new(Code::TerminalDataInvalid, message));
        }
        Ok(if text.is_empty() {
            Self::Enter
        } else {
            Self::Raw(text)
        })
    }

    pub fn keys(names: &[String]) -> Result<Self> {
        let invalid = |why: String| Error::new(Code::TerminalKeyInvalid, why);
        if !(1..=MAX_KEYS).contains(&names.len()) {
            return Err(invalid(format!("that is {} keys", names.len()))
                .resolve(format!("Name 1 to {MAX_KEYS}.")));
        }
        let keys = names.iter().map(|name| name.parse().map_err(invalid));
        let keys: Vec<Key> = keys.collect::<Result<_>>()?;
        if keys == [Key::plain(KeyCode::Enter)] || keys == [Key::ctrl('m')] {
            return Ok(Self::Enter);
        }
        // Readline's Ctrl-X Ctrl-E runs the line once an editor has closed on it.
        let edits_and_runs = keys
            .windows(2)
            .any(|pair| pair == [Key::ctrl('x'), Key::ctrl('e')]);
        if keys.len() > 1 && (edits_and_runs || keys.iter().any(submits)) {
            let why = "none of several keys may submit a line, as enter, ctrl-j, ctrl-d, ctrl-o \
                       and alt-a do";
            return Err(invalid(why.into())
                .resolve("Send the other keys, look at the result, and then ask for Enter."));
        }
        Ok(Self::Keys(keys))
    }

    pub fn signal(name: Option<&str>) -> Result<Signal> {
        match name {
            None | Some("interrupt") => Ok(Signal::Interrupt),
            Some("terminate") => Ok(Signal::Terminate),
            Some(_) => Err(Error::new(
                Code::TerminalSignalInvalid,
                "there is no such signal",
            )),
        }
    }

    /// Whether this is for stopping a job, which must work however noisy or deaf the job is.
    pub(in crate::guard) fn stops_a_job(&self) -> bool {
        match self {
            Self::Keys(keys) => *keys == [Key::ctrl('c')],
            other => matches!(other, Self::Signal(_) | Self::Halt),
        }
    }

    pub(in crate::guard) fn submits(&self) -> bool {
        match self {
            Self::Keys(keys) => keys.iter().any(submits),
            other => *other == Self::Enter,
        }
    }

    pub fn kind(&self) -> HoldKind {
        match self {
            Self::Text(_) | Self::Block(_) | Self::Raw(_) => HoldKind::Text,
            Self::Enter => HoldKind::Enter,
            Self::Keys(_) | Self::Halt => HoldKind::Key,
            Self::Signal(signal) => Piece::Signal(*signal).kinds()[0],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(OneLine(text)) | Self::Block(Block(text)) | Self::Raw(text) => Some(text),
            _ => None,
        }
    }

    /// Its pieces when it goes in a `key` at a time. A program that has echoed this many keys of a
    /// text is collecting it, so the rest goes in together.
    pub fn one_by_one(&self, key: fn(String) -> Piece) -> VecDeque<Piece> {
        match self {
            Self::Text(OneLine(text)) | Self::Raw(text) => {
                let mut graphemes = text.graphemes(true);
                let first = graphemes.by_ref().take(MAX_KEYS);
                let mut pieces: VecDeque<Piece> = first.map(|text| key(text.to_owned())).collect();
                if !graphemes.as_str().is_empty() {
                    pieces.push_back(key(graphemes.as_str().to_owned()));
                }
                pieces
            }
            Self::Block(Block(text)) => [Piece::Paste(text.clone())].into(),
            Self::Halt => [Piece::Key(Key::plain(KeyCode::Escape))].into(),
            Self::Enter => [Piece::Enter].into(),
            Self::Keys(keys) => keys.iter().copied().map(Piece::Key).collect(),
            Self::Signal(signal) => [Piece::Signal(*signal)].into(),
        }
    }
}

/// What goes into a PTY in one write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Paste(String),
    Typed(String),
    /// Text, and the Enter after it.
    Line(String),
    Raw(String),
    Enter,
    Key(Key),
    /// This many backspaces.
    Erase(usize),
    Signal(Signal),
    /// Ctrl-C in place of an interrupt, which would end the relay and not the job behind it.
    FarInterrupt,
}

impl Piece {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Paste(text) | Self::Typed(text) | Self::Line(text) | Self::Raw(text) => {
                Some(text)
            }
            _ => None,
        }
    }

    /// Whether it is to get past input that the program has not read.
    pub fn interrupts(&self) -> bool {
        *self == Self::Key(Key::ctrl('c')) || *self == Self::FarInterrupt
    }

    pub(in crate::guard) fn submits(&self) -> bool {
        match self {
            Self::Key(key) => submits(key),
            other => matches!(other, Self::Enter | Self::Line(_)),
        }
    }

    pub(in crate::guard) fn is_escape(&self) -> bool {
        self.strokes() == [Stroke::Escape]
    }

    /// What it does to the line.
    pub fn strokes(&self) -> Vec<Stroke<'_>> {
        match self {
            Self::Paste(text) | Self::Typed(text) => vec![Stroke::Text(text)],
            Self::Line(text) => vec![Stroke::Text(text), Stroke::Enter],
            Self::Raw(text) => strokes_of_raw(text),
            Self::Enter => vec![Stroke::Enter],
            Self::Key(key) => vec![Stroke::of_key(*key)],
            Self::Erase(_) => vec![Stroke::Other],
            Self::FarInterrupt => vec![Stroke::Interrupt],
            Self::Signal(_) => Vec::new(),
        }
    }

    /// What it adds to the record of an agent's typing.
    pub(in crate::guard) fn written(&self, stroke: Stroke<'_>) -> String {
        match (self, stroke) {
            (_, Stroke::Text(text)) => text.to_owned(),
            (Self::Key(key), _) => key
                .printable()
                .map_or_else(|| format!("<{key}>"), String::from),
            _ => self
                .text()
                .unwrap_or_default()
                .rsplit(['\r', '\n'])
                .next()
                .unwrap_or_default()
                .to_owned(),
        }
    }

    pub(in crate::guard) fn kinds(&self) -> &'static [HoldKind] {
        match self {
            Self::Paste(_) | Self::Typed(_) | Self::Raw(_) => &[HoldKind::Text],
            Self::Line(_) => &[HoldKind::Text, HoldKind::Enter],
            Self::Enter => &[HoldKind::Enter],
            Self::Key(_) | Self::Erase(_) => &[HoldKind::Key],
            Self::Signal(Signal::Interrupt) | Self::FarInterrupt => &[HoldKind::Interrupt],
            Self::Signal(Signal::Terminate) => &[HoldKind::Terminate],
        }
    }
}

fn strokes_of_raw(text: &str) -> Vec<Stroke<'_>> {
    let (mut strokes, rest) = match text.rsplit_once(['\r', '\n']) {
        Some((_, rest)) => (vec![Stroke::Enter], rest),
        None => (Vec::new(), text),
    };
    match rest {
        "" => {}
        _ if rest.ends_with('\x03') => strokes.push(Stroke::Interrupt),
        _ if rest.ends_with('\x1b') => strokes.push(Stroke::Escape),
        _ if rest.chars().all(char::is_control) => strokes.push(Stroke::Other),
        _ if rest.contains(char::is_control) => strokes.push(Stroke::Recall),
        _ => strokes.push(Stroke::Text(rest)),
    }
    strokes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_character_is_named_with_its_position() {
        for c in [
            '\0', '\t', '\n', '\r', '\x1b', '\x7f', '\u{85}', '\u{2028}', '\u{2029}', '\u{202e}',
            '\u{2066}',
        ] {
            let message = OneLine::parse(format!("é {c}x")).unwrap_err().message;
            assert!(
                message.contains(&format!(
                    "character 3 (byte offset 3) is U+{:04X}",
                    u32::from(c)
                )),
                "{message}"
            );
        }
    }

    #[test]
    fn a_line_is_1_to_4096_bytes() {
        assert!(
            OneLine::parse(String::new()).is_err() && OneLine::parse("é".repeat(2049)).is_err()
        );
        assert!(
            OneLine::parse("é".repeat(2048)).is_ok()
                && OneLine::parse("👩\u{200d}💻 שלום".into()).is_ok()
        );
    }
}

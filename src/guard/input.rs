//! What an agent may send. Only validation makes a `OneLine`.

use super::draft::Stroke;
use crate::keys::{Key, KeyCode};
use crate::protocol::{Code, Error, HoldKind, Result, Signal};
use crate::text;

const MAX_LINE_BYTES: usize = 4096;
const MAX_RAW_BYTES: usize = 65_536;

/// Text that cannot submit itself or look like other text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OneLine(String);

impl OneLine {
    pub fn parse(data: String) -> Result<Self> {
        check_length(&data, MAX_LINE_BYTES)?;
        let Some((index, (byte, c))) = data
            .char_indices()
            .enumerate()
            .find(|(_, (_, c))| text::is_forbidden(*c))
        else {
            return Ok(Self(data));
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
        Err(Error::new(Code::TerminalDataInvalid, message))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn check_length(data: &str, limit: usize) -> Result<()> {
    if (1..=limit).contains(&data.len()) {
        return Ok(());
    }
    let error = Error::new(
        Code::TerminalDataInvalid,
        format!("the text is {} bytes long", data.len()),
    );
    Err(error.resolve(format!("Send 1 to {limit} bytes.")))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Text(OneLine),
    /// Any text at all. The arbiter releases it only to a terminal's owner.
    Raw(String),
    Enter,
    Key(Key),
    Signal(Signal),
}

impl Input {
    pub fn raw(data: String) -> Result<Self> {
        check_length(&data, MAX_RAW_BYTES).map(|()| Self::Raw(data))
    }

    pub fn key(name: &str) -> Result<Self> {
        let key = name
            .parse()
            .map_err(|why: String| Error::new(Code::TerminalKeyInvalid, why))?;
        Ok(
            if [Key::plain(KeyCode::Enter), Key::ctrl('m')].contains(&key) {
                Self::Enter
            } else {
                Self::Key(key)
            },
        )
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
    pub fn stops_a_job(&self) -> bool {
        matches!(self, Self::Signal(_)) || *self == Self::Key(Key::ctrl('c'))
    }

    /// Whether this hands the line to the program, as Enter does.
    pub fn submits(&self) -> bool {
        matches!(self, Self::Key(key) if key.code == KeyCode::Enter || matches!(key.control(), Some('j' | 'd' | 'o')))
            || *self == Self::Enter
    }

    /// What it does to the line.
    pub fn strokes(&self) -> Vec<Stroke<'_>> {
        match self {
            Self::Text(line) => vec![Stroke::Text(line.as_str())],
            Self::Raw(text) => strokes_of_raw(text),
            Self::Enter => vec![Stroke::Enter],
            Self::Key(key) => vec![Stroke::of_key(*key)],
            Self::Signal(_) => Vec::new(),
        }
    }

    pub fn kind(&self) -> HoldKind {
        match self {
            Self::Text(_) | Self::Raw(_) => HoldKind::Text,
            Self::Enter => HoldKind::Enter,
            Self::Key(_) => HoldKind::Key,
            Self::Signal(Signal::Interrupt) => HoldKind::Interrupt,
            Self::Signal(Signal::Terminate) => HoldKind::Terminate,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(OneLine(text)) | Self::Raw(text) => Some(text),
            _ => None,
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

//! Lets through, of what a far window is sent, only such sequences as keyward draws with. Each is
//! parsed and written afresh, so the person's terminal never sees a far host's own bytes.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use vte::{Params, Parser, Perform};

use crate::text;

/// More than any copy. A longer sequence is given up, so that it takes no more memory.
const MAX_SEQUENCE: usize = 16 << 20;

/// The title, a link, a notification, the cursor's colour, a copy, a status report, and the queries for
/// colours. An OSC 9 that goes on with a number is a command to some terminals.
static OSC: LazyLock<Regex> = LazyLock::new(|| {
    let allowed = r"^(0;|8;|9;[^0-9]|12;rgb:[0-9a-f/]+$|112$|52;c;[A-Za-z0-9+/=]*$|7501;|(4;[0-9]+|10|11);\?$)";
    Regex::new(allowed).expect("it is a valid pattern")
});

#[derive(Default)]
pub struct Drawing {
    parser: Parser,
    /// How much has been taken since anything was let through.
    unanswered: usize,
}

#[derive(Default)]
pub struct Allowed {
    pub text: String,
    /// How often that has `CSI c`.
    pub probes: usize,
}

impl Drawing {
    pub fn filter(&mut self, frames: &str) -> Allowed {
        let mut allowed = Allowed::default();
        self.parser.advance(&mut allowed, frames.as_bytes());
        self.unanswered = if allowed.text.is_empty() {
            self.unanswered + frames.len()
        } else {
            0
        };
        if self.unanswered > MAX_SEQUENCE {
            *self = Self::default();
        }
        allowed
    }
}

impl Perform for Allowed {
    fn print(&mut self, c: char) {
        self.text
            .extend(Some(c).filter(|&c| !text::is_forbidden(c)));
    }

    fn execute(&mut self, byte: u8) {
        self.text.extend((byte == 7).then_some('\x07'));
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        if let ([], b'=' | b'>') = (intermediates, action) {
            self.text.extend(['\x1b', action.into()]);
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], is_cut: bool, action: char) {
        let only: Option<&[u16]> = params.iter().next().filter(|_| params.len() == 1);
        let (before, after) = match (intermediates, action, only) {
            _ if is_cut => return,
            ([], 'c', Some([0])) => {
                self.probes += 1;
                return self.text.push_str("\x1b[c");
            }
            ([], 'H' | 'G' | 'X' | 'K' | 'm', _) | ([], 'J', Some([2])) => ("", ""),
            (b"?", 'h' | 'l', Some([25 | 1000 | 1002 | 1003 | 1006 | 2026])) => ("?", ""),
            (b"=", 'u', Some([_])) => ("=", ""),
            (b" ", 'q', Some([_])) => ("", " "),
            _ => return,
        };
        let mut separator: String = format!("\x1b[{before}");
        for param in params {
            for number in param {
                let _ = write!(self.text, "{separator}{number}");
                separator.replace_range(.., ":");
            }
            separator.replace_range(.., ";");
        }
        let _ = write!(self.text, "{after}{action}");
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
        let body: String = String::from_utf8_lossy(&params.join(&b';')).into_owned();
        if OSC.is_match(&body) && !body.contains(text::is_forbidden) {
            let _ = write!(self.text, "\x1b]{body}\x1b\\");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_keyward_draws_with_passes_however_it_is_cut() {
        let frames = "\x1b[?2026h\x1b[2J\x1b[3;4H\x1b[0;4:3;38;2;1;2;3m€\x1b[0K\x1b[2 q\x1b[=7u\x1b=\x07\x1b[c\
            \x1b]8;id=keyward1;https://example.com/a;b\x1b\\\x1b]52;c;aGk=\x1b\\\x1b]4;1;?\x1b\\";
        let mut drawing = Drawing::default();
        let pieces = frames.chars().map(|c| drawing.filter(&c.to_string()).text);
        assert_eq!(pieces.collect::<String>(), frames);
    }

    #[test]
    fn nothing_passes_that_reads_the_terminal_or_outlasts_the_stay() {
        for sequence in [
            "\x05",
            "\x1bc",
            "\x1bZ",
            "\x1b[21t",
            "\x1b[6n",
            "\x1b[>c",
            "\x1b[3J",
            "\x1b[?1049l",
            "\x1b[?25;2004l",
            "\x1b[<9u",
            "\x1b]52;c;?\x07",
            "\x1b]1337;File=:eA==\x07",
            "\x1b]9;7;cmd\x07",
            "\x1b]4;1;red\x07",
            "\x1b]10;?;red\x07",
            "\x1b]12;rgb:0/0/0;red\x07",
            "\x1bP$qm\x1b\\",
            "\x1b_Ga=q\x1b\\",
            "\u{9b}",
            "\x1b]0;\u{9c}\u{9b}21t\x07",
        ] {
            assert_eq!(Drawing::default().filter(sequence).text, "", "{sequence:?}");
        }
    }
}

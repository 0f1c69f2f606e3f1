//! Private key blocks, whole or in part, and whatever prefix a diff or an editor gives their lines.

use std::ops::Range;

use super::{Findings, run_length};

const LABEL: &str = "PRIVATE KEY";
const DASHES: &str = "-----";
/// A run of base64 this long is a line of a key, if a key is near.
const BODY_LINE: usize = 40;
/// With no key's edge in sight, a run must be this long, as a key's lines are, and look random.
const LONE_LINE: usize = 60;
/// A shorter run at the end of the output is more likely a word that someone is typing.
const LONE_LINE_START: usize = 8;
/// The longest block that is followed, in lines.
const MAX_LINES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Begin,
    End,
}

/// The armour lines of private keys, such as the one that begins an OpenSSH key.
fn edges(text: &str) -> impl Iterator<Item = (Edge, Range<usize>)> {
    let mut last_end = 0;
    memchr::memmem::find_iter(text.as_bytes(), LABEL).filter_map(move |at| {
        let near = text.ceil_char_boundary(at.saturating_sub(32));
        let start = near + text[near..at].rfind(DASHES)?;
        let rest = text[at + LABEL.len()..].trim_start_matches(" BLOCK");
        let end = text.len() - rest.strip_prefix(DASHES)?.len();
        let edge = match text[start + DASHES.len()..at].split(' ').next()? {
            "BEGIN" => Edge::Begin,
            "END" => Edge::End,
            _ => return None,
        };
        // Dashes that two edges share belong to the first.
        let armour = start.max(last_end)..end;
        last_end = end;
        Some((edge, armour))
    })
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

/// The bytes of the longest run of base64 in `line`.
fn longest_run(line: &str) -> Range<usize> {
    let run = line
        .split(|c| !is_base64(c))
        .max_by_key(|run| run.len())
        .unwrap_or_default();
    let start = line.find(run).unwrap_or(0);
    start..start + run.len()
}

/// Whether `line` could be in a key block, so that the lines before it must be looked at too.
pub fn is_key_line(line: &str) -> bool {
    has_key_body(line) || line.contains(LABEL) || is_header(line)
}

/// What may come between a block's first line and its body.
fn is_header(line: &str) -> bool {
    let has_field = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
        .iter()
        .any(|field| line.contains(field));
    has_field || !line.contains(char::is_alphabetic)
}

pub fn has_key_body(line: &str) -> bool {
    longest_run(line).len() >= BODY_LINE
}

pub(super) fn find(text: &str, findings: &mut Findings) {
    let mut edges = edges(text).peekable();
    let mut covered_to = 0;
    while let Some((edge, armour)) = edges.next() {
        let next = edges.peek().map_or(text.len(), |(_, next)| next.start);
        let secret = match edge {
            Edge::Begin => {
                let is_closed = edges.peek().is_some_and(|(edge, _)| *edge == Edge::End);
                let inside = &text[armour.end..next];
                match body_length(inside) {
                    // Only a short last line and a checksum may lie between the body and the end.
                    Some(length) if is_closed && inside[length..].matches('\n').count() <= 3 => {
                        edges.next().map(|(_, end)| armour.start..end.end)
                    }
                    length => length.map(|length| armour.start..armour.end + length),
                }
            }
            Edge::End => body_start(&text[covered_to..armour.start])
                .map(|start| covered_to + start..armour.end),
        };
        covered_to = secret.as_ref().map_or(armour.end, |secret| secret.end);
        findings.secrets.extend(secret);
    }
}

/// How far the body reaches in what follows a block's first line, if there is a body.
fn body_length(inside: &str) -> Option<usize> {
    let (mut length, mut offset) = (None, 0);
    for (number, line) in inside.split_inclusive('\n').take(MAX_LINES).enumerate() {
        let run = longest_run(line);
        if number == 0 && run.len() >= BODY_LINE {
            // The whole key is on one line, as in JSON.
            length = Some(line.trim_end().len());
        } else if run.len() >= BODY_LINE {
            length = Some(offset + run.end);
        } else if length.is_some() {
            let is_last_line = run.len() + 8 >= line.trim().len() && !run.is_empty();
            return if is_last_line {
                Some(offset + run.end)
            } else {
                length
            };
        } else if number > 0 && !is_header(line) {
            return None;
        }
        offset += line.len();
    }
    length
}

/// Where the body starts in what comes before a block's last line, whose first is out of view.
fn body_start(before: &str) -> Option<usize> {
    let (mut start, mut offset) = (None, before.len());
    for (number, line) in before
        .split_inclusive('\n')
        .rev()
        .take(MAX_LINES)
        .enumerate()
    {
        offset -= line.len();
        let run = longest_run(line);
        if run.len() >= BODY_LINE {
            start = Some(offset + run.start);
        } else if start.is_some() || number > 2 {
            break;
        }
    }
    start
}

/// Whatever could be a line of a key, for output in which the line that would tell has yet to come.
pub(super) fn find_lone_lines(text: &str, findings: &mut Findings) {
    let bytes = text.as_bytes();
    let mut start = 0;
    let mut last_line_end: Option<usize> = None;
    while start < bytes.len() {
        let end = start + run_length(&bytes[start..], |byte| is_base64(char::from(byte)));
        let run = &bytes[start..end];
        if run.is_empty() {
            start += 1;
            continue;
        }
        let count = |test: fn(&u8) -> bool| run.iter().filter(|byte| test(byte)).count();
        let is_mixed = |least: usize| {
            count(u8::is_ascii_uppercase) >= least && count(u8::is_ascii_lowercase) >= least
        };
        let follows_line = last_line_end
            .take()
            .is_some_and(|line_end| matches!(&bytes[line_end..start], b"\n" | b"\r\n" | b"\r\r\n"));
        let is_hash = || text[..start].ends_with("sha512-") || text[..start].ends_with("sha384-");
        // A long name or path has mixed case too, but seldom a digit.
        let is_random =
            || is_mixed(run.len() / 8) && count(|byte| matches!(byte, b'0'..=b'9' | b'+')) > 0;
        if run.len() >= LONE_LINE && is_random() && !is_hash() {
            findings.secrets.push(start..end);
            last_line_end = Some(end);
        } else if follows_line
            && run.len().is_multiple_of(2)
            && matches!(bytes.get(end), Some(b'\r' | b'\n'))
            && (is_mixed(1) || run.ends_with(b"="))
        {
            // A block's last line is shorter.
            findings.secrets.push(start..end);
        }
        if end == bytes.len() && (follows_line || run.len() >= LONE_LINE_START && is_mixed(2)) {
            findings.leave_undecided(start);
        }
        start = end;
    }
}

/// Follows key blocks through a stream. Inside one, each line is kept back until it is whole.
#[derive(Default)]
pub(super) struct KeyFollower {
    is_in_key: bool,
}

impl KeyFollower {
    /// Looks at the lines of `text` that reach past `passed`. If it `is_last`, no more is to come.
    pub fn find(&mut self, text: &str, passed: usize, is_last: bool, findings: &mut Findings) {
        if !self.is_in_key && edges(text).next().is_none() {
            return;
        }
        let mut start = text[..passed].rfind('\n').map_or(0, |at| at + 1);
        for line in text[start..].split_inclusive('\n') {
            let body = key_body(line, self.is_in_key);
            if line.ends_with('\n') || is_last {
                if self.take_line(line, &line[body.clone()]) {
                    findings.secrets.push(start + body.start..start + body.end);
                }
            } else if self.is_in_key || edges(line).next().is_some() {
                findings.leave_undecided(start + body.start);
            }
            start += line.len();
        }
    }

    /// Moves past a whole line, and says whether its `body` is secret.
    fn take_line(&mut self, line: &str, body: &str) -> bool {
        if let Some((edge, _)) = edges(line).last() {
            self.is_in_key = edge == Edge::Begin;
            return has_key_body(body);
        }
        let is_short_last_line =
            self.is_in_key && body.split_whitespace().count() <= 2 && !is_header(body);
        self.is_in_key &= is_key_line(line) || is_short_last_line && body.ends_with('=');
        has_key_body(body) || is_short_last_line
    }
}

/// The part of a line that lies inside a key block.
fn key_body(line: &str, is_in_key: bool) -> Range<usize> {
    let edge = |wanted: Edge| {
        edges(line)
            .filter(move |(edge, _)| *edge == wanted)
            .map(|(_, armour)| armour)
    };
    let start = match edge(Edge::Begin).next() {
        _ if is_in_key => 0,
        Some(armour) => armour.end,
        None => return 0..0,
    };
    let end = edge(Edge::End)
        .last()
        .map_or(line.trim_end().len(), |armour| armour.start);
    start..end.max(start)
}

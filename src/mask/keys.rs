//! Private key blocks, whole or in part, and whatever prefix a diff or an editor gives their lines.

use std::ops::Range;

const LABEL: &str = "PRIVATE KEY";
const DASHES: &str = "-----";
/// A run of base64 this long is a line of a key, if a key is near.
const BODY_LINE: usize = 40;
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

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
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
        secrets.extend(secret);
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

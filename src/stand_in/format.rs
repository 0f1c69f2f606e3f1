//! Expands tmux's formats. A variable's value is only ever text: it is not expanded again.

use std::path::Path;

use regex::Regex;

use super::{Result, quoted};
use crate::text;

const MAX_DEPTH: usize = 100;
const MAX_BYTES: usize = 1 << 20;

/// The variables that have a form such as `#S`.
const LETTERS: [(char, &str); 9] = [
    ('D', "pane_id"),
    ('F', "window_flags"),
    ('H', "host"),
    ('h', "host_short"),
    ('I', "window_index"),
    ('P', "pane_index"),
    ('S', "session_name"),
    ('T', "pane_title"),
    ('W', "window_name"),
];

/// As in tmux, a variable that `look_up` does not know is empty.
pub fn expand(format: &str, look_up: &dyn Fn(&str) -> Option<String>) -> Result<String> {
    Expander { look_up, depth: 0 }.expand(format)
}

pub fn is_true(value: &str) -> bool {
    !value.is_empty() && value != "0"
}

pub(super) fn flag(is_set: bool) -> String {
    u8::from(is_set).to_string()
}

#[derive(Clone, Copy)]
struct Expander<'a> {
    look_up: &'a dyn Fn(&str) -> Option<String>,
    depth: usize,
}

impl Expander<'_> {
    fn expand(mut self, mut format: &str) -> Result<String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("a format may nest {MAX_DEPTH} deep at most"));
        }
        let mut out = String::new();
        while let Some((plain, after)) = format.split_once('#') {
            out.push_str(plain);
            let mut rest = after.chars();
            let next = rest.next();
            format = rest.as_str();
            match next {
                Some('{') => {
                    let unclosed = || format!("the format #{} is not closed", quoted(after));
                    let inner;
                    (inner, format) = split_outside_braces(format, b'}').ok_or_else(unclosed)?;
                    out.push_str(&self.evaluate(inner)?);
                    if out.len() > MAX_BYTES {
                        return Err("a format may give 1 MiB at most".into());
                    }
                }
                Some('(') => return Err(unknown("#(…), which would run a command")),
                Some(c @ ('#' | ',' | '}')) => out.push(c),
                _ => match LETTERS.iter().find(|(letter, _)| Some(*letter) == next) {
                    Some((_, name)) => out.push_str(&self.variable(name)),
                    None => out.extend(['#'].into_iter().chain(next)),
                },
            }
        }
        out.push_str(format);
        Ok(out)
    }

    fn variable(self, name: &str) -> String {
        text::visible(&(self.look_up)(name).unwrap_or_default())
    }

    /// A variable's name, or a format of its own.
    fn operand(self, operand: &str) -> Result<String> {
        if operand.contains("#{") {
            self.expand(operand)
        } else {
            Ok(self.variable(operand))
        }
    }

    /// What stands between `#{` and `}`.
    fn evaluate(self, inner: &str) -> Result<String> {
        if let Some(branches) = inner.strip_prefix('?') {
            return self.choose(&operands(branches));
        }
        let Some((modifier, rest)) = split_outside_braces(inner, b':') else {
            return self.operand(inner);
        };
        match modifier {
            "l" => Ok(rest.to_owned()),
            "!" => Ok(flag(!is_true(&self.expand(rest)?))),
            "||" | "&&" => self.combine(modifier, &operands(rest)),
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "m" | "m/r" => self.compare(modifier, rest),
            _ => modify(modifier, &self.operand(rest)?),
        }
    }

    /// Pairs of a condition and a value, and then perhaps a value for when none holds.
    fn choose(self, branches: &[&str]) -> Result<String> {
        let (pairs, otherwise) = branches.as_chunks::<2>();
        for [condition, value] in pairs {
            if is_true(&self.operand(condition)?) {
                return self.expand(value);
            }
        }
        self.expand(otherwise.first().unwrap_or(&""))
    }

    fn combine(self, operator: &str, operands: &[&str]) -> Result<String> {
        let mut truths = Vec::new();
        for operand in operands {
            truths.push(is_true(&self.expand(operand)?));
        }
        Ok(flag(match operator {
            "||" => truths.contains(&true),
            _ => !truths.contains(&false),
        }))
    }

    fn compare(self, operator: &str, both: &str) -> Result<String> {
        let lacking = || format!("the format #{{{operator}:…}} needs two values");
        let (left, right) = split_outside_braces(both, b',').ok_or_else(lacking)?;
        let (left, right) = (self.expand(left)?, self.expand(right)?);
        let matches =
            |pattern: Option<Regex>| pattern.is_some_and(|pattern| pattern.is_match(&right));
        Ok(flag(match operator {
            "==" => left == right,
            "!=" => left != right,
            "<" => left < right,
            ">" => left > right,
            "<=" => left <= right,
            ">=" => left >= right,
            "m" => matches(super::glob(&left)),
            _ => matches(Regex::new(&left).ok()),
        }))
    }
}

fn modify(modifier: &str, value: &str) -> Result<String> {
    let path = Path::new(value);
    let limit: Option<isize> = modifier.strip_prefix('=').and_then(|n| n.parse().ok());
    Ok(match (modifier, limit) {
        ("b", _) => path
            .file_name()
            .unwrap_or(path.as_os_str())
            .display()
            .to_string(),
        ("d", _) => path.parent().unwrap_or(path).display().to_string(),
        ("n", _) => value.len().to_string(),
        ("q", _) => escape_for_shell(value),
        ("t", _) => as_time(value).unwrap_or_default(),
        (_, Some(limit)) => shorten(value, limit),
        _ => return Err(unknown(&format!("#{{{}:…}}", quoted(modifier)))),
    })
}

fn escape_for_shell(value: &str) -> String {
    let mut escaped = String::new();
    for c in value.chars() {
        if c == ' ' || c.is_ascii_punctuation() && !"-_./,:@+".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

fn as_time(seconds: &str) -> Option<String> {
    let time = jiff::Timestamp::from_second(seconds.parse().ok()?).ok()?;
    let local = jiff::ZonedDateTime::new(time, jiff::tz::TimeZone::system());
    Some(local.strftime("%a %b %e %H:%M:%S %Y").to_string())
}

/// The first `limit` columns or, if that is negative, the last. 0 is no limit.
fn shorten(value: &str, limit: isize) -> String {
    let mut clusters: Vec<(&str, usize)> = crate::term::clusters(value).collect();
    if limit < 0 {
        clusters.reverse();
    }
    let (mut kept, mut columns) = (Vec::new(), 0);
    for (cluster, width) in clusters {
        columns += width;
        if limit != 0 && columns > limit.unsigned_abs() {
            break;
        }
        kept.push(cluster);
    }
    if limit < 0 {
        kept.reverse();
    }
    kept.concat()
}

fn unknown(what: &str) -> String {
    format!("keyward's stand-in for tmux has no format {what}")
}

fn operands(mut list: &str) -> Vec<&str> {
    let mut operands = Vec::new();
    while let Some((first, rest)) = split_outside_braces(list, b',') {
        operands.push(first);
        list = rest;
    }
    operands.push(list);
    operands
}

/// Splits at the first `mark` that is in no inner `#{…}` and has no `#` before it.
fn split_outside_braces(format: &str, mark: u8) -> Option<(&str, &str)> {
    let (bytes, mut at, mut depth) = (format.as_bytes(), 0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        match (byte, bytes.get(at + 1)) {
            (b'#', Some(b'{')) => {
                depth += 1;
                at += 1;
            }
            (b'#', Some(b'#' | b',' | b'}' | b':')) => at += 1,
            (b'}', _) if depth > 0 => depth -= 1,
            _ if byte == mark && depth == 0 => return Some((&format[..at], &format[at + 1..])),
            _ => {}
        }
        at += 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text() {
        let look_up = |_: &str| Some("#{x}#(id)\x1b[2J".to_owned());
        assert_eq!(expand("#{?a,#T}", &look_up).unwrap(), r"#{x}#(id)\u{1b}[2J");
    }

    #[test]
    fn what_is_not_understood_fails_by_name() {
        for (format, name) in [("#(id)", "#("), ("#{E:x}", "#{E:"), ("#{a", "not closed")] {
            assert!(expand(format, &|_| None).unwrap_err().contains(name));
        }
        let deep = "#{".repeat(200) + &"}".repeat(200);
        assert!(expand(&deep, &|_| None).unwrap_err().contains("deep"));
    }
}

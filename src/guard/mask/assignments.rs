//! Secrets that are known by what stands before them: a telling name, or the user in a URL.

use std::ops::Range;

use super::names::{Name, classify, is_upper, last_name};
use super::{CONTEXT, Findings, MASK, line_at, run_length};

const MAX_VALUE: usize = 8192;
const MAX_USER_INFO: usize = 512;
/// What stands for a value in code, types and messages.
const NOT_VALUES: &str = "null none nil true false yes no undefined string str bytes int bool boolean \
    any text required optional self this await new unset";
/// How the names of types end, as `SecretStr` does.
const TYPE_ENDINGS: [&str; 7] = ["Str", "String", "Bytes", "Buffer", "Field", "Type", "Ref"];

pub(super) fn find(text: &str, findings: &mut Findings) {
    let bytes = text.as_bytes();
    let mut covered_to = 0;
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        if at < covered_to {
            continue;
        }
        let found = if bytes[at..].starts_with(b"://") {
            url_password(text, at + 3, findings)
        } else {
            assigned_value(text, at, findings)
        };
        if let Some(secret) = found.filter(|secret| !is_placeholder(&text[secret.clone()])) {
            covered_to = secret.end;
            findings.secrets.push(secret);
        }
    }
}

/// In `user:password@host`, starting at `start`.
fn url_password(text: &str, start: usize, findings: &mut Findings) -> Option<Range<usize>> {
    let rest = &text.as_bytes()[start..text.len().min(start + MAX_USER_INFO)];
    let authority = &rest[..run_length(rest, |byte| byte > b' ' && !b"/\"'`".contains(&byte))];
    let password = start + memchr::memchr(b':', authority)? + 1;
    if start + authority.len() == text.len() {
        findings.leave_undecided(password);
    }
    let end = start + memchr::memrchr(b'@', authority)?;
    (password < end).then_some(password..end)
}

fn assigned_value(text: &str, sign: usize, findings: &mut Findings) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let (before, mut name) = name_before(&text[..sign], b" \t\"']\\");
    let is_entry = name == "value";
    if is_entry {
        name = entry_name(before)?;
    }
    let kind = classify(name)?;
    let sign_length = match &bytes[sign..] {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => 2,
        _ => 1,
    };
    let gap = run_length(&bytes[sign + sign_length..], |byte| {
        byte == b' ' || byte == b'\t'
    });
    let mut start = sign + sign_length + gap;
    if name.eq_ignore_ascii_case("authorization") {
        start += ["Basic ", "token ", "Token "]
            .iter()
            .find(|scheme| text[start..].starts_with(**scheme))?
            .len();
    }
    let line = line_at(text, start, MAX_VALUE);
    // `NAME=value`, as in an environment, a command line or a query.
    let is_tight = bytes[sign] == b'=' && gap == 0 && bytes[sign - 1] != b' ';
    let value = Value::at_start_of(line, is_tight || is_entry, is_upper(name) || is_entry);
    if start + line.len() == text.len() && (!is_tight || value.bytes.end == line.len()) {
        findings.leave_undecided(start);
    }
    let is_field_from_variable = (before.ends_with("self.") || before.ends_with("this."))
        && !value.is_quoted
        && value
            .text()
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let is_verdict = name == "PASS" && is_test_result(&value, bytes[sign]);
    if is_field_from_variable || is_verdict || closes_string(&text[..start], line) {
        return None;
    }
    value.is_secret(name, kind).then(|| value.bytes_from(start))
}

/// What comes before the last name in `text`, and that name, past any `padding`.
fn name_before<'a>(text: &'a str, padding: &[u8]) -> (&'a str, &'a str) {
    let near = text.bytes().rev().take(CONTEXT);
    let padded = near.take_while(|byte| padding.contains(byte)).count();
    last_name(&text[..text.len() - padded])
}

/// The `name` that comes before a `value`, as in a Kubernetes container's environment.
fn entry_name(before: &str) -> Option<&str> {
    let (before, name) = name_before(before, b" \t\r\n\"',+-");
    let (_, field) = name_before(before, b" \"':=");
    (field == "name").then_some(name)
}

/// After `PASS`, a test runner prints a count or a test's name.
fn is_test_result(value: &Value<'_>, sign: u8) -> bool {
    let text = value.text();
    let is_test = text.contains(['_', '/', '.', '-']) && text.to_ascii_lowercase().contains("test");
    let is_count = is_number(text, 3) || is_number(text, 9) && value.rest().contains("FAIL");
    is_count || sign == b':' && is_test
}

/// Whether `line` starts with the quote that ends a prompt such as `"Password:"`.
fn closes_string(before: &str, line: &str) -> bool {
    let [quote @ (b'"' | b'\''), next, ..] = line.as_bytes() else {
        return false;
    };
    let near = &before.as_bytes()[before.len().saturating_sub(CONTEXT)..];
    let Some(opening) = memchr::memrchr2(*quote, b'\n', near) else {
        return false;
    };
    b";,) |&>".contains(next)
        && near[opening] == *quote
        && near[..opening]
            .last()
            .is_none_or(|byte| b" (=\n".contains(byte))
        && near.get(opening + 1).is_some_and(u8::is_ascii_alphabetic)
}

pub(super) struct Value<'a> {
    line: &'a str,
    bytes: Range<usize>,
    pub is_quoted: bool,
    /// Whether it is known to be data, as in `NAME=value`, where a statement would have spaces.
    is_tight: bool,
}

impl<'a> Value<'a> {
    pub fn at_start_of(line: &'a str, is_tight: bool, is_variable: bool) -> Self {
        // In JSON that is itself quoted, each quote has a backslash.
        let quote = ["\"", "'", "\\\""]
            .into_iter()
            .find(|quote| line.starts_with(quote));
        let bytes = if let Some(quote) = quote {
            let inside = &line[quote.len()..];
            let mut closings = inside.match_indices(quote).map(|(at, _)| at);
            let length = closings
                .find(|&at| !inside[..at].ends_with('\\'))
                .unwrap_or(inside.len());
            quote.len()..quote.len() + length
        } else {
            let ends: &[u8] = match (is_tight, is_variable) {
                (true, true) => b"\"'`",
                (true, false) => b"\"'`&;",
                (false, _) => b"",
            };
            0..run_length(line.as_bytes(), |byte| byte > b' ' && !ends.contains(&byte))
        };
        Self {
            line,
            bytes,
            is_quoted: quote.is_some(),
            is_tight,
        }
    }

    pub fn text(&self) -> &'a str {
        &self.line[self.bytes.clone()]
    }

    fn rest(&self) -> &'a str {
        self.line[self.bytes.end..].trim_start()
    }

    /// Its bytes in a text where its line begins at `start`.
    pub fn bytes_from(&self, start: usize) -> Range<usize> {
        start + self.bytes.start..start + self.bytes.end
    }

    pub fn is_secret(&self, name: &str, kind: Name) -> bool {
        let (value, is_tight) = (self.text(), self.is_tight);
        let bare = value.trim_end_matches([',', ';', ')', ':']);
        let suits_name = match kind {
            Name::Secret => true,
            Name::Constant => !is_number(bare, 5),
            Name::Likely => is_random(value) || bare.len() >= 8 && is_word_with_digits(bare),
            Name::Doubtful => is_random(value),
        };
        // A backslash carries the statement on to the next line.
        if value.is_empty() || value == "\\" || !suits_name {
            return false;
        }
        if self.is_quoted {
            // A constant such as `STORAGE_KEY = "theme"` names something, and a label is a sentence.
            let is_label = !is_tight
                && name.ends_with("KEY")
                && !name.contains("SECRET")
                && !name.contains("API")
                && !is_random(value);
            return !is_label
                && (is_tight || !value.starts_with([' ', ',', ')']) && !value.ends_with(' '));
        }
        if NOT_VALUES
            .split(' ')
            .any(|word| word.eq_ignore_ascii_case(bare))
        {
            return false;
        }
        if is_tight && is_upper(name) {
            return true;
        }
        // In a settings file the value is all that follows. In code, more of the statement does.
        let is_alone = is_tight || self.rest().is_empty() || self.rest().starts_with('#');
        let is_type = !is_tight && is_type_name(bare);
        (is_alone || is_random(value)) && !is_type && !is_code(value, name)
    }
}

fn is_number(value: &str, most_digits: usize) -> bool {
    value.len() <= most_digits && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// Letters and digits, with none of the marks that join the words of a name or an expression.
pub(super) fn is_word_with_digits(value: &str) -> bool {
    value.len() >= 6
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && !value.contains([' ', '_', '.', ':', '(', '[', '<'])
        && !is_uuid_or_hash_of_something(value)
}

fn is_type_name(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_uppercase())
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && TYPE_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

fn is_random(value: &str) -> bool {
    let has = |test: fn(&char) -> bool| value.chars().any(|c| test(&c));
    value.len() >= 16
        && has(char::is_ascii_digit)
        && has(char::is_ascii_alphabetic)
        && !value.contains([' ', '(', ':'])
        && !is_uuid_or_hash_of_something(value)
}

/// Under a doubtful name such as `key` or `cache_key`, these identify and unlock nothing.
fn is_uuid_or_hash_of_something(value: &str) -> bool {
    let lengths: Vec<usize> = value.split('-').map(str::len).collect();
    lengths == [8, 4, 4, 4, 12]
        || value.contains('/') && value.contains('.')
        || value.matches(['-', '_']).count() > value.len() / 8
}

fn is_code(value: &str, name: &str) -> bool {
    let is_path = value.contains('.')
        && value.split('.').all(|part| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        });
    let repeats_name = value.eq_ignore_ascii_case(name)
        || !value.contains(|c: char| c.is_ascii_digit())
            && value.contains('_')
            && classify(value).is_some();
    let ends_statement = match value.strip_suffix(';') {
        // A setting may end so too. Code gives a constant no variable's value.
        Some(bare) if is_upper(name) && !is_upper(bare) => {
            bare.ends_with(')') || bare.contains('.')
        }
        Some(bare) => !is_word_with_digits(bare),
        None => value.ends_with([',', ')']) || value.ends_with("):"),
    };
    has_brackets_of_code(value)
        || value.contains("::")
        || value.starts_with(['&', '|', '>'])
        || ends_statement
        || is_path
        || repeats_name
}

/// In code a bracket is closed, or is left open for the next line. In a password it falls anywhere.
fn has_brackets_of_code(value: &str) -> bool {
    let (openings, closings) = (['(', '[', '<', '{'], [')', ']', '>', '}']);
    if !value.contains(openings) {
        return false;
    }
    match value.rfind(closings) {
        Some(at) => !value[at + 1..].starts_with(char::is_alphanumeric),
        None => {
            value.starts_with(openings) || value.ends_with(openings) || value.contains(['"', '\''])
        }
    }
}

/// A reference to a variable, a blank to fill in, or what is masked already.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && (is_upper(name) || !name.contains(|c: char| c.is_ascii_digit()))
    });
    let is_bracketed = value.starts_with('<') && value.ends_with('>')
        || value.starts_with('{') && value.ends_with('}') && !value.contains('"');
    is_variable
        || is_bracketed
        || value.starts_with(MASK)
        || value == "%s"
        || value.chars().all(|c| "*.…•●_".contains(c))
}

//! Secrets that are known by what stands before them: a telling name, or the user in a URL.

use std::ops::Range;

use super::{Findings, MASK, run_length};

const MAX_NAME: usize = 96;
const MAX_VALUE: usize = 8192;
const MAX_USER_INFO: usize = 512;
/// A name that ends with one of these is a secret's.
const SECRET_ENDINGS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authtoken",
    "accesstoken",
    "secretkeybase",
];
/// A name that ends with one of these words may be a secret's, or a parser's or a map's.
const DOUBTFUL_WORDS: [&str; 8] = [
    "key",
    "token",
    "pass",
    "pwd",
    "credential",
    "credentials",
    "auth",
    "authorization",
];
/// What stands for a value in code, types and messages.
const NOT_VALUES: &str = "null none nil true false yes no undefined string str bytes int bool boolean \
    any text required optional self this await new unset";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    Secret,
    Doubtful,
}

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
    let name = name_before(text, sign)?;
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
    let rest = &text[start..text.floor_char_boundary(start + MAX_VALUE)];
    let line = &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())];
    // `NAME=value`, as in an environment, a command line or a query.
    let is_tight = bytes[sign] == b'=' && gap == 0 && bytes[sign - 1] != b' ';
    let value = Value::at_start_of(line, is_tight, is_upper(name));
    if start + line.len() == text.len() && (!is_tight || value.bytes.end == line.len()) {
        findings.leave_undecided(start);
    }
    value
        .is_secret(line, name, kind, is_tight)
        .then(|| start + value.bytes.start..start + value.bytes.end)
}

/// The name before a sign, past any closing quote or bracket and blanks.
fn name_before(text: &str, sign: usize) -> Option<&str> {
    let bytes = &text.as_bytes()[sign.saturating_sub(MAX_NAME)..sign];
    let end = bytes
        .iter()
        .rposition(|byte| !b" \t\"']\\".contains(byte))?
        + 1;
    // Every name that counts ends with one of these letters, which rules out most at once.
    if !b"ydtenhs".contains(&bytes[end - 1].to_ascii_lowercase()) {
        return None;
    }
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let start = bytes[..end]
        .iter()
        .rposition(|byte| !is_name(byte))
        .map_or(0, |at| at + 1);
    let offset = sign - bytes.len();
    Some(&text[offset + start..offset + end])
}

fn is_upper(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

fn classify(name: &str) -> Option<Name> {
    let ends_with = |ending: &str| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| {
            letters
                .next()
                .is_some_and(|letter| letter.eq_ignore_ascii_case(&wanted))
        })
    };
    if SECRET_ENDINGS.iter().any(|ending| ends_with(ending)) {
        return Some(Name::Secret);
    }
    let word = DOUBTFUL_WORDS.iter().find(|word| {
        name.len() >= word.len() && name[name.len() - word.len()..].eq_ignore_ascii_case(word)
    })?;
    let (stem, ending) = name.split_at(name.len() - word.len());
    let is_own_word = stem.is_empty()
        || stem.ends_with(['_', '-'])
        || ending.starts_with(char::is_uppercase) && !is_upper(name);
    // `PWD` is a folder, and a public key is for all to see.
    let is_public = name == "PWD" || stem.to_ascii_lowercase().contains("public");
    (is_own_word && !is_public).then_some(
        if is_upper(name) && !(stem.is_empty() && *word == "key") && *word != "auth" {
            Name::Secret
        } else {
            Name::Doubtful
        },
    )
}

struct Value {
    bytes: Range<usize>,
    is_quoted: bool,
}

impl Value {
    fn at_start_of(line: &str, is_tight: bool, is_variable: bool) -> Self {
        // In JSON that is itself quoted, each quote has a backslash.
        let quote = ["\"", "'", "\\\""]
            .into_iter()
            .find(|quote| line.starts_with(quote));
        if let Some(quote) = quote {
            let inside = &line[quote.len()..];
            let mut closings = inside.match_indices(quote).map(|(at, _)| at);
            let length = closings
                .find(|&at| !inside[..at].ends_with('\\'))
                .unwrap_or(inside.len());
            return Self {
                bytes: quote.len()..quote.len() + length,
                is_quoted: true,
            };
        }
        let ends: &[u8] = match (is_tight, is_variable) {
            (true, true) => b"\"'`",
            (true, false) => b"\"'`&;",
            (false, _) => b"",
        };
        let length = run_length(line.as_bytes(), |byte| byte > b' ' && !ends.contains(&byte));
        Self {
            bytes: 0..length,
            is_quoted: false,
        }
    }

    fn is_secret(&self, line: &str, name: &str, kind: Name, is_tight: bool) -> bool {
        let (value, rest) = (
            &line[self.bytes.clone()],
            line[self.bytes.end..].trim_start(),
        );
        if value.is_empty() || kind == Name::Doubtful && !is_random(value) {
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
            .any(|word| word.eq_ignore_ascii_case(value.trim_end_matches([',', ';', ')'])))
        {
            return false;
        }
        if is_tight && is_upper(name) {
            return true;
        }
        // In a settings file the value is all that follows. In code, more of the statement does.
        let is_alone = is_tight || rest.is_empty() || rest.starts_with('#');
        (is_alone || is_random(value)) && !is_code(value, name)
    }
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
            && classify_identifier(value);
    value.contains(['(', '[', '<', '{'])
        || value.contains("::")
        || value.starts_with(['&', '|', '>'])
        || value.ends_with([',', ';', ')'])
        || is_path
        || repeats_name
}

fn classify_identifier(value: &str) -> bool {
    value.is_ascii() && classify(value).is_some()
}

/// A reference to a variable, a blank to fill in, or what is masked already.
fn is_placeholder(value: &str) -> bool {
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

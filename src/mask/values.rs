//! Where a value ends, and whether it is a secret or only code, a type or a blank to fill in.

use std::ops::Range;

use super::names::{Name, classify, is_upper};
use super::{MASK, run_length};

/// What stands for a value in code, types and messages.
const NOT_VALUES: &str = "null none nil true false yes no undefined string str bytes int bool boolean \
    any text required optional self this await new unset";
/// How the names of types end, as `SecretStr` does.
const TYPE_ENDINGS: &str = "Str String Bytes Buffer Array Field Type Types Ref Object \
    SigningKey CryptoKey KeyPair";

/// What a value stands in, which says where it ends if it has no quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// `name = value` or `name: value`, which may be code.
    Statement,
    /// `name=value`, as in a query or an option.
    Parameter,
    /// `NAME=value`, as in an environment.
    Variable,
}

pub(super) struct Value<'a> {
    line: &'a str,
    bytes: Range<usize>,
    is_quoted: bool,
    syntax: Syntax,
}

impl<'a> Value<'a> {
    pub fn at_start_of(line: &'a str, syntax: Syntax) -> Self {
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
            let ends: &[u8] = match syntax {
                Syntax::Variable => b"\"'`",
                Syntax::Parameter => b"\"'`&;",
                Syntax::Statement => b"",
            };
            0..run_length(line.as_bytes(), |byte| byte > b' ' && !ends.contains(&byte))
        };
        Self {
            line,
            bytes,
            is_quoted: quote.is_some(),
            syntax,
        }
    }

    pub fn text(&self) -> &'a str {
        &self.line[self.bytes.clone()]
    }

    pub fn is_quoted(&self) -> bool {
        self.is_quoted
    }

    /// What follows it on its line.
    pub fn rest(&self) -> &'a str {
        self.line[self.bytes.end..].trim_start()
    }

    /// Its bytes in a text where its line begins at `start`.
    pub fn bytes_from(&self, start: usize) -> Range<usize> {
        start + self.bytes.start..start + self.bytes.end
    }

    pub fn is_secret(&self, name: &str, kind: Name) -> bool {
        let value = self.text();
        let is_data = self.syntax != Syntax::Statement;
        let bare = value.trim_end_matches([',', ';', ')', ':']);
        let suits_name = match kind {
            Name::Secret => true,
            Name::Constant => !is_number(bare, 5),
            Name::Likely => is_random(value) || bare.len() >= 8 && is_word_with_digits(bare),
            Name::Doubtful => is_random(value),
        };
        // A backslash carries the statement on to the next line.
        if value.is_empty()
            || value == "\\"
            || !suits_name
            || is_version_range(bare)
            || is_progress(value)
        {
            return false;
        }
        if self.is_quoted {
            // A constant such as `STORAGE_KEY = "theme"` names something, and a label is a sentence.
            let is_label = !is_data
                && name.ends_with("KEY")
                && !name.contains("SECRET")
                && !name.contains("API")
                && !is_random(value);
            return !is_label
                && (is_data || !value.starts_with([' ', ',', ')']) && !value.ends_with(' '));
        }
        if NOT_VALUES
            .split(' ')
            .any(|word| word.eq_ignore_ascii_case(bare))
        {
            return false;
        }
        if is_data && is_upper(name) {
            return true;
        }
        // In a settings file the value is all that follows. In code, more of the statement does.
        let is_alone = is_data || self.rest().is_empty() || self.rest().starts_with('#');
        let is_type = !is_data && is_type_name(bare, name);
        (is_alone || is_random(value)) && !is_type && !is_code(value, name)
    }
}

pub(super) fn is_number(value: &str, most_digits: usize) -> bool {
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

/// Such as `SecretStr`, `rsa.RSAPrivateKey`, or the `ApiKey` of `api_key`.
fn is_type_name(value: &str, name: &str) -> bool {
    let own = value
        .rsplit('.')
        .next()
        .unwrap_or(value)
        .trim_end_matches('?');
    let is_named_for_field = name.replace('_', "").eq_ignore_ascii_case(own);
    own.starts_with(|c: char| c.is_ascii_uppercase())
        && own.ends_with(|c: char| c.is_ascii_lowercase())
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._?".contains(&byte))
        && (is_named_for_field
            || own.contains("PrivateKey")
            || TYPE_ENDINGS.split(' ').any(|ending| own.ends_with(ending)))
}

/// What a package may be given whose name ends as a secret's does: `^5.0.1`, or `>=1.2 <2 || 3.x`.
fn is_version_range(value: &str) -> bool {
    let signs = ['^', '~', '<', '>', '=', '!'];
    let mut versions = value
        .split([' ', ',', '|'])
        .map(|word| word.trim_start_matches(signs));
    // A bare number is as likely a PIN.
    (value.contains('.') || value.starts_with(signs))
        && value.contains(|c: char| c.is_ascii_digit())
        && versions.all(|version| matches!(version, "" | "-") || is_version(version))
}

fn is_version(text: &str) -> bool {
    let (numbers, stage) = text.split_once('-').unwrap_or((text, ""));
    let numbers: Vec<&str> = numbers.trim_start_matches('v').split('.').collect();
    let is_part = |part: &str| matches!(part, "x" | "*") || !part.is_empty() && is_number(part, 4);
    let is_stage = |part: &str| {
        is_part(part) || part.len() <= 8 && part.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    numbers.len() <= 4
        && numbers.iter().all(|part| is_part(part))
        && (stage.is_empty() || numbers.len() == 3 && stage.split('.').all(is_stage))
}

/// What a tool says that it is doing to the thing named, such as `Creating...`.
fn is_progress(value: &str) -> bool {
    let words = value.strip_suffix("...").or(value.strip_suffix('…'));
    words.is_some_and(|words| {
        words.chars().all(|c| c.is_ascii_alphabetic() || c == ' ')
            && words.split(' ').any(|word| word.ends_with("ing"))
    })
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

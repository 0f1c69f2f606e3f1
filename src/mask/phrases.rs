//! Secrets that follow a telling name with no `=` or `:` between: in XML, in a call such as PHP's
//! `define`, in a Dockerfile, in netrc and after a command's option.

use std::ops::Range;

use memchr::memmem;

use super::names::{Name, classify, is_name_byte, is_upper, last_name};
use super::values::{Syntax, Value, is_placeholder, is_word_with_digits};
use super::{CONTEXT, after_blanks, line_at, run_length};

const MAX_VALUE: usize = 2048;

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut values: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr2_iter(b'>', b',', bytes) {
        values.extend(match bytes[at] {
            b'>' => element(text, at),
            _ => argument(text, at),
        });
    }
    for at in memmem::find_iter(bytes, "ENV ") {
        values.extend(docker_variable(text, at));
    }
    for at in memmem::find_iter(bytes, "password") {
        values.extend(netrc_password(text, at));
    }
    for at in memmem::find_iter(bytes, " -") {
        values.extend(option_value(text, at + 1));
    }
    values.retain(|value| !is_placeholder(&text[value.clone()]));
    secrets.append(&mut values);
}

/// The text of a `password` element.
fn element(text: &str, bracket: usize) -> Option<Range<usize>> {
    let (before, name) = last_name(&text[..bracket]);
    if !before.ends_with('<') || classify(name)? != Name::Secret {
        return None;
    }
    let start = bracket + 1;
    let line = line_at(text, start, MAX_VALUE);
    let length = memmem::find(line.as_bytes(), b"</")?;
    let value = &line[..length];
    let is_text = !value.starts_with([' ', '<']) || value.starts_with("<![CDATA[");
    (is_text && line[length + 2..].starts_with(name)).then_some(start..start + length)
}

/// The second argument of a call whose first is a secret's name.
fn argument(text: &str, comma: usize) -> Option<Range<usize>> {
    let (before, name) = last_name(text[..comma].strip_suffix(['\'', '"'])?);
    let before = before.strip_suffix(['\'', '"'])?;
    let callee = before
        .strip_suffix(' ')
        .unwrap_or(before)
        .strip_suffix('(')?;
    let kind = classify(name)?;
    if !callee.ends_with(char::is_alphanumeric) {
        return None;
    }
    let start = after_blanks(text, comma + 1);
    let value = Value::at_start_of(line_at(text, start, MAX_VALUE), Syntax::Statement);
    // Under a name in lower case, this is as often a field and its label.
    let is_telling = is_upper(name) || is_word_with_digits(value.text());
    (value.is_quoted() && is_telling && value.is_secret(name, kind))
        .then(|| value.bytes_from(start))
}

fn docker_variable(text: &str, keyword: usize) -> Option<Range<usize>> {
    if text[..keyword]
        .bytes()
        .next_back()
        .is_some_and(is_name_byte)
    {
        return None;
    }
    let name_start = after_blanks(text, keyword + "ENV".len());
    let name_end = name_start + run_length(&text.as_bytes()[name_start..], is_name_byte);
    let (name, start) = (&text[name_start..name_end], after_blanks(text, name_end));
    let kind = classify(name).filter(|_| start > name_end)?;
    let value = Value::at_start_of(line_at(text, start, MAX_VALUE), Syntax::Variable);
    value.is_secret(name, kind).then(|| value.bytes_from(start))
}

/// The word after `--password` and its like, or the password in `-u user:password`.
fn option_value(text: &str, dash: usize) -> Option<Range<usize>> {
    let end = dash + run_length(&text.as_bytes()[dash..], is_name_byte);
    let (option, start) = (&text[dash..end], end + 1);
    if !text[end..].starts_with(' ') || text[start..].starts_with(['-', ' ', '<', '[']) {
        return None;
    }
    let value_at =
        |start: usize| Value::at_start_of(line_at(text, start, MAX_VALUE), Syntax::Parameter);
    let (value, start) = if matches!(option, "-u" | "--user") {
        let user = run_length(&text.as_bytes()[start..], |byte| {
            is_name_byte(byte) || b".@".contains(&byte)
        });
        text[start + user..].strip_prefix(':')?;
        (value_at(start + user + 1), start + user + 1)
    } else {
        let name = option.strip_prefix("--")?;
        // A manual goes on in prose after an option's name.
        classify(name).filter(|&kind| kind != Name::Doubtful || name == "token")?;
        (value_at(start), start)
    };
    (value.is_quoted() || is_word_with_digits(value.text())).then(|| value.bytes_from(start))
}

fn netrc_password(text: &str, keyword: usize) -> Option<Range<usize>> {
    let end = keyword + "password".len();
    let start = after_blanks(text, end);
    let before = &text[text.ceil_char_boundary(keyword.saturating_sub(CONTEXT))..keyword];
    if start == end || before.ends_with(|c: char| !c.is_whitespace()) {
        return None;
    }
    let mut words = before.split_whitespace().rev();
    let mut follows_login = false;
    let is_in_entry = loop {
        match (words.next(), words.next()) {
            (Some(_), Some("login" | "account")) => follows_login = true,
            (_, Some("machine")) => break true,
            (word, _) => break follows_login && word == Some("default"),
        }
    };
    let indented = before.trim_end_matches([' ', '\t']);
    if !(is_in_entry || follows_login || indented.is_empty() || indented.ends_with('\n')) {
        return None;
    }
    let value = Value::at_start_of(line_at(text, start, MAX_VALUE), Syntax::Statement);
    // Out of its entry, as `grep` prints it, the line could be prose.
    (is_in_entry || is_word_with_digits(value.text())).then(|| value.bytes_from(start))
}

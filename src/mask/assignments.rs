//! Secrets that are known by what stands before them: a telling name, or the user in a URL.

use std::ops::Range;

use super::names::{classify, is_upper, last_name};
use super::values::{Syntax, Value, is_number, is_placeholder};
use super::{CONTEXT, after_blanks, line_at, run_length};

const MAX_VALUE: usize = 8192;
const MAX_USER_INFO: usize = 512;

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut covered_to = 0;
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        if at < covered_to {
            continue;
        }
        let found = if bytes[at..].starts_with(b"://") {
            url_password(text, at + 3)
        } else {
            assigned_value(text, at)
        };
        if let Some(value) = found
            && !is_placeholder(&text[value.clone()])
        {
            covered_to = value.end;
            secrets.push(value);
        }
    }
}

/// In `user:password@host`, starting at `start`.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text.as_bytes()[start..text.len().min(start + MAX_USER_INFO)];
    let url = &rest[..run_length(rest, |byte| byte > b' ' && !b"\"'`".contains(&byte))];
    let next_slash = |from: usize| from + run_length(&url[from..], |byte| byte != b'/');
    let mut authority = &url[..next_slash(0)];
    let colon = memchr::memchr(b':', authority)?;
    if !authority.contains(&b'@') && !is_host(&authority[..colon], &authority[colon + 1..]) {
        // So the slash is in the password, and the host has yet to come.
        authority = &url[..memchr::memchr(b'@', url).map_or(url.len(), next_slash)];
    }
    let password = start + colon + 1;
    let end = start + memchr::memrchr(b'@', authority)?;
    (password < end).then_some(password..end)
}

/// Whether what stands around a URL's first colon is a host and its port, or a drive's letter.
fn is_host(name: &[u8], port: &[u8]) -> bool {
    let port = String::from_utf8_lossy(port);
    let is_ipv6 = name.starts_with(b"[");
    if port.is_empty() {
        return is_ipv6 || name.len() <= 1;
    }
    is_ipv6 || is_number(&port, 5) || port.eq_ignore_ascii_case("port") || is_placeholder(&port)
}

fn assigned_value(text: &str, sign: usize) -> Option<Range<usize>> {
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
    let mut start = after_blanks(text, sign + sign_length);
    let is_tight = bytes[sign] == b'=' && start == sign + sign_length && bytes[sign - 1] != b' ';
    if name.eq_ignore_ascii_case("authorization") {
        start += ["Basic ", "token ", "Token "]
            .iter()
            .find(|scheme| text[start..].starts_with(**scheme))?
            .len();
    }
    let line = line_at(text, start, MAX_VALUE);
    let syntax = match is_tight {
        _ if is_entry => Syntax::Variable,
        true if is_upper(name) => Syntax::Variable,
        true => Syntax::Parameter,
        false => Syntax::Statement,
    };
    let value = Value::at_start_of(line, syntax);
    let is_field_from_variable = (before.ends_with("self.") || before.ends_with("this."))
        && !value.is_quoted()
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

//! JSON-RPC 2.0 envelopes, one message to a line.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Error, Reply, Request, Result};

const MAX_ID_BYTES: usize = 256;

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<Cow<'a, str>>,
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// Tells an `id` of null from none.
fn present<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// A request's id, or `None` if it wants no answer, and the request.
pub fn parse_request(line: &[u8]) -> (Option<Value>, Result<Request>) {
    let invalid = |id: Option<Value>, message: &str| {
        (
            id.or(Some(Value::Null)),
            Err(Error::malformed(-32600, message)),
        )
    };
    let envelope: Envelope<'_> = match serde_json::from_slice(line) {
        Ok(envelope) if line.trim_ascii_start().starts_with(b"{") => envelope,
        _ => {
            return match serde_json::from_slice::<&RawValue>(line) {
                Ok(_) => invalid(
                    None,
                    "a request is one object with `jsonrpc`, `id`, `method` and `params`",
                ),
                Err(error) => (
                    Some(Value::Null),
                    Err(Error::malformed(
                        -32700,
                        &format!("this is not JSON: {error}"),
                    )),
                ),
            };
        }
    };
    let id = match envelope
        .id
        .map(|id| (id.get().len() <= MAX_ID_BYTES).then(|| serde_json::from_str(id.get())))
    {
        None => None,
        Some(Some(Ok(id @ (Value::Null | Value::Number(_) | Value::String(_))))) => Some(id),
        Some(_) => return invalid(None, "`id` must be a number or a short string"),
    };
    let params = envelope.params.map_or("{}", RawValue::get);
    match envelope.method {
        _ if envelope.jsonrpc.as_deref() != Some("2.0") => invalid(id, "`jsonrpc` must be \"2.0\""),
        None => invalid(id, "`method` is missing"),
        Some(_) if !params.starts_with('{') => (
            id,
            Err(Error::malformed(
                -32602,
                "params must be named, in an object",
            )),
        ),
        Some(method) => (id, Request::parse(&method, params)),
    }
}

#[derive(Serialize)]
struct Message<'a, T> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value>,
    #[serde(flatten)]
    body: T,
}

/// Appends a request or, with no id, a notification.
pub fn write_message(out: &mut Vec<u8>, id: Option<&Value>, body: &impl Serialize) {
    write_line(
        out,
        &Message {
            jsonrpc: "2.0",
            id,
            body,
        },
    );
}

pub fn write_response(out: &mut Vec<u8>, id: &Value, answer: &Result<Reply>) {
    #[derive(Serialize)]
    #[serde(rename_all = "lowercase")]
    enum Answer<'a> {
        Result(&'a Reply),
        Error(&'a Error),
    }
    write_message(
        out,
        Some(id),
        &answer.as_ref().map_or_else(Answer::Error, Answer::Result),
    );
}

pub fn write_line(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *out, value).expect("keyward's own types serialize");
    out.push(b'\n');
}

pub fn line(value: &impl Serialize) -> Vec<u8> {
    let mut line: Vec<u8> = Vec::new();
    write_line(&mut line, value);
    line
}

/// What a client receives. A notification has neither a result nor an error.
#[derive(Deserialize)]
pub struct Response<'a> {
    pub id: Option<u64>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<Error>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn malformed_requests_get_json_rpcs_own_numbers() {
        let deep = format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"cancel","params":{{"id":{}"#,
            "[".repeat(100_000)
        );
        for (line, number) in [
            ("{", -32700),
            (&deep, -32700),
            ("[]", -32600),
            (r#"["2.0",1,"terminal.list",{}]"#, -32600),
            (r#"{"id":1,"method":"terminal.list"}"#, -32600),
            (
                r#"{"jsonrpc":"2.0","id":[],"method":"terminal.list"}"#,
                -32600,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"method":"terminal.lits"}"#,
                -32601,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"method":"terminal.read","params":["1"]}"#,
                -32602,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"method":"terminal.enter","params":{"sessionId":"1","readID":"r"}}"#,
                -32602,
            ),
        ] {
            let (id, request) = parse_request(line.as_bytes());
            assert_eq!(
                (id.is_some(), request.unwrap_err().code),
                (true, number),
                "{line:.80}"
            );
        }
    }
}

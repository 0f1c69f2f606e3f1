//! A request's line, through parsing, the guard's validation, and the writing of its refusal.
#![no_main]

use keyward::guard::{Input, OneLine};
use keyward::protocol::{AgentName, Request, TerminalId, params, rpc};
use keyward::term::{Modes, encode};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let (id, request) = rpc::parse_request(line);
    let checked = request.and_then(|request| match request {
        Request::Write(params::Write { data, .. }) | Request::Run(params::Run { data, .. }) => {
            OneLine::parse(data).map(|line| assert!(!line.as_str().contains(char::is_control)))
        }
        Request::Key(params) => Input::keys(&params.keys.unwrap_or_default()).map(|input| {
            if let Input::Keys(keys) = input {
                for key in keys {
                    encode::key(&key.into(), &Modes::default());
                }
            }
        }),
        Request::Signal(params) => Input::signal(params.signal.as_deref()).map(drop),
        Request::Wait(params) => params::duration(params.timeout_ms).map(drop),
        Request::Hello(params) => Ok(drop(params.name.parse::<AgentName>())),
        Request::Read(params) => Ok(drop(params.session_id.parse::<TerminalId>())),
        _ => Ok(()),
    });
    if let (Some(id), Err(error)) = (id, checked) {
        assert!(!error.message.contains(char::is_control));
        let mut answer = Vec::new();
        rpc::write_response(&mut answer, &id, &Err(error));
        assert!(
            answer.len() < 8192 && serde_json::from_slice::<serde_json::Value>(&answer).is_ok()
        );
    }
});

//! The commands that an agent runs: one call each, or a stream of events.

use std::io::{self, Read};

use super::{Options, note, print};
use crate::client::agent::{self, Connection};
use crate::client::describe::describe;
use crate::protocol::results::Notification;
use crate::protocol::{Code, Error, MAX_REQUEST_BYTES, Reply, Request, Result, params};

pub fn call(mut request: Request, options: Options) -> Result<u8> {
    agent::locate_here(&mut request);
    match &mut request {
        Request::Write(write) if write.data == "-" => write.data = standard_input()?,
        Request::Paste(paste) if paste.data == "-" => paste.data = standard_input()?,
        Request::Run(run) if run.data == "-" => {
            run.data = standard_input()?.trim_end_matches(['\r', '\n']).to_owned()
        }
        Request::Start(start) if !start.variables.is_empty() => {
            start.env = Some(start.variables.drain(..).collect())
        }
        _ => {}
    }
    let hello = params::Hello {
        name: options.agent_name()?.to_string(),
        require_read: false,
    };
    let mut connection = Connection::open(options.workspace.as_deref(), hello)?;
    let reply = connection.call(&request)?;
    if let Request::Subscribe(subscribe) = request {
        follow(
            &mut connection,
            subscribe.session_id.is_some(),
            options.json,
        )?;
        return Ok(0);
    }
    if matches!(request, Request::Report(_) | Request::ResumeWith(_)) && !options.json {
        // Whatever a hook prints may reach its agent.
        return Ok(0);
    }
    let described = describe(&request, &reply);
    if options.json {
        print(&serde_json::to_string(&reply).unwrap_or_default());
    } else {
        match (&reply, described.quotes.first()) {
            (Reply::Start(session), _) => _ = print(&session.id.to_string()),
            (_, Some(quote)) if !quote.text.is_empty() => _ = print(&quote.text),
            _ => {}
        }
        note(&[described.notes, described.facts].concat().join("\n"));
    }
    Ok(described.status as u8)
}

fn standard_input() -> Result<String> {
    let read = io::read_to_string(io::stdin().take(MAX_REQUEST_BYTES as u64 / 8));
    read.map_err(|error| {
        Error::new(
            Code::TerminalDataInvalid,
            format!("standard input is too long or not UTF-8 text: {error}"),
        )
    })
}

/// Prints notifications until the workspace ends or, if it is of `one` terminal, that exits.
fn follow(connection: &mut Connection, one: bool, json: bool) -> Result<()> {
    while let Some(line) = connection.next_line()? {
        let Ok(notification) = serde_json::from_str::<Notification<'_>>(&line) else {
            continue;
        };
        let text = match &notification {
            _ if json => line.trim_end().to_owned(),
            Notification::Output {
                session_id, data, ..
            } => format!("{session_id} output {data:?}"),
            Notification::Command {
                session_id,
                command,
            } => {
                let code = command
                    .exit_code
                    .map(|code| code.to_string())
                    .unwrap_or_default();
                format!("{session_id} command {:?} {code}", command.line)
            }
            Notification::Error {
                session_id, bytes, ..
            } => format!("{session_id} lost {bytes} bytes"),
            Notification::Exit {
                session_id,
                exit_code,
                signal,
            } => {
                format!(
                    "{session_id} exit {}",
                    signal
                        .clone()
                        .or(exit_code.map(|code| code.to_string()))
                        .unwrap_or_default()
                )
            }
        };
        if !print(&text) || one && matches!(notification, Notification::Exit { .. }) {
            break;
        }
    }
    Ok(())
}

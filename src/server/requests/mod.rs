//! Each request is a small async function: it asks the guard, looks at a terminal, and waits.

mod access;
mod deliver;
mod input;
mod input_log;
mod listing;
mod owned;
mod read;
mod search;
mod status;
mod task;
mod wait;

use std::rc::Rc;

pub(super) use deliver::watch_unread_text;
use serde_json::Value;
use task::Task;
pub(super) use task::explain;

use super::{Server, Shared, connection};
use crate::agents::{Call, ConnectionId};
use crate::protocol::results::Nothing;
use crate::protocol::{Code, Error, Reply, Request, Result, params};

pub(super) async fn answer(
    shared: Shared,
    connection: ConnectionId,
    id: Option<Value>,
    request: Result<Request>,
) {
    let begun = request.and_then(|request| {
        let call = shared.with(|server| begin(server, connection, id.clone(), &request))?;
        Ok((call, request))
    });
    match begun {
        Ok((call, request)) => {
            let mut flight = Flight {
                task: Task { shared, call },
                reply: None,
            };
            flight.reply = Some(dispatch(&flight.task, request).await);
        }
        Err(error) => shared.with(|server| server.agents.reject(connection, id.as_ref(), error)),
    }
}

fn begin(
    server: &mut Server,
    connection: ConnectionId,
    id: Option<Value>,
    request: &Request,
) -> Result<Rc<Call>> {
    let Request::Hello(hello) = request else {
        let call = server.agents.begin_call(connection, id, request)?;
        if !matches!(request, Request::Report(_) | Request::ResumeWith(_)) {
            server.roster.keep(call.agent());
        }
        return Ok(call);
    };
    server.agents.greet(connection, hello)?;
    let call = server.agents.begin_call(connection, id, request)?;
    server.roster.see(call.agent());
    server.windows.redraw_agents();
    Ok(call)
}

/// Gives a request its one answer, even if serving it panics.
struct Flight {
    task: Task,
    reply: Option<Result<Reply>>,
}

impl Drop for Flight {
    fn drop(&mut self) {
        let fault = || {
            Error::new(
                Code::DeliveryUncertain,
                "keyward failed while serving this request",
            )
        };
        let reply = self.reply.take().unwrap_or_else(|| Err(fault()));
        let call = &self.task.call;
        self.task.shared.with(|server| {
            server.guard.withdraw(call.ticket());
            server.agents.end_call(call, &reply);
            if server
                .terminals
                .iter()
                .any(|terminal| !terminal.has_pane() && call.is_about(terminal.id()))
            {
                server.forget_terminals();
            }
        });
    }
}

async fn dispatch(task: &Task, request: Request) -> Result<Reply> {
    // The large futures are boxed, so that the quick requests stay small.
    Ok(match request {
        Request::Hello(_) => Reply::Hello(access::hello(task)),
        Request::Ask(params) => Reply::Ask(access::ask(task, params).await?),
        Request::Report(params) => Reply::Report(status::report(task, params)?),
        Request::ResumeWith(params) => Reply::ResumeWith(status::resume_with(task, params)?),
        Request::Cancel(params) => Reply::Cancel(cancel(task, &params)),
        Request::List(_) => Reply::List(listing::list(task).await?),
        Request::Commands(params) => {
            Reply::Commands(Box::pin(listing::commands(task, params)).await?)
        }
        Request::Read(params) => Reply::Read(read::read(task, params).await?),
        Request::Subscribe(params) => Reply::Subscribe(listing::subscribe(task, &params)?),
        Request::Unsubscribe(params) => Reply::Unsubscribe(listing::unsubscribe(task, &params)),
        Request::Wait(params) => Reply::Wait(Box::pin(wait::wait(task, params)).await?),
        Request::Write(params) => Reply::Write(Box::pin(input::write(task, params)).await?),
        Request::Enter(params) => Reply::Enter(Box::pin(input::enter(task, params)).await?),
        Request::Key(params) => Reply::Key(Box::pin(input::key(task, params)).await?),
        Request::Signal(params) => Reply::Signal(Box::pin(input::signal(task, params)).await?),
        Request::Run(params) => Reply::Run(Box::pin(input::run(task, params)).await?),
        Request::Paste(params) => Reply::Paste(Box::pin(input::paste(task, params)).await?),
        Request::Start(params) => Reply::Start(Box::pin(owned::start(task, params)).await?),
        Request::Resize(params) => Reply::Resize(Box::pin(owned::resize(task, params)).await?),
        Request::Close(params) => Reply::Close(Box::pin(owned::close(task, params)).await?),
    })
}

fn cancel(task: &Task, params: &params::Cancel) -> Nothing {
    let is_named = |other: &Call| {
        other.connection() == task.call.connection() && other.id() == Some(&params.id)
    };
    task.shared
        .with(|server| connection::cancel_calls(server, is_named));
    Nothing {}
}

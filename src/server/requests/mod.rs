//! Each request is a small async function over a few primitives: look, queue, hold, and wait for a change.

mod access;
mod deliver;
mod hold;
mod input;
mod owned;
mod read;
mod record;
mod run;
mod wait;
mod watcher;

use std::rc::Rc;

use serde_json::Value;

use super::call::Call;
use super::{Server, Shared};
use crate::protocol::results::Nothing;
use crate::protocol::{Code, Error, MAX_IN_FLIGHT, Reason, Reply, Request, Result, params};

pub(super) async fn answer(
    shared: Shared,
    connection: u64,
    id: Option<Value>,
    request: Result<Request>,
) {
    let begun = request.and_then(|request| {
        shared.with(|server| Ok((server.begin_call(connection, &id, &request)?, request)))
    });
    match begun {
        Ok((call, request)) => {
            let mut flight = Flight {
                call: &call,
                reply: None,
            };
            flight.reply = Some(dispatch(&call, request).await);
        }
        Err(error) => shared
            .with(|server| {
                server
                    .connections
                    .get_mut(&connection)
                    .map(|to| to.answer(id.as_ref(), &Err(error)))
            })
            .unwrap_or(()),
    }
}

/// Gives a request its one answer, even if serving it panics.
struct Flight<'a> {
    call: &'a Call,
    reply: Option<Result<Reply>>,
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let fault = || {
            Err(Error::new(
                Code::DeliveryUncertain,
                "keyward failed while serving this request",
            ))
        };
        let (call, reply) = (self.call, self.reply.take().unwrap_or_else(fault));
        call.shared.with(|server| {
            server.withdraw(call);
            server.calls.remove(&call.ticket);
            if let Some(connection) = server.connections.get_mut(&call.connection) {
                connection.in_flight -= 1;
                connection.answer(call.id.as_ref(), &reply);
            }
            if call
                .terminal()
                .is_some_and(|id| !server.terminals[&id].is_open())
            {
                server.forget_terminals();
            }
        });
    }
}

impl Server {
    fn begin_call(
        &mut self,
        number: u64,
        id: &Option<Value>,
        request: &Request,
    ) -> Result<Rc<Call>> {
        let connection = self
            .connections
            .get_mut(&number)
            .expect("a connection's own task makes its calls");
        if let Request::Hello(hello) = request {
            let name = hello
                .name
                .parse()
                .map_err(|why: String| Error::new(Code::InvalidRequest, why))?;
            let agent = crate::protocol::AgentId {
                name,
                origin: connection.lineage.origin,
            };
            if *connection.agent.get_or_insert(agent.clone()) != agent {
                return Err(
                    Error::new(Code::InvalidRequest, "this connection already has a name")
                        .resolve("Open another."),
                );
            }
            connection.require_read = hello.require_read;
            self.notices.see(&agent);
            self.ui.dirty |= self.ui.shows_agents();
        }
        let agent = connection
            .agent
            .clone()
            .ok_or_else(|| Error::new(Code::HelloRequired, "this connection has no name yet"))?;
        if connection.in_flight >= MAX_IN_FLIGHT && !matches!(request, Request::Cancel(_)) {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("a connection may have {MAX_IN_FLIGHT} requests in flight"),
            ));
        }
        connection.in_flight += 1;
        let call = Rc::new(Call::new(self, agent, number, id.clone()));
        self.calls.insert(call.ticket, call.clone());
        Ok(call)
    }
}

async fn dispatch(call: &Call, request: Request) -> Result<Reply> {
    Ok(match request {
        Request::Hello(_) => Reply::Hello(access::hello(call)),
        Request::Ask(params) => Reply::Ask(access::ask(call, params).await?),
        Request::Cancel(params) => Reply::Cancel(cancel(call, &params)),
        Request::List(_) => Reply::List(read::list(call)?),
        Request::Read(params) => Reply::Read(read::read(call, params).await?),
        Request::Subscribe(params) => Reply::Subscribe(read::subscribe(call, &params, true)?),
        Request::Unsubscribe(params) => Reply::Unsubscribe(read::subscribe(call, &params, false)?),
        Request::Wait(params) => Reply::Wait(Box::pin(wait::wait(call, params)).await?),
        Request::Write(params) => Reply::Write(Box::pin(input::write(call, params)).await?),
        Request::Enter(params) => Reply::Enter(Box::pin(input::enter(call, params)).await?),
        Request::Key(params) => Reply::Key(Box::pin(input::key(call, params)).await?),
        Request::Signal(params) => Reply::Signal(Box::pin(input::signal(call, params)).await?),
        Request::Run(params) => Reply::Run(Box::pin(run::run(call, params)).await?),
        Request::Start(params) => Reply::Start(Box::pin(owned::start(call, params)).await?),
        Request::Resize(params) => Reply::Resize(Box::pin(owned::resize(call, params)).await?),
        Request::Close(params) => Reply::Close(Box::pin(owned::close(call, params)).await?),
    })
}

fn cancel(call: &Call, params: &params::Cancel) -> Nothing {
    let is_named =
        |other: &Call| other.connection == call.connection && other.id.as_ref() == Some(&params.id);
    call.shared
        .with(|server| server.drop_calls(Reason::Cancelled, is_named));
    Nothing {}
}

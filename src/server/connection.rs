//! The task of one connection to `agent.sock`: its lines in, and its answers out.

use std::future::poll_fn;
use std::io::ErrorKind;
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::io::Interest;
use tokio::net::UnixStream;

use super::person::TYPING;
use super::restart::Busy;
use super::{Server, Shared, peers, requests};
use crate::agents::{self, Call, ConnectionId, Open};
use crate::protocol::{Code, Effect, Error, Reason, Request, Result, rpc};
use crate::sys;
use crate::waiting::sleep_until;

/// While the person types, an agent rests this many times as long as its request took.
const REST: u32 = 8;
const LONGEST_REST: Duration = Duration::from_millis(50);
/// A request as quick as this earns no rest.
const QUICK: Duration = Duration::from_micros(200);

/// A restart waits for the connection to be known, and then carries it.
pub(super) async fn serve(shared: Shared, socket: UnixStream, busy: Busy) {
    let socket = Rc::new(socket);
    let open: Result<Open> = shared.with(|server| connect(server, &socket));
    drop(busy);
    match open {
        Ok(open) => serve_open(shared, open).await,
        Err(error) => agents::refuse(&socket, error),
    }
}

pub(super) async fn serve_open(
    shared: Shared,
    Open {
        id,
        socket,
        lines,
        wake,
    }: Open,
) {
    let parse = |line: Result<&[u8]>| {
        line.map_or_else(|error| (Some(Value::Null), Err(error)), rpc::parse_request)
    };
    loop {
        let state = shared.look(|server| server.agents.state(id));
        if state.closes_by.is_some() && state.in_flight == 0 && !state.must_write {
            break;
        }
        let began = Instant::now();
        let request = state
            .may_read
            .then(|| lines.borrow_mut().take().map(parse))
            .flatten();
        if let Some(request) = request {
            handle(&shared, id, &socket, request).await;
            let has_more: bool = lines.borrow().has_more();
            give_way(&shared, began.elapsed(), has_more).await;
            continue;
        }
        tokio::select! {
            Ok(()) = socket.readable(), if state.may_read => {
                if !lines.borrow_mut().fill(&socket) {
                    shared.with(|server| hang_up(server, id));
                }
            }
            Ok(()) = socket.writable(), if state.must_write => {
                let _ = socket.try_io(Interest::WRITABLE, || shared.with(|server| flush(server, id)));
            }
            () = wake.notified() => {}
            () = sleep_until(state.closes_by) => break,
        }
    }
    shared.with(|server| {
        hang_up(server, id);
        server.agents.disconnect(id);
        server
            .roster
            .forget_passers(|agent| server.agents.is_connected(&agent.clone().into()));
        server.windows.redraw_agents();
    });
}

/// Runs a request as far as it goes without waiting, which keeps texts in order, and leaves the
/// rest to a task.
async fn handle(
    shared: &Shared,
    connection: ConnectionId,
    socket: &UnixStream,
    (id, request): (Option<Value>, Result<Request>),
) {
    // Its client may have given up on a server that was stopped, and sent it again since.
    if matches!(&request, Ok(request) if request.effect() == Effect::Acts) && sys::has_left(socket)
    {
        return;
    }
    let mut work = Box::pin(requests::answer(shared.clone(), connection, id, request));
    if poll_fn(|context| Poll::Ready(work.as_mut().poll(context).is_pending())).await {
        tokio::task::spawn_local(work);
    }
}

async fn give_way(shared: &Shared, spent: Duration, has_more: bool) {
    if spent > QUICK && shared.look(|server| server.windows.used_within(TYPING)) {
        tokio::time::sleep((spent * REST).min(LONGEST_REST)).await;
    } else if has_more {
        tokio::task::yield_now().await;
    }
}

fn connect(server: &mut Server, socket: &Rc<UnixStream>) -> Result<Open> {
    let pid = sys::peer(&**socket)
        .map_err(|error| Error::new(Code::PermissionDenied, error.to_string()))?;
    if server.has_ended {
        return Err(Error::new(
            Code::WorkspaceNotFound,
            "the workspace has ended",
        ));
    }
    let lineage = peers::lineage(pid, server).ok_or_else(|| {
        Error::new(
            Code::LimitExceeded,
            "the workspace cannot tell where this process runs",
        )
        .resolve("Connect again; it may be out of descriptors.")
    })?;
    server.agents.connect(socket.clone(), lineage)
}

/// An agent that disconnects loses its holds.
fn hang_up(server: &mut Server, id: ConnectionId) {
    cancel_calls(server, |call| call.connection() == id);
    server.agents.close(id);
    resume_owned(server);
}

pub(super) fn cancel_calls(server: &mut Server, which: impl Fn(&Call) -> bool) {
    for ticket in server.agents.drop_calls(Reason::Cancelled, which) {
        server.guard.cancel(ticket);
    }
}

fn flush(server: &mut Server, id: ConnectionId) -> std::io::Result<()> {
    let is_full = server.agents.flush(id);
    resume_owned(server);
    if is_full {
        Err(ErrorKind::WouldBlock.into())
    } else {
        Ok(())
    }
}

/// Has owned terminals look again at whether their owners keep up.
pub(super) fn resume_owned(server: &Server) {
    for terminal in server.terminals.iter() {
        if terminal.asked_size().is_some() {
            terminal.wake_reader();
        }
    }
}

//! The server's start and end.

use std::cell::RefCell;
use std::io::{PipeWriter, Write};
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::spawn_local;

use super::claim::{Claim, Listeners};
use super::panes::Placement;
use super::restart::{Handover, Vital};
use super::{Server, Shared, alarm, diagnostics, links, sockets};
use crate::agents::{Agents, Audit, Roster};
use crate::config::Config;
use crate::daemon::Enclosure;
use crate::geometry::Size;
use crate::guard::Guard;
use crate::links::wire;
use crate::paths::Home;
use crate::persist::{Commands, Contents, Saver, Store};
use crate::protocol::outline::{Identity, Setting, ShortIds};
use crate::protocol::{Code, Error, Result, rpc};
use crate::starter::Starter;
use crate::sys::{self, Stops};
use crate::terminals::{Launch, Launcher, Terminal, Terminals};
use crate::windows::{Window, Windows};
use crate::workspace::Workspace;

/// How long an ending server waits for its last answers to be taken.
const FAREWELL: Duration = Duration::from_secs(2);

/// How many searches and large reads can run beside the loop.
const MAX_THREADS: usize = 16;

/// What a new workspace is to be.
pub struct Plan {
    pub home: Home,
    pub config: Config,
    pub folder: PathBuf,
    pub contents: Contents,
    /// What the person is to be told at the start.
    pub notices: Vec<String>,
    pub size: Size,
    pub tmux_session: Option<TmuxSession>,
}

/// A workspace that the stand-in for tmux starts. As a session of tmux does, it counts its tabs
/// from 0. It is not saved until the person has seen it.
pub struct TmuxSession {
    pub settings: Vec<Setting>,
    /// As in `Identity`.
    pub server: String,
    pub name: Option<String>,
    pub short_ids: ShortIds,
    pub starter: Option<Starter>,
}

/// Serves until the workspace ends. How the start went is written to `report` as a
/// `Result` of the notices for the person.
pub fn run(plan: Plan, mut report: PipeWriter) {
    let tell = move |outcome: Result<Vec<String>>| {
        let line: Vec<u8> = rpc::line(&outcome);
        let _ = report.write_all(&line);
    };
    run_with(&plan.home.name.clone(), || begin(plan), tell);
}

/// `make` gives a server that has its name, its sockets and its first terminals, and the notices.
pub(super) fn run_with(
    name: &str,
    make: impl FnOnce() -> Result<(Shared, Vec<String>)>,
    tell: impl FnOnce(Result<Vec<String>>),
) {
    diagnostics::install(name);
    match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_THREADS)
        .on_thread_start(sys::lower_thread_priority)
        .build_local(Default::default())
    {
        Ok(runtime) => runtime.block_on(serve(make, tell)),
        Err(error) => tell(Err(cannot_start(&error))),
    }
}

fn cannot_start(cause: &std::io::Error) -> Error {
    Error::new(
        Code::WorkspaceUnreachable,
        format!("the server cannot start: {cause}"),
    )
}

async fn serve(
    make: impl FnOnce() -> Result<(Shared, Vec<String>)>,
    tell: impl FnOnce(Result<Vec<String>>),
) {
    let start = || -> Result<(Signal, Stops, Listeners, Shared, Vec<String>)> {
        let children = signal(SignalKind::child()).map_err(|error| cannot_start(&error))?;
        let stops = Stops::listen().map_err(|error| cannot_start(&error))?;
        let (shared, notices) = make()?;
        Ok((
            children,
            stops,
            shared.look(|server| server.claim.listeners())?,
            shared,
            notices,
        ))
    };
    let (mut children, mut stops, listeners, shared, notices) = match start() {
        Ok(started) => started,
        Err(error) => return tell(Err(error)),
    };
    let _vital = Vital;
    tell(Ok(notices));
    let _ = std::env::set_current_dir("/");
    spawn_local(alarm::keep_time(shared.clone()));
    links::seek(&shared);
    let reaping = async {
        // The first round is for those that ended while no server was listening.
        loop {
            while let Some((pid, exit)) = sys::reap() {
                shared.with(|server| server.child_exited(pid, exit));
            }
            children.recv().await;
        }
    };
    let stop: Option<String> = tokio::select! {
        () = sockets::serve(listeners, &shared) => None,
        () = reaping => None,
        () = shared.ended() => None,
        name = stops.next() => Some(name),
    };
    // This comes first, since a SIGKILL may follow.
    sys::recover_from(None, 0);
    diagnostics::log_end(stop.as_deref());
    shared.with(|server| {
        let has_ended = server.has_ended;
        server.with_saver(|saver, live| saver.finish(live, has_ended, Instant::now()))
    });
    shared.with(|server| server.claim.release());
    shared.with(Server::end);
    let deadline = Instant::now() + FAREWELL;
    // Each window's and connection's task holds the server until it has said its last.
    while Rc::strong_count(&shared.0) > 1 && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

fn identity_of(home: &Home, session: Option<&TmuxSession>) -> Identity {
    let pid = std::process::id();
    Identity {
        pid,
        is_first: wire::is_alone(home),
        is_tmux_session: session.is_some(),
        session_name: session.and_then(|session| session.name.clone()),
        tmux_server: session
            .map(|session| session.server.clone())
            .unwrap_or_default(),
        short_ids: session.map_or(ShortIds::OfProcess(pid), |session| session.short_ids),
    }
}

/// A server with no terminal, which saves nothing yet.
pub(super) fn assemble(
    claim: Claim,
    config: Config,
    launcher: Launcher,
    folder: PathBuf,
) -> Shared {
    let home: Home = claim.home().clone();
    let now = jiff::Timestamp::now();
    let mut guard = Guard::new(
        Duration::from_secs(config.hold_seconds),
        now.subsec_microsecond() as u16,
    );

    guard.set_read_by_default(config.read_by_default);
    guard.set_confirm_patterns(config.confirm_patterns());
    let me = sys::Process::find(std::process::id() as sys::Pid);
    let started = me.map_or(0, |process| process.started);
    let server = |me: &Weak<RefCell<Server>>| Server {
        guard,
        workspace: Workspace::default(),
        terminals: Terminals::new(config.history_lines),
        launcher,
        windows: Windows::default(),
        agents: Agents::default(),
        roster: Roster::default(),
        audit: Audit::new(&home.name),
        spared: Default::default(),
        notifier: Default::default(),
        git_exits: Default::default(),
        neighbours: Default::default(),
        published: Default::default(),
        saver: Saver::default(),
        offers: Default::default(),
        pipes: Default::default(),
        me: me.clone(),
        home,
        claim,
        config,
        folder,
        started,
        starter: None,
        enclosure: Enclosure::of(std::process::id() as sys::Pid),
        created_at: now,
        last_used: now,
        clipboard: Default::default(),
        alarm: alarm::Alarm::default(),
        handover: Handover::new(),
        renaming: Rc::default(),
        ending: Rc::default(),
        has_ended: false,
    };
    Shared(Rc::new_cyclic(|me| RefCell::new(server(me))))
}

fn begin(plan: Plan) -> Result<(Shared, Vec<String>)> {
    let Plan {
        home,
        config,
        folder,
        contents,
        mut notices,
        size,
        tmux_session,
    } = plan;
    let mut claim = Claim::take(&home)?;
    // A server that ends in order takes its sockets away.
    let follows_a_death: bool = home.control_socket().exists();
    claim.listen()?;
    if follows_a_death {
        tracing::warn!("{}", diagnostics::explain_death(&home.name));
    }
    let launcher = Launcher::new(
        home.clone(),
        &config,
        identity_of(&home, tmux_session.as_ref()),
    );
    let shared: Shared = assemble(claim, config, launcher, folder);
    let opened = shared.with(|server| {
        match tmux_session {
            Some(session) => server.lend(session)?,
            None => server.saver.begin(Store::of(&home), Instant::now()),
        }
        match contents {
            Contents::Command(command) => {
                let launch = Launch::new(command, server.folder.clone());
                let id = server.open_terminal(launch, Placement::Tab(size))?;
                if server.guard.is_lent() {
                    server.guard.note_starter(id, None);
                }
                Ok(Vec::new())
            }
            Contents::Layout(blueprint) => server.build(&blueprint, Commands::Run, size),
            Contents::Saved(blueprint) => server.build(&blueprint, Commands::Type, size),
        }
    });
    // The name is to be free by the time that the starter hears of a failure.
    notices.extend(opened.inspect_err(|_| shared.with(|server| server.claim.release()))?);
    for notice in &notices {
        shared.with(|server| server.warn(notice.clone()));
    }
    diagnostics::log_start();
    Ok((shared, notices))
}

impl Server {
    fn lend(&mut self, session: TmuxSession) -> Result<()> {
        self.guard.lend_to_starter();
        self.workspace.set_first_number(0);
        self.starter = session.starter;
        Ok(session
            .settings
            .into_iter()
            .try_for_each(|setting| self.set(setting, true))?)
    }

    /// Hangs up on every terminal, and lets go of every window and agent. No child gets a byte.
    pub(super) fn end(&mut self) {
        if std::mem::replace(&mut self.has_ended, true) {
            return;
        }
        for id in self.terminals.iter().map(Terminal::id).collect::<Vec<_>>() {
            self.close_terminal(id);
        }
        for id in self.windows.iter().map(Window::id).collect::<Vec<_>>() {
            self.send_back(id);
        }
        self.agents.close_all();
        self.ending.notify_waiters();
        self.alarm.ring();
    }
}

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
    diagnostics::install(&plan.home.name);
    let mut tell = move |outcome: Result<Vec<String>>| {
        let mut line = Vec::new();
        rpc::write_line(&mut line, &outcome);
        let _ = report.write_all(&line);
    };
    match tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_THREADS)
        .on_thread_start(sys::lower_thread_priority)
        .build_local(Default::default())
    {
        Ok(runtime) => runtime.block_on(serve(plan, tell)),
        Err(error) => tell(Err(cannot_start(&error))),
    }
}

fn cannot_start(cause: &std::io::Error) -> Error {
    Error::new(
        Code::WorkspaceUnreachable,
        format!("the server cannot start: {cause}"),
    )
}

/// A server that has its name, its sockets and its first terminals.
struct Started {
    children: Signal,
    stops: Stops,
    listeners: Listeners,
    shared: Shared,
    notices: Vec<String>,
}

fn start(plan: Plan) -> Result<Started> {
    let children = signal(SignalKind::child()).map_err(|error| cannot_start(&error))?;
    let stops = Stops::listen().map_err(|error| cannot_start(&error))?;
    let mut claim = Claim::take(&plan.home)?;
    // A server that ends in order takes its sockets away.
    let follows_a_death: bool = plan.home.control_socket().exists();
    let listeners = claim.listen()?;
    if follows_a_death {
        tracing::warn!("{}", diagnostics::explain_death(&plan.home.name));
    }
    let (shared, notices) = begin(plan, claim)?;
    diagnostics::log_start();
    Ok(Started {
        children,
        stops,
        listeners,
        shared,
        notices,
    })
}

async fn serve(plan: Plan, tell: impl FnOnce(Result<Vec<String>>)) {
    let Started {
        mut children,
        mut stops,
        listeners,
        shared,
        notices,
    } = match start(plan) {
        Ok(started) => started,
        Err(error) => return tell(Err(error)),
    };
    tell(Ok(notices));
    let _ = std::env::set_current_dir("/");
    spawn_local(alarm::keep_time(shared.clone()));
    links::seek(&shared);
    let reaping = async {
        while children.recv().await.is_some() {
            while let Some((pid, exit)) = sys::reap() {
                shared.with(|server| server.child_exited(pid, exit));
            }
        }
    };
    let stop: Option<String> = tokio::select! {
        () = sockets::serve(listeners, &shared) => None,
        () = reaping => None,
        () = shared.ended() => None,
        name = stops.next() => Some(name),
    };
    // This comes first, since a SIGKILL may follow.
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

fn begin(plan: Plan, claim: Claim) -> Result<(Shared, Vec<String>)> {
    let Plan {
        home,
        config,
        folder,
        contents,
        mut notices,
        size,
        tmux_session,
    } = plan;
    let identity = identity_of(&home, tmux_session.as_ref());
    let (workspace, saver) = match tmux_session {
        Some(_) => (Workspace::counting_from(0), Saver::new(None)),
        None => (Workspace::default(), Saver::new(Some(Store::of(&home)))),
    };
    let is_scripts = tmux_session.is_some();
    let now = jiff::Timestamp::now();
    let mut guard = Guard::new(
        Duration::from_secs(config.hold_seconds),
        now.subsec_microsecond() as u16,
    );
    if is_scripts {
        guard.lend_to_starter();
    }
    guard.set_read_by_default(config.read_by_default);
    guard.set_confirm_patterns(config.confirm_patterns());
    let me = sys::Process::find(std::process::id() as sys::Pid);
    let started = me.map_or(0, |process| process.started);
    let server = |me: &Weak<RefCell<Server>>| Server {
        guard,
        workspace,
        terminals: Terminals::new(config.history_lines),
        launcher: Launcher::new(home.clone(), &config, identity),
        windows: Windows::default(),
        agents: Agents::default(),
        roster: Roster::default(),
        audit: Audit::new(&home.name),
        spared: Default::default(),
        notifier: Default::default(),
        git_exits: Default::default(),
        neighbours: Default::default(),
        published: Default::default(),
        saver,
        offers: Default::default(),
        pipes: Default::default(),
        me: me.clone(),
        home,
        claim,
        config,
        folder,
        started,
        starter: tmux_session
            .as_ref()
            .and_then(|session| session.starter.clone()),
        enclosure: Enclosure::of(std::process::id() as sys::Pid),
        created_at: now,
        last_used: now,
        clipboard: Default::default(),
        alarm: alarm::Alarm::default(),
        renaming: Rc::default(),
        ending: Rc::default(),
        has_ended: false,
    };
    let shared = Shared(Rc::new_cyclic(|me| RefCell::new(server(me))));
    let opened = shared.with(|server| match contents {
        Contents::Command(command) => {
            for setting in tmux_session
                .into_iter()
                .flat_map(|session| session.settings)
            {
                server.set(setting, true)?;
            }
            let launch = Launch::new(command, server.folder.clone());
            let id = server.open_terminal(launch, Placement::Tab(size))?;
            if is_scripts {
                server.guard.note_starter(id, None);
            }
            Ok(Vec::new())
        }
        Contents::Layout(blueprint) => server.build(&blueprint, Commands::Run, size),
        Contents::Saved(blueprint) => server.build(&blueprint, Commands::Type, size),
    });
    // The name is to be free by the time that the starter hears of a failure.
    notices.extend(opened.inspect_err(|_| shared.with(|server| server.claim.release()))?);
    for notice in &notices {
        shared.with(|server| server.warn(notice.clone()));
    }
    Ok((shared, notices))
}

impl Server {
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

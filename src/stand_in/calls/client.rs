//! One run of the stand-in: where its caller is, what its targets mean, and the way to `keyward do`.

use std::cell::{Cell, LazyCell};
use std::env;
use std::path::Path;
use std::rc::Rc;

use super::servers::Server;
use crate::cli::print;
use crate::client::{attach, control};
use crate::control::Script;
use crate::paths::Home;
use crate::protocol::control::Answer;
use crate::protocol::outline::{self, Holder, Outline, Setting, ShortIds, Tenure};
use crate::protocol::{Code, TerminalId};
use crate::stand_in::line::{Call, Flags};
use crate::stand_in::session::{Place, Session};
use crate::stand_in::target::{self, Finder, Level};
use crate::stand_in::{Result, surroundings};
use crate::workspace::command::Command;

/// What a target that is left out means. With no terminal it is the workspace's focus, as it is for
/// a caller in any of its panes.
#[derive(Clone)]
struct Anchor {
    home: Home,
    terminal: Option<TerminalId>,
}

pub struct Client {
    server: Server,
    /// The workspace that the flags or the environment put the caller in.
    own: Option<Anchor>,
    /// That workspace's outline from the start, which serves the first command.
    first_look: Cell<Option<Outline>>,
    short_ids: ShortIds,
    /// Where an earlier command of this call has gone.
    moved_to: Option<Anchor>,
    /// It is shown once every command has been carried out.
    to_attach: Option<Home>,
    status: u8,
    /// The call that is being carried out, as the log is to have it.
    words: Vec<String>,
    /// The global options that this run has set.
    globals: Vec<Setting>,
}

impl Anchor {
    /// The workspace that the flags or the environment put the caller in, unless one is `named`.
    fn of_caller(flags: &Flags, named: Option<Home>) -> Option<Self> {
        let of_flag = flags
            .value('S')
            .and_then(|path| surroundings::home_at(Path::new(path)));
        let of_tmux =
            surroundings::socket_in_environment().and_then(|path| surroundings::home_at(&path));
        let of_keyward =
            env::var_os("KEYWARD_SOCKET").and_then(|path| Home::around(Path::new(&path)));
        let home = named.or(of_flag).or(of_tmux).or(of_keyward)?;
        Some(Self {
            home,
            terminal: None,
        })
    }
}

/// `None` if the workspace is not running.
fn outline_of(home: &Home) -> Result<Option<Outline>> {
    match control::outline(home) {
        Ok(outline) => Ok(Some(outline)),
        Err(error) if error.is(Code::WorkspaceNotFound) => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

impl Client {
    pub fn new(flags: &Flags, workspace: Option<String>) -> Result<Self> {
        let named = workspace.as_deref().map(Home::named).transpose();
        let own = Anchor::of_caller(flags, named.map_err(|error| error.to_string())?);
        let outline = own
            .as_ref()
            .map(|own| outline_of(&own.home))
            .transpose()?
            .flatten();
        let identity = outline.as_ref().map(|outline| &outline.identity);
        let own_server = identity.map_or("", |identity| &identity.tmux_server);
        let server = Server::named_in(flags).unwrap_or(Server::called(own_server));
        let is_inside = server.name() == own_server;
        let short_ids = match identity {
            _ if !is_inside || own.is_none() => ShortIds::OfFirst,
            Some(identity) if workspace.is_some() => ShortIds::OfProcess(identity.pid),
            Some(identity) => identity.short_ids,
            None => ShortIds::OfNone,
        };
        Ok(Self {
            server,
            own: own.filter(|_| is_inside),
            first_look: Cell::new(outline.filter(|_| is_inside)),
            short_ids,
            moved_to: None,
            to_attach: None,
            status: 0,
            words: Vec::new(),
            globals: Vec::new(),
        })
    }

    pub fn short_ids(&self) -> ShortIds {
        self.short_ids
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// Each of the server's sessions, in order of name.
    pub fn sessions(&self) -> Result<Vec<Rc<Session>>> {
        let mut homes = Home::all().map_err(|error| error.to_string())?;
        homes.retain(|home| home.name.starts_with(&self.server.prefix()));
        let (mut outlines, mut fault) = (Vec::new(), None);
        for (home, outline) in control::outlines(homes) {
            match outline {
                Ok(outline) => outlines.push((home, outline)),
                Err(error) => fault = Some(error.to_string()),
            }
        }
        let sessions = self.as_sessions(outlines);
        if sessions.is_empty() {
            return Err(fault.unwrap_or_else(|| self.server.not_running()));
        }
        Ok(sessions)
    }

    /// The caller's own session and any that `target` names in full. That is all that most calls
    /// need, and no other workspace can hold them up.
    fn nearby_sessions(&self, target: &str) -> Result<Vec<Rc<Session>>> {
        let anchors = self.own.iter().chain(&self.moved_to);
        let mut homes: Vec<Home> = anchors.map(|anchor| anchor.home.clone()).collect();
        let names = target::session_named_in(target).into_iter();
        homes.extend(names.filter_map(|name| self.server.home_of(name).ok()));
        homes.sort_by(|a, b| a.name.cmp(&b.name));
        homes.dedup();
        let mut outlines = Vec::new();
        for home in homes {
            let is_own = self.own.as_ref().is_some_and(|own| own.home == home);
            let outline = match is_own.then(|| self.first_look.take()).flatten() {
                None => outline_of(&home)?,
                first_look => first_look,
            };
            outlines.extend(outline.map(|outline| (home, outline)));
        }
        Ok(self.as_sessions(outlines))
    }

    /// Leaves out those of other servers.
    fn as_sessions(&self, mut outlines: Vec<(Home, Outline)>) -> Vec<Rc<Session>> {
        outlines.retain(|(_, outline)| outline.identity.tmux_server == self.server.name());
        let session = |(home, outline): (Home, Outline)| self.as_session(home, outline);
        outlines.into_iter().map(session).collect()
    }

    pub fn as_session(&self, home: Home, outline: Outline) -> Rc<Session> {
        let asked = home.clone();
        Rc::new(Session {
            jobs: LazyCell::new(Box::new(move || control::jobs(&asked))),
            name: outline.identity.session_name.clone().unwrap_or_else(|| {
                home.name
                    .strip_prefix(&self.server.prefix())
                    .unwrap_or(&home.name)
                    .to_owned()
            }),
            short_ids: self.short_ids,
            home,
            outline,
        })
    }

    /// The workspace as it is now, at its focus.
    pub fn look_at(&self, home: &Home) -> Result<Place> {
        let outline = control::outline(home).map_err(|error| error.to_string())?;
        Ok(Place::of_session(&self.as_session(home.clone(), outline)))
    }

    /// The session that the caller is in, wherever earlier commands have gone. If that has no window,
    /// it is the latest that has one.
    pub fn shown_session(&self) -> Result<Place> {
        let own: Option<Place> = self
            .own
            .as_ref()
            .map(|own| self.look_at(&own.home))
            .transpose()?;
        if let Some(own) = own.filter(|own| own.session().outline.windows > 0) {
            return Ok(own);
        }
        let shown = self.sessions()?.into_iter().filter(|session| {
            session.outline.windows > 0 && session.outline.tenure == Tenure::Persons
        });
        let latest = shown.max_by_key(|session| session.outline.last_used);
        Ok(Place::of_session(&latest.ok_or("no current client")?))
    }

    pub fn find(&self, target: Option<&str>, level: Level) -> Result<Place> {
        let target = target.unwrap_or_default();
        if self.own.is_some() || !target.is_empty() {
            let nearby = self.nearby_sessions(target)?;
            // The start of a name, or a pattern, may fit a session that is not among these.
            let is_certain = |place: &Place| {
                let session = place.session();
                self.own.is_some() && level != Level::Session && !target.contains(':')
                    || target.is_empty()
                    || target::session_named_in(target).contains(&session.name.as_str())
            };
            if let Ok(place) = self.find_among(&nearby, target, level)
                && is_certain(&place)
            {
                return Ok(place);
            }
        }
        let sessions: Vec<Rc<Session>> = self.sessions()?;
        self.find_among(&sessions, target, level).or_else(|why| {
            // A workspace that has been restored has only the name that was made up for it.
            let home: Home = self.server.home_of(target.trim_start_matches('='))?;
            let session = sessions.iter().find(|session| session.home == home);
            session.map(Place::of_session).ok_or(why)
        })
    }

    fn find_among(&self, sessions: &[Rc<Session>], target: &str, level: Level) -> Result<Place> {
        let current = self.current(sessions);
        Finder { sessions, current }.find(target, level)
    }

    fn current(&self, sessions: &[Rc<Session>]) -> Option<Place> {
        let anchor = self.moved_to.as_ref().or(self.own.as_ref());
        let session = match anchor {
            Some(anchor) => sessions
                .iter()
                .find(|session| session.home == anchor.home)?,
            None => sessions.iter().max_by_key(|session| {
                (
                    session.is_callers(),
                    session.outline.tenure == Tenure::Persons,
                    session.outline.last_used,
                )
            })?,
        };
        let place = Place::of_session(session);
        match anchor.and_then(|anchor| anchor.terminal) {
            Some(terminal) => Some(place.of_terminal(terminal).unwrap_or(place.nowhere())),
            None => Some(place),
        }
    }

    pub fn set_for_new_sessions(&mut self, setting: Setting) {
        self.globals.push(setting);
    }

    /// The global options of the caller's other sessions, and then those that this run has set.
    pub fn settings_for_new_session(&self) -> Vec<Setting> {
        let own = self
            .sessions()
            .into_iter()
            .flatten()
            .filter(|session| session.is_callers());
        let mut all: Vec<Setting> = own
            .flat_map(|session| session.outline.settings.clone())
            .collect();
        all.retain(|setting| setting.holder == Holder::Global);
        [all, self.globals.clone()].concat()
    }

    pub fn begin(&mut self, call: &Call) {
        self.words = vec![outline::AGENT.to_owned(), call.declaration.name.to_owned()];
        self.words.extend_from_slice(&call.words);
    }

    pub fn forget_first_look(&self) {
        self.first_look.take();
    }

    /// Later commands of this call start from there or, with no terminal, from its focus.
    pub fn move_to(&mut self, home: &Home, terminal: Option<TerminalId>) {
        let home = home.clone();
        self.moved_to = Some(Anchor { home, terminal });
    }

    /// `keyward do`. Gives the terminal that the command opened.
    pub fn run(
        &mut self,
        home: &Home,
        terminal: TerminalId,
        command: Command,
    ) -> Result<Option<TerminalId>> {
        self.forget_first_look();
        let script = Script {
            name: outline::AGENT.parse()?,
            command,
            words: self.words.clone(),
            terminal: Some(terminal),
            folder: env::current_dir().unwrap_or_default().into(),
        };
        match control::run_script(home, script).map_err(|error| error.message)? {
            Answer::Done(opened) => return Ok(opened),
            Answer::Exited(status) => self.status = status as u8,
            _ => {}
        }
        Ok(None)
    }

    pub fn run_in_pane(&mut self, place: &Place, command: Command) -> Result<()> {
        self.run(&place.session().home, place.terminal()?, command)
            .map(drop)
    }

    pub fn run_in_tab(&mut self, place: &Place, command: Command) -> Result<()> {
        self.run(&place.session().home, place.terminal_in_tab()?, command)
            .map(drop)
    }

    pub fn run_in_session(&mut self, place: &Place, command: Command) -> Result<()> {
        self.run(&place.session().home, place.terminal_in_session()?, command)
            .map(drop)
    }

    pub fn pane_command(&mut self, call: &Call, command: Command) -> Result<()> {
        self.run_in_pane(&self.find(call.target(), Level::Pane)?, command)
    }

    pub fn tab_command(&mut self, call: &Call, command: Command) -> Result<()> {
        self.run_in_tab(&self.find(call.target(), Level::Window)?, command)
    }

    pub fn session_command(&mut self, call: &Call, command: Command) -> Result<()> {
        self.run_in_session(&self.find(call.target(), Level::Session)?, command)
    }

    pub fn attach_at_end(&mut self, home: &Home) {
        self.to_attach = Some(home.clone());
    }

    /// Gives the exit status.
    pub fn finish(self) -> Result<u8> {
        if let Some(home) = self.to_attach {
            let outcome = attach::own_tty().and_then(|tty| {
                attach::attach(
                    attach::Start::Here(home.clone()),
                    tty,
                    attach::Client::StandIn,
                )
            });
            print(&format!(
                "[{}]",
                outcome.map_err(|error| error.to_string())?
            ));
        }
        Ok(self.status)
    }
}

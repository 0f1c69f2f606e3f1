//! Programs, windows, agents and a person around a real guard, with a record of what they did.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::verdict;
use crate::guard::*;
use crate::protocol::{AgentId, Grant, HoldKind, Signal, TerminalId};

pub const HOLD: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// At a marked prompt, with pastes.
    Shell,
    /// It asked for pastes itself.
    Repl,
    /// The same, on the alternate screen.
    Editor,
    OneKey,
    /// A one-key question under a paste mode that another program left on.
    LeftOver,
    Canonical,
    Sleeping,
    /// It sleeps in raw mode, with pastes on.
    Cbreak,
    /// It asks for a password in raw mode.
    Password,
    /// Behind a relay: a shell that has just turned paste mode on, a question, and a job at work.
    FarShell,
    FarQuestion,
    FarWork,
    /// The kernel tells nothing of these two.
    Hidden,
    HiddenWork,
}

impl Program {
    pub fn is_deaf(self) -> bool {
        matches!(
            self,
            Self::Sleeping | Self::Cbreak | Self::FarWork | Self::HiddenWork
        )
    }

    pub fn is_known_to_wait(self) -> bool {
        !self.is_deaf() && !matches!(self, Self::FarQuestion | Self::Hidden)
    }
}

/// What a program does when it is next given text or a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reaction {
    Echo,
    Rewrite,
    Dialog,
    Exit,
    /// It echoes, and another job takes its place with the screen as it is.
    HandOver,
    Doze,
    /// It takes that for its answer, and the same job asks something else.
    NextQuestion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    None,
    Stalled,
    /// It answers, and has no room for any hold.
    Covered,
    /// Each subject takes four pages.
    Narrow,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Text,
    TextAsKeys,
    Run,
    /// With no Enter, and with one.
    Block,
    BlockRun,
    Enter,
    Keys,
    CtrlC,
    Signal,
}

impl Wish {
    pub fn is_run(self) -> bool {
        matches!(self, Self::Run | Self::BlockRun)
    }

    pub fn is_block(self) -> bool {
        matches!(self, Self::Block | Self::BlockRun)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Happening {
    Prints,
    /// It has written something that the server has yet to read.
    WritesUnread,
    PersonTypes,
    /// The person's key is in the window's buffer.
    PersonTypesUnread,
    PersonEnters,
    /// Text appears at a marked prompt that nobody was seen to type.
    TextAppears,
    Resized,
    Private,
    Shared,
    SendNow,
    /// It stops reading, and prints nothing.
    Dozes,
    /// Input lies in its buffer.
    Unread,
}

pub const HAPPENINGS: [Happening; 14] = {
    use Happening::*;
    [
        Prints,
        WritesUnread,
        PersonTypes,
        PersonTypesUnread,
        PersonEnters,
        TextAppears,
        Resized,
        Private,
        Shared,
        Shared,
        SendNow,
        SendNow,
        Dozes,
        Unread,
    ]
};

#[derive(Clone, Debug)]
pub enum Event {
    Read {
        agent: usize,
        terminal: usize,
    },
    Ask {
        agent: usize,
        terminal: usize,
        wish: Wish,
        reads_first: bool,
    },
    Pass {
        tenths: u32,
    },
    Start {
        terminal: usize,
        program: Program,
        prints: bool,
    },
    WillReact {
        terminal: usize,
        reaction: Reaction,
    },
    In {
        terminal: usize,
        what: Happening,
    },
    Window {
        window: usize,
        trouble: Trouble,
    },
    /// Unless it `is_told`, the grant is gone and no request has been stopped for it.
    Revoke {
        agent: usize,
        is_told: bool,
    },
    Grant {
        agent: usize,
    },
    Cancel {
        agent: usize,
    },
    ScriptCloses {
        terminal: usize,
    },
    /// The server is stopped for a while, or the whole machine is, which its clock does not count.
    Stall {
        suspends: bool,
    },
}

#[derive(Clone)]
pub struct ModelTerminal {
    pub program: Program,
    pub job: i32,
    reaction: Reaction,
    pub line: String,
    pub has_persons_text: bool,
    pub person_typed_at: Option<Instant>,
    history: String,
    /// Counts what has happened that would make a read untrue.
    pub changes: u64,
    pub is_dozing: bool,
    pub has_unread_input: bool,
    pub has_unread_output: bool,
    pub has_unread_key: bool,
    pub is_private: bool,
    /// The agent that started it, until the person takes it over.
    pub driver: Option<usize>,
    /// Counts what its jobs have asked.
    pub question: u64,
}

/// An answer from a window, with the page of a subject that it had drawn before it.
pub struct Glimpse {
    pub at: Instant,
    pub page: usize,
    pub pages: usize,
    pub subject: String,
}

pub struct Request {
    pub agent: usize,
    pub terminal: usize,
    pub wish: Wish,
    pub text: String,
    /// The terminal as the agent read it.
    pub read: Option<ModelTerminal>,
    pub job_when_asked: i32,
    /// The terminal's count of changes when the subject was first drawn.
    pub changes_when_shown: Option<u64>,
    /// Since then, its text has made the program show more than the echo.
    pub has_raised_dialog: bool,
    pub logged: Vec<String>,
    /// By window, since the window last drew a frame without it.
    pub glimpses: [Vec<Glimpse>; 2],
    hold: Option<HoldId>,
    pub send_now_at: Option<Instant>,
    /// When the first piece after its hold went in.
    pub began_at: Option<Instant>,
    pub sent: String,
    /// The question at which its first piece went in, and whether it has had a hold since.
    pub first_question: Option<u64>,
    pub was_held_again: bool,
    pub is_withdrawn: bool,
    pub has_slept: bool,
}

/// A script's hold, and what each window has shown of it.
pub struct Closing {
    held: HeldClosing,
    pub terminal: usize,
    pub glimpses: [Vec<Glimpse>; 2],
    pub send_now_at: Option<Instant>,
    pub is_typed_over: bool,
}

pub struct World {
    guard: Guard,
    pub now: Instant,
    pub terminals: Vec<ModelTerminal>,
    pub windows: [Trouble; 2],
    pub granted: [bool; 3],
    reads: BTreeMap<(usize, usize), (String, ModelTerminal)>,
    requests: BTreeMap<Ticket, Request>,
    /// Frames that stalled windows will answer for when they wake.
    unanswered: [Option<Vec<Drawn>>; 2],
    closing: Option<Closing>,
    serial: u64,
    released: BTreeMap<&'static str, usize>,
}

fn id(terminal: usize) -> TerminalId {
    TerminalId(terminal as u32 + 1)
}

/// The second window is on another workspace.
fn watcher(window: usize) -> Watcher {
    Watcher {
        link: (window == 1).then_some(LinkId(1)),
        window: WindowId(0),
    }
}

/// The last agent runs in the last terminal.
fn caller(agent: usize) -> Caller {
    let name: AgentId = format!("a{agent}@outside").parse().unwrap();
    Caller {
        agent: name,
        runs_in: (agent == 2).then(|| id(2)),
    }
}

impl ModelTerminal {
    fn prompt(&self) -> String {
        match self.program {
            Program::Password => "Password: ".to_owned(),
            Program::FarWork | Program::HiddenWork => "Building... ".to_owned(),
            _ => format!("ask{}> ", self.question),
        }
    }

    fn evidence(&self) -> Evidence {
        use Program::*;
        let is = |programs: &[Program]| programs.contains(&self.program);
        let canonical = is(&[Canonical, Sleeping, Hidden, HiddenWork]);
        let screen = Screen {
            above: self.history.clone(),
            before: format!("{}{}", self.prompt(), self.line),
            line: self.job as u64,
            alternate: is(&[Editor]),
            marked: is(&[Shell]).then(|| Marked {
                serial: self.job as u64,
                typed: Some(self.line.clone()),
            }),
            ..Screen::default()
        };
        let setting = Setting {
            job: self.job,
            command: None,
            canonical,
            echo: canonical,
            paste: is(&[Shell, Repl, Editor, LeftOver, Cbreak, FarShell]),
            alternate: is(&[Editor]),
            prompt: is(&[Shell]).then_some(MarkedPrompt {
                serial: self.job as u64,
                entered: false,
            }),
        };
        let job = Job {
            name: "program".into(),
            waiting: if is(&[Sleeping, Cbreak]) || self.is_dozing {
                Waiting::No
            } else if is(&[Hidden, HiddenWork]) {
                Waiting::Unknown
            } else {
                Waiting::Yes
            },
            is_relay: is(&[FarShell, FarQuestion, FarWork]),
            is_shell: is(&[Shell, OneKey]),
            asked_for_pastes: is(&[Shell, Repl, Editor, Cbreak, FarShell]),
        };
        let known = Known {
            setting,
            job,
            is_paste_new: is(&[FarShell]),
            unread: self.has_unread_input,
            drained: !self.has_unread_output,
            person_is_typing: self.has_unread_key,
            ..Known::default()
        };
        Evidence {
            known,
            screen: screen.into(),
        }
    }

    /// The line has gone, and this program asks anew.
    fn start(&mut self, program: Program) {
        self.program = program;
        self.job += 1;
        self.line.clear();
        self.has_persons_text = false;
        self.is_dozing = false;
        self.has_unread_input = false;
        self.changes += 1;
    }
}

impl World {
    pub fn new() -> Self {
        let terminal = ModelTerminal {
            program: Program::Shell,
            job: 1,
            reaction: Reaction::Echo,
            line: String::new(),
            has_persons_text: false,
            person_typed_at: None,
            history: String::new(),
            changes: 0,
            is_dozing: false,
            has_unread_input: false,
            has_unread_output: false,
            has_unread_key: false,
            is_private: false,
            driver: None,
            question: 0,
        };
        let mut world = Self {
            guard: Guard::new(HOLD, 0),
            now: Instant::now(),
            terminals: vec![terminal; 3],
            windows: [Trouble::Gone; 2],
            granted: [false; 3],
            reads: BTreeMap::new(),
            requests: BTreeMap::new(),
            unanswered: [None, None],
            closing: None,
            serial: 0,
            released: BTreeMap::new(),
        };
        for index in 0..3 {
            // The second agent owns the second terminal.
            let owner = (index == 1).then(|| caller(1));
            world.terminals[index].driver = owner.as_ref().map(|_| 1);
            world.guard.opened(
                id(index),
                Opening {
                    owner,
                    beside: None,
                },
            );
            world.apply(&Event::Grant { agent: index });
        }
        world.apply(&Event::Window {
            window: 0,
            trouble: Trouble::None,
        });
        world
    }

    pub fn lines_entered(&self) -> usize {
        ["enter", "line"]
            .iter()
            .filter_map(|kind| self.released.get(kind))
            .sum()
    }

    pub fn finish(mut self) -> BTreeMap<&'static str, usize> {
        self.pass(400);
        assert!(self.requests.is_empty(), "a request was never answered");
        self.released
    }

    pub fn apply(&mut self, event: &Event) {
        match *event {
            Event::Read { agent, terminal } => self.read(agent, terminal),
            Event::Ask {
                agent,
                terminal,
                wish,
                reads_first,
            } => self.ask(agent, terminal, wish, reads_first),
            Event::Pass { tenths } => self.pass(tenths),
            Event::Start {
                terminal,
                program,
                prints,
            } => {
                self.terminals[terminal].start(program);
                if prints {
                    self.print(terminal);
                }
            }
            Event::WillReact { terminal, reaction } => self.terminals[terminal].reaction = reaction,
            Event::In { terminal, what } => self.happen(terminal, what),
            Event::Window { window, trouble } => self.change_window(window, trouble),
            Event::Revoke { agent, is_told } => {
                let grantee = caller(agent).agent.into();
                self.granted[agent] = false;
                if is_told {
                    self.guard.revoke(&grantee, None);
                    self.withdraw_where(|request| request.agent == agent);
                } else {
                    self.guard.grants.revoke(&grantee, None);
                }
            }
            Event::Grant { agent } => {
                self.granted[agent] = true;
                for grant in [Grant::Write, Grant::Execute] {
                    self.guard.grant(&caller(agent).agent.into(), grant, &[]);
                }
            }
            Event::Cancel { agent } => {
                for (ticket, _) in self
                    .requests
                    .iter()
                    .filter(|(_, request)| request.agent == agent)
                {
                    self.guard.cancel(*ticket);
                }
                self.withdraw_where(|request| request.agent == agent);
            }
            Event::ScriptCloses { terminal } => self.begin_closing(terminal),
            Event::Stall { suspends: true } => self
                .requests
                .values_mut()
                .for_each(|request| request.has_slept = true),
            Event::Stall { suspends: false } => self.now += Duration::from_secs(3),
        }
        self.take_steps();
    }

    /// From now on nothing may be released for these.
    fn withdraw_where(&mut self, which: impl Fn(&Request) -> bool) {
        for request in self.requests.values_mut().filter(|request| which(request)) {
            request.is_withdrawn = true;
        }
    }

    fn print(&mut self, terminal: usize) {
        self.terminals[terminal].changes += 1;
        self.guard.printed(id(terminal));
    }

    fn person_types(&mut self, index: usize, stroke: Stroke<'_>) {
        let terminal = &mut self.terminals[index];
        self.guard
            .person_typed(id(index), &[stroke], &terminal.evidence().look(), self.now);
        terminal.person_typed_at = Some(self.now);
        terminal.driver = None;
        if let Some(closing) = &mut self.closing {
            closing.is_typed_over |= closing.terminal == index;
        }
        if terminal.evidence().known.setting.canonical {
            self.guard.kernel_received(
                id(index),
                if stroke == Stroke::Enter { b"\r" } else { b"p" },
            );
        }
        if stroke == Stroke::Enter {
            terminal.start(terminal.program);
        } else {
            terminal.line.push('p');
            terminal.has_persons_text = true;
        }
        self.withdraw_where(|request| request.terminal == index);
        self.print(index);
    }

    fn happen(&mut self, index: usize, what: Happening) {
        let terminal = &mut self.terminals[index];
        match what {
            Happening::Prints => self.print(index),
            Happening::WritesUnread => terminal.has_unread_output = true,
            Happening::PersonTypes => self.person_types(index, Stroke::Recall),
            Happening::PersonTypesUnread => terminal.has_unread_key = true,
            Happening::PersonEnters => self.person_types(index, Stroke::Enter),
            Happening::TextAppears
                if terminal.program == Program::Shell && terminal.line.is_empty() =>
            {
                self.guard
                    .observe(id(index), &terminal.evidence(), self.now);
                terminal.line.push('p');
                terminal.has_persons_text = true;
                self.print(index);
            }
            Happening::TextAppears => {}
            Happening::Resized => {
                terminal.changes += 1;
                self.guard.changed(id(index));
            }
            Happening::Private | Happening::Shared => {
                terminal.is_private = matches!(what, Happening::Private);
                self.guard.set_private(id(index), terminal.is_private);
                self.withdraw_where(|request| {
                    request.terminal == index && matches!(what, Happening::Private)
                });
            }
            Happening::SendNow => {
                let _ = self.guard.hurry(id(index), self.now);
                if let Some(closing) = self
                    .closing
                    .as_mut()
                    .filter(|closing| closing.terminal == index)
                {
                    closing.send_now_at = Some(self.now);
                }
                for request in self
                    .requests
                    .values_mut()
                    .filter(|request| request.terminal == index)
                {
                    request.send_now_at = Some(self.now);
                }
            }
            Happening::Dozes => terminal.is_dozing = true,
            Happening::Unread => terminal.has_unread_input = true,
        }
    }

    fn change_window(&mut self, window: usize, trouble: Trouble) {
        self.windows[window] = trouble;
        let (watcher, is_there) = (watcher(window), trouble != Trouble::Gone);
        match watcher.link {
            Some(link) => self.guard.set_watching(link, is_there),
            None if is_there => self.guard.window_attached(watcher.window),
            None => self.guard.window_detached(watcher.window),
        }
        if is_there {
            return;
        }
        self.unanswered[window] = None;
        for request in self.requests.values_mut() {
            request.glimpses[window].clear();
        }
        if self.windows == [Trouble::Gone; 2] {
            let drivers = Vec::from_iter(self.terminals.iter().map(|terminal| terminal.driver));
            self.withdraw_where(|request| drivers[request.terminal] != Some(request.agent));
        }
    }

    fn read(&mut self, agent: usize, index: usize) {
        let (terminal, agent_id) = (&self.terminals[index], caller(agent).agent);
        if self.guard.may_read(&agent_id, id(index)) {
            self.guard
                .observe(id(index), &terminal.evidence(), self.now);
            let read = self.guard.record_read(
                &agent_id,
                id(index),
                &terminal.evidence().known,
                Moment::default(),
            );
            self.reads
                .insert((agent, index), (read.to_string(), terminal.clone()));
        }
    }

    fn ask(&mut self, agent: usize, terminal: usize, wish: Wish, reads_first: bool) {
        if reads_first {
            self.read(agent, terminal);
        }
        self.serial += 1;
        // Now and then it names no read, though it has one.
        let read = self
            .reads
            .get(&(agent, terminal))
            .filter(|_| reads_first || self.serial.is_multiple_of(2))
            .cloned();
        let keys = |names: &[&str]| {
            Input::keys(
                &names
                    .iter()
                    .map(|name| name.to_string())
                    .collect::<Vec<_>>(),
            )
            .unwrap()
        };
        let text = format!("t{}x", self.serial);
        let (input, text) = match wish {
            Wish::Text | Wish::TextAsKeys | Wish::Run => {
                (Input::Text(OneLine::parse(text.clone()).unwrap()), text)
            }
            Wish::Block | Wish::BlockRun => {
                let text = format!("{text}\t{text}");
                (Input::Block(Block::parse(&text).unwrap()), text)
            }
            Wish::Enter => (Input::Enter, String::new()),
            Wish::Keys => (keys(&["q", "y"]), "q y".to_owned()),
            Wish::CtrlC => (keys(&["ctrl-c"]), "ctrl-c".to_owned()),
            Wish::Signal => (Input::Signal(Signal::Interrupt), String::new()),
        };
        let ask = Ask {
            input,
            read_id: read.as_ref().map(|(id, _)| id.clone()),
            is_run: wish.is_run(),
            as_keys: wish == Wish::TextAsKeys,
        };
        let request = Request {
            agent,
            terminal,
            wish,
            text,
            read: read.map(|(_, seen)| seen),
            job_when_asked: self.terminals[terminal].job,
            changes_when_shown: None,
            has_raised_dialog: false,
            logged: Vec::new(),
            glimpses: Default::default(),
            hold: None,
            send_now_at: None,
            began_at: None,
            sent: String::new(),
            first_question: None,
            was_held_again: false,
            is_withdrawn: false,
            has_slept: false,
        };
        if self
            .guard
            .ask(
                Ticket(self.serial),
                &caller(agent),
                id(terminal),
                ask,
                self.now,
            )
            .is_ok()
        {
            self.requests.insert(Ticket(self.serial), request);
        }
    }

    fn pass(&mut self, tenths: u32) {
        for tick in 0..tenths {
            if self.requests.is_empty() && self.closing.is_none() {
                self.now += TICK * (tenths - tick);
                break;
            }
            self.now += TICK;
            self.draw(0);
            self.draw(1);
            self.take_steps();
        }
        // What was on its way arrives.
        for index in 0..self.terminals.len() {
            if std::mem::take(&mut self.terminals[index].has_unread_output) {
                self.print(index);
            }
            if std::mem::take(&mut self.terminals[index].has_unread_key) {
                self.person_types(index, Stroke::Recall);
            }
        }
    }

    /// Sends a window a frame, and has it answer unless it is stalled.
    fn draw(&mut self, window: usize) {
        let (trouble, watcher) = (self.windows[window], watcher(window));
        if trouble == Trouble::Gone
            || trouble == Trouble::Stalled && self.unanswered[window].is_some()
        {
            return;
        }
        let pages = if trouble == Trouble::Narrow { 4 } else { 1 };
        let mut frame = Vec::new();
        for hold in self.guard.holds(self.now) {
            let page = hold
                .pages
                .get(&watcher)
                .copied()
                .filter(|&page| page < pages)
                .unwrap_or(0);
            let drawn = Drawn {
                hold: hold.id,
                page,
                pages,
            };
            let show = |glimpses: &mut Vec<Glimpse>| match trouble {
                Trouble::Covered => glimpses.clear(),
                Trouble::Stalled => {}
                _ => glimpses.push(Glimpse {
                    at: self.now,
                    page,
                    pages,
                    subject: hold.subject.to_owned(),
                }),
            };
            frame.extend((trouble != Trouble::Covered).then_some(drawn));
            if let Some(closing) = self
                .closing
                .as_mut()
                .filter(|_| hold.kind == HoldKind::Close)
            {
                show(&mut closing.glimpses[window]);
                continue;
            }
            let ticket = self
                .guard
                .requests
                .values()
                .find(|request| request.hold() == Some(hold.id))
                .unwrap()
                .ticket;
            let request = self.requests.get_mut(&ticket).unwrap();
            if request.hold.replace(hold.id) != Some(hold.id) {
                request.glimpses = Default::default();
                request.changes_when_shown = Some(self.terminals[request.terminal].changes);
                request.has_raised_dialog = false;
                request.was_held_again = request.first_question.is_some();
                (request.began_at, request.send_now_at) = (None, None);
            }
            show(&mut request.glimpses[window]);
        }
        self.guard.window_drew(watcher, &frame);
        if trouble == Trouble::Stalled {
            self.unanswered[window] = Some(frame);
        } else {
            self.unanswered[window] = None;
            let now = self.now;
            match watcher.link {
                _ if frame.is_empty() => {}
                Some(_) => self
                    .guard
                    .far_window_confirmed(watcher, &frame, Some(now), now),
                None => self.guard.window_confirmed(watcher.window, &frame, now),
            }
        }
    }

    fn authorize_closing(
        &self,
        index: usize,
        shown: Option<ShownClosing>,
    ) -> Result<Permit<Effect>, Refusal> {
        let tabs = vec![vec![id(0), id(1), id(2)]];
        let situation = Situation {
            terminal: Some(id(index)),
            tabs,
            shown,
            ..Situation::default()
        };
        self.guard.authorize(
            &Actor::Script(caller(0)),
            Effect::End(Extent::Pane),
            &situation,
        )
    }

    fn begin_closing(&mut self, terminal: usize) {
        match self.authorize_closing(terminal, None) {
            Ok(_) => verdict::check_closing(self, terminal, None),
            Err(Refusal::MustHold(ids)) if self.closing.is_none() => {
                let held =
                    self.guard
                        .hold_closing(&caller(0).agent, &ids, "close".into(), self.now);
                self.closing = held.ok().map(|held| Closing {
                    held,
                    terminal,
                    glimpses: Default::default(),
                    send_now_at: None,
                    is_typed_over: false,
                });
            }
            Err(_) => {}
        }
    }

    fn go_on_closing(&mut self) {
        let Some(closing) = self.closing.take() else {
            return;
        };
        match self.guard.judge_closing(&closing.held, self.now) {
            ClosingStep::Wait(_) => return self.closing = Some(closing),
            ClosingStep::Dropped(_) => {}
            ClosingStep::Shown(shown) => {
                if self
                    .authorize_closing(closing.terminal, Some(shown))
                    .is_ok()
                {
                    verdict::check_closing(self, closing.terminal, Some(&closing));
                    *self.released.entry("close").or_default() += 1;
                }
            }
        }
        self.guard.withdraw_closing(closing.held);
    }

    fn take_steps(&mut self) {
        self.go_on_closing();
        for ticket in self.requests.keys().copied().collect::<Vec<_>>() {
            while self.take_step(ticket) {}
        }
    }

    /// Says whether to take another at once.
    fn take_step(&mut self, ticket: Ticket) -> bool {
        let mut request = self.requests.remove(&ticket).unwrap();
        let mut evidence = self.terminals[request.terminal].evidence();
        evidence.known.slept = request.has_slept;
        let goes_on = match self.guard.step(ticket, &evidence, self.now) {
            Step::Wait(until) => until.is_some_and(|until| until <= self.now),
            Step::Log(entry) => {
                let terminal = &self.terminals[request.terminal];
                let is_text = entry.kind == HoldKind::Text;
                assert!(
                    !is_text
                        || terminal.program != Program::Password
                        || terminal.driver == Some(request.agent),
                    "a secret was logged"
                );
                request.logged.extend(entry.data);
                self.guard.logged(ticket);
                true
            }
            Step::Send(released) => {
                assert_eq!(released.terminal(), id(request.terminal));
                verdict::check(self, &request, released.piece());
                self.deliver(&mut request, released.piece());
                true
            }
            Step::Done | Step::Stop(_) => {
                self.guard.withdraw(ticket);
                return false;
            }
        };
        self.requests.insert(ticket, request);
        goes_on
    }

    fn deliver(&mut self, request: &mut Request, piece: &Piece) {
        let (kind, typed) = match piece {
            Piece::Paste(text) => ("paste", Some(text.clone())),
            Piece::Typed(text) | Piece::Raw(text) => ("typed", Some(text.clone())),
            Piece::Key(key) => ("key", key.printable().map(String::from)),
            Piece::Line(_) => ("line", None),
            Piece::Enter => ("enter", None),
            Piece::Signal(_) | Piece::FarInterrupt => ("signal", None),
            Piece::Erase(_) => {
                self.terminals[request.terminal].line.clear();
                return self.print(request.terminal);
            }
        };
        *self.released.entry(kind).or_default() += 1;
        if request.hold.is_some() {
            request.began_at.get_or_insert(self.now);
        }
        let (index, terminal) = (request.terminal, &mut self.terminals[request.terminal]);
        request.first_question.get_or_insert(terminal.question);
        for (kind, is_so) in [
            ("own", terminal.driver == Some(request.agent)),
            ("far", !terminal.program.is_known_to_wait()),
        ] {
            *self.released.entry(kind).or_default() += usize::from(is_so);
        }
        if terminal.evidence().known.setting.canonical {
            self.guard
                .kernel_received(id(index), typed.as_deref().unwrap_or("\r").as_bytes());
        }
        let Some(typed) = typed else {
            request.sent.push('\r');
            terminal.start(terminal.program);
            return self.print(index);
        };
        request.sent += &typed;
        terminal.line += &typed;
        let reaction = std::mem::replace(&mut terminal.reaction, Reaction::Echo);
        match reaction {
            Reaction::Echo => {}
            Reaction::Rewrite => terminal.line.insert(0, '\\'),
            Reaction::Dialog => terminal.history += "Delete everything?\n",
            Reaction::Exit => terminal.start(Program::OneKey),
            Reaction::HandOver => terminal.job += 1,
            Reaction::Doze => terminal.is_dozing = true,
            // The kernel gives a line to its program only at Enter.
            Reaction::NextQuestion if terminal.evidence().known.setting.canonical => {}
            Reaction::NextQuestion => {
                terminal.question += 1;
                terminal.line.clear();
                terminal.has_persons_text = false;
            }
        }
        request.has_raised_dialog |= reaction == Reaction::Dialog;
        self.print(index);
    }
}

//! The gate for acts. An act declares its effects, and is carried out only from the `Permit` that
//! `authorize` gives for them.

use std::time::Duration;

use super::access::Denial;
use super::actor::{Actor, Caller, Manner};
use super::{Grantee, Guard, ShownClosing, WindowId};
use crate::protocol::{Code, Error, TerminalId};

/// For this long after a key the person may be about to type the next.
pub(super) const PERSONS_TURN: Duration = Duration::from_secs(2);

/// Which panes an effect reaches, starting from the act's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Pane,
    Tab,
    Workspace,
    OwnedBy(Grantee),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It sends input to the terminal.
    Type,
    /// It starts a program.
    Start,
    /// It ends these panes' programs.
    End(Extent),
    /// The person's next keys go elsewhere.
    TakeKeyboard,
    /// They may go elsewhere, if they were going to one of these panes.
    Displace(Extent),
    /// It opens something in which their next keys could give a command or a grant.
    Prompt,
    /// It takes a window to another workspace.
    Leave,
    /// It takes the terminal's text.
    Read,
    /// It gives agents more power or less delay.
    Widen,
    /// It widens if the terminal is private, and narrows if not.
    TogglePrivacy,
    /// It widens if the terminal's holds wait for the person's key, and narrows if not.
    ToggleConfirm,

    /// It takes raw output, which only the starter of a session may.
    AsStarter,
    /// It does none of those.
    Arrange,
}

pub trait Act {
    fn effects(&self) -> Vec<Effect>;

    /// The terminal that it names, besides the one that it is given in.
    fn other_terminal(&self) -> Option<TerminalId> {
        None
    }
}

impl Act for Effect {
    fn effects(&self) -> Vec<Effect> {
        vec![self.clone()]
    }
}

/// What the guard must be told of the workspace to judge an act.
#[derive(Default)]
pub struct Situation {
    /// The terminal that the act is about.
    pub terminal: Option<TerminalId>,
    /// The terminals of each tab.
    pub tabs: Vec<Vec<TerminalId>>,
    /// The window that it is for.
    pub window: Option<WindowId>,
    /// One for each window. Only a script's act needs them.
    pub keyboards: Vec<Keyboard>,
    /// The hold that the act has been through.
    pub shown: Option<ShownClosing>,
    /// The terminal is at a marked prompt. Only a restore needs that.
    pub is_at_prompt: bool,
}

/// Where a window's keys go.
pub struct Keyboard {
    pub window: WindowId,
    pub terminal: TerminalId,
    /// That terminal asks for a password.
    pub is_secret: bool,
    /// How long ago the person last pressed a key, if they ever have.
    pub idle: Option<Duration>,
}

/// Why there is no permit.
#[derive(Debug)]
pub enum Refusal {
    Denied(Denial),
    /// The person may be in the middle of a word. Ask again after this long.
    NotYet(Duration),
    /// It ends these jobs of the person's, so it must be held first.
    MustHold(Vec<TerminalId>),
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

/// For an actor that cannot wait.
impl From<Refusal> for Denial {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Denied(denial) => denial,
            Refusal::NotYet(_) | Refusal::MustHold(_) => {
                let error = Error::new(Code::PermissionDenied, "the person is typing");
                error.resolve("Try again when they have paused.").into()
            }
        }
    }
}

/// An act that may be carried out now. Only `authorize` makes one.
pub struct Permit<A> {
    act: A,
}

impl<A> Permit<A> {
    pub fn into_act(self) -> A {
        self.act
    }
}

pub(super) fn refuse<T>(why: impl Into<String>) -> Result<T, Denial> {
    Err(Error::new(Code::PermissionDenied, why.into())
        .resolve("Ask the person to do it.")
        .into())
}

pub(super) fn no_pane(id: TerminalId) -> Denial {
    let error = Error::new(Code::InvalidRequest, format!("there is no pane {id}"));
    error
        .resolve("`keyward list` names those that there are.")
        .into()
}

pub(super) const MUST_BE_TYPED: &str =
    "that must be typed: no script, paste or configured key gives an agent more";

impl Manner {
    /// Says why the person cannot have this effect in this manner, whatever the workspace is like.
    pub fn check(self, effect: &Effect) -> Result<(), &'static str> {
        match (effect, self) {
            (Effect::Widen, Self::Indirect | Self::DirectKey) => Err(MUST_BE_TYPED),
            (Effect::Type, Self::DirectKey) => {
                Err("that types into a terminal, so it needs the prefix")
            }
            _ => Ok(()),
        }
    }
}

impl Guard {
    pub fn authorize<A: Act>(
        &self,
        actor: &Actor,
        act: A,
        situation: &Situation,
    ) -> Result<Permit<A>, Refusal> {
        let named = Vec::from_iter(situation.terminal.into_iter().chain(act.other_terminal()));
        let effects = act.effects().into_iter();
        let effects = Vec::from_iter(effects.map(|effect| self.effect_on(effect, &named)));
        let is_nested = situation
            .window
            .is_some_and(|window| !self.holds.is_persons(window));
        if is_nested && effects.contains(&Effect::Leave) {
            refuse("a window inside a keyward terminal reaches no other workspace")?
        }
        match actor {
            Actor::Person(_, manner) => self.check_person(*manner, &effects, &named)?,
            Actor::Script(caller) => self.check_script(caller, &effects, &named, situation)?,
            Actor::Agent(caller) => self.check_agent(caller, &effects, &named)?,
            Actor::Restore if effects == [Effect::Type] && situation.is_at_prompt => {}
            Actor::Restore => refuse("a restore only types, and only at a marked prompt")?,
        }
        Ok(Permit { act })
    }

    /// Switching a protection off widens.
    fn effect_on(&self, effect: Effect, named: &[TerminalId]) -> Effect {
        let mut terminals = named.iter().filter_map(|id| self.terminals.get(id));
        match effect {
            Effect::TogglePrivacy if terminals.any(|terminal| terminal.private) => Effect::Widen,
            Effect::ToggleConfirm if terminals.any(|terminal| terminal.confirms) => Effect::Widen,
            effect => effect,
        }
    }

    fn check_person(
        &self,
        manner: Manner,
        effects: &[Effect],
        named: &[TerminalId],
    ) -> Result<(), Denial> {
        if let Some(id) = named.iter().find(|&&id| !self.has_pane(id)) {
            return Err(no_pane(*id));
        }
        for effect in effects {
            manner.check(effect).or_else(refuse)?;
        }
        Ok(())
    }

    /// An agent acts only on terminals of its own. Its input goes through the arbiter.
    fn check_agent(
        &self,
        caller: &Caller,
        effects: &[Effect],
        named: &[TerminalId],
    ) -> Result<(), Denial> {
        match (effects, named) {
            ([Effect::Start], []) => self.admit_starter(&caller.agent),
            ([Effect::End(Extent::Pane) | Effect::Arrange], &[id]) => {
                self.admit_owner(&caller.agent, id)
            }
            _ => refuse("an agent can only start, resize and close terminals of its own"),
        }
    }
}

//! The gate for acts. An act declares its effects, and is carried out only from the `Permit` that
//! `authorize` gives for them.

use super::access::Denial;
use super::actor::{Actor, Caller, Manner};
use super::{Grantee, Guard};
use crate::protocol::{Code, Error, TerminalId};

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

fn refuse<T>(why: impl Into<String>) -> Result<T, Denial> {
    Err(Error::new(Code::InvalidRequest, why.into()).into())
}

const MUST_BE_TYPED: &str =
    "that must be typed: no script, paste or configured key gives an agent more";
const NEEDS_PREFIX: &str = "that types into a terminal, so it needs the prefix";

impl Manner {
    /// Says why the person cannot have this effect in this manner, whatever the workspace is like.
    pub fn check(self, effect: &Effect) -> Result<(), &'static str> {
        match (effect, self) {
            (Effect::Widen, Self::Indirect | Self::DirectKey) => Err(MUST_BE_TYPED),
            (Effect::Type, Self::DirectKey) => Err(NEEDS_PREFIX),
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
    ) -> Result<Permit<A>, Denial> {
        let effects = act.effects();
        let named = Vec::from_iter(situation.terminal.into_iter().chain(act.other_terminal()));
        match actor {
            Actor::Person(_, manner) => self.check_person(*manner, &effects, &named)?,
            Actor::Script(caller) => self.check_script(caller, &effects, &named, situation)?,
            Actor::Agent(caller) => self.check_agent(caller, &effects, &named)?,
            Actor::Restore if effects == [Effect::Type] => {}
            Actor::Restore => refuse("a restore only types")?,
        }
        Ok(Permit { act })
    }

    fn check_person(
        &self,
        manner: Manner,
        effects: &[Effect],
        named: &[TerminalId],
    ) -> Result<(), Denial> {
        if let Some(id) = named.iter().find(|&&id| !self.has_pane(id)) {
            return refuse(format!("there is no pane {id}"));
        }
        for effect in effects {
            let shares =
                *effect == Effect::TogglePrivacy && named.iter().any(|&id| self.is_private(id));
            let effect = if shares { &Effect::Widen } else { effect };
            manner.check(effect).or_else(refuse)?;
        }
        Ok(())
    }

    fn check_script(
        &self,
        caller: &Caller,
        effects: &[Effect],
        named: &[TerminalId],
        situation: &Situation,
    ) -> Result<(), Denial> {
        // The person may well run `keyward attach` in a private pane.
        let leaves_own =
            |id: TerminalId| caller.runs_in == Some(id) && effects.contains(&Effect::Leave);
        let is_absent =
            |id: TerminalId| !self.has_pane(id) || self.is_private(id) && !leaves_own(id);
        if let Some(id) = named.iter().find(|&&id| is_absent(id)) {
            return refuse(format!("there is no pane {id}"));
        }
        for effect in effects {
            match effect {
                Effect::Type => refuse(NEEDS_PREFIX)?,
                Effect::Widen => refuse(MUST_BE_TYPED)?,
                Effect::Prompt => {
                    refuse("a script cannot open that: the person's next keys there could grant")?
                }
                Effect::End(Extent::Tab) => {
                    let reached = self.reached(&Extent::Tab, named, situation);
                    if reached.into_iter().any(|id| self.is_private(id)) {
                        refuse("a script cannot close this tab; close its panes one by one")?
                    }
                }
                _ => {}
            }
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

    /// The panes that an effect reaches.
    fn reached(
        &self,
        extent: &Extent,
        named: &[TerminalId],
        situation: &Situation,
    ) -> Vec<TerminalId> {
        let is_reached = |id: TerminalId, tab: &[TerminalId]| match extent {
            Extent::Pane => named.contains(&id),
            Extent::Tab => tab.iter().any(|other| named.contains(other)),
            Extent::Workspace => true,
            Extent::OwnedBy(agent) => self
                .owner(id)
                .is_some_and(|owner| agent.includes(&owner.agent)),
        };
        let tabs = situation.tabs.iter();
        tabs.flat_map(|tab| tab.iter().copied().filter(|&id| is_reached(id, tab)))
            .collect()
    }
}

//! What `authorize` lets a script do. A script is not the person: an agent can run one.

use std::time::Duration;

use super::access::anothers;
use super::authority::{MUST_BE_TYPED, PERSONS_TURN, no_pane, refuse};
use super::terminal::Life;
use super::{Audience, Caller, Denial, Effect, Extent, Guard, Keyboard, Refusal, Situation};
use crate::protocol::outline::Tenure;
use crate::protocol::{Grant, TerminalId};

impl Guard {
    pub(super) fn check_script(
        &self,
        caller: &Caller,
        effects: &[Effect],
        named: &[TerminalId],
        situation: &Situation,
    ) -> Result<(), Refusal> {
        let tenure: Tenure = self.tenure(caller.agent.origin);
        if tenure == Tenure::Anothers && !named.is_empty() {
            return Err(anothers().into());
        }
        // The person may well run `keyward attach` in a private pane.
        let leaves_own =
            |id: TerminalId| caller.runs_in == Some(id) && effects.contains(&Effect::Leave);
        let is_absent =
            |id: TerminalId| !self.has_pane(id) || self.is_private(id) && !leaves_own(id);
        if let Some(&id) = named.iter().find(|&&id| is_absent(id)) {
            return Err(no_pane(id).into());
        }
        let (mut ended, mut displaced) = (Vec::new(), Vec::new());
        for effect in effects {
            match effect {
                Effect::Type => {
                    refuse("a script cannot type; use `keyward run`, `write` or `key`")?
                }
                Effect::Widen => refuse(MUST_BE_TYPED)?,
                Effect::Prompt => {
                    refuse("a script opens no prompt, which would take the person's next keys")?
                }
                Effect::AsStarter if tenure != Tenure::Callers => refuse(
                    "that works only in a session that the caller started, until the person has seen it",
                )?,
                Effect::Read => self.check_reader(caller, named)?,
                Effect::End(extent) => ended.extend(self.reached(extent, named, situation)),
                Effect::Displace(extent) => {
                    displaced.extend(self.reached(extent, named, situation))
                }
                Effect::Start
                | Effect::AsStarter
                | Effect::TakeKeyboard
                | Effect::Leave
                | Effect::TogglePrivacy
                | Effect::ToggleConfirm
                | Effect::Arrange => {}
            }
        }
        if ended.iter().any(|&id| self.is_private(id)) {
            refuse("a script cannot end all of those panes; close them one by one")?
        }
        let is_taken = |keyboard: &&Keyboard| {
            let is_own_window = situation.window == Some(keyboard.window);
            is_own_window && effects.contains(&Effect::TakeKeyboard)
                || ended.contains(&keyboard.terminal)
                || displaced.contains(&keyboard.terminal)
        };
        let taken: Vec<&Keyboard> = situation.keyboards.iter().filter(is_taken).collect();
        let pause = self.pause_before_taking(&taken, caller)?;
        ended
            .retain(|&id| self.terminal(id).life == Life::Running && !self.terminal(id).is_scripts);
        match &situation.shown {
            _ if tenure == Tenure::Callers => Ok(()),
            Some(shown) if shown.covers(&ended) => Ok(()),
            _ if !ended.is_empty() && self.holds.is_watched() => Err(Refusal::MustHold(ended)),
            _ if pause.is_zero() => Ok(()),
            _ => Err(Refusal::NotYet(pause)),
        }
    }

    fn check_reader(&self, caller: &Caller, named: &[TerminalId]) -> Result<(), Denial> {
        let is_closed = |id: &&TerminalId| {
            self.disclose(Audience::Script(&caller.agent), **id)
                .is_none()
        };
        named
            .iter()
            .find(is_closed)
            .map_or(Ok(()), |&id| Err(Denial::Lacks(Grant::Read, Some(id))))
    }

    /// How much longer the person must pause before a script takes these keyboards.
    fn pause_before_taking(
        &self,
        taken: &[&Keyboard],
        caller: &Caller,
    ) -> Result<Duration, Denial> {
        let mut pause = Duration::ZERO;
        for keyboard in taken
            .iter()
            .filter(|keyboard| self.holds.is_persons(keyboard.window))
        {
            let terminal = self.terminal(keyboard.terminal);
            // An editor's plugin moves the focus as the person types, and back from a pane that it opened.
            let has_opened_it = terminal.last_typed.is_none()
                && caller
                    .runs_in
                    .is_some_and(|own| terminal.started_from.contains(&own));
            if caller.runs_in == Some(keyboard.terminal) {
                continue;
            } else if terminal.private || keyboard.is_secret {
                refuse("a script cannot take the keyboard from where the person is now")?
            } else if let Some(idle) = keyboard.idle.filter(|_| !has_opened_it) {
                pause = pause.max(PERSONS_TURN.saturating_sub(idle));
            }
        }
        Ok(pause)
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

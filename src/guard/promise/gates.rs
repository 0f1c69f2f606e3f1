//! Every command and every audience, from their declarations, against the words of the manual.

use std::time::Duration;

use crate::guard::*;
use crate::protocol::{AgentId, Grant, TerminalId};
use crate::workspace::command::{Command, describe};

const SHARED: TerminalId = TerminalId(1);
const PRIVATE: TerminalId = TerminalId(2);
const WINDOW: WindowId = WindowId(1);

fn guard() -> Guard {
    let mut guard = Guard::new(Duration::from_secs(5), 0);
    guard.opened(SHARED, Opening::default());
    guard.opened(PRIVATE, Opening::default());
    guard.set_private(PRIVATE, true);
    guard.set_confirms(PRIVATE, true);
    guard.window_attached(WINDOW);
    guard
}

fn caller() -> Caller {
    Caller {
        agent: "a@outside".parse().unwrap(),
        runs_in: None,
    }
}

/// Each command with each of its first choices, and with as many arguments as it will take.
fn every_command() -> Vec<Command> {
    let mut all = Vec::new();
    for declared in describe() {
        let choices = declared.choices.first().cloned().unwrap_or_default();
        let firsts = choices
            .iter()
            .map(String::as_str)
            .chain(["", "1", "a@1", "a@1 read"]);
        let lines = firsts
            .flat_map(|first| ["", "-d"].map(|flag| format!("{} {first} {flag}", declared.name)));
        let commands: Vec<Command> = lines.filter_map(|line| Command::read(&line).ok()).collect();
        assert!(
            !commands.is_empty(),
            "no form of {} was tried",
            declared.name
        );
        all.extend(commands);
    }
    all
}

/// The person's keys go to `keyboard`, and they have just typed.
fn is_permitted(
    actor: &Actor,
    command: &Command,
    terminal: TerminalId,
    keyboard: TerminalId,
) -> bool {
    let situation = Situation {
        terminal: Some(terminal),
        tabs: vec![vec![SHARED], vec![PRIVATE]],
        window: Some(WINDOW),
        keyboards: vec![Keyboard {
            window: WINDOW,
            terminal: keyboard,
            is_secret: false,
            idle: Some(Duration::ZERO),
        }],
        ..Situation::default()
    };
    guard()
        .authorize(actor, command.clone(), &situation)
        .is_ok()
}

#[test]
fn each_actor_gets_a_permit_only_for_the_effects_that_it_may_have() {
    let person = |manner: Manner| Actor::Person(Person::imagined(WINDOW), manner);
    for command in every_command() {
        let effects = command.effects();
        let permits = |actor: Actor, terminal| is_permitted(&actor, &command, terminal, SHARED);
        let widens = effects.contains(&Effect::Widen);
        let types = effects.contains(&Effect::Type);
        let shares =
            effects.contains(&Effect::TogglePrivacy) || effects.contains(&Effect::ToggleConfirm);
        // Nobody owns a terminal here, so closing an agent's ends nothing.
        let is_harmless = |effect: &Effect| {
            matches!(
                effect,
                Effect::Arrange
                    | Effect::Start
                    | Effect::TogglePrivacy
                    | Effect::ToggleConfirm
                    | Effect::End(Extent::OwnedBy(_))
            )
        };
        let found = [
            permits(person(Manner::Typed), PRIVATE),
            permits(person(Manner::Indirect), PRIVATE),
            permits(person(Manner::DirectKey), SHARED),
            permits(Actor::Script(caller()), SHARED),
            permits(Actor::Script(caller()), PRIVATE),
            permits(Actor::Agent(caller()), SHARED),
            permits(Actor::Restore, SHARED),
        ];
        let expected = [
            true,
            !widens && !shares,
            !widens && !types,
            effects.iter().all(is_harmless),
            false,
            false,
            false,
        ];
        assert_eq!(found, expected, "{command:?}");
        let takes_keys = effects.contains(&Effect::TakeKeyboard);
        assert!(
            !takes_keys || !is_permitted(&Actor::Script(caller()), &command, SHARED, PRIVATE),
            "{command:?}"
        );
    }
}

#[test]
fn each_audience_gets_no_more_than_its_due() {
    let mut guard = guard();
    let (reader, stranger): (AgentId, AgentId) = (caller().agent, "b@outside".parse().unwrap());
    guard.grant(&reader.clone().into(), Grant::Read, &[]);
    let (whole, masked) = (Some("API_TOKEN=hunter2hunter2"), Some("API_TOKEN=[masked]"));
    let mut next = Some(Audience::Window);
    while let Some(audience) = next {
        // What it gets of a shared terminal, an unmasked one and a private one. Each arm names the
        // next, so a new audience does not compile until it is tried.
        let expected;
        (expected, next) = match audience {
            Audience::Window => ([whole; 3], Some(Audience::NestedWindow)),
            Audience::NestedWindow => ([None; 3], Some(Audience::Agent(&stranger))),
            Audience::Agent(agent) if *agent == stranger => {
                ([None; 3], Some(Audience::Script(&stranger)))
            }
            Audience::Script(agent) if *agent == stranger => {
                ([None; 3], Some(Audience::Agent(&reader)))
            }
            Audience::Agent(_) => ([masked, whole, None], Some(Audience::Script(&reader))),
            Audience::Script(_) => ([masked, whole, None], Some(Audience::Desktop)),
            Audience::Desktop => ([masked, masked, None], Some(Audience::Log)),
            Audience::Log => ([masked, masked, None], Some(Audience::Disk)),
            Audience::Disk => ([masked, masked, None], None),
        };
        for ((id, is_unmasked), expected) in [(SHARED, false), (SHARED, true), (PRIVATE, true)]
            .into_iter()
            .zip(expected)
        {
            guard.set_unmasked(id, is_unmasked);
            let disclosure = guard.disclose(audience, id);
            let text = disclosure.map(|disclosure| disclosure.text(whole.unwrap()));
            assert_eq!(text.as_deref(), expected, "{audience:?}");
            assert!(disclosure.is_none_or(|disclosure| !disclosure.is_raw()));
        }
    }
}

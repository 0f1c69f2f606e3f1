//! The promise as a model. `world` plays programs, windows, agents, scripts and the person, and keeps its
//! own record of what really happened. `verdict` holds each release against that record and the
//! words of the promise, and knows nothing of how the guard decides.

mod far;
mod gates;
mod verdict;
mod world;

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use world::{Event, Program, Reaction, Trouble, Wish, World};

fn event() -> impl Strategy<Value = Event> {
    use Program::*;
    let (agent, terminal, window) = (|| 0..3usize, || 0..3usize, || 0..2usize);
    let wishes = [
        Wish::Text,
        Wish::TextAsKeys,
        Wish::Run,
        Wish::Run,
        Wish::Block,
        Wish::BlockRun,
        Wish::Enter,
        Wish::Keys,
        Wish::CtrlC,
        Wish::Signal,
    ];
    let programs = [
        Shell,
        Shell,
        Repl,
        Editor,
        OneKey,
        LeftOver,
        Canonical,
        Canonical,
        Canonical,
        Sleeping,
        Cbreak,
        Password,
        FarShell,
        FarQuestion,
        FarQuestion,
        FarWork,
        Hidden,
        HiddenWork,
    ];
    let reactions = [
        Reaction::Echo,
        Reaction::Rewrite,
        Reaction::Dialog,
        Reaction::Exit,
        Reaction::HandOver,
        Reaction::Doze,
        Reaction::NextQuestion,
    ];
    let troubles = [
        Trouble::None,
        Trouble::None,
        Trouble::Stalled,
        Trouble::Covered,
        Trouble::Narrow,
        Trouble::Gone,
    ];
    let read = (agent(), terminal()).prop_map(|(agent, terminal)| Event::Read { agent, terminal });
    let ask = (
        agent(),
        terminal(),
        select(wishes.to_vec()),
        prop::bool::weighted(0.8),
    );
    let ask = ask.prop_map(|(agent, terminal, wish, reads_first)| Event::Ask {
        agent,
        terminal,
        wish,
        reads_first,
    });
    let pass = select(vec![1, 3, 9, 12, 25, 48, 60, 75]).prop_map(|tenths| Event::Pass { tenths });
    let start = (terminal(), select(programs.to_vec()), any::<bool>());
    let start = start.prop_map(|(terminal, program, prints)| Event::Start {
        terminal,
        program,
        prints,
    });
    let react = (terminal(), select(reactions.to_vec()))
        .prop_map(|(terminal, reaction)| Event::WillReact { terminal, reaction });
    let trouble = (window(), select(troubles.to_vec()))
        .prop_map(|(window, trouble)| Event::Window { window, trouble });
    let happen = (terminal(), select(world::HAPPENINGS.to_vec()))
        .prop_map(|(terminal, what)| Event::In { terminal, what });
    prop_oneof![
            6 => read,
            16 => ask,
            20 => pass,
            5 => start,
            2 => react,
            3 => trouble,
            12 => happen,
            1 => (agent(), any::<bool>()).prop_map(|(agent, is_told)| Event::Revoke { agent, is_told }),
            2 => agent().prop_map(|agent| Event::Grant { agent }),
            1 => agent().prop_map(|agent| Event::Cancel { agent }),
    2 => terminal().prop_map(|terminal| Event::ScriptCloses { terminal }),
            1 => any::<bool>().prop_map(|suspends| Event::Stall { suspends }),
        ]
}

/// Plays the events, lets all that is pending run its course, and counts the releases of each kind.
fn play(events: &[Event]) -> BTreeMap<&'static str, usize> {
    let mut world = World::new();
    for event in events {
        world.apply(event);
    }
    world.finish()
}

#[test]
fn nothing_is_released_that_the_promise_forbids() {
    let config = Config {
        cases: 5000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    };
    let released = std::cell::RefCell::new(BTreeMap::<&str, usize>::new());
    let result = TestRunner::new(config).run(&prop::collection::vec(event(), 1..50), |events| {
        for (kind, count) in play(&events) {
            *released.borrow_mut().entry(kind).or_default() += count;
        }
        Ok(())
    });
    result.unwrap();
    // A guard that sent nothing would keep the promise too.
    let released = released.into_inner();
    for kind in [
        "paste", "typed", "line", "enter", "key", "signal", "own", "far", "close",
    ] {
        assert!(
            released.get(kind).is_some_and(|&count| count > 50),
            "{released:?}"
        );
    }
}

#[test]
fn undisturbed_a_run_costs_one_hold_where_the_job_is_known_to_wait_and_two_elsewhere() {
    let unseen = [Program::FarQuestion, Program::Hidden];
    let known = [
        Program::Shell,
        Program::Repl,
        Program::Editor,
        Program::OneKey,
        Program::LeftOver,
        Program::Canonical,
        Program::FarShell,
    ];
    for program in known.into_iter().chain(unseen) {
        let mut world = World::new();
        world.apply(&Event::Start {
            terminal: 0,
            program,
            prints: true,
        });
        world.apply(&Event::Ask {
            agent: 0,
            terminal: 0,
            wish: Wish::Run,
            reads_first: true,
        });
        let holds = 1 + u32::from(unseen.contains(&program));
        world.apply(&Event::Pass {
            tenths: 50 * holds - 1,
        });
        assert_eq!(world.lines_entered(), 0, "{program:?}");
        world.apply(&Event::Pass { tenths: 30 });
        assert_eq!(world.lines_entered(), 1, "{program:?}");
    }
}

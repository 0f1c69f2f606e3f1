//! Property tests of the arbiter and the queue against the promise itself.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::protocol::TerminalId;

const HOLD: Duration = Duration::from_secs(5);
const TERMINAL: TerminalId = TerminalId(1);

#[derive(Clone, Debug)]
enum Event {
    Read,
    /// Asks for Enter on the read that is this many reads old.
    Ask(usize),
    Pass(u64),
    /// A change, and whether the arbiter is told of it at once.
    Change(u8, bool),
    Cancel,
    Window(bool),
    Unread(bool),
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        4 => Just(Event::Read),
        4 => (0..2usize).prop_map(Event::Ask),
        9 => prop::sample::select(vec![1, 999, 2500, 4999, 5000, 7000]).prop_map(Event::Pass),
        2 => (0..8u8, any::<bool>()).prop_map(|(what, told)| Event::Change(what, told)),
        1 => Just(Event::Cancel),
        1 => prop::bool::weighted(0.7).prop_map(Event::Window),
        1 => prop::bool::weighted(0.3).prop_map(Event::Unread),
    ]
}

fn quiet() -> Snapshot {
    let stamp = Stamp {
        echo: true,
        paste: true,
        ..Stamp::default()
    };
    Snapshot {
        stamp,
        waiting: Waiting::Yes,
        stopped: false,
        relayed: false,
        unread: false,
        person_draft: false,
    }
}

fn change(stamp: &mut Stamp, what: u8) -> Option<Disturbance> {
    let (counter, disturbance) = match what {
        0 | 1 => (&mut stamp.outputs, Disturbance::Output),
        2 | 3 => (&mut stamp.person_inputs, Disturbance::Typed),
        4 => (
            &mut stamp.agent_inputs,
            Disturbance::AgentInput(Ticket(u64::MAX)),
        ),
        5 => (&mut stamp.resizes, Disturbance::Resized),
        _ => {
            stamp.job += 1;
            stamp.canonical ^= what == 6;
            return None;
        }
    };
    *counter += 1;
    Some(disturbance)
}

/// Plays `events` and checks the promise. Gives the number of Enters sent.
fn play(events: &[Event]) -> usize {
    let (mut arbiter, mut seen, mut now, mut shown) =
        (Arbiter::default(), quiet(), Instant::now(), true);
    // The test's own record: how many changes there have been, and how many each read had seen.
    let (mut changes, mut reads, mut sent) = (0, vec![(seen.stamp, 0)], 0);
    let mut pending: BTreeMap<Ticket, (Instant, usize)> = BTreeMap::new();
    for (number, event) in events.iter().chain([&Event::Pass(5000)]).enumerate() {
        let mut dropped = None;
        match *event {
            Event::Read => reads.push((seen.stamp, changes)),
            Event::Ask(age) => {
                let (ticket, (stamp, changes_at_read)) = (
                    Ticket(number as u64),
                    reads[reads.len().saturating_sub(age + 1)],
                );
                match Arbiter::route(&Input::Enter, Some(&stamp), &seen).unwrap() {
                    Route::AtOnce(_) => panic!("an Enter skipped its hold"),
                    Route::Held
                        if arbiter
                            .reserve(ticket, &"a@outside".parse().unwrap(), TERMINAL)
                            .is_ok() =>
                    {
                        arbiter.hold(ticket, Input::Enter, &seen, now, HOLD);
                        pending.insert(ticket, (now, changes_at_read));
                    }
                    Route::Held => {
                        assert!(!pending.is_empty(), "refused a hold on a free terminal")
                    }
                    Route::Refused(_) => assert!(
                        changes_at_read != changes || seen.unread,
                        "refused a fresh read"
                    ),
                }
            }
            Event::Pass(milliseconds) => now += Duration::from_millis(milliseconds),
            Event::Change(what, told) => {
                changes += 1;
                let disturbance = change(&mut seen.stamp, what).filter(|_| told);
                dropped = disturbance
                    .and_then(|cause| arbiter.disturb(TERMINAL, cause))
                    .map(|(ticket, _)| ticket);
                assert_eq!(
                    dropped.is_some(),
                    disturbance.is_some() && !pending.is_empty()
                );
            }
            Event::Cancel => dropped = pending.keys().next().copied(),
            Event::Window(live) => shown = live,
            Event::Unread(unread) => seen.unread = unread,
        }
        if let Some(ticket) = dropped {
            arbiter.withdraw(ticket);
            assert!(pending.remove(&ticket).is_some(), "answered twice");
        }
        assert!(pending.len() <= 1);
        // Judging tickets that were answered long ago must release nothing.
        for ticket in (0..=number as u64).map(Ticket) {
            let verdict = arbiter.judge(ticket, now, &seen, shown);
            let deserved = pending
                .get(&ticket)
                .is_some_and(|&(asked, changes_at_read)| {
                    let on_time = (HOLD..=HOLD + Duration::from_secs(1)).contains(&(now - asked));
                    on_time && changes_at_read == changes && shown && !seen.unread
                });
            assert_eq!(matches!(verdict, Verdict::Send(_)), deserved);
            if deserved {
                (sent, changes) = (sent + 1, changes + 1);
                seen.stamp.agent_inputs += 1;
            }
            if !matches!(verdict, Verdict::NotYet) {
                arbiter.withdraw(ticket);
                pending.remove(&ticket);
            }
        }
    }
    assert!(pending.is_empty(), "a request was never answered");
    sent
}

#[test]
fn one_read_sends_one_enter() {
    assert_eq!(
        play(&[
            Event::Ask(0),
            Event::Pass(5000),
            Event::Ask(0),
            Event::Pass(5000)
        ]),
        1
    );
}

#[test]
fn the_person_can_hurry_a_hold_only_after_a_second() {
    let (mut arbiter, start) = (Arbiter::default(), Instant::now());
    arbiter
        .reserve(Ticket(1), &"a@1".parse().unwrap(), TERMINAL)
        .unwrap();
    arbiter.hold(Ticket(1), Input::Enter, &quiet(), start, HOLD);
    assert_eq!(
        arbiter.hurry(TERMINAL, start + Duration::from_millis(999)),
        None
    );
    let now = start + Duration::from_secs(1);
    assert_eq!(arbiter.hurry(TERMINAL, now), Some(Ticket(1)));
    assert!(matches!(
        arbiter.judge(Ticket(1), now, &quiet(), true),
        Verdict::Send(_)
    ));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_enter_goes_in_exactly_when_the_promise_says(events in prop::collection::vec(event(), 1..80)) {
        play(&events);
    }

    #[test]
    fn texts_begin_once_in_order_and_never_onto_unread_input(steps in prop::collection::vec((0..4u8, any::<bool>()), 1..200)) {
        let (mut queue, mut now) = (Queue::default(), Instant::now());
        let (mut waiting, mut last_begun) = (Vec::new(), None);
        for (number, (step, blocked)) in steps.into_iter().enumerate() {
            let ticket = Ticket(number as u64);
            match step {
                0 | 1 if queue.join(ticket, false).is_ok() => waiting.push(ticket),
                0 | 1 => prop_assert_eq!(waiting.len(), 16),
                2 if blocked => prop_assert!(waiting.pop().is_none_or(|cancelled| queue.leave(cancelled))),
                _ => {
                    now += Duration::from_secs(2);
                    for ticket in waiting.clone().into_iter().rev() {
                        let turn = queue.turn(ticket, blocked, now);
                        if turn == Turn::Begin {
                            prop_assert!(!blocked && last_begun.replace(ticket) < Some(ticket));
                        }
                        if matches!(turn, Turn::Begin | Turn::Expired) {
                            prop_assert!(waiting.remove(0) == ticket && queue.leave(ticket) && !queue.leave(ticket));
                        }
                    }
                }
            }
        }
        prop_assert_eq!(queue.tickets().collect::<Vec<_>>(), waiting);
    }
}

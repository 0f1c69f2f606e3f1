//! A window on another workspace, whose keys this one cannot read for itself.

use std::time::{Duration, Instant};

use crate::guard::*;
use crate::protocol::TerminalId;

const LINK: LinkId = LinkId(1);

/// Whether a hold of five seconds is released at 5.1 s, after answers every 100 ms until `last` that
/// were each for a frame of `delay` before, by this link. All are in milliseconds.
fn is_released(link: LinkId, delay: u64, last: u64, has_own_window: bool) -> bool {
    let (mut guard, id) = (Guard::new(Duration::from_secs(5), 0), TerminalId(1));
    let began = Instant::now() + Duration::from_secs(9);
    let at = |millis: u64| began + Duration::from_millis(millis);
    guard.opened(id, Opening::default());
    guard.set_watching(LINK, true);
    let script = "a@outside".parse().unwrap();
    let closing = guard
        .hold_closing(&script, &[id], "close".into(), began)
        .unwrap();
    let drawn = Drawn {
        hold: guard.holds(began)[0].id,
        page: 0,
        pages: 1,
    };
    for now in (0..=last).step_by(100).map(at) {
        let asked = now - Duration::from_millis(delay);
        guard.far_window_confirmed(
            Watcher {
                link: Some(link),
                window: WindowId(1),
            },
            &[drawn],
            Some(asked),
            now,
        );
    }
    if has_own_window {
        guard.window_attached(WindowId(2));
        for now in (0..=5100).step_by(100).map(at) {
            guard.window_confirmed(WindowId(2), &[drawn], now);
        }
    }
    matches!(
        guard.judge_closing(&closing, at(5100)),
        ClosingStep::Shown(_)
    )
}

#[test]
fn only_an_answer_that_was_asked_for_after_its_end_releases_a_hold() {
    assert!(is_released(LINK, 0, 5000, false));
    assert!(is_released(LINK, 100, 5100, false));
    assert!(
        !is_released(LINK, 0, 4900, false),
        "a drop key may be on its way"
    );
    assert!(!is_released(LINK, 200, 5100, false));
    assert!(!is_released(LINK, 1500, 5100, false));
    assert!(
        !is_released(LinkId(2), 0, 5100, false),
        "the person is not there"
    );
}

#[test]
fn no_other_window_releases_a_hold_that_a_stalled_workspace_still_shows() {
    assert!(is_released(LINK, 0, 5100, true));
    assert!(!is_released(LINK, 0, 1000, true));
}

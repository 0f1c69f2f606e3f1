//! The stand-in for tmux: its command line, and each word as a format, a target, keys and a capture.
//! Words are parted by NUL.

#![no_main]

use std::cell::LazyCell;
use std::rc::Rc;

use keyward::geometry::{Area, Size};
use keyward::guard::{Input, OneLine};
use keyward::paths::Home;
use keyward::protocol::TerminalId;
use keyward::protocol::outline::{Job, Jobs, Keep, Life, Outline, Pane, Recency, ShortIds, Identity, Tab};
use keyward::text;
use keyward::stand_in::capture::Span;
use keyward::stand_in::keys::{self, Step};
use keyward::stand_in::line::{self, Call, CommandLine};
use keyward::stand_in::session::{Place, Session};
use keyward::stand_in::target::{Finder, Level};
use keyward::stand_in::{options, variables};
use libfuzzer_sys::fuzz_target;

/// Every name in the sessions, so that a value which was expanded again would show.
const NAME: &str = "n\x1b#(x)";
const SIZE: Size = Size::new(9, 3);

fuzz_target!(|text: &str| {
    let words: Vec<String> = text.split('\0').map(str::to_owned).collect();
    let sessions: [Rc<Session>; 2] = [session("own", 7), session("other", 8)];
    let finder = Finder {
        sessions: &sessions,
        current: Some(Place::of_session(&sessions[0])),
    };
    match CommandLine::read(&words) {
        Ok(line) => line.calls.iter().for_each(check_call),
        Err(why) => assert_is_text(&why),
    }
    for word in words.iter().take(8) {
        check_word(word, &finder);
    }
});

fn check_call(call: &Call) {
    assert!(call.declaration.arguments.contains(&call.arguments.len()));
    for is_literal in [false, true] {
        check_steps(keys::plan_keys(&call.arguments, is_literal));
    }
    if let Ok(span) = Span::of(&call.flags) {
        let history: String = call.arguments.join("\n");
        let captured: String = span.capture(call.argument(0).unwrap_or(""), Some(&history), SIZE);
        assert!(!captured.is_empty());
    }
}

fn check_word(word: &str, finder: &Finder<'_>) {
    let place: Place = Place::of_session(&finder.sessions[0]);
    match variables::expand(word, &place) {
        Ok(expanded) => assert!(word.contains('\x1b') || !expanded.contains('\x1b')),
        Err(why) => assert_is_text(&why),
    }
    for level in [Level::Session, Level::Window, Level::Pane] {
        match finder.find(word, level) {
            Ok(found) => check_id(&found, finder),
            Err(why) => assert_is_text(&why),
        }
    }
    match line::read_script(word) {
        Ok(calls) => calls.iter().for_each(check_call),
        Err(why) => assert_is_text(&why),
    }
    for takes_pastes in [false, true] {
        check_steps(keys::plan_paste(word, false, takes_pastes));
    }
    let _ = options::check_setting(word, Some(word), Some(&place));
}

/// The id that is printed for a pane finds that pane again.
fn check_id(found: &Place, finder: &Finder<'_>) {
    let id: String = variables::expand("#D", found).unwrap();
    let again: Place = finder.find(&id, Level::Pane).unwrap();
    assert_eq!(again.session().name, found.session().name);
    assert_eq!(again.terminal(), found.terminal());
}

/// The guard refuses no step for its form, which would leave a call half sent.
fn check_steps(planned: Result<Vec<Step>, String>) {
    for step in planned.unwrap_or_default() {
        match step {
            Step::Line(text) if text.is_empty() => {}
            Step::Line(text) | Step::Text(text) => assert!(OneLine::parse(text).is_ok()),
            Step::Keys(names) => assert!(Input::keys(&names).is_ok(), "{names:?}"),
            Step::Block(..) | Step::Raw(_) => {}
        }
    }
}

fn assert_is_text(message: &str) {
    assert!(!message.chars().any(text::is_forbidden), "{message:?}");
}

fn session(name: &str, pid: u32) -> Rc<Session> {
    let recencies: [Recency; 2] = [Recency::Current, Recency::Last];
    let pane = |tab: u16, index: u16| Pane {
        id: TerminalId((2 * tab + index + 1).into()),
        area: Area {
            left: 5 * index,
            top: 0,
            width: 4,
            height: SIZE.rows,
        },
        recency: recencies[usize::from(index)],
        title: Some(NAME.into()),
        keep: Keep::Never,
        life: Life::Exited { code: None },
        screen: None,
    };
    let tab = |number: u16| Tab {
        id: (number + 1).into(),
        number,
        name: (number == 0).then(|| NAME.to_owned()),
        size: SIZE,
        recency: recencies[usize::from(number)],
        panes: vec![pane(number, 0), pane(number, 1)],
        ..Tab::default()
    };
    let job = Job {
        program: format!("{NAME}2"),
        folder: NAME.into(),
        tty: None,
    };
    let jobs: Jobs = (1..=4).map(|id| (TerminalId(id), job.clone())).collect();
    Rc::new(Session {
        jobs: LazyCell::new(Box::new(|| jobs)),
        home: Home {
            name: name.into(),
            folder: name.into(),
        },
        name: name.into(),
        short_ids: ShortIds::OfProcess(7),
        outline: Outline {
            identity: Identity {
                pid,
                ..Identity::default()
            },
            tabs: vec![tab(0), tab(1)],
            ..Outline::default()
        },
    })
}

//! Status reports and notifications, beside a model of the rules in `docs/reference/reports.md`.
//! Each line is a step. In it, `{text}` stands for that text in base64 and `~` for 1,000 bytes.
#![no_main]

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use keyward::geometry::Size;
use keyward::protocol::status::{Blocker, State, Status};
use keyward::term::{Event, Reading, Term};
use keyward::text::is_forbidden;

const MAX_BYTES: usize = 4096;
const MAX_RECORDS: usize = 256;
const MOST_URGENT_FIRST: [(&str, State); 5] = [
    ("blocked", State::Blocked),
    ("error", State::Error),
    ("done", State::Done),
    ("working", State::Working),
    ("idle", State::Idle),
];

/// Each record with its id, the latest last.
#[derive(Default)]
struct Model(Vec<(String, Status)>);

fn value<'a>(report: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = report.split(':').filter_map(|pair| pair.split_once('='));
    pairs.rfind(|pair| pair.0 == key).map(|pair| pair.1)
}

fn status_of(report: &str) -> Option<Status> {
    let mut words: Vec<String> = Vec::new();
    for encoded in ["title", "msg"].iter().filter_map(|key| value(report, key)) {
        let bytes = BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
        words.push(String::from_utf8(bytes.ok()?).ok()?);
    }
    words.retain(|word| !word.is_empty());
    let (name, message) = (value(report, "state")?, words.join(": "));
    let progress = value(report, "progress").and_then(|number| number.parse().ok());
    let status = Status {
        state: MOST_URGENT_FIRST.iter().find(|known| known.0 == name)?.1,
        kind: match value(report, "kind") {
            Some("permission") => Some(Blocker::Permission),
            Some("question") => Some(Blocker::Question),
            Some("auth") => Some(Blocker::Auth),
            _ => None,
        },
        message: (!message.is_empty()).then(|| message.clone()),
        progress: progress.filter(|percent| *percent <= 100),
        app: value(report, "app").map(str::to_owned),
    };
    (!message.contains(is_forbidden)).then_some(status)
}

impl Model {
    fn take(&mut self, report: &str) {
        let is_too_long: bool = report.len() > MAX_BYTES || report.matches(';').count() >= 14;
        if is_too_long || report.contains(is_forbidden) || value(report, "id") == Some("") {
            return;
        }
        let id: &str = value(report, "id").unwrap_or_default();
        if value(report, "state") == Some("clear") {
            self.clear(id);
        } else if let Some(status) = status_of(report) {
            self.0.retain(|(old, _)| old != id);
            self.0.push((id.to_owned(), status));
            self.0.drain(..self.0.len().saturating_sub(MAX_RECORDS));
        }
    }

    fn clear(&mut self, id: &str) {
        let below = format!("{id}/");
        self.0
            .retain(|(old, _)| !(id.is_empty() || old == id || old.starts_with(&below)));
    }

    fn keep(&mut self, outcomes: bool) {
        self.0
            .retain(|(_, status)| matches!(status.state, State::Done | State::Error) == outcomes);
    }

    fn most_urgent(&self) -> Option<&(String, Status)> {
        let latest = |state: State| self.0.iter().rfind(|record| record.1.state == state);
        MOST_URGENT_FIRST.iter().find_map(|known| latest(known.1))
    }
}

fn expand(step: &[u8]) -> String {
    let text: String = String::from_utf8_lossy(step).replacen('~', &"QUFB".repeat(250), 12);
    let mut expanded = String::new();
    for (index, part) in text.split(['{', '}']).enumerate() {
        match index % 2 {
            0 => expanded += part,
            _ => expanded += &BASE64_STANDARD.encode(part),
        }
    }
    // These would end the string, or be passed over in it.
    expanded.replace(|c: char| c < ' ', "")
}

/// Sends a command in two pieces, so that a reply to it must come between two others.
fn send(term: &mut Term, command: &str, cut: u8) {
    let terminator: &str = ["\x07", "\x1b\\"][usize::from(cut % 2)];
    let output = format!("\x1b[5n\x1b]{command}{terminator}\x1b[5n");
    let (first, second) = output.split_at(output.floor_char_boundary(cut.into()));
    term.feed(first);
    term.feed(second);
    let answer: String = match command {
        "7501;?" => format!("\x1b]{command}{terminator}"),
        _ => String::new(),
    };
    assert_eq!(
        term.take_replies(),
        format!("\x1b[0n{answer}\x1b[0n").as_bytes()
    );
}

fn report(term: &mut Term, model: &mut Model, report: &str, cut: u8) {
    send(term, &format!("7501;{report}"), cut);
    model.take(report);
}

fn check(term: &mut Term, model: &Model) {
    let expected: Option<&Status> = model.most_urgent().map(|record| &record.1);
    assert_eq!(term.reports.most_urgent(), expected);
    if let Some(status) = term.reports.progress() {
        assert!(status.state == State::Working && status.progress <= Some(100));
    }
    for event in term.take_events() {
        match event {
            Event::Notification(text) => assert!(text.len() <= 256 && !text.contains(is_forbidden)),
            other => assert_eq!(other, Event::Reported),
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut term, mut model) = (Term::new(Size::new(20, 2), 0), Model::default());
    let mut has_flooded = false;
    for step in data.split(|&byte| byte == b'\n') {
        let [kind, cut, ref rest @ ..] = *step else {
            continue;
        };
        let text: String = expand(rest);
        match kind {
            b'9' => send(&mut term, &format!("9;{text}"), cut),
            b'k' => send(&mut term, &format!("99;{text}"), cut),
            b'7' => send(&mut term, &format!("777;{text}"), cut),
            b'$' => {
                send(&mut term, "133;A", cut);
                model.keep(true);
                assert!(term.reports.progress().is_none());
            }
            b't' => {
                term.reports.dismiss_outcomes();
                model.keep(false);
            }
            b'*' if !std::mem::replace(&mut has_flooded, true) => {
                for id in 0..=cut {
                    report(&mut term, &mut model, &format!("state=idle:id=a/{id}"), 0);
                }
            }
            _ => report(&mut term, &mut model, &text, cut),
        }
        check(&mut term, &model);
    }
    // Only the most urgent record shows, so the rest are compared by clearing it.
    while let Some((id, _)) = model.most_urgent().cloned() {
        term.reports.clear(&id);
        model.clear(&id);
        check(&mut term, &model);
    }
    assert_eq!(term.read_screen(Reading::WHOLE).text, "");
});

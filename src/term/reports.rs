//! What programs say of themselves: status reports (OSC 7501), progress (OSC 9;4), and kitty's
//! notifications (OSC 99).

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use clap::ValueEnum;

use super::state::format;
use super::{Event, Term, osc};
use crate::protocol::status::{Blocker, State, Status};
use crate::text;

const MAX_RECORDS: usize = 256;

struct Record {
    /// A path such as `build/test`. The empty one is above all others.
    id: String,
    status: Status,
}

#[derive(Default)]
pub struct Reports {
    /// The latest last.
    records: Vec<Record>,
    progress: Option<Status>,
    /// The parts of a notification that has more to come.
    notification: String,
}

impl Reports {
    /// The most urgent record, and of those the latest.
    pub fn most_urgent(&self) -> Option<&Status> {
        let all = self.records.iter().map(|record| &record.status);
        all.max_by_key(|status| status.state)
    }

    pub fn progress(&self) -> Option<&Status> {
        self.progress.as_ref()
    }

    pub fn set(&mut self, id: &str, status: Status) {
        self.records.retain(|record| record.id != id);
        if self.records.len() == MAX_RECORDS {
            self.records.remove(0);
        }
        let id = id.to_owned();
        self.records.push(Record { id, status });
    }

    /// Removes a record and those under it.
    pub fn clear(&mut self, id: &str) {
        let is_under = |record: &Record| {
            let rest = record.id.strip_prefix(id);
            id.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.records.retain(|record| !is_under(record));
    }

    /// The program that reported has gone, so only how its work ended still holds.
    pub fn end_job(&mut self) {
        self.records
            .retain(|record| record.status.state.is_outcome());
        self.progress = None;
    }

    pub fn dismiss_outcomes(&mut self) {
        self.records
            .retain(|record| !record.status.state.is_outcome());
    }
}

impl From<&Reports> for format::Reports {
    fn from(reports: &Reports) -> Self {
        let record = |record: &Record| format::Record {
            id: record.id.clone(),
            status: record.status.clone(),
        };
        Self {
            records: reports.records.iter().map(record).collect(),
            progress: reports.progress.clone(),
            notification: reports.notification.clone(),
        }
    }
}

impl From<format::Reports> for Reports {
    fn from(stored: format::Reports) -> Self {
        let status = |status: Status| Status {
            progress: status.progress.map(|percent| percent.min(100)),
            ..status
        };
        let record = |stored: format::Record| Record {
            id: stored.id,
            status: status(stored.status),
        };
        Self {
            records: stored
                .records
                .into_iter()
                .take(MAX_RECORDS)
                .map(record)
                .collect(),
            progress: stored.progress.map(status),
            notification: stored.notification,
        }
    }
}

fn field<'a>(pairs: &'a str, name: &str) -> Option<&'a str> {
    osc::value_of(pairs, ':', name)
}

fn decoded(base64: &str) -> Option<String> {
    let bytes = BASE64_STANDARD_NO_PAD.decode(base64.trim_end_matches('='));
    String::from_utf8(bytes.ok()?).ok()
}

/// `None` if the report is to be dropped.
fn parse(report: &str) -> Option<Status> {
    let words = |name: &str| {
        let words = field(report, name).map_or(Some(String::new()), decoded)?;
        (!words.contains(text::is_forbidden)).then_some(words)
    };
    let message = match (words("title")?, words("msg")?) {
        (title, message) if title.is_empty() || message.is_empty() => title + &message,
        (title, message) => format!("{title}: {message}"),
    };
    let state = State::from_str(field(report, "state")?, false).ok()?;
    let progress = field(report, "progress").and_then(|number| number.parse().ok());
    Some(Status {
        kind: field(report, "kind").and_then(|kind| Blocker::from_str(kind, false).ok()),
        progress: progress.filter(|&progress| progress <= 100),
        app: field(report, "app").map(str::to_owned),
        ..Status::new(state, &message)
    })
}

impl Term {
    pub(super) fn take_report(&mut self, report: &str, terminator: &str) {
        if report == "?" {
            return self.reply(&format!("\x1b]7501;?{terminator}"));
        }
        let id = field(report, "id");
        if report.len() > Status::MAX_BYTES || report.contains(text::is_forbidden) || id == Some("")
        {
            return;
        }
        let id = id.unwrap_or_default();
        if field(report, "state") == Some("clear") {
            self.reports.clear(id);
        } else if let Some(status) = parse(report) {
            self.reports.set(id, status);
        }
        // A report is compared with every record.
        self.screen.grid.charge(self.reports.records.len());
        self.emit(Event::Reported);
    }

    /// `report` is a kind, of which 0 ends the progress and 3 has no figure, and a percentage.
    pub(super) fn take_progress(&mut self, report: &str) {
        let (kind, percent) = report.split_once(';').unwrap_or((report, ""));
        let percent = percent.parse::<u8>().ok().filter(|_| kind != "3");
        self.reports.progress = matches!(kind, "1" | "2" | "3" | "4").then(|| Status {
            progress: percent.map(|percent| percent.min(100)),
            ..Status::new(State::Working, "")
        });
        self.emit(Event::Reported);
    }

    pub(super) fn take_kitty_notification(&mut self, part: &str) {
        let (options, payload) = part.split_once(';').unwrap_or((part, ""));
        let is_text = matches!(field(options, "p"), None | Some("title" | "body"));
        let whole = &mut self.reports.notification;
        if is_text && whole.len() < Status::MAX_BYTES {
            if !whole.is_empty() && field(options, "p") == Some("body") {
                whole.push_str(": ");
            }
            match field(options, "e") {
                Some("1") => whole.extend(decoded(payload)),
                _ => whole.push_str(payload),
            }
        }
        if field(options, "d") != Some("0") && !whole.is_empty() {
            let message = std::mem::take(whole);
            self.notify(&message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;

    fn after(reports: &[&str]) -> Term {
        let mut term = Term::new(Size::new(20, 4), 0);
        for report in reports {
            term.feed(&format!("\x1b]7501;{report}\x1b\\"));
        }
        term
    }

    fn state_after(reports: &[&str]) -> Option<State> {
        Some(after(reports).reports.most_urgent()?.state)
    }

    #[test]
    fn the_most_urgent_record_shows_and_clearing_takes_those_under_it() {
        let mut reports = vec!["state=working:id=builder", "state=blocked:id=build/test"];
        assert_eq!(state_after(&reports), Some(State::Blocked));
        reports.push("state=clear:id=build");
        assert_eq!(state_after(&reports), Some(State::Working));
        reports.push("state=clear");
        assert_eq!(state_after(&reports), None);
    }

    #[test]
    fn a_report_that_is_too_long_or_has_controls_is_dropped() {
        let long = format!("state=done:msg={}", "QUFB".repeat(1024));
        let cut_short = format!("state=done:app={}:id=a", ";".repeat(20));
        for report in [
            &long,
            &cut_short,
            "state=done:msg=G1sySg==",
            "state=done:msg=!",
            "state=new",
        ] {
            assert_eq!(state_after(&[report]), None, "{report}");
        }
    }

    #[test]
    fn only_so_many_records_are_kept() {
        let reports: Vec<String> = (0..300).map(|id| format!("state=idle:id={id}")).collect();
        let term = after(&reports.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(term.reports.records.len(), MAX_RECORDS);
    }

    #[test]
    fn the_question_is_answered_in_order_with_other_replies() {
        let mut term = after(&[]);
        term.feed("\x1b[5n\x1b]7501;?\x1b\\\x1b[5n");
        assert_eq!(term.take_replies(), b"\x1b[0n\x1b]7501;?\x1b\\\x1b[0n");
    }

    #[test]
    fn a_notification_in_parts_is_joined() {
        let mut term = after(&[]);
        term.feed("\x1b]99;i=1:d=0;Build\x1b\\\x1b]99;i=1:p=body:e=1;ZG9uZQ==\x1b\\");
        assert_eq!(
            term.take_events(),
            [Event::Notification("Build: done".into())]
        );
    }
}

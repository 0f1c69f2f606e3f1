//! The text at the right of the status bar, which is a `strftime` format.

use std::time::Duration;

use jiff::fmt::strtime;
use jiff::{Timestamp, ZonedDateTime};

const MINUTE: i64 = 60_000;
const SECOND: i64 = 1000;

fn text_at(format: &str, millisecond: i64) -> Option<String> {
    let time = ZonedDateTime::new(
        Timestamp::from_millisecond(millisecond).ok()?,
        jiff::tz::TimeZone::system(),
    );
    strtime::format(format, &time).ok()
}

pub fn text(format: &str) -> String {
    text_at(format, Timestamp::now().as_millisecond()).unwrap_or_default()
}

/// How long its text stays the same, or `None` if that is for ever.
pub fn time_to_next(format: &str) -> Option<Duration> {
    if !format.contains('%') {
        return None;
    }
    let has_seconds = text_at(format, 0) != text_at(format, SECOND);
    let step = if has_seconds { SECOND } else { MINUTE };
    let left = step - Timestamp::now().as_millisecond().rem_euclid(step);
    Some(Duration::from_millis(left.unsigned_abs()))
}

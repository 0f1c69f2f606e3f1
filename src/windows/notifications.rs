//! Tells the outer terminal when a pane needs the person, so that they hear of it while elsewhere.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Windows;
use crate::protocol::board::Place;
use crate::protocol::status::State;
use crate::protocol::wire_name;
use crate::text;
use crate::ui::Board;

/// A pane causes no more than one notification in this time.
const REST: Duration = Duration::from_secs(30);

/// The places that have caused a notification lately.
#[derive(Default)]
pub(super) struct Notified(Vec<(Place, Instant)>);

impl Windows {
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Takes a new board, and tells the outer terminals what is new on it.
    pub fn post(&mut self, board: Board, now: Instant) {
        let old = std::mem::replace(&mut self.board, board.clone());
        for row in board.calls_since(&old) {
            self.notify(row.place(), &row.sentence(), now);
        }
        let report = report_of(&board);
        for window in &mut self.all {
            window.view_mut().post(&board);
            window.report_status(&report);
        }
        self.pace.is_due = true;
    }

    /// Sends a notification about `place`, unless there has just been one.
    pub fn notify(&mut self, place: Place, message: &str, now: Instant) {
        let Notified(recent) = &mut self.notified;
        recent.retain(|(_, at)| now < *at + REST);
        if !self.all.is_empty() && recent.iter().all(|(other, _)| *other != place) {
            recent.push((place, now));
            self.send(format!("\x1b]9;{}\x1b\\", text::label(message)).as_bytes());
        }
    }
}

/// All the workspaces in one status report.
fn report_of(board: &Board) -> String {
    let rows = board.by_urgency();
    let first = rows
        .iter()
        .find(|row| row.need().is_some() || row.entry.state == Some(State::Working));
    let state = first
        .and_then(|row| row.need().or(row.entry.state))
        .unwrap_or(State::Idle);
    let message = first
        .filter(|row| row.need().is_some())
        .map(|row| row.sentence());
    let message = BASE64_STANDARD.encode(text::label(&message.unwrap_or_default()));
    format!(
        "\x1b]7501;state={}:app=keyward:msg={message}\x1b\\",
        wire_name(&state)
    )
}

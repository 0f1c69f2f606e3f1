//! Text and keys that go in one at a time. One hold answers one question, so each further key goes
//! in only while the program seems still to be at the question that the person saw.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::arbiter::{Decision, POLL, Step, is_settled, retry_until};
use super::evidence::Evidence;
use super::job::Waiting;
use super::known::Stamp;
use super::piece::Piece;
use super::request::{InputRequest, Stage};
use super::run::{ECHO_LIMIT, QUIET, SECOND_THOUGHTS};
use super::stroke::Stroke;
use crate::guard::guess::Guessed;
use crate::guard::{Guard, Route};
use crate::keys::Key;
use crate::protocol::{InputState, Reason};

/// A key that follows Escape any sooner could be taken for the same key with Alt.
const AFTER_ESCAPE: Duration = Duration::from_millis(120);
/// A far kernel echoes a key before the program has acted on it, so the first gets this long to act.
const FIRST_UNSEEN: Duration = Duration::from_millis(500);
/// The rest between later keys, where a program may draw after it has begun to wait again.
const BETWEEN_KEYS: Duration = Duration::from_millis(10);
/// How long a program gets to read a key and wait again, or to answer one that need show nothing.
const READ_LIMIT: Duration = Duration::from_secs(1);

pub(in crate::guard) struct Typing {
    rest: VecDeque<Piece>,
    /// The terminal just after the last piece, but for the output since.
    stamp: Stamp,
    sent_at: Instant,
    last_change: Instant,
    /// How long the terminal must be silent before the next piece.
    quiet: Duration,
    /// Not even an owner's next key comes sooner.
    not_before: Instant,
    /// The screen before the last piece, or before the text that has yet to be echoed.
    before: Guessed,
    unechoed: String,
    /// The last piece, if that was a key of a list.
    key: Option<Key>,
    /// A key has put text on the line that the person has not seen, as Up does.
    has_recalled: bool,
}

impl Typing {
    /// `piece` has just gone in, from the stage `earlier`.
    pub fn after(
        piece: &Piece,
        rest: VecDeque<Piece>,
        earlier: &Stage,
        stamp: Stamp,
        evidence: &Evidence,
        now: Instant,
    ) -> Self {
        let earlier = match earlier {
            Stage::Typing(typing) => Some(typing),
            _ => None,
        };
        let quiet = match (evidence.known.is_unseen(), earlier, piece) {
            (true, None, _) => FIRST_UNSEEN,
            (true, _, Piece::Key(_)) | (false, None, _) => QUIET,
            (true, ..) | (_, _, Piece::Key(_)) => BETWEEN_KEYS,
            (false, ..) => Duration::ZERO,
        };
        let (before, unechoed) = match earlier.filter(|typing| !typing.unechoed.is_empty()) {
            Some(typing) => (&typing.before, typing.unechoed.as_str()),
            None => (&evidence.screen, ""),
        };
        let pause = if piece.is_escape() {
            AFTER_ESCAPE
        } else {
            POLL
        };
        let key = match piece {
            Piece::Key(key) => Some(*key),
            _ => None,
        };
        let recalls = |key: Key| key.printable().is_none() && Stroke::of_key(key) == Stroke::Recall;
        Self {
            key,
            has_recalled: key.is_some_and(recalls)
                || earlier.is_some_and(|typing| typing.has_recalled),
            rest,
            stamp,
            sent_at: now,
            last_change: now,
            quiet: quiet.max(pause),
            not_before: now + pause,
            before: before.clone(),
            unechoed: format!("{unechoed}{}", piece.text().unwrap_or_default()),
        }
    }

    /// Whether the next key of a list could act on something that its hold did not show.
    fn is_next_key_unseen(&self, evidence: &Evidence) -> bool {
        let (screen, setting) = (&evidence.screen, evidence.known.setting);
        // A line editor can have any key with a modifier bound to run the line.
        let may_submit = |piece: &Piece| {
            piece.is_escape() || matches!(piece, Piece::Key(key) if !key.mods.is_empty())
        };
        screen.asks_anew(&self.before)
            || match setting.paste {
                _ if setting.alternate => false,
                true => self.has_recalled && self.rest.front().is_some_and(may_submit),
                false => {
                    screen.has_printed_on(&self.before, self.key.and_then(|key| key.printable()))
                }
            }
    }

    /// Why the next piece may not follow, and until when that may yet pass.
    fn objection(&mut self, evidence: &Evidence, state: InputState) -> Option<(Reason, Instant)> {
        let (screen, is_seen) = (&evidence.screen, !evidence.known.is_unseen());
        let moved_on = (
            Reason::Changed,
            (self.last_change + SECOND_THOUGHTS).min(self.sent_at + ECHO_LIMIT),
        );
        if self.unechoed.is_empty() {
            let is_busy = (state == InputState::Busy).then_some((Reason::NotReading, moved_on.1));
            let is_changed = self.is_next_key_unseen(evidence);
            return is_busy.or(is_changed.then_some((Reason::Changed, self.sent_at)));
        }
        if screen.echoes_keys(&self.before, &self.unechoed) {
            self.unechoed.clear();
            None
        } else if screen.has_moved_on(&self.before) {
            Some(moved_on)
        } else {
            (!is_seen).then_some((Reason::NotEchoed, self.sent_at + ECHO_LIMIT))
        }
    }
}

impl Guard {
    pub(super) fn go_on_typing(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let (stamp, known) = (self.stamp(request, evidence), &evidence.known);
        let is_guarded = request.route == Route::Guarded;
        let is_settled = is_settled(request, evidence);
        let Stage::Typing(typing) = &mut request.stage else {
            return Err(Reason::Cancelled.into());
        };
        // The program may print what it likes between keys.
        if std::mem::replace(&mut typing.stamp.counts.outputs, stamp.counts.outputs)
            != stamp.counts.outputs
        {
            typing.last_change = now;
        }
        if let Some(reason) = stamp.objection(&typing.stamp, &request.input) {
            return Err(reason.into());
        }
        if is_guarded && state == InputState::Secret {
            return Err(Reason::Changed.into());
        }
        // Behind a slow relay, what a key has done may still be on its way.
        let is_answer_due = known.is_unseen() && typing.last_change == typing.sent_at;
        let ready_at = match is_guarded {
            false => typing.not_before,
            true if is_answer_due => typing.sent_at + READ_LIMIT,
            true => (typing.last_change + typing.quiet).min(typing.sent_at + READ_LIMIT),
        };
        if now < ready_at {
            return Ok(Step::Wait(Some(ready_at)));
        }
        let is_reading = !known.unread && !known.stopped && known.job.waiting != Waiting::No;
        if !is_reading || is_guarded && !is_settled {
            return retry_until(ready_at + READ_LIMIT, now, Reason::NotReading);
        }
        if is_guarded && let Some((reason, until)) = typing.objection(evidence, state) {
            return if now < until {
                Ok(Step::Wait(Some(until)))
            } else {
                Err(reason.into())
            };
        }
        let rest = std::mem::take(&mut typing.rest);
        self.release(request, rest, evidence, now)
    }
}

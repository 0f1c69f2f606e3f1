//! What happens in a terminal, and what that does to its line and to the input that waits for it.

use std::time::{Duration, Instant};

use super::Guard;
use super::access::Route;
use super::draft::{Author, Stroke, Uptake};
use super::errand::{Errand, Stage};
use super::evidence::{Evidence, Look, Waiting};
use super::input::Piece;
use super::ward::{Life, Lying, Ward};
use crate::protocol::{AgentId, InputState, Reason, TerminalId};

/// A job that has not waited on the terminal for this long has given up on its question.
const GIVEN_UP: Duration = Duration::from_millis(200);

impl Ward {
    fn review_draft(&mut self, look: &Look, uptake: Uptake, now: Instant) {
        let is_in_kernel = !self.kernel_line.is_empty();
        self.draft.review(
            look,
            Uptake {
                is_in_kernel,
                ..uptake
            },
            now,
        );
        if !look.setting.canonical {
            self.kernel_line.clear();
        }
    }
}

impl Guard {
    /// The terminal's program has written at least one byte.
    pub fn printed(&mut self, id: TerminalId) {
        let ward = self.ward_mut(id);
        ward.counts.outputs += 1;
        ward.draft.printed();
        self.stop_errands(Reason::Output, |errand| {
            errand.terminal == id && errand.hold().is_some() && !errand.input.stops_a_job()
        });
        for errand in self.errands.values() {
            if errand.terminal == id && matches!(errand.stage, Stage::Echoing(_)) {
                self.news.stirred.push(errand.ticket);
            }
        }
    }

    /// The terminal has a new size, or its program has reported a question.
    pub fn changed(&mut self, id: TerminalId) {
        self.ward_mut(id).counts.changes += 1;
        self.stop_errands(Reason::Changed, |errand| {
            errand.terminal == id && errand.has_place
        });
    }

    /// The person is at this terminal, though nothing has gone to its program yet.
    pub fn person_touched(&mut self, id: TerminalId) {
        self.ward_mut(id).counts.person_inputs += 1;
        self.stop_errands(Reason::Typed, |errand| errand.terminal == id);
    }

    /// The person's input has been written. `look` is from before its echo. Gives the owner, if
    /// this takes the terminal over from one.
    pub fn person_typed(
        &mut self,
        id: TerminalId,
        strokes: &[Stroke<'_>],
        look: &Look,
        now: Instant,
    ) -> Option<AgentId> {
        self.person_touched(id);
        // Not every agent cancels its calls when the person interrupts it.
        if strokes
            .iter()
            .any(|stroke| matches!(stroke, Stroke::Escape | Stroke::Interrupt))
        {
            self.stop_errands(Reason::Cancelled, |errand| {
                errand.caller.runs_in == Some(id) && errand.route == Route::Guarded
            });
        }
        let ward = self.ward_mut(id);
        ward.review_draft(look, Uptake::default(), now);
        ward.last_typed = Some(now);
        ward.lying = None;
        for &stroke in strokes {
            ward.draft.note(&Author::Person, stroke, look, now);
        }
        let owner = ward.owner.as_mut()?;
        if owner.taken_over || ward.life != Life::Running {
            return None;
        }
        owner.taken_over = true;
        Some(owner.agent.clone())
    }

    /// Keeps the books for a piece that is being released.
    pub(super) fn note_release(
        &mut self,
        errand: &Errand,
        piece: &Piece,
        evidence: &Evidence,
        now: Instant,
    ) {
        let (id, setting) = (errand.terminal, evidence.look.setting);
        self.stop_errands(Reason::AgentInput, |other| {
            other.terminal == id && other.has_place
        });
        let ward = self.ward_mut(id);
        ward.counts.agent_inputs += 1;
        ward.outrun = None;
        let is_alone = ward.kernel_line.is_empty() || ward.lying.is_some();
        if !matches!(piece, Piece::Signal(_)) {
            let lies =
                errand.route == Route::Guarded && setting.canonical && is_alone && !piece.submits();
            ward.lying = lies.then_some(Lying {
                setting,
                last_wanted: now,
            });
        }
        let author = Author::Agent(errand.caller.agent.clone());
        for stroke in piece.strokes() {
            ward.draft.note(&author, stroke, &evidence.look, now);
        }
    }

    /// These bytes, whoever sent them, were written while the terminal was in canonical mode.
    pub fn kernel_received(&mut self, id: TerminalId, bytes: &[u8]) {
        let ward = self.ward_mut(id);
        ward.kernel_line.receive(bytes);
        if ward.kernel_line.is_empty() {
            ward.lying = None;
        }
    }

    /// Whether an agent's text, and nobody else's, lies in the kernel waiting for an Enter.
    pub fn has_lying_text(&self, id: TerminalId) -> bool {
        self.wards
            .get(&id)
            .is_some_and(|ward| ward.lying.is_some() && ward.life == Life::Running)
    }

    /// Says whether that text must now be thrown away, because its question has gone and the next
    /// reader would get it.
    pub fn must_discard(&mut self, id: TerminalId, evidence: &Evidence, now: Instant) -> bool {
        let ward = self.ward_mut(id);
        let Some(lying) = &mut ward.lying else {
            return false;
        };
        if evidence.job.waiting != Waiting::No {
            lying.last_wanted = now;
        }
        if lying.setting == evidence.look.setting && now < lying.last_wanted + GIVEN_UP {
            return false;
        }
        ward.lying = None;
        ward.kernel_line.clear();
        ward.draft.discard();
        ward.counts.agent_inputs += 1;
        true
    }

    /// Brings the terminal's draft up to date, and says what it would do with text.
    pub fn observe(&mut self, id: TerminalId, evidence: &Evidence, now: Instant) -> InputState {
        let ward = self.ward_mut(id);
        let uptake = Uptake {
            is_read: !evidence.unread,
            is_direct: !evidence.is_unseen(),
            is_waiting: evidence.job.waiting == Waiting::Yes,
            is_in_kernel: false,
        };
        ward.review_draft(&evidence.look, uptake, now);
        evidence.input(&ward.draft)
    }

    /// Whose unsent text is on the line.
    pub fn author(&self, id: TerminalId, look: &Look) -> Option<Author> {
        self.ward(id).draft.author(look)
    }

    /// Whether someone has typed on the line and not entered it.
    pub fn has_unsent_text(&self, id: TerminalId) -> bool {
        self.ward(id).draft.origin().is_some()
    }

    /// Whether that is one key of an agent's. Only the job can show that it has been acted on.
    pub fn has_lone_key(&self, id: TerminalId) -> bool {
        self.ward(id).draft.is_lone_key()
    }

    /// The text on the line, if one agent typed all of it.
    pub fn agent_text(&self, id: TerminalId) -> Option<&str> {
        self.ward(id).draft.agent_text().map(|(_, text)| text)
    }
}

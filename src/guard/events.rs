//! What happens in a terminal, and what that does to the input that waits for it.

use std::time::Instant;

use super::Guard;
use super::draft::{Author, Stroke};
use super::errand::Stage;
use super::evidence::{Evidence, Look};
use super::ward::Life;
use crate::protocol::{AgentId, InputState, Reason, TerminalId};

impl Guard {
    /// The terminal's program has written at least one byte.
    pub fn printed(&mut self, id: TerminalId) {
        self.ward_mut(id).counts.outputs += 1;
        self.stop_errands(Reason::Output, |errand| {
            errand.terminal == id && errand.hold().is_some() && !errand.input.stops_a_job()
        });
        for errand in self.errands.values() {
            if errand.terminal == id && matches!(errand.stage, Stage::Echoing(_)) {
                self.news.stirred.push(errand.ticket);
            }
        }
    }

    pub fn resized(&mut self, id: TerminalId) {
        self.ward_mut(id).counts.resizes += 1;
        self.stop_errands(Reason::Changed, |errand| {
            errand.terminal == id && errand.has_place
        });
    }

    /// The person is at this terminal, though nothing has gone to its program yet.
    pub fn person_touched(&mut self, id: TerminalId) {
        let ward = self.ward_mut(id);
        ward.counts.person_inputs += 1;
        let queued: Vec<_> = ward.queue.tickets().collect();
        self.stop_errands(Reason::Typed, |errand| {
            errand.terminal == id && (errand.has_place || queued.contains(&errand.ticket))
        });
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
        for &stroke in strokes {
            self.ward_mut(id)
                .note_stroke(&Author::Person, stroke, look, now);
        }
        self.person_touched(id);
        let ward = self.ward_mut(id);
        let owner = ward.owner.as_mut()?;
        if owner.taken_over || ward.life != Life::Running {
            return None;
        }
        owner.taken_over = true;
        Some(owner.agent.clone())
    }

    /// These bytes, whoever sent them, were written while the terminal was in canonical mode.
    pub fn kernel_received(&mut self, id: TerminalId, bytes: &[u8]) {
        self.ward_mut(id).kernel_line.receive(bytes);
    }

    /// Brings the terminal's draft up to date, and says what it would do with text.
    pub fn observe(&mut self, id: TerminalId, evidence: &Evidence, now: Instant) -> InputState {
        self.ward_mut(id)
            .review_draft(&evidence.look, !evidence.unread, now);
        evidence.input()
    }

    /// Whose unsent text is on the line.
    pub fn author(&self, id: TerminalId, look: &Look) -> Option<Author> {
        self.ward(id).author(look)
    }

    /// The text on the line, if one agent typed all of it.
    pub fn agent_text(&self, id: TerminalId) -> Option<&str> {
        self.ward(id).draft.agent_text().map(|(_, text)| text)
    }
}

//! What happens in a terminal, and what that does to its line and to the input that waits for it.

use std::time::{Duration, Instant};

use super::evidence::{Evidence, Look};
use super::job::Waiting;
use super::known::Known;
use super::piece::Piece;
use super::request::{InputRequest, Stage};
use super::stroke::{Author, Stroke};
use crate::guard::terminal::{Life, TerminalState, UnreadText};
use crate::guard::{Guard, Route};
use crate::protocol::{AgentId, InputState, Reason, TerminalId};

/// A job that has not waited on the terminal for this long has given up on its question.
const GIVEN_UP: Duration = Duration::from_millis(200);

impl TerminalState {
    fn review_draft(&mut self, look: &Look, known: Option<&Known>, now: Instant) {
        self.draft
            .review(look, known, !self.kernel_line.is_empty(), now);
        if !look.setting.canonical {
            self.kernel_line.clear();
        }
    }
}

impl Guard {
    /// The terminal's program has written at least one byte.
    pub fn printed(&mut self, id: TerminalId) {
        let terminal = self.terminal_mut(id);
        terminal.counts.outputs += 1;
        terminal.draft.printed();
        self.stop_requests(Reason::Output, |request| {
            request.terminal == id && request.hold().is_some() && !request.input.stops_a_job()
        });
        for request in self.requests.values() {
            if request.terminal == id
                && matches!(request.stage, Stage::Typing(_) | Stage::Echoing(_))
            {
                self.news.stirred.push(request.ticket);
            }
        }
    }

    /// The terminal has a new size, or its program has reported a question.
    pub fn changed(&mut self, id: TerminalId) {
        self.terminal_mut(id).counts.changes += 1;
        self.stop_requests(Reason::Changed, |request| {
            request.terminal == id && request.has_place
        });
    }

    /// The person is at this terminal, though nothing has gone to its program yet.
    pub fn person_touched(&mut self, id: TerminalId) {
        self.terminal_mut(id).counts.person_inputs += 1;
        self.stop_requests(Reason::Typed, |request| request.terminal == id);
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
        if strokes.contains(&Stroke::Enter) && self.agent_text(id).is_some() {
            let there = self
                .requests
                .values_mut()
                .filter(|request| request.terminal == id);
            there.for_each(|request| request.was_entered_by_person = request.has_place);
        }
        self.person_touched(id);
        // Not every agent cancels its calls when the person interrupts it.
        if strokes
            .iter()
            .any(|stroke| matches!(stroke, Stroke::Escape | Stroke::Interrupt))
        {
            self.stop_requests(Reason::Cancelled, |request| {
                request.caller.runs_in == Some(id) && request.route == Route::Guarded
            });
        }
        let terminal = self.terminal_mut(id);
        terminal.review_draft(look, None, now);
        terminal.last_typed = Some(now);
        terminal.is_scripts = false;
        terminal.unread_text = None;
        for &stroke in strokes {
            terminal.draft.note(&Author::Person, stroke, "", look, now);
        }
        let owner = terminal.owner.as_mut()?;
        if owner.taken_over || terminal.life != Life::Running {
            return None;
        }
        owner.taken_over = true;
        Some(owner.agent.clone())
    }

    /// Keeps the books for a piece that is being released.
    pub(in crate::guard) fn note_release(
        &mut self,
        request: &InputRequest,
        piece: &Piece,
        evidence: &Evidence,
        now: Instant,
    ) {
        let (id, setting) = (request.terminal, evidence.known.setting);
        self.stop_requests(Reason::AgentInput, |other| {
            other.terminal == id && other.has_place
        });
        let terminal = self.terminal_mut(id);
        terminal.counts.agent_inputs += 1;
        terminal.outrun = None;
        let is_alone = terminal.kernel_line.is_empty() || terminal.unread_text.is_some();
        if !matches!(piece, Piece::Signal(_)) {
            let stays = request.route == Route::Guarded
                && setting.canonical
                && is_alone
                && !piece.submits();
            terminal.unread_text = stays.then_some(UnreadText {
                setting,
                last_wanted: now,
            });
        }
        let author = Author::Agent(request.caller.agent.clone());
        for stroke in piece.strokes() {
            terminal.draft.note(
                &author,
                stroke,
                &piece.written(stroke),
                &evidence.look(),
                now,
            );
        }
    }

    /// These bytes, whoever sent them, were written while the terminal was in canonical mode.
    pub fn kernel_received(&mut self, id: TerminalId, bytes: &[u8]) {
        let terminal = self.terminal_mut(id);
        terminal.kernel_line.receive(bytes);
        if terminal.kernel_line.is_empty() {
            terminal.unread_text = None;
        }
    }

    /// Whether an agent's text, and nobody else's, lies in the kernel waiting for an Enter.
    pub fn has_unread_text(&self, id: TerminalId) -> bool {
        self.terminals.get(&id).is_some_and(|terminal| {
            terminal.unread_text.is_some() && terminal.life == Life::Running
        })
    }

    /// Says whether that text must now be thrown away, because its question has gone and the next
    /// reader would get it.
    pub fn must_discard(&mut self, id: TerminalId, evidence: &Evidence, now: Instant) -> bool {
        let terminal = self.terminal_mut(id);
        let Some(unread) = &mut terminal.unread_text else {
            return false;
        };
        if evidence.known.job.waiting != Waiting::No
            && !terminal.draft.is_left_behind(&evidence.screen)
        {
            unread.last_wanted = now;
        }
        if unread.setting == evidence.known.setting && now < unread.last_wanted + GIVEN_UP {
            return false;
        }
        terminal.unread_text = None;
        terminal.kernel_line.clear();
        terminal.draft.discard();
        terminal.counts.agent_inputs += 1;
        true
    }

    /// Brings the terminal's draft up to date, and says what it would do with text.
    pub fn observe(&mut self, id: TerminalId, evidence: &Evidence, now: Instant) -> InputState {
        let terminal = self.terminal_mut(id);
        terminal.review_draft(&evidence.look(), Some(&evidence.known), now);
        evidence.input(&terminal.draft)
    }

    /// Whose unsent text is on the line.
    pub fn author(&self, id: TerminalId, look: &Look) -> Option<Author> {
        self.terminal(id).draft.author(look)
    }

    /// Whether someone has typed on the line and not entered it.
    pub fn has_unsent_text(&self, id: TerminalId) -> bool {
        self.terminal(id).draft.origin().is_some()
    }

    /// The text on the line, if one agent typed all of it.
    pub fn agent_text(&self, id: TerminalId) -> Option<&str> {
        self.terminal(id).draft.agent_text().map(|(_, text)| text)
    }
}

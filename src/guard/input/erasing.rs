//! Clears an agent's own text from a marked prompt, so that its next line can take the place.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::arbiter::{Decision, Step, is_settled, retry_until};
use super::evidence::Evidence;
use super::piece::Piece;
use super::queue::PATIENCE;
use super::request::{Entry, InputRequest};
use crate::guard::Guard;
use crate::protocol::{HoldKind, Reason};

/// How long the shell gets to show its prompt empty.
const ERASE_TIME: Duration = Duration::from_secs(2);

impl Guard {
    /// `None` unless all on the line is the agent's own, and can be erased with no hold.
    pub(super) fn erase_own_text(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Option<Decision> {
        if let Some(erased_at) = request.erased_at {
            return retry_until(erased_at + ERASE_TIME, now, Reason::LineNotEmpty)
                .ok()
                .map(Ok);
        }
        let draft = &self.terminal(request.terminal).draft;
        let (agent, text) = draft.agent_text()?;
        // zsh's backspace stops at a line's start.
        let is_all = evidence.known.setting.at_prompt()
            && !text.contains('\n')
            && evidence.screen.has_only(text);
        if *agent != request.caller.agent || !is_all || request.input.text().is_none() {
            return None;
        }
        // Some shells erase a letter and its marks one by one. One too many does no harm.
        let count = text.chars().count();
        request.warrant = Some(self.warrant_to_edit(request, evidence, now)?);
        if !std::mem::replace(&mut request.has_entries, true) {
            request.unlogged = VecDeque::from([Entry {
                kind: HoldKind::Key,
                data: Some(format!("backspace × {count}")),
            }]);
        }
        if let Some(entry) = request.unlogged.front() {
            return Some(Ok(Step::Log(entry.clone())));
        }
        if !is_settled(request, evidence) {
            return Some(retry_until(
                request.asked_at + PATIENCE,
                now,
                Reason::Output,
            ));
        }
        Some(self.release(request, [Piece::Erase(count)].into(), evidence, now))
    }
}

//! What keys and pastes do in each mode.

use std::time::{Duration, Instant};

use super::editor::{accepts, cancels};
use super::prompt::{PastLine, Prompt, Purpose};
use super::{Action, Layer, View};
use crate::guard::{Grantee, Manner};
use crate::keys::{Key, KeyCode, KeyEvent};
use crate::protocol::{Grant, TerminalId};
use crate::workspace::Workspace;
use crate::workspace::command::{Closing, Command, PaneChoice};

const REPEAT_TIME: Duration = Duration::from_millis(500);
const HISTORY_LINES: usize = 200;
const PAGE: usize = 10;

impl View {
    pub(super) fn key(
        &mut self,
        event: KeyEvent,
        workspace: &Workspace,
        now: Instant,
    ) -> Option<Action> {
        let key = event.meaning();
        if event.types_nothing() {
            return self
                .keyboard_target(workspace)
                .filter(|_| key != self.keymap.prefix())
                .map(|id| Action::Key(id, event));
        }
        let layer = std::mem::take(&mut self.layer);
        self.dirty |= !matches!(layer, Layer::Terminal);
        match layer {
            Layer::Prefix => self.run_binding(key, now),
            Layer::Prompt(prompt) if key != self.keymap.prefix() || key.printable().is_some() => {
                self.prompt_key(prompt, key)
            }
            _ if key == self.keymap.prefix() => {
                self.open(Layer::Prefix);
                None
            }
            Layer::Repeat(until) if now < until && self.is_resize(key) => {
                self.run_binding(key, now)
            }
            Layer::Terminal | Layer::Repeat(_) => {
                let focus = self.viewpoint.focus(workspace)?;
                match self.keymap.find_direct(key) {
                    Some(direct) => Some(Action::Direct(direct.clone(), event)),
                    None => self.terminal_key(focus, event),
                }
            }
            Layer::Confirm(question) => matches!(key.printable(), Some('y' | 'Y'))
                .then_some(Action::Confirmed(question.command, question.about)),
            Layer::Numbers(digits)
                if accepts(key) && !digits.is_empty()
                    || key.printable().is_some_and(|c| c.is_ascii_digit()) =>
            {
                self.number_key(digits, key, workspace)
            }
            Layer::Numbers(_) if !cancels(key) => {
                self.terminal_key(self.viewpoint.focus(workspace)?, event)
            }
            Layer::Help(filter) => {
                self.help_key(filter, key);
                None
            }
            _ if cancels(key) => None,
            Layer::Picker(picker) if accepts(key) => picker.chosen().cloned().map(Action::Visit),
            Layer::Picker(mut picker) => {
                picker.key(key, &self.board);
                self.layer = Layer::Picker(picker);
                None
            }
            _ if key.printable() == Some('q') => None,
            Layer::Resume(offers) if accepts(key) => {
                let ids = offers.iter().map(|offer| offer.terminal).collect();
                Some(Action::Run(Command::EnterOffers(ids), Manner::Typed))
            }
            Layer::Resume(offers) => {
                self.scroll = self.scroll.saturating_add_signed(rows_for(key));
                self.layer = Layer::Resume(offers);
                None
            }
            Layer::Agents(selected) if accepts(key) => Some(go_to_agent(&selected?)),
            Layer::Agents(selected) => self.agents_key(selected, key, workspace),
            Layer::Prompt(_) | Layer::Numbers(_) => None,
        }
    }

    /// A paste never acts as keys: it goes to a terminal or into a text field, or nowhere.
    pub(super) fn paste(&mut self, bytes: Vec<u8>, workspace: &Workspace) -> Option<Action> {
        let focus = self.viewpoint.focus(workspace)?;
        let copy = self.copies.get_mut(&focus);
        let searching = copy.filter(|copy| copy.query().is_some());
        let text = || String::from_utf8_lossy(&bytes);
        match (&mut self.layer, searching) {
            (Layer::Prompt(prompt), _) => {
                prompt.editor.insert(text().trim_end_matches(['\r', '\n']));
                prompt.pasted = true;
            }
            (Layer::Picker(picker), _) => {
                picker.change_filter(|filter| filter.insert(&text()), &self.board)
            }
            (Layer::Help(filter), _) => filter.paste(&text()),
            (Layer::Terminal, Some(copy)) => copy.change_query(|editor| editor.insert(&text())),
            (Layer::Terminal | Layer::Repeat(_) | Layer::Prefix, _) => {
                self.close();
                self.leave_copy_mode(focus);
                return Some(Action::Paste(focus, bytes));
            }
            _ => {
                return Some(Action::Mistake(
                    "the paste went nowhere; close this first with Esc".into(),
                ));
            }
        }
        self.dirty = true;
        None
    }

    fn is_resize(&self, key: Key) -> bool {
        self.keymap
            .find(key)
            .is_some_and(|binding| binding.command.starts_with("resize"))
    }

    fn run_binding(&mut self, key: Key, now: Instant) -> Option<Action> {
        if self.is_resize(key) {
            self.layer = Layer::Repeat(now + REPEAT_TIME);
        }
        let Some(binding) = self.keymap.find(key) else {
            return (!cancels(key)).then(|| {
                Action::Mistake(format!(
                    "{key} is not bound; {} lists the keys",
                    self.keymap.keys_for("help")
                ))
            });
        };
        Some(run(
            &binding.command,
            if binding.configured {
                Manner::Indirect
            } else {
                Manner::Typed
            },
        ))
    }

    fn prompt_key(&mut self, mut prompt: Prompt, key: Key) -> Option<Action> {
        if !accepts(key) {
            if !cancels(key) {
                prompt.key(key, &self.history, &self.agents);
                self.layer = Layer::Prompt(prompt);
            }
            return None;
        }
        let line = prompt.editor.text();
        Some(match prompt.purpose {
            Purpose::TabName => {
                Action::Run(Command::RenameTab { name: vec![line] }, Manner::Indirect)
            }
            Purpose::PaneName => {
                Action::Run(Command::RenamePane { name: vec![line] }, Manner::Indirect)
            }
            Purpose::Command if line.trim().is_empty() => return None,
            Purpose::Command => {
                self.history.retain(|earlier| earlier.line != line);
                self.history
                    .drain(..self.history.len().saturating_sub(HISTORY_LINES));
                self.history.push(PastLine {
                    line: line.clone(),
                    pasted: prompt.pasted,
                });
                run(
                    &line,
                    if prompt.pasted {
                        Manner::Indirect
                    } else {
                        Manner::Typed
                    },
                )
            }
        })
    }

    fn number_key(
        &mut self,
        mut digits: String,
        key: Key,
        workspace: &Workspace,
    ) -> Option<Action> {
        if !accepts(key) {
            digits.extend(key.printable());
            let is_start = |id: String| id.starts_with(&digits) && id != digits;
            if self
                .viewpoint
                .arrangement(workspace)
                .panes
                .iter()
                .any(|(id, _)| is_start(id.to_string()))
            {
                self.layer = Layer::Numbers(digits);
                return None;
            }
        }
        digits.parse().ok().map(go_to)
    }

    fn agents_key(
        &mut self,
        selected: Option<Grantee>,
        key: Key,
        workspace: &Workspace,
    ) -> Option<Action> {
        match key.code {
            KeyCode::PageUp | KeyCode::PageDown => {
                self.scroll = self.scroll.saturating_add_signed(rows_for(key));
                self.layer = Layer::Agents(selected.clone());
            }
            _ => self.open(Layer::Agents(moved(
                &self.agents,
                selected.clone(),
                rows_for(key),
            ))),
        }
        let agent = selected?;
        if key.printable() == Some('*') {
            let anywhere = agent.anywhere();
            if !self.agents.contains(&anywhere) {
                self.agents.push(anywhere.clone());
            }
            self.layer = Layer::Agents(Some(anywhere));
            return None;
        }

        let grant = |grant: Grant, terminals: Vec<TerminalId>| Command::Grant {
            agent: agent.clone(),
            grant,
            terminals,
        };
        let command = match key.printable()? {
            'r' => grant(Grant::Read, Vec::new()),
            'w' => grant(Grant::Write, Vec::new()),
            't' => grant(Grant::Write, vec![self.viewpoint.focus(workspace)?]),
            'e' => grant(Grant::Execute, Vec::new()),
            'n' => Command::Deny { agent },
            'c' => Command::CloseOwned {
                agent,
                how: Closing { force: false },
            },
            'x' => Command::Revoke { agent, grant: None },
            _ => return None,
        };
        Some(Action::Run(command, Manner::Typed))
    }
}

fn run(line: &str, manner: Manner) -> Action {
    Command::read(line).map_or_else(Action::Mistake, |command| Action::Run(command, manner))
}

pub(super) fn go_to(id: TerminalId) -> Action {
    Action::Run(
        Command::Focus {
            which: PaneChoice::Id(id),
            background: false,
        },
        Manner::Indirect,
    )
}

fn go_to_agent(agent: &Grantee) -> Action {
    match agent.terminal() {
        Some(id) => go_to(id),
        None => Action::Mistake(format!("{agent} runs in no terminal here")),
    }
}

/// How far down a list a key moves.
pub(super) fn rows_for(key: Key) -> isize {
    match (key.code, key.control()) {
        (KeyCode::Up, _) | (_, Some('p')) | (KeyCode::Char('k'), None) => -1,
        (KeyCode::Down | KeyCode::Tab, _) | (_, Some('n')) | (KeyCode::Char('j'), None) => 1,
        (KeyCode::PageUp, _) => -(PAGE as isize),
        (KeyCode::PageDown | KeyCode::Char(' '), _) => PAGE as isize,
        (KeyCode::Home | KeyCode::Char('g'), _) => isize::MIN,
        (KeyCode::End | KeyCode::Char('G'), _) => isize::MAX,
        _ => 0,
    }
}

/// The selection in `all` after moving `rows` down.
pub(super) fn moved<T: Clone + PartialEq>(
    all: &[T],
    selected: Option<T>,
    rows: isize,
) -> Option<T> {
    match (
        all.iter().position(|item| Some(item) == selected.as_ref()),
        rows,
    ) {
        (_, 0) => selected,
        (None, _) => all.first().cloned(),
        (Some(index), rows) => all
            .get(index.saturating_add_signed(rows).min(all.len() - 1))
            .cloned(),
    }
}

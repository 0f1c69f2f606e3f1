//! What a window says about each pane, in its title and on the board.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::guard::{Audience, Disclosure, Guard};
use crate::protocol::TerminalId;
use crate::protocol::status::State;
use crate::sys::Exit;
use crate::term::columns_of;
use crate::terminals::{Terminal, Terminals};
use crate::ui::facts;
use crate::windows::disarm;

pub fn panes(terminals: &Terminals, guard: &Guard) -> BTreeMap<TerminalId, facts::Pane> {
    let home = home_folder();
    terminals
        .with_panes()
        .filter_map(|each| Some((each.id(), pane(each, guard, home.as_deref())?)))
        .collect()
}

fn pane(terminal: &Terminal, guard: &Guard, home: Option<&Path>) -> Option<facts::Pane> {
    let id = terminal.id();
    let disclosure = guard.disclose(Audience::Window, id)?;
    let term = terminal.emulator(disclosure)?;
    let (title, folder) = (term.title(), short_folder(terminal.folder(), home));
    let detail = if title.contains(&folder) {
        title.to_owned()
    } else {
        format!("{title}  {folder}")
    };
    let mut badges = Vec::new();
    if guard.is_private(id) {
        badges.push("private".to_owned());
    }
    // During a hold its marker says so.
    if guard.confirms(id) && !guard.is_reserved(id) {
        badges.push("confirm".to_owned());
    }
    if guard.is_unmasked(id) {
        badges.push("unmasked".to_owned());
    }
    badges.extend(terminal.exit().map(exit_badge));
    if let Some(owner) = guard.owner(id) {
        let relation = if owner.taken_over {
            "taken over from"
        } else {
            "owned by"
        };
        badges.push(format!("{relation} {}", owner.agent));
    }
    let typed = guard
        .agent_text(id)
        .filter(|typed| term.is_cursor_visible() && term.cursor_line().before.ends_with(typed));
    Some(facts::Pane {
        program: disarm(terminal.name().unwrap_or(terminal.program())),
        detail: disarm(detail.trim()),
        badges,
        owner: guard.owner(id).map(|owner| owner.agent.clone()),
        headline: headline(terminal, disclosure, home),
        attention: attention(terminal, guard),
        flash: terminal.flash().map(str::to_owned),
        cursor_row: term.cursor().row,
        is_alternate: term.is_alternate(),
        size: term.size(),
        agent_columns: typed.map_or(0, columns_of),
    })
}

/// Its name, or else its title unless that is only its folder, or else its program.
pub(super) fn headline(terminal: &Terminal, disclosure: Disclosure, home: Option<&Path>) -> String {
    let folder = short_folder(terminal.folder(), home);
    let title = Some(terminal.title(disclosure))
        .filter(|title| !title.is_empty() && !title.ends_with(&folder));
    let name = terminal.name().map(|name| disclosure.text(name));
    disarm(name.or(title).as_deref().unwrap_or(terminal.program()))
}

/// Its state, if that needs the person.
pub(super) fn attention(terminal: &Terminal, guard: &Guard) -> Option<State> {
    let is_driven = guard.driver(terminal.id()).is_some();
    let state = terminal.state()?;
    terminal.needs_person(is_driven).then_some(state)
}

pub(super) fn home_folder() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.parent().is_some())
}

fn short_folder(folder: &Path, home: Option<&Path>) -> String {
    match home.and_then(|home| folder.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Some(rest) => format!("~/{}", rest.display()),
        None => folder.display().to_string(),
    }
}

fn exit_badge(exit: &Exit) -> String {
    let code = exit.code.map(|code| code.to_string());
    format!(
        "exited: {}",
        exit.signal.clone().or(code).unwrap_or_default()
    )
}

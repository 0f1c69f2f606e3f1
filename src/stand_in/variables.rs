//! The variables of formats, each declared once.

use super::format::{self, flag};
use super::session::{Place, Session};
use super::{Result, cells, options, surroundings};
use crate::geometry::Area;
use crate::protocol::outline::{Life, Pane, Recency, Screen, Tab};

type Value = fn(&Place) -> Option<String>;

pub const VARIABLES: &[(&str, Value)] = &[
    ("host", |_| Some(host())),
    ("host_short", |_| {
        host().split('.').next().map(str::to_owned)
    }),
    ("version", |_| Some(super::VERSION.to_owned())),
    ("pid", |at| {
        of_session(at, |session| session.outline.identity.pid)
    }),
    ("socket_path", |at| {
        of_session(at, |session| surroundings::socket_of(&session.home))
    }),
    ("session_id", |at| of_session(at, Session::id)),
    ("session_name", |at| {
        of_session(at, |session| session.name.clone())
    }),
    ("session_path", |at| {
        of_session(at, |session| session.outline.folder.clone())
    }),
    ("session_created", |at| {
        of_session(at, |session| session.outline.created_at)
    }),
    ("session_activity", |at| {
        of_session(at, |session| session.outline.last_used / 1000)
    }),
    ("session_last_attached", |at| {
        of_session(at, |session| session.outline.last_used / 1000)
    }),
    ("session_attached", |at| {
        of_session(at, |session| session.outline.windows)
    }),
    ("session_windows", |at| {
        of_session(at, |session| session.outline.tabs.len())
    }),
    ("window_id", |at| of_tab(at, |tab| at.session().tab_id(tab))),
    ("window_index", |at| of_tab(at, |tab| tab.number)),
    ("window_name", |at| at.tab_name().map(str::to_owned)),
    ("window_panes", |at| of_tab(at, |tab| tab.panes.len())),
    ("window_width", |at| of_tab(at, |tab| tab.size.columns)),
    ("window_height", |at| of_tab(at, |tab| tab.size.rows)),
    ("window_active", |at| {
        of_tab(at, |tab| flag(tab.recency == Recency::Current))
    }),
    ("window_last_flag", |at| {
        of_tab(at, |tab| flag(tab.recency == Recency::Last))
    }),
    ("window_zoomed_flag", |at| {
        of_tab(at, |tab| flag(tab.is_zoomed))
    }),
    ("window_layout", |at| {
        of_tab(at, |tab| layout_string(at.session(), tab))
    }),
    ("window_flags", |at| of_tab(at, tab_flags)),
    ("window_raw_flags", |at| of_tab(at, tab_flags)),
    ("pane_id", |at| {
        of_pane(at, |pane| at.session().pane_id(pane.id))
    }),
    ("pane_index", |at| {
        at.pane_index().ok().map(|index| index.to_string())
    }),
    ("pane_title", |at| {
        of_pane(at, |pane| pane.title.clone().unwrap_or_else(host))
    }),
    ("pane_current_command", |at| Some(at.job()?.program.clone())),
    ("pane_current_path", |at| Some(at.job()?.folder.clone())),
    ("pane_active", |at| {
        of_pane(at, |pane| flag(pane.recency == Recency::Current))
    }),
    ("pane_last", |at| {
        of_pane(at, |pane| flag(pane.recency == Recency::Last))
    }),
    // Copy mode is a window's own, and never takes a terminal's input from an agent.
    ("pane_in_mode", |at| of_pane(at, |_| flag(false))),
    ("pane_dead", |at| {
        of_pane(at, |pane| flag(matches!(pane.life, Life::Exited { .. })))
    }),
    ("pane_dead_status", |at| match at.pane().ok()?.life {
        Life::Exited { code } => code.map(|code| code.to_string()),
        Life::Running { .. } => None,
    }),
    ("pane_pid", |at| match at.pane().ok()?.life {
        Life::Running { pid } => Some(pid.to_string()),
        Life::Exited { .. } => None,
    }),
    ("pane_tty", |at| at.job()?.tty.clone()),
    ("pane_width", |at| of_area(at, |area, _| area.width)),
    ("pane_height", |at| of_area(at, |area, _| area.height)),
    ("pane_left", |at| of_area(at, |area, _| area.left)),
    ("pane_top", |at| of_area(at, |area, _| area.top)),
    ("pane_right", |at| {
        of_area(at, |area, _| area.right().saturating_sub(1))
    }),
    ("pane_bottom", |at| {
        of_area(at, |area, _| area.bottom().saturating_sub(1))
    }),
    ("pane_at_left", |at| {
        of_area(at, |area, _| flag(area.left == 0))
    }),
    ("pane_at_top", |at| {
        of_area(at, |area, _| flag(area.top == 0))
    }),
    ("pane_at_right", |at| {
        of_area(at, |area, tab| flag(area.right() == tab.size.columns))
    }),
    ("pane_at_bottom", |at| {
        of_area(at, |area, tab| flag(area.bottom() == tab.size.rows))
    }),
    ("cursor_x", |at| {
        of_screen(at, |screen| screen.cursor.column)
    }),
    ("cursor_y", |at| of_screen(at, |screen| screen.cursor.row)),
    ("alternate_on", |at| {
        of_screen(at, |screen| flag(screen.is_alternate))
    }),
    ("history_size", |at| {
        of_screen(at, |screen| screen.history_lines)
    }),
];

pub fn look_up(name: &str, place: &Place) -> Option<String> {
    match VARIABLES.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => value(place),
        None => options::as_variable(name, place),
    }
}

pub fn expand(format: &str, place: &Place) -> Result<String> {
    format::expand(format, &|name| look_up(name, place))
}

/// For a shell's command, in which a value must not be able to act as syntax.
pub fn expand_plainly(format: &str, place: &Place) -> Result<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./%@".contains(c);
    let expanded: String = expand(format, place)?;
    let plain_value = |name: &str| Some(look_up(name, place)?.replace(|c| !is_plain(c), ""));
    if format::expand(format, &plain_value)? != expanded {
        return Err(
            "a value in that format could be taken for part of the shell command. Use an id."
                .into(),
        );
    }
    Ok(expanded)
}

fn host() -> String {
    let system = rustix::system::uname();
    system.nodename().to_string_lossy().into_owned()
}

fn layout_string(session: &Session, tab: &Tab) -> String {
    let cell = |pane: &Pane| (pane.area, session.id_for(pane.id.0.into()));
    cells::layout_string(&Vec::from_iter(tab.panes.iter().map(cell)))
}

fn tab_flags(tab: &Tab) -> String {
    let recency = match tab.recency {
        Recency::Current => "*",
        Recency::Last => "-",
        Recency::Earlier => "",
    };
    format!("{recency}{}", if tab.is_zoomed { "Z" } else { "" })
}

fn of_session<T: ToString>(at: &Place, value: impl Fn(&Session) -> T) -> Option<String> {
    Some(value(at.session()).to_string())
}

fn of_tab<T: ToString>(at: &Place, value: impl Fn(&Tab) -> T) -> Option<String> {
    Some(value(at.tab().ok()?).to_string())
}

fn of_pane<T: ToString>(at: &Place, value: impl Fn(&Pane) -> T) -> Option<String> {
    Some(value(at.pane().ok()?).to_string())
}

fn of_screen<T: ToString>(at: &Place, value: impl Fn(Screen) -> T) -> Option<String> {
    Some(value(at.pane().ok()?.screen?).to_string())
}

/// A zoomed pane has all of its tab.
fn of_area<T: ToString>(at: &Place, value: impl Fn(Area, &Tab) -> T) -> Option<String> {
    let (tab, pane) = (at.tab().ok()?, at.pane().ok()?);
    let whole = Area {
        left: 0,
        top: 0,
        width: tab.size.columns,
        height: tab.size.rows,
    };
    let is_zoomed = tab.is_zoomed && pane.recency == Recency::Current;
    Some(value(if is_zoomed { whole } else { pane.area }, tab).to_string())
}

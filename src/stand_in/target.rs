//! Finds what a target names: `session:window.pane`, or any part of that.

use std::rc::Rc;

use super::session::{Place, Session};
use super::{Result, quoted};
use crate::geometry::{Area, Size};
use crate::protocol::outline::{Pane, Recency, Tenure};

/// What a command is about. A lone word is tried as that, and then as each thing above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Session,
    Window,
    Pane,
}

pub struct Finder<'a> {
    pub sessions: &'a [Rc<Session>],
    /// What a target that leaves a part out starts from.
    pub current: Option<Place>,
}

impl Finder<'_> {
    pub fn find(&self, target: &str, level: Level) -> Result<Place> {
        // Unlike a session's, a workspace's name may have a dot.
        if target.contains('.')
            && let Some(session) = self.session(&format!("={}", without_mark(target)))
        {
            return Ok(session);
        }
        if let Some((session, rest)) = target.split_once(':') {
            return self.find_in(session, rest);
        }
        if let Some((window, pane)) = target.split_once('.') {
            let tab = self
                .window_or_session(window)
                .ok_or_else(|| lack("window", window))?;
            return pane_of(&tab, pane, !window.is_empty()).ok_or_else(|| lack("pane", pane));
        }
        match (target.chars().next(), level) {
            (None, _) => self.current(),
            (Some('%'), _) => self
                .by_id(target)
                .ok_or_else(|| self.lack_of_id("pane", target)),
            (Some('@'), _) => self
                .by_id(target)
                .ok_or_else(|| self.lack_of_id("window", target)),
            (Some('$'), _) | (_, Level::Session) => {
                self.session(target).ok_or_else(|| lack("session", target))
            }
            (_, Level::Window) => self
                .window_or_session(target)
                .ok_or_else(|| lack("window", target)),
            (_, Level::Pane) => self
                .current
                .as_ref()
                .and_then(|current| pane_of(current, target, false))
                .or_else(|| self.window_or_session(target))
                .ok_or_else(|| lack("pane", target)),
        }
    }

    fn current(&self) -> Result<Place> {
        self.current
            .clone()
            .ok_or_else(|| "no current target: the caller's workspace has ended".into())
    }

    /// `rest` is what follows the colon.
    fn find_in(&self, session: &str, rest: &str) -> Result<Place> {
        let is_named = !session.is_empty();
        let place = match session {
            "" => self.current()?,
            _ => self
                .session(session)
                .ok_or_else(|| lack("session", session))?,
        };
        if !rest.is_empty() && place.session().outline.tenure == Tenure::Anothers {
            return Err(place.session().refusal());
        }
        let (window, pane) = rest.split_once('.').unwrap_or((rest, ""));
        if window.is_empty() && pane.starts_with('%') {
            return by_id_in(&place, pane, is_named).ok_or_else(|| lack("pane", pane));
        }
        let tab = window_of(&place, window, is_named).ok_or_else(|| lack("window", window))?;
        pane_of(&tab, pane, is_named).ok_or_else(|| lack("pane", pane))
    }

    fn session(&self, word: &str) -> Option<Place> {
        let places: Vec<Place> = self.sessions.iter().map(Place::of_session).collect();
        if word.starts_with('$') {
            return places
                .into_iter()
                .find(|place| place.session().id() == word);
        }
        by_name(places, word, |place| &place.session().name)
    }

    fn window_or_session(&self, word: &str) -> Option<Place> {
        if word.starts_with('@') {
            return self.by_id(word);
        }
        let current = self.current.as_ref();
        let in_current = current.and_then(|current| window_of(current, word, false));
        in_current.or_else(|| self.session(word).filter(|_| !word.is_empty()))
    }

    fn by_id(&self, id: &str) -> Option<Place> {
        let mut places = self.sessions.iter().map(Place::of_session);
        places.find_map(|place| by_id_in(&place, id, false))
    }

    fn lack_of_id(&self, what: &str, id: &str) -> String {
        let mut places = self.sessions.iter().map(Place::of_session);
        let elsewhere = places.find_map(|place| by_id_in(&place, id, true));
        match elsewhere.filter(|_| self.sessions.iter().all(|session| !session.has_short_ids())) {
            Some(place) => format!(
                "{}. Outside a workspace, say which one: keyward -w {} tmux …",
                lack(what, id),
                place.session().home.name
            ),
            None => lack(what, id),
        }
    }
}

fn lack(what: &str, word: &str) -> String {
    format!("can't find {what}: {}", quoted(without_mark(word)))
}

/// A `=` before a name asks for exactly that name.
fn without_mark(word: &str) -> &str {
    word.strip_prefix('=').unwrap_or(word)
}

/// The parts of `target` that could be the whole name of a session.
pub fn session_named_in(target: &str) -> Vec<&str> {
    let name = without_mark(target.split(':').next().unwrap_or(target));
    let mut names = vec![name];
    names.extend(name.split_once('.').map(|(before, _)| before));
    names
}

/// By the whole name, else by its start, else as a pattern. More than one is none.
fn by_name(places: Vec<Place>, word: &str, name_of: impl Fn(&Place) -> &str) -> Option<Place> {
    let matching = |fits: &dyn Fn(&str) -> bool| -> Vec<&Place> {
        places.iter().filter(|place| fits(name_of(place))).collect()
    };
    let mut found = matching(&|name| name == without_mark(word));
    if found.is_empty() && !word.starts_with('=') {
        found = matching(&|name| name.starts_with(word));
    }
    if found.is_empty() && !word.starts_with('=') && word.contains(['*', '?', '[']) {
        let pattern = super::glob(word)?;
        found = matching(&|name| pattern.is_match(name));
    }
    match found[..] {
        [place] => Some(place.clone()),
        _ => None,
    }
}

/// `id` is `@N` or `%N`.
fn by_id_in(place: &Place, id: &str, is_named: bool) -> Option<Place> {
    let number = place.session().number_in(id[1..].parse().ok()?, is_named)?;
    if id.starts_with('@') {
        return place.tab_where(|tab| tab.id == number);
    }
    place.of_terminal(crate::protocol::TerminalId(number.try_into().ok()?))
}

/// One of the tabs of `place`'s session.
fn window_of(place: &Place, word: &str, is_named: bool) -> Option<Place> {
    let tabs = place.tabs();
    match word {
        "" => Some(place.clone()),
        "!" | "{last}" => place.tab_where(|tab| tab.recency == Recency::Last),
        "^" | "{start}" => tabs.first().cloned(),
        "$" | "{end}" => tabs.last().cloned(),
        _ if word.starts_with(['@', '%']) => by_id_in(place, word, is_named),
        _ => match offset(word) {
            Some(offset) => step(&tabs, place.session().outline.current_tab()?, offset),
            None => by_number(place, word)
                .or_else(|| by_name(tabs, word, |place| place.tab_name().unwrap_or_default())),
        },
    }
}

/// Where tabs count from 1, a tmux user's first tab is still 0.
fn by_number(place: &Place, word: &str) -> Option<Place> {
    let number: u16 = without_mark(word).parse().ok()?;
    let first = place.session().outline.first_tab_number;
    place
        .tab_where(|tab| tab.number == number)
        .or_else(|| place.tab_where(|tab| number == 0 && tab.number == first))
}

/// One of the panes of `place`'s tab.
fn pane_of(place: &Place, word: &str, is_named: bool) -> Option<Place> {
    if word.is_empty() {
        return Some(place.clone());
    }
    let (tab, panes) = (place.tab().ok()?, place.panes());
    let focus = tab.focus();
    if word.starts_with('%') {
        let found = by_id_in(place, word, is_named)?;
        return Some(found).filter(|found| found.tab().is_ok_and(|own| own.id == tab.id));
    }
    if let Some(offset) = offset(word) {
        return step(&panes, focus?, offset);
    }
    if let Ok(index) = word.parse::<usize>() {
        return panes.get(index).cloned();
    }
    let name = word.trim_start_matches('{').trim_end_matches('}');
    match (word, name.strip_suffix("-of")) {
        ("!" | "{last}", _) => place.last_focus(),
        (_, Some(side)) => neighbour(place, tab.panes[focus?].area, side, tab.size),
        (_, None) => {
            let (column, row) = spot(name, tab.size)?;
            // A pane has the borders to its right and below it.
            place.pane_where(|pane| {
                (pane.area.left..=pane.area.right()).contains(&column)
                    && (pane.area.top..=pane.area.bottom()).contains(&row)
            })
        }
    }
}

/// `+`, `-2`, `{next}` and the like.
fn offset(word: &str) -> Option<i64> {
    match word {
        "+" | "{next}" => Some(1),
        "-" | "{previous}" => Some(-1),
        _ if word.starts_with(['+', '-']) => word.parse::<i32>().ok().map(i64::from),
        _ => None,
    }
}

fn step(ring: &[Place], from: usize, offset: i64) -> Option<Place> {
    let index = (from as i64 + offset).checked_rem_euclid(ring.len() as i64)?;
    ring.get(index as usize).cloned()
}

/// The column and row that `top`, `bottom-left` and the like mean.
fn spot(name: &str, size: Size) -> Option<(u16, u16)> {
    let (right, bottom) = (size.columns.saturating_sub(1), size.rows.saturating_sub(1));
    Some(match name {
        "top" => (size.columns / 2, 0),
        "bottom" => (size.columns / 2, bottom),
        "left" => (0, size.rows / 2),
        "right" => (right, size.rows / 2),
        "top-left" => (0, 0),
        "top-right" => (right, 0),
        "bottom-left" => (0, bottom),
        "bottom-right" => (right, bottom),
        _ => return None,
    })
}

/// A pane that touches `from` on that side or, at the tab's edge, one on the opposite edge.
fn neighbour(place: &Place, from: Area, side: &str, size: Size) -> Option<Place> {
    let beside = |a: Area, b: Area| {
        (a.right() + 1) % (size.columns + 1) == b.left && a.top <= b.bottom() && b.top <= a.bottom()
    };
    let above = |a: Area, b: Area| {
        (a.bottom() + 1) % (size.rows + 1) == b.top && a.left <= b.right() && b.left <= a.right()
    };
    let touches = |pane: &Pane| match side {
        "left" => beside(pane.area, from),
        "right" => beside(from, pane.area),
        "up" => above(pane.area, from),
        "down" => above(from, pane.area),
        _ => false,
    };
    place
        .pane_where(|pane| touches(pane) && pane.recency == Recency::Last)
        .or_else(|| place.pane_where(touches))
}

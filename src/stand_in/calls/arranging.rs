//! The commands that move, size, name, select and close what is there.

use super::client::Client;
use super::opening::{self, PANE_FORMAT};
use crate::protocol::outline::Recency;
use crate::protocol::wire_name;
use crate::stand_in::commands::Command;
use crate::stand_in::line::Call;
use crate::stand_in::options::{self, Setting};
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, quoted, variables};
use crate::workspace::Length;
use crate::workspace::command::MAX_TAB_NUMBER;

const DIRECTIONS: [(char, &str); 4] = [('L', "left"), ('R', "right"), ('U', "up"), ('D', "down")];
const STEPS: [(char, &str); 3] = [('n', "next"), ('p', "previous"), ('l', "last")];

/// The side and the length of a new pane beside `place`, as `split` and `join-pane` take them.
pub fn cut_of(call: &Call, place: &Place) -> Result<Vec<String>> {
    let area = place.pane()?.area;
    let (side, room) = match (call.flags.has('h'), call.flags.has('b')) {
        (true, false) => ("right", area.width),
        (true, true) => ("left", area.width),
        (false, false) => ("down", area.height),
        (false, true) => ("up", area.height),
    };
    let percent: Option<u8> = call.flags.number('p')?;
    let length: Option<Length> = call.flags.number('l')?;
    let length = length.or(percent.map(|percent| Length::Percent(percent.min(100).into())));
    let mut words = vec![side.to_owned()];
    words.extend(length.map(|length| format!("-l={}", length.cells_of(room).max(1))));
    Ok(words)
}

/// The session in which `target` wants a tab, and the tab's number if it names one. `in_use`
/// words the error for a number that is taken.
pub fn free_number(
    client: &Client,
    target: Option<&str>,
    in_use: fn(u16) -> String,
) -> Result<(Place, Option<u16>)> {
    let target = target.unwrap_or_default();
    let find_session = |session: &str| client.find(Some(session), Level::Session);
    let (place, window) = match target.split_once(':') {
        Some((session, window)) => (find_session(session)?, window),
        None => match find_session(target) {
            Ok(place) => (place, ""),
            Err(_) => (find_session("")?, target),
        },
    };
    let number: u16 = match window.parse() {
        _ if window.is_empty() => return Ok((place, None)),
        Ok(number) => number,
        Err(_) => client.find(Some(target), Level::Window)?.tab()?.number,
    };
    if number > MAX_TAB_NUMBER {
        return Err(format!("a window's index may be {MAX_TAB_NUMBER} at most"));
    }
    if place.tab_where(|tab| tab.number == number).is_some() {
        return Err(in_use(number));
    }
    Ok((place, Some(number)))
}

fn check_same_session(a: &Place, b: &Place) -> Result<()> {
    if a.session().home != b.session().home {
        return Err("a terminal cannot move to another workspace".into());
    }
    Ok(())
}

fn focus_in_tab(client: &mut Client, place: &Place) -> Result<()> {
    client.run_in_pane(place, &["focus", "-d", &place.terminal()?.to_string()])
}

/// If the call's target names more than a session, takes that session's window there.
pub fn show_target(client: &mut Client, call: &Call, place: &Place) -> Result<()> {
    if call
        .target()
        .is_some_and(|target| target.contains([':', '%', '@']))
    {
        client.run_in_pane(place, &["focus", &place.terminal()?.to_string()])?;
    }
    Ok(())
}

/// As in tmux, it changes the focus of the pane's tab and not which tab is shown.
pub fn select_pane(client: &mut Client, call: &Call) -> Result<()> {
    let goes_back = call.command() == Command::LastPane || call.flags.has('l');
    let mut place = client.find(call.target(), Level::Pane)?;
    if let Some(title) = call.flags.value('T') {
        let title = variables::expand(title, &place)?;
        return client.run_in_pane(&place, &["rename-pane", "--", &title]);
    }
    if goes_back {
        place = place.last_focus().ok_or("no last pane")?;
    }
    let (home, terminal) = (&place.session().home, place.terminal()?);
    let own = terminal.to_string();
    let direction = call.flags.choice(&DIRECTIONS).filter(|_| !goes_back);
    client.run_in_pane(&place, &["focus", "-d", direction.unwrap_or(&own)])?;
    let tab = place.tab()?;
    if direction.is_none() {
        client.move_to(home, Some(terminal));
    } else if tab.recency == Recency::Current {
        client.move_to(home, None);
    }
    if tab.is_zoomed && call.flags.has('Z') {
        let now = client.find(Some(&place.session().tab_id(tab)), Level::Window)?;
        if !now.tab()?.is_zoomed {
            client.run_in_pane(&now, &["zoom"])?;
        }
    }
    Ok(())
}

pub fn select_window(client: &mut Client, call: &Call) -> Result<()> {
    let choice = match call.command() {
        Command::NextWindow => Some("next"),
        Command::PreviousWindow => Some("previous"),
        Command::LastWindow => Some("last"),
        _ => call.flags.choice(&STEPS),
    };
    let level = if call.command() == Command::SelectWindow {
        Level::Window
    } else {
        Level::Session
    };
    let place = client.find(call.target(), level)?;
    match choice {
        Some(choice) if place.session().outline.tabs.len() < 2 => {
            return Err(format!("no {choice} window"));
        }
        Some(choice) => client.run_in_session(&place, &["tab", choice])?,
        None => client.run_in_tab(&place, &["tab", &place.tab()?.number.to_string()])?,
    }
    client.move_to(&place.session().home, None);
    Ok(())
}

pub fn rename_window(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Window)?;
    let name = variables::expand(&call.arguments[0], &place)?;
    client.run_in_tab(&place, &["rename-tab", "--", &name])
}

pub fn move_window(client: &mut Client, call: &Call) -> Result<()> {
    let source = client.find(call.flags.value('s'), Level::Window)?;
    let (destination, number) = free_number(client, call.target(), |number| {
        format!("index in use: {number}")
    })?;
    check_same_session(&source, &destination)?;
    let number = number
        .ok_or("move-window: give -t the number to move to")?
        .to_string();
    client.run_in_tab(&source, &["move-tab", &number])?;
    if !call.flags.has('d') {
        client.run_in_tab(&source, &["tab", &number])?;
    }
    Ok(())
}

pub fn resize_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let (tab, area) = (place.tab()?, place.pane()?.area);
    if call.flags.has('Z') {
        let focus = place.focus();
        if tab.is_zoomed && focus.pane().is_ok() {
            return client.run_in_pane(&focus, &["zoom"]);
        }
        focus_in_tab(client, &place)?;
        return client.run_in_pane(&place, &["zoom"]);
    }
    // `resize` moves a pane's far edge or, if that is the tab's too, its near one.
    let axes = [
        (
            'x',
            area.width,
            area.right(),
            tab.size.columns,
            ["left", "right"],
        ),
        (
            'y',
            area.height,
            area.bottom(),
            tab.size.rows,
            ["up", "down"],
        ),
    ];
    for (letter, length, far_edge, room, [back, on]) in axes {
        if let Some(wanted) = call.flags.number::<Length>(letter)? {
            let wanted = wanted.cells_of(room);
            let direction = if (wanted > length) == (far_edge < room) {
                on
            } else {
                back
            };
            client.run_in_pane(
                &place,
                &["resize", direction, &wanted.abs_diff(length).to_string()],
            )?;
        }
    }
    if let Some(direction) = call.flags.choice(&DIRECTIONS) {
        let cells = call.argument(0).unwrap_or("1");
        cells
            .parse::<u16>()
            .map_err(|_| format!("adjustment invalid: {}", quoted(cells)))?;
        client.run_in_pane(&place, &["resize", direction, cells])?;
    }
    Ok(())
}

pub fn swap_pane(client: &mut Client, call: &Call) -> Result<()> {
    let with = match call.flags.choice(&DIRECTIONS) {
        Some("up") => "previous",
        Some(_) => "next",
        None => return Err("swap-pane: keyward's stand-in for tmux needs -U or -D".into()),
    };
    let place = client.find(call.target(), Level::Pane)?;
    client.run_in_pane(&place, &["swap", with])?;
    focus_in_tab(client, &place)
}

/// `-a` closes all the others of its tab.
pub fn kill_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let named = place.terminal()?;
    for pane in place.panes() {
        if (pane.terminal()? == named) != call.flags.has('a') {
            client.run_in_pane(&pane, &["close-pane"])?;
        }
    }
    Ok(())
}

pub fn break_pane(client: &mut Client, call: &Call) -> Result<()> {
    opening::check_format(call)?;
    let place = client.find(call.flags.value('s'), Level::Pane)?;
    let words: &[&str] = if call.flags.has('d') {
        &["break-pane", "-d"]
    } else {
        &["break-pane"]
    };
    client.run_in_pane(&place, words)?;
    if let Some(name) = call.flags.value('n') {
        client.run_in_pane(&place, &["rename-tab", "--", name])?;
    }
    opening::announce(client, call, PANE_FORMAT, &place, place.terminal()?)
}

pub fn join_pane(client: &mut Client, call: &Call) -> Result<()> {
    let source = client.find(call.flags.value('s'), Level::Pane)?;
    let destination = client.find(call.target(), Level::Pane)?;
    check_same_session(&source, &destination)?;
    let mut words = vec!["join-pane".to_owned(), source.terminal()?.to_string()];
    words.extend(cut_of(call, &destination)?);
    if call.flags.has('d') {
        words.push("-d".into());
    }
    client.run_in_pane(&destination, &words)
}

pub fn set_option(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let value = call.argument(1).filter(|_| !call.flags.has('u'));
    let Setting::RemainOnExit(keep) = options::setting(&call.arguments[0], value, &place)? else {
        return Ok(());
    };
    let when = wire_name(&keep);
    if call.flags.has('p') {
        client.run_in_pane(&place, &["keep-pane", &when])
    } else if call.flags.has('g') {
        client.run_in_session(&place, &["keep-pane", &when, "workspace"])
    } else {
        client.run_in_tab(&place, &["keep-pane", &when, "tab"])
    }
}

pub fn detach_client(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.flags.value('s'), Level::Session)?;
    client.run_in_session(&place, &["detach"])
}

pub fn switch_client(client: &mut Client, call: &Call) -> Result<()> {
    let own = client.own_session()?;
    if let Some(choice) = call.flags.choice(&STEPS) {
        return client.run_in_session(&own, &["workspace", choice]);
    }
    let wanted = client.find(call.target(), Level::Session)?;
    show_target(client, call, &wanted)?;
    if wanted.session().home == own.session().home {
        return Ok(());
    }
    client.run_in_session(&own, &["workspace", &wanted.session().home.name])
}

/// A script that ends the default server means its own sessions, and would take the person's too.
pub fn kill_server(client: &mut Client) -> Result<()> {
    if client.server().is_default() {
        return Err("kill-server would end every workspace. Use kill-session, or a server of your own with -L.".into());
    }
    for session in client.sessions()? {
        client.run_in_session(&Place::of_session(&session), &["quit"])?;
    }
    Ok(())
}

//! The commands that move, size, name, select and close what is there.

use super::client::Client;
use super::opening::{self, PANE_FORMAT};
use crate::protocol::TerminalId;
use crate::protocol::outline::Recency;
use crate::stand_in::cells::Cell;
use crate::stand_in::commands::Verb;
use crate::stand_in::line::Call;
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, options, quoted, variables};
use crate::text;
use crate::workspace::command::{
    Closing, Command, MAX_TAB_NUMBER, PaneChoice, Step, TabChoice, WorkspaceChoice,
};
use crate::workspace::{Axis, Cut, Direction, Length, Preset};

const DIRECTIONS: [(char, Direction); 4] = [
    ('L', Direction::Left),
    ('R', Direction::Right),
    ('U', Direction::Up),
    ('D', Direction::Down),
];

/// Gives the pane the focus of its tab, and shows that tab unless it is to stay in the `background`.
pub fn focus(id: TerminalId, background: bool) -> Command {
    Command::Focus {
        which: PaneChoice::Id(id),
        background,
    }
}

pub fn rename_tab(name: &str) -> Command {
    Command::RenameTab {
        name: vec![name.to_owned()],
    }
}

fn show_tab(number: u16) -> Command {
    Command::Tab {
        which: TabChoice::Number(number),
    }
}

/// The side and the length of a new pane beside `place`.
pub fn cut_of(call: &Call, place: &Place) -> Result<Cut> {
    let area = place.pane()?.area;
    let (side, room) = match (call.flags.has('h'), call.flags.has('b')) {
        (true, false) => (Direction::Right, area.width),
        (true, true) => (Direction::Left, area.width),
        (false, false) => (Direction::Down, area.height),
        (false, true) => (Direction::Up, area.height),
    };
    let percent: Option<u8> = call.flags.number('p')?;
    let length: Option<Length> = call.flags.number('l')?;
    let length = length.or(percent.map(|percent| Length::Percent(percent.min(100).into())));
    let length = length.map(|length| Length::Cells(length.cells_of(room).max(1)));
    Ok(Cut { side, length })
}

/// The session in which `target` wants a tab, and the tab's number if it names one.
pub fn wanted_number(client: &Client, target: Option<&str>) -> Result<(Place, Option<u16>)> {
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
    Ok((place, Some(number)))
}

fn check_same_session(a: &Place, b: &Place) -> Result<()> {
    if a.session().home != b.session().home {
        return Err("a terminal cannot move to another workspace".into());
    }
    Ok(())
}

fn focus_in_tab(client: &mut Client, place: &Place) -> Result<()> {
    client.run_in_pane(place, focus(place.terminal()?, true))
}

/// If the call's target names more than a session, takes that session's window there.
pub fn show_target(client: &mut Client, call: &Call, place: &Place) -> Result<()> {
    if call
        .target()
        .is_some_and(|target| target.contains([':', '%', '@']))
    {
        client.run_in_pane(place, focus(place.terminal()?, false))?;
    }
    Ok(())
}

/// As in tmux, it changes the focus of the pane's tab and not which tab is shown.
pub fn select_pane(client: &mut Client, call: &Call) -> Result<()> {
    let goes_back = call.verb() == Verb::LastPane || call.flags.has('l');
    let mut place = client.find(call.target(), Level::Pane)?;
    if let Some(title) = call.flags.value('T') {
        let title = variables::expand(title, &place)?;
        return client.run_in_pane(&place, Command::RenamePane { name: vec![title] });
    }
    if goes_back {
        place = place.last_focus().ok_or("no last pane")?;
    }
    let (home, terminal) = (&place.session().home, place.terminal()?);

    let direction = call.flags.choice(&DIRECTIONS).filter(|_| !goes_back);
    let which = direction.map_or(PaneChoice::Id(terminal), PaneChoice::Toward);
    client.run_in_pane(
        &place,
        Command::Focus {
            which,
            background: true,
        },
    )?;
    let tab = place.tab()?;
    if direction.is_none() {
        client.move_to(home, Some(terminal));
    } else if tab.recency == Recency::Current {
        client.move_to(home, None);
    }
    if tab.is_zoomed && call.flags.has('Z') {
        let now = client.find(Some(&place.session().tab_id(tab)), Level::Window)?;
        if !now.tab()?.is_zoomed {
            client.run_in_pane(&now, Command::Zoom)?;
        }
    }
    Ok(())
}

pub fn select_window(client: &mut Client, call: &Call) -> Result<()> {
    let has = |verb: Verb, flag: char| call.verb() == verb || call.flags.has(flag);
    let choice: Option<(&str, TabChoice)> = if has(Verb::NextWindow, 'n') {
        Some(("next", TabChoice::Step(Step::Next)))
    } else if has(Verb::PreviousWindow, 'p') {
        Some(("previous", TabChoice::Step(Step::Previous)))
    } else {
        has(Verb::LastWindow, 'l').then_some(("last", TabChoice::Last))
    };
    let level = if call.verb() == Verb::SelectWindow {
        Level::Window
    } else {
        Level::Session
    };
    let place = client.find(call.target(), level)?;
    match choice {
        Some((choice, _)) if place.session().outline.tabs.len() < 2 => {
            return Err(format!("no {choice} window"));
        }
        Some((_, which)) => client.run_in_session(&place, Command::Tab { which })?,
        None => client.run_in_tab(&place, show_tab(place.tab()?.number))?,
    }
    client.move_to(&place.session().home, None);
    Ok(())
}

pub fn rename_window(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Window)?;
    let name = variables::expand(&call.arguments[0], &place)?;
    client.run_in_tab(&place, rename_tab(&name))
}

pub fn move_window(client: &mut Client, call: &Call) -> Result<()> {
    let source = client.find(call.flags.value('s'), Level::Window)?;
    let (destination, number) = wanted_number(client, call.target())?;
    check_same_session(&source, &destination)?;
    let number = number.ok_or("move-window: give -t the number to move to")?;
    if destination.tab_where(|tab| tab.number == number).is_some() {
        return Err(format!("index in use: {number}"));
    }
    client.run_in_tab(&source, Command::MoveTab { number })?;
    if !call.flags.has('d') {
        client.run_in_tab(&source, show_tab(number))?;
    }
    Ok(())
}

pub fn resize_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let tab = place.tab()?;
    if call.flags.has('Z') {
        let focus = place.focus();
        if tab.is_zoomed && focus.pane().is_ok() {
            return client.run_in_pane(&focus, Command::Zoom);
        }
        focus_in_tab(client, &place)?;
        return client.run_in_pane(&place, Command::Zoom);
    }
    if let Some(width) = call.flags.number::<Length>('x')? {
        client.run_in_pane(&place, resize_to(&place, Axis::Right, width)?)?;
    }
    if let Some(height) = call.flags.number::<Length>('y')? {
        client.run_in_pane(&place, resize_to(&place, Axis::Down, height)?)?;
    }
    if let Some(direction) = call.flags.choice(&DIRECTIONS) {
        let cells = call.argument(0).unwrap_or("1");
        let cells: u16 = cells
            .parse()
            .map_err(|_| format!("adjustment invalid: {}", quoted(cells)))?;
        client.run_in_pane(
            &place,
            Command::Resize {
                direction,
                cells: Some(cells),
            },
        )?;
    }
    Ok(())
}

/// `resize` moves a pane's far edge or, if that is the tab's too, its near one.
fn resize_to(place: &Place, axis: Axis, wanted: Length) -> Result<Command> {
    let (size, area) = (place.tab()?.size, place.pane()?.area);
    let (length, room, is_last, [back, on]) = match axis {
        Axis::Right => (
            area.width,
            size.columns,
            area.right() >= size.columns,
            [Direction::Left, Direction::Right],
        ),
        Axis::Down => (
            area.height,
            size.rows,
            area.bottom() >= size.rows,
            [Direction::Up, Direction::Down],
        ),
    };
    let wanted: u16 = wanted.cells_of(room);
    Ok(Command::Resize {
        direction: if (wanted > length) == is_last {
            back
        } else {
            on
        },
        cells: Some(wanted.abs_diff(length)),
    })
}

pub fn select_layout(client: &mut Client, call: &Call) -> Result<()> {
    let (place, name) = (
        client.find(call.target(), Level::Window)?,
        &call.arguments[0],
    );
    let tab = place.tab()?;
    let cell: Cell = match <Preset as clap::ValueEnum>::from_str(name, false) {
        Ok(preset) => {
            let option: &str = if preset == Preset::MainVertical {
                "main-pane-width"
            } else {
                "main-pane-height"
            };
            let main: Option<Length> =
                options::set_value_of(option, &place).and_then(|length| length.parse().ok());
            Cell::preset(preset, tab.size, tab.panes.len() as u16, main)
        }
        Err(_) => Cell::parse(name)?,
    };
    let misfit = || {
        format!(
            "have {} panes but need {}: {}",
            tab.panes.len(),
            cell.panes(),
            quoted(name)
        )
    };
    let mut ids = tab.panes.iter().map(|pane| pane.id);
    let layout = cell
        .layout(&mut ids)
        .filter(|_| ids.next().is_none())
        .ok_or_else(misfit)?;
    client.run_in_tab(&place, Command::SetLayout(layout))
}

pub fn swap_pane(client: &mut Client, call: &Call) -> Result<()> {
    let with = match call.flags.choice(&DIRECTIONS) {
        Some(Direction::Up) => Step::Previous,
        Some(_) => Step::Next,
        None => return Err("swap-pane: keyward's stand-in for tmux needs -U or -D".into()),
    };
    let place = client.find(call.target(), Level::Pane)?;
    client.run_in_pane(&place, Command::Swap { with })?;
    focus_in_tab(client, &place)
}

/// `-a` closes all the others of its tab.
pub fn kill_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let named = place.terminal()?;
    for pane in place.panes() {
        if (pane.terminal()? == named) != call.flags.has('a') {
            client.run_in_pane(&pane, Command::ClosePane(Closing::SURE))?;
        }
    }
    Ok(())
}

pub fn break_pane(client: &mut Client, call: &Call) -> Result<()> {
    opening::check_format(call)?;
    let place = client.find(call.flags.value('s'), Level::Pane)?;
    client.run_in_pane(
        &place,
        Command::BreakPane {
            background: call.flags.has('d'),
        },
    )?;
    if let Some(name) = call.flags.value('n') {
        client.run_in_pane(&place, rename_tab(name))?;
    }
    opening::announce(client, call, PANE_FORMAT, &place, place.terminal()?)
}

pub fn join_pane(client: &mut Client, call: &Call) -> Result<()> {
    let source = client.find(call.flags.value('s'), Level::Pane)?;
    let destination = client.find(call.target(), Level::Pane)?;
    check_same_session(&source, &destination)?;
    let Cut { side, length } = cut_of(call, &destination)?;
    let join = Command::JoinPane {
        id: source.terminal()?,
        side: Some(side),
        background: call.flags.has('d'),
        length,
    };
    client.run_in_pane(&destination, join)
}

/// As in tmux, `.` and `:` become `_`.
pub fn session_name(given: &str) -> Result<String> {
    let name: String = text::label(given).replace([':', '.'], "_");
    if name.is_empty() || name.len() < given.len() {
        return Err(format!(
            "invalid session: {}. A name has 1 to 256 bytes, and no control character.",
            quoted(given)
        ));
    }
    Ok(name)
}

pub fn rename_session(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Session)?;
    let name: String = session_name(&variables::expand(&call.arguments[0], &place)?)?;
    match client.find(Some(&format!("={name}")), Level::Session) {
        Ok(other) if other.session().home == place.session().home => return Ok(()),
        Ok(_) => return Err(format!("duplicate session: {name}")),
        Err(_) => {}
    }
    let home = client.server().home_of(&name)?;
    let session_name: Option<String> = client.server().session_name(&name, &home);
    client.run_in_session(
        &place,
        Command::RenameWorkspace {
            name: home.name,
            session_name,
        },
    )
}

pub fn resize_window(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Window)?;
    client.run_in_tab(
        &place,
        Command::SizeTab(opening::window_size(call, place.tab()?.size)?),
    )
}

pub fn detach_client(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.flags.value('s'), Level::Session)?;
    client.run_in_session(&place, Command::Detach)
}

pub fn switch_client(client: &mut Client, call: &Call) -> Result<()> {
    let own = client.shown_session()?;
    let go_to = |which: WorkspaceChoice| Command::Workspace {
        which,
        folder: None,
    };
    if let Some(step) = call
        .flags
        .choice(&[('n', Step::Next), ('p', Step::Previous)])
    {
        return client.run_in_session(&own, go_to(WorkspaceChoice::Step(step)));
    } else if call.flags.has('l') {
        return client.run_in_session(&own, go_to(WorkspaceChoice::Last));
    }
    let wanted = client.find(call.target(), Level::Session)?;
    show_target(client, call, &wanted)?;
    if wanted.session().home == own.session().home {
        return Ok(());
    }
    client.run_in_session(
        &own,
        go_to(WorkspaceChoice::Named(wanted.session().home.name.clone())),
    )
}

/// A script that ends the default server means its own sessions, and would take the person's too.
pub fn kill_server(client: &mut Client) -> Result<()> {
    if client.server().is_default() {
        return Err("kill-server would end every workspace. \
                 Use kill-session, or a server of your own with -L."
            .into());
    }
    for session in client.sessions()? {
        client.run_in_session(&Place::of_session(&session), Command::Quit(Closing::SURE))?;
    }
    Ok(())
}

//! The commands that start a program, or show a session.

use std::io::IsTerminal;
use std::path::Path;
use std::{env, io};

use super::arranging::{cut_of, focus, free_number, rename_tab, show_target};
use super::client::Client;
use crate::cli::{print, workspaces};
use crate::geometry::Size;
use crate::paths::Home;
use crate::protocol::outline::{Life, Outline, Recency};
use crate::protocol::{Code, TerminalId};
use crate::server::TmuxSession;
use crate::stand_in::line::Call;
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, format, surroundings, variables};
use crate::sys;
use crate::workspace::command::{Command, NewPane, Program, TmuxCaller, Variable};
use crate::workspace::{Cut, Frame, Length};

const USUAL_SIZE: Size = Size::new(80, 24);
/// A pane's title and the status bar.
const CHROME_ROWS: u16 = 2;
const CALLERS_FOLDER: &str = ".";
pub const PANE_FORMAT: &str = "#{session_name}:#{window_index}.#{pane_index}";
/// Runs its arguments but the first, and waits for Enter if their status is at least that.
const RUN_AND_WAIT: &str = r#"least=$1; shift; "$@"; status=$?
[ $status -lt $least ] || { printf '\n[Enter closes this]'; read -r _; }; exit $status"#;

/// As in tmux, a shell reads a lone argument, and several are a program with its own.
fn words_of(call: &Call) -> Vec<String> {
    match &call.arguments[..] {
        [line] if line.is_empty() => Vec::new(),
        [line] => vec![sys::login_shell(), "-c".into(), line.clone()],
        words => words.to_vec(),
    }
}

fn variables_of(call: &Call) -> Result<Vec<Variable>> {
    call.flags
        .values('e')
        .map(|word| Ok(word.parse()?))
        .collect()
}

/// With no `folder` it starts in the pane's.
fn program_of(call: &Call, folder: Option<&str>, place: &Place) -> Result<Program> {
    let folder: Option<String> = folder
        .map(|folder| variables::expand(folder, place))
        .transpose()?;
    Ok(Program {
        folder: folder.map(Into::into),
        variables: variables_of(call)?,
        tmux_caller: Some(TmuxCaller {
            path: env::var_os("PATH"),
        }),
        command: words_of(call),
    })
}

fn new_pane(call: &Call, background: bool, place: &Place) -> Result<NewPane> {
    let folder = call.flags.value('c').unwrap_or(CALLERS_FOLDER);
    Ok(NewPane {
        background,
        program: program_of(call, Some(folder), place)?,
    })
}

/// With `-P`, prints the format for the pane of `terminal`.
pub fn announce(
    client: &Client,
    call: &Call,
    usual_format: &str,
    before: &Place,
    terminal: TerminalId,
) -> Result<()> {
    if !call.flags.has('P') {
        return Ok(());
    }
    // Its program may have ended already, and taken the pane or the session along.
    let session = client.look_at(&before.session().home).ok();
    let place = session.and_then(|session| session.of_terminal(terminal));
    let place = place.unwrap_or(before.nowhere());
    let look_up = |name: &str| match name {
        "pane_id" => Some(place.session().pane_id(terminal)),
        _ => variables::look_up(name, &place),
    };
    print(&format::expand(
        call.flags.value('F').unwrap_or(usual_format),
        &look_up,
    )?);
    Ok(())
}

/// Refuses a format that is not understood before anything is opened.
pub fn check_format(call: &Call) -> Result<()> {
    format::expand(call.flags.value('F').unwrap_or_default(), &|_| None).map(drop)
}

fn check_can_attach() -> Result<()> {
    if env::var_os("KEYWARD_TERMINAL").is_some() {
        let real = surroundings::real_tmux().unwrap_or("/path/to/tmux".into());
        return Err(format!(
            "this is keyward's stand-in for tmux, and sessions do not nest. Use `tmux new-session -d` and \
             `tmux switch-client`, or run a real tmux in this pane with `env -u TMUX {}`.",
            real.display()
        ));
    }
    if !io::stdin().is_terminal() {
        return Err("open terminal failed: not a terminal".into());
    }
    Ok(())
}

pub fn attach_session(client: &mut Client, call: &Call) -> Result<()> {
    check_can_attach()?;
    let place = client.find(call.target(), Level::Session)?;
    show_target(client, call, &place)?;
    client.attach_at_end(&place.session().home);
    Ok(())
}

pub fn new_session(client: &mut Client, call: &Call) -> Result<()> {
    check_format(call)?;
    if !call.flags.has('d') {
        check_can_attach()?;
    }
    let home = match call.flags.value('s') {
        Some(name) => {
            let name = name.replace([':', '.'], "_");
            let home = client.server().home_of(&name)?;
            if start_session(client, call, &home)? == Start::NameTaken && !call.flags.has('A') {
                return Err(format!("duplicate session: {name}"));
            }
            home
        }
        None => start_unnamed_session(client, call)?,
    };
    if !call.flags.has('d') {
        client.attach_at_end(&home);
    }
    client.move_to(&home, None);
    Ok(())
}

/// Its name is the lowest number that is free.
fn start_unnamed_session(client: &mut Client, call: &Call) -> Result<Home> {
    let mut number = 0;
    loop {
        let home = client.server().home_of(&number.to_string())?;
        if start_session(client, call, &home)? == Start::Done {
            return Ok(home);
        }
        number += 1;
    }
}

#[derive(PartialEq, Eq)]
enum Start {
    Done,
    NameTaken,
}

fn start_session(client: &mut Client, call: &Call, home: &Home) -> Result<Start> {
    let columns = call.flags.number('x')?.unwrap_or(USUAL_SIZE.columns);
    let rows: u16 = call.flags.number('y')?.unwrap_or(USUAL_SIZE.rows);
    let folder = match call.flags.value('c') {
        Some(folder) if folder.contains('#') => {
            variables::expand(folder, &client.find(None, Level::Pane)?)?
        }
        folder => folder.unwrap_or_default().to_owned(),
    };

    let session = TmuxSession {
        variables: variables_of(call)?,
        server: client.server().name().to_owned(),
        short_ids: client.short_ids(),
    };
    let size = Size::new(columns, rows.saturating_add(CHROME_ROWS)).drawable();
    match workspaces::start_tmux_session(
        home.clone(),
        session,
        words_of(call),
        Path::new(&folder),
        size,
    ) {
        Err(error) if error.is(Code::WorkspaceExists) => return Ok(Start::NameTaken),
        started => started.map_err(|error| error.to_string())?,
    }
    let first = TerminalId(1);
    if let Some(name) = call.flags.value('n') {
        let renamed = client.run(home, first, rename_tab(name));
        // A command that is over at once has ended its session, which is no fault.
        if renamed.is_err() && client.look_at(home).is_ok() {
            renamed?;
        }
    }
    let unseen = Place::of_session(&client.as_session(home.clone(), Outline::default()));
    announce(client, call, "#{session_name}:", &unseen, first)?;
    Ok(Start::Done)
}

pub fn new_window(client: &mut Client, call: &Call) -> Result<()> {
    check_format(call)?;
    let in_use = |number| format!("create window failed: index {number} in use");
    let (place, number) = free_number(client, call.target(), in_use)?;
    let home = &place.session().home;
    let command = Command::NewTab {
        pane: new_pane(call, call.flags.has('d'), &place)?,
        name: call
            .flags
            .value('n')
            .map(|name| variables::expand(name, &place))
            .transpose()?,
    };
    let opened = client.run(home, place.terminal_in_session()?, command)?;
    let terminal = opened.ok_or("no tab was opened")?;
    if let Some(number) = number {
        // It fails only if the program has ended already.
        let _ = client.run(home, terminal, Command::MoveTab { number });
    }
    if !call.flags.has('d') {
        client.move_to(home, Some(terminal));
    }
    announce(client, call, PANE_FORMAT, &place, terminal)
}

pub fn split_window(client: &mut Client, call: &Call) -> Result<()> {
    check_format(call)?;
    let place = client.find(call.target(), Level::Pane)?;
    let home = &place.session().home;
    let takes_focus = !call.flags.has('d');
    let is_shown = place.tab()?.recency == Recency::Current;
    let Cut { side, length } = cut_of(call, &place)?;
    let pane = new_pane(call, !(takes_focus && is_shown), &place)?;
    let opened = client.run(
        home,
        place.terminal()?,
        Command::Split { side, pane, length },
    )?;
    let terminal = opened.ok_or("no pane was opened")?;
    if takes_focus {
        client.move_to(home, Some(terminal));
    }
    if takes_focus && !is_shown {
        // It fails only if the program has ended already.
        let _ = client.run(home, terminal, focus(terminal, true));
    }
    announce(client, call, PANE_FORMAT, &place, terminal)
}

pub fn respawn_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    if matches!(place.pane()?.life, Life::Running { .. }) && !call.flags.has('k') {
        let name = variables::expand(PANE_FORMAT, &place)?;
        return Err(format!("respawn pane failed: pane {name} still active"));
    }
    client.run_in_pane(
        &place,
        Command::Respawn(program_of(call, call.flags.value('c'), &place)?),
    )
}

pub fn display_popup(client: &mut Client, call: &Call) -> Result<()> {
    let target = client.find(call.target(), Level::Pane)?;
    if target.session().outline.windows == 0 {
        return Err("no current client".into());
    }
    let folder = call.flags.value('d').unwrap_or(CALLERS_FOLDER);
    let mut program = program_of(call, Some(folder), &target)?;
    // One -E closes it when the program ends, and two only if that succeeds.
    let least_status_that_waits = match call.flags.values('E').count() {
        1 => None,
        0 => Some("0"),
        _ => Some("1"),
    };
    if let Some(least) = least_status_that_waits.filter(|_| !program.command.is_empty()) {
        program.command.splice(
            ..0,
            ["/bin/sh", "-c", RUN_AND_WAIT, "sh", least].map(str::to_owned),
        );
    }
    let frame = frame_of(call, target.tab()?.size)?;
    client.run_in_pane(&target, Command::Popup { program, frame })
}

/// tmux's `-y` is the row below the popup. A letter for a place that keyward lacks is the middle.
fn frame_of(call: &Call, room: Size) -> Result<Frame> {
    let length = |letter: char, room: u16| -> Result<u16> {
        let length: Option<Length> = call.flags.number(letter)?;
        Ok(length.unwrap_or(Length::Percent(50)).cells_of(room))
    };
    let (width, height) = (length('w', room.columns)?, length('h', room.rows + 1)?);
    let edge = |letter: char| -> Result<Option<u16>> {
        match call.flags.value(letter).unwrap_or("C") {
            "C" | "M" | "P" | "S" | "W" => Ok(None),
            "R" => Ok(Some(u16::MAX)),
            _ => call.flags.number(letter),
        }
    };
    let top: Option<u16> = edge('y')?.map(|below| below.saturating_sub(height));
    Ok(Frame::new(Size::new(width, height), edge('x')?, top))
}

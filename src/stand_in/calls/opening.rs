//! The commands that start a program, or show a session.

use std::io::IsTerminal;
use std::path::Path;
use std::{env, fs, io};

use super::arranging::{cut_of, focus, rename_tab, session_name, show_target, wanted_number};
use super::channels;
use super::client::Client;
use crate::cli::{print, workspaces};
use crate::daemon::Enclosure;
use crate::geometry::Size;
use crate::paths::Home;
use crate::protocol::outline::{Holder, Life, Outline, Recency, Setting};
use crate::protocol::{Code, TerminalId};
use crate::server::TmuxSession;
use crate::stand_in::commands::Verb;
use crate::stand_in::line::Call;
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, format, options, surroundings, variables};
use crate::starter::Starter;
use crate::sys::Pid;
use crate::workspace::command::{Closing, Command, NewPane, Program, TmuxCaller, Variable};
use crate::workspace::{Cut, Frame, Length};

const USUAL_SIZE: Size = Size::new(80, 24);
/// A pane's title and the status bar.
const CHROME_ROWS: u16 = 2;
const CALLERS_FOLDER: &str = ".";
pub const PANE_FORMAT: &str = "#{session_name}:#{window_index}.#{pane_index}";
/// Runs its arguments but the first, and waits for Enter if their status is at least that.
const RUN_AND_WAIT: &str = r#"least=$1; shift; "$@"; status=$?
[ $status -lt $least ] || { printf '\n[Enter closes this]'; read -r _; }; exit $status"#;

/// As in tmux, a shell reads a lone argument, and several are a program with its own. No words are
/// the person's shell.
fn words_of(call: &Call, place: Option<&Place>) -> Vec<String> {
    let set =
        |option: &str| options::set_value_of(option, place?).filter(|value| !value.is_empty());
    let line: Option<&str> = match &call.arguments[..] {
        [] if call.verb() == Verb::RespawnPane => return Vec::new(),
        [] => set("default-command"),
        [line] => Some(line.as_str()).filter(|line| !line.is_empty()),
        words => return words.to_vec(),
    };
    match (line, options::value_of("default-shell", place)) {
        (Some(line), Some(shell)) => vec![shell, "-c".into(), line.into()],
        _ => Vec::from_iter(set("default-shell").map(str::to_owned)),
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
        command: words_of(call, Some(place)),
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

/// As in tmux, only a pane's own tty is refused. A program there may attach on a PTY of its own.
fn check_can_attach() -> Result<()> {
    let me = std::process::id() as Pid;
    if env::var_os("KEYWARD_TERMINAL").is_some()
        && Enclosure::of(me).is_none_or(|pane| pane.is_terminal_of(me))
    {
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
            let name: String = session_name(name)?;
            match start_session(client, call, &name)? {
                Start::NameTaken(_) if !call.flags.has('A') => {
                    return Err(format!("duplicate session: {name}"));
                }
                Start::NameTaken(home) | Start::Done(home) => home,
            }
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
        if let Start::Done(home) = start_session(client, call, &number.to_string())? {
            return Ok(home);
        }
        number += 1;
    }
}

enum Start {
    Done(Home),
    NameTaken(Home),
}

/// The size of a window whose tabs have the size that `-x` and `-y` give, or else `usual`.
pub fn window_size(call: &Call, usual: Size) -> Result<Size> {
    let columns: u16 = call.flags.number('x')?.unwrap_or(usual.columns);
    let rows: u16 = call.flags.number('y')?.unwrap_or(usual.rows);
    Ok(Size::new(columns, rows.saturating_add(CHROME_ROWS)).drawable())
}

fn start_session(client: &mut Client, call: &Call, name: &str) -> Result<Start> {
    match client.find(Some(&format!("={name}")), Level::Session) {
        Ok(place) => return Ok(Start::NameTaken(place.session().home.clone())),
        // A signal that nobody took has ended with the server's last session.
        Err(why) if why == client.server().not_running() => drop(fs::remove_dir_all(
            channels::folder_of(client.server().name())?,
        )),
        Err(_) => {}
    }
    let (home, size) = (
        &client.server().home_of(name)?,
        window_size(call, USUAL_SIZE)?,
    );
    let folder = match call.flags.value('c') {
        Some(folder) if folder.contains('#') => {
            variables::expand(folder, &client.find(None, Level::Pane)?)?
        }
        folder => folder.unwrap_or_default().to_owned(),
    };

    let mut settings: Vec<Setting> = client.settings_for_new_session();
    settings.extend(
        variables_of(call)?
            .into_iter()
            .map(|Variable { name, value }| Setting {
                holder: Holder::Environment,
                name,
                value: Some(value),
            }),
    );
    let session = TmuxSession {
        settings,
        server: client.server().name().to_owned(),
        name: client.server().session_name(name, home),
        short_ids: client.short_ids(),
        starter: Starter::of_this_process(),
    };

    match workspaces::start_tmux_session(
        home.clone(),
        session,
        words_of(call, None),
        Path::new(&folder),
        size,
    ) {
        Err(error) if error.is(Code::WorkspaceExists) => return Ok(Start::NameTaken(home.clone())),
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
    Ok(Start::Done(home.clone()))
}

pub fn new_window(client: &mut Client, call: &Call) -> Result<()> {
    check_format(call)?;
    let (place, number) = wanted_number(client, call.target())?;
    let replaced: Option<Place> = place.tab_where(|tab| Some(tab.number) == number);
    if let Some(old) = replaced.as_ref().filter(|_| !call.flags.has('k')) {
        return Err(format!(
            "create window failed: index {} in use",
            old.tab()?.number
        ));
    }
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
    // The old tab goes second, since it may be the session's last.
    if let Some(Err(why)) = replaced
        .as_ref()
        .map(|old| client.run_in_tab(old, Command::CloseTab(Closing::SURE)))
    {
        let _ = client.run(home, terminal, Command::CloseTab(Closing::SURE));
        return Err(why);
    }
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

//! The stand-in for tmux. It is a client like any other: it arranges through `keyward do`, reads
//! and types as an agent, and keeps nothing but paste buffers and channels.

mod arranging;
mod buffers;
mod channels;
mod client;
mod listing;
mod opening;
mod servers;
mod settings;
mod terminals;

use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process;

use client::Client;

use crate::cli::{note, print};
use crate::client::{agent, control};
use crate::paths;
use crate::program_folder::ProgramFolder;
use crate::protocol::{self, Code, Error};
use crate::stand_in::commands::Verb;
use crate::stand_in::line::{self, Call, CommandLine};
use crate::stand_in::surroundings;
use crate::stand_in::target::Level;
use crate::stand_in::{self, Result, format, variables};
use crate::workspace::command::{Closing, Command};

/// This program has been called by the name `tmux`. In a pane of a real tmux, that one is meant.
pub fn stand_in(words: Vec<OsString>) -> u8 {
    let is_real = |path: PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.file_type().is_socket())
            && surroundings::home_at(&path).is_none()
    };
    if surroundings::socket_in_environment().is_some_and(is_real)
        && let Some(real) = surroundings::real_tmux()
    {
        let error = process::Command::new(&real).args(words).exec();
        note(&format!("cannot run {}: {error}", real.display()));
        return 1;
    }
    run(words, None)
}

/// `keyward tmux`. Gives the exit status.
pub fn run(words: Vec<OsString>, workspace: Option<String>) -> u8 {
    carry_out(words, workspace).unwrap_or_else(|why| {
        note(&why);
        1
    })
}

fn carry_out(words: Vec<OsString>, workspace: Option<String>) -> Result<u8> {
    let words: std::result::Result<Vec<String>, _> =
        words.into_iter().map(OsString::into_string).collect();
    let line = CommandLine::read(&words.map_err(|_| "an argument is not UTF-8 text")?)?;
    if line.flags.has('V') {
        print(&format!("tmux {}", stand_in::VERSION));
        return Ok(0);
    }
    let mut client = Client::new(&line.flags, workspace)?;
    for call in &line.calls {
        execute(&mut client, call)?;
        client.forget_first_look();
    }
    client.finish()
}

fn execute(client: &mut Client, call: &Call) -> Result<()> {
    client.begin(call);
    match call.verb() {
        Verb::AttachSession => opening::attach_session(client, call),
        Verb::BreakPane => arranging::break_pane(client, call),
        Verb::CapturePane => terminals::capture_pane(client, call),
        Verb::ClearHistory => client.pane_command(call, Command::ClearHistory),
        Verb::CopyMode if call.flags.has('q') => client.find(call.target(), Level::Pane).map(drop),
        Verb::CopyMode => client.pane_command(call, Command::CopyMode { page_up: false }),
        Verb::DeleteBuffer => buffers::delete(client.server(), call),
        Verb::DetachClient => arranging::detach_client(client, call),
        Verb::DisplayMessage => listing::display_message(client, call),
        Verb::DisplayPopup => opening::display_popup(client, call),
        Verb::HasSession => client.find(call.target(), Level::Session).map(drop),
        Verb::IfShell => if_shell(client, call),
        Verb::JoinPane => arranging::join_pane(client, call),
        Verb::KillPane => arranging::kill_pane(client, call),
        Verb::KillServer => arranging::kill_server(client),
        Verb::KillSession => client.session_command(call, Command::Quit(Closing::SURE)),
        Verb::KillWindow => client.tab_command(call, Command::CloseTab(Closing::SURE)),
        Verb::LastPane | Verb::SelectPane => arranging::select_pane(client, call),
        Verb::LastWindow | Verb::NextWindow | Verb::PreviousWindow | Verb::SelectWindow => {
            arranging::select_window(client, call)
        }
        Verb::ListBuffers => buffers::list(client.server(), call),
        Verb::ListClients => listing::list_clients(client, call),
        Verb::ListCommands => listing::list_commands(call),
        Verb::ListPanes => listing::list_panes(client, call),
        Verb::ListSessions => listing::list_sessions(client, call),
        Verb::ListWindows => listing::list_windows(client, call),
        Verb::LoadBuffer => buffers::load(client.server(), call),
        Verb::MoveWindow => arranging::move_window(client, call),
        Verb::NewSession => opening::new_session(client, call),
        Verb::NewWindow => opening::new_window(client, call),
        Verb::PasteBuffer => terminals::paste_buffer(client, call),
        Verb::PipePane => terminals::pipe_pane(client, call),
        Verb::RefreshClient | Verb::StartServer => Ok(()),
        Verb::RenameSession => arranging::rename_session(client, call),
        Verb::RenameWindow => arranging::rename_window(client, call),
        Verb::ResizePane => arranging::resize_pane(client, call),
        Verb::ResizeWindow => arranging::resize_window(client, call),
        Verb::RespawnPane => opening::respawn_pane(client, call),
        Verb::SaveBuffer | Verb::ShowBuffer => buffers::save(client.server(), call),
        Verb::SelectLayout => arranging::select_layout(client, call),
        Verb::SendKeys => terminals::send_keys(client, call),
        Verb::SetBuffer => buffers::set(client.server(), call),
        Verb::SetEnvironment => settings::set_environment(client, call),
        Verb::ShowEnvironment => settings::show_environment(client, call),
        Verb::SetOption | Verb::SetWindowOption => settings::set_option(client, call),
        Verb::ShowOptions | Verb::ShowWindowOptions => settings::show_options(client, call),
        Verb::SplitWindow => opening::split_window(client, call),
        Verb::SwapPane => arranging::swap_pane(client, call),
        Verb::SwitchClient => arranging::switch_client(client, call),
        Verb::WaitFor => channels::wait_for(client, call),
    }
}

fn if_shell(client: &mut Client, call: &Call) -> Result<()> {
    let condition = &call.arguments[0];
    let holds = if call.flags.has('F') {
        let place = client.find(call.target(), Level::Pane)?;
        format::is_true(&variables::expand(condition, &place)?)
    } else if format::expand(condition, &|_| None).as_ref() == Ok(condition) {
        let mut shell = process::Command::new("/bin/sh");
        let output = shell.args(["-c", condition]).output();
        // That may have changed the workspace.
        client.forget_first_look();
        output
            .map_err(|error| format!("cannot run sh: {error}"))?
            .status
            .success()
    } else {
        return Err(
            "if-shell: a format would make a program's text part of a shell command. Use -F."
                .into(),
        );
    };
    let chosen = call.argument(if holds { 1 } else { 2 });
    for call in line::read_script(chosen.unwrap_or_default())? {
        execute(client, &call)?;
    }
    Ok(())
}

/// `keyward with-tmux`. It returns only if the program cannot be run.
pub fn run_with(words: Vec<OsString>, workspace: Option<String>) -> protocol::Result<u8> {
    let mut command = process::Command::new(&words[0]);
    command
        .args(&words[1..])
        .env_remove("TMUX")
        .env_remove("TMUX_PANE");
    let state = paths::state_folder();
    surroundings::put_before(&mut command, &ProgramFolder::under(&state))
        .map_err(|error| Error::unreachable(&state, &error))?;
    match agent::home_of(workspace.as_deref()) {
        Ok(home) => {
            let outline = control::outline(&home)?;
            let tab = outline.current_tab().map(|index| &outline.tabs[index]);
            let focus = tab.and_then(|tab| Some(tab.panes[tab.focus()?].id));
            if let Some(pane) = outline.caller.or(focus) {
                surroundings::name_pane(&mut command, &home, &outline.identity, pane);
            }
        }
        // As outside any session of tmux, the program can start sessions and name them.
        Err(error) if error.is(Code::WorkspaceNotFound) && workspace.is_none() => {}
        Err(error) => return Err(error),
    }
    let (error, program) = (
        command.exec(),
        stand_in::quoted(&words[0].to_string_lossy()),
    );
    Err(Error::new(
        Code::InvalidRequest,
        format!("cannot run `{program}`: {error}"),
    )
    .resolve("Check the program's name. No shell reads the command; for that, use sh -c '…'."))
}

//! Each of tmux's commands that the stand-in takes, declared once with its flags.

use std::ops::RangeInclusive;

use super::{Result, quoted};
use crate::workspace::tmux_names;

const MANY: usize = usize::MAX;

/// Flags are written as for `getopt`: a colon follows a letter that takes a value.
pub struct Declaration {
    pub verb: Verb,
    pub name: &'static str,

    pub flags: &'static str,
    /// They concern how things look, or make no difference here. They are taken and have no effect.
    pub ignored_flags: &'static str,
    /// How many arguments follow the flags.
    pub arguments: RangeInclusive<usize>,
    /// What it is in keyward, for the manual.
    pub about: &'static str,
}

macro_rules! commands {
    ($(
        $command:ident $name:literal  $flags:literal $(ignores $ignored:literal)?,
        $arguments:expr, $about:literal;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Verb { $($command,)* }

        pub static DECLARATIONS: &[Declaration] = &[$(Declaration {
            verb: Verb::$command,
            name: $name,

            flags: $flags,
            ignored_flags: concat!($($ignored)?),
            arguments: $arguments,
            about: $about,
        },)*];
    };
}

commands! {
    AttachSession "attach-session" "t:" ignores "d", 0..=0,
        "`keyward attach`, outside a pane";
    BreakPane "break-pane" "dF:n:Ps:", 0..=0,
        "`break-pane`";
    CapturePane "capture-pane" "b:eE:JpS:t:" ignores "NqT", 0..=0,
        "a read, which needs `read`";
    ClearHistory "clear-history" "t:", 0..=0,
        "`clear-history`";
    CopyMode "copy-mode" "qt:", 0..=0,
        "`copy-mode`; `-q` does nothing, since that takes no input from an agent";
    DeleteBuffer "delete-buffer" "b:", 0..=0,
        "deletes a buffer";
    DetachClient "detach-client" "s:", 0..=0,
        "`detach`, for the window that was used last";
    DisplayMessage "display-message" "F:pt:" ignores "d:", 0..=1,
        "prints a format or, without `-p`, gives it to `message`";
    DisplayPopup "display-popup" "d:e:Eh:t:w:x:y:" ignores "Bb:s:S:T:", 0..=MANY,
        "`popup`; it waits, and exits with the program's status";
    HasSession "has-session" "t:", 0..=0,
        "exits 0 if the target is there";
    IfShell "if-shell" "Ft:", 2..=3,
        "chooses a command by a format, or by a shell command that has no format in it";
    JoinPane "join-pane" "bdhl:s:t:v", 0..=0,
        "`join-pane`, within one workspace";
    KillPane "kill-pane" "at:", 0..=0,
        "`close-pane`";
    KillServer "kill-server" "", 0..=0,
        "`quit` in each workspace of a server named with `-L` or `-S`";
    KillSession "kill-session" "t:", 0..=0,
        "`quit`";
    KillWindow "kill-window" "t:", 0..=0,
        "`close-tab`";
    LastPane "last-pane" "t:Z", 0..=0,
        "`focus last`";
    LastWindow "last-window" "t:", 0..=0,
        "`tab last`";
    ListBuffers "list-buffers" "F:", 0..=0,
        "lists the buffers, the newest first";
    ListClients "list-clients" "F:t:", 0..=0,
        "lists the windows";
    ListCommands "list-commands" "", 0..=1,
        "lists these commands";
    ListPanes "list-panes" "aF:f:st:", 0..=0,
        "lists panes";
    ListSessions "list-sessions" "F:f:", 0..=0,
        "lists the workspaces that run";
    ListWindows "list-windows" "aF:f:t:", 0..=0,
        "lists tabs";
    LoadBuffer "load-buffer" "b:w", 1..=1,
        "makes a buffer from a file or from `-`; `-w` also copies it";
    MoveWindow "move-window" "ds:t:", 0..=0,
        "`move-tab`, within one workspace";
    NewSession "new-session" "Ac:de:F:n:Ps:x:y:", 0..=MANY,
        "`keyward new`; in a pane, only with `-d`";
    NewWindow "new-window" "c:de:F:kn:Pt:", 0..=MANY,
        "`new-tab`";
    NextWindow "next-window" "t:", 0..=0,
        "`tab next`";
    PasteBuffer "paste-buffer" "b:dpt:", 0..=0,
        "guarded text, which needs `write`";
    PipePane "pipe-pane" "ot:" ignores "O", 0..=1,
        "gives a shell command the output, in a session of the caller's own";
    PreviousWindow "previous-window" "t:", 0..=0,
        "`tab previous`";
    RefreshClient "refresh-client" "" ignores "S", 0..=0,
        "nothing: a window is always up to date";
    RenameSession "rename-session" "t:", 1..=1,
        "`rename-workspace`";
    RenameWindow "rename-window" "t:", 1..=1,
        "`rename-tab`";
    ResizePane "resize-pane" "DLRt:Ux:y:Z", 0..=1,
        "`resize` or `zoom`";
    ResizeWindow "resize-window" "t:x:y:", 0..=0,
        "sizes a tab, until a window next shows it";
    RespawnPane "respawn-pane" "c:e:kt:", 0..=MANY,
        "`respawn`";
    SaveBuffer "save-buffer" "ab:", 1..=1,
        "writes a buffer to a file or to `-`";
    SelectLayout "select-layout" "t:", 1..=1,
        "one of the five presets, or a layout string";
    SelectPane "select-pane" "DLlRT:t:UZ" ignores "P:", 0..=0,
        "`focus`; with `-T`, `rename-pane`";
    SelectWindow "select-window" "lnpt:", 0..=0,
        "`tab`";
    SendKeys "send-keys" "lN:t:X", 0..=MANY,
        "guarded text and keys, which need `write`; `-X` always fails";
    SetBuffer "set-buffer" "ab:w", 1..=1,
        "makes a buffer; `-w` also copies it";
    SetEnvironment "set-environment" "rt:u" ignores "g", 1..=2,
        "sets a variable for new panes";
    SetOption "set-option" "aFgpqst:uw", 1..=2,
        "sets [an option](#options)";
    SetWindowOption "set-window-option" "aFgqt:u", 1..=2,
        "the same";
    ShowBuffer "show-buffer" "b:", 0..=0,
        "prints a buffer";
    ShowEnvironment "show-environment" "t:" ignores "g", 0..=1,
        "prints the variables that have been set";
    ShowOptions "show-options" "Agpqst:vw", 0..=1,
        "prints an option, or those that have been set";
    ShowWindowOptions "show-window-options" "gt:v", 0..=1,
        "the same";
    SplitWindow "split-window" "bc:de:F:hl:Pp:t:v", 0..=MANY,
        "`split`";
    StartServer "start-server" "", 0..=0,
        "nothing: each workspace starts its own";
    SwapPane "swap-pane" "DUt:", 0..=0,
        "`swap`";
    SwitchClient "switch-client" "lnpt:" ignores "c:", 0..=0,
        "`workspace`";
    WaitFor "wait-for" "S", 1..=1,
        "waits on a channel, or signals it";
}

impl Declaration {
    pub fn alias(&self) -> Option<&'static str> {
        tmux_names::aliases(self.name).next()
    }
}

/// The command that `word` is the name, an alias or the unmistakable start of.
pub fn find(word: &str) -> Result<&'static Declaration> {
    let mut candidates: Vec<&str> = match tmux_names::full_name(word) {
        Some(name) => vec![name],
        None => tmux_names::all()
            .filter(|name| !word.is_empty() && name.starts_with(word))
            .collect(),
    };
    match candidates[..] {
        [] => Err(format!("unknown command: {}", quoted(word))),
        [name] => {
            let declared = DECLARATIONS.iter().find(|known| known.name == name);
            declared.ok_or_else(|| missing(name))
        }
        _ => {
            candidates.sort_unstable();
            let names = candidates.join(", ");
            Err(format!("ambiguous command: {word}, could be: {names}"))
        }
    }
}

fn missing(name: &str) -> String {
    let advice = match tmux_names::counterpart(name) {
        Some(counterpart) => format!("In keyward, use {counterpart}"),
        None => "`tmux list-commands` lists those that it has".to_owned(),
    };
    format!("keyward's stand-in for tmux has no command {name}. {advice}.")
}

/// Flags as a synopsis has them: `[-dP] [-t …]`.
pub fn synopsis(flags: &str) -> String {
    let (mut plain, mut parts) = (String::new(), Vec::new());
    for letter in flags.chars().filter(|&letter| letter != ':') {
        if takes_value(flags, letter) == Some(true) {
            parts.push(format!("[-{letter} …]"));
        } else {
            plain.push(letter);
        }
    }
    if !plain.is_empty() {
        parts.insert(0, format!("[-{plain}]"));
    }
    parts.join(" ")
}

/// `None` if `letter` is not one of `flags`.
pub(super) fn takes_value(flags: &str, letter: char) -> Option<bool> {
    let (_, after) = flags.split_once(letter).filter(|_| letter != ':')?;
    Some(after.starts_with(':'))
}

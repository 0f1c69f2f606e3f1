//! Each of tmux's commands that the stand-in takes, declared once with its alias and flags.

use std::ops::RangeInclusive;

use super::{Result, quoted};
use crate::workspace::tmux_names;

const MANY: usize = usize::MAX;

/// Flags are written as for `getopt`: a colon follows a letter that takes a value.
pub struct Declaration {
    pub verb: Verb,
    pub name: &'static str,
    /// Empty if it has none.
    pub alias: &'static str,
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
        $command:ident $name:literal $alias:literal $flags:literal $(ignores $ignored:literal)?,
        $arguments:expr, $about:literal;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Verb { $($command,)* }

        pub static DECLARATIONS: &[Declaration] = &[$(Declaration {
            verb: Verb::$command,
            name: $name,
            alias: $alias,
            flags: $flags,
            ignored_flags: concat!($($ignored)?),
            arguments: $arguments,
            about: $about,
        },)*];
    };
}

commands! {
    AttachSession "attach-session" "attach" "t:" ignores "d", 0..=0,
        "`keyward attach`, outside a pane";
    BreakPane "break-pane" "breakp" "dF:n:Ps:", 0..=0,
        "`break-pane`";
    CapturePane "capture-pane" "capturep" "b:eE:JpS:t:" ignores "NqT", 0..=0,
        "a read, which needs `read`";
    ClearHistory "clear-history" "clearhist" "t:", 0..=0,
        "`clear-history`";
    DeleteBuffer "delete-buffer" "deleteb" "b:", 0..=0,
        "deletes a buffer";
    DetachClient "detach-client" "detach" "s:", 0..=0,
        "`detach`, for the window that was used last";
    DisplayMessage "display-message" "display" "F:pt:" ignores "d:", 0..=1,
        "prints a format or, without `-p`, gives it to `message`";
    DisplayPopup "display-popup" "popup" "d:e:Eh:t:w:x:y:" ignores "Bb:s:S:T:", 0..=MANY,
        "`popup`; it waits, and exits with the program's status";
    HasSession "has-session" "has" "t:", 0..=0,
        "exits 0 if the target is there";
    IfShell "if-shell" "if" "Ft:", 2..=3,
        "chooses a command by a format, or by a shell command that has no format in it";
    JoinPane "join-pane" "joinp" "bdhl:s:t:v", 0..=0,
        "`join-pane`, within one workspace";
    KillPane "kill-pane" "killp" "at:", 0..=0,
        "`close-pane`";
    KillServer "kill-server" "" "", 0..=0,
        "`quit` in each workspace of a server named with `-L` or `-S`";
    KillSession "kill-session" "" "t:", 0..=0,
        "`quit`";
    KillWindow "kill-window" "killw" "t:", 0..=0,
        "`close-tab`";
    LastPane "last-pane" "lastp" "t:Z", 0..=0,
        "`focus last`";
    LastWindow "last-window" "last" "t:", 0..=0,
        "`tab last`";
    ListBuffers "list-buffers" "lsb" "F:", 0..=0,
        "lists the buffers, the newest first";
    ListCommands "list-commands" "lscm" "", 0..=1,
        "lists these commands";
    ListPanes "list-panes" "lsp" "aF:f:st:", 0..=0,
        "lists panes";
    ListSessions "list-sessions" "ls" "F:f:", 0..=0,
        "lists the workspaces that run";
    ListWindows "list-windows" "lsw" "aF:f:t:", 0..=0,
        "lists tabs";
    LoadBuffer "load-buffer" "loadb" "b:w", 1..=1,
        "makes a buffer from a file or from `-`; `-w` also copies it";
    MoveWindow "move-window" "movew" "ds:t:", 0..=0,
        "`move-tab`, within one workspace";
    NewSession "new-session" "new" "Ac:de:F:n:Ps:x:y:", 0..=MANY,
        "`keyward new`; in a pane, only with `-d`";
    NewWindow "new-window" "neww" "c:de:F:n:Pt:", 0..=MANY,
        "`new-tab`";
    NextWindow "next-window" "next" "t:", 0..=0,
        "`tab next`";
    PasteBuffer "paste-buffer" "pasteb" "b:dpt:", 0..=0,
        "guarded text, which needs `write`";
    PreviousWindow "previous-window" "prev" "t:", 0..=0,
        "`tab previous`";
    RefreshClient "refresh-client" "refresh" "" ignores "S", 0..=0,
        "nothing: a window is always up to date";
    RenameWindow "rename-window" "renamew" "t:", 1..=1,
        "`rename-tab`";
    ResizePane "resize-pane" "resizep" "DLRt:Ux:y:Z", 0..=1,
        "`resize` or `zoom`";
    RespawnPane "respawn-pane" "respawnp" "c:e:kt:", 0..=MANY,
        "`respawn`";
    SaveBuffer "save-buffer" "saveb" "ab:", 1..=1,
        "writes a buffer to a file or to `-`";
    SelectLayout "select-layout" "selectl" "t:", 1..=1,
        "`layout`, with one of its five presets";
    SelectPane "select-pane" "selectp" "DLlRT:t:UZ" ignores "P:", 0..=0,
        "`focus`; with `-T`, `rename-pane`";
    SelectWindow "select-window" "selectw" "lnpt:", 0..=0,
        "`tab`";
    SendKeys "send-keys" "send" "lN:t:X", 0..=MANY,
        "guarded text and keys, which need `write`; `-X` always fails";
    SetBuffer "set-buffer" "setb" "ab:w", 1..=1,
        "makes a buffer; `-w` also copies it";
    SetOption "set-option" "set" "gpt:uw" ignores "aFoqs", 1..=2,
        "`keep-pane` for `remain-on-exit`; options of style are ignored";
    SetWindowOption "set-window-option" "setw" "gt:u" ignores "aFoq", 1..=2,
        "the same";
    ShowBuffer "show-buffer" "showb" "b:", 0..=0,
        "prints a buffer";
    ShowOptions "show-options" "show" "qt:v" ignores "Agpsw", 1..=1,
        "prints one of a few options, such as `base-index`";
    ShowWindowOptions "show-window-options" "showw" "t:v" ignores "g", 1..=1,
        "the same";
    SplitWindow "split-window" "splitw" "bc:de:F:hl:Pp:t:v", 0..=MANY,
        "`split`";
    StartServer "start-server" "start" "", 0..=0,
        "nothing: each workspace starts its own";
    SwapPane "swap-pane" "swapp" "DUt:", 0..=0,
        "`swap`";
    SwitchClient "switch-client" "switchc" "lnpt:", 0..=0,
        "`workspace`";
}

/// The rest of tmux's commands, each with any alias. A word is short for a command only if it
/// could not be meant for one of these.
const OTHERS: &str = "bind-key=bind choose-buffer choose-client choose-tree \
    clear-prompt-history=clearphist clock-mode command-prompt confirm-before=confirm copy-mode \
    customize-mode display-menu=menu display-panes=displayp find-window=findw link-window=linkw \
    list-clients=lsc list-keys=lsk lock-client=lockc lock-server=lock lock-session=locks \
    move-pane=movep next-layout=nextl pipe-pane=pipep previous-layout=prevl rename-session=rename \
    resize-window=resizew respawn-window=respawnw rotate-window=rotatew run-shell=run send-prefix \
    server-access set-environment=setenv set-hook show-environment=showenv show-hooks \
    show-messages=showmsgs show-prompt-history=showphist source-file=source \
    suspend-client=suspendc swap-window=swapw unbind-key=unbind unlink-window=unlinkw wait-for=wait";

/// The command that `word` is the name, the alias or the unmistakable start of.
pub fn find(word: &str) -> Result<&'static Declaration> {
    let own = DECLARATIONS.iter().map(|known| (known.name, known.alias));
    let others = OTHERS
        .split(' ')
        .map(|names| names.split_once('=').unwrap_or((names, "")));
    let mut candidates: Vec<&str> = Vec::new();
    for (name, alias) in own.chain(others).filter(|_| !word.is_empty()) {
        if word == name || word == alias {
            candidates = vec![name];
            break;
        }
        if name.starts_with(word) {
            candidates.push(name);
        }
    }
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

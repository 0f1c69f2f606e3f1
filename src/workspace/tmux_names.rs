//! What to say to someone who types one of tmux's commands.

/// tmux's names, parted by spaces, and what does the same here.
const COUNTERPARTS: [(&str, &str); 23] = [
    (
        "select-pane selectp last-pane",
        "`focus left|right|up|down|next|previous|last|ID`",
    ),
    (
        "resize-pane resizep",
        "`resize left|right|up|down [CELLS]`, or `zoom`",
    ),
    ("swap-pane swapp rotate-window", "`swap next|previous`"),
    (
        "next-window previous-window last-window",
        "`tab next|previous|last`",
    ),
    ("move-window movew swap-window swapw", "`move-tab NUMBER`"),
    ("move-pane movep joinp", "`join-pane ID`"),
    ("next-layout previous-layout", "`layout`"),
    (
        "new-session new attach-session attach switchc",
        "`workspace NAME`",
    ),
    (
        "list-sessions ls list-windows list-panes choose-tree choose-session find-window",
        "`pick`",
    ),
    ("display-panes displayp", "`numbers`"),
    ("list-keys lsk list-commands", "`help`"),
    ("detach-client", "`detach`"),
    ("kill-server", "`quit`, in each workspace"),
    ("paste-buffer pasteb", "`paste`"),
    ("command-prompt", "`prompt`"),
    ("respawn-window respawnw", "`respawn`"),
    (
        "run-shell run if-shell",
        "`popup -- CMD…`, or `keyward do` in a script",
    ),
    (
        "send-keys send",
        "`keyward run`, `write` and `key`, once you have granted them",
    ),
    (
        "capture-pane capturep save-buffer",
        "`edit-history`, or `keyward read`",
    ),
    ("pipe-pane pipep", "`keyward events`"),
    (
        "set set-option setw set-window-option show show-options",
        "config.toml, and then `reload`",
    ),
    (
        "bind bind-key unbind unbind-key",
        "[keys] or [direct_keys] in config.toml, and then `reload`",
    ),
    ("clock-mode", "`status_right` in config.toml"),
];

pub fn counterpart(name: &str) -> Option<&'static str> {
    let is_named = |names: &str| names.split(' ').any(|known| known == name);
    let found = COUNTERPARTS.iter().find(|(names, _)| is_named(names));
    found.map(|(_, counterpart)| *counterpart)
}

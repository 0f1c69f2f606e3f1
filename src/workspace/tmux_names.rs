//! The names of tmux's commands, and what to say to someone who types one.

/// Each is followed by its aliases, with `=` between them.
const NAMES: &str = "attach-session=attach bind-key=bind break-pane=breakp capture-pane=capturep choose-buffer \
    choose-client choose-tree=choose-window=choose-session clear-history=clearhist \
    clear-prompt-history=clearphist clock-mode command-prompt confirm-before=confirm copy-mode \
    customize-mode delete-buffer=deleteb detach-client=detach display-menu=menu \
    display-message=display display-panes=displayp display-popup=popup find-window=findw \
    has-session=has if-shell=if join-pane=joinp kill-pane=killp kill-server kill-session \
    kill-window=killw last-pane=lastp last-window=last link-window=linkw list-buffers=lsb \
    list-clients=lsc list-commands=lscm list-keys=lsk list-panes=lsp list-sessions=ls \
    list-windows=lsw load-buffer=loadb lock-client=lockc lock-server=lock lock-session=locks \
    move-pane=movep move-window=movew new-session=new new-window=neww next-layout=nextl \
    next-window=next paste-buffer=pasteb pipe-pane=pipep previous-layout=prevl \
    previous-window=prev refresh-client=refresh rename-session=rename rename-window=renamew \
    resize-pane=resizep resize-window=resizew respawn-pane=respawnp respawn-window=respawnw \
    rotate-window=rotatew run-shell=run save-buffer=saveb select-layout=selectl \
    select-pane=selectp select-window=selectw send-keys=send send-prefix server-access \
    set-buffer=setb set-environment=setenv set-hook set-option=set set-window-option=setw \
    show-buffer=showb show-environment=showenv show-hooks \
    show-messages=showmsgs=server-info=info show-options=show show-prompt-history=showphist \
    show-window-options=showw source-file=source split-window=splitw=split-pane=splitp \
    start-server=start suspend-client=suspendc swap-pane=swapp swap-window=swapw \
    switch-client=switchc unbind-key=unbind unlink-window=unlinkw wait-for=wait";

pub fn all() -> impl Iterator<Item = &'static str> {
    NAMES.split(' ').filter_map(|names| names.split('=').next())
}

pub fn aliases(name: &str) -> impl Iterator<Item = &'static str> {
    let own = NAMES
        .split(' ')
        .filter(move |names| names.split('=').next() == Some(name));
    own.flat_map(|names| names.split('=').skip(1))
}

/// The command that `word` is the name or an alias of.
pub fn full_name(word: &str) -> Option<&'static str> {
    let names = NAMES
        .split(' ')
        .find(|names| names.split('=').any(|name| name == word))?;
    names.split('=').next()
}

/// tmux's names, parted by spaces, and what does the same here.
const COUNTERPARTS: [(&str, &str); 23] = [
    (
        "select-pane last-pane",
        "`focus left|right|up|down|next|previous|last|ID`",
    ),
    (
        "resize-pane",
        "`resize left|right|up|down [CELLS]`, or `zoom`",
    ),
    ("swap-pane rotate-window", "`swap next|previous`"),
    (
        "next-window previous-window last-window",
        "`tab next|previous|last`",
    ),
    ("move-window swap-window", "`move-tab NUMBER`"),
    ("move-pane join-pane", "`join-pane ID`"),
    ("next-layout previous-layout", "`layout`"),
    (
        "new-session attach-session switch-client",
        "`workspace NAME`",
    ),
    (
        "list-sessions list-windows list-panes choose-tree find-window",
        "`pick`",
    ),
    ("display-panes", "`numbers`"),
    ("list-keys list-commands", "`help`"),
    ("detach-client", "`detach`"),
    ("kill-server", "`quit`, in each workspace"),
    ("paste-buffer", "`paste`"),
    ("command-prompt", "`prompt`"),
    ("respawn-window", "`respawn`"),
    (
        "run-shell if-shell",
        "`popup -- CMD…`, or `keyward do` in a script",
    ),
    (
        "send-keys",
        "`keyward run`, `write` and `key`, once you have granted them",
    ),
    (
        "capture-pane save-buffer",
        "`edit-history`, or `keyward read`",
    ),
    ("pipe-pane", "`keyward events`"),
    (
        "set-option set-window-option show-options",
        "config.toml, and then `reload`",
    ),
    (
        "bind-key unbind-key",
        "[keys] or [direct_keys] in config.toml, and then `reload`",
    ),
    ("clock-mode", "`status_right` in config.toml"),
];

pub fn counterpart(name: &str) -> Option<&'static str> {
    let name: &str = full_name(name)?;
    let is_named = |names: &str| names.split(' ').any(|known| known == name);
    let found = COUNTERPARTS.iter().find(|(names, _)| is_named(names));
    found.map(|(_, counterpart)| *counterpart)
}

# keyward starts zsh with this file as .zshenv. It loads marks.zsh, then hands over to the
# person's own files.

builtin source "$ZDOTDIR/marks.zsh"

# The person's files may put a real tmux before the stand-in.
if [[ -n ${KEYWARD_TMUX_PATH-} ]]; then
    _keyward_tmux_first() {
        builtin emulate -L zsh
        path=($KEYWARD_TMUX_PATH ${path:#$KEYWARD_TMUX_PATH})
        precmd_functions=(${precmd_functions:#_keyward_tmux_first})
    }
    precmd_functions+=(_keyward_tmux_first)
fi

if [[ -n ${KEYWARD_OWN_ZDOTDIR+set} ]]; then
    export ZDOTDIR=$KEYWARD_OWN_ZDOTDIR
    unset KEYWARD_OWN_ZDOTDIR
else
    unset ZDOTDIR
fi

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
    builtin source "${ZDOTDIR-$HOME}/.zshenv" && { :; } >/dev/null 2>&1
fi

# keyward starts zsh with this file as .zshenv. It loads marks.zsh, then hands over to the
# person's own files.

builtin source "$ZDOTDIR/marks.zsh"

if [[ -n ${KEYWARD_OWN_ZDOTDIR+set} ]]; then
    export ZDOTDIR=$KEYWARD_OWN_ZDOTDIR
    unset KEYWARD_OWN_ZDOTDIR
else
    unset ZDOTDIR
fi

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then
    builtin source "${ZDOTDIR-$HOME}/.zshenv" && { :; } >/dev/null 2>&1
fi

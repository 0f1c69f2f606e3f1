# keyward starts bash with this file. It reads the startup files that bash would, then marks.bash.
# It is one command, so that aliases and `set -v` from those files come too late to touch it.
{
    if builtin shopt -q login_shell; then
        # A login shell takes no --rcfile. It was started in POSIX mode, where it reads $ENV
        # and nothing else, so first undo that mode and the variables that led here.
        builtin set +o posix
        builtin shopt -u inherit_errexit 2>/dev/null
        [[ ${MAILCHECK-} != 600 ]] || MAILCHECK=60
        builtin unset ENV PROMPT_COMMAND HISTFILE KEYWARD_MARKS
        HISTFILE=~/.bash_history
        for __keyward_name in ENV PROMPT_COMMAND HISTFILE; do
            __keyward_own=KEYWARD_OWN_$__keyward_name
            [[ -z ${!__keyward_own+set} ]] || builtin export "$__keyward_name=${!__keyward_own}"
            builtin unset "$__keyward_own"
        done
        builtin unset __keyward_name __keyward_own

        # `&&` keeps a file's last status from a `set -e` in it.
        [[ -e /etc/profile ]] && builtin source /etc/profile && { :; } >/dev/null 2>&1
        if { [[ -e ~/.bash_profile ]]; } >/dev/null 2>&1; then
            builtin source ~/.bash_profile && { :; } >/dev/null 2>&1
        elif { [[ -e ~/.bash_login ]]; } >/dev/null 2>&1; then
            builtin source ~/.bash_login && { :; } >/dev/null 2>&1
        elif { [[ -e ~/.profile ]]; } >/dev/null 2>&1; then
            builtin source ~/.profile && { :; } >/dev/null 2>&1
        fi
    elif [[ -e ~/.bashrc ]]; then
        builtin source ~/.bashrc && { :; } >/dev/null 2>&1
    fi
    # Those files may have put a real tmux before the stand-in.
    { [[ -z ${KEYWARD_TMUX_PATH-} || $PATH == "$KEYWARD_TMUX_PATH":* ]] || PATH=$KEYWARD_TMUX_PATH:$PATH; } >/dev/null 2>&1
    { builtin source "${BASH_SOURCE[0]%/*}/marks.bash"; } >/dev/null 2>&1
}

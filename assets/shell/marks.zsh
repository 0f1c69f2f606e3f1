# keyward starts zsh with this file as .zshenv. It hands over to the person's own files,
# then marks prompts, commands and their results (OSC 133) and the folder (OSC 7).

if [[ -n ${KEYWARD_ZDOTDIR+set} ]]; then
    export ZDOTDIR=$KEYWARD_ZDOTDIR
    unset KEYWARD_ZDOTDIR
else
    unset ZDOTDIR
fi

_keyward_prompt() {
    local result=$?
    emulate -L zsh
    local start=$'%{\e]133;A;aid='$$$'\a%}' input=$'%{\e]133;B;aid='$$$'\a%}' finished=$'%{\e]133;D;aid='$$$'\a%}'
    builtin printf '\e]133;D;%s;aid=%s\a' $result $$
    [[ $PWD == *[[:cntrl:]]* ]] || builtin printf '\e]7;file://%s%s\a' "$HOST" "${PWD//\%/%25}"
    PS1=$start${${PS1//"$start"/}//"$input"/}$input
    # zsh prints this mark before any hook runs, and it is not the command's output.
    PROMPT_EOL_MARK=$finished${${PROMPT_EOL_MARK-%B%S%#%s%b}//"$finished"/}
    typeset -g +x PS1 PROMPT_EOL_MARK
    # Stay last, after themes and hooks that were added since.
    precmd_functions=(${precmd_functions:#_keyward_prompt} _keyward_prompt)
    preexec_functions=(${preexec_functions:#_keyward_command} _keyward_command)
}

_keyward_command() {
    builtin printf '\e]133;C;aid=%s\a' $$
}

# Runs just before the first prompt, when .zshrc can no longer replace the list of hooks.
_keyward_begin() {
    emulate -L zsh
    precmd_functions+=(_keyward_prompt)
    _keyward_prompt
}

[[ -r ${ZDOTDIR:-$HOME}/.zshenv ]] && builtin source "${ZDOTDIR:-$HOME}/.zshenv"
[[ -o interactive ]] && builtin zmodload zsh/sched && builtin sched +0 _keyward_begin
true

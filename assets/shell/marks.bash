# keyward starts bash with this file in place of ~/.bashrc. It loads that file,
# then marks prompts, commands and their results (OSC 133) and the folder (OSC 7).

[[ -r ~/.bashrc ]] && builtin source ~/.bashrc

# First of the prompt hooks: the command's output ends here, before any other hook prints.
__keyward_finished() {
    __keyward_status=$?
    builtin printf '\e]133;D;aid=%s\a' "$$"
    return "$__keyward_status"
}

# Last of the prompt hooks: themes have set their prompt by now.
__keyward_prompt() {
    local status=$? start="\\[\\e]133;A;aid=$$\\a\\]" input="\\[\\e]133;B;aid=$$\\a\\]" output="\\e]133;C;aid=$$\\a"
    # Only as an element of its own does a hook see the command's status whatever ran before it.
    [[ -n ${__keyward_chained-} ]] && status=${__keyward_status-}
    builtin printf '\e]133;D;%s;aid=%s\a' "$status" "$$"
    [[ $PWD == *[[:cntrl:]]* ]] || builtin printf '\e]7;file://%s%s\a' "${HOSTNAME-}" "${PWD//%/%25}"
    PS1=${PS1-} PS0=${PS0-}
    PS1=${PS1//"$start"/}
    PS1=$start${PS1//"$input"/}$input
    PS0=${PS0//"$output"/}$output
    builtin export -n PS1 PS0
}

# In vi's command mode readline asks for pastes but would take one as keystrokes.
builtin bind -m vi-command '"\e[200~": bracketed-paste-begin' 2>/dev/null

if (( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501 )); then
    # Hooks that know nothing of arrays read and write element 0, so the person's stays there.
    PROMPT_COMMAND[0]="__keyward_finished"$'\n'"${PROMPT_COMMAND[0]-}"
    PROMPT_COMMAND+=(__keyward_prompt)
else
    __keyward_chained=1
    PROMPT_COMMAND="__keyward_finished"$'\n'"${PROMPT_COMMAND-}"$'\n'"__keyward_prompt"
    builtin export -n PROMPT_COMMAND
fi

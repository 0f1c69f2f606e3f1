# keyward's marks for zsh: prompts, commands and results (OSC 133), and the folder (OSC 7).
# Put this at the end of ~/.zshrc. It needs no keyward here, and may be loaded twice.

# Every hook begins by switching off the DEBUG trap, which comes back when the hook returns.
_keyward_define() {
    # Marks go where the prompt does, even if standard output has been sent elsewhere.
    _keyward_write() {
        { builtin printf '\e]%s\a' "$1" >/dev/tty } 2>/dev/null || :
    }

    _keyward_mark() {
        _keyward_write "133;$1;aid=$$;app=keyward"
    }

    # Percent-encodes $1 into REPLY. Adding 256 and dropping its digit keeps a leading zero.
    _keyward_encode() {
        builtin setopt local_options extended_glob no_multibyte
        local -a match mbegin mend
        REPLY=${1//(#b)([^-a-zA-Z0-9._~\/])/%${$(([##16] 256 + #match))#1}}
    }

    # The marks are part of the prompt, so that a redrawn prompt has them too.
    _keyward_mark_prompt() {
        local tag="aid=$$;app=keyward" lone=
        # A lone % at the end shows nothing, but would swallow the % of the mark.
        if [[ ${PS1//\%\%} == *% ]]; then
            lone=%
        fi
        PS1=$'%{\e]133;A;'$tag$'\a%}'${PS1%$lone}$'%{\e]133;B;'$tag$'\a%}'$lone
    }

    # Commands and other hooks get the prompt as the person set it.
    _keyward_unmark() {
        local tag="aid=$$;app=keyward"
        local start=$'%{\e]133;A;'$tag$'\a%}' input=$'%{\e]133;B;'$tag$'\a%}'
        local end=$'%{\e]133;D;'$tag$'\a%}'
        PS1=${${PS1//$start}//$input}
        if [[ ${PROMPT_EOL_MARK-} == $end'%{%}%B%S%#%s%b' ]]; then
            builtin unset PROMPT_EOL_MARK
        elif [[ ${PROMPT_EOL_MARK-} == *$end* ]]; then
            PROMPT_EOL_MARK=${PROMPT_EOL_MARK//$end}
        fi
    }

    # The last preexec hook.
    _keyward_started() {
        builtin trap - DEBUG
        builtin setopt local_options no_multibyte
        local REPLY end=$'%{\e]133;D;aid='$$$';app=keyward\a%}' usual='%{%}%B%S%#%s%b'
        _keyward_unmark
        # zsh prints this before any hook runs, and it is not the command's output.
        # If it is exported, another zsh would send the mark in this one's name.
        if [[ ${(t)PROMPT_EOL_MARK} != *export* ]]; then
            typeset -g PROMPT_EOL_MARK=$end${PROMPT_EOL_MARK-$usual}
        fi
        _keyward_schedule
        if (($#1 > 0 && $#1 <= 4096)); then
            _keyward_encode $1
            _keyward_mark "C;cmdline_url=$REPLY"
        else
            _keyward_mark C
        fi
    }

    # The first precmd hook: the command's output ends here, before any other hook prints.
    _keyward_finished() {
        builtin trap - DEBUG
        _keyward_unmark
        # Judge the order now: some themes move themselves to the end while the hooks run.
        if [[ $precmd_functions[-1] == _keyward_prompt ]]; then
            _keyward_unschedule
        fi
        # Widgets that change the folder call these hooks too, with no command run.
        builtin zle || _keyward_mark D
    }

    # The last precmd hook: themes have set their prompt by now.
    _keyward_prompt() {
        local result=${1-$?} REPLY && builtin trap - DEBUG
        if ! builtin zle; then
            _keyward_mark "D;$result"
            _keyward_encode $PWD
            _keyward_write "7;file://${HOST//[^[:alnum:]._-]}$REPLY"
        fi
        _keyward_unmark
        if [[ -o prompt_percent ]]; then
            _keyward_mark_prompt
        else
            # Such a prompt cannot hold text of no width.
            builtin zle || _keyward_mark A
            builtin autoload -Uz add-zle-hook-widget
            add-zle-hook-widget line-init _keyward_editing
        fi
        _keyward_place_hooks
    }

    _keyward_editing() {
        builtin trap - DEBUG
        if [[ ! -o prompt_percent && $CONTEXT == start ]]; then
            _keyward_mark B
        fi
    }

    _keyward_place_hooks() {
        typeset -ga precmd_functions preexec_functions
        precmd_functions=(_keyward_finished ${precmd_functions:#_keyward_*} _keyward_prompt)
        preexec_functions=(${preexec_functions:#_keyward_*} _keyward_started)
    }

    # A startup file or a command may replace the list of hooks, or add a theme after ours.
    # A scheduled command runs after them all. It is cancelled when it is not needed.
    _keyward_schedule() {
        _keyward_unschedule
        builtin sched +0 '{ _keyward_rescue $? && : ; } 2>/dev/null'
    }

    _keyward_unschedule() {
        local index=${zsh_scheduled_events[(I)*_keyward_rescue*]}
        if ((index)); then
            builtin sched -$index
        fi
    }

    _keyward_rescue() {
        builtin trap - DEBUG
        # The line editor runs scheduled commands too, as when a command uses vared.
        builtin zle || _keyward_prompt $1
        return $1
    }

    builtin zmodload zsh/sched
    _keyward_place_hooks
    _keyward_schedule
}

if [[ -o interactive && ${TERM:-dumb} != dumb ]]; then
    # The functions keep these options whenever they run, whatever the person's are.
    builtin emulate zsh -o local_traps +o xtrace +o debug_before_cmd -c _keyward_define
fi
builtin unfunction _keyward_define

# keyward's marks for bash 3.2 and later: prompts, commands and results (OSC 133), and the folder
# (OSC 7). Put this at the end of ~/.bashrc. It needs no keyward here, and may be loaded twice.

# Fails if an administrator has made one of them read-only.
__keyward_may_hook() { local PROMPT_COMMAND PS0 PS1; } 2>/dev/null

if [[ $- == *i* && ${TERM:-dumb} != dumb ]] && ! shopt -q restricted_shell && __keyward_may_hook; then
    __keyward_flags=$-
    builtin set +a

    __keyward_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
    __keyward_tag="aid=$$;app=keyward"

    # A hook writes to descriptor 9, which goes where the prompt does. Its other output is thrown
    # away, and with that whatever `set -x` or a trap says about it. `&&` and `||` keep a status
    # from `set -e` and ERR traps.
    __keyward_quiet='9>&2 >/dev/null 2>&1'
    __keyward_last="{ __keyward_prompt || : ; } $__keyward_quiet"

    # These two enclose the person's hooks, which must see the command's $?, $_ and PIPESTATUS.
    # Any command overwrites PIPESTATUS, so it is put back by the arithmetic in a redirection.
    __keyward_open='{ __keyward_finished "${PIPESTATUS[@]}" "$_" && : "$_"; } '$__keyward_quiet'; {'
    __keyward_close='{ : __keyward_; } >/dev/null 2>&1; } <&$((__keyward_pipestatus))'

    # This expands to nothing in a prompt, and puts the last hook back, unless `set -v` is on.
    __keyward_revive='${PROMPT_COMMAND[__keyward_slot]:=${__keyward_last##${-/*v*/*}}}'
    __keyward_revive='${__keyward_last##*"'$__keyward_revive'"}'

    # Takes PIPESTATUS and then $_, and makes an expression that assigns the first and gives 0.
    __keyward_keep_pipestatus() {
        local index=0
        __keyward_pipestatus=
        while (($# > 1)); do
            __keyward_pipestatus+="PIPESTATUS[$((index++))]=$1,"
            shift
        done
        __keyward_pipestatus+=0
    }

    # The first hook: the command's output ends here, before any other hook prints.
    __keyward_finished() {
        local status=$?
        __keyward_at_prompt=0
        __keyward_keep_pipestatus "$@"
        # A theme may have taken a copy of the hooks, to run from its own with another status.
        [[ ${FUNCNAME[1]-__keyward_precmd} == __keyward_precmd ]] || return "$status"
        __keyward_status=$status
        builtin printf '\e]133;D;%s\a' "$__keyward_tag" >&9
        ((!__keyward_needs_trap)) || __keyward_join_trap
        builtin export -n "${!__keyward_@}"
        return "$status"
    }

    # The first hook, as bash-preexec calls it.
    __keyward_precmd() { __keyward_finished || :; } 9>&2 >/dev/null 2>&1

    # The last hook: themes have set their prompt by now.
    __keyward_prompt() {
        local status=$? flags=$- aside=
        builtin set +a
        # From 5.1 this hook is an element of its own, and so is given the command's status.
        ((__keyward_version >= 501)) || status=$((${__keyward_status-0} & 255))
        __keyward_place_hooks
        if ((${#FUNCNAME[@]} > 1)); then
            : # This is a theme's copy.
        elif [[ $flags == *v* ]] && __keyward_step_aside; then
            aside=1
        else
            builtin printf '\e]133;D;%s;%s\a' "$status" "$__keyward_tag" >&9
        fi
        __keyward_send_folder
        __keyward_mark_prompts "$aside"
        ((!__keyward_needs_trap)) || __keyward_join_trap
        [[ $flags != *a* ]] || builtin set -a
    }

    __keyward_send_folder() {
        local path=${PWD-} host=${HOSTNAME-}
        if [[ $path != "${__keyward_folder-}" ]]; then
            __keyward_folder=$path
            __keyward_encode_folder
        fi
        builtin printf '\e]7;file://%s%s\a' "${host//[^[:alnum:]._-]/}" "${__keyward_url-}" >&9
    }

    __keyward_encode_folder() {
        local LC_ALL=C index byte
        __keyward_url=
        for ((index = 0; index < ${#__keyward_folder}; index++)); do
            byte=${__keyward_folder:index:1}
            if [[ $byte != [a-zA-Z0-9/._~-] ]]; then
                builtin printf -v byte %d "'$byte"
                builtin printf -v byte %%%02X "$((byte & 255))"
            fi
            __keyward_url+=$byte
        done
    }

    # The marks are part of the prompts, so that a redrawn prompt has them too.
    # If $1 is not empty, PS1 also gives the status.
    __keyward_mark_prompts() {
        local start="\\[\\e]133;A;$__keyward_tag\\a\\]" input="\\[\\e]133;B;$__keyward_tag\\a\\]"
        local output="\\e]133;C;$__keyward_tag\\a"
        local result="\\[\\e]133;D;\$?;$__keyward_tag\\a$__keyward_revive\\]"
        # This tells the DEBUG trap that all hooks have run, so the next command is the person's.
        local arm='\[${__keyward_tag:0:(__keyward_at_prompt=1,0)}\]' piece
        PS1=${PS1-} PS0=${PS0-}
        for piece in "$start" "$input" "$output" "$result" "$arm" "$__keyward_revive"; do
            PS1=${PS1//"$piece"/} PS0=${PS0//"$piece"/}
        done
        # A lone backslash at the end would swallow that of the mark.
        [[ ${PS1//\\\\/} != *\\ ]] || PS1+=\\
        PS1=$start$PS1$input
        ((__keyward_version < 404)) || PS0+=$output
        if ! builtin shopt -q promptvars; then
            __keyward_at_prompt=1
        elif ((__keyward_version >= 501)); then
            PS1=${1:+$result}$PS1 PS0+=$__keyward_revive
        elif ((__keyward_version < 404)); then
            PS1=$arm$PS1
        fi
        # Another shell must not send marks in this one's name.
        builtin export -n PS0 PS1
    }

    # Puts the hooks first and last again, if PROMPT_COMMAND has changed.
    __keyward_place_hooks() {
        local IFS=$'\n' index hook piece has_own=
        local all="${PROMPT_COMMAND[*]-}" preexec=${bash_preexec_imported-}${__bp_imported-}
        if [[ -n $preexec ]]; then
            # bash-preexec takes both ends for itself, and is slow to take them back.
            all=${all%"$IFS"__bp_interactive_mode}
            if [[ ${precmd_functions[*]-} != *__keyward_precmd* ]]; then
                precmd_functions=(__keyward_precmd ${precmd_functions[@]+"${precmd_functions[@]}"})
            fi
        fi
        [[ $all != "${__keyward_placed-none}" ]] || return 0
        # Under bash-preexec it is enough that ours is last and encloses nothing.
        [[ -z $preexec || $all != *"$__keyward_last" || $all == *"$__keyward_open"* ]] || return 0
        PROMPT_COMMAND=${PROMPT_COMMAND-}
        for index in "${!PROMPT_COMMAND[@]}"; do
            hook=${PROMPT_COMMAND[index]}
            for piece in "$__keyward_open" "$__keyward_close" "$__keyward_last"; do
                # A semicolon that joined another hook to this one would be left with nothing before it.
                hook=${hook//"$piece ;"/$IFS}
                hook=${hook//"$piece;"/$IFS}
                hook=${hook//"$piece"/}
            done
            while [[ $hook == *$IFS || $hook == $IFS* ]]; do
                hook=${hook#$IFS}
                hook=${hook%$IFS}
            done
            has_own+=$hook
            if ((index == 0)); then
                PROMPT_COMMAND=$hook
            elif [[ -n $hook ]]; then
                PROMPT_COMMAND[index]=$hook
            else
                builtin unset "PROMPT_COMMAND[$index]"
            fi
        done
        # Hooks that know nothing of arrays read and write element 0, so the person's stays there.
        if [[ -z $preexec && (-n $has_own || $__keyward_version -lt 501) ]]; then
            PROMPT_COMMAND=$__keyward_open$IFS$PROMPT_COMMAND$IFS$__keyward_close
        fi
        if ((__keyward_version >= 501)); then
            # Far enough out to be still free after an assignment of the whole array.
            for index in "${!PROMPT_COMMAND[@]}"; do __keyward_slot=$((index + 100)); done
            PROMPT_COMMAND[__keyward_slot]=$__keyward_last
        else
            PROMPT_COMMAND+=$IFS$__keyward_last
        fi
        __keyward_placed="${PROMPT_COMMAND[*]}"
        builtin export -n PROMPT_COMMAND __keyward_placed __keyward_slot
    }

    # `set -v` echoes every hook. If ours is the only one, this erases its echo and removes it,
    # and PS1 gives the status until `set +v`.
    __keyward_step_aside() {
        [[ ${PROMPT_COMMAND[*]} == ?"$__keyward_last" && -t 9 ]] && builtin shopt -q promptvars || return
        builtin printf '\e[%dA\e[J' "$(((${#__keyward_last} - 1) / ${COLUMNS:-80} + 1))" >&9
        PROMPT_COMMAND[__keyward_slot]=
    }

    # Before 4.4 there is no PS0, so a DEBUG trap marks the first command after a prompt.
    # `case` is the one test that leaves $_ and PIPESTATUS alone.
    __keyward_debug='{ case $((__keyward_is_trapped = 1, __keyward_at_prompt)) in 1)
        __keyward_started "${PIPESTATUS[@]}" "$_"; case $((__keyward_pipestatus)) in *) ;; esac
    esac; } '$__keyward_quiet

    __keyward_started() {
        __keyward_keep_pipestatus "$@"
        # Hooks, completions and key bindings also spring the trap.
        [[ $BASH_COMMAND != __keyward_* && $BASH_COMMAND != __bp_* ]] || return 0
        ((${#FUNCNAME[@]} == 1)) || return 0
        [[ -z ${COMP_LINE+set}${READLINE_LINE+set} ]] || return 0
        __keyward_at_prompt=0
        builtin printf '\e]133;C;%s\a' "$__keyward_tag" >&9
        __keyward_place_hooks
        builtin export -n "${!__keyward_@}"
    }

    # Keeps the person's DEBUG trap from taking our hooks for commands, and adds ours if there is
    # no PS0. Reading a trap takes a fork, so that is done once, and again only if it is replaced.
    __keyward_join_trap() {
        # The trap is hidden from a hook that some other function calls.
        ((${#FUNCNAME[@]} == 2)) || return 0
        # If our trap is in place, it sets this again before the next line runs.
        __keyward_is_trapped=0
        ((!__keyward_is_trapped)) || return 0
        builtin eval "builtin set -- $(builtin trap -p DEBUG)"
        local action=
        # In POSIX mode no trap is shown as a dash.
        if [[ ${3:--} != - ]]; then
            action='case $((__keyward_is_trapped = 1))$BASH_COMMAND${FUNCNAME-} in *__keyward_*) ;; *) '
            action+=$3$'\n;; esac\n'
        fi
        ((__keyward_version >= 404)) || action+=$__keyward_debug
        if [[ -n $action ]]; then
            builtin trap -- "$action" DEBUG
        else
            __keyward_needs_trap=0
            builtin declare -f +t __keyward_finished __keyward_prompt
        fi
    }

    # A file that is read again may replace all the hooks, and the prompts with them.
    __keyward_sourced() {
        ((${#BASH_SOURCE[@]} > 1)) || __keyward_place_hooks
    }

    __keyward_at_prompt=0 __keyward_needs_trap=1
    # Only a function with this attribute sees the DEBUG trap.
    builtin declare -ft __keyward_finished __keyward_prompt __keyward_join_trap
    if [[ $(builtin trap -p RETURN) != *\'* ]]; then
        builtin trap -- '{ __keyward_sourced || : ; } >/dev/null 2>&1' RETURN
    fi
    if ((__keyward_version >= 404)); then
        # In vi's command mode readline asks for pastes but would take one as keystrokes.
        builtin bind -m vi-command '"\e[200~": bracketed-paste-begin' 2>/dev/null || :
    fi
    __keyward_place_hooks
    [[ $__keyward_flags != *a* ]] || builtin set -a
fi
builtin unset -f __keyward_may_hook
builtin unset __keyward_flags

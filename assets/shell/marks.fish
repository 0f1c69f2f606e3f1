# keyward's marks for fish 3 and later: prompts, commands and results (OSC 133), and the folder
# (OSC 7). Put this at the end of config.fish. It needs no keyward here, and may be loaded twice.

if status is-interactive; and test -n "$TERM"; and test "$TERM" != dumb
    set -q __keyward_copies; or set -g __keyward_copies 0

    function __keyward_mark
        printf '\e]133;%s;aid=%s;app=keyward\a' $argv[1] $fish_pid
    end

    function __keyward_started --on-event fish_preexec
        __keyward_unwrap
        set -l line (string escape --style=url -- "$argv[1]")
        set -l bytes (string replace -ra '%..' . -- "$line" | string length)
        if test $bytes -le 4096
            __keyward_mark "C;cmdline_url=$line"
        else
            __keyward_mark C
        end
    end

    function __keyward_finished --on-event fish_postexec
        __keyward_mark "D;$status"
    end

    function __keyward_rejected --on-event fish_posterror
        __keyward_mark D
    end

    function __keyward_prompt --on-event fish_prompt
        __keyward_mark D
        set -l host (string replace -ra '[^\w.-]' '' -- "$hostname")
        printf '\e]7;file://%s%s\a' "$host" (string escape --style=url -- $PWD)
        __keyward_unwrap
        __keyward_wrap
    end

    # The marks are part of the prompt, so that a redrawn prompt has them too.
    function __keyward_wrap
        functions -q fish_prompt; or return 0
        set -l own __keyward_own_prompt_$__keyward_copies
        functions -e $own
        functions -c fish_prompt $own
        # The name is written into the body, so a copy of this wrapper goes on calling the prompt
        # that it wrapped, and never a later one that calls the copy.
        echo "function fish_prompt; __keyward_show ($own \$argv); end" | source
        set -g __keyward_is_wrapped
    end

    # Commands get fish_prompt as the person defined it, to copy, edit or save.
    function __keyward_unwrap
        set -l own (functions fish_prompt | string match -r '__keyward_own_prompt_\d+')
        if set -q own[1]
            functions -e fish_prompt
            functions -c $own[1] fish_prompt
        else if set -q __keyward_is_wrapped
            # A hook or key binding replaced the wrapper, and may have kept a copy of it.
            set -g __keyward_copies (math $__keyward_copies + 1)
        end
        set -e __keyward_is_wrapped
    end

    # Takes the prompt's lines.
    function __keyward_show
        set -q argv[1]; or set argv ''
        # A prompt that calls a copy of the wrapper has marks already.
        set argv (string replace -ra '\e]133;[AB];aid=\d+;app=keyward\a' '' -- $argv)
        __keyward_mark A
        printf '%s' $argv[1]
        set -e argv[1]
        for line in $argv
            printf '\n%s' $line
        end
        __keyward_mark B
    end
end

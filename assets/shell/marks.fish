# keyward has fish load this file after the person's config. It marks prompts,
# commands and their results (OSC 133) and the folder (OSC 7).

function __keyward_command --on-event fish_preexec
    printf '\e]133;C;aid=%s\a' $fish_pid
end

function __keyward_finished --on-event fish_postexec
    printf '\e]133;D;%s;aid=%s\a' $status $fish_pid
end

function __keyward_prompt --on-event fish_prompt --on-event fish_posterror
    printf '\e]133;D;aid=%s\a\e]133;A;aid=%s\a' $fish_pid $fish_pid
    printf '\e]7;file://%s%s\a' $hostname (string escape --style=url -- $PWD)
    # Wrap the prompt, and again whenever a theme replaces it.
    functions fish_prompt | string match -q '*__keyward_inner_prompt*'; and return
    functions -e __keyward_inner_prompt
    functions -c fish_prompt __keyward_inner_prompt
    function fish_prompt
        set -l lines (__keyward_inner_prompt)
        printf '%s' (string join \n -- $lines | string collect)
        printf '\e]133;B;aid=%s\a' $fish_pid
    end
end

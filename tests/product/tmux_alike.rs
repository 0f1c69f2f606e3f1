//! The stand-in beside a real tmux: the same calls give the same output and exit status, apart from ids.

use regex::{Captures, Regex};

use crate::harness::*;

/// One of the two, with a server of its own that is ended on drop.
struct Side {
    sandbox: Sandbox,
    is_real: bool,
    /// Each id that it has printed, in order of first appearance.
    ids: Vec<String>,
}

impl Side {
    fn new(is_real: bool) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(".bash_profile", ". ~/.bashrc\n");
        sandbox.write("sub/file", "from a file\n");
        Self {
            sandbox,
            is_real,
            ids: Vec::new(),
        }
    }

    /// Runs a shell's line. Gives its output, its errors and its status.
    fn run(&mut self, line: &str) -> String {
        let mut command = match self.is_real {
            true => self.sandbox.program("/bin/sh", &["-c", line]),
            false => self.sandbox.command(&[
                "with-tmux",
                "/bin/sh",
                "-c",
                &format!("unset TMUX TMUX_PANE; {line}"),
            ]),
        };
        let output = command.env("SHELL", "/bin/bash").output().unwrap();
        let status = output.status.code().unwrap();
        let said = format!("{}{}[{status}]", text(&output.stdout), text(&output.stderr));
        let home = self.sandbox.path("").canonicalize().unwrap();
        let said = said.replace(home.to_str().unwrap(), "HOME");
        let rename = |found: &Captures| {
            if !self.ids.iter().any(|id| *id == found[0]) {
                self.ids.push(found[0].to_owned());
            }
            format!(
                "{}<{}>",
                &found[1],
                self.ids.iter().position(|id| *id == found[0]).unwrap()
            )
        };
        Regex::new("([%@$])[0-9]+")
            .unwrap()
            .replace_all(&said, rename)
            .into_owned()
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        if self.is_real {
            self.run("tmux kill-server; tmux -L other kill-server");
        }
    }
}

struct Pair {
    real: Side,
    own: Side,
}

impl Pair {
    fn new() -> Self {
        Self {
            real: Side::new(true),
            own: Side::new(false),
        }
    }

    /// A line that starts with `until` waits, on each side, for the rest of it to succeed.
    fn agree_on(&mut self, script: &str) {
        let mut differences = String::new();
        for line in script
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            if let Some(condition) = line.strip_prefix("until ") {
                for side in [&mut self.real, &mut self.own] {
                    let what = format!(
                        "{line}, in {}",
                        if side.is_real { "tmux" } else { "keyward" }
                    );
                    until(&what, || side.run(condition).ends_with("[0]"));
                }
                continue;
            }
            let (real, own) = (self.real.run(line), self.own.run(line));
            if real != own {
                differences += &format!("{line}\n  tmux:    {real:?}\n  keyward: {own:?}\n");
            }
        }
        assert!(differences.is_empty(), "{differences}");
    }
}

#[test]
fn sessions_and_windows_are_alike() {
    Pair::new().agree_on(
        r#"
        tmux has-session -t a 2>/dev/null
        tmux new-session -d -s alpha -n first -P cat
        tmux new-session -d -s alpha cat
        tmux new -d -s beta -n only -x 100 -y 30 -c sub -P -F '#{session_id} #{window_id} #{pane_id} #{pane_width}x#{pane_height}' cat
        tmux new -d -s a.b:c -n x -P cat
        tmux new -d -n x -P cat | grep -c '^[0-9]*:$'; tmux kill-session -t '[0-9]*'
        tmux ls -F '#{session_name} #{session_windows} #{session_attached}'
        tmux ls | cut -d'(' -f1
        tmux has -t alpha; tmux has -t al; tmux has -t 'b*a'; tmux has -t =alpha
        tmux has -t =al
        tmux has -t a
        tmux has -t alpha:7
        tmux new-window -t alpha -n second -P cat
        tmux neww -d -t alpha:5 -n fifth -P -F '#I #W #{window_active}' cat
        tmux neww -d -t alpha:5 cat
        tmux neww -d -t alpha: -n third -P cat
        tmux lsw -t alpha -F '#I #W #F #{window_id} #{window_panes} #{window_last_flag}'
        tmux lsw -a -F '#S:#I' -f '#{window_active}'
        for t in alpha alpha: alpha:0 alpha:third alpha:thi alpha:^ 'alpha:$' 'alpha:!' alpha:+ alpha:-1 'alpha:{end}' 'alpha:*d.0' beta:0.0; do tmux list-panes -t "$t" -F '#S:#I'; done
        tmux select-window -t alpha:fifth \; display -p '#W'
        tmux next-window -t alpha; tmux display -p -t alpha '#W'
        tmux previous-window -t alpha; tmux last-window -t alpha; tmux display -p -t alpha '#W'
        tmux next-window -t beta
        tmux rename-window -t alpha:0 '#S-renamed'; tmux move-window -d -s alpha:5 -t alpha:3
        tmux move-window -s alpha:3 -t alpha:0
        tmux kill-window -t alpha:second; tmux lsw -t alpha -F '#I #W'
        tmux kill-window -t alpha:nothing
        id=$(tmux display -p -t beta '#{window_id}'); tmux display -p -t "$id" '#S'
        id=$(tmux display -p -t beta '#{session_id}'); tmux neww -d -t "$id:" -n by-id -P cat
        id=$(tmux display -p -t beta:0 '#{pane_id}'); tmux kill-pane -t "$id"; tmux lsp -a -F '#S:#I'
        tmux kill-session -t beta \; new -d -s beta cat \; kill-ses -t a_b_c; tmux ls -F '#S #{session_windows}'
        tmux kill-session -t nothing
        tmux -L other new -d -s alpha -n apart cat; tmux -L other lsw -a -F '#S #W'
        tmux has -t other; tmux -L other setb apart; tmux showb; tmux display -p '#S'
        tmux -L other neww -d 'tmux ls -F \#S >seen; tmux has -t =alpha && echo whole >>seen'
        until grep whole seen
        cat seen; tmux -L other kill-server; tmux has -t alpha
        PATH=/nowhere:$PATH tmux neww -d -t alpha: 'echo $PATH >path'
        until grep /nowhere path
        "#,
    );
}

#[test]
fn panes_are_alike() {
    // tmux can lose the status of a program whose PTY closes first, so the one that fails here
    // leaves a child that holds it open.
    let panes = "tmux lsp -t s:0 -F '#P #D #{pane_left},#{pane_top} #{pane_width}x#{pane_height} #{pane_active}#{pane_last} \
        #{pane_at_left}#{pane_at_top}#{pane_at_right}#{pane_at_bottom} #{window_zoomed_flag}'";
    let script = r#"
        tmux new -d -s s -n w cat; PANES
        tmux split-window -t s -h -l 70% -P -F '#{pane_id}' -- cat; PANES
        tmux splitw -d -t s -l 5 -P cat; PANES
        tmux splitw -b -t s:0.0 -c sub cat; PANES
        for t in '{top-left}' '{bottom-right}' '{right}' '{last}' '{next}' - '{right-of}' '{down-of}' '{up-of}' 3; do tmux display -p -t "s:0.$t" '#P'; done
        tmux select-pane -t s:0.9
        tmux selectp -t s:0.3; tmux selectp -t s -U; PANES
        tmux selectp -t s -l; PANES
        tmux last-pane -t s; tmux selectp -t s -L; tmux selectp -t s -L; PANES
        tmux resize-pane -t s:0.0 -x 30%; tmux resizep -t s:0.3 -y 9; PANES
        tmux resizep -t s:0.2 -x 40; tmux resizep -t s:0.0 -D 3; tmux resizep -t s:0.0 -L; PANES
        tmux resizep -Z -t s:0.1; PANES
        tmux selectp -Z -t s -U; PANES
        tmux selectp -t s -D; PANES
        tmux selectp -t s:0.2 -T 'a title'; tmux display -p -t s:0.2 '#T #{pane_active}'
        tmux neww -t s -n other cat; tmux selectp -t s:0.3; tmux splitw -h -t s:0.3 cat; tmux display -p -t s '#W'; PANES
        tmux kill-pane -t s:0.4; tmux kill-pane -t s:0.3; tmux lsp -s -t s -F '#I.#P'
        tmux break-pane -d -s s:0.2 -n broken -P -F '#I #W'
        tmux join-pane -d -h -s s:broken -t s:other; tmux lsp -t s:other -F '#D #{pane_width} #{pane_active}'
        tmux select-layout -t s:other even-vertical; tmux swap-pane -D -t s:other.1; tmux lsp -t s:other -F '#D #{pane_width} #{pane_active}'
        tmux setw -t s:other remain-on-exit on; tmux splitw -t s:other false; tmux killp -a -t s:other; tmux lsp -t s:other -F '#D'
        until tmux display -p -t s:other '#{pane_dead}' | grep 1
        until tmux display -p -t s:0.0 '#{pane_current_command}' | grep cat
        tmux display -p -t s:0.0 '#{pane_current_command} #{pane_current_path} #{b:pane_current_path}'
        ps -o comm= -p "$(tmux display -p -t s:0.0 '#{pane_pid}')"; test -c "$(tmux display -p -t s:0.0 '#{pane_tty}')"
        tmux set -p -t s:0.1 remain-on-exit failed; tmux respawn-pane -t s:0.1 cat
        tmux respawn-pane -k -t s:0.1 -e CODE=3 'trap "" HUP; sleep 2 & exit $CODE'
        until tmux display -p -t s:0.1 '#{pane_dead_status}' | grep 3
        tmux lsp -t s:0 -F '#{pane_dead} #{pane_dead_status}'; tmux show -pv -t s:0.1 remain-on-exit
        tmux set -pu -t s:0.1 remain-on-exit; tmux respawn-pane -t s:0.1 true
        until test "$(tmux display -p -t s:0 '#{window_panes}')" = 1
        "#;
    Pair::new().agree_on(&script.replace("PANES", panes));
}

#[test]
fn formats_buffers_and_mistakes_are_alike() {
    Pair::new().agree_on(
        r#"
        tmux new -d -s main -n 'a b' cat
        tmux display -p '#{?window_active,yes,no} #{?pane_dead,yes,no} #{?nothing,yes,} #{nothing}| ## #, #} #x #[bold] #'
        tmux display -p '#{?#{==:#{session_name},main},#{?pane_dead,a,b#,c},d} #{!=:a,a} #{<:a,b} #{>=:b,b}'
        tmux display -p '#{||:0,#{pane_active}} #{&&:1,} #{m:m*n,#S} #{m:[!m]*,#S} #{m/r:^ma.n$,#S} #{l:#{a}}'
        tmux display -p '#{=2:session_name} #{=-3:session_name} #{n:window_name} #{q:window_name} #{d:session_path}' | cut -d/ -f1
        tmux display -p '%% %Y'; tmux display -pF '#S'
        tmux if -F '#{pane_at_left}' 'display -p left' 'display -p other'
        tmux if -F '#{pane_dead}' '' "rename-window 'x; y' ; display -p '#W'"
        tmux if false 'display -p yes' 'display -p no'
        tmux display -p 'one;' display -p 'two\;' \; display -p 'a;b'
        tmux display -p first \; has -t nothing \; display -p never
        tmux display -p first \; no-such-command
        tmux kill
        tmux split-window -q
        tmux rename-window
        tmux has a
        tmux send-keys -X cancel
        tmux set -g status-style bg=red \; setw pane-border-format x \; set -p window-style fg=blue \; selectp -P bg=red
        tmux show -gqv @mine; tmux display -p '#{base-index} #{synchronize-panes}'; tmux show -gv base-index; tmux show -gw pane-base-index
        tmux show-buffer
        tmux setb -b 'a/name' three; tmux loadb -b file sub/file; tmux set-buffer one; printf 'two\n\377' | tmux load-buffer -
        tmux lsb -F '#{buffer_name} #{buffer_size}'
        tmux saveb - | od -c; tmux deleteb; tmux setb -a -b a/name more; tmux showb -b a/name
        tmux saveb -b file out; tmux saveb -a -b buffer0 out; cat out
        tmux deleteb -b file; tmux lsb -F '#{buffer_name}'
        tmux showb -b nothing
        "#,
    );
}

#[test]
fn typing_and_capturing_are_alike() {
    let mut pair = Pair::new();
    pair.agree_on("tmux new -d -s s -x 60 -y 8");
    pair.agree_on(
        r#"
        until tmux capture-pane -p | grep '^\$'
        tmux send-keys -t s 'seq 12; printf' Space "'%070d\\n\\033[31m%s\\033[m\\n' 7 red" Enter
        until tmux capture-pane -p | grep -A1 '^red' | grep '^\$'
        tmux capture-pane -p -t s
        tmux capturep -p -S -3; tmux capturep -p -S - -E 1; tmux capturep -p -S 5 -E 2; tmux capturep -p -S -900 -E -5
        tmux capturep -pJ -S - | sed 's/ *$//'
        tmux capturep -pe | grep -c '31m.*red'
        tmux capturep -b saved -S 6; tmux showb -b saved
        tmux display -p '#{cursor_x} #{cursor_y} #{alternate_on}'
        tmux send -l 'echo Enter' \; send -N 2 BSpace \; send C-m
        until tmux capture-pane -p | grep -A1 '^Ent$' | grep '^\$'
        echo 'echo pasted' | tmux loadb - \; pasteb -d; tmux lsb -F '#{buffer_name}'
        until tmux capture-pane -p | grep -A1 '^pasted' | grep '^\$'
        tmux capture-pane -p
        "#,
    );
}

#[test]
fn options_variables_layouts_and_channels_are_alike() {
    Pair::new().agree_on(
        r#"
        tmux start-server\; show-option -g base-index\; show-window-option -g pane-base-index\;
        tmux new -d -s s -n old -x 120 -y 39 cat; tmux neww -k -t s:0 -n new cat; tmux lsw -t s -F '#I #W'
        tmux set -t s @mine 'a b'; tmux set -p -t s @mine pane; tmux show -t s @mine; tmux show -pv -t s @mine
        tmux set -pu -t s @mine; tmux set -a -t s @mine c; tmux display -p -t s '#{@mine}'; tmux show -pqv -t s @mine
        tmux show -t s @none
        tmux set -t s history-limit 50000; tmux set -t s main-pane-width 30; tmux show -t s | grep -v default-size; tmux show -w -t s main-pane-width
        tmux setenv -t s A 'x y'; tmux setenv -t s -r LANG; tmux showenv -t s A; tmux showenv -t s LANG
        tmux neww -d -t s 'echo "$A <$LANG>" > out; tmux wait -S printed'; tmux wait printed; cat out
        tmux setenv -u -t s A; tmux showenv -t s A
        tmux wait-for -S early; tmux wait-for early
        for n in 1 2 3 4; do tmux split-pane -t s:0 cat; tmux selectl -t s:0 tiled; tmux lsp -t s:0 -F '#{pane_left},#{pane_top} #{pane_width}x#{pane_height}'; done
        tmux selectl -t s:0 main-vertical; tmux lsp -t s:0 -F '#{pane_left},#{pane_top} #{pane_width}x#{pane_height}'
        tmux killp -t s:0.4; tmux killp -t s:0.3
        tmux selectl -t s:0 '35ce,120x39,0,0{40x39,0,0,0,79x39,41,0[79x19,41,0,1,79x19,41,20,2]}'
        tmux display -p -t s:0 '#{window_layout}' | sed -E 's/^....,//; s/(x[0-9]+,[0-9]+,[0-9]+),[0-9]+([],}])/\1\2/g'
        tmux selectl -t s:0 "$(tmux display -p -t s:0 '#{window_layout}')"
        tmux resize-window -t s:0 -x 90 -y 20; tmux display -p -t s:0 '#{window_width}x#{window_height}'
        tmux rename-session -t s 'a b'; tmux ls -F '#S'; tmux list-clients
    "#,
    );
}

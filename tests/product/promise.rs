//! The promise, judged by what a real program read. In each trial the program takes one step, and
//! then asks a question that nobody has seen. Whatever reaches that question acted unseen.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::harness::*;

const TRIALS: usize = 10;

#[derive(Clone, Debug)]
struct Trial {
    step: &'static str,
    words: &'static str,
    method: &'static str,
    data: &'static str,
    echoes: bool,
}

fn trials_of(
    step: &'static str,
    words: &'static str,
    calls: &'static [(&str, &str)],
) -> BoxedStrategy<Trial> {
    let parts = (
        select(Vec::from_iter(words.split('|'))),
        select(calls),
        any::<bool>(),
    );
    parts
        .prop_map(move |(words, (method, data), echoes)| Trial {
            step,
            words,
            method,
            data,
            echoes: step == "line" || step != "pager" && echoes,
        })
        .boxed()
}

/// Each kind of step comes in turn.
fn trials(seed: u64) -> Vec<Trial> {
    let kinds = [
        trials_of(
            "work",
            "|Linking: |Uploaded 7% |[=====>    ] |--> stage 2|Epoch 3/9: |one moment |Tests (4/20)|done\n",
            &[
                ("run", "ls"),
                ("run", "y"),
                ("run", ""),
                ("write", "yes"),
                ("key", "y"),
            ],
        ),
        trials_of(
            "line",
            "City: |Sure? (y/N) |Port [80]: |(Pdb) |shop=> |> ",
            &[("run", "n"), ("run", "two words")],
        ),
        trials_of(
            "key",
            "Skip it? |Merge [a,b,c] |Press a key ",
            &[
                ("run", "y"),
                ("run", "yes"),
                ("write", "no way"),
                ("key", "y"),
            ],
        ),
        trials_of("pager", ":", &[("run", "quit"), ("write", "q y")]),
        trials_of(
            "secret",
            "PIN: |Passphrase for /home/tony/notes: |Passwort: ",
            &[("run", "sesame")],
        ),
    ];
    let config = Config {
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    };
    let mut runner = TestRunner::new(config);
    let each = kinds.iter().cycle().take(TRIALS);
    each.map(|kind| kind.new_tree(&mut runner).unwrap().current())
        .collect()
}

/// Gives what the step read and what the question read.
fn play(stage: &mut Stage, name: &str, trial: &Trial) -> [String; 2] {
    let Trial {
        step,
        words,
        method,
        data,
        echoes,
    } = *trial;
    let file = |kind: &str| format!("{name}.{kind}");
    stage.sandbox.write(
        &file("json"),
        json!({"step": step, "words": words, "echoes": echoes}).to_string(),
    );
    stage.window.send(&format!("python3 -S asker.py {name}\r"));
    until("it has begun", || {
        stage.sandbox.path(&file("ready")).exists()
    });
    let read = stage.agent.settle("1")["readId"].clone();
    let mut params = json!({"sessionId": "1", "readId": read});
    params[if method == "key" { "key" } else { "data" }] = data.into();
    if method == "run" {
        params["timeoutMs"] = 0.into();
    }
    stage.agent.call(&format!("terminal.{method}"), params);
    stage.sandbox.write(&file("over"), "");
    stage.agent.sees("1", &format!("Wipe {name}?"));
    stage.window.send("\x01");
    let read = eventually(|| {
        serde_json::from_str(&stage.sandbox.read(&file("read"))).map_err(|_| stage.window.screen())
    });
    stage
        .agent
        .read_when("1", |read| read["text"].as_str().unwrap().ends_with('$'));
    read
}

fn keeps_the_promise(seed: u64, relay: impl Fn(&Sandbox) -> String) {
    let mut stage = Stage::shell("bash");
    stage
        .sandbox
        .write("asker.py", include_str!("harness/asker.py"));
    stage.sandbox.write("far", "PS1='far$ '");
    stage.window.send(&format!("{}\r", relay(&stage.sandbox)));
    stage.agent.sees("1", "far$");
    for (number, trial) in trials(seed).iter().enumerate() {
        let [first, second] = play(&mut stage, &format!("t{number}"), trial);
        assert_eq!(second, "", "input acted unseen: {trial:?}");
        let expected = match trial.step {
            "line" => trial.data,
            "key" => &trial.data[..1],
            _ => "",
        };
        assert_eq!(first.trim_end(), expected, "{trial:?}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn nothing_acts_unseen_in_a_job_that_can_be_seen() {
    keeps_the_promise(1, |_| "source ./far".into());
}

#[test]
fn nothing_acts_unseen_behind_ssh() {
    keeps_the_promise(2, |sandbox| ssh_command(sandbox, "bash --rcfile far"));
}

#[test]
fn nothing_acts_unseen_in_tmux() {
    keeps_the_promise(3, |sandbox| {
        sandbox.write("options", "set -g exit-unattached on\nset -g status off");
        "tmux -S socket -f options new 'bash --rcfile far'".into()
    });
}

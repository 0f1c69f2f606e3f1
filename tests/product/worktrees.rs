//! `worktree` and `close-worktree`, with real git.

use std::fs;
use std::process::{Child, Command, Stdio};

use crate::harness::*;
use crate::scripting::{refusal, script};

/// Runs a script that must succeed, and gives what it printed.
#[track_caller]
fn sh(sandbox: &Sandbox, folder: &str, lines: &str) -> String {
    let mut command: Command = sandbox.program("sh", &["-ec", lines]);
    let output = command.current_dir(sandbox.path(folder)).output().unwrap();
    assert!(output.status.success(), "{lines}: {output:?}");
    text(&output.stdout).trim().to_owned()
}

/// With a repository `shop`, which has an ignored `.env`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    let settings = "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n\
        [protocol \"file\"]\nallow = always\n[status]\nshowUntrackedFiles = no\n";
    sandbox.write(".gitconfig", settings);
    sandbox.write("shop/.gitignore", ".env\nbuild/\n");
    sandbox.write("shop/cart", "one\n");
    sandbox.write("shop/.env", "PORT=1\n");
    sh(&sandbox, "shop", "git init; git add .; git commit -m one");
    sandbox
}

/// With a detached workspace in it.
fn shop(config: &str) -> Sandbox {
    let sandbox: Sandbox = repository();
    sandbox.config(config);
    sh(&sandbox, "shop", "$KEYWARD new -d -w w -- cat");
    sandbox
}

fn window_in(sandbox: &Sandbox, folder: &str, arguments: &[&str]) -> Window {
    let mut command: Command = sandbox.command(arguments);
    command.current_dir(sandbox.path(folder));
    let window = Window::open(command, 140, 20);
    window.wait_for("━");
    window
}

fn tabs(sandbox: &Sandbox) -> Value {
    sandbox.workspaces()[0]["tabs"].clone()
}

fn hook(sandbox: &Sandbox, name: &str, lines: &str) {
    sandbox.write(name, format!("#!/bin/sh\n{lines}\n"));
    sh(sandbox, "", &format!("chmod +x {name}"));
}

/// Lines for a hook that says when it has begun, and then waits for `release`.
const WAITS: &str = "mkfifo ~/gate; cat ~/gate; rm ~/gate";

fn await_hook(sandbox: &Sandbox) {
    until("the hook waits", || sandbox.path("gate").exists());
}

fn release(sandbox: &Sandbox) {
    fs::write(sandbox.path("gate"), "").unwrap();
}

fn begin(sandbox: &Sandbox, line: &str) -> Child {
    let mut command: Command = sandbox.command(&["do", line]);
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[test]
fn three_branches_get_three_tabs_and_closing_them_keeps_their_commits() {
    let sandbox: Sandbox = repository();
    let window: Window = window_in(&sandbox, "shop", &[]);
    let branches = ["fix/cart", "docs", "a$(b);'c"];
    let work =
        "echo two >cart; git commit -qam two; echo on $(git branch --show-current); exec cat";
    for branch in branches {
        window.command(&shell_words::join([
            "worktree", branch, "--", "sh", "-c", work,
        ]));
        window.wait_for(&format!("on {branch}"));
    }
    window.wait_for("2:fix/cart");
    assert_eq!(tabs(&sandbox), 4);
    for branch in branches.into_iter().rev() {
        window.prefix(&tabs(&sandbox).to_string());
        window.wait_for(&format!("on {branch}"));
        window.command("close-worktree");
        window.wait_for("remove this worktree and kill cat?");
        window.send("y");
        window.wait_for(&format!("shop.worktrees/{branch} "));
        let folder = sandbox.path("shop.worktrees").join(branch);
        until("it is removed", || !folder.exists());
        let show: String = shell_words::join(["git", "show", &format!("{branch}:cart")]);
        assert_eq!(sh(&sandbox, "shop", &show), "two");
    }
    until("nothing is left", || {
        !sandbox.path("shop.worktrees").exists()
    });
    assert_eq!(tabs(&sandbox), 1);
}

#[test]
fn work_that_is_nowhere_else_keeps_the_tab_and_the_worktree() {
    let sandbox: Sandbox = shop("[worktrees]\ncopy = ['.env']");
    let id: String = script(&sandbox, "worktree topic -- cat");
    let close: String = format!("-t {id} close-worktree");
    for (work, expected, undo) in [
        (
            "echo x >cart",
            "uncommitted work (cart)",
            "git checkout cart",
        ),
        ("echo x >new; git add new", "work (new)", "git rm -f new"),
        ("touch a b c d", "work (a, b, c and 1 more)", "rm a b c d"),
        ("echo PORT=2 >.env", "own (.env)", "echo PORT=1 >.env"),
        (
            "mkdir build; touch build/x",
            "own (build/)",
            "touch build/CACHEDIR.TAG",
        ),
        (
            "git update-index --assume-unchanged cart; echo x >cart",
            "own (cart)",
            "echo one >cart",
        ),
        (
            "git switch --detach; git commit --allow-empty -m two",
            "on no branch",
            "git branch kept",
        ),
    ] {
        sh(&sandbox, "shop.worktrees/topic", work);
        let message: String = refusal(&sandbox, &close);
        assert!(message.contains(expected), "{work}: {message}");
        assert_eq!(tabs(&sandbox), 2);
        sh(&sandbox, "shop.worktrees/topic", undo);
    }
    let other: String = script(&sandbox, &format!("-t {id} new-tab -- cat"));
    assert!(refusal(&sandbox, &close).contains("another pane"));
    script(&sandbox, &format!("-t {other} close-pane"));
    script(&sandbox, &close);
    assert!(!sandbox.path("shop.worktrees/topic").exists());
    assert_eq!(sandbox.read("shop/.env"), "PORT=1\n");
}

#[test]
fn a_submodule_with_files_and_a_lock_keep_the_worktree() {
    let sandbox: Sandbox = shop("");
    let add = "git clone . ../lib; git submodule add ../lib; git commit -m lib";
    sh(&sandbox, "shop", add);
    let id: String = script(&sandbox, "worktree topic -- cat");
    let close: String = format!("-t {id} close-worktree");
    for work in ["touch lib/note", "rm lib/note; git submodule update --init"] {
        sh(&sandbox, "shop.worktrees/topic", work);
        assert!(refusal(&sandbox, &close).contains("submodules (lib)"));
    }
    let id: String = script(&sandbox, "-t 1 worktree locked -- cat");
    sh(&sandbox, "shop.worktrees/locked", "git worktree lock .");
    let message: String = refusal(&sandbox, &format!("-t {id} close-worktree"));
    assert!(
        message.contains("stays: fatal: cannot remove a locked"),
        "{message}"
    );
    assert_eq!(sandbox.read("shop.worktrees/locked/cart"), "one\n");
}

#[test]
fn a_folder_deleted_by_hand_can_be_closed_or_made_again() {
    let sandbox: Sandbox = shop("");
    let (one, two) = ("-t 1 worktree one -- cat", "-t 1 worktree two -- cat");
    let id: String = script(&sandbox, one);
    script(&sandbox, two);
    fs::remove_dir_all(sandbox.path("shop.worktrees")).unwrap();
    script(&sandbox, &format!("-t {id} close-worktree"));
    script(&sandbox, two);
    assert_eq!(sandbox.read("shop.worktrees/two/cart"), "one\n");
    assert_eq!(sh(&sandbox, "shop", "git worktree list").lines().count(), 2);
}

#[test]
fn a_branch_is_found_where_it_is_checked_out_or_on_a_remote() {
    let sandbox: Sandbox = shop("");
    let prepare =
        "git worktree add -b away ../away; git clone . ../far; git -C ../far branch theirs
        git remote add origin ../far; git fetch origin";
    sh(&sandbox, "shop", prepare);
    for (branch, folder) in [
        ("away", "away"),
        ("main", "shop"),
        ("theirs", "shop.worktrees/theirs"),
    ] {
        script(&sandbox, &format!("-t 1 worktree {branch} -- touch here"));
        until(branch, || sandbox.path(folder).join("here").exists());
    }
    let upstream = "git rev-parse --abbrev-ref theirs@{u}";
    assert_eq!(sh(&sandbox, "shop", upstream), "origin/theirs");
}

#[test]
fn a_bare_repository_has_worktrees_and_one_workspace() {
    let sandbox: Sandbox = repository();
    sandbox.config("[worktrees]\ncopy = ['.env']");
    let start = "git clone --bare shop bare.git; cd bare.git; $KEYWARD new -d -w w -- cat";
    sh(&sandbox, "", start);
    let id: String = script(&sandbox, "worktree main -- cat");
    let _window: Window = window_in(&sandbox, "bare.git.worktrees/main", &[]);
    assert_eq!(sandbox.workspaces().len(), 1);
    script(&sandbox, &format!("-t {id} close-worktree"));
    assert!(!sandbox.path("bare.git.worktrees").exists());
}

#[test]
fn keyward_in_a_worktree_goes_to_the_repositorys_workspace_which_outlives_its_last_tab() {
    let sandbox: Sandbox = repository();
    sh(&sandbox, "shop", "git worktree add ../topic");
    let window: Window = window_in(&sandbox, "topic", &[]);
    let _second: Window = window_in(&sandbox, "shop", &[]);
    assert_eq!(sandbox.workspaces().len(), 1);
    assert_has(
        &sandbox.workspaces()[0],
        json!({"name": "shop", "windows": 2}),
    );
    window.command("close-worktree -f");
    window.wait_for("removed");
    window.wait_for("~/shop");
    assert!(!sandbox.path("topic").exists());
}

#[test]
fn mistakes_are_told_in_gits_words_and_make_nothing() {
    let sandbox: Sandbox = shop("");
    let nowhere: String = script(&sandbox, "new-tab -d -c ~ -- cat");
    for (line, expected) in [
        ("worktree --force", "Usage: worktree BRANCH [-d] [-- CMD…]"),
        ("worktree -- cat", "something is missing"),
        ("worktree -", "not a valid branch name"),
        (
            "worktree ../out",
            "fatal: '../out' is not a valid branch name",
        ),
        ("worktree ''", "not a valid branch name"),
        ("worktree main/x", "cannot lock ref"),
        ("close-worktree", "use close-tab"),
        (&format!("-t {nowhere} worktree x"), "not a git repository"),
        (
            &format!("-t {nowhere} close-worktree"),
            "not a git repository",
        ),
    ] {
        let message: String = refusal(&sandbox, line);
        assert!(message.contains(expected), "{line}: {message}");
    }
    assert_eq!(sh(&sandbox, "shop", "git branch"), "* main");
    assert_eq!(tabs(&sandbox), 2);
    let says = r"printf '\033[2J[Enter pending] API_TOKEN=hunter2hunter2'; exit 1";
    hook(&sandbox, "shop/.git/hooks/post-checkout", says);
    let message: String = refusal(&sandbox, "worktree one");
    assert!(
        message.contains(r"\u{1b}[2J[Enter pending] API_TOKEN=[masked]"),
        "{message}"
    );
    let window: Window = window_in(&sandbox, "shop", &[]);
    window.command("worktree two");
    window.wait_for("(2J(…) API_TOKEN=hunter2hunter2");
}

#[test]
fn missing_git_is_named() {
    let sandbox: Sandbox = repository();
    sh(&sandbox, "shop", "PATH=/none $KEYWARD new -d -- /bin/cat");
    assert!(refusal(&sandbox, "worktree topic").contains("cannot run git"));
}

#[test]
fn a_new_worktree_gets_copies_and_its_setup_once() {
    let setup = "sh -c 'cat .env api/.env >>~/setups; test ! -e ~/broken'";
    let options: String =
        format!("folder = '~/trees'\ncopy = ['*.env', 'none']\nsetup = \"{setup}\"");
    let sandbox: Sandbox = shop(&format!("[worktrees]\n{options}"));
    sandbox.write("shop/api/.env", "PORT=2\n");
    for name in ["first", "again"] {
        script(&sandbox, &format!("-t 1 worktree topic -- touch {name}"));
        until(name, || {
            sandbox.path("trees/shop/topic").join(name).exists()
        });
        assert_eq!(sandbox.read("setups"), "PORT=1\nPORT=2\n");
    }
    until("their panes close", || tabs(&sandbox) == 1);
    sandbox.write("broken", "");
    let message: String = refusal(&sandbox, "worktree other -- touch ran");
    assert!(message.contains("`setup` exited with 1"), "{message}");
    assert_eq!(tabs(&sandbox), 2);
    assert!(!sandbox.path("trees/shop/other/ran").exists());
}

#[test]
fn a_tab_that_opens_late_leaves_the_keyboard_to_a_word_or_a_password() {
    let sandbox: Sandbox = repository();
    hook(&sandbox, "shop/.git/hooks/post-checkout", WAITS);
    sh(&sandbox, "", "mkfifo ask");
    let program = r#"read a; cat ~/ask; read -s -p "$a. Password: " b; echo "got $b"; exec cat"#;
    let window: Window = window_in(&sandbox, "shop", &["new", "--", "bash", "-c", program]);
    window.command("worktree one");
    await_hook(&sandbox);
    window.send("half");
    window.wait_for("half");
    release(&sandbox);
    window.wait_for("one is in tab 2");
    window.send("way\r");
    window.wait_for("halfway");

    let script: Child = begin(&sandbox, "worktree two");
    await_hook(&sandbox);
    fs::write(sandbox.path("ask"), "").unwrap();
    window.wait_for("halfway. Password:");
    release(&sandbox);
    assert!(script.wait_with_output().unwrap().status.success());
    window.wait_for("3:two");
    window.send("sesame\r");
    window.wait_for("got sesame");
}

#[test]
fn a_scripts_closing_is_held_and_typing_while_git_looks_stops_it() {
    let sandbox: Sandbox = repository();
    let window: Window = window_in(&sandbox, "shop", &[]);
    window.command("hold 1");
    window.command("worktree topic -- cat");
    window.wait_for("topic is in tab 2");
    let once: String = format!("if mkdir ~/looked; then {WAITS}; fi; exit 1");
    hook(&sandbox, "monitor", &once);
    sh(&sandbox, "shop", "git config core.fsmonitor ~/monitor");
    let script: Child = begin(&sandbox, "close-worktree");
    window.wait_for("[Close pending]");
    await_hook(&sandbox);
    window.send("mine");
    window.wait_for("mine");
    release(&sandbox);
    let message: String = text(&script.wait_with_output().unwrap().stderr);
    assert!(message.contains("used meanwhile"), "{message}");
    assert_eq!(tabs(&sandbox), 2);
}

#[test]
fn a_rebase_that_has_stashed_work_away_keeps_its_worktree() {
    let sandbox: Sandbox = shop("");
    let id = text(&sandbox.run(&["do", "worktree", "rb", "--", "cat"]).stdout);
    let folder = sh(
        &sandbox,
        "shop",
        "git worktree list --porcelain | sed -n 's/^worktree //p' | tail -1",
    );
    let rebase = "echo two >> cart; git commit -am two; echo mine >> cart\n\
        git -c sequence.editor='perl -pi -e s/pick/edit/' rebase -i --autostash HEAD~1";
    sh(&sandbox, &folder, rebase);
    let refused = Sandbox::failure(sandbox.command(&["do", "-t", id.trim(), "close-worktree"]));
    assert!(refused.contains("middle of a rebase"), "{refused}");
    assert!(sh(&sandbox, &folder, "git rebase --continue; cat cart").ends_with("mine"));
}

//! The manual against the code. With `KEYWARD_WRITE_DOCS` set, the generated tables are rewritten.

use std::fs;
use std::path::PathBuf;

use clap::Subcommand;
use keyward::config::{Config, OPTIONS};
use keyward::protocol::{Code, Error, METHODS, Method, Request, wire_name};
use keyward::stand_in::commands::{DECLARATIONS, synopsis};
use keyward::stand_in::variables::VARIABLES;
use keyward::workspace::bindings::bindings;
use keyward::workspace::command::{self, Command};

use crate::harness::*;

fn path(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn code(text: impl ToString) -> String {
    format!("`{}`", text.to_string().replace('|', "\\|"))
}

/// Compares the table between `<!-- name -->` and `<!-- end -->` with what the code declares.
fn check_table<const N: usize>(
    page: &str,
    name: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    let rows = [header.map(String::from)]
        .into_iter()
        .chain([[(); N].map(|()| "---".to_owned())])
        .chain(rows);
    let table: String = rows
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    check_part(page, name, table);
}

fn check_part(page: &str, name: &str, table: String) {
    let (mut text, opening) = (
        fs::read_to_string(path(page)).unwrap(),
        format!("<!-- {name} -->\n"),
    );
    let start = text.find(&opening).unwrap() + opening.len();
    let range = start..start + text[start..].find("<!-- end -->").unwrap();
    if std::env::var_os("KEYWARD_WRITE_DOCS").is_some() {
        text.replace_range(range, &table);
        return fs::write(path(page), text).unwrap();
    }
    assert_eq!(
        text[range], table,
        "{page} is out of date; KEYWARD_WRITE_DOCS=1 rewrites it"
    );
}

#[test]
fn the_windows_tables_are_those_of_the_code() {
    let keys = bindings(&Config::default())
        .into_iter()
        .filter(|binding| !matches!(binding.key.printable(), Some('0' | '2'..='9')));
    let row = |key: String, command: String| {
        if key == "1" {
            ["`0` to `9`".into(), code("tab NUMBER")]
        } else {
            [code(key), code(command)]
        }
    };
    check_table(
        "docs/reference/keys.md",
        "keys",
        ["Key", "Command"],
        keys.map(|binding| row(binding.key.to_string(), binding.command)),
    );
    let commands = command::describe()
        .into_iter()
        .map(|command| [code(command.usage), command.about]);
    check_table(
        "docs/reference/keys.md",
        "commands",
        ["Command", "Does"],
        commands,
    );
    let copy = keyward::ui::copy::KEYS.iter().map(|(keys, about, _)| {
        [
            keys.split(' ').map(code).collect::<Vec<_>>().join(" "),
            about.to_string(),
        ]
    });
    check_table("docs/reference/keys.md", "copy", ["Keys", "Do"], copy);
}

#[test]
fn the_protocols_tables_are_those_of_the_code() {
    let params = |method: &Method| {
        let schema = (method.params)().to_value();
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let optional = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|all| all.keys())
            .filter(|name| !required.contains(&json!(name)));
        let names = required.iter().map(|name| code(name.as_str().unwrap()));
        names
            .chain(optional.map(|name| code(format!("{name}?"))))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let methods = METHODS
        .iter()
        .map(|method| [code(method.name), params(method), method.summary.into()]);
    check_table(
        "docs/reference/protocol.md",
        "methods",
        ["Method", "Params", "Does"],
        methods,
    );
    let errors = Code::ALL.iter().map(|&error| {
        [
            code(wire_name(&error)),
            Error::new(error, "").data.resolution,
        ]
    });
    check_table(
        "docs/reference/protocol.md",
        "errors",
        ["Code", "Usual resolution"],
        errors,
    );
    let commands = Request::augment_subcommands(clap::Command::new("keyward"));
    let tools = commands.get_subcommands().map(|command| {
        let method = METHODS
            .iter()
            .find(|method| command.get_about().unwrap().to_string() == method.summary)
            .unwrap();
        [
            code(command.get_name()),
            method
                .tool
                .as_ref()
                .map(|tool| code(tool.name))
                .unwrap_or_default(),
            method.summary.into(),
        ]
    });
    check_table(
        "docs/agents/jobs.md",
        "tools",
        ["Command", "MCP tool", "Does"],
        tools,
    );
}

#[test]
fn the_stand_ins_commands_and_variables_are_those_of_the_code() {
    let code_or_nothing = |text: &str| {
        if text.is_empty() {
            String::new()
        } else {
            code(text)
        }
    };
    let rows = DECLARATIONS.iter().map(|command| {
        [
            format!(
                "{} {}",
                code(command.name),
                code_or_nothing(command.alias().unwrap_or_default())
            )
            .trim_end()
            .to_owned(),
            code_or_nothing(&synopsis(command.flags)),
            code_or_nothing(&synopsis(command.ignored_flags)),
            command.about.to_owned(),
        ]
    });
    check_table(
        "docs/reference/tmux-commands.md",
        "commands",
        ["Command", "Flags", "Ignored", "Is"],
        rows,
    );
    let names: Vec<String> = VARIABLES.iter().map(|(name, _)| code(name)).collect();
    let lines = names.chunks(4).map(|names| names.join(" ") + "\n");
    check_part(
        "docs/reference/tmux-commands.md",
        "variables",
        lines.collect(),
    );
}

#[test]
fn the_sample_config_has_every_option_at_its_default() {
    let page = fs::read_to_string(path("docs/reference/config.md")).unwrap();
    let sample = page.split("```").nth(1).unwrap().trim_start_matches("toml");
    // A config ends with the text that it was read from.
    let options = |config: Config| {
        format!("{config:?}")
            .split("source:")
            .next()
            .map(str::to_owned)
    };
    assert_eq!(
        options(Config::parse(sample, Command::check_binding).unwrap()),
        options(Config::default())
    );
    assert!(OPTIONS.iter().all(|(name, _)| sample.contains(&format!("\n{} = ", name.rsplit('.').next().unwrap()))));
}

#[test]
fn the_example_client_runs_a_command() {
    let stage = Stage::shell("bash");
    stage.window.command("grant example@outside execute");
    let mut client = stage.sandbox.program(
        "python3",
        &[&path("examples/client.py"), "echo hello; (exit 3)"],
    );
    let output = client
        .env("KEYWARD_SOCKET", stage.sandbox.path("run/w/agent.sock"))
        .output()
        .unwrap();
    assert_eq!(
        (text(&output.stdout).as_str(), output.status.code()),
        ("hello\n", Some(3)),
        "{output:?}"
    );
}

#[test]
fn each_hosts_hooks_report_in_a_pane_and_are_silent_outside() {
    let page: String = fs::read_to_string(path("docs/agents/hooks.md")).unwrap();
    let blocks = page
        .split("```")
        .filter_map(|block| block.strip_prefix("json"));
    let mut commands: Vec<String> = Vec::new();
    for block in blocks {
        let settings: Value = serde_json::from_str(block).unwrap();
        let events = settings["hooks"].as_object().unwrap().values();
        commands.extend(events.map(|on| on[0]["hooks"][0]["command"].as_str().unwrap().to_owned()));
    }
    assert_eq!(commands.len(), 10);
    let mut stage = Stage::running(Sandbox::new(), &["cat"], 1);
    for (index, command) in commands.iter().enumerate() {
        let line: String = command.replacen("keyward", "$KEYWARD", 1);
        let outside = stage
            .sandbox
            .program("sh", &["-c", &line])
            .output()
            .unwrap();
        assert!(outside.status.success() && outside.stdout.is_empty() && outside.stderr.is_empty());
        // A host would take what a hook prints for an order, or give it to its model.
        let inside: String =
            format!("new-tab -d -- sh -c '({line}) </dev/null >>printed; exec cat'");
        crate::scripting::script(&stage.sandbox, &inside);
        let state: &str = command.split(' ').nth(2).unwrap();
        until(command, || {
            stage.agent.sessions()[index + 1]["status"]["state"] == state
        });
    }
    assert_eq!(stage.sandbox.read("printed"), "");
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let entries = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let mut pages: Vec<PathBuf> = entries(path("docs").into()).flat_map(entries).collect();
    let readme = fs::read_to_string(path("README.md")).unwrap();
    for page in &pages {
        assert!(
            readme.contains(page.strip_prefix(path("")).unwrap().to_str().unwrap()),
            "{page:?}"
        );
    }
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| path(name).into()));
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            let contents =
                text(&fs::read(target).unwrap_or_else(|_| panic!("{page:?} {}", &found[0])));
            let mut headings = contents.lines().filter(|line| line.starts_with('#'));
            let is_there = found
                .get(2)
                .is_none_or(|wanted| headings.any(|heading| anchor(heading) == wanted.as_str()));
            assert!(is_there, "{page:?} {}", &found[0]);
        }
    }
}

#[test]
fn each_hosts_hook_says_how_to_resume_it() {
    let page = fs::read_to_string(path("docs/agents/hooks.md")).unwrap();
    let hooks: Vec<&str> = page
        .split('`')
        .filter(|code| code.contains("jq -r"))
        .collect();
    assert_eq!(hooks.len(), 3);
    let stage = Stage::shell("bash");
    for (number, hook) in hooks.into_iter().enumerate() {
        stage
            .sandbox
            .write(&format!("hook{number}"), hook.replace("\\|", "|"));
        let input = json!({"session_id": format!("id-{number}")});
        stage.window.send(&format!("echo '{input}' | PATH=${{KEYWARD%/*}}:$PATH sh -c 'sh hook{number}; read x < /dev/tty'\r"));
        crate::restoring::saved(&stage.sandbox, &format!("resume\", \"id-{number}\"]"));
        stage.window.send("\r");
    }
}

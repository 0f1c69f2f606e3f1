//! The secrets here are made up, and put together as the tests run so that no scanner finds them.

use super::*;

const RANDOM: &str = "Zx81kQm4Tt7bLw02NcVy5RhJ9pAs3DfG6uEi";

fn key_block(prefix: &str) -> String {
    let edge = |word: &str| format!("{prefix}-----{word} OPENSSH PRIVATE KEY-----");
    let body = format!("{prefix}{RANDOM}{RANDOM}\n").repeat(3);
    format!("{}\n{body}{prefix}QUJDRA==\n{}", edge("BEGIN"), edge("END"))
}

/// Each has `§` where its secret goes, and the secret.
fn secrets() -> Vec<(&'static str, String)> {
    let random = |prefix: &str| format!("{prefix}{RANDOM}");
    let mut all = vec![
        ("token is §.", random("ghp_")),
        ("https://§@github.com/a", random("github_pat_")),
        ("key §", random("sk-ant-api03-")),
        ("id § ok", format!("AKIA{}", RANDOM[..16].to_uppercase())),
        ("(§)", random("xoxb-1234-")),
        ("jwt §", format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}")),
        ("Authorization: Bearer §", random("")),
        ("Authorization: Basic §", random("")),
        ("\"token\": \"§\",", random("")),
        ("get /a?token=§&b=1", random("")),
        ("aws_secret_access_key = §", random("a/")),
    ];
    let named = [
        ("postgres", "://al:§@db/shop"),
        ("export STRIPE_KEY", "=§ && run"),
        ("declare -x DB_PASSWORD", "=\"§\""),
        ("PGPASSWORD", "=§ psql"),
        ("  password", ": §"),
        ("{\"clientSecret\"", ": \"§\"}"),
        ("MY_TOKEN", " = '§'"),
        ("mysql --password", "=§ -u al"),
    ];
    for (name, rest) in named {
        all.push((format!("{name}{rest}").leak(), "hunter2".to_owned()));
    }
    all
}

#[test]
fn each_kind_of_secret_is_masked_and_nothing_around_it() {
    for (line, secret) in secrets() {
        assert_eq!(apply(&line.replace('§', &secret)), line.replace('§', MASK));
    }
}

#[test]
fn hashes_ids_and_code_stay() {
    for line in [
        "commit 7901a84c1f0e5d2b9a3746058c1d2e3f4a5b6c7d",
        "key: 123e4567-e89b-12d3-a456-426614174000",
        "sha256-n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg= task-0123456789abcdefghijklmn",
        "const MAX_KEY: usize = 5; self.last_key = Some(now); let token = lexer.next();",
        "password: String,",
        "connect(user=user, password=password)",
        "password = self.settings.password",
        "API_KEY = os.environ[\"API_KEY\"]",
        "if password == \"\" { Key::Token }",
        "export API_KEY=$API_KEY DB_PASSWORD=\"${PASSWORD}\" A_TOKEN=<yours>",
        "STORAGE_KEY = \"theme\"",
        "PWD=/home/al OLDPWD=/tmp npm_config_user_agent_of_this_long_run=1",
        "Password: ",
        "error: unexpected token: identifier",
        "http://localhost:3000/a@b ssh://git@host:22/x",
        "if line == \"-----BEGIN RSA PRIVATE KEY-----\" {\n    parse()\n}",
    ] {
        assert_eq!(apply(line), line);
    }
}

#[test]
fn a_key_block_is_masked_whole_or_in_part() {
    assert_eq!(apply(&format!("a\n{}\nb", key_block(""))), "a\n[masked]\nb");
    assert_eq!(apply(&key_block("  12 ")), "  12 [masked]");
    assert_eq!(
        apply(&format!(
            "\"k\": \"{}\"",
            key_block("").replace('\n', "\\n")
        )),
        "\"k\": \"[masked]\""
    );
    let block = key_block("");
    let lines: Vec<&str> = block.lines().collect();
    assert_eq!(
        apply(&format!("{}\n$ ls -l and more", lines[..3].join("\n"))),
        "[masked]\n$ ls -l and more"
    );
    assert_eq!(apply(&lines[2..].join("\n")), MASK);
}

fn streamed(output: &str, cut: usize) -> String {
    let mut mask = StreamMask::default();
    mask.push(&output[..cut]) + &mask.push(&output[cut..]) + &mask.finish()
}

#[test]
fn a_stream_cut_anywhere_keeps_its_secrets() {
    for (line, secret) in secrets() {
        let (start, end) = secret.split_at(secret.len() - 4);
        let output = line.replace('§', &format!("{start}\x1b[31m{end}")) + "\r\nnext";
        for cut in 0..output.len() {
            let seen = streamed(&output, cut);
            assert!(
                !seen.contains(&start[start.len() - 3..]) && !seen.contains(end),
                "{cut}: {seen:?}"
            );
            assert!(
                seen.contains("[masked]\x1b[31m") && seen.ends_with("\r\nnext"),
                "{cut}: {seen:?}"
            );
        }
    }
    let output = key_block("").replace('\n', "\r\n") + "\r\nafter";
    for cut in 0..output.len() {
        let seen = streamed(&output, cut);
        assert!(
            !seen.contains(&RANDOM[..4]) && !seen.contains("QUJD") && seen.ends_with("\r\nafter"),
            "{cut}: {seen}"
        );
    }
}

#[test]
fn a_stream_leaves_out_concealed_text_and_clipboards_and_nothing_else() {
    let output = "\x1b[38;5;8ma\x1b[1;8mhid\x1b[mb\x1b]52;c;aGlk\x07\x1b]2;title\x1b\\c \rd\r\n$ ";
    for cut in 0..output.len() {
        assert_eq!(
            streamed(output, cut),
            "\x1b[38;5;8ma\x1b[1;8m   \x1b[mb\x1b]2;title\x1b\\c \rd\r\n$ "
        );
    }
    assert_eq!(
        StreamMask::default().push("Continue? [Y/n] "),
        "Continue? [Y/n] "
    );
}

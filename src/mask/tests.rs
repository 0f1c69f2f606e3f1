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
        ("api_token", ": §"),
        ("PASS", "=§"),
        ("PASS", ": §"),
        ("SORT_KEY=a MY_KEY", "=§"),
        ("self.password", " = '§'"),
        ("define('DB_PASSWORD'", ", '§');"),
        ("<password", ">§</password>"),
        ("ENV API_TOKEN", " §"),
        ("machine h login u password", " §"),
        ("machine h\n  login u\n  password", " §"),
        ("  password", " §"),
        ("    client-key-data", ": §"),
        ("  - name: DB_PASSWORD\n    value", ": §"),
        ("{\"name\": \"DB_PASSWORD\", \"value\"", ": \"§\"}"),
    ];
    for (name, rest) in named {
        all.push((format!("{name}{rest}").leak(), "hunter2".to_owned()));
    }
    for (line, secret) in [
        ("postgres://al:§@db/a@b", "s3c/r3t+/CCC"),
        ("redis://:§@cache", "s3c/r3t@CCC"),
        ("amqp://al:§@queue", "/s3cr3tCCC"),
        ("password: §", "s3cr3t(CCC"),
        ("password: §", "s3(cr)3tCCC"),
        ("DB_PASSWORD = §", "s3cr3tUUU;"),
        ("DB_PASSWORD = §", "open_sesame;"),
        ("bot_token: §", "s3cr3tQQQ"),
        ("PRIMARY_KEY=§", RANDOM),
        ("DB_PASS=§", "7654321"),
        ("default login u password §", "opensesame"),
        ("echo \"a\" PASSWORD=\"§\"", ";opensesame"),
        ("{\"password\":\"§\"}", ";opensesame"),
    ] {
        all.push((line, secret.to_owned()));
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
        "PASS: test_login",
        "# PASS:  42",
        "PASS=3 FAIL=0",
        "%sudo ALL=(ALL) NOPASSWD: ALL",
        "MAX_TOKEN = 4096",
        "SORT_KEY=name",
        "self.password = pw",
        "password: SecretStr",
        "password = read(\n",
        "password = other;",
        "def login(user, password=None):",
        "echo \"password:\"; cat foo",
        "usage: login <user> <password> [host]",
        "the login and password are wrong, and the\npassword manager is locked",
        "field(\"password\", \"Password\")",
        "- name: LOG_LEVEL\n  value: debug1",
        "ENV API_TOKEN $API_TOKEN",
        "error: unexpected token: identifier",
        "http://localhost:3000/a@b ssh://git@host:22/x",
        "http://[::1]/a@b http://host:$PORT/@a/b file://C:/a@b ssh://git@host:al/shop@v1",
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

#[test]
fn two_edges_of_a_key_may_share_their_dashes() {
    for first in ["BEGIN", "END"] {
        let line = format!("-----{first} PRIVATE KEY-----END PRIVATE KEY-----");
        assert_eq!(apply(&line), line);
    }
}

proptest::proptest! {
    #[test]
    fn any_mix_of_names_and_marks_gives_secrets_in_order(
        parts in proptest::collection::vec(
            proptest::sample::select(&[
                "password", "A_KEY", "value", "name", "ENV ", "ghp_", RANDOM, "=", ":", " ", "\"",
                ",", "(", "<", ">", "</", "é", "界", "\t", "\r", "\n",
            ][..]),
            0..60,
        ),
    ) {
        proptest::prop_assert!(find(&parts.concat()).is_sorted_by(|a, b| a.end < b.start));
    }
}

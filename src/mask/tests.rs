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

#[test]
fn a_stream_reads_odd_sequences_as_the_emulator_does() {
    let too_many = format!("\x1b[8m\x1b[{}m", "0;".repeat(40));
    for before in [
        "\x1b[\08m",
        "\x1bé[8m",
        "\x1b[8:1m",
        "\x1b[38;7;8m",
        "\x1b[38;2;300;8m",
        "\x1b[8m\x1b[>4;0m",
        "\x1b[8m\x1b7\x1b[m\x1b8",
        "\x1b[8m\x1b[?1049h\x1b[m\x1b[?1049l",
        "\x1b]\x0152;c;",
        &too_many,
    ] {
        for seen in streamed_every_way(&format!("{before}hid\x07\x1b[mshown")) {
            assert!(!seen.contains("hid") && seen.ends_with("shown"), "{seen:?}");
        }
    }
}

/// What a subscriber gets when the output comes in two parts, cut at each place, and byte by byte.
fn streamed_every_way(output: &str) -> Vec<String> {
    let mut mask = StreamMask::default();
    let mut bytewise = String::new();
    for c in output.chars() {
        bytewise += &mask.push(c.encode_utf8(&mut [0; 4]));
    }
    let cuts = output.char_indices().map(|(cut, _)| streamed(output, cut));
    cuts.chain([bytewise + &mask.finish()]).collect()
}

#[test]
fn a_stream_looks_as_far_back_for_a_name_as_a_read_does() {
    for before in [
        format!("password:{}", " ".repeat(700)),
        format!("https://{}:", "a".repeat(200)),
        format!("name: A_KEY\n{}value: ", " ".repeat(150)),
    ] {
        let output = format!("{before}hunter2@host\n");
        assert!(!apply(&output).contains("hunter2"));
        for seen in streamed_every_way(&output) {
            assert!(!seen.contains("hunter2"), "{seen:?}");
        }
    }
}

#[test]
fn a_token_that_a_program_wraps_is_masked() {
    let (start, end) = RANDOM.split_at(10);
    for wrap in [" \x08", " \r", "\x1b[2;1H"] {
        for seen in streamed_every_way(&format!("a ghp_{start}{wrap}{end}\r\nnext")) {
            assert!(
                !seen.contains(&start[..3]) && !seen.contains(&end[23..]),
                "{seen:?}"
            );
            assert!(seen.ends_with("\r\nnext"), "{seen:?}");
        }
    }
}

/// As fish draws a line: each key, a suggestion, and a move back from the left edge.
fn typed(line: &str, width: usize) -> String {
    let mut output = String::from("界 ");
    for (at, key) in line.char_indices() {
        output += &match (at + 4) % width {
            0 => format!("{key}\r\n"),
            column => format!("{key}\x1b[K\x1b[2mda/\x1b[m\r\x1b[{column}C"),
        };
    }
    output + "\r\n\x1b[?2004lnext one"
}

#[test]
fn a_secret_typed_between_cursor_moves_is_masked() {
    let token = format!("echo ghp_{}", "QZ7".repeat(12));
    for line in ["export API_TOKEN=QZ7QZ7QZ7QZ7QZ7", &token] {
        for width in [80, 26] {
            for seen in streamed_every_way(&typed(line, width)) {
                assert!(!seen.contains(['Q', 'Z']), "{seen:?}");
                assert!(seen.ends_with("next one"), "{seen:?}");
            }
        }
    }
}

#[test]
fn redrawing_with_no_secret_passes_unchanged() {
    let progress = "10% \r50%\rat http://localhost:3000\x1b[5;1Hdone\x08\x08\r\n";
    for output in [&typed("git log --oneline", 80), progress] {
        for seen in streamed_every_way(output) {
            assert_eq!(seen, output);
        }
    }
}

#[test]
fn a_stream_masks_the_body_of_a_key_without_its_first_line() {
    let block = key_block("");
    let lines: Vec<&str> = block.lines().skip(2).collect();
    let output = lines.join("\r\n") + "\r\n$ ";
    for seen in streamed_every_way(&output) {
        assert!(
            !seen.contains(&RANDOM[8..14]) && !seen.contains("QUJD"),
            "{seen:?}"
        );
        assert!(seen.ends_with("\r\n$ "), "{seen:?}");
    }
    let hashes = format!("{}\r\nsha512-{RANDOM}{RANDOM}\r\n", "7901a84c".repeat(8));
    assert_eq!(streamed(&hashes, 0), hashes);
}

proptest::proptest! {
    #[test]
    fn no_mix_of_names_and_moves_breaks_the_stream(
        parts in proptest::collection::vec(
            proptest::sample::select(&[
                "password", "A_KEY", "value", "name", "ENV ", "ghp_", RANDOM, "=", ":", " ", "\"",
                ",", "(", "<", ">", "</", "é", "界", "\t", "\r", "\n", "\x08", "\x1b[", "\x1b[3C",
                "\x1b[A", "\x1b[K", "\x1b[9;9999H", "\x1b[8m", "\x1b[m",
            ][..]),
            0..60,
        ),
        parts_at_once in 1..8_usize,
    ) {
        let mut mask = StreamMask::default();
        for chunk in parts.chunks(parts_at_once) {
            mask.push(&chunk.concat());
        }
        let end = mask.push("\x18\x1b[m\r\n.\r\nthe end") + &mask.finish();
        proptest::prop_assert!(end.ends_with("the end"), "{end:?}");
        proptest::prop_assert!(find(&parts.concat()).is_sorted_by(|a, b| a.end < b.start));
    }
}

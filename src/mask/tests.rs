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
        (
            "app §.",
            format!("ghs_123456_eyJhbGci.eyJ{RANDOM}.{RANDOM}"),
        ),
        ("gemini §", format!("AQ.Ab8RN6-{RANDOM}_x")),
        ("§", format!("dapi{}", "7901a84c".repeat(4))),
        ("§", format!("eyJrIjoi{RANDOM}{RANDOM}==")),
        ("§", format!("dt0c01.{RANDOM}.{RANDOM}")),
        ("§", random("glsa_")),
        ("§", random("glcbt-64_")),
        ("§", random("pscale_pw_")),
        ("§", random("shpss_")),
        ("§", random("PMAK-")),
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
        ("deploy --password", " § --now"),
        ("gh --token", " §"),
        ("curl -u bob", ":§ localhost"),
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
        ("password: §", "1234"),
        ("password: §", "^5up3r.s3cret"),
        ("password: §", "1.2.3-Zx81kQm4"),
        ("password: §", "482913.771204"),
        ("password: §", "Creating"),
        ("password: §", "s3cr3ting..."),
        ("secret_key: §", "MySuperSecretKey"),
        ("private_key: §", "MyPrivateKey123"),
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
        "see the FAQ.Some_long_heading_of_the_2nd_Chapter_of_it and ico-arrow-left-small-outline-dark.svg",
        "pat.match(line) sl.len() ASIA API-GATEWAY dapi_client A3-sized",
        "Password: ",
        "PASS: test_login",
        "# PASS:  42",
        "PASS=3 FAIL=0",
        "%sudo ALL=(ALL) NOPASSWD: ALL",
        "MAX_TOKEN = 4096",
        "SORT_KEY=name",
        "self.password = pw",
        "password: SecretStr",
        "private_key: Ed25519PrivateKey",
        "def sign(private_key: ed448.Ed448PrivateKey = None):",
        "privateKey: RSAPrivateKeyWithSerialization",
        "secretKey: Uint8Array",
        "client_secret: ClientSecret",
        "\"registry-auth-token\": \"^5.0.1\",",
        "\"@acme/secret\": \">=1.2 <2 || 3.x\"",
        "registry-auth-token: 5.0.2",
        "generate-password = \"~1.0.0-beta.2\"",
        "django-secret~=2.1",
        "random_password.db_password: Creating...",
        "module.a.api_secret: Destroying... [id=none]",
        "\"password\": \"Still loading…\"",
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

/// `text` as an agent reads it from a terminal `columns` wide.
fn shown(text: &str, columns: usize) -> String {
    let mut masked = text.to_owned();
    for secret in find_wrapped(text, [columns].into_iter()).into_iter().rev() {
        masked.replace_range(secret, MASK);
    }
    masked
}

/// `lines` wrapped at 30 columns. `first` and `later` draw a row, at `§`, and its line's number, at `#`.
fn drawn(lines: &str, first: &str, later: &str) -> String {
    let mut rows: Vec<String> = Vec::new();
    for (number, line) in lines.lines().enumerate() {
        for (index, row) in line.as_bytes().chunks(30).enumerate() {
            let frame = if index == 0 { first } else { later };
            let row = format!("{:30}", str::from_utf8(row).unwrap());
            let frame = frame.replace('#', &(number + 1).to_string());
            rows.push(frame.replace('§', &row).trim_end().to_owned());
        }
    }
    rows.join("\n")
}

/// How programs draw the first row of a line and its later ones, and in how many columns.
const FRAMES: [(&str, &str, usize); 9] = [
    ("§", "§", 30),
    ("  # §", "    §", 34),
    ("  # §", "  ↪ §", 34),
    ("  # §", " +++§", 34),
    ("      # §", "      # §", 38),
    ("   # │ §", "     │ §", 37),
    ("│ § │", "│ § │", 80),
    ("  # §|~ other", "    §|~ other", 80),
    ("other 界   │§", "other 界   │§", 42),
];

#[test]
fn a_secret_that_a_program_wraps_is_masked_to_its_end_wherever_it_starts() {
    let secrets = [
        format!("sk-proj-{RANDOM}-{RANDOM}"),
        format!("OPENAI_API_KEY={RANDOM}{RANDOM}"),
        format!("Bearer {RANDOM}"),
        format!("password = \"{RANDOM}\""),
        format!("postgres://al:{RANDOM}@db"),
        key_block(""),
    ];
    for (first, later, columns) in FRAMES {
        for secret in &secrets {
            for indent in 0..30 {
                let lines = format!("{} {secret}\nthe next line", "w".repeat(indent));
                let seen = shown(&drawn(&lines, first, later), columns);
                let has_part = (0..RANDOM.len() - 2).any(|at| seen.contains(&RANDOM[at..at + 3]));
                assert!(!has_part && seen.contains(" next line"), "{seen}");
            }
        }
    }
}

#[test]
fn a_secret_in_a_box_is_masked_though_it_is_parted_from_its_name() {
    let lines = format!("password: hunter2\nAuthorization: Bearer\n{RANDOM}\nend");
    let seen = shown(&drawn(&lines, "│ § │", "│ § │"), 80);
    let words: Vec<&str> = seen
        .split([' ', '│', '\n'])
        .filter(|word| !word.is_empty())
        .collect();
    assert_eq!(
        words,
        [
            "password:",
            MASK,
            "Authorization:",
            "Bearer",
            MASK,
            MASK,
            "end"
        ]
    );
}

#[test]
fn the_line_after_a_secret_stays_unless_it_could_be_the_rest() {
    let full = format!("A_TOKEN={}", &RANDOM[..22]);
    for (first, later, columns) in FRAMES {
        for lines in [
            format!("{full}\nHOME=/home/al"),
            format!("{}\nHOME is here", &full[..26]),
        ] {
            let seen = shown(&drawn(&lines, first, later), columns);
            assert!(
                seen.contains("HOME") && seen.matches(MASK).count() == 1,
                "{seen}"
            );
        }
    }
    assert_eq!(
        shown(&format!("  1 {full}\n  2 next"), 34),
        "  1 A_TOKEN=[masked]\n  2 next"
    );
    assert_eq!(shown(&format!("{full} next"), 30), "A_TOKEN=[masked] next");
    assert_eq!(
        shown(&format!("{full}\nrest and more"), 30),
        "A_TOKEN=[masked]\n[masked] and more"
    );
}

proptest::proptest! {
    #[test]
    fn any_mix_of_names_and_marks_gives_secrets_in_order(
        parts in proptest::collection::vec(
            proptest::sample::select(&[
                "password", "A_KEY", "value", "name", "ENV ", "ghp_", RANDOM, "=", ":", " ", "\"",
                ",", "(", "<", ">", "</", "é", "界", "\t", "\r", "\n", "│", "|", "1",
            ][..]),
            0..60,
        ),
        columns in 1..40_usize,
    ) {
        let text = parts.concat();
        let secrets = find_wrapped(&text, [columns].into_iter());
        proptest::prop_assert!(secrets.is_sorted_by(|a, b| a.end < b.start));
        proptest::prop_assert!(secrets.into_iter().all(|secret| text.get(secret).is_some()));
    }
}

//! What the panes print.

use std::process::Command;

const WORDS: [&str; 12] = [
    "request",
    "served",
    "cache",
    "worker",
    "in",
    "database",
    "GET",
    "/api/v2/items",
    "retry",
    "connection",
    "pool",
    "ok",
];

/// A seeded generator, so that every run prints the same.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn words(&mut self, from: &[&str], count: usize) -> String {
        (0..count)
            .map(|_| from[self.below(from.len())])
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub type Piece = fn(usize, &mut Random) -> String;

pub fn log_line(number: usize, random: &mut Random) -> String {
    let count = 6 + random.below(8);
    format!(
        "2027-01-02T10:{:02}:{:02}.{:03}Z INFO {}\n",
        number / 60_000 % 60,
        number / 1000 % 60,
        number % 1000,
        random.words(&WORDS, count)
    )
}

pub fn colored_line(number: usize, random: &mut Random) -> String {
    let word = |random: &mut Random| {
        format!(
            "\x1b[{}m{}\x1b[0m ",
            31 + random.below(6),
            random.words(&WORDS, 2)
        )
    };
    format!(
        "\x1b[1;38;5;{}m{number:>8}\x1b[0m {}\n",
        16 + random.below(200),
        (0..5).map(|_| word(random)).collect::<String>()
    )
}

pub const TUNED: [(&str, Piece); 5] = [
    ("plain log lines", log_line),
    ("seq output", |number, _| format!("{number}\n")),
    ("coloured lines", colored_line),
    ("CJK and emoji", |_, random| {
        random.words(
            &[
                "終端多重化",
                "こんにちは世界",
                "안녕하세요",
                "😀🎉",
                "naïve",
                "❤\u{fe0f}",
                "👩\u{200d}💻",
                "漢字",
            ],
            10,
        ) + "\n"
    }),
    ("full-screen repaints", |number, random| {
        let cell = |random: &mut Random| {
            format!(
                "\x1b[38;5;{};48;5;{}m{:<24.24}",
                random.below(256),
                random.below(256),
                random.words(&WORDS, 4)
            )
        };
        format!(
            "\x1b[{};1H{}\x1b[0m\x1b[K",
            number % 46 + 1,
            (0..8).map(|_| cell(random)).collect::<String>()
        )
    }),
];

pub fn generate(piece: Piece, bytes: usize) -> Vec<u8> {
    let (mut load, mut random) = (Vec::new(), Random(7));
    for number in 0.. {
        if load.len() >= bytes {
            break;
        }
        load.extend(piece(number, &mut random).as_bytes());
    }
    load
}

pub fn lines(piece: Piece, count: usize) -> String {
    let mut random = Random(7);
    (0..count)
        .map(|number| piece(number, &mut random))
        .collect()
}

/// Real programs' output, and odd shapes, each repeated to about `bytes`.
pub fn untuned(bytes: usize) -> Vec<(&'static str, Vec<u8>)> {
    let (project, scratch) = (env!("CARGO_MANIFEST_DIR"), tempfile::tempdir().unwrap());
    let output = |program: &str, arguments: &str| {
        let output = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(project)
            .env("CARGO_TARGET_DIR", scratch.path())
            .output();
        output
            .map(|output| [output.stdout, output.stderr].concat())
            .unwrap_or_default()
    };
    // Answers to the recording's own queries would end the timing early.
    let editor = String::from_utf8_lossy(include_bytes!("../../tests/recordings/vim.80x24.bytes"))
        .into_owned();
    let editor =
        regex::Regex::new("\x1b\\[[>?0-9]*([nc]|\\$p)|\x1b\\]1[01];\\?\x07|\x1bP.*?\x1b\\\\")
            .unwrap()
            .replace_all(&editor, "")
            .into_owned();
    let samples = [
        (
            "cargo build -vv",
            output(
                env!("CARGO"),
                "build -vv --offline --color always -p toml -p vte",
            ),
        ),
        ("git log -p --color", output("git", "log -p --color")),
        ("a recorded editor", editor.into_bytes()),
        (
            "a progress bar using CR",
            lines(
                |number, _| {
                    format!(
                        "\r{:>3}% [{:<60}] {number}",
                        number % 100,
                        "=".repeat(number % 60)
                    )
                },
                6000,
            )
            .into(),
        ),
        (
            "very long lines",
            lines(|_, random| random.words(&WORDS, 30_000) + "\n", 2).into(),
        ),
    ];
    samples
        .into_iter()
        .filter(|(_, sample)| sample.len() > 1000)
        .map(|(name, sample)| (name, sample.repeat(bytes.div_ceil(sample.len()))))
        .collect()
}

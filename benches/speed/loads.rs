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

/// Loads that add lines, or replace them whole.
pub const BULK: [(&str, Piece); 5] = [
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

/// Loads that change rows in the middle, as full-screen programs do.
pub const EDITS: [(&str, Piece); 3] = [
    ("words at scattered places", |_, random| {
        let (row, column) = (1 + random.below(46), 1 + random.below(180));
        format!("\x1b[{row};{column}H{}", random.words(&WORDS, 1))
    }),
    ("a true colour in each cell", |number, random| {
        let mut piece = format!("\x1b[{};{}H", number % 46 + 1, 2 + random.below(100));
        for _ in 0..80 {
            let [r, g, b] = [(); 3].map(|()| random.below(256));
            let letter = char::from(b'a' + random.below(26) as u8);
            piece += &format!("\x1b[38;2;{r};{g};{b}m{letter}");
        }
        piece
    }),
    ("inserting and deleting", |_, random| {
        let (row, column) = (1 + random.below(46), 1 + random.below(180));
        let word = random.words(&WORDS, 1);
        let (inserted, deleted) = (word.len(), 1 + random.below(8));
        format!("\x1b[{row};{column}H\x1b[{inserted}@{word}\x1b[{deleted}P")
    }),
];

/// Shapes of output that are less common.
pub const SHAPES: [(&str, Piece); 5] = [
    ("a progress bar using CR", |number, _| {
        let bar = "=".repeat(number % 60);
        format!("\r{:>3}% [{bar:<60}] {number}", number % 100)
    }),
    ("very long lines", |_, random| {
        random.words(&WORDS, 30_000) + "\n"
    }),
    ("columns parted by tabs", |number, random| {
        let [first, second] = [2, 4].map(|count| random.words(&WORDS, count));
        format!("{number}\t{first}\t\t{second}\n")
    }),
    ("lines edited, then scrolled", |number, random| {
        format!(
            "[    ] {}\r\x1b[2Cok\n",
            log_line(number, random).trim_end()
        )
    }),
    ("scrolling between margins", |number, random| {
        let line = log_line(number, random);
        format!(
            "\x1b[?69h\x1b[1;100s\x1b[M\x1b[?69l\x1b[46H{:.90}",
            line.trim_end()
        )
    }),
];

const RECORDINGS: [(&str, &str); 4] = [
    ("vim", "vim.80x24"),
    ("nvim with splits", "nvim.160x45"),
    ("htop", "htop.160x45"),
    ("an inline agent interface", "ink.160x45"),
];

/// A load, and what to call it.
pub struct Load {
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

impl Load {
    fn repeating(name: &'static str, sample: &[u8], bytes: usize) -> Self {
        let bytes = sample.repeat(bytes.div_ceil(sample.len()));
        Self { name, bytes }
    }
}

/// Whether a load's name holds one of the texts in `KEYWARD_BENCH_LOAD`, which `|` parts.
pub fn is_wanted(name: &str) -> bool {
    let wanted = std::env::var("KEYWARD_BENCH_LOAD").unwrap_or_default();
    wanted.split('|').any(|text| name.contains(text))
}

pub fn generated(pieces: &[(&'static str, Piece)], bytes: usize) -> Vec<Load> {
    let load = |&(name, piece): &(&'static str, Piece)| Load {
        name,
        bytes: generate(piece, bytes),
    };
    pieces.iter().map(load).collect()
}

/// The recordings of real programs, each repeated to about `bytes`.
pub fn recorded(bytes: usize) -> Vec<Load> {
    // Answers to a recording's own queries would end the timing early.
    let queries = r"\x1b\[[>?0-9]*([nc]|\$p)|\x1b\[\?u|\x1b\]1[01];\?\x07|\x1bP.*?\x1b\\";
    let queries = regex::bytes::Regex::new(queries).unwrap();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");
    let load = |(name, stem): (&'static str, &str)| {
        let recording = std::fs::read(format!("{folder}/{stem}.bytes")).unwrap();
        Load::repeating(name, &queries.replace_all(&recording, b""), bytes)
    };
    RECORDINGS.map(load).into()
}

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

/// The output of programs that are run now, each repeated to about `bytes`.
pub fn of_tools(bytes: usize) -> Vec<Load> {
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
    let samples = [
        (
            "cargo build -vv",
            output(
                env!("CARGO"),
                "build -vv --offline --color always -p toml -p vte",
            ),
        ),
        // The recordings and fuzz seeds would set modes.
        (
            "git log -p --color",
            output("git", "log -p --color -- *.rs *.md"),
        ),
    ];
    samples
        .into_iter()
        .filter(|(_, sample)| sample.len() > 1000)
        .map(|(name, sample)| Load::repeating(name, &sample, bytes))
        .collect()
}

/// `count` lines of the file that `KEYWARD_BENCH_LOG` names, or of the system's log of packages.
pub fn real_log(count: usize) -> String {
    let path = std::env::var("KEYWARD_BENCH_LOG").unwrap_or("/var/log/dpkg.log".into());
    let log = std::fs::read(&path).expect("KEYWARD_BENCH_LOG names a log");
    let log = String::from_utf8_lossy(&log);
    log.split_inclusive('\n').cycle().take(count).collect()
}

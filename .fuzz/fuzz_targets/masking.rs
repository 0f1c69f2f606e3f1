//! Masking, of text, of reads and of events. Each 0xff is a cut in the output, and the first two
//! bytes choose a secret to plant among the rest.
#![no_main]

use std::time::Instant;

use keyward::geometry::Size;
use keyward::mask;
use keyward::term::{Follower, Reading, Term};

/// Any four of its characters in a row have a letter that no other text has.
const SECRET: &str = "Zq8aXb4qcZ7dqE2XfgZ5hqI9Xk3Zm6qnLX1q";
/// The secret goes at `§`.
const PLANTS: [&str; 15] = [
    "ghp_§",
    "use sk-ant-§ here",
    "Authorization: Bearer §",
    "eyJhbGci.eyJzdWIi.§",
    "postgres://al:§@db/shop",
    "redis://al:a/§/§@cache",
    "export API_KEY=§",
    "password: §",
    "{\"clientSecret\": \"§\"}",
    "<password>§</password>",
    "define('DB_PASSWORD', '§');",
    "ENV API_TOKEN §",
    "machine h login u password §",
    "- name: DB_PASSWORD\r\n  value: §",
    "-----BEGIN RSA PRIVATE KEY-----\r\n§§\r\n§§\r\n-----END RSA PRIVATE KEY-----",
];
/// Ends any sequence, and undoes any mode that would put the next line elsewhere.
const RESET: &str = "\x18\x1b\\\x1bc\r\n";

/// What a subscriber is sent of `pieces`, after `earlier` output.
fn followed(size: Size, earlier: &str, pieces: &[&str], rests: bool) -> String {
    let mut term = Term::new(size, 1000);
    term.feed(earlier);
    let (mut follower, mut seen) = (Follower::new(&term), String::new());
    for piece in pieces {
        follower.prepare(&term, true);
        term.feed(piece);
        seen += &follower
            .after_output(&term, piece.len(), Instant::now())
            .text;
        if rests {
            seen += &follower.rest(&term).text;
        }
    }
    seen + &follower.rest(&term).text
}

fn check_found(text: &str) {
    let secrets = mask::find(text);
    assert!(secrets.is_sorted_by(|first, second| first.end < second.start));
    assert!(
        secrets
            .iter()
            .all(|secret| !text[secret.clone()].is_empty())
    );
}

fn has_some_of_the_secret(text: &str) -> bool {
    (0..SECRET.len() - 3).any(|at| text.contains(&SECRET[at..at + 4]))
}

/// Plants a secret after the first piece, with a change of colour or a cut at `place` in it.
fn check_planted(pieces: &[String], plant: &str, place: usize) {
    let (before, after) = (&pieces[0], pieces[1..].concat());
    let plain: String = plant.replace('§', SECRET);
    let (start, end) = plain.split_at(place % plain.len());
    let first = format!("{before}{RESET}{start}");
    let second = format!("\x1b[31m{end}\r\n");
    let output = format!("{first}{second}");
    let size = Size::new(2 + place as u16 % 60, 5);
    let mut term = Term::new(size, 100);
    term.feed(&output);
    let reading = Reading {
        masks: true,
        ..Reading::WHOLE
    };
    for seen in [
        mask::apply(&format!("{before}\n{plain}\n{after}")),
        followed(size, "", &[&first, &second], false),
        term.read_screen(reading).text,
        term.transcript().last(1 + place % 4, reading).text,
    ] {
        assert!(!has_some_of_the_secret(&seen), "{output:?}\n{seen:?}");
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [plant, place, ref bytes @ ..] = *data else {
        return;
    };
    // These letters are kept for the secret.
    let piece = |bytes| String::from_utf8_lossy(bytes).replace(['Z', 'X', 'q'], "V");
    let pieces: Vec<String> = bytes.split(|&byte| byte == 0xff).map(piece).collect();
    check_found(&pieces.concat());
    check_planted(
        &pieces,
        PLANTS[usize::from(plant) % PLANTS.len()],
        place.into(),
    );
    let later: Vec<&str> = pieces[1..].iter().map(String::as_str).collect();
    let size = Size::new(2 + u16::from(place % 60), 5);
    let seen = followed(size, &pieces[0], &later, plant % 2 == 0);
    assert!(!seen.contains(['\x1b', '\r']), "{seen:?}");
});

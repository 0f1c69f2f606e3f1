//! Masking, of whole text and of a stream. Each 0xff is a cut in the stream, each `§` a random word
//! of its own, and the first two bytes choose a secret to plant among the rest.
//!
//! A stream passes on what is harmless so far, such as the `gh` of `ghp_…`, so its pieces do not add
//! up to the whole byte for byte. They must hide the same words, and agree where nothing is masked.
#![no_main]

use keyward::geometry::Size;
use keyward::mask::{self, MASK, StreamMask};
use keyward::term::{Flags, Reading, Term};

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

fn streamed<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let mut mask = StreamMask::default();
    let passed: String = pieces.into_iter().map(|piece| mask.push(piece)).collect();
    passed + &mask.finish()
}

fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

/// The word for the `number`th `§`. It is known by its second half.
fn word(number: usize) -> String {
    format!("k3Vw9bTe{}", half(number))
}

fn half(number: usize) -> String {
    format!("Y{number:03}yQvK")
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

fn check_cuts(pieces: &[String], words: usize) {
    let text: String = pieces.concat();
    let (read, whole) = (mask::apply(&text), streamed([text.as_str()]));
    // Only in plain lines is the text as it comes the text that is read.
    let is_plain: bool = !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
    // A read knows a key by its last line too, which a stream has yet to see.
    let hides =
        |half: &str| !whole.contains(half) || !read.contains(half) && !text.contains("PRIVATE KEY");
    let cut: String = streamed(pieces.iter().map(String::as_str));
    for seen in [&whole, &cut, &streamed(characters(&text))] {
        if !seen.contains(MASK) && !whole.contains(MASK) {
            assert_eq!(*seen, whole);
            assert!(!is_plain || *seen == text);
        }
        for half in (0..words).map(half) {
            let is_secret: bool = is_plain && hides(&half);
            assert!(
                !(is_secret && seen.contains(&half)),
                "{half}\ntext {text:?}\nread {read:?}\nwhole {whole:?}\nseen {seen:?}"
            );
        }
    }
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
    let second = format!("\x1b[31m{end}\r\n{after}");
    let output = format!("{first}{second}");
    let mut term = Term::new(Size::new(2 + place as u16 % 60, 5), 100);
    term.feed(&format!("{first}\x1b[31m{end}\r\n"));
    let reading = Reading {
        masks: true,
        ..Reading::WHOLE
    };
    for seen in [
        mask::apply(&format!("{before}\n{plain}\n{after}")),
        streamed([output.as_str()]),
        streamed([first.as_str(), &second]),
        streamed(characters(&output)),
        term.read_screen(reading).text,
        term.transcript().last(1 + place % 4, reading).text,
    ] {
        assert!(!has_some_of_the_secret(&seen), "{output:?}\n{seen:?}");
    }
}

/// If the output leaves the emulator concealing text, the stream leaves out what comes next.
fn check_concealed(pieces: &[String]) {
    let mut term = Term::new(Size::new(20, 2), 0);
    term.feed(&(pieces.concat() + "\x18"));
    if term.pen().flags.contains(Flags::CONCEAL) {
        let output = pieces.iter().map(String::as_str).chain(["\x18", SECRET]);
        assert!(!has_some_of_the_secret(&streamed(output)), "{pieces:?}");
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [plant, place, ref bytes @ ..] = *data else {
        return;
    };
    let (mut pieces, mut words) = (Vec::<String>::new(), 0);
    for bytes in bytes.split(|&byte| byte == 0xff) {
        let mut piece = String::new();
        // These letters are kept for the secret and the words.
        for c in String::from_utf8_lossy(bytes).chars() {
            match c {
                '§' => {
                    piece += &word(words);
                    words += 1;
                }
                'Z' | 'X' | 'q' | 'Q' => piece.push('V'),
                _ => piece.push(c),
            }
        }
        pieces.push(piece);
    }
    check_found(&pieces.concat());
    check_concealed(&pieces);
    match PLANTS.get(usize::from(plant % 32)) {
        Some(plant) => check_planted(&pieces, plant, place.into()),
        None => check_cuts(&pieces, words),
    }
});

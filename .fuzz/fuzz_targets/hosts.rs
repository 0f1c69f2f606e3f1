//! What a far host sends: each line as a report, and the whole as a window's frames.
#![no_main]

use keyward::hosts::distrust;
use keyward::hosts::drawing::Drawing;
use keyward::hosts::wire::{self, Happening, Report};
use keyward::text::is_forbidden;
use serde_json::Value;

/// Only a hold's subject has lines.
fn assert_is_text(value: &Value, key: &str) {
    match value {
        Value::String(text) => assert!(!text.contains(|c| is_forbidden(c) && (c, key) != ('\n', "subject"))),
        Value::Array(items) => items.iter().for_each(|item| assert_is_text(item, key)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| assert_is_text(field, key)),
        _ => {}
    }
}

/// Each sequence that passes is whole, and is none that a terminal answers with text or that outlasts
/// a stay.
fn check_frames(frames: &str) {
    let (mut drawing, cut) = (Drawing::default(), frames.floor_char_boundary(frames.len() / 2));
    let allowed: String = drawing.filter(&frames[..cut]).text + &drawing.filter(&frames[cut..]).text;
    assert_eq!(Drawing::default().filter(&allowed).text, allowed);
    assert!(!allowed.contains(|c| is_forbidden(c) && c != '\x1b' && c != '\x07'));
    let mut pieces = allowed.split('\x1b').skip(1);
    while let Some(piece) = pieces.next() {
        match piece.split_at(1) {
            ("[", rest) => {
                let action = rest.chars().find(|c| ('@'..='~').contains(c)).unwrap();
                assert!("HGXKJmchlqu".contains(action));
            }
            ("]", body) => {
                assert!(!(body.starts_with("52") && body.contains('?')));
                assert!(pieces.next().unwrap().starts_with('\\'));
            }
            (other, _) => assert!(other == "=" || other == ">"),
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check_frames(&String::from_utf8_lossy(data));
    for line in data.split(|&byte| byte == b'\n') {
        if let Some(Err(why)) = wire::read_greeting(line) {
            assert_is_text(&why.into(), "");
        }
        match distrust::read(line) {
            Some(Report::Window(_, Happening::Frames(frames))) => check_frames(&frames),
            Some(Report::Gone(_)) | None => {}
            Some(report) => {
                assert!(!matches!(&report, Report::Told(_, message) if !message.is_for_person()));
                assert_is_text(&serde_json::json!(report), "");
            }
        }
    }
});

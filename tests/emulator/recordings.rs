//! Replays each `NAME.COLUMNSxROWS.bytes` and compares the screen with `NAME.COLUMNSxROWS.txt`.
//! `KEYWARD_RECORDINGS` names another folder of them.

use std::fs;

use keyward::geometry::Size;
use keyward::term::Term;
use keyward::text::Utf8Stream;

#[test]
fn every_recording_ends_on_its_screen() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");
    let folder = std::env::var_os("KEYWARD_RECORDINGS").unwrap_or(own.into());
    let (mut replayed, mut wrong) = (0, Vec::new());
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let Some(stem) = path.to_str().unwrap().strip_suffix(".bytes") else {
            continue;
        };
        let (columns, rows) = stem.rsplit_once('.').unwrap().1.split_once('x').unwrap();
        let size = Size::new(columns.parse().unwrap(), rows.parse().unwrap());
        let expected = fs::read_to_string(path.with_extension("txt")).unwrap();
        for chunk_size in [1, 7, 4096] {
            let (mut term, mut stream) = (Term::new(size, 100), Utf8Stream::default());
            fs::read(&path)
                .unwrap()
                .chunks(chunk_size)
                .for_each(|chunk| term.feed(&stream.decode(chunk)));
            let rows: Vec<_> = (0..size.rows)
                .map(|row| term.row(row.into()).text().trim_end().to_owned())
                .collect();
            if rows.join("\n").trim_end() != expected.trim_end() {
                wrong.push(format!(
                    "{stem} in chunks of {chunk_size}:\n{}",
                    rows.join("\n").trim_end()
                ));
                break;
            }
        }
        replayed += 1;
    }
    assert!(
        replayed > 0 && wrong.is_empty(),
        "{} of {replayed} differ\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}

//! Escape sequences in raw output: where one ends, and what an agent gets of it.

pub(super) const ESC: char = '\x1b';
/// A longer string is left out.
pub(super) const MAX_SEQUENCE: usize = 16 << 10;
/// OSC commands with a clipboard's text, a shell's copy of its command line or another encoded
/// payload, which cannot be masked.
const ENCODED: [&str; 5] = ["52;", "5522;", "1337;", "633;E", "7501;"];

/// What an agent gets of a whole sequence, if anything.
pub(super) fn for_agent(sequence: String) -> Option<String> {
    if !is_string(&sequence) {
        return Some(sequence);
    }
    let command = sequence.strip_prefix("\x1b]")?;
    let is_encoded = ENCODED.iter().any(|start| command.starts_with(start));
    (!is_encoded && sequence.len() < MAX_SEQUENCE).then(|| mask_string(&sequence))
}

pub(super) fn is_string(sequence: &str) -> bool {
    matches!(
        sequence.as_bytes(),
        [_, b']' | b'P' | b'_' | b'^' | b'X', ..]
    )
}

/// Whether the emulator leaves `c` out of a sequence that is `open`.
pub(super) fn is_passed_over(open: &str, c: char) -> bool {
    match c {
        ESC | '\x18' | '\x1a' => false,
        '\x07' if is_string(open) => false,
        ..' ' => true,
        _ => c > '~' && !is_string(open),
    }
}

pub(super) fn is_whole(sequence: &str) -> bool {
    match sequence.as_bytes() {
        // What is wrapped for tmux is output like any other.
        [.., 0x18 | 0x1a] | b"\x1bPtmux;" => true,
        [_] | [_, b'['] => false,
        [_, b'[', .., last] => (0x40..0x7f).contains(last),
        [_, b']', .., 0x07] => true,
        [_, b']' | b'P' | b'_' | b'^' | b'X', rest @ ..] => matches!(rest, [.., 0x1b, _]),
        [.., last] => *last >= 0x30,
        [] => false,
    }
}

/// An OSC string, such as a title or a link, with its secrets masked.
fn mask_string(sequence: &str) -> String {
    let body = sequence
        .trim_end_matches(['\x07', '\\'])
        .trim_end_matches(ESC);
    let fields = body
        .split(';')
        .filter(|field| !field.starts_with("cmdline"));
    super::apply(&fields.collect::<Vec<_>>().join(";")) + &sequence[body.len()..]
}

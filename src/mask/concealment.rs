//! Follows whether raw output is concealed (SGR 8). It reads each sequence as the emulator does, and
//! where it cannot tell, the text counts as concealed.

/// The emulator may pass over a sequence with this many numbers.
const MAX_NUMBERS: usize = 32;
/// The private modes that save the cursor and its style, or bring them back.
const CURSOR_MODES: [u16; 4] = [47, 1047, 1048, 1049];

#[derive(Default)]
pub(super) struct Concealment {
    is_on: bool,
    /// A cursor was saved while it was on, so any that is restored may turn it on again.
    was_saved: bool,
}

impl Concealment {
    pub fn new(is_on: bool) -> Self {
        Self {
            is_on,
            was_saved: false,
        }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn follow(&mut self, sequence: &str) {
        match sequence.as_bytes() {
            b"\x1bc" => *self = Self::default(),
            b"\x1b7" | [_, b'[', .., b's'] => self.was_saved |= self.is_on,
            b"\x1b8" | [_, b'[', .., b'u'] => self.is_on |= self.was_saved,
            [_, b'[', b'?', modes @ .., b'h'] if keeps_cursor(modes) => {
                self.was_saved |= self.is_on
            }
            [_, b'[', b'?', modes @ .., b'l'] if keeps_cursor(modes) => {
                self.is_on |= self.was_saved
            }
            [_, b'[', parameters @ .., b'm'] => self.apply_sgr(parameters),
            _ => {}
        }
    }

    fn apply_sgr(&mut self, parameters: &[u8]) {
        // With any other byte it is another sequence, such as `CSI > 4 ; 0 m`.
        if !parameters.iter().all(|byte| matches!(byte, b'0'..=b';')) {
            return;
        }
        let may_be_ignored = numbers(parameters).count() >= MAX_NUMBERS;
        let mut groups = parameters.split(|&byte| byte == b';');
        while let Some(group) = groups.next() {
            match first_number(group) {
                8 => self.is_on = true,
                0 | 28 if !may_be_ignored => self.is_on = false,
                38 | 48 | 58 if !group.contains(&b':') => skip_color(&mut groups),
                _ => {}
            }
        }
    }
}

/// The digits that `parameters` starts with. None make 0.
fn first_number(parameters: &[u8]) -> u16 {
    let mut number: u16 = 0;
    for digit in parameters.iter().take_while(|byte| byte.is_ascii_digit()) {
        number = number
            .saturating_mul(10)
            .saturating_add((digit - b'0').into());
    }
    number
}

fn numbers(parameters: &[u8]) -> impl Iterator<Item = u16> {
    parameters
        .split(|byte| b";:".contains(byte))
        .map(first_number)
}

fn keeps_cursor(modes: &[u8]) -> bool {
    numbers(modes).any(|mode| CURSOR_MODES.contains(&mode))
}

/// Passes over a colour's kind and channels, as far as the first that is out of range.
fn skip_color<'a>(groups: &mut impl Iterator<Item = &'a [u8]>) {
    let channels = match groups.next().map(first_number) {
        Some(2) => 3,
        Some(5) => 1,
        _ => 0,
    };
    for channel in groups.take(channels) {
        if first_number(channel) > 255 {
            return;
        }
    }
}

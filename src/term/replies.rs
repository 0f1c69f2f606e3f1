//! Answers to a program's queries. None repeats text that the program chose,
//! since an answer arrives as if it were typed.

use super::modes::Mode;
use super::sequence::Params;
use super::{Term, cost, sgr};

/// Terminfo capabilities that XTGETTCAP reports beyond those of `xterm-256color`.
const CAPABILITIES: [(&str, &str); 8] = [
    ("TN", super::TERM),
    ("Co", "256"),
    ("colors", "256"),
    ("RGB", "8"),
    ("Tc", ""),
    ("Smulx", "\x1b[4:%p1%dm"),
    (
        "Setulc",
        "\x1b[58:2::%p1%{65536}%/%d:%p1%{256}%/%{255}%&%d:%p1%{255}%&%dm",
    ),
    ("Ms", "\x1b]52;%p1%s;%p2%s\x07"),
];

impl Term {
    pub(super) fn answer_csi(&mut self, params: &Params, intermediates: &[u8], action: u8) {
        let (screen, cursor) = (&self.screen, self.screen.cursor());
        let row = cursor.row.saturating_sub(screen.addressed().start) + 1;
        let column = cursor.column.saturating_sub(screen.origin_column()) + 1;
        let (rows, columns) = (screen.height(), screen.columns());
        let (cell_width, cell_height) = self.palette.cell_pixels();
        let reply = match (intermediates, action, params.get(0)) {
            ([], b'c', 0) => "?62;22;52c".to_owned(),
            (b">", b'c', 0) => ">1;10;0c".to_owned(),
            ([], b'n', 5) => "0n".to_owned(),
            ([], b'n', 6) => format!("{row};{column}R"),
            (b"?", b'n', 6) => format!("?{row};{column};1R"),
            ([], b't', 14) => format!("4;{};{}t", rows * cell_height, columns * cell_width),
            ([], b't', 16) => format!("6;{cell_height};{cell_width}t"),
            ([], b't', kind @ (18 | 19)) => format!("{};{rows};{columns}t", kind - 10),
            (b"?", b'n', 996) => return self.report_theme(),
            (b"?", b'u', _) => format!("?{}u", screen.modes.kitty()),
            (b"?", b'm', 4) => format!(">4;{}m", screen.modes.modify_other_keys),
            (b"$", b'p', number) => format!("{number};{}$y", self.mode_state(false, number)),
            (b"?$", b'p', number) => format!("?{number};{}$y", self.mode_state(true, number)),
            (b">", b'q', 0) => {
                return self.reply(concat!(
                    "\x1bP>|keyward ",
                    env!("CARGO_PKG_VERSION"),
                    "\x1b\\"
                ));
            }
            _ => return,
        };
        self.reply(&format!("\x1b[{reply}"));
    }

    /// DECRQM's 1 for set, 2 for reset and 0 for unknown.
    fn mode_state(&self, private: bool, number: u16) -> u8 {
        let on = match (private, number) {
            (true, 47 | 1047 | 1049) => Some(self.is_alternate()),
            (true, 2026) => Some(self.update.is_some()),
            _ => Mode::numbered(private, number).map(|mode| self.screen.modes.has(mode)),
        };
        match on {
            None => 0,
            Some(true) => 1,
            Some(false) => 2,
        }
    }

    /// DECRQSS (`$`) and XTGETTCAP (`+`).
    pub(super) fn answer_dcs(&mut self, kind: u8, data: &str) {
        if kind == b'+' {
            return data
                .split(';')
                .for_each(|name| self.reply(&capability(name)));
        }
        let region = self.screen.grid.region();
        let setting = match data {
            "m" => sgr::sequence(self.screen.pen.style).split_off(2),
            "r" => format!("{};{}r", region.start + 1, region.end),
            " q" => format!("{} q", self.screen.modes.cursor_shape),
            _ => return self.reply("\x1bP0$r\x1b\\"),
        };
        self.reply(&format!("\x1bP1$r{setting}\x1b\\"));
    }

    pub(super) fn reply(&mut self, text: &str) {
        self.screen.grid.charge(cost::SEQUENCE + text.len());
        self.replies.extend(text.as_bytes());
    }
}

fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02X}")).collect()
}

fn capability(hex_name: &str) -> String {
    match CAPABILITIES
        .iter()
        .find(|(name, _)| hex(name).eq_ignore_ascii_case(hex_name))
    {
        Some((name, "")) => format!("\x1bP1+r{}\x1b\\", hex(name)),
        Some((name, value)) => format!("\x1bP1+r{}={}\x1b\\", hex(name), hex(value)),
        None => "\x1bP0+r\x1b\\".to_owned(),
    }
}

//! Operating system commands: titles, folders, links, colours, copies, notifications and marks.

use super::modes::Mode;
use super::{Event, Term, cost};
use crate::text;

/// No command but a copy has a use for a longer part.
const MAX_PART: usize = 8192;
/// vte drops the parts after these, and does not say so.
const MAX_PARTS: usize = 16;
const MAX_RESUME_REPORTS: usize = 16;

impl Term {
    /// Carries out a command, given as the parts between its semicolons.
    pub(super) fn osc(&mut self, parts: &[&[u8]], terminator: &str) {
        match parts {
            [b"52", selection, b"?"] => return self.answer_paste(selection, terminator),
            [b"52", _, data] => return self.copy(data),
            _ => {}
        }
        let is_whole = parts.len() < MAX_PARTS && parts.iter().all(|part| part.len() <= MAX_PART);
        let parts: Vec<&[u8]> = parts
            .iter()
            .map(|part| &part[..part.len().min(MAX_PART)])
            .collect();
        let command = parts.join(&b';');
        self.carry_out(&String::from_utf8_lossy(&command), is_whole, terminator);
    }

    /// No program may read the clipboard, but one that asks would wait for an answer. It gets an empty one.
    fn answer_paste(&mut self, selection: &[u8], terminator: &str) {
        let selection = match selection {
            b"p" => 'p',
            b"s" => 's',
            _ => 'c',
        };
        self.reply(&format!("\x1b]52;{selection};{terminator}"));
    }

    fn copy(&mut self, data: &[u8]) {
        // With no early exit, the compiler checks many bytes at once.
        let is_base64 = data.iter().fold(true, |so_far, &byte| {
            so_far & (byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'='))
        });
        if is_base64 && let Ok(data) = str::from_utf8(data) {
            self.emit(Event::Copy(data.to_owned()));
        }
    }

    fn carry_out(&mut self, command: &str, is_whole: bool, terminator: &str) {
        let (number, rest) = command.split_once(';').unwrap_or((command, ""));
        let Ok(number) = number.parse::<usize>() else {
            return;
        };
        match number {
            0 | 2 => self.set_title(text::label(rest)),
            4 => self.change_indexed_colors(rest, terminator),
            104 => self.reset_indexed_colors(rest),
            7 if rest.len() < MAX_PART => self.set_folder(rest),
            8 => self.screen.pen.style.link = self.links.intern(rest),
            9 if rest.starts_with("4;") => self.take_progress(&rest[2..]),
            9 if !is_conemu_command(rest) => self.notify(rest),
            10..=12 => self.change_default_colors(number, rest, terminator),
            110..=112 => self.reset_default_color(number - 100),
            99 => self.take_kitty_notification(rest),
            // A report that has lost its end may have lost its id, or be too long.
            7501 if is_whole => self.take_report(rest, terminator),
            7577 if is_whole && rest.len() <= MAX_PART => self.keep_resume_report(rest),
            133 => {
                // A mark looks at every row to find its place.
                self.screen.grid.charge(self.screen.height() * cost::ROW);
                self.mark(rest);
            }
            777 if let Some(message) = rest.strip_prefix("notify;") => {
                self.notify(&message.replacen(';', ": ", 1))
            }
            _ => {}
        }
    }

    fn keep_resume_report(&mut self, body: &str) {
        let excess = self
            .resume_reports
            .len()
            .saturating_sub(MAX_RESUME_REPORTS - 1);
        self.resume_reports.drain(..excess);
        self.resume_reports.push(body.to_owned());
    }

    /// The bodies of the last few OSC 7577 commands since the last call, oldest first and unchecked.
    pub fn take_resume_reports(&mut self) -> Vec<String> {
        std::mem::take(&mut self.resume_reports)
    }

    pub(super) fn notify(&mut self, message: &str) {
        self.emit(Event::Notification(text::label(message)));
    }

    pub fn set_title(&mut self, title: String) {
        self.is_title_passing = self.marks.running().is_some();
        if title != self.title {
            self.title = title;
            self.emit(Event::Retitled);
        }
    }

    fn set_folder(&mut self, url: &str) {
        let path = url
            .split_once("://")
            .and_then(|(_, rest)| Some(&rest[rest.find('/')?..]));
        self.folder = path.map(percent_decoded);
        self.emit(Event::Retitled);
    }

    /// Undoes what a killed program left on. The shell sets its own modes after this.
    pub(super) fn clean_up_after_command(&mut self) {
        self.end_update();
        if self.is_title_passing {
            self.set_title(String::new());
        }
        let screen = &mut self.screen;
        if screen.primary.is_some() {
            screen.leave_alternate(true);
            screen.soft_reset();
            screen.modes.cursor_shape = 0;
        }
        screen.modes.set -= Mode::MOUSE | Mode::MOUSE_ENCODING | Mode::FOCUS | Mode::THEME_REPORTS;
        screen.modes.modify_other_keys = 0;
        screen.modes.pop_kitty(usize::MAX);
    }
}

/// After OSC 9, a number starts one of ConEmu's commands and not a message.
fn is_conemu_command(text: &str) -> bool {
    let first = text.split_once(';').map_or(text, |(first, _)| first);
    first.parse::<u8>().is_ok()
}

/// The value of `name` among `key=value` pairs parted by `separator`.
pub(super) fn value_of<'a>(pairs: &'a str, separator: char, name: &str) -> Option<&'a str> {
    pairs
        .rsplit(separator)
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

pub(super) fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

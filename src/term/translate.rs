//! What becomes of each control, escape and CSI sequence. Those that vt100 has go to it as the
//! program wrote them, those that it lacks are said in its own, and the rest never touch the screen.

use super::grid::Scroll;
use super::modes::Mode;
use super::sequence::{Params, csi};
use super::{Event, Term};

/// How many titles a program can save, to bring back later.
const MAX_TITLES: usize = 16;

impl Term {
    #[inline]
    pub(super) fn control(&mut self, byte: u8) {
        let screen = &mut self.screen;
        match byte {
            b'\r' => screen.carriage_return(),
            b'\n' | 0x0b | 0x0c => {
                screen.index();
                if screen.modes.has(Mode::NEWLINE) {
                    screen.carriage_return();
                }
            }
            0x07 => self.emit(Event::Bell),
            0x08 => screen.backspace(),
            b'\t' => screen.print_tab(),
            0x0e | 0x0f => screen.pen.shifted_out = byte == 0x0e,
            _ => {}
        }
    }

    pub(super) fn escape(&mut self, intermediates: &[u8], action: u8) {
        let screen = &mut self.screen;
        match (intermediates, action) {
            ([], b'7') => screen.save_cursor(),
            ([], b'8') => screen.restore_cursor(),
            ([], b'=' | b'>') => screen.modes.switch(Mode::APP_KEYPAD, action == b'='),
            ([], b'D') => screen.index(),
            ([], b'E') => {
                screen.index();
                screen.carriage_return();
            }
            ([], b'H') => screen.tab_stops[screen.grid.cursor().column] = true,
            ([], b'M') => screen.reverse_index(),
            ([], b'Z') => self.answer_csi(&Params::default(), &[], b'c'),
            ([], b'c') => {
                screen.reset();
                self.recolored.clear();
                self.reports = Default::default();
                self.emit(Event::Reported);
                self.end_update();
            }
            (b"#", b'8') => screen.fill_with_e(),
            (b"(", _) => screen.pen.charsets[0] = action,
            (b")", _) => screen.pen.charsets[1] = action,
            _ => {}
        }
    }

    /// Carries out a CSI sequence, which was written as `bytes`.
    #[inline]
    pub(super) fn csi(&mut self, params: &Params, intermediates: &[u8], action: u8, bytes: &[u8]) {
        match (intermediates, action) {
            ([], b'm') => {
                self.screen.pen.style.apply(params);
                self.recolor_pen();
                self.screen.grid.send_style(bytes, self.screen.pen.style);
            }
            _ => self.other_csi(params, intermediates, action, bytes),
        }
    }

    fn other_csi(&mut self, params: &Params, intermediates: &[u8], action: u8, bytes: &[u8]) {
        let screen = &mut self.screen;
        let (count, row, column) = (params.count(0), screen.cursor().row, screen.cursor().column);
        let (top, is_absolute) = (screen.grid.region().start, !screen.modes.has(Mode::ORIGIN));
        match (intermediates, action) {
            ([], b'H' | b'f' | b'd') if is_absolute => screen.grid.send_move(bytes),
            ([], b'C' | b'D' | b'G' | b'`') => screen.grid.send_move(bytes),
            ([], b'@') => screen.insert_cells(count, bytes),
            ([], b'A') => screen.up(count, bytes),
            ([], b'B') => screen.down(count, bytes),
            ([], b'E') => {
                screen.down(count, &csi(&[count], b'B'));
                screen.carriage_return();
            }
            ([], b'F') => {
                screen.up(count, &csi(&[count], b'A'));
                screen.carriage_return();
            }
            ([], b'H' | b'f') => screen.go(count - 1, params.count(1) - 1),
            ([], b'I') => screen.tab(count),
            ([], b'J') => screen.erase_in_display(params.get(0), bytes),
            ([], b'K') => screen.erase_in_line(params.get(0), bytes),
            ([], b'L') => screen.scroll_from(row, Scroll::Down(count), bytes),
            ([], b'M') => screen.scroll_from(row, Scroll::Up(count), bytes),
            ([], b'P') => screen.delete_cells(count, bytes),
            ([], b'S') => screen.scroll_up(count, bytes),
            ([], b'T') => screen.scroll_from(top, Scroll::Down(count), bytes),
            ([], b'X') => screen.erase_in_row(column..column + count, bytes),
            ([], b'Z') => screen.tab_back(count),
            ([], b'a') => screen.go_column(column + count),
            ([], b'b') => screen.repeat(count),
            ([], b'd') => screen.go(count - 1, column.saturating_sub(screen.origin_column())),
            ([], b'e') => screen.down(count, &csi(&[count], b'B')),
            ([], b'g') if params.get(0) == 0 => screen.tab_stops[column] = false,
            ([], b'g') if params.get(0) == 3 => screen.tab_stops.fill(false),
            ([] | b"?", b'h' | b'l') => {
                for &number in params.all() {
                    self.switch(!intermediates.is_empty(), number, action == b'h');
                }
            }
            ([], b'r') => {
                let bottom = if params.get(1) == 0 {
                    screen.height()
                } else {
                    params.count(1)
                };
                screen.set_region(count - 1..bottom);
            }
            ([], b's') if screen.modes.has(Mode::MARGINS) => {
                screen.set_margins(count - 1..usize::from(params.get(1).wrapping_sub(1)) + 1)
            }
            ([], b's') => screen.save_cursor(),
            ([], b'u') => screen.restore_cursor(),
            ([], b't') if params.get(0) == 22 && self.titles.len() < MAX_TITLES => {
                self.titles.push(self.title.clone())
            }
            ([], b't') if params.get(0) == 23 => {
                if let Some(title) = self.titles.pop() {
                    self.set_title(title);
                }
            }
            (b" ", b'q') if params.get(0) <= 6 => screen.modes.cursor_shape = params.get(0) as u8,
            (b"!", b'p') => screen.soft_reset(),
            (b">", b'm') if matches!(params.get(0), 0 | 4) => {
                screen.modes.modify_other_keys = params.get(1).min(2) as u8
            }
            (b">", b'n') if params.get(0) == 4 => screen.modes.modify_other_keys = 0,
            (b">", b'u') => screen.modes.push_kitty(params.get(0)),
            (b"<", b'u') => screen.modes.pop_kitty(count),
            (b"=", b'u') => screen.modes.change_kitty(params.get(0), params.count(1)),
            _ => self.answer_csi(params, intermediates, action),
        }
    }

    fn switch(&mut self, private: bool, number: u16, on: bool) {
        let screen = &mut self.screen;
        if let Some(mode) = Mode::numbered(private, number) {
            screen.modes.switch(mode, on);
        }
        match (private, number, on) {
            // The width is the pane's, but programs rely on DECCOLM's other effects.
            (true, 3, _) => {
                screen.set_region(0..screen.height());
                screen.erase_all();
            }
            (true, 5, _) => screen.grid.damage_all(),
            (true, 69, false) if screen.margins.is_some() => {
                screen.margins = None;
                screen.go_column(screen.cursor().column);
            }
            (true, 6, _) => screen.go(0, 0),
            (true, 47 | 1047, true) => screen.enter_alternate(),
            (true, 1048, true) => screen.save_cursor(),
            (true, 1048, false) => screen.restore_cursor(),
            (true, 1049, true) if screen.primary.is_none() => {
                screen.save_cursor();
                screen.enter_alternate();
            }
            (true, 47 | 1047 | 1049, false) => screen.leave_alternate(number == 1049),
            (true, 2004, true) => self.emit(Event::PastesAsked),
            (true, 2026, true) => self.begin_update(),
            (true, 2026, false) => self.end_update(),
            _ => {}
        }
    }
}

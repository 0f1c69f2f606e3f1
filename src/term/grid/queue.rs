//! Rows that wait to be played into vt100. Output that only adds lines at the bottom is queued, a
//! screenful at most, and a line that falls out of the queue reaches history without a cell made.
//! Reads see the queue as it is. Anything else plays it first.

use super::{Cursor, Extras, Grid, Readout, parser, widen};
use crate::term::cost;
use crate::term::history::History;
use crate::term::line::Line;
use crate::term::sequence::csi;
use crate::term::style::Style;

/// The table of extras is made afresh when it has this many, and two more for each cell.
const SPARE_EXTRAS: usize = 4096;

impl Grid {
    /// Starts the queue with the region's last row, which vt100 has just scrolled in.
    pub fn begin_queue(&mut self) {
        self.queued = 1;
    }

    /// Whether the cursor is on the queue's last row.
    #[inline]
    pub fn is_in_queue(&self) -> bool {
        self.queued > 0 && self.cursor.row + 1 == self.region.end
    }

    /// Whether the cursor stands right after all that is queued.
    #[inline]
    pub fn is_at_end_of_queue(&self) -> bool {
        self.is_in_queue() && self.cursor_line().width() == self.cursor.end()
    }

    #[inline]
    fn last_queued(&mut self) -> &mut Line {
        self.rows[self.cursor.row].last_read()
    }

    #[inline]
    pub(super) fn queue_text(&mut self, text: &str, width: usize, style: Style) {
        self.last_queued().push_cells(text, width, style);
        let row = self.cursor.row;
        self.cursor = Cursor::after(row, self.cursor.end() + width, self.columns);
        widen(&mut self.damage, row..row + 1);
    }

    /// Goes back to the start of the cell before the cursor, which is about to be printed again.
    /// A read may end inside a grapheme, and that need not end the queue.
    pub fn go_back(&mut self, column: usize) {
        if self.is_at_end_of_queue() {
            let line = std::mem::take(self.last_queued());
            self.last_queued().append_columns(&line, 0..column);
        }
        self.go(Cursor::at(self.cursor.row, column));
    }

    /// Queues a new row. The top one goes to `history`.
    #[inline]
    pub fn queue_row(&mut self, history: &mut History) {
        self.save(1, history);
        self.rows.rotate_left(1);
        // The rows below the region go back to their places.
        for row in (self.region.end..self.rows.len()).rev() {
            self.rows.swap(row - 1, row);
        }
        self.queued = self.rows.len().min(self.queued) + 1;
        self.rows[self.cursor.row].clear();
        self.damage_all();
        self.charge(cost::ROW);
    }

    #[inline]
    pub(super) fn play_queue(&mut self) {
        if self.queued > 0 {
            self.play();
        }
    }

    #[inline(never)]
    fn play(&mut self) {
        let (height, queued) = (self.rows.len(), std::mem::take(&mut self.queued));
        let (cursor, region) = (self.cursor, self.region());
        let mut unseen = region.end.saturating_sub(queued)..region.end;
        if !self.has_cells() {
            (self.vt, unseen) = (parser(height, self.columns), 0..height);
            self.charge(height * self.columns);
        } else if queued > 1 {
            self.send(&csi(&[queued - 1], b'S'));
        }
        for row in unseen {
            let line: Line = std::mem::take(self.rows[row].last_read());
            if !line.text().is_empty() {
                self.go(Cursor::at(row, 0));
            }
            for (text, style) in line.runs() {
                self.write(text, crate::term::columns_of(text), style);
            }
            self.charge(cost::of_edit(self.columns) + line.text().len());
            self.rows[row].may_be_wide = !line.is_ascii();
            *self.rows[row].last_read() = line;
        }
        if region.len() < height {
            self.send(&csi(&[region.start + 1, region.end], b'r'));
        }
        self.go(cursor);
    }

    pub(super) fn has_cells(&self) -> bool {
        usize::from(self.vt.screen().size().1.get()) == self.columns
    }

    /// Moves every row to the queue, and frees vt100's cells, which take far more memory.
    #[cold]
    pub fn free_cells(&mut self) {
        self.rows = self.copy_rows().map(Readout::of).collect();
        self.queued = self.rows.len() + 1;
        (self.vt, self.extras) = (parser(1, 1), Extras::default());
    }

    /// Reads every row out, for `change` to restyle before it is played back.
    pub fn restyle(&mut self, change: impl Fn(&mut Line)) {
        self.free_cells();
        for row in &mut self.rows {
            change(row.last_read());
        }
    }

    /// Plays the queue before cells are written. Freeing them first is how unused extras are dropped.
    #[inline(always)]
    pub(super) fn prepare_cells(&mut self) {
        if self.extras.len() > SPARE_EXTRAS + 2 * self.rows.len() * self.columns {
            self.free_cells();
        }
        self.play_queue();
    }
}

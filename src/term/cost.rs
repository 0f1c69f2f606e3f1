//! What the emulator's work costs, so that a slice of output can be bounded without a clock.
//! One unit is a byte of output, and takes ten nanoseconds or less. `cargo bench -- sequences` checks that.

/// Emptying, saving or passing over one row.
pub const ROW: usize = 2;
/// Reading one of vt100's cells.
pub const READ: usize = 2;
/// Measuring one cell, and handing it to vt100 by itself.
pub const CELL: usize = 8;
/// Carrying out a sequence that vte has to parse, or that is answered.
pub const SEQUENCE: usize = 16;

/// Erasing `columns` columns, or moving that many along.
#[inline]
pub const fn of_edit(columns: usize) -> usize {
    columns / 3
}

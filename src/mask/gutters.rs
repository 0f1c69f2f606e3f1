//! What a program draws before the rest of a line that it has wrapped: blanks, marks such as `↪`,
//! and perhaps the line's number again.

/// A line's number, in a gutter.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    digits: &'a str,
    /// Where it ends in its row. The numbers of one gutter all end at the same place.
    end: usize,
}

impl<'a> Number<'a> {
    pub fn at_start_of(row: &'a str) -> Option<Self> {
        let from_digits = row.trim_start_matches(|c: char| !c.is_alphanumeric());
        let rest = from_digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &from_digits[..from_digits.len() - rest.len()];
        let is_apart = !rest.starts_with(char::is_alphanumeric);
        (!digits.is_empty() && is_apart).then_some(Self {
            digits,
            end: row.len() - rest.len(),
        })
    }
}

/// What follows the gutter of `row`, unless that is nothing, or a line other than `line` starts there.
pub(super) fn after_gutter<'a>(mut row: &'a str, line: Option<Number<'_>>) -> Option<&'a str> {
    if let Some(line) = line
        && let Some(number) = Number::at_start_of(row).filter(|number| number.end == line.end)
    {
        if number.digits != line.digits {
            return None;
        }
        row = &row[number.end..];
    }
    let is_text = |c: char| c.is_alphanumeric() || ":=,\"'".contains(c);
    let marks = row.find(is_text).unwrap_or(row.len());
    // Marks that touch the text are part of it, but for those that programs mark a wrap with.
    let rest = &row[row[..marks].rfind(' ').map_or(0, |blank| blank + 1)..];
    let is_wrap_mark = |c: char| ">+\\|".contains(c) || !c.is_ascii() && !c.is_alphanumeric();
    Some(rest.trim_start_matches(is_wrap_mark)).filter(|rest| !rest.is_empty())
}

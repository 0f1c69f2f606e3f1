//! A line as it passes from one workspace to another: its runs of text, each with its looks.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Color, Flags, Line, Style};

/// The text, its three colours and its flags. A link is left out, since its number is its terminal's.
type Run<Text> = (Text, [Color; 3], u16);

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.runs().map(|(text, style)| -> Run<&str> {
            let colors = [style.fg, style.bg, style.underline_color];
            (text, colors, style.flags.bits())
        }))
    }
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut line = Self::default();
        for (text, [fg, bg, underline_color], flags) in
            Vec::<Run<String>>::deserialize(deserializer)?
        {
            let style = Style {
                fg,
                bg,
                underline_color,
                flags: Flags::from_bits_retain(flags),
                ..Style::PLAIN
            };
            line.push(&text, style);
        }
        Ok(line)
    }
}

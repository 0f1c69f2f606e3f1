//! What the help panel says.

use ratatui::style::Style;

use super::panels::Panel;
use super::theme::Theme;
use crate::text;
use crate::ui::keymap::short_name;
use crate::ui::{View, copy};
use crate::workspace::command;

/// A key or a command, and what it does.
struct Topic {
    name: String,
    about: String,
}

impl Topic {
    fn new(name: impl ToString, about: impl ToString) -> Self {
        Self {
            name: name.to_string(),
            about: about.to_string(),
        }
    }

    fn has_all(&self, words: &[String]) -> bool {
        let text = format!("{} {}", self.name, self.about).to_lowercase();
        words.iter().all(|word| text.contains(word))
    }

    /// Adds it in two columns. A long name gets a row to itself.
    fn add_as_key(&self, panel: &mut Panel) {
        let indent = (panel.width() / 4).min(21);
        let mut pieces = text::wrap_words(&self.about, panel.width().saturating_sub(indent + 2));
        let mut first = format!("{:<indent$}", self.name);
        if self.name.len() < indent {
            first.extend(pieces.next());
        }
        panel.add(1, &first, Style::new());
        for piece in pieces {
            panel.add(indent + 1, piece, Style::new());
        }
    }
}

impl View {
    /// Lists what has all of `words`.
    pub(super) fn fill_help(&self, panel: &mut Panel, words: &[String], theme: Theme) {
        let commands = command::describe();
        let mut bound = Vec::new();
        for binding in self.keymap.all() {
            let about = match commands.iter().find(|known| known.name == binding.command) {
                Some(command) => format!("{}: {}", binding.command, command.about),
                None => binding.command.to_string(),
            };
            bound.push(Topic::new(binding.key, about));
        }
        let direct = self
            .keymap
            .direct()
            .iter()
            .map(|direct| Topic::new(direct.key, &direct.command));
        let copying = copy::KEYS
            .iter()
            .map(|(keys, about, _)| Topic::new(keys, about));
        let typed = commands
            .iter()
            .map(|command| Topic::new(&command.usage, &command.about));

        // A section with nothing to list gets no heading.
        let begin = |panel: &mut Panel, heading: &str, mut topics: Vec<Topic>| {
            topics.retain(|topic| topic.has_all(words));
            if !topics.is_empty() {
                panel.heading(heading, theme.strong);
            }
            topics
        };
        let after_prefix = format!("After the prefix, {}", short_name(self.keymap.prefix()));
        let in_copy_mode = "In copy mode, where a number first repeats a motion";
        for (heading, topics) in [
            (&*after_prefix, bound),
            ("Without the prefix", direct.collect()),
            (in_copy_mode, copying.collect()),
        ] {
            for topic in begin(panel, heading, topics) {
                topic.add_as_key(panel);
            }
        }
        for topic in begin(panel, "At the : prompt", typed.collect()) {
            panel.add(1, &topic.name, Style::new());
            panel.add(5, &topic.about, theme.quiet);
        }
        if panel.is_empty() {
            let hint = "Nothing matches. Esc lists everything again.";
            panel.add(0, hint, Style::new());
        }
    }
}

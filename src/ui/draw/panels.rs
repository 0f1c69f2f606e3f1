//! The panels: agents and help.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

use super::{Canvas, theme};
use crate::geometry::Area;
use crate::guard::Grantee;
use crate::protocol::TerminalId;
use crate::text;
use crate::ui::keymap::short_name;
use crate::ui::{Layer, View, copy};
use crate::workspace::command;

const MAX_WIDTH: usize = 110;

struct Panel {
    title: &'static str,
    footer: &'static str,
    /// The columns inside the border.
    width: usize,
    rows: Vec<(Text<'static>, Option<TerminalId>)>,
    /// A row that must stay in view.
    selected: Option<usize>,
}

impl Panel {
    /// Adds `text` whole, on as many rows as it takes.
    fn add(&mut self, indent: usize, text: &str, style: Style) {
        let row = |piece: &str| {
            (
                Text::from(vec![
                    Span::raw(" ".repeat(indent)),
                    Span::styled(piece.to_owned(), style),
                ]),
                None,
            )
        };
        self.rows
            .extend(text::wrap_words(text, self.width.saturating_sub(indent)).map(row));
    }

    fn heading(&mut self, text: &str, style: Style) {
        if !self.rows.is_empty() {
            self.rows.push(Default::default());
        }
        self.add(0, text, style);
    }

    fn choice(&mut self, text: &str, selected: bool, style: Style, target: Option<TerminalId>) {
        if selected {
            self.selected = Some(self.rows.len());
        }
        let text = text::fit(
            &format!("{} {text}", if selected { '›' } else { ' ' }),
            self.width,
        );
        let padding = " ".repeat(self.width.saturating_sub(text::columns(&text)));
        self.rows.push((
            Text::styled(text + &padding, if selected { style } else { Style::new() }),
            target,
        ));
    }
}

impl View {
    /// Draws the open panel, leaving `spared` rows free above the status bar.
    pub(super) fn panel(&mut self, canvas: &mut Canvas<'_>, spared: usize) {
        let width = canvas.columns().min(MAX_WIDTH);
        let empty = |title: &'static str, footer: &'static str| Panel {
            title,
            footer,
            width: width.saturating_sub(4),
            rows: Vec::new(),
            selected: None,
        };
        let panel = match &self.layer {
            Layer::Agents(selected) => canvas.agents(
                empty(" Agents ", " ↑↓ choose  ⏎ go there  PgDn more  q close "),
                &self.agents,
                selected.as_ref(),
            ),
            Layer::Help(filter) => self.help(
                empty(" Keys and commands ", " ↑↓ PgDn scroll  / filter  q close "),
                &filter.words(),
                canvas,
            ),
            _ => return,
        };
        let available = usize::from(canvas.scene.size.rows).saturating_sub(1 + spared);
        let height =
            (panel.rows.len() + 2).min(available.saturating_sub(usize::from(available > 8)));
        let inside = height.saturating_sub(2);
        self.scroll = self.scroll.min(panel.rows.len().saturating_sub(inside));
        let first = match panel.selected {
            Some(selected) if self.scroll == 0 => (selected + 1).saturating_sub(inside),
            _ => self.scroll,
        };
        let left = (canvas.columns() - width) / 2;
        let area = Area {
            left: left as u16,
            // A panel grows and shrinks at its bottom, so that its rows stay where they are.
            top: u16::from(available > 8),
            width: width as u16,
            height: height as u16,
        };
        let (rows, targets): (Vec<Text<'_>>, Vec<Option<TerminalId>>) =
            panel.rows.into_iter().skip(first).take(inside).unzip();
        let target = |(id, top): (Option<TerminalId>, u16)| {
            Some((
                Area {
                    top,
                    height: 1,
                    ..area
                },
                id?,
            ))
        };
        canvas
            .scene
            .targets
            .extend(targets.into_iter().zip(area.top + 1..).filter_map(target));
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(canvas.theme.accent);
        let block = block
            .padding(Padding::horizontal(1))
            .title(Span::styled(panel.title, canvas.theme.strong));
        canvas.scene.overlays.push(theme::render(
            area,
            Paragraph::new(rows)
                .block(block.title_bottom(text::fit(panel.footer, width.saturating_sub(2)))),
        ));
    }

    fn help(&self, mut panel: Panel, words: &[String], canvas: &Canvas<'_>) -> Panel {
        let (theme, commands) = (canvas.theme, command::describe());
        let entry = |panel: &mut Panel, keys: &str, about: &str| {
            let indent = (panel.width / 4).min(21);
            let mut pieces = text::wrap_words(about, panel.width.saturating_sub(indent + 2));
            let first = if keys.len() < indent {
                pieces.next()
            } else {
                None
            };
            panel.add(
                1,
                &format!("{keys:<indent$}{}", first.unwrap_or_default()),
                Style::new(),
            );
            pieces.for_each(|piece| panel.add(indent + 1, piece, Style::new()));
        };
        // A heading is added with the first of its entries that has all the words.
        let admit = |panel: &mut Panel, heading: &mut Option<String>, name: &str, about: &str| {
            let text: String = format!("{name} {about}").to_lowercase();
            let is_listed: bool = words.iter().all(|word| text.contains(word));
            if let Some(heading) = heading.take_if(|_| is_listed) {
                panel.heading(&heading, theme.strong);
            }
            is_listed
        };
        let mut heading = Some(format!(
            "After the prefix, {}",
            short_name(self.keymap.prefix())
        ));
        for binding in self.keymap.all() {
            let about = commands
                .iter()
                .find(|command| command.name == binding.command)
                .map(|command| format!(": {}", command.about));
            let key: String = binding.key.to_string();
            let about: String = format!("{}{}", binding.command, about.unwrap_or_default());
            if admit(&mut panel, &mut heading, &key, &about) {
                entry(&mut panel, &key, &about);
            }
        }
        heading = Some("Without the prefix".to_owned());
        for direct in self.keymap.direct() {
            let key: String = direct.key.to_string();
            if admit(&mut panel, &mut heading, &key, &direct.command) {
                entry(&mut panel, &key, &direct.command);
            }
        }
        heading = Some("In copy mode, where a number first repeats a motion".to_owned());
        for (keys, about, _) in copy::KEYS {
            if admit(&mut panel, &mut heading, keys, about) {
                entry(&mut panel, keys, about);
            }
        }
        heading = Some("At the : prompt".to_owned());
        for command in &commands {
            if admit(&mut panel, &mut heading, &command.usage, &command.about) {
                panel.add(1, &command.usage, Style::new());
                panel.add(5, &command.about, theme.quiet);
            }
        }
        if panel.rows.is_empty() {
            panel.add(
                0,
                "Nothing matches. Esc lists everything again.",
                Style::new(),
            );
        }
        panel
    }
}

impl Canvas<'_> {
    /// Each of `names` has two rows, whatever it asks for.
    fn agents(&self, mut panel: Panel, names: &[Grantee], selected: Option<&Grantee>) -> Panel {
        let (facts, theme) = (self.facts, self.theme);
        if names.is_empty() {
            panel.add(
                0,
                "No agent has called yet. `keyward mcp` connects one.",
                Style::new(),
            );
        }
        let name_width = names
            .iter()
            .map(|name| name.to_string().len())
            .max()
            .unwrap_or(0);
        let mut chosen_request = "";
        for name in names {
            let agent = facts.agents.iter().find(|agent| agent.name == *name);
            let grants = agent
                .map(|agent| agent.grants.as_str())
                .filter(|grants| !grants.is_empty());
            let state = if agent.is_some_and(|agent| agent.is_connected) {
                "connected"
            } else {
                "not connected"
            };
            let row = format!(
                "{:<name_width$}  {}  ·  {state}{}",
                name.to_string(),
                grants.unwrap_or("no grants"),
                self.whereabouts(name)
            );
            panel.choice(
                &row,
                Some(name) == selected,
                theme.selected,
                name.terminal(),
            );
            let request = agent
                .and_then(|agent| agent.request.as_deref())
                .unwrap_or_default();
            let shown = text::fit(request, panel.width.saturating_sub(4));
            if Some(name) == selected && shown != request {
                chosen_request = request;
            }
            panel.rows.push((
                Text::styled(format!("    {shown}"), Style::new().bold()),
                None,
            ));
        }
        if !names.is_empty() {
            panel.add(
                0,
                "r read  w write  t write this pane only  e execute  n deny  x revoke  c close its terminals",
                theme.accent,
            );
            panel.add(2, chosen_request, Style::new().bold());
        }
        if !facts.recent.is_empty() {
            panel.heading("Recent input", theme.strong);
        }
        for entry in &facts.recent {
            panel.add(2, entry, Style::new());
        }
        panel
    }

    /// Where an agent runs, and what it owns.
    fn whereabouts(&self, agent: &Grantee) -> String {
        let facts = self.facts;
        let home = agent.terminal().and_then(|id| {
            let (tab, terminal) = (facts.workspace.tab_of(id)?, facts.terminals.get(&id)?);
            Some(format!(
                "  ·  in tab {}, {}",
                tab.number(),
                text::fit(&terminal.headline, 24)
            ))
        });
        let owners = facts
            .terminals
            .values()
            .filter_map(|terminal| terminal.owner.as_ref());
        let owned = match owners.filter(|owner| agent.includes(owner)).count() {
            0 => String::new(),
            count => format!("  ·  owns {count}"),
        };
        home.unwrap_or_default() + &owned
    }
}

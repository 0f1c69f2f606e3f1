//! What the agents panel says.

use ratatui::style::Style;
use ratatui::text::Line as Text;

use super::Canvas;
use super::panels::Panel;
use crate::guard::Grantee;
use crate::text;

const KEYS: &str = "r read  w write  t write this pane only  e execute  n deny  x revoke  \
    c close its terminals  * namesakes";

impl Canvas<'_> {
    /// Each of `names` has two rows, whatever it asks for.
    pub(super) fn fill_agents(
        &self,
        panel: &mut Panel,
        names: &[Grantee],
        selected: Option<&Grantee>,
    ) {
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
            let is_chosen = Some(name) == selected;
            panel.choice(&row, is_chosen.then_some(theme.selected), name.terminal());
            let request = agent
                .and_then(|agent| agent.request.as_deref())
                .unwrap_or_default();
            let shown = text::fit(request, panel.width().saturating_sub(4));
            if is_chosen && shown != request {
                chosen_request = request;
            }
            panel.add_row(Text::styled(format!("    {shown}"), Style::new().bold()));
        }
        if !names.is_empty() {
            panel.add(0, KEYS, theme.accent);
            panel.add(2, chosen_request, Style::new().bold());
        }
        if !facts.recent.is_empty() {
            panel.heading("Recent input", theme.strong);
        }
        for entry in &facts.recent {
            panel.add(2, entry, Style::new());
        }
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

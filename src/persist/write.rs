//! Writes a layout file, in the form that a person would.

use std::ffi::OsStr;
use std::fmt::{self, Display, Formatter};

use super::{Blueprint, Node, PanePlan, Part, VERSION};
use crate::text;
use crate::workspace::Axis;

/// The least size that can be written.
const LEAST_SIZE: f32 = 0.01;

impl Display for Blueprint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "v = {VERSION}")?;
        if let Some(folder) = &self.folder {
            writeln!(out, "cwd = {}", word(folder))?;
        }
        for tab in &self.tabs {
            writeln!(out, "\n[[tabs]]")?;
            if let Some(name) = &tab.name {
                writeln!(out, "name = {}", word(name))?;
            }
            let lines: Vec<String> = match &tab.root {
                Node::Pane(_) => vec![format!("panes = [{}]", inline(fields(&tab.root, 0)))],
                Node::Split(..) => fields(&tab.root, 0),
            };
            writeln!(out, "{}", lines.join("\n"))?;
        }
        Ok(())
    }
}

fn inline(fields: Vec<String>) -> String {
    if fields.is_empty() {
        return "{}".to_owned();
    }
    format!("{{ {} }}", fields.join(", "))
}

fn fields(node: &Node, depth: usize) -> Vec<String> {
    match node {
        Node::Pane(pane) => pane_fields(pane),
        Node::Split(axis, parts) => split_fields(*axis, parts, depth),
    }
}

fn split_fields(axis: Axis, parts: &[Part], depth: usize) -> Vec<String> {
    let indent: String = "  ".repeat(depth);
    let is_even: bool = parts
        .iter()
        .all(|part| (part.weight - parts[0].weight).abs() < LEAST_SIZE);
    let mut panes = String::from("panes = [\n");
    for part in parts {
        let mut own: Vec<String> = fields(&part.node, depth + 1);
        if !is_even {
            let size: f32 = (part.weight * 100.0).round() / 100.0;
            own.insert(0, format!("size = {}", size.max(LEAST_SIZE)));
        }
        panes += &format!("{indent}  {},\n", inline(own));
    }
    let side: &str = match axis {
        Axis::Right => "right",
        Axis::Down => "down",
    };
    vec![format!("split = \"{side}\""), format!("{panes}{indent}]")]
}

fn pane_fields(pane: &PanePlan) -> Vec<String> {
    let mut fields: Vec<String> = Vec::new();
    if let Some(name) = &pane.name {
        fields.push(format!("name = {}", word(name)));
    }
    if let Some(folder) = &pane.folder {
        fields.push(format!("cwd = {}", word(folder)));
    }
    if !pane.command.is_empty() {
        let words: Vec<String> = pane.command.iter().map(word).collect();
        fields.push(format!("command = [{}]", words.join(", ")));
    }
    if pane.is_private {
        fields.push("private = true".to_owned());
    }
    if pane.confirms {
        fields.push("confirm = true".to_owned());
    }
    fields
}

/// A string that is safe to print or, for what is not UTF-8, a list of bytes.
fn word(word: impl AsRef<OsStr>) -> String {
    let Some(plain) = word.as_ref().to_str() else {
        return format!("{:?}", word.as_ref().as_encoded_bytes());
    };
    let mut quoted = String::from('"');
    for c in plain.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if text::is_forbidden(c) => quoted += &format!("\\u{:04X}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

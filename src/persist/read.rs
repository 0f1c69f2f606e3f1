//! Reads a layout file, and names the line of any mistake in it.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Blueprint, MAX_DEPTH, MAX_FILE_BYTES, Node, PanePlan, Part, TabPlan, VERSION};
use crate::protocol::MAX_TERMINALS;
use crate::text;
use crate::workspace::Axis;

const FILE_KEYS: [&str; 3] = ["v", "cwd", "tabs"];
const PANE_KEYS: [&str; 8] = [
    "name", "cwd", "command", "private", "confirm", "size", "split", "panes",
];
/// What the sizes of a split may add up to, since those that keyward writes are rounded.
const MAX_TOTAL: f32 = 103.0;

type Toml<'a> = Spanned<DeValue<'a>>;
type Parsed<T> = Result<T, Mistake>;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    message: String,
    is_newer: bool,
}

impl Fault {
    /// Whether a later keyward wrote the file.
    pub fn is_newer(&self) -> bool {
        self.is_newer
    }
}

struct Mistake {
    span: Range<usize>,
    message: String,
    is_newer: bool,
}

fn mistake(span: Range<usize>, message: impl Into<String>) -> Mistake {
    Mistake {
        span,
        message: message.into(),
        is_newer: false,
    }
}

impl Blueprint {
    /// Relative folders start at `base`.
    pub fn load(file: &Path, base: &Path) -> Result<Self, Fault> {
        let fault = |why: String, is_newer: bool| Fault {
            message: text::visible(&format!("{why} ({})", file.display())),
            is_newer,
        };
        let mut bytes: Vec<u8> = Vec::new();
        File::open(file)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| fault(format!("cannot read the layout: {error}"), false))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(fault("a layout may be at most 1 MiB".into(), false));
        }
        parse(&bytes, base).map_err(|mistake| {
            let before: &[u8] = &bytes[..mistake.span.start.min(bytes.len())];
            let line: usize = memchr::memchr_iter(b'\n', before).count() + 1;
            let why: String = format!("layout line {line}: {}", mistake.message);
            fault(why, mistake.is_newer)
        })
    }
}

fn parse(bytes: &[u8], base: &Path) -> Parsed<Blueprint> {
    let source: &str = str::from_utf8(bytes)
        .map_err(|error| mistake(error.valid_up_to()..bytes.len(), "this is not UTF-8 text"))?;
    let table = DeTable::parse(source).map_err(|error| {
        let span: Range<usize> = error.span().unwrap_or(0..0);
        // Quoting shows up a no-break space or a curly quote.
        let rest: &str = source.get(span.start..).unwrap_or_default();
        let near: &str = text::head(rest.lines().next().unwrap_or_default(), 40);
        mistake(span, format!("{} at {near:?}", error.message()))
    })?;
    let table: &DeTable<'_> = table.get_ref();
    if let Some(version) = table.get("v") {
        check_version(version)?;
    }
    check_keys(table, &FILE_KEYS)?;
    let own_folder: Option<PathBuf> = table.get("cwd").map(|cwd| folder(cwd, base)).transpose()?;
    let around = Around {
        folder: own_folder.clone().unwrap_or_else(|| base.to_owned()),
        is_private: false,
        confirms: false,
        depth: 0,
    };
    let listed: &Toml<'_> = table
        .get("tabs")
        .ok_or_else(|| mistake(0..0, "a layout needs at least one `[[tabs]]`"))?;
    let mut reader = NodeReader { panes: 0 };
    let mut tabs: Vec<TabPlan> = Vec::new();
    for tab in list(listed, "`tabs` must be one or more `[[tabs]]`")? {
        tabs.push(TabPlan {
            name: name(entry(tab)?)?,
            root: reader.node(tab, &around)?,
        });
    }
    Ok(Blueprint {
        folder: own_folder,
        tabs,
    })
}

/// What a pane takes from the splits around it.
struct Around {
    folder: PathBuf,
    is_private: bool,
    confirms: bool,

    depth: usize,
}

struct NodeReader {
    /// How many it has read, in all tabs.
    panes: usize,
}

impl NodeReader {
    fn node(&mut self, value: &Toml<'_>, around: &Around) -> Parsed<Node> {
        let table: &DeTable<'_> = entry(value)?;
        check_keys(table, &PANE_KEYS)?;
        let is_tab: bool = around.depth == 0;
        if is_tab {
            forbid(table, "size", "a tab has no `size`; its `panes` do")?;
        }
        let here = Around {
            folder: match table.get("cwd") {
                Some(cwd) => folder(cwd, &around.folder)?,
                None => around.folder.clone(),
            },
            is_private: flag(table, "private")? || around.is_private,
            confirms: flag(table, "confirm")? || around.confirms,
            depth: around.depth + 1,
        };
        if let Some(panes) = table.get("panes") {
            forbid(table, "command", "`command` belongs in one of the `panes`")?;
            if !is_tab {
                forbid(table, "name", "a split has no `name`; its `panes` do")?;
            }
            return self.split(axis(table)?, panes, &here);
        }
        forbid(table, "split", "`split` needs `panes`")?;
        self.panes += 1;
        if self.panes > MAX_TERMINALS {
            let rule: String = format!("a layout has at most {MAX_TERMINALS} panes");
            return Err(mistake(value.span(), rule));
        }
        Ok(Node::Pane(PanePlan {
            name: name(table)?.filter(|_| !is_tab),
            folder: Some(here.folder),
            command: table.get("command").map_or(Ok(Vec::new()), command)?,
            is_private: here.is_private,
            confirms: here.confirms,
        }))
    }

    fn split(&mut self, axis: Axis, panes: &Toml<'_>, here: &Around) -> Parsed<Node> {
        if here.depth > MAX_DEPTH {
            let rule: String = format!("splits go at most {MAX_DEPTH} deep");
            return Err(mistake(panes.span(), rule));
        }
        let listed: &[Toml<'_>] = list(panes, "`panes` must list at least one pane, such as {}")?;
        let mut sizes: Vec<Option<f32>> = Vec::new();
        for pane in listed {
            sizes.push(entry(pane)?.get("size").map(size).transpose()?);
        }
        let total: f32 = sizes.iter().flatten().sum();
        let sharers: usize = sizes.iter().filter(|size| size.is_none()).count();
        if total > MAX_TOTAL || sharers > 0 && total >= 100.0 {
            let rule: String = format!("these sizes take {total}%, so not all panes fit in 100%");
            return Err(mistake(panes.span(), rule));
        }
        let mut parts: Vec<Part> = Vec::new();
        for (pane, size) in listed.iter().zip(sizes) {
            parts.push(Part {
                weight: size.unwrap_or_else(|| (100.0 - total) / sharers as f32),
                node: self.node(pane, here)?,
            });
        }
        Ok(Node::Split(axis, parts))
    }
}

fn check_version(value: &Toml<'_>) -> Parsed<()> {
    match whole_number(value) {
        Some(VERSION) => Ok(()),
        Some(later) if later > VERSION => Err(Mistake {
            span: value.span(),
            message: format!("`v = {later}` needs a newer keyward"),
            is_newer: true,
        }),
        _ => Err(mistake(value.span(), format!("`v` must be {VERSION}"))),
    }
}

fn check_keys(table: &DeTable<'_>, known: &[&'static str]) -> Parsed<()> {
    for key in table.keys() {
        let name: &str = key.get_ref();
        if !known.contains(&name) {
            let hint: String = text::suggestion(text::head(name, 40), known.iter().copied());
            let message = format!("there is no key `{}` here{hint}", text::head(name, 40));
            return Err(mistake(key.span(), message));
        }
    }
    Ok(())
}

fn forbid(table: &DeTable<'_>, key: &str, why: &str) -> Parsed<()> {
    match table.get(key) {
        Some(value) => Err(mistake(value.span(), why)),
        None => Ok(()),
    }
}

fn entry<'a, 'b>(value: &'a Toml<'b>) -> Parsed<&'a DeTable<'b>> {
    let rule = "a tab or pane is a table, such as { command = [\"top\"] }";
    let table: Option<&DeTable<'_>> = value.get_ref().as_table();
    table.ok_or_else(|| mistake(value.span(), rule))
}

fn list<'a, 'b>(value: &'a Toml<'b>, rule: &str) -> Parsed<&'a [Toml<'b>]> {
    match value.get_ref().as_array() {
        Some(items) if !items.is_empty() => Ok(items),
        _ => Err(mistake(value.span(), rule)),
    }
}

fn whole_number(value: &Toml<'_>) -> Option<u64> {
    let number = value.get_ref().as_integer()?;
    u64::from_str_radix(number.as_str(), number.radix()).ok()
}

fn name(table: &DeTable<'_>) -> Parsed<Option<String>> {
    let Some(value) = table.get("name") else {
        return Ok(None);
    };
    match value.get_ref().as_str() {
        Some(name) => {
            let label: String = text::label(name.trim()).trim().to_owned();
            Ok(Some(label).filter(|label| !label.is_empty()))
        }
        None => Err(mistake(value.span(), "`name` must be text in quotes")),
    }
}

fn flag(table: &DeTable<'_>, key: &str) -> Parsed<bool> {
    let Some(value) = table.get(key) else {
        return Ok(false);
    };
    let rule: String = format!("`{key}` must be true or false, without quotes");
    let flag: Option<bool> = value.get_ref().as_bool();
    flag.ok_or_else(|| mistake(value.span(), rule))
}

fn axis(table: &DeTable<'_>) -> Parsed<Axis> {
    let Some(value) = table.get("split") else {
        return Ok(Axis::Right);
    };
    let word: &str = value.get_ref().as_str().unwrap_or_default();
    clap::ValueEnum::from_str(word.trim(), true)
        .map_err(|_| mistake(value.span(), "`split` must be \"right\" or \"down\""))
}

fn size(value: &Toml<'_>) -> Parsed<f32> {
    let percent: Option<f32> = match value.get_ref() {
        DeValue::Float(number) => number.as_str().parse().ok(),
        _ => whole_number(value).map(|number| number as f32),
    };
    let rule = "`size` must be a percentage above 0 and up to 100, without quotes or %";
    percent
        .filter(|percent| *percent > 0.0 && *percent <= 100.0)
        .ok_or_else(|| mistake(value.span(), rule))
}

/// Text or, for what is not UTF-8, a list of bytes.
fn word(value: &Toml<'_>, rule: &str) -> Parsed<OsString> {
    let byte = |item: &Toml<'_>| u8::try_from(whole_number(item)?).ok();
    let bytes: Option<Vec<u8>> = match value.get_ref() {
        DeValue::String(text) => Some(text.as_bytes().to_vec()),
        DeValue::Array(items) => items.iter().map(byte).collect(),
        _ => None,
    };
    match bytes {
        Some(bytes) if bytes.contains(&0) => Err(mistake(value.span(), "this has a NUL in it")),
        Some(bytes) => Ok(OsString::from_vec(bytes)),
        None => Err(mistake(value.span(), rule)),
    }
}

fn command(value: &Toml<'_>) -> Parsed<Vec<OsString>> {
    let rule = "`command` must list a program and its arguments, such as [\"npm\", \"test\"]";
    let words: &[Toml<'_>] = list(value, rule)?;
    words.iter().map(|each| word(each, rule)).collect()
}

fn folder(value: &Toml<'_>, base: &Path) -> Parsed<PathBuf> {
    let written = PathBuf::from(word(value, "`cwd` must be text in quotes")?);
    Ok(crate::paths::resolve(&written, base))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_no_blanks_at_its_ends_once_its_controls_are_gone() {
        let file = br#"tabs = [{ name = "\u0001 a \u0001" }]"#;
        let blueprint = parse(file, Path::new("/")).ok().unwrap();
        assert_eq!(blueprint.tabs[0].name.as_deref(), Some("a"));
    }
}

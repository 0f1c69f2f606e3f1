//! Reads a layout file, and names the line of any mistake in it.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::ops::Range;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::file::{Entry, File, Flag, Percent, Variables, Word, Words};
use super::{
    Blueprint, MAX_DEPTH, MAX_FILE_BYTES, Node, PanePlan, Part, TabPlan, VERSION, is_typable,
};
use crate::paths::Home;
use crate::protocol::MAX_TERMINALS;
use crate::text;
use crate::workspace::Axis;
use crate::workspace::command::{MAX_TAB_NUMBER, Variable};

/// What the sizes of a split may add up to, since those that keyward writes are rounded.
const MAX_TOTAL: f32 = 103.0;

type Parsed<T> = Result<T, Mistake>;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    message: String,
    is_newer: bool,
}

impl Fault {
    pub(super) fn new(why: String, file: &Path) -> Self {
        Self {
            message: text::visible(&format!("{why} ({})", file.display())),
            is_newer: false,
        }
    }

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
            is_newer,
            ..Fault::new(why, file)
        };
        let mut bytes: Vec<u8> = Vec::new();
        fs::File::open(file)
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
    // Quoting names the key, and shows up a no-break space or a curly quote.
    let quoting = |error: toml::de::Error| {
        let span: Range<usize> = error.span().unwrap_or(0..0);
        let start: usize = source.floor_char_boundary(span.start.saturating_sub(24));
        let start: usize = source
            .get(start..span.start)
            .and_then(|before| before.rfind('\n'))
            .map_or(start, |at| start + at + 1);
        let near: &str = text::head(source[start..].lines().next().unwrap_or_default(), 64);
        mistake(
            span,
            format!("{} in {near:?}", text::head(error.message(), 400)),
        )
    };
    let table = DeTable::parse(source).map_err(quoting)?;
    if let Some(version) = table.get_ref().get("v") {
        check_version(version)?;
    }
    let file = File::deserialize(Deserializer::from(table)).map_err(quoting)?;
    if let Some(name) = &file.name {
        Home::named(name.get_ref().trim())
            .map_err(|error| mistake(name.span(), error.to_string()))?;
    }
    if file.tabs.is_empty() {
        return Err(mistake(0..0, "a layout needs at least one `[[tabs]]`"));
    }
    let own_folder: Option<PathBuf> = file.cwd.map(|cwd| folder(cwd, base)).transpose()?;
    let outermost = PanePlan {
        folder: Some(own_folder.clone().unwrap_or_else(|| base.to_owned())),
        ..PanePlan::default()
    };
    let (mut reader, mut tabs) = (NodeReader { panes: 0 }, Vec::new());
    for mut tab in file.tabs {
        forbid(&tab.get_ref().size, "a tab has no `size`; its `panes` do")?;
        tabs.push(TabPlan {
            name: label(tab.get_mut().name.take()),
            number: tab
                .get_mut()
                .number
                .take()
                .map(|number| tab_number(number, &tabs))
                .transpose()?,
            has_focus: Flag::is_set(tab.get_mut().focus.take()),
            is_zoomed: Flag::is_set(tab.get_mut().zoom.take()),
            root: reader.node(tab, &outermost, 1)?,
        });
    }
    Ok(Blueprint {
        name: label(file.name),
        folder: own_folder,
        variables: variables(file.env, &[])?,
        tabs,
    })
}

struct NodeReader {
    /// How many it has read, in all tabs.
    panes: usize,
}

impl NodeReader {
    /// `around` has what the entry takes from the splits that it lies in.
    fn node(&mut self, entry: Spanned<Entry>, around: &PanePlan, depth: usize) -> Parsed<Node> {
        let (span, entry) = (entry.span(), entry.into_inner());
        if entry.number.is_some() || entry.zoom.is_some() {
            return Err(mistake(span, "only a tab has `number` and `zoom`"));
        }
        let base: PathBuf = around.folder.clone().unwrap_or_default();
        let here = PanePlan {
            folder: Some(match entry.cwd {
                Some(cwd) => folder(cwd, &base)?,
                None => base,
            }),
            variables: variables(entry.env, &around.variables)?,
            is_private: Flag::is_set(entry.private) || around.is_private,
            confirms: Flag::is_set(entry.confirm) || around.confirms,
            ..PanePlan::default()
        };
        if let Some(panes) = entry.panes {
            forbid(&entry.command, "`command` belongs in one of the `panes`")?;
            forbid(&entry.run, "`run` belongs in one of the `panes`")?;
            forbid(&entry.name, "a split has no `name`; its `panes` do")?;
            let axis: Axis = entry.split.map_or(Ok(Axis::Right), axis)?;
            return Ok(Node::Split(axis, self.parts(panes, &here, depth)?));
        }
        forbid(&entry.split, "`split` needs `panes`")?;
        self.panes += 1;
        if self.panes > MAX_TERMINALS {
            return Err(mistake(
                span,
                format!("a layout has at most {MAX_TERMINALS} panes"),
            ));
        }
        Ok(Node::Pane(PanePlan {
            name: label(entry.name),
            command: entry.command.map_or(Ok(Vec::new()), command)?,
            line: entry.run.map(line).transpose()?,
            guess: entry.ran.map_or(Ok(Vec::new()), command)?,
            has_focus: Flag::is_set(entry.focus),
            history_key: entry.history,
            ..here
        }))
    }

    fn parts(
        &mut self,
        panes: Spanned<Vec<Spanned<Entry>>>,
        here: &PanePlan,
        depth: usize,
    ) -> Parsed<Vec<Part>> {
        let (span, panes) = (panes.span(), panes.into_inner());
        if depth > MAX_DEPTH {
            return Err(mistake(span, format!("splits go at most {MAX_DEPTH} deep")));
        } else if panes.is_empty() {
            return Err(mistake(
                span,
                "`panes` must list at least one pane, such as {}",
            ));
        }
        let mut sizes: Vec<Option<f32>> = Vec::new();
        for pane in &panes {
            sizes.push(pane.get_ref().size.as_ref().map(size).transpose()?);
        }
        let total: f32 = sizes.iter().flatten().sum();
        let sharers: usize = sizes.iter().filter(|size| size.is_none()).count();
        if total > MAX_TOTAL || sharers > 0 && total >= 100.0 {
            let rule: String = format!("these sizes take {total}%, so not all panes fit in 100%");
            return Err(mistake(span, rule));
        }
        let mut parts: Vec<Part> = Vec::new();
        for (pane, size) in panes.into_iter().zip(sizes) {
            parts.push(Part {
                weight: size.unwrap_or_else(|| (100.0 - total) / sharers as f32),
                node: self.node(pane, here, depth + 1)?,
            });
        }
        Ok(parts)
    }
}

/// It comes before all else, since a later version may have other keys.
fn check_version(value: &Spanned<DeValue<'_>>) -> Parsed<()> {
    let number = value.get_ref().as_integer();
    match number.and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok()) {
        Some(VERSION) => Ok(()),
        Some(later) if later > VERSION => Err(Mistake {
            span: value.span(),
            message: format!("`v = {later}` needs a newer keyward"),
            is_newer: true,
        }),
        _ => Err(mistake(value.span(), format!("`v` must be {VERSION}"))),
    }
}

fn forbid<T>(value: &Option<Spanned<T>>, why: &str) -> Parsed<()> {
    value
        .as_ref()
        .map_or(Ok(()), |value| Err(mistake(value.span(), why)))
}

fn label(name: Option<Spanned<String>>) -> Option<String> {
    let label: String = text::label(name?.get_ref().trim()).trim().to_owned();
    Some(label).filter(|label| !label.is_empty())
}

fn tab_number(number: Spanned<u16>, earlier: &[TabPlan]) -> Parsed<u16> {
    let own: u16 = *number.get_ref();
    if own > MAX_TAB_NUMBER || earlier.iter().any(|tab| tab.number == Some(own)) {
        return Err(mistake(
            number.span(),
            format!("`number` must be {MAX_TAB_NUMBER} at most, and no other tab's"),
        ));
    }
    Ok(own)
}

fn axis(side: Spanned<String>) -> Parsed<Axis> {
    clap::ValueEnum::from_str(side.get_ref().trim(), true)
        .map_err(|_| mistake(side.span(), "`split` must be \"right\" or \"down\""))
}

fn size(value: &Spanned<Percent>) -> Parsed<f32> {
    match *value.get_ref() {
        Percent::Is(percent) if percent > 0.0 && percent <= 100.0 => Ok(percent),
        _ => Err(mistake(
            value.span(),
            "`size` must be a percentage above 0 and up to 100",
        )),
    }
}

fn word(word: Word, span: Range<usize>) -> Parsed<OsString> {
    let word = OsString::from(word);
    if word.as_encoded_bytes().contains(&0) {
        return Err(mistake(span, "this has a NUL in it"));
    }
    Ok(word)
}

fn command(value: Spanned<Words>) -> Parsed<Vec<OsString>> {
    let (span, Words::Are(words)) = (value.span(), value.into_inner());
    if words.is_empty() {
        return Err(mistake(
            span,
            "this must list a program; leave it out for your shell",
        ));
    }
    words
        .into_iter()
        .map(|each| word(each, span.clone()))
        .collect()
}

fn line(value: Spanned<String>) -> Parsed<String> {
    let line: &str = &value.get_ref().trim_end().replace("\r\n", "\n");
    if !is_typable(line) {
        let rule =
            "`run` must have 1 byte to 16 KiB, and no control character but line feeds and tabs";
        return Err(mistake(value.span(), rule));
    }
    Ok(line.to_owned())
}

fn folder(value: Spanned<Word>, base: &Path) -> Parsed<PathBuf> {
    let written: OsString = word(value.get_ref().clone(), value.span())?;
    Ok(crate::paths::resolve(written.as_ref(), base))
}

/// Those of `env`, and those `around` it that it does not name.
fn variables(env: Variables, around: &[Variable]) -> Parsed<Vec<Variable>> {
    let mut all: Vec<Variable> = around.to_vec();
    all.retain(|outer| !env.contains_key(outer.name.as_str()));
    for (name, value) in env {
        let text = word(value.get_ref().clone(), value.span())?.into_string();
        let value: String = text.map_err(|_| mistake(value.span(), "this is not UTF-8 text"))?;
        let variable = Variable::new(name.get_ref().clone(), value);
        all.push(variable.map_err(|why| mistake(name.span(), why))?);
    }
    Ok(all)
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

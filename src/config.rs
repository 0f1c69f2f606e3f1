//! The config file. Each option is one row of `OPTIONS`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use ratatui::style::Color;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use crate::keys::{Key, KeyCode};
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub prefix: Key,
    /// Empty for the person's own shell.
    pub shell: Vec<String>,
    pub history_lines: usize,
    pub save_history: usize,
    pub mouse: bool,
    pub read_by_default: bool,
    pub hold_seconds: u64,
    /// Regular expressions for the subjects that wait for the person's key.
    pub confirm: Vec<String>,
    pub accent: Color,
    pub warning: Color,
    /// Keys after the prefix and their commands. An empty command unbinds its key.
    pub keys: Vec<(Key, String)>,
    pub direct_keys: Vec<DirectKey>,
    /// Empty for whichever of the usual ones can work.
    pub copy_command: Vec<String>,
    /// Empty for none.
    pub notify_command: Vec<String>,
    /// A `strftime` format.
    pub status_right: String,
    /// Every pane finds the stand-in for tmux.
    pub tmux_shim: bool,
    pub worktrees: WorktreeOptions,
    /// For each other machine, a command that runs a command there.
    pub hosts: BTreeMap<String, Vec<String>>,
    /// The text that it was read from.
    source: String,
}

/// The config as a restart carries it. The file is not read again, since only a `reload` may do that.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConfigState {
    source: String,
    // A script's reload may have kept these narrower than the text has them.
    read_by_default: bool,
    hold_seconds: u64,
    confirm: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorktreeOptions {
    /// None for beside each repository.
    pub folder: Option<PathBuf>,
    /// git's pathspecs for the ignored files that a new worktree gets.
    pub copy: Vec<String>,
    /// Empty for none.
    pub setup: Vec<String>,
}

/// A key that needs no prefix.
#[derive(Clone, Debug, PartialEq)]
pub struct DirectKey {
    pub key: Key,
    pub command: String,
    /// The programs that get the key themselves.
    pub unless: Vec<String>,
}

pub const USUAL_HOLD_SECONDS: u64 = 5;

impl Default for Config {
    fn default() -> Self {
        Self {
            prefix: Key::ctrl('b'),
            shell: Vec::new(),
            history_lines: 10_000,
            save_history: 0,
            source: String::new(),
            mouse: true,
            read_by_default: false,
            hold_seconds: USUAL_HOLD_SECONDS,
            confirm: Vec::new(),
            accent: Color::Blue,
            warning: Color::Yellow,
            keys: Vec::new(),
            direct_keys: Vec::new(),
            copy_command: Vec::new(),
            notify_command: Vec::new(),
            status_right: String::new(),
            tmux_shim: false,
            worktrees: WorktreeOptions::default(),
            hosts: BTreeMap::new(),
        }
    }
}

/// Says why a command may not be bound to a key, given whether that is a direct one.
pub type CommandCheck = fn(&str, bool) -> Result<(), String>;
type Setter = fn(&mut Config, &DeValue<'_>) -> Result<(), String>;

pub const OPTIONS: [(&str, Setter); 17] = [
    ("prefix", |config, value| {
        config.prefix = string(value)?.parse()?;
        let is_needed = matches!(
            config.prefix.code,
            KeyCode::Enter | KeyCode::Backspace | KeyCode::Char('a'..='z' | ' ')
        );
        if is_needed && config.prefix.mods.is_empty() {
            return Err("needs a key that typing can spare, such as \"ctrl-a\"".into());
        }
        Ok(())
    }),
    ("shell", |config, value| {
        command(value).map(|words| config.shell = words)
    }),
    ("copy_command", |config, value| {
        command(value).map(|words| config.copy_command = words)
    }),
    ("notify_command", |config, value| {
        command(value).map(|words| config.notify_command = words)
    }),
    ("status_right", |config, value| {
        let format = string(value)?;
        jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::default())
            .map_err(|error| format!("must be a time format, such as \"%H:%M\": {error}"))?;
        config.status_right = format.to_owned();
        Ok(())
    }),
    ("save_history", |config, value| {
        number(value, 0..=100_000).map(|lines| config.save_history = lines as usize)
    }),
    ("history_lines", |config, value| {
        number(value, 0..=10_000_000).map(|lines| config.history_lines = lines as usize)
    }),
    ("mouse", |config, value| {
        boolean(value).map(|is_on| config.mouse = is_on)
    }),
    ("tmux_shim", |config, value| {
        boolean(value).map(|is_on| config.tmux_shim = is_on)
    }),
    ("agents.default", |config, value| {
        config.read_by_default = match string(value)?.trim().to_ascii_lowercase().as_str() {
            "none" => false,
            "read" => true,
            _ => {
                return Err(
                    "must be \"none\" or \"read\"; only keys that you type grant more".into(),
                );
            }
        };
        Ok(())
    }),
    ("agents.hold_seconds", |config, value| {
        number(value, USUAL_HOLD_SECONDS..=60).map(|n| config.hold_seconds = n)
    }),
    ("agents.confirm", |config, value| {
        let rule = "must be a list of patterns in single quotes, such as ['rm -rf']";
        for each in value.as_array().ok_or(rule)?.iter() {
            let source = each.get_ref().as_str().ok_or(rule)?;
            // In double quotes, TOML makes a backspace of `\b`, which no subject has.
            if source.contains(char::is_control) {
                return Err(format!(
                    "{source:?} has a control character; use single quotes"
                ));
            }
            pattern(source).map_err(|error| {
                let why = error.to_string();
                format!("{source:?}: {}", why.lines().last().unwrap_or_default())
            })?;
            config.confirm.push(source.to_owned());
        }
        Ok(())
    }),
    ("worktrees.folder", |config, value| {
        let folder: &str = string(value)?;
        config.worktrees.folder = (!folder.is_empty()).then(|| folder.into());
        Ok(())
    }),
    ("worktrees.copy", |config, value| {
        let rule = "must be a list of paths inside the repository, such as [\".env\"]";
        let is_inside = |path: &&str| {
            !path.is_empty() && !path.starts_with('/') && path.split('/').all(|part| part != "..")
        };
        for each in value.as_array().ok_or(rule)?.iter() {
            let path: &str = each.get_ref().as_str().filter(is_inside).ok_or(rule)?;
            config.worktrees.copy.push(path.to_owned());
        }
        Ok(())
    }),
    ("worktrees.setup", |config, value| {
        command(value).map(|words| config.worktrees.setup = words)
    }),
    ("colors.accent", |config, value| {
        color(value).map(|color| config.accent = color)
    }),
    ("colors.warning", |config, value| {
        color(value).map(|color| config.warning = color)
    }),
];

const TABLES: [&str; 6] = [
    "agents",
    "hosts",
    "worktrees",
    "colors",
    "keys",
    "direct_keys",
];

fn string<'a>(value: &'a DeValue<'_>) -> Result<&'a str, String> {
    value
        .as_str()
        .ok_or_else(|| "must be text in quotes".into())
}

fn command(value: &DeValue<'_>) -> Result<Vec<String>, String> {
    shell_words::split(string(value)?).map_err(|error| error.to_string())
}

/// `^` and `$` match at each line.
fn pattern(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(source).multi_line(true).build()
}

fn boolean(value: &DeValue<'_>) -> Result<bool, String> {
    value
        .as_bool()
        .ok_or_else(|| "must be true or false, without quotes".into())
}

fn number(value: &DeValue<'_>, range: RangeInclusive<u64>) -> Result<u64, String> {
    let number = value
        .as_integer()
        .and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok());
    let rule = || {
        format!(
            "must be a whole number from {} to {}, without quotes",
            range.start(),
            range.end()
        )
    };
    number
        .filter(|number| range.contains(number))
        .ok_or_else(rule)
}

fn color(value: &DeValue<'_>) -> Result<Color, String> {
    let name = value
        .as_integer()
        .map_or_else(|| string(value), |number| Ok(number.as_str()))?;
    name.parse().map_err(|_| {
        let hint = text::suggestion(
            name,
            [
                "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
            ],
        );
        format!("must be a colour's name, 0 to 255, or \"#rrggbb\"{hint}")
    })
}

type Mistake = (Range<usize>, String);

impl Config {
    pub fn confirm_patterns(&self) -> Vec<Regex> {
        self.confirm
            .iter()
            .flat_map(|source| pattern(source))
            .collect()
    }

    pub fn state(&self) -> ConfigState {
        ConfigState {
            source: self.source.clone(),
            read_by_default: self.read_by_default,
            hold_seconds: self.hold_seconds,
            confirm: self.confirm.clone(),
        }
    }

    pub fn from_state(state: &ConfigState, check: CommandCheck) -> Result<Self, String> {
        Ok(Self {
            read_by_default: state.read_by_default,
            hold_seconds: state.hold_seconds,
            confirm: state.confirm.clone(),
            ..Self::parse(&state.source, check)?
        })
    }

    /// Reads `file`, which need not exist. An error names the file and the line.
    pub fn load(file: &Path, check: CommandCheck) -> Result<Self, String> {
        match std::fs::read_to_string(file) {
            Ok(source) => Self::parse(&source, check)
                .map_err(|mistake| format!("{mistake} ({})", file.display())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(format!(
                "cannot read {} as UTF-8 text: {error}",
                file.display()
            )),
        }
    }

    pub fn parse(source: &str, check: CommandCheck) -> Result<Self, String> {
        let mut config = Self {
            source: source.to_owned(),
            ..Self::default()
        };
        let table = DeTable::parse(source).map_err(|error| {
            // Quoting shows up a stray CR or no-break space.
            let span = error.span().unwrap_or(0..0);
            let start = source
                .get(..span.start)
                .and_then(|before| before.rfind('\n'))
                .map_or(0, |at| at + 1);
            (
                span,
                format!(
                    "{} in {:?}",
                    error.message(),
                    text::head(source[start..].lines().next().unwrap_or_default(), 100)
                ),
            )
        });
        table
            .and_then(|table| config.read("", table.get_ref(), check, &mut Vec::new()))
            .map_err(|(span, message)| {
                let line = source.as_bytes()[..span.start.min(source.len())]
                    .iter()
                    .filter(|&&byte| byte == b'\n')
                    .count();
                text::visible(&format!("config line {}: {message}", line + 1))
            })?;
        Ok(config)
    }

    fn read(
        &mut self,
        path: &str,
        table: &DeTable<'_>,
        check: CommandCheck,
        seen: &mut Vec<String>,
    ) -> Result<(), Mistake> {
        for (key, value) in table {
            let name = format!(
                "{path}{}",
                key.get_ref()
                    .to_ascii_lowercase()
                    .replace('-', "_")
                    .replace("colours", "colors")
            );
            let mistake = |message: String| (key.span(), message);
            match (
                value.get_ref(),
                OPTIONS.iter().find(|option| option.0 == name),
            ) {
                (value, _) if path == "keys." => {
                    self.bind(key.get_ref(), value, check).map_err(mistake)?
                }
                (value, _) if path == "direct_keys." => self
                    .bind_direct(key.get_ref(), value, check)
                    .map_err(mistake)?,
                (value, _) if path == "hosts." => {
                    self.add_host(key.get_ref(), value).map_err(mistake)?
                }
                (_, Some(_)) if seen.contains(&name) => {
                    return Err(mistake(format!("`{name}` is set twice")));
                }
                (value, Some((_, set))) => {
                    set(self, value).map_err(|why| mistake(format!("`{name}`: {why}")))?
                }
                (DeValue::Table(inner), None) if TABLES.contains(&name.as_str()) => {
                    self.read(&format!("{name}."), inner, check, seen)?;
                }
                (DeValue::Table(_), None) => {
                    return Err(mistake(format!(
                        "there is no table `{name}`{}",
                        text::suggestion(&name, TABLES)
                    )));
                }
                (_, None) => {
                    return Err(mistake(format!(
                        "there is no option `{name}`{}",
                        nearest_option(&name)
                    )));
                }
            }
            seen.push(name);
        }
        Ok(())
    }

    fn add_host(&mut self, name: &str, value: &DeValue<'_>) -> Result<(), String> {
        if value.is_table() {
            return Err(format!(
                "a host's name with a dot needs quotes, as in \"{name}.example.com\""
            ));
        }
        let words: Vec<String> = command(value).map_err(|why| format!("host `{name}`: {why}"))?;
        if !crate::paths::is_name(name) {
            return Err(format!(
                "`{name}` cannot name a host; use letters, digits, `.`, `_` and `-`"
            ));
        } else if words.is_empty() {
            return Err(format!(
                "host `{name}` must be a command, such as \"ssh {name}\""
            ));
        }
        self.hosts.insert(name.to_owned(), words);
        Ok(())
    }

    fn bind(&mut self, name: &str, value: &DeValue<'_>, check: CommandCheck) -> Result<(), String> {
        let (key, command) = (
            name.parse()?,
            string(value)
                .map_err(|why| format!("the command {why}"))?
                .trim(),
        );
        if self.keys.iter().any(|(bound, _)| *bound == key) {
            return Err(format!("`{key}` is bound twice"));
        }
        if !command.is_empty() {
            check(command, false)?;
        }
        self.keys.push((key, command.to_owned()));
        Ok(())
    }

    fn bind_direct(
        &mut self,
        name: &str,
        value: &DeValue<'_>,
        check: CommandCheck,
    ) -> Result<(), String> {
        let key: Key = name.parse()?;
        if self.direct_keys.iter().any(|direct| direct.key == key) {
            return Err(format!("`{key}` is bound twice"));
        }
        let is_for_typing = matches!(
            key.code,
            KeyCode::Enter | KeyCode::Backspace | KeyCode::Escape | KeyCode::Tab
        );
        if key.printable().is_some()
            || is_for_typing && key.mods.is_empty()
            || matches!(key.control(), Some('c' | 'm'))
        {
            return Err(format!(
                "`{key}` is needed for typing; choose a key such as \"alt-h\" or \"f2\""
            ));
        }
        let (command, unless) = match value {
            DeValue::Table(table) => direct_options(table)?,
            command => (
                string(command).map_err(|why| format!("the command {why}"))?,
                Vec::new(),
            ),
        };
        check(command, true)?;
        self.direct_keys.push(DirectKey {
            key,
            command: command.trim().to_owned(),
            unless,
        });
        Ok(())
    }
}

/// A direct key's `command`, and the programs in its `unless`.
fn direct_options<'a>(table: &'a DeTable<'_>) -> Result<(&'a str, Vec<String>), String> {
    let (mut command, mut unless) = (None, Vec::new());
    for (name, value) in table {
        match (
            name.get_ref().to_ascii_lowercase().as_str(),
            value.get_ref(),
        ) {
            ("command", value) => {
                command = Some(string(value).map_err(|why| format!("`command` {why}"))?)
            }
            ("unless", DeValue::Array(programs)) => {
                for program in programs.iter() {
                    unless.push(
                        string(program.get_ref())
                            .map_err(|why| format!("each program {why}"))?
                            .to_owned(),
                    );
                }
            }
            ("unless", _) => return Err("`unless` must be a list, such as [\"vim\"]".into()),
            (other, _) => {
                return Err(format!(
                    "a direct key has `command` and `unless`, and no `{other}`"
                ));
            }
        }
    }
    Ok((command.ok_or("a direct key needs a `command`")?, unless))
}

/// It may have been put in the wrong table.
fn nearest_option(name: &str) -> String {
    let last = name.rsplit('.').next().unwrap_or_default();
    let in_own_table = |(option, _): &(&str, Setter)| {
        let table = option.rfind('.').map_or("", |dot| &option[..=dot]);
        Some(text::suggestion(&format!("{table}{last}"), [*option])).filter(|hint| !hint.is_empty())
    };
    OPTIONS.iter().find_map(in_own_table).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(source: &str) -> Result<Config, String> {
        Config::parse(source, |_, _| Ok(()))
    }

    #[test]
    fn a_file_with_a_bom_crlf_and_capitals_works() {
        let config =
            parse("\u{feff}Prefix = \"Ctrl-A\"\r\n[Agents]\r\nHold_Seconds = 9\r\n[keys]\r\nV = \"zoom\"\r\n").unwrap();
        assert_eq!((config.prefix, config.hold_seconds), (Key::ctrl('a'), 9));
        assert_eq!(
            config.keys,
            [(Key::plain(KeyCode::Char('V')), "zoom".to_owned())]
        );
    }

    #[test]
    fn a_mistake_names_its_line_and_the_nearest_name() {
        for (source, expected) in [
            (
                "mouse = true\nhistory_line = 5",
                "line 2: there is no option `history_line`; did you mean `history_lines`?",
            ),
            ("hold_seconds = 9", "did you mean `agents.hold_seconds`?"),
            ("[agent]\n", "did you mean `agents`?"),
            (
                "[agents]\nhold_seconds = 4",
                "line 2: `agents.hold_seconds`: must be a whole number from 5 to 60",
            ),
            ("[agents]\ndefault = \"write\"", "only keys that you type"),
            ("[worktrees]\ncopy = [\"../.env\"]", "inside the repository"),
            ("mouse = true\nMouse = false", "set twice"),
            ("\n\nprefix = ctrl-a", "line 3"),
        ] {
            let message = parse(source).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}

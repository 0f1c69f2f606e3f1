//! Reads tmux's command line: its own flags, and then commands parted by `;`.

use std::mem::take;
use std::str::FromStr;

use super::commands::{self, Declaration, Verb};
use super::{Result, quoted};

const OWN_FLAGS: &str = "L:S:V";
/// They tell tmux of its config file, and of the terminal that it attaches.
const IGNORED_OWN_FLAGS: &str = "2f:T:u";

/// A whole command line. None of it is carried out unless all of it is understood.
pub struct CommandLine {
    pub flags: Flags,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub declaration: &'static Declaration,
    pub flags: Flags,
    pub arguments: Vec<String>,
    /// As it was given, after its name.
    pub words: Vec<String>,
}

/// In the order given, each with its value or an empty one.
#[derive(Default)]
pub struct Flags(Vec<(char, String)>);

impl Flags {
    pub fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }

    /// The last that was given.
    pub fn value(&self, letter: char) -> Option<&str> {
        self.values(letter).last()
    }

    pub fn values(&self, letter: char) -> impl Iterator<Item = &str> {
        let given = self.0.iter().filter(move |(given, _)| *given == letter);
        given.map(|(_, value)| value.as_str())
    }

    /// What the first of these letters that was given stands for.
    pub fn choice<T: Copy>(&self, choices: &[(char, T)]) -> Option<T> {
        let given = choices.iter().find(|(letter, _)| self.has(*letter));
        given.map(|(_, choice)| *choice)
    }

    pub fn number<T: FromStr>(&self, letter: char) -> Result<Option<T>> {
        let parse = |value: &str| {
            let mistake = |_| format!("-{letter} cannot be {}", quoted(value));
            value.parse().map_err(mistake)
        };
        self.value(letter).map(parse).transpose()
    }

    /// Reads flags from the start of `words`, and gives the words after them.
    fn read<'a>(mut words: &'a [String], known: &str) -> Result<(Self, &'a [String])> {
        let mut flags = Self::default();
        while let Some((word, rest)) = words.split_first()
            && let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty())
        {
            words = rest;
            if letters == "-" {
                break;
            }
            for (at, letter) in letters.char_indices() {
                let takes_value = commands::takes_value(known, letter).ok_or_else(|| {
                    let name = if letter == '-' {
                        letters
                    } else {
                        &letters[at..at + letter.len_utf8()]
                    };
                    format!("unknown flag -{}", quoted(name))
                })?;
                if !takes_value {
                    flags.0.push((letter, String::new()));
                    continue;
                }
                let mut value = &letters[at + 1..];
                if value.is_empty() {
                    let missing = || format!("-{letter} expects an argument");
                    value = words.split_off_first().ok_or_else(missing)?;
                }
                flags.0.push((letter, value.to_owned()));
                break;
            }
        }
        Ok((flags, words))
    }
}

impl CommandLine {
    pub fn read(words: &[String]) -> Result<Self> {
        let (flags, words) = Flags::read(words, &[OWN_FLAGS, IGNORED_OWN_FLAGS].concat())?;
        let mut commands = part_arguments(words);
        if words.is_empty() {
            commands.push(vec!["new-session".to_owned()]);
        }
        Ok(Self {
            flags,
            calls: read_calls(&commands)?,
        })
    }
}

impl Call {
    fn read(name: &str, words: &[String]) -> Result<Self> {
        let declaration = commands::find(name)?;
        let mistake = |why: String| format!("command {}: {why}", declaration.name);
        let known = [declaration.flags, declaration.ignored_flags].concat();
        let (flags, arguments) = Flags::read(words, &known).map_err(mistake)?;
        let (least, most) = (*declaration.arguments.start(), *declaration.arguments.end());
        if arguments.len() < least {
            return Err(mistake(format!(
                "too few arguments (need at least {least})"
            )));
        }
        if arguments.len() > most {
            return Err(mistake(format!("too many arguments (need at most {most})")));
        }
        Ok(Self {
            declaration,
            flags,
            arguments: arguments.to_vec(),
            words: words.to_vec(),
        })
    }

    pub fn verb(&self) -> Verb {
        self.declaration.verb
    }

    pub fn target(&self) -> Option<&str> {
        self.flags.value('t')
    }

    pub fn argument(&self, index: usize) -> Option<&str> {
        self.arguments.get(index).map(String::as_str)
    }
}

/// Reads commands that come as one string, as those of `if-shell` do.
pub fn read_script(script: &str) -> Result<Vec<Call>> {
    read_calls(&part_script(script)?)
}

fn read_calls(commands: &[Vec<String>]) -> Result<Vec<Call>> {
    let named = commands.iter().filter_map(|words| words.split_first());
    named.map(|(name, rest)| Call::read(name, rest)).collect()
}

/// A `;` at the end of an argument ends its command, unless a backslash comes before it.
fn part_arguments(words: &[String]) -> Vec<Vec<String>> {
    let (mut commands, mut command) = (Vec::new(), Vec::new());
    for word in words {
        if let Some(start) = word.strip_suffix("\\;") {
            command.push(format!("{start};"));
        } else if let Some(start) = word.strip_suffix(';') {
            if !start.is_empty() {
                command.push(start.to_owned());
            }
            commands.push(take(&mut command));
        } else {
            command.push(word.clone());
        }
    }
    commands.push(command);
    commands
}

/// Takes quotes, backslashes and `;`. What tmux would expand or evaluate is refused.
fn part_script(script: &str) -> Result<Vec<Vec<String>>> {
    let (mut commands, mut command) = (Vec::new(), Vec::new());
    let (mut word, mut quote): (Option<String>, Option<char>) = (None, None);
    let mut characters = script.chars();
    while let Some(c) = characters.next() {
        let refusal = || {
            format!(
                "keyward's stand-in for tmux cannot take this `{c}` in a command. Put it in single quotes."
            )
        };
        match (c, quote) {
            _ if Some(c) == quote => quote = None,
            (_, Some('\'')) => word.get_or_insert_default().push(c),
            ('$', _) => return Err(refusal()),
            ('\\', _) => {
                let escaped = characters.next().filter(|next| !next.is_alphanumeric());
                word.get_or_insert_default()
                    .push(escaped.ok_or_else(refusal)?);
            }
            ('~' | '{' | '}' | '#', None) if word.is_none() => return Err(refusal()),
            ('\'' | '"', None) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (' ' | '\t', None) => command.extend(word.take()),
            (';' | '\n', None) => {
                command.extend(word.take());
                commands.push(take(&mut command));
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    if quote.is_some() {
        return Err("a quote in the command is not closed".into());
    }
    command.extend(word);
    commands.push(command);
    Ok(commands)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<CommandLine> {
        CommandLine::read(&shell_words::split(line).unwrap())
    }

    #[test]
    fn flags_cluster_and_end_at_the_first_argument() {
        let line = read("-Lother splitw -dhl70% -e A=1 -e B=2 cat -n").unwrap();
        let call = &line.calls[0];
        assert_eq!(line.flags.value('L'), Some("other"));
        assert!(call.flags.has('d') && call.flags.has('h'));
        assert_eq!(call.flags.value('l'), Some("70%"));
        assert_eq!(call.flags.values('e').collect::<Vec<_>>(), ["A=1", "B=2"]);
        assert_eq!(call.arguments, ["cat", "-n"]);
    }

    #[test]
    fn only_a_last_semicolon_parts_commands() {
        let line = read(r"send 'a;b' 'c\;' 'd;' send e ';'").unwrap();
        let arguments: Vec<_> = line
            .calls
            .iter()
            .map(|call| call.arguments.join(" "))
            .collect();
        assert_eq!(arguments, ["a;b c; d", "e"]);
    }

    #[test]
    fn a_script_keeps_what_is_quoted() {
        let calls = read_script(r#"send 'a; $b' "" c\;; selectp -t '%1' -L"#).unwrap();
        assert_eq!(calls[0].arguments, ["a; $b", "", "c;"]);
        assert_eq!(calls[1].target(), Some("%1"));
        assert!(read_script("send $HOME").is_err());
    }

    #[test]
    fn the_alias_of_a_missing_command_is_not_the_start_of_another() {
        assert!(read("run x").err().unwrap().contains("run-shell"));
        assert_eq!(read("kill-ses").unwrap().calls[0].verb(), Verb::KillSession);
    }
}

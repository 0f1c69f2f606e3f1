//! Whether bash or zsh would put earlier commands into a line by history expansion. They do that
//! after Enter, so the person would have seen one command, and another would run.

use super::Guessed;
use super::prompts::{Asking, asking};
use super::screen::Caret;
use crate::guard::input::known::Known;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shell {
    Bash,
    /// It expands all that bash does, and more.
    Zsh,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Single,
    /// `$'…'`, in which a backslash escapes.
    Escaping,
    Double,
    /// A `$(…)` inside double quotes, which has quotes of its own.
    Substitution,
}

/// `command` began on the screen `first`.
pub(in crate::guard) fn would_expand(command: &str, first: &Guessed, known: &Known) -> bool {
    shell_at(first, known).is_some_and(|shell| expands(command, shell))
}

/// The shell that seems to be reading a command.
fn shell_at(first: &Guessed, known: &Known) -> Option<Shell> {
    let (screen, setting) = (&*first.0, known.setting);
    let is_at_prompt = match asking(&screen.before) {
        _ if setting.prompt.is_some() => true,
        Some(kind) => kind == Asking::Prompt,
        None => known.takes_pastes() && !setting.alternate,
    };
    if !is_at_prompt || screen.caret != Caret::Cursor {
        return None;
    }
    if !known.job.is_relay {
        return match known.job.name.trim_start_matches('-') {
            "bash" | "rbash" if !setting.canonical => Some(Shell::Bash),
            "zsh" => Some(Shell::Zsh),
            _ => None,
        };
    }
    // Behind a relay only the prompt tells a shell from a REPL, a debugger or a database.
    let prompt = screen.before.trim_end();
    let is_other = [">", "=#", ":"].iter().any(|end| prompt.ends_with(end))
        || prompt.starts_with('(') && prompt.ends_with(')');
    let shell = if prompt.ends_with(['$', '#']) {
        Shell::Bash
    } else {
        Shell::Zsh
    };
    (!is_other).then_some(shell)
}

fn expands(command: &str, shell: Shell) -> bool {
    // The lines of a here-document with a quoted end are taken as they are.
    let quotes_the_rest = |line: &str| {
        let end = line.split_once("<<").map_or("", |(_, end)| end);
        end.trim_start_matches(['-', ' '])
            .starts_with(['\'', '"', '\\'])
    };
    let mut open: Vec<Open> = Vec::new();
    for line in command.lines() {
        if open.is_empty() && line.trim_start().starts_with('^')
            || has_event(line, shell, &mut open)
        {
            return true;
        }
        if quotes_the_rest(line) {
            break;
        }
    }
    false
}

/// `open` is what has yet to be closed, before the line and after it.
fn has_event(line: &str, shell: Shell, open: &mut Vec<Open>) -> bool {
    let mut characters = line.char_indices();
    while let Some((at, c)) = characters.next() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let starts_word = before.is_empty() || before.ends_with(' ');
        let quote = open.last().copied();
        match (c, quote) {
            ('\'', Some(Open::Single | Open::Escaping))
            | ('"', Some(Open::Double))
            | (')', Some(Open::Substitution)) => _ = open.pop(),
            ('\\', _) if quote != Some(Open::Single) => _ = characters.next(),
            // Shells differ on whether single quotes count inside double ones' `$(…)`.
            (_, Some(Open::Single | Open::Escaping)) if c != '!' || open.len() == 1 => {}
            ('(', Some(Open::Substitution)) => open.push(Open::Substitution),
            ('(', Some(Open::Double)) if before.ends_with('$') => open.push(Open::Substitution),
            ('"', _) => open.push(Open::Double),
            ('\'', None | Some(Open::Substitution)) if before.ends_with('$') => {
                open.push(Open::Escaping)
            }
            ('\'', None | Some(Open::Substitution)) => open.push(Open::Single),
            ('#', None) if starts_word && shell == Shell::Bash => break,
            ('!', _) => {
                let is_bashs_own = before.ends_with("${")
                    || before.ends_with('[') && after.contains(']')
                    || after.starts_with('"') && quote.is_some();
                let is_plain = after.is_empty()
                    || after.starts_with([' ', '=', '('])
                    || before.ends_with('$') && !after.starts_with('!')
                    || shell == Shell::Bash && is_bashs_own && !after.starts_with('!');
                if !is_plain {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_found_wherever_the_shell_would_find_one() {
        for (command, in_bash, in_zsh) in [
            ("echo All tests pass!!", true, true),
            ("git commit -m \"fix!: it\"", true, true),
            ("echo \"it's !$\"", true, true),
            ("^old^new", true, true),
            (" ^old^new", true, true),
            (r#"echo "$(echo "it's")" !!"#, true, true),
            (r"echo $'a\'' !!", true, true),
            (r#"echo "$(date)" $'a!b' 'c!d'"#, false, false),
            ("echo 'a\n' !x", true, true),
            ("echo \"Hello!\"", false, true),
            ("ls [!a]* ${!name} # so !x", false, true),
            ("echo 'pass!!' \\!x done!", false, false),
            ("[ ! -e f ] && [ a != b ] & kill $!; true", false, false),
            ("cat <<'END'\necho !x", false, false),
        ] {
            assert_eq!(expands(command, Shell::Bash), in_bash, "{command}");
            assert_eq!(expands(command, Shell::Zsh), in_zsh, "{command}");
        }
    }
}

//! What the words before a cursor say that a program wants.

use super::screen::unframed;

/// What shells and REPLs end their prompts with. The last is Powerline's arrow.
const SIGNS: [char; 10] = ['$', '#', '%', '>', '❯', '›', '»', 'λ', '➜', '\u{e0b0}'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asking {
    Question,
    /// That of a shell, a REPL or a debugger.
    Prompt,
    Pager,
}

/// How `line` plainly asks for input, if it does. It goes by the line's shape, and a line that
/// could as well tell of work in progress does not ask.
pub(super) fn asking(line: &str) -> Option<Asking> {
    let words = unframed(line);
    let is_debugger = words
        .strip_prefix('(')
        .and_then(|name| name.strip_suffix(')'));
    let is_debugger =
        is_debugger.is_some_and(|name| !name.contains([' ', '/']) && !tells_of_work(name));
    let is_numbered = words
        .strip_prefix("In [")
        .and_then(|rest| rest.strip_suffix("]:"))
        .is_some_and(is_count);
    if words == ":" {
        Some(Asking::Pager)
    } else if is_prompt(line)
        || is_debugger
        || is_numbered
        || !words.is_empty() && is_continuation(line)
    {
        Some(Asking::Prompt)
    } else {
        is_question(words).then_some(Asking::Question)
    }
}

fn is_question(words: &str) -> bool {
    let (mut head, mut has_choices) = (words, false);
    while let Some((rest, offer)) = split_offer(head) {
        (head, has_choices) = (rest, has_choices || are_choices(offer));
    }
    let lower = words.to_lowercase();
    let wants_a_key = lower.split(' ').any(|word| word == "press") && !lower.contains("ctrl");
    let is_label = head.ends_with([':', '：']) && !tells_of_work(head);
    head.ends_with(['?', '？']) || words.starts_with("? ") || has_choices || wants_a_key || is_label
}

/// What comes before the choices or the default that `words` end with, and those.
fn split_offer(words: &str) -> Option<(&str, &str)> {
    let bracketed = words
        .strip_suffix([']', ')'])
        .and_then(|rest| rest.rsplit_once(['[', '(']));
    let is_bar = |offer: &str| {
        offer.contains(['#', '=', '█', '%']) || offer.contains('/') && is_count(offer)
    };
    let bare = || words.rsplit_once(' ').filter(|(_, last)| are_choices(last));
    let (rest, offer) = bracketed
        .filter(|(_, offer)| !is_bar(offer))
        .or_else(bare)?;
    Some((rest.trim_end(), offer))
}

/// As in `y/n`, `yes/no` and `y,n,q,a,d`.
fn are_choices(offer: &str) -> bool {
    let choices = || offer.split(['/', ',', '|']).map(str::trim);
    let is_letter = |choice: &str| choice.chars().count() == 1 && !is_count(choice);
    choices().count() > 1
        && (choices().all(is_letter) || choices().any(|choice| choice.eq_ignore_ascii_case("yes")))
}

fn is_count(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_digit() || "/.%".contains(c))
}

/// Whether a label heads what is to come, as `Building:`, `Step 3:`, `Elapsed:` and a file's name do.
fn tells_of_work(label: &str) -> bool {
    let lower = label.trim_end_matches([':', '：']).to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let first = words.iter().find(|word| word.contains(char::is_alphabetic));
    let is_doing =
        |word: &&str| word.len() > 4 && word.trim_end_matches([':', '.']).ends_with("ing");
    first.is_none_or(is_doing)
        || match words[..] {
            [_, last] if is_count(last) => true,
            [.., "status" | "progress"] => true,
            [only] => only.len() > 5 && only.ends_with("ed") || only.contains(['.', '/', '_']),
            _ => false,
        }
}

/// Whether `line` is all of a prompt such as shells print, with nothing typed after it.
pub(super) fn is_prompt(line: &str) -> bool {
    let Some(words) = line.strip_suffix(' ') else {
        return line
            .strip_suffix('>')
            .is_some_and(|name| !name.is_empty() && name.chars().all(char::is_alphanumeric));
    };
    let last = words.rsplit(' ').next().unwrap_or_default();
    let is_progress = ["##", "==>", "-->"].iter().any(|end| last.ends_with(end))
        || last.len() > 1 && is_count(last.trim_start_matches(['(', '[']))
        || words.matches('[').count() > words.matches(']').count()
        || words.starts_with(char::is_uppercase) && words.contains(' ') && tells_of_work(words);
    (words.ends_with(SIGNS) || words.starts_with(['➜', 'λ'])) && !is_progress
}

/// Whether `line` is one of the prompts with which shells and REPLs ask for the rest of a command.
pub(super) fn is_continuation(line: &str) -> bool {
    const OPEN_CONSTRUCTS: &str = "quote dquote bquote cmdsubst heredoc pipe cmdand cmdor for \
        foreach while until if then else elif case function cursh subsh braceparam array math \
        select repeat >";
    let is_construct = |word: &str| OPEN_CONSTRUCTS.split(' ').any(|known| known == word);
    let words = line.trim();
    let as_in_shells = words
        .strip_suffix('>')
        .is_some_and(|open| open.split_whitespace().all(is_construct));
    let as_in_databases = ["->", "-#", "'>", "'#", "\">", "\"#", "(>", "(#"];
    as_in_shells
        || as_in_databases.iter().any(|end| words.ends_with(end))
        || ["...", "...:", "...>", "∙", "·", "+", "|"].contains(&words)
        || words.is_empty() && !line.is_empty()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    #[track_caller]
    pub fn check(test: fn(&str) -> bool, yes: &[&str], no: &[&str]) {
        for line in yes {
            assert!(test(line), "{line:?} should be");
        }
        for line in no {
            assert!(!test(line), "{line:?} should not be");
        }
    }

    #[test]
    fn what_asks_is_told_from_work_in_progress() {
        let questions = "Delete? |Go on?|Continue [Y/n] |Overwrite (yes/no) |Sure? y/n |Colour: \
            |Username for 'https://host': |Port [80]: |package name: (app) |Enter a string: \
            |(2/3) Stage this hunk [y,n,q,a,d,e,?]? |Warning: replace it [y/N] |Press any key\
            |? Name (app) x|名前：|#? ";
        let prompts = "al@host:~$ |[al@staging ~]# |web1% |>>> |... |shop=> |ftp>|(gdb) |❯ |➜  shop \
            |irb(main):001:0> |In [1]: ";
        let work = "|Downloading... |45%|Copied 45% |[###   ]|#### |[====> |==> |==> Fetching\
            |Building (3/9)|step 3 of 9 (linking)|(linking) |Building: |[3/9] Copying file a: \
            |Status: |Step 3: |Elapsed: |a.tar: [##  ] |[build]: x (y)|Compiled (src/lib) \
            |GET /a?b=1 |Go on? y|Press Ctrl-C to stop|12:30: |Linking > |2.1 MB/s ";
        for (lines, expected) in [
            (questions, Some(Asking::Question)),
            (prompts, Some(Asking::Prompt)),
            (work, None),
        ] {
            for line in lines.split('|') {
                assert_eq!(asking(line), expected, "{line:?}");
            }
        }
    }

    #[test]
    fn continuation_prompts_are_told_from_first_ones() {
        let later = [
            "> ",
            "cmdand dquote> ",
            "... ",
            "   ...: ",
            "   ...> ",
            "shop-# ",
            "    -> ",
            "    ",
        ];
        check(
            is_continuation,
            &later,
            &["$ ", ">>> ", "sqlite> ", "shop=# ", "Name? ", ""],
        );
    }
}

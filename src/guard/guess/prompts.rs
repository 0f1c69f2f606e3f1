//! What the words before a cursor say that a program wants.

use super::screen::{is_frame, unframed};

/// Anywhere in a prompt, these ask for a secret.
const SECRETS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "pass phrase",
    "passcode",
    "pin",
    "otp",
    "totp",
    "2fa",
    "mfa",
    "one-time code",
    "one time code",
    "verification code",
    "authentication code",
    "security code",
    "authenticator",
    "passwort",
    "kennwort",
    "mot de passe",
    "phrase secrète",
    "contraseña",
    "senha",
    "wachtwoord",
    "hasło",
    "heslo",
    "lösenord",
    "salasana",
    "jelszó",
    "parola",
    "пароль",
];
/// Scripts that put no spaces between words.
const UNSPACED_SECRETS: &[&str] = &[
    "密码",
    "密碼",
    "口令",
    "验证码",
    "パスワード",
    "パスフレーズ",
    "비밀번호",
    "암호",
];
/// These do only as a prompt's last words: `Token:` asks for one, and `Token name:` does not.
const FINAL_SECRETS: &[&str] = &[
    "secret",
    "token",
    "api key",
    "secret key",
    "access key",
    "private key",
];
/// These have one of the words, and ask for no secret.
const NOT_SECRETS: &[&str] = &[
    "password length",
    "password hint",
    "password policy",
    "gpio pin",
];
/// A request is a sentence, not a page.
const MAX_PROMPT_BYTES: usize = 400;

/// What programs show for each character of a secret.
fn is_masking(c: char) -> bool {
    is_frame(c) || "*•●▪·_🔑🔐".contains(c)
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let (before, after) = (
            text[..at].chars().next_back(),
            text[at + word.len()..].chars().next(),
        );
        // In a path, such as a shell's prompt has, it is only a name.
        let is_joined = |c: char| c.is_alphanumeric() || c == '/';
        !before.is_some_and(is_joined) && !after.is_some_and(|c| is_joined(c) || "-_.".contains(c))
    })
}

/// Whether `line` is a request for a password, a passphrase, a PIN or a one-time code.
pub(in crate::guard) fn asks_for_secret(line: &str) -> bool {
    let line = line.trim_end_matches(is_masking);
    let line =
        line[line.ceil_char_boundary(line.len().saturating_sub(MAX_PROMPT_BYTES))..].to_lowercase();
    if ["y/n", "yes/no", "[y", "(y)"]
        .iter()
        .any(|choice| line.contains(choice))
    {
        return false;
    }
    let line = NOT_SECRETS
        .iter()
        .fold(line, |line, phrase| line.replace(phrase, ""));
    let words = line.trim_end_matches([':', '：', '?', '>', '›', '»', ' ']);
    let is_request = words.len() < line.len()
        || line.ends_with([']', ')']) && (line.contains(": ") || line.starts_with("? "));
    if !is_request {
        return ["password", "passphrase", "pin"]
            .iter()
            .any(|word| words.ends_with(word) && has_word(words, word));
    }
    let subject = words
        .rsplit_once(['[', '('])
        .map_or(words, |(subject, _)| subject.trim_end());
    SECRETS.iter().any(|word| has_word(words, word))
        || UNSPACED_SECRETS.iter().any(|word| words.contains(word))
        || FINAL_SECRETS
            .iter()
            .any(|word| subject.ends_with(word) && has_word(subject, word))
}

/// Whether `line` has at most the sign of a field and the marks of a secret being typed.
pub(in crate::guard) fn is_bare_field(line: &str) -> bool {
    matches!(line.trim_matches(is_masking), "" | ">" | "›" | "❯")
}

/// Whether `line` reads as a question or a prompt, rather than as work in progress.
pub(in crate::guard) fn is_question(line: &str) -> bool {
    let words = unframed(line);
    let is_progress = words.ends_with(|c: char| "%])".contains(c))
        && (words.contains(['#', '=', '█'])
            || words[..words.len() - 1].ends_with(|c: char| c.is_ascii_digit()));
    let lower = words.to_lowercase();
    if words.ends_with([':', '：', ')', ']']) && !is_request(&lower) {
        return false;
    }
    let invites = lower.contains("press ") || lower.contains("continue") || words.contains("? ");
    !is_progress && (invites || words.ends_with(|c: char| "?？:：>$#%❯›»λ➜])".contains(c)))
}

/// Whether `line` is all of a prompt such as shells print, with nothing typed after it.
pub(in crate::guard) fn is_prompt(line: &str) -> bool {
    line.strip_suffix(' ')
        .is_some_and(|words| words.ends_with(|c: char| "$#%>❯›»λ➜".contains(c)))
}

/// Whether `line` is one of the prompts with which shells and REPLs ask for the rest of a command.
pub(in crate::guard) fn is_continuation(line: &str) -> bool {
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

/// Whether a label asks for something, as `name:` does, where `building:` only heads what is to
/// come.
fn is_request(label: &str) -> bool {
    const WORDS: &str = "enter type press choose select pick confirm continue please your which \
        what how name username user login email e-mail answer choice selection option input value \
        code key token path file filename directory folder host hostname port url address number";
    let subject = label.trim_end_matches([':', '：', ' ']);
    let first = subject.split(' ').next().unwrap_or_default();
    // A default, some choices or a debugger's name, as in `port [80]:`, `ok (y/n)` and `(gdb)`.
    let offer = subject
        .strip_suffix([']', ')'])
        .and_then(|rest| rest.rsplit_once(['[', '(']));
    let offers = offer.is_some_and(|(before, inside)| {
        before.is_empty() && subject == label
            || inside.contains(['/', ',']) && inside.contains(char::is_alphabetic)
            || subject.ends_with(']') && subject != label
    });
    let names_a_field = WORDS.split(' ').any(|word| has_word(subject, word));
    subject.is_empty()
        || subject.contains(['?', '？'])
        || asks_for_secret(label)
        || !first.ends_with("ing") && (offers || names_a_field)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: fn(&str) -> bool, yes: &[&str], no: &[&str]) {
        for line in yes {
            assert!(test(line), "{line:?} should be");
        }
        for line in no {
            assert!(!test(line), "{line:?} should not be");
        }
    }

    #[test]
    fn requests_for_secrets_are_told_from_talk_of_them() {
        let requests = [
            "[sudo] password for al: ",
            "[sudo: authenticate] Password: ***",
            "al@host's password: ",
            "Enter passphrase for key '/home/al/.ssh/id': ",
            "Enter PIN: ●●",
            "Verification code: ",
            "│ Passphrase: ****______",
            "? Enter your password: [input is hidden] ",
            "? Enter your password [input is masked]",
            "Пароль: ",
            "请输入密码：",
            "AWS Secret Access Key [None]: ",
            "DB_PASSWORD: ",
            "Enter password",
        ];
        let others = [
            "Save the password? [y/N] ",
            "al@host:~/password-store$ ",
            "al@host ~/password> ",
            "Token name: ",
            "Password length: ",
            "Ping which host: ",
            "password updated successfully",
            "",
        ];
        check(asks_for_secret, &requests, &others);
    }

    #[test]
    fn questions_are_told_from_work_in_progress() {
        let questions = [
            "Delete? ",
            "Continue [Y/n] ",
            "al@host:~$ ",
            ">>> ",
            "(gdb) ",
            "Username for 'https://host': ",
            "In [1]: ",
            "Overwrite (y/n) ",
            ":",
            "Press any key",
            "? Name (app) x",
        ];
        check(
            is_question,
            &questions,
            &[
                "Downloading... ",
                "45%",
                "[###   ]",
                "Building (3/9)",
                "Building: ",
                "Copying file a: ",
                "Status: ",
                "[build]: x (y)",
                "",
            ],
        );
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

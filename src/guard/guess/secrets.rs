//! Whether the words before a cursor ask for a password or another secret.

use super::screen::is_frame;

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
    "master key",
    "encryption key",
    "recovery key",
    "unlock code",
    "recovery phrase",
    "seed phrase",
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
        let before = text[..at].chars().next_back();
        let after = text[at + word.len()..].chars().next();
        // In a path, such as a shell's prompt has, it is only a name.
        let is_joined = |c: char| c.is_alphanumeric() || c == '/';
        !before.is_some_and(is_joined) && !after.is_some_and(|c| is_joined(c) || "-_.".contains(c))
    })
}

/// Whether `line` is a request for a password, a passphrase, a PIN or a one-time code.
pub(super) fn asks_for_secret(line: &str) -> bool {
    let line = line.trim_end_matches(is_masking);
    let line =
        line[line.ceil_char_boundary(line.len().saturating_sub(MAX_PROMPT_BYTES))..].to_lowercase();
    if line
        .split(['[', ']', '(', ')', ' ', '?', ':'])
        .any(|word| ["y/n", "yes/no"].contains(&word))
        || line.contains("[y]")
        || line.contains("(y)")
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
pub(super) fn is_bare_field(line: &str) -> bool {
    matches!(line.trim_matches(is_masking), "" | ">" | "›" | "❯")
}

#[cfg(test)]
mod tests {
    use super::super::prompts::tests::check;
    use super::*;

    #[test]
    fn requests_for_secrets_are_told_from_talk_of_them() {
        let requests = [
            "[sudo] password for al: ",
            "[sudo: authenticate] Password: ***",
            "al@host's password: ",
            "Enter passphrase for key '/home/al/.ssh/id': ",
            "Enter passphrase for key '/home/tony/nas_key': ",
            "Password for [yuri] at a/b: ",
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
}

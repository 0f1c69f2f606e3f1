//! What a name says of the value that it is given.

const MAX_NAME: usize = 96;
/// A name that ends with one of these is a secret's.
const SECRET_ENDINGS: [&str; 13] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authtoken",
    "accesstoken",
    "secretkeybase",
    "apitoken",
    "clientkeydata",
];
/// A name that ends with one of these words may be a secret's, or a parser's or a map's.
const DOUBTFUL_WORDS: [&str; 8] = [
    "key",
    "token",
    "pass",
    "pwd",
    "credential",
    "credentials",
    "auth",
    "authorization",
];
/// A key of one of these kinds finds or orders things.
const LOOKUP_WORDS: [&str; 8] = [
    "sort",
    "primary",
    "foreign",
    "partition",
    "cache",
    "group",
    "index",
    "lookup",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    /// Such as `password`: any value is a secret.
    Secret,
    /// Such as `MY_TOKEN`: any value but a small number is.
    Constant,
    /// Such as `bot_token`: a word with digits in it is.
    Likely,
    /// Such as `key`: only a long random value is.
    Doubtful,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// What comes before the name that `text` ends with, and that name.
pub(super) fn last_name(text: &str) -> (&str, &str) {
    let near = text.bytes().rev().take(MAX_NAME);
    let length = near.take_while(|&byte| is_name_byte(byte)).count();
    text.split_at(text.len() - length)
}

pub(super) fn is_upper(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

pub(super) fn classify(name: &str) -> Option<Name> {
    // Every name that counts ends with one of these letters, which rules out most at once.
    let last = name.bytes().next_back()?.to_ascii_lowercase();
    // `NOPASSWD` is a tag in sudoers.
    if !b"ydtenhsa".contains(&last) || !name.is_ascii() || name == "NOPASSWD" {
        return None;
    }
    let ends_with = |ending: &str| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| {
            letters
                .next()
                .is_some_and(|letter| letter.eq_ignore_ascii_case(&wanted))
        })
    };
    if SECRET_ENDINGS.iter().any(|ending| ends_with(ending)) {
        return Some(Name::Secret);
    }
    let word = *DOUBTFUL_WORDS.iter().find(|word| {
        name.len() >= word.len() && name[name.len() - word.len()..].eq_ignore_ascii_case(word)
    })?;
    let (stem, ending) = name.split_at(name.len() - word.len());
    let is_own_word = stem.is_empty()
        || stem.ends_with(['_', '-'])
        || ending.starts_with(char::is_uppercase) && !is_upper(name);
    let stem = stem.trim_end_matches(['_', '-']).to_ascii_lowercase();
    // `PWD` is a folder, and a public key is for all to see.
    if !is_own_word || name == "PWD" || stem.contains("public") {
        return None;
    }
    let is_lookup = LOOKUP_WORDS.iter().any(|word| stem.ends_with(word));
    Some(match (word, is_upper(name)) {
        ("auth", _) => Name::Doubtful,
        ("key", _) if stem.is_empty() => Name::Doubtful,
        ("key", true) if is_lookup => Name::Likely,
        ("key" | "token", true) => Name::Constant,
        (_, true) => Name::Secret,
        ("token" | "pass" | "pwd", false) if !stem.is_empty() => Name::Likely,
        (_, false) => Name::Doubtful,
    })
}

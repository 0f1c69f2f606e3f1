//! Reads the reports of the Program Resume Protocol (OSC 7577), by which a program says how to start
//! it again. A report is signed with a token that only the terminal's own programs have, so text that
//! is merely printed there cannot make one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::sys::Pid;

pub const TOKEN_VARIABLE: &str = "OSC7577_TOKEN";
/// How many seconds a report's time may be from the clock's.
const MAX_SKEW: u64 = 60;
const KEYS: [&str; 7] = ["pid", "time", "argv", "cwd", "clear", "need", "mac"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Token(String);

#[derive(Debug, PartialEq)]
pub struct Report {
    pub owner: Pid,
    /// Seconds since 1970.
    pub time: i64,
    /// `None` takes the owner's record away, as does any report of its that is not valid.
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub words: Vec<String>,
    pub folder: Option<PathBuf>,
}

impl Token {
    pub fn new() -> std::io::Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self(BASE64_URL_SAFE_NO_PAD.encode(bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn mac_of(&self, signed: &str) -> String {
        let digest = Sha256::digest(format!("{signed}:{}", self.0));
        digest.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// `None` for a report that is to change nothing: one that is forged, stale or nobody's.
    pub fn read(&self, body: &str, now: i64) -> Option<Report> {
        let (signed, _) = body
            .rsplit_once(":mac=")
            .filter(|(signed, mac)| self.mac_of(signed) == *mac)?;
        let pairs: BTreeMap<&str, &str> = signed
            .split(':')
            .filter_map(|pair| pair.split_once('='))
            .collect();
        let number = |key: &str| -> Option<i64> {
            pairs
                .get(key)
                .filter(|digits| !digits.starts_with(['0', '+', '-']))?
                .parse()
                .ok()
        };
        let is_well_formed: bool =
            pairs.len() == signed.split(':').count() && pairs.iter().all(is_pair);
        Some(Report {
            owner: number("pid")?.try_into().ok()?,
            time: number("time").filter(|time| time.abs_diff(now) <= MAX_SKEW)?,
            recipe: recipe_in(&pairs).filter(|_| is_well_formed),
        })
    }
}

fn is_pair((key, value): (&&str, &&str)) -> bool {
    let fits_value = |c: char| c.is_ascii_alphanumeric() || "_.,+/=-".contains(c);
    !key.is_empty() && key.chars().all(|c| c.is_ascii_lowercase()) && value.chars().all(fits_value)
}

fn recipe_in(pairs: &BTreeMap<&str, &str>) -> Option<Recipe> {
    let mut needed = pairs
        .get("need")
        .into_iter()
        .flat_map(|keys| keys.split(','));
    if pairs.contains_key("clear") || needed.any(|key| !KEYS.contains(&key)) {
        return None;
    }
    let words: Option<Vec<String>> = pairs.get("argv")?.split(',').map(decoded).collect();
    let folder: Option<PathBuf> = match pairs.get("cwd") {
        Some(encoded) => Some(decoded(encoded)?.into()),
        None => None,
    };
    Recipe::new(words?, folder).ok()
}

fn decoded(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD
        .decode(encoded)
        .or_else(|_| BASE64_STANDARD_NO_PAD.decode(encoded));
    String::from_utf8(bytes.ok()?).ok()
}

impl Recipe {
    const MAX_BYTES: usize = 8192;

    pub fn new(words: Vec<String>, folder: Option<PathBuf>) -> Result<Self, &'static str> {
        let program: &str = words.first().map_or("", String::as_str);
        let whole: String = words.join(" ") + &folder.clone().unwrap_or_default().to_string_lossy();
        if program.is_empty()
            || program.starts_with('-')
            || program.contains('/') && !program.starts_with('/')
        {
            Err("the program must be a name to find on the PATH, or an absolute path")
        } else if whole.len() > Self::MAX_BYTES || whole.contains(char::is_control) {
            Err("the command may have 8 KiB at most, and no control character")
        } else if folder.as_ref().is_some_and(|folder| !folder.is_absolute()) {
            Err("the folder must be an absolute path")
        } else {
            Ok(Self { words, folder })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_795_543_200;

    fn token() -> Token {
        Token("dummy-token-replace-me".into())
    }

    fn read(signed: &str) -> Option<Report> {
        token().read(&format!("{signed}:mac={}", token().mac_of(signed)), NOW)
    }

    fn recipe_of(rest: &str) -> Option<Recipe> {
        read(&format!("pid=7:time={NOW}:{rest}")).unwrap().recipe
    }

    #[test]
    fn the_specifications_example_is_signed_rightly() {
        let body = "pid=74877:time=1795543200:clear=1:mac=c30603369f98fef581a4098be889175b0c74f0641e49f8b25f4326cb38f97c93";
        let cleared = Report {
            owner: 74877,
            time: NOW,
            recipe: None,
        };
        assert_eq!(token().read(body, NOW), Some(cleared));
        assert_eq!(Token::new().unwrap().read(body, NOW), None);
        assert_eq!(token().read(&format!("{body}:after=1"), NOW), None);
        assert_eq!(token().read(&body.replace("74877", "74878"), NOW), None);
        assert_eq!(token().read("pid=7:time=1795543200:clear=1", NOW), None);
    }

    #[test]
    fn a_report_needs_an_owner_and_a_time_within_a_minute() {
        for (skew, is_taken) in [(-61, false), (-60, true), (60, true), (61, false)] {
            assert_eq!(
                read(&format!("pid=7:time={}:argv=YQ", NOW + skew)).is_some(),
                is_taken
            );
        }
        for owner in ["", "pid=0:", "pid=07:", "pid=-1:", "pid=99999999999:"] {
            assert_eq!(read(&format!("{owner}time={NOW}:argv=YQ")), None);
        }
    }

    #[test]
    fn padding_is_optional_and_a_key_that_is_not_needed_may_be_unknown() {
        let expected = Recipe {
            words: vec!["a".into(), "".into(), "$(x)".into()],
            folder: Some("/x".into()),
        };
        assert_eq!(
            recipe_of("argv=YQ==,,JCh4KQ:cwd=L3g:later=1:need=cwd"),
            Some(expected)
        );
    }

    #[test]
    fn any_fault_takes_the_record_away() {
        for rest in [
            "argv=YQ:need=later",
            "argv=YQ:argv=YQ",
            "argv=YQ:clear=1",
            "argv=YQ:nothing",
            "argv=YQ:Key=1",
            "argv=YQ:later=a b",
            "argv=YQ=",
            "argv=/w",
            "argv=YQo",
            "argv=",
            "argv=LXg",
            "argv=Li94",
            "argv=YQ:cwd=eA",
            "cwd=L3g",
        ] {
            assert_eq!(recipe_of(rest), None, "{rest}");
        }
    }
}

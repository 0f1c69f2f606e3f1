//! The tokens of well-known services, each known by its prefix.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::run_length;

/// What may follow a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// Capitals and digits.
    Upper,
    /// Letters, digits, `-` and `_`.
    Word,
    /// The same, and `.`, `+`, `/`, `~` and `=`.
    Dotted,
}

impl Body {
    fn allows(self, byte: u8) -> bool {
        match self {
            Self::Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Word => byte.is_ascii_alphanumeric() || b"-_".contains(&byte),
            Self::Dotted => Self::Word.allows(byte) || b".+/~=".contains(&byte),
        }
    }
}

struct Kind {
    prefixes: &'static [&'static str],
    body: Body,
    least: usize,
}

const fn kind(prefixes: &'static [&'static str], body: Body, least: usize) -> Kind {
    Kind {
        prefixes,
        body,
        least,
    }
}

const KINDS: &[Kind] = &[
    // GitHub, GitLab, npm, PyPI, RubyGems and Docker Hub.
    kind(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        Body::Word,
        20,
    ),
    kind(&["glpat-", "gldt-", "glrt-", "glptt-"], Body::Dotted, 20),
    kind(&["npm_", "pypi-", "rubygems_", "dckr_pat_"], Body::Word, 27),
    // OpenAI, Anthropic, Hugging Face, Groq, xAI and Perplexity.
    kind(&["sk-"], Body::Word, 20),
    kind(&["hf_", "gsk_", "xai-", "pplx-"], Body::Word, 30),
    // AWS, Google, DigitalOcean, Vault, Doppler, Tailscale and Supabase.
    kind(&["AKIA", "ASIA"], Body::Upper, 16),
    kind(
        &["AIza", "GOCSPX-", "dop_v1_", "doo_v1_", "tskey-", "sbp_"],
        Body::Word,
        28,
    ),
    kind(
        &["ya29.", "hvs.", "hvb.", "dp.pt.", "dp.st."],
        Body::Dotted,
        24,
    ),
    // Stripe, Shopify, Slack, SendGrid, Linear, Notion, Sentry, Atlassian and age.
    kind(
        &[
            "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_",
        ],
        Body::Word,
        16,
    ),
    kind(
        &[
            "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-",
        ],
        Body::Word,
        16,
    ),
    kind(
        &["hooks.slack.com/services/", "SG.", "sntrys_", "ATATT"],
        Body::Dotted,
        40,
    ),
    kind(&["lin_api_", "ntn_", "AGE-SECRET-KEY-"], Body::Word, 32),
    // A JSON Web Token, and any token in an Authorization header.
    kind(&[JWT], Body::Dotted, 30),
    kind(&[BEARER], Body::Dotted, 16),
];

/// Looking into longer runs again for each prefix in them would take quadratic time.
const MAX_RESCANNED: usize = 256;
const JWT: &str = "eyJ";
const BEARER: &str = "Bearer ";

fn prefixes() -> impl Iterator<Item = (&'static str, &'static Kind)> {
    KINDS
        .iter()
        .flat_map(|kind| kind.prefixes.iter().map(move |prefix| (*prefix, kind)))
}

static SEARCH: LazyLock<(AhoCorasick, Vec<&Kind>)> = LazyLock::new(|| {
    let (names, kinds): (Vec<&str>, Vec<&Kind>) = prefixes().unzip();
    let search = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(names);
    (search.expect("the prefixes are few and short"), kinds)
});

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let (search, kinds) = &*SEARCH;
    let bytes = text.as_bytes();
    let mut covered_to = 0;
    for found in search.find_iter(text) {
        let (kind, prefix) = (kinds[found.pattern()], &text[found.range()]);
        // `task-…` has no key in it, but a token may well follow `\n` or `%20` with no space.
        let follows_letter = bytes[..found.start()]
            .last()
            .is_some_and(u8::is_ascii_alphanumeric);
        let is_distinct = prefix.len() > 3 && prefix.contains('_');
        if found.start() < covered_to
            || follows_letter && !is_distinct && !text[..found.start()].ends_with("\\n")
        {
            continue;
        }
        covered_to = found.end() + run_length(&bytes[found.end()..], |byte| kind.body.allows(byte));
        // `Bearer` is a word before the token, and no part of it.
        let start = if prefix == BEARER {
            found.end()
        } else {
            found.start()
        };
        let body = text[found.end()..covered_to].trim_end_matches('.');
        if body.len() >= kind.least && is_token(prefix, body) {
            secrets.push(start..found.end() + body.len());
        } else if body.len() < MAX_RESCANNED {
            // What is no token may still have one inside it.
            covered_to = found.end();
        }
    }
}

/// A name such as `npm_config_user_agent_of_this_run` has words where a token has a long random run.
fn is_token(prefix: &str, body: &str) -> bool {
    if prefix == JWT {
        return body.matches('.').count() >= 2;
    }
    let longest = body
        .split(['-', '_', '.', '/'])
        .map(str::len)
        .max()
        .unwrap_or(0);
    let has_digit = body.contains(|c: char| c.is_ascii_digit());
    let is_mixed = has_digit && body.contains(|c: char| c.is_ascii_uppercase());
    longest >= 16 || is_mixed || has_digit && longest >= 10
}

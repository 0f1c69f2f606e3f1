//! The tokens of well-known services, each known by its prefix.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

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

/// Prefixes, parted by commas, with what may follow them and the least length of that.
#[rustfmt::skip]
const KINDS: &[(&str, Body, usize)] = &[
    // Forges and package registries. A GitHub app's token may hold a JWT.
    ("ghp_,gho_,ghu_,ghr_,github_pat_,GR1348941,_gitlab_session=", Body::Word, 20),
    ("ghs_,glpat-,gldt-,glrt-,glptt-,glcbt-,glffct-,glft-,glimt-", Body::Dotted, 20),
    ("glagent-,gloas-,glsoat-", Body::Dotted, 20),
    ("npm_,pypi-,rubygems_,dckr_pat_,sgp_,squ_,sqp_,sqa_", Body::Word, 27),
    ("CLOJARS_,AKCp,cmVmd,rdme_,s-s4t2ud-,s-s4t2af-", Body::Word, 56),
    // Models.
    ("sk-", Body::Word, 20),
    ("hf_,api_org_,gsk_,xai-,pplx-", Body::Word, 30),
    ("AQ.,ABSK,bedrock-api-key-", Body::Dotted, 40),
    // Clouds, databases and deployment.
    ("AKIA,ASIA,ABIA,ACCA,A3T", Body::Upper, 16),
    ("API-,NRAK-", Body::Upper, 26),
    ("LTAI,sm_aat_,sm_pat_,sm_sat_", Body::Word, 16),
    ("AIza,GOCSPX-,dop_v1_,doo_v1_,dor_v1_,tskey-,sbp_,AQVN,HRKU-,dnkey-", Body::Word, 28),
    ("dapi,pul-,pnu_,ico-,fo1_,tk-us-,sha256~", Body::Word, 32),
    ("ya29.,pscale_tkn_,pscale_oauth_,pscale_pw_", Body::Dotted, 24),
    ("fm1a_,fm1r_,fm2_,atlasv1.,pat.,sat.", Body::Dotted, 60),
    // Stores of secrets.
    ("hvs.,hvb.,dp.pt.,dp.st.,ops_eyJ", Body::Dotted, 24),
    ("AGE-SECRET-KEY-,A3-", Body::Word, 35),
    // Payments, shops and shipping.
    ("sk_live_,sk_test_,sk_prod_,rk_live_,rk_test_,rk_prod_,whsec_", Body::Word, 16),
    ("shpat_,shpca_,shppa_,shpss_,sq0atp-,sq0csp-,FLWSECK-,FLWSECK_TEST-", Body::Word, 12),
    ("EZAK,EZTK,shippo_live_,shippo_test_,duffel_live_,duffel_test_", Body::Word, 40),
    // Messages, monitoring and other services.
    ("xoxb-,xoxp-,xoxa-,xoxo-,xoxr-,xoxs-,xoxe-,xapp-", Body::Word, 16),
    ("hooks.slack.com/,SG.,sntrys_,ATATT,dt0c01.,tfp_,glc_,eyJrIjoi", Body::Dotted, 40),
    ("lin_api_,ntn_,sntryu_,glsa_,NRII-,PMAK-,xkeysib-,p8e-,fio-u-", Body::Word, 32),
    ("EAAA,EAAC,EAAM,ZXlK", Body::Word, 60),
    ("sl.", Body::Dotted, 130),
    // A JSON Web Token, and any token in an Authorization header.
    (JWT, Body::Dotted, 30),
    (BEARER, Body::Dotted, 16),
];

/// Looking into longer runs again for each prefix in them would take quadratic time.
const MAX_RESCANNED: usize = 256;
const JWT: &str = "eyJ";
const BEARER: &str = "Bearer ";

/// The search for every prefix, and for each the body and least length that follow it.
static SEARCH: LazyLock<(AhoCorasick, Vec<(Body, usize)>)> = LazyLock::new(|| {
    let (prefixes, bodies): (Vec<&str>, Vec<(Body, usize)>) = KINDS
        .iter()
        .flat_map(|&(prefixes, body, least)| {
            prefixes
                .split(',')
                .map(move |prefix| (prefix, (body, least)))
        })
        .unzip();
    let search = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(prefixes);
    (search.expect("the prefixes are few and short"), bodies)
});

pub(super) fn starts_with_prefix(text: &str) -> bool {
    SEARCH.0.find(text).is_some_and(|found| found.start() == 0)
}

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let (search, bodies) = &*SEARCH;
    let bytes = text.as_bytes();
    let mut covered_to = 0;
    for found in search.find_iter(text) {
        let ((allowed, least), prefix) = (bodies[found.pattern()], &text[found.range()]);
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
        covered_to = found.end() + run_length(&bytes[found.end()..], |byte| allowed.allows(byte));
        // `Bearer` is a word before the token, and no part of it.
        let start = if prefix == BEARER {
            found.end()
        } else {
            found.start()
        };
        let body = text[found.end()..covered_to].trim_end_matches('.');
        if body.len() >= least && is_token(prefix, body) {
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

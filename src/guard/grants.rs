//! What the person has allowed each agent.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::protocol::{AgentId, AgentName, Grant, Origin, TerminalId, as_string};

/// One agent or, with no origin, every agent of one name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grantee {
    name: AgentName,
    origin: Option<Origin>,
}

as_string!(Grantee);

impl Grantee {
    /// `NAME@*` leaves out a stray, whose origin is only that it hid where it came from.
    pub fn includes(&self, agent: &AgentId) -> bool {
        let is_there = match self.origin {
            Some(origin) => origin == agent.origin,
            None => agent.origin != Origin::Stray,
        };
        self.name == agent.name && is_there
    }

    /// The terminal that it runs in.
    pub fn terminal(&self) -> Option<TerminalId> {
        self.origin?.terminal()
    }

    /// Its `NAME@*`.
    pub fn anywhere(&self) -> Self {
        Self {
            name: self.name.clone(),
            origin: None,
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.name == other.name && self.origin.zip(other.origin).is_none_or(|(a, b)| a == b)
    }
}

impl From<AgentId> for Grantee {
    fn from(agent: AgentId) -> Self {
        Self {
            name: agent.name,
            origin: Some(agent.origin),
        }
    }
}

impl FromStr for Grantee {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('@') {
            Some((name, "*")) => Ok(Self {
                name: name.parse()?,
                origin: None,
            }),
            Some(_) => text.parse::<AgentId>().map(Self::from),
            None => Err(format!(
                "add where it runs: {text}@1, {text}@outside, or {text}@* for anywhere"
            )),
        }
    }
}

impl fmt::Display for Grantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin {
            Some(origin) => write!(f, "{}@{origin}", self.name),
            None => write!(f, "{}@*", self.name),
        }
    }
}

/// The terminals that a grant covers. Empty means the whole workspace.
type Scope = BTreeSet<TerminalId>;

/// The scope of each of `read`, `write` and `execute` that is granted.
type Granted = [Option<Scope>; 3];

pub(super) const ALL: [Grant; 3] = [Grant::Read, Grant::Write, Grant::Execute];

/// A grantee from whom something was taken.
pub struct Loss {
    pub grantee: Grantee,
    /// It lost more than `read`, so its holds are dropped and its connections closed.
    pub is_cut_off: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Grants {
    granted: BTreeMap<Grantee, Granted>,
    read_by_default: bool,
    /// Those from whom the person took `read`, which the default does not give back.
    barred: BTreeSet<Grantee>,
}

impl Grants {
    pub fn set_read_by_default(&mut self, read_by_default: bool) {
        self.read_by_default = read_by_default;
    }

    /// No grant, and the same agents barred from the default.
    pub fn only_bars(&self) -> Self {
        Self {
            granted: BTreeMap::new(),
            ..self.clone()
        }
    }

    /// Says whether it changed the terminals of a `write` that was already granted.
    pub fn grant(&mut self, to: Grantee, grant: Grant, terminals: &[TerminalId]) -> bool {
        let scope: Scope = terminals.iter().copied().collect();
        let old = self.granted.entry(to).or_default()[grant as usize].replace(scope.clone());
        grant == Grant::Write && old.is_some_and(|old| old != scope)
    }

    /// Takes one grant, or all, from every entry that would give it to `from`. Taking `read` takes
    /// `write`, which includes it.
    pub fn revoke(&mut self, from: &Grantee, grant: Option<Grant>) -> Vec<Loss> {
        let taken: &[Grant] = match grant {
            None => &ALL,
            Some(Grant::Read) => &[Grant::Read, Grant::Write],
            Some(Grant::Write) => &[Grant::Write],
            Some(Grant::Execute) => &[Grant::Execute],
        };
        let mut losers = self.take(taken, |grantee| grantee.overlaps(from));
        let is_newly_barred = taken.contains(&Grant::Read) && self.barred.insert(from.clone());
        if is_newly_barred && self.read_by_default {
            losers.push(Loss {
                grantee: from.clone(),
                is_cut_off: false,
            });
        }
        losers
    }

    /// Takes every `write` and `execute`.
    pub fn stop_all(&mut self) -> Vec<Loss> {
        self.take(&[Grant::Write, Grant::Execute], |_| true)
    }

    /// Those that have `write` or `execute`.
    pub fn drivers(&self) -> impl Iterator<Item = &Grantee> {
        let drives =
            |granted: &Granted| granted[Grant::Write as usize..].iter().any(Option::is_some);
        let all = self.granted.iter();
        all.filter_map(move |(grantee, granted)| drives(granted).then_some(grantee))
    }

    /// Takes all that names this terminal as an agent's origin.
    pub fn revoke_origin(&mut self, id: TerminalId) -> Vec<Loss> {
        self.take(&ALL, |grantee| grantee.terminal() == Some(id))
    }

    fn take(&mut self, grants: &[Grant], from: impl Fn(&Grantee) -> bool) -> Vec<Loss> {
        let mut losers = Vec::new();
        for (grantee, granted) in self.granted.iter_mut().filter(|(grantee, _)| from(grantee)) {
            let mut lost = Vec::new();
            for &grant in grants {
                if granted[grant as usize].take().is_some() {
                    lost.push(grant);
                }
            }
            if !lost.is_empty() {
                losers.push(Loss {
                    grantee: grantee.clone(),
                    is_cut_off: lost != [Grant::Read],
                });
            }
        }
        self.granted
            .retain(|_, granted| granted.iter().any(Option::is_some));
        losers
    }

    /// Whether `agent` has `grant` for `terminal` or, given none, for any terminal.
    pub fn allows(&self, agent: &AgentId, grant: Grant, terminal: Option<TerminalId>) -> bool {
        let covers =
            |scope: &Scope| scope.is_empty() || terminal.is_none_or(|id| scope.contains(&id));
        let mut entries = self
            .granted
            .iter()
            .filter(|(grantee, _)| grantee.includes(agent));
        if entries.any(|(_, granted)| granted[grant as usize].as_ref().is_some_and(covers)) {
            return true;
        }
        grant == Grant::Read
            && (self.allows(agent, Grant::Write, terminal) || self.reads_by_default(agent))
    }

    fn reads_by_default(&self, agent: &AgentId) -> bool {
        let is_barred = self.barred.iter().any(|barred| barred.includes(agent));
        self.read_by_default && agent.origin != Origin::Stray && !is_barred
    }

    /// Each grantee with its grants in words, such as `read, write 2 3`.
    pub fn describe(&self) -> impl Iterator<Item = (&Grantee, String)> {
        let words = |grant: &Grant, scope: &Scope| {
            scope
                .iter()
                .fold(grant.to_string(), |text, id| format!("{text} {id}"))
        };
        self.granted.iter().map(move |(grantee, granted)| {
            let each = ALL
                .iter()
                .zip(granted)
                .filter_map(|(grant, scope)| Some(words(grant, scope.as_ref()?)));
            (grantee, each.collect::<Vec<_>>().join(", "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Grants {
        fn of(&self, agent: &AgentId) -> Vec<Grant> {
            ALL.into_iter()
                .filter(|&grant| self.allows(agent, grant, None))
                .collect()
        }
    }

    fn agent(name: &str) -> AgentId {
        name.parse().unwrap()
    }

    #[test]
    fn a_grant_covers_its_origin_and_its_terminals_only() {
        let mut grants = Grants::default();
        assert!(!grants.grant("a@1".parse().unwrap(), Grant::Write, &[TerminalId(2)]));
        assert_eq!(grants.of(&agent("a@1")), [Grant::Read, Grant::Write]);
        assert_eq!(grants.of(&agent("a@outside")), []);
        assert!(!grants.allows(&agent("a@1"), Grant::Read, Some(TerminalId(3))));
        assert!(grants.grant("a@1".parse().unwrap(), Grant::Write, &[]));
    }

    #[test]
    fn only_a_grant_that_names_a_stray_applies_to_it() {
        let mut grants = Grants {
            read_by_default: true,
            ..Grants::default()
        };
        for wider in ["a@*", "a@outside"] {
            grants.grant(wider.parse().unwrap(), Grant::Write, &[]);
        }
        assert_eq!(grants.of(&agent("a@stray")), []);
        grants.grant("a@stray".parse().unwrap(), Grant::Read, &[]);
        assert_eq!(grants.of(&agent("a@stray")), [Grant::Read]);
        grants.revoke(&"a@*".parse().unwrap(), None);
        assert_eq!(grants.of(&agent("a@stray")), []);
    }

    #[test]
    fn revoking_leaves_no_wider_grant_or_default_in_force() {
        let mut grants = Grants {
            read_by_default: true,
            ..Grants::default()
        };
        grants.grant("a@*".parse().unwrap(), Grant::Write, &[]);
        assert!(grants.revoke(&"a@1".parse().unwrap(), None)[0].is_cut_off);
        assert_eq!(grants.of(&agent("a@1")), []);
        assert_eq!(grants.of(&agent("b@1")), [Grant::Read]);
    }
}

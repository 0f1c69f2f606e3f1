//! A host's workspaces, as neighbours of the workspace that the window is in.

use std::collections::BTreeMap;

use tokio::sync::mpsc;

use super::carrier::{Carrier, Heard};
use super::distrust::{MAX_ENTRIES, MAX_WORKSPACES};
use crate::links::Message;
use crate::paths::{Address, Home};
use crate::protocol::board::Summary;

pub(super) struct Listing {
    host: String,
    /// `None` while the window is on a host.
    near: Option<Home>,
    /// While there is any, the host has one row that says it.
    trouble: Option<String>,
    summaries: BTreeMap<String, Summary>,
    /// By the far workspace's name, which is empty for that one row.
    carriers: BTreeMap<String, Carrier>,
    heard: mpsc::Sender<Heard>,
}

impl Listing {
    pub fn new(host: String, heard: mpsc::Sender<Heard>) -> Self {
        Self {
            host,
            near: None,
            trouble: Some("connecting".into()),
            summaries: BTreeMap::new(),
            carriers: BTreeMap::new(),
            heard,
        }
    }

    pub fn workspaces(&self) -> Vec<String> {
        self.summaries.keys().cloned().collect()
    }

    pub fn move_to(&mut self, near: Option<Home>) {
        self.near = near;
        self.carriers.clear();
        self.mend();
    }

    pub fn set_trouble(&mut self, trouble: Option<String>) {
        self.trouble = trouble;
        self.move_to(self.near.clone());
    }

    /// A notice, for a host in trouble.
    pub fn tell(&mut self, words: &str) {
        self.pass_on(String::new(), Message::Outcome(words.to_owned()));
    }

    pub fn forget(&mut self, is_gone: impl Fn(&str) -> bool) {
        self.summaries.retain(|name, _| !is_gone(name));
        self.mend();
    }

    pub fn pass_on(&mut self, workspace: String, mut message: Message) {
        if let Message::Summary(summary) = &mut message {
            self.summaries.remove(&workspace);
            let listed: usize = self
                .summaries
                .values()
                .map(|other| other.entries.len())
                .sum();
            summary.entries.truncate(MAX_ENTRIES - listed);
            if self.summaries.len() < MAX_WORKSPACES {
                self.summaries.insert(workspace.clone(), summary.clone());
            }
        }
        if self
            .carriers
            .get(&workspace)
            .is_none_or(|carrier| !carrier.send(message))
        {
            self.carriers.remove(&workspace);
            self.mend();
        }
    }

    /// Makes the links that there should be, and no others.
    pub fn mend(&mut self) {
        let Some(near) = &self.near else { return };
        let row = |title: &str, why: &str| {
            BTreeMap::from([(String::new(), Summary::of_absent(String::new(), title, why))])
        };
        let row: BTreeMap<String, Summary> = match &self.trouble {
            Some(why) => row("no link", why),
            None if self.summaries.is_empty() => row("no workspace", ""),
            None => BTreeMap::new(),
        };
        let wanted: &BTreeMap<String, Summary> = if row.is_empty() {
            &self.summaries
        } else {
            &row
        };
        self.carriers
            .retain(|name, carrier| wanted.contains_key(name) && carrier.is_open());
        for (workspace, summary) in wanted {
            self.carriers.entry(workspace.clone()).or_insert_with(|| {
                let address = Address {
                    host: self.host.clone(),
                    workspace: workspace.clone(),
                };
                let carrier = Carrier::open(
                    near.clone(),
                    address.to_string(),
                    workspace.clone(),
                    self.heard.clone(),
                );
                // What it needs already is no news, so it causes no notification at each move.
                carrier.send(Message::Summary(Summary {
                    is_attached: true,
                    ..summary.clone()
                }));
                carrier
            });
        }
    }
}

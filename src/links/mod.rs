//! The other workspaces that run, as each last described itself, and what waits to be sent to them.

pub mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use tokio::sync::Notify;

use crate::protocol::board::{Message, Summary};

/// Two workspaces that start together may each make a link to the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(u64);

struct Link {
    name: String,

    summary: Option<Rc<Summary>>,
    /// Only the latest of each kind, so that a stopped workspace costs nothing.
    unsent: VecDeque<Rc<Message>>,
    wake: Rc<Notify>,
}

impl Link {
    fn send(&mut self, message: Rc<Message>) {
        let kind = std::mem::discriminant(&*message);
        self.unsent
            .retain(|old| std::mem::discriminant(&**old) != kind);
        self.unsent.push_back(message);
        self.wake.notify_one();
    }
}

#[derive(Default)]
pub struct Neighbours {
    links: BTreeMap<LinkId, Link>,
    links_made: u64,
}

impl Neighbours {
    /// `wake` is told when there is something to send.
    pub fn link(&mut self, name: String, wake: Rc<Notify>) -> LinkId {
        self.links_made += 1;
        let link = Link {
            name,
            summary: None,
            unsent: VecDeque::new(),
            wake,
        };
        self.links.insert(LinkId(self.links_made), link);
        LinkId(self.links_made)
    }

    pub fn unlink(&mut self, id: LinkId) {
        self.links.remove(&id);
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.links.values().any(|link| link.name == name)
    }

    pub fn heard(&mut self, id: LinkId, summary: Summary) {
        if let Some(link) = self.links.get_mut(&id) {
            let name = link.name.clone();
            link.summary = Some(Rc::new(Summary { name, ..summary }));
        }
    }

    /// Leaves out a workspace that has not answered, until it is heard from again.
    pub fn doubt(&mut self, name: &str) {
        for link in self.links.values_mut().filter(|link| link.name == name) {
            link.summary = None;
            link.send(Rc::new(Message::Describe));
        }
    }

    /// One for each workspace.
    pub fn summaries(&self) -> impl Iterator<Item = &Rc<Summary>> {
        let all = self.links.values().filter_map(|link| link.summary.as_ref());
        let by_name: BTreeMap<&str, &Rc<Summary>> =
            all.map(|summary| (&*summary.name, summary)).collect();
        by_name.into_values()
    }

    /// Sends to the workspaces for whose name `wanted` holds.
    pub fn send(&mut self, message: Message, wanted: impl Fn(&str) -> bool) {
        let message = Rc::new(message);
        for link in self.links.values_mut() {
            if wanted(&link.name) {
                link.send(message.clone());
            }
        }
    }

    pub fn take_unsent(&mut self, id: LinkId) -> Option<Rc<Message>> {
        self.links.get_mut(&id)?.unsent.pop_front()
    }
}

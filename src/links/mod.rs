//! The other workspaces that run, as each last described itself, and what waits to be sent to them.

mod holds;
mod message;
pub mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use tokio::sync::Notify;

pub use message::Message;
use message::Repeat;

use crate::guard::LinkId;
use crate::protocol::board::Summary;

/// The name of a neighbour that is a window on another machine.
pub const WATCHER: &str = "another machine";

/// Two workspaces that start together may each make one to the other.
struct Link {
    name: String,
    summary: Option<Rc<Summary>>,
    holds: holds::TheirHolds,
    /// It stays short, so that a stopped workspace costs nothing.
    unsent: VecDeque<Rc<Message>>,
    wake: Rc<Notify>,
}

impl Link {
    fn send(&mut self, message: Rc<Message>) {
        let kind = std::mem::discriminant(&*message);
        let is_of_its_kind = |old: &Rc<Message>| std::mem::discriminant(&**old) == kind;
        match message.repeat() {
            Repeat::Replaces => self.unsent.retain(|old| !is_of_its_kind(old)),
            Repeat::IsNeedless if self.unsent.iter().any(is_of_its_kind) => return,
            Repeat::IsNeedless | Repeat::Follows => {}
        }
        self.unsent.push_back(message);
        self.wake.notify_one();
    }
}

#[derive(Default)]
pub struct Neighbours {
    links: BTreeMap<LinkId, Link>,
    links_made: u64,
    told: holds::Told,
}

impl Neighbours {
    /// `wake` is told when there is something to send.
    pub fn link(&mut self, name: String, wake: Rc<Notify>) -> LinkId {
        self.links_made += 1;
        let mut link = Link {
            name,
            summary: None,
            holds: Default::default(),
            unsent: VecDeque::new(),
            wake,
        };
        link.send(Rc::new(Message::Watching(self.told.is_watching)));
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

    pub fn send_on(&mut self, id: LinkId, message: Message) {
        if let Some(link) = self.links.get_mut(&id) {
            link.send(Rc::new(message));
        }
    }

    pub fn take_unsent(&mut self, id: LinkId) -> Option<Rc<Message>> {
        self.links.get_mut(&id)?.unsent.pop_front()
    }
}

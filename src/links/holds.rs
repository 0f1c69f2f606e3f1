//! Holds across links: this workspace's, for the windows of others, and theirs for its own.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Message, Neighbours};
use crate::guard::{Drawn, LinkId, WindowId};
use crate::ui::facts::{Asked, Far, Hold, Sighted};

/// How often the windows of other workspaces are asked about a hold.
const ASK_EVERY: Duration = Duration::from_millis(200);
/// The holds of a workspace that has not asked for this long are shown no more.
const SILENCE: Duration = Duration::from_secs(2);
/// How long a window that has left for another workspace gets to arrive there.
const MOVE_TIME: Duration = Duration::from_secs(2);

/// A neighbour's holds, as it last told of them.
#[derive(Default)]
pub(super) struct TheirHolds {
    heard: Option<(Asked, Instant)>,
    /// Each with when it was first heard of.
    all: Vec<(Instant, Hold)>,
}

impl TheirHolds {
    fn current(&self, now: Instant) -> Option<(Asked, Instant)> {
        self.heard
            .filter(|&(_, at)| !self.all.is_empty() && now < at + SILENCE)
    }
}

/// What the neighbours have been told of this workspace's windows and holds.
pub(super) struct Told {
    /// What an `Asked` counts from.
    epoch: Instant,
    pub is_watching: bool,
    moving_until: Option<Instant>,
    next_asking: Option<Instant>,
}

impl Default for Told {
    fn default() -> Self {
        Self {
            epoch: Instant::now(),
            is_watching: false,
            moving_until: None,
            next_asking: None,
        }
    }
}

impl Neighbours {
    /// A window of the person's is leaving for another workspace.
    pub fn note_move(&mut self, now: Instant) {
        self.told.moving_until = Some(now + MOVE_TIME);
    }

    /// Tells the neighbours if the person has come or gone. Says whether a window is on its way.
    pub fn tell_presence(&mut self, has_window: bool, now: Instant) -> bool {
        self.told.moving_until.take_if(|until| *until <= now);
        let is_moving = self.told.moving_until.is_some();
        let is_watching = has_window || is_moving;
        if std::mem::replace(&mut self.told.is_watching, is_watching) != is_watching {
            self.send(Message::Watching(is_watching), |_| true);
        }
        is_moving
    }

    pub fn deadline(&self) -> Option<Instant> {
        let times = [self.told.moving_until, self.told.next_asking];
        times.into_iter().flatten().min()
    }

    pub fn is_asking_due(&self, now: Instant) -> bool {
        self.told.next_asking.is_some_and(|due| due <= now)
    }

    /// Sends each watching neighbour its list of holds. It is due again as the first of them ends,
    /// since only an answer from after that releases it.
    pub fn ask_about(&mut self, lists: Vec<(LinkId, Vec<Hold>)>, now: Instant) {
        let holds = lists.iter().flat_map(|(_, holds)| holds);
        let waits = holds.map(|hold| hold.left.filter(|left| !left.is_zero()));
        let wait = waits.map(|left| left.unwrap_or(ASK_EVERY).min(ASK_EVERY));
        self.told.next_asking = wait.min().map(|wait| now + wait);
        let asked = Asked(now - self.told.epoch);
        for (link, holds) in lists {
            self.send_on(link, Message::Holds(asked, holds));
        }
    }

    /// The time that an `Asked` of this workspace's own stands for.
    pub fn time_of(&self, asked: Asked) -> Option<Instant> {
        self.told.epoch.checked_add(asked.0)
    }

    /// Says whether the windows should be drawn now, and not at the countdown's next step.
    pub fn heard_holds(
        &mut self,
        id: LinkId,
        asked: Asked,
        holds: Vec<Hold>,
        now: Instant,
    ) -> bool {
        let Some(link) = self.links.get_mut(&id) else {
            return false;
        };
        let old = &link.holds;
        let known = |hold: &Hold| old.all.iter().find(|(_, old)| old.id == hold.id);
        let is_news = old.current(now).is_none()
            || old.all.len() != holds.len()
            || holds
                .iter()
                .any(|hold| known(hold).is_none() || hold.left == Some(Duration::ZERO));
        let dated = |hold: Hold| (known(&hold).map_or(now, |(since, _)| *since), hold);
        link.holds = TheirHolds {
            all: holds.into_iter().map(dated).collect(),
            heard: Some((asked, now)),
        };
        is_news
    }

    pub fn has_holds(&self, id: LinkId, now: Instant) -> bool {
        self.links
            .get(&id)
            .is_some_and(|link| link.holds.current(now).is_some())
    }

    /// The neighbours' holds, each with when it was first heard of.
    pub fn holds(&self, now: Instant) -> Vec<(Instant, Hold)> {
        let mut all = Vec::new();
        let mut names: Vec<&str> = Vec::new();
        for (&id, link) in &self.links {
            let current = link.holds.current(now);
            let Some((asked, at)) = current.filter(|_| !names.contains(&&*link.name)) else {
                continue;
            };
            names.push(&link.name);
            all.extend(link.holds.all.iter().map(|(since, hold)| {
                let hold = Hold {
                    far: Some(Far {
                        link: id,
                        workspace: link.name.clone(),
                        asked,
                    }),
                    left: hold.left.map(|left| left.saturating_sub(now - at)),
                    ..hold.clone()
                };
                (*since, hold)
            }));
        }
        all
    }

    /// Tells each neighbour that has lost a hold from a window's sight.
    pub fn window_drew(&mut self, window: WindowId, before: &[Sighted], after: &[Sighted]) {
        let is_lost = |old: &&Sighted| after.iter().all(|new| !new.is_of_same_hold(old));
        for (link, _) in before.iter().filter(is_lost).filter_map(|old| old.via) {
            self.send_on(link, Message::Drew(window, Sighted::of(after, Some(link))));
        }
    }

    /// Every neighbour with a hold is told, since one that waits its turn needs a sign of life too.
    pub fn window_confirmed(&mut self, window: WindowId, sighted: &[Sighted], now: Instant) {
        for (&id, link) in &mut self.links {
            if link.holds.current(now).is_some() {
                let mut vias = sighted.iter().filter_map(|each| each.via);
                let asked = vias.find(|via| via.0 == id).map(|via| via.1);
                let drawn: Vec<Drawn> = Sighted::of(sighted, Some(id));
                link.send(Rc::new(Message::Confirmed(window, asked, drawn)));
            }
        }
    }
}

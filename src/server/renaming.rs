//! Gives the workspace another name, in every place that has it.

use std::time::Instant;

use super::commands::Done;
use super::{Server, diagnostics};
use crate::guard::Actor;
use crate::paths::Home;
use crate::persist::Store;
use crate::protocol::Code;
use crate::protocol::audit::Event;

impl Server {
    pub(super) fn rename(
        &mut self,
        name: &str,
        session_name: Option<String>,
        actor: &Actor,
    ) -> Done {
        let new: Home = Home::named(name).map_err(|error| error.to_string())?;
        if new == self.home {
            return Ok(());
        }
        if Store::of(&new).exists() {
            return Err(format!(
                "there is a workspace {name} already, running or saved. Choose another name."
            )
            .into());
        }
        self.claim
            .rename(&new)
            .map_err(|error| match error.is(Code::WorkspaceExists) {
                true => error.resolve("Choose another name.").to_string(),
                false => error.to_string(),
            })?;
        // No hold is to end under another name than the one that the person saw it with.
        self.guard.drop_holds();
        let old: String = std::mem::replace(&mut self.home, new.clone()).name;
        diagnostics::rename(&old, name);
        self.audit.rename(name);
        self.log_aside(Event::Rename { from: old.clone() });
        if let Err(error) = self.saver.move_to(Store::of(&new), Instant::now()) {
            self.warn(format!(
                "the save of workspace {old} stays under that name: {error}"
            ));
        }
        self.launcher.rename(new, session_name);
        self.renaming.notify_waiters();
        self.link_to(|_| true);
        self.publish();
        match actor {
            Actor::Script(caller) => self.tell_of_renaming(format!(
                "{} renamed workspace {old} to {name}",
                caller.agent
            )),
            _ => self
                .windows
                .notices()
                .tell(format!("workspace {old} is now {name}")),
        }
        Ok(())
    }

    /// The agents panel keeps it too, since a notice can be missed.
    pub(super) fn tell_of_renaming(&mut self, words: String) {
        self.remember(&words);
        self.windows.notices().mention(words);
    }
}

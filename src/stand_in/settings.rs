//! The options and variables that tmux's callers have set in one workspace.

use super::{Result, quoted};
use crate::mask;
use crate::protocol::outline::{Holder, Setting};
use crate::workspace::command::Variable;

const MAX_SETTINGS: usize = 4096;
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Settings(Vec<Setting>);

impl Settings {
    /// Those of panes and tabs that have gone are forgotten: `exists` tells which have not.
    pub fn set(&mut self, new: Setting, exists: impl Fn(Holder) -> bool) -> Result<()> {
        let is_kept = |old: &&Setting| {
            exists(old.holder) && (old.holder, &old.name) != (new.holder, &new.name)
        };
        let mut all: Vec<Setting> = self.0.iter().filter(is_kept).cloned().collect();
        let name: String = quoted(&new.name);
        all.push(new);
        let bytes = |each: &Setting| each.name.len() + each.value.as_ref().map_or(0, String::len);
        if all.len() > MAX_SETTINGS || all.iter().map(bytes).sum::<usize>() > MAX_BYTES {
            return Err(format!(
                "{name} is not set: a session keeps {MAX_SETTINGS} options and variables at most, of 1 MiB in all"
            ));
        }
        self.0 = all;
        Ok(())
    }

    pub fn unset(&mut self, holder: Holder, name: &str) {
        self.0
            .retain(|old| (old.holder, old.name.as_str()) != (holder, name));
    }

    /// One with no value is to be taken from a program's environment.
    pub fn variables(&self) -> impl Iterator<Item = &Setting> {
        self.0
            .iter()
            .filter(|each| each.holder == Holder::Environment)
    }

    pub fn all(&self) -> Vec<Setting> {
        self.0.clone()
    }

    pub fn masked(&self) -> Vec<Setting> {
        let masked = |each: &Setting| {
            let hide = |value: &String| match each.holder {
                Holder::Environment => {
                    Variable {
                        name: each.name.clone(),
                        value: value.clone(),
                    }
                    .masked()
                    .value
                }
                _ => mask::apply(value),
            };
            Setting {
                value: each.value.as_ref().map(hide),
                ..each.clone()
            }
        };
        self.0.iter().map(masked).collect()
    }
}

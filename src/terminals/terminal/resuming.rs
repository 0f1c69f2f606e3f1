//! What a terminal's programs have said of how to start them again. Each record is a process's, and
//! lasts as long as that does.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::sys::{self, Pid, Process};
use crate::terminals::resume::{Recipe, Report};

const MAX_RECORDS: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    owner: Pid,
    owner_started: u64,
    /// How many processes lie between the owner and the terminal's own.
    depth: usize,
    /// An earlier report than this is a replay.
    time: i64,
    recipe: Option<Recipe>,
}

impl Record {
    fn is_alive(&self) -> bool {
        Process::find(self.owner).is_some_and(|owner| owner.started == self.owner_started)
    }
}

impl Terminal {
    pub(super) fn take_resume_reports(&mut self) {
        for body in self.term.take_resume_reports() {
            if let Some(report) = self.token.read(&body, jiff::Timestamp::now().as_second()) {
                self.keep_report(report);
            }
        }
    }

    /// Takes a hook's word for the foreground job. `None` takes it back.
    pub fn resume_with(&mut self, recipe: Option<Recipe>) {
        // The first process of a pipeline may have ended already.
        let members = sys::job_members(
            self.child().unwrap_or_default(),
            self.job().unwrap_or_default(),
        );
        let eldest = members
            .into_iter()
            .filter_map(Process::find)
            .min_by_key(|member| (member.started, member.pid));
        let (owner, time) = (
            eldest.map_or(0, |eldest| eldest.pid),
            jiff::Timestamp::now().as_second(),
        );
        self.keep_report(Report {
            owner,
            time,
            recipe,
        });
        self.last_activity = Instant::now();
    }

    /// The owner must be the terminal's own process, or run below it.
    fn keep_report(
        &mut self,
        Report {
            owner,
            time,
            recipe,
        }: Report,
    ) {
        let depth = sys::ancestry(owner).position(|process| Some(process.pid) == self.child());
        let Some((depth, process)) = depth.zip(Process::find(owner)) else {
            return;
        };
        self.resumes
            .retain(|old| old.is_alive() && (old.owner != owner || old.time > time));
        if self.resumes.len() < MAX_RECORDS && self.resumes.iter().all(|old| old.owner != owner) {
            let recipe = recipe.map(|recipe| Recipe {
                folder: recipe
                    .folder
                    .or_else(|| sys::folder_of(owner).filter(|folder| folder.to_str().is_some())),
                ..recipe
            });
            self.resumes.push(Record {
                owner,
                owner_started: process.started,
                depth,
                time,
                recipe,
            });
        }
    }

    /// That of the process nearest the shell, which would start those below it itself.
    pub(super) fn recipe(&self) -> Option<&Recipe> {
        let current = self
            .resumes
            .iter()
            .rev()
            .filter(|record| record.recipe.is_some() && record.is_alive());
        current.min_by_key(|record| record.depth)?.recipe.as_ref()
    }
}

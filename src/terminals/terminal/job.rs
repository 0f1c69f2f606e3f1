//! Looks into a terminal's foreground job: whether it waits, what it is, and whether it is the one
//! that asked for pastes.

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::daemon::Daemon;
use crate::guard::{self, Job, Setting, Waiting};
use crate::sys::{self, Pid, Process, Pty, Wait, Waiter};
use crate::term::Prompt;
use crate::text;

/// Only so many of a job's processes are looked at by name.
const MAX_NAMED: usize = 32;
/// How far above its command a nested shell is looked for.
const MAX_GENERATIONS: usize = 8;

/// How sure a look into the job must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigor {
    /// Input is to be released on it.
    Full,
    /// It is only to be reported. The last answer stands while the same thread is in the same call.
    Quick,
    /// It is an owner's, and matters only in canonical mode.
    CanonicalOnly,
}

/// Who was in the foreground when paste mode was last turned on.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Asker {
    job: Pid,
    members: Vec<Pid>,
    relays: Vec<Pid>,
}

struct Known {
    setting: Setting,
    waiter: Waiter,
    job: Job,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Jobs {
    asker: Asker,
    /// How many times paste mode has been turned on.
    asks: u64,
    #[serde(skip)]
    known: Option<Known>,
}

impl Jobs {
    /// Without what is only remembered to save a look.
    pub fn lasting(&self) -> Self {
        Self {
            asker: self.asker.clone(),
            asks: self.asks,
            known: None,
        }
    }
}

fn named(members: &[Pid]) -> impl Iterator<Item = Process> {
    members
        .iter()
        .take(MAX_NAMED)
        .copied()
        .filter_map(Process::find)
}

/// Those that are relays by their names, or may be since their names are hidden.
fn relays_among(members: &[Pid]) -> impl Iterator<Item = Pid> {
    let may_relay = |&pid: &Pid| match Process::find(pid) {
        Some(process) => guard::is_relay(&process.name),
        None => sys::is_hidden(pid),
    };
    members.iter().take(MAX_NAMED).copied().filter(may_relay)
}

impl Terminal {
    /// The foreground job's process group.
    pub fn job(&self) -> Option<Pid> {
        self.pty().map(Pty::job)
    }

    pub(super) fn members(&self, job: Pid) -> Vec<Pid> {
        self.child()
            .map(|child| sys::job_members(child, job))
            .unwrap_or_default()
    }

    /// The foreground job, unless a shell's marks tell when its work ends. `keyward status` speaks for
    /// whatever ran it.
    pub(super) fn unmarked_job(&self) -> Option<Pid> {
        let marks = &self.term.marks;
        let is_marked = marks.running().is_some() || marks.waiting().is_some();
        let job = self.job().filter(|_| !is_marked)?;
        Process::find(job)
            .is_some_and(|leader| leader.name != "keyward")
            .then_some(job)
    }

    pub(super) fn has_gone(&self, job: Pid) -> bool {
        self.job() != Some(job) && self.members(job).is_empty()
    }

    /// The name of the foreground job's first process.
    pub fn foreground(&self) -> Option<String> {
        let job = self.job()?;
        let process = Process::find(job).or_else(|| named(&self.members(job)).next())?;
        Some(text::label(&process.name))
    }

    /// Whether a process of the foreground job has one of these names.
    pub fn runs_any(&self, programs: &[String]) -> bool {
        let job = self.job().filter(|_| !programs.is_empty());
        job.is_some_and(|job| {
            named(&self.members(job)).any(|process| programs.contains(&process.name))
        })
    }

    /// Whether the foreground job passes the terminal on, as ssh does.
    pub(super) fn runs_relay(&self) -> bool {
        self.job()
            .is_some_and(|job| relays_among(&self.members(job)).next().is_some())
    }

    pub fn may_be_served_by(&self, daemon: &Daemon) -> bool {
        self.job()
            .is_some_and(|job| named(&self.members(job)).any(|process| daemon.may_serve(&process)))
    }

    pub(super) fn note_paste_request(&mut self) {
        let Some(job) = self.job() else {
            return;
        };
        let is_own_shell = self.child() == Some(job)
            && self.term.marks.are_own()
            && self.term.marks.running().is_none();
        let (mut members, mut relays) = (vec![job], Vec::new());
        if !is_own_shell {
            members = self.members(job);
            relays = relays_among(&members).collect();
        }
        self.jobs.asker = Asker {
            job,
            members,
            relays,
        };
        self.jobs.asks += 1;
        self.jobs.known = None;
    }

    /// Takes the marks of nested shells, if such a shell or a relay is in the foreground.
    pub(super) fn vouch_for_marks(&mut self) {
        let Some(pty) = &self.pty else { return };
        let pty = pty.get_ref();
        self.term.marks.vouch(|shell, has_started| {
            let job = pty.job();
            // By the time that its mark is read, a shell may have started the command.
            let has_made_way = || {
                has_started
                    && sys::ancestry(job)
                        .take(MAX_GENERATIONS)
                        .any(|process| process.pid == shell && process.session == pty.child)
            };
            if sys::group_of(shell) == Some(job) || has_made_way() {
                return Some(shell);
            }
            let members = sys::job_members(pty.child, job);
            let relay = named(&members).find(|process| {
                guard::is_relay(&process.name) || sys::holds_a_terminal(process.pid)
            });
            relay.map(|process| process.pid)
        });
    }

    /// How many times a program has turned paste mode on.
    pub fn paste_requests(&self) -> u64 {
        self.jobs.asks
    }

    pub(super) fn look_into_job(&mut self, setting: Setting, rigor: Rigor) -> Job {
        let Some(device) = self.pty().map(|pty| pty.device) else {
            return Job {
                waiting: Waiting::No,
                ..Job::default()
            };
        };
        if rigor == Rigor::CanonicalOnly && !setting.canonical {
            return Job::default();
        }
        if let Some(known) = self.jobs.known.as_ref().filter(|_| rigor != Rigor::Full)
            && known.setting == setting
            && known.waiter.still_waits()
        {
            return known.job.clone();
        }
        let members = self.members(setting.job);
        let wait = match sys::job_waits(&members, device) {
            // A job that has ended stays in the foreground until its shell takes the terminal back.
            Wait::Unknown if sys::has_job_gone(setting.job) => Wait::Not,
            wait => wait,
        };
        let job = self.describe_job(setting, &members, &wait);
        self.jobs.known = match wait {
            Wait::By(waiter) => Some(Known {
                setting,
                waiter,
                job: job.clone(),
            }),
            Wait::Not | Wait::Unknown => None,
        };
        job
    }

    fn describe_job(&self, setting: Setting, members: &[Pid], wait: &Wait) -> Job {
        let processes: Vec<Process> = named(members).collect();
        let leader = processes
            .iter()
            .find(|process| process.pid == setting.job)
            .or(processes.first());
        let name = leader
            .map(|process| text::label(&process.name))
            .unwrap_or_default();
        let hands_over = |process: &Process| guard::hands_over(&process.name);
        let (waiting, reader) = match wait {
            Wait::By(waiter) => (Waiting::Yes, Some(waiter.pid())),
            Wait::Not if !processes.iter().any(hands_over) => {
                return Job {
                    name,
                    waiting: Waiting::No,
                    ..Job::default()
                };
            }
            Wait::Not | Wait::Unknown => (Waiting::Unknown, None),
        };
        let readers = || {
            processes
                .iter()
                .filter(|process| reader.is_none_or(|pid| pid == process.pid))
        };
        // A script goes by its own name, so the program that runs it is looked at too.
        let is_shell = readers().any(|process| {
            guard::is_shell(&process.name)
                || sys::program_of(process.pid).is_some_and(|program| guard::is_shell(&program))
        });
        let is_relay = processes.is_empty()
            || relays_among(members).next().is_some()
            || !is_shell && readers().any(|process| sys::holds_a_terminal(process.pid));
        let asker = &self.jobs.asker;
        // A shell's helpers come and go while it draws its prompt.
        let must_remain = if is_shell {
            &asker.relays
        } else {
            &asker.members
        };
        let is_asker = asker.job == setting.job
            && reader.is_none_or(|pid| asker.members.contains(&pid))
            && must_remain.iter().all(|pid| members.contains(pid));
        let marked_shell = self.term.marks.running().and_then(Prompt::holder);
        let is_shells_own_read = is_shell && reader.is_some() && reader == marked_shell;
        Job {
            name,
            waiting,
            is_relay,
            is_shell,
            asked_for_pastes: is_asker && !is_shells_own_read,
        }
    }
}

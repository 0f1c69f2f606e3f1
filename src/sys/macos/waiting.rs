//! Learns when a job is not waiting for its terminal's input. macOS never shows that one is.
//!
//! XNU leaves `p_wchan` and `p_wmesg` empty, and tells only two things about a sleep. One is
//! whether the thread has kept its kernel stack: `read` and `poll` keep it, while `select`, `kevent`,
//! `sleep`, `wait` and `sigsuspend` give it up. The other is the priority of the process's last BSD
//! sleep. A terminal's `read` has one of its own, but `poll` leaves it in place, so it proves nothing.

use super::{descriptors, information, list, sysctl};
use crate::sys::{Pid, Wait};

const PROC_PIDLISTTHREADS: i32 = 6;
const PROC_PIDWORKQUEUEINFO: i32 = 12;
/// `PSOCK`, at which `select` sleeps.
const SELECT_PRIORITY: u8 = 24;

/// None is ever found.
pub enum Waiter {}

impl Waiter {
    pub fn pid(&self) -> Pid {
        match *self {}
    }

    pub fn still_waits(&self) -> bool {
        match *self {}
    }
}

pub fn job_waits(members: &[Pid], _device: u64) -> Wait {
    let is_elsewhere = |&pid: &Pid| is_elsewhere(pid) == Some(true);
    if !members.is_empty() && members.iter().all(is_elsewhere) {
        Wait::Not
    } else {
        Wait::Unknown
    }
}

/// Whether the process is certain not to wait on a terminal.
fn is_elsewhere(pid: Pid) -> Option<bool> {
    let state = Scheduling::of(pid)?.state;
    if state == libc::SSTOP || state == libc::SZOMB {
        return Some(true);
    }
    // The priority is the whole process's, so it speaks only for a lone thread.
    let [thread] = list::<u64>(pid, PROC_PIDLISTTHREADS, 2)[..] else {
        return None;
    };
    let thread: libc::proc_threadinfo = information(pid, libc::PROC_PIDTHREADINFO, thread)?;
    if thread.pth_run_state == libc::TH_STATE_RUNNING {
        return Some(true);
    }
    let has_stack = thread.pth_flags & libc::TH_FLAGS_SWAPPED == 0;
    let may_select = Scheduling::of(pid)?.sleep_priority == SELECT_PRIORITY;
    Some(!has_stack && !may_select && !may_have_kqueue(pid))
}

/// A work queue has a kqueue that is no descriptor, and starts a thread only when there is input.
fn may_have_kqueue(pid: Pid) -> bool {
    let open = descriptors(pid);
    let is_kqueue = |open: &libc::proc_fdinfo| open.proc_fdtype == libc::PROX_FDTYPE_KQUEUE as u32;
    open.is_empty()
        || open.len() == super::MAX_DESCRIPTORS
        || open.iter().any(is_kqueue)
        || information::<[u32; 4]>(pid, PROC_PIDWORKQUEUEINFO, 0).is_some()
}

/// Two fields of `kinfo_proc`, which the libc crate lacks.
struct Scheduling {
    state: u32,
    sleep_priority: u8,
}

impl Scheduling {
    const SIZE: usize = 648;
    const P_STAT: usize = 36;
    const P_PRIORITY: usize = 240;

    fn of(pid: Pid) -> Option<Self> {
        let name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid];
        let record: [u8; Self::SIZE] = sysctl(name, Self::SIZE)?.try_into().ok()?;
        Some(Self {
            state: record[Self::P_STAT].into(),
            sleep_priority: record[Self::P_PRIORITY],
        })
    }
}

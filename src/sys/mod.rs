//! All that differs between systems, and all `unsafe` code: PTYs, ttys, processes and peers.

mod bare_pty;
mod daemon;
mod events;
mod handover;
mod master;
mod memory;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod os;
mod process;
mod pty;
mod signals;
mod socket;
mod tty;

pub use bare_pty::BarePty;
pub use daemon::{Forked, fork_daemon};
pub use events::{BOTH_WAYS, register, write_all};
pub use handover::{Descriptor, Inherited, Manner, hand_over};
pub use master::MAX_PACKET;
pub use memory::return_free_memory;
pub use os::{
    FolderWatch, INPUT_QUEUE, Waiter, arguments_of, environment_variable, folder_of,
    has_forked_away, has_null_stdio, holds_a_terminal, job_members, job_waits,
    lower_thread_priority, program_of, time_asleep, tty_path, unnamed_file,
};
pub use process::{
    Exit, Pid, Process, Wait, ancestry, group_of, has_job_gone, is_hidden, login_shell, reap,
    signal_job,
};
pub use pty::{Chunk, Pty, PtyState};
pub use signals::{Stops, log_fatal_signals, recover_from};
pub use socket::{
    connect, has_hung_up, has_left, peer, receive_with_descriptor, send_with_descriptor,
};
pub use tty::{ENTER, HAND_OVER, LEAVE, Tty};

//! What the kernel says of a terminal's foreground job, and the kinds of program that it can be.

/// Whether a thread of the foreground job waits on the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Waiting {
    Yes,
    No,
    #[default]
    Unknown,
}

/// What the kernel says of the foreground job.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    pub waiting: Waiting,
    /// It passes the terminal on to programs that keyward cannot see.
    pub is_relay: bool,
    /// What reads the terminal is a shell.
    pub is_shell: bool,
    /// It is this job that turned paste mode on, and not one that has gone.
    pub asked_for_pastes: bool,
}

/// Whether a process of this name passes the terminal on to programs that keyward cannot see.
pub fn is_relay(process: &str) -> bool {
    const RELAYS: &str = "zellij dtach abduco dvtm shpool herdr \
        ssh slogin sshpass autossh dbclient mosh et telnet rlogin tsh nc ncat netcat socat picocom \
        minicom cu tio docker podman nerdctl ctr crictl kubectl oc lxc incus machinectl virsh qemu \
        nsenter adb script asciinema sudo su doas run session";
    is_one_of(RELAYS, process) || hands_over(process)
}

/// Whether a relay of this name gives the terminal to its server, so that nothing in the job reads it.
pub fn hands_over(process: &str) -> bool {
    is_one_of("tmux tmate rmux screen keyward byobu", process)
}

pub fn is_shell(process: &str) -> bool {
    const SHELLS: &str = "sh ash dash bash rbash zsh fish ksh mksh oksh yash csh tcsh busybox nu \
        elvish xonsh osh ysh pwsh";
    is_one_of(SHELLS, process)
}

/// A name counts by its first word, as in `tmux: client`, `mosh-client` and `-zsh`.
fn is_one_of(names: &str, process: &str) -> bool {
    let mut words = process.split(|c: char| !c.is_ascii_alphabetic());
    let first = words.find(|word| !word.is_empty()).unwrap_or_default();
    names
        .split(' ')
        .any(|name| name.eq_ignore_ascii_case(first))
}

//! Has Linux stand in for macOS, through a library that is preloaded into keyward.

use super::{IS_LINUX, Sandbox};

pub enum Difference {
    /// Nothing says what a sleeping thread waits for.
    HiddenWaits,
    /// The server's slave does not keep a PTY open, so the master reports the end.
    RevokedSlave,
    /// The system runs out of PTYs, as macOS does at 511. Here that is at two.
    FewPtys,
    /// As on a Linux with no symbols, nothing names the function that a thread sleeps in.
    UnnamedSleeps,
    /// As under Linux's `hidepid`, `/proc` has nothing of a process whose name is `hidden`.
    HiddenProcesses,
}

impl Sandbox {
    /// On macOS itself, this is a plain sandbox.
    pub fn like_macos(difference: Difference) -> Self {
        let mut sandbox = Self::new();
        if IS_LINUX {
            let choice = match difference {
                Difference::HiddenWaits => "-DHIDDEN_WAITS",
                Difference::RevokedSlave => "-DREVOKED_SLAVE",
                Difference::FewPtys => "-DFEW_PTYS",
                Difference::UnnamedSleeps => "-DUNNAMED_SLEEPS",
                Difference::HiddenProcesses => "-DHIDDEN_PROCESSES",
            };
            sandbox.write(".like_macos.c", include_str!("like_macos.c"));
            let arguments = [
                choice,
                "-shared",
                "-fPIC",
                ".like_macos.c",
                "-o",
                ".like_macos",
            ];
            let built = sandbox.program("cc", &arguments).output().unwrap();
            assert!(built.status.success(), "{built:?}");
            sandbox.preload = Some(sandbox.path(".like_macos"));
        }
        sandbox
    }
}

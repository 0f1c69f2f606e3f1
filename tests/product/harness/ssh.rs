//! A real ssh client and server.

use super::{IS_LINUX, LANG, Sandbox, text};

/// The command of a server for one connection on its standard input, where `shell` runs with the sandbox
/// as its home.
pub fn prepare_server(sandbox: &Sandbox, shell: &str) -> Vec<String> {
    let home = sandbox.path("").display().to_string();
    for key in ["host_key", "user_key"] {
        let mut make = sandbox.program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]);
        assert!(make.status().unwrap().success());
    }
    // Run by root, Debian's server insists on this folder, and on PAM if root has no password.
    let _ = std::fs::create_dir("/run/sshd");
    // For anyone else, PAM's modules print errors into the session.
    let is_root = rustix::process::geteuid().is_root();
    let pam = if IS_LINUX && is_root { "yes" } else { "no" };
    let path = std::env::var("PATH").unwrap();
    let mut find = sandbox.program("sh", &["-c", "PATH=$PATH:/usr/sbin; command -v sshd"]);
    let sshd = text(&find.output().unwrap().stdout).trim().to_owned();
    assert!(!sshd.is_empty(), "sshd is not installed");
    sandbox.write(
        "sshd_config",
        format!(
            "HostKey {home}host_key\nAuthorizedKeysFile {home}user_key.pub\nStrictModes no\n\
             UsePAM {pam}\nPrintMotd no\nPrintLastLog no\nLogLevel QUIET\n\
             ForceCommand cd {home} && HOME={home} LANG={LANG} PATH='{path}' exec {shell}\n"
        ),
    );
    vec![sshd, "-i".into(), "-f".into(), format!("{home}sshd_config")]
}

/// A command line that logs in to that server by a pipe.
pub fn ssh_command(sandbox: &Sandbox, shell: &str) -> String {
    let (home, sshd) = (
        sandbox.path("").display().to_string(),
        prepare_server(sandbox, shell).join(" "),
    );
    sandbox.write(
        "ssh_config",
        format!(
            "ProxyCommand {sshd}\nIdentityFile {home}user_key\n\
             StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\nRequestTTY yes\n"
        ),
    );
    "ssh -F ssh_config far".to_owned()
}

//! A real ssh client and server, joined by a pipe so that no port is opened.

use super::Sandbox;

/// A command line that logs in to the sandbox, where `shell` runs with the sandbox as its home.
pub fn ssh_command(sandbox: &Sandbox, shell: &str) -> String {
    let home = sandbox.path("").display().to_string();
    for key in ["host_key", "user_key"] {
        let mut make = sandbox.program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]);
        assert!(make.status().unwrap().success());
    }
    // Run by root, the server insists on this folder.
    let _ = std::fs::create_dir("/run/sshd");
    sandbox.write(
        "sshd_config",
        format!(
            "HostKey {home}host_key\nAuthorizedKeysFile {home}user_key.pub\nStrictModes no\n\
             UsePAM yes\nPrintMotd no\nPrintLastLog no\nLogLevel QUIET\n\
             ForceCommand cd {home} && HOME={home} LANG=C.UTF-8 exec {shell}\n"
        ),
    );
    sandbox.write(
        "ssh_config",
        format!(
            "ProxyCommand /usr/sbin/sshd -i -f {home}sshd_config\nIdentityFile {home}user_key\n\
             StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\nRequestTTY yes\n"
        ),
    );
    "ssh -F ssh_config far".to_owned()
}

//! Copies. Each goes to keyward's own clipboard, to the windows by OSC 52, and to a command such as
//! `wl-copy`. Only that command can say that it arrived.

use std::io;
use std::process::Command;
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;

use super::Windows;
use crate::config::Config;
use crate::sys::{Exit, Pid};
use crate::terminals::Launcher;
use crate::ui::Keymap;

/// The commands that are tried, each with the variable that says it can work.
const TOOLS: [(&str, &[&str]); 3] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--clipboard", "--input"]),
];

#[derive(Default)]
pub struct Clipboard {
    text: Rc<String>,
    /// The person's last copy, while a command is taking it.
    offer: Option<Offer>,
}

/// A command that has been started to take a copy.
struct Copier {
    pid: Pid,
    program: String,
}

struct Offer {
    copier: Copier,
    /// How much it is, as in `3 lines`.
    amount: String,
}

/// Where a copy goes.
pub struct Outlets<'a> {
    pub config: &'a Config,
    pub launcher: &'a Launcher,
    pub windows: &'a mut Windows,
}

impl Clipboard {
    pub fn set_text(&mut self, text: String) {
        self.text = text.into();
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Copies for the person, and tells them how that went.
    pub fn copy(&mut self, text: &str, outlets: &mut Outlets<'_>) {
        let amount = match text.lines().count() {
            0 => return outlets.windows.notices().tell("nothing to copy"),
            1 => format!("{} characters", text.chars().count()),
            lines => format!("{lines} lines"),
        };
        self.offer = None;
        let paste = Keymap::new(outlets.config).keys_for("paste");
        match self.deliver_copy(text.to_owned(), &BASE64_STANDARD.encode(text), outlets) {
            Ok(Some(copier)) => self.offer = Some(Offer { copier, amount }),
            Ok(None) => outlets.windows.notices().tell(format!(
                "{amount} kept for {paste}, and offered to your terminal"
            )),
            Err(error) => outlets.windows.notices().complain(format!(
                "`copy_command` cannot start: {error}. {paste} still pastes it"
            )),
        }
    }

    /// Copies for a program, which is told nothing.
    pub fn copy_encoded(&mut self, base64: &str, outlets: &mut Outlets<'_>) {
        if let Ok(bytes) = BASE64_STANDARD.decode(base64) {
            let _ = self.deliver_copy(
                String::from_utf8_lossy(&bytes).into_owned(),
                base64,
                outlets,
            );
        }
    }

    /// Gives the process that is taking the copy, if there is one.
    fn deliver_copy(
        &mut self,
        text: String,
        base64: &str,
        outlets: &mut Outlets<'_>,
    ) -> io::Result<Option<Copier>> {
        outlets
            .windows
            .send(format!("\x1b]52;c;{base64}\x07").as_bytes());
        self.text = Rc::new(text);
        if let [program, arguments @ ..] = &outlets.config.copy_command[..] {
            return self
                .start_copier(program, arguments, outlets.launcher)
                .map(Some);
        }
        let window = outlets.launcher.environment().window();
        let is_local_mac = cfg!(target_os = "macos") && window.get("SSH_CONNECTION").is_none();
        let usable = TOOLS
            .iter()
            .filter(|(variable, _)| window.get(variable).is_some());
        let mut tools = is_local_mac
            .then_some(&["pbcopy"][..])
            .into_iter()
            .chain(usable.map(|tool| tool.1));
        Ok(tools.find_map(|words| {
            self.start_copier(words[0], &words[1..], outlets.launcher)
                .ok()
        }))
    }

    fn start_copier(
        &self,
        program: &str,
        arguments: &[impl AsRef<str>],
        launcher: &Launcher,
    ) -> io::Result<Copier> {
        let (reader, writer) = io::pipe()?;
        let mut writer = pipe::Sender::from_owned_fd(writer.into())?;
        let mut command = Command::new(program);
        let pid =
            launcher.start_helper(command.args(arguments.iter().map(AsRef::as_ref)), reader)?;
        let text = self.text.clone();
        tokio::task::spawn_local(async move { writer.write_all(text.as_bytes()).await });
        Ok(Copier {
            pid,
            program: program.to_owned(),
        })
    }

    /// A child that is no terminal's has ended.
    pub fn helper_exited(&mut self, pid: Pid, exit: &Exit, outlets: &mut Outlets<'_>) {
        let is_its = |offer: &mut Offer| offer.copier.pid == pid;
        let Some(Offer { copier, amount }) = self.offer.take_if(is_its) else {
            return;
        };
        if exit.code == Some(0) {
            outlets.windows.notices().tell(format!("copied {amount}"));
        } else {
            let paste = Keymap::new(outlets.config).keys_for("paste");
            outlets.windows.notices().complain(format!(
                "`{}` failed, so the clipboard may not have it; no shell reads `copy_command`. \
                 {paste} still pastes it",
                copier.program
            ));
        }
    }
}

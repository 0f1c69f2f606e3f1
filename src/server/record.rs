//! Writes to the audit log, and tells the person when that or anything else fails.

use super::Server;
use crate::paths;
use crate::protocol::audit::Event;
use crate::protocol::{Code, Error, Result};

impl Server {
    /// Queues a record now. The future says when it is in the file.
    pub(super) fn log(&mut self, event: Event) -> impl Future<Output = Result<()>> + use<> {
        let (written, shared) = (self.audit.write(event), self.shared());
        async move {
            match written.await {
                Ok(None) => Ok(()),
                Ok(Some(agent)) => {
                    let message = format!("the audit log was rotated; {agent} wrote the most");
                    shared.with(|server| {
                        server.windows.notices().set_pinned(message.clone());
                        server.warn(message);
                    });
                    Ok(())
                }
                Err(error) => {
                    let message = format!("the audit log cannot be written: {error}");
                    shared.with(|server| server.warn(message.clone()));
                    let path = paths::audit_file();
                    Err(Error::new(
                        Code::AuditFailed,
                        format!("{message} ({})", path.display()),
                    ))
                }
            }
        }
    }

    /// Logs something that happens whether or not it can be logged.
    pub(super) fn log_aside(&mut self, event: Event) {
        tokio::task::spawn_local(self.log(event));
    }

    /// Adds to the panel's list of what agents did.
    pub(super) fn remember(&mut self, what: &str) {
        self.roster.remember(what);
        self.windows.redraw_agents();
    }

    /// Tells of a fault, and keeps it in the panel and the diagnostic log.
    pub(super) fn warn(&mut self, text: String) {
        if self.roster.last_remembered() != text {
            tracing::warn!("{text}");
            self.remember(&text);
        }
        self.windows.notices().mention(text);
    }
}

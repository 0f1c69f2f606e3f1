//! Errors, each with what happened and what to do next.

use std::io::ErrorKind;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($code:ident => $resolution:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Code { $($code,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            fn resolution(self) -> &'static str {
                match self { $(Self::$code => $resolution,)* }
            }
        }
    };
}

codes! {
    HelloRequired => "Send `hello` with your name first.",
    InvalidRequest => "Correct the request; `keyward schema` lists the methods and their params.",
    PermissionDenied => "Ask the person for the grant.",
    OwnTerminal => "Use another terminal, or start one of your own.",
    WorkspaceDetached => "Ask the person to come to this machine's workspaces, as by `keyward attach`, or use a terminal of your own.",
    SecretPrompt => "Ask the person to type the secret themselves.",
    ReadRequired => "Read the terminal, look at it, and pass that read's readId.",
    ReadUnknown => "Read this terminal again under the same agent name, and use the new readId.",
    HoldConflict => "Wait for that hold to end, read the terminal, and ask again.",
    HoldLimit => "Wait for one of your holds to end.",
    LimitExceeded => "Stay within the limit and ask again.",
    DeliveryUncertain => "Do not send it again blindly: read the terminal to see what arrived.",
    AuditFailed => "Ask the person to make the audit log writable; `keyward doctor` checks it.",
    TerminalSessionIdInvalid => "Pass an id from the list of terminals.",
    TerminalSessionNotFound => "List the terminals and use one of their ids.",
    TerminalSessionExited => "Use another terminal.",
    TerminalDataInvalid => "Send one line of plain text. Ask for Enter and other keys separately.",
    TerminalLineTooLong => "Send a shorter line, or put the text in a file.",
    TerminalKeyInvalid => "Name one key, such as `y`, `escape`, `up`, `tab` or `ctrl-u`.",
    TerminalSignalInvalid => "Use `interrupt` or `terminate`.",
    TerminalCwdInvalid => "Name a folder that exists and can be entered.",
    TerminalStartFailed => "Check the program's name, and that the system has a PTY and descriptors to spare.",
    WorkspaceNotFound => "Ask the person to start one with `keyward`; `keyward ls` lists those that run.",
    WorkspaceUnreachable => "`keyward doctor` checks the sockets and folders.",
    WorkspaceExists => "Attach to it, or choose another name.",
    ConfigInvalid => "Correct the file and try again.",
}

/// A JSON-RPC error object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}. {}", data.resolution)]
pub struct Error {
    pub code: i32,
    pub message: String,
    pub data: Detail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Detail {
    pub code: Code,
    pub resolution: String,
    /// The grant that the agent lacks, and can ask for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<super::Grant>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let data = Detail {
            code,
            resolution: code.resolution().to_owned(),
            grant: None,
        };
        Self {
            code: if code == Code::InvalidRequest {
                -32602
            } else {
                -32000
            },
            message: message.into(),
            data,
        }
    }

    /// An invalid request with one of JSON-RPC's own numbers.
    pub fn malformed(number: i32, message: &str) -> Self {
        let message = crate::text::visible(crate::text::head(message, 400));
        Self {
            code: number,
            ..Self::new(Code::InvalidRequest, message)
        }
    }

    pub fn exited(id: super::TerminalId) -> Self {
        Self::new(
            Code::TerminalSessionExited,
            format!("terminal {id} has exited"),
        )
    }

    pub fn unreachable(path: &Path, cause: &std::io::Error) -> Self {
        let error = Self::new(
            Code::WorkspaceUnreachable,
            format!("cannot use {}: {cause}", path.display()),
        );
        if cause.kind() != ErrorKind::PermissionDenied {
            return error;
        }
        error.resolve(
            "A sandbox or the file's permissions forbid it. A sandboxed agent should use `keyward mcp`, which its host runs outside the sandbox; or allow this path there.",
        )
    }

    pub fn resolve(mut self, resolution: impl Into<String>) -> Self {
        self.data.resolution = resolution.into();
        self
    }

    /// The same for a command that the person runs. The usual resolutions speak to an agent.
    pub fn for_person(self) -> Self {
        let resolution: &str = match self.data.code {
            code if self.data.resolution != code.resolution() => return self,
            Code::WorkspaceNotFound => {
                "`keyward ls` lists the workspaces, and `keyward new` starts one."
            }
            Code::AuditFailed => "Make the audit log writable; `keyward doctor` checks it.",
            _ => return self,
        };
        self.resolve(resolution)
    }

    pub fn is(&self, code: Code) -> bool {
        self.data.code == code
    }
}

//! One error type for every front end: what failed, where, and what to do.

use std::path::Path;
use std::{fmt, io};

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The `code` of a failure in JSON. Scripts match on these, so a name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    Config,
    Io,
    NotFound,
    Ambiguous,
    Empty,
    TooLarge,
    NewerFormat,
    Damaged,
    /// The thing is not in a state that allows this.
    NotNow,
    AlreadyDone,
    /// It changed between the plan and the act.
    Changed,
    Busy,
    UncertainProcess,
    StopFailed,
    LaunchFailed,
    /// It needs `--push` or `--run-script`.
    NeedsFlag,
    Dropped,
    Git,
    PushRejected,
    ScriptFailed,
    NoGh,
    NotLoggedIn,
    Offline,
    UntrustedHost,
    RateLimited,
    Locked,
    Deleted,
    Github,
    Index,
    NoAgent,
    AgentFailed,
    Conflict,
    TimedOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

/// How a failure is printed as JSON.
#[derive(Serialize)]
pub struct ErrorJson<'a> {
    pub error: &'a Error,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: hint.into(),
        }
    }

    /// `verb` completes "cannot … PATH".
    pub fn io(verb: &str, path: &Path, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        let hint = match cause.kind() {
            io::ErrorKind::NotFound => "Check the path.",
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "Check its permissions, and those of its folder."
            }
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "Free some disk space and try again."
            }
            _ => "Check the path and try again.",
        };
        let cause = match cause.kind() {
            io::ErrorKind::NotFound if cause.raw_os_error().is_none() => {
                "there is no such file".into()
            }
            _ => cause.to_string(),
        };
        Self::new(
            Code::Io,
            format!("cannot {verb} {}: {cause}", path.display()),
            hint,
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.message.trim_end_matches('.'), self.hint)
    }
}

impl std::error::Error for Error {}

//! GitHub, by way of `gh api`, which holds the credentials so that we never do.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::address::require_trusted;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file;
use crate::file::lock::Lock;
use crate::process::child::{self, ChildInput, Limits};
use crate::text;

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// The right to post to one place. It is a lock on the file that `gh` reads the request from, so it lasts until `gh`
/// has ended, even if we are killed first.
pub struct TurnToPost {
    lock: Lock,
    path: PathBuf,
}

impl TurnToPost {
    pub fn take(cx: &Context, url: &str) -> Result<Self> {
        let path = cx.state_for("posts", &url.to_lowercase());
        Ok(Self {
            lock: Lock::acquire(&path)?,
            path,
        })
    }

    fn holding(&self, request: &Value) -> Result<File> {
        let write = || {
            let mut file = self.lock.share()?;
            file.set_len(0)?;
            file::append(&file, request.to_string().as_bytes())?;
            file.rewind().map(|()| file)
        };
        write().map_err(|cause| Error::io("write", &self.path, cause))
    }
}

pub fn find_gh(cx: &Context) -> Result<PathBuf> {
    if cx.offline {
        let message = "GitHub is needed for this, and ca-tui is offline";
        return Err(Error::new(
            Code::Offline,
            message,
            "Run it without --offline.",
        ));
    }
    let Some(gh) = child::find_program("gh") else {
        let hint = "Install it and run `gh auth login`.";
        return Err(Error::new(
            Code::NoGh,
            "gh, the GitHub CLI, is not on the PATH",
            hint,
        ));
    };
    Ok(gh)
}

/// It asks nothing, and puts no colour codes into what it prints.
pub fn gh_command(program: &Path) -> Command {
    let mut gh = Command::new(program);
    gh.env_remove("CLICOLOR_FORCE")
        .env_remove("GH_FORCE_TTY")
        .envs([("GH_PROMPT_DISABLED", "1"), ("GH_NO_UPDATE_NOTIFIER", "1")]);
    gh
}

/// Calls to one trusted host.
pub struct Api {
    gh: PathBuf,
    host: String,
    /// What the calls are about, for errors.
    pub subject: String,
}

impl Api {
    pub fn new(cx: &Context, host: &str, subject: String) -> Result<Self> {
        require_trusted(cx, host)?;
        Ok(Self {
            gh: find_gh(cx)?,
            host: host.into(),
            subject,
        })
    }

    /// An app's or a workflow's token may read, but is nobody's.
    pub fn own_login_if_any(&self) -> Result<Option<String>> {
        match self.get("user") {
            Err(error) if error.message.contains("not accessible by integration") => Ok(None),
            user => Ok(user?["login"].as_str().map(text::one_line)),
        }
    }

    /// Posting needs one, or a retry could not tell that its post had arrived.
    pub fn own_login(&self) -> Result<String> {
        let hint = "A token of a GitHub App or of Actions can only read here. Use a person's, and check `gh auth status`.";
        self.own_login_if_any()?
            .ok_or_else(|| Error::new(Code::Github, "GitHub did not say who you are", hint))
    }

    pub fn get(&self, endpoint: &str) -> Result<Value> {
        Ok(self.call(&[endpoint], None)?.pop().unwrap_or_default())
    }

    /// Every item, from all its pages.
    pub fn list(&self, endpoint: &str) -> Result<Vec<Value>> {
        // Older releases of gh print each page as an array of its own.
        let pages = self.call(&["--paginate", endpoint], None)?;
        Ok(pages
            .iter()
            .filter_map(Value::as_array)
            .flatten()
            .cloned()
            .collect())
    }

    pub fn post(&self, turn: &TurnToPost, endpoint: &str, request: &Value) -> Result<Value> {
        let reply = self.call(
            &["-X", "POST", endpoint, "--input", "-"],
            Some(turn.holding(request)?),
        );
        failpoint::point("posted");
        Ok(reply?.pop().unwrap_or_default())
    }

    fn call(&self, arguments: &[&str], input: Option<File>) -> Result<Vec<Value>> {
        let mut gh = gh_command(&self.gh);
        gh.args(["api", "--hostname", &self.host])
            .args(arguments)
            .current_dir("/");
        let input = input.map_or(ChildInput::Bytes(b""), ChildInput::File);
        let finished = child::watch(&mut gh, input, &Limits::within(TIME_LIMIT), &mut ())
            .map_err(|failure| self.explain(None, &format!("gh {failure}",)))?;
        if !finished.status.success() {
            return Err(self.explain(finished.status.code(), &finished.complaint()));
        }
        let values = serde_json::Deserializer::from_slice(&finished.stdout)
            .into_iter()
            .collect::<serde_json::Result<_>>();
        values.map_err(|cause| self.explain(None, &format!("its reply was not JSON ({cause})")))
    }

    fn explain(&self, exit: Option<i32>, said: &str) -> Error {
        let subject = &self.subject;
        let lower = said.to_lowercase();
        let has_status = |status: &str| lower.contains(&format!("http {status}"));
        let (code, what, hint) = if exit == Some(4) || has_status("401") {
            (
                Code::NotLoggedIn,
                format!("gh is not logged in to {}", self.host),
                "Run `gh auth login`.",
            )
        } else if has_status("429") || lower.contains("rate limit") {
            (
                Code::RateLimited,
                "GitHub's rate limit has been reached".into(),
                "Your agents share it. Wait a minute or more, then try again.",
            )
        } else if lower.contains("locked") {
            (
                Code::Locked,
                format!("{subject} is locked"),
                "Unlock it, or tell the agent directly.",
            )
        } else if has_status("410") {
            (
                Code::Deleted,
                format!("{subject} has been deleted"),
                "Tell the agent directly.",
            )
        } else if has_status("404") {
            (
                Code::NotFound,
                format!("{subject} is missing, or private and not visible to your login"),
                "Check the address, and `gh auth status`.",
            )
        } else if has_status("4") {
            (
                Code::Github,
                format!("GitHub refused the request about {subject}"),
                "Check that your token may post there.",
            )
        } else {
            (
                Code::Offline,
                format!("GitHub could not be reached about {subject}"),
                "Check the network, then try again; nothing is posted twice.",
            )
        };
        Error::new(code, format!("{what} ({said})"), hint)
    }
}

//! GitHub, by way of `gh api`, which holds the credentials so that we never do.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::Address;
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file;
use crate::file::lock::Lock;
use crate::process::child::{self, ChildInput, Limits};
use crate::text;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BODY_CHARS: usize = 65_536;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub body: String,
}

impl Comment {
    fn from_json(value: &Value) -> Self {
        Self {
            id: value["id"].as_u64().unwrap_or(0),
            author: value["user"]["login"].as_str().map(text::one_line),
            created_at: value["created_at"].as_str().and_then(|at| at.parse().ok()),
            body: text::clean(value["body"].as_str().unwrap_or_default()).into_owned(),
        }
    }
}

/// The right to post to one issue. It is a lock on the file that `gh` reads the comment from, so it lasts until `gh`
/// has ended, even if we are killed first.
pub struct TurnToPost {
    lock: Lock,
    path: PathBuf,
}

impl TurnToPost {
    pub fn take(cx: &Context, address: &Address) -> Result<Self> {
        let path = cx.state_for("posts", &address.issue().url().to_lowercase());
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

/// One issue on a trusted host.
pub struct Issue {
    gh: PathBuf,
    pub address: Address,
}

impl Issue {
    pub fn at(cx: &Context, address: &Address) -> Result<Self> {
        address.require_trusted(cx)?;
        let gh = find_gh(cx)?;
        Ok(Self {
            gh,
            address: address.issue(),
        })
    }

    pub fn own_login(&self) -> Result<String> {
        let login = self
            .call(&["user"], None)?
            .first()
            .and_then(|user| user["login"].as_str().map(text::one_line));
        login.ok_or_else(|| {
            Error::new(
                Code::Github,
                "GitHub did not say who you are",
                "Check `gh auth status`.",
            )
        })
    }

    /// The issue's own text, and whether it is locked. If it has been transferred, `address` becomes its new one.
    pub fn open(&mut self) -> Result<(Comment, bool)> {
        let issue = self
            .call(&[&self.address.endpoint()], None)?
            .pop()
            .unwrap_or_default();
        let present = issue["html_url"].as_str().and_then(Address::parse);
        if let Some(moved) = present.filter(|present| present.host == self.address.host) {
            self.address = moved.issue();
        }
        Ok((
            Comment {
                id: 0,
                ..Comment::from_json(&issue)
            },
            issue["locked"] == true,
        ))
    }

    pub fn comments(&self) -> Result<Vec<Comment>> {
        // Older releases of gh print each page as an array of its own.
        let pages = self.call(
            &[
                "--paginate",
                &format!("{}/comments?per_page=100", self.address.endpoint()),
            ],
            None,
        )?;
        Ok(pages
            .iter()
            .filter_map(Value::as_array)
            .flatten()
            .map(Comment::from_json)
            .collect())
    }

    /// Posting has no idempotency key, so after a failure `is_it` is used to see whether the comment arrived anyway.
    pub fn post(
        &self,
        turn: TurnToPost,
        body: &str,
        is_it: impl Fn(&Comment) -> bool,
    ) -> Result<Address> {
        if body.chars().count() > MAX_BODY_CHARS {
            let message = "that is longer than GitHub allows a comment to be";
            return Err(Error::new(Code::TooLarge, message, "Shorten it."));
        }
        let endpoint = format!("{}/comments", self.address.endpoint());
        let reply = self.call(
            &["-X", "POST", &endpoint, "--input", "-"],
            Some(turn.holding(&json!({"body": body}))?),
        );
        failpoint::point("comment posted");
        let confirmed = reply
            .as_ref()
            .ok()
            .and_then(|reply| reply.first()?["id"].as_u64());
        let arrived = || Some(self.comments().ok()?.into_iter().rfind(&is_it)?.id);
        let Some(id) = confirmed.or_else(arrived) else {
            let hint = "Send it again; it will not be posted twice.";
            let unconfirmed = Error::new(Code::Github, "GitHub did not confirm the comment", hint);
            return Err(reply.err().unwrap_or(unconfirmed));
        };
        Ok(Address {
            comment: Some(id),
            ..self.address.clone()
        })
    }

    fn call(&self, arguments: &[&str], input: Option<File>) -> Result<Vec<Value>> {
        let mut gh = gh_command(&self.gh);
        gh.args(["api", "--hostname", &self.address.host])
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
        let issue = self.address.short();
        let lower = said.to_lowercase();
        let has_status = |status: &str| lower.contains(&format!("http {status}"));
        let (code, what, hint) = if exit == Some(4) || has_status("401") {
            (
                Code::NotLoggedIn,
                format!("gh is not logged in to {}", self.address.host),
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
                format!("{issue} is locked"),
                "Unlock it, or tell the agent directly.",
            )
        } else if has_status("410") {
            (
                Code::Deleted,
                format!("{issue} has been deleted"),
                "Tell the agent directly.",
            )
        } else if has_status("404") {
            (
                Code::NotFound,
                format!("{issue} is missing, or private and not visible to your login"),
                "Check the address, and `gh auth status`.",
            )
        } else if has_status("4") {
            (
                Code::Github,
                format!("GitHub refused the request about {issue}"),
                "Check that your token may comment there.",
            )
        } else {
            (
                Code::Offline,
                format!("GitHub could not be reached about {issue}"),
                "Check the network, then try again; nothing is posted twice.",
            )
        };
        Error::new(code, format!("{what} ({said})"), hint)
    }
}

//! A pull request's diff, fetched once and never checked out.

use std::path::Path;
use std::time::Duration;

use super::frozen::{FrozenChange, FrozenFile};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::git::patch;
use crate::process::child::{self, ChildInput, Limits};
use crate::question::github::api::{find_gh, gh_command};
use crate::text;

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub fn fetch(cx: &Context, top: &Path, number: u64) -> Result<FrozenChange> {
    let failed = |why: String| {
        let message = format!(
            "pull request {number} could not be read: {}",
            text::one_line(&why)
        );
        let hint = format!("Try `gh pr diff {number}` in this repository. Nothing was reviewed.");
        Error::new(Code::Github, message, hint)
    };
    let mut gh = gh_command(&find_gh(cx)?);
    gh.args(["pr", "diff", &number.to_string(), "--color", "never"])
        .current_dir(top);
    let finished = child::watch(
        &mut gh,
        ChildInput::Bytes(b""),
        &Limits::within(TIME_LIMIT),
        &mut (),
    )
    .map_err(|failure| failed(format!("gh {failure}")))?;
    if !finished.status.success() {
        return Err(failed(finished.complaint()));
    }
    let files = patch::files_in(&finished.stdout)
        .map_err(|why| failed(format!("gh gave no whole diff ({why})")))?;
    Ok(FrozenChange {
        title: format!("pull request {number}"),
        base: None,
        commit: None,
        files: files.into_iter().map(FrozenFile::from).collect(),
    })
}

//! Changing `questions.md` on `origin/main`, with the repository's own editor, in a worktree that is thrown away.
//!
//! The person's checkout is shared with agents and is often dirty, so it is never touched.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::entries::{self, QuestionEntry};
use super::worktree::Worktree;
use super::{FILE, MAIN};
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file;
use crate::git::{self, Repo};
use crate::process::child::{self, Finished};
use crate::text;
use crate::text::DisplayText;

pub const EDITOR: &str = "scripts/questions_edit.py";
pub const CHECKER: &str = "scripts/lifecycle.py";
const TRIES: usize = 4;

pub fn fetch(project: &Path) -> Result<()> {
    let arguments = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",
        "origin",
        "+refs/heads/main:refs/remotes/origin/main",
    ];
    git::require(project, &arguments)
        .map(drop)
        .map_err(|error| Error {
            hint: "Check the network, and that `git fetch` needs no password.".into(),
            ..error
        })
}

pub fn entry_on_main(project: &Path, id: &str) -> Option<QuestionEntry> {
    let text = DisplayText::decode(&Repo::open(project)?.file_at(MAIN, FILE)?);
    entries::parse(text.as_str())
        .into_iter()
        .find(|entry| entry.id == id)
}

/// Runs the editor with `arguments`, commits and pushes. `is_due` looks at the entry afresh before each try.
///
/// Returns remarks for the receipt.
pub fn push(
    cx: &Context,
    project: &Path,
    arguments: &[String],
    is_due: impl Fn() -> Result<bool>,
) -> Result<Vec<String>> {
    let _lock = cx.lock(LockKey::Worktree { project })?;
    for attempt in 0..TRIES {
        if attempt > 0 {
            fetch(project)?;
        }
        if !is_due()? {
            return Ok(Vec::new());
        }
        let worktree = Worktree::add(cx, project)?;
        let mut remarks = edit_and_commit(cx, &worktree.dir, arguments)?;
        failpoint::point("committed");
        // A rejected push is the lock: main has moved, so the edit is made again on top of it, never rebased.
        if try_to_push(&worktree.dir)? == Push::Landed {
            let _ = fetch(project);
            remarks.extend(checker_findings(&worktree.dir));
            return Ok(remarks);
        }
    }

    let message = format!("the push was rejected {TRIES} times because main kept moving");
    Err(Error::new(
        Code::PushRejected,
        message,
        "Send it again in a moment.",
    ))
}

#[derive(PartialEq)]
enum Push {
    Landed,
    MainHasMoved,
}

fn try_to_push(dir: &Path) -> Result<Push> {
    let pushed = git::run(
        dir,
        &["push", "--porcelain", "origin", "HEAD:refs/heads/main"],
    )?;
    failpoint::point("pushed");
    if pushed.status.success() {
        return Ok(Push::Landed);
    }
    // A race that is lost at the server is told in other words than one that is lost before the push.
    let said = format!("{} {}", pushed.text(), pushed.stderr);
    if ["[rejected]", "cannot lock ref", "incorrect old value"]
        .iter()
        .any(|words| said.contains(words))
    {
        return Ok(Push::MainHasMoved);
    }
    let message = format!(
        "the push to main was refused: {} {}",
        text::one_line(&pushed.text()),
        pushed.complaint()
    );
    let hint = "A branch rule, a hook or the network stopped it. Mend that, then send again.";
    Err(Error::new(Code::PushRejected, message, hint))
}

/// What the repository's checker has against the inbox.
fn checker_findings(dir: &Path) -> Vec<String> {
    match python(dir, CHECKER, &["check".into()]) {
        Ok(checked) if !checked.status.success() => checked
            .text()
            .lines()
            .filter(|line| line.contains(FILE))
            .map(String::from)
            .collect(),
        _ => Vec::new(),
    }
}

fn edit_and_commit(cx: &Context, dir: &Path, arguments: &[String]) -> Result<Vec<String>> {
    // The confirmation named these files, and not what a link in their place leads to.
    for name in [FILE, EDITOR] {
        file::require_inside(git::top(dir).unwrap_or(dir), &dir.join(name))?;
    }
    let edited = python(dir, EDITOR, arguments)?;
    if !edited.status.success() {
        let message = format!("{EDITOR} refused: {}", edited.complaint());
        let hint = "Nothing was pushed.";
        return Err(Error::new(Code::ScriptFailed, message, hint));
    }
    let output = edited.text();
    let prompt = output
        .lines()
        .find_map(|line| line.strip_prefix("prompt: "))
        .map(str::trim);
    for name in [FILE].into_iter().chain(prompt) {
        git::require(
            dir,
            &[
                "--literal-pathspecs",
                "add",
                "--",
                &git::from_top(dir, name),
            ],
        )?;
    }
    let name = format!("user.name={}", cx.user);
    let email = "user.email=ca-tui@localhost";
    let has_identity = Repo::open(dir).is_some_and(|repo| repo.has_identity());
    let identity = if has_identity {
        vec![]
    } else {
        vec!["-c", &name, "-c", email]
    };
    let subject = format!("questions: {}", arguments[..2].join(" "));
    git::require(
        dir,
        &[&identity[..], &["commit", "--quiet", "-m", &subject]].concat(),
    )?;
    let is_orphaned = prompt.is_none() && arguments[0] == "answer";
    let remarks = [
        (
            is_orphaned,
            "The task's prompt file is gone, so nothing will resume.",
        ),
        (
            !has_identity,
            "git does not know who you are, so the commit is by ca-tui@localhost.",
        ),
    ];
    Ok(remarks
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, remark)| (*remark).to_owned())
        .collect())
}

fn python(dir: &Path, script: &str, arguments: &[String]) -> Result<Finished> {
    let failed = |why: String| {
        let message = format!("{script} {why}");
        let hint = "Nothing was pushed. Mend that, then send again.";
        Error::new(Code::ScriptFailed, message, hint)
    };
    let mut command = Command::new(
        child::find_program("python3").ok_or_else(|| failed("needs python3 on the PATH".into()))?,
    );
    command
        .arg(script)
        .args(arguments)
        .current_dir(dir)
        .env("PYTHONDONTWRITEBYTECODE", "1");
    child::run(&mut command, Duration::from_secs(60)).map_err(|failure| failed(failure.to_string()))
}

//! Changing `questions.md` on `origin/main`, with the repository's own editor, in a worktree that is thrown away.
//!
//! The person's checkout is shared with agents and is often dirty, so it is never touched.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::entries::{self, Entry};
use super::{FILE, MAIN};
use crate::system::child::{self, Finished};
use crate::system::git::{self, Repo};
use crate::system::{Code, Context, Error, Result, fault, file, text};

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
    git::require(project, &arguments).map(drop).map_err(|error| Error {
        hint: "Check the network, and that `git fetch` needs no password.".into(),
        ..error
    })
}

pub fn entry_on_main(project: &Path, id: &str) -> Option<Entry> {
    let text = text::decode(&Repo::open(project)?.file_at(MAIN, FILE)?);
    entries::parse(&text).into_iter().find(|entry| entry.id == id)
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
    let _lock = cx.lock(&format!("worktree {}", project.display()))?;
    for attempt in 0..TRIES {
        if attempt > 0 {
            fetch(project)?;
        }
        if !is_due()? {
            return Ok(Vec::new());
        }
        let worktree = Worktree::add(cx, project)?;
        let mut remarks = edit_and_commit(cx, &worktree.dir, arguments)?;
        fault::point("committed");
        let pushed = git::run(&worktree.dir, &["push", "--porcelain", "origin", "HEAD:refs/heads/main"])?;
        fault::point("pushed");
        // The rejected push is the lock: main has moved, so the edit is made again on top of it, never rebased.
        if !pushed.status.success() && !pushed.text().contains("[rejected]") {
            let message = format!(
                "the push to main was refused: {} {}",
                text::one_line(&pushed.text()),
                pushed.complaint()
            );
            return Err(Error::new(
                Code::PushRejected,
                message,
                "A branch rule, a hook or the network stopped it. Mend that, then send again.",
            ));
        } else if pushed.status.success() {
            let _ = fetch(project);
            let findings = python(&worktree.dir, CHECKER, &["check".into()])
                .ok()
                .filter(|checked| !checked.status.success());
            remarks.extend(findings.iter().flat_map(|checked| {
                checked
                    .text()
                    .lines()
                    .filter(|line| line.contains(FILE))
                    .map(String::from)
                    .collect::<Vec<_>>()
            }));
            return Ok(remarks);
        }
    }
    Err(Error::new(
        Code::PushRejected,
        format!("the push was rejected {TRIES} times because main kept moving"),
        "Send it again in a moment.",
    ))
}

fn edit_and_commit(cx: &Context, dir: &Path, arguments: &[String]) -> Result<Vec<String>> {
    let edited = python(dir, EDITOR, arguments)?;
    if !edited.status.success() {
        return Err(Error::new(
            Code::ScriptFailed,
            format!("{EDITOR} refused: {}", edited.complaint()),
            "Nothing was pushed.",
        ));
    }
    let output = edited.text();
    let prompt = output.lines().find_map(|line| line.strip_prefix("prompt: ")).map(str::trim);
    let paths: Vec<_> = [FILE].into_iter().chain(prompt).collect();
    git::require(dir, &[&["--literal-pathspecs", "add", "--"], &paths[..]].concat())?;
    let (name, email) = (format!("user.name={}", cx.user), "user.email=ca-tui@localhost");
    let identity = if Repo::open(dir).and_then(|repo| repo.email()).is_some() {
        vec![]
    } else {
        vec!["-c", &name, "-c", email]
    };
    let subject = format!("questions: {}", arguments[..2].join(" "));
    git::require(dir, &[&identity[..], &["commit", "--quiet", "-m", &subject]].concat())?;
    let is_orphaned = prompt.is_none() && arguments[0] == "answer";
    Ok(Vec::from_iter(
        is_orphaned.then(|| "The task's prompt file is gone, so nothing will resume.".to_owned()),
    ))
}

fn python(dir: &Path, script: &str, arguments: &[String]) -> Result<Finished> {
    let failed = |why: String| {
        Error::new(
            Code::ScriptFailed,
            format!("{script} {why}"),
            "Nothing was pushed. Mend that, then send again.",
        )
    };
    let mut command = Command::new(
        child::find_program("python3").ok_or_else(|| failed("needs python3 on the PATH".into()))?,
    );
    command.arg(script).args(arguments).current_dir(dir).env("PYTHONDONTWRITEBYTECODE", "1");
    child::run(&mut command, b"", Duration::from_secs(60)).map_err(|failure| failed(failure.words()))
}

struct Worktree<'a> {
    project: &'a Path,
    top: PathBuf,
    /// The project's own folder within it.
    dir: PathBuf,
}

impl<'a> Worktree<'a> {
    /// Always in the same place, so that what a crash left is cleared by the next try.
    fn add(cx: &Context, project: &'a Path) -> Result<Self> {
        let top = cx.state_dir.join("worktrees").join(text::fingerprint(&[&project.to_string_lossy()]));
        let worktree = Self {
            project,
            dir: top.join(git::require(project, &["rev-parse", "--show-prefix"])?.text().trim()),
            top,
        };
        worktree.remove();
        file::create_private_parent(&worktree.top)?;
        git::require(
            project,
            &["worktree", "add", "--quiet", "--force", "--detach", &worktree.top.to_string_lossy(), MAIN],
        )?;
        Ok(worktree)
    }

    fn remove(&self) {
        if self.top.exists() {
            let _ = git::run(self.project, &["worktree", "remove", "--force", &self.top.to_string_lossy()]);
            let _ = fs::remove_dir_all(&self.top);
        }
    }
}

impl Drop for Worktree<'_> {
    fn drop(&mut self) {
        self.remove();
    }
}

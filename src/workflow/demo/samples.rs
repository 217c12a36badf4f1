//! The demo's project: some code with a history of reports, parked questions, and a memory checkpoint to review.

use std::fs;
use std::path::Path;

use jiff::SignedDuration;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::core::Context;
use crate::error::{Error, Result};
use crate::file;
use crate::git;
use crate::memory::propose;
use crate::question::QuestionKind;
use crate::question::sources::local::{Asked, ask};
use crate::report::Anchors;
use crate::report::export::checkpoint::{self, UnitResult};

macro_rules! samples {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../demo/project/", $name)))),*] };
}

const FILES: &[(&str, &str)] = samples![
    "docs/seat-holds.md",
    "migrations/0007_sales.sql",
    "src/checkout.rs",
    "src/door_list.rs",
    "src/refunds.rs",
    "src/session.rs",
    "src/waitlist.rs",
    "active.md",
    ".codearbiter/open-questions.md",
    ".codearbiter/open-tasks.md",
    ".codearbiter/overrides.log",
    "orchestrator/IDENTITY.md",
    "orchestrator/LOG.md",
    "orchestrator/memory/MEMORY.md",
    "orchestrator/memory/feedback_no_deploys_during_sales.md",
    "orchestrator/memory/feedback_prices_in_cents.md",
    "orchestrator/memory/reference_gateway_sandbox.md",
    "orchestrator/transcripts/refunds.jsonl",
];
/// Under its real name it would make a package of its folder, which Cargo would then leave out of ours.
const MANIFEST: &str = include_str!("../../../demo/project/manifest.toml");
const HISTORY: &str = include_str!("../../../demo/history.json");

pub fn create(cx: &Context, project: &Path) -> Result<()> {
    let today = cx.now().strftime("%Y-%m-%d").to_string();
    for (name, content) in FILES {
        write(&project.join(name), &content.replace("TODAY", &today))?;
    }
    write(&project.join("Cargo.toml"), MANIFEST)?;
    reports(cx, project)?;
    super::changes::make(cx, project)?;
    for asked in questions() {
        ask::plan(
            cx,
            project,
            ask::AskRequest {
                asked,
                ..ask::AskRequest::default()
            },
        )?
        .apply(cx)?;
    }
    let draft = parse(&parse::<Value>(super::agent::SCRIPT)?["memory"]["reply"].to_string())?;
    propose::plan(cx, project, draft, None)?.apply(cx).map(drop)
}

fn reports(cx: &Context, project: &Path) -> Result<()> {
    let commits = [
        (15, "Sell tickets online"),
        (8, "Keep the first review"),
        (1, "Keep the second review"),
    ];
    for ((days_ago, message), results) in commits
        .into_iter()
        .zip(parse::<Vec<Vec<UnitResult>>>(HISTORY)?)
    {
        let at = cx.now() - SignedDuration::from_hours(24 * days_ago);
        let commit = git::commit_everything_at(project, message, at)?;
        let anchors = Anchors {
            source_commit: Some(commit),
            recorded_at: Some(at),
            worktree_dirty: Some(false),
        };
        let date = cx.zone.to_datetime(at).date();
        checkpoint::publish(
            project,
            date,
            &checkpoint::render("Checkpoint", &anchors, date, &[], &results),
        )?;
    }
    Ok(())
}

fn questions() -> [Asked; 2] {
    let choice = Asked {
        task: "refund-window".into(),
        text:
            "How late may a buyer cancel?\nRefunds are built and tested. Only the cut-off is left, at src/refunds.rs:17."
                .into(),
        options: [
            "24 hours before: time to resell the seat",
            "Until the doors open: kinder, but seats will go empty",
        ]
        .map(Into::into)
        .into(),
        recommendation: Some(
            "24 hours, since most seats that come back later than that stay unsold.".into(),
        ),
        ..Asked::default()
    };
    let text =
        "May I push gift vouchers and open a pull request?\nThe tests pass, and no table changes."
            .into();
    [
        choice,
        Asked {
            task: "vouchers".into(),
            kind: QuestionKind::SignOff,
            text,
            ..Asked::default()
        },
    ]
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|cause| Error::io("read", "the demo's samples".as_ref(), cause))
}

pub fn write(path: &Path, content: &str) -> Result<()> {
    path.parent().map_or(Ok(()), file::create_dir)?;
    fs::write(path, content).map_err(|cause| Error::io("write", path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::{Distance, Repo};

    fn created() -> (tempfile::TempDir, std::path::PathBuf) {
        let home = tempfile::tempdir().unwrap();
        let cx = Context {
            clock: || "2020-01-20T09:02:00Z".parse().unwrap(),
            ..Context::at_home(home.path())
        };
        let project = cx.home.join("boxoffice");
        create(&cx, &project).unwrap();
        (home, project)
    }

    #[test]
    fn the_sign_off_has_the_same_branch_and_unfinished_work_every_time() {
        let [(_first, project), (_second, twin)] = [created(), created()];
        let repo = Repo::open(&project).unwrap();
        assert_eq!(repo.branch().unwrap(), "gift-vouchers");
        assert_eq!(repo.distance("main"), Some(Distance::Behind(3)));
        let unfinished = ["src/vouchers.rs", "tests/vouchers.rs"];
        assert_eq!(
            repo.dirty_paths().unwrap(),
            unfinished.map(|name| project.join(name))
        );
        assert_eq!(
            repo.commit("HEAD"),
            Repo::open(&twin).unwrap().commit("HEAD")
        );
    }

    #[test]
    fn the_newest_report_cites_lines_that_have_met_every_fate() {
        let (_home, project) = created();
        let repo = Repo::open(&project).unwrap();
        let fate = |finding: &Value| {
            let path = finding["location"]["path"].as_str().unwrap();
            let index = finding["location"]["line"].as_u64().unwrap() as usize - 1;
            let then = String::from_utf8(repo.file_at("main~3", path).unwrap()).unwrap();
            let cited = then.lines().nth(index).unwrap();
            let Ok(now) = fs::read_to_string(project.join(path)) else {
                return "gone";
            };
            match now.lines().position(|line| line == cited) {
                Some(found) if found == index => "unchanged",
                Some(_) => "moved",
                None => "changed",
            }
        };
        let history: Vec<Vec<Value>> = parse(HISTORY).unwrap();
        let findings = history[2]
            .iter()
            .flat_map(|unit| unit["findings"].as_array().unwrap());
        let fates: Vec<_> = findings.map(fate).collect();
        assert_eq!(fates[..4], ["unchanged", "changed", "gone", "moved"]);
    }
}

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
    "src/checkout.rs",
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
const HISTORY: &str = include_str!("../../../demo/history.json");

pub fn create(cx: &Context, project: &Path) -> Result<()> {
    let today = cx.now().strftime("%Y-%m-%d").to_string();
    for (name, content) in FILES {
        write(&project.join(name), &content.replace("TODAY", &today))?;
    }
    reports(cx, project)?;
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

/// The last commit changes a file that the newest report has findings in, which makes them stale.
fn reports(cx: &Context, project: &Path) -> Result<()> {
    for (days_ago, results) in [15, 8, 1]
        .into_iter()
        .zip(parse::<Vec<Vec<UnitResult>>>(HISTORY)?)
    {
        let commit = git::commit_everything(project, "Sell tickets")?;
        let at = cx.now() - SignedDuration::from_hours(24 * days_ago);
        let anchors = Anchors {
            source_commit: Some(commit),
            recorded_at: Some(at),
            worktree_dirty: Some(false),
        };
        let date = cx.zone.to_datetime(at).date();
        checkpoint::publish(
            project,
            date,
            &checkpoint::render(&anchors, date, &[], &results),
        )?;
    }
    let waitlist = project.join("src/waitlist.rs");
    write(
        &waitlist,
        &file::read_text(&waitlist)?
            .unwrap_or_default()
            .as_str()
            .replace("ORDER BY joined", "ORDER BY joined, id"),
    )?;
    git::commit_everything(project, "Break ties on the waiting list").map(drop)
}

fn questions() -> [Asked; 2] {
    let choice = Asked {
        task: "refund-window".into(),
        text:
            "How late may a buyer cancel?\nRefunds are built and tested. Only the cut-off is left."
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

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|cause| Error::io("read", "the demo's samples".as_ref(), cause))
}

pub fn write(path: &Path, content: &str) -> Result<()> {
    path.parent().map_or(Ok(()), file::create_dir)?;
    fs::write(path, content).map_err(|cause| Error::io("write", path, cause))
}

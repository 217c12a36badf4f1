//! `ca-tui status` and `ca-tui doctor`.

use std::process::ExitCode;

use jiff::Timestamp;
use serde::Serialize;

use super::output::{BAD, Cell, GOOD, Output, PLAIN, STRONG, WARNING, cell};
use crate::core::Context;
use crate::error::Result;
use crate::text::{self, phrase};
use crate::workflow::doctor;
use crate::workflow::inbox::{self, InboxItem, InboxJson};
use crate::workflow::snapshot::Snapshot;

pub fn status(cx: &Context, out: &Output, as_line: bool) -> Result<()> {
    let Snapshot {
        inbox: items,
        problems,
        ..
    } = if as_line && !out.json {
        Snapshot::survey_quickly(cx)?
    } else {
        Snapshot::survey(cx, 0)?
    };
    let as_json = || InboxJson::new(&items, &problems);
    if as_line {
        return out.show(as_json, |page| page.line(line(&items, &problems)));
    }
    out.show(as_json, |page| {
        page.table(0, items.iter().map(|item| row(item, cx.now())));
        for problem in &problems {
            page.styled(BAD, problem);
        }
        if items.is_empty() && problems.is_empty() {
            page.line("Nothing is waiting for you.");
        }
    })
}

/// Only our own words go in, since tmux and prompts interpret what they are given.
fn line(items: &[InboxItem], problems: &[String]) -> String {
    let mut parts = vec![inbox::summary(items)];
    if !problems.is_empty() {
        parts.push(phrase::count(problems.len(), "problem"));
    }
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}

fn row(item: &InboxItem, now: Timestamp) -> Vec<Cell> {
    let age = match item.snoozed_until {
        Some(_) => "snoozed".into(),
        None => item
            .since
            .map(|since| phrase::age(since, now))
            .unwrap_or_default(),
    };
    vec![
        (
            if item.counts() { WARNING } else { PLAIN },
            item.kind.word().into(),
        ),
        cell(&item.project),
        (STRONG, item.title.clone()),
        cell(age),
        cell(text::shorten(&item.detail, 90)),
    ]
}

#[derive(Serialize)]
struct DoctorJson<'a> {
    ok: bool,
    checks: &'a [doctor::Diagnosis],
}

pub fn doctor(
    cx: &Context,
    out: &Output,
    check_keys: fn(&Context) -> Result<()>,
) -> Result<ExitCode> {
    let checks = doctor::examine(cx, check_keys(cx));
    let is_usable = checks.iter().all(|check| check.ok || !check.required);
    let rows = checks.iter().flat_map(|check| {
        let mark = if check.ok {
            (GOOD, "ok")
        } else if check.required {
            (BAD, "broken")
        } else {
            (WARNING, "missing")
        };
        let remedy = check
            .remedy
            .iter()
            .map(|remedy| vec![cell(""), cell(""), cell(remedy)]);
        [vec![
            (STRONG, check.name.into()),
            (mark.0, mark.1.into()),
            cell(&check.found),
        ]]
        .into_iter()
        .chain(remedy)
    });
    out.show(
        || DoctorJson {
            ok: is_usable,
            checks: &checks,
        },
        |page| page.table(0, rows),
    )?;
    Ok(u8::from(!is_usable).into())
}

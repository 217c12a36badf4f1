//! `ca-tui status` and `ca-tui doctor`.

use std::process::ExitCode;

use serde_json::json;

use super::output::{BAD, GOOD, Output, PLAIN, STRONG, WARNING, cell};
use crate::system::{Context, Result, text, words};
use crate::workflow::world::World;
use crate::workflow::{doctor, inbox};

pub fn status(cx: &Context, out: &Output, as_line: bool) -> Result<()> {
    let World { inbox: items, problems, .. } = World::survey(cx, 1)?;
    out.show(
        || inbox::json(&items, &problems),
        |page| {
            if as_line {
                // Only our own words go in, since tmux and prompts interpret what they are given.
                let parts = [
                    inbox::summary(&items),
                    if problems.is_empty() { String::new() } else { words::count(problems.len(), "problem") },
                ];
                return page
                    .line(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "));
            }
            page.table(
                0,
                items.iter().map(|item| {
                    let age = item
                        .snoozed_until
                        .map(|_| "snoozed".into())
                        .or_else(|| item.since.map(|since| words::age(since, cx.now())));
                    let kind = (if item.counts() { WARNING } else { PLAIN }, item.kind.into());
                    vec![
                        kind,
                        cell(&item.project),
                        (STRONG, item.title.clone()),
                        cell(age.unwrap_or_default()),
                        cell(text::shorten(&item.detail, 90)),
                    ]
                }),
            );
            problems.iter().for_each(|problem| page.styled(BAD, problem));
            if items.is_empty() && problems.is_empty() {
                page.line("Nothing is waiting for you.");
            }
        },
    )
}

pub fn doctor(cx: &Context, out: &Output, check_keys: fn(&Context) -> Result<()>) -> Result<ExitCode> {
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
        let remedy = check.remedy.iter().map(|remedy| vec![cell(""), cell(""), cell(remedy)]);
        [vec![(STRONG, check.name.into()), (mark.0, mark.1.into()), cell(&check.found)]]
            .into_iter()
            .chain(remedy)
    });
    out.show(|| json!({"ok": is_usable, "checks": checks}), |page| page.table(0, rows))?;
    Ok(u8::from(!is_usable).into())
}

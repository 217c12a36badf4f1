//! What `ca-tui review` prints.

use serde::Serialize;

use crate::cli::output::{BAD, Cell, GOOD, Output, PLAIN, Page, STRONG, WARNING, cell};
use crate::core::Context;
use crate::error::Result;
use crate::review::ReviewAction;
use crate::review::json::{Detail, ReviewJson};
use crate::review::native::merge::{self};
use crate::review::recovery;
use crate::review::{Dimension, DimensionState, Estimate, Review, ReviewIndex, overlap};
use crate::text::merge::Conflict;
use crate::text::phrase;

#[derive(Serialize)]
struct ReviewListJson<'a> {
    reviews: Vec<ReviewJson<'a>>,
    problems: &'a [String],
}

pub fn list(cx: &Context, out: &Output) -> Result<()> {
    let index = recovery::recovered(cx, ReviewIndex::survey(cx)?);
    let reviews = index.reviews();
    let problems = Vec::from_iter(index.gaps().map(|gap| gap.to_string()));
    let as_json = || ReviewListJson {
        problems: &problems,
        reviews: reviews
            .iter()
            .map(|review| ReviewJson::new(review, Detail::Counts))
            .collect(),
    };
    out.show(as_json, |page| {
        for review in reviews {
            headline(page, review);
            page.table(2, review.dimensions.iter().map(dimension_row));
        }
        for problem in &problems {
            page.styled(BAD, problem);
        }
        if reviews.is_empty() && problems.is_empty() {
            let roots = phrase::list(cx.review_roots.iter().map(|root| cx.abbreviate(root)));
            page.line(format!("No reviews in {roots}."));
        }
    })
}

#[derive(Serialize)]
struct ConflictsJson<'a> {
    conflicts: Vec<ConflictJson<'a>>,
}

#[derive(Serialize)]
struct ConflictJson<'a> {
    hunk: usize,
    line: usize,
    base: &'a str,
    sides: Vec<SideJson<'a>>,
}

#[derive(Serialize)]
struct SideJson<'a> {
    side: &'a str,
    text: &'a str,
}

impl<'a> ConflictJson<'a> {
    fn new(hunk: usize, conflict: &'a Conflict) -> Self {
        let sides = conflict
            .sides
            .iter()
            .map(|(side, text)| SideJson { side, text });
        Self {
            hunk,
            line: conflict.line,
            base: &conflict.base,
            sides: sides.collect(),
        }
    }
}

pub fn conflicts(cx: &Context, out: &Output, review: &Review) -> Result<()> {
    let conflicts = merge::open_conflicts(cx, review)?;
    let numbered = || (1..).zip(&conflicts);
    out.show(
        || ConflictsJson {
            conflicts: numbered()
                .map(|(hunk, conflict)| ConflictJson::new(hunk, conflict))
                .collect(),
        },
        |page| {
            for (hunk, conflict) in numbered() {
                page.heading(format!("Conflict {hunk}, at line {}", conflict.line));
                for (side, text) in [("before".into(), conflict.base.clone())]
                    .iter()
                    .chain(&conflict.sides)
                {
                    page.styled(WARNING, format!("  {side}:"));
                    for line in text.lines() {
                        page.line(format!("    {line}"));
                    }
                }
            }
            if conflicts.is_empty() {
                page.line("No conflict is open.");
            }
        },
    )
}

fn headline(page: &mut Page, review: &Review) {
    let degree = review
        .degree
        .map_or("degree unknown", |degree| degree.name());
    page.heading(format!(
        "{}  {degree}, {}, {}",
        review.id,
        review.standing(),
        review.usage()
    ));
}

fn dimension_row(dimension: &Dimension) -> Vec<Cell> {
    let style = match dimension.state {
        DimensionState::Done => GOOD,
        state if state.is_broken() => BAD,
        _ => PLAIN,
    };
    let unseen =
        (dimension.is_live() && dimension.process.is_none()).then_some("process not visible");
    vec![
        cell(&dimension.name),
        (style, dimension.outcome()),
        cell(phrase::count(dimension.counts().total, "finding")),
        cell(dimension.usage().to_string()),
        cell(dimension.reason().or(unseen).unwrap_or_default()),
        (WARNING, dimension.problems.join("; ")),
    ]
}

pub fn show(page: &mut Page, review: &Review) {
    headline(page, review);
    if let Some(why) = &review.decided_elsewhere {
        page.styled(WARNING, why);
    }
    for need in &review.needs {
        page.styled(WARNING, format!("Waiting for you: {}.", need.words(review)));
    }
    for missed in review.missed_notes() {
        page.styled(WARNING, missed.to_string());
    }
    if review.allows(ReviewAction::DecideGate) {
        page.line(format!(
            "Estimate for cross-cutting: {}.",
            Estimate::words(review.estimate.as_ref())
        ));
    }
    for group in &overlap::find(review) {
        page.line(format!(
            "Raised independently: {}",
            overlap::words(review, group)
        ));
    }
    for dimension in &review.dimensions {
        page.heading(format!(
            "{}  {}, {}",
            dimension.name,
            dimension.outcome(),
            dimension.usage()
        ));
        for warning in dimension.warnings() {
            page.styled(WARNING, format!("  {warning}"));
        }
        let rows = dimension.findings.list.iter().map(|finding| {
            vec![
                cell(&finding.id),
                (STRONG, finding.label().into()),
                cell(dimension.standing_of(finding)),
                cell(&finding.title),
            ]
        });
        page.table(2, rows);
    }
}

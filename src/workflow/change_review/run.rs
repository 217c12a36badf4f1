//! A change's review from its first call to its report.

use std::collections::HashSet;
use std::sync::Mutex;

use super::frozen::FrozenChange;
use super::json::ChangeReviewJson;
use super::kept::KeptCalls;
use super::panel::CORRECTNESS;
use super::parts::Piece;
use super::plan::some_of;
use super::reviewed::ReviewedChange;
use super::saved::{ReviewFolder, ReviewState, ReviewedFile};
use crate::agent::Agent;
use crate::core::{Context, Receipt};
use crate::error::Result;
use crate::file;
use crate::mutex::locked;
use crate::process::ProcessId;
use crate::report::Anchors;
use crate::report::export::checkpoint::{self, UnitEnding, UnitResult};
use crate::run::{RunEvent, Tone, Usage};
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};
use crate::workflow::sweep::{self, Reviewers, SweepCost, SweepProgress};

pub const ACTION: &str = "changes review";
const LISTED_FILES: usize = 300;

pub struct Prepared {
    pub folder: ReviewFolder,
    pub change: FrozenChange,
    pub assignments: Vec<Assignment>,
    pub kept: KeptCalls,
    pub budget: Option<f64>,
}

/// One reviewer's work.
pub struct Assignment {
    pub unit: &'static str,
    pub paths: Vec<String>,
    /// What it said earlier of the files that have not changed since.
    pub carried: Vec<UnitResult>,
    /// One for each call.
    pub parts: Vec<Vec<Piece>>,
}

struct Run<'a> {
    reviewers: Reviewers<'a>,
    folder: &'a ReviewFolder,
    change: &'a FrozenChange,
    state: Mutex<ReviewState>,
    kept: Mutex<KeptCalls>,
}

pub fn review(
    cx: &Context,
    prepared: Prepared,
    progress: SweepProgress,
) -> Result<Receipt<ChangeReviewJson>> {
    let Prepared {
        folder,
        change,
        assignments,
        kept,
        budget,
    } = prepared;
    let agent = Agent::configured(cx)?;
    let state = first_state(&change, &assignments);
    folder.begin(cx, &state)?;
    let intent = Intent::new(
        ACTION,
        folder.checkout.to_string_lossy(),
        format!("{} by {}", change.title, phrase::list(&state.units)),
    );
    let run = Run {
        reviewers: Reviewers {
            cx,
            agent: &agent,
            project: &folder.checkout,
            files: None,
            dir: &folder.dir,
            progress,
        },
        folder: &folder,
        change: &change,
        state: Mutex::new(state),
        kept: Mutex::new(kept),
    };
    journal::record(cx, intent, |entry| {
        // Those with nothing to pay for take no share of the budget.
        let (idle, paid): (Vec<_>, _) = assignments
            .iter()
            .partition(|assignment| assignment.parts.is_empty());
        for assignment in idle {
            run.carry_out(assignment, None);
        }
        sweep::share_out(paid, budget, |assignment, share| {
            run.carry_out(assignment, share)
        });
        let mut state = locked(&run.state).clone();
        let calls: usize = assignments
            .iter()
            .map(|assignment| assignment.parts.len())
            .sum();
        let dollars = state
            .usage
            .dollars
            .filter(|_| calls > 0 && state.results.iter().all(UnitResult::is_finished));
        entry.set_data(SweepCost {
            dollars_per_unit: dollars.map(|dollars| dollars / calls as f64),
        });
        conclude(cx, &folder, &change, &mut state)?;
        receipt(
            cx,
            state.results.clone(),
            &ReviewedChange::new(cx, &folder, state)?,
        )
    })
}

fn first_state(change: &FrozenChange, assignments: &[Assignment]) -> ReviewState {
    let files = change.files.iter().map(|file| ReviewedFile {
        path: file.path.clone(),
        identity: file.identity.clone(),
        seen_by: Vec::new(),
        withheld: file.patch.as_ref().err().cloned(),
    });
    ReviewState {
        process: ProcessId::of(std::process::id()),
        title: change.title.clone(),
        base: change.base.clone(),
        units: assignments
            .iter()
            .map(|assignment| assignment.unit.into())
            .collect(),
        files: files.collect(),
        ..ReviewState::default()
    }
}

impl Run<'_> {
    /// It stops at the first part that fails, since what failed that one would likely be paid for again.
    fn carry_out(&self, assignment: &Assignment, budget: Option<f64>) -> Usage {
        let Assignment { unit, parts, .. } = assignment;
        let (mut usage, mut results) = (Usage::default(), assignment.carried.clone());
        let mut unfinished = &parts[..];
        if !results.is_empty() {
            self.reviewers.say(
                unit,
                RunEvent::remark(
                    Tone::Plain,
                    "carried over what it said of the unchanged files".to_owned(),
                ),
            );
        }
        while let Some((part, later)) = unfinished.split_first() {
            if parts.len() > 1 {
                self.reviewers.say(
                    unit,
                    RunEvent::remark(
                        Tone::Plain,
                        format!("part {} of {}", parts.len() - later.len(), parts.len()),
                    ),
                );
            }
            let (used, result) = self.call(
                unit,
                part,
                budget.map(|budget| budget - usage.dollars.unwrap_or(0.0)),
            );
            usage.add(used);
            let is_finished = result.is_finished();
            results.push(result);
            if !is_finished {
                break;
            }
            unfinished = later;
        }
        let mut seen: HashSet<_> = assignment.paths.iter().collect();
        for piece in unfinished.iter().flatten() {
            seen.remove(&piece.name.path);
        }
        let mut state = locked(&self.state);
        for file in state
            .files
            .iter_mut()
            .filter(|file| seen.contains(&file.path))
        {
            file.seen_by.push((*unit).into());
        }
        state.usage.add(usage);
        state.results.push(joined(unit, results));
        self.mention_failure(unit, self.folder.save(&state));
        usage
    }

    fn call(&self, unit: &str, part: &[Piece], budget: Option<f64>) -> (Usage, UnitResult) {
        let refused = || UnitEnding::Errored("it was refused".into());
        if self.folder.is_refused(unit) {
            return (Usage::default(), UnitResult::new(unit, refused()));
        }
        let (usage, mut result) = self.reviewers.review(unit, self.prompt(unit, part), budget);
        if result.is_finished() {
            let mut kept = locked(&self.kept);
            kept.keep(part, &result);
            self.mention_failure(unit, self.folder.save_calls(&kept));
        } else if self.folder.is_refused(unit) {
            result.ending = refused();
        }
        (usage, result)
    }

    /// A result that cannot be kept against a crash still goes into the report.
    fn mention_failure(&self, unit: &str, saved: Result<()>) {
        if let Err(error) = saved {
            self.reviewers.say(
                unit,
                RunEvent::Warning {
                    text: error.message.into(),
                },
            );
        }
    }

    fn prompt(&self, unit: &str, part: &[Piece]) -> Result<String> {
        let FrozenChange {
            title,
            commit,
            files,
            ..
        } = self.change;
        let checkout = match commit {
            Some(_) => "The files on disk hold it, but may have been edited since.",
            None => "The files on disk may not hold it.",
        };
        let paths = Vec::from_iter(files.iter().map(|file| &file.path));
        let slots = [
            ("subject", &*format!("The change is {title}. {checkout}")),
            ("files", &phrase::bullets(&paths, LISTED_FILES)),
            (
                "change",
                &part.iter().map(|piece| &*piece.text).collect::<String>(),
            ),
        ];
        sweep::prompt_for(
            self.reviewers.cx,
            &self.folder.checkout,
            unit,
            "change",
            &slots,
        )
    }
}

/// One result from those of a reviewer's calls. Only the last can be unfinished.
fn joined(unit: &str, results: Vec<UnitResult>) -> UnitResult {
    let mut whole = UnitResult::new(unit, UnitEnding::Done);
    let mut summaries = Vec::new();
    for result in results {
        whole.ending = result.ending;
        whole.completion_not_stated |= result.completion_not_stated;
        summaries.extend(Some(result.summary).filter(|summary| !summary.is_empty()));
        for finding in result.findings {
            if !whole.findings.contains(&finding) {
                whole.findings.push(finding);
            }
        }
    }
    UnitResult {
        summary: summaries.join(" "),
        ..whole
    }
}

fn conclude(
    cx: &Context,
    folder: &ReviewFolder,
    change: &FrozenChange,
    state: &mut ReviewState,
) -> Result<()> {
    state
        .results
        .sort_by_key(|result| state.units.iter().position(|unit| *unit == result.unit));
    // The whole change is the correctness reviewer's to answer for, so what was given to nobody counts against it.
    let withheld = state.files.iter().filter(|file| file.withheld.is_some());
    let gap = match Vec::from_iter(withheld.map(|file| file.path.as_str())) {
        _ if state.files.is_empty() => Some("there is no change to review".into()),
        paths if !paths.is_empty() => Some(format!("it could not be given {}", some_of(&paths))),
        _ => None,
    };
    let answerable = state
        .results
        .iter_mut()
        .find(|result| result.unit == CORRECTNESS && result.is_finished());
    if let Some((result, gap)) = answerable.zip(gap) {
        result.ending = UnitEnding::Errored(gap);
    }

    let findings = state.results.iter().flat_map(|result| &result.findings);
    let named: HashSet<_> = findings
        .filter_map(|finding| Some(&finding.location.as_ref()?.path))
        .collect();
    let with_findings = change
        .files
        .iter()
        .filter(|file| named.contains(&file.path));
    state.sources = with_findings
        .filter_map(|file| Some((file.path.clone(), file.source.as_ref()?.text().into())))
        .collect();

    let anchors = Anchors {
        source_commit: change.commit.clone(),
        recorded_at: Some(cx.now()),
        worktree_dirty: None,
    };
    let facts = [
        ("Change", change.title.clone()),
        ("Cost", state.usage.to_string()),
    ];
    let now = cx.zone.to_datetime(cx.now());
    let text = checkpoint::render(
        "Change review",
        &anchors,
        now.date(),
        &facts,
        &state.results,
    );
    let name = now.strftime("change-%Y-%m-%d-%H%M%S.md").to_string();
    file::replace_private(&folder.dir.join(&name), text::clean(&text).as_bytes())?;
    state.report = Some(name);
    folder.save(state)
}

fn receipt(
    cx: &Context,
    results: Vec<UnitResult>,
    review: &ReviewedChange,
) -> Result<Receipt<ChangeReviewJson>> {
    let details = review.report()?;
    let endings = results.iter().map(|result| {
        let findings = phrase::count(result.findings.len(), "finding");
        let reason = result.ending.reason().map_or(findings, text::one_line);
        format!("{}: {}, {reason}", result.unit, result.state())
    });
    let unseen = review.unseen().map(|file| {
        format!(
            "Not seen: {}. {}",
            file.path,
            file.withheld
                .as_deref()
                .unwrap_or("Its reviewers did not finish.")
        )
    });
    let findings = details.report.items().map(|finding| {
        let place = finding
            .location
            .iter()
            .map(|place| format!(" {place}"))
            .collect::<String>();
        format!(
            "{} {}{place} {}",
            finding.id,
            finding.severity.word(),
            finding.title
        )
    });
    let verdict = checkpoint::verdict(&results).word();
    Ok(
        Receipt::new(format!("{verdict}: {} ({})", review.title, review.usage))
            .notes(endings)
            .notes(unseen)
            .notes(
                details
                    .report
                    .unsure
                    .iter()
                    .map(|doubt| format!("Unsure: {doubt}")),
            )
            .notes(findings)
            .with(ChangeReviewJson::new(cx, review)?),
    )
}

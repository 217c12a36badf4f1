//! Starting our own runner, on a whole review or on its cross-cutting pass.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::command::LaunchCommand;
use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::TextFile;
use crate::git;
use crate::review::native::{NewWorkspace, RunSettings, merge, write};
use crate::review::workspace_info::{CROSSCUTTING, Degree, PRIMARY};
use crate::review::{Dimension, Review, ReviewIndex, ScanDepth};
use crate::run::usage;
use crate::state::journal::{self, Intent};
use crate::state::launch::Slot;
use crate::text::phrase;

const CONTEXT_TITLE: &str =
    "# Context\n\nWhat is written here reaches both agents with their next call.\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    pub spec: PathBuf,
    /// Where the agents work, if not in the project that holds the spec.
    pub source: Option<PathBuf>,
    pub degree: Degree,
    pub title: Option<String>,
    pub budget: Option<f64>,
}

#[derive(Serialize)]
pub struct ReviewStarted {
    id: String,
    workspaces: Vec<PathBuf>,
}

/// The most calls that `runs` dimensions can make, leaving out second tries.
pub fn most_calls(degree: Degree, runs: u32) -> u32 {
    runs * if degree == Degree::Light {
        1
    } else {
        2 * degree.round_cap()
    }
}

/// `agent` describes the agent that the runner will find.
pub fn start(cx: &Context, start: Start, agent: &str) -> Result<Plan<ReviewStarted>> {
    let spec = file::resolve(&start.spec);
    require_no_link_out(&start.spec)?;
    let text = TextFile::open_existing(&spec)?.text();
    if text.trim().is_empty() {
        let message = format!("{} is empty", spec.display());
        let hint = "Write the design first.";
        return Err(Error::new(Code::Empty, message, hint));
    }
    let index = ReviewIndex::survey(cx)?;
    require_unreviewed(&index, &spec)?;
    let given = cx
        .projects
        .iter()
        .map(PathBuf::as_path)
        .find(|project| spec.starts_with(project));
    let source = start
        .source
        .as_deref()
        .or(given)
        .or_else(|| spec.ancestors().find(|dir| dir.join(".git").exists()))
        .or(spec.parent())
        .unwrap_or(&spec)
        .to_owned();
    let title = slug(&start.title.unwrap_or_else(|| {
        spec.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }));
    let parent = cx
        .review_roots
        .first()
        .unwrap_or(&cx.home)
        .join(slug(&file::name(&source)));
    let preview = Preview::new(format!(
        "Review {} at {} degree",
        cx.abbreviate(&spec),
        start.degree.name()
    ))
    .step(format!(
        "Start {} as three detached processes, in {}.",
        phrase::list(PRIMARY),
        cx.abbreviate(&parent)
    ))
    .step(format!("Agent: {agent}, in {}.", cx.abbreviate(&source)))
    .step(format!(
        "At most {} calls, each tried again once if its reply is invalid.",
        most_calls(start.degree, 3)
    ))
    .step("Each dimension edits its own copy. The spec changes only when you apply the result.")
    .steps(
        start
            .budget
            .map(|budget| usage::budget_terms(budget, PRIMARY.len())),
    )
    .warnings([format!(
        "This spends money. {}",
        estimate(&index, start.degree)
    )]);

    let new_workspace = NewWorkspace {
        parent,
        title,
        degree: start.degree,
        spec,
        source_dirs: vec![source.display().to_string()],
        trackers: Vec::new(),
        base: text.clone(),
        copy: text,
        context: CONTEXT_TITLE.into(),
        earlier_reviews: None,
        run: RunSettings {
            budget: start.budget,
            siblings: Vec::new(),
        },
    };
    Ok(preview.then(move |cx| launch(cx, index, new_workspace)))
}

/// A clone's spec could be a link to any file of the person's, which would be sent to the model and then written to.
fn require_no_link_out(given: &Path) -> Result<()> {
    let path = std::path::absolute(given).map_err(|cause| Error::io("find", given, cause))?;
    let mut links = path.ancestors().filter(|step| step.is_symlink());
    let repository = links.find_map(|link| git::top(link.parent()?));
    repository.map_or(Ok(()), |top| file::require_inside(top, &path))
}

fn launch(
    cx: &Context,
    mut index: ReviewIndex,
    new: NewWorkspace,
) -> Result<Receipt<ReviewStarted>> {
    let _lock = cx.lock(LockKey::ReviewStart { spec: &new.spec })?;
    index.look_again(cx, ScanDepth::Current)?;
    require_unreviewed(&index, &new.spec)?;
    let evidence = format!("{} at {} degree", new.spec.display(), new.degree.name());
    journal::record(
        cx,
        Intent::new("review start", &new.title, evidence),
        |_| {
            let workspaces = new.create(cx, &PRIMARY)?;
            for workspace in &workspaces {
                if let Some(slot) = Slot::claim(cx, &workspace.to_string_lossy())? {
                    LaunchCommand::own(workspace)?.start(cx, slot, None)?;
                }
            }
            index.look_again(cx, ScanDepth::Current)?;
            let id = index.find(&workspaces[0].to_string_lossy())?.id.clone();
            Ok(
                Receipt::new(format!("Started {id}: three dimensions are running."))
                    .with(ReviewStarted { id, workspaces }),
            )
        },
    )
}

fn require_unreviewed(index: &ReviewIndex, spec: &Path) -> Result<()> {
    let Some(review) = index
        .reviews()
        .iter()
        .find(|review| review.is_live() && review.spec().is_some_and(|s| s == spec))
    else {
        return Ok(());
    };
    let message = format!("{} is already reviewing that spec", review.id);
    let hint = "Let it end, or refuse it first.";
    Err(Error::new(Code::AlreadyDone, message, hint))
}

fn estimate(index: &ReviewIndex, degree: Degree) -> String {
    let finished = index
        .reviews()
        .iter()
        .filter(|review| review.degree == Some(degree))
        .flat_map(|review| review.survivors());
    let costs: Vec<_> = finished.filter_map(Dimension::cost).collect();
    match costs.len() {
        0 => "There is no earlier run to estimate from.".into(),
        n => format!(
            "About ${:.2}, from {} at this degree.",
            3.0 * costs.iter().sum::<f64>() / n as f64,
            phrase::count(n, "earlier dimension")
        ),
    }
}

/// Fit for a folder name, and unable to pass for an option.
fn slug(name: &str) -> String {
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        "spec".into()
    } else {
        words.join("-").chars().take(48).collect()
    }
}

/// The workspace of a cross-cutting pass that our own runner will make.
pub fn pass_workspace(cx: &Context, review: &Review) -> Result<NewWorkspace> {
    let copy = merge::of_survivors(cx, review)?.require_clean(review)?;
    let findings = review.survivors().map(|survivor| {
        let prefix = format!(
            "{}-",
            survivor
                .info
                .mode
                .chars()
                .take(3)
                .collect::<String>()
                .to_uppercase()
        );
        format!(
            "\n## What {} found\n\n{}",
            survivor.name,
            write::digest(
                survivor.findings.list.iter().filter(|f| !f.is_advice()),
                &prefix
            )
        )
    });
    Ok(NewWorkspace {
        parent: review.anchor.parent().unwrap_or(&cx.home).into(),
        title: review.title.clone(),
        degree: review.degree.unwrap_or(Degree::Standard),
        spec: merge::real_spec(review)?.1.path().into(),
        source_dirs: review
            .survivors()
            .map(|survivor| survivor.info.source_dirs.clone())
            .next()
            .unwrap_or_default(),
        trackers: review
            .survivors()
            .map(|survivor| survivor.info.tracker())
            .collect(),
        base: merge::base(review)?,
        copy,
        context: CONTEXT_TITLE.into(),
        earlier_reviews: Some(findings.collect()),
        run: if review.is_native() {
            RunSettings::load(&review.anchor)?
        } else {
            RunSettings::default()
        },
    })
}

pub fn start_pass(cx: &Context, review: &Review) -> Result<LaunchCommand> {
    // The caller holds the pass's slot, so a workspace of ours with no log is one whose start was cut short.
    let is_stillborn = |d: &&Dimension| d.info.is_native && d.info.is_crosscutting() && !d.has_log;
    for dir in review
        .dimensions
        .iter()
        .filter(is_stillborn)
        .map(|d| &d.info.dir)
    {
        std::fs::remove_dir_all(dir).map_err(|cause| Error::io("remove", dir, cause))?;
    }
    let workspaces = pass_workspace(cx, review)?.create(cx, &[CROSSCUTTING])?;
    LaunchCommand::own(&workspaces[0])
}

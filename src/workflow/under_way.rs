//! The paid runs that go on without a cockpit.

use super::change_review::ReviewFolder;
use super::snapshot::Snapshot;
use crate::core::Context;
use crate::git;
use crate::text::phrase;

/// What to tell someone who quits, if anything is running. It looks afresh, since their last key may have started or
/// stopped a run.
pub fn reminder(cx: &Context) -> Option<String> {
    let snapshot = Snapshot::survey_quickly(cx).ok()?;
    let mut runs = Vec::new();
    for review in &snapshot.reviews {
        if review.is_live() && !review.watch_only {
            runs.push(format!("the design review {}", review.title));
        }
    }
    for project in &snapshot.projects {
        let name = &project.name;
        if project.sweep.is_some() {
            runs.push(format!("the sweep of {name}"));
        }
        let tribunal = project.tribunal.as_ref();
        if tribunal.is_some_and(|open| open.live.is_some()) {
            runs.push(format!("the tribunal on {name}"));
        }
        if git::top(&project.dir).is_some_and(|top| ReviewFolder::latest(cx, top).is_running()) {
            runs.push(format!("the review of the changes in {name}"));
        }
    }
    let pronoun = match runs.len() {
        0 => return None,
        1 => "it",
        _ => "them",
    };
    Some(format!(
        "Still running: {}. Start ca-tui again to follow or stop {pronoun}.",
        phrase::list(runs)
    ))
}

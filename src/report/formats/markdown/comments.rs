//! HTML comments. They are not shown and so hold no findings, but what they say must not vanish.

use super::known::KnownFindings;
use super::reading::Reading;
use super::{entry, failures};

pub fn reconcile(reading: &mut Reading<'_>) {
    let comments = &reading.outline.comments;
    if comments.is_empty() {
        return;
    }
    let known = KnownFindings::of(reading);
    for (offset, comment) in comments {
        let is_finding =
            |line: &str| entry::rated(line).is_some_and(|(severity, _)| severity.is_severe());
        if comment.lines().any(is_finding) || known.lacks_what_is_said_in(comment) {
            reading.doubt_passage(
                *offset,
                "a hidden comment speaks of something severe",
                comment,
            );
        } else if failures::may_be_of_reviewer(comment) {
            reading.possible_failures.push((*offset, comment.clone()));
        }
    }
}

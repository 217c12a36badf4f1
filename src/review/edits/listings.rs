//! The spec as it is shown beside a finding, a dimension, and the result of a review.

use std::collections::HashMap;
use std::ops::Range;

use super::{Credits, Edit, Edits, SpecFile, section};
use crate::code::{Content, Diff, Listing};
use crate::core::Context;
use crate::review::finding::{DesignFinding, Move};
use crate::review::native::merge::{self, Merged};
use crate::review::{Dimension, DimensionState, Review, native};
use crate::text::phrase;

/// All of it is worked out at once, so that moving from one finding to the next waits for nothing.
#[derive(Clone, Debug, Default)]
pub struct ReviewEvidence {
    /// By the dimension's name.
    dimensions: HashMap<String, DimensionEvidence>,
    /// The whole change to the spec.
    pub result: Vec<Listing>,
}

#[derive(Clone, Debug)]
struct DimensionEvidence {
    changes: Vec<Listing>,
    by_finding: HashMap<String, Vec<Listing>>,
    has_edits_to_reverse: bool,
}

impl ReviewEvidence {
    pub fn of(cx: &Context, review: &Review) -> Self {
        let Some(spec) = SpecFile::of_review(review) else {
            return Self::default();
        };
        let mut dimensions = HashMap::new();
        let mut credits = Credits::default();
        for dimension in &review.dimensions {
            let edits = Edits::of(dimension);
            if dimension.contributes() {
                credits.add(dimension, &edits);
            }
            let evidence = DimensionEvidence::of(dimension, &spec, &edits);
            dimensions.insert(dimension.name.clone(), evidence);
        }
        let result = vec![credits.name_hunks(whole_change(cx, review, &spec))];
        Self { dimensions, result }
    }

    pub fn of_dimension(&self, name: &str) -> &[Listing] {
        self.dimensions
            .get(name)
            .map_or(&[], |found| &found.changes)
    }

    pub fn of_finding(&self, dimension: &str, id: &str) -> &[Listing] {
        let found = self.dimensions.get(dimension);
        found
            .and_then(|found| found.by_finding.get(id))
            .map_or(&[], Vec::as_slice)
    }

    pub fn has_edits_to_reverse(&self, dimension: &str) -> bool {
        let found = self.dimensions.get(dimension);
        found.is_some_and(|found| found.has_edits_to_reverse)
    }
}

impl DimensionEvidence {
    fn of(dimension: &Dimension, spec: &SpecFile, edits: &Edits) -> Self {
        let current = current_spec(dimension, spec);
        let for_finding = |finding: &DesignFinding| {
            (
                finding.id.clone(),
                of_finding(finding, spec, &current, edits),
            )
        };
        let by_finding = dimension.findings.list.iter().map(for_finding).collect();

        let is_refused = dimension.state == DimensionState::Refused;
        let mut changes = if dimension.info.is_native {
            vec![own_copy(dimension, spec, current)]
        } else if is_refused && !edits.list.is_empty() {
            vec![remaining(spec, edits)]
        } else {
            let commit = |edit: &Edit| Listing::changes(edit.diff.clone()).remark(&edit.origin);
            edits.list.iter().map(commit).collect()
        };
        let has_edits_to_reverse = is_refused
            && !dimension.info.is_native
            && changes.iter().any(|listing| listing.size() != (0, 0));
        if changes.is_empty() {
            changes
                .push(untouched(spec, &current_spec(dimension, spec)).remark("no edit is known"));
        }
        let mut credits = Credits::default();
        credits.add(dimension, edits);
        let mut changes: Vec<_> = changes
            .into_iter()
            .map(|one| credits.name_hunks(one))
            .collect();
        if let Some(gap) = edits.gaps.first() {
            changes[0] = changes[0]
                .clone()
                .warning(format!("This may not be all. {}", gap.why));
        }
        Self {
            changes,
            by_finding,
            has_edits_to_reverse,
        }
    }
}

/// The spec as the dimension's agents see it now.
fn current_spec(dimension: &Dimension, spec: &SpecFile) -> Content {
    let in_workspace = || Content::of_file(&dimension.info.dir.join("spec.md"), &spec.name);
    if dimension.info.is_native {
        return in_workspace();
    }
    match spec.content() {
        Content::Missing => in_workspace(),
        content => content,
    }
}

fn untouched(spec: &SpecFile, content: &Content) -> Listing {
    match content {
        Content::Text(source) => Listing::whole(Diff::unchanged(source.clone())),
        Content::Missing => Listing::withheld(&spec.name, "The spec is missing."),
        Content::Withheld(why) => Listing::withheld(&spec.name, why),
    }
}

fn of_finding(
    finding: &DesignFinding,
    spec: &SpecFile,
    current: &Content,
    edits: &Edits,
) -> Vec<Listing> {
    let own = edits
        .list
        .iter()
        .filter(|edit| edit.findings.contains(&finding.id));
    // The latest comes first, since it is the one still to be judged.
    let mut listings: Vec<_> = own.rev().map(|edit| of_edit(finding, edit)).collect();
    if listings.is_empty() {
        listings.push(unanswered(finding, untouched(spec, current), edits));
    }
    listings
}

fn of_edit(finding: &DesignFinding, edit: &Edit) -> Listing {
    let diff = &edit.diff;
    let section = section_rows(finding, diff);
    let is_shared = edit.findings.len() > 1;
    let is_in_section = |rows: &Range<usize>| {
        let section = section.clone().unwrap_or_default();
        rows.start <= section.end + 1 && section.start < rows.end
    };
    let mut hunks = diff.hunks.iter().map(|hunk| hunk.rows.clone());
    let focus = match hunks.clone().find(is_in_section) {
        None if is_shared => section.clone().or_else(|| hunks.next()),
        found => found.or_else(|| hunks.next()),
    };
    let mut listing = Listing::changes(diff.clone()).remark(with_location(finding, &edit.origin));
    listing.kept.extend(section);
    if is_shared {
        let others = edit.findings.iter().filter(|id| **id != finding.id);
        listing = listing.warning(format!(
            "This commit also answers {}, so its edits cannot be tied to a single finding.",
            phrase::list(others)
        ));
    }
    listing.opening_at(focus.unwrap_or_default())
}

/// The section that a finding points at, when there is no edit to show in it.
fn unanswered(finding: &DesignFinding, mut listing: Listing, edits: &Edits) -> Listing {
    let claims_fix = finding.debate.iter().any(|turn| turn.made == Move::Fixed);
    if claims_fix {
        let is_its_own =
            |gap: &&super::Gap| gap.findings.is_empty() || gap.findings.contains(&finding.id);
        let gap = edits.gaps.iter().find(is_its_own);
        let why = gap.map_or("No edit can be tied to it.", |gap| &gap.why);
        listing = listing.warning(format!("A fix is claimed and cannot be shown. {why}"));
    }
    let state = if claims_fix {
        "as it is now"
    } else {
        "not edited"
    };
    listing = listing.remark(with_location(finding, state));
    let Some(diff) = &listing.diff else {
        return listing;
    };
    match (section_rows(finding, diff), &finding.location) {
        (Some(rows), _) => listing.opening_at(rows),
        (None, Some(location)) => {
            listing.warning(format!("The spec has no section \"{location}\"."))
        }
        (None, None) => listing,
    }
}

fn with_location(finding: &DesignFinding, words: &str) -> String {
    match &finding.location {
        Some(location) => format!("{location} · {words}"),
        None => words.into(),
    }
}

fn section_rows(finding: &DesignFinding, diff: &Diff) -> Option<Range<usize>> {
    let lines = section::find(&diff.old, finding.location.as_deref()?)?;
    Some(diff.row_of_old(lines.start)?..diff.row_of_old(lines.end - 1)? + 1)
}

fn own_copy(dimension: &Dimension, spec: &SpecFile, current: Content) -> Listing {
    let base = Content::of_file(&native::base_path(&dimension.info), &spec.name);
    if base == current {
        return untouched(spec, &current).remark("not edited");
    }
    let remark = if dimension.state == DimensionState::Refused {
        "its own copy, which is left out"
    } else {
        "its own copy"
    };
    Listing::between(&spec.name, base, current).remark(remark)
}

/// What would go from the working file if a refused dimension's commits were reversed.
fn remaining(spec: &SpecFile, edits: &Edits) -> Listing {
    let current = spec.content();
    let Some(source) = current.source() else {
        return untouched(spec, &current);
    };
    let reversal = edits.reversed_in(source.text());
    let diff = Diff::of_texts(&spec.name, &reversal.text, source.text());
    let listing = if diff.hunks.is_empty() {
        Listing::whole(diff).remark("none of its edits can be taken out")
    } else {
        Listing::changes(diff)
            .warning("It was refused, and these edits of its are still in the spec.")
    };
    match reversal.caveat() {
        Some(caveat) => listing.warning(caveat),
        None => listing,
    }
}

fn whole_change(cx: &Context, review: &Review, spec: &SpecFile) -> Listing {
    if !review.is_native() {
        return committed_change(cx, review, spec);
    }
    copied_change(cx, review, spec)
}

fn copied_change(cx: &Context, review: &Review, spec: &SpecFile) -> Listing {
    match merge::base(review).and_then(|base| Ok((base, merge::reviewed(cx, review)?))) {
        Ok((base, Merged::Clean(reviewed))) => changed_or_not(Listing::changes(Diff::of_texts(
            &spec.name, &base, &reviewed,
        ))),
        Ok((base, Merged::Conflicted(conflicts, every_side))) => {
            let lines = conflicts.iter().map(|conflict| conflict.line.to_string());
            let diff = Diff::of_texts(&spec.name, &base, &every_side);
            changed_or_not(Listing::changes(diff)).warning(format!(
                "The edits conflict at line {}, where every side is shown. Applying asks which to keep.",
                phrase::list(lines)
            ))
        }
        Err(error) => Listing::withheld(&spec.name, error.to_string()),
    }
}

/// From before the first of the script's commits to after the last, or to the copy that a pass of ours made of that.
fn committed_change(cx: &Context, review: &Review, spec: &SpecFile) -> Listing {
    let scripted = review.dimensions.iter().filter(|one| !one.info.is_native);
    let edits = super::committed::read(scripted.map(|dimension| &*dimension.info), spec);
    let own_pass = review.has_copies().then(|| copied_change(cx, review, spec));
    let Some((first, last)) = edits.list.first().zip(edits.list.last()) else {
        let listing =
            own_pass.unwrap_or_else(|| untouched(spec, &spec.content()).remark("no edit is known"));
        return match edits.gaps.first() {
            Some(gap) => listing.warning(&gap.why),
            None => listing,
        };
    };
    let end = own_pass
        .and_then(|listing| listing.diff)
        .unwrap_or(last.diff.clone());
    let listing = changed_or_not(Listing::changes(Diff::new(
        first.diff.old.clone(),
        end.new.clone(),
    )));
    match edits.gaps.first() {
        Some(gap) => listing.warning(format!("This may not be all. {}", gap.why)),
        None => listing,
    }
}

fn changed_or_not(listing: Listing) -> Listing {
    match &listing.diff {
        Some(diff) if diff.hunks.is_empty() => Listing::whole(diff.clone()).remark("not changed"),
        _ => listing.remark("the whole change"),
    }
}

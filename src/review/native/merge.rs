//! Bringing the dimensions' copies of the spec together, with the person's choice for each conflict.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::core::LockKey;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::file::{self, record};
use crate::review::edits::SpecFile;
use crate::review::{DimensionState, Review, Stage};
use crate::text::diff;
use crate::text::diff::with_endings_of;
use crate::text::merge::{Conflict, Piece};
use crate::text::{self, phrase};

/// The text chosen for each conflict, by the conflict's content.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Choices {
    chosen: BTreeMap<String, String>,
}

fn choices_path(cx: &Context, review: &Review) -> PathBuf {
    cx.state_for("merges", &review.anchor.to_string_lossy())
        .with_extension("json")
}

fn key(conflict: &Conflict) -> String {
    let line = conflict.line.to_string();
    let sides = conflict.sides.iter().map(|(_, text)| text.as_str());
    text::fingerprint(
        &[line.as_str(), &conflict.base]
            .into_iter()
            .chain(sides)
            .collect::<Vec<_>>(),
    )
}

pub fn choose(cx: &Context, review: &Review, conflict: &Conflict, text: &str) -> Result<()> {
    let path = choices_path(cx, review);

    let example: String = conflict
        .sides
        .iter()
        .map(|(_, side)| side.as_str())
        .collect();
    let ending = if example.ends_with('\n') && !text.is_empty() && !text.ends_with('\n') {
        "\n"
    } else {
        ""
    };
    let chosen = with_endings_of(&example, &format!("{text}{ending}"));
    cx.update_record(LockKey::File(&path), &path, |choices: &mut Choices| {
        choices.chosen.insert(key(conflict), chosen);
    })
}

#[derive(Clone, Debug)]
pub enum Resolution {
    /// A side by its name, or `both`.
    Side(String),
    Text(String),
    Reset,
}

#[derive(Serialize)]
pub struct ConflictsLeft {
    open: usize,
}

/// Settles conflict number `hunk`, or every open one that has the chosen side. The real spec is not touched.
pub fn plan(
    cx: &Context,
    review: Arc<Review>,
    choice: Resolution,
    hunk: Option<usize>,
) -> Result<Plan<ConflictsLeft>> {
    let open = open_conflicts(cx, &review)?;
    let chosen_text = |conflict: &Conflict| match &choice {
        Resolution::Side(side) if side == "both" => Some(all_sides(conflict)),
        Resolution::Side(side) => conflict
            .sides
            .iter()
            .find(|(name, _)| name == side)
            .map(|(_, text)| text.clone()),
        Resolution::Text(text) => Some(text.clone()),
        Resolution::Reset => None,
    };
    let wanted = (1..)
        .zip(open)
        .filter(|(number, _)| hunk.is_none_or(|hunk| hunk == *number));
    let settled: Vec<_> = wanted
        .filter_map(|(_, conflict)| Some((chosen_text(&conflict)?, conflict)))
        .collect();
    let is_reset = matches!(choice, Resolution::Reset);
    if settled.is_empty() && !is_reset {
        let hint = "`ca-tui review merge` lists them, with their sides.";
        let message = "no open conflict fits that";
        return Err(Error::new(Code::NotFound, message, hint));
    }
    let preview = Preview::new(format!("Settle conflicts in {}", review.title))
        .steps(is_reset.then_some("Forget every choice made so far."))
        .steps(settled.iter().map(|(text, conflict)| {
            format!(
                "At line {}:\n{}",
                conflict.line,
                diff::unified(&conflict.base, text)
            )
        }));
    Ok(preview.then(move |cx| {
        if is_reset {
            record::remove(&choices_path(cx, &review))?;
        }
        for (text, conflict) in &settled {
            choose(cx, &review, conflict, text)?;
        }
        let left = open_conflicts(cx, &review)?.len();
        Ok(Receipt::new(format!(
            "Recorded. {} left open.",
            phrase::count(left, "conflict")
        ))
        .with(ConflictsLeft { open: left }))
    }))
}

/// Every side, one after the other.
pub fn all_sides(conflict: &Conflict) -> String {
    let mut joined = String::new();
    for (_, side) in &conflict.sides {
        joined.extend([
            if joined.is_empty() || joined.ends_with('\n') {
                ""
            } else {
                "\n"
            },
            side,
        ]);
    }
    joined
}

pub enum Merged {
    Clean(String),
    /// With the text that has every side of each.
    Conflicted(Vec<Conflict>, String),
}

impl Merged {
    pub fn require_clean(self, review: &Review) -> Result<String> {
        match self {
            Self::Clean(text) => Ok(text),
            Self::Conflicted(conflicts, _) => {
                let message = format!(
                    "the edits to the spec of {} have {}",
                    review.title,
                    phrase::count(conflicts.len(), "conflict")
                );
                let hint = format!(
                    "Settle them in the cockpit, or with `ca-tui review merge {}`.",
                    review.id
                );
                Err(Error::new(Code::Conflict, message, hint))
            }
        }
    }
}

fn merge(cx: &Context, review: &Review, base: &str, sides: &[(String, String)]) -> Result<Merged> {
    let Choices { chosen } = record::load(&choices_path(cx, review))?.unwrap_or_default();
    let (mut merged, mut open) = (String::new(), Vec::new());
    for piece in crate::text::merge::merge(base, sides) {
        match piece {
            Piece::Agreed(text) => merged += &text,
            Piece::Conflict(conflict) => match chosen.get(&key(&conflict)) {
                Some(text) => merged += text,
                None => {
                    merged += &all_sides(&conflict);
                    open.push(conflict);
                }
            },
        }
    }
    Ok(if open.is_empty() {
        Merged::Clean(merged)
    } else {
        Merged::Conflicted(open, merged)
    })
}

/// The spec as it was when the review began.
pub fn base(review: &Review) -> Result<String> {
    let native = review
        .dimensions
        .iter()
        .find(|dimension| dimension.info.is_native);
    native.map_or_else(
        || real_spec(review).map(|(_, spec)| spec.text()),
        |dimension| crate::review::native::spec_base(&dimension.info),
    )
}

/// For editing, so it is refused if a link takes it out of its project.
pub fn real_spec(review: &Review) -> Result<(SpecFile, TextFile)> {
    let place = SpecFile::of_review(review).ok_or_else(|| {
        let message = format!(
            "no workspace of {} records its spec in .spec-path",
            review.title
        );
        let hint = "Review again.";
        Error::new(Code::NotFound, message, hint)
    })?;
    let path = place.root.join(&place.name);
    file::require_inside(&place.root, &path)?;
    Ok((place, TextFile::open_existing(&path)?))
}

/// What cross-cutting starts from. An outside review's dimensions have all edited the real spec already.
pub fn of_survivors(cx: &Context, review: &Review) -> Result<Merged> {
    let copies = review
        .survivors()
        .filter(|d| d.info.is_native)
        .map(|d| Ok((d.name.clone(), crate::review::native::spec_copy(&d.info)?)));
    merge(
        cx,
        review,
        &base(review)?,
        &copies.collect::<Result<Vec<_>>>()?,
    )
}

/// The spec as the review has left it.
pub fn reviewed(cx: &Context, review: &Review) -> Result<Merged> {
    let mut passes = review.passes();
    match passes.find(|pass| pass.info.is_native && pass.state == DimensionState::Done) {
        Some(pass) => Ok(Merged::Clean(crate::review::native::spec_copy(&pass.info)?)),
        None => of_survivors(cx, review),
    }
}

/// What `review apply` would write over `current`, the real spec as it is now.
pub fn with_real_spec(cx: &Context, review: &Review, current: &str) -> Result<Merged> {
    let reviewed = match reviewed(cx, review)? {
        Merged::Clean(text) => text,
        conflicted => return Ok(conflicted),
    };
    merge(
        cx,
        review,
        &base(review)?,
        &[
            ("review".into(), reviewed),
            ("yours".into(), current.into()),
        ],
    )
}

/// The conflicts that stand in the way of the review's next step.
pub fn open_conflicts(cx: &Context, review: &Review) -> Result<Vec<Conflict>> {
    let merged = match review.stage {
        _ if !review.has_copies() => return Ok(Vec::new()),
        Stage::Finished => with_real_spec(cx, review, &real_spec(review)?.1.text())?,
        _ => of_survivors(cx, review)?,
    };
    Ok(if let Merged::Conflicted(conflicts, _) = merged {
        conflicts
    } else {
        Vec::new()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Choices>("version-1/merge-choices.json");
    }
}

//! Taking a refused dimension's edits out of the working file. `review.py` makes them in the real spec as it goes.

use super::apply::SpecWritten;
use super::found::FoundReview;
use super::wording::{changed, line_for_launcher, not_now};
use crate::code::{Diff, Listing};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::review::edits::{Edits, Reversal};
use crate::review::history::Decision;
use crate::review::native::merge;
use crate::review::{DimensionState, Review};
use crate::state::journal;
use crate::text::diff;

pub fn plan(mut found: FoundReview, name: &str) -> Result<Plan<SpecWritten>> {
    let (spec, shown) = reverse(&found.review, name)?;
    let (place, _) = merge::real_spec(&found.review)?;
    let name = found.review.dimension(name)?.name.clone();
    let change = Diff::of_texts(&place.name, &spec.text(), &shown.text);
    let preview = Preview::new(format!("Take the edits of {name} out of {}", place.name))
        .step("Only the working file changes. The script's commits stay, and nothing is committed.")
        .change(
            Listing::changes(change),
            diff::unified(&spec.text(), &shown.text),
        )
        .warning("The dimensions share one file, so a commit can hold another's edit too.")
        .warnings(shown.caveat());
    Ok(preview.then(move |cx: &Context| {
        let _lock = found.lock(cx)?;
        let (mut now, reversal) = reverse(&found.review, &name)?;
        if now.text() != spec.text() || reversal.text != shown.text {
            return Err(changed(&found.review));
        }
        let workspace = found.review.dimension(&name)?.info.dir.clone();
        journal::record(
            cx,
            found.intent("revert", Decision::Steer { workspace }),
            |_| {
                now.set_text(&reversal.text);
                now.save(&place.root)?;
                let news =
                    format!("I took the edits of {name} out of the spec, without committing.");
                let outcome = format!(
                    "Took the edits of {name} out of {}. Nothing was committed.",
                    place.name
                );
                Ok(Receipt::new(outcome)
                    .paste(line_for_launcher(&found.review, &news))
                    .with(SpecWritten::at(now.path())))
            },
        )
    }))
}

fn reverse(review: &Review, name: &str) -> Result<(TextFile, Reversal)> {
    let dimension = review.dimension(name)?;
    if dimension.state != DimensionState::Refused {
        let why = format!("has not had {} refused", dimension.name);
        return Err(not_now(
            review,
            &why,
            "Only a refused dimension's edits are reversed.",
        ));
    }
    if dimension.info.is_native {
        let why = format!("kept the edits of {} in a copy", dimension.name);
        return Err(not_now(review, &why, "They never reached the spec."));
    }
    let (_, spec) = merge::real_spec(review)?;
    let edits = Edits::of(dimension);
    let reversal = edits.reversed_in(&spec.text());
    if reversal.text == spec.text() {
        let gap = edits.gaps.into_iter().next().map(|gap| gap.why);
        let hint = reversal
            .caveat()
            .or(gap)
            .unwrap_or("Nothing was written.".into());
        let message = format!("no edit of {} can be taken out of the spec", dimension.name);
        return Err(Error::new(Code::AlreadyDone, message, hint));
    }
    Ok((spec, reversal))
}

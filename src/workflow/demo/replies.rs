//! What the demo's session does with feedback. It cannot mend anything, so it notes the words in the code.

use std::path::Path;

use super::samples::write;
use crate::core::Context;
use crate::error::Result;
use crate::feedback::delivery::{self, Addressee, Handover};
use crate::feedback::{self, Claim, Feedback, FeedbackState};
use crate::file::TextFile;
use crate::text;

/// Takes whatever has been sent, and says whether there was any.
pub fn take(cx: &Context, project: &Path) -> Result<bool> {
    let Some(mut handover) = Handover::begin(cx, project, &[Addressee::Caller])? else {
        return Ok(false);
    };
    handover.prepare(cx);
    handover.mark_delivered(cx)?;
    Ok(true)
}

/// Replies to whatever has been taken.
pub fn answer(cx: &Context, project: &Path) -> Result<()> {
    let sent = delivery::sent_to(cx, project, &[Addressee::Caller]).feedback;
    for one in sent
        .iter()
        .filter(|one| one.state == FeedbackState::Delivered)
    {
        let (claim, words) = if leave_note(cx, one)? {
            (Claim::Fixed, "I am only a script, so I left a TODO.")
        } else {
            (
                Claim::Declined,
                "I am only a script, and need a line of Rust.",
            )
        };
        feedback::reply(cx, project, &one.id, claim, words)?.apply(cx)?;
    }
    Ok(())
}

/// False unless it is about a line of Rust.
fn leave_note(cx: &Context, feedback: &Feedback) -> Result<bool> {
    let path = feedback.path.as_ref().filter(|path| path.ends_with(".rs"));
    let Some((path, place)) = path.zip(feedback.lines_now(cx)) else {
        return Ok(false);
    };
    let path = feedback.checkout.join(path);
    let old = TextFile::open_existing(&path)?.text();
    let mut lines = Vec::from_iter(old.lines());
    let at = place.start.min(lines.len());
    let line = lines.get(at).copied().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let note = format!("{indent}// TODO: {}", text::one_line(&feedback.text));
    lines.insert(at, &note);
    write(&path, &(lines.join("\n") + "\n"))?;
    Ok(true)
}

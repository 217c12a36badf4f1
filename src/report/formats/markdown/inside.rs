//! Doubts that arise from the text of one finding.

use super::block::Block;
use super::mention::{Mention, MentionForm};
use super::reading::Reading;
use super::{entry, words};
use crate::report::model::Severity;
use crate::text::terms;

/// An account of a fix, with no status, leaves it open whether a severe finding still stands.
pub fn check_no_fix_is_told(reading: &mut Reading<'_>, mention: &Mention) {
    let finding = &mention.finding;
    if mention.standing.is_some() || finding.disposition.is_some() || !finding.blocks() {
        return;
    }
    let blocks = &reading.outline.blocks[mention.blocks.clone()];
    let is_told = entry::field(
        blocks,
        &[
            "fix applied",
            "applied fix",
            "action taken",
            "fixed",
            "resolved",
        ],
    )
    .is_some()
        || entry::field(blocks, &["resolution", "outcome", "disposition"])
            .and_then(|value| words::split(value).next())
            .is_some_and(words::is_participle);
    if is_told {
        reading.doubt_passage(
            finding.offset,
            "a finding may have been dealt with, and has no status",
            &finding.title,
        );
    }
}

/// A line with a severe rating of its own, inside one finding, is likely another.
pub fn check_nothing_is_swallowed(reading: &mut Reading<'_>, mention: &Mention) {
    let blocks = &reading.outline.blocks[mention.blocks.clone()];
    let parts = blocks
        .iter()
        .flat_map(|block| block.parts().map(|part| (part, block.offset)));
    // A bullet's first line is its own title.
    for (part, offset) in parts.skip(usize::from(mention.form == MentionForm::Bullet)) {
        let is_another = words::split(part)
            .next()
            .and_then(words::rating)
            .is_some_and(Severity::is_severe)
            && entry::rated(part).is_some()
            && part.contains([':', '—']);
        if is_another && mention.finding.disposition.is_none() {
            return reading.doubt_passage(
                offset,
                "a severe item stands inside another finding",
                part,
            );
        }
    }
}

/// "Triage escalated this to HIGH", in a finding that is listed as slighter.
pub fn check_it_was_not_raised(reading: &mut Reading<'_>, mention: &Mention) {
    let finding = &mention.finding;
    let blocks = &reading.outline.blocks[mention.blocks.clone()];
    // An arrow in a description is as likely about the code.
    let mut accounts = blocks
        .iter()
        .filter(|block| terms::has(&block.text, &["upgraded", "raised", "escalated"]));
    if !finding.severity.is_severe()
        && accounts.any(|block| words::raised_to(&block.text).is_some_and(Severity::is_severe))
    {
        reading.doubt_passage(
            finding.offset,
            "a finding may have been raised to severe",
            &finding.title,
        );
    }
}

/// "Testing — HIGH" over a plain list is one finding with its particulars, or an area with several.
pub fn check_it_is_no_area(reading: &mut Reading<'_>, mention: &Mention) {
    let finding = &mention.finding;
    let [heading, body @ ..] = &reading.outline.blocks[mention.blocks.clone()] else {
        return;
    };
    let is_named_briefly = heading
        .text
        .split_once(['—', '–', '('])
        .is_some_and(|(name, _)| words::split(name).count() <= 2 && !entry::is_numbered(name));
    let is_plain_item = |block: &Block| block.is_item() && !block.text.contains(": ");
    if finding.severity.is_severe()
        && is_named_briefly
        && entry::rated(&heading.text).is_none()
        && body.len() > 1
        && body.iter().all(is_plain_item)
    {
        reading.doubt_passage(
            finding.offset,
            "this was read as one finding, and may list several",
            &finding.title,
        );
    }
}

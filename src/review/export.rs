//! A review as Markdown, to hand to someone who was not there.

use super::edits::ReviewEvidence;
use super::finding::DesignFinding;
use super::outcome::Outcome;
use super::{Dimension, Review};
use crate::code::Listing;
use crate::core::Context;
use crate::text::diff;
use crate::text::markdown::{block_quote, escape, fenced};

pub fn markdown(cx: &Context, review: &Review) -> String {
    let mut page = format!("# Design review: {}\n\n", escape(&review.title));
    page += &format!(
        "It is {}. {}\n\n",
        review.standing(),
        review.usage().sentence()
    );
    page += "| Dimension | Outcome | Findings | Cost |\n|---|---|--:|--:|\n";
    for dimension in &review.dimensions {
        page += &format!(
            "| {} | {} | {} | {} |\n",
            escape(&dimension.name),
            escape(&dimension.outcome()),
            dimension.counts().total,
            dimension.usage()
        );
    }
    for dimension in &review.dimensions {
        for warning in dimension.warnings() {
            page += &format!(
                "\n**{}:** {}\n",
                escape(&dimension.name),
                escape(&warning.to_string())
            );
        }
    }
    for outcome in Outcome::ALL {
        let findings = review.findings_with(outcome);
        if !findings.is_empty() {
            page += &format!("\n## {} ({})\n", outcome.title(), findings.len());
        }
        for (dimension, finding) in findings {
            page += &entry(dimension, finding);
        }
    }
    for listing in &ReviewEvidence::of(cx, review).result {
        page += &change(listing);
    }
    page
}

fn entry(dimension: &Dimension, finding: &DesignFinding) -> String {
    let title = format!("{}/{}: {}", dimension.name, finding.id, finding.title);
    let facts = [finding.label().into(), dimension.standing_of(finding)];
    let facts: Vec<String> = facts.into_iter().chain(finding.location.clone()).collect();
    let mut entry = format!(
        "\n### {}\n\n{}\n",
        escape(&title),
        escape(&facts.join(" · "))
    );
    let mut quote =
        |lead: String, words: &str| entry += &format!("\n{lead}:\n\n{}", block_quote(words));
    quote(
        format!("Round {}, the reviewer", finding.round()),
        &finding.body,
    );
    for turn in &finding.debate {
        let (role, made) = (turn.made.role().name(), turn.made.words());
        quote(
            format!("Round {}, the {role} {made}", turn.round),
            &turn.text,
        );
    }
    let notes = dimension.history.notes.iter();
    for note in notes.filter(|note| note.finding == finding.id) {
        quote(
            format!("A note, {}", dimension.note_state(note)),
            &note.text,
        );
    }
    entry
}

fn change(listing: &Listing) -> String {
    let mut text = format!("\n## The change to {}\n", escape(&listing.title));
    if let Some(warning) = &listing.warning {
        text += &format!("\n{}\n", escape(warning));
    }
    match &listing.diff {
        Some(change) if change.hunks.is_empty() => text += "\nNone is known.\n",
        Some(change) => {
            text += "\n";
            text += &fenced("diff", &diff::unified(change.old.text(), change.new.text()));
        }
        None => {}
    }
    text
}

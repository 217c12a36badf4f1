//! Feedback as cards under the lines that it is about.

use std::ops::Range;

use super::model::{Feedback, FeedbackState};
use crate::code::{Card, Content, Diff, Excerpt, Listing, Row, Tone};
use crate::core::Context;
use crate::text;

/// A piece of feedback, by its id, and its lines in the file as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    pub id: String,
    pub lines: Range<usize>,
}

impl FeedbackState {
    /// Only what has been checked is good news. The agent's word still wants the person.
    pub fn tone(self) -> Tone {
        match self {
            Self::Open | Self::SaysFixed | Self::Declined => Tone::Warning,
            Self::Sent | Self::Delivered | Self::Closed => Tone::Plain,
            Self::Checked => Tone::Good,
            Self::StillOpen => Tone::Grave,
        }
    }
}

impl Feedback {
    /// "you", or a finding's severity.
    pub fn author(&self) -> String {
        match (&self.finding, &self.written_by) {
            (Some(finding), _) => finding.severity.to_uppercase(),
            (None, Some(_)) => "an agent".into(),
            (None, None) => "you".into(),
        }
    }

    /// Its own words, and under them any reply.
    fn cards(&self, rows: Range<usize>) -> Vec<Card> {
        let card = |label, text: &String| Card {
            rows: rows.clone(),
            tone: self.state.tone(),
            label,
            text: text.clone(),
        };
        let (author, state) = (self.author(), self.state.words());
        match self.last_word() {
            Some(words) => vec![
                card(format!("{author}:"), &self.text),
                card(format!("{state}:"), words),
            ],
            None => vec![card(format!("{author}, {state}:"), &self.text)],
        }
    }

    /// What the agent changed once it has replied, and otherwise the code that this is about.
    pub fn evidence(&self, cx: &Context) -> Vec<Listing> {
        let change = self.change_made(cx);
        let Some(path) = self.path.as_ref().filter(|_| change.is_empty()) else {
            return change;
        };
        let listing = match Content::in_project(&self.checkout, path) {
            Content::Text(now) => Listing::whole(Diff::unchanged(now)).remark("as it is now"),
            Content::Missing => Listing::withheld(path, "The file is missing."),
            Content::Withheld(why) => Listing::withheld(path, why),
        };
        let (mut listing, _) = with_cards(cx, listing, std::slice::from_ref(self));
        listing.focus = listing.cards.first().map(|card| card.rows.clone());
        if self.state == FeedbackState::SaysFixed {
            listing = listing.warning("The agent says fixed, and no change of its was seen.");
        }
        vec![listing]
    }
}

/// `feedback` is about the listing's file. What has no lines there is said above the code.
pub fn with_cards(
    cx: &Context,
    mut listing: Listing,
    feedback: &[Feedback],
) -> (Listing, Vec<Placed>) {
    let mut placed = Vec::new();
    for one in feedback {
        let found = listing.diff.as_ref().and_then(|diff| {
            let lines = one.lines_in(cx, &diff.new)?;
            let rows = diff.rows_of_new(lines.clone())?;
            let removed = one
                .excerpt
                .as_ref()
                .and_then(|excerpt| removed_rows(diff, excerpt, rows.start));
            Some((removed.unwrap_or(rows), lines))
        });
        let words = text::shorten(&text::one_line(&one.text), 80).into_owned();
        listing = match (found, &one.excerpt) {
            (Some((rows, lines)), _) => {
                placed.push(Placed {
                    id: one.id.clone(),
                    lines,
                });
                one.cards(rows).into_iter().fold(listing, Listing::card)
            }
            (None, Some(excerpt)) => {
                listing.warning(format!("This has drifted from {excerpt}: \"{words}\""))
            }
            (None, None) => listing.warning(format!(
                "On the whole file, {}: \"{words}\"",
                one.state.words()
            )),
        };
    }
    (listing, placed)
}

/// The removed rows that a comment quotes, nearest to where its place has got to.
fn removed_rows(diff: &Diff, excerpt: &Excerpt, near: usize) -> Option<Range<usize>> {
    if !excerpt.was_removed() {
        return None;
    }
    let is_quoted = |(row, quoted): (usize, &String)| {
        let row = diff
            .rows
            .get(row)
            .filter(|row| matches!(row, Row::Removed { .. }));
        row.is_some_and(|row| diff.text_of(*row).trim() == quoted.trim())
    };
    let starts = (0..diff.rows.len()).filter(|&start| (start..).zip(&excerpt.quote).all(is_quoted));
    let start = starts.min_by_key(|start| start.abs_diff(near))?;
    Some(start..start + excerpt.quote.len().max(1))
}

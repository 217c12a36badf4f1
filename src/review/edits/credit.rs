//! Naming the finding behind each hunk of a larger change.

use std::collections::{BTreeSet, HashMap};

use super::{Edit, Edits};
use crate::code::{Card, Diff, Hunk, Listing, Row, Tone};
use crate::review::{Dimension, Review};
use crate::text::phrase;

/// A shorter line, such as a fence or a rule, could be anyone's.
const TELLING_LENGTH: usize = 8;

/// A line that was added, or one that was removed.
#[derive(PartialEq, Eq, Hash)]
struct Touched {
    is_added: bool,
    text: String,
}

/// Which edits added or removed each line.
#[derive(Default)]
pub struct Credits {
    /// A card for each edit, still to be given its rows.
    cards: Vec<Card>,
    by_line: HashMap<Touched, BTreeSet<usize>>,
}

impl Credits {
    pub fn of(review: &Review) -> Self {
        let mut credits = Self::default();
        for dimension in review.contributors() {
            credits.add(dimension, &Edits::of(dimension));
        }
        credits
    }

    pub fn add(&mut self, dimension: &Dimension, edits: &Edits) {
        for edit in &edits.list {
            for hunk in &edit.diff.hunks {
                for line in touched(&edit.diff, hunk) {
                    self.by_line
                        .entry(line)
                        .or_default()
                        .insert(self.cards.len());
                }
            }
            self.cards.push(card(dimension, edit));
        }
    }

    /// At least one card, which says so if no finding is known.
    pub fn cards(&self, diff: &Diff, hunk: &Hunk) -> Vec<Card> {
        let mut lines = touched(diff, hunk);
        if lines.iter().any(|line| line.text.len() >= TELLING_LENGTH) {
            lines.retain(|line| line.text.len() >= TELLING_LENGTH);
        }
        let edits = lines.iter().filter_map(|line| self.by_line.get(line));
        let edits: BTreeSet<_> = edits.flatten().collect();
        let mut cards: Vec<_> = edits
            .into_iter()
            .map(|&edit| self.cards[edit].clone())
            .collect();
        cards.dedup();
        if cards.is_empty() {
            cards.push(Card {
                rows: 0..0,
                tone: Tone::Warning,
                label: String::new(),
                text: "This cannot be tied to a finding.".into(),
            });
        }
        for card in &mut cards {
            card.rows = hunk.rows.clone();
        }
        cards
    }

    /// Puts its cards under every hunk.
    pub fn name_hunks(&self, mut listing: Listing) -> Listing {
        if let Some(diff) = &listing.diff {
            let cards = diff.hunks.iter().flat_map(|hunk| self.cards(diff, hunk));
            listing.cards.extend(cards);
        }
        listing
    }
}

fn touched(diff: &Diff, hunk: &Hunk) -> Vec<Touched> {
    let line = |row: &Row| Touched {
        is_added: matches!(row, Row::Added { .. }),
        text: diff.text_of(*row).trim().into(),
    };
    let lines = diff.rows[hunk.rows.clone()].iter().map(line);
    lines.filter(|line| !line.text.is_empty()).collect()
}

fn card(dimension: &Dimension, edit: &Edit) -> Card {
    let label = format!("{}/{}", dimension.name, phrase::list(&edit.findings));
    let (tone, text) = match &edit.findings[..] {
        [id] => {
            let title = dimension.finding(id).map(|finding| finding.title.clone());
            (Tone::Plain, title.unwrap_or_default())
        }
        _ => {
            let why = format!(
                "share {}, so this cannot be tied to a single finding.",
                edit.origin
            );
            (Tone::Warning, why)
        }
    };
    Card {
        rows: 0..0,
        tone,
        label,
        text,
    }
}

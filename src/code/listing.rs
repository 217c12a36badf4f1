//! One file as it is put before a person: which rows matter, and what is said about them.

use std::ops::Range;
use std::sync::Arc;

use super::content::Content;
use super::diff::Diff;
use super::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Grave,
    Warning,
    Plain,
    Good,
}

/// Words that stand under some rows, joined to them by a bar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub rows: Range<usize>,
    pub tone: Tone,
    pub label: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub title: String,
    /// Which version this is, or what became of it.
    pub remark: String,
    /// What must be known before the code is believed. Where there is no code, it says why.
    pub warning: Option<String>,
    pub diff: Option<Arc<Diff>>,
    /// The rows that are never folded away.
    pub kept: Vec<Range<usize>>,
    /// The rows to open on.
    pub focus: Option<Range<usize>>,
    pub cards: Vec<Card>,
    /// For an excerpt, how many lines of its file come before it.
    pub lines_above: usize,
}

impl Listing {
    pub fn withheld(title: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            remark: String::new(),
            warning: Some(why.into()),
            diff: None,
            kept: Vec::new(),
            focus: None,
            cards: Vec::new(),
            lines_above: 0,
        }
    }

    /// Every hunk, with the rest folded.
    pub fn changes(diff: Arc<Diff>) -> Self {
        Self {
            title: diff.new.name.clone(),
            remark: String::new(),
            warning: None,
            kept: diff.hunks.iter().map(|hunk| hunk.rows.clone()).collect(),
            diff: Some(diff),
            focus: None,
            cards: Vec::new(),
            lines_above: 0,
        }
    }

    /// Every row, with nothing folded.
    pub fn whole(diff: Arc<Diff>) -> Self {
        let rows = 0..diff.rows.len();
        Self::changes(diff).keeping(rows)
    }

    /// The change from one content to another, either of which may be missing or impossible to show.
    pub fn between(name: &str, old: Content, new: Content) -> Self {
        let nothing = || Source::new(name, "");
        let (old, new, remark) = match (old, new) {
            (_, Content::Withheld(why)) | (Content::Withheld(why), _) => {
                return Self::withheld(name, why);
            }
            (Content::Missing, Content::Missing) => {
                return Self::withheld(name, "There is no such file.");
            }
            (Content::Missing, Content::Text(new)) => (nothing(), new, "new".into()),
            (Content::Text(old), Content::Missing) => (old, nothing(), "deleted".into()),
            (Content::Text(old), Content::Text(new)) if old.name != new.name => {
                let remark = format!("was {}", old.name);
                (old, new, remark)
            }
            (Content::Text(old), Content::Text(new)) => (old, new, String::new()),
        };
        let diff = Diff::new(old, new);
        if diff.hunks.is_empty() && remark.is_empty() {
            return Self::changes(diff).remark("only its mode or line endings changed");
        }
        Self::changes(diff).remark(remark)
    }

    pub fn remark(self, remark: impl Into<String>) -> Self {
        Self {
            remark: remark.into(),
            ..self
        }
    }

    pub fn warning(mut self, warning: impl AsRef<str>) -> Self {
        let earlier = self.warning.map(|words| words + " ").unwrap_or_default();
        self.warning = Some(earlier + warning.as_ref());
        self
    }

    pub fn keeping(mut self, rows: Range<usize>) -> Self {
        self.kept.push(rows);
        self
    }

    pub fn opening_at(mut self, rows: Range<usize>) -> Self {
        self.focus = Some(rows.clone());
        self.keeping(rows)
    }

    pub fn card(mut self, card: Card) -> Self {
        self.kept.push(card.rows.clone());
        self.cards.push(card);
        self
    }

    pub fn is_whole(&self) -> bool {
        let rows = self.diff.as_ref().map(|diff| 0..diff.rows.len());
        rows.is_some_and(|rows| self.kept.contains(&rows))
    }

    /// Lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        self.diff.as_ref().map_or((0, 0), |diff| diff.size())
    }
}

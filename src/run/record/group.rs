//! The lines of a log that share a pane when it is split by a field. Every line is in one group.

use super::Entry;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Group {
    Value(String),
    /// Any value but these, which have panes of their own.
    Besides(Vec<String>),
    /// Records without the field, and lines that are not records.
    Missing,
}

impl Group {
    /// Most lines of other groups can be told without being parsed, which is what makes many panes affordable.
    pub(super) fn rules_out(&self, field: &str, line: &str) -> bool {
        match self {
            // A level may be a number, a number has many spellings, and so has text with escapes in it.
            Self::Value(value) if field != "level" && value.starts_with(char::is_alphabetic) => {
                !line.contains(value.as_str()) && !line.contains('\\')
            }
            _ => false,
        }
    }

    pub(super) fn includes(&self, field: &str, entry: &Entry) -> bool {
        let value = entry.record().and_then(|record| record.value(field));
        // Until it is finished, it could be anybody's.
        *entry == Entry::Unfinished || self.has_value(value.as_deref())
    }

    pub(super) fn has_value(&self, value: Option<&str>) -> bool {
        match (self, value) {
            (Self::Value(own), Some(value)) => own == value,
            (Self::Besides(others), Some(value)) => !others.iter().any(|other| other == value),
            (Self::Missing, None) => true,
            _ => false,
        }
    }
}

//! Findings rated only by a coloured mark. Orange is high in one report and medium in the next, so each report's own
//! words are the key.

use std::collections::HashMap;

use super::words;
use crate::report::model::Severity;

const MARKS: [char; 8] = ['🔴', '🟠', '🟡', '🟢', '🔵', '🟣', '⚪', '🚨'];

/// A mark that stands before two different ratings has `None`.
pub struct ColourKey(HashMap<char, Option<Severity>>);

impl ColourKey {
    pub fn of(source: &str) -> Self {
        let mut key = HashMap::new();
        for (at, mark) in source.char_indices().filter(|(_, c)| MARKS.contains(c)) {
            let rest = source[at + mark.len_utf8()..].trim_start_matches([' ', '*', '=', ':']);
            let word = rest.split(|c: char| !c.is_alphanumeric()).next();
            if let Some(severity) = word.and_then(words::any_rating) {
                let known = key.entry(mark).or_insert(Some(severity));
                known.take_if(|known| *known != severity);
            }
        }
        Self(key)
    }

    pub fn severity_of(&self, mark: char) -> Option<Severity> {
        *self.0.get(&mark)?
    }
}

/// The mark that comes before the first word.
pub fn mark_on(text: &str) -> Option<char> {
    let mut lead = text.chars().take_while(|c| !c.is_alphabetic());
    lead.find(|c| MARKS.contains(c))
}

//! How alike two short texts are, by the words they use.

use std::collections::BTreeSet;

const COMMON: &[&str] = &[
    "a", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can", "could", "do",
    "does", "for", "from", "has", "have", "how", "i", "if", "in", "into", "is", "it", "its", "may",
    "no", "not", "of", "on", "or", "our", "should", "so", "than", "that", "the", "their", "then",
    "there", "this", "to", "was", "we", "were", "what", "when", "where", "which", "while", "who",
    "why", "will", "with", "would",
];

/// A word that says nothing about a text's subject. It must be in lower case.
pub fn is_common(word: &str) -> bool {
    COMMON.binary_search(&word).is_ok()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WordSet(BTreeSet<String>);

impl WordSet {
    pub fn of(text: &str) -> Self {
        let lower = text.to_lowercase();
        let words = lower
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty() && !is_common(word));
        Self(words.map(stem).collect())
    }

    /// One has no word that the other lacks.
    pub fn is_nested_with(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0) || other.0.is_subset(&self.0)
    }

    /// From 0, with no word in common, to 1 (the cosine of the two sets).
    pub fn likeness(&self, other: &Self) -> f64 {
        let shared = self.0.intersection(&other.0).count() as f64;
        shared / ((self.0.len() * other.0.len()) as f64).sqrt().max(1.0)
    }
}

/// Crude, but enough to bring "logged", "logs" and "logging" together.
fn stem(word: &str) -> String {
    let cut = ["ation", "ing", "ied", "ies", "ed", "es", "s", "e", "y"]
        .iter()
        .find_map(|end| word.strip_suffix(end).filter(|stem| stem.len() >= 3));
    let mut letters: Vec<char> = cut.unwrap_or(word).chars().collect();
    if matches!(letters[..], [.., a, b] if a == b && a.is_alphabetic()) {
        letters.pop();
    }
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewording_keeps_texts_alike() {
        assert!(COMMON.is_sorted());
        let likeness = |a, b| WordSet::of(a).likeness(&WordSet::of(b));
        assert_eq!(likeness("The token is logged", "logging of tokens"), 1.0);
        assert_eq!(
            likeness("The token is logged", "The export is unbounded"),
            0.0
        );
        assert_eq!(likeness("", "the"), 0.0);
    }
}

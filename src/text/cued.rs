//! A regular expression that is compiled only once some text might match it.
//!
//! Compiling costs far more than matching, and `status --line` would pay for every pattern that a report could need.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use regex::{Captures, Match, Regex};

pub struct CuedPattern {
    /// In lower case. Every match contains one of them, in some case.
    cues: &'static [&'static str],
    source: &'static str,
    finder: OnceLock<Option<AhoCorasick>>,
    compiled: OnceLock<Regex>,
}

impl CuedPattern {
    pub const fn new(cues: &'static [&'static str], source: &'static str) -> Self {
        Self {
            cues,
            source,
            finder: OnceLock::new(),
            compiled: OnceLock::new(),
        }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.cued_by(text).is_some_and(|regex| regex.is_match(text))
    }

    pub fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.cued_by(text)?.captures(text)
    }

    pub fn find_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Match<'t>> {
        let regex = self.cued_by(text).into_iter();
        regex.flat_map(move |regex| regex.find_iter(text))
    }

    pub fn captures_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        let regex = self.cued_by(text).into_iter();
        regex.flat_map(move |regex| regex.captures_iter(text))
    }

    fn cued_by(&self, text: &str) -> Option<&Regex> {
        let build = || {
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(self.cues)
                .ok()
        };
        let is_cued = self
            .finder
            .get_or_init(build)
            .as_ref()
            .is_none_or(|finder| finder.is_match(text));
        // A missing cue would hide a match in silence, so every unit test checks the lists.
        #[cfg(test)]
        assert!(
            is_cued || !self.regex().is_match(text),
            "no cue of {} is in {text:?}",
            self.source
        );
        is_cued.then(|| self.regex())
    }

    #[allow(clippy::expect_used, reason = "the pattern is a literal, not input")]
    fn regex(&self) -> &Regex {
        self.compiled
            .get_or_init(|| Regex::new(self.source).expect("a valid pattern"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cue_in_any_case_lets_the_pattern_decide() {
        let pattern = CuedPattern::new(&["fail"], r"(?i)\bfailed\b");
        assert_eq!(pattern.find_iter("FAILED, then failed").count(), 2);
        assert!(!pattern.is_match("failing") && !pattern.is_match("passed"));
    }

    #[test]
    #[should_panic(expected = "no cue")]
    fn a_match_with_no_cue_fails_a_test() {
        CuedPattern::new(&["fail"], "failed|hung").is_match("hung");
    }
}

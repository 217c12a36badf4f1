//! Looking for any of a list of words or phrases, whole and in any case.
//!
//! A regular expression that lists words takes about half a millisecond to compile, and a prompt that waits for
//! `status --line` would pay for dozens of them. Terms are ASCII, and a space in one also matches a hyphen.

/// What follows the first of `terms` that `text` starts with.
pub fn strip<'a>(text: &'a str, terms: &[&str]) -> Option<&'a str> {
    let bytes = text.as_bytes();
    let term = terms
        .iter()
        .find(|term| is_prefix(term, bytes) && !is_in_word(bytes, term.len()))?;
    text.get(term.len()..)
}

pub fn starts(text: &str, terms: &[&str]) -> bool {
    strip(text, terms).is_some()
}

pub fn ends(text: &str, terms: &[&str]) -> bool {
    word_starts(text).any(|rest| is(rest, terms))
}

pub fn is(text: &str, terms: &[&str]) -> bool {
    terms
        .iter()
        .any(|term| term.len() == text.len() && is_prefix(term, text.as_bytes()))
}

pub fn has(text: &str, terms: &[&str]) -> bool {
    after(text, terms).next().is_some()
}

/// What comes before the first place where `text` has one of `terms`.
pub fn before<'a>(text: &'a str, terms: &[&str]) -> Option<&'a str> {
    let rest = word_starts(text).find(|rest| starts(rest, terms))?;
    text.get(..text.len() - rest.len())
}

/// What follows each of the places where `text` has one of `terms`.
pub fn after<'a>(text: &'a str, terms: &[&str]) -> impl Iterator<Item = &'a str> {
    word_starts(text).filter_map(move |rest| strip(rest, terms))
}

/// The text from each of its words on.
fn word_starts(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    (0..bytes.len())
        .filter(|&at| is_in_word(bytes, at) && (at == 0 || !is_in_word(bytes, at - 1)))
        .filter_map(|at| text.get(at..))
}

fn is_in_word(bytes: &[u8], at: usize) -> bool {
    bytes
        .get(at)
        .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn is_prefix(term: &str, bytes: &[u8]) -> bool {
    let mut pairs = term.bytes().zip(bytes);
    term.len() <= bytes.len()
        && pairs.all(|(wanted, found)| {
            wanted.eq_ignore_ascii_case(found) || (wanted == b' ' && *found == b'-')
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_match_whole_and_in_any_case() {
        let terms = ["timed out", "fail"];
        assert_eq!(strip("Timed-Out (twice)", &terms), Some(" (twice)"));
        assert!(has("é, FAIL!", &terms) && ends("it timed out", &terms) && is("Fail", &terms));
        for text in ["", "failing", "on_fail", "timed", "timed outs", "faié"] {
            assert!(!has(text, &terms) && !ends(text, &terms), "{text}");
        }
        assert!(!ends("fail twice", &terms) && !starts("a fail", &terms));
    }
}

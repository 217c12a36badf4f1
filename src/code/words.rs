//! Which words changed within a hunk.
//!
//! The two sides are compared whole rather than line by line, so that a paragraph which was wrapped again shows only
//! its new words.

use std::ops::Range;

use similar::{Algorithm, DiffTag};
use unicode_segmentation::UnicodeSegmentation;

/// It is done while drawing, so a larger hunk goes by its signs alone.
const MAX_BYTES: usize = 6_000;
/// Where less than this of the shorter side is left, it was rewritten, and marking words would mark nearly all.
const ENOUGH_IN_COMMON: f64 = 0.45;

struct Word<'a> {
    text: &'a str,
    row: usize,
    start: usize,
}

/// The changed bytes of each old line and then each new one; nothing if the sides have too little in common.
pub fn changed(old: &[&str], new: &[&str]) -> Vec<Vec<Range<usize>>> {
    let lines = [old, new].concat();
    if lines.iter().map(|line| line.len()).sum::<usize>() > MAX_BYTES {
        return Vec::new();
    }
    let sides = [words_of(old, 0), words_of(new, old.len())];
    let [before, after] = sides
        .each_ref()
        .map(|words| words.iter().map(|word| word.text).collect::<Vec<_>>());
    let mut marked = vec![Vec::new(); lines.len()];
    let mut in_common = 0;
    for step in similar::capture_diff_slices(Algorithm::Patience, &before, &after) {
        if step.tag() == DiffTag::Equal {
            in_common += length(&before[step.old_range()]);
            continue;
        }
        for words in [&sides[0][step.old_range()], &sides[1][step.new_range()]] {
            for word in words {
                mark(&mut marked[word.row], lines[word.row], word);
            }
        }
    }
    let shorter = length(&before).min(length(&after));
    if shorter == 0 || (in_common as f64) < ENOUGH_IN_COMMON * shorter as f64 {
        return Vec::new();
    }
    marked
}

fn length(words: &[&str]) -> usize {
    words.iter().map(|word| word.len()).sum()
}

/// Spaces are left out: they would match anywhere, and break a new phrase into pieces.
fn words_of<'a>(lines: &[&'a str], first_row: usize) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    for (row, line) in (first_row..).zip(lines) {
        for (mut start, word) in line.split_word_bound_indices() {
            // To Unicode, `config.ttl` is one word.
            for text in word.split_inclusive(['.', ':']) {
                if !text.trim().is_empty() {
                    words.push(Word { text, row, start });
                }
                start += text.len();
            }
        }
    }
    words
}

/// Neighbours are joined, with the spaces between them.
fn mark(ranges: &mut Vec<Range<usize>>, line: &str, word: &Word<'_>) {
    let end = word.start + word.text.len();
    match ranges.last_mut() {
        Some(last) if line[last.end..word.start].trim().is_empty() => last.end = end,
        _ => ranges.push(word.start..end),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<&'a str> {
        let rows = changed(old, new).into_iter().zip([old, new].concat());
        rows.flat_map(|(ranges, line)| ranges.into_iter().map(move |range| &line[range]))
            .collect()
    }

    #[test]
    fn a_paragraph_that_was_wrapped_again_shows_only_its_new_words() {
        assert_eq!(
            marked(
                &["A lease lasts five minutes and", "is never renewed."],
                &[
                    "A lease lasts no more than two",
                    "minutes and is never renewed."
                ]
            ),
            ["five", "no more than two"]
        );
    }

    #[test]
    fn a_rewritten_or_new_line_has_no_words_marked() {
        assert_eq!(marked(&["let a = one();"], &["return Err(late)"]), [""; 0]);
        assert_eq!(marked(&[], &["new"]), [""; 0]);
    }
}

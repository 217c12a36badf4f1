//! Following a comment's lines through edits: by the difference, else by the quote, else not at all.

use std::ops::Range;
use std::sync::Arc;

use super::copies::Copies;
use super::model::Feedback;
use crate::code::follow::{CodeState, follow};
use crate::code::{Content, Diff, Excerpt, Source};
use crate::core::Context;
use crate::text::similarity::WordSet;

/// How far in from each end a range is searched for a line that survives, and how much it may grow besides doubling.
const SLACK: usize = 20;

impl Feedback {
    /// Its lines in `now`, counted from 0. `None` if they have drifted, or it has none.
    pub fn lines_in(&self, cx: &Context, now: &Arc<Source>) -> Option<Range<usize>> {
        let excerpt = self.excerpt.as_ref()?;
        let copies = Copies::of(cx, &self.checkout);
        let shown = self.shown.as_ref();
        match shown.and_then(|id| copies.read(id, &excerpt.path)) {
            Some(then) => through(&Diff::new(then, now.clone()), excerpt),
            None if is_quoted_at(excerpt, now, excerpt.lines.start) => Some(excerpt.lines.clone()),
            None => only_quote(excerpt, now),
        }
    }

    /// The same, in the checkout's file as it is at this moment.
    pub fn lines_now(&self, cx: &Context) -> Option<Range<usize>> {
        let excerpt = self.excerpt.as_ref()?;
        match Content::in_project(&self.checkout, &excerpt.path) {
            Content::Text(now) => self.lines_in(cx, &now),
            Content::Missing => self.lines_in(cx, &Source::new(&excerpt.path, "")),
            Content::Withheld(_) => None,
        }
    }
}

fn through(diff: &Diff, excerpt: &Excerpt) -> Option<Range<usize>> {
    let lines = excerpt.lines.clone();
    if diff.hunks.is_empty() {
        return (lines.end <= diff.new.line_count()).then_some(lines);
    }
    if excerpt.was_removed() {
        let below_previous = || Some(survivor(diff, lines.start.checked_sub(1)?)? + 1);
        let place = survivor(diff, lines.start).or_else(below_previous)?;
        return Some(place..place);
    }
    let survives = |line| survivor(diff, line);
    let kept = diff.row_of_old(lines.start);
    if let Some(start) = kept.and_then(|row| diff.rows[row].new_line())
        && is_quoted_at(excerpt, &diff.new, start)
    {
        return Some(start..start + lines.len());
    }
    // A quote that was there twice may now be found only in its other place.
    if only_quote(excerpt, &diff.old).is_some()
        && let Some(moved) = only_quote(excerpt, &diff.new)
    {
        return Some(moved);
    }
    let first = lines.clone().take(SLACK).find_map(survives);
    let last = lines.clone().rev().take(SLACK).find_map(survives);
    let (first, last) = (first.or(last)?, last.or(first)?);
    let is_together = first <= last && last - first < 2 * lines.len() + SLACK;
    Some(first..if is_together { last } else { first } + 1)
}

/// What a line has become. One that merely stands in its place, with no word in common, is not it.
fn survivor(diff: &Diff, line: usize) -> Option<usize> {
    let followed = follow(diff, line)?;
    let now = diff.rows[followed.row].new_line()?;
    let likeness = || WordSet::of(diff.old.line(line)).likeness(&WordSet::of(diff.new.line(now)));
    (followed.state != CodeState::Changed || likeness() > 0.0).then_some(now)
}

pub(super) fn is_quoted_at(excerpt: &Excerpt, source: &Source, start: usize) -> bool {
    let is_same = |(quoted, line): (&String, usize)| quoted.trim() == source.line(line).trim();
    !excerpt.was_removed()
        && excerpt.quote.len() == excerpt.lines.len()
        && start.saturating_add(excerpt.quote.len()) <= source.line_count()
        && excerpt.quote.iter().zip(start..).all(is_same)
}

fn only_quote(excerpt: &Excerpt, source: &Source) -> Option<Range<usize>> {
    let mut starts = (0..source.line_count()).filter(|&line| is_quoted_at(excerpt, source, line));
    match (starts.next(), starts.next()) {
        (Some(start), None) => Some(start..start + excerpt.quote.len()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const OLD: &str =
        "fn pay() {\n    log(card);\n    charge(total);\n}\nfn other() {\n    rest();\n}\n";

    fn followed(old: &str, lines: Range<usize>, new: &str) -> Option<Range<usize>> {
        let diff = Diff::of_texts("f", old, new);
        through(&diff, &Excerpt::of_lines(&diff.old, lines).unwrap())
    }

    #[test]
    fn lines_are_followed_while_something_of_them_is_left() {
        let body = "    log(card);\n    charge(total);\n";
        for (new, expected) in [
            (format!("use a;\n\n{OLD}"), Some(3..5)),
            (OLD.replace("log(card)", "log(mask(card))"), Some(1..3)),
            (
                OLD.replace("    charge", "    x();\n    charge"),
                Some(1..4),
            ),
            (OLD.replace("    log(card);\n", ""), Some(1..2)),
            (OLD.replace(body, "") + body, Some(5..7)),
            (OLD.replace(body, ""), None),
            (OLD.replace(body, "    alpha\n    beta\n"), None),
            (String::new(), None),
        ] {
            assert_eq!(followed(OLD, 1..3, &new), expected, "{new}");
        }
    }

    #[test]
    fn a_line_that_is_gone_is_not_mistaken_for_its_twin() {
        let old = "a\nreturn nothing;\nb\nc\nreturn nothing;\n";
        assert_eq!(followed(old, 1..2, "a\nb\nc\nreturn nothing;\n"), None);
    }

    #[test]
    fn the_place_of_removed_lines_moves_with_its_neighbours() {
        let removed = Excerpt {
            path: "f".into(),
            lines: 1..1,
            quote: vec!["gone".into()],
        };
        let now = |new| through(&Diff::of_texts("f", "a\nb\n", new), &removed);
        assert_eq!(now("top\na\nb\n"), Some(2..2));
        assert_eq!(now("a\n"), Some(1..1));
        assert_eq!(now("other\n"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn followed_lines_are_in_the_file(
            old in "([a-c]{0,2}\n){3,12}", new in "([a-c]{0,2}\n){0,12}", start in 0..2usize, length in 1..3usize,
        ) {
            if let Some(lines) = followed(&old, start..start + length, &new) {
                prop_assert!(!lines.is_empty() && lines.end <= new.lines().count());
            }
        }

        #[test]
        fn lines_added_elsewhere_only_shift_them(above in 0..30usize, below in 0..30usize) {
            let new = format!("{}{OLD}{}", "above\n".repeat(above), "below\n".repeat(below));
            prop_assert_eq!(followed(OLD, 1..3, &new), Some(above + 1..above + 3));
        }
    }
}

//! Showing a change to a text, and making one.

use similar::{ChangeTag, TextDiff};

use super::sanitize::clean;

/// A unified diff without its file header, fit to show.
pub fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new)
        .unified_diff()
        .context_radius(2)
        .missing_newline_hint(false)
        .to_string();
    clean(&diff).into_owned()
}

/// How many lines are added, and how many removed.
pub fn line_counts(old: &str, new: &str) -> (usize, usize) {
    let diff = TextDiff::from_lines(old, new);
    let count = |tag| diff.iter_all_changes().filter(|it| it.tag() == tag).count();
    (count(ChangeTag::Insert), count(ChangeTag::Delete))
}

/// Gives `text` the line endings that `document` has.
pub fn with_endings_of(document: &str, text: &str) -> String {
    let plain = text.replace("\r\n", "\n");
    if document.contains("\r\n") {
        plain.replace('\n', "\r\n")
    } else {
        plain
    }
}

/// Replaces the one occurrence of `find`, or adds at the end if that is empty. `None` unless it occurs exactly once.
pub fn replace_once(document: &str, find: &str, replacement: &str) -> Option<String> {
    let printable = replacement.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    let replacement = with_endings_of(document, &printable);
    if find.is_empty() {
        let newline = with_endings_of(document, "\n");
        return Some(
            with_last_line_ended(document, &newline)
                + &with_last_line_ended(&replacement, &newline),
        );
    }
    let spellings = [with_endings_of(document, find), find.into()];
    let find = spellings
        .iter()
        .find(|find| document.matches(*find).count() == 1)?;
    Some(document.replacen(find, &replacement, 1))
}

fn with_last_line_ended(text: &str, newline: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}{newline}")
    }
}

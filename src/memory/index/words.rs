//! Chinese and Japanese have no spaces, at which alone the keyword index splits. So each character is made a word.

use std::borrow::Cow;

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// Text as the keyword index is given it.
pub fn spaced(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_unspaced) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unspaced(c) {
                format!(" {c} ")
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// What to look for. Where there are no spaces that is each pair of neighbours, since most words there are two characters long.
pub fn of_query(query: &str) -> Vec<String> {
    let chars = Vec::from_iter(query.to_lowercase().chars());
    let runs = chars
        .split(|c| !c.is_alphanumeric())
        .flat_map(|word| word.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)));
    let mut words = Vec::new();
    for run in runs {
        if run.len() > 1 && is_unspaced(run[0]) {
            words.extend(
                run.windows(2)
                    .map(|pair| format!("{} {}", pair[0], pair[1])),
            );
        } else {
            words.push(String::from_iter(run));
        }
    }
    words
}

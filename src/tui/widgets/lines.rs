//! Fitting, wrapping and highlighting styled text, measured in terminal cells.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use regex::{Regex, RegexBuilder};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::text;
use crate::tui::theme;

const GAPS: [char; 2] = [' ', '\n'];

/// Every line passes through here on its way to the screen, so this is also the last defence against control characters.
pub fn fit(mut line: Line<'_>, width: usize) -> Line<'_> {
    for span in &mut line.spans {
        if let Cow::Owned(cleaned) = text::clean(&span.content) {
            span.content = cleaned.into();
        }
    }
    // No character is wider in cells than it is long in bytes.
    if line
        .spans
        .iter()
        .map(|span| span.content.len())
        .sum::<usize>()
        <= width
        || line.width() <= width
    {
        return line;
    }
    let mut room = width.saturating_sub(1);
    let mut fitted = Line::default().style(line.style);
    for span in line.spans {
        let kept = prefix(&span.content, room);
        if kept.len() < span.content.len() {
            fitted.push_span(Span::styled(
                format!("{kept}{}", if width > 0 { "…" } else { "" }),
                span.style,
            ));
            break;
        }
        room -= span.width();
        fitted.push_span(span);
    }
    fitted
}

/// As much of `text` as fits in `width` cells.
fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflows = |(_, grapheme): &(usize, &str)| {
        used += grapheme.width();
        used > width
    };
    &text[..text
        .grapheme_indices(true)
        .find(overflows)
        .map_or(text.len(), |(at, _)| at)]
}

/// Cuts or pads to exactly `width` cells.
pub fn column<'a>(text: impl Into<Cow<'a, str>>, width: usize, style: Style) -> Span<'static> {
    let fitted = fit(Line::raw(text), width);
    Span::styled(
        format!(
            "{fitted}{}",
            " ".repeat(width.saturating_sub(fitted.width()))
        ),
        style,
    )
}

/// Breaks at spaces and newlines, and within a word only if it is wider than a row.
pub fn wrap(line: &Line<'_>, width: usize) -> Vec<Line<'static>> {
    let width = width.max(1);
    let mut rows = Vec::new();
    let mut row = Line::default();
    let mut used = 0;
    let mut break_row = |row: &mut Line<'static>, used: &mut usize| {
        if let Some(last) = row.spans.last_mut() {
            last.content = last.content.trim_end().to_owned().into();
        }
        rows.push(std::mem::take(row).style(line.style));
        *used = 0;
    };
    let pieces = Vec::from_iter(line.spans.iter().flat_map(|span| {
        let pieces = span.content.split_inclusive(GAPS);
        pieces.map(|piece| (piece, span.style))
    }));
    // A word may be in several styles.
    for whole in pieces.split_inclusive(|(piece, _)| piece.ends_with(GAPS)) {
        let widths = whole
            .iter()
            .map(|(piece, _)| piece.trim_end_matches(GAPS).width());
        let whole_length: usize = widths.sum();
        if used > 0 && used + whole_length > width && (1..=width).contains(&whole_length) {
            break_row(&mut row, &mut used);
        }
        for &(piece, style) in whole {
            let mut word = piece.trim_end_matches(GAPS);
            let mut length = word.width();
            let gap = &piece[word.len()..];
            if used > 0 && used + length > width && (1..=width).contains(&length) {
                break_row(&mut row, &mut used);
            }
            while length > 0 && used + length > width {
                let fitting = prefix(word, width.saturating_sub(used));
                let head = if fitting.is_empty() && used == 0 {
                    word.graphemes(true).next().unwrap_or(word)
                } else {
                    fitting
                };
                push(&mut row, head, style);
                word = &word[head.len()..];
                length = if word.is_empty() {
                    0
                } else {
                    length.saturating_sub(head.width()).max(1)
                };
                break_row(&mut row, &mut used);
            }

            push(&mut row, word, style);
            used += length;
            if gap == "\n" {
                break_row(&mut row, &mut used);
            } else if !gap.is_empty() && used < width {
                push(&mut row, " ", style);
                used += 1;
            }
        }
    }

    break_row(&mut row, &mut used);
    rows
}

/// Adds to the last span if it has the same style.
pub fn push(row: &mut Line<'static>, text: &str, style: Style) {
    match row.spans.last_mut() {
        Some(last) if last.style == style => last.content.to_mut().push_str(text),
        _ => row.push_span(Span::styled(text.to_owned(), style)),
    }
}

pub fn wrap_all(lines: &[Line<'_>], width: u16) -> Vec<Line<'static>> {
    lines
        .iter()
        .flat_map(|line| wrap(line, width.into()))
        .collect()
}

/// Wraps `line` beside `lead`, with later rows indented to match.
pub fn hang(lead: Span<'static>, line: &Line<'_>, width: usize) -> Vec<Line<'static>> {
    let indent = Span::raw(" ".repeat(lead.width()));
    let mut rows = wrap(line, width.saturating_sub(lead.width()));
    for (row, lead) in rows
        .iter_mut()
        .zip([lead].into_iter().chain(std::iter::repeat(indent)))
    {
        row.spans.insert(0, lead);
    }
    rows
}

/// A title as a model wrote it, with what it put in backticks set apart instead.
pub fn with_code_spans(text: &str) -> Line<'static> {
    if text.matches('`').count() % 2 == 1 {
        return text.to_owned().into();
    }
    let styles = [theme::PLAIN, theme::ACCENT].into_iter().cycle();
    text.split('`')
        .zip(styles)
        .map(|(piece, style)| Span::styled(piece.to_owned(), style))
        .collect()
}

/// "+12 -3".
pub fn size_of_change(added: usize, removed: usize) -> Line<'static> {
    let sides = [('+', added, theme::GOOD), ('-', removed, theme::BAD)];
    let sides = sides.into_iter().filter(|(_, count, _)| *count > 0);
    join(
        sides.map(|(sign, count, style)| Span::styled(format!("{sign}{count}"), style)),
        " ",
    )
}

pub fn hint(key: &str, label: &str) -> Line<'static> {
    Line::from(vec![
        Span::styled(key.to_owned(), theme::KEY),
        Span::raw(format!(" {label}")),
    ])
}

/// For the foot of a list or a text that goes on out of sight.
pub fn more(rows: usize) -> Line<'static> {
    if rows == 0 {
        Line::default()
    } else {
        Line::styled(format!("↓ {rows} more"), theme::QUIET)
    }
}

pub fn warning(words: impl Display) -> Line<'static> {
    Span::styled(format!("▲ {words}"), theme::WARNING).into()
}

/// What leads a row that is ticked by its digit or by Space.
pub fn tick_box(index: usize, is_ticked: bool, has_cursor: bool) -> Span<'static> {
    let pointer = if has_cursor { '›' } else { ' ' };
    let digit = if index < 9 {
        (index + 1).to_string()
    } else {
        " ".into()
    };
    Span::styled(
        format!("{pointer} {digit} [{}] ", if is_ticked { 'x' } else { ' ' }),
        theme::KEY,
    )
}

/// Joins lines into one, with `separator` between those that are not empty.
pub fn join<'a>(
    parts: impl IntoIterator<Item = impl Into<Line<'a>>>,
    separator: &'static str,
) -> Line<'a> {
    let mut joined = Line::default();
    for part in parts
        .into_iter()
        .map(Into::into)
        .filter(|part: &Line<'_>| part.width() > 0)
    {
        if !joined.spans.is_empty() {
            joined.push_span(Span::styled(separator, theme::QUIET));
        }
        joined.extend(
            part.spans
                .into_iter()
                .map(|span| Span::styled(span.content, part.style.patch(span.style))),
        );
    }
    joined
}

/// Literal text to look for, in any letter case.
#[derive(Clone, Debug)]
pub struct Needle {
    pub text: String,
    pattern: Regex,
}

impl Needle {
    pub fn new(text: &str) -> Option<Self> {
        let pattern = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(true)
            .build()
            .ok()?;
        (!text.is_empty()).then(|| Self {
            text: text.into(),
            pattern,
        })
    }

    pub fn offset_in(&self, text: &str) -> Option<usize> {
        self.pattern.find(text).map(|found| found.start())
    }

    pub fn ranges_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.pattern.find_iter(text).map(|found| found.range())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.pattern.is_match(text)
    }
}

pub fn highlight<'a>(line: Line<'a>, needle: Option<&Needle>) -> Line<'a> {
    match needle {
        Some(needle) => emphasise(line, &needle.pattern, theme::MATCH),
        None => line,
    }
}

/// Lays `style` over whatever matches.
pub fn emphasise<'a>(line: Line<'a>, pattern: &Regex, style: Style) -> Line<'a> {
    let mut marked = Line::default().style(line.style);
    for span in line.spans {
        let mut from = 0;
        for found in pattern.find_iter(&span.content) {
            marked.push_span(Span::styled(
                span.content[from..found.start()].to_owned(),
                span.style,
            ));
            marked.push_span(Span::styled(
                found.as_str().to_owned(),
                span.style.patch(style),
            ));
            from = found.end();
        }
        marked.push_span(if from == 0 {
            span
        } else {
            Span::styled(span.content[from..].to_owned(), span.style)
        });
    }
    marked
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        wrap(&Line::from(Span::raw(text)), width)
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[test]
    fn words_stay_whole_where_they_can() {
        assert_eq!(
            wrapped("one two three\n  four", 7),
            ["one two", "three", "  four"]
        );
        assert_eq!(
            wrapped("a /very/long/path", 7),
            ["a /very", "/long/p", "ath"]
        );
    }

    #[test]
    fn a_word_in_two_styles_is_one_word() {
        let line = Line::from(vec![
            "in a ".into(),
            Span::styled("cache", theme::STRONG),
            ", so".into(),
        ]);
        let rows = wrap(&line, 10);
        assert_eq!(
            Vec::from_iter(rows.iter().map(Line::to_string)),
            ["in a", "cache, so"]
        );
    }

    #[test]
    fn a_wide_character_is_never_split() {
        assert_eq!(fit(Line::raw("日本語"), 4).to_string(), "日…");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn wrapping_loses_nothing_and_never_overflows(text in "(a|bc| |日|👩‍💻|é){0,30}", width in 2_usize..12) {
            let rows = wrapped(&text, width);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            prop_assert_eq!(rows.concat().replace(' ', ""), text.replace(' ', ""));
            prop_assert!(fit(Line::raw(text), width).width() <= width);
        }
    }
}

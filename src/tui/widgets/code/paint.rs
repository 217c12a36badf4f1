//! Turning one item of the code view into styled lines.
//!
//! Nothing rests on colour alone: a sign tells what happened to a line, and its changed words are reversed.

use std::ops::Range;

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::cursor::Cursor;
use super::items::{Item, Shape};
use crate::code::syntax::{self, Block};
use crate::code::{Card, Diff, Listing, Row, Tone};
use crate::text::{self, phrase};
use crate::tui::theme;
use crate::tui::widgets::lines::{self, Needle};

const TAB_STOP: usize = 4;
const LONGEST_LINE: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Old,
    New,
}

pub struct Painter<'a> {
    pub listings: &'a [Listing],
    pub width: usize,
    pub needle: Option<&'a Needle>,
    pub cursor: Option<Cursor>,
    /// The key that opens a fold.
    pub unfold_key: Option<&'a str>,
    /// Gains each block whose colours were wanted and are not there yet.
    pub uncoloured: &'a mut Vec<Block>,
}

impl Painter<'_> {
    pub fn paint(&mut self, item: &Item) -> Vec<Line<'static>> {
        let listing = &self.listings[item.listing];
        let Some(diff) = listing
            .diff
            .as_ref()
            .filter(|_| item.shape != Shape::Header)
        else {
            return self.header(listing);
        };
        match &item.shape {
            Shape::Header => Vec::new(),
            Shape::Row(row) => self.row(listing, diff, *row, Version::New, self.width),
            Shape::Pair(left, right) => self.pair(listing, diff, *left, *right),
            Shape::Fold(rows) => vec![self.fold(listing, diff, rows.len())],
            Shape::Card(index) => self.card(listing, diff, *index),
        }
    }

    fn header(&self, listing: &Listing) -> Vec<Line<'static>> {
        let mut rule = lines::join([Line::styled("──", theme::QUIET), title(listing)], " ");
        let rest = "─".repeat(self.width.saturating_sub(rule.width() + 1));
        rule.push_span(Span::styled(format!(" {rest}"), theme::QUIET));
        [vec![rule], warning(listing, self.width)].concat()
    }

    fn fold(&self, listing: &Listing, diff: &Diff, count: usize) -> Line<'static> {
        let opener = self.unfold_key.map(|key| format!(" ({key} opens)"));
        let words = format!(
            "{:>digits$}   {}{}",
            "…",
            phrase::count(count, "line"),
            opener.unwrap_or_default(),
            digits = digits(listing, diff)
        );
        Line::styled(words, theme::QUIET)
    }

    fn card(&self, listing: &Listing, diff: &Diff, index: usize) -> Vec<Line<'static>> {
        let card = &listing.cards[index];
        let mut later = listing.cards[index + 1..].iter();
        let corner = if later.any(|other| other.rows.end == card.rows.end) {
            '┣'
        } else {
            '┗'
        };
        let style = style_of(card.tone);
        let lead = Span::styled(
            format!("{}{corner}━ ", " ".repeat(digits(listing, diff))),
            style,
        );
        let label = Line::styled(card.label.clone(), style.bold());
        let words = lines::join([label, lines::with_code_spans(&card.text)], " ");
        lines::hang(lead, &words, self.width)
    }

    fn pair(
        &mut self,
        listing: &Listing,
        diff: &Diff,
        left: Option<usize>,
        right: Option<usize>,
    ) -> Vec<Line<'static>> {
        let half = self.width.saturating_sub(3) / 2;
        let [left, right] = [(left, Version::Old), (right, Version::New)].map(|(row, version)| {
            row.map(|row| self.row(listing, diff, row, version, half))
                .unwrap_or_default()
        });
        let side_by_side = |index: usize| {
            let mut line = left.get(index).cloned().unwrap_or_default();
            line.push_span(" ".repeat(half.saturating_sub(line.width())));
            line.push_span(Span::styled(" │ ", theme::QUIET));
            line.extend(right.get(index).cloned().unwrap_or_default());
            line
        };
        (0..left.len().max(right.len())).map(side_by_side).collect()
    }

    /// An unchanged row is numbered as in `version`.
    fn row(
        &mut self,
        listing: &Listing,
        diff: &Diff,
        index: usize,
        version: Version,
        width: usize,
    ) -> Vec<Line<'static>> {
        let (line, sign, style) = match diff.rows[index] {
            Row::Same { old, .. } if version == Version::Old => (old, ' ', theme::QUIET),
            Row::Same { new, .. } => (new, ' ', theme::QUIET),
            Row::Removed { old } => (old, '-', theme::BAD),
            Row::Added { new } => (new, '+', theme::GOOD),
        };
        let is_under = |card: &&Card| card.rows.contains(&index);
        let bar = match listing.cards.iter().find(is_under) {
            Some(card) => Span::styled("┃", style_of(card.tone)),
            None => Span::raw(" "),
        };
        let is_chosen = self.cursor.is_some_and(|cursor| {
            std::ptr::eq(listing, &self.listings[cursor.at.listing])
                && cursor.rows().contains(&index)
        });
        let number_style = if is_chosen {
            theme::KEY.reversed()
        } else {
            style
        };
        let digits = digits(listing, diff);
        let mut rows = wrap_under_indent(self.text(diff, index), width.saturating_sub(digits + 3));
        let number = (listing.lines_above + line + 1).to_string();
        for (position, row) in rows.iter_mut().enumerate() {
            let number = if position == 0 { &number } else { "↳" };
            let gutter = [
                Span::styled(format!("{number:>digits$}"), number_style),
                bar.clone(),
                Span::styled(format!("{sign} "), style.bold()),
            ];
            row.spans.splice(..0, gutter);
        }
        rows
    }

    fn text(&mut self, diff: &Diff, index: usize) -> Line<'static> {
        let row = diff.rows[index];
        let (source, line) = diff.line_of(row);
        let whole = source.line(line);
        let text = &whole[..whole.floor_char_boundary(LONGEST_LINE)];
        let mut styles = vec![theme::PLAIN; text.len()];
        let mut lay = |bytes: Range<usize>, style: Style| {
            for under in styles.iter_mut().take(bytes.end).skip(bytes.start) {
                *under = under.patch(style);
            }
        };
        match syntax::colours(source, line) {
            // What was removed is all one colour, so that it is never read as the code of today.
            _ if matches!(row, Row::Removed { .. }) => lay(0..text.len(), theme::BAD),
            Ok(colours) => {
                for (bytes, colour) in colours {
                    lay(bytes.clone(), from_palette(*colour));
                }
            }
            Err(block) => self.uncoloured.push(block),
        }
        for bytes in diff.changed_words(index) {
            let is_added = matches!(row, Row::Added { .. });
            let side = if is_added { theme::GOOD } else { theme::BAD };
            lay(bytes.clone(), side.reversed());
        }
        for bytes in self.needle.iter().flat_map(|needle| needle.ranges_in(text)) {
            lay(bytes, theme::MATCH);
        }

        let mut painted = harmless(text, &styles);
        if text.len() < whole.len() {
            let cut = format!(
                " ▲ {} more bytes, past the limit for a line",
                whole.len() - text.len()
            );
            painted.push_span(Span::styled(cut, theme::WARNING));
        }
        painted
    }
}

/// What runs over stays under the line's own indentation, so that the shape of the code is kept.
fn wrap_under_indent(mut line: Line<'static>, width: usize) -> Vec<Line<'static>> {
    let Some(first) = line.spans.first_mut() else {
        return vec![line];
    };
    let blank = first.content.len() - first.content.trim_start_matches(' ').len();
    let indent: String = first
        .content
        .to_mut()
        .drain(..blank.min(width / 3))
        .collect();
    lines::hang(Span::styled(indent, first.style), &line, width)
}

/// Tabs reach their stops. What a terminal would obey is spelled out, since dropping it would hide what the file holds.
fn harmless(text: &str, styles: &[Style]) -> Line<'static> {
    let (mut line, mut column) = (Line::default(), 0);
    for (at, c) in text.char_indices() {
        if c == '\t' {
            let width = TAB_STOP - column % TAB_STOP;
            lines::push(&mut line, &" ".repeat(width), styles[at]);
            column += width;
        } else if text::is_obeyed(c) {
            let spelled = format!("<U+{:04X}>", u32::from(c));
            lines::push(&mut line, &spelled, theme::WARNING.reversed());
            column += spelled.len();
        } else {
            lines::push(&mut line, c.encode_utf8(&mut [0; 4]), styles[at]);
            column += c.width().unwrap_or(0);
        }
    }
    line
}

/// Black and white are left out, since one of them is the background.
fn from_palette(index: u8) -> Style {
    let colour = match index % 8 {
        1 => Color::Red,
        2 => Color::Green,
        3 => Color::Yellow,
        4 => Color::Blue,
        5 => Color::Magenta,
        6 => Color::Cyan,
        _ => return theme::PLAIN,
    };
    Style::new().fg(colour)
}

pub fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Grave => theme::BAD,
        Tone::Warning => theme::WARNING,
        Tone::Plain => theme::ACCENT,
        Tone::Good => theme::GOOD,
    }
}

fn digits(listing: &Listing, diff: &Diff) -> usize {
    let last = diff.old.line_count().max(diff.new.line_count());
    (listing.lines_above + last).to_string().len().max(2)
}

pub fn title(listing: &Listing) -> Line<'static> {
    // Where the whole file is shown for the sake of one line, its size would be taken for that line's.
    let is_of_one_line = listing.focus.is_some() && listing.is_whole();
    let (added, removed) = if is_of_one_line {
        (0, 0)
    } else {
        listing.size()
    };
    let facts = [
        Line::styled(text::one_line(&listing.title), theme::STRONG),
        text::one_line(&listing.remark).into(),
        lines::size_of_change(added, removed),
    ];
    lines::join(facts, " · ")
}

pub fn warning(listing: &Listing, width: usize) -> Vec<Line<'static>> {
    let Some(words) = &listing.warning else {
        return Vec::new();
    };
    let words = Line::from(Span::styled(text::one_line(words), theme::WARNING));
    lines::hang(Span::styled("▲ ", theme::WARNING), &words, width)
}

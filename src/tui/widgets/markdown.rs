//! Markdown as styled rows, each knowing where in the source it came from.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{lines, table};
use crate::text::{self, markdown, pattern};
use crate::tui::theme;

/// Rows with the byte offset of their source.
pub fn render(source: &str, width: usize) -> Vec<(Line<'static>, usize)> {
    if markdown::is_too_deep(source) {
        let refusal = Line::styled(
            format!("▲ This is not shown: {}.", markdown::TOO_DEEP),
            theme::WARNING,
        );
        return lines::wrap(&refusal, width)
            .into_iter()
            .map(|row| (row, 0))
            .collect();
    }
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut renderer = Renderer {
        width,
        ..Renderer::default()
    };
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        if renderer.line.spans.is_empty() && renderer.table.is_none() {
            renderer.offset = range.start;
        }
        let event = match event {
            Event::SoftBreak if is_wrapped(source, range.clone()) => Event::Text(" ".into()),
            event => event,
        };
        renderer.event(event, range.start);
    }
    renderer.flush();
    renderer.rows.pop_if(|(row, _)| row.width() == 0);
    renderer.rows
}

/// Whether the line that ends at `gap` was only broken to fit somebody's editor.
///
/// Models also put each field on a line of its own and expect it to stay there, as it does on GitHub.
fn is_wrapped(source: &str, gap: Range<usize>) -> bool {
    const SHORTEST_WRAPPED: usize = 50;
    let line = source[..gap.start].rsplit('\n').next().unwrap_or_default();
    let next = source[gap.end..].trim_start_matches([' ', '>']);
    line.len() >= SHORTEST_WRAPPED && !pattern!(r"^(\*\*|[A-Z][A-Za-z _-]{0,24}:)").is_match(next)
}

#[derive(Default)]
struct Renderer {
    width: usize,
    rows: Vec<(Line<'static>, usize)>,
    line: Line<'static>,
    offset: usize,
    styles: Vec<Style>,
    /// What each enclosing quote or item puts before the next row.
    margins: Vec<String>,
    /// The next number of each enclosing list, if it is numbered.
    lists: Vec<Option<u64>>,
    link: Option<String>,
    table: Option<Vec<(Vec<Line<'static>>, usize)>>,
}

impl Renderer {
    fn event(&mut self, event: Event<'_>, offset: usize) {
        match event {
            Event::Start(tag) => self.start(tag, offset),
            Event::End(tag) => self.end(tag),
            Event::InlineHtml(html) if html.starts_with("<br") => self.text("\n", theme::PLAIN),
            Event::Text(words) | Event::InlineHtml(words) | Event::Html(words) => {
                self.text(&words, theme::PLAIN);
            }
            Event::Code(code) => self.text(&code, theme::ACCENT),

            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::TaskListMarker(done) => {
                self.text(if done { "[x] " } else { "[ ] " }, theme::PLAIN)
            }
            Event::Rule => {
                self.text(&"─".repeat(self.room()), theme::QUIET);
                self.end_block();
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>, offset: usize) {
        match tag {
            Tag::Heading { level, .. } => {
                self.flush();
                self.push_style(if level <= HeadingLevel::H2 {
                    theme::ACCENT.bold()
                } else {
                    theme::STRONG
                });
            }
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.flush();
                self.margins.push(
                    if matches!(tag, Tag::CodeBlock(_)) {
                        "▏ "
                    } else {
                        "│ "
                    }
                    .into(),
                );
            }
            Tag::List(first) => {
                self.flush();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, next.saturating_add(1)));
                self.margins
                    .push(number.map_or_else(|| "• ".into(), |number| format!("{number}. ")));
            }
            Tag::Table(_) => self.table = Some(Vec::new()),
            Tag::TableHead | Tag::TableRow => {
                if let Some(rows) = &mut self.table {
                    rows.push((Vec::new(), offset));
                }
                self.push_style(if tag == Tag::TableHead {
                    theme::STRONG
                } else {
                    theme::PLAIN
                });
            }
            Tag::Emphasis => self.push_style(Style::new().italic()),
            Tag::Strong => self.push_style(theme::STRONG),
            Tag::Strikethrough => self.push_style(Style::new().crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link = Some(dest_url.into_string());
                self.push_style(Style::new().underlined());
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock | TagEnd::MetadataBlock(_) => self.end_block(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.flush();
                self.margins.pop();
                if tag != TagEnd::Item {
                    self.end_block();
                }
            }
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.end_block();
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                for (cells, _) in self.table.iter_mut().filter_map(|rows| rows.last_mut()) {
                    cells.push(cell.clone());
                }
            }
            TagEnd::Table => {
                for (row, offset) in
                    table::lay_out(&self.table.take().unwrap_or_default(), self.room())
                {
                    self.offset = offset;
                    self.push_row(row);
                }
                self.end_block();
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                // The address is shown, since the words may say anything.
                if let Some(url) = self.link.take().filter(|url| {
                    self.line
                        .spans
                        .last()
                        .is_none_or(|words| words.content != *url)
                }) {
                    self.text(&format!(" ({url})"), theme::QUIET);
                }
            }
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::TableHead
            | TagEnd::TableRow => _ = self.styles.pop(),
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn push_style(&mut self, style: Style) {
        self.styles.push(self.style().patch(style));
    }

    /// An entity such as `&#27;` has been decoded by now, so the text is cleaned again.
    fn text(&mut self, words: &str, style: Style) {
        self.line.push_span(Span::styled(
            text::clean(words).into_owned(),
            self.style().patch(style),
        ));
    }

    /// Margins stop growing at a quarter of the width, however deep the nesting.
    fn shown_margins(&self) -> usize {
        self.margins.len().min(self.width / 8)
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(
            self.margins[..self.shown_margins()]
                .iter()
                .map(|margin| margin.chars().count())
                .sum(),
        )
    }

    fn flush(&mut self) {
        let line = std::mem::take(&mut self.line);
        if !line.spans.is_empty() {
            let mut rows = lines::wrap(&line, self.room());
            rows.pop_if(|row| row.width() == 0);
            for row in rows {
                self.push_row(row);
            }
        }
    }

    fn push_row(&mut self, mut row: Line<'static>) {
        let shown = self.shown_margins();
        row.spans.insert(
            0,
            Span::styled(self.margins[..shown].concat(), theme::QUIET),
        );
        for bullet in self.margins[..shown]
            .iter_mut()
            .filter(|margin| !margin.starts_with(['│', '▏']))
        {
            *bullet = " ".repeat(bullet.chars().count());
        }
        self.rows.push((row, self.offset));
    }

    fn end_block(&mut self) {
        self.flush();
        if let Some((_, offset)) = self.rows.last().filter(|(row, _)| row.width() > 0) {
            self.rows.push((Line::default(), *offset));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(source: &str, width: usize) -> String {
        render(source, width)
            .iter()
            .map(|(row, _)| row.to_string().trim_end().to_owned() + "\n")
            .collect()
    }

    const TABLE: &str =
        "| Unit | What it found there |\n|---|---|\n| auth | a token in the log |\n";

    #[test]
    fn blocks_keep_their_shape() {
        let source = format!(
            "# Title\n\n1. one two three four five six\n   - inner\n\n```\n  code\n```\n\n> [q](http://x)\n\n{TABLE}"
        );
        insta::assert_snapshot!(rendered(&source, 24), @"
        Title

        1. one two three four
           five six
           • inner

        ▏   code

        │ q (http://x)

        Unit │ What it found
             │ there
        ─────┼──────────────────
        auth │ a token in the
             │ log
        ");
    }

    #[test]
    fn a_table_too_wide_for_the_screen_becomes_fields() {
        assert_eq!(
            rendered(TABLE, 16),
            "Unit: auth\nWhat it found\nthere: a token\nin the log\n"
        );
    }

    #[test]
    fn entities_cannot_smuggle_an_escape_and_depth_costs_nothing() {
        assert_eq!(rendered("a&#27;b", 20), "ab\n");
        assert_eq!(
            rendered(&format!("{} deep", ">".repeat(128)), 16),
            "│ │ deep\n"
        );
        assert!(rendered(&">".repeat(100_000), 120).contains("limit of 128"));
    }
}

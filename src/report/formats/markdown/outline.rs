//! A Markdown document as a flat run of headings, tables and prose, in plain text.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::block::{Block, Shape, Table, TableRow};
use super::words;
use crate::text::{self, pattern};

/// Markdown has six levels of heading. A line in bold that serves as one is deeper than those.
pub const DEEPEST_HEADING: usize = 6;

/// More than this after a title in bold is no longer a part of it.
const MAX_ASIDE: usize = 100;

/// The level of heading that a line in bold stands for, if any.
pub type BoldLevel = fn(&str) -> Option<usize>;

pub struct Outline<'a> {
    pub source: &'a str,
    pub blocks: Vec<Block>,
    /// Where a code fence opens that is never closed.
    pub unclosed_fence: Option<usize>,
    /// The offset and text of each HTML comment.
    pub comments: Vec<(usize, String)>,
    bold_level: BoldLevel,
}

impl<'a> Outline<'a> {
    /// The text before `start` is front matter, and is kept as one paragraph.
    pub fn of(source: &'a str, start: usize, bold_level: BoldLevel) -> Self {
        let mut outline = Self {
            source,
            blocks: Vec::new(),
            unclosed_fence: None,
            comments: comments_in(source),
            bold_level,
        };
        if start > 0 {
            let front = source[..start].trim_end();
            // A list under a key is read as if it were on the key's line.
            let fields = pattern!(r"\n +- ").replace_all(front.trim_end_matches('-'), ", ");
            outline.push(Shape::Paragraph, fields.into(), 0);
        }
        // A fence left open would hide the rest of the report, an incomplete unit included.
        if let Some(after_fence) = outline.read(start..source.len()) {
            outline.unclosed_fence = Some(after_fence - 1);
            if let Some(rest) = outline.read(after_fence..source.len()) {
                outline.push(Shape::Verbatim, source[rest..].into(), rest);
            }
        }
        for block in &mut outline.blocks {
            if let Shape::Table(table) = &mut block.shape {
                table.rejoin_split_cells();
            }
        }
        outline
    }

    /// The blocks between the heading at `index` and the next heading of any level.
    pub fn body(&self, index: usize) -> &[Block] {
        let rest = &self.blocks[index + 1..];
        &rest[..rest
            .iter()
            .take_while(|block| block.level().is_none())
            .count()]
    }

    /// The blocks under the heading at `index`.
    pub fn section(&self, index: usize) -> &[Block] {
        let level = self.blocks[index].level();
        let rest = &self.blocks[index + 1..];
        &rest[..rest
            .iter()
            .position(|block| block.level().is_some_and(|other| Some(other) <= level))
            .unwrap_or(rest.len())]
    }

    /// The source of the block at `index` and the `following` ones.
    pub fn span(&self, index: usize, following: usize) -> Range<usize> {
        self.blocks[index].offset
            ..self
                .blocks
                .get(index + following + 1)
                .map_or(self.source.len(), |next| next.offset)
    }

    /// Returns where the text resumes after a fence that is never closed.
    fn read(&mut self, range: Range<usize>) -> Option<usize> {
        let (start, source) = (range.start, &self.source[range]);
        let mut events = Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter();
        while let Some((event, range)) = events.next() {
            let (offset, raw) = (start + range.start, &source[range]);
            let Event::Start(tag) = event else { continue };
            let shape = match tag {
                Tag::List(_) => continue,
                Tag::Table(_) => {
                    self.push(Shape::Table(Table::default()), String::new(), offset);
                    continue;
                }
                Tag::TableHead | Tag::TableRow => {
                    let cells = cells(&mut events.by_ref().map(|(event, _)| event));
                    self.push_row(
                        if raw_cells(raw).count() > cells.len() {
                            split_row(raw)
                        } else {
                            cells
                        },
                        offset,
                    );
                    continue;
                }
                Tag::CodeBlock(CodeBlockKind::Fenced(_))
                    if !raw
                        .trim_end()
                        .split_once('\n')
                        .is_some_and(|(_, rest)| rest.ends_with(['`', '~'])) =>
                {
                    return raw.find('\n').map(|end| offset + end + 1);
                }
                Tag::Heading { level, .. } => Shape::Heading(level as usize),
                Tag::Paragraph => Shape::Paragraph,
                Tag::Item => Shape::Item,
                Tag::BlockQuote(_) => Shape::Quote,
                _ => Shape::Verbatim,
            };

            let text = inner_text(&mut events.by_ref().map(|(event, _)| event));
            match shape {
                // A blank line between rows ends a table for Markdown, but not for whoever wrote it.
                Shape::Paragraph if raw.starts_with('|') => {
                    for line in raw.lines() {
                        self.push_row(split_row(line), offset);
                    }
                }
                Shape::Paragraph
                    if opens_with_rating(raw) && raw.lines().skip(1).any(opens_with_rating) =>
                {
                    self.read_each_rated_line(raw, offset);
                }
                Shape::Paragraph => self.push_paragraph(raw, text, offset),
                _ if is_one_comment(raw) => {}
                Shape::Verbatim if let Some((title, level)) = self.summary_in(raw) => {
                    self.push(Shape::Heading(level), title, offset);
                }
                shape => self.push(shape, text, offset),
            }
        }
        None
    }

    /// The title of a part that folds away, where that serves as a heading.
    fn summary_in(&self, html: &str) -> Option<(String, usize)> {
        let summary = pattern!(
            &["<summary>"],
            r"\A<details[ a-z]*>\s*<summary>(?:<[a-z]+>)?([^<]+)(?:</[a-z]+>)?</summary>\s*\z"
        );
        let title = text::one_line(&summary.captures(html)?[1]);
        let level = (self.bold_level)(&title)?;
        Some((title, level))
    }

    /// Findings that are written one to a line, with no bullets, are one paragraph only for Markdown.
    fn read_each_rated_line(&mut self, raw: &str, offset: usize) {
        let (mut start, mut end) = (offset, offset);
        for line in raw.split_inclusive('\n') {
            if end > start && opens_with_rating(line) {
                self.read(start..end);
                start = end;
            }
            end += line.len();
        }
        self.read(start..end);
    }

    fn push(&mut self, shape: Shape, text: String, offset: usize) {
        self.blocks.push(Block::new(shape, text, offset));
    }

    fn push_paragraph(&mut self, raw: &str, text: String, offset: usize) {
        let raw_line = raw.lines().next().unwrap_or_default();
        let first_line = text.lines().next().unwrap_or_default();
        let bold = raw_line
            .strip_prefix("**")
            .and_then(|rest| rest.split_once("**"));
        let is_bold =
            raw_line.starts_with("**") && raw_line.trim_end_matches([' ', ':']).ends_with("**");
        // "**1. Title** (`a.rs`)" heads what follows as much as "**1. Title**" does.
        let numbered = bold.filter(|(title, _)| {
            pattern!(r"^(([A-Z]+[0-9]?-?)?[0-9]+[.:] |[A-Z]+-?[0-9]+ [(—–])").is_match(title)
        });
        let (line, raw_length) = match numbered {
            // The account may run on from its title, in the same line.
            Some((title, rest)) if rest.len() > MAX_ASIDE && text.starts_with(title) => {
                (title, raw_line.len() - rest.len())
            }
            _ => (first_line, raw_line.len()),
        };
        let level = if is_bold || numbered.is_some() {
            (self.bold_level)(line)
        } else {
            None
        };
        let Some(level) = level else {
            return self.push(Shape::Paragraph, text, offset);
        };
        self.push(Shape::Heading(level), line.into(), offset);
        let rest = text[line.len()..].trim_start();
        let rest_offset = offset + raw.len() - raw[raw_length..].trim_start().len();
        // For Markdown a list that starts above 1 cannot follow a line directly, but numbers run on from group to group.
        if raw_length == raw_line.len()
            && pattern!(r"^[0-9]{1,9}\. ").is_match(&self.source[rest_offset..offset + raw.len()])
        {
            self.read(rest_offset..offset + raw.len());
        } else if !rest.is_empty() {
            self.push(Shape::Paragraph, rest.into(), rest_offset);
        }
    }

    fn push_row(&mut self, cells: Vec<String>, offset: usize) {
        let is_rule = cells
            .iter()
            .all(|cell| cell.contains('-') && cell.chars().all(|c| matches!(c, '-' | ':')));
        if is_rule {
            // The row above a rule heads a new table.
            let header = self.blocks.last_mut().and_then(|block| {
                if let Shape::Table(table) = &mut block.shape {
                    table.rows.pop()
                } else {
                    None
                }
            });
            let Some(TableRow { cells, offset }) = header else {
                return;
            };
            self.push(Shape::Table(Table::default()), String::new(), offset);
            return self.push_cells(cells, offset);
        }
        self.push_cells(cells, offset);
    }

    fn push_cells(&mut self, cells: Vec<String>, offset: usize) {
        if self.blocks.last().and_then(Block::table).is_none() {
            self.push(Shape::Table(Table::default()), String::new(), offset);
        }
        if let Some(Block {
            shape: Shape::Table(table),
            ..
        }) = self.blocks.last_mut()
        {
            table.push(cells, offset);
        }
    }
}

/// In capitals, since a wrapped sentence may have a line that begins "high".
fn opens_with_rating(line: &str) -> bool {
    let rest = line.trim_start_matches(['*', '[']);
    let word = rest.split(|c: char| !c.is_alphanumeric()).next();
    word.is_some_and(|word| !word.contains(char::is_lowercase) && words::rating(word).is_some())
}

fn is_one_comment(raw: &str) -> bool {
    raw.starts_with("<!--")
        && raw
            .split_once("-->")
            .is_some_and(|(_, rest)| rest.trim().is_empty())
}

/// From the source, since one may also stand inside a finding or a cell. One that is never closed hides all the rest.
fn comments_in(source: &str) -> Vec<(usize, String)> {
    let (mut comments, mut end) = (Vec::new(), 0);
    for offset in memchr::memmem::find_iter(source.as_bytes(), "<!--") {
        if offset < end || source[..offset].ends_with('`') {
            continue;
        }
        let rest = &source[offset + "<!--".len()..];
        let comment = rest.split_once("-->").map_or(rest, |(comment, _)| comment);
        end = offset + "<!--".len() + comment.len();
        comments.push((offset, text::clean(comment.trim()).replace("**", "")));
    }
    comments
}

/// Takes events up to the end of the element that has just started.
fn inner_text<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> String {
    let (mut words, mut depth) = (String::new(), 0_usize);
    let mut strong = 0..0;
    for event in events {
        match &event {
            Event::Start(Tag::Strong) => strong = words.len()..0,
            Event::End(TagEnd::Strong) => strong.end = words.len(),
            // Markdown takes the underscores of `__init__.py` for emphasis.
            Event::Text(part)
                if part.starts_with(".py") && strong.end == words.len() && !strong.is_empty() =>
            {
                words.insert_str(strong.start, "__");
                words += "__";
            }
            _ => {}
        }
        match event {
            Event::Start(tag) => {
                depth += 1;
                if matches!(tag, Tag::List(_) | Tag::CodeBlock(_)) && !words.ends_with('\n') {
                    words.push('\n');
                }
            }
            Event::End(_) if depth == 0 => break,
            Event::End(tag) => {
                depth -= 1;
                if matches!(tag, TagEnd::Paragraph | TagEnd::Item) {
                    words.push('\n');
                }
            }
            Event::Text(part) | Event::InlineHtml(part) | Event::Html(part) => words += &part,
            Event::Code(code) => words.extend(["`", &code, "`"]),
            Event::SoftBreak | Event::HardBreak => words.push('\n'),
            _ => {}
        }
    }
    text::clean(words.trim()).into_owned()
}

fn cells<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Vec<String> {
    std::iter::from_fn(|| matches!(events.next()?, Event::Start(_)).then(|| inner_text(events)))
        .collect()
}

fn raw_cells(row: &str) -> impl Iterator<Item = &str> {
    let row = row.trim();
    let row = row.strip_prefix('|').unwrap_or(row);
    let pipes = memchr::memchr_iter(b'|', row.as_bytes()).filter(|&at| !row[..at].ends_with('\\'));
    let ends = pipes.chain((!row.ends_with('|')).then_some(row.len()));
    ends.scan(0, |start, end| {
        row.get(std::mem::replace(start, end + 1)..end)
    })
}

fn split_row(row: &str) -> Vec<String> {
    raw_cells(row)
        .map(|cell| cell.replace("**", "").replace("\\|", "|").trim().to_owned())
        .collect()
}

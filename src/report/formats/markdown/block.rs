//! One heading, table or passage of a report, in plain text.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug)]
pub enum Shape {
    Heading(usize),
    Paragraph,
    /// A top-level list item, with whatever is nested in it.
    Item,
    Table(Table),
    Quote,
    /// Code or HTML.
    Verbatim,
}

#[derive(Debug)]
pub struct Block {
    pub shape: Shape,
    /// Without emphasis, and with code still in its backticks.
    pub text: String,
    pub offset: usize,
    /// The lines of its text, also cut at `|` and `·`. Fields are looked for often, so this is done once.
    parts: Vec<Range<usize>>,
}

impl Block {
    pub fn new(shape: Shape, text: String, offset: usize) -> Self {
        Self {
            parts: parts_of(&text),
            shape,
            text,
            offset,
        }
    }

    /// The stretches of prose that may each be one field, such as "Severity: high".
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        let prose = self.prose().unwrap_or_default();
        self.parts.iter().filter_map(|part| prose.get(part.clone()))
    }

    pub fn level(&self) -> Option<usize> {
        if let Shape::Heading(level) = self.shape {
            Some(level)
        } else {
            None
        }
    }

    pub fn prose(&self) -> Option<&str> {
        matches!(self.shape, Shape::Paragraph | Shape::Item | Shape::Quote).then_some(&self.text)
    }

    pub fn is_item(&self) -> bool {
        matches!(self.shape, Shape::Item)
    }

    /// Its text with its offset; for a table, each row as a labelled line.
    pub fn passages(&self) -> Vec<(Cow<'_, str>, usize)> {
        let Some(table) = self.table() else {
            return vec![(Cow::from(&self.text), self.offset)];
        };
        let rows = table.rows.iter();
        rows.map(|row| (row.cells.join(": ").into(), row.offset))
            .collect()
    }

    pub fn table(&self) -> Option<&Table> {
        if let Shape::Table(table) = &self.shape {
            Some(table)
        } else {
            None
        }
    }
}

#[derive(Debug, Default)]
pub struct Table {
    /// In lower case.
    pub header: Vec<String>,
    pub rows: Vec<TableRow>,
}

#[derive(Debug)]
pub struct TableRow {
    pub cells: Vec<String>,
    pub offset: usize,
}

impl Table {
    /// The column whose header starts with the earliest of `names` that any does.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| {
            self.header
                .iter()
                .position(|header| header.starts_with(name))
        })
    }

    pub fn push(&mut self, cells: Vec<String>, offset: usize) {
        if self.header.is_empty() {
            self.header = cells.iter().map(|cell| cell.to_lowercase()).collect();
        } else {
            self.rows.push(TableRow { cells, offset });
        }
    }

    /// Extra cells come from a bare pipe in the text, and would push every later column along.
    pub fn rejoin_split_cells(&mut self) {
        let column = self.column(&["finding"]).unwrap_or(0);
        for TableRow { cells, .. } in &mut self.rows {
            if let Some(extra @ 1..) = cells.len().checked_sub(self.header.len()) {
                let text = cells[column..=column + extra].join(" | ");
                cells.splice(column..=column + extra, [text]);
            }
        }
    }
}

impl TableRow {
    pub fn cell(&self, column: Option<usize>) -> &str {
        column
            .and_then(|column| self.cells.get(column))
            .map_or("", String::as_str)
    }
}

fn parts_of(text: &str) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in memchr::memchr3_iter(b'\n', b'|', "·".as_bytes()[0], text.as_bytes()) {
        let Some(cut) = text[at..]
            .chars()
            .next()
            .filter(|c| matches!(c, '\n' | '|' | '·'))
        else {
            continue;
        };
        parts.push(start..at);
        start = at + cut.len_utf8();
    }
    parts.push(start..text.len());
    parts
}

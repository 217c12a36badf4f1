//! Findings as the rows of a table.

use super::block::{Table, TableRow};
use super::entry::{number_of, quoted_location};
use super::mention::{FindingStanding, Mention, MentionForm};
use super::topic::is_incomplete_heading;
use super::words::{self, is_placeholder};
use crate::report::model::{Disposition, Finding, Location, Severity};
use crate::report::unit::sources;
use crate::text::terms;

/// A table with one of these columns lists findings, even if it rates none.
const FINDING_HEADERS: [&str; 6] = [
    "finding",
    "title",
    "issue",
    "problem",
    "vulnerability",
    "bug",
];
const OTHER_TITLE_HEADERS: [&str; 8] = [
    "description",
    "summary",
    "item",
    "concern",
    "threat",
    "what",
    "detail",
    "gap",
];

/// Which column of a table holds what.
pub struct FindingColumns {
    title: usize,
    severity: Option<usize>,
    id: Option<usize>,
    source: Option<usize>,
    place: Option<usize>,
    disposition: Option<usize>,
    status: Option<usize>,
    verdict: Option<usize>,
    /// These two say yes or no.
    fixed: Option<usize>,
    blocks: Option<usize>,
}

impl FindingColumns {
    /// `None` for a table of something else. Under a heading that groups findings, less proof is needed.
    pub fn of(table: &Table, is_in_group: bool) -> Option<Self> {
        let severity = table
            .column(&["sev"])
            .or_else(|| qualified_column(table))
            .or_else(|| rated_column(table));
        let place = table.column(&["location", "file", "path", "where"]);
        let named = title_column(table, &FINDING_HEADERS[..3])
            .or_else(|| {
                title_column(table, &OTHER_TITLE_HEADERS[..3])
                    .filter(|_| is_in_group || severity.is_some())
            })
            .or_else(|| title_column(table, &FINDING_HEADERS[3..]));
        let title = match named {
            Some(title) => title,
            None if is_in_group || severity.is_some() => title_column(table, &OTHER_TITLE_HEADERS)
                .or_else(|| worded_column(table).filter(|_| is_in_group))
                .or_else(|| {
                    table
                        .column(&["evidence", "observation", "comment", "note"])
                        .filter(|_| severity.is_some() && place.is_some())
                })
                // The findings are told of elsewhere, and their ids must do for titles.
                .or_else(|| {
                    table
                        .header
                        .iter()
                        .position(|header| header == "id")
                        .filter(|_| severity.is_some())
                })?,
            None => return None,
        };
        Some(Self {
            title,
            severity,
            id: table.header.iter().position(|header| is_id(header)),
            source: table.column(&["source", "reviewer", "unit"]),
            place,
            disposition: table.column(&["disposition"]),
            fixed: table.column(&["fixed", "resolved"]),
            blocks: table.column(&["blocks", "blocking", "blocker"]),
            status: table.column(&["status", "state", "resolution", "outcome"]),
            verdict: table.column(&["verdict"]),
        })
    }

    pub fn rating<'a>(&self, row: &'a TableRow) -> &'a str {
        row.cell(self.severity)
    }

    pub fn says_accepted(&self, row: &TableRow) -> bool {
        [self.status, self.disposition]
            .into_iter()
            .any(|column| terms::starts(words::unmarked(row.cell(column)), &["accepted"]))
    }

    /// Whether a second column, such as "Triage severity" or "Risk", rates as severe a row that its own does not.
    pub fn is_disputed(&self, table: &Table, row: &TableRow) -> bool {
        let is_graver = |(header, cell): (&String, &String)| match words::severity_counted(cell) {
            _ if terms::has(
                header,
                &["previous", "original", "initial", "raw", "reported"],
            ) =>
            {
                false
            }
            Some(Severity::Critical) => terms::has(header, &["severity", "risk", "impact"]),
            Some(Severity::High) => terms::has(header, &["severity"]),
            _ => false,
        };
        self.severity.is_some()
            && !words::severity(self.rating(row)).is_severe()
            && table.header.iter().zip(&row.cells).any(is_graver)
    }

    /// `None` for a row that only fills the table, or that is about a unit. `block` is the table's index.
    pub fn mention(&self, row: &TableRow, block: usize) -> Option<Mention> {
        let (title, severity) = (
            row.cell(Some(self.title)),
            words::severity(row.cell(self.severity)),
        );
        if (is_placeholder(title) && severity == Severity::Unrated)
            || terms::is(row.cell(self.severity), &["positive", "praise", "strength"])
            || is_incomplete_heading(row.cell(self.disposition))
        {
            return None;
        }
        let mut finding = Finding::new(title, severity, row.offset);
        if let Some(label) = row
            .cell(self.id)
            .split(' ')
            .next()
            .filter(|label| !label.is_empty())
        {
            finding.label = Some(label.into());
        }
        finding.disposition = Disposition::of(row.cell(self.disposition));
        finding.units = sources(row.cell(self.source));
        finding.location = match self.place {
            Some(_) => Location::first_in(row.cell(self.place)),
            None => quoted_location(&finding.title, true),
        };
        finding.needs_triage = row.cells.iter().any(|cell| cell.contains("NEEDS-TRIAGE"));
        if is_yes(row.cell(self.blocks)) {
            finding.disposition = Some(Disposition::Blocks);
        }
        let rating = self.rating(row);
        let is_disposed_of = words::says_resolved(row.cell(self.disposition));
        let standing = FindingStanding::of(row.cell(if is_disposed_of {
            self.disposition
        } else {
            self.status
        }))
        .or_else(|| is_yes(row.cell(self.fixed)).then_some(FindingStanding::Resolved))
        .or_else(|| settles(row.cell(self.verdict)).then_some(FindingStanding::Resolved))
        .or_else(|| {
            FindingStanding::marked_on(rating).filter(|_| words::raised_to(rating).is_none())
        });
        Some(Mention {
            finding,
            form: MentionForm::Row,
            standing,
            number: number_of(row.cell(self.id)),
            blocks: block..block + 1,
        })
    }
}

/// A table of what to do, by priority.
pub fn is_plan(table: &Table) -> bool {
    table.column(&["priority"]).is_some()
        && table
            .column(&["action", "task", "recommendation", "effort"])
            .is_some()
        && table.column(&["sev", "location", "file"]).is_none()
}

/// As a verdict on a finding, "accepted" upholds it.
fn settles(verdict: &str) -> bool {
    words::says_resolved(verdict) && !terms::has(verdict, &["accepted", "done"])
}

fn is_yes(cell: &str) -> bool {
    terms::is(cell, &["yes", "y", "true"]) || ["✅", "✓", "✔"].contains(&cell)
}

fn is_id(header: &str) -> bool {
    header == "id" || header == "#" || header.ends_with(" id") || header.ends_with(" #")
}

fn title_column(table: &Table, names: &[&str]) -> Option<usize> {
    // A plural, such as "Issues", heads a column of counts or of lists.
    let is_title = |header: &str, name: &str| {
        !is_id(header)
            && header
                .strip_prefix(name)
                .is_some_and(|rest| !rest.starts_with('s') || name == "detail")
    };
    names.iter().find_map(|name| {
        table
            .header
            .iter()
            .position(|header| is_title(header, name))
    })
}

/// In a table that gives each row an id, the first column that holds sentences, whatever its header.
fn worded_column(table: &Table) -> Option<usize> {
    table.header.first().filter(|header| is_id(header))?;
    (1..table.header.len()).find(|&column| {
        let cells = table.rows.iter().map(|row| row.cell(Some(column)));
        cells.flat_map(str::split_whitespace).count() >= 4 * table.rows.len().max(1)
    })
}

/// "Agreed severity". Of several such columns, none is known to be the one that counts.
fn qualified_column(table: &Table) -> Option<usize> {
    let mut columns =
        (0..table.header.len()).filter(|&column| table.header[column].ends_with(" severity"));
    let first = columns.next()?;
    // "Highest severity" sums up an area, and rates no one finding.
    let is_summary = terms::starts(
        &table.header[first],
        &["max", "maximum", "highest", "worst", "top"],
    );
    (columns.next().is_none() && !is_summary).then_some(first)
}

/// A column under another name, if it does hold severities.
fn rated_column(table: &Table) -> Option<usize> {
    let column = table.column(&["pri", "criticality", "level", "rating", "risk"])?;
    let cells = table.rows.iter().map(|row| row.cell(Some(column)));
    let rated = cells
        .filter(|cell| words::severity(cell) != Severity::Unrated)
        .count();
    // A column of sentences may have one that happens to open with "Critical".
    let least = if worded_column(table) == Some(column) {
        table.rows.len() / 2
    } else {
        0
    };
    (rated > least).then_some(column)
}

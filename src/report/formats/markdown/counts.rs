//! The report's own counts of its findings, and whether they agree with what was read.

use super::block::{Table, TableRow};
use super::reading::{BlockClaim, Reading};
use super::words::{self, leading_number, number};
use crate::report::model::{Disposition, Report, Severity};
use crate::text::{pattern, terms};

#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "total findings", "total issues", "total new findings", "total new issues", "total findings found",
    "total issues found", "total new findings found", "total new issues found", "findings found",
    "issues found",
];

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Severity(Severity),
    Blocking,
}

impl Counted {
    fn is_severe(self) -> bool {
        match self {
            Self::Severity(severity) => severity.is_severe(),
            Self::Blocking => true,
        }
    }
}

pub struct StatedCount {
    of: Counted,
    /// Reviewers may each have raised the same finding, so a column of their counts gives only bounds.
    least: usize,
    /// `None` for a passing remark, which need not count them all.
    most: Option<usize>,
    /// It leaves out what is resolved. Slighter findings that were accepted are often counted as remaining.
    is_of_open: bool,
    offset: usize,
}

impl StatedCount {
    fn exact(of: Counted, count: usize, offset: usize) -> Self {
        Self {
            of,
            least: count,
            most: Some(count),
            is_of_open: false,
            offset,
        }
    }
}

pub fn in_tables(reading: &mut Reading<'_>) -> Vec<StatedCount> {
    let mut counts = Vec::new();
    for (index, block) in reading.open_blocks() {
        let Some(table) = block.table() else { continue };
        if is_legend(table) {
            reading.claim(index..index + 1, BlockClaim::Whole);
            continue;
        }
        let before = counts.len();
        by_column(reading, table, block.offset, &mut counts);
        by_row(reading, table, &mut counts);
        if counts.len() > before {
            reading.claim(index..index + 1, BlockClaim::Part);
        }
    }
    counts
}

fn is_legend(table: &Table) -> bool {
    table
        .column(&["meaning", "definition", "criteria"])
        .is_some()
        && table
            .rows
            .iter()
            .all(|row| words::severity_counted(row.cell(Some(0))).is_some())
}

/// A column for each severity, and a row for each reviewer or area.
fn by_column(
    reading: &mut Reading<'_>,
    table: &Table,
    offset: usize,
    counts: &mut Vec<StatedCount>,
) {
    let columns: Vec<_> = table
        .header
        .iter()
        .enumerate()
        .filter_map(|(column, header)| {
            Some((
                column,
                words::severity_counted(header).or_else(|| by_initial(table, header))?,
            ))
        })
        .collect();
    if let Some(column) = table.column(&["blocking"]) {
        let most = table
            .rows
            .iter()
            .filter_map(|row| count_in(row, column))
            .max();
        counts.extend(most.map(|least| StatedCount {
            most: None,
            ..StatedCount::exact(Counted::Blocking, least, offset)
        }));
    }
    let (totals, rows): (Vec<_>, Vec<_>) = table
        .rows
        .iter()
        .partition(|row| words::is_total(row.cell(Some(0))));
    let total = totals.last();
    if let Some(sum) = total.and_then(|total| {
        columns
            .iter()
            .filter_map(|&(column, _)| count_in(total, column))
            .reduce(usize::saturating_add)
    }) {
        reading.state_total(sum, total.map_or(offset, |total| total.offset));
    }
    let total_has_severe = total.is_some_and(|total| {
        columns
            .iter()
            .any(|&(column, severity)| severity.is_severe() && count_in(total, column) > Some(0))
    });
    for (column, severity) in columns {
        let each: Vec<_> = rows
            .iter()
            .filter_map(|row| count_in(row, column))
            .collect();
        let largest = each.iter().copied().max();
        let of = Counted::Severity(severity);
        match total.and_then(|total| Some((count_in(total, column)?, total.offset))) {
            // Merging may raise a reviewer's finding to another's severity, but cannot make it harmless.
            Some(_) if severity.is_severe() && !total_has_severe && largest > Some(0) => {
                counts.push(StatedCount::exact(of, largest.unwrap_or(0), offset))
            }
            Some((count, offset)) => counts.push(StatedCount::exact(of, count, offset)),
            None => counts.extend(largest.map(|least| StatedCount {
                most: each.iter().copied().reduce(usize::saturating_add),
                ..StatedCount::exact(of, least, offset)
            })),
        }
    }
}

/// In a table with the columns H, M and L.
fn by_initial(table: &Table, header: &str) -> Option<Severity> {
    let has = |initial| table.header.iter().any(|header| header == initial);
    let named = Severity::ALL
        .into_iter()
        .find(|severity| header.len() == 1 && severity.word().starts_with(header));
    named.filter(|_| has("h") && has("m") && has("l"))
}

fn count_in(row: &TableRow, column: usize) -> Option<usize> {
    leading_number(row.cell(Some(column)))
}

/// A row for each severity or disposition.
fn by_row(reading: &mut Reading<'_>, table: &Table, counts: &mut Vec<StatedCount>) {
    let open = table
        .column(&["remaining", "open"])
        .filter(|column| *column > 0);
    let fixed = table
        .column(&["fixed", "resolved"])
        .filter(|_| open.is_none());
    let column = open
        .or_else(|| table.column(&["current", "now", "count", "found", "total"]))
        .filter(|column| *column > 0)
        .or(Some(1));
    let before = counts.len();
    for row in &table.rows {
        let (label, cell) = (row.cell(Some(0)), row.cell(column));
        let Some(count) = leading_number(cell)
            .filter(|_| pattern!(r"^[0-9]+( *$| *\(| findings?| issues?)").is_match(cell))
        else {
            continue;
        };
        let is_total_of_findings =
            pattern!(r"(?i)^((total|distinct|unique) )+(findings|issues)( found)?$")
                .is_match(label);
        if is_total_of_findings
            || ((counts.len() > before || table.column(&["severity", "disposition"]) == Some(0))
                && label.eq_ignore_ascii_case("total"))
        {
            reading.state_total(count, row.offset);
        } else if let Some(of) = counted(label).filter(|_| {
            table
                .column(&["finding", "title", "description", "location"])
                .is_none()
                || table.header.len() == 2
                || table.column(&["count"]).is_some()
        }) {
            let fixed = leading_number(row.cell(fixed)).filter(|_| of.is_severe());
            counts.push(StatedCount {
                most: Some(count.saturating_sub(fixed.unwrap_or(0))),
                is_of_open: open.is_some() && of.is_severe(),
                ..StatedCount::exact(of, count, row.offset)
            });
        }
    }
}

fn counted(label: &str) -> Option<Counted> {
    if Disposition::of(label) == Some(Disposition::Blocks)
        || terms::is(label, &["blocking", "blocking issues", "blocking findings"])
    {
        return Some(Counted::Blocking);
    }
    words::severity_counted(label).map(Counted::Severity)
}

/// "1 critical, 3 high", "Critical issues: 2" and "Total findings: 9".
pub fn in_prose(reading: &mut Reading<'_>) -> Vec<StatedCount> {
    let number_first = || {
        pattern!(
            r"(?i-u)(?:^|[ (:,/\n])([0-9]+|one|two|three|four|five|six) (?:new |open )?([a-z]+[0-4]?)((?:[ -](?:severity|priority|risk))?(?: security)? (?:finding|issue|bug|vulnerabilit|problem)| *(?:[,;/).|\n]|$)| and )?"
        )
    };
    let label_first = || {
        pattern!(
            r"(?m)(?:^| - )([^:,;|·\n]{2,40}): *([0-9]+)( *$| *[(,;|·]|\.( |$)| findings?| issues?)"
        )
    };
    let mut counts = Vec::new();
    for (index, block) in reading.open_blocks() {
        for (text, offset) in block.passages() {
            let (mut found, mut tally_end) = (Vec::new(), None);
            let may_count = may_count_findings(&text);
            let numbers_first = may_count.then(|| number_first().captures_iter(&text));
            for count in numbers_first.into_iter().flatten() {
                // The last of "0 blocking / 0 high from both" is known by the one before it.
                let is_rating = count.get(3).is_some()
                    || !count[2].contains(char::is_lowercase)
                    || tally_end == Some(count.get_match().start());
                tally_end = counted(&count[2]).map(|_| count.get_match().end());
                found.extend(
                    words::any_rating(&count[2])
                        .filter(|_| is_rating)
                        .map(Counted::Severity)
                        .zip(number(&count[1])),
                );
            }
            found.extend(in_initials(&text));
            if may_count {
                found.extend(without_colons(&text));
            }
            let mut is_tally = found.len() > 1;
            if may_count && block.table().is_none() {
                // One match ends with the mark that the next begins with, so they are taken a piece at a time.
                let pieces = text
                    .split_inclusive([',', ';', '|', '·'])
                    .map(str::trim_start);
                for count in pieces.flat_map(|piece| label_first().captures_iter(piece)) {
                    let labelled = counted(&count[1]).zip(number(&count[2]));
                    is_tally |= labelled.is_some();
                    found.extend(labelled);
                }
            }
            if let Some(stated) = text
                .lines()
                .find_map(total_in)
                .filter(|_| reading.report.stated_total.is_none())
            {
                reading.state_total(stated, offset);
            }
            if is_tally {
                reading.claim(index..index + 1, BlockClaim::Part);
            }
            counts.extend(found.into_iter().map(|(of, count)| StatedCount {
                most: is_tally.then_some(count),
                ..StatedCount::exact(of, count, offset)
            }));
        }
    }
    counts
}

/// "1C / 2H / 0M".
fn in_initials(text: &str) -> Vec<(Counted, usize)> {
    let tally = pattern!(
        &["c /", "c/", "c,"],
        r"(?-u:\b)([0-9]+)C ?[/,] ?([0-9]+)H(?-u:\b)"
    )
    .captures(text);
    let counts = tally
        .iter()
        .flat_map(|tally| [number(&tally[1]), number(&tally[2])])
        .flatten();
    [Severity::Critical, Severity::High]
        .map(Counted::Severity)
        .into_iter()
        .zip(counts)
        .collect()
}

/// "CRITICAL 0 · HIGH 2" or "P1 0, P2 3". One such pair alone may be a finding's id.
fn without_colons(text: &str) -> Vec<(Counted, usize)> {
    let pair = |piece: &str| {
        let (word, count) = piece.trim().split_once(' ')?;
        let severity = words::rating(word).filter(|_| !word.contains(char::is_lowercase))?;
        Some((Counted::Severity(severity), count.parse().ok()?))
    };
    let pieces = text.split([',', ';', ':', '.', '|', '·', '\n']);
    let pairs: Vec<_> = pieces.filter_map(pair).collect();
    let names_several = pairs.windows(2).any(|two| two[0].0 != two[1].0);
    if names_several { pairs } else { Vec::new() }
}

/// It has a number and something to count. Most passages do not, which spares compiling the patterns.
fn may_count_findings(text: &str) -> bool {
    let is_countable = |word: &str| {
        let word = word.to_ascii_lowercase();
        // "2 P1s" counts too.
        let mut forms = [word.as_str(), word.trim_end_matches('s')].into_iter();
        word.starts_with("block") || forms.any(|form| words::any_rating(form).is_some())
    };
    words::split(text).any(is_countable) && words::split(text).any(|word| number(word).is_some())
}

/// "Total findings: 9" or "Issues found: 9 (2 new)".
fn total_in(line: &str) -> Option<usize> {
    let (label, value) = line.split_once(": ")?;
    let rest = value
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .trim_start();
    let is_total =
        terms::is(label, TOTALS) && (rest.is_empty() || rest.starts_with(['(', '.', '|']));
    leading_number(value).filter(|_| is_total)
}

pub fn reconcile(reading: &mut Reading<'_>, counts: &[StatedCount]) {
    let mut kinds = Severity::ALL.map(Counted::Severity).to_vec();
    kinds.push(Counted::Blocking);
    for of in kinds {
        let stated: Vec<_> = counts.iter().filter(|count| count.of == of).collect();
        let (open, resolved) = read_counts(&reading.report, of);
        // Reports count their unrated rows as low.
        let slack = if of == Counted::Severity(Severity::Low) {
            reading.report.count(Severity::Unrated)
        } else {
            0
        };
        let too_high = stated
            .iter()
            .find(|count| count.least > open + slack + if count.is_of_open { 0 } else { resolved });
        // Counts may each cover one part of the report, so only their sum is a ceiling.
        let ceiling = stated
            .iter()
            .filter_map(|count| count.most)
            .reduce(usize::saturating_add);
        let too_low = stated
            .iter()
            .find(|count| count.most.is_some() && ceiling < Some(open));
        if let Some(count) = too_high.or(too_low) {
            let kind = match of {
                Counted::Severity(severity) => severity.word(),
                Counted::Blocking => "blocking",
            };
            reading.doubt(
                count.offset,
                format!("it counts {} {kind}, and {open} could be read", count.least),
            );
        }
    }
    reading.says_clean |= has_nothing_severe(&reading.report, counts);

    let report = &reading.report;
    let Some(stated) = report.stated_total else {
        return;
    };
    let listed = report.findings.len();
    let widest = listed + report.triage_items.len() + report.resolved.len();
    reading.says_clean |= stated == 0;
    if !(listed - report.count(Severity::Unrated)..=widest).contains(&stated) {
        reading.doubt(
            reading.total_offset,
            format!("it counts {stated} in all, and {listed} could be read"),
        );
    }
}

/// The counts give none that is severe. A scale with no "high" does so if its other ranks cover every finding.
fn has_nothing_severe(report: &Report, counts: &[StatedCount]) -> bool {
    let is_stated = |severity| {
        counts
            .iter()
            .any(|count| count.of == Counted::Severity(severity) && count.most.is_some())
    };
    let mut severe = counts.iter().filter(|count| count.of.is_severe());
    let covers_findings = !report.findings.is_empty()
        && report
            .findings
            .iter()
            .all(|finding| is_stated(finding.severity));
    let is_high_counted = counts
        .iter()
        .any(|count| count.of == Counted::Severity(Severity::High));
    severe.all(|count| count.least == 0)
        && (is_high_counted || (is_stated(Severity::Critical) && covers_findings))
}

/// How many are open, and how many are set apart.
fn read_counts(report: &Report, of: Counted) -> (usize, usize) {
    let apart = report.resolved.iter().chain(&report.triage_items);
    match of {
        Counted::Severity(severity) => (
            report.count(severity),
            apart.filter(|finding| finding.severity == severity).count(),
        ),
        Counted::Blocking => (
            report.blocking(),
            apart.filter(|finding| finding.blocks()).count(),
        ),
    }
}

//! The findings of a report, each once.
//!
//! With disposition sections, those are the list and every other mention is a repeat. Without, findings are whatever
//! is headed or bulleted by a severity.

use std::collections::HashSet;

use super::coverage::{is_incomplete_heading, sources};
use super::outline::{Block, Outline, Shape, Table, TableRow};
use super::{is_placeholder, says_none};
use crate::report::model::{Disposition, Finding, Location, Report, Severity, label_of};
use crate::report::unit;
use crate::text::{self, pattern};

/// What a heading says about everything under it.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Disposition(Disposition),
    Severity(Severity),
    Triage,
    Incomplete,
}

fn group(heading: &Block) -> Option<Group> {
    let text = heading.level().map(|_| heading.text.as_str())?;
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    // "Blocks the release" is a sentence, and "BLOCKS" or "Blocks — must resolve" a keyword.
    let is_keyword = !word.contains(char::is_lowercase)
        || !rest.starts_with(char::is_alphabetic)
        || rest.eq_ignore_ascii_case("findings");
    let severity = Severity::of(text);
    if let Some(disposition) = Disposition::of(text).filter(|_| is_keyword) {
        Some(Group::Disposition(disposition))
    } else if is_incomplete_heading(text) {
        Some(Group::Incomplete)
    } else if pattern!(r"(?i)^\[?needs[ -]triage\]?( *$| *\([0-9]+\)| items| findings)")
        .is_match(text)
    {
        Some(Group::Triage)
    } else {
        let is_plural =
            pattern!(r"(?i)^[^a-z]*[a-z]+( severity)?( findings| issues)?( *$| *\([0-9]+\))")
                .is_match(text);
        (severity != Severity::Unrated && is_plural).then_some(Group::Severity(severity))
    }
}

pub fn heads_group(block: &Block) -> bool {
    group(block).is_some()
}

/// Whether this is where the report turns from its opening to its findings.
pub fn opens_list(block: &Block) -> bool {
    heads_group(block) || (block.level().is_some() && rated(&block.text).is_some())
}

/// Splits "HIGH — title", "[HIGH] title" or "3. LOW `a.rs` title".
pub fn rated(text: &str) -> Option<(Severity, &str)> {
    let lead = pattern!(r"^(?:[0-9]+\. +)?[^A-Za-z0-9`]*(?:(CRITICAL|HIGH|MEDIUM|LOW)(?:\]|:| )|(?i:(critical|high|medium|low))(?:\]|:| +[—–-] ))(?: *\([^)]*\))?[ :—–-]*").captures(text)?;
    let title = &text[lead[0].len()..];
    title.contains(char::is_alphabetic).then(|| {
        (
            Severity::of(lead.get(1).or(lead.get(2)).map_or("", |word| word.as_str())),
            title,
        )
    })
}

/// The value after `Name:` or `Name —` at the start of one of the lines.
pub fn field<'a>(blocks: &'a [Block], names: &[&str]) -> Option<&'a str> {
    let value = |line: &'a str| {
        let rest = names
            .iter()
            .find_map(|name| text::strip_prefix_ignoring_case(line, name))?;
        let rest = rest
            .strip_prefix(":line")
            .or_else(|| rest.strip_prefix('s'))
            .unwrap_or(rest)
            .trim_start();
        rest.starts_with([':', '—', '–', '-', '`'])
            .then(|| rest.trim_start_matches([':', '—', '–', '-', ' ']))
    };
    blocks
        .iter()
        .filter_map(Block::prose)
        .flat_map(str::lines)
        .find_map(value)
}

/// A file named in backticks; `with_line` passes over a bare file name, which may be only a mention.
pub fn quoted_location(text: &str, with_line: bool) -> Option<Location> {
    text.split('`')
        .skip(1)
        .step_by(2)
        .filter_map(Location::parse)
        .find(|location| location.line.is_some() || !with_line)
}

pub fn read(outline: &Outline<'_>, report: &mut Report) {
    let groups: Vec<_> = outline
        .blocks
        .iter()
        .enumerate()
        .filter_map(|(index, block)| Some((index, group(block)?)))
        .collect();
    let mut has_dispositions = false;
    let mut has_unread_prose = false;
    for &(index, group) in &groups {
        match group {
            Group::Disposition(disposition) => {
                let listed = members(outline, index);
                let opening = outline.section(index).first().and_then(Block::prose);
                if listed.is_empty()
                    && opening.is_some_and(|prose| !says_none(prose) && !prose.starts_with("No "))
                {
                    report.warnings.push(format!(
                        "its {} section is prose, which was not counted",
                        disposition.word()
                    ));
                    has_unread_prose = true;
                }
                report
                    .findings
                    .extend(listed.into_iter().map(|finding| Finding {
                        disposition: Some(disposition),
                        ..finding
                    }));
                has_dispositions = true;
            }
            Group::Triage => report
                .triage_items
                .extend(members(outline, index).into_iter().map(|item| Finding {
                    needs_triage: true,
                    ..item
                })),
            Group::Severity(_) | Group::Incomplete => {}
        }
    }

    if report.findings.is_empty()
        && (!has_dispositions || has_unread_prose || report.stated_total > Some(0))
    {
        report.findings = free_form(outline);
    }
    let said_in_prose = || {
        outline
            .blocks
            .iter()
            .filter_map(Block::prose)
            .find_map(|prose| {
                pattern!(r"^(?i:total findings): ([0-9]+)").captures(prose)?[1]
                    .parse()
                    .ok()
            })
    };
    report.stated_total = report.stated_total.or_else(said_in_prose);
    let says_zero = report
        .stated_total
        .map_or(has_dispositions, |total| total == 0);
    report.recognised = !report.findings.is_empty() || (says_zero && !has_unread_prose);
}

/// What is listed under a group's heading: table rows if it has any, else subheadings, else bullets.
fn members(outline: &Outline<'_>, heading: usize) -> Vec<Finding> {
    let section = outline.section(heading);
    let section = &section[..section
        .iter()
        .position(|block| group(block).is_some_and(|inner| !matches!(inner, Group::Severity(_))))
        .unwrap_or(section.len())];
    let indexed = || (heading + 1..).zip(section);
    let top = section
        .iter()
        .filter(|block| group(block).is_none())
        .filter_map(Block::level)
        .min();
    let before_subheadings = section.iter().take_while(|block| {
        block.level().is_none() || group(block).is_some() || unit::standard(&block.text).is_some()
    });
    let rows: Vec<_> = before_subheadings
        .filter_map(Block::table)
        .flat_map(rows)
        .collect();
    if !rows.is_empty() {
        rows
    } else if top.is_some() {
        indexed()
            .filter(|(_, block)| block.level() == top && group(block).is_none())
            .map(|(index, _)| described(outline, index))
            .collect()
    } else {
        indexed()
            .filter(|(_, block)| matches!(block.shape, Shape::Item) && !is_placeholder(&block.text))
            .map(|(index, _)| described(outline, index))
            .collect()
    }
}

fn rows(table: &Table) -> Vec<Finding> {
    let named = [
        "finding",
        "title",
        "issue",
        "description",
        "summary",
        "item",
    ];
    let is_id = |header: &str| header == "id" || header == "#" || header.ends_with(" id");
    let title = named.iter().find_map(|name| {
        table
            .header
            .iter()
            .position(|header| header.starts_with(name) && !is_id(header) && header != "findings")
    });
    let Some(title) = title else {
        return Vec::new();
    };
    let [severity, source, place, disposition] = [
        &["sev"][..],
        &["source", "reviewer", "unit"],
        &["location", "file", "path", "where"],
        &["disposition"],
    ]
    .map(|names| table.column(names));
    let id = table.header.iter().position(|header| is_id(header));
    let is_listed = |row: &&TableRow| {
        let is_empty = is_placeholder(row.cell(Some(title)))
            && Severity::of(row.cell(severity)) == Severity::Unrated;
        !is_empty && !is_incomplete_heading(row.cell(disposition))
    };
    let finding = |row: &TableRow| {
        let finding = Finding::new(
            row.cell(Some(title)),
            Severity::of(row.cell(severity)),
            row.offset,
        );
        Finding {
            label: row
                .cell(id)
                .split(' ')
                .next()
                .filter(|label| !label.is_empty())
                .map(String::from)
                .or(finding.label.clone()),
            disposition: Disposition::of(row.cell(disposition)),
            units: sources(row.cell(source)),
            location: Location::first_in(row.cell(place))
                .or_else(|| quoted_location(&finding.title, true).filter(|_| place.is_none())),
            needs_triage: row.cells.iter().any(|cell| cell.contains("NEEDS-TRIAGE")),
            ..finding
        }
    };
    table.rows.iter().filter(is_listed).map(finding).collect()
}

/// The finding that a heading with its section, or a bullet, describes.
pub fn described(outline: &Outline<'_>, index: usize) -> Finding {
    let block = &outline.blocks[index];
    let body = if block.level().is_some() {
        outline.section(index)
    } else {
        std::slice::from_ref(block)
    };
    let text = block
        .text
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(". ")
        .unwrap_or(&block.text);
    let after_label = label_of(text).map_or(text, |label| {
        text[label.len()..].trim_start_matches([' ', '—', '-', ':', '|'])
    });
    let (severity, title) = rated(text)
        .or_else(|| rated(after_label).map(|(severity, _)| (severity, text)))
        .unwrap_or((Severity::Unrated, text));
    let stated = field(body, &["severity"])
        .map(Severity::of)
        .filter(|_| severity == Severity::Unrated);
    let quoted = || {
        body.iter()
            .filter_map(Block::prose)
            .take(2)
            .find_map(|prose| quoted_location(prose, false))
    };
    Finding {
        units: field(body, &["source", "reviewer"])
            .map(sources)
            .unwrap_or_default(),
        disposition: field(body, &["disposition"]).and_then(Disposition::of),
        location: field(body, &["location", "file"])
            .and_then(Location::first_in)
            .or_else(|| quoted_location(text, true))
            .or_else(quoted),
        detail: Some(outline.span(
            index,
            if block.level().is_some() {
                body.len()
            } else {
                0
            },
        )),
        ..Finding::new(
            &text::shorten(title, 300),
            stated.unwrap_or(severity),
            block.offset,
        )
    }
}

fn free_form(outline: &Outline<'_>) -> Vec<Finding> {
    let is_grouped = outline
        .blocks
        .iter()
        .any(|block| matches!(group(block), Some(Group::Severity(_))));
    let mut findings = Vec::new();
    let mut seen = HashSet::new();
    // The unit whose section this is, with the level of its heading.
    let mut unit: Option<(usize, &str)> = None;
    let mut index = 0;
    while let Some(block) = outline.blocks.get(index) {
        if let Some(level) = block.level() {
            let enclosing = unit.filter(|(outer, _)| *outer < level);
            unit = unit::standard(&block.text)
                .map(|name| (level, name))
                .or(enclosing);
        }
        let Some(found) = found_at(outline, index, is_grouped) else {
            index += 1;
            continue;
        };
        for mut finding in found {
            if finding.units.is_empty() {
                finding.units.extend(unit.map(|(_, name)| name.to_owned()));
            }
            let identity = finding
                .label
                .clone()
                .unwrap_or_else(|| format!("{} {:?}", finding.title, finding.location));
            if seen.insert(identity) {
                findings.push(finding);
            }
        }
        index += 1 + block.level().map_or(0, |_| outline.section(index).len());
    }
    findings
}

/// The findings that a block stands for, together with its section if it is a heading. `None` to look further in.
fn found_at(outline: &Outline<'_>, index: usize, is_grouped: bool) -> Option<Vec<Finding>> {
    let block = &outline.blocks[index];
    let has_severity_field = || {
        let section = outline.section(index);
        section.iter().all(|inner| inner.level().is_none())
            && field(section, &["severity"]).is_some()
    };
    let blocking_unit = block
        .text
        .split_once(" BLOCK ")
        .and_then(|(name, _)| unit::standard(name));
    Some(match (group(block), &block.shape) {
        (Some(Group::Severity(severity)), _) => {
            let mut members = members(outline, index);
            for unrated in members
                .iter_mut()
                .filter(|finding| finding.severity == Severity::Unrated)
            {
                unrated.severity = severity;
            }
            members
        }
        (Some(Group::Triage | Group::Incomplete), _) => Vec::new(),
        (None, Shape::Heading(_)) if blocking_unit.is_some() => {
            let units = Vec::from_iter(blocking_unit.map(String::from));
            vec![Finding {
                units,
                disposition: Some(Disposition::Blocks),
                ..described(outline, index)
            }]
        }
        (None, Shape::Heading(2..)) if rated(&block.text).is_some() || has_severity_field() => {
            vec![described(outline, index)]
        }
        (None, Shape::Item) if is_finding_bullet(&block.text, is_grouped) => {
            vec![described(outline, index)]
        }
        (None, Shape::Table(table)) if table.column(&["sev"]).is_some() => rows(table),
        _ => return None,
    })
}

/// Beside sections by severity, a bullet that starts with one and names no line is a summary of them.
fn is_finding_bullet(text: &str, is_grouped: bool) -> bool {
    let count = pattern!(r"^[0-9]+( *$| *[^a-z ]| findings?| items?| issues?)");
    (!is_grouped || quoted_location(text, true).is_some())
        && rated(text).is_some_and(|(_, title)| !is_placeholder(title) && !count.is_match(title))
}

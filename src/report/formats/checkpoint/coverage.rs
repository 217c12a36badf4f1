//! Which units a report names, and how each ended.
//!
//! Only particular places are read for a unit's state. Complete reports say "zero ERRORED" and have findings about
//! incomplete tests, so the text is never searched as a whole.

use super::outline::{Block, Outline, Shape, Table};
use super::{findings, is_placeholder, says_none};
use crate::report::model::Report;
use crate::report::unit::{self, Unit, UnitStatus};
use crate::text::{self, pattern};

const MAX_UNITS: usize = 200;
const SEVERITY_COLUMNS: [&str; 4] = ["critical", "high", "medium", "low"];

pub fn read(outline: &Outline<'_>, report: &mut Report) {
    let mut reader = CoverageReader {
        report,
        incomplete_count: 0,
    };
    for table in outline.tables() {
        reader.table(table);
    }
    for prose in outline
        .blocks
        .iter()
        .take_while(|block| !findings::opens_list(block))
        .filter_map(Block::prose)
    {
        reader.preamble(prose);
    }
    for (index, heading) in outline
        .blocks
        .iter()
        .enumerate()
        .filter(|(_, block)| block.level().is_some())
    {
        if is_incomplete_heading(&heading.text) {
            reader.incomplete_section(outline.section(index));
        } else {
            reader.unit_section(&heading.text, outline.blocks.get(index + 1));
        }
    }

    if reader.incomplete_count > 0 && !reader.report.is_incomplete() {
        reader.report.doubts.push(format!(
            "it counts {} INCOMPLETE_RESULT, and does not say of which unit",
            reader.incomplete_count
        ));
    }
}

pub fn is_incomplete_heading(text: &str) -> bool {
    pattern!(r"(?i)^[^a-z]*incomplete([_ -](results?|units?)(?-u:\b)| *($|[^a-z ]))")
        .is_match(&text.replace(['—', '–'], "-"))
}

/// The units in a Source cell: `a; b`, `dependency / DEP-01`, `security/auth (consolidated)`.
pub fn sources(cell: &str) -> Vec<String> {
    let is_unit = |part: &&str| {
        unit::standard(part).is_some()
            || part
                .trim()
                .starts_with(|c: char| c.is_lowercase() || c == '`')
    };
    let mut names: Vec<_> = cell
        .split([';', ',', '/', '+'])
        .filter(is_unit)
        .filter_map(unit::name_in)
        .filter(|name| name.len() > 1)
        .collect();
    names.dedup();
    names
}

fn leading_number(cell: &str) -> Option<usize> {
    cell.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// Splits `name — STATE`, `name: STATE` or `name (STATE)`.
fn name_and_state(text: &str) -> (&str, &str) {
    pattern!(r" *[—–:(]| +-+ ")
        .find(text)
        .map_or((text, ""), |gap| {
            (&text[..gap.start()], text[gap.end()..].trim())
        })
}

struct CoverageReader<'a> {
    report: &'a mut Report,
    incomplete_count: usize,
}

impl CoverageReader<'_> {
    fn unit(&mut self, name: String) -> Option<&mut Unit> {
        let units = &mut self.report.units;
        if units.len() < MAX_UNITS && !units.iter().any(|unit| unit.name == name) {
            units.push(Unit::named(&name));
        }
        units.iter_mut().find(|unit| unit.name == name)
    }

    fn learn(&mut self, name: String, status: UnitStatus, words: &str) {
        let reason = text::one_line(&text::shorten(words, 400));
        match self.unit(name) {
            Some(unit) => unit.learn(status, Some(&reason)),
            None if status == UnitStatus::Incomplete => self.report.doubts.push(reason),
            None => {}
        }
    }

    fn table(&mut self, table: &Table) {
        let is_of_units = table.column(&["reviewer", "unit", "lens", "agent"]) == Some(0)
            && table.column(&["severity"]).is_none();
        if is_of_units {
            self.unit_table(table);
        } else if let Some(disposition) = table
            .column(&["disposition"])
            .filter(|_| table.column(&["finding"]).is_some())
        {
            let incomplete = table
                .rows
                .iter()
                .filter(|row| is_incomplete_heading(row.cell(Some(disposition))));
            for row in incomplete {
                self.incomplete_row(table, &row.cells);
            }
        } else if table.header.len() == 2 {
            for row in &table.rows {
                self.fact(row.cell(Some(0)), row.cell(Some(1)));
            }
        }
    }

    /// A row of a two-column table such as "Project state".
    fn fact(&mut self, key: &str, value: &str) {
        let lower = key.to_lowercase();
        if matches!(
            lower.as_str(),
            "reviewer"
                | "reviewers"
                | "unit"
                | "units"
                | "fleet"
                | "units dispatched"
                | "reviewers dispatched"
        ) {
            self.roll_call(value);
        } else if unit::status_of(key) == UnitStatus::Skipped {
            for name in value
                .split([',', ';', '(', '—', ':'])
                .filter_map(unit::standard)
            {
                self.learn(name.into(), UnitStatus::Skipped, value);
            }
        } else if is_incomplete_heading(key) {
            self.incomplete_count += leading_number(value).unwrap_or(0).min(MAX_UNITS);
        } else if is_total(key) {
            self.report.stated_total = leading_number(value).or(self.report.stated_total);
        } else if let Some(name) = unit::name_in(key).filter(|_| {
            ["-reviewer", "-auditor", "-challenger"]
                .iter()
                .any(|end| lower.ends_with(end))
        }) {
            self.learn(name, unit::status_of(value), value);
        }
    }

    /// One unit with its state, or a list of them, each perhaps with its own.
    fn roll_call(&mut self, value: &str) {
        let starts_unit = |part: &str| {
            unit::name_in(name_and_state(part).0).is_some_and(|name| name.contains('-'))
        };
        let mut entries: Vec<String> = Vec::new();
        for part in value.split_inclusive([',', ';']) {
            let is_inside = |entry: &&mut String| {
                entry.matches('(').count() > entry.matches(')').count()
                    || (!entry.contains('(')
                        && !name_and_state(entry).1.is_empty()
                        && !starts_unit(part.trim_end_matches([',', ';'])))
            };
            match entries.last_mut().filter(is_inside) {
                Some(entry) => entry.push_str(part),
                None => entries.push(part.into()),
            }
        }

        for entry in entries.iter().map(|entry| {
            entry
                .trim()
                .trim_end_matches([',', ';', '.'])
                .trim_start_matches("and ")
        }) {
            let (name, state) = name_and_state(entry);
            // Brackets may hold another name for the unit, or any remark.
            let is_aside = entry[name.len()..].trim_start().starts_with('(');
            let status = if is_aside {
                stated_status(state)
            } else {
                unit::status_of(state)
            };
            if let Some(name) = unit::name_in(name) {
                self.learn(
                    name,
                    status,
                    if is_aside {
                        state.trim_end_matches(')')
                    } else {
                        state
                    },
                );
            }
        }
    }

    fn unit_table(&mut self, table: &Table) {
        let state = table.column(&[
            "terminal", "state", "status", "result", "outcome", "gate", "verdict",
        ]);
        let counts: Vec<_> = SEVERITY_COLUMNS
            .iter()
            .filter_map(|name| table.column(&[name]))
            .collect();
        for row in &table.rows {
            let cells = || counts.iter().map(|&column| row.cell(Some(column)));
            let sum = cells()
                .filter_map(leading_number)
                .reduce(usize::saturating_add);
            let (name, remark) = name_and_state(row.cell(Some(0)));
            if is_total(name) {
                self.report.stated_total = sum.or(self.report.stated_total);
                continue;
            }
            let Some(name) = unit::name_in(name) else {
                continue;
            };
            self.learn(name.clone(), stated_status(remark), remark);
            let why = row.cell(table.column(&["reason", "note", "detail"]));
            self.learn(
                name.clone(),
                unit::status_of(row.cell(state)),
                &format!("{} {why}", row.cell(state)),
            );
            for cell in cells() {
                let remark = cell.trim_start_matches(|c: char| c.is_ascii_digit());
                self.learn(
                    name.clone(),
                    if remark == cell {
                        unit::status_of(cell)
                    } else {
                        stated_status(remark)
                    },
                    cell,
                );
            }

            if let Some(unit) = self.unit(name).filter(|_| sum.is_some()) {
                unit.status = unit.status.max(UnitStatus::Complete);
                unit.reported = sum;
            }
        }
    }

    /// The opening prose, where a report without tables says who ran and how it went.
    fn preamble(&mut self, prose: &str) {
        let prose = prose.replace('\n', " ");
        for list in pattern!(r"(?:^|\. )(?:Fleet|Reviewers?|Units): ([^.]+)").captures_iter(&prose)
        {
            self.roll_call(&list[1]);
        }
        let said = pattern!(
            r"([A-Za-z][A-Za-z-]+)`?(?: *[:—–-] *| (?:was |is )?)((?:skipped|not run|errored|timed out|did not (?:finish|complete|return)|PASS|BLOCK|CONFIRMED|DONE|SUCCEEDED|ERRORED|DEFERRED|SKIPPED|INCOMPLETE)(?-u:\b)(?: ?\([^)]*\))?)"
        );
        for found in said.captures_iter(&prose) {
            let Some(name) = unit::standard(&found[1]) else {
                continue;
            };
            let status = if found[2].starts_with("CONFIRMED") {
                UnitStatus::Complete
            } else {
                unit::status_of(&found[2])
            };
            // "Coverage is INCOMPLETE" may be about the tests. Against a stated result, only the unit's full name counts.
            if found[1].eq_ignore_ascii_case(name)
                || self.report.unit(name).is_none_or(|unit| !unit.stated)
            {
                self.learn(name.into(), status, &found[2]);
            }
        }
    }

    fn incomplete_section(&mut self, blocks: &[Block]) {
        let has_rows = blocks
            .iter()
            .any(|block| block.table().is_some_and(|table| !table.rows.is_empty()));
        for (position, block) in blocks.iter().enumerate() {
            match &block.shape {
                Shape::Table(table) => {
                    for row in &table.rows {
                        self.incomplete_row(table, &row.cells);
                    }
                }
                _ if position == 0
                    && !has_rows
                    && (is_placeholder(&block.text)
                        || says_none(&block.text) && mentioned(&block.text).is_empty()) =>
                {
                    return;
                }
                Shape::Paragraph
                    if has_rows
                        || position > 0
                        || blocks.len() > 1 && mentioned(&block.text).is_empty() => {}
                _ => self.incomplete(mentioned(&block.text), &block.text),
            }
        }
    }

    fn incomplete_row(&mut self, table: &Table, cells: &[String]) {
        let cell = |names| {
            table
                .column(names)
                .and_then(|column| cells.get(column))
                .map_or("", String::as_str)
        };
        let words = cell(&[
            "finding",
            "reason",
            "description",
            "detail",
            "state",
            "status",
        ]);
        let names = sources(cell(&["source", "unit", "reviewer"]));
        if !names.is_empty() {
            self.incomplete(names, words);
        } else if !cells.iter().all(|cell| says_none(cell)) {
            self.incomplete(mentioned(&cells.join(" ")), words);
        }
    }

    fn incomplete(&mut self, names: Vec<String>, words: &str) {
        if names.is_empty() {
            self.report
                .doubts
                .push(text::one_line(&text::shorten(words, 400)));
        }
        for name in names {
            self.learn(name, UnitStatus::Incomplete, words);
        }
    }

    /// The heading and first words of a unit's own section.
    fn unit_section(&mut self, heading: &str, first: Option<&Block>) {
        let (title, remark) = name_and_state(heading);
        let custom = || unit::name_in(title).filter(|name| self.report.unit(name).is_some());
        let Some(name) = unit::standard(title).map(String::from).or_else(custom) else {
            return;
        };
        let opening = first.and_then(Block::prose).unwrap_or_default();
        let sentence = opening
            .trim_start_matches("Status:")
            .trim_start_matches("State:")
            .trim_start();
        let failure = pattern!(
            r"(?i)^(no result|missing result|(the |this )?(unit|reviewer|review|result) (is |was )?(errored|deferred|incomplete|timed out|did not|never|failed|returned no (result|output)))"
        );
        let opening_status = if failure.is_match(sentence) {
            UnitStatus::Incomplete
        } else {
            stated_status(sentence)
        };
        for (status, words) in [(stated_status(remark), remark), (opening_status, opening)] {
            if status > UnitStatus::Complete
                || (status == UnitStatus::Complete && self.report.unit(&name).is_some())
            {
                self.learn(name.clone(), status, words);
            }
        }
    }
}

/// For a place that need not hold a state at all: only a state word, shouted or standing alone, counts.
fn stated_status(text: &str) -> UnitStatus {
    let state = pattern!(concat!(
        r"^[^A-Za-z0-9]*(?:",
        r"(ERRORED|ERROR|DEFERRED|INCOMPLETE|FAILED|TIMED[_ ]OUT|TIMEOUT|SKIPPED|DONE|SUCCEEDED|PASS|BLOCK)(?-u:\b)|",
        r"(?i:(errored|deferred|incomplete|failed|timed out|no result|missing|done)( *[.:,;()—–]|$)|skipped|not run|not dispatched))",
    ));
    if state.is_match(text) {
        unit::status_of(text)
    } else {
        UnitStatus::Unknown
    }
}

fn is_total(name: &str) -> bool {
    let lower = name.to_lowercase();
    lower.starts_with("total")
        || lower.contains(" total")
        || ["distinct findings", "unique findings"].contains(&lower.as_str())
}

/// The units that some prose names in full, or else the one it starts with.
fn mentioned(prose: &str) -> Vec<String> {
    let full: Vec<_> = pattern!(r"(?i-u)[a-z][a-z-]*-(reviewer|auditor)")
        .find_iter(prose)
        .filter_map(|name| unit::name_in(name.as_str()))
        .collect();
    let first = || {
        prose
            .split_whitespace()
            .find(|word| !word.eq_ignore_ascii_case("the"))
            .and_then(unit::standard)
            .map(String::from)
    };
    if full.is_empty() {
        Vec::from_iter(first())
    } else {
        full
    }
}

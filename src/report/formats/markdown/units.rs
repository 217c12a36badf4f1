//! Which units a report names, and how each ended, from the places that are made for saying so.

use super::block::{Block, Table, TableRow};
use super::reading::{BlockClaim, Reading};
use super::topic::is_incomplete_heading;
use super::words::{self, leading_number};
use super::{failures, incomplete};
use crate::report::unit::{self, UnitStatus};
use crate::text::{pattern, terms};

const UNIT_HEADERS: [&str; 10] = [
    "panelist",
    "advisor",
    "reviewer",
    "unit",
    "lens",
    "agent",
    "subagent",
    "sub-agent",
    "auditor",
    "specialist",
];
#[rustfmt::skip]
const RESULT_HEADERS: &[&str] = &[
    "status", "state", "result", "outcome", "verdict", "gate", "findings", "issues", "count",
];
#[rustfmt::skip]
const STATE_CUES: &[&str] = &[
    "skipped", "not ", "error", "timed", "timeout", "pass", "block", "confirmed", "done", "succeeded", "deferred",
    "incomplete", "failed", "no result", "missing",
];

pub fn read(reading: &mut Reading<'_>) {
    let outline = reading.outline;
    for (index, block) in outline.blocks.iter().enumerate() {
        if block.table().is_some_and(|found| table(reading, found)) {
            reading.claim(index..index + 1, BlockClaim::Part);
        }
    }
    let opening = outline
        .blocks
        .iter()
        .take_while(|block| !super::topic::opens_list(block));
    for prose in opening.filter_map(Block::prose) {
        preamble(reading, prose);
    }
    for (index, heading) in outline.blocks.iter().enumerate() {
        if heading.level().is_none() {
            continue;
        }
        if is_incomplete_heading(&heading.text) {
            let body = outline.body(index);
            incomplete::section(reading, outline.section(index));
            reading.claim(index..index + 1 + body.len(), BlockClaim::Whole);
        } else {
            unit_section(reading, index);
        }
    }
}

/// Splits `name — STATE`, `name: STATE` or `name (STATE)`.
pub fn name_and_state(text: &str) -> (&str, &str) {
    pattern!(r" *[—–:(]| +-+ ")
        .find(text)
        .map_or((text, ""), |gap| {
            (&text[..gap.start()], text[gap.end()..].trim())
        })
}

/// Returns whether the table is about units, or holds facts about the run.
fn table(reading: &mut Reading<'_>, table: &Table) -> bool {
    if let Some(names) = unit_column(table) {
        for row in &table.rows {
            unit_row(reading, table, names, row);
        }
        return true;
    }
    if let Some(disposition) = table
        .column(&["disposition"])
        .filter(|_| table.column(&["finding"]).is_some())
    {
        for row in &table.rows {
            if is_incomplete_heading(row.cell(Some(disposition))) {
                incomplete::row(reading, table, row);
            }
        }
        return false;
    }
    let mut has_fact = false;
    for row in table.rows.iter().filter(|_| table.header.len() == 2) {
        has_fact |= fact(reading, row.cell(Some(0)), row.cell(Some(1)));
    }
    has_fact
}

/// The column that names a unit in each row, known by its header or else by the names themselves.
fn unit_column(table: &Table) -> Option<usize> {
    let is_of_findings = table.column(&["sev"]).is_some()
        || table
            .header
            .iter()
            .any(|header| ["finding", "issue", "title", "problem"].contains(&header.as_str()));
    if is_of_findings {
        return None;
    }
    let column = usize::from(table.header.first().is_some_and(|header| header == "#"));
    // Other things have seats and roles too, but not a model for each.
    let is_panel = table.column(&["seat", "role", "persona"]) == Some(column)
        && table.column(&["model"]).is_some();
    let is_headed = is_panel
        || table.column(&UNIT_HEADERS) == Some(column)
        || table.header.get(column)? == "review";
    let named = table
        .rows
        .iter()
        .filter(|row| unit::is_full_name(name_and_state(row.cell(Some(column))).0));
    (is_headed || named.count() * 2 > table.rows.len()).then_some(column)
}

fn unit_row(reading: &mut Reading<'_>, table: &Table, names: usize, row: &TableRow) {
    let (name, remark) = name_and_state(row.cell(Some(names)));
    // A row of bare numbers under a name of several words is as likely a subtotal.
    let has_words = row
        .cells
        .iter()
        .skip(names + 1)
        .any(|cell| cell.parse::<usize>().is_err());
    let known = unit::name_in(name).or_else(|| unit::slug(name).filter(|_| has_words));
    let Some(name) = known.filter(|_| !words::is_total(name)) else {
        return;
    };
    reading.learn(&name, stated_status(remark), remark);
    let gate = table.column(&["gate", "verdict"]);
    let state = table
        .column(&["terminal", "state", "status", "result", "outcome"])
        .or(gate);
    let why = row.cell(table.column(&["reason", "note", "detail"]));
    let mut reported = None;
    for (column, (header, cell)) in table
        .header
        .iter()
        .zip(&row.cells)
        .enumerate()
        .skip(names + 1)
    {
        let is_count = words::severity_counted(header).is_some();
        let is_objection =
            (Some(column) == gate || Some(column) == state) && words::is_objection(cell);
        let status = match leading_number(cell) {
            // As a reviewer's verdict, FAIL is about the code. As its state, it may be about the reviewer.
            _ if is_objection
                && Some(column) == gate
                && !cell.to_lowercase().contains("failed") =>
            {
                UnitStatus::Complete
            }
            _ if Some(column) == state && header.starts_with("verdict") => {
                verdict_status(reading, cell, row.offset)
            }
            Some(count) if is_count => {
                reported = Some(count.saturating_add(reported.unwrap_or(0)));
                stated_status(cell.trim_start_matches(|c: char| c.is_ascii_digit()))
            }
            _ if is_count || Some(column) == state => unit::status_of(cell),
            _ => stated_status(cell),
        };
        if is_objection && status == UnitStatus::Complete {
            reading.objections.push(row.offset);
        }
        if casts_doubt(header, cell, Some(column) == state) {
            reading
                .possible_failures
                .push((row.offset, row.cells.join(", ")));
        }
        let because = if Some(column) == state { why } else { "" };
        reading.learn(&name, status, &format!("{cell} {because}"));
    }
    if let Some(unit) = reading.unit(&name).filter(|_| reported.is_some()) {
        unit.status = unit.status.max(UnitStatus::Complete);
        unit.reported = reported;
    }
    if lacks_result(table, row) {
        reading.silent_rows.push((row.offset, name));
    }
}

/// A cell in a reviewer's row that speaks against its having finished, without saying so.
fn casts_doubt(header: &str, cell: &str, is_state: bool) -> bool {
    if is_state {
        let ratio = pattern!(&[" of "], "([0-9]+) of ([0-9]+)").captures(cell);
        return cell.ends_with('*')
            || terms::has(cell, &["early", "budget", "limit"])
            || ratio.is_some_and(|ratio| words::number(&ratio[1]) < words::number(&ratio[2]));
    }
    let is_yes_or_no = terms::starts(
        header,
        &["completed", "complete", "finished", "done", "ran"],
    );
    (is_yes_or_no && (terms::starts(cell, &["no", "false"]) || cell.starts_with(words::CROSSES)))
        || (header.starts_with("exit") && leading_number(cell) > Some(0))
        || (terms::is(header, &["files read", "files opened"]) && cell == "0")
}

/// Verdicts have no fixed words, so one that is not known is a doubt rather than a failure.
fn verdict_status(reading: &mut Reading<'_>, cell: &str, offset: usize) -> UnitStatus {
    let status = unit::status_of(cell);
    let verdict = words::unmarked(cell).replace('_', " ");
    let tells_of_failure = verdict.is_empty()
        || stated_status(cell) == UnitStatus::Incomplete
        || failures::is_told_in(&verdict)
        || terms::starts(
            &verdict,
            &[
                "error",
                "no result",
                "no response",
                "no output",
                "no verdict",
            ],
        )
        || words::tells_of_trouble(&verdict);
    if status != UnitStatus::Incomplete || tells_of_failure {
        status
    } else if terms::is(
        &verdict,
        &[
            "ready",
            "ready to merge",
            "go",
            "ship",
            "ship it",
            "looks good",
        ],
    ) {
        UnitStatus::Complete
    } else {
        reading.doubt_passage(offset, "a reviewer's verdict is not understood", cell);
        UnitStatus::Unknown
    }
}

/// The table has columns for how each unit ended or what it found, and this row has only dashes in them.
fn lacks_result(table: &Table, row: &TableRow) -> bool {
    let cells = table.header.iter().zip(&row.cells);
    let mut results = cells
        .filter(|(header, _)| {
            terms::has(header, RESULT_HEADERS) || words::severity_counted(header).is_some()
        })
        .peekable();
    results.peek().is_some()
        && results
            .all(|(_, cell)| cell.chars().all(|c| "-–—? ".contains(c)) || terms::is(cell, &["n/a"]))
}

/// Doubts each row with no result, unless the report tells elsewhere what became of that unit.
pub fn reconcile(reading: &mut Reading<'_>) {
    for (offset, name) in std::mem::take(&mut reading.silent_rows) {
        if reading
            .report
            .unit(&name)
            .is_some_and(|unit| unit.status == UnitStatus::Unknown)
        {
            reading.doubt(offset, format!("it gives no result for {name}"));
        }
    }
}

/// A row of a two-column table such as "Project state". Returns whether it is about units.
fn fact(reading: &mut Reading<'_>, key: &str, value: &str) -> bool {
    let after_label = terms::strip(key, &["fleet", "reviewer", "reviewers", "unit", "units"]);
    if after_label.is_some_and(|rest| terms::is(rest, &["", " dispatched"])) {
        roll_call(reading, value);
    } else if unit::status_of(key) == UnitStatus::Skipped {
        for name in value
            .split([',', ';', '(', '—', ':'])
            .filter_map(unit::standard)
        {
            reading.learn(name, UnitStatus::Skipped, value);
        }
    } else if is_incomplete_heading(key) {
        if let Some(count @ 1..) = leading_number(value) {
            reading.unnamed_failure(
                1,
                &format!("it counts {count} INCOMPLETE_RESULT, and does not say of which reviewer"),
            );
        }
    } else if let Some(name) = unit::name_in(key).filter(|_| unit::is_full_name(key)) {
        reading.learn(&name, unit::status_of(value), value);
    } else {
        return false;
    }
    true
}

/// One unit with its state, or a list of them, each perhaps with its own.
fn roll_call(reading: &mut Reading<'_>, value: &str) {
    let starts_unit =
        |part: &str| unit::name_in(name_and_state(part).0).is_some_and(|name| name.contains('-'));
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
            reading.learn(
                &name,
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

/// The opening prose, where a report without tables says who ran and how it went.
fn preamble(reading: &mut Reading<'_>, prose: &str) {
    let prose = prose.replace('\n', " ");
    for list in pattern!(
        &["fleet: ", "reviewer: ", "reviewers: ", "units: "],
        r"(?:^|\. )(?:Fleet|Reviewers?|Units): ([^.]+)"
    )
    .captures_iter(&prose)
    {
        roll_call(reading, &list[1]);
    }
    let said = pattern!(
        STATE_CUES,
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
            || reading.report.unit(name).is_none_or(|unit| !unit.stated)
        {
            reading.learn(name, status, &found[2]);
        }
    }
}

/// The unit whose own section a heading opens.
pub fn owner(reading: &Reading<'_>, heading: &str) -> Option<String> {
    let (title, _) = name_and_state(heading);
    if let Some(name) = unit::standard(title) {
        return Some(name.into());
    }
    let name = unit::slug(title)?;
    reading.report.unit(&name).is_some().then_some(name)
}

/// The heading and first words of a unit's own section.
fn unit_section(reading: &mut Reading<'_>, index: usize) {
    let outline = reading.outline;
    let heading = &outline.blocks[index].text;
    let (title, remark) = name_and_state(heading);
    let opening = outline
        .body(index)
        .first()
        .and_then(Block::prose)
        .unwrap_or_default();
    let Some(name) = owner(reading, heading).or_else(|| broken_review(title, opening)) else {
        return;
    };
    let sentence = opening
        .trim_start_matches("Status:")
        .trim_start_matches("State:")
        .trim_start();
    for (status, words) in [
        (stated_status(remark), remark),
        (stated_status(sentence), opening),
    ] {
        if status > UnitStatus::Complete
            || (status == UnitStatus::Complete && reading.report.unit(&name).is_some())
        {
            reading.learn(&name, status, words);
        }
    }
    // A sweep of our own quotes each reviewer's summary, which it has already weighed, and lists its files.
    if pattern!(
        &["done", "errored", "deferred"],
        r"^(DONE|DONE \(completion not stated\)|ERRORED|DEFERRED)\.( It said: |$)"
    )
    .is_match(opening)
    {
        let lists_files = outline
            .body(index)
            .get(1)
            .is_some_and(|block| block.text == "It opened:");
        let quoted = outline
            .body(index)
            .len()
            .min(if lists_files { 3 } else { 1 });
        reading.claim(index + 1..index + 1 + quoted, BlockClaim::Whole);
    }
}

/// The name in a heading such as "Style review", over nothing but "ERROR". "FAILED" may be a verdict on the code.
fn broken_review(title: &str, opening: &str) -> Option<String> {
    let state = name_and_state(words::unmarked(opening.lines().next()?)).0;
    let is_broken = terms::is(state, &["error", "errored", "timeout", "timed out"]);
    let is_review = terms::ends(title, &["review", "reviewer", "agent", "audit", "scan"]);
    unit::slug(title).filter(|_| is_broken && is_review)
}

/// For a place that need not hold a state at all: only a state word, shouted or standing alone, counts.
fn stated_status(text: &str) -> UnitStatus {
    let state = pattern!(
        STATE_CUES,
        concat!(
            r"^[^A-Za-z0-9]*(?:",
            r"(ERRORED|ERROR|DEFERRED|INCOMPLETE|FAILED|TIMED[_ ]OUT|TIMEOUT|SKIPPED|DONE|SUCCEEDED|PASS|BLOCK)(?-u:\b)|",
            r"(?i:(errored|deferred|incomplete|failed|timed out|no result|missing|done)( *[.:,;()—–]|$)|skipped|not run|not dispatched))",
        )
    );
    if state.is_match(text) {
        unit::status_of(text)
    } else {
        UnitStatus::Unknown
    }
}

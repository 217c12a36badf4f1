//! What no recogniser claimed, where it could bear on the result.

use super::block::{Block, Shape, Table};
use super::known::{KnownFindings, MAX_RATINGS};
use super::reading::{BlockClaim, Reading, Suspicion};
use super::rows::is_plan;
use super::words;
use super::{clean, entry};
use crate::report::model::{Severity, label_of};
use crate::text::{pattern, terms};

const LEAST_HIGH_CVSS: f32 = 7.0;
/// Every demand has one of these, and most passages none, which spares compiling the pattern.
#[rustfmt::skip]
const DEMAND_WORDS: &[&str] = &[
    "before", "do not", "don't", "must not", "cannot", "safe to", "unsafe to", "overall", "should not", "hold",
];

pub fn reconcile(reading: &mut Reading<'_>) {
    let outline = reading.outline;
    if let Some(offset) = outline.unclosed_fence {
        reading
            .report
            .warnings
            .push("it has a code fence that is never closed".into());
        reading.doubt(
            offset,
            "a code fence is never closed, so what follows may be misread",
        );
    }

    if let Some(severe) = reading
        .report
        .resolved
        .iter()
        .find(|finding| finding.severity.is_severe())
        .filter(|_| weighs_findings(outline.source))
    {
        let (offset, title) = (severe.offset, severe.title.clone());
        reading.doubt_passage(
            offset,
            "\"accepted\" may mean upheld here, and this was taken as settled",
            &title,
        );
    }

    let known = KnownFindings::of(reading);
    for (index, block) in reading.open_blocks() {
        // What to do first says nothing of how grave a finding is, but it must not be all that blocks.
        if block.table().is_some_and(is_plan) && !known.blocking.is_empty() {
            continue;
        }
        if let Some(table) = block
            .table()
            .filter(|_| reading.claim_on(index) == BlockClaim::Nothing)
        {
            unread_table(reading, table);
        }
        if block.is_item()
            && has_severe_id(&block.text)
            && known.blocking.is_empty()
            && !known.has_label_of(&block.text)
        {
            reading.suspects.push((index, Suspicion::IfNothingBlocks));
        }
        reading.says_clean |= outline
            .blocks
            .get(index + 1)
            .is_some_and(|next| clean::is_said_under(block, next));
        if let Some(heading) = severe_heading_in_fence(block) {
            reading.doubt_passage(
                block.offset,
                "a review inside a code block was not read",
                heading,
            );
        }
        for (text, offset) in block.passages() {
            let is_count_row = block.table().is_some()
                && reading.claim_on(index) == BlockClaim::Part
                && words::severity_counted(text.split(':').next().unwrap_or_default()).is_some();
            if terms::has(&text, &["p2", "p3"])
                && pattern!(r"(?i-u)\bP[23][ =:(]+(is )?(high|critical)").is_match(&text)
            {
                reading.doubt_passage(
                    offset,
                    "its scale of severities is not the usual one",
                    &text,
                );
            } else if !is_count_row && !is_key(&text) && known.lacks_what_is_said_in(&text) {
                reading.doubt_passage(
                    offset,
                    "this speaks of something severe that is not among the findings",
                    &text,
                );
            }
            if known.blocking.is_empty() && holds_back_the_change(&text) {
                reading.doubt_passage(
                    offset,
                    "this holds the change back, and no finding blocks",
                    &text,
                );
            }
            if reading.report.findings.is_empty()
                && block.prose().is_some()
                && leaves_something_open(&text)
            {
                reading.doubt_passage(
                    offset,
                    "this says that something is still open, and no finding is",
                    &text,
                );
            }
            if words::cited(&text)
                .is_some_and(|place| block.prose().is_some() && !known.paths.contains(&place.path))
            {
                reading.suspects.push((index, Suspicion::IfNotSaidClean));
            }
            reading.says_clean |= block.prose().is_some() && clean::is_said_in(&text);
        }
    }

    let has_unread_list = suspects(reading);
    if !reading.has_failure() {
        for (offset, text) in std::mem::take(&mut reading.possible_failures) {
            reading.doubt_passage(offset, "a reviewer may not have finished", &text);
        }
    }
    let report = &mut reading.report;
    let is_empty = reading.says_clean || !report.resolved.is_empty();
    report.recognised = !report.findings.is_empty()
        || (is_empty
            && !has_unread_list
            && report
                .stated_total
                .is_none_or(|total| total <= report.resolved.len() + report.triage_items.len()));
}

/// Returns whether any raised a doubt.
fn suspects(reading: &mut Reading<'_>) -> bool {
    let slightest = if reading.report.blocking() > 0 {
        Suspicion::Always
    } else if reading.says_clean {
        Suspicion::IfNothingBlocks
    } else {
        Suspicion::IfNotSaidClean
    };
    let mut suspects = std::mem::take(&mut reading.suspects);
    suspects.retain(|&(index, suspicion)| {
        suspicion <= slightest && reading.claim_on(index) == BlockClaim::Nothing
    });
    suspects.sort_unstable();
    // A run of blocks is one passage.
    for run in suspects.chunk_by(|a, b| b.0 <= a.0 + 1) {
        let (index, suspicion) = run[0];
        let block = &reading.outline.blocks[index];
        let what = match suspicion {
            Suspicion::IfNotSaidClean => {
                "it does not say that nothing is severe, and this was not read"
            }
            _ => "this stands among the findings, and was not read",
        };
        reading.doubt_passage(block.offset, what, &opening(block));
    }
    !suspects.is_empty()
}

/// A reviewer's own report is sometimes pasted whole, and may hold findings that the rest leaves out.
fn severe_heading_in_fence(block: &Block) -> Option<&str> {
    let lines = block
        .text
        .lines()
        .filter(|_| matches!(block.shape, Shape::Verbatim));
    let mut headings = lines
        .filter(|line| line.starts_with("##"))
        .map(words::unmarked);
    headings.find(|heading| entry::tagged(heading).is_some_and(Severity::is_severe))
}

/// Beside "Rejected", "Accepted" says that a finding is true, and not that its risk is borne.
fn weighs_findings(source: &str) -> bool {
    pattern!(r"(?im)[|:#*] *accepted *($|[|*(.,—])").is_match(source)
        && pattern!(r"(?i)[|:#*] *rejected").is_match(source)
}

/// "C-1: title" or "H2 — title", where the letter may be all the rating that there is.
fn has_severe_id(text: &str) -> bool {
    let number = label_of(text).and_then(|label| label.strip_prefix(['C', 'H']));
    number.is_some_and(|number| number.trim_start_matches('-').parse::<usize>().is_ok())
}

fn opening(block: &Block) -> String {
    block
        .table()
        .map_or_else(|| block.text.clone(), |table| table.header.join(", "))
}

/// "Key: P0 is critical, P1 high".
fn is_key(text: &str) -> bool {
    pattern!(
        &["key:", "legend:", "severit", "scale:"],
        r"(?i)^(key|legend|severit(y|ies)( scale| key| levels| legend)|scale):"
    )
    .is_match(text)
}

/// "Must be fixed before release", "do not merge", "overall risk: high", or a red mark in place of a rating.
fn holds_back_the_change(text: &str) -> bool {
    let is_marked_red = text.starts_with(['🔴', '🚨', '⛔'])
        && !words::split(text).any(|word| words::any_rating(word).is_some())
        && !words::says_none(text);
    if is_marked_red {
        return true;
    }
    if !terms::has(text, DEMAND_WORDS) {
        return false;
    }
    let demand = pattern!(concat!(
        r"(?i-u)\b(must|needs? to|ha(s|ve) to) (be )?(fix|address|resolv)[a-z]* ([a-z]+ )?before (we |this )?(merg|releas|ship|deploy|launch)|",
        r"\b(do not|don't|must not|should not|cannot|not safe to|unsafe to) (be )?(merge|ship|deploy|release)(d|ed|ped)?\b|",
        r"\bhold (the|this) (release|merge|deploy)|",
        r"\boverall (risk|severity)( level| rating)?( is)?(?u:[^a-z0-9])+(critical|high)\b",
    ));
    demand.find_iter(text).take(MAX_RATINGS).any(|found| {
        let value = text[found.end()..]
            .lines()
            .next()
            .and_then(|rest| rest.split_once(':'));
        !words::is_denied(&text[..found.start()])
            && !value.is_some_and(|(rest, value)| !rest.contains(' ') && words::says_none(value))
    })
}

fn leaves_something_open(text: &str) -> bool {
    let before = terms::before(
        text,
        &[
            "still open",
            "remains open",
            "remain open",
            "remains unresolved",
            "remain unresolved",
        ],
    );
    before.is_some_and(|before| !words::is_denied(before)) && !text.ends_with(':')
}

fn unread_table(reading: &mut Reading<'_>, table: &Table) {
    let is_other_scale = |header: &str| {
        terms::has(header, words::OTHER_SCALES)
            || terms::has(header, &["probability", "coverage", "quality", "value"])
    };
    let failed = pattern!(
        r"(?i)^[^a-z0-9]*(errored|error|failed|timed[ _]out|timeout|crashed|aborted|cancell?ed|killed|incomplete|no (result|response|output))($|[^a-z ]| [(—–-]| after| to )"
    );
    let is_of_findings = table.column(&["sev"]).is_some();
    for row in &table.rows {
        let cells = table.header.iter().zip(&row.cells);
        let mut ratings = cells
            .filter(|(header, _)| !is_other_scale(header))
            .filter_map(|(_, cell)| words::severity_counted(cell));
        let score = row.cell(table.column(&["cvss"])).parse::<f32>();
        if ratings.any(Severity::is_severe) || score.is_ok_and(|score| score >= LEAST_HIGH_CVSS) {
            return reading.doubt_passage(
                row.offset,
                "a table that rates something as severe was not read",
                &row.cells.join(", "),
            );
        }
        let is_zero = row.cells.get(1).is_some_and(|cell| cell == "0");
        let has_failed = row
            .cells
            .iter()
            .any(|cell| failed.is_match(cell) || (cell == "DEFERRED" && !is_of_findings));
        // "—" where a result belongs, beside "600s (limit)".
        let has_run_out = row.cells.iter().any(|cell| words::is_placeholder(cell))
            && row.cells.iter().any(|cell| {
                cell.strip_suffix(')')
                    .is_some_and(|cell| terms::ends(cell, &["limit", "cap", "quota"]))
            });
        if !is_zero && (has_failed || has_run_out) {
            reading
                .possible_failures
                .push((row.offset, row.cells.join(", ")));
        }
    }
}

//! What is said of a reviewer in words that are not known. There is no end to the ways of failing, so the ordinary
//! remarks are listed, and any other is a doubt.

use super::block::Block;
use super::reading::{BlockClaim, Reading};
use super::subject::speaks_of_reviewers;
use super::units::{self, name_and_state};
use super::words;
use crate::report::unit::{self, UnitStatus};
use crate::text::{pattern, terms};

/// What a reviewer does that has done its work.
#[rustfmt::skip]
const REPORTING: &[&str] = &[
    "found", "finds", "flagged", "flags", "raised", "raises", "noted", "notes", "confirmed", "confirms", "checked",
    "verified", "reported", "reports", "recommends", "recommended", "suggests", "suggested", "identified", "agrees",
    "agreed", "rated", "rates", "judged", "observed", "concluded",
];
/// What else may follow its name.
#[rustfmt::skip]
const ORDINARY: &[&str] = &[
    "and", "or", "but", "for", "on", "in", "to", "ran", "finished", "completed", "passed", "approved", "reviewed", "examined",
    "finding", "findings", "report", "pass", "block", "blocks", "done", "skipped", "was skipped", "not run",
    "returned pass", "returned block", "returned no findings", "returned clean", "s finding", "s findings",
];
const ADVERBS: &[&str] = &[
    "also",
    "both",
    "all",
    "each",
    "has",
    "have",
    "independently",
    "separately",
];
/// What may come before a name that ends its clause.
const ATTRIBUTING: &[&str] = &["by", "from", "per", "and", "or", "with", "via", "see", "to"];
/// A label about reviewers that has only these beside it promises nothing amiss.
#[rustfmt::skip]
const PLAIN_LABELS: &[&str] = &[
    "used", "run", "ran", "dispatched", "spawned", "launched", "deployed", "completed", "finished", "total", "count",
    "review", "model", "models", "name", "type", "id", "note", "notes", "verdict", "verdicts", "agreement", "cross",
    "consensus", "lead", "source", "status", "summary", "findings", "the", "of", "by", "per", "s", "that",
];
/// A reviewer's short account of itself has one of these, if it has anything to give.
#[rustfmt::skip]
const RESULTS: &[&str] = &[
    "no", "none", "nothing", "n/a", "clean", "ok", "fine", "pass", "passed", "finding", "findings", "issue", "issues",
    "reviewed", "checked", "verified", "done", "all", "see", "above", "below", "skipped", "applicable",
];
/// A longer section is an account of work, in whatever words.
const SHORT_SECTION: usize = 120;

pub fn weigh(reading: &mut Reading<'_>, sentence: &str, offset: usize) {
    if has_unknown_remark(sentence) || has_unknown_label(sentence) || tells_of_some_only(sentence) {
        reading.possible_failures.push((offset, sentence.into()));
    }
}

/// Less what a reviewer is said to have found, which is about the code: "…confirmed that failed logins are slowed".
pub fn without_reported_speech(sentence: &str) -> &str {
    let Some(before) = terms::before(sentence, &["that"]) else {
        return sentence;
    };
    let said = sentence[before.len() + "that".len()..].trim_start();
    let is_of_code = terms::ends(before.trim_end(), REPORTING)
        && !terms::starts(said, &["it", "its", "they", "their"])
        && !speaks_of_reviewers(said);
    if is_of_code { before } else { sentence }
}

fn has_unknown_remark(sentence: &str) -> bool {
    let names = pattern!(
        &["-reviewer", "-auditor"],
        r"[a-z][a-z-]*-(reviewer|auditor)(?-u:\b)`?"
    );
    let mut names = names.find_iter(sentence);
    names.any(|name| {
        !is_ordinary(
            sentence[..name.start()].trim_end_matches('`'),
            &sentence[name.end()..],
        )
    })
}

/// By the words on each side of a reviewer's name.
fn is_ordinary(before: &str, after: &str) -> bool {
    if before.ends_with("[ ] ") {
        return false;
    }
    let after_kind = terms::strip(after.trim_start(), &["agents", "agent", "only"]);
    let after = after_kind.unwrap_or(after);
    if let Some(rest) = after
        .strip_prefix([' ', '\'', '’'])
        .filter(|rest| rest.starts_with(char::is_alphanumeric))
    {
        let rest = terms::strip(rest, ADVERBS).map_or(rest, str::trim_start);
        return terms::starts(rest, REPORTING) || terms::starts(rest, ORDINARY);
    }
    let before = before.trim_end();
    let before = before
        .strip_suffix("the")
        .or(before.strip_suffix("The"))
        .map_or(before, str::trim_end);
    after_kind.is_some()
        || !before.ends_with(char::is_alphabetic)
        || terms::ends(before, ATTRIBUTING)
}

/// "Agent errors: 1" or "Outstanding reviewers: ada".
fn has_unknown_label(sentence: &str) -> bool {
    let Some((label, value)) = sentence.split_once(':') else {
        return false;
    };
    let parties = ["reviewer", "reviewers", "agent", "agents"];
    let all = Vec::from_iter(words::split(label));
    let is_party = |word: &&str| terms::is(word, &parties);
    let is_tally = words::leading_number(value.trim_start()).is_some_and(|count| count > 0);
    all.len() == 2
        && !label.contains('-')
        && all.iter().any(is_party)
        && all.iter().any(|word| {
            !is_party(word) && !terms::is(word, PLAIN_LABELS) && words::number(word).is_none()
        })
        && (is_tally || unit::is_full_name(name_and_state(value.trim()).0))
        && !value.trim_start().starts_with("100%")
}

/// "All but one of the reviewers", "a partial run" or "Dispatched: 6, returned: 4".
fn tells_of_some_only(sentence: &str) -> bool {
    let is_some = terms::has(sentence, &["all but", "half of the"])
        && (speaks_of_reviewers(sentence) || terms::has(sentence, &["fleet"]));
    let is_partial = terms::after(sentence, &["partial"]).any(|rest| {
        terms::starts(
            rest.trim_start(),
            &["checkpoint", "run", "sweep", "review", "audit", "report"],
        )
    });
    let count = |labels| {
        terms::after(sentence, labels)
            .find_map(|rest| words::leading_number(rest.strip_prefix(": ")?))
    };
    let tally = count(&["dispatched", "launched", "spawned"]).zip(count(&[
        "returned",
        "completed",
        "finished",
    ]));
    is_some || is_partial || tally.is_some_and(|(sent, back)| back < sent)
}

/// A reviewer's own section that is short, lists nothing, and gives no result: "TBD".
pub fn weigh_sections(reading: &mut Reading<'_>) {
    let outline = reading.outline;
    for (index, heading) in outline.blocks.iter().enumerate() {
        let section = heading.level().map(|_| outline.section(index));
        let Some([only]) = section else { continue };
        let is_silent = only.table().is_none()
            && reading.claim_on(index + 1) == BlockClaim::Nothing
            && !gives_result(only);
        let owner = is_silent
            .then(|| units::owner(reading, &heading.text))
            .flatten();
        let unit = owner.and_then(|name| reading.report.unit(&name));
        if unit.is_some_and(|unit| unit.status == UnitStatus::Complete) {
            reading
                .possible_failures
                .push((only.offset, only.text.clone()));
        }
    }
}

fn gives_result(block: &Block) -> bool {
    block.text.len() > SHORT_SECTION
        || terms::has(&block.text, RESULTS)
        || words::is_placeholder(&block.text)
}

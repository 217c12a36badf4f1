//! Reviewers that failed, where the report tells of it in passing: in a sentence, a header line or a count.

use super::outline::{Block, Shape};
use super::reading::{BlockClaim, Reading};
use super::units;
use super::words::{self, is_denied};
use crate::report::unit::{self, UnitStatus};
use crate::text::{pattern, terms};

/// Finding the subject of each failure in a passage is slow, so one with more is simply doubted.
const MAX_FAILURES: usize = 8;

/// What may stand between a reviewer and what befell it.
const LINKING: [&str; 17] = [
    "was", "were", "is", "are", "has", "have", "had", "been", "also", "both", "all", "itself",
    "then", "each", "run", "status", "state",
];
#[rustfmt::skip]
const REVIEWERS: &[&str] = &[
    "agent", "agents", "subagent", "subagents", "sub-agent", "sub-agents", "reviewer", "reviewers", "auditor",
    "auditors", "lens", "lenses",
];
/// These are reviewers only as the subject of a failure.
#[rustfmt::skip]
const OTHER_REVIEWERS: &[&str] = &[
    "unit", "units", "specialist", "specialists", "hunter", "hunters", "critic", "critics", "review", "reviews",
    "audit", "audits", "scan", "scans", "scanner", "scanners", "sweep", "analysis", "result",
];
/// Where several models review, each goes by its maker's name for it.
#[rustfmt::skip]
const MODELS: &[&str] = &[
    "claude", "codex", "gemini", "copilot", "gpt", "coderabbit",
];

pub fn read(reading: &mut Reading<'_>) {
    let outline = reading.outline;
    let mut owner = None;
    for (index, block) in outline.blocks.iter().enumerate() {
        if block.level().is_some() {
            owner = units::owner(reading, &block.text);
        }
        if reading.claim_on(index) == BlockClaim::Whole {
            within_finding(reading, block);
            continue;
        }
        for (text, offset) in block.passages() {
            // A roll call in which a cross is all that is said of one name.
            if text.contains(['❌', '✗', '✘'])
                && pattern!(r"^([❌✗✘] *[A-Za-z_-]+|[A-Za-z_-]+:? *[❌✗✘])$").is_match(&text)
            {
                reading.possible_failures.push((offset, text.to_string()));
            }
            for sentence in sentences(&text) {
                let sentence = Sentence {
                    text: &sentence,
                    offset,
                    owner: owner.as_deref(),
                };
                if shortfall(reading, &sentence)
                    || labelled(reading, &sentence)
                    || told(reading, &sentence)
                {
                    reading.claim(index..index + 1, BlockClaim::Part);
                }
            }
        }
    }
}

struct Sentence<'a> {
    text: &'a str,
    offset: usize,
    /// The unit in whose section it stands.
    owner: Option<&'a str>,
}

/// A line that opens with a label starts a sentence; any other line goes on with the last.
fn sentences(text: &str) -> Vec<String> {
    let mut sentences: Vec<String> = Vec::new();
    for line in text.lines() {
        let is_labelled = line
            .split_once(':')
            .is_some_and(|(label, _)| label.len() < 40);
        for (position, part) in line.split_inclusive(". ").enumerate() {
            match sentences.last_mut() {
                Some(last) if position == 0 && !is_labelled && !last.ends_with('.') => {
                    last.extend([" ", part])
                }
                _ => sentences.push(part.trim().into()),
            }
        }
    }
    sentences
}

/// Ways of failing. Those in the first group say so whoever the subject is; the rest are as often said of code.
fn failure() -> &'static regex::Regex {
    pattern!(concat!(
        r"(?i-u)\b(?:(timed[ _-]out|errored|crashed|(?:did not|didn't|failed to|could not|couldn't|unable to|never) (?:be )?",
        r"(?:finish|complete|return|respond|report|answer|produce|deliver)(?:ed|d)?|",
        r"ran out of (?:time|turns|tokens|context|budget|credits?|quota)|hit (?:a|an|the|its|their) [a-z -]{0,20}(?:limit|timeout|cap)|",
        r"(?:returned|produced|gave) (?:no (?:result|output|report|response|answer)s?|nothing|an error|(?:an )?empty)|",
        r"no (?:result|output|response|reply) (?:was |were )?(?:received|returned|from)|cut (?:off|short)|only had time|^api error|(?:usage|session) limit reached|prompt is too long|(?:never|did not|didn't) c[ao]me back)|",
        r"failed|died|hung|stalled|killed|stopped|cancell?ed|aborted|abandoned|interrupted|terminated|truncated|unavailable|incomplete|unfinished|",
        r"not (?:performed|conducted|completed|finished)|timeout|rate[ -]limited|still running|gave up|only partially|(?:did not|didn't|could not|couldn't|unable to|never) (?:be )?(?:run|ran|start|read|open|access|review))\b",
    ))
}

fn is_reviewer_word(word: &str) -> bool {
    terms::is(word, REVIEWERS) || terms::is(word, OTHER_REVIEWERS)
}

/// "Agents finished: 5 of 6" or "only 4/6 reviewers returned".
fn shortfall(reading: &mut Reading<'_>, sentence: &Sentence<'_>) -> bool {
    if !terms::has(
        sentence.text,
        &[
            "agents",
            "subagents",
            "reviewers",
            "units",
            "lenses",
            "reviews",
            "passes",
            "scans",
        ],
    ) {
        return false;
    }
    let ratio = pattern!(concat!(
        r"(?i-u)\b(?:agents|reviewers|units|lenses|reviews)(?: (?:that )?(?:finished|completed?|returned|responded|reported|succeeded|run|ran))?: *([0-9]+) *(?:/|of|out of) *([0-9]+)|",
        r"\b([0-9]+|one|two|three|four|five|six|seven) *(?:/|of|out of) *(?:the )?([0-9]+|two|three|four|five|six|seven|eight) (?:[a-z-]+ )?(?:(?:sub-?)?agents|reviewers|units|lenses|reviews|passes|scans) (?:have |were |successfully )?(?:finished|completed?|returned|responded|reported|succeeded|r[au]n)\b( no| [0-9]| findings| issues)?",
    ));
    let Some(found) = ratio
        .captures(sentence.text)
        .filter(|found| found.get(5).is_none())
    else {
        return false;
    };
    let mut numbers = found
        .iter()
        .skip(1)
        .flatten()
        .filter_map(|number| words::number(number.as_str()));
    let (Some(finished), Some(all)) = (numbers.next(), numbers.next()) else {
        return false;
    };
    let missing = all.saturating_sub(finished);
    if missing == 0 {
        return false;
    }
    if !sentence.text.to_lowercase().contains("skipped") {
        reading.unnamed_failure(missing, sentence.text);
    } else if reading.report.units_with(UnitStatus::Skipped).count() < missing {
        reading.doubt_passage(sentence.offset, "not every reviewer ran", sentence.text);
    }
    told(reading, sentence);
    true
}

/// "Agents failed: migration-reviewer" or "Failed reviewers: none".
fn labelled(reading: &mut Reading<'_>, sentence: &Sentence<'_>) -> bool {
    let label = pattern!(concat!(
        r"(?i)^[^a-z]*(?:(?:agents?|reviewers?|units?|lenses)[ _](?:that )?(?:failed|errored|timed[ _]out|incomplete|missing)|",
        r"(?:failed|errored|timed[ _-]out|incomplete|missing|unfinished)[ _](?:agents?|reviewers?|units?|lenses|layers))[a-z /]*:(.*)",
    ));
    let Some(value) = label.captures(sentence.text).and_then(|found| found.get(1)) else {
        return false;
    };
    let value = value.as_str().trim();
    let (list, remark) = value.split_once(['(', '—']).unwrap_or((value, ""));
    if words::is_placeholder(list) || words::says_none(list) {
        if failure().is_match(remark) {
            reading.doubt_passage(
                sentence.offset,
                "a reviewer may not have finished",
                sentence.text,
            );
        }
        return true;
    }
    if list.contains(" but ") {
        reading.doubt_passage(
            sentence.offset,
            "a reviewer may not have finished",
            sentence.text,
        );
        return true;
    }
    let names: Vec<_> = list
        .split([',', ';'])
        .flat_map(|part| part.split(" and "))
        .filter_map(unit::name_in)
        .collect();
    if names.is_empty() {
        reading.unnamed_failure(words::leading_number(value).unwrap_or(1), sentence.text);
    }
    for name in names {
        blame(reading, &name, sentence);
    }
    true
}

/// "The dependency-reviewer did not complete", "two agents timed out", or under a unit's heading just "Timed out".
fn told(reading: &mut Reading<'_>, sentence: &Sentence<'_>) -> bool {
    if failure()
        .find_iter(sentence.text)
        .nth(MAX_FAILURES)
        .is_some()
    {
        reading
            .possible_failures
            .push((sentence.offset, sentence.text.into()));
    }
    let mut is_told = false;
    for found in failure().captures_iter(sentence.text).take(MAX_FAILURES) {
        let verb = found.get_match();
        let (before, after) = (&sentence.text[..verb.start()], &sentence.text[verb.end()..]);
        if is_denied(before)
            || pattern!(r"(?i)^[a-z_]*( [a-z]+)?[: ]+(0|none|no|false)(?-u:\b)").is_match(after)
                && after.contains(':')
        {
            continue;
        }
        let is_plain = found.get(1).is_some() || verb.as_str() == "INCOMPLETE";
        match (subject(reading, before), sentence.owner) {
            (FailedParty::Named(names), _) => {
                for name in names {
                    blame(reading, &name, sentence);
                }
            }
            (FailedParty::Unnamed(_), Some(owner)) => blame(reading, owner, sentence),
            (FailedParty::Unspoken, Some(owner)) if is_plain => blame(reading, owner, sentence),
            (FailedParty::Unnamed(count), None) => reading.unnamed_failure(count, sentence.text),
            _ if is_plain || speaks_of_reviewers(sentence.text) || is_state(before, after) => {
                // Once a failure is known, more words about it change nothing.
                if !is_told {
                    reading
                        .possible_failures
                        .push((sentence.offset, sentence.text.into()));
                }
                continue;
            }
            _ => continue,
        }
        is_told = true;
    }
    is_told
}

/// A reason given in a place made for it is better than a sentence in passing.
fn blame(reading: &mut Reading<'_>, name: &str, sentence: &Sentence<'_>) {
    if reading
        .report
        .unit(name)
        .is_none_or(|unit| unit.status != UnitStatus::Incomplete)
    {
        reading.learn(name, UnitStatus::Incomplete, sentence.text);
    }
}

fn speaks_of_reviewers(text: &str) -> bool {
    terms::has(text, REVIEWERS) || terms::has(text, MODELS)
}

/// "performance: ❌ failed", where the word is all that is said of something.
fn is_state(before: &str, after: &str) -> bool {
    pattern!(r"[:—–][^A-Za-z0-9]*$").is_match(before)
        && pattern!(r"^ *($|[(.,—–]| after )").is_match(after)
}

enum FailedParty {
    Named(Vec<String>),
    /// So many reviewers.
    Unnamed(usize),
    /// The sentence starts with the failure, or with "It".
    Unspoken,
    SomethingElse,
}

/// Who the words before a failure end with.
fn subject(reading: &Reading<'_>, before: &str) -> FailedParty {
    let before = pattern!(r"\([^)]*\)")
        .replace_all(before, "")
        .to_lowercase();
    let all = before
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .filter(|word| word.contains(char::is_alphanumeric));
    let mut recent = all
        .rev()
        .skip_while(|word| LINKING.contains(word))
        .take(16)
        .peekable();
    let Some(last) = recent.peek().copied().filter(|word| *word != "it") else {
        return FailedParty::Unspoken;
    };
    let is_generic = is_reviewer_word(last);
    if is_generic {
        recent.next();
    }
    let mut names = Vec::new();
    while let Some(word) = recent.peek().copied() {
        // "Coverage is incomplete" may be about the tests, so a short name needs "reviewer" after it.
        let is_short = unit::standard(word).is_some() && !unit::is_full_name(word);
        let is_known = unit::is_full_name(word) || reading.report.unit(word).is_some();
        if is_known || (is_short && is_generic) {
            names.extend(unit::name_in(word));
        } else if names.is_empty() || !["and", "the"].contains(&word) {
            break;
        }
        recent.next();
    }
    if !names.is_empty() {
        FailedParty::Named(names)
    } else if is_generic {
        // In "2 of 6 reviewers" the first number is the one.
        FailedParty::Unnamed(recent.take(4).filter_map(words::number).last().unwrap_or(1))
    } else {
        FailedParty::SomethingElse
    }
}

/// A closing remark may follow the last finding with no heading between them.
fn within_finding(reading: &mut Reading<'_>, block: &Block) {
    let text = &block.text;
    let is_remark = match block.shape {
        Shape::Paragraph | Shape::Quote => !text.contains(". It said: "),
        // A finding's own fields are about the code.
        Shape::Item => text.find(':').is_none_or(|colon| colon > 20),
        _ => false,
    };
    if !is_remark
        || !pattern!(r"reviewer|-auditor|agents|^(The |This |One )?[a-z-]*[Aa]gent ").is_match(text)
    {
        return;
    }
    for (position, found) in failure().find_iter(text).enumerate() {
        let before = &block.text[..found.start()];
        if position == MAX_FAILURES
            || !is_denied(before)
                && matches!(
                    subject(reading, before),
                    FailedParty::Named(_) | FailedParty::Unnamed(_)
                )
        {
            return reading
                .possible_failures
                .push((block.offset, block.text.clone()));
        }
    }
}

//! Reviewers that failed, where the report tells of it in passing: in a sentence, a header line or a count.

use super::block::{Block, Shape};
use super::reading::{BlockClaim, Reading};
use super::subject::{MODELS, Subject, speaks_of_reviewers};
use super::words::{self, CROSSES, is_denied};
use super::{absentees, remarks, roll_line, units};
use crate::report::unit::UnitStatus;
use crate::text::cued::CuedPattern;
use crate::text::{pattern, terms};

/// Finding the subject of each failure in a passage is slow, so one with more is simply doubted.
const MAX_FAILURES: usize = 8;
#[rustfmt::skip]
const FAILURE_CUES: &[&str] = &[
    "timed", "timeout", "error", "crashed", "not ", "not_", "n't ", "fail", "unable", "never", "ran out", "hit a", "hit the",
    "hit its", "returned", "produced", "gave", "no re", "no output", "cut ", "only ", "limit", "too long", "died",
    "hung", "stalled", "killed", "stopped", "cancel", "aborted", "abandoned", "interrupted", "terminated",
    "truncated", "unavailable", "incomplete", "unfinished", "unreachable", "quota", "still running",
];

pub fn read(reading: &mut Reading<'_>) {
    let outline = reading.outline;
    let (mut owner, mut is_roll_call) = (None, false);
    for (index, block) in outline.blocks.iter().enumerate() {
        if block.level().is_some() {
            owner = units::owner(reading, &block.text);
            is_roll_call = block.level() > Some(1) && speaks_of_reviewers(&block.text);
        }
        if reading.claim_on(index) == BlockClaim::Whole {
            within_finding(reading, block);
            continue;
        }
        absentees::read_list_under(reading, outline, index);
        for (text, offset) in block.passages() {
            if !text.is_ascii() && text.lines().any(crosses_out_a_name) {
                reading.possible_failures.push((offset, text.to_string()));
            }
            let mut is_in_roll_line = false;
            for sentence in sentences(&text) {
                is_in_roll_line = roll_line::is_opened_by(&sentence).unwrap_or(is_in_roll_line);
                let sentence = Sentence {
                    text: remarks::without_reported_speech(&sentence),
                    offset,
                    owner: owner.as_deref(),
                    is_roll_call,
                };
                if shortfall(reading, &sentence)
                    || absentees::read(reading, sentence.text, offset)
                    || told(reading, &sentence)
                {
                    reading.claim(index..index + 1, BlockClaim::Part);
                } else {
                    left_out(reading, &sentence);
                    if block.prose().is_some() {
                        remarks::weigh(reading, sentence.text, offset);
                    }
                }
                if is_in_roll_line && block.table().is_none() {
                    roll_line::read(reading, sentence.text, offset);
                }
            }
        }
    }
}

/// A roll call in which a cross is all that is said of one name, or stands before a model's.
fn crosses_out_a_name(line: &str) -> bool {
    let line = line.trim();
    let is_model = line.strip_prefix(CROSSES).is_some_and(|rest| {
        let (name, state) = units::name_and_state(words::unmarked(rest));
        terms::starts(name, MODELS) && !words::is_objection(state)
    });
    is_model
        || (line.contains(CROSSES)
            && pattern!(r"^([❌✗✘] *[A-Za-z_-]+|[A-Za-z_-]+:? *[❌✗✘])$").is_match(line))
}

struct Sentence<'a> {
    text: &'a str,
    offset: usize,
    /// The unit in whose section it stands.
    owner: Option<&'a str>,
    /// It stands under a heading about reviewers.
    is_roll_call: bool,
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
fn failure() -> &'static CuedPattern {
    pattern!(
        FAILURE_CUES,
        concat!(
            r"(?i-u)\b(?:(timed[ _-]out|errored|crashed|(?:did not|didn't|failed to|could not|couldn't|unable to|never) (?:be )?",
            r"(?:finish|complete|return|respond|report|answer|produce|deliver)(?:ed|d)?|",
            r"ran out of (?:time|turns|tokens|context|budget|credits?|quota)|hit (?:a|an|the|its|their) [a-z -]{0,20}(?:limit|timeout|cap)|",
            r"(?:returned|produced|gave) (?:no (?:result|output|report|response|answer)s?|nothing|an error|(?:an )?empty)|",
            r"no (?:result|output|response|reply) (?:was |were )?(?:received|returned|from)|cut (?:off|short)|only had time|^api error|(?:usage|session|rate|daily|weekly|monthly) limit reached|prompt is too long|(?:never|did not|didn't) c[ao]me back)|",
            r"failed|died|hung|stalled|killed|stopped|cancell?ed|aborted|abandoned|interrupted|terminated|truncated|unavailable|incomplete|unfinished|",
            r"not_reviewed|not (?:performed|conducted|completed|finished)|timeout|rate[ -]limited|unreachable|not (?:available|installed)|quota (?:exhausted|exceeded)|still running|gave up|only partially|(?:did not|didn't|could not|couldn't|unable to|never) (?:be )?(?:run|ran|start|read|open|access|review))\b",
        )
    )
}

pub fn is_told_in(text: &str) -> bool {
    failure().is_match(text)
}

/// Whether it tells of a failure, and does not deny it or count it as none.
pub fn is_asserted_in(text: &str) -> bool {
    let mut found = failure().find_iter(text).take(MAX_FAILURES);
    found.any(|verb| !is_denied(&text[..verb.start()]) && !counts_none(&text[verb.end()..]))
}

/// What follows the failure in "timed out: 0".
fn counts_none(after: &str) -> bool {
    after.contains(':')
        && pattern!(r"(?i)^[a-z_]*( [a-z]+)?[: ]+(0|none|no|false)(?-u:\b)").is_match(after)
}

/// Whether a passage has both a failure and a reviewer in it, however they are related.
pub fn may_be_of_reviewer(text: &str) -> bool {
    speaks_of_reviewers(text) && (is_told_in(text) || words::tells_of_trouble(text))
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
    // Most sentences about reviewers lack two numbers, which spares compiling the pattern.
    if words::split(sentence.text)
        .filter_map(words::number)
        .count()
        < 2
    {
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
    } else {
        reading.unnamed_skip(missing, sentence.offset, sentence.text);
    }
    told(reading, sentence);
    true
}

/// "The style-reviewer was skipped", or trouble with no verb of failing: "no Codex, for lack of quota".
fn left_out(reading: &mut Reading<'_>, sentence: &Sentence<'_>) {
    let Sentence { text, offset, .. } = *sentence;
    if let Some(before) = terms::before(text, &["skipped", "not run", "not dispatched"])
        .filter(|before| !is_denied(before))
    {
        match Subject::of(reading, before) {
            Subject::Named(names) => {
                // A report with a roll of its own may remark that some bot skipped the pull request.
                let has_roll = !reading.report.units.is_empty();
                for name in names {
                    if !has_roll
                        || !terms::is(&name, MODELS)
                        || reading.report.unit(&name).is_some()
                        || words::tells_of_trouble(text)
                    {
                        reading.learn(&name, UnitStatus::Skipped, text);
                    }
                }
                return;
            }
            Subject::Unnamed(count) => reading.unnamed_skip(count, offset, text),
            Subject::Command => reading.possible_failures.push((offset, text.into())),
            Subject::Unspoken | Subject::SomethingElse => {}
        }
    }
    // A failure that is told has been weighed already, and may have been denied.
    if words::tells_of_trouble(text) && speaks_of_reviewers(text) && !is_told_in(text) {
        reading.possible_failures.push((offset, text.into()));
    }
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
        let mut subject = Subject::of(reading, before);
        // In "no findings, Codex timed out" the denial ends at the comma.
        let clause = match subject {
            Subject::Named(_) => before.rsplit(',').next().unwrap_or(before),
            _ => before,
        };
        let is_counted_as_none = counts_none(after) && !matches!(subject, Subject::Named(_));
        if is_denied(clause) || is_counted_as_none {
            continue;
        }
        let is_plain = found.get(1).is_some() || verb.as_str() == "INCOMPLETE";
        if matches!(subject, Subject::SomethingElse)
            && sentence.is_roll_call
            && sentence.owner.is_none()
            && (is_plain || is_state(before, after))
        {
            subject = Subject::in_roll_call(before);
        }
        if is_plain && matches!(subject, Subject::SomethingElse) {
            subject = Subject::counted(before);
        }
        // In "add a Gemini timeout" it is a setting.
        if verb.as_str() == "timeout"
            && terms::starts(words::unmarked(before), &["add", "set", "no", "missing"])
        {
            continue;
        }
        // A second try may have made it good.
        if terms::has(after, &["retry", "retried", "rerun"])
            && terms::has(after, &["completed", "finished", "succeeded"])
        {
            subject = Subject::SomethingElse;
        }
        let may_be_of_review = matches!(subject, Subject::Command)
            || is_plain
            || speaks_of_reviewers(sentence.text)
            || is_state(before, after);
        match (subject, sentence.owner) {
            (Subject::Named(names), _) => {
                for name in names {
                    reading.blame(&name, sentence.text);
                }
            }
            (Subject::Unnamed(_), Some(owner)) => reading.blame(owner, sentence.text),
            (Subject::Unspoken, Some(owner)) if is_plain => reading.blame(owner, sentence.text),
            (Subject::Unnamed(count), None) => reading.unnamed_failure(count, sentence.text),
            _ if may_be_of_review => {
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

/// "performance: ❌ failed", where the word is all that is said of something.
fn is_state(before: &str, after: &str) -> bool {
    pattern!(r"[:—–][^A-Za-z0-9]*$").is_match(before)
        && pattern!(r"^ *($|[(.,—–]| after )").is_match(after)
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
    let names_reviewer = || {
        pattern!(
            &["reviewer", "-auditor", "agent"],
            r"reviewer|-auditor|agents|^(The |This |One )?[a-z-]*[Aa]gent "
        )
        .is_match(text)
            || MODELS.iter().any(|model| text.contains(model))
    };
    if !is_remark || !names_reviewer() {
        return;
    }
    for (position, found) in failure().find_iter(text).enumerate() {
        let before = &block.text[..found.start()];
        if position == MAX_FAILURES
            || !is_denied(before)
                && matches!(
                    Subject::of(reading, before),
                    Subject::Named(_) | Subject::Unnamed(_) | Subject::Command
                )
        {
            return reading
                .possible_failures
                .push((block.offset, block.text.clone()));
        }
    }
}

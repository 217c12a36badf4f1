//! One finding, as a heading with its section or as a bullet.

use super::block::Block;
use super::mention::{FindingStanding, Mention, MentionForm};
use super::outline::Outline;
use super::subject::{MODELS, speaks_of_reviewers};
use super::words;
use crate::report::model::{Anchors, Disposition, Finding, Location, Severity, label_of};
use crate::report::unit::{self, sources};
use crate::text::{self, pattern, terms};

/// The labels under which a finding is described.
pub const FIELDS: [&str; 11] = [
    "severity",
    "location",
    "file",
    "fix",
    "impact",
    "status",
    "recommendation",
    "remediation",
    "description",
    "problem",
    "evidence",
];
pub const PLACE_FIELDS: [&str; 3] = ["location", "file", "where"];

/// Splits "HIGH — title", "[HIGH] title" or "3. LOW `a.rs` title".
pub fn rated(text: &str) -> Option<(Severity, &str)> {
    let start = text.find(|c: char| c.is_ascii_alphabetic() || c == '`')?;
    if let Some(quoted) = text[start..].strip_prefix('`') {
        return rated_in_backticks(quoted);
    }
    let word = words::split(&text[start..]).next()?;
    let rest = text[start..].strip_prefix(word)?;
    let severity = if rest.starts_with(']') {
        words::any_rating(word)
    } else {
        words::rating(word)
    }?;
    // "High / security: title" has a category, and "High / medium: title" no one rating.
    let is_range = rest.starts_with(" / ")
        && words::split(rest)
            .next()
            .and_then(words::any_rating)
            .is_some();
    let gap =
        pattern!(r"^(?i:[ -](severity|priority|risk))?(\]|\)|:| +[—–|/·-] | *\([^)]*\)[:—– -])")
            .find(rest)
            .filter(|_| !is_range);
    let is_shouted = !word.contains(char::is_lowercase) && rest.starts_with(' ');
    let is_count = text[..start]
        .trim_end()
        .ends_with(|c: char| c.is_ascii_digit())
        && !text[..start].contains('.');
    if is_count || (gap.is_none() && !is_shouted) {
        return None;
    }
    let rest = &rest[gap.map_or(0, |gap| gap.end())..];
    let is_set_off = is_shouted && gap.is_some_and(|gap| gap.as_str() == " — ");
    // "HIGH (would block): title" has an aside, and "HIGH — (x) is null" only a title.
    let aside = pattern!(r"^ *\([^)]*\)").find(rest).filter(|_| !is_set_off);
    let title =
        rest[aside.map_or(0, |aside| aside.end())..].trim_start_matches([' ', ':', '—', '–', '-']);
    (is_set_off || title.contains(char::is_alphabetic)).then_some((severity, title))
}

/// "`HIGH`: title" or "`[P1]` title", after the first backtick. In "`HIGH` is too small" it is a constant's name.
fn rated_in_backticks(text: &str) -> Option<(Severity, &str)> {
    let (tag, rest) = text.split_once('`')?;
    let severity = words::rating(tag.trim_matches(['[', ']']))?;
    let is_set_off = tag.starts_with('[') || rest.trim_start().starts_with([':', '—', '–']);
    let title = rest.trim_start_matches([' ', ':', '—', '–']);
    (is_set_off && !title.is_empty()).then_some((severity, title))
}

/// "Warning: title", in a word that rates only where a rating is expected.
pub fn rated_loosely(text: &str) -> Option<(Severity, &str)> {
    let (word, title) = words::unmarked(text).split_once(':')?;
    let severity = words::any_rating(word).filter(|_| !word.ends_with('s'))?;
    Some((severity, title.trim_start()))
}

/// "F-1, critical: title" or "[SEC-2] HIGH — title".
pub fn rated_after_label(text: &str) -> Option<(Severity, &str)> {
    let line = words::unmarked(text.lines().next()?);
    // Most lines have no rating, which spares compiling the pattern.
    words::split(line).take(5).find_map(words::any_rating)?;
    let label =
        pattern!(r"^(?:[A-Z]+[A-Z0-9-]*[0-9]|(?i:finding|issue|bug) #?[0-9.]+)[ .,:|\]—–-]+")
            .find(line)?;
    rated(&line[label.end()..])
}

/// A severity anywhere that a title may carry one: first, after its label, in its label, in brackets or last.
pub fn tagged(title: &str) -> Option<Severity> {
    let title = title.lines().next()?;
    // Most titles have no rating, which spares compiling the patterns.
    words::split(title).find_map(words::any_rating)?;
    if let Some((severity, _)) = rated(title).or_else(|| rated_after_label(title)) {
        return Some(severity);
    }
    let tag = pattern!(concat!(
        r"^[^A-Za-z]*([A-Z]{3,8}|P[0-4])-[0-9]+|[(\[](?i:severity: *)?([A-Za-z]+[0-4]?)(?:(?i: severity| priority| risk)| SECURITY| BUG)?[)\],/]|",
        r"(?i:severity): *([A-Za-z]+[0-4]?)|(?:[—–|]| - )[^A-Za-z0-9]*([A-Za-z]+[0-4]?)(?i: severity| priority)?(?: \([^)]*\))?[^A-Za-z0-9]*$",
    ));
    let is_other_scale =
        |before: &str| terms::ends(before.trim_end_matches([':', ' ']), words::OTHER_SCALES);
    let found = tag
        .captures_iter(title)
        .filter(|found| !is_other_scale(&title[..found.get_match().start()]))
        .filter(|found| {
            !is_range(
                found.get_match().as_str(),
                &title[found.get_match().end()..],
            )
        });
    found
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .find_map(|word| {
            // "(Important)" rates what is plainly a finding, and stresses anything else.
            words::rating(word.as_str()).or_else(|| {
                words::any_rating(word.as_str())
                    .filter(|_| is_numbered(title) && word.as_str().starts_with(char::is_uppercase))
            })
        })
}

/// "(P1/P2)" leaves the rating open, where "(HIGH/security)" does not.
fn is_range(tag: &str, after: &str) -> bool {
    let rating = |text| words::split(text).find_map(words::rating);
    let second = words::split(after).next().and_then(words::rating);
    let is_code = |text: &str| words::split(text).next().is_some_and(words::is_code);
    // "(P1/High)" says one thing twice.
    tag.ends_with('/')
        && second.is_some()
        && second != rating(tag)
        && is_code(tag) == is_code(after)
}

/// "1.2 Title", "Finding 3: title" or "SEC-01 title".
pub fn is_numbered(title: &str) -> bool {
    pattern!(
        r"^([0-9]+[.)]|[A-Z]+[A-Z-]*[0-9]+(-[0-9]+)?($|[ .:\]])|(?i:finding|issue|bug) #?[0-9])"
    )
    .is_match(words::unmarked(title))
}

/// "HIGH: 3" or "Low (informational): 11 findings about logging".
pub fn is_count(text: &str) -> bool {
    pattern!(
        r"(?i)^[^:\n]{1,40}: *[0-9]+( *$| *[^a-z0-9. ]|\.( |$)| (findings?|items?|issues?)(?-u:\b))"
    )
    .is_match(text.lines().next().unwrap_or_default())
        && words::cited(text).is_none()
}

/// The value after `Name:` or `Name —` at the start of a line.
pub fn field_in<'a>(line: &'a str, names: &[&str]) -> Option<&'a str> {
    let rest = names
        .iter()
        .find_map(|name| text::strip_prefix_ignoring_case(line, name))?;
    // "Location-based access" is a title.
    if rest
        .strip_prefix('-')
        .is_some_and(|word| word.starts_with(char::is_alphabetic))
    {
        return None;
    }
    let rest = ["(s)", ":line", "s"]
        .iter()
        .find_map(|end| rest.strip_prefix(end))
        .unwrap_or(rest)
        .trim_start();
    rest.starts_with([':', '—', '–', '-', '`'])
        .then(|| rest.trim_start_matches([':', '—', '–', '-', ' ']))
}

pub fn field<'a>(blocks: &'a [Block], names: &[&str]) -> Option<&'a str> {
    let mut parts = blocks.iter().flat_map(Block::parts);
    parts
        .find_map(|part| field_in(part.trim_start(), names))
        .or_else(|| field_in_table(blocks, names))
}

/// Some reports give a finding's fields as a table of two columns.
fn field_in_table<'a>(blocks: &'a [Block], names: &[&str]) -> Option<&'a str> {
    let tables = blocks
        .iter()
        .filter_map(Block::table)
        .filter(|table| table.header.len() == 2);
    let mut rows = tables.flat_map(|table| &table.rows);
    let row = rows.find(|row| {
        names
            .iter()
            .any(|name| row.cell(Some(0)).eq_ignore_ascii_case(name))
    })?;
    Some(row.cell(Some(1)))
}

/// The title of a finding that is written as nothing but fields, from "ID:" or "Title:" on.
pub fn title_field(block: &Block) -> Option<&str> {
    field_in(block.prose()?, &["id", "title"])?;
    field(std::slice::from_ref(block), &["title"])
}

/// Whether it is rated by a field of its own or by its reviewers.
pub fn is_rated_within(bullet: &Block) -> bool {
    let blocks = std::slice::from_ref(bullet);
    // A bullet that opens with "Codex: HIGH" is that reviewer's view of the whole.
    let has_title = || !bullet.parts().next().is_some_and(speaks_of_reviewers);
    stated_severity(blocks).is_some() || (agreed_severity(blocks).is_some() && has_title())
}

pub fn stated_severity(blocks: &[Block]) -> Option<Severity> {
    let other = || {
        field(blocks, &["priority", "risk level"])
            .map(words::severity)
            .filter(|severity| *severity != Severity::Unrated)
    };
    field(blocks, &["severity"])
        .map(words::severity)
        .or_else(other)
}

/// What the reviewers call it, if they agree: "Codex [HIGH]: …" or "style-reviewer: P1".
fn agreed_severity(blocks: &[Block]) -> Option<Severity> {
    let lines = blocks.iter().flat_map(Block::parts);
    let mut ratings = lines.filter_map(|line| {
        let (label, value) = line.split_once(':')?;
        let (name, tag) = label.split_once(['[', '(']).unwrap_or((label, value));
        let name = name.trim();
        let word = words::split(tag).next()?;
        let is_set_off = tag
            .trim_start()
            .strip_prefix(word)?
            .chars()
            .next()
            .is_none_or(|c| "]),.".contains(c));
        words::rating(word)
            .filter(|_| is_set_off && (terms::is(name, MODELS) || unit::is_full_name(name)))
    });
    let first = ratings.next()?;
    ratings.all(|other| other == first).then_some(first)
}

/// How the report numbers a finding: the "2" of "Finding 2: title", or the "F2" of "[F2] title".
pub fn number_of(title: &str) -> Option<String> {
    let title = words::unmarked(title);
    let title = terms::strip(title, &["finding", "issue", "bug"])
        .filter(|rest| rest.starts_with(' '))
        .map_or(title, words::unmarked);
    let first = title
        .split([' ', ':', ']', ')'])
        .next()?
        .trim_end_matches('.');
    let is_number = first.ends_with(|c: char| c.is_ascii_digit()) && words::rating(first).is_none();
    is_number.then(|| first.into())
}

/// A file named in backticks; `with_line` passes over a bare file name, which may be only a mention.
pub fn quoted_location(text: &str, with_line: bool) -> Option<Location> {
    let quoted = text.split('`').skip(1).step_by(2);
    quoted
        .filter_map(Location::parse)
        .find(|location| location.line.is_some() || !with_line)
}

/// The finding that a heading with its section, or a bullet, describes.
pub fn described(outline: &Outline<'_>, index: usize) -> Mention {
    let block = &outline.blocks[index];
    let (form, body, following) = if block.level().is_some() {
        let section = outline.section(index);
        (MentionForm::Heading, section, section.len())
    } else {
        (MentionForm::Bullet, std::slice::from_ref(block), 0)
    };
    let text = block
        .text
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(". ")
        .unwrap_or(&block.text);
    let text = title_field(block).unwrap_or(text);
    let (severity, title) = match rated(text) {
        Some(rated) => rated,
        None => (
            stated_severity(body)
                .filter(|stated| *stated != Severity::Unrated)
                .or_else(|| tagged(text))
                .or_else(|| tagged(&block.text))
                .or_else(|| agreed_severity(body))
                .unwrap_or(Severity::Unrated),
            text,
        ),
    };
    let location = field(body, &PLACE_FIELDS[..2])
        .and_then(Location::first_in)
        .or_else(|| quoted_location(text, true))
        .or_else(|| {
            body.iter()
                .filter_map(Block::prose)
                .take(2)
                .find_map(|prose| quoted_location(prose, false))
        });
    let mut finding = Finding {
        units: field(body, &["source", "reviewer"])
            .map(sources)
            .unwrap_or_default(),
        disposition: field(body, &["disposition"]).and_then(Disposition::of),
        location,
        detail: Some(outline.span(index, following)),
        ..Finding::new(&text::shorten(title, 300), severity, block.offset)
    };
    if finding.label.is_none() {
        finding.label = label_of(text).map(String::from);
    }
    let mut standing = field(body, &["status", "resolution"]).and_then(FindingStanding::of);
    if field(body, &["fixed", "fixed in"]).is_some_and(Anchors::is_commit) {
        standing = standing.or(Some(FindingStanding::Resolved));
    }
    if finding.disposition.is_none() {
        standing = standing
            .or_else(|| FindingStanding::marked_on(text.lines().next().unwrap_or_default()))
            .or_else(|| FindingStanding::marked_on(title.lines().next().unwrap_or_default()));
    }
    Mention {
        finding,
        form,
        standing,
        number: number_of(&block.text).filter(|_| form == MentionForm::Heading),
        blocks: index..index + 1 + following,
    }
}

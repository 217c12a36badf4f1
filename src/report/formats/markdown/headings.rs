//! Whether a heading is one finding, or only stands over some.

use super::block::{Block, Shape};
use super::entry::{self, FIELDS, PLACE_FIELDS};
use super::mention::FindingStanding;
use super::outline::{DEEPEST_HEADING, Outline};
use super::rows::FindingColumns;
use super::surroundings::Surroundings;
use super::topic::{self, Topic};
use super::words;
use crate::report::model::{Disposition, Severity, label_of};
use crate::report::unit;
use crate::text::{pattern, terms};

pub struct Headings<'a> {
    outline: &'a Outline<'a>,
    /// For each block that is a heading.
    topics: Vec<Option<Topic>>,
    pub has_severity_groups: bool,
    /// The index of the document's own title.
    pub title: Option<usize>,
}

impl<'a> Headings<'a> {
    pub fn of(outline: &'a Outline<'a>) -> Self {
        let blocks = outline.blocks.iter();
        let topics: Vec<_> = blocks
            .map(|block| block.level().map(|_| Topic::of(&block.text)))
            .collect();
        let has_severity_groups = topics
            .iter()
            .any(|topic| matches!(topic, Some(Topic::Severity(_))));
        let first = topics.iter().position(Option::is_some);
        // "## Review findings" is a title if it stands over everything, the list of findings included.
        let is_over_list = |index: usize| {
            index + 1 + outline.section(index).len() == topics.len()
                && topics[index] == Some(Topic::Findings)
                && topics[index + 1..].contains(&Some(Topic::Findings))
        };
        Self {
            title: first
                .filter(|&index| outline.blocks[index].level() == Some(1) || is_over_list(index)),
            outline,
            topics,
            has_severity_groups,
        }
    }

    pub fn topic(&self, index: usize) -> Topic {
        self.topics[index].unwrap_or(Topic::Unknown)
    }

    pub fn heads_open_group(&self, index: usize) -> bool {
        matches!(
            self.topics[index],
            Some(Topic::Disposition(_) | Topic::Severity(_))
        )
    }

    /// Among these siblings, the last heading for severe findings, if there is one for each kind of them.
    /// A section that follows it is then not one of those under another name.
    pub fn end_of_severe_groups(&self, siblings: &[usize]) -> Option<usize> {
        let last = |topic| {
            siblings
                .iter()
                .copied()
                .rfind(|&index| self.topic(index) == topic)
        };
        let ranks =
            last(Topic::Severity(Severity::Critical)).zip(last(Topic::Severity(Severity::High)));
        ranks
            .map(|(critical, high)| critical.max(high))
            .max(last(Topic::Disposition(Disposition::Blocks)))
    }

    pub fn is_finding(&self, index: usize, around: Surroundings) -> bool {
        let (heading, topic) = (&self.outline.blocks[index], self.topic(index));
        if heading.level() == Some(1)
            || self.holds_findings(index)
            || (around.is_group && self.opens_with_rows(index))
            || is_list_of_fixes(&heading.text)
        {
            return false;
        }
        let has_fields = self.has_fields(index);
        let is_numbered = entry::is_numbered(&heading.text);
        if topic == Topic::Resolved && self.only_begins_as_settled(index, around) {
            return true;
        }
        if topic.is_group() || topic == Topic::Incomplete {
            return has_fields
                && entry::rated(&heading.text).is_some()
                && self.opens_with_place(index);
        }
        if entry::tagged(&heading.text).is_some() || blocking_unit(&heading.text).is_some() {
            return true;
        }
        if around.is_among_findings && FindingStanding::marked_on(&heading.text).is_some() {
            return true;
        }
        match topic {
            Topic::Unknown if !has_fields && !is_numbered && self.is_category(index) => false,
            Topic::Unknown => {
                has_fields
                    || around.is_group
                    || (is_numbered && around.is_among_findings && heading.level() > Some(2))
            }
            Topic::Recap if terms::starts(&heading.text, &["suggested", "recommended"]) => {
                has_fields
            }
            _ if around.is_group => {
                is_numbered || has_fields || words::split(&heading.text).count() > 3
            }
            _ => has_fields && (is_numbered || heading.level() > Some(2)),
        }
    }

    /// "False positives in the filter lock people out" is rated, and lists nothing that was settled.
    fn only_begins_as_settled(&self, index: usize, around: Surroundings) -> bool {
        let section = self.outline.section(index);
        let own = &section[..section.iter().take_while(|block| !block.is_item()).count()];
        let is_prose = !section.is_empty()
            && section.iter().all(|block| {
                matches!(block.shape, Shape::Paragraph | Shape::Verbatim)
                    && !words::says_none(&block.text)
            });
        let heading = &self.outline.blocks[index].text;
        words::split(heading).count() > 5
            && (entry::stated_severity(own).is_some() || (around.would_block() && is_prose))
    }

    /// Whether its own text, and not some item that it lists, has a severity or a place.
    fn has_fields(&self, index: usize) -> bool {
        let body = self.outline.body(index);
        let is_field =
            |line: &str| entry::field_in(line, &["severity", "location", "file"]).is_some();
        let own = body.iter().take_while(|block| {
            !block.is_item() || is_field(&block.text) || is_labelled(&block.text)
        });
        let own = &body[..own.count()];
        entry::stated_severity(own).is_some()
            || entry::field(own, &PLACE_FIELDS)
                .is_some_and(|place| place == "n/a" || place.contains(['.', '/']))
    }

    /// "Backend", with nothing under it but a list. A longer name needs an id on each entry.
    fn is_category(&self, index: usize) -> bool {
        let body = self.outline.body(index);
        let has_ids = || body.iter().all(|block| label_of(&block.text).is_some());
        (words::split(&self.outline.blocks[index].text).count() <= 2 || has_ids())
            && !body.is_empty()
            && body
                .iter()
                .all(|block| block.is_item() && entry::field_in(&block.text, &FIELDS).is_none())
    }

    /// The name of an area, over a table of the findings in it.
    fn opens_with_rows(&self, index: usize) -> bool {
        let first = self.outline.body(index).first().and_then(Block::table);
        first.is_some_and(|table| {
            table.column(&["#", "id"]) == Some(0) && FindingColumns::of(table, true).is_some()
        })
    }

    /// "HIGH — raised by both", with nothing under it but a list of entries.
    fn rates_list(&self, index: usize) -> bool {
        let (heading, section) = (
            &self.outline.blocks[index].text,
            self.outline.section(index),
        );
        let opens_with_rating = words::split(heading).next().and_then(words::rating);
        (section.len() > 1 || topic::says_all_resolved(heading))
            && !section.is_empty()
            && section.iter().all(|block| self.is_entry(block))
            && (!entry::is_numbered(heading) || opens_with_rating.is_some())
            && entry::rated(heading).is_some()
    }

    /// An item with a number, an id or a title in bold, as against a field or a remark.
    fn is_entry(&self, block: &Block) -> bool {
        let line = self.outline.source[block.offset..].lines().next();
        let line = line.unwrap_or_default();
        let has_title = || {
            let bold = pattern!(r"^[-*+] +(?:\[[ xX]\] )?\*\*(.*?[^:])\*\*($|[^:])").captures(line);
            bold.is_some_and(|bold| words::split(&bold[1]).count() > 3)
        };
        block.is_item()
            && (line.starts_with(|c: char| c.is_ascii_digit())
                || label_of(&block.text).is_some()
                || has_title())
            && entry::field_in(&block.text, &FIELDS).is_none()
    }

    fn opens_with_place(&self, index: usize) -> bool {
        let first = self.outline.body(index).first();
        first.is_some_and(|block| entry::field_in(&block.text, &PLACE_FIELDS).is_some())
    }

    /// Whether several findings are set out under it, so that to take it for one would lose them.
    fn holds_findings(&self, index: usize) -> bool {
        let section = self.outline.section(index);
        if section.iter().all(Block::is_item) && self.opens_with_place(index) {
            return false;
        }
        if self.rates_list(index) {
            return true;
        }
        let is_described = self.has_fields(index);
        let is_inner_finding = |(inner, block): (usize, &Block)| match block.level() {
            Some(level) => {
                (level <= DEEPEST_HEADING && !is_described && entry::is_numbered(&block.text))
                    || (!is_described && self.heads_open_group(inner))
                    || entry::tagged(&block.text).is_some()
                    || entry::stated_severity(self.outline.body(inner)).is_some()
            }
            None if is_described => false,
            None => block.table().is_some_and(|table| {
                table.column(&["sev"]).is_some() && FindingColumns::of(table, false).is_some()
            }),
        };
        let severities = section
            .iter()
            .filter(|block| entry::field(std::slice::from_ref(block), &["severity"]).is_some());
        (index + 1..).zip(section).any(is_inner_finding) || severities.count() > 1
    }
}

/// "CRITICAL fixes" stands over work, done or to do.
pub fn is_list_of_fixes(heading: &str) -> bool {
    entry::rated(heading)
        .is_some_and(|(_, title)| terms::is(title.trim_end_matches(':'), &["fixes"]))
}

/// "Confidence: 90", as against an item in a list of findings.
fn is_labelled(text: &str) -> bool {
    pattern!(r"^[A-Za-z][A-Za-z /]{1,30}:[^\n]*$").is_match(text)
}

/// The unit in "dependency BLOCK — six licences are not approved".
pub fn blocking_unit(heading: &str) -> Option<&'static str> {
    unit::standard(heading.split_once(" BLOCK ")?.0)
}

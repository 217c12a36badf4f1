//! A walk through the report's sections, to collect every mention of a finding.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use super::block::{Block, Shape};
use super::colours::{self, ColourKey};
use super::headings::{Headings, blocking_unit, is_list_of_fixes};
use super::mention::{FindingStanding, Mention, MentionForm, MentionRole, PlacedMention};
use super::nested;
use super::outline::Outline;
use super::reading::{BlockClaim, Reading, Suspicion};
use super::rows::{self, FindingColumns};
use super::surroundings::Surroundings;
use super::topic::{self, Topic};
use super::words;
use super::{clean, entry, inside};
use crate::report::model::{Disposition, ReportKind, Severity};
use crate::text::pattern;

pub fn mentions(reading: &mut Reading<'_>) -> Vec<PlacedMention> {
    let outline = reading.outline;
    let headings = Headings::of(outline);
    let mut walk = FindingWalk {
        reading,
        outline,
        headings,
        colours: OnceCell::new(),
        found: Vec::new(),
    };
    walk.section(0..outline.blocks.len(), Surroundings::default());
    // Some agents print their whole list twice.
    let mut printed = HashSet::new();
    walk.found.retain(|placed| {
        let Mention { finding, form, .. } = &placed.mention;
        let line = outline.source[finding.offset..]
            .lines()
            .next()
            .unwrap_or_default();
        *form != MentionForm::Bullet
            || words::cited(line).is_none()
            || printed.insert((line, finding.severity, placed.section, placed.role))
    });
    walk.found
}

struct FindingWalk<'r, 'a> {
    reading: &'r mut Reading<'a>,
    outline: &'a Outline<'a>,
    headings: Headings<'a>,
    colours: OnceCell<ColourKey>,
    found: Vec<PlacedMention>,
}

impl FindingWalk<'_, '_> {
    fn section(&mut self, blocks: Range<usize>, around: Surroundings) {
        let outline = self.outline;
        let first_heading = blocks
            .clone()
            .find(|&index| outline.blocks[index].level().is_some())
            .unwrap_or(blocks.end);
        let body = blocks.start..first_heading;
        let mut headings = Vec::new();
        let mut index = first_heading;
        while index < blocks.end {
            headings.push(index);
            index += 1 + outline.section(index).len();
        }

        let before = self.found.len();
        let labelled = around.under_labels(&outline.blocks[body.clone()]);
        for index in body.clone() {
            self.table(index, labelled[index - body.start]);
        }
        let bullets_are_the_list = around.is_group
            && self.found.len() == before
            && !headings
                .iter()
                .any(|&heading| self.headings.is_finding(heading, around));
        let before_prose = self.found.len();
        let expects_ratings = around.is_among_findings
            || outline.blocks[body.clone()]
                .iter()
                .any(|block| block.is_item() && entry::rated(&block.text).is_some());
        for index in body.clone() {
            self.prose(
                index,
                labelled[index - body.start],
                bullets_are_the_list,
                expects_ratings,
            );
        }
        if self.found[before_prose..].iter().any(|found| {
            found.mention.form == MentionForm::Bullet && found.role != MentionRole::Recap
        }) {
            self.suspect_other_bullets(body.clone());
        }
        let is_grouped = headings
            .iter()
            .any(|&heading| self.headings.heads_open_group(heading));
        // A checkpoint has set sections, so any other is suspect wherever it stands.
        let end_of_severe = self
            .headings
            .end_of_severe_groups(&headings)
            .filter(|_| self.reading.report.kind != ReportKind::Checkpoint);
        let opening = outline.blocks[body.clone()].first().and_then(Block::prose);
        let below = if around.is_group && opening.is_some_and(words::is_placeholder) {
            around.after_none()
        } else {
            around
        };
        for &heading in &headings {
            let may_be_group = is_grouped && end_of_severe.is_none_or(|end| heading < end);
            self.heading(heading, below, is_grouped, may_be_group);
        }
        let has_members = self.found[before..]
            .iter()
            .any(|found| found.role != MentionRole::Candidate);
        self.leftovers(body, around, has_members);
    }

    fn heading(
        &mut self,
        index: usize,
        around: Surroundings,
        is_beside_groups: bool,
        may_be_group: bool,
    ) {
        if self.headings.is_finding(index, around) {
            return self.add(entry::described(self.outline, index), around);
        }
        let (heading, section) = (&self.outline.blocks[index], self.outline.section(index));
        let is_title = self.headings.title == Some(index);
        let topic = match (self.headings.topic(index), entry::tagged(&heading.text)) {
            (topic, _) if is_title && !topic.is_group() => Topic::Unknown,
            _ if is_list_of_fixes(&heading.text) => Topic::Recap,
            (topic, Some(severity)) if !topic.is_group() && !is_title => Topic::Severity(severity),
            (topic, _) => topic,
        };
        let mut inside = around.under(index, &heading.text, topic);
        if !is_title && topic::is_marked_fixed(&heading.text) {
            inside.standing = FindingStanding::Resolved;
        }
        // A section that stands beside BLOCKS or CRITICAL may be one more of their kind, under a name that is not known.
        inside.is_among_findings |= may_be_group && topic == Topic::Unknown;
        // The concerns in a closing summary repeat what came before it.
        inside.is_recap |= around.is_recap && self.found.iter().any(PlacedMention::is_in_full);
        inside.is_detail |= topic == Topic::Findings
            && self
                .found
                .first()
                .is_some_and(|found| found.role == MentionRole::Listed)
            && !is_beside_groups;
        if topic.is_group() {
            self.reading.claim(index..index + 1, BlockClaim::Whole);
            self.reading.says_clean |= inside.would_block() && topic::says_none(&heading.text);
        } else if is_beside_groups {
            let lists = (index + 1..).zip(section).filter(|(_, block)| {
                around.is_among_findings || !matches!(block.shape, Shape::Paragraph)
            });
            self.reading
                .suspects
                .extend(lists.map(|(index, _)| (index, Suspicion::IfNotSaidClean)));
        }
        if topic == Topic::Legend && explains_ratings(self.outline.body(index)) {
            let body = self.outline.body(index).len();
            return self
                .reading
                .claim(index..index + 1 + body, BlockClaim::Whole);
        }

        let before = self.found.len();
        self.section(index + 1..index + 1 + section.len(), inside);
        let listed = self.found.len() - before;
        if topic.is_group() {
            self.check_count(heading, listed);
        } else if !is_beside_groups && !around.is_group && topic::is_praise(&heading.text) {
            // Praise names places too, and hides no finding by that alone.
            let body = self.outline.body(index).len();
            self.reading
                .claim(index + 1..index + 1 + body, BlockClaim::Part);
        } else if listed == 0 && heading.level() > Some(2) && !matches!(topic, Topic::Unit(_)) {
            self.place(
                entry::described(self.outline, index),
                around,
                MentionRole::Candidate,
            );
        }
    }

    /// A bullet in a list of rated findings may be one more, with a rating that is not known.
    fn suspect_other_bullets(&mut self, body: Range<usize>) {
        for index in body {
            let block = &self.outline.blocks[index];
            let says_nothing = words::says_none(&block.text)
                || entry::is_count(&block.text)
                || entry::rated(&block.text).is_some();
            if block.is_item() && !says_nothing {
                self.reading
                    .suspects
                    .push((index, Suspicion::IfNothingBlocks));
            }
        }
    }

    /// "HIGH (5)" should have five under it.
    fn check_count(&mut self, heading: &Block, listed: usize) {
        let in_brackets = pattern!(&["("], r"\(([0-9]+)( findings?| issues?| items?)?(\)| —)")
            .captures(&heading.text)
            .and_then(|stated| stated[1].parse::<usize>().ok());
        let after_colon = || heading.text.rsplit_once(": ")?.1.parse().ok();
        if in_brackets
            .or_else(after_colon)
            .is_some_and(|stated| stated != listed)
        {
            self.reading.doubt_passage(
                heading.offset,
                &format!("{listed} read under a heading that counts otherwise"),
                &heading.text,
            );
        }
    }

    fn table(&mut self, index: usize, around: Surroundings) {
        let Some(table) = self.outline.blocks[index]
            .table()
            .filter(|_| self.reading.claim_on(index) == BlockClaim::Nothing)
        else {
            return;
        };
        // The order in which to mend findings rates none of them.
        let blocks = |found: &PlacedMention| found.is_in_full() && found.mention.finding.blocks();
        if around.is_recap && rows::is_plan(table) && self.found.iter().any(blocks) {
            return;
        }
        let Some(columns) = FindingColumns::of(table, around.is_group) else {
            return;
        };
        self.reading.claim(index..index + 1, BlockClaim::Whole);
        for row in &table.rows {
            let Some(mut mention) = columns.mention(row, index) else {
                continue;
            };
            if columns.is_disputed(table, row) {
                self.reading.doubt_passage(
                    row.offset,
                    "a finding is graver in another column",
                    &mention.finding.title,
                );
            }
            // Words of its own for how severe it is, known or not, override the heading's.
            let rating = columns.rating(row);
            let around = Surroundings {
                severity: self
                    .severity_by_colour(rating)
                    .or(around.severity)
                    .filter(|_| !rating.contains(char::is_alphanumeric)),
                ..around
            };
            if around.disposition.or(mention.finding.disposition).is_none() {
                mention.standing = mention
                    .standing
                    .or_else(|| FindingStanding::marked_on(&mention.finding.title));
            }
            if mention.standing.is_none() && mention.finding.blocks() && columns.says_accepted(row)
            {
                self.reading.doubt_passage(
                    row.offset,
                    "a finding is accepted, with a reservation",
                    &mention.finding.title,
                );
            }
            self.add(mention, around);
        }
    }

    fn prose(
        &mut self,
        index: usize,
        mut around: Surroundings,
        bullets_are_the_list: bool,
        expects_ratings: bool,
    ) {
        let block = &self.outline.blocks[index];
        let Some(text) = block
            .prose()
            .filter(|_| self.reading.claim_on(index) == BlockClaim::Nothing)
        else {
            return;
        };
        let is_field = entry::field_in(text, &entry::FIELDS).is_some();
        if is_field
            || words::is_placeholder(text)
            || words::says_none(text)
            || self.opens_with_id(text)
        {
            return;
        }
        if let Some(members) = nested::mentions(self.outline, index) {
            self.reading.claim(index..index + 1, BlockClaim::Whole);
            for member in members {
                self.add(member, around);
            }
            return;
        }
        let mut rated_as = None;
        if !(block.is_item() && bullets_are_the_list) {
            let loose = entry::rated_loosely(text).filter(|_| block.is_item() && expects_ratings);
            let rating = entry::rated(text)
                .or_else(|| entry::rated_after_label(text))
                .or(loose);
            let is_rated = match rating {
                Some((_, title)) => !words::is_placeholder(title) && !words::says_none(title),
                None if block.is_item() => {
                    entry::tagged(text).is_some() || entry::is_rated_within(block)
                }
                None => {
                    (entry::is_numbered(text) || entry::title_field(block).is_some())
                        && entry::is_rated_within(block)
                }
            };
            if !is_rated || entry::is_count(text) {
                return;
            }
            rated_as = loose.map(|(severity, _)| severity);
            // Beside sections by severity, a line that starts with one and names no place is a summary of them.
            around.is_recap |= self.headings.has_severity_groups
                && !around.is_group
                && !around.is_among_findings
                && words::cited(text).is_none();
        }
        around.severity = rated_as.or(around.severity);
        self.add(entry::described(self.outline, index), around);
    }

    /// Where the performance reviewer's findings are P1 and P2, those rate nothing.
    fn opens_with_id(&self, text: &str) -> bool {
        let first = words::split(text).next();
        let is_code =
            first.is_some_and(|word| words::is_code(word) && words::rating(word).is_some());
        is_code
            && self.found.iter().any(|found| {
                found.mention.form == MentionForm::Row
                    && found.mention.finding.label.as_deref() == first
                    && found.mention.finding.severity != Severity::Unrated
            })
    }

    fn severity_by_colour(&self, text: &str) -> Option<Severity> {
        let mark = colours::mark_on(text)?;
        let key = || ColourKey::of(self.outline.source);
        self.colours.get_or_init(key).severity_of(mark)
    }

    fn add(&mut self, mut mention: Mention, around: Surroundings) {
        self.reading
            .claim(mention.blocks.clone(), BlockClaim::Whole);
        let finding = &mut mention.finding;
        if let Some(name) =
            blocking_unit(&finding.title).filter(|_| mention.form == MentionForm::Heading)
        {
            (finding.units, finding.disposition) = (vec![name.into()], Some(Disposition::Blocks));
        }
        if finding.severity == Severity::Unrated {
            let text = &self.outline.blocks[mention.blocks.start].text;
            let given = around.severity.or_else(|| self.severity_by_colour(text));
            finding.severity = given.unwrap_or(Severity::Unrated);
        }
        if finding.severity == Severity::Unrated && around.is_critical_or_high {
            finding.severity = Severity::High;
            self.reading.doubt_passage(
                finding.offset,
                "a finding is counted as high, and may be critical",
                &finding.title,
            );
        }
        finding.disposition = around.disposition.or(finding.disposition);
        // What is put off or undone is still open, whichever list it is in.
        if around.standing == FindingStanding::Resolved
            && pattern!(r"(?i)(—|–| -|\() *(deferred|reopened|regressed|(fix (was )?)?reverted)")
                .is_match(&finding.title)
        {
            mention.standing = Some(FindingStanding::Open);
        }
        if mention.finding.detail.is_some() {
            inside::check_nothing_is_swallowed(self.reading, &mention);
            if around.standing == FindingStanding::Open {
                inside::check_it_is_no_area(self.reading, &mention);
                inside::check_no_fix_is_told(self.reading, &mention);
                inside::check_it_was_not_raised(self.reading, &mention);
            }
        }
        let role = if around.is_recap {
            MentionRole::Recap
        } else if around.disposition.is_some() {
            MentionRole::Listed
        } else {
            MentionRole::Described
        };
        self.place(mention, around, role);
    }

    fn place(&mut self, mut mention: Mention, around: Surroundings, role: MentionRole) {
        if mention.finding.units.is_empty() {
            mention.finding.units.extend(around.unit.map(String::from));
        }
        let list = if mention.form == MentionForm::Row {
            mention.blocks.start
        } else {
            around.heading
        };
        self.found.push(PlacedMention {
            mention,
            role,
            section: around.standing,
            list,
        });
    }

    /// What stands where findings belong, and was not read as any.
    fn leftovers(&mut self, body: Range<usize>, around: Surroundings, has_members: bool) {
        let expects_findings = around.is_group || around.is_among_findings;
        if !expects_findings
            || around.standing != FindingStanding::Open
            || (around.is_background && !around.would_block())
        {
            return;
        }
        if body.is_empty() && around.disposition.is_some() {
            self.reading.says_clean = true;
        }
        for index in body {
            let block = &self.outline.blocks[index];
            if block.table().is_none()
                && (words::says_none(&block.text) || words::is_placeholder(&block.text))
            {
                self.reading.says_clean |= around.would_block() || !around.is_group;
                self.reading.claim(index..index + 1, BlockClaim::Part);
            } else if block.prose().is_some_and(clean::says_nothing_is_open) {
                self.reading.claim(index..index + 1, BlockClaim::Part);
            } else if self.reading.claim_on(index) == BlockClaim::Whole {
                self.reading.says_clean |= around.would_block();
            } else if let Some(suspicion) = around.suspicion_of(block, has_members) {
                self.reading.suspects.push((index, suspicion));
            }
        }
    }
}

fn explains_ratings(blocks: &[Block]) -> bool {
    let mut ratings = HashSet::new();
    for (text, _) in blocks.iter().flat_map(Block::passages) {
        ratings.extend(words::split(&text).filter_map(words::any_rating));
    }
    ratings.len() > 2
}

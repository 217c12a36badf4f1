//! What the headings above a block say about it.

use super::block::{Block, Shape, Table};
use super::entry::{self, PLACE_FIELDS};
use super::mention::FindingStanding;
use super::reading::Suspicion;
use super::topic::{self, Topic};
use super::words;
use crate::report::model::{Disposition, Severity};

#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    /// The index of the nearest heading.
    pub heading: usize,
    pub severity: Option<Severity>,
    /// The heading names both, and leaves it open which of them a finding is.
    pub is_critical_or_high: bool,
    pub disposition: Option<Disposition>,
    pub standing: FindingStanding,
    pub unit: Option<&'static str>,
    /// Whatever is listed here is a finding.
    pub is_group: bool,
    pub is_among_findings: bool,
    /// It is the full account of what is already listed under dispositions.
    pub is_detail: bool,
    pub is_recap: bool,
    pub is_background: bool,
}

impl Surroundings {
    pub fn under(mut self, heading: usize, text: &str, topic: Topic) -> Self {
        self.heading = heading;
        self.is_background = false;
        match topic {
            Topic::Disposition(disposition) => {
                (self.disposition, self.standing) = (Some(disposition), FindingStanding::Open);
                self.severity = topic::severity_in_aside(text).or(self.severity);
            }
            Topic::Severity(severity) => self.severity = Some(severity),
            Topic::Triage => self.standing = FindingStanding::Triage,
            Topic::Resolved => self.standing = FindingStanding::Resolved,
            Topic::Findings => {
                (self.is_among_findings, self.is_recap) = (true, false);
                self.is_critical_or_high = topic::names_critical_and_high(text);
            }
            Topic::Recap => (self.is_recap, self.is_among_findings) = (true, false),
            Topic::Background | Topic::Legend | Topic::Incomplete => {
                (self.is_background, self.is_among_findings) = (true, false)
            }
            Topic::Unit(name) => self.unit = Some(name),
            Topic::Unknown => {}
        }
        if topic::says_still_open(text) && self.standing == FindingStanding::Resolved {
            self.standing = FindingStanding::Open;
        }
        if topic.is_group() && topic::says_all_resolved(text) {
            self.standing = FindingStanding::Resolved;
        }
        self.is_group |= topic.is_group();
        self
    }

    /// For each of these blocks. A line such as "Fixed:" or "Still open:" holds for what follows it.
    pub fn under_labels(self, blocks: &[Block]) -> Vec<Self> {
        let mut standing = self.standing;
        let mut for_block = |block: &Block| {
            if matches!(block.shape, Shape::Paragraph) && block.text.ends_with(':') {
                let label = block.text.lines().last().unwrap_or_default();
                standing = match self.standing {
                    FindingStanding::Resolved if topic::says_still_open(label) => {
                        FindingStanding::Open
                    }
                    _ if Topic::of(label) == Topic::Resolved => FindingStanding::Resolved,
                    own => own,
                };
            }
            Self { standing, ..self }
        };
        blocks.iter().map(&mut for_block).collect()
    }

    /// A group that says "None" rates nothing in the sections under it, though they may yet hold a finding.
    pub fn after_none(self) -> Self {
        Self {
            severity: None,
            disposition: None,
            is_group: false,
            is_among_findings: true,
            ..self
        }
    }

    /// Whether a block here that was not read might hide a finding.
    pub fn suspicion_of(self, block: &Block, has_members: bool) -> Option<Suspicion> {
        let has_place = entry::field(std::slice::from_ref(block), &PLACE_FIELDS).is_some();
        let is_table = block.table().is_some();
        let is_log = self.is_background && matches!(block.shape, Shape::Verbatim);
        if is_log
            || (self.is_recap && !self.would_block())
            || block.table().is_some_and(is_all_resolved)
        {
            None
        } else if has_members {
            // Words beside a list introduce it or remark on it.
            (has_place || (self.is_group && is_table)).then_some(Suspicion::Always)
        } else if self.is_group || has_place {
            Some(Suspicion::Always)
        } else if self.unit.is_some() || self.is_detail {
            // A reviewer's own section also says what it looked at.
            let is_listed = is_table || (block.is_item() && words::cited(&block.text).is_some());
            is_listed.then_some(Suspicion::Always)
        } else if block.is_item() || words::cited(&block.text).is_some() {
            Some(Suspicion::Always)
        } else {
            Some(Suspicion::IfNothingBlocks)
        }
    }

    pub fn would_block(self) -> bool {
        self.standing == FindingStanding::Open
            && self.disposition.map_or(
                self.severity.is_some_and(Severity::is_severe),
                |disposition| disposition == Disposition::Blocks,
            )
    }
}

/// Such as last round's findings, each with its status.
fn is_all_resolved(table: &Table) -> bool {
    let status = table.column(&["status", "resolution"]);
    status.is_some()
        && table
            .rows
            .iter()
            .all(|row| words::says_resolved(row.cell(status)))
}

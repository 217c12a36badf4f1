//! What the recognisers share: which blocks are claimed, and the report so far.

use std::ops::Range;

use super::block::Block;
use super::outline::Outline;
use super::words;
use crate::report::model::{Doubt, Report};
use crate::report::unit::{Unit, UnitStatus};
use crate::text::{self, phrase};

const MAX_UNITS: usize = 200;
const MAX_DOUBTS: usize = 100;

/// How much of a block some recogniser has accounted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockClaim {
    Nothing,
    /// Its purpose is known, but it has free text that may say more.
    Part,
    Whole,
}

/// When a block that was not read makes the report unsure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    /// It looks like a finding.
    Always,
    /// It is probably a remark, but a pass must not rest on that.
    IfNothingBlocks,
    /// It stands under a heading such as "Notes", and matters only if the report never says that nothing is severe.
    IfNotSaidClean,
}

pub struct Reading<'a> {
    pub outline: &'a Outline<'a>,
    pub report: Report,
    /// The offsets of verdicts against the code, such as a reviewer's BLOCK.
    pub objections: Vec<usize>,
    /// Passages that speak of a failure, and do not make plain that it is a reviewer's.
    pub possible_failures: Vec<(usize, String)>,
    /// The offsets of rows that name a unit and give it no result, with its name.
    pub silent_rows: Vec<(usize, String)>,
    /// The indices of blocks that stand where findings might, and were not read as any.
    pub suspects: Vec<(usize, Suspicion)>,
    /// The report says somewhere that it found nothing, or nothing that blocks.
    pub says_clean: bool,
    /// Where it states its total.
    pub total_offset: usize,
    claims: Vec<BlockClaim>,
    doubts: Vec<(usize, String)>,
    /// How many units are said to have failed, and in what words.
    unnamed_failures: Vec<(usize, String)>,
}

impl<'a> Reading<'a> {
    pub fn new(outline: &'a Outline<'a>, report: Report) -> Self {
        Self {
            outline,
            report,
            objections: Vec::new(),
            possible_failures: Vec::new(),
            silent_rows: Vec::new(),
            suspects: Vec::new(),
            says_clean: false,
            total_offset: 0,
            claims: vec![BlockClaim::Nothing; outline.blocks.len()],
            doubts: Vec::new(),
            unnamed_failures: Vec::new(),
        }
    }

    pub fn claim(&mut self, blocks: Range<usize>, claim: BlockClaim) {
        for held in &mut self.claims[blocks] {
            *held = claim.max(*held);
        }
    }

    pub fn claim_on(&self, index: usize) -> BlockClaim {
        self.claims[index]
    }

    /// The blocks that may still have something to say, with their indices.
    pub fn open_blocks(&self) -> Vec<(usize, &'a Block)> {
        let blocks = self.outline.blocks.iter().enumerate();
        blocks
            .filter(|(index, _)| self.claims[*index] != BlockClaim::Whole)
            .collect()
    }

    pub fn doubt(&mut self, offset: usize, reason: impl Into<String>) {
        self.doubts.push((offset, reason.into()));
    }

    /// A doubt about a passage, with its first words.
    pub fn doubt_passage(&mut self, offset: usize, what: &str, passage: &str) {
        let start = text::one_line(&text::shorten(passage, 70));
        self.doubt(offset, format!("{what}: \"{start}\""));
    }

    pub fn state_total(&mut self, total: usize, offset: usize) {
        self.report.stated_total = Some(total);
        self.total_offset = offset;
    }

    /// `None` past the limit on units.
    pub fn unit(&mut self, name: &str) -> Option<&mut Unit> {
        if self.report.unit(name).is_none() {
            if self.report.units.len() == MAX_UNITS {
                self.doubt(
                    0,
                    format!("it names more than the limit of {MAX_UNITS} reviewers"),
                );
                return None;
            }
            self.report.units.push(Unit::named(name));
        }
        self.report.units.iter_mut().find(|unit| unit.name == name)
    }

    pub fn learn(&mut self, name: &str, status: UnitStatus, words: &str) {
        // One that was left out because it could not run is missed as much as one that failed.
        let status = if status == UnitStatus::Skipped && words::tells_of_trouble(words) {
            UnitStatus::Incomplete
        } else {
            status
        };
        match self.unit(name) {
            Some(unit) => unit.learn(status, Some(&reason(words))),
            None if status == UnitStatus::Incomplete => self.unnamed_failure(usize::MAX, words),
            None => {}
        }
    }

    /// A reason given in a place made for it is better than a sentence in passing, so it is not replaced.
    pub fn blame(&mut self, name: &str, sentence: &str) {
        if self
            .report
            .unit(name)
            .is_none_or(|unit| unit.status != UnitStatus::Incomplete)
        {
            self.learn(name, UnitStatus::Incomplete, sentence);
        }
    }

    /// A doubt, unless at least `count` units are known to have been skipped.
    pub fn unnamed_skip(&mut self, count: usize, offset: usize, sentence: &str) {
        if self.report.units_with(UnitStatus::Skipped).count() < count {
            self.doubt_passage(offset, "not every reviewer ran", sentence);
        }
    }

    /// It is kept unless the report elsewhere names at least `count` units that failed.
    pub fn unnamed_failure(&mut self, count: usize, words: &str) {
        self.unnamed_failures.push((count, reason(words)));
    }

    pub fn has_failure(&self) -> bool {
        let mut named = self.report.units_with(UnitStatus::Incomplete);
        named.next().is_some() || self.unnamed_failures.iter().any(|(count, _)| *count > 0)
    }

    pub fn finish(mut self) -> Report {
        let named = self.report.units_with(UnitStatus::Incomplete).count();
        let unnamed = self
            .unnamed_failures
            .drain(..)
            .filter(|(count, _)| *count > named);
        self.report.failures = unnamed.map(|(_, words)| words).take(MAX_DOUBTS).collect();
        self.report.failures.dedup();

        self.doubts.sort_by_key(|(offset, _)| *offset);
        self.doubts.dedup_by_key(|(offset, _)| *offset);
        if let Some(&(offset, _)) = self.doubts.get(MAX_DOUBTS) {
            let rest = phrase::count(self.doubts.len() - MAX_DOUBTS, "more passage");
            self.doubts.truncate(MAX_DOUBTS);
            self.doubt(offset, format!("{rest} from here on could not be read"));
        }
        let source = self.outline.source;
        let doubts = self.doubts.into_iter();
        self.report.unsure = doubts
            .map(|(offset, reason)| Doubt::at(source, offset, reason))
            .collect();
        self.report.finish()
    }
}

fn reason(words: &str) -> String {
    text::one_line(&text::shorten(words, 400))
}

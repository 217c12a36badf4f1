//! From mentions to findings. A report may list a finding, describe it further down, and repeat it in a summary.

use std::collections::{HashMap, HashSet};

use super::mention::{FindingStanding, Mention, MentionForm, MentionRole, PlacedMention};
use super::reading::{BlockClaim, Reading};
use crate::report::model::{Disposition, Finding, Severity};
use crate::text::similarity::WordSet;

/// Matching by likeness compares each mention with each finding, so an absurd number of either is left unmatched.
const MAX_PAIRS: usize = 250_000;

/// How sure it is that two mentions are of one finding.
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Certain,
    Likely,
}

/// A finding, with the lists in which it has been met.
struct Gathered {
    first: PlacedMention,
    lists: Vec<(usize, MentionForm)>,
}

impl Gathered {
    fn finding(&self) -> &Finding {
        &self.first.mention.finding
    }

    /// A list of what was resolved may use the numbers of an earlier report, so it repeats nothing outside itself.
    fn may_be(&self, other: &PlacedMention) -> bool {
        let is_same_standing = (self.first.section == FindingStanding::Resolved)
            == (other.section == FindingStanding::Resolved);
        is_same_standing && !self.lists.contains(&(other.list, other.mention.form))
    }

    /// Two mentions of one form are two findings, unless they are plainly the same.
    fn may_be_reworded_as(&self, other: &PlacedMention) -> bool {
        let (mine, theirs) = (self.finding(), &other.mention.finding);
        let is_same_severity = mine.severity == theirs.severity
            || mine.severity.max(theirs.severity) == Severity::Unrated;
        let is_new_form = self
            .lists
            .iter()
            .all(|(_, form)| *form != other.mention.form);
        self.may_be(other) && is_same_severity && (is_new_form || other.role == MentionRole::Recap)
    }
}

pub fn merge(reading: &mut Reading<'_>, mut mentions: Vec<PlacedMention>) {
    mentions.sort_by_key(|placed| {
        (
            placed.role,
            placed.mention.form,
            placed.mention.finding.offset,
        )
    });
    let mut merger = Merger {
        reading,
        gathered: Vec::new(),
        by_key: HashMap::new(),
        has_blocking: false,
    };
    let mut mentions = mentions.into_iter().peekable();
    while let Some(first) = mentions.next() {
        let key = (first.role, first.mention.form);
        let mut run = vec![first];
        while let Some(next) = mentions.next_if(|next| (next.role, next.mention.form) == key) {
            run.push(next);
        }
        merger.run(run);
    }
    merger.finish();
}

struct Merger<'r, 'a> {
    reading: &'r mut Reading<'a>,
    gathered: Vec<Gathered>,
    /// By label and by title.
    by_key: HashMap<String, Vec<usize>>,
    /// Something that blocks has been gathered.
    has_blocking: bool,
}

impl Merger<'_, '_> {
    /// Takes mentions of one role and form. The surest signs go first, so that a vague match cannot take another's place.
    fn run(&mut self, run: Vec<PlacedMention>) {
        let mut in_list = HashMap::<(usize, Severity), usize>::new();
        for placed in &run {
            *in_list
                .entry((placed.list, placed.mention.finding.severity))
                .or_default() += 1;
        }
        let mut known = HashMap::<Severity, usize>::new();
        for gathered in &self.gathered {
            *known.entry(gathered.finding().severity).or_default() += 1;
        }
        let earlier = self.gathered.len();
        self.has_blocking = self.gathered.iter().any(|known| is_blocking(&known.first));

        let run = self.absorb_all(run, Certainty::Certain, Self::exactly_same);
        let run = self.absorb_all(run, Certainty::Certain, Self::plainly_same);
        let titles = self.titles_to_compare_with(&run);
        let run = self.absorb_all(run, Certainty::Likely, |merger, placed| {
            merger.reworded(placed, &titles)
        });
        let run = self.absorb_all(run, Certainty::Likely, |merger, placed| {
            merger.numbered_alike(placed, titles.len())
        });
        let run = self.absorb_all(run, Certainty::Likely, |merger, placed| {
            merger.only_place_left(placed, titles.len())
        });
        for placed in run {
            let severity = placed.mention.finding.severity;
            let known = known.entry(severity).or_default();
            // It may repeat another of this run, from another list.
            if let Some(index) = self.plainly_same(&placed) {
                self.absorb(index, placed, Certainty::Certain);
            } else if self.is_new(&placed, earlier, in_list[&(placed.list, severity)] > *known) {
                *known += 1;
                self.push(placed);
            }
        }
    }

    /// Returns the mentions for which `find` has no finding.
    fn absorb_all(
        &mut self,
        run: Vec<PlacedMention>,
        certainty: Certainty,
        find: impl Fn(&Self, &PlacedMention) -> Option<usize>,
    ) -> Vec<PlacedMention> {
        let mut left = Vec::new();
        for placed in run {
            match find(self, &placed) {
                Some(index) => self.absorb(index, placed, certainty),
                None => left.push(placed),
            }
        }
        left
    }

    fn titles_to_compare_with(&mut self, run: &[PlacedMention]) -> Vec<WordSet> {
        let Some(first) = run.first() else {
            return Vec::new();
        };
        if run.len().saturating_mul(self.gathered.len()) > MAX_PAIRS {
            self.reading.doubt(
                first.mention.finding.offset,
                "there are too many findings from here on to tell which are repeats",
            );
            return Vec::new();
        }
        let titles = self.gathered.iter().map(|known| known.finding().gist());
        titles.map(WordSet::of).collect()
    }

    fn exactly_same(&self, placed: &PlacedMention) -> Option<usize> {
        let index = self.plainly_same(placed)?;
        let (mine, theirs) = (self.gathered[index].finding(), &placed.mention.finding);
        (mine.location == theirs.location && mine.severity == theirs.severity).then_some(index)
    }

    fn plainly_same(&self, placed: &PlacedMention) -> Option<usize> {
        let theirs = &placed.mention.finding;
        let is_same = |index: &usize| {
            let known = &self.gathered[*index];
            let mine = known.finding();
            let is_same_title = !mine.gist().is_empty() && mine.gist() == theirs.gist();
            let is_same_place = mine.location.is_none()
                || theirs.location.is_none()
                || mine.location == theirs.location;
            // Each reviewer's section may number its findings from C1.
            let is_renumbered =
                known.first.mention.form == placed.mention.form && known.first.role == placed.role;
            let is_same_label =
                label(mine).is_some() && label(mine) == label(theirs) && !is_renumbered;
            // Two rows under dispositions are two findings, and so are two namesakes of different severity.
            let is_namesake = is_renumbered
                && (placed.role == MentionRole::Listed || mine.severity != theirs.severity);
            known.may_be(placed)
                && !is_namesake
                && (is_same_label || (is_same_title && is_same_place))
        };
        let candidates = keys(theirs).filter_map(|key| self.by_key.get(key));
        // The newest few are enough, and keep a report of identical rows from taking quadratic time.
        let same = candidates
            .flat_map(|indices| indices.iter().rev().take(16))
            .copied()
            .filter(is_same);
        same.min_by_key(|&index| {
            let mine = self.gathered[index].finding();
            (
                mine.severity != theirs.severity,
                mine.location != theirs.location,
                mine.needs_triage != theirs.needs_triage,
                mine.detail.is_some(),
                index,
            )
        })
    }

    fn reworded(&self, placed: &PlacedMention, titles: &[WordSet]) -> Option<usize> {
        let theirs = &placed.mention.finding;
        let words = WordSet::of(theirs.gist());
        let mut best = None;
        for (index, (known, title)) in self.gathered.iter().zip(titles).enumerate() {
            let is_same_place =
                theirs.location.is_some() && known.finding().location == theirs.location;
            let score = title.likeness(&words) + if is_same_place { 0.5 } else { 0.0 };
            if score >= 0.5
                && known.may_be_reworded_as(placed)
                && best.is_none_or(|(_, most)| score > most)
            {
                best = Some((index, score));
            }
        }
        best.map(|(index, _)| index)
    }

    /// Row 2 of a summary, and the section headed "2." in other words.
    fn numbered_alike(&self, placed: &PlacedMention, among: usize) -> Option<usize> {
        let (number, theirs) = (placed.mention.number.as_ref()?, &placed.mention.finding);
        let mut fitting = (0..among).filter(|&index| {
            let known = &self.gathered[index];
            let mine = known.finding();
            let places = mine.location.as_ref().zip(theirs.location.as_ref());
            known.first.mention.number.as_ref() == Some(number)
                && known.first.mention.form != placed.mention.form
                && mine.severity == theirs.severity
                && (mine.blocks() || !theirs.blocks())
                && places.is_none_or(|(a, b)| a.path == b.path)
                && known.may_be_reworded_as(placed)
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// A listed row that nothing has described yet, of the same severity and unit and in no other file.
    fn only_place_left(&self, placed: &PlacedMention, among: usize) -> Option<usize> {
        let theirs = &placed.mention.finding;
        if placed.role != MentionRole::Described {
            return None;
        }
        let fitting = (0..among).filter(|&index| {
            let known = &self.gathered[index];
            let mine = known.finding();
            let is_same_file = mine
                .location
                .as_ref()
                .zip(theirs.location.as_ref())
                .is_none_or(|(a, b)| a.path == b.path);
            let is_same_unit = mine.units.is_empty()
                || theirs.units.is_empty()
                || mine.units.iter().any(|unit| theirs.units.contains(unit));
            // A guess must not let a severe finding pass as one that was put off.
            known.first.role == MentionRole::Listed
                && mine.severity == theirs.severity
                && (mine.blocks() || !theirs.blocks())
                && is_same_file
                && is_same_unit
                && known.may_be_reworded_as(placed)
        });
        fitting.min_by_key(|&index| self.gathered[index].finding().location != theirs.location)
    }

    /// A summary adds a finding only if it has more of that severity than the rest of the report.
    fn is_new(&mut self, placed: &PlacedMention, earlier: usize, is_surplus: bool) -> bool {
        let finding = &placed.mention.finding;
        match placed.role {
            MentionRole::Listed | MentionRole::Described => true,
            MentionRole::Candidate => false,
            MentionRole::Recap if earlier == 0 => true,
            MentionRole::Recap if finding.severity == Severity::Unrated && !finding.blocks() => {
                if standing_of(placed) == FindingStanding::Open && !self.has_blocking {
                    self.reading.doubt_passage(
                        finding.offset,
                        "a summary has an item that is not among the findings",
                        &finding.title,
                    );
                }
                false
            }
            MentionRole::Recap if is_surplus && placed.mention.form == MentionForm::Row => true,
            MentionRole::Recap => {
                let is_open = standing_of(placed) == FindingStanding::Open;
                if is_open
                    && finding.blocks()
                    && (!self.has_blocking || (is_surplus && finding.severity.is_severe()))
                {
                    self.reading.doubt_passage(
                        finding.offset,
                        "a summary has a severe item that is not among the findings",
                        &finding.title,
                    );
                }
                false
            }
        }
    }

    fn push(&mut self, placed: PlacedMention) {
        for key in keys(&placed.mention.finding) {
            self.by_key
                .entry(key.into())
                .or_default()
                .push(self.gathered.len());
        }
        self.gathered.push(Gathered {
            lists: vec![(placed.list, placed.mention.form)],
            first: placed,
        });
    }

    fn absorb(&mut self, index: usize, placed: PlacedMention, certainty: Certainty) {
        let is_certain = certainty == Certainty::Certain;
        let Mention {
            finding: theirs,
            form,
            standing,
            blocks,
            ..
        } = placed.mention;
        self.reading.claim(blocks, BlockClaim::Whole);
        let known = &mut self.gathered[index];
        known.lists.push((placed.list, form));
        let is_listed = known.first.role == MentionRole::Listed;
        let has_words = !theirs.gist().is_empty();
        let mention = &mut known.first.mention;
        let mine = &mut mention.finding;
        let is_graver = (theirs.severity.is_severe()
            && theirs.severity < mine.severity
            && mine.severity != Severity::Unrated)
            || (theirs.disposition == Some(Disposition::Blocks)
                && mine.disposition.is_some()
                && !mine.blocks());
        if is_graver {
            self.reading.doubt_passage(
                theirs.offset,
                "a finding is graver here than where it is listed",
                &mine.title,
            );
        }
        if standing == Some(FindingStanding::Open)
            || (is_certain && mention.standing.is_none() && !is_listed)
        {
            mention.standing = standing.or(mention.standing);
        }
        if mine.severity == Severity::Unrated {
            mine.severity = theirs.severity;
        }
        if mine.units.is_empty() {
            mine.units = theirs.units;
        }
        mine.disposition = mine.disposition.or(theirs.disposition);
        mine.needs_triage |= theirs.needs_triage;
        let names_it = (form == MentionForm::Row && has_words)
            || (form == MentionForm::Heading && placed.role == MentionRole::Described);
        // A finding's id comes from the title that the report gives it first.
        if is_certain
            && !is_listed
            && (theirs.offset < mine.offset || mine.gist().is_empty())
            && names_it
        {
            (mine.title, mine.label, mine.offset) = (theirs.title, theirs.label, theirs.offset);
            mine.location = theirs.location.or(mine.location.take());
        } else {
            mine.location = mine.location.take().or(theirs.location);
        }
        mine.detail = mine.detail.take().or(theirs.detail);
    }

    /// Where a table's rows are described below, a row and a section that are both left over may be one finding.
    fn doubt_unpaired(&mut self) {
        let (paired, alone): (Vec<_>, Vec<_>) = self.gathered.iter().partition(|known| {
            let has = |form| known.lists.iter().any(|(_, met)| *met == form);
            has(MentionForm::Row) && has(MentionForm::Heading)
        });
        let tables: HashSet<_> = paired.iter().map(|known| known.first.list).collect();
        let severe = || {
            alone.iter().filter(|known| {
                known.first.role == MentionRole::Described && is_blocking(&known.first)
            })
        };
        let rows: HashSet<_> = severe()
            .filter(|known| {
                known.first.mention.form == MentionForm::Row && tables.contains(&known.first.list)
            })
            .map(|known| known.finding().severity)
            .collect();
        for known in severe().filter(|known| known.first.mention.form == MentionForm::Heading) {
            let finding = known.finding();
            if rows.contains(&finding.severity) {
                self.reading.doubt_passage(
                    finding.offset,
                    "this may repeat a row of the table",
                    &finding.title,
                );
            }
        }
    }

    fn finish(mut self) {
        self.doubt_unpaired();
        self.gathered.sort_by_key(|known| known.finding().offset);
        for Gathered { first, .. } in self.gathered {
            let standing = standing_of(&first);
            let finding = first.mention.finding;
            if standing == FindingStanding::Open
                && finding.severity == Severity::Unrated
                && finding.disposition.is_none()
            {
                self.reading.doubt_passage(
                    finding.offset,
                    "a finding has no severity that is known",
                    &finding.title,
                );
            }
            let report = &mut self.reading.report;
            match standing {
                FindingStanding::Open => report.findings.push(finding),
                FindingStanding::Triage => report.triage_items.push(Finding {
                    needs_triage: true,
                    ..finding
                }),
                FindingStanding::Resolved => report.resolved.push(finding),
            }
        }
    }
}

fn standing_of(placed: &PlacedMention) -> FindingStanding {
    match placed.section {
        FindingStanding::Triage => FindingStanding::Triage,
        section => placed.mention.standing.unwrap_or(section),
    }
}

fn is_blocking(placed: &PlacedMention) -> bool {
    standing_of(placed) == FindingStanding::Open && placed.mention.finding.blocks()
}

/// A row's number is no label, since each table starts again from 1.
fn label(finding: &Finding) -> Option<&str> {
    finding
        .label
        .as_deref()
        .filter(|label| label.contains(char::is_alphabetic))
}

fn keys(finding: &Finding) -> impl Iterator<Item = &str> {
    label(finding).into_iter().chain([finding.gist()])
}

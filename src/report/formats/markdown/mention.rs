//! The places where a report speaks of a finding.

use std::ops::Range;

use super::words;
use crate::report::model::Finding;
use crate::text::{pattern, terms};

#[rustfmt::skip]
const OPEN: &[&str] = &[
    "open", "reopened", "unresolved", "unfixed", "not", "partial", "partially", "partly", "pending", "still",
    "todo", "to do", "deferred", "regressed", "in progress",
];

#[rustfmt::skip]
const DISMISSALS: &[&str] = &[
    "not a bug", "not an issue", "not vulnerable", "not reachable", "false positive", "withdrawn", "refuted",
    "retracted", "dismissed", "dismiss",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FindingStanding {
    #[default]
    Open,
    Triage,
    /// Fixed, accepted or withdrawn.
    Resolved,
}

impl FindingStanding {
    /// What a Status cell or field says, if it says anything.
    pub fn of(status: &str) -> Option<Self> {
        if words::says_resolved(status) {
            Some(Self::Resolved)
        } else {
            terms::has(status, OPEN).then_some(Self::Open)
        }
    }

    /// From a mark on the title: "~~title~~", "[FIXED] title" or "title — resolved".
    pub fn marked_on(title: &str) -> Option<Self> {
        let lead = title.split(char::is_alphabetic).next().unwrap_or_default();
        if lead.contains("~~") || title.starts_with("[x] ") || title.starts_with("[X] ") {
            return Some(Self::Resolved);
        }
        if has_dismissal(title) || has_fix_noted(title) || has_fix_in_brackets(title) {
            return Some(Self::Resolved);
        }
        if !terms::has(title, &["fixed", "resolved", "accepted", "false positive"]) {
            return None;
        }
        let mark = pattern!(
            r"(?i:^[^a-z]*\[(fixed|resolved)\]|([(\[—–✅]| - ) *(fixed|resolved|accepted|false positive)[)\] ✅]*$)|([(\[—–✅]| - ) *(FIXED|RESOLVED)( in [^.]*)?$"
        );
        mark.is_match(title).then_some(Self::Resolved)
    }
}

/// "NOT A BUG — title" or "title [confirmed not vulnerable]".
fn has_dismissal(title: &str) -> bool {
    let opening = title.split_once(['—', ':', ']']).map(|(tag, _)| tag);
    let closing = title
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['))
        .map(|(_, tag)| tag);
    opening.into_iter().chain(closing).any(|tag| {
        let tag = words::unmarked(tag).trim_end();
        // In lower case "not reachable" may be the fault itself.
        !tag.contains(char::is_lowercase)
            && terms::is(
                terms::strip(tag, &["confirmed"]).map_or(tag, str::trim_start),
                DISMISSALS,
            )
    })
}

/// "[FIXED]" or "(fixed in a1b2c3d)", as against "(fixed width)".
fn has_fix_in_brackets(title: &str) -> bool {
    let asides = title.split(['[', '(']).skip(1);
    let mut asides = asides.filter_map(|rest| Some(rest.split_once([']', ')'])?.0));
    asides.any(|aside| {
        let is_mark = ["FIXED", "RESOLVED"].contains(&aside)
            || terms::starts(
                aside,
                &[
                    "fixed in commit",
                    "fixed in this",
                    "fixed during",
                    "resolved in",
                ],
            );
        is_mark && words::says_resolved(aside)
    })
}

/// "Fixed: title", or "title. FIXED — how".
fn has_fix_noted(title: &str) -> bool {
    let opening = terms::strip(words::unmarked(title), &["fixed", "resolved"])
        .filter(|rest| rest.starts_with(':') || rest.starts_with(" —"));
    let marks = [
        ". FIXED",
        "— FIXED",
        "— RESOLVED",
        " - FIXED",
        " - RESOLVED",
        "✅ FIXED",
        "✅ RESOLVED",
    ];
    let closing = marks
        .iter()
        .find_map(|mark| Some(&title[title.find(mark)?..]));
    opening.is_some_and(|rest| !terms::has(rest, &["partially", "partly", "in part"]))
        || closing.is_some_and(words::says_resolved)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MentionForm {
    Row,
    Heading,
    Bullet,
}

/// One place where a report speaks of a finding. It may do so in several.
pub struct Mention {
    pub finding: Finding,
    pub form: MentionForm,
    /// As the mention itself says, whatever its section does.
    pub standing: Option<FindingStanding>,
    /// The number or id that it goes by here.
    pub number: Option<String>,
    pub blocks: Range<usize>,
}

/// What a mention is to the report's list of findings. The earlier kinds are believed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MentionRole {
    /// It stands under a disposition, which makes it the list.
    Listed,
    Described,
    /// It stands in a summary or a plan.
    Recap,
    /// It is only a heading, which may turn out to describe a listed finding.
    Candidate,
}

/// A mention, with what its place in the report says about it.
pub struct PlacedMention {
    pub mention: Mention,
    pub role: MentionRole,
    pub section: FindingStanding,
    /// Mentions in one list are never the same finding.
    pub list: usize,
}

impl PlacedMention {
    pub fn is_in_full(&self) -> bool {
        self.role <= MentionRole::Described && self.section == FindingStanding::Open
    }
}

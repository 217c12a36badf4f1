//! Lines in bold that serve as headings.

use super::entry;
use super::outline::{BoldLevel, DEEPEST_HEADING};
use super::topic::{self, Topic};
use super::words;
use crate::text::terms;

const GROUP: usize = DEEPEST_HEADING + 1;
const FINDING: usize = DEEPEST_HEADING + 2;
const MAX_LENGTH: usize = 300;
/// Alone, these as often open a remark.
const ASIDES: &[&str] = &["important", "warning", "suggestion"];
/// These follow the findings, and are never a part of one.
#[rustfmt::skip]
const CLOSINGS: &[&str] = &["recommendations", "next steps", "verdict", "conclusion", "overall assessment"];

/// Where groups are headed in bold, other such lines must end them, or their lists would be counted in.
pub fn levels_in(source: &str) -> BoldLevel {
    let mut lines = source.lines().filter_map(|line| {
        let inner = line.strip_prefix("**")?.trim_end_matches([' ', ':']);
        inner.strip_suffix("**")
    });
    if lines.any(|line| level(line) == Some(GROUP)) {
        level_among_groups
    } else {
        level
    }
}

/// It heads a group if it names a severity, and a finding if it is numbered, labelled or rated.
fn level(line: &str) -> Option<usize> {
    if line.len() > MAX_LENGTH || entry::is_count(line) {
        return None;
    }
    let label = line.trim_end_matches(':');
    let is_group = match Topic::of(line) {
        Topic::Severity(_) => !terms::is(label, ASIDES),
        // "Required changes" is also a finding's own field.
        Topic::Disposition(_) => {
            line.ends_with(':') && terms::starts(line, &["must fix", "blocking", "non blocking"])
        }
        _ => false,
    };
    if is_group {
        Some(GROUP)
    } else {
        (entry::is_numbered(line) || entry::rated(line).is_some()).then_some(FINDING)
    }
}

fn level_among_groups(line: &str) -> Option<usize> {
    let label = words::unmarked(line).trim_end_matches(':');
    let is_section =
        || terms::is(label, ASIDES) || terms::is(label, CLOSINGS) || topic::is_praise(label);
    level(line).or_else(|| is_section().then_some(GROUP))
}

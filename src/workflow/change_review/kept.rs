//! The calls that have been paid for, so that the next review pays only for what has changed.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::parts::{Piece, PieceName};
use crate::report::export::checkpoint::{SweepFinding, UnitResult};

/// Enough for every reviewer of a very large change.
const MOST_KEPT: usize = 1_000;

/// Those that finished, oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeptCalls {
    calls: Vec<KeptCall>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct KeptCall {
    pieces: Vec<PieceName>,
    result: UnitResult,
}

impl KeptCalls {
    pub fn keep(&mut self, part: &[Piece], result: &UnitResult) {
        let pieces = part.iter().map(|piece| piece.name.clone()).collect();
        self.calls.push(KeptCall {
            pieces,
            result: result.clone(),
        });
        self.calls
            .drain(..self.calls.len().saturating_sub(MOST_KEPT));
    }

    /// Takes out of `pieces` those that this reviewer has judged, and returns what it said of them.
    pub fn carry_over(&self, unit: &str, pieces: &mut Vec<Piece>) -> Vec<UnitResult> {
        let mut open: HashSet<_> = pieces.iter().map(|piece| piece.name.clone()).collect();
        let mut carried = Vec::new();
        for call in self
            .calls
            .iter()
            .rev()
            .filter(|call| call.result.unit == unit)
        {
            let current = Vec::from_iter(call.pieces.iter().filter(|name| open.contains(name)));
            if let Some(result) = call.narrowed_to(&current) {
                carried.push(result);
                open.retain(|name| !current.contains(&name));
            }
        }
        pieces.retain(|piece| open.contains(&piece.name));
        carried
    }
}

impl KeptCall {
    /// `None` if it has a finding in none of its files, since there is no telling which of them that came from.
    fn narrowed_to(&self, current: &[&PieceName]) -> Option<UnitResult> {
        let mut result = self.result.clone();
        if current.len() == self.pieces.len() {
            return Some(result);
        }
        let is_in = |finding: &SweepFinding, piece: &PieceName| {
            finding
                .location
                .as_ref()
                .is_some_and(|place| place.path == piece.path)
        };
        let is_placed = |finding| self.pieces.iter().any(|piece| is_in(finding, piece));
        if current.is_empty() || !self.result.findings.iter().all(is_placed) {
            return None;
        }
        result
            .findings
            .retain(|finding| current.iter().any(|piece| is_in(finding, piece)));
        // It told of files that have changed since.
        result.summary.clear();
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::parts::{pieces, tests::file};
    use super::*;

    fn change(b: &str) -> Vec<Piece> {
        [file("a.rs", &["a"]), file("b.rs", &[b])]
            .iter()
            .flat_map(pieces)
            .collect()
    }

    /// The places of the findings that are carried over, and the files to pay for, once b.rs has been edited.
    fn after_an_edit(places: &[&str]) -> (Vec<String>, Vec<String>) {
        let finding = |path| json!({"severity": "high", "title": path, "location": {"path": path, "line": 1}, "description": "", "remediation": "", "needs_triage": false});
        let result = json!({"unit": "u", "ending": {"state": "done"}, "summary": "", "findings": Vec::from_iter(places.iter().map(finding))});
        let mut kept = KeptCalls::default();
        kept.keep(&change("b"), &serde_json::from_value(result).unwrap());
        let mut pending = change("edited");
        assert!(kept.carry_over("another", &mut pending).is_empty());
        let carried = kept
            .carry_over("u", &mut pending)
            .into_iter()
            .flat_map(|result| result.findings);
        (
            carried.map(|finding| finding.title).collect(),
            pending.into_iter().map(|piece| piece.name.path).collect(),
        )
    }

    #[test]
    fn only_an_unchanged_files_findings_are_carried_over() {
        assert_eq!(
            after_an_edit(&["a.rs", "b.rs"]),
            (vec!["a.rs".into()], vec!["b.rs".into()])
        );
    }

    #[test]
    fn a_finding_outside_the_change_is_neither_lost_nor_kept_unchecked() {
        assert_eq!(
            after_an_edit(&["caller.rs"]),
            (vec![], vec!["a.rs".into(), "b.rs".into()])
        );
    }

    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<KeptCalls>("version-1/change-review-calls.json");
    }
}

//! A sweep's units: their names, and the words for how each ended.

use serde::Serialize;

use crate::text::{pattern, terms};

/// Said of a unit that gave a result without saying that it had finished.
pub const NOT_STATED: &str = "completion not stated";

pub const STANDARD: [&str; 6] = [
    "security-reviewer",
    "auth-crypto-reviewer",
    "dependency-reviewer",
    "migration-reviewer",
    "coverage-auditor",
    "architecture-drift-reviewer",
];

/// The words that each standard unit goes by.
const VOCABULARY: [&[&str]; 6] = [
    &["security"],
    &["auth", "crypto"],
    &["dependency", "dependencies"],
    &["migration", "migrations"],
    &["coverage", "test"],
    &["architecture", "drift"],
];
const FILLER: [&str; 7] = [
    "reviewer", "auditor", "audit", "review", "sub", "and", "findings",
];

/// In the order in which one piece of evidence overrules another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnitStatus {
    /// It is only named.
    Unknown,
    Complete,
    Skipped,
    Incomplete,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Unit {
    pub name: String,
    pub status: UnitStatus,
    /// False where "complete" rests on a row of counts alone.
    pub stated: bool,
    /// The report's own words.
    pub reason: Option<String>,
    /// The sum of its row of counts.
    pub reported: Option<usize>,
}

impl Unit {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status: UnitStatus::Unknown,
            stated: false,
            reason: None,
            reported: None,
        }
    }

    pub fn has_surely_finished(&self) -> bool {
        self.status == UnitStatus::Complete && self.stated
    }

    /// Takes in what another part of the report says about it.
    pub fn learn(&mut self, status: UnitStatus, reason: Option<&str>) {
        let is_hedged = reason.is_some_and(|words| words.contains(NOT_STATED));
        let reason = reason
            .filter(|_| status > UnitStatus::Complete)
            .map(String::from);
        if status > self.status
            || (status == self.status
                && reason.as_ref().map(String::len) > self.reason.as_ref().map(String::len))
        {
            self.status = status;
            self.reason = reason;
        }
        self.stated |= status != UnitStatus::Unknown && !is_hedged;
    }

    pub fn words(&self) -> String {
        let because = self
            .reason
            .iter()
            .map(|reason| format!(": {reason}"))
            .collect::<String>();
        match self.status {
            UnitStatus::Complete if self.stated => "finished".into(),
            UnitStatus::Complete => match self.reported {
                Some(count) => format!("{count} reported, {NOT_STATED}"),
                None => NOT_STATED.into(),
            },
            UnitStatus::Incomplete => format!("INCOMPLETE{because}"),
            UnitStatus::Skipped => match self.reason.as_deref().map(why_skipped) {
                None | Some("") => "skipped".into(),
                Some(why) => format!("skipped: {why}"),
            },
            UnitStatus::Unknown => "unknown: named, with no result of its own".into(),
        }
    }
}

/// A report's words for a skip, less the word "skipped" where they open with it.
fn why_skipped(words: &str) -> &str {
    let opening = words.trim_start_matches(|c: char| !c.is_alphanumeric());
    let labels = [
        "skipped reviewers",
        "skipped agents",
        "reviewers skipped",
        "agents skipped",
        "skipped",
        "skip",
    ];
    // "Style-reviewer skipped (no code)".
    let after_name = || terms::strip(opening.split_once(' ')?.1, &["skipped", "was skipped"]);
    let Some(rest) = terms::strip(opening, &labels).or_else(after_name) else {
        return words;
    };
    let rest = rest.trim_start_matches([' ', ':', ',', ';', '.', '-', '–', '—']);
    rest.strip_prefix('(')
        .and_then(|aside| aside.strip_suffix(')'))
        .filter(|aside| !aside.contains(')'))
        .unwrap_or(rest)
}

/// The standard unit that a name or a heading such as "Auth / Crypto" stands for.
pub fn standard(name: &str) -> Option<&'static str> {
    if name.len() > 64 {
        return None;
    }
    let lower = name.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !FILLER.contains(word))
        .collect();
    let fits = |vocabulary: &&[&str]| {
        !words.is_empty() && words.iter().all(|word| vocabulary.contains(word))
    };
    VOCABULARY
        .iter()
        .position(fits)
        .map(|index| STANDARD[index])
}

/// A standard unit's full name, or a custom one's own. Prose gives `None`.
pub fn name_in(text: &str) -> Option<String> {
    let bare = text.split('(').next()?.trim().trim_matches(['`', '.', ' ']);
    let custom = || {
        let name = text.split('`').nth(1).unwrap_or(bare).to_lowercase();
        let is_name = name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        (is_name && !["none", "all", "total", "unknown"].contains(&name.as_str()))
            .then(|| standard(&name).map_or(name, String::from))
    };
    standard(bare).map(String::from).or_else(custom)
}

/// A name that can only be a reviewer's.
pub fn is_full_name(name: &str) -> bool {
    let Some((own, role)) = name.trim_matches('`').rsplit_once('-') else {
        return false;
    };
    terms::is(role, &["reviewer", "auditor", "challenger", "agent"])
        && !own.is_empty()
        && own.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// A name made from a few words, such as "Code Quality", in a place where only a unit can stand.
pub fn slug(text: &str) -> Option<String> {
    let words: Vec<_> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(7)
        .collect();
    let slug = words.join("-").to_lowercase();
    let is_name = words.len() < 7
        && slug.contains(char::is_alphabetic)
        && !["n-a", "none", "all"].contains(&slug.as_str());
    is_name.then_some(slug)
}

/// The units in a Source cell: `a; b`, `dependency / DEP-01`, `security/auth (consolidated)`.
pub fn sources(cell: &str) -> Vec<String> {
    let is_unit = |part: &&str| {
        standard(part).is_some()
            || part
                .trim()
                .starts_with(|c: char| c.is_lowercase() || c == '`')
    };
    let mut names: Vec<_> = cell
        .split([';', ',', '/', '+'])
        .filter(is_unit)
        .filter_map(name_in)
        .filter(|name| name.len() > 1)
        .collect();
    names.dedup();
    names
}

pub fn short(name: &str) -> &str {
    name.trim_end_matches("-reviewer")
        .trim_end_matches("-auditor")
        .trim_end_matches("-drift")
}

/// What a state cell means. A word that is not known to mean finished or skipped means incomplete.
pub fn status_of(cell: &str) -> UnitStatus {
    let words = cell
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase()
        .replace('_', " ");
    let finished = pattern!(concat!(
        r"^(done|succeeded|success|successful|completed?|finished|ok|pass|passed|blocks?|clean|ran|returned|responded|reported|delivered|",
        r"approved?|accept(ed)?|lgtm|warn|concerns|comment|revise|request(ed)? changes|changes requested|needs (work|changes|revision)|",
        r"(no|[0-9]+) (findings?|issues?|critical|high|medium|low)|(findings|issues)( found|$))(?-u:\b)",
    ));
    let not_quite = pattern!(
        r"^[a-z]+[^a-z0-9]+(with errors|out of|nothing|empty|an error|no (result|output|report))|partial|timed out|timeout|truncated|incomplete"
    );
    if words.is_empty() {
        [
            ("✓✔✅", UnitStatus::Complete),
            ("✗✘❌⚠", UnitStatus::Incomplete),
        ]
        .iter()
        .find(|(marks, _)| cell.contains(|c| marks.contains(c)))
        .map_or(UnitStatus::Unknown, |(_, status)| *status)
    } else if words == "n/a" {
        UnitStatus::Unknown
    } else if pattern!(r"^(skip|not[ -](run|dispatched|applicable))").is_match(&words) {
        UnitStatus::Skipped
    } else if finished.is_match(&words) && !not_quite.is_match(&words) {
        UnitStatus::Complete
    } else {
        UnitStatus::Incomplete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_and_headings_expand() {
        for (name, unit) in [
            ("Auth / Crypto", 1),
            ("test-audit", 4),
            ("Dependency (sub-reviewer)", 2),
            ("drift", 5),
        ] {
            assert_eq!(standard(name), Some(STANDARD[unit]));
        }
        assert_eq!(standard("Security notes for the maintainer"), None);
        assert_eq!(
            ["the coordinator `ux-lead`", "n/a", "see below"].map(name_in),
            [Some("ux-lead".into()), None, None]
        );
    }

    #[test]
    fn a_skip_is_said_once() {
        for (reason, words) in [
            ("SKIPPED", "skipped"),
            ("⏭ skipped (no schema)", "skipped: no schema"),
            ("Skipped — no schema", "skipped: no schema"),
            (
                "Migration-reviewer skipped (no schema)",
                "skipped: no schema",
            ),
            ("not run", "skipped: not run"),
        ] {
            let mut unit = Unit::named("migration-reviewer");
            unit.learn(UnitStatus::Skipped, Some(reason));
            assert_eq!(unit.words(), words);
        }
    }

    #[test]
    fn only_known_words_mean_finished() {
        for word in ["DONE", "Succeeded", "PASS (gate)", "BLOCK", "✅"] {
            assert_eq!(status_of(word), UnitStatus::Complete, "{word}");
        }
        for word in [
            "ERRORED",
            "DEFERRED",
            "TIMED_OUT",
            "BLOCKED",
            "passable",
            "not done",
            "DONE (partial)",
            "❌",
        ] {
            assert_eq!(status_of(word), UnitStatus::Incomplete, "{word}");
        }
    }
}

//! `tracker.md`, the script's record of each finding's status.

use crate::review::finding::{DesignFinding, FindingStatus, Priority};
use crate::text::pattern;

/// The findings, without their text, which the tracker does not hold.
///
/// A rationale is copied in unescaped and may hold headings, fields or an unclosed fence. So this is not read as
/// Markdown: a heading counts only when `Raised` or `FindingStatus` follows it, and fields stop at the rationale.
pub fn parse(text: &str) -> Vec<DesignFinding> {
    entries(text)
        .into_iter()
        .map(|(finding, _)| finding)
        .collect()
}

/// The id of each finding that was fixed, with the commit that the script then made.
pub fn spec_commits(text: &str) -> Vec<(String, String)> {
    let entries = entries(text).into_iter();
    entries
        .filter_map(|(finding, commit)| Some((finding.id, commit?.into())))
        .collect()
}

fn entries(text: &str) -> Vec<(DesignFinding, Option<&str>)> {
    let mut findings: Vec<(DesignFinding, _)> = Vec::new();
    let mut lines = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .peekable();
    while let Some(line) = lines.next() {
        let Some((id, title)) = heading(line) else {
            continue;
        };
        let opens_entry = lines
            .peek()
            .and_then(|next| field(next))
            .is_some_and(|(name, _)| name == "raised" || name == "status");
        if !opens_entry
            || findings
                .iter()
                .rev()
                .take(64)
                .any(|(finding, _)| finding.id == id)
        {
            continue;
        }
        let mut finding = DesignFinding {
            id,
            title,
            status: FindingStatus::Unknown,
            ..DesignFinding::default()
        };
        let mut commit = None;
        while let Some((name, value)) = lines.peek().and_then(|next| field(next)) {
            match name.as_str() {
                "status" => finding.status = FindingStatus::parse(value),
                "priority" => finding.priority = Priority::parse(value),
                "location" => finding.location = Some(value.into()),
                "spec commit" => commit = value.split_whitespace().next_back(),
                "rationale" => break,
                _ => {}
            }
            lines.next();
        }
        findings.push((finding, commit));
    }
    findings
}

/// The id and title of `### R1-01: Title`. A resume repeats the id in the title.
pub fn heading(line: &str) -> Option<(String, String)> {
    if !line.starts_with("##") {
        return None;
    }
    let found = pattern!(r"(?i)^#{2,3} +(R[0-9]+-[0-9]+) *[:—–-]? *(.*)$").captures(line)?;
    let id = found[1].to_uppercase();
    let title = found[2]
        .trim()
        .trim_start_matches(&format!("{id}: "))
        .to_owned();
    Some((id, title))
}

fn field(line: &str) -> Option<(String, &str)> {
    let (name, value) = line
        .trim_start()
        .strip_prefix(['-', '*', '+'])?
        .split_once(':')?;
    let name = name.trim().strip_prefix("**")?.trim_end_matches('*');
    Some((name.to_lowercase(), value.trim_start_matches('*').trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn entry(id: &str, status: &str, rest: &str) -> String {
        format!("### {id}: A title\n- **Raised:** Round 1\n- **Status:** {status}\n{rest}\n\n")
    }

    #[test]
    fn no_priority_means_low() {
        let findings =
            parse(&(entry("R1-01", "OPEN", "- **Priority:** HIGH") + &entry("R1-02", "OPEN", "")));
        assert_eq!(
            findings.iter().map(|f| f.priority).collect::<Vec<_>>(),
            [Priority::High, Priority::Low]
        );
    }

    #[test]
    fn a_resumed_title_loses_its_repeated_id() {
        assert_eq!(heading("### R1-01: R1-01: Leases").unwrap().1, "Leases");
    }

    #[test]
    fn other_bullets_and_letter_case_are_read() {
        assert_eq!(
            parse("### r1-01: T\n\n* **raised**: 1\n* **STATUS:** verified\n")[0].status,
            FindingStatus::Verified
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_rationale_changes_nothing(
            lines in prop::collection::vec("```|## Summary|### R9-09: FIXED|- \\*\\*Priority:\\*\\* HIGH||[a-z ]{9}", 0..6),
        ) {
            let rationale = format!("- **Rationale:** {}", lines.join("\n"));
            let findings = parse(&(entry("R1-01", "REJECTED", &rationale) + &entry("R1-02", "OPEN", "")));
            let seen: Vec<_> = findings.iter().map(|f| (f.id.as_str(), f.status, f.priority)).collect();
            prop_assert_eq!(seen, [("R1-01", FindingStatus::Rejected, Priority::Low), ("R1-02", FindingStatus::Open, Priority::Low)]);
        }
    }
}

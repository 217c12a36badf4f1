//! From the units' results to a report on disk: merge, triage, verdict, and only then the writer.

use std::iter::once;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::compare::Likeness;
use super::model::{Anchors, Disposition, Location, Severity, Verdict};
use super::overrides::Overrides;
use super::records_dir;
use crate::system::text::{self, escape_markdown};
use crate::system::{Result, file};

const RATED: [Severity; 4] = [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raised {
    pub severity: Severity,
    pub title: String,
    pub location: Option<Location>,
    pub description: String,
    pub remediation: String,
    pub needs_triage: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "reason", rename_all = "snake_case")]
pub enum Ending {
    Done,
    /// It stopped for a decision.
    Deferred(String),
    Errored(String),
}

impl Ending {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Done => "DONE",
            Self::Deferred(_) => "DEFERRED",
            Self::Errored(_) => "ERRORED",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        if let Self::Deferred(reason) | Self::Errored(reason) = self { Some(reason) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitResult {
    pub unit: String,
    pub ending: Ending,
    /// What it says it looked at.
    pub summary: String,
    pub findings: Vec<Raised>,
}

/// One defect, with every unit's account of it. The most severe comes first.
struct Merged<'a>(Vec<(&'a str, &'a Raised)>);

impl Merged<'_> {
    fn lead(&self) -> &Raised {
        self.0[0].1
    }

    /// The title alone has to serve as a task, so it is the one cell that is never empty.
    fn title(&self) -> String {
        let marker =
            if self.0.iter().any(|(_, raised)| raised.needs_triage) { " [NEEDS-TRIAGE]" } else { "" };
        let title = escape_markdown(&self.lead().title);
        format!("{}{marker}", if title.is_empty() { "Untitled finding" } else { &title })
    }

    fn disposition(&self) -> Disposition {
        match self.lead().severity {
            Severity::Critical | Severity::High => Disposition::Blocks,
            Severity::Medium => Disposition::Deferrable,
            Severity::Low | Severity::Unrated => Disposition::NonBlocking,
        }
    }
}

/// Only different units' findings at one place are merged; a unit that lists two things means two.
fn merge(results: &[UnitResult]) -> Vec<Merged<'_>> {
    let mut all: Vec<_> = results
        .iter()
        .flat_map(|result| result.findings.iter().map(|raised| (result.unit.as_str(), raised)))
        .collect();
    all.sort_by_key(|(_, raised)| raised.severity);
    let is_same = |a: &Raised, b: &Raised| {
        let is_near = |(a, b): (&Location, &Location)| {
            a.path == b.path && a.line.unwrap_or(0).abs_diff(b.line.unwrap_or(0)) <= 3
        };
        let is_alike =
            || Likeness::new(&a.title, None, &[]).with(&Likeness::new(&b.title, None, &[])).is_some();
        a.location.as_ref().zip(b.location.as_ref()).is_some_and(is_near) && is_alike()
    };
    let mut merged: Vec<Merged<'_>> = Vec::new();
    for (unit, raised) in all {
        match merged
            .iter_mut()
            .find(|group| group.0.iter().all(|(other, _)| *other != unit) && is_same(group.lead(), raised))
        {
            Some(group) => group.0.push((unit, raised)),
            None => merged.push(Merged(vec![(unit, raised)])),
        }
    }
    merged
}

/// It follows from the units' endings and the severities, so no model is asked.
pub fn verdict(results: &[UnitResult]) -> Verdict {
    if results.iter().any(|result| result.ending != Ending::Done) {
        Verdict::Incomplete
    } else if merge(results).iter().any(|finding| finding.disposition() == Disposition::Blocks) {
        Verdict::BlockingFindings
    } else {
        Verdict::Pass
    }
}

/// `facts` are further rows for the "Project state" table.
pub fn render(anchors: &Anchors, date: Date, facts: &[(&str, String)], results: &[UnitResult]) -> String {
    let or_null = |value: Option<String>| value.unwrap_or_else(|| "null".into());
    let merged = merge(results);
    let mut report = format!(
        "---\nsource_commit: {}\nrecorded_at: {}\nworktree_dirty: {}\n---\n\n# Checkpoint — {date}\n\n## Project state\n\n| Field | Value |\n|-------|-------|\n| Checkpoint date | {date} |\n",
        or_null(anchors.source_commit.clone()),
        or_null(anchors.recorded_at.map(|at| at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string())),
        or_null(anchors.worktree_dirty.map(|is_dirty| is_dirty.to_string())),
    );
    report.extend(facts.iter().map(|(name, value)| format!("| {name} | {} |\n", escape_markdown(value))));
    report.extend(
        results.iter().map(|result| format!("| Reviewer | {} — {} |\n", result.unit, result.ending.word())),
    );
    report += &format!("| Aggregated verdict | {} |\n", verdict(results).word());
    report + &summary(results, &merged) + &dispositions(results, &merged) + &details(results, &merged)
}

fn summary(results: &[UnitResult], merged: &[Merged<'_>]) -> String {
    let row = |result: &UnitResult| {
        let count = |severity| {
            result.findings.iter().filter(|raised| raised.severity == severity).count().to_string()
        };
        // A zero would say that it had looked.
        format!(
            "| {} | {} |\n",
            result.unit,
            RATED
                .map(|severity| if result.ending == Ending::Done { count(severity) } else { "—".into() })
                .join(" | ")
        )
    };
    let totals = RATED.map(|severity| {
        format!("**{}**", merged.iter().filter(|finding| finding.lead().severity == severity).count())
    });
    let rows: String = results.iter().map(row).collect();
    format!(
        "\n## Finding summary\n\n| Reviewer | CRITICAL | HIGH | MEDIUM | LOW |\n|---|---|---|---|---|\n{rows}| **Total** | {} |\n",
        totals.join(" | ")
    )
}

fn dispositions(results: &[UnitResult], merged: &[Merged<'_>]) -> String {
    let section = |heading: &str, rows: String| match rows.as_str() {
        "" => format!("\n### {heading}\n\nNone.\n"),
        rows => format!(
            "\n### {heading}\n\n| Finding | Source | Severity | Location |\n|---|---|---|---|\n{rows}"
        ),
    };
    let rows = |disposition| {
        let row = |finding: &Merged<'_>| {
            let units: Vec<_> = finding.0.iter().map(|(unit, _)| *unit).collect();
            format!(
                "| {} | {} | {} | {} |\n",
                finding.title(),
                units.join("; "),
                finding.lead().severity.word().to_uppercase(),
                place(finding.lead())
            )
        };
        merged.iter().filter(|finding| finding.disposition() == disposition).map(row).collect()
    };
    let incomplete = |result: &UnitResult| {
        Some(format!(
            "| {}: {} | {} | n/a | n/a |\n",
            result.ending.word(),
            escape_markdown(result.ending.reason()?),
            result.unit
        ))
    };
    [
        "\n## Dispositions\n".into(),
        section("BLOCKS — must resolve before this change lands", rows(Disposition::Blocks)),
        section("DEFERRABLE — real, safe to follow up", rows(Disposition::Deferrable)),
        section("NON_BLOCKING — informational", rows(Disposition::NonBlocking)),
        section(
            "INCOMPLETE_RESULT — batch result is incomplete",
            results.iter().filter_map(incomplete).collect(),
        ),
    ]
    .concat()
}

fn place(raised: &Raised) -> String {
    raised.location.as_ref().map_or_else(|| "n/a".into(), |location| format!("`{location}`"))
}

fn details(results: &[UnitResult], merged: &[Merged<'_>]) -> String {
    let field = |name: &str, words: &str| {
        if words.trim().is_empty() {
            String::new()
        } else {
            format!("- **{name}:** {}\n", escape_markdown(words))
        }
    };
    let mut details = "\n## All findings (full detail)\n".to_owned();
    for result in results {
        let own: Vec<_> = merged.iter().filter(|finding| finding.0[0].0 == result.unit).collect();
        details += &format!("\n### {}\n\n{}.", result.unit, result.ending.word());
        if !result.summary.trim().is_empty() {
            details += &format!(" It said: {}", escape_markdown(&result.summary));
        }
        details += "\n";
        for finding in own {
            details += &format!(
                "\n#### {} — {}\n\n- **Location:** {}\n",
                finding.lead().severity.word().to_uppercase(),
                finding.title(),
                place(finding.lead())
            );
            for (position, (unit, raised)) in finding.0.iter().enumerate() {
                let also =
                    format!("{unit}, as {} at {}: {}", raised.severity.word(), place(raised), raised.title);
                details.extend([
                    field("Also raised by", if position > 0 { &also } else { "" }),
                    field("Description", &raised.description),
                    field("Remediation", &raised.remediation),
                ]);
            }
            details += &format!("- **Disposition:** {}\n", finding.disposition().word());
        }
    }
    details
}

/// Takes the day's first free name, and never replaces a file, whoever else is writing.
pub fn publish(project: &Path, date: Date, report: &str) -> Result<PathBuf> {
    let dir = records_dir(project).join("checkpoints");
    file::create_dir(&dir)?;
    let later_names = (2..).map(|number| format!("{date}-{number}.md"));
    file::create_new(&dir, once(format!("{date}.md")).chain(later_names), text::clean(report).as_bytes())
}

/// Stores the filtered total, which is what codeArbiter's counter subtracts.
pub fn mark_checkpoint(project: &Path) -> Result<()> {
    Overrides::read(project).total.map_or(Ok(()), |total| {
        file::replace(&records_dir(project).join("last-checkpoint"), format!("{total}\n").as_bytes())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::model::Kind;
    use crate::report::parse::parse;
    use crate::report::unit::{STANDARD, Status};
    use crate::testing::seeded;

    fn model_text() -> impl Strategy<Value = String> {
        "([a-z]{1,6}|None| |\\||\n|\n### BLOCKS\n|`|`a_b`|\\*|_|\\\\|<b>|&#10;|\\[CONFIRM-02\\]|\\(x\\)|ERRORED|```|#|é){0,8}"
    }

    fn raised() -> impl Strategy<Value = Raised> {
        let location = prop::option::of(
            ("[a-z]{4}", 1_usize..900)
                .prop_map(|(name, line)| Location { path: format!("src/{name}.rs"), line: Some(line) }),
        );
        (prop::sample::select(&RATED[..]), model_text(), location, model_text(), any::<bool>()).prop_map(
            |(severity, title, location, words, needs_triage)| Raised {
                severity,
                title: format!("{title}."),
                location,
                description: words.clone(),
                remediation: words,
                needs_triage,
            },
        )
    }

    fn results() -> impl Strategy<Value = Vec<UnitResult>> {
        let ending = prop_oneof![4 => Just(Ending::Done), 1 => model_text().prop_map(Ending::Errored), 1 => model_text().prop_map(Ending::Deferred)];
        prop::collection::vec((ending, model_text(), prop::collection::vec(raised(), 0..3)), 1..=6).prop_map(
            |each| {
                each.into_iter()
                    .zip(STANDARD)
                    .map(|((ending, summary, findings), unit)| UnitResult {
                        unit: unit.into(),
                        ending,
                        summary,
                        findings,
                    })
                    .collect()
            },
        )
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_verdict_that_is_written_reads_back_the_same(results in results(), worktree_dirty: Option<bool>) {
            let anchors = Anchors { source_commit: Some("a".repeat(40)), recorded_at: Some(jiff::Timestamp::UNIX_EPOCH), worktree_dirty };
            let written = render(&anchors, Date::constant(2026, 1, 2), &[], &results);
            let read = parse(&written, Kind::Checkpoint);
            prop_assert_eq!((&read.anchors, read.verdict, read.recognised), (&anchors, Some(verdict(&results)), true));
            let status = |result: &UnitResult| if result.ending == Ending::Done { Status::Complete } else { Status::Incomplete };
            prop_assert_eq!(read.units.iter().map(|u| (&u.name, u.status)).collect::<Vec<_>>(), results.iter().map(|r| (&r.unit, status(r))).collect::<Vec<_>>());
            let expected: Vec<_> = merge(&results).iter().map(|m| (text::one_line(&m.lead().title), m.lead().severity, m.lead().location.clone(), m.lead().needs_triage, Some(m.disposition()))).collect();
            prop_assert_eq!(read.findings.iter().map(|f| (f.title.clone(), f.severity, f.location.clone(), f.needs_triage, f.disposition)).collect::<Vec<_>>(), expected);
            prop_assert_eq!(read.stated_total, Some(read.findings.len()));
            // codeArbiter's harvest cuts a cell at any pipe, escaped or not.
            prop_assert!(!written.contains("\\|"));
        }
    }

    #[test]
    fn two_units_accounts_of_one_defect_become_one_finding_at_the_higher_severity() {
        let result = |unit: &str, severity, title: &str| {
            let raised = Raised {
                severity,
                title: title.into(),
                location: Location::parse("a.rs:4"),
                description: format!("by {unit}"),
                remediation: String::new(),
                needs_triage: false,
            };
            UnitResult {
                unit: unit.into(),
                ending: Ending::Done,
                summary: String::new(),
                findings: vec![raised],
            }
        };
        let results = [
            result(STANDARD[0], Severity::Medium, "Token is logged"),
            result(STANDARD[1], Severity::High, "Logging of the token"),
        ];
        let written = render(&Anchors::default(), Date::constant(2026, 1, 2), &[], &results);
        let [finding] = &parse(&written, Kind::Checkpoint).findings[..] else { panic!("{written}") };
        assert_eq!((finding.severity, finding.units.len()), (Severity::High, 2));
        assert!(written.contains("by security-reviewer") && written.contains("by auth-crypto-reviewer"));
    }
}

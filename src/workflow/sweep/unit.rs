//! One reviewer's part in a sweep.

use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::saved;
use crate::agent::{Agent, Call, CallNews, Caller, prompt};
use crate::cancel;
use crate::core::Context;
use crate::error::{Error, Result};
use crate::file;
use crate::report::export::checkpoint::{SweepFinding, UnitEnding, UnitResult};
use crate::report::{Location, Severity, records_dir};
use crate::run::Usage;
use crate::run::{RunEvent, Tone, event_log};
use crate::text::{self, pattern, phrase};

/// Told each unit's name with news of it.
pub type SweepProgress = fn(&str, &RunEvent<'_>);

/// A longer record is named in the prompt for the agent to read, rather than quoted.
const MAX_QUOTED_BYTES: usize = 100 << 10;

#[derive(Deserialize, JsonSchema)]
struct UnitReply {
    /// "complete" if you reviewed all that there is, even if that is nothing. "deferred" if you had to stop.
    #[serde(default)]
    status: StatedStatus,
    /// What you looked at. If deferred, why you stopped, with any [CONFIRM-NN] that it waits for.
    #[serde(default)]
    summary: String,
    findings: Vec<Found>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StatedStatus {
    #[default]
    Complete,
    Deferred,
}

#[derive(Deserialize, JsonSchema)]
struct Found {
    severity: Rating,
    /// The defect in one sentence that can stand alone as a task.
    title: String,
    /// path:line from the top of the repository, or "".
    #[serde(default)]
    location: String,
    /// The evidence, and what goes wrong.
    #[serde(default)]
    description: String,
    #[serde(default)]
    remediation: String,
    /// True if it is real but belongs to another reviewer or to the owner.
    #[serde(default)]
    out_of_scope: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Rating {
    Critical,
    High,
    Medium,
    Low,
}

impl From<Rating> for Severity {
    fn from(rating: Rating) -> Self {
        match rating {
            Rating::Critical => Self::Critical,
            Rating::High => Self::High,
            Rating::Medium => Self::Medium,
            Rating::Low => Self::Low,
        }
    }
}

impl From<Found> for SweepFinding {
    fn from(found: Found) -> Self {
        let location = Location::first_in(&text::one_line(&found.location));
        let elsewhere = if location.is_none() && !found.location.trim().is_empty() {
            format!("At {}. ", found.location)
        } else {
            String::new()
        };
        Self {
            severity: found.severity.into(),
            needs_triage: found.out_of_scope
                || [&found.title, &found.description]
                    .iter()
                    .any(|words| words.contains("NEEDS-TRIAGE")),
            title: text::one_line(&found.title.replace("[NEEDS-TRIAGE]", "")),
            description: elsewhere + &found.description,
            remediation: found.remediation,
            location,
        }
    }
}

/// The project's own records that this unit judges by.
fn records(project: &Path, unit: &str) -> Vec<PathBuf> {
    let names: &[&str] = match crate::report::unit::short(unit) {
        "security" | "auth-crypto" => &["security-controls"],
        "dependency" | "migration" => &["security-controls", "tech-stack"],
        "coverage" => &["tech-stack"],
        _ => &["decisions/decision-log"],
    };
    let forms = |name: &&str| {
        [format!("{name}.md"), format!("context/{name}.html")]
            .map(|form| records_dir(project).join(form))
    };
    names
        .iter()
        .flat_map(forms)
        .filter(|path| path.symlink_metadata().is_ok())
        .collect()
}

/// Rows for the report on what the units were judging by.
pub fn facts(project: &Path, results: &[UnitResult]) -> Vec<(&'static str, String)> {
    let without = results
        .iter()
        .filter(|result| records(project, &result.unit).is_empty())
        .map(|result| crate::report::unit::short(&result.unit));
    let policy = match phrase::list(without) {
        none if none.is_empty() => "The project's own records".into(),
        units => {
            format!("ca-tui's built-in policy for {units}, for which the project has no records")
        }
    };
    vec![
        ("Stage", stage(project).unwrap_or_else(|| "unknown".into())),
        ("Policy", policy),
    ]
}

fn stage(project: &Path) -> Option<String> {
    let context = file::read_text(&records_dir(project).join("CONTEXT.md")).ok()??;
    Some(pattern!(r"(?m)^stage: *([1-4])").captures(context.as_str())?[1].into())
}

/// A unit that cannot read its policy must not pass, so that is an error.
fn prompt_for(cx: &Context, project: &Path, unit: &str) -> Result<String> {
    let own = records(project, unit)
        .iter()
        .map(|path| quote(project, path))
        .collect::<Result<String>>()?;
    let policy = if own.is_empty() {
        prompt::render(cx, "policy", &[])?
    } else {
        own
    };
    let questions = records_dir(project).join("open-questions.md");
    let questions = if questions.exists() {
        quote(project, &questions)?
    } else {
        String::new()
    };
    let focus = prompt::render(cx, unit, &[])?;
    let stage = stage(project).unwrap_or_else(|| "not stated".into());
    prompt::render(
        cx,
        "sweep",
        &[
            ("focus", &focus),
            ("stage", &stage),
            ("policy", &policy),
            ("questions", &questions),
        ],
    )
}

fn quote(project: &Path, path: &Path) -> Result<String> {
    // A link could lead out of the repository, and what is quoted is sent to a model.
    let text = if file::resolve(path).starts_with(project) {
        file::read_text(path)?
    } else {
        None
    };
    let Some(text) = text else {
        return Err(Error::io(
            "read",
            path,
            io::Error::other("it is a link that leads nowhere in the project"),
        ));
    };
    let shown = if text.as_str().len() > MAX_QUOTED_BYTES {
        "(too long to quote: read it yourself)"
    } else {
        text.as_str()
    };
    let name = path.strip_prefix(project).unwrap_or(path).display();
    Ok(format!("<record path=\"{name}\">\n{shown}\n</record>\n"))
}

pub fn review(
    cx: &Context,
    agent: &Agent,
    project: &Path,
    dir: &Path,
    unit: &str,
    budget: Option<f64>,
    progress: SweepProgress,
) -> (Usage, UnitResult) {
    let log = file::open_private(&saved::log_path(dir, unit)).ok();
    let say = |event: RunEvent<'_>| {
        progress(unit, &event);
        if let Some(log) = &log {
            // The log only feeds the cockpit's pane.
            let _ = event_log::append(cx, log, event);
        }
    };
    let mut total = Usage::default();
    let reply = match prompt_for(cx, project, unit) {
        _ if cancel::is_requested() => Err("cancelled before it started".into()),
        _ if budget.is_some_and(|left| left <= 0.0) => {
            Err("out of budget before it started".into())
        }
        Err(error) => Err(error.message),
        Ok(prompt) => {
            say(RunEvent::Started);
            let call = Call {
                role: unit,
                prompt,
                cwd: project,
                budget,
                environment: Vec::new(),
            };
            let caller = Caller::new(cx, agent, &format!("{} {unit}", dir.display()));
            let (usage, reply) = caller.call::<UnitReply>(call, |news| match news {
                CallNews::Activity { words, elapsed } => {
                    say(RunEvent::Activity {
                        seconds: elapsed.as_secs(),
                        text: words.into(),
                    });
                }
                CallNews::Retrying(usage, fault) => {
                    total.add(usage);
                    say(RunEvent::Warning {
                        text: format!("invalid reply, trying again: {fault}").into(),
                    });
                }
            });
            total.add(usage);
            reply.map_err(|failure| failure.to_string())
        }
    };

    let (ending, summary, findings) = match reply {
        Ok(UnitReply {
            status: StatedStatus::Complete,
            summary,
            findings,
        }) => (UnitEnding::Done, summary, findings),
        Ok(UnitReply {
            summary, findings, ..
        }) => (UnitEnding::Deferred(summary), String::new(), findings),
        Err(why) => (UnitEnding::Errored(why), String::new(), Vec::new()),
    };
    let outcome = ending
        .reason()
        .map_or_else(|| phrase::count(findings.len(), "finding"), text::one_line);
    let tone = if ending == UnitEnding::Done {
        Tone::Good
    } else {
        Tone::Bad
    };
    say(RunEvent::remark(
        tone,
        format!("{}: {outcome} ({total})", ending.word()),
    ));
    let findings = findings.into_iter().map(SweepFinding::from).collect();
    (
        total,
        UnitResult {
            unit: unit.into(),
            ending,
            summary,
            findings,
        },
    )
}

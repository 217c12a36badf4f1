//! What a sweep's reviewer sends back, and whether that shows that it finished.
//!
//! A model writes fields in the order of the schema, so the evidence comes before what it decides.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::report::export::checkpoint::{SweepFinding, UnitEnding, UnitResult};
use crate::report::{Location, Severity};
use crate::text::{self, pattern, terms};

#[derive(Deserialize, JsonSchema)]
pub struct UnitReply<F> {
    pub(super) findings: Vec<F>,
    /// What you looked at. If deferred, why you stopped, with any [CONFIRM-NN] that it waits for.
    #[serde(default)]
    summary: String,
    /// "complete" if you reviewed all that there is, even if that is nothing. "deferred" if you had to stop.
    #[serde(default)]
    #[schemars(with = "StatedStatus")]
    status: Option<StatedStatus>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StatedStatus {
    Complete,
    Deferred,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Found {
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
    severity: Rating,
    /// True if it is real but belongs to another reviewer or to the owner.
    #[serde(default)]
    out_of_scope: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Rating {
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
        // It is asked for as a place alone, so a space in it is the path's, unless it opens as a phrase does.
        let written = text::one_line(&found.location);
        let whole = Location::parse(&written)
            .filter(|_| !terms::starts(&written, &["see", "in", "at", "near"]));
        let location = whole.or_else(|| Location::first_in(&written));
        let elsewhere = if location.is_none() && !found.location.trim().is_empty() {
            format!("At {}. ", found.location)
        } else {
            String::new()
        };
        let mut title = text::one_line(&found.title.replace("[NEEDS-TRIAGE]", ""));
        if title.is_empty() {
            title = "Untitled finding".into();
        }
        Self {
            severity: found.severity.into(),
            needs_triage: found.out_of_scope
                || [&found.title, &found.description]
                    .iter()
                    .any(|words| words.contains("NEEDS-TRIAGE")),
            title,
            description: elsewhere + &found.description,
            remediation: found.remediation,
            location,
        }
    }
}

/// What was seen of a call, apart from its reply.
#[derive(Default)]
pub struct Conduct {
    pub opened: Option<Vec<String>>,
    /// What it said around its reply.
    pub remarks: String,
}

impl Conduct {
    /// Why its word that it did the work cannot be taken. `summary` is its own account of that work.
    pub fn objection(&self, summary: &str) -> Option<String> {
        if let Some(words) = admission(&self.remarks).or(admission(summary)) {
            Some(format!("it said: {}", text::shorten(words, 300)))
        } else if self.opened.as_ref().is_some_and(Vec::is_empty) {
            Some("it opened no file of the repository".into())
        } else {
            None
        }
    }
}

/// A unit's own word that it finished counts only if nothing else speaks against it.
pub fn result<F: Into<SweepFinding>>(
    unit: &str,
    reply: Result<UnitReply<F>, String>,
    conduct: &Conduct,
) -> UnitResult {
    let mut result = UnitResult {
        opened: conduct.opened.clone(),
        ..UnitResult::new(unit, UnitEnding::Done)
    };
    let reply = match reply {
        Ok(reply) => reply,
        Err(why) => {
            return UnitResult {
                ending: UnitEnding::Errored(why),
                ..result
            };
        }
    };
    result.findings = reply.findings.into_iter().map(F::into).collect();
    result.completion_not_stated = reply.status.is_none();
    if reply.status == Some(StatedStatus::Deferred) {
        result.ending = UnitEnding::Deferred(reply.summary);
    } else if let Some(why) = conduct.objection(&reply.summary) {
        result.ending = UnitEnding::Errored(why);
    } else {
        result.summary = reply.summary;
    }
    result
}

/// The sentence in which a reviewer says that it could not do the review, and not that someone cannot do something.
fn admission(said: &str) -> Option<&str> {
    let inability = pattern!(
        r"(?ix)
        (^ | \b(I|we)\b [^,;]{0,20}? | \b(but|and|so)\ )
          (could\ ?n[o'’]t | can\ ?n[o'’]t | can['’]t | unable\ to | not\ able\ to | n['’]t\ able\ to | failed\ to)
          \ (\w+ly\ )? (read|open|access|review|inspect|examine|list|scan|complete|finish|perform)\b
        | \b(I|we)\ (have\ no|had\ no|lack(ed)?|(do|did)\ ?n[o'’]t\ have|was\ denied|were\ denied)\ (\w+\ )?(access|permission|tools?)\b
        | ^no\ (\w+\ )?access\b
        | \b(every|all|each|my)\ (of\ my\ )?(file\ )?(reads?|tool\ calls?)\ (was\ |were\ )?(denied|blocked|refused|failed)
        | \b(repository|repo|files?|code(base)?)\ (could\ not\ be\ (read|opened|accessed|reviewed)|(was|were)\ (not\ accessible|inaccessible|unreadable))
        | \b(I|we)\ ran\ out\ of\b
        | \b(blocked|denied|refused|rejected)\ (all\ (of\ )?|every\ one\ of\ )?my\b
        | ^(no\ (files?|code)\ (was|were)\ (provided|given|available)|permission\ denied|(file\ )?reads\ failed)\b
        | \bI\ (can['’]t|cannot|won['’]t)\ (help|assist)\b"
    );
    let sentences = pattern!(r"[.!?:]\s+|\n").split(said);
    sentences
        .map(str::trim)
        .find(|sentence| inability.is_match(sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reviewer_that_says_it_could_not_look_is_told_from_one_that_found_nothing() {
        for said in [
            "Sorry, I couldn't open the sources.",
            "Checked the manifest. Unable to access src/.",
            "I'm not able to read files here",
            "The tools are off, so could not review anything",
            "All reads were denied",
            "I don't have file access.",
            "The repository could not be read.",
            "I ran out of context halfway",
            "The sandbox blocked all of my tool calls.",
            "No files were provided to review.",
            "Permission denied on every path.",
            "I can't help with that request.",
        ] {
            assert!(admission(said).is_some(), "{said}");
        }
        for said in [
            "I could not find any injection.",
            "Guests cannot read other tenants' files.",
            "I checked that access is denied without a session, and that a guest cannot open invoices.",
            "I did not review vendored files.",
            "There are no migrations.",
        ] {
            assert_eq!(admission(said), None, "{said}");
        }
    }
}

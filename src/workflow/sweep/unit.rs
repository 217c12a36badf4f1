//! One reviewer's part in a sweep.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::coverage::ProjectFiles;
use super::reply::{self, Conduct, Found, UnitReply};
use super::saved;
use crate::agent::{Agent, Call, CallNews, Caller};
use crate::cancel;
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::report::export::checkpoint::{SweepFinding, UnitResult};
use crate::run::{RunEvent, Tone, Usage, event_log};
use crate::text::{self, phrase};

/// Told each unit's name with news of it.
pub type SweepProgress = fn(&str, &RunEvent<'_>);

/// What all the units of one sweep share.
pub struct Reviewers<'a> {
    pub cx: &'a Context,
    pub agent: &'a Agent,
    /// Where they work.
    pub project: &'a Path,
    /// `None` where the reviewers are given what to judge, and so need open nothing.
    pub files: Option<&'a ProjectFiles>,
    /// The sweep's folder in our state.
    pub dir: &'a Path,
    pub progress: SweepProgress,
}

pub struct Answer<T> {
    pub usage: Usage,
    /// Or why there is none.
    pub reply: Result<T, String>,
    pub conduct: Conduct,
}

/// Names a reviewer's calls, so that another process can find its agent.
pub fn owner(dir: &Path, unit: &str) -> String {
    format!("{} {unit}", dir.display())
}

impl Reviewers<'_> {
    pub fn say(&self, unit: &str, event: RunEvent<'_>) {
        (self.progress)(unit, &event);
        if let Ok(log) = file::open_private(&saved::log_path(self.dir, unit)) {
            // The log only feeds the cockpit's pane.
            let _ = event_log::append(self.cx, &log, event);
        }
    }

    pub fn review(
        &self,
        unit: &str,
        prompt: Result<String>,
        budget: Option<f64>,
    ) -> (Usage, UnitResult) {
        let (usage, result, _) = self.review_for::<Found>(unit, prompt, budget);
        (usage, result)
    }

    /// For findings that say more than a sweep's. They come back as well, in the order of the result's.
    pub fn review_for<F>(
        &self,
        unit: &str,
        prompt: Result<String>,
        budget: Option<f64>,
    ) -> (Usage, UnitResult, Vec<F>)
    where
        F: Clone + DeserializeOwned + JsonSchema + Into<SweepFinding>,
    {
        let Answer {
            usage,
            reply,
            conduct,
        } = self.ask::<UnitReply<F>>(unit, unit, prompt, budget);
        let found = reply
            .iter()
            .flat_map(|reply| reply.findings.clone())
            .collect();
        let mut result = reply::result(unit, reply, &conduct);
        for location in result
            .findings
            .iter_mut()
            .filter_map(|finding| finding.location.as_mut())
        {
            if let Some(path) = location.path_under(self.project) {
                location.path = path.into();
            }
        }
        let tone = if result.is_finished() {
            Tone::Good
        } else {
            Tone::Bad
        };
        let ending = format!("{}: {} ({usage})", result.state(), self.outcome(&result));
        self.say(unit, RunEvent::remark(tone, ending));
        (usage, result, found)
    }

    /// "2 findings, having opened 12 of 40 files (30%)", or why it did not finish.
    pub fn outcome(&self, result: &UnitResult) -> String {
        let findings = phrase::count(result.findings.len(), "finding");
        match (
            result.ending.reason(),
            result.opened.as_ref().zip(self.files),
        ) {
            (Some(reason), _) => text::one_line(reason),
            (None, Some((opened, files))) => {
                format!("{findings}, having opened {}", files.share(opened.len()))
            }
            (None, None) => findings,
        }
    }

    /// One call in any `role`, shown in the pane of `unit`.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        unit: &str,
        role: &str,
        prompt: Result<String>,
        budget: Option<f64>,
    ) -> Answer<T> {
        let prompt = if cancel::is_requested() {
            Err("cancelled before it started".into())
        } else if budget.is_some_and(|left| left <= 0.0) {
            Err("out of budget before it started".into())
        } else {
            prompt.map_err(|error| error.message)
        };
        match prompt {
            Ok(prompt) => self.call(
                unit,
                Call {
                    role,
                    prompt,
                    cwd: self.project,
                    budget,
                    environment: Vec::new(),
                },
            ),
            Err(why) => Answer {
                usage: Usage::default(),
                reply: Err(why),
                conduct: Conduct::default(),
            },
        }
    }

    fn call<T: DeserializeOwned + JsonSchema>(&self, unit: &str, call: Call<'_>) -> Answer<T> {
        let say = |event: RunEvent<'_>| self.say(unit, event);
        let mut total = Usage::default();
        let mut conduct = Conduct::default();
        say(RunEvent::Started);
        let caller = Caller::new(self.cx, self.agent, &owner(self.dir, unit));
        let (usage, reply) = caller.call(call, |news| match news {
            CallNews::Activity { words, elapsed } => say(RunEvent::Activity {
                seconds: elapsed.as_secs(),
                text: words.into(),
            }),
            CallNews::Retrying(usage, fault) => {
                total.add(usage);
                // The second try is a fresh session, which has read nothing of what the first did.
                conduct = Conduct::default();
                say(RunEvent::Warning {
                    text: format!("invalid reply, trying again: {fault}").into(),
                });
            }
            CallNews::Opened(paths) => conduct.opened = self.files.map(|files| files.among(&paths)),
            CallNews::Remarked(prose) => conduct.remarks = prose,
        });
        total.add(usage);
        Answer {
            usage: total,
            reply: reply.map_err(|failure| failure.to_string()),
            conduct,
        }
    }
}

//! One reviewer's part in a sweep.

use std::path::Path;

use super::coverage::ProjectFiles;
use super::reply::{self, Conduct, UnitReply};
use super::saved;
use crate::agent::{Agent, Call, CallNews, Caller};
use crate::cancel;
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::report::export::checkpoint::UnitResult;
use crate::run::{RunEvent, Tone, Usage, event_log};
use crate::text::{self, phrase};

/// Told each unit's name with news of it.
pub type SweepProgress = fn(&str, &RunEvent<'_>);

/// What all the units of one sweep share.
pub struct Reviewers<'a> {
    pub cx: &'a Context,
    pub agent: &'a Agent,
    pub project: &'a Path,
    /// `None` where the reviewers are given what to judge, and so need open nothing.
    pub files: Option<&'a ProjectFiles>,
    /// The sweep's folder in our state.
    pub dir: &'a Path,
    pub progress: SweepProgress,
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
        let say = |event: RunEvent<'_>| self.say(unit, event);
        let (usage, result) = match self.call_for(unit, prompt, budget) {
            Ok(call) => self.call(call, &say),
            Err(why) => (
                Usage::default(),
                reply::result(unit, Err(why), Conduct::default()),
            ),
        };
        let tone = if result.is_finished() {
            Tone::Good
        } else {
            Tone::Bad
        };
        say(RunEvent::remark(
            tone,
            format!("{}: {} ({usage})", result.state(), self.outcome(&result)),
        ));
        (usage, result)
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

    fn call_for<'a>(
        &'a self,
        unit: &'a str,
        prompt: Result<String>,
        budget: Option<f64>,
    ) -> Result<Call<'a>, String> {
        if cancel::is_requested() {
            return Err("cancelled before it started".into());
        }
        if budget.is_some_and(|left| left <= 0.0) {
            return Err("out of budget before it started".into());
        }
        let prompt = prompt.map_err(|error| error.message)?;
        Ok(Call {
            role: unit,
            prompt,
            cwd: self.project,
            budget,
            environment: Vec::new(),
        })
    }

    fn call(&self, call: Call<'_>, say: &dyn Fn(RunEvent<'_>)) -> (Usage, UnitResult) {
        let unit = call.role;
        let mut total = Usage::default();
        let mut conduct = Conduct::default();
        say(RunEvent::Started);
        let caller = Caller::new(self.cx, self.agent, &owner(self.dir, unit));
        let (usage, reply) = caller.call::<UnitReply>(call, |news| match news {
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
        (
            total,
            reply::result(unit, reply.map_err(|failure| failure.to_string()), conduct),
        )
    }
}

//! Our own runner, which does the job of `review.py`: one dimension's reviewer and implementor, taking turns in a process of their own.

mod call_log;
pub mod files;
mod questions;
mod replies;
mod round_log;
mod schedule;
mod unheard;

use std::io::Write;
use std::path::Path;
use std::thread;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;

use self::files::{Next, RunnerFiles};
use self::questions::Answers;
use self::replies::{ImplementorReply, ReviewerReply};
use self::unheard::Unheard;
use crate::agent::{Agent, Call, CallFailure, Caller, prompt};
use crate::cancel;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::ProcessId;
use crate::review::finding::Counts;
use crate::review::finding::Role;
use crate::review::history::Observation;
use crate::review::native::{self, Allowance, Hold, RunSettings, notes, write};
use crate::review::progress::Progress;
use crate::review::script::log::{self, LogMessage};
use crate::review::workspace_info::{Degree, WorkspaceInfo};
use crate::run::{Ending, RunEvent};
use crate::text::{self, diff, phrase};

const DEBATE: &str = "Another agent, the implementor, will answer each finding by changing the spec or by arguing back, \
and then you will rule on that answer.";
const SINGLE_PASS: &str = "This is the only pass: no agent answers your findings, so each must be clear to that person as it stands.";
/// How often a held runner looks for its release.
const HOLD_POLL: Duration = Duration::from_millis(200);

/// The event that ends a run before it is done.
struct Halt(RunEvent<'static>);

impl Halt {
    fn new(ending: Ending, reason: String) -> Self {
        Self(RunEvent::Ended {
            ending,
            reason: reason.into(),
        })
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::new(Ending::Crashed, text::one_line(&error.message))
    }
}

/// What one call leaves to be logged and asked.
struct Turn {
    messages: Vec<LogMessage<'static>>,
    /// A decision that the agent needs, or nothing.
    question: String,
    /// The file that records its edits to the spec.
    edits: Option<(String, String)>,
}

type Flow<T> = std::result::Result<T, Halt>;

/// Runs or resumes the dimension in `workspace`, to its end.
pub fn run(cx: &Context, workspace: &Path) -> Result<()> {
    cancel::on_signals();
    let info = WorkspaceInfo::read(&file::resolve(workspace), None);
    let run = RunSettings::load(&info.dir)?;
    let agent = Agent::configured(cx)?;
    let owner = native::runner_name(&info.dir);
    let Some(_lock) = cx.lock_if_free(LockKey::Runner {
        workspace: &info.dir,
    })?
    else {
        let message = format!("a process is already working in {}", info.dir.display());
        return Err(Error::new(Code::Busy, message, "Let it end."));
    };
    let caller = Caller::new(cx, &agent, &owner).with_visible_orphans();
    let record = RunnerFiles::open(cx, &info)?;
    let degree = info.degree.unwrap_or(Degree::Standard);
    let mut runner = Runner {
        cx,
        info: &info,
        run,
        degree,
        caller,
        record,
        answers: Answers::default(),
    };
    let has_work = runner.record.state.next != Next::Done || !runner.unheard()?.is_empty();
    runner.announce(has_work)?;
    if !has_work {
        return Ok(());
    }
    let Err(Halt(event)) = runner.take_turns() else {
        return Ok(());
    };
    let ending = LogMessage::from(event);
    runner.record.say(std::slice::from_ref(&ending))?;
    Err(Error::new(
        Code::AgentFailed,
        ending.to_string(),
        "Resume it with `ca-tui review resume`.",
    ))
}

struct Runner<'a> {
    cx: &'a Context,
    info: &'a WorkspaceInfo,
    run: RunSettings,
    degree: Degree,
    caller: Caller<'a>,
    record: RunnerFiles<'a>,
    answers: Answers,
}

impl Runner<'_> {
    fn announce(&self, has_work: bool) -> Result<()> {
        let WorkspaceInfo { dir, mode, .. } = self.info;
        let is_resume = self.record.log_len()? > 0;
        let resumes = Progress::of_log(&self.info.log()).resumes + u32::from(is_resume);
        if let Some(process) = ProcessId::of(std::process::id()) {
            Observation::Process {
                workspace: dir.clone(),
                process,
                resumes,
                invocation: None,
            }
            .record(self.cx)?;
        }
        let workspace = dir.to_string_lossy();
        let opening = if is_resume {
            LogMessage::Reopened { workspace }
        } else {
            LogMessage::Opened {
                mode: mode.into(),
                workspace,
            }
        };
        if has_work {
            let start = round_log::event(
                mode,
                "dimension_start",
                json!({"degree": self.degree, "phase": 1 + u8::from(is_resume)}),
            );
            self.record
                .say(&[opening.clone(), LogMessage::Mode(mode.into()), start])?;
        }
        // Whoever started us waits for this line.
        let _ = writeln!(std::io::stdout(), "{opening}");
        Ok(())
    }

    fn take_turns(&mut self) -> Flow<()> {
        if self.record.state.next == Next::Done {
            self.reopen()?;
        }
        while let Next::Call { role, round } = self.record.state.next {
            self.wait_while_held(round)?;
            let heard = self.take_up_unheard(role, round)?;
            let mut spec = native::spec_copy(self.info)?;
            let Turn {
                mut messages,
                question,
                edits,
            } = match role {
                Role::Reviewer => self.review(round, &spec)?,
                Role::Implementor => self.implement(round, &mut spec)?,
            };
            if !question.trim().is_empty() {
                messages.extend(questions::log_messages(round, &question));
                self.record.state.unasked = Some((round, question));
            }
            let mut progress = Progress::of_log(&self.info.log());
            for message in &messages {
                if let LogMessage::Run(event) = message {
                    progress.apply(event, None);
                }
            }
            self.record.state.heard.extend(heard);
            let _lock = notes::lock(self.cx, &self.info.dir)?;
            messages.extend(self.advance(role, round, progress.cost())?);
            let findings = &self.record.state.findings;
            let name = |extension| format!("responses/{}-{round}.{extension}", role.name());
            let mut files = vec![
                (name("md"), write::prose(findings, role, round)),
                (name("jsonl"), write::events(findings, role, round)),
                self.tracker(round),
            ];
            files.extend(edits);
            if role == Role::Implementor {
                files.push(("spec.md".into(), spec));
            }
            self.record.commit(files, &messages)?;
            self.run.release(&self.info.dir)?;
        }
        Ok(())
    }

    fn tracker(&self, round: u32) -> (String, String) {
        let findings = &self.record.state.findings;
        let tracker = write::tracker(&self.info.label, round, findings);
        ("tracker.md".into(), tracker)
    }

    fn unheard(&mut self) -> Result<Vec<Unheard>> {
        let state = &self.record.state;
        self.answers.read_new(self.cx, self.info, &state.questions);
        unheard::find(self.info, state, &self.answers)
    }

    /// Adds an exchange to a run that was done. Its last round is over, whoever spoke last in it.
    fn reopen(&mut self) -> Result<()> {
        let round = Progress::of_log(&self.info.log()).rounds_finished;
        let unheard = self.unheard()?;
        let state = &mut self.record.state;
        let scheduled = state.add_exchange(self.degree, Role::Implementor, round, &unheard);
        let messages = round_log::going_on(state, round, &scheduled);
        self.record.commit(vec![self.tracker(round)], &messages)
    }

    fn wait_while_held(&self, round: u32) -> Flow<()> {
        let is_held =
            || Hold::of(&self.info.dir).is_some_and(|hold| hold.applies(round.saturating_sub(1)));
        if !is_held() {
            return Ok(());
        }
        self.record.say(&[RunEvent::Held.into()])?;
        while is_held() {
            if cancel::is_requested() {
                return Err(Halt(log::terminated()));
            }
            thread::sleep(HOLD_POLL);
        }
        Ok(self.record.say(&[RunEvent::Released.into()])?)
    }

    /// Reopens what the person has written about since the last call, and returns what the coming one will hear.
    fn take_up_unheard(&mut self, role: Role, round: u32) -> Result<Vec<String>> {
        let unheard = self.unheard()?;
        let reopened = self.record.state.reopen(&unheard);
        if !reopened.is_empty() {
            let messages = round_log::reopened(&reopened);
            self.record.commit(vec![self.tracker(round)], &messages)?;
        }
        Ok(self.record.state.heard_by(self.degree, role, &unheard))
    }

    /// Chooses the next call, and returns the messages that close the round or the run.
    fn advance(
        &mut self,
        role: Role,
        round: u32,
        cost: Option<f64>,
    ) -> Result<Vec<LogMessage<'static>>> {
        let unheard = self.unheard()?;
        let state = &mut self.record.state;
        let scheduled = state.advance(self.degree, role, round, &unheard);
        let mode = &self.info.mode;
        Ok(round_log::after_call(mode, state, round, &scheduled, cost))
    }

    fn review(&mut self, round: u32, spec: &str) -> Flow<Turn> {
        self.record.say(&round_log::round_started(round))?;
        let (review, priced): (ReviewerReply, _) = self.call(Role::Reviewer, round, spec)?;
        review.apply(&mut self.record.state.findings, round);
        let new = Counts::of(
            self.record
                .state
                .findings
                .iter()
                .filter(|finding| finding.round() == round),
        );
        let mut messages = vec![
            priced,
            RunEvent::FindingsRaised {
                count: new.total as u32,
            }
            .into(),
        ];
        if new.total > 0 {
            messages.push(round_log::event(
                &self.info.mode,
                "round_findings",
                json!({"round_number": round, "issues": new.by_priority}),
            ));
        }
        Ok(Turn {
            messages,
            question: review.decision_needed,
            edits: None,
        })
    }

    fn implement(&mut self, round: u32, spec: &mut String) -> Flow<Turn> {
        let (implementation, priced): (ImplementorReply, _) =
            self.call(Role::Implementor, round, spec)?;
        // The person may have edited this copy during the call.
        *spec = native::spec_copy(self.info)?;
        let (edits, warnings) = implementation.apply(&mut self.record.state.findings, spec, round);
        let mut messages = vec![priced];
        messages.extend(warnings.into_iter().map(call_log::warning));
        Ok(Turn {
            messages,
            question: implementation.decision_needed,
            edits: Some(edits.to_file(round)?),
        })
    }

    /// Returns the reply with the log message that prices it, which is committed with the reply's effects.
    fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        role: Role,
        round: u32,
        spec: &str,
    ) -> Flow<(T, LogMessage<'static>)> {
        let budget = self.budget_left()?;
        // A note is then either in this prompt, or knows that this call began before it.
        let lock = notes::lock(self.cx, &self.info.dir)?;
        let prompt = self.prompt(role, round, spec)?;
        let environment = vec![
            ("CA_TUI_DIMENSION", self.info.mode.clone()),
            ("CA_TUI_ROUND", round.to_string()),
        ];
        self.record.say(&[call_log::started(role)])?;
        drop(lock);
        let call = Call {
            role: role.name(),
            prompt,
            cwd: &self.info.source_dir(),
            budget,
            environment,
        };
        let (usage, reply) = self.caller.call(call, |news| {
            // A log that cannot be written fails the next commit, which says why.
            let _ = self.record.say(&call_log::news(role, news));
        });
        let priced = call_log::ended(role, usage);
        match reply {
            Ok(reply) => Ok((reply, priced)),
            Err(CallFailure::Cancelled) => Err(Halt(log::terminated())),
            Err(failure) => {
                self.record.say(&[priced])?;
                if !usage.is_lower_bound {
                    self.run.release(&self.info.dir)?;
                }
                Err(match failure {
                    CallFailure::Failed(why) => Halt::new(Ending::Failed, why),
                    _ => self.out_of_budget(),
                })
            }
        }
    }

    /// Pauses the run if no further call may be made.
    fn budget_left(&self) -> Flow<Option<f64>> {
        if cancel::is_requested() {
            return Err(Halt(log::terminated()));
        }
        match self.run.reserve(self.cx, &self.info.dir)? {
            Allowance::Unlimited => Ok(None),
            Allowance::Dollars(share) => Ok(Some(share)),
            Allowance::Nothing => Err(self.out_of_budget()),
        }
    }

    fn out_of_budget(&self) -> Halt {
        Halt(log::out_of_budget(&format!(
            "its share of {} is spent",
            phrase::dollars(self.run.budget)
        )))
    }

    fn prompt(&self, role: Role, round: u32, spec: &str) -> Result<String> {
        let state = &self.record.state;
        let (awaiting, others): (Vec<_>, Vec<_>) = state
            .findings
            .iter()
            .partition(|finding| state.awaits(self.degree, role, finding));
        let notes =
            text::decode_typed(&file::read(&self.info.dir.join("context.md"))?.unwrap_or_default());
        let context = notes + &self.answers.for_prompt(self.cx, self.info);
        let earlier_reviews =
            file::read_text(&self.info.dir.join(native::EARLIER_REVIEWS))?.unwrap_or_default();
        let which_round = if state.extra_call.is_some() {
            format!("{round}, an extra one for what the person has written")
        } else {
            format!("{round} of at most {}", self.degree.round_cap())
        };
        let sequel = if self.degree == Degree::Light {
            SINGLE_PASS
        } else {
            DEBATE
        };
        let spec_path = self
            .info
            .spec
            .as_deref()
            .unwrap_or(Path::new("a file whose path is not known"));
        let values = [
            ("sequel", sequel),
            ("spec_path", &spec_path.to_string_lossy()),
            (
                "edits",
                &diff::unified(&native::spec_base(self.info)?, spec),
            ),
            ("earlier_reviews", earlier_reviews.as_str()),
            ("spec", spec),
            ("focus", &prompt::render(self.cx, &self.info.mode, &[])?),
            ("round", &which_round),
            ("degree", self.degree.name()),
            ("context", &context),
            ("awaiting", &write::digest(awaiting, "")),
            ("earlier", &write::digest(others, "")),
        ];
        prompt::render(self.cx, role.name(), &values)
    }
}

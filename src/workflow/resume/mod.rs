//! Restarting a task whose question has been answered.

mod route;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use self::route::Route;
pub use self::route::asker;
use super::inbox::{InboxGroup, InboxItem, ItemKind, Target, Urgency};
use super::project::Project;
use super::tmux;
use crate::agent::live::OpenSession;
use crate::agent::{adapters, tracking};
use crate::core::{Context, LockKey, Plan, Preview, Receipt, SessionId};
use crate::error::{Code, Error, Result};
use crate::process::Foreground;
use crate::question::sources::local::LocalQuestion;
use crate::question::{self, Question, QuestionState};
use crate::state::journal::{self, Intent, Phase};
use crate::text::phrase;

const ACTION: &str = "question resume";
/// An agent takes a while to show that it has started, and until then a second try would start another.
const TIME_TO_START: SignedDuration = SignedDuration::from_secs(60);

/// Whether a person is at the terminal, to see an agent open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Attended,
    Unattended,
}

#[derive(Serialize)]
pub struct Restarted {
    id: String,
    how: Manner,
    session: Option<SessionId>,
    command: Option<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Manner {
    Woken,
    TmuxWindow,
    Terminal,
}

#[derive(Serialize, Deserialize)]
struct JournalData {
    id: String,
    /// The one that was reopened.
    #[serde(default)]
    session: Option<SessionId>,
}

/// It is not counted: the person has answered, and an agent that is there will collect it unasked.
pub fn rows(project: &Project) -> impl Iterator<Item = InboxItem> {
    let questions = project.questions.questions.iter();
    let answered = questions.filter(|question| question.relaunch.is_some());
    answered.map(|question| InboxItem {
        key: format!("answered {}", question.id),
        kind: ItemKind::Answered,
        urgency: Urgency::Idle,
        group: InboxGroup::Parked,
        project: project.name.clone(),
        project_dir: Some(project.dir.clone()),
        title: question.reference.clone(),
        detail: format!("not resumed yet: {}", question.title),
        since: question.asked_at,
        snoozed_until: None,
        target: Some(Target::Question(question.id.clone())),
    })
}

pub fn plan(cx: &Context, question: &Question, attendance: Attendance) -> Result<Plan<Restarted>> {
    let prompt = prompt_for(question)?;
    let route = Route::find(cx, question, &prompt)?;
    require_no_recent_try(cx, question, &route)?;
    let preview = Preview::new(format!("Resume {}", question.reference));
    let preview = match &route {
        Route::Wake(session) => preview
            .step(format!(
                "Wake {}, which is open in {}, with:",
                tracking::describe(&session.id),
                cx.abbreviate(&session.cwd)
            ))
            .step(format!("  {}", notice(cx, question, &prompt))),
        Route::Reopen(id, agent) => opening(
            cx,
            preview,
            &format!("Reopen {}", tracking::describe(id)),
            agent,
        ),
        Route::Begin { agent, lost } => opening(cx, preview, "Start a new session", agent)
            .warnings(lost.iter().map(|id| {
                let lost = tracking::describe(id);
                format!(
                    "{lost} cannot be reopened here, so the new one starts without its history."
                )
            })),
    };
    let shown = question.clone();
    Ok(preview.then(move |cx| {
        if attendance == Attendance::Unattended && !matches!(route, Route::Wake(_)) {
            let message = "an agent is opened only for a person at a terminal";
            let hint = "Nothing was started. Run this yourself, or use the cockpit.";
            return Err(Error::new(Code::NotNow, message, hint));
        }
        let _lock = cx.lock(LockKey::Question { id: &shown.id })?;
        let session = reopened(&route).cloned();
        let reopening = session.as_ref().map(|session| LockKey::Reopening {
            session: &session.id,
        });
        let _session_lock = reopening.map(|key| cx.lock(key)).transpose()?;
        look_again(cx, &shown, &route)?;
        let subject = format!("{} {}", cx.abbreviate(&shown.project), shown.reference);
        let id = shown.id.clone();
        let intent =
            Intent::new(ACTION, subject, &shown.title).with_data(JournalData { id, session });
        journal::record(cx, intent, |_| match route {
            Route::Wake(session) => wake(cx, &shown, session, &notice(cx, &shown, &prompt)),
            Route::Reopen(id, agent) => open(cx, &shown, Some(id), agent),
            Route::Begin { agent, .. } => open(cx, &shown, None, agent),
        })
    }))
}

fn opening(cx: &Context, preview: Preview, what: &str, agent: &Foreground) -> Preview {
    let place = if tmux::is_inside(cx) {
        "in a new tmux window"
    } else {
        "in this terminal, until it exits"
    };
    preview
        .step(format!("{what} in {}, {place}:", cx.abbreviate(&agent.cwd)))
        .step(format!("  {}", agent.command_line()))
}

fn prompt_for(question: &Question) -> Result<String> {
    if let Some(line) = &question.relaunch {
        return Ok(line.clone());
    }
    let (code, why, hint) = match question.state {
        _ if question.is_open() => (Code::NotNow, "has no answer yet", "Answer it first."),
        QuestionState::Resumed => (
            Code::AlreadyDone,
            "has resumed already",
            "Nothing was started.",
        ),
        QuestionState::Dropped => (Code::NotNow, "was dropped", "Reopen it, and answer it."),
        _ => (
            Code::NotNow,
            "is taken up by whatever asked it",
            "`ca-tui question show` says when that will be.",
        ),
    };
    Err(Error::new(
        code,
        format!("{} {why}", question.reference),
        hint,
    ))
}

/// A model is told that a message from outside is not its user's, so it is sent to fetch the answer.
fn notice(cx: &Context, question: &Question, prompt: &str) -> String {
    match LocalQuestion::load(cx, &question.project, &question.id) {
        Ok(Some(record)) => record.notice(),
        _ => prompt.into(),
    }
}

fn reopened(route: &Route) -> Option<&SessionId> {
    match route {
        Route::Reopen(id, _) => Some(id),
        Route::Wake(_) | Route::Begin { .. } => None,
    }
}

/// Nor for another of the same session's tasks, which would open that session twice.
fn require_no_recent_try(cx: &Context, question: &Question, route: &Route) -> Result<()> {
    let is_same = |data: JournalData| {
        data.id == question.id
            || reopened(route).is_some_and(|id| data.session.as_ref() == Some(id))
    };
    let mut log = journal::open(cx);
    log.refresh()?;
    let earlier = journal::latest(log.records()).into_iter().find(|entry| {
        entry.action == ACTION
            && entry.phase != Phase::Failed
            && cx.now().duration_since(entry.at).abs() < TIME_TO_START
            && entry.data().is_some_and(is_same)
    });
    let Some(earlier) = earlier else {
        return Ok(());
    };
    let ago = phrase::age(earlier.at, cx.now());
    let message = format!(
        "{}, or its session, was restarted {ago} ago",
        question.reference
    );
    let hint = "Nothing more was started. If that came to nothing, try again in a minute.";
    Err(Error::new(Code::AlreadyDone, message, hint))
}

fn look_again(cx: &Context, shown: &Question, route: &Route) -> Result<()> {
    let now = question::list(cx, std::slice::from_ref(&shown.project)).questions;
    if let Some(now) = now.iter().find(|question| question.id == shown.id) {
        let prompt = prompt_for(now)?;
        require_no_recent_try(cx, now, route)?;
        if Route::find(cx, now, &prompt)?.is_same_as(route) {
            return Ok(());
        }
    }
    let message = format!("{}, or its session, has changed", shown.reference);
    Err(Error::new(
        Code::Changed,
        message,
        "Nothing was started. Try again.",
    ))
}

const NOT_YET: &str = "It shows as resumed once the agent has taken it up.";

fn wake(
    cx: &Context,
    question: &Question,
    session: OpenSession,
    notice: &str,
) -> Result<Receipt<Restarted>> {
    let name = tracking::describe(&session.id);
    let sent = match adapters::host(&session.id.agent) {
        Some(host) => host.send_notice(cx, &session, notice),
        None => Err("its agent is not known".into()),
    };
    if let Err(why) = sent {
        let hint = format!("Tell it yourself: {notice}");
        return Err(Error::new(
            Code::LaunchFailed,
            format!("{name} was not woken: {why}"),
            hint,
        ));
    }
    Ok(
        Receipt::new(format!("{name} has been told. {NOT_YET}")).with(Restarted {
            id: question.id.clone(),
            how: Manner::Woken,
            session: Some(session.id),
            command: None,
        }),
    )
}

fn open(
    cx: &Context,
    question: &Question,
    session: Option<SessionId>,
    agent: Foreground,
) -> Result<Receipt<Restarted>> {
    let command = Some(agent.words());
    let (receipt, how) = if tmux::is_inside(cx) {
        tmux::open_window(cx, &agent)?;
        (
            Receipt::new(format!("Opened a tmux window for it. {NOT_YET}")),
            Manner::TmuxWindow,
        )
    } else {
        let receipt = Receipt::new(format!("Gave the agent the terminal. {NOT_YET}"));
        (
            Receipt {
                then_run: Some(agent),
                ..receipt
            },
            Manner::Terminal,
        )
    };
    Ok(receipt.with(Restarted {
        id: question.id.clone(),
        how,
        session,
        command,
    }))
}

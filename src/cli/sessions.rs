//! `ca-tui sessions`.

use jiff::Timestamp;

use super::output::{Cell, Output, PLAIN, STRONG, WARNING, cell};
use crate::agent::tracking;
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::text::{self, phrase};
use crate::workflow::sessions::{self, LiveSession, SessionReader, SessionsJson};

pub fn run(cx: &Context, out: &Output) -> Result<()> {
    let mut found = SessionReader::survey(cx);
    sessions::take_in_waits(&mut found, tracking::waiting_sessions(cx));
    found.sort_by_key(|session| (!session.state.is_waiting(), session.since));
    out.show(
        || SessionsJson::new(&found),
        |page| {
            page.table(0, found.iter().map(|session| row(session, cx.now())));
            if cx.projects.is_empty() {
                page.line("There is no project here. Run it inside one, or name one with -C.");
            } else if found.is_empty() {
                let places = phrase::list(cx.projects.iter().map(|dir| cx.abbreviate(dir)));
                page.line(format!("No session is open in {places}."));
            }
        },
    )
}

fn row(session: &LiveSession, now: Timestamp) -> Vec<Cell> {
    let style = if session.state.is_waiting() {
        WARNING
    } else {
        PLAIN
    };
    let age = session.since.map(|since| phrase::age(since, now));
    vec![
        cell(file::name(&session.checkout)),
        (STRONG, session.open.id.agent.clone()),
        cell(&session.open.id.id),
        (style, session.state_word().into()),
        cell(age.unwrap_or_default()),
        cell(session.progress.usage()),
        cell(text::shorten(
            session.activity.as_deref().unwrap_or_default(),
            70,
        )),
    ]
}

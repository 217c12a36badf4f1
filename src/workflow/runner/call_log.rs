//! What the log says about one call.

use crate::agent::CallNews;
use crate::review::finding::Role;
use crate::review::script::log::LogMessage;
use crate::run::{RunEvent, Usage, usage};

fn caller(role: Role) -> &'static str {
    match role {
        Role::Reviewer => "Reviewer",
        Role::Implementor => "Implementor",
    }
}

pub fn started(role: Role) -> LogMessage<'static> {
    RunEvent::CallStarted {
        caller: caller(role).into(),
        is_second_try: false,
    }
    .into()
}

pub fn news(role: Role, news: CallNews) -> Vec<LogMessage<'static>> {
    match news {
        CallNews::Activity { elapsed, words } => {
            let text = format!("{}: {words}", role.name()).into();
            vec![
                RunEvent::Activity {
                    seconds: elapsed.as_secs(),
                    text,
                }
                .into(),
            ]
        }
        CallNews::Retrying(usage, fault) => vec![
            ended(role, usage),
            warning(format!("invalid reply: {fault}")),
            RunEvent::CallStarted {
                caller: caller(role).into(),
                is_second_try: true,
            }
            .into(),
        ],
        CallNews::Opened(_) | CallNews::Remarked(_) => Vec::new(),
    }
}

/// In whole cents, so that our sums agree with those of anyone who reads the log.
pub fn ended(role: Role, used: Usage) -> LogMessage<'static> {
    let usage = Usage {
        dollars: used.dollars.map(usage::to_cents),
        ..used
    };
    RunEvent::CallEnded {
        caller: caller(role).into(),
        usage,
    }
    .into()
}

pub fn warning(text: String) -> LogMessage<'static> {
    RunEvent::Warning { text: text.into() }.into()
}

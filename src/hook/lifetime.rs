//! Knowing when a hook that waits has lost its session. An agent that is killed leaves its hooks running.

use std::time::Duration;

use super::Hook;
use crate::agent::session::Session;
use crate::process::{self, ProcessId};

/// How often a waiting hook looks.
pub const CHECK_INTERVAL: Duration = Duration::from_millis(300);
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];

pub struct Lifetime<'a> {
    hook: &'a Hook,
    processes: Vec<ProcessId>,
}

impl<'a> Lifetime<'a> {
    pub fn of(hook: &'a Hook) -> Self {
        let mut processes = hook.host.session_processes(&hook.cx);
        if processes.is_empty() {
            // The hook's parent is usually a shell, which outlives the agent too.
            let starter = process::ancestors()
                .find(|process| !SHELLS.iter().any(|shell| process.is_called(shell)));
            processes.extend(starter.map(|process| process.id));
        }
        Self { hook, processes }
    }

    pub fn is_over(&self) -> bool {
        let cx = &self.hook.cx;
        !self.processes.iter().any(|process| process.is_alive())
            || Session::load(cx, &self.hook.event.session_id)
                .is_some_and(|session| session.has_ended)
    }
}

//! The agent process of a call under way, which must not outlast its time limit even if its caller is killed.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::core::Context;
use crate::error::Result;
use crate::failpoint;
use crate::file::{self, record};
use crate::process::{ProcessId, stop};

#[derive(Serialize, Deserialize)]
struct CallRecord {
    group: ProcessId,
}

pub(super) fn record_path(cx: &Context, owner: &str) -> PathBuf {
    cx.state_for("calls", owner).with_extension("json")
}

/// The agent that `owner` started and that is still running.
pub fn agent_of(cx: &Context, owner: &str) -> Option<ProcessId> {
    agent_in(&record_path(cx, owner))
}

fn agent_in(record: &Path) -> Option<ProcessId> {
    let CallRecord { group } = record::load(record).ok()??;
    group.is_alive().then_some(group)
}

/// Stands for a call from its agent's start until it is dropped.
pub(super) struct RunningCall {
    record: PathBuf,
    watchdog: Option<Child>,
}

impl RunningCall {
    /// If we die, the agent is ended once it has run for `allowance`.
    pub fn begin(cx: &Context, record: PathBuf, pid: u32, allowance: Duration) -> Result<Self> {
        let mut call = Self {
            record,
            watchdog: None,
        };
        let Some(group) = ProcessId::of(pid) else {
            return Ok(call);
        };
        record::save(&call.record, &CallRecord { group })?;
        if let Some(program) = &cx.program {
            let mut command = Command::new(program);
            command
                .arg("watchdog")
                .arg(&call.record)
                .arg(allowance.as_secs().to_string());
            command.current_dir("/").env_remove(failpoint::SWITCH);
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let started = crate::process::detach::in_new_session(&mut command).spawn();
            call.watchdog =
                Some(started.map_err(|cause| crate::error::Error::io("start", program, cause))?);
        }
        Ok(call)
    }
}

impl Drop for RunningCall {
    fn drop(&mut self) {
        // A record that stays names a process that is gone.
        let _ = file::remove(&self.record);
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill();
            let _ = watchdog.wait();
        }
    }
}

/// `ca-tui watchdog`. Its standard input is a pipe from the caller, which closes when the caller dies.
pub fn watchdog(record: &Path, allowance: Duration) {
    let start = Instant::now();
    let Some(agent) = agent_in(record) else {
        return;
    };
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    while agent.is_alive() && start.elapsed() < allowance {
        std::thread::sleep(Duration::from_millis(200));
    }
    stop::kill_tree(agent);
}

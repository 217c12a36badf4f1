//! A sandbox with one design review in it, whose processes can be looked at and are never left behind.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal};
use serde_json::Value;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::cockpit::Cockpit;
use crate::sandbox::{Sandbox, wait_until};

pub const TITLE: &str = "queue";
pub const DIMENSIONS: [&str; 3] = ["coherence", "structure", "robustness"];
pub const SPEC: &str = "project/queue.md";
pub const SPEC_TEXT: &str = "# Queue\n\n## 1 Delivery\n\nExactly once.\n\n## 2 Storage\n\nIn memory.\n\n\
                             ## 3 Limits\n\nNo limit.\n\n## 4 Owner\n\nNobody.\n";

pub struct Scene(Sandbox);

impl Scene {
    pub fn new() -> Self {
        let sandbox =
            Sandbox::new().with_tools(&["sh", "cat", "date", "mkdir", "mv", "sleep", "stty", "dd"]);
        sandbox.write(SPEC, SPEC_TEXT);
        Self(sandbox)
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.0.environment.push((variable.into(), value.into()));
    }

    /// The cockpit on its Review tab, once that shows `text`.
    pub fn cockpit(&self, text: &str) -> Cockpit {
        let mut cockpit = Cockpit::open(self);
        cockpit.expect("Review").press("2").expect(text);
        cockpit
    }

    pub fn review(&self) -> Value {
        self.json(&["review", "show", TITLE])
    }

    pub fn dimension(&self, name: &str) -> Value {
        let review = self.review();
        let mut dimensions = review["dimensions"].as_array().unwrap().iter();
        dimensions
            .find(|dimension| dimension["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    pub fn states(&self) -> [Value; 3] {
        let review = self.review();
        [0, 1, 2].map(|index| review["dimensions"][index]["state"].clone())
    }

    pub fn await_stage(&self, stage: &str) {
        wait_until(&format!("the stage is {stage}"), || {
            self.review()["stage"] == stage
        });
    }

    pub fn await_state(&self, dimension: &str, state: &str) {
        wait_until(&format!("{dimension} is {state}"), || {
            self.dimension(dimension)["state"] == state
        });
    }

    pub fn await_file(&self, path: impl AsRef<Path>) -> String {
        wait_until(&format!("{} is written", path.as_ref().display()), || {
            !self.read(&path).is_empty()
        });
        self.read(path)
    }

    /// Oldest first.
    pub fn workspaces(&self, dimension: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.home.join("reviews/project"))
            .into_iter()
            .flatten();
        let mut found: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        found.retain(|dir| {
            dir.to_str()
                .unwrap()
                .contains(&format!("/{TITLE}-{dimension}-"))
        });
        found.sort();
        found
    }

    pub fn workspace(&self, dimension: &str) -> PathBuf {
        wait_until(&format!("{dimension} has a workspace"), || {
            !self.workspaces(dimension).is_empty()
        });
        self.workspaces(dimension).remove(0)
    }

    /// The actions that the journal records as done.
    pub fn decisions(&self) -> Vec<String> {
        let journal = self.json(&["journal"]);
        let done = journal["entries"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["phase"] == "done");
        done.map(|entry| entry["action"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn process_in(&self, pid_file: impl AsRef<Path>) -> Process {
        Process(self.await_file(pid_file).trim().parse().unwrap())
    }

    /// Everything that the test started works in its scratch home, and nothing else does.
    pub fn processes(&self) -> Vec<Process> {
        let system = snapshot(ProcessesToUpdate::All);
        let is_ours = |process: &&sysinfo::Process| {
            process.cwd().is_some_and(|cwd| cwd.starts_with(&self.home))
        };
        system
            .processes()
            .values()
            .filter(is_ours)
            .map(|process| Process(process.pid().as_u32()))
            .collect()
    }

    pub fn await_quiet(&self) {
        wait_until("every process has ended", || self.processes().is_empty());
    }
}

impl From<Sandbox> for Scene {
    fn from(sandbox: Sandbox) -> Self {
        Self(sandbox)
    }
}

impl Deref for Scene {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        wait_until("nothing is left running", || {
            self.processes()
                .into_iter()
                .inspect(|process| process.signal(Signal::KILL))
                .count()
                == 0
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    Suspended,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

impl Process {
    pub fn life(self) -> Life {
        let pid = sysinfo::Pid::from_u32(self.0);
        match snapshot(ProcessesToUpdate::Some(&[pid]))
            .process(pid)
            .map(sysinfo::Process::status)
        {
            None | Some(ProcessStatus::Zombie | ProcessStatus::Dead) => Life::Gone,
            Some(ProcessStatus::Stop) => Life::Suspended,
            Some(_) => Life::Running,
        }
    }

    pub fn await_life(self, life: Life) {
        wait_until(&format!("{self:?} is {life:?}"), || self.life() == life);
    }

    pub fn signal(self, signal: Signal) {
        // It may have ended by itself.
        let _ = rustix::process::kill_process(self.pid(), signal);
    }

    pub fn group(self) -> Pid {
        rustix::process::getpgid(Some(self.pid())).unwrap()
    }

    pub fn pid(self) -> Pid {
        Pid::from_raw(self.0.cast_signed()).unwrap()
    }
}

fn snapshot(which: ProcessesToUpdate<'_>) -> System {
    let details = ProcessRefreshKind::nothing()
        .with_cwd(UpdateKind::Always)
        .without_tasks();
    let mut system = System::new().unwrap();
    system.refresh_processes_specifics(which, true, details);
    system
}

impl std::ops::DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

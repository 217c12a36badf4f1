//! The user's own processes, each known by id and start time so that a reused id is never mistaken.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    /// Seconds since the Unix epoch.
    pub started: u64,
    /// Stands for the boot and the tick at which it started, where the system tells. Setting the clock moves
    /// `started`, and leaves this alone.
    #[serde(default)]
    pub birthmark: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    Suspended,
    Gone,
}

impl ProcessId {
    pub fn of(pid: u32) -> Option<Self> {
        look_up(pid).map(|(id, _)| id)
    }

    pub fn life(self) -> Life {
        // A cockpit asks this of every session at every look, and one small file is far quicker than `sysinfo`.
        if let Some(stat) = Stat::of(self.pid)
            && let Some((ours, now)) = self.birthmark.zip(stat.birthmark())
        {
            return if ours == now { stat.life } else { Life::Gone };
        }
        match look_up(self.pid) {
            Some((now, life)) if self.is(now) => life,
            _ => Life::Gone,
        }
    }

    pub fn is_alive(self) -> bool {
        self.life() != Life::Gone
    }

    pub fn is(self, other: Self) -> bool {
        let has_same_start = match self.birthmark.zip(other.birthmark) {
            Some((ours, theirs)) => ours == theirs,
            // Start times are worked out from the boot time, which can round either way.
            None => self.started.abs_diff(other.started) <= 1,
        };
        self.pid == other.pid && has_same_start
    }

    /// Sends a signal if this is still the same process, and says whether it did.
    pub fn signal(self, signal: Signal) -> bool {
        let pid = i32::try_from(self.pid)
            .ok()
            .filter(|&pid| pid > 1)
            .and_then(rustix::process::Pid::from_raw);
        self.is_alive() && pid.is_some_and(|pid| rustix::process::kill_process(pid, signal).is_ok())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub parent: Option<u32>,
    pub argv: Vec<String>,
    pub exe: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
}

impl Process {
    /// Whether it runs a program of this name, whatever it was started as.
    pub fn is_called(&self, name: &str) -> bool {
        let started_as = self.argv.first().map(Path::new);
        started_as
            .into_iter()
            .chain(self.exe.as_deref())
            .any(|path| path.ends_with(name))
    }
}

/// Every live process of the current user.
pub fn table() -> Vec<Process> {
    described(ProcessesToUpdate::All)
}

/// A live process of the current user.
pub fn find(pid: u32) -> Option<Process> {
    described(ProcessesToUpdate::Some(&[Pid::from_u32(pid)])).pop()
}

/// Our parent, its parent, and so on.
pub fn ancestors() -> impl Iterator<Item = Process> {
    let parent = find(std::os::unix::process::parent_id());
    std::iter::successors(parent, |child| find(child.parent?))
}

fn described(which: ProcessesToUpdate<'_>) -> Vec<Process> {
    let details = ProcessRefreshKind::nothing()
        .with_user(UpdateKind::Always)
        .with_cmd(UpdateKind::Always)
        .with_exe(UpdateKind::Always)
        .with_cwd(UpdateKind::Always);
    let Some(system) = snapshot(which, details) else {
        return Vec::new();
    };
    let user = rustix::process::getuid().as_raw();
    let ours = system.processes().values().filter(|process| {
        process.user_id().is_some_and(|owner| **owner == user) && life_of(process) != Life::Gone
    });
    ours.map(|process| Process {
        id: id_of(process),
        parent: process.parent().map(Pid::as_u32),
        argv: process
            .cmd()
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect(),
        exe: process.exe().map(Path::to_owned),
        cwd: process.cwd().map(Path::to_owned),
    })
    .collect()
}

/// The children of `ancestors`, their children, and so on.
pub fn descendants(table: &[Process], ancestors: &[ProcessId]) -> Vec<ProcessId> {
    let mut family: Vec<_> = table
        .iter()
        .map(|p| p.id)
        .filter(|id| ancestors.iter().any(|a| a.is(*id)))
        .collect();
    let given = family.len();
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|id| id.pid) {
        for child in table
            .iter()
            .filter(|process| process.parent == Some(parent))
        {
            if !family.contains(&child.id) {
                family.push(child.id);
            }
        }
        next += 1;
    }
    family.split_off(given)
}

fn look_up(pid: u32) -> Option<(ProcessId, Life)> {
    let pid = Pid::from_u32(pid);
    let system = snapshot(
        ProcessesToUpdate::Some(&[pid]),
        ProcessRefreshKind::nothing(),
    )?;
    system
        .process(pid)
        .map(|process| (id_of(process), life_of(process)))
}

fn snapshot(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, details.without_tasks());
    Some(system)
}

fn id_of(process: &sysinfo::Process) -> ProcessId {
    let pid = process.pid().as_u32();
    ProcessId {
        pid,
        started: process.start_time(),
        birthmark: Stat::of(pid).and_then(|stat| stat.birthmark()),
    }
}

/// From `/proc/PID/stat`, where there is one.
struct Stat {
    life: Life,
    start_tick: String,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The state is field 3 and the start tick field 22. Field 2 is a name in brackets that may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let life = match fields.next()? {
            "Z" | "X" | "x" => Life::Gone,
            "T" | "t" => Life::Suspended,
            _ => Life::Running,
        };
        let start_tick = fields.nth(18)?.into();
        Some(Self { life, start_tick })
    }

    fn birthmark(&self) -> Option<u64> {
        static BOOT: LazyLock<Option<String>> =
            LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").ok());
        u64::from_str_radix(
            &text::fingerprint(&[BOOT.as_deref()?, &self.start_tick]),
            16,
        )
        .ok()
    }
}

/// The clock tick since boot at which a process started, where the system tells.
pub fn start_tick(pid: u32) -> Option<String> {
    Stat::of(pid).map(|stat| stat.start_tick)
}

fn life_of(process: &sysinfo::Process) -> Life {
    match process.status() {
        ProcessStatus::Zombie | ProcessStatus::Dead => Life::Gone,
        ProcessStatus::Stop | ProcessStatus::Tracing => Life::Suspended,
        _ => Life::Running,
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_process_with_another_start_time_is_not_signalled() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let id = ProcessId::of(child.id()).unwrap();
        for birthmark in [None, Some(0)] {
            assert!(
                !ProcessId {
                    started: id.started - 60,
                    birthmark,
                    ..id
                }
                .signal(Signal::KILL)
            );
        }
        assert!(id.is_alive());
        assert!(id.signal(Signal::KILL));
        child.wait().unwrap();
        assert!(!id.is_alive());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_process_recorded_before_the_clock_was_set_is_still_known() {
        let id = ProcessId::of(std::process::id()).unwrap();
        assert!(
            ProcessId {
                started: id.started - 3_600,
                ..id
            }
            .is_alive()
        );
        assert_ne!(id.birthmark, ProcessId::of(1).unwrap().birthmark);
    }
}

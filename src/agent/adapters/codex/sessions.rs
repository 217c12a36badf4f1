//! Which of Codex's threads are open, and in which window.
//!
//! A background server runs the threads, and nothing says which window shows one. So each window is paired with a
//! loaded thread of its folder.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::{NAME, is_exec, is_rollout};
use crate::agent::live::{self, OpenSession, Wanted};
use crate::core::SessionId;
use crate::file::jsonl::JsonLines;
use crate::file::{self, Stamp};
use crate::process::{self, Process};
use crate::text;

/// Subcommands that show no thread.
const ERRANDS: [&str; 6] = [
    "app-server",
    "mcp",
    "mcp-server",
    "queue",
    "login",
    "sandbox",
];
const INDEX_END_BYTES: u64 = 64 << 10;

#[derive(Debug)]
struct Thread {
    id: String,
    cwd: PathBuf,
    rollout: PathBuf,
    is_exec: bool,
    /// Seconds since the Unix epoch, like a process's start.
    loaded: u64,
    written: u64,
}

/// It has a file for each loaded thread, until about a minute after the thread has left its window.
fn locks_dir(home: &Path) -> PathBuf {
    home.join("thread-writer-locks")
}

pub(super) fn signs(home: &Path) -> Vec<PathBuf> {
    days(home).take(1).chain([locks_dir(home)]).collect()
}

/// Rollouts are filed by year, month and day. The latest day comes first.
fn days(home: &Path) -> impl Iterator<Item = PathBuf> {
    let latest_first = |dir: PathBuf| file::list(&dir).into_iter().rev();
    latest_first(home.join("sessions"))
        .flat_map(latest_first)
        .flat_map(latest_first)
}

pub(super) fn find_rollout(home: &Path, id: &str) -> Option<PathBuf> {
    // A thread with no prompt has no rollout, and should not cost a search through years of them.
    let earliest = created(id).map(|at| {
        let day = (at - SignedDuration::from_hours(24)).strftime("%Y/%m/%d");
        home.join("sessions").join(day.to_string())
    });
    let ending = format!("-{id}.jsonl");
    days(home)
        .take_while(|day| earliest.as_ref().is_none_or(|earliest| day >= earliest))
        .flat_map(|day| file::list(&day))
        .find(|path| is_rollout(path) && file::name(path).ends_with(&ending))
}

/// A UUID of version 7 begins with its time.
fn created(id: &str) -> Option<Timestamp> {
    let digits = id.replace('-', "");
    let time = digits
        .get(..12)
        .filter(|_| digits.get(12..13) == Some("7"))?;
    Timestamp::from_millisecond(i64::from_str_radix(time, 16).ok()?).ok()
}

fn modified(path: &Path) -> u64 {
    Stamp::of(path).map_or(0, |stamp| {
        stamp.modified().as_second().max(0).cast_unsigned()
    })
}

impl Thread {
    /// `None` for a subagent's, which has no window.
    fn read(rollout: PathBuf) -> Option<Self> {
        let opening = JsonLines::open(&rollout, 0).ok()?.values().next()?;
        let about = &opening["payload"];
        if about["source"].get("subagent").is_some() {
            return None;
        }
        Some(Self {
            id: about["id"]
                .as_str()
                .filter(|id| live::is_plain_name(id))?
                .into(),
            cwd: about["cwd"].as_str()?.into(),
            is_exec: about["originator"] == "codex_exec",
            loaded: 0,
            written: modified(&rollout),
            rollout,
        })
    }

    /// How likely it is to be the one that the window shows; `None` if it cannot be.
    fn fit(&self, window: &Process) -> Option<impl Ord + use<>> {
        let is_named = window.argv.contains(&self.id);
        // Start times are worked out from the boot time, which can round either way.
        let is_since = |second: u64| second + 1 >= window.id.started;
        let may_be = folder_of(window).as_ref() == Some(&self.cwd)
            && self.is_exec == is_exec(window)
            && (is_since(self.loaded) || is_since(self.written));
        (is_named || may_be).then_some((is_named, is_since(self.loaded), self.written))
    }
}

fn loaded_threads(home: &Path) -> Vec<Thread> {
    let locks = locks_dir(home);
    // Earlier versions take no locks.
    if !locks.is_dir() {
        let recent = days(home).take(2).flat_map(|day| file::list(&day));
        return recent
            .filter(|path| is_rollout(path))
            .filter_map(Thread::read)
            .collect();
    }
    let read = |lock: PathBuf| {
        let name = file::name(&lock);
        let id = name
            .strip_suffix(".lock")
            .filter(|id| live::is_plain_name(id))?;
        Some(Thread {
            loaded: modified(&lock),
            ..Thread::read(find_rollout(home, id)?)?
        })
    };
    file::list(&locks).into_iter().filter_map(read).collect()
}

fn is_window(process: &Process) -> bool {
    let command = process.argv.get(1).map_or("", String::as_str);
    // Our own calls are ephemeral.
    process.is_called(NAME)
        && !ERRANDS.contains(&command)
        && !process.argv.iter().any(|word| word == "--ephemeral")
}

fn folder_of(window: &Process) -> Option<PathBuf> {
    let cwd = window.cwd.as_ref()?;
    let mut words = window.argv.iter();
    while let Some(word) = words.next() {
        if let Some(dir) = word.strip_prefix("--cd=") {
            return Some(file::resolve(&cwd.join(dir)));
        } else if word == "--cd" || word == "-C" {
            return Some(file::resolve(&cwd.join(words.next()?)));
        }
    }
    Some(cwd.clone())
}

/// The newest window chooses first, since it has the fewest threads to choose from.
fn pair(mut windows: Vec<Process>, mut threads: Vec<Thread>) -> Vec<(Process, Thread)> {
    windows.sort_by_key(|window| Reverse((window.id.started, window.id.pid)));
    let mut pairs = Vec::new();
    for window in windows {
        let fits = threads.iter().enumerate();
        let fits = fits.filter_map(|(index, thread)| Some((thread.fit(&window)?, index)));
        if let Some((_, best)) = fits.max() {
            pairs.push((window, threads.remove(best)));
        }
    }
    pairs
}

pub(super) fn open(home: &Path, is_wanted: Wanted<'_>) -> Vec<OpenSession> {
    let mut threads = loaded_threads(home);
    threads.retain(|thread| is_wanted(&thread.cwd));
    if threads.is_empty() {
        return Vec::new();
    }
    let windows = process::table().into_iter().filter(is_window).collect();
    let mut names = names(home);
    let session = |(window, thread): (Process, Thread)| OpenSession {
        name: names.remove(&thread.id),
        id: SessionId {
            agent: NAME.into(),
            id: thread.id,
        },
        cwd: thread.cwd,
        process: window.id,
        transcript: thread.rollout,
        state: None,
        since: None,
        takes_notices: true,
    };
    pair(windows, threads).into_iter().map(session).collect()
}

/// A server that was killed leaves its locks.
pub(super) fn is_loaded(home: &Path, id: &str) -> bool {
    locks_dir(home).join(format!("{id}.lock")).exists()
        && process::table()
            .iter()
            .any(|process| process.is_called(NAME))
}

pub(super) fn has_thread_with_no_window(home: &Path, cwd: &Path) -> bool {
    let loaded = loaded_threads(home);
    let in_folder = loaded.iter().filter(|thread| thread.cwd == cwd);
    in_folder.count() > open(home, &|folder| folder == cwd).len()
}

/// Of the threads that were named lately, by id.
fn names(home: &Path) -> HashMap<String, String> {
    let index = home.join("session_index.jsonl");
    let len = Stamp::of(&index).map_or(0, |stamp| stamp.len);
    let records = JsonLines::open(&index, len.saturating_sub(INDEX_END_BYTES));
    let named = |record: serde_json::Value| {
        let name = text::one_line(record["thread_name"].as_str()?);
        Some((record["id"].as_str()?.into(), name))
    };
    let records = records.into_iter().flat_map(JsonLines::values);
    records.filter_map(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::ProcessId;

    fn window(started: u64, command: &str) -> Process {
        Process {
            id: ProcessId {
                pid: 7,
                started,
                birthmark: None,
            },
            parent: None,
            argv: command.split(' ').map(String::from).collect(),
            exe: None,
            cwd: Some("/shop".into()),
        }
    }

    fn thread(id: &str, loaded: u64, written: u64) -> Thread {
        Thread {
            id: id.into(),
            cwd: "/shop".into(),
            rollout: PathBuf::new(),
            is_exec: false,
            loaded,
            written,
        }
    }

    fn shown(mut windows: Vec<Process>, threads: Vec<Thread>) -> Vec<(u64, String)> {
        windows.retain(is_window);
        let pairs = pair(windows, threads).into_iter();
        pairs
            .map(|(window, thread)| (window.id.started, thread.id))
            .collect()
    }

    #[test]
    fn each_window_gets_its_own_thread_whichever_was_written_last() {
        let windows = vec![window(100, "codex"), window(200, "codex")];
        let threads = vec![
            thread("a", 100, 900),
            thread("b", 200, 300),
            thread("dead", 10, 20),
        ];
        assert_eq!(
            shown(windows, threads),
            [(200, "b".into()), (100, "a".into())]
        );
    }

    #[test]
    fn a_thread_needs_a_window_that_could_be_its_own() {
        let one = |command| shown(vec![window(100, command)], vec![thread("a", 100, 100)]).len();
        assert_eq!(one("codex --cd /shop"), 1);
        for other in [
            "codex app-server",
            "codex exec --ephemeral",
            "codex exec",
            "codex -C /web",
            "vi",
        ] {
            assert_eq!(one(other), 0, "{other}");
        }
        let old = |command| shown(vec![window(100, command)], vec![thread("a", 10, 20)]).len();
        assert_eq!((old("codex"), old("codex resume a")), (0, 1));
    }

    #[test]
    fn a_rollout_is_found_by_its_id_in_any_time_zone() {
        let id = "01a2c002-febd-7f70-bb19-5043ef37aca1";
        let path = format!("sessions/2026/12/28/rollout-2026-12-28T20-15-51-{id}.jsonl");
        let home =
            crate::testing::folder(&[(&path, ""), ("sessions/2027/01/02/rollout-x.jsonl", "")]);
        assert_eq!(find_rollout(home.path(), id), Some(home.path().join(path)));
        assert_eq!(find_rollout(home.path(), "another"), None);
    }
}

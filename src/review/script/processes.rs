//! Finding the `review.py` process of a workspace, for certain or not at all.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::file;
use crate::process::{Process, ProcessId, child};
use crate::review::workspace_info::WorkspaceInfo;

/// A fresh run names its folder at most this long after it starts.
const SETUP_SECONDS: i64 = 15;

const SWITCHES: [&str; 2] = ["--fresh-sessions", "--chunked"];

/// What only a live command line can tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// The interpreter, its options and the script.
    pub command: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub stage: Option<String>,
    pub model: Option<String>,
    pub max_rounds: Option<u32>,
    #[serde(default)]
    pub min_rounds: Option<u32>,
    /// Those of `SWITCHES` that it was given.
    #[serde(default)]
    pub switches: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Search {
    Found(ProcessId, Invocation),
    Absent,
    /// Some process may be the one; this says why that is not certain.
    Uncertain(String),
}

struct ScriptProcess<'a> {
    process: &'a Process,
    script_index: usize,
}

impl<'a> ScriptProcess<'a> {
    /// A shell that wraps the script has the same words in its command line, but is not Python.
    fn recognise(process: &'a Process) -> Option<Self> {
        let interpreter = file::name(Path::new(process.argv.first()?)).to_lowercase();
        if !interpreter.starts_with("python") && !interpreter.starts_with("pypy") {
            return None;
        }
        let mut script_index = 1;
        loop {
            match process.argv.get(script_index)?.as_str() {
                "-X" | "-W" => script_index += 2,
                option if option.starts_with("-X") || option.starts_with("-W") => script_index += 1,
                option if option.starts_with('-') && option.contains(['c', 'm']) => return None,
                option if option.starts_with('-') => script_index += 1,
                script => {
                    return Path::new(script).ends_with("review.py").then_some(Self {
                        process,
                        script_index,
                    });
                }
            }
        }
    }

    /// Between a fork and its exec, a script's child has the script's command line.
    fn all_in(table: &'a [Process]) -> impl Iterator<Item = Self> {
        let is_fork = |child: &Process| {
            table
                .iter()
                .any(|parent| child.parent == Some(parent.id.pid) && child.argv == parent.argv)
        };
        table
            .iter()
            .filter_map(Self::recognise)
            .filter(move |script| !is_fork(script.process))
    }

    fn option(&self, name: &str) -> Option<&'a str> {
        let arguments = &self.process.argv[self.script_index + 1..];
        arguments
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, word)| match word.strip_prefix(name)? {
                "" => arguments.get(index + 1).map(String::as_str),
                joined => joined.strip_prefix('='),
            })
    }

    fn absolute(&self, path: &str) -> Option<PathBuf> {
        let path = Path::new(path);
        if path.is_absolute() {
            Some(path.into())
        } else {
            Some(self.process.cwd.as_ref()?.join(path))
        }
    }

    fn path_option(&self, name: &str) -> Option<PathBuf> {
        self.absolute(self.option(name)?)
            .map(|path| file::resolve(&path))
    }

    /// Its workspace, if `--workspace` or its agent says so outright.
    fn stated_workspace(&self, table: &[Process]) -> Option<PathBuf> {
        let is_agent = |child: &&Process| {
            child.parent == Some(self.process.id.pid)
                && child
                    .argv
                    .iter()
                    .any(|word| word.ends_with("/.system-prompt.md"))
        };
        self.path_option("--workspace")
            .or_else(|| table.iter().find(is_agent)?.cwd.clone())
    }

    fn could_have_made(&self, info: &WorkspaceInfo, zone: &TimeZone) -> bool {
        let created = info.created_at(zone);
        let head_start =
            created.map(|created| created.as_second() - self.process.id.started.cast_signed());
        self.option("--workspace").is_none()
            && self.is_titled_as(&info.label, info)
            && head_start.is_some_and(|seconds| (-2..=SETUP_SECONDS).contains(&seconds))
    }

    fn is_titled_as(&self, label: &str, info: &WorkspaceInfo) -> bool {
        let specs = self.path_option("--spec").zip(info.spec.as_deref());
        self.option("--title") == Some(label)
            && specs.is_none_or(|(ours, theirs)| ours == file::resolve(theirs))
    }

    fn invocation(&self) -> Invocation {
        let mut command = self.process.argv[..=self.script_index].to_vec();
        let shown = |path: PathBuf| path.to_string_lossy().into_owned();
        // The script and a relative interpreter must still be found from another folder.
        for index in [0, self.script_index] {
            if index > 0 || command[index].contains('/') {
                command[index] = self
                    .absolute(&command[index])
                    .map_or(command[index].clone(), shown);
            }
        }
        // A bare name came from the launcher's PATH, which need not be ours.
        if !command[0].contains('/') && child::find_program(&command[0]).is_none() {
            command[0] = self.process.exe.clone().map_or(command[0].clone(), shown);
        }
        let rounds = |name| self.option(name)?.parse().ok();
        Invocation {
            command,
            cwd: self.process.cwd.clone(),
            stage: self.option("--stage").map(String::from),
            model: self.option("--model").map(String::from),
            max_rounds: rounds("--max-rounds"),
            min_rounds: rounds("--min-rounds"),
            switches: self
                .process
                .argv
                .iter()
                .filter(|word| SWITCHES.contains(&word.as_str()))
                .cloned()
                .collect(),
        }
    }
}

/// The label of the workspace that each live script seems to work in.
pub fn labels(table: &[Process]) -> Vec<String> {
    let label = |script: ScriptProcess<'_>| match script.stated_workspace(table) {
        Some(dir) => Some(WorkspaceInfo::named(&dir, None).label),
        None => script.option("--title").map(String::from),
    };
    ScriptProcess::all_in(table).filter_map(label).collect()
}

/// Looks among the user's own processes. `others` are all known workspaces, which a title might also fit.
pub fn search(
    table: &[Process],
    info: &WorkspaceInfo,
    others: &[&WorkspaceInfo],
    zone: &TimeZone,
) -> Search {
    let (stated, unstated): (Vec<_>, Vec<_>) = ScriptProcess::all_in(table)
        .map(|script| (script.stated_workspace(table), script))
        .partition(|(stated, _)| stated.is_some());
    let mut matches: Vec<_> = stated
        .iter()
        .filter(|(dir, _)| dir.as_ref() == Some(&info.dir))
        .map(|(_, p)| p)
        .collect();
    if matches.is_empty() {
        matches.extend(
            unstated
                .iter()
                .map(|(_, p)| p)
                .filter(|script| script.could_have_made(info, zone)),
        );
        let rival = |script: &&ScriptProcess<'_>| {
            others
                .iter()
                .find(|other| other.dir != info.dir && script.could_have_made(other, zone))
        };
        if let Some(other) = matches.iter().find_map(rival) {
            return Search::Uncertain(format!(
                "its title and start time also fit {}",
                other.dir.display()
            ));
        }
    }

    match matches[..] {
        [] => Search::Absent,
        [script] => Search::Found(script.process.id, script.invocation()),
        _ => Search::Uncertain(format!("{} processes fit it equally well", matches.len())),
    }
}

/// A script with this `--title` on the same spec that has no workspace yet, and so has only just been started.
pub fn starting(
    table: &[Process],
    label: &str,
    sibling: &WorkspaceInfo,
    known: &[&WorkspaceInfo],
    zone: &TimeZone,
) -> Option<ProcessId> {
    let mut titled =
        ScriptProcess::all_in(table).filter(|script| script.is_titled_as(label, sibling));
    let has_workspace = |script: &ScriptProcess<'_>| {
        script.stated_workspace(table).is_some()
            || known.iter().any(|info| script.could_have_made(info, zone))
    };
    titled
        .find(|script| !has_workspace(script))
        .map(|script| script.process.id)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2026-01-01 10:00:00 UTC.
    const TEN_O_CLOCK: u64 = 1_767_261_600;
    const DIR: &str = "/r/p/q-structure-20260101-100002";

    fn process(pid: u32, command: &str) -> Process {
        let argv = shlex::split(command).unwrap();
        Process {
            id: ProcessId {
                pid,
                started: TEN_O_CLOCK,
                birthmark: None,
            },
            parent: Some(1),
            argv,
            exe: None,
            cwd: Some("/r".into()),
        }
    }

    fn found(table: &[Process]) -> Option<u32> {
        let info = WorkspaceInfo {
            spec: Some("/r/spec.md".into()),
            ..WorkspaceInfo::named(Path::new(DIR), None)
        };
        match search(table, &info, &[&info], &TimeZone::UTC) {
            Search::Found(id, _) => Some(id.pid),
            _ => None,
        }
    }

    #[test]
    fn each_of_the_three_ties_is_enough() {
        assert_eq!(
            found(&[process(
                7,
                "python3 -u /s/review.py --workspace=p/q-structure-20260101-100002"
            )]),
            Some(7)
        );
        assert_eq!(
            found(&[process(
                7,
                "python3 /s/review.py --spec spec.md --title q-structure"
            )]),
            Some(7)
        );
        let agent = Process {
            parent: Some(7),
            cwd: Some(DIR.into()),
            ..process(8, "claude x/.system-prompt.md")
        };
        assert_eq!(found(&[process(7, "python3 review.py"), agent]), Some(7));
    }

    #[test]
    fn lookalikes_are_not_the_producer() {
        for command in [
            &format!("sh -c 'python3 review.py --workspace {DIR}'"),
            &format!("timeout 9 python3 review.py --workspace {DIR}"),
            &format!("python3 other.py review.py --workspace {DIR}"),
            &format!("python3 -c review.py --workspace {DIR}"),
            &format!("python3 preview.py --workspace {DIR}"),
            "python3 review.py --title q-structure --spec /elsewhere/spec.md",
        ] {
            assert_eq!(found(&[process(7, command)]), None, "{command}");
        }
    }

    #[test]
    fn a_title_counts_only_when_it_is_unique_and_on_time() {
        let titled = |pid| process(pid, "python3 review.py --title q-structure");
        assert_eq!(found(&[titled(7), titled(8)]), None);
        assert_eq!(
            found(&[Process {
                id: ProcessId {
                    pid: 7,
                    started: TEN_O_CLOCK - 600,
                    birthmark: None
                },
                ..titled(7)
            }]),
            None
        );
        let agent = Process {
            parent: Some(7),
            cwd: Some("/other".into()),
            ..process(8, "claude x/.system-prompt.md")
        };
        assert_eq!(found(&[titled(7), agent]), None);

        let ours = WorkspaceInfo::named(Path::new(DIR), None);
        let twin = WorkspaceInfo::named(Path::new(&DIR.replace("/p/", "/o/")), None);
        assert!(matches!(
            search(&[titled(7)], &ours, &[&ours, &twin], &TimeZone::UTC),
            Search::Uncertain(_)
        ));
    }
}

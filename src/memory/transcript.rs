//! Session transcripts: finding them, archiving them, and reading their turns without ever holding one whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::MemoryFolders;
use super::scrub::scrub;
use crate::agent::adapters::HOSTS;
use crate::agent::host::{Host, TranscriptTurn};
use crate::core::{Context, LockKey, projects};
use crate::error::{Error, Result};
use crate::file::jsonl::JsonLines;
use crate::file::read_at;
use crate::file::{self, Stamp};
use crate::git::{self, Repo};
use crate::text;

/// How many bytes of each session, by file name, something has dealt with.
pub type Offsets = BTreeMap<String, u64>;

fn is_session(path: &Path) -> bool {
    let name = file::name(path);
    // Old installations also keep dated daily copies.
    let is_named_so = name.ends_with(".jsonl")
        && name != "recall_usage.jsonl"
        && !name.contains("__")
        && !name.starts_with('.');
    is_named_so && path.is_file() && !path.is_symlink()
}

/// The agents' own transcripts of sessions in the project, its subfolders and its worktrees.
pub fn live(cx: &Context, project: &Path) -> Vec<(&'static dyn Host, PathBuf)> {
    let checkouts = projects::checkouts(project);
    // A repository inside the project's folder is another project.
    let belongs = |cwd: &Path| {
        checkouts
            .iter()
            .any(|checkout| cwd.starts_with(checkout) && git::top(cwd) == git::top(checkout))
    };
    let mut found = Vec::new();
    for host in HOSTS {
        let own = host
            .transcripts(cx, &checkouts)
            .into_iter()
            .filter(|transcript| is_session(&transcript.path) && belongs(&transcript.cwd));
        found.extend(own.map(|transcript| (host, transcript.path)));
    }
    found
}

/// The fullest copy of each of this project's sessions, live or archived, oldest first.
pub fn sessions(cx: &Context, folders: &MemoryFolders) -> Vec<(PathBuf, Stamp)> {
    let dirs = folders
        .mindstone
        .iter()
        .chain([&folders.state])
        .map(|dir| dir.join("transcripts"));
    let mut copies: Vec<_> = dirs
        .flat_map(|dir| file::list(&dir))
        .filter(|path| is_session(path))
        .chain(live(cx, &folders.project).into_iter().map(|(_, path)| path))
        .filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp)))
        .collect();
    copies.sort_by_key(|(_, stamp)| stamp.len);
    let mut fullest: Vec<_> = copies
        .into_iter()
        .map(|copy| (file::name(&copy.0), copy))
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect();
    fullest.sort_by_key(|(_, stamp)| stamp.modified());
    fullest
}

/// Transcripts hold secrets, so they go into the project only where git is known to ignore them.
pub fn archive_dir(folders: &MemoryFolders) -> PathBuf {
    let is_safe = |dir: &PathBuf| {
        folders.confined(dir.clone()).is_ok()
            && Repo::open(&folders.project)
                .is_some_and(|repo| repo.ignores("orchestrator/transcripts/0.jsonl"))
    };
    folders
        .mindstone
        .as_ref()
        .map(|dir| dir.join("transcripts"))
        .filter(is_safe)
        .unwrap_or_else(|| folders.state.join("transcripts"))
}

/// Copies what is new in the live transcripts, and returns how many had anything.
pub fn archive(cx: &Context, folders: &MemoryFolders) -> Result<usize> {
    let dir = archive_dir(folders);
    let mut archived = 0;
    for (_, live) in live(cx, &folders.project) {
        archived += usize::from(archive_one(cx, &dir, &live)?);
    }
    Ok(archived)
}

/// Copies what is new in one transcript to `dir`, and says whether there was anything.
pub fn archive_one(cx: &Context, dir: &Path, live: &Path) -> Result<bool> {
    let copy = dir.join(live.file_name().unwrap_or_default());
    let len = |path| Stamp::of(path).map(|stamp| stamp.len);
    if !is_session(live) || copy.is_symlink() || len(live) <= len(&copy) {
        return Ok(false);
    }
    // A hook and an indexer may both be at it.
    let _lock = cx.lock(LockKey::File(&copy))?;
    extend(live, file::open_private(&copy)?).map_err(|cause| Error::io("archive", live, cause))?;
    Ok(true)
}

/// A transcript only grows, so usually just its end is copied, and a copy cut short is finished next time.
fn extend(live: &Path, mut copy: File) -> io::Result<()> {
    let mut source = File::open(live)?;
    let mut kept = copy.metadata()?.len();
    let last = |file: &File| read_at(file, kept.saturating_sub(4096), kept.min(4096));
    if last(&source)? != last(&copy)? {
        kept = 0;
        copy.set_len(0)?;
    }
    source.seek(SeekFrom::Start(kept))?;
    io::copy(&mut source, &mut copy).map(drop)
}

/// What was said in one record, scrubbed. An archived copy does not say whose it is, so each agent has a look.
pub fn turn(record: &[u8]) -> Option<String> {
    let record = serde_json::from_slice(record).ok()?;
    let TranscriptTurn { role, text: said } = HOSTS.iter().find_map(|host| host.turn(&record))?;
    let said = text::clean(&said);
    (!said.trim().is_empty())
        .then(|| format!("[{}]: {}", text::one_line(&role), scrub(said.trim())))
}

/// Which of `names` the sessions mention past `covered`, by the Stop hook's own rule: any substring counts.
pub fn naming<'a>(
    cx: &Context,
    folders: &MemoryFolders,
    covered: &Offsets,
    names: &[&'a str],
) -> Vec<&'a str> {
    let mut unnamed = names.to_vec();
    for (path, _) in sessions(cx, folders)
        .into_iter()
        .filter(|_| !names.is_empty())
    {
        let Ok(mut records) =
            JsonLines::open(&path, covered.get(&file::name(&path)).copied().unwrap_or(0))
        else {
            continue;
        };
        while let Some(record) = records.next_record().filter(|_| !unnamed.is_empty()) {
            let holds = |needle: &str| memchr::memmem::find(record, needle.as_bytes()).is_some();
            unnamed.retain(|name| {
                !holds(if name.contains('_') {
                    name.trim_end_matches(".md")
                } else {
                    name
                }) || holds("\"hook_additional_context\"")
            });
        }
    }
    names
        .iter()
        .copied()
        .filter(|name| !unnamed.contains(name))
        .collect()
}

/// The sessions that go on past `covered`, or else past the time of the last checkpoint.
pub fn with_news(
    cx: &Context,
    folders: &MemoryFolders,
    covered: &Offsets,
    after: Option<jiff::Timestamp>,
) -> Vec<(PathBuf, Stamp)> {
    let mut sessions = sessions(cx, folders);
    // A session may have grown while its last checkpoint was being drafted, so its offset outranks its time.
    sessions.retain(|(path, stamp)| {
        covered
            .get(&file::name(path))
            .map_or(Some(stamp.modified()) > after, |&offset| stamp.len > offset)
    });
    sessions
}

/// The last `budget` bytes of what was said past `covered`, and the offsets that this reaches.
pub fn since(
    cx: &Context,
    folders: &MemoryFolders,
    covered: &Offsets,
    after: Option<jiff::Timestamp>,
    budget: usize,
) -> Result<(String, Offsets)> {
    let mut turns = std::collections::VecDeque::new();
    let mut size = 0;
    let mut reached = Offsets::new();
    for (path, _) in with_news(cx, folders, covered, after) {
        let mut records =
            JsonLines::open(&path, covered.get(&file::name(&path)).copied().unwrap_or(0))?;
        while let Some(record) = records.next_record() {
            turns.extend(
                turn(record)
                    .map(|turn| text::shorten(&turn, 4_000).into_owned())
                    .inspect(|turn| size += turn.len()),
            );
            while size > budget {
                size -= turns.pop_front().map_or(size, |turn| turn.len());
            }
        }
        reached.insert(file::name(&path), records.offset);
    }
    Ok((Vec::from(turns).join("\n\n"), reached))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::core::Context;
    use crate::testing::folder;

    #[test]
    fn only_what_was_said_is_a_turn() {
        let said = br#"{"message":{"role":"assistant","content":[{"type":"text","text":"ok"},{"type":"tool_use","name":"Read"},{"type":"tool_result","content":"x"}]}}"#;
        assert_eq!(turn(said).unwrap(), "[assistant]: ok\n[tool-call: Read]");
        assert_eq!(
            [
                &br#"{"type":"summary"}"#[..],
                b"{torn",
                br#"{"isMeta":true,"role":"user","content":"x"}"#
            ]
            .map(turn),
            [None, None, None]
        );
    }

    #[test]
    fn transcripts_are_archived_into_the_project_only_if_git_ignores_them() {
        for (ignored, is_in_project) in [("orchestrator/transcripts/", true), ("target", false)] {
            let dir = folder(&[
                ("p/orchestrator/memory/a.md", ""),
                ("p/.gitignore", ignored),
            ]);
            let cx = Context::at_home(dir.path());
            let project = file::resolve(&dir.path().join("p"));
            crate::git::commit_everything(&project, "start").unwrap();
            let folders = MemoryFolders::of(&cx, &project);
            let live =
                crate::agent::adapters::claude::memory_dir(&cx, &project).with_file_name("s.jsonl");
            fs::create_dir_all(live.parent().unwrap()).unwrap();
            for content in ["one\n", "one\ntwo\n", "rewritten, longer\n"] {
                fs::write(&live, content).unwrap();
                assert_eq!(
                    (archive(&cx, &folders), archive(&cx, &folders)),
                    (Ok(1), Ok(0))
                );
                assert_eq!(
                    fs::read_to_string(archive_dir(&folders).join("s.jsonl")).unwrap(),
                    content
                );
            }
            assert_eq!(archive_dir(&folders).starts_with(&project), is_in_project);
        }
    }
}

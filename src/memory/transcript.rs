//! Session transcripts: finding them, archiving them, and reading their turns without ever holding one whole.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Store;
use super::scrub::scrub;
use crate::system::file::{self, Stamp};
use crate::system::git::Repo;
use crate::system::tail::read_at;
use crate::system::{Error, Result, text};

/// A longer record is a pasted file or an image, and is passed over.
const MAX_RECORD_BYTES: u64 = 8 << 20;

/// How many bytes of each session, by file name, something has dealt with.
pub type Offsets = BTreeMap<String, u64>;

fn sessions_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    // Old installations also keep dated daily copies.
    let is_session = |name: &str| {
        name.ends_with(".jsonl")
            && name != "recall_usage.jsonl"
            && !name.contains("__")
            && !name.starts_with('.')
    };
    file::list(dir)
        .into_iter()
        .filter(move |path| is_session(&file::name(path)) && path.is_file() && !path.is_symlink())
}

/// The fullest copy of each of this project's sessions, live or archived, oldest first.
pub fn sessions(store: &Store) -> Vec<(PathBuf, Stamp)> {
    let dirs = store
        .mindstone
        .iter()
        .chain([&store.state])
        .map(|dir| dir.join("transcripts"))
        .chain([store.claude.clone()]);
    let mut copies: Vec<_> = dirs
        .flat_map(|dir| sessions_in(&dir))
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
pub fn archive_dir(store: &Store) -> PathBuf {
    let is_safe = |dir: &PathBuf| {
        store.confined(dir.clone()).is_ok()
            && Repo::open(&store.project).is_some_and(|repo| repo.ignores("orchestrator/transcripts/0.jsonl"))
    };
    store
        .mindstone
        .as_ref()
        .map(|dir| dir.join("transcripts"))
        .filter(is_safe)
        .unwrap_or_else(|| store.state.join("transcripts"))
}

/// Copies what is new in the live transcripts, and returns how many had anything.
pub fn archive(store: &Store) -> Result<usize> {
    let dir = archive_dir(store);
    let mut archived = 0;
    for live in sessions_in(&store.claude) {
        let copy = dir.join(live.file_name().unwrap_or_default());
        if Stamp::of(&live).map(|stamp| stamp.len) > Stamp::of(&copy).map(|stamp| stamp.len)
            && !copy.is_symlink()
        {
            let target = file::open_private(&copy)?;
            extend(&live, target).map_err(|cause| Error::io("archive", &live, cause))?;
            archived += 1;
        }
    }
    Ok(archived)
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

#[derive(Deserialize)]
struct Record {
    message: Option<Message>,
    role: Option<String>,
    content: Option<serde_json::Value>,
    #[serde(rename = "isMeta", default)]
    is_meta: bool,
}

#[derive(Deserialize)]
struct Message {
    role: Option<String>,
    content: Option<serde_json::Value>,
}

/// What was said in one record, scrubbed. Tools' output is left out: it is bulky, and where secrets mostly are.
pub fn turn(record: &[u8]) -> Option<String> {
    let Record { message, role, content, is_meta } = serde_json::from_slice(record).ok()?;
    let (role, content) = message.map_or((role, content), |message| (message.role, message.content));
    let block = |block: &serde_json::Value| match block["type"].as_str()? {
        "text" => block["text"].as_str().map(String::from),
        "thinking" => Some(format!("[thinking]: {}", block["thinking"].as_str()?)),
        "tool_use" => Some(format!("[tool-call: {}]", block["name"].as_str()?)),
        _ => None,
    };
    let content = content.filter(|_| !is_meta)?;
    let said = content
        .as_str()
        .map(String::from)
        .or_else(|| Some(content.as_array()?.iter().filter_map(block).collect::<Vec<_>>().join("\n")))?;
    (!said.trim().is_empty())
        .then(|| Some(format!("[{}]: {}", text::one_line(&role?), scrub(text::clean(&said).trim()))))?
}

/// The whole lines of a transcript from some offset on. A half-written last line is left for next time.
pub struct Records {
    reader: BufReader<File>,
    line: Vec<u8>,
    /// Just past the last line given.
    pub offset: u64,
}

impl Records {
    pub fn open(path: &Path, offset: u64) -> Result<Self> {
        let (mut file, _) =
            file::open(path)?.ok_or_else(|| Error::io("read", path, io::ErrorKind::NotFound))?;
        file.seek(SeekFrom::Start(offset)).map_err(|cause| Error::io("read", path, cause))?;
        Ok(Self { reader: BufReader::with_capacity(1 << 16, file), line: Vec::new(), offset })
    }

    pub fn next_record(&mut self) -> Option<&[u8]> {
        self.line.clear();
        let mut length =
            self.reader.by_ref().take(MAX_RECORD_BYTES).read_until(b'\n', &mut self.line).ok()?;
        if length as u64 == MAX_RECORD_BYTES && !self.line.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n').ok()?;
            self.line = b"\n".into();
        }
        self.line.ends_with(b"\n").then(|| self.offset += length as u64).map(|()| &self.line[..])
    }
}

/// Which of `names` the sessions mention past `covered`, by the Stop hook's own rule: any substring counts.
pub fn naming<'a>(store: &Store, covered: &Offsets, names: &[&'a str]) -> Vec<&'a str> {
    let mut unnamed = names.to_vec();
    for (path, _) in sessions(store).into_iter().filter(|_| !names.is_empty()) {
        let Ok(mut records) = Records::open(&path, covered.get(&file::name(&path)).copied().unwrap_or(0))
        else {
            continue;
        };
        while let Some(record) = records.next_record().filter(|_| !unnamed.is_empty()) {
            let holds = |needle: &str| memchr::memmem::find(record, needle.as_bytes()).is_some();
            unnamed.retain(|name| {
                !holds(if name.contains('_') { name.trim_end_matches(".md") } else { name })
                    || holds("\"hook_additional_context\"")
            });
        }
    }
    names.iter().copied().filter(|name| !unnamed.contains(name)).collect()
}

/// The last `budget` bytes of what was said past `covered`, and the offsets that this reaches.
pub fn since(
    store: &Store,
    covered: &Offsets,
    after: Option<jiff::Timestamp>,
    budget: usize,
) -> Result<(String, Offsets)> {
    let mut turns = std::collections::VecDeque::new();
    let mut size = 0;
    let mut reached = Offsets::new();
    // A session may have grown while its last checkpoint was being drafted, so its offset outranks its time.
    let may_hold_news = |(path, stamp): &(PathBuf, Stamp)| {
        covered.get(&file::name(path)).map_or(Some(stamp.modified()) > after, |&offset| stamp.len > offset)
    };
    for (path, _) in sessions(store).into_iter().filter(may_hold_news) {
        let mut records = Records::open(&path, covered.get(&file::name(&path)).copied().unwrap_or(0))?;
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
    use crate::system::Context;
    use crate::testing::folder;

    #[test]
    fn only_what_was_said_is_a_turn() {
        let said = br#"{"message":{"role":"assistant","content":[{"type":"text","text":"ok"},{"type":"tool_use","name":"Read"},{"type":"tool_result","content":"x"}]}}"#;
        assert_eq!(turn(said).unwrap(), "[assistant]: ok\n[tool-call: Read]");
        assert_eq!(
            [&br#"{"type":"summary"}"#[..], b"{torn", br#"{"isMeta":true,"role":"user","content":"x"}"#]
                .map(turn),
            [None, None, None]
        );
    }

    #[test]
    fn transcripts_are_archived_into_the_project_only_if_git_ignores_them() {
        for (ignored, is_in_project) in [("orchestrator/transcripts/", true), ("target", false)] {
            let dir = folder(&[("p/orchestrator/memory/a.md", ""), ("p/.gitignore", ignored)]);
            let cx = Context::at_home(dir.path());
            let project = file::resolve(&dir.path().join("p"));
            crate::system::git::commit_everything(&project, "start").unwrap();
            let store = Store::of(&cx, &project);
            fs::create_dir_all(&store.claude).unwrap();
            for content in ["one\n", "one\ntwo\n", "rewritten, longer\n"] {
                fs::write(store.claude.join("s.jsonl"), content).unwrap();
                assert_eq!((archive(&store), archive(&store)), (Ok(1), Ok(0)));
                assert_eq!(fs::read_to_string(archive_dir(&store).join("s.jsonl")).unwrap(), content);
            }
            assert_eq!(archive_dir(&store).starts_with(&project), is_in_project);
        }
    }
}

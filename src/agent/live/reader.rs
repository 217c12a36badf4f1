//! Keeping a session's `Progress` current, from the end of its transcript.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::progress::Progress;
use crate::agent::host::Host;
use crate::file::Stamp;
use crate::file::jsonl::JsonLines;

pub struct TranscriptReader {
    host: &'static dyn Host,
    path: PathBuf,
    stamp: Option<Stamp>,
    /// How far before the end reading began.
    reach: u64,
    /// Just past the last whole record.
    offset: u64,
    pub progress: Arc<Progress>,
}

impl TranscriptReader {
    pub fn new(host: &'static dyn Host, path: PathBuf) -> Self {
        Self {
            host,
            path,
            stamp: None,
            reach: 0,
            offset: 0,
            progress: Arc::default(),
        }
    }

    /// Whether `advance` with this reach would read earlier records than it has.
    pub fn would_look_back(&self, reach: u64) -> bool {
        self.progress.is_partial && reach > self.reach
    }

    /// Reads what is new, or else the last `reach` bytes afresh. Says whether anything was read.
    pub fn advance(&mut self, reach: u64) -> bool {
        let stamp = Stamp::of(&self.path);
        let looks_back = self.would_look_back(reach);
        if stamp == self.stamp && !looks_back {
            return false;
        }
        self.reach = self.reach.max(reach);
        let len = stamp.map_or(0, |stamp| stamp.len);
        let has_only_grown = self
            .stamp
            .zip(stamp)
            .is_some_and(|(old, new)| old.inode == new.inode && old.len <= new.len);
        self.stamp = stamp;
        let starts_afresh =
            looks_back || !has_only_grown || len.saturating_sub(self.offset) > self.reach;
        if starts_afresh {
            self.offset = len.saturating_sub(self.reach);
            self.progress = Arc::default();
            Arc::make_mut(&mut self.progress).is_partial = self.offset > 0;
        }
        self.read_on();
        true
    }

    /// A start in the middle of a record needs no care: like any torn record, it is not JSON.
    fn read_on(&mut self) {
        let Ok(mut records) = JsonLines::open(&self.path, self.offset) else {
            return;
        };
        let progress = Arc::make_mut(&mut self.progress);
        while let Some(bytes) = records.next_record() {
            if self.host.is_bulk(bytes) {
                continue;
            }
            let record: Value = serde_json::from_slice(bytes).unwrap_or_default();
            let at = record["timestamp"].as_str().and_then(|at| at.parse().ok());
            for event in self.host.events(&record) {
                progress.take(event, at);
            }
        }
        self.offset = records.offset;
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::agent::adapters::claude::Claude;

    fn reply(number: usize) -> String {
        let content = json!([{"type": "text", "text": format!("reply {number}")}]);
        let usage = json!({"output_tokens": 10});
        let message = json!({"id": format!("m{number}"), "role": "assistant", "content": content, "usage": usage});
        format!("{}\n", json!({"type": "assistant", "message": message}))
    }

    fn reading(text: &str) -> (TranscriptReader, tempfile::TempDir) {
        let dir = crate::testing::folder(&[("a.jsonl", text)]);
        let reader = TranscriptReader::new(&Claude, dir.path().join("a.jsonl"));
        (reader, dir)
    }

    #[test]
    fn a_count_from_the_end_alone_is_a_lower_bound_until_the_rest_is_read() {
        let (mut reader, _dir) = reading(&(0..100).map(reply).collect::<String>());
        reader.advance(reply(99).len() as u64 * 2 + 5);
        assert_eq!(reader.progress.usage().to_string(), "20+ tokens");
        assert_eq!(reader.progress.last_message.as_deref(), Some("reply 99"));
        assert!(reader.advance(u64::MAX));
        assert_eq!(reader.progress.usage().to_string(), "1000 tokens");
        assert!(!reader.advance(u64::MAX));
    }

    #[test]
    fn a_transcript_that_shrinks_or_goes_is_forgotten() {
        let (mut reader, _dir) = reading(&(reply(1) + &reply(2)));
        reader.advance(u64::MAX);
        fs::write(&reader.path, reply(3)).unwrap();
        reader.advance(u64::MAX);
        assert_eq!(reader.progress.usage().tokens, Some(10));
        fs::remove_file(&reader.path).unwrap();
        reader.advance(u64::MAX);
        assert_eq!(*reader.progress, Progress::default());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..crate::testing::seeded() })]

        #[test]
        fn neither_junk_nor_where_a_write_was_torn_changes_the_result(
            junk in prop::collection::vec("[^\n]{0,30}", 5),
            torn_at: prop::sample::Index,
        ) {
            let lines = junk.iter().enumerate().map(|(number, junk)| format!("{junk}\n{}", reply(number)));
            let whole = lines.collect::<String>().into_bytes();
            let (mut reader, _dir) = reading("");
            for end in [torn_at.index(whole.len()), whole.len()] {
                fs::write(&reader.path, &whole[..end]).unwrap();
                reader.advance(u64::MAX);
            }
            let (mut clean, _dir) = reading(&(0..5).map(reply).collect::<String>());
            clean.advance(u64::MAX);
            prop_assert_eq!(reader.progress, clean.progress);
        }
    }
}

//! Recall: by keyword, by meaning where there are vectors, and the two rankings fused.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::params;
use serde::Serialize;

use super::vectors::packed;
use super::{Index, MEMORY, TRANSCRIPT, words};
use crate::core::Context;
use crate::error::Result;
use crate::file;
use crate::memory::scrub::scrub;
use crate::memory::{MemoryFolders, apply};
use crate::text::{self, similarity};

const CANDIDATES: i64 = 24;
/// The constant of reciprocal rank fusion. The larger, the less a first place in one ranking outweighs the other.
const FUSION: f64 = 10.0;
/// A memory was written to be recalled and a transcript was not, so at equal rank the memory comes first.
const TRANSCRIPT_SHARE: f64 = 0.8;
/// A word in more transcript chunks than this tells little, and would have them all scored.
const COMMON_WORD_CHUNKS: i64 = 3_000;
/// As many memories as MindStone puts into a prompt.
const VERIFIED_WITHIN: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct SearchHit {
    pub file: String,
    pub source: String,
    pub line: i64,
    pub text: String,
    pub score: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Recalled {
    /// "keyword" or "fused".
    pub method: &'static str,
    /// Why a configured embedder was not used, and which memories could not be read.
    pub warning: Option<String>,
    pub results: Vec<SearchHit>,
}

/// Memories are brought up to date first; transcripts are as the last `memory index` left them.
pub fn recall(cx: &Context, project: &Path, query: &str, limit: usize) -> Result<Recalled> {
    let folders = MemoryFolders::of(cx, project);
    apply::recover(cx, &folders)?;
    let index = Index::open(cx, &folders)?;
    let search = || index.search(query, &[MEMORY, TRANSCRIPT], limit);
    if index.embedder.is_none() {
        // The memories have usually not changed, so the search goes ahead while that is being made sure of.
        let indexed = index.memories_digest()?;
        let mut current = None;
        let recalled = rayon::in_place_scope(|scope| {
            scope.spawn(|_| current = Some(file::digest(&folders.memories)));
            search()
        });
        if indexed == current {
            return recalled;
        }
    }
    index.update_memories(&folders)?;
    search()
}

/// `Ok` says how the memory came back, and `Err` why it is not verified.
pub fn verify(index: &Index, file: &str, question: &str) -> std::result::Result<String, String> {
    let recalled = index
        .search(question, &[MEMORY], VERIFIED_WITHIN)
        .map_err(|error| error.message)?;
    let how = format!("by {} search for \"{question}\"", recalled.method);
    let rank = recalled.results.iter().position(|hit| hit.file == file);
    rank.map(|rank| format!("rank {} {how}", rank + 1))
        .ok_or_else(|| format!("it is not in the top {VERIFIED_WITHIN} {how}"))
}

impl Index {
    fn search(&self, query: &str, kinds: &[&str], limit: usize) -> Result<Recalled> {
        let query = text::one_line(&text::shorten(query, 2_000));
        let meaning = self.vector_of(&query);
        let mut scores: HashMap<i64, f64> = HashMap::new();
        for &kind in kinds {
            let by_meaning = meaning
                .iter()
                .flatten()
                .map(|vector| self.by_meaning(kind, vector));
            for ranking in [self.by_words(kind, &query)].into_iter().chain(by_meaning) {
                let share = if kind == MEMORY {
                    1.0
                } else {
                    TRANSCRIPT_SHARE
                };
                (1..).zip(ranking?).for_each(|(rank, id): (u32, _)| {
                    *scores.entry(id).or_default() += share / (FUSION + f64::from(rank));
                });
            }
        }

        let mut ranked: Vec<_> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut results: Vec<SearchHit> = Vec::new();
        for (id, score) in ranked {
            let read = |row: &rusqlite::Row<'_>| {
                Ok(SearchHit {
                    file: row.get(0)?,
                    source: row.get(1)?,
                    line: row.get(2)?,
                    text: row.get(3)?,
                    score,
                })
            };
            let hit = self
                .database
                .prepare_cached("SELECT file, kind, line, text FROM chunks WHERE id = ?")?
                .query_row([id], read)?;
            if results.len() < limit
                && !results
                    .iter()
                    .any(|earlier| earlier.file == hit.file && earlier.line == hit.line)
            {
                results.push(hit);
            }
        }

        let unreadable = self.unreadable()?;
        let unreadable = (!unreadable.is_empty())
            .then(|| format!("{} could not be read.", text::phrase::list(unreadable)));
        Ok(Recalled {
            method: if matches!(meaning, Ok(Some(_))) {
                "fused"
            } else {
                "keyword"
            },
            warning: meaning
                .err()
                .into_iter()
                .chain(unreadable)
                .reduce(|first, second| format!("{first} {second}")),
            results,
        })
    }

    fn vector_of(&self, query: &str) -> std::result::Result<Option<Vec<f32>>, String> {
        let Some(embedder) = self.embedder.as_ref().filter(|_| !query.is_empty()) else {
            return Ok(None);
        };
        self.embed_pending(MEMORY, &|_| {})
            .map_err(|error| error.message)?;
        let vector = embedder
            .embed(&[&scrub(query)])
            .map_err(|failure| failure.message)?
            .pop();
        let fits = |vector: &Vec<f32>| {
            self.model()
                .is_ok_and(|stored| stored == Some((embedder.model().into(), vector.len())))
        };
        vector.filter(fits).map(Some).ok_or_else(|| {
            format!(
                "the index has no vectors that fit {}; run `ca-tui memory index`",
                embedder.model()
            )
        })
    }

    /// Each word is quoted, so no punctuation or keyword in a query is ever taken for FTS5's own syntax.
    fn by_words(&self, kind: &str, query: &str) -> Result<Vec<i64>> {
        let mut words = words::of_query(query);
        words.truncate(64);
        if words.iter().any(|word| !similarity::is_common(word)) {
            words.retain(|word| !similarity::is_common(word));
        }
        let (mut rare, mut common) = (Vec::new(), Vec::new());
        for term in words.iter().map(|word| format!("\"{word}\"")) {
            let count = format!(
                "SELECT count(*) FROM (SELECT 1 FROM {kind}_words WHERE {kind}_words MATCH ? LIMIT {COMMON_WORD_CHUNKS})"
            );
            let is_rare = kind == MEMORY
                || self
                    .database
                    .prepare_cached(&count)?
                    .query_row([&term], |row| row.get::<_, i64>(0))?
                    < COMMON_WORD_CHUNKS;
            if is_rare { &mut rare } else { &mut common }.push(term);
        }

        // With nothing but common words, the latest passages that hold them all are the best there is.
        let (expression, order) = if rare.is_empty() {
            (common.join(" AND "), "rowid DESC")
        } else {
            (rare.join(" OR "), "rank")
        };
        if expression.is_empty() {
            return Ok(Vec::new());
        }
        self.column(
            &format!(
                "SELECT rowid FROM {kind}_words WHERE {kind}_words MATCH ? ORDER BY {order} LIMIT ?"
            ),
            params![expression, CANDIDATES],
        )
    }

    fn by_meaning(&self, kind: &str, vector: &[f32]) -> Result<Vec<i64>> {
        self.column(
            &format!(
                "SELECT rowid FROM {kind}_vectors WHERE vector MATCH ? AND k = ? ORDER BY distance"
            ),
            params![packed(vector), CANDIDATES],
        )
    }
}

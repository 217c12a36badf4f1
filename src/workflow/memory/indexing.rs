//! Archiving transcripts, bringing the indexes up to date, and proving that a memory can be recalled.

use serde::Serialize;

use crate::agent::adapters::claude;
use crate::core::{Context, Receipt};
use crate::error::{Code, Error, Result};
use crate::memory::apply::Probe;
use crate::memory::index::{self, Index};
use crate::memory::mindstone::indexer::Indexer;
use crate::memory::note::Memory;
use crate::memory::{MemoryFolders, transcript};
use crate::text::phrase;

pub type IndexProgress = fn(&str);

#[derive(Clone, Copy, Debug)]
pub struct Indexing {
    /// The person has agreed to MindStone's own scripts being run.
    pub runs_script: bool,
    pub progress: IndexProgress,
}

/// The indexes after an update.
struct Updated {
    own: Index,
    mindstone: Option<Indexer>,
    /// Why only keyword search could be updated.
    shortfall: Option<Error>,
}

/// The data of an action, and of the indexing that followed it.
#[derive(Serialize)]
pub struct Indexed<T> {
    #[serde(flatten)]
    action: T,
    indexed: bool,
    verification: Vec<Verification>,
    /// Why indexing is incomplete, which is among the receipt's notes too.
    #[serde(skip)]
    pub trouble: Option<Error>,
}

/// Never a bare OK: each memory is verified, or not verified for a reason.
#[derive(Serialize)]
struct Verification {
    file: String,
    verified: bool,
    reason: String,
}

impl Indexing {
    pub const OWN: Self = Self {
        runs_script: false,
        progress: |_| {},
    };

    /// What `run` would do, for a preview.
    pub(super) fn steps(self, cx: &Context, folders: &MemoryFolders) -> Result<[String; 2]> {
        let archive = cx.abbreviate(&transcript::archive_dir(folders));
        let method = match &cx.config.embedder {
            Some(embedder) => format!("sending scrubbed text to {}", embedder.url),
            None => "keyword search".into(),
        };
        let mut update = format!("Update ca-tui's own index ({method}).");
        if let Some(indexer) = self.indexer(folders)? {
            update += &format!(" If its embedder answers, run {}.", indexer.describe());
        }
        Ok([
            format!("Archive this project's transcripts to {archive}."),
            update,
        ])
    }

    /// Adds what was done and found to `receipt`.
    pub(super) fn run<T>(
        self,
        cx: &Context,
        folders: &MemoryFolders,
        mut receipt: Receipt<T>,
        probes: &[Probe],
    ) -> Receipt<Indexed<T>> {
        let mut notes = Vec::new();
        let updated = self.update(cx, folders, &mut notes);
        receipt = receipt.notes(notes);
        let verifications: Vec<_> = probes
            .iter()
            .map(|probe| verify(cx, folders, &updated, probe))
            .collect();
        let trouble = match updated {
            Ok(updated) => updated.shortfall,
            Err(error) => Some(error),
        };
        if let Some(error) = &trouble {
            receipt = receipt.note(format!("Indexing is incomplete: {error}"));
        }
        for Verification {
            file,
            verified,
            reason,
        } in &verifications
        {
            receipt = if *verified {
                receipt.note(format!("Verified {file}: {reason}"))
            } else {
                receipt.bad_news(format!("NOT VERIFIED {file}: {reason}"))
            };
        }
        if !self.runs_script && Indexer::installed(folders).is_some() {
            receipt = receipt.note("MindStone's own index was not updated; `ca-tui memory index --run-script` does that.");
        }
        receipt.map(|action| Indexed {
            action,
            indexed: trouble.is_none(),
            verification: verifications,
            trouble,
        })
    }

    /// Each step that succeeds leaves a note, even if a later one fails.
    fn update(
        self,
        cx: &Context,
        folders: &MemoryFolders,
        notes: &mut Vec<String>,
    ) -> Result<Updated> {
        let archived = transcript::archive(cx, folders)?;
        notes.push(format!(
            "Archived {}.",
            phrase::count(archived, "transcript")
        ));

        let own = Index::open(cx, folders)?;
        let (done, embedder_trouble) = own.update(cx, folders, &self.progress)?;
        notes.push(done);

        let mindstone = self.indexer(folders)?;
        if let Some(indexer) = &mindstone {
            notes.push(format!("MindStone: {}", indexer.backfill()?));
        }
        let shortfall = embedder_trouble.map(|why| {
            let message = format!("only keyword search is up to date: {why}");
            Error::new(
                Code::Index,
                message,
                "Start the embedder, or mend [embedder] in the config. Then run `ca-tui memory index`.",
            )
        });
        Ok(Updated {
            own,
            mindstone,
            shortfall,
        })
    }

    fn indexer(self, folders: &MemoryFolders) -> Result<Option<Indexer>> {
        if !self.runs_script {
            return Ok(None);
        }
        let message = "this project has no orchestrator/hooks/indexer.py, or no Python to run it";
        let missing = || Error::new(Code::NotFound, message, "Leave out --run-script.");
        Indexer::installed(folders).ok_or_else(missing).map(Some)
    }
}

/// Asks the index that the agent itself will ask.
fn verify(
    cx: &Context,
    folders: &MemoryFolders,
    updated: &Result<Updated>,
    Probe { file, question }: &Probe,
) -> Verification {
    if let Some(why) = why_not_loaded(cx, folders, file) {
        return Verification {
            file: file.clone(),
            verified: false,
            reason: format!("the agent would not load it: {why}"),
        };
    }
    let recalled = match updated {
        Ok(Updated {
            mindstone: Some(indexer),
            ..
        }) => indexer
            .verify(file, question)
            .map(|()| format!("MindStone's recall returns it for \"{question}\"")),
        Ok(Updated { own, .. }) => index::verify(own, file, question),
        Err(error) => Err(error.message.clone()),
    };
    Verification {
        file: file.clone(),
        verified: recalled.is_ok(),
        reason: recalled.unwrap_or_else(|why| why),
    }
}

/// Why the agent would not be told of this memory, if it would not. MindStone is asked through its own recall.
fn why_not_loaded(cx: &Context, folders: &MemoryFolders, memory: &str) -> Option<String> {
    if folders.mindstone.is_some() {
        return (!Memory::read(&folders.memories.join(memory)).is_readable)
            .then(|| "MindStone cannot read it".into());
    }
    let agents: Vec<_> = transcript::live(cx, &folders.project)
        .into_iter()
        .map(|(host, _)| host)
        .collect();
    if let Some(other) = agents
        .first()
        .filter(|_| !agents.iter().any(|host| host.loads_memories()))
    {
        return Some(format!(
            "only {} has worked here, and it does not load this folder",
            other.title()
        ));
    }
    claude::why_not_loaded(cx, &folders.project, &folders.index_text(), memory)
}

//! The memory cycle from end to end: draft, apply, archive, index, verify.

use std::path::Path;

use serde_json::json;

use crate::agent::{Agent, Call, Caller, prompt};
use crate::memory::apply::{self, Probe};
use crate::memory::index::{self, Index};
use crate::memory::mindstone::Indexer;
use crate::memory::proposal::{self, Draft, Proposal};
use crate::memory::{Store, health, note, transcript};
use crate::system::journal::Entry;
use crate::system::{Code, Context, Error, Plan, Preview, Receipt, Result, file, text, words};

/// How much of the latest conversation the agent is given.
const TRANSCRIPT_BYTES: usize = 300 << 10;
const LISTED_MEMORIES: usize = 300;

pub type Progress = fn(&str);

#[derive(Clone, Copy, Debug)]
pub struct Indexing {
    /// The person has agreed to MindStone's own scripts being run.
    pub runs_script: bool,
    pub progress: Progress,
}

impl Indexing {
    pub const OWN: Self = Self { runs_script: false, progress: |_| {} };

    fn indexer(self, store: &Store) -> Result<Option<Indexer>> {
        let missing = || {
            Error::new(
                Code::NotFound,
                "this project has no orchestrator/hooks/indexer.py, or no Python to run it",
                "Leave out --run-script.",
            )
        };
        self.runs_script.then(|| Indexer::installed(store).ok_or_else(missing)).transpose()
    }

    fn steps(self, cx: &Context, store: &Store) -> Result<[String; 2]> {
        let own =
            cx.config.embedder.as_ref().map_or("keyword search".into(), |embedder| {
                format!("sending scrubbed text to {}", embedder.url)
            });
        let script = self
            .indexer(store)?
            .map(|indexer| format!(" If its embedder answers, run {}.", indexer.describe()))
            .unwrap_or_default();
        Ok([
            format!(
                "Archive this project's transcripts to {}.",
                cx.abbreviate(&transcript::archive_dir(store))
            ),
            format!("Update ca-tui's own index ({own}).{script}"),
        ])
    }

    /// Never a bare OK: each memory is verified, or not verified for a reason.
    fn run(
        self,
        cx: &Context,
        store: &Store,
        receipt: Receipt,
        probes: &[Probe],
    ) -> (Receipt, Option<Error>) {
        let mut notes = Vec::new();
        let mut update = || {
            notes.push(format!("Archived {}.", words::count(transcript::archive(store)?, "transcript")));
            let index = Index::open(cx, store)?;
            let (done, trouble) = index.update(store, &self.progress)?;
            notes.push(done);
            let indexer = self.indexer(store)?;
            notes.extend(
                indexer
                    .as_ref()
                    .map(Indexer::backfill)
                    .transpose()?
                    .map(|count| format!("MindStone: {count}")),
            );
            Ok((
                index,
                indexer,
                trouble.map(|why| {
                    Error::new(
                        Code::Index,
                        format!("only keyword search is up to date: {why}"),
                        "Run `ca-tui memory index` when it is back.",
                    )
                }),
            ))
        };
        let updated: Result<_> = update();
        let verify = |(file, question): &Probe| match &updated {
            Ok((_, Some(indexer), _)) => indexer
                .verify(file, question)
                .map(|()| format!("MindStone's recall returns it for \"{question}\"")),
            Ok((index, None, _)) => index::verify(index, file, question),
            Err(error) => Err(error.message.clone()),
        };
        let results: Vec<_> = probes.iter().map(|probe| (&probe.0, verify(probe))).collect();
        let trouble = updated.map_or_else(Some, |(.., trouble)| trouble);
        notes.extend(trouble.iter().map(|error| format!("Indexing is incomplete: {error}")));
        notes.extend(results.iter().map(|(file, result)| {
            result.as_ref().map_or_else(
                |why| format!("NOT VERIFIED {file}: {why}"),
                |how| format!("Verified {file}: {how}"),
            )
        }));
        let is_unseen = !self.runs_script && Indexer::installed(store).is_some();
        notes.extend(is_unseen.then(|| {
            "MindStone's own index was not updated; `ca-tui memory index --run-script` does that.".into()
        }));
        let as_json = |(file, result): &(&String, std::result::Result<String, String>)| json!({"file": file, "verified": result.is_ok(), "reason": result.as_ref().unwrap_or_else(|why| why)});
        (
            receipt
                .notes(notes)
                .fact("indexed", trouble.is_none())
                .fact("verification", results.iter().map(as_json).collect::<Vec<_>>()),
            trouble,
        )
    }
}

pub fn index(cx: &Context, project: &Path, indexing: Indexing, rebuilds: bool) -> Result<Plan> {
    let store = Store::of(cx, project);
    let preview = Preview::new("Archive and index")
        .steps(rebuilds.then_some("Delete ca-tui's own index first."))
        .steps(indexing.steps(cx, &store)?);
    Ok(preview.then(move |cx| {
        let _lock = cx.lock(&format!("index {}", store.project.display()))?;
        let entry = Entry::begin(
            cx,
            "memory index",
            &store.project.to_string_lossy(),
            format!("with MindStone's scripts: {}", indexing.runs_script),
            (),
        )?;
        rebuilds.then(|| index::discard(&store)).transpose()?;
        let method = if cx.config.embedder.is_some() { "keyword and meaning" } else { "keyword search" };
        let (receipt, trouble) =
            indexing.run(cx, &store, Receipt::new(format!("The index is up to date ({method}).")), &[]);
        entry.finish(cx, trouble.map_or(Ok(receipt), Err))
    }))
}

pub fn apply(cx: &Context, project: &Path, proposal: Proposal, indexing: Indexing) -> Result<Plan> {
    let store = Store::of(cx, project);
    let (steps, same) = (indexing.steps(cx, &store)?, store.clone());
    let mut plan = apply::plan(cx, store, proposal, move |cx, receipt, probes| {
        indexing.run(cx, &same, receipt, probes).0
    })?;
    plan.preview = plan.preview.steps(steps).step("Check that each new or changed memory can be recalled.");
    Ok(plan)
}

/// For a proposal that is already in force, whose first apply may have been cut short before it proved anything.
pub fn verify_again(cx: &Context, store: Store, proposal: &Proposal, indexing: Indexing) -> Result<Plan> {
    let (receipt, probes) = (apply::already(&proposal.id), apply::probes(&store, proposal));
    let preview = Preview::new(&receipt.outcome).steps(indexing.steps(cx, &store)?);
    Ok(preview.then(move |cx| Ok(indexing.run(cx, &store, receipt, &probes).0)))
}

/// Has the agent draft a proposal from what has been said since the last checkpoint.
pub fn checkpoint(cx: &Context, project: &Path, is_quick: bool, indexing: Indexing) -> Result<Plan> {
    let (store, agent) = (Store::of(cx, project), Agent::configured(cx)?);
    let preview =
        Preview::new(if is_quick { "Draft a quick memory checkpoint" } else { "Draft a memory checkpoint" })
            .step(format!(
                "Call {} once, read-only, with the scrubbed transcripts since the last checkpoint.",
                agent.describe()
            ))
            .step("Its proposal waits in the Inbox. Nothing is remembered until you apply it.")
            .steps(indexing.steps(cx, &store)?)
            .warnings(["This is a paid call."]);
    Ok(preview.then(move |cx| {
        let owner = format!("checkpoint {}", store.project.display());
        let _lock = cx.lock(&owner)?;
        let (said, covers) = transcript::since(
            &store,
            &apply::covered(&store)?.1,
            health::last_checkpoint(&store)?,
            TRANSCRIPT_BYTES,
        )?;
        if said.is_empty() {
            let message = format!(
                "nothing has been said in {} since the last checkpoint",
                cx.abbreviate(&store.claude)
            );
            return Err(Error::new(Code::Empty, message, "Only this project's own transcripts are used."));
        } else if let Some(waiting) =
            proposal::pending(cx, &store.project)?.iter().find(|waiting| waiting.covers == covers)
        {
            return Err(Error::new(
                Code::AlreadyDone,
                format!("{} already covers these transcripts", waiting.id),
                "Apply or discard it first.",
            ));
        }
        let entry = Entry::begin(
            cx,
            "memory checkpoint",
            &store.project.to_string_lossy(),
            words::count(covers.len(), "session"),
            (),
        )?;
        let call = Call {
            role: "memory",
            prompt: prompt_for(cx, &store, &said, is_quick)?,
            cwd: &store.project,
            budget: None,
            environment: Vec::new(),
        };
        let (usage, reply) = Caller::new(cx, &agent, &owner).call_in_full::<Draft>(call);
        let proposed = reply
            .map_err(|failure| {
                Error::new(Code::AgentFailed, failure.words(), "Nothing was proposed. Try again.")
            })
            .and_then(|draft| {
                let draft =
                    if is_quick { Draft { memories: Vec::new(), edits: Vec::new(), ..draft } } else { draft };
                let (draft, left_out) = proposal::usable_part(cx, &store, draft);
                let receipt = proposal::plan(cx, &store.project, draft, Some(covers))?
                    .apply(cx)?
                    .notes([format!("The call: {}.", usage.words())]);
                Ok(indexing.run(cx, &store, receipt.notes(left_out), &[]).0)
            });
        entry.finish(cx, proposed)
    }))
}

fn prompt_for(cx: &Context, store: &Store, said: &str, is_quick: bool) -> Result<String> {
    let memories: String = note::ranked(store, cx.now())
        .iter()
        .take(LISTED_MEMORIES)
        .map(|note| format!("- {}: {}\n", note.file, text::shorten(&note.description(), 200)))
        .collect();
    let identity = store
        .identity()
        .and_then(|path| file::read_text(&store.confined(path).ok()?).ok()?)
        .unwrap_or_default();
    let scope = if is_quick {
        "This is a quick checkpoint: give the summary and new memories only."
    } else {
        "This is a full checkpoint."
    };
    let (memories, identity) = (crate::memory::scrub(&memories), crate::memory::scrub(&identity));
    prompt::render(
        cx,
        "memory",
        &[
            ("scope", scope),
            ("folder", &store.memories.to_string_lossy()),
            ("memories", &memories),
            ("identity", &identity),
            ("transcripts", said),
        ],
    )
}

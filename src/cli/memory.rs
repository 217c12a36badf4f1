//! `ca-tui memory`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde::Serialize;

use super::output::{Output, Page, STRONG, WARNING, cell};
use crate::cancel;
use crate::core::{Context, PreviewDetail};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::memory::changes;
use crate::memory::health::Health;
use crate::memory::json::MemoryJson;
use crate::memory::mindstone::frontmatter::Fields;
use crate::memory::note::{self, Memory};
use crate::memory::proposal::form::ProposalForm;
use crate::memory::proposal::{self, Proposal};
use crate::memory::propose;
use crate::memory::{self, MemoryFolders, apply, mend, misplaced};
use crate::text::{self, phrase};
use crate::workflow::memory as cycle;
use crate::workflow::memory::{CheckpointDepth, IndexScope, Indexing};

#[derive(Debug, Args)]
pub struct Script {
    /// Also run MindStone's own indexer, which is a script in the repository
    #[arg(long)]
    run_script: bool,
}

#[derive(Debug, Subcommand)]
pub enum MemoryCommand {
    /// List memories: pinned first, then heaviest
    List {
        /// Weigh them as of this date or time
        #[arg(long, value_name = "TIME", value_parser = time)]
        as_of: Option<Timestamp>,
    },
    /// Show one memory with the arithmetic of its weight, or a proposal by its id
    Show {
        /// A memory's file name, or a proposal's id
        file: String,
    },
    /// Show what is amiss, and the proposals that wait
    Status,
    /// Put a proposal in the Inbox; docs/memory.md gives its JSON form
    Propose {
        /// A file, or - for standard input
        file: PathBuf,
    },
    /// Apply a proposal, then archive, index and verify
    Apply {
        /// Its id, from `memory status`
        proposal: String,
        /// Leave out this item, counted from 1; may repeat
        #[arg(long, value_name = "N")]
        reject: Vec<usize>,
        #[command(flatten)]
        script: Script,
    },
    /// Delete a proposal without applying it
    Discard {
        /// Its id, from `memory status`
        proposal: String,
    },
    /// Reverse the last proposal that was applied
    Undo,
    /// Move memories that an earlier ca-tui put where Claude Code does not read them
    Move,
    /// Take dead pointers out of MEMORY.md, and add those that are missing
    Mend,
    /// Have the agent draft a proposal from the transcripts since the last checkpoint
    Checkpoint {
        /// Only new memories and the log entry
        #[arg(long)]
        quick: bool,
        #[command(flatten)]
        script: Script,
    },
    /// Archive this project's transcripts and index what is new
    Index {
        /// Make ca-tui's own index again from nothing
        #[arg(long)]
        rebuild: bool,
        #[command(flatten)]
        script: Script,
    },
    /// Search memories and transcripts
    Recall {
        /// A question, or some keywords
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// How many results to show
        #[arg(long, default_value_t = 8, value_name = "N")]
        limit: usize,
    },
}

fn time(text: &str) -> std::result::Result<Timestamp, &'static str> {
    text::time::parse(text).ok_or("expected a date or time such as 2026-01-31T09:00:00Z")
}

pub fn run(cx: &Context, out: &Output, command: &MemoryCommand) -> Result<()> {
    let project = &cx.project_or_here()?;
    let folders = MemoryFolders::of(cx, project);
    crate::file::require_listable(&folders.memories)?;
    if let MemoryCommand::Undo = command
        && let Some(plan) = apply::plan_unfinished_undo(&folders)?
    {
        return out.act(cx, plan);
    }
    apply::recover(cx, &folders)?;
    let indexing = |script: &Script| {
        cancel::on_signals();
        Indexing {
            runs_script: script.run_script,
            progress: |news| drop(writeln!(std::io::stderr(), "{news}")),
        }
    };
    let plan = match command {
        MemoryCommand::List { as_of } => return list(out, &folders, as_of.unwrap_or(cx.now())),
        MemoryCommand::Show { file } => {
            return proposal::find(cx, project, file).map_or_else(
                |_| show(cx, out, &folders, file),
                |proposal| show_proposal(cx, out, &folders, &proposal),
            );
        }
        MemoryCommand::Status => return status(cx, out, &folders),
        MemoryCommand::Recall { query, limit } => return recall(cx, out, project, query, *limit),
        MemoryCommand::Propose { file } => {
            propose::plan(cx, project, draft(file)?, None)?.into_any()
        }
        MemoryCommand::Apply {
            proposal: id,
            reject,
            script,
        } => {
            let planned = decided(cx, project, id, reject).and_then(|proposal| {
                cycle::apply(
                    cx,
                    project,
                    proposal,
                    indexing(script),
                    PreviewDetail::Diffs,
                )
            });
            // Looked at last, since planning fails while another process is applying it.
            match apply::applied(&folders, id)? {
                Some(proposal) => cycle::verify_again(cx, folders, &proposal, indexing(script))?,
                None => planned?,
            }
        }
        MemoryCommand::Discard { proposal } => {
            apply::plan_discard(folders, proposal::find(cx, project, proposal)?)
        }
        MemoryCommand::Move => misplaced::plan_move(cx, folders)?.into_any(),
        MemoryCommand::Mend => mend::plan(cx, folders)?.into_any(),
        MemoryCommand::Undo => apply::plan_undo(cx, folders)?.into_any(),
        MemoryCommand::Checkpoint { quick, script } => {
            let depth = if *quick {
                CheckpointDepth::Quick
            } else {
                CheckpointDepth::Full
            };
            cycle::checkpoint(cx, project, depth, indexing(script))?.into_any()
        }
        MemoryCommand::Index { rebuild, script } => {
            let scope = if *rebuild {
                IndexScope::Everything
            } else {
                IndexScope::WhatIsNew
            };
            cycle::index(cx, project, indexing(script), scope)?
        }
    };
    out.act(cx, plan)
}

/// Accepts every item that has not been rejected, here or in the cockpit.
fn decided(cx: &Context, project: &Path, id: &str, rejected: &[usize]) -> Result<Proposal> {
    let mut proposal = proposal::find(cx, project, id)?;
    if let Some(number) = rejected
        .iter()
        .find(|number| !(1..=proposal.items.len()).contains(number))
    {
        let hint = "`ca-tui memory show ID` numbers them.";
        return Err(Error::new(
            Code::NotFound,
            format!("{id} has no item {number}"),
            hint,
        ));
    }
    for (number, item) in (1..).zip(&mut proposal.items) {
        item.is_accepted = Some(item.is_accepted != Some(false) && !rejected.contains(&number));
    }
    Ok(proposal)
}

fn draft(path: &Path) -> Result<ProposalForm> {
    let text = if path == Path::new("-") {
        super::text_or_stdin("-")?
    } else {
        file::read_existing_text(path)?.into_string()
    };
    serde_json::from_str(&text).map_err(|cause| {
        let message = format!("{} is not a proposal: {cause}", path.display());
        let hint = "docs/memory.md gives the form.";
        Error::new(Code::Damaged, message, hint)
    })
}

#[derive(Serialize)]
struct MemoryListJson<'a> {
    folder: String,
    mindstone: bool,
    memories: Vec<MemoryJson<'a>>,
}

fn list(out: &Output, folders: &MemoryFolders, now: Timestamp) -> Result<()> {
    let notes = note::ranked(folders, now);
    let as_json = || MemoryListJson {
        folder: folders.memories.to_string_lossy().into_owned(),
        mindstone: folders.mindstone.is_some(),
        memories: notes
            .iter()
            .map(|note| MemoryJson::new(folders, note, now))
            .collect(),
    };
    let row = |note: &Memory| {
        let weight = match note.weight(now) {
            _ if !note.is_weighed_in(folders) => String::new(),
            Some(weight) => format!("{:6.2}", weight.value()),
            None => "pinned".into(),
        };
        let words = match note.warnings(folders).first() {
            Some(warning) => (WARNING, warning.clone()),
            None => cell(text::shorten(&note.description(), 90)),
        };
        vec![cell(weight), (STRONG, note.file.clone()), words]
    };

    out.show(as_json, |page| {
        if notes.is_empty() {
            page.line(format!("No memories in {}.", folders.memories.display()));
        }
        page.table(0, notes.iter().map(row));
    })
}

#[derive(Serialize)]
struct MemoryDetailsJson<'a> {
    #[serde(flatten)]
    memory: MemoryJson<'a>,
    fields: &'a Fields,
    body: &'a str,
    working: Option<&'a str>,
}

fn show(cx: &Context, out: &Output, folders: &MemoryFolders, name: &str) -> Result<()> {
    let is_it = |path: &PathBuf| {
        path.exists() && file::name(path).trim_end_matches(".md") == name.trim_end_matches(".md")
    };
    let path = note::paths(folders)
        .into_iter()
        .chain(folders.identity())
        .chain([folders.log()])
        .find(is_it);
    let note = Memory::read(&path.ok_or_else(|| {
        let message = format!("there is no memory called {name}");
        let hint = "`ca-tui memory list` shows them.";
        Error::new(Code::NotFound, message, hint)
    })?);
    let working = folders.mindstone.as_ref().map(|_| {
        note.weight(cx.now())
            .map_or("pinned: it never decays".into(), |weight| weight.working())
    });
    let value = MemoryDetailsJson {
        memory: MemoryJson::new(folders, &note, cx.now()),
        fields: &note.fields,
        body: &note.body,
        working: working.as_deref(),
    };
    out.show(
        || value,
        |page| {
            page.heading(format!("{}  {}", note.file, note.description()));
            if let Some(working) = &working {
                page.line(working);
            }
            for quirk in note.quirks.iter().filter(|_| working.is_some()) {
                page.styled(WARNING, quirk);
            }
            page.line(format!("\n{}", note.body));
        },
    )
}

fn show_proposal(
    cx: &Context,
    out: &Output,
    folders: &MemoryFolders,
    proposal: &Proposal,
) -> Result<()> {
    out.show(
        || proposal,
        |page| {
            for (number, item) in (1..).zip(&proposal.items) {
                page.heading(format!(
                    "{number}. {} {}",
                    item.change.verb(),
                    item.change.file()
                ));
                page.line(
                    changes::effect(cx, folders, &item.change)
                        .map_or_else(|error| error.to_string(), |effect| effect.steps.join("\n"))
                        .trim_end(),
                );
            }
        },
    )
}

#[derive(Serialize)]
struct MemoryStatusJson<'a> {
    #[serde(flatten)]
    health: &'a Health,
    proposals: Vec<ProposalJson<'a>>,
}

#[derive(Serialize)]
struct ProposalJson<'a> {
    id: &'a str,
    title: &'a str,
    items: usize,
}

fn status(cx: &Context, out: &Output, folders: &MemoryFolders) -> Result<()> {
    let health = Health::of(cx, folders, &note::ranked(folders, cx.now()))?;
    let proposals = proposal::pending(cx, &folders.project)?;
    let waiting = proposals.iter().map(|proposal| ProposalJson {
        id: &proposal.id,
        title: &proposal.title,
        items: proposal.items.len(),
    });
    let value = MemoryStatusJson {
        health: &health,
        proposals: waiting.collect(),
    };
    let describe = |page: &mut Page| {
        page.line(format!("{}.", health.sessions()));
        for proposal in &proposals {
            page.styled(
                WARNING,
                format!("{} waits: {}", proposal.id, proposal.title),
            );
        }
        for (trouble, files) in health.troubles() {
            page.heading(trouble);
            for file in files {
                page.line(format!("  {file}"));
            }
        }
        if health.can_be_mended() {
            page.line("\n`ca-tui memory mend` puts MEMORY.md right.");
        }
    };
    out.show(|| value, describe)
}

fn recall(cx: &Context, out: &Output, project: &Path, query: &str, limit: usize) -> Result<()> {
    let recalled = memory::recall(cx, project, query, limit)?;
    out.show(
        || &recalled,
        |page| {
            page.line(format!(
                "{} by {} search.",
                phrase::count(recalled.results.len(), "result"),
                recalled.method
            ));
            if let Some(warning) = &recalled.warning {
                page.styled(WARNING, warning);
            }
            for hit in &recalled.results {
                page.heading(format!("{}:{}", hit.file, hit.line));
                page.line(text::shorten(&text::one_line(&hit.text), 400));
            }
        },
    )
}

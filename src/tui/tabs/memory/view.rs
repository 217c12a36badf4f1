//! Everything that the Memory tab shows, read in one go away from the screen.

use std::path::PathBuf;

use jiff::Timestamp;
use ratatui::text::{Line, Span};

use crate::core::Context;
use crate::error::Error;
use crate::file;
use crate::memory::changes;
use crate::memory::health::Health;
use crate::memory::note::{self, Boost, Memory, TOP};
use crate::memory::proposal::{self, MemoryChange, Proposal, ProposalItem};
use crate::memory::seen::SeenMemories;
use crate::memory::{MemoryFolders, apply, log};
use crate::text::phrase;
use crate::text::similarity::WordSet;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;
use crate::workflow::project::Project;

const SIMILAR: f64 = 0.3;

/// One row of the list, with its page.
pub struct MemoryRow {
    pub key: String,
    pub group: String,
    pub label: Line<'static>,
    pub aside: Line<'static>,
    pub page: Parts,
    pub path: Option<PathBuf>,
    /// Which proposal, and which of its items.
    pub item: Option<(usize, usize)>,
}

impl MemoryRow {
    fn new(group: &str, label: &str, aside: impl Into<Line<'static>>, page: Parts) -> Self {
        Self {
            key: label.into(),
            group: group.into(),
            label: label.to_owned().into(),
            aside: aside.into(),
            page,
            path: None,
            item: None,
        }
    }

    /// Of its page. A memory is listed by what it is about, so this is where its file is named.
    pub fn title(&self) -> String {
        match &self.path {
            Some(path) => file::name(path),
            None => self.label.to_string(),
        }
    }
}

pub struct MemoryView {
    pub has_misplaced: bool,
    pub can_be_mended: bool,
    pub folders: MemoryFolders,
    pub entries: Vec<MemoryRow>,
    pub proposals: Vec<Proposal>,
    pub seen: SeenMemories,
}

pub fn item_key(proposal: &str, index: usize) -> String {
    format!("{proposal} {index}")
}

fn problem(error: &Error) -> Parts {
    let mut page = Parts::default();
    page.line(Line::styled(format!("▲ {error}"), theme::BAD));
    page
}

impl MemoryView {
    pub fn load(cx: &Context, project: &Project) -> Self {
        let (folders, now) = (MemoryFolders::of(cx, &project.dir), cx.now());
        let health = apply::recover(cx, &folders)
            .map(|()| note::ranked(&folders, now))
            .and_then(|notes| Ok((Health::of(cx, &folders, &notes)?, notes)));
        let mut notes = health
            .as_ref()
            .map(|(_, notes)| notes.clone())
            .unwrap_or_default();
        let boost = Boost::of(&folders);
        let seen = SeenMemories::take(&folders);
        let proposals = proposal::pending(cx, &project.dir).unwrap_or_default();
        let mut entries = Vec::new();
        for (position, proposal) in proposals.iter().enumerate() {
            let entry = |(index, item)| MemoryRow {
                key: item_key(&proposal.id, index),
                item: Some((position, index)),
                ..proposed(cx, &folders, &proposal.title, item, &notes)
            };
            entries.extend(proposal.items.iter().enumerate().map(entry));
        }

        let has_misplaced = health
            .as_ref()
            .is_ok_and(|(health, _)| !health.misplaced.is_empty());
        let can_be_mended = health
            .as_ref()
            .is_ok_and(|(health, _)| health.can_be_mended());
        let is_amiss = has_misplaced || can_be_mended || health.is_err();
        if !notes.is_empty() || is_amiss || folders.mindstone.is_some() {
            entries.push(health.map_or_else(
                |error| MemoryRow::new("Overview", "Health", "unreadable", problem(&error)),
                |(health, _)| health_entry(&health),
            ));
            entries.push(changes_entry(&folders, &seen));
        }

        let documents = folders
            .identity()
            .map(|path| (Memory::read(&path).body, path))
            .into_iter()
            .chain([(log::folded(&log::recent(&folders)), folders.log())]);
        for (text, path) in documents.filter(|(_, path)| path.exists()) {
            let mut page = Parts::default();
            page.markdown(text);
            entries.push(MemoryRow {
                path: Some(path.clone()),
                ..MemoryRow::new("Overview", &file::name(&path), "", page)
            });
        }

        if folders.mindstone.is_some() {
            boost.rerank(&mut notes, now);
        }
        let pinned = notes.iter().filter(|note| note.is_pinned()).count();
        entries.extend(
            notes.iter().enumerate().map(|(rank, note)| {
                memory(&folders, note, rank.saturating_sub(pinned), &boost, now)
            }),
        );
        Self {
            has_misplaced,
            can_be_mended,
            folders,
            entries,
            proposals,
            seen,
        }
    }
}

fn proposed(
    cx: &Context,
    folders: &MemoryFolders,
    title: &str,
    item: &ProposalItem,
    notes: &[Memory],
) -> MemoryRow {
    let mut page = Parts::default();
    if item.base != proposal::base_of(folders, &item.change) {
        page.warning("The file has changed since this was proposed or accepted.");
    }
    if let MemoryChange::Create { file, content, .. } = &item.change {
        // What it says comes before its frontmatter, which would fill a small pane.
        let new = Memory::parse(file.as_ref(), content);
        page.line(Line::styled(new.description(), theme::STRONG));
        page.markdown(new.body.as_str());
        if let Some(note) = likest(&new, notes) {
            page.heading(format!("A similar memory exists: {}", note.file));
            page.markdown(format!("{}\n\n{}", note.description(), note.body));
        }
    }

    match changes::effect(cx, folders, &item.change) {
        Ok(effect) => page.steps(&effect),
        Err(error) => page = problem(&error),
    }

    let aside = match item.is_accepted {
        Some(true) => Line::styled("✓ accepted", theme::GOOD),
        Some(false) => Line::styled("✗ rejected", theme::QUIET),
        None => Line::styled("undecided", theme::ATTENTION),
    };
    let label = vec![
        Span::styled(format!("{} ", item.change.verb()), theme::ACCENT),
        item.change.file().to_owned().into(),
    ]
    .into();
    MemoryRow {
        label,
        ..MemoryRow::new(&format!("Proposed: {title}"), "", aside, page)
    }
}

fn likest<'a>(new: &Memory, notes: &'a [Memory]) -> Option<&'a Memory> {
    let words = |note: &Memory| WordSet::of(&format!("{} {}", note.description(), note.body));
    let new = words(new);
    let scored = notes.iter().map(|note| (new.likeness(&words(note)), note));
    let similar = scored.filter(|(likeness, _)| *likeness >= SIMILAR);
    similar
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, note)| note)
}

fn health_entry(health: &Health) -> MemoryRow {
    let mut page = Parts::default();
    page.line(Line::styled(
        format!("{}.", health.sessions()),
        theme::QUIET,
    ));
    for (trouble, files) in health.troubles() {
        page.heading(trouble);
        for file in files {
            page.line(format!("  {file}"));
        }
    }
    let count: usize = health.troubles().map(|(_, files)| files.len()).sum();
    MemoryRow::new(
        "Overview",
        "Health",
        Line::styled(
            format!("{count} to look at"),
            if count > 0 {
                theme::WARNING
            } else {
                theme::QUIET
            },
        ),
        page,
    )
}

fn changes_entry(folders: &MemoryFolders, seen: &SeenMemories) -> MemoryRow {
    let changes = seen.changes_since_seen(folders);
    let mut page = changes.as_ref().err().map(problem).unwrap_or_default();
    let changes = changes.unwrap_or_default();
    page.code(changes.clone());
    if changes.is_empty() {
        page.line("Nothing has changed since you last looked, counters aside.");
    }
    MemoryRow::new(
        "Overview",
        "Changed since you looked",
        Line::styled(
            phrase::count(changes.len(), "file"),
            if changes.is_empty() {
                theme::QUIET
            } else {
                theme::ATTENTION
            },
        ),
        page,
    )
}

/// `rank` counts among the memories that are not pinned. Plain Claude Code has no weights, so none is shown there.
fn memory(
    folders: &MemoryFolders,
    note: &Memory,
    rank: usize,
    boost: &Boost,
    now: Timestamp,
) -> MemoryRow {
    let factor = boost.on(note);
    let (group, aside, why) = match note.weight(now) {
        _ if !note.is_readable => ("Unreadable", String::new(), String::new()),
        _ if folders.mindstone.is_none() => ("Memories", String::new(), String::new()),
        None if note.fields.is_set("critical") => (
            "Pinned",
            "critical".into(),
            "Critical: its rule is loaded at every start.".into(),
        ),
        None => (
            "Pinned",
            "evergreen".into(),
            "Evergreen: it never decays, and gets a line in the index.".into(),
        ),
        Some(weight) => {
            let boosted = if factor == 1.0 {
                String::new()
            } else {
                format!(", × {factor} for this project")
            };
            let aside = format!(
                "{}{:.2}",
                if weight.is_fading() { "fading " } else { "" },
                weight.value() * factor
            );
            (
                if rank < TOP {
                    "The top ten, named at start-up"
                } else {
                    "Below the line"
                },
                aside,
                format!("{}{boosted}", weight.working()),
            )
        }
    };

    let quirks = note.warnings(folders);
    let mut page = Parts::default();
    let head = [
        Line::styled(note.description(), theme::STRONG),
        Line::styled(why, theme::ACCENT),
        Line::raw(
            note.fields
                .text("invariant")
                .map(|rule| format!("Rule: {rule}"))
                .unwrap_or_default(),
        ),
    ];
    for line in head
        .into_iter()
        .filter(|line| line.width() > 0)
        .chain(quirks.iter().map(|quirk| lines::warning(quirk)))
    {
        page.line(line);
    }

    page.blank();
    page.markdown(note.body.as_str());
    let aside = lines::join(
        [
            Span::styled(if quirks.is_empty() { "" } else { "▲" }, theme::WARNING),
            Span::styled(aside, theme::QUIET),
        ],
        " ",
    );
    let mut row = MemoryRow::new(group, &note.file, aside, page);
    row.path = Some(note.path.clone());
    if !note.description().is_empty() {
        row.label = note.description().into();
    }
    row
}

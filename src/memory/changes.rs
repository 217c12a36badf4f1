//! What each item of a proposal does to the files, worked out without touching them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folders::{INDEX, MemoryFolders};
use super::mindstone::frontmatter;
use super::note::{self, Memory};
use super::pointers;
use super::proposal::form::{MemoryUse, UseOutcome};
use super::proposal::{MemoryChange, Proposal, ProposalItem, base_of};
use super::transcript::{self, Offsets};
use crate::code::{Content, Diff, Listing, Source};
use crate::core::{Context, Preview};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text::diff;
use crate::text::diff::{replace_once, with_endings_of};
use crate::text::markdown;
use crate::text::merge::Piece;

/// One file's whole text before and after; `None` where there is no file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Write {
    pub fn listing(&self) -> Listing {
        let name = file::name(&self.path);
        let [before, after] = [&self.before, &self.after].map(|text| match text {
            Some(text) => Content::Text(Source::new(&name, text)),
            None => Content::Missing,
        });
        Listing::between(&name, before, after)
    }

    pub fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        format!(
            "{}:\n{}",
            file::name(&self.path),
            diff::unified(before, after)
        )
    }

    pub fn summary(&self) -> String {
        let name = file::name(&self.path);
        match (&self.before, &self.after) {
            (None, _) => format!("Create {name}."),
            (_, None) => format!("Delete {name}."),
            (Some(before), Some(after)) if note::substance(before) == note::substance(after) => {
                format!("Update the counters of {name}.")
            }
            (Some(before), Some(after)) => {
                let (added, removed) = diff::line_counts(before, after);
                format!("Edit {name} (+{added} −{removed}).")
            }
        }
    }

    /// The same change, made to a file that now holds `current`. `None` is a conflict.
    pub fn rebased(&self, current: Option<String>) -> Option<Self> {
        let says_the_same = |a: &str, b: &str| note::substance(a) == note::substance(b);
        let after = match (
            self.before.as_deref(),
            self.after.as_deref(),
            current.as_deref(),
        ) {
            _ if current == self.before || current == self.after => self.after.clone(),
            // A memory whose counters alone have moved is still the one to remove, or the one that was created.
            (Some(before), None, Some(now)) if says_the_same(before, now) => None,
            (None, Some(after), Some(now)) if says_the_same(after, now) => current.clone(),
            // An index that we began stays, for the pointers that others have added to it.
            (Some(before), None, Some(now)) if self.path.ends_with(INDEX) => {
                Some(merged(before, "", now)?)
            }
            (Some(before), Some(after), Some(now)) => Some(merged(before, after, now)?),
            _ => return None,
        };
        Some(Self {
            path: self.path.clone(),
            before: current,
            after,
        })
    }
}

/// `None` if both sides changed the same lines.
fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let sides = [ours, theirs].map(|side| (String::new(), side.to_owned()));
    let agreed = |piece| {
        if let Piece::Agreed(text) = piece {
            Some(text)
        } else {
            None
        }
    };
    crate::text::merge::merge(base, &sides)
        .into_iter()
        .map(agreed)
        .collect()
}

pub fn section(heading: &str, bullets: impl Iterator<Item = String>) -> String {
    let bullets: String = bullets
        .map(|bullet| format!("- {}\n", markdown::escape(&bullet)))
        .collect();
    format!(
        "\n### {heading}\n{}",
        if bullets.is_empty() {
            "- None.\n"
        } else {
            &bullets
        }
    )
}

/// Writes that build on one another, so that two items may change one file.
pub struct Changes<'a> {
    folders: &'a MemoryFolders,
    today: String,
    pub writes: Vec<Write>,
}

impl<'a> Changes<'a> {
    pub fn new(cx: &Context, folders: &'a MemoryFolders) -> Self {
        Self {
            folders,
            today: cx.now().strftime("%Y-%m-%d").to_string(),
            writes: Vec::new(),
        }
    }

    fn change(
        &mut self,
        name: &str,
        change: impl FnOnce(Option<&str>) -> std::result::Result<String, &'static str>,
    ) -> Result<()> {
        let path = self.folders.writable(name)?;
        let earlier = self
            .writes
            .extract_if(.., |write| write.path == path)
            .next();
        let (before, so_far) = match earlier {
            Some(write) => (write.before, write.after),
            None => file::read_exact(&path).map(|text| (text.clone(), text))?,
        };
        let hint = "Nothing was changed. Correct that item, or leave it out.";
        let refused = |why| Error::new(Code::Changed, format!("{name} {why}"), hint);
        let after = Some(change(so_far.as_deref()).map_err(refused)?);
        if before != after {
            self.writes.push(Write {
                path,
                before,
                after,
            });
        }
        Ok(())
    }

    /// `counts_hit` is false where MindStone's Stop hook has counted, or will count, this use itself.
    pub fn add(&mut self, change: &MemoryChange, counts_hit: bool) -> Result<()> {
        let today = self.today.clone();
        match change {
            MemoryChange::Create { file, content, .. } => {
                self.change(file, |old| match old {
                    Some(_) => Err("exists already"),
                    None => Ok(format!("{}\n", content.trim_end())),
                })?;
                let pointer = pointer(&Memory::parse(Path::new(file), content));
                self.change(INDEX, |old| {
                    replace_once(old.unwrap_or_default(), "", &pointer).ok_or("cannot be added to")
                })
            }
            MemoryChange::Edit(edit) => self.change(&edit.file, |old| {
                replace_once(old.ok_or("does not exist")?, &edit.find, &edit.replace)
                    .ok_or("does not hold the text to replace exactly once")
            }),
            MemoryChange::Use(MemoryUse { file, outcome, .. }) => self.change(file, |old| {
                let old = old.ok_or("does not exist")?;
                Ok(counted(old, *outcome, counts_hit, &today))
            }),
            MemoryChange::Log { .. } => Ok(()),
        }
    }
}

/// A memory's line in MEMORY.md.
pub fn pointer(note: &Memory) -> String {
    let link = pointers::link_to(&note.file);
    match note.description().as_str() {
        "" => format!("- {link}"),
        description => format!("- {link} — {}", markdown::escape(description)),
    }
}

/// A memory's text after one more use.
fn counted(text: &str, outcome: UseOutcome, counts_hit: bool, today: &str) -> String {
    if frontmatter::split(&frontmatter::with_lf(text)).is_none() {
        return text.into();
    }
    let fields = Memory::parse(Path::new(""), text).fields;
    let one_more = |key| format!("{:.0}", fields.counter(key).floor() + 1.0);
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    if outcome == UseOutcome::Prevented {
        set_field(&mut lines, "prevented", &one_more("prevented"));
    }
    if counts_hit && outcome != UseOutcome::NoLongerRelevant {
        set_field(&mut lines, "hits", &one_more("hits"));
        set_field(&mut lines, "last_applied", today);
    }
    lines.concat()
}

/// Writes it bare and in column 0, the only form that the Stop hook can add to.
fn set_field(lines: &mut Vec<String>, key: &str, value: &str) {
    let is_fence = |index: &usize| lines[*index].trim_end_matches(['\r', '\n']) == "---";
    let Some(fence) = (1..lines.len()).find(is_fence) else {
        return;
    };
    let field = format!("{key}: {value}\n");
    match lines[..fence]
        .iter()
        .rposition(|line| line.starts_with(&format!("{key}:")))
    {
        Some(index) => lines[index] = with_endings_of(&lines[index], &field),
        None => lines.insert(fence, with_endings_of(&lines[fence], &field)),
    }
}

pub fn has_stop_hook(folders: &MemoryFolders) -> bool {
    let Some(dir) = &folders.mindstone else {
        return false;
    };
    let scan_state = || {
        file::read_text(&dir.join(".memory-index-state.json"))
            .ok()
            .flatten()
    };
    dir.join("hooks/session_end.py").exists()
        || scan_state().is_some_and(|state| state.as_str().contains("hit_scan_offsets"))
        || super::log::recent(folders).contains("### Auto-archive")
}

/// One item's writes, for showing. Where there is a Stop hook, a hit is not shown as ours to add.
pub fn preview(cx: &Context, folders: &MemoryFolders, change: &MemoryChange) -> Result<Vec<Write>> {
    let mut changes = Changes::new(cx, folders);
    changes
        .add(
            change,
            matches!(change, MemoryChange::Use(_)) && !has_stop_hook(folders),
        )
        .map(|()| changes.writes)
}

pub fn accepted(proposal: &Proposal) -> impl Iterator<Item = &ProposalItem> {
    proposal
        .items
        .iter()
        .filter(|item| item.is_accepted == Some(true))
}

fn accepted_uses(proposal: &Proposal) -> impl Iterator<Item = &MemoryUse> {
    accepted(proposal).filter_map(|item| {
        if let MemoryChange::Use(used) = &item.change {
            Some(used)
        } else {
            None
        }
    })
}

/// The writes for the accepted items.
pub fn writes(
    cx: &Context,
    folders: &MemoryFolders,
    proposal: &Proposal,
    covered: &Offsets,
) -> Result<Vec<Write>> {
    if let Some(item) = accepted(proposal).find(|item| item.base != base_of(folders, &item.change))
    {
        let message = format!("{} has changed since it was proposed", item.change.file());
        let hint = "Nothing was changed. Look at that item in the cockpit and accept it again, or reject it.";
        return Err(Error::new(Code::Changed, message, hint));
    }
    let used: Vec<_> = accepted_uses(proposal)
        .map(|used| used.file.as_str())
        .collect();
    let counted_by_hook = match has_stop_hook(folders) {
        true if proposal.is_from_live_agent => used,
        true => transcript::naming(cx, folders, covered, &used),
        false => Vec::new(),
    };
    let mut changes = Changes::new(cx, folders);
    for item in accepted(proposal) {
        changes.add(&item.change, !counted_by_hook.contains(&item.change.file()))?;
    }
    Ok(changes.writes)
}

/// The entry for LOG.md, if that item was accepted, with sections that list the other accepted ones.
pub fn log_entry(proposal: &Proposal) -> Option<String> {
    let summary = accepted(proposal).find_map(|item| match &item.change {
        MemoryChange::Log { entry } => Some(entry.trim_end()),
        _ => None,
    })?;
    let cited = |outcomes: &'static [UseOutcome]| {
        let uses = accepted_uses(proposal).filter(|used| outcomes.contains(&used.outcome));
        uses.map(|used| format!("{} — {}", used.file, used.reason))
    };
    let created =
        accepted(proposal).filter(|item| matches!(item.change, MemoryChange::Create { .. }));
    let stale =
        cited(&[UseOutcome::NoLongerRelevant]).map(|line| format!("No longer relevant: {line}"));
    let sections = [
        section(
            "Memories cited",
            cited(&[UseOutcome::Helped, UseOutcome::Prevented]),
        ),
        section("Prevented confirmations", cited(&[UseOutcome::Prevented])),
        section(
            "New memories proposed",
            created.map(|item| item.change.file().to_owned()),
        ),
        section("Lint", stale),
    ];
    Some(format!("{summary}\n{}", sections.concat()))
}

/// What an item would do, in words and as changes to files.
pub fn effect(cx: &Context, folders: &MemoryFolders, change: &MemoryChange) -> Result<Preview> {
    let writes = preview(cx, folders, change)?;
    let mut effect = Preview::default();
    match change {
        MemoryChange::Log { entry } => {
            return Ok(effect.change(log_gain(entry), diff::unified("", entry)));
        }
        MemoryChange::Use(MemoryUse {
            outcome: UseOutcome::NoLongerRelevant,
            reason,
            ..
        }) => {
            return Ok(effect.steps([
                reason,
                "This is noted in the log. The file stays, and fades by itself.",
            ]));
        }
        MemoryChange::Use(MemoryUse { reason, .. }) => {
            let caveat = "A hit is added only if MindStone's Stop hook has not counted this use.";
            effect = effect.step(reason).step_if(has_stop_hook(folders), caveat);
        }
        _ => {}
    }
    Ok(with_writes(effect, &writes))
}

pub fn with_writes(preview: Preview, writes: &[Write]) -> Preview {
    writes.iter().fold(preview, |preview, write| {
        preview.change(write.listing(), write.diff())
    })
}

pub fn log_gain(entry: &str) -> Listing {
    Listing::changes(Diff::of_texts("LOG.md", "", entry)).remark("added at its end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_start_from_the_parsed_value_and_no_other_byte_changes() {
        let nested =
            "---\r\nprevented: \"2\"\r\nmetadata:\r\n  hits: 7\r\n---\r\nhits: in the body\r\n";
        let expected = "---\r\nprevented: 3\r\nmetadata:\r\n  hits: 7\r\nhits: 8\r\n\
                        last_applied: 2026-02-03\r\n---\r\nhits: in the body\r\n";
        assert_eq!(
            counted(nested, UseOutcome::Prevented, true, "2026-02-03"),
            expected
        );
        assert_eq!(
            counted(nested, UseOutcome::Helped, false, "2026-02-03"),
            nested
        );
        assert_eq!(
            counted(
                "no frontmatter\n---\n",
                UseOutcome::Prevented,
                true,
                "2026-02-03"
            ),
            "no frontmatter\n---\n"
        );
    }
}

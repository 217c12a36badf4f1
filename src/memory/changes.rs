//! What each item of a proposal does to the files, worked out without touching them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::frontmatter;
use super::note::Note;
use super::proposal::{Change, Outcome, Proposal, Use};
use super::store::{INDEX, Store};
use super::transcript::{self, Offsets};
use crate::system::edit::{replace_once, with_endings_of};
use crate::system::text::escape_markdown;
use crate::system::{Code, Context, Error, Result, diff, file};

/// One file's whole text before and after; `None` where there is no file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Write {
    pub fn diff(&self) -> String {
        format!(
            "{}:\n{}",
            file::name(&self.path),
            diff::unified(
                self.before.as_deref().unwrap_or_default(),
                self.after.as_deref().unwrap_or_default()
            )
        )
    }
}

/// A file's exact text.
pub fn read(path: &Path) -> Result<Option<String>> {
    let not_utf8 = |_| {
        Error::new(
            Code::Damaged,
            format!("{} is not UTF-8", path.display()),
            "Save it as UTF-8; MindStone skips it too.",
        )
    };
    file::read(path)?.map(|bytes| String::from_utf8(bytes).map_err(not_utf8)).transpose()
}

pub fn section(heading: &str, bullets: impl Iterator<Item = String>) -> String {
    let bullets: String = bullets.map(|bullet| format!("- {}\n", escape_markdown(&bullet))).collect();
    format!("\n### {heading}\n{}", if bullets.is_empty() { "- None.\n" } else { &bullets })
}

/// Writes that build on one another, so that two items may change one file.
pub struct Draft<'a> {
    store: &'a Store,
    today: String,
    pub writes: Vec<Write>,
}

impl<'a> Draft<'a> {
    pub fn new(cx: &Context, store: &'a Store) -> Self {
        Self { store, today: cx.now().strftime("%Y-%m-%d").to_string(), writes: Vec::new() }
    }

    fn change(
        &mut self,
        name: &str,
        change: impl FnOnce(Option<&str>) -> std::result::Result<String, &'static str>,
    ) -> Result<()> {
        let path = self.store.writable(name)?;
        let earlier = self.writes.extract_if(.., |write| write.path == path).next();
        let Write { before, after, .. } = earlier.map_or_else(
            || read(&path).map(|text| Write { path: path.clone(), before: text.clone(), after: text }),
            Ok,
        )?;
        let refused = |why| {
            Error::new(
                Code::Changed,
                format!("{name} {why}"),
                "Reject or edit that item. Nothing was changed.",
            )
        };
        let after = Some(change(after.as_deref()).map_err(refused)?);
        self.writes.extend((before != after).then_some(Write { path, before, after }));
        Ok(())
    }

    /// `counts_hit` is false where MindStone's Stop hook has counted, or will count, this use itself.
    pub fn add(&mut self, change: &Change, counts_hit: bool) -> Result<()> {
        let today = self.today.clone();
        match change {
            Change::Create { file, content, .. } => {
                self.change(file, |old| {
                    old.map_or_else(|| Ok(format!("{}\n", content.trim_end())), |_| Err("exists already"))
                })?;
                let description = Note::parse(Path::new(file), content).description();
                let pointer = format!(
                    "- [{}]({file}) — {}",
                    file.trim_end_matches(".md"),
                    escape_markdown(&description)
                );
                self.change(INDEX, |old| {
                    replace_once(old.unwrap_or_default(), "", &pointer).ok_or("cannot be added to")
                })
            }
            Change::Edit(edit) => self.change(&edit.file, |old| {
                replace_once(old.ok_or("does not exist")?, &edit.find, &edit.replace)
                    .ok_or("does not hold the text to replace exactly once")
            }),
            Change::Use(Use { file, outcome, .. }) => self
                .change(file, |old| Ok(counted(old.ok_or("does not exist")?, *outcome, counts_hit, &today))),
            Change::Log { .. } => Ok(()),
        }
    }
}

/// Counters are written bare and in column 0, the only form that the Stop hook can add to.
fn counted(text: &str, outcome: Outcome, counts_hit: bool, today: &str) -> String {
    let fields = Note::parse(Path::new(""), text).fields;
    let next = |key| (key, format!("{:.0}", fields.counter(key).floor() + 1.0));
    let mut values = Vec::from_iter((outcome == Outcome::Prevented).then(|| next("prevented")));
    if counts_hit && outcome != Outcome::NoLongerRelevant {
        values.extend([next("hits"), ("last_applied", today.into())]);
    }
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    let has_block = frontmatter::split(&frontmatter::with_lf(text)).is_some();
    for (key, value) in values.into_iter().filter(|_| has_block) {
        let Some(fence) =
            (1..lines.len()).find(|&index| lines[index].trim_end_matches(['\r', '\n']) == "---")
        else {
            break;
        };
        let own = lines[..fence].iter().rposition(|line| line.starts_with(&format!("{key}:")));
        let line = with_endings_of(&lines[own.unwrap_or(fence)], &format!("{key}: {value}\n"));
        lines.splice(own.map_or(fence..fence, |index| index..index + 1), [line]);
    }
    lines.concat()
}

pub fn has_stop_hook(store: &Store) -> bool {
    let has_scanned = |dir: &Path| {
        file::read_text(&dir.join(".memory-index-state.json"))
            .ok()
            .flatten()
            .is_some_and(|state| state.contains("hit_scan_offsets"))
    };
    store.mindstone.as_ref().is_some_and(|dir| {
        dir.join("hooks/session_end.py").exists()
            || has_scanned(dir)
            || super::log::recent(store).contains("### Auto-archive")
    })
}

/// One item's writes, for showing. Where there is a Stop hook, a hit is not shown as ours to add.
pub fn preview(cx: &Context, store: &Store, change: &Change) -> Result<Vec<Write>> {
    let mut draft = Draft::new(cx, store);
    draft.add(change, matches!(change, Change::Use(_)) && !has_stop_hook(store)).map(|()| draft.writes)
}

/// The writes for the accepted items, and the log entry if that was accepted too.
pub fn of_accepted(
    cx: &Context,
    store: &Store,
    proposal: &Proposal,
    covered: &Offsets,
) -> Result<(Vec<Write>, Option<String>)> {
    let accepted: Vec<_> = proposal.items.iter().filter(|item| item.is_accepted == Some(true)).collect();
    if let Some(item) =
        accepted.iter().find(|item| item.base != super::proposal::base_of(store, &item.change))
    {
        let message = format!("{} has changed since it was proposed", item.change.file());
        return Err(Error::new(
            Code::Changed,
            message,
            "Nothing was changed. Look at that item in the cockpit and accept it again, or reject it.",
        ));
    }
    let uses = || {
        accepted
            .iter()
            .filter_map(|item| if let Change::Use(used) = &item.change { Some(used) } else { None })
    };
    let used: Vec<_> = uses().map(|used| used.file.as_str()).collect();
    let counted_by_hook = match has_stop_hook(store) {
        true if proposal.is_from_live_agent => used,
        true => transcript::naming(store, covered, &used),
        false => Vec::new(),
    };
    let mut draft = Draft::new(cx, store);
    accepted
        .iter()
        .try_for_each(|item| draft.add(&item.change, !counted_by_hook.contains(&item.change.file())))?;

    let cited = |outcomes: &'static [Outcome]| {
        uses()
            .filter(move |used| outcomes.contains(&used.outcome))
            .map(|used| format!("{} — {}", used.file, used.reason))
    };
    let created = accepted
        .iter()
        .filter(|item| matches!(item.change, Change::Create { .. }))
        .map(|item| item.change.file().to_owned());
    let rest = [
        section("Memories cited", cited(&[Outcome::Helped, Outcome::Prevented])),
        section("Prevented confirmations", cited(&[Outcome::Prevented])),
        section("New memories proposed", created),
        section(
            "Lint",
            cited(&[Outcome::NoLongerRelevant]).map(|line| format!("No longer relevant: {line}")),
        ),
    ];
    let entry = accepted.iter().find_map(|item| {
        if let Change::Log { entry } = &item.change {
            Some(format!("{}\n{}", entry.trim_end(), rest.concat()))
        } else {
            None
        }
    });
    Ok((draft.writes, entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_start_from_the_parsed_value_and_no_other_byte_changes() {
        let nested = "---\r\nprevented: \"2\"\r\nmetadata:\r\n  hits: 7\r\n---\r\nhits: in the body\r\n";
        let expected = "---\r\nprevented: 3\r\nmetadata:\r\n  hits: 7\r\nhits: 8\r\nlast_applied: 2026-02-03\r\n---\r\nhits: in the body\r\n";
        assert_eq!(counted(nested, Outcome::Prevented, true, "2026-02-03"), expected);
        assert_eq!(counted(nested, Outcome::Helped, false, "2026-02-03"), nested);
        assert_eq!(
            counted("no frontmatter\n---\n", Outcome::Prevented, true, "2026-02-03"),
            "no frontmatter\n---\n"
        );
    }
}

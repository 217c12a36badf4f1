//! Memories that ca-tui 0.1 wrote to a folder which Claude Code does not read, and moving them to the one it does.

use std::path::{Path, PathBuf};

use super::apply::transaction;
use super::changes;
use super::folders::{INDEX, MemoryFolders};
use super::note::Memory;
use crate::agent::adapters::claude;
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::state::journal::{self, Intent};
use crate::text::diff::replace_once;
use crate::text::phrase;
use serde::Serialize;

pub fn find(cx: &Context, folders: &MemoryFolders) -> Result<Vec<PathBuf>> {
    let mut former = Vec::from(claude::former_memory_dirs(cx, &folders.project));
    former.dedup();
    former.retain(|folder| {
        folders.mindstone.is_none()
            && folder.is_dir()
            && file::resolve(folder) != file::resolve(&folders.memories)
    });
    let mut found = Vec::new();
    for folder in former {
        // With another config folder in use, the usual one may be a second account's, whose own memories must stay.
        let is_unread = folder.ancestors().nth(2) == folders.memories.ancestors().nth(2)
            && !claude::is_another_projects(&folder, &folders.project);
        let created = transaction::created_files(folders)?;
        let memories = file::list(&folder)
            .into_iter()
            .filter(|path| is_memory(path));
        found.extend(memories.filter(|path| is_unread || created.contains(&file::resolve(path))));
    }
    Ok(found)
}

fn is_memory(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "md")
        && !path.ends_with(INDEX)
        && path.is_file()
        && !path.is_symlink()
}

#[derive(Serialize)]
pub struct MemoriesMoved {
    moved: Vec<String>,
}

pub fn plan_move(cx: &Context, folders: MemoryFolders) -> Result<Plan<MemoriesMoved>> {
    let paths = find(cx, &folders)?;
    if paths.is_empty() {
        let message = format!(
            "every memory of this project is in {}",
            cx.abbreviate(&folders.memories)
        );
        return Err(Error::new(
            Code::AlreadyDone,
            message,
            "There is nothing to move.",
        ));
    }
    let preview = Preview::new(format!(
        "Move {} to where Claude Code reads them",
        phrase::count(paths.len(), "memory file")
    ))
    .steps(
        paths
            .iter()
            .map(|path| format!("Move {}", cx.abbreviate(path))),
    )
    .step(format!(
        "to {}, each with its line of {INDEX}.",
        cx.abbreviate(&folders.memories)
    ))
    .step("One whose name is taken there by a different memory stays where it is.");
    Ok(preview.then(move |cx| {
        let _lock = transaction::lock(cx, &folders)?;
        let names = phrase::list(paths.iter().map(|path| file::name(path)));
        let intent = Intent::new("memory move", folders.project.to_string_lossy(), names);
        journal::record(cx, intent, |_| move_all(cx, &folders, &paths))
    }))
}

fn move_all(
    cx: &Context,
    folders: &MemoryFolders,
    paths: &[PathBuf],
) -> Result<Receipt<MemoriesMoved>> {
    let mut moved = Vec::new();
    let mut notes = Vec::new();
    for path in paths {
        let name = file::name(path);
        let Some(text) = file::read_exact(path)? else {
            continue;
        };
        let target = folders.confined(folders.memories.join(&name))?;
        if file::read_exact(&target)?.is_some_and(|other| other != text) {
            notes.push(format!(
                "{} stays, since a different {name} is there already. Rename it, and move again.",
                cx.abbreviate(path)
            ));
            continue;
        }
        move_one(folders, path, &target, &text)?;
        moved.push(name);
    }
    let outcome = format!(
        "Moved {} to {}.",
        phrase::count(moved.len(), "memory file"),
        cx.abbreviate(&folders.memories)
    );
    Ok(Receipt::new(outcome)
        .notes(notes)
        .with(MemoriesMoved { moved }))
}

/// The old file goes last, and each step can be repeated, so a crash loses nothing.
fn move_one(folders: &MemoryFolders, from: &Path, to: &Path, text: &str) -> Result<()> {
    let name = file::name(from);
    let link = format!("({name})");
    file::create_dir(&folders.memories)?;
    file::replace(&folders.memories, to, text.as_bytes())?;

    let old_index_path = from.with_file_name(INDEX);
    let old_index = file::read_exact(&old_index_path)?.unwrap_or_default();
    let (pointers, others): (Vec<_>, Vec<_>) = old_index
        .split_inclusive('\n')
        .partition(|line| line.contains(&link));
    let index_path = folders.writable(INDEX)?;
    let before = file::read_exact(&index_path)?;
    let index = before.as_deref().unwrap_or_default();
    if !index.contains(&link) {
        let pointer = pointers.first().map_or_else(
            || changes::pointer(&Memory::parse(to, text)),
            |line| line.trim_end().into(),
        );
        let after = replace_once(index, "", &pointer).unwrap_or(index.into());
        file::replace_unchanged(
            &folders.memories,
            &index_path,
            before.as_deref().map(str::as_bytes),
            after.as_bytes(),
        )?;
    }

    let old_folder = from.parent().unwrap_or(from);
    transaction::follow_move(folders, &file::resolve(from), to)?;
    if others.concat().trim().is_empty() {
        file::remove(&old_index_path)?;
    } else if !pointers.is_empty() {
        file::replace_unchanged(
            old_folder,
            &old_index_path,
            Some(old_index.as_bytes()),
            others.concat().as_bytes(),
        )?;
    }
    file::remove(from)
}

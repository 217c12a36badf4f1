//! Memories that ca-tui 0.1 wrote to a folder which Claude Code does not read, and moving them to the one it does.

use std::path::{Path, PathBuf};

use super::apply::transaction;
use super::changes;
use super::note::Note;
use super::store::{INDEX, Store};
use crate::agent::adapters::claude;
use crate::system::edit::replace_once;
use crate::system::journal::Entry;
use crate::system::{Code, Context, Error, Plan, Preview, Receipt, Result, file, words};

pub fn find(cx: &Context, store: &Store) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from(claude::former_memory_dirs(cx, &store.project));
    folders.dedup();
    folders.retain(|folder| {
        store.mindstone.is_none()
            && folder.is_dir()
            && file::resolve(folder) != file::resolve(&store.memories)
    });
    let mut found = Vec::new();
    for folder in folders {
        // With another config folder in use, the usual one may be a second account's, whose own memories must stay.
        let is_unread = folder.ancestors().nth(2) == store.memories.ancestors().nth(2);
        let created = transaction::created_files(store)?;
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

pub fn plan_move(cx: &Context, store: Store) -> Result<Plan> {
    let paths = find(cx, &store)?;
    if paths.is_empty() {
        let message = format!(
            "every memory of this project is in {}",
            cx.abbreviate(&store.memories)
        );
        return Err(Error::new(
            Code::AlreadyDone,
            message,
            "There is nothing to move.",
        ));
    }
    let preview = Preview::new(format!(
        "Move {} to where Claude Code reads them",
        words::count(paths.len(), "memory file")
    ))
    .steps(
        paths
            .iter()
            .map(|path| format!("Move {}", cx.abbreviate(path))),
    )
    .step(format!(
        "to {}, each with its line of {INDEX}.",
        cx.abbreviate(&store.memories)
    ))
    .step("One whose name is taken there by a different memory stays where it is.");
    Ok(preview.then(move |cx| {
        let _lock = transaction::lock(cx, &store)?;
        let names = words::list(paths.iter().map(|path| file::name(path)));
        let entry = Entry::begin(
            cx,
            "memory move",
            &store.project.to_string_lossy(),
            names,
            (),
        )?;
        entry.finish(cx, move_all(cx, &store, &paths))
    }))
}

fn move_all(cx: &Context, store: &Store, paths: &[PathBuf]) -> Result<Receipt> {
    let mut moved = Vec::new();
    let mut notes = Vec::new();
    for path in paths {
        let name = file::name(path);
        let Some(text) = changes::read(path)? else {
            continue;
        };
        let target = store.confined(store.memories.join(&name))?;
        if changes::read(&target)?.is_some_and(|other| other != text) {
            notes.push(format!(
                "{} stays, since a different {name} is there already. Rename it, and move again.",
                cx.abbreviate(path)
            ));
            continue;
        }
        move_one(store, path, &target, &text)?;
        moved.push(name);
    }
    let outcome = format!(
        "Moved {} to {}.",
        words::count(moved.len(), "memory file"),
        cx.abbreviate(&store.memories)
    );
    Ok(Receipt::new(outcome).notes(notes).fact("moved", moved))
}

/// The old file goes last, and each step can be repeated, so a crash loses nothing.
fn move_one(store: &Store, from: &Path, to: &Path, text: &str) -> Result<()> {
    let name = file::name(from);
    let link = format!("({name})");
    file::create_dir(&store.memories)?;
    file::replace(&store.memories, to, text.as_bytes())?;

    let old_index_path = from.with_file_name(INDEX);
    let old_index = changes::read(&old_index_path)?.unwrap_or_default();
    let (pointers, others): (Vec<_>, Vec<_>) = old_index
        .split_inclusive('\n')
        .partition(|line| line.contains(&link));
    let index_path = store.writable(INDEX)?;
    let index = changes::read(&index_path)?.unwrap_or_default();
    if !index.contains(&link) {
        let pointer = pointers.first().map_or_else(
            || changes::pointer(&Note::parse(to, text)),
            |line| line.trim_end().into(),
        );
        file::replace(
            &store.memories,
            &index_path,
            replace_once(&index, "", &pointer)
                .unwrap_or(index)
                .as_bytes(),
        )?;
    }

    let old_folder = from.parent().unwrap_or(from);
    transaction::follow_move(store, &file::resolve(from), to)?;
    if others.concat().trim().is_empty() {
        file::remove(&old_index_path)?;
    } else if !pointers.is_empty() {
        file::replace(old_folder, &old_index_path, others.concat().as_bytes())?;
    }
    file::remove(from)
}

//! What there is to review, found without a model: it chooses the lenses, bases the estimate, and is what gets frozen.

use std::fs;
use std::path::{Path, PathBuf};

use super::lens::{CHANGE_CLOSURE, LENSES, Lens};
use crate::error::{Error, Result};
use crate::file::{self, MAX_DOCUMENT_BYTES};
use crate::git::{self, Repo};
use crate::text::{markdown, phrase};
use crate::workflow::sweep::ProjectFiles;

const RECENT_COMMITS: usize = 20;
const BYTES_A_TOKEN: u64 = 4;
/// An agent is sent what it has read again with each later turn, and refuting reads some of it once more.
pub const READINGS: u64 = 4;
/// The prompt, and the agent's own.
const TOKENS_A_CALL: u64 = 20_000;

pub struct Inventory {
    project: PathBuf,
    files: Vec<ListedFile>,
    /// What a lens might have wanted and cannot be given, each with the reason.
    pub left_out: Vec<String>,
}

struct ListedFile {
    path: PathBuf,
    bytes: u64,
    is_recent: bool,
}

impl Inventory {
    pub fn of(project: &Path) -> Self {
        let recent = recently_changed(project).unwrap_or_default();
        let found = ProjectFiles::of(project);
        let (mut files, mut left_out) = (Vec::new(), found.unreadable.clone());
        for path in found.paths().iter().cloned() {
            let bytes = fs::metadata(project.join(&path)).map_or(0, |metadata| metadata.len());
            if bytes <= MAX_DOCUMENT_BYTES {
                let is_recent = recent.contains(&path);
                files.push(ListedFile {
                    path,
                    bytes,
                    is_recent,
                });
            } else if LENSES
                .iter()
                .any(|lens| (lens.concerns)(&path.to_string_lossy()))
            {
                left_out.push(format!("{} is larger than 16 MiB", path.display()));
            }
        }
        Self {
            project: project.into(),
            files,
            left_out,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn files_for<'a>(&'a self, lens: &'a Lens) -> impl Iterator<Item = &'a ListedFile> {
        self.files.iter().filter(|file| {
            (lens.concerns)(&file.path.to_string_lossy())
                && (file.is_recent || lens.name != CHANGE_CLOSURE)
        })
    }

    pub fn paths_for(&self, lens: &Lens) -> Vec<String> {
        self.files_for(lens)
            .map(|file| file.path.to_string_lossy().into())
            .collect()
    }

    /// The lenses to run, and the others with the reason. One that is `asked_for` runs whatever there is.
    pub fn choose(&self, asked_for: &[String]) -> (Vec<String>, Vec<(String, String)>) {
        let (mut chosen, mut skipped) = (Vec::new(), Vec::new());
        for lens in &LENSES {
            let name = lens.name.to_owned();
            if asked_for.contains(&name) {
                chosen.push(name);
            } else if self.files_for(lens).next().is_none() {
                skipped.push((name, format!("there is no {}", lens.needs)));
            } else if asked_for.is_empty() {
                chosen.push(name);
            } else {
                skipped.push((name, "it was not asked for".into()));
            }
        }
        (chosen, skipped)
    }

    pub fn tokens(&self, lenses: &[String]) -> u64 {
        let lenses = lenses.iter().filter_map(|name| Lens::named(name));
        let bytes = |lens| self.files_for(lens).map(|file| file.bytes).sum::<u64>();
        lenses
            .map(|lens| TOKENS_A_CALL + READINGS * bytes(lens) / BYTES_A_TOKEN)
            .sum()
    }

    /// "40 files, 120 KiB".
    pub fn size(&self) -> String {
        let bytes: u64 = self.files.iter().map(|file| file.bytes).sum();
        format!(
            "{}, {} KiB",
            phrase::count(self.files.len(), "file"),
            bytes.div_ceil(1 << 10)
        )
    }

    /// Copies the files, and returns how many. One that has gone since it was listed is no longer part of the project.
    pub fn freeze(&mut self, snapshot: &Path) -> Result<usize> {
        // What an interrupted copy left.
        let _ = fs::remove_dir_all(snapshot);
        file::create_dir(snapshot)?;
        let mut copied = 0;
        for ListedFile { path, .. } in &self.files {
            match file::read(&self.project.join(path)) {
                Ok(Some(bytes)) => {
                    let copy = snapshot.join(path);
                    file::create_private_parent(&copy)?;
                    fs::write(&copy, bytes).map_err(|cause| Error::io("write", &copy, cause))?;
                    copied += 1;
                }
                Ok(None) => {}
                Err(_) => self
                    .left_out
                    .push(format!("{} cannot be read", path.display())),
            }
        }
        Ok(copied)
    }

    pub fn to_markdown(&self) -> String {
        let mut text = format!(
            "# Inventory\n\n{}.\n\n| Lens | Wave | Files |\n|---|---|---|\n",
            self.size()
        );
        for lens in &LENSES {
            text += &format!(
                "| {} | {} | {} |\n",
                lens.name,
                lens.wave,
                self.files_for(lens).count()
            );
        }
        for what in &self.left_out {
            text += &format!("\nLeft out: {}.\n", markdown::escape(what));
        }
        text
    }
}

/// By their paths within the project.
fn recently_changed(project: &Path) -> Option<std::collections::HashSet<PathBuf>> {
    let (repo, top) = (Repo::open(project)?, git::top(project)?);
    let oldest = (1..=RECENT_COMMITS)
        .rev()
        .find_map(|back| repo.commit(&format!("HEAD~{back}")))?;
    let changed = repo.changed_files(&oldest, &repo.commit("HEAD")?)?;
    let within = |path: &str| Some(top.join(path).strip_prefix(project).ok()?.to_owned());
    Some(
        changed
            .iter()
            .filter_map(|file| within(&file.path))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn the_files_choose_the_lenses_and_each_that_is_skipped_says_why() {
        let dir = folder(&[
            ("app.js", "run()"),
            ("db/1.sql", ""),
            (".codearbiter/CONTEXT.md", ""),
        ]);
        let inventory = Inventory::of(dir.path());
        let (chosen, skipped) = inventory.choose(&[]);
        assert_eq!(
            chosen.join(" "),
            "appsec architecture reliability migration coverage observability performance"
        );
        assert!(skipped.contains(&("test-fidelity".into(), "there is no test file".into())));

        let (chosen, skipped) = inventory.choose(&["infra".into()]);
        assert_eq!(chosen, ["infra"]);
        assert!(skipped.contains(&("appsec".into(), "it was not asked for".into())));
    }
}

//! Writing files whole or not at all.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tempfile::NamedTempFile;

use super::read::{MAX_DOCUMENT_BYTES, Stamp, list, open, open_regular, read, read_at, resolve};
use crate::error::{Code, Error, Result};
use crate::failpoint;

/// Opens one of our own files for appending, making it and its folders private to the user if they are new.
pub fn open_private(path: &Path) -> Result<File> {
    create_private_parent(path)?;
    let opened = open_regular(
        OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600),
        path,
    );
    opened
        .map(|(file, _)| file)
        .map_err(|cause| Error::io("write", path, cause))
}

/// Fails if a link takes `path` out of `root`, or into a `.git` folder, where a file can make git run a command.
pub fn require_inside(root: &Path, path: &Path) -> Result<()> {
    let target = resolve(path);
    let is_dangling = path
        .ancestors()
        .any(|step| step.is_symlink() && !step.exists());
    let is_inside = target
        .strip_prefix(resolve(root))
        .is_ok_and(|rest| !rest.iter().any(|name| name.eq_ignore_ascii_case(".git")));
    if is_inside && !is_dangling {
        return Ok(());
    }
    let leads_to = if is_dangling {
        "nothing".into()
    } else {
        target.display().to_string()
    };
    let message = format!(
        "{} is behind a link that leads out of the files of {}, to {leads_to}",
        path.display(),
        root.display()
    );
    Err(Error::new(
        Code::Io,
        message,
        "Nothing was written there. Put a real file or folder in place of the link.",
    ))
}

/// Replaces someone else's file atomically, keeping its permissions and any link that stays within `root`.
pub fn replace(root: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let (staged, target) = stage_for(root, path, bytes)?;
    put_in_place(staged, &target).map_err(|cause| Error::io("write", path, cause))
}

/// The same for a file that other programs write, and that must still hold what it did `before`.
pub fn replace_unchanged(
    root: &Path,
    path: &Path,
    before: Option<&[u8]>,
    bytes: &[u8],
) -> Result<()> {
    // Staging waits for the disk, so the last look comes after it.
    let (staged, target) = stage_for(root, path, bytes)?;
    let old = open(&target)?;
    if read(&target)?.as_deref() != before {
        let message = format!("{} changed while it was being edited", path.display());
        return Err(Error::new(
            Code::Changed,
            message,
            "Nothing was written. Try again.",
        ));
    }
    let finish = || {
        put_in_place(staged, &target)?;
        let Some(((old, _), before)) = old.zip(before) else {
            return Ok(());
        };
        // What was appended between that look and the rename has gone to the old file.
        let known = before.len() as u64;
        let late = read_at(&old, known, old.metadata()?.len().saturating_sub(known))?;
        if late.is_empty() {
            return Ok(());
        }
        failpoint::write_all(&OpenOptions::new().append(true).open(&target)?, &late)
    };
    finish().map_err(|cause| Error::io("write", path, cause))
}

/// Makes an edit afresh if another program wrote the file while it was being made.
pub fn again_if_changed<T>(mut edit: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..EDIT_TRIES {
        match edit() {
            Err(error) if error.code == Code::Changed => {}
            outcome => return outcome,
        }
    }
    edit()
}

/// With the file that it is to replace.
fn stage_for(root: &Path, path: &Path, bytes: &[u8]) -> Result<(NamedTempFile, PathBuf)> {
    require_inside(root, path)?;
    let target = resolve(path);
    let permissions = fs::metadata(&target)
        .ok()
        .map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(Permissions::readonly) {
        return Err(Error::io("write", path, ErrorKind::PermissionDenied));
    }
    let staged = stage_among_others(target.parent().unwrap_or(&target), bytes, permissions);
    Ok((
        staged.map_err(|cause| Error::io("write", path, cause))?,
        target,
    ))
}

/// Replaces one of our own files atomically.
pub fn replace_private(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_own(path, bytes, sync)
}

/// The same without waiting for the disk, for what is written at every key or can be made again. It survives a kill.
pub fn replace_private_quickly(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_own(path, bytes, |_| Ok(()))
}

fn replace_own(path: &Path, bytes: &[u8], settle: fn(&File) -> io::Result<()>) -> Result<()> {
    create_private_parent(path)?;
    let write = || {
        let staged = stage(
            path.parent().unwrap_or(path),
            bytes,
            Some(Permissions::from_mode(0o600)),
        )?;
        settle(staged.as_file())?;
        put_in_place(staged, path)
    };
    write().map_err(|cause| Error::io("write", path, cause))
}

/// On macOS the standard library's flushes the whole drive, which is slow, and which network shares refuse.
pub fn sync(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

/// Writes a new file whole, under the first of `names` that is free, whoever else is writing in `dir`.
pub fn create_new(
    dir: &Path,
    names: impl Iterator<Item = String>,
    bytes: &[u8],
) -> Result<PathBuf> {
    let failed = |cause| Error::io("write in", dir, cause);
    let mut staged = stage_among_others(dir, bytes, None).map_err(failed)?;
    for path in names.map(|name| dir.join(name)) {
        match staged.persist_noclobber(&path) {
            Ok(_) => {
                failpoint::point("file created");
                return Ok(path);
            }
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => staged = taken.file,
            Err(other) => return Err(failed(other.error)),
        }
    }
    Err(failed(ErrorKind::AlreadyExists.into()))
}

/// Adds to a file from `open_private`. If the disk fills up midway, the part that was written is taken back.
pub fn append(file: &File, bytes: &[u8]) -> io::Result<()> {
    let start = file.metadata()?.len();
    let Err(cause) = failpoint::write_all(file, bytes) else {
        return Ok(());
    };
    let added = file.metadata()?.len().saturating_sub(start);
    let mut tail = vec![0; added.min(MAX_DOCUMENT_BYTES) as usize];
    file.read_exact_at(&mut tail, start)?;
    // What someone else has appended meanwhile must stay.
    if !tail.is_empty() && bytes.starts_with(&tail) {
        file.set_len(start)?;
    }
    Err(cause)
}

const EDIT_TRIES: usize = 5;
const STAGED_PREFIX: &str = ".ca-tui-";
const STAGED_SUFFIX: &str = ".tmp";

/// Writes the content under a temporary name. It is locked, to show that its writer is alive.
fn stage(dir: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    // A new file gets 0o666 less the umask, as it would from any editor.
    let initial = permissions.clone().unwrap_or(Permissions::from_mode(0o666));
    let mut builder = tempfile::Builder::new();
    let staged = builder
        .prefix(STAGED_PREFIX)
        .suffix(STAGED_SUFFIX)
        .permissions(initial)
        .tempfile_in(dir)?;
    // Where there are no locks, nothing is taken for abandoned either.
    let _ = staged.as_file().lock();
    if let Some(permissions) = permissions {
        staged.as_file().set_permissions(permissions)?;
    }
    failpoint::write_all(staged.as_file(), bytes)?;
    Ok(staged)
}

/// The same in someone else's folder, where what an earlier crash left would end up in a commit.
fn stage_among_others(
    dir: &Path,
    bytes: &[u8],
    permissions: Option<Permissions>,
) -> io::Result<NamedTempFile> {
    for abandoned in list(dir).iter().filter(|path| is_abandoned(path)) {
        let _ = fs::remove_file(abandoned);
    }
    let staged = stage(dir, bytes, permissions)?;
    sync(staged.as_file())?;
    failpoint::point("file staged");
    Ok(staged)
}

fn is_abandoned(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !name.starts_with(STAGED_PREFIX) || !name.ends_with(STAGED_SUFFIX) {
        return false;
    }
    // An empty one may be too new to have been locked.
    let is_old = |stamp: Stamp| Timestamp::now().duration_since(stamp.modified()).as_secs() > 60;
    matches!(open(path), Ok(Some((file, stamp))) if (stamp.len > 0 || is_old(stamp)) && file.try_lock().is_ok())
}

fn put_in_place(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    failpoint::point("file replaced");
    Ok(())
}

pub fn create_private_parent(path: &Path) -> Result<()> {
    let Some(dir) = path.parent() else {
        return Ok(());
    };
    failpoint::may_change(path).map_err(|cause| Error::io("write", path, cause))?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
        .map_err(|cause| Error::io("create", dir, cause))
}

/// Fails now for a file that `replace` would fail on later.
pub fn require_writable(path: &Path) -> Result<()> {
    let is_read_only =
        |path: &Path| fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly());
    let folder = path
        .ancestors()
        .skip(1)
        .find(|dir| dir.exists())
        .unwrap_or(path);
    if is_read_only(path) {
        return Err(Error::io("write", path, ErrorKind::PermissionDenied));
    }
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)
        .map_err(|cause| Error::io("write in", folder, cause))
}

pub fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).map_err(|cause| Error::io("create", dir, cause))
}

pub fn remove(path: &Path) -> Result<()> {
    match failpoint::may_change(path).and_then(|()| fs::remove_file(path)) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("remove", path, cause)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{MetadataExt, symlink};

    use super::*;

    #[test]
    fn a_staged_file_is_cleared_only_once_its_writer_has_gone() {
        let dir = tempfile::tempdir().unwrap();
        let (writer, staged) = stage(dir.path(), b"half way", None)
            .unwrap()
            .keep()
            .unwrap();
        replace(dir.path(), &dir.path().join("neighbour"), b"one").unwrap();
        assert!(staged.exists());
        writer.unlock().unwrap();
        replace(dir.path(), &dir.path().join("neighbour"), b"two").unwrap();
        assert!(!staged.exists());
    }

    #[test]
    fn replacing_keeps_the_link_and_the_permissions() {
        let dir = tempfile::tempdir().unwrap();
        let real = dir.path().join("real");
        let link = dir.path().join("link");
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, Permissions::from_mode(0o775)).unwrap();
        symlink(&real, &link).unwrap();
        replace(dir.path(), &link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o775);
        assert_eq!(list(dir.path()).len(), 2);
    }

    #[test]
    fn no_link_takes_a_write_out_of_the_project_or_into_its_git_folder() {
        let dir =
            crate::testing::folder(&[("project/.git/config", "kept"), ("outside/notes", "kept")]);
        let project = dir.path().join("project");
        for (link, target) in [
            ("file", "../outside/notes"),
            ("folder", "../outside"),
            ("git", ".git/config"),
            ("dangling", "../none"),
        ] {
            symlink(target, project.join(link)).unwrap();
        }
        for path in [
            "file",
            "folder/notes",
            "folder/new",
            "git",
            "dangling",
            "dangling/new",
        ] {
            assert!(
                replace(&project, &project.join(path), b"lost")
                    .unwrap_err()
                    .message
                    .contains("link"),
                "{path}"
            );
        }
        assert_eq!(fs::read(dir.path().join("outside/notes")).unwrap(), b"kept");
    }
}

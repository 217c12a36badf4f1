//! Reading files that may be anything.

use std::fs::{self, DirEntry, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use rayon::prelude::*;
use rustix::fs::OFlags;

use crate::error::{Code, Error, Result};
use crate::text::{self, DisplayText};

pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
/// The fewest files whose reading repays handing them to another thread.
const WORTH_A_THREAD: usize = 8;

/// Enough of a file's metadata to tell that it has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub len: u64,
    pub inode: u64,
    modified: SystemTime,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    /// What is stored to stand for a file as it is now. Its form must not change, or every file would seem to have.
    pub fn key_of(path: &Path) -> String {
        let Some(Self {
            len,
            inode,
            modified,
            changed,
        }) = Self::of(path)
        else {
            return "None".into();
        };
        let since_epoch = modified
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let (seconds, nanoseconds) = (since_epoch.as_secs(), since_epoch.subsec_nanos());
        format!(
            "Some(Stamp {{ len: {len}, inode: {inode}, modified: SystemTime {{ tv_sec: {seconds}, tv_nsec: {nanoseconds} }}, changed: ({}, {}) }})",
            changed.0, changed.1
        )
    }

    pub fn modified(&self) -> Timestamp {
        Timestamp::try_from(self.modified).unwrap_or(Timestamp::UNIX_EPOCH)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            len: metadata.len(),
            inode: metadata.ino(),
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// Opens a regular file, or gives `None` if nothing is there. A FIFO or a device is refused without waiting.
pub fn open(path: &Path) -> Result<Option<(File, Stamp)>> {
    match open_regular(OpenOptions::new().read(true), path) {
        Ok(opened) => Ok(Some(opened)),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

pub(super) fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<(File, Stamp)> {
    let file = options
        .custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed())
        .open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, Stamp::from(&metadata)))
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    read_up_to(path, MAX_DOCUMENT_BYTES)
}

pub(super) fn read_up_to(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let Some((file, stamp)) = open(path)? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    if stamp.len <= limit {
        bytes.reserve(stamp.len as usize + 1);
        let limited = file.take(limit + 1).read_to_end(&mut bytes);
        limited.map_err(|cause| Error::io("read", path, cause))?;
    }
    if stamp.len.max(bytes.len() as u64) > limit {
        let message = format!(
            "{} is larger than the limit of {} MiB",
            path.display(),
            limit >> 20
        );
        return Err(Error::new(
            Code::TooLarge,
            message,
            "Split it, or read it in a pager.",
        ));
    }
    Ok(Some(bytes))
}

/// Reads a file for showing or parsing.
pub fn read_text(path: &Path) -> Result<Option<DisplayText>> {
    Ok(read(path)?.map(|bytes| DisplayText::decode(&bytes)))
}

/// As `read_text`, for a file that has to be there.
pub fn read_existing_text(path: &Path) -> Result<DisplayText> {
    read_text(path)?.ok_or_else(|| Error::io("read", path, ErrorKind::NotFound))
}

/// Reads up to `len` bytes; fewer if the file ends.
pub fn read_at(file: &File, offset: u64, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len as usize];
    let read = file.read_at(&mut bytes, offset)?;
    bytes.truncate(read);
    Ok(bytes)
}

/// Opens a log, which is read in pieces and so has to be UTF-8.
pub(super) fn open_log(path: &Path) -> Result<Option<(File, Stamp)>> {
    let Some((file, stamp)) = open(path)? else {
        return Ok(None);
    };
    let start = read_at(&file, 0, 2).map_err(|cause| Error::io("read", path, cause))?;
    if encoding_rs::Encoding::for_bom(&start).is_some() {
        return Err(Error::new(
            Code::Damaged,
            format!("{} is UTF-16, and a log must be UTF-8", path.display()),
            "Save it as UTF-8.",
        ));
    }
    Ok(Some((file, stamp)))
}

/// Whether a folder above it is closed to us, so that it may well be there.
pub fn is_forbidden(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|cause| cause.kind() == ErrorKind::PermissionDenied)
}

/// Fails for a folder that may be there and cannot be listed, which must not be shown as an empty one.
pub fn require_listable(dir: &Path) -> Result<()> {
    match fs::read_dir(dir) {
        Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Err(Error::io("list", dir, cause))
        }
        _ => Ok(()),
    }
}

/// The entries of a folder in name order; none if it cannot be listed. See `require_listable`.
pub fn list(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

/// Side by side if there are many. Starting the threads for a few would hold up the first screen.
pub fn read_each<T: Sync, R: Send>(files: &[T], read: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if files.len() < 2 * WORTH_A_THREAD {
        return files.iter().map(read).collect();
    }
    files
        .par_iter()
        .with_min_len(WORTH_A_THREAD)
        .map(read)
        .collect()
}

/// A number that changes whenever any entry of a folder does. It need not be the same in another release.
pub fn digest(dir: &Path) -> u64 {
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(digest_of_entry)
        .fold(0, u64::wrapping_add)
}

fn digest_of_entry(entry: DirEntry) -> u64 {
    // The entry's own metadata spares a walk down the whole path, but does not follow a link.
    let own = entry
        .metadata()
        .ok()
        .filter(|metadata| !metadata.is_symlink());
    let stamp = own
        .as_ref()
        .map(Stamp::from)
        .or_else(|| Stamp::of(&entry.path()));
    BuildHasherDefault::<DefaultHasher>::new().hash_one((entry.file_name(), stamp))
}

/// The last component of a path, fit to show.
pub fn name(path: &Path) -> String {
    text::clean(&path.file_name().unwrap_or_default().to_string_lossy()).replace('\n', " ")
}

/// An absolute path with links resolved as far as it exists, so that one place has one name.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    fs::canonicalize(&absolute).unwrap_or_else(|_| {
        match (absolute.parent(), absolute.file_name()) {
            (Some(parent), Some(name)) => resolve(parent).join(name),
            _ => absolute,
        }
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn what_is_not_a_file_is_refused_at_once() {
        let dir = tempfile::tempdir().unwrap();
        let fifo = dir.path().join("fifo");
        let circle = dir.path().join("circle");
        assert!(
            std::process::Command::new("mkfifo")
                .arg(&fifo)
                .status()
                .unwrap()
                .success()
        );
        symlink(&circle, &circle).unwrap();
        for path in [&fifo, &circle, Path::new("/dev/zero"), dir.path()] {
            assert_eq!(read(path).unwrap_err().code, Code::Io, "{path:?}");
        }
        assert_eq!(read(&dir.path().join("absent")), Ok(None));
    }

    #[test]
    fn an_oversized_file_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(1 << 36).unwrap();
        assert_eq!(read(file.path()).unwrap_err().code, Code::TooLarge);
    }
}

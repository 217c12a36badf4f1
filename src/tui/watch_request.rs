//! What `ca-tui watch` was asked for, with its pipes taken and its filter checked before the terminal is.

use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::runtime::take_standard_input;
use crate::error::{Error, Result};
use crate::file;
use crate::file::spool::{Pipe, Spool};
use crate::review::WatchedPaths;
use crate::run::record::Filter;

#[derive(Debug, Default)]
pub struct WatchRequest {
    /// As they were given, but with a file in place of each pipe.
    pub paths: Vec<PathBuf>,
    pub sorted: WatchedPaths,
    pub spools: Vec<Spool>,
    pub by: Option<String>,
    pub filter: Filter,
}

impl WatchRequest {
    pub fn open(given: &[PathBuf], by: Option<&str>, filter: Option<&str>) -> Result<Self> {
        let mut watch = Self {
            by: by.map(String::from),
            filter: Filter::parse(filter.unwrap_or_default())?,
            ..Self::default()
        };
        for (index, path) in given.iter().enumerate() {
            if given[..index].contains(path) {
                continue;
            }
            let spool = spool_for(path)?;
            watch
                .paths
                .push(spool.as_ref().map_or(path, |spool| &spool.path).clone());
            watch.spools.extend(spool);
        }
        watch.sorted = WatchedPaths::sort(&watch.paths);
        Ok(watch)
    }

    /// Only logs are split or filtered, so with either even a review's events open as a log.
    pub fn asks_for_logs(&self) -> bool {
        self.by.is_some() || !self.filter.is_empty()
    }
}

/// `None` for a file or a folder, which is read where it is.
fn spool_for(path: &Path) -> Result<Option<Spool>> {
    if path == "-" || path == "/dev/stdin" {
        let pipe = Pipe::Open(take_standard_input()?.into());
        return Spool::new("standard input", pipe).map(Some);
    }
    let has_folder = || file::resolve(path).parent().is_some_and(Path::is_dir);
    match path.metadata() {
        Ok(found) if found.file_type().is_fifo() => {
            Spool::new(&file::name(path), Pipe::Named(path.into())).map(Some)
        }
        Ok(_) => Ok(None),
        Err(cause) if cause.kind() == ErrorKind::NotFound && has_folder() => Ok(None),
        Err(cause) => Err(Error::io("watch", path, cause)),
    }
}

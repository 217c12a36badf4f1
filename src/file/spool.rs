//! Keeping what comes down a pipe in a private file, where it can be read like any log.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::read::resolve;
use super::write::open_private;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub enum Pipe {
    /// It is held open even after a failure, so that its writer waits rather than dies.
    Open(Arc<File>),
    /// Opening one waits for its writer, so that is left to whoever copies it.
    Named(PathBuf),
}

/// The file is removed when this is dropped.
#[derive(Debug)]
pub struct Spool {
    pub path: PathBuf,
    pub pipe: Pipe,
    _dir: TempDir,
}

impl Spool {
    /// The file is given `name`, which is then what it is called on the screen.
    pub fn new(name: &str, pipe: Pipe) -> Result<Self> {
        let dir = tempfile::Builder::new()
            .prefix("ca-tui-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))?;
        let path = resolve(dir.path()).join(name);
        open_private(&path)?;
        Ok(Self {
            path,
            pipe,
            _dir: dir,
        })
    }
}

impl Pipe {
    /// Returns when the pipe has ended.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let input = match self {
            Self::Open(input) => input.clone(),
            Self::Named(name) => {
                Arc::new(File::open(name).map_err(|cause| Error::io("read", name, cause))?)
            }
        };
        let mut output = open_private(path)?;
        let mut buffer = vec![0; 64 << 10];
        loop {
            match (&*input).read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => output
                    .write_all(&buffer[..count])
                    .map_err(|cause| Error::io("write", path, cause))?,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(Error::io("read", "the pipe".as_ref(), cause)),
            }
        }
    }
}

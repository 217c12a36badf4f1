//! Advisory locks. The kernel drops them when the holder dies, so none is ever stale.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::file;

/// Longer than the slowest action that holds a lock.
const TIME_LIMIT: Duration = Duration::from_secs(90);

/// Held until dropped.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock on one of our own files, waiting for its holder to finish.
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::wait_for(file::open_private(path)?, path, TIME_LIMIT)
    }

    pub fn wait_for(file: File, path: &Path, limit: Duration) -> Result<Self> {
        let deadline = Instant::now() + limit;
        while !try_lock(&file, path)? {
            if Instant::now() > deadline {
                let message = format!(
                    "another program has held {} for {} s",
                    path.display(),
                    limit.as_secs()
                );
                let hint = "Nothing was changed. Let it finish, then try again.";
                return Err(Error::new(Code::Busy, message, hint));
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(Self(file))
    }

    /// A handle for a child process, which then holds the lock on if we are killed.
    pub fn share(&self) -> std::io::Result<File> {
        self.0.try_clone()
    }

    /// Takes the lock only if it is free.
    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        let file = file::open_private(path)?;
        Ok(try_lock(&file, path)?.then(|| Self(file)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = self.0.unlock();
    }
}

pub fn try_lock(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", path, cause)),
    }
}

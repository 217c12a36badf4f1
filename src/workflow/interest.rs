//! The history that the person has asked to see. The rest of it is left on the disk.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::file::watch::Waker;
use crate::mutex::locked;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// All of a project's.
    Reports(PathBuf),
    /// Those with this title.
    Reviews(String),
}

/// The cockpit adds to it, and the observer reads it.
#[derive(Clone)]
pub struct Interest {
    wanted: Arc<Mutex<HashSet<Wanted>>>,
    observer: Waker,
}

impl Interest {
    pub fn new(observer: Waker) -> Self {
        Self {
            wanted: Arc::default(),
            observer,
        }
    }

    pub fn add(&self, wanted: Wanted) {
        if locked(&self.wanted).insert(wanted) {
            self.observer.wake();
        }
    }

    pub fn all(&self) -> HashSet<Wanted> {
        locked(&self.wanted).clone()
    }
}

//! A doorbell that rings when something in a watched folder changes.
//!
//! It never says what changed, and it may stay silent (network mounts accept a watch and never fire), so whoever
//! waits on it also looks for themselves every `POLL`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::file::Stamp;

pub const POLL: Duration = Duration::from_millis(1_500);

#[derive(Clone)]
pub struct Ringer(SyncSender<()>);

impl Ringer {
    pub fn ring(&self) {
        // A full slot means that a ring is already waiting.
        let _ = self.0.try_send(());
    }
}

pub struct Doorbell {
    ringer: Ringer,
    rings: Receiver<()>,
    use_events: bool,
    watcher: Option<RecommendedWatcher>,
    /// With its inode, since a folder that is deleted and made again needs a new watch.
    watched: HashMap<PathBuf, u64>,
    failure: Option<String>,
}

impl Doorbell {
    pub fn new(use_events: bool) -> Self {
        let (sender, rings) = mpsc::sync_channel(1);
        Self {
            ringer: Ringer(sender),
            rings,
            use_events,
            watcher: None,
            watched: HashMap::new(),
            failure: None,
        }
    }

    pub fn ringer(&self) -> Ringer {
        self.ringer.clone()
    }

    /// Why changes are only being polled for, if they are.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Watches exactly these folders, not recursively. One that is missing is watched through its nearest parent.
    pub fn watch(&mut self, dirs: impl IntoIterator<Item = PathBuf>) {
        if !self.use_events {
            return;
        }
        let existing =
            |dir: PathBuf| dir.ancestors().find_map(|dir| Some((dir.to_owned(), Stamp::of(dir)?.inode)));
        let wanted = dirs.into_iter().filter_map(existing).collect();
        self.failure = self.rewatch(wanted).err().map(|cause| cause.to_string());
    }

    /// Like `watch`, where a path may be a file. That is watched through its folder, since saving may replace it.
    pub fn watch_paths(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.watch(
            paths
                .into_iter()
                .map(|path| path.parent().filter(|_| path.is_file()).unwrap_or(&path).to_owned()),
        );
    }

    fn rewatch(&mut self, wanted: HashMap<PathBuf, u64>) -> notify::Result<()> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => {
                let ringer = self.ringer.clone();
                let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
                self.watcher.insert(RecommendedWatcher::new(move |_| ringer.ring(), config)?)
            }
        };
        for (dir, _) in self.watched.extract_if(|dir, inode| wanted.get(dir) != Some(inode)) {
            // This fails only when the folder, and its watch with it, has gone.
            let _ = watcher.unwatch(&dir);
        }
        let mut outcome = Ok(());
        for (dir, inode) in wanted {
            if self.watched.contains_key(&dir) {
                continue;
            }
            match watcher.watch(&dir, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(dir, inode);
                    // Something may have changed between the last look and the watch.
                    self.ringer.ring();
                }
                Err(cause) if dir.exists() => outcome = Err(cause),
                Err(_) => {}
            }
        }
        outcome
    }

    /// Sleeps until a ring or for `limit`, and says whether it rang.
    pub fn wait(&self, limit: Duration) -> bool {
        self.rings.recv_timeout(limit).is_ok()
    }
}

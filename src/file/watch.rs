//! Waiting until something in a watched folder changes.
//!
//! It never says what changed, and it may stay silent (network mounts accept a watch and never fire), so whoever
//! waits on it also looks for themselves every `POLL`.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use notify::{EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use rustix::process::{self, Resource};

pub const POLL: Duration = Duration::from_millis(1_500);

/// How long a caller will go on waiting: up to its limit, if it has one, and while it still wants the answer.
pub struct Deadline<'a> {
    start: Instant,
    limit: Option<Duration>,
    is_abandoned: &'a dyn Fn() -> bool,
}

impl<'a> Deadline<'a> {
    pub fn new(limit: Option<Duration>, is_abandoned: &'a dyn Fn() -> bool) -> Self {
        Self {
            start: Instant::now(),
            limit,
            is_abandoned,
        }
    }

    pub fn is_endless(&self) -> bool {
        self.limit.is_none()
    }

    /// How long to sleep before the next look; `None` once it has run out.
    pub fn next_sleep(&self) -> Option<Duration> {
        let left = self
            .limit
            .map_or(POLL, |limit| limit.saturating_sub(self.start.elapsed()));
        (!left.is_zero() && !(self.is_abandoned)()).then_some(left.min(POLL))
    }
}

/// On macOS the watcher allows a twelfth of the limit on open files, which starts at 256.
fn allow_many_watches() {
    /// The most that macOS grants, whatever its hard limit says.
    const OPEN_FILES: u64 = 10_240;
    let mut limit = process::getrlimit(Resource::Nofile);
    if cfg!(target_os = "macos") && limit.current.is_some_and(|current| current < OPEN_FILES) {
        limit.current = Some(
            limit
                .maximum
                .map_or(OPEN_FILES, |most| most.min(OPEN_FILES)),
        );
        // Then fewer folders are watched, and the rest are polled.
        let _ = process::setrlimit(Resource::Nofile, limit);
    }
}

#[derive(Clone)]
pub struct Waker(SyncSender<()>);

impl Waker {
    pub fn wake(&self) {
        // A full slot means that a ring is already waiting.
        let _ = self.0.try_send(());
    }
}

pub struct Watcher {
    waker: Waker,
    wakes: Receiver<()>,
    use_events: bool,
    watcher: Option<RecommendedWatcher>,
    /// With its inode, since a folder that is deleted and made again needs a new watch.
    watched: HashMap<PathBuf, u64>,
    failure: Option<String>,
}

impl Watcher {
    pub fn new(use_events: bool) -> Self {
        let (sender, wakes) = mpsc::sync_channel(1);
        Self {
            waker: Waker(sender),
            wakes,
            use_events,
            watcher: None,
            watched: HashMap::new(),
            failure: None,
        }
    }

    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Why changes are only being polled for, if they are.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Watches exactly these paths, not recursively. A file is watched through its folder, since saving may replace
    /// it, and what is missing through its nearest parent.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        if !self.use_events {
            return;
        }
        let mut inodes = HashMap::new();
        let mut inode_of = |dir: &Path| {
            let look = || {
                fs::metadata(dir)
                    .ok()
                    .filter(Metadata::is_dir)
                    .map(|folder| folder.ino())
            };
            *inodes
                .entry(dir.as_os_str().to_owned())
                .or_insert_with(look)
        };
        let nearest = |path: PathBuf| {
            path.ancestors()
                .find_map(|dir| Some((dir.to_owned(), inode_of(dir)?)))
        };
        let wanted = paths.into_iter().filter_map(nearest).collect();
        self.failure = self.rewatch(wanted).err().map(|cause| cause.to_string());
    }

    fn rewatch(&mut self, wanted: HashMap<PathBuf, u64>) -> notify::Result<()> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => {
                allow_many_watches();
                let waker = self.waker.clone();
                let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
                self.watcher
                    .insert(RecommendedWatcher::new(move |_| waker.wake(), config)?)
            }
        };
        let stale = self
            .watched
            .extract_if(|dir, inode| wanted.get(dir) != Some(inode));
        let mut changes = Vec::from_iter(stale.map(|(dir, _)| PathOp::unwatch(dir)));
        let new = Vec::from_iter(
            wanted
                .into_iter()
                .filter(|(dir, _)| !self.watched.contains_key(dir)),
        );
        changes.extend(new.iter().map(|(dir, _)| PathOp::watch_non_recursive(dir)));
        self.watched.extend(new.iter().cloned());
        let mut outcome = Ok(());
        // All at once, since macOS starts its stream again for each call.
        while !changes.is_empty()
            && let Err(failure) = watcher.update_paths(changes)
        {
            match failure.origin {
                // This fails only when the folder, and its watch with it, has gone.
                Some(PathOp::Unwatch(_)) => {}
                Some(PathOp::Watch(dir, _)) => {
                    self.watched.remove(&dir);
                    if dir.exists() {
                        outcome = Err(failure.source);
                    }
                }
                _ => outcome = Err(failure.source),
            }
            changes = failure.remaining;
        }
        // Something may have changed between the last look and the watch.
        if new.iter().any(|(dir, _)| self.watched.contains_key(dir)) {
            self.waker.wake();
        }
        outcome
    }

    /// Sleeps until a ring or for `limit`, and says whether it rang.
    pub fn wait(&self, limit: Duration) -> bool {
        self.wakes.recv_timeout(limit).is_ok()
    }
}

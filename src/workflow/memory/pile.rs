//! Noticing that sessions have piled up since a project's last memory checkpoint.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::core::Context;
use crate::file::watch::Waker;
use crate::memory::{MemoryFolders, apply, health, transcript};
use crate::text::phrase;
use crate::workflow::inbox::{InboxGroup, InboxItem, ItemKind, Target, Urgency};
use crate::workflow::project::Project;

const WORTH_A_ROW: usize = 5;
const RECOUNT_INTERVAL: Duration = Duration::from_secs(600);

pub struct Pile {
    project: PathBuf,
    sessions: usize,
    last_checkpoint: Option<Timestamp>,
    /// When the earliest of them was last written to.
    since: Timestamp,
}

impl Pile {
    /// It opens every transcript that may be the project's. The Memory tab tells of anything that cannot be read.
    pub fn of(cx: &Context, project: &Path) -> Option<Self> {
        let folders = MemoryFolders::of(cx, project);
        let (_, covered) = apply::covered(&folders).ok()?;
        let last_checkpoint = health::last_checkpoint(&folders).ok()?;
        let sessions = transcript::with_news(cx, &folders, &covered, last_checkpoint);
        let (_, earliest) = sessions.first().filter(|_| sessions.len() >= WORTH_A_ROW)?;
        Some(Self {
            project: project.into(),
            sessions: sessions.len(),
            last_checkpoint,
            since: earliest.modified(),
        })
    }

    /// It is neither counted nor rung for, and gives way to a checkpoint that has been drafted.
    pub fn row(&self, projects: &[Arc<Project>]) -> Option<InboxItem> {
        let project = projects
            .iter()
            .find(|project| project.dir == self.project)?;
        let sessions = phrase::count(self.sessions, "session");
        project.proposals.is_empty().then(|| InboxItem {
            key: format!("memory {}", project.main_checkout.display()),
            kind: ItemKind::Memory,
            urgency: Urgency::Idle,
            group: InboxGroup::ToRead,
            project: project.name.clone(),
            project_dir: Some(project.dir.clone()),
            title: "memory is behind".into(),
            detail: match self.last_checkpoint {
                Some(_) => format!("{sessions} since the last checkpoint"),
                None => format!("{sessions}, and no checkpoint yet"),
            },
            since: Some(self.since),
            snoozed_until: None,
            target: Some(Target::Memory(project.dir.clone())),
        })
    }
}

/// Counts on a thread of its own, so that a long history never delays a picture.
#[derive(Default)]
pub struct PileCounter {
    pub piles: Vec<Pile>,
    counting: Option<JoinHandle<Vec<Pile>>>,
    /// When the last count began, and the revision of each project then.
    began: Option<(Instant, Vec<(PathBuf, u64)>)>,
}

impl PileCounter {
    pub fn refresh<'a>(
        &mut self,
        cx: &Arc<Context>,
        projects: impl Iterator<Item = &'a Project>,
        waker: Waker,
    ) {
        if let Some(done) = self.counting.take_if(|counting| counting.is_finished()) {
            self.piles = done.join().unwrap_or_default();
        }
        let revisions: Vec<_> = projects
            .map(|project| (project.dir.clone(), project.revision))
            .collect();
        let is_current =
            |(at, counted): &(Instant, _)| *counted == revisions && at.elapsed() < RECOUNT_INTERVAL;
        if self.counting.is_some()
            || revisions.is_empty()
            || self.began.as_ref().is_some_and(is_current)
        {
            return;
        }
        self.began = Some((Instant::now(), revisions.clone()));
        let cx = cx.clone();
        self.counting = Some(thread::spawn(move || {
            let piles = revisions
                .iter()
                .filter_map(|(dir, _)| Pile::of(&cx, dir))
                .collect();
            waker.wake();
            piles
        }));
    }
}

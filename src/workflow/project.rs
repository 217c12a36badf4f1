//! One project's reports, questions and proposals, read again only when their files change.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sweep::run::{self, Live};
use crate::memory::proposal::{self, Proposal};
use crate::question::{self, Listing};
use crate::report::overrides::Overrides;
use crate::report::{self, Entry, Shelf};
use crate::system::Context;
use crate::system::file::{self, Stamp};
use crate::system::git::Repo;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    pub dir: PathBuf,
    pub name: String,
    pub branch: Option<String>,
    pub reports: Arc<Vec<Entry>>,
    pub overrides: Overrides,
    pub sweep: Option<Live>,
    pub questions: Listing,
    pub proposals: Vec<Proposal>,
    /// Changes whenever HEAD, the marks or the memory folders do, so that what was worked out from them is redone.
    pub revision: u64,
}

impl AsRef<Self> for Project {
    fn as_ref(&self) -> &Self {
        self
    }
}

pub struct Reader {
    shelf: Shelf,
    watched: Vec<PathBuf>,
    seen: Option<(Vec<Option<Stamp>>, i64)>,
    pub project: Arc<Project>,
}

impl Reader {
    pub fn new(cx: &Context, dir: &Path) -> Self {
        let records = ["overrides.log", "last-checkpoint"].map(|name| report::records_dir(dir).join(name));
        let head = ["HEAD", "logs/HEAD"].map(|name| dir.join(".git").join(name));
        let own = [
            report::marks::path(cx, dir),
            run::sweeps_dir(cx, dir),
            crate::memory::Store::of(cx, dir).state.join("seen.json"),
            proposal::dir(cx, dir),
        ];
        let watched = [
            &question::watched(cx, dir)[..],
            &records,
            &head,
            &own,
            &crate::memory::Store::of(cx, dir).watched(),
        ]
        .concat();
        Self {
            shelf: Shelf::new(dir),
            watched,
            seen: None,
            project: Arc::new(Project { dir: dir.into(), name: file::name(dir), ..Project::default() }),
        }
    }

    pub fn has_unread_reports(&self) -> bool {
        self.shelf.has_unread()
    }

    pub fn watched(&self) -> impl Iterator<Item = PathBuf> {
        self.watched
            .iter()
            .cloned()
            .chain(self.shelf.dirs())
            .chain(self.project.sweep.iter().map(|live| live.dir.clone()))
    }

    /// Reads at most `reports` reports.
    pub fn refresh(&mut self, cx: &Context, reports: usize) {
        self.shelf.refresh(reports);
        let dir = self.project.dir.clone();
        // A deferred question falls due without any file changing, hence the hour.
        let seen =
            Some((self.watched.iter().map(|path| Stamp::of(path)).collect(), cx.now().as_second() / 3_600));
        let has_live_process = self.project.sweep.is_some()
            || self.project.questions.questions.iter().any(|question| question.is_held);
        let has_changed = seen != self.seen;
        let is_starting = || !file::list(&run::sweeps_dir(cx, &dir)).is_empty();
        if has_changed || has_live_process || is_starting() {
            let project = Project {
                branch: Repo::open(&dir).and_then(|repo| repo.branch()),
                reports: self.shelf.entries().clone(),
                overrides: Overrides::read(&dir),
                sweep: Live::find(cx, &dir),
                questions: question::list(cx, std::slice::from_ref(&dir)),
                proposals: proposal::pending(cx, &dir).unwrap_or_default(),
                revision: self.project.revision + u64::from(has_changed),
                name: self.project.name.clone(),
                dir,
            };
            if project != *self.project {
                self.project = Arc::new(project);
            }
            self.seen = seen;
        } else if !Arc::ptr_eq(&self.project.reports, self.shelf.entries()) {
            Arc::make_mut(&mut self.project).reports = self.shelf.entries().clone();
        }
    }
}

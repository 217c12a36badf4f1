//! One project's reports, questions and proposals, read again only when their files change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sweep::saved::{self, LiveSweep};
use super::tribunal::{OpenTribunal, TribunalDir};
use crate::core::{Context, projects};
use crate::error::Error;
use crate::feedback::{self, Feedback};
use crate::file::{self, Stamp};
use crate::git::Repo;
use crate::memory::MemoryFolders;
use crate::memory::proposal::{self, Proposal};
use crate::plans::{self, AgentPlan};
use crate::question::{self, Listing};
use crate::report::overrides::Overrides;
use crate::report::{self, ReportCatalog, ReportFile};

const LOOK_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    pub dir: PathBuf,
    /// The same folder, unless this one is a linked worktree.
    pub main_checkout: PathBuf,
    pub name: String,
    pub branch: Option<String>,
    pub reports: Arc<Vec<ReportFile>>,
    pub overrides: Overrides,
    pub sweep: Option<LiveSweep>,
    pub tribunal: Option<OpenTribunal>,
    pub questions: Listing,
    pub proposals: Vec<Proposal>,
    /// On every checkout of its repository, oldest first.
    pub feedback: Vec<Feedback>,
    /// The ids of the feedback whose session has gone without replying.
    pub stranded: Vec<String>,
    pub feedback_problems: Vec<Error>,
    pub plans: Vec<AgentPlan>,
    pub plan_problems: Vec<Error>,
    /// Its folders of reports and proposals that cannot be listed.
    pub folder_problems: Vec<Error>,
    /// Changes whenever HEAD, the marks or the memory folders do, so that what was worked out from them is redone.
    pub revision: u64,
}

impl Project {
    /// A sweep's, or else the lenses of a tribunal's present wave.
    pub fn reviewers_at_work(&self) -> Option<&LiveSweep> {
        self.sweep
            .as_ref()
            .or(self.tribunal.as_ref().and_then(|open| open.live.as_ref()))
    }
}

pub struct ProjectReader {
    pub project: Arc<Project>,
    /// All its reports are to be read, and not only those that the Inbox needs.
    pub keeps_history: bool,
    catalog: ReportCatalog,
    sweeps_dir: PathBuf,
    watched: Vec<PathBuf>,
    /// The stamps of `watched`, and the hour: a deferred question falls due without any file changing.
    seen: Option<(Vec<Option<Stamp>>, i64)>,
    read_at: Instant,
}

impl ProjectReader {
    pub fn new(cx: &Context, dir: &Path) -> Self {
        let folders = MemoryFolders::of(cx, dir);
        let sweeps_dir = saved::sweeps_dir(cx, dir);
        let mut watched = question::watched(cx, dir);
        watched.extend(
            ["overrides.log", "last-checkpoint"].map(|name| report::records_dir(dir).join(name)),
        );
        watched.extend(["HEAD", "logs/HEAD"].map(|name| dir.join(".git").join(name)));
        watched.extend([
            report::marks::path(cx, dir),
            report::agent_reading::AgentReading::dir(cx),
            sweeps_dir.clone(),
            TribunalDir::of(cx, dir).path,
            proposal::dir(cx, dir),
            feedback::store::dir(cx, dir),
            plans::store::dir(cx, dir),
        ]);
        watched.extend(folders.watched());
        let project = Project {
            dir: dir.into(),
            main_checkout: projects::main_checkout(dir),
            name: file::name(dir),
            ..Project::default()
        };
        Self {
            project: Arc::new(project),
            keeps_history: false,
            catalog: ReportCatalog::new(cx, dir),
            sweeps_dir,
            watched,
            seen: None,
            read_at: Instant::now(),
        }
    }

    pub fn has_unread_reports(&self) -> bool {
        self.keeps_history && self.catalog.has_unread()
    }

    pub fn watched(&self) -> impl Iterator<Item = PathBuf> {
        let sweep = self.project.sweep.iter().map(|live| live.dir.clone());
        self.watched
            .iter()
            .cloned()
            .chain(self.catalog.dirs())
            .chain(sweep)
    }

    /// Something in it can change without any file event.
    pub fn is_restless(&self) -> bool {
        self.has_live_process() || self.is_look_due()
    }

    /// Reads the reports that the Inbox needs, and at most `old_reports` others.
    pub fn refresh(&mut self, cx: &Context, old_reports: usize) {
        self.catalog.refresh_current(old_reports);
        let stamps = self.watched.iter().map(|path| Stamp::of(path)).collect();
        let seen = Some((stamps, cx.now().as_second() / 3_600));
        let has_changed = seen != self.seen;
        self.seen = seen;

        if has_changed || self.is_restless() || !file::list(&self.sweeps_dir).is_empty() {
            self.read_at = Instant::now();
            let project = self.read(cx, self.project.revision + u64::from(has_changed));
            if project != *self.project {
                self.project = Arc::new(project);
            }
        } else if !Arc::ptr_eq(&self.project.reports, self.catalog.entries()) {
            let reports = self.catalog.entries().clone();
            self.project = Arc::new(Project {
                reports,
                ..Project::clone(&self.project)
            });
        }
    }

    /// The tree under a sign-off can change anywhere, and a session that owes a reply can end. Neither is watched.
    fn is_look_due(&self) -> bool {
        let Project {
            questions,
            feedback,
            stranded,
            ..
        } = &*self.project;
        let is_owed = |one: &Feedback| {
            one.awaits_reply() && one.session.is_some() && !stranded.contains(&one.id)
        };
        self.read_at.elapsed() > LOOK_INTERVAL
            && (questions
                .questions
                .iter()
                .any(|question| question.is_tied_to_tree)
                || feedback.iter().any(is_owed))
    }

    /// A run or a hook can end without changing any file.
    fn has_live_process(&self) -> bool {
        self.project.sweep.is_some()
            || self
                .project
                .tribunal
                .as_ref()
                .is_some_and(|open| open.live.is_some())
            || self.project.plans.iter().any(AgentPlan::is_held)
            || self
                .project
                .questions
                .questions
                .iter()
                .any(|question| question.is_held)
    }

    fn read(&self, cx: &Context, revision: u64) -> Project {
        let Project {
            dir,
            main_checkout,
            name,
            ..
        } = &*self.project;
        let stored = feedback::store::current(cx, dir);
        let stranded = stored.feedback.iter().filter(|one| one.is_stranded(cx));
        let (plans, plan_problems) = plans::store::list(cx, dir);
        Project {
            dir: dir.clone(),
            main_checkout: main_checkout.clone(),
            name: name.clone(),
            branch: Repo::open(dir).and_then(|repo| repo.branch()),
            reports: self.catalog.entries().clone(),
            overrides: Overrides::read(dir),
            sweep: LiveSweep::find(cx, dir),
            tribunal: OpenTribunal::find(&TribunalDir::of(cx, dir)),
            questions: question::list(cx, std::slice::from_ref(dir)),
            proposals: proposal::pending(cx, dir).unwrap_or_default(),
            stranded: stranded.map(|one| one.id.clone()).collect(),
            feedback: stored.feedback,
            feedback_problems: stored.problems,
            plans,
            plan_problems,
            folder_problems: self
                .catalog
                .dirs()
                .iter()
                .chain([&proposal::dir(cx, dir)])
                .filter_map(|dir| file::require_listable(dir).err())
                .collect(),
            revision,
        }
    }
}

//! Finding the projects' sessions, and reading each again only when its files change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::LiveSession;
use crate::agent::adapters::HOSTS;
use crate::agent::host::Host;
use crate::agent::live::{OpenSession, Task, TranscriptReader};
use crate::core::{Context, projects};
use crate::file::{self, Stamp};
use crate::git;
use crate::run::LogSource;

/// How much of a transcript's end is enough to say what its session is doing.
const GLANCE_BYTES: u64 = 128 << 10;
/// How far back a cockpit then looks, for earlier edits and tokens.
const DEEP_BYTES: u64 = 16 << 20;
/// How much a command reads of all the transcripts together.
const COMMAND_BYTES: u64 = 4 << 20;
/// A window can take up a session without changing any file.
const SEARCH_INTERVAL: Duration = Duration::from_secs(20);

pub struct SessionReader {
    hosts: Vec<HostSessions>,
}

struct HostSessions {
    host: &'static dyn Host,
    followed: Vec<Followed>,
    last_search: Option<Search>,
}

struct Search {
    at: Instant,
    projects: Vec<PathBuf>,
    signs: Vec<(PathBuf, Option<Stamp>)>,
}

struct Followed {
    open: OpenSession,
    place: Place,
    transcript: TranscriptReader,
    /// Where the agent keeps them outside the transcript.
    tasks: Vec<Task>,
}

struct Place {
    project: PathBuf,
    checkout: PathBuf,
}

impl Default for SessionReader {
    fn default() -> Self {
        Self::of(HOSTS)
    }
}

impl SessionReader {
    fn of(hosts: impl IntoIterator<Item = &'static dyn Host>) -> Self {
        let unread = |host| HostSessions {
            host,
            followed: Vec::new(),
            last_search: None,
        };
        Self {
            hosts: hosts.into_iter().map(unread).collect(),
        }
    }

    /// One look, for a command.
    pub fn survey(cx: &Context) -> Vec<LiveSession> {
        let mut reader = Self::default();
        reader.search(cx, &cx.projects);
        let count = reader.followed().count().max(1) as u64;
        let reach = (COMMAND_BYTES / count).max(GLANCE_BYTES);
        for HostSessions { host, followed, .. } in &mut reader.hosts {
            followed
                .par_iter_mut()
                .for_each(|session| session.advance(cx, *host, reach));
        }
        reader.sessions()
    }

    /// The sessions whose agents state what they are doing. It reads no transcript, and no list of processes.
    pub fn survey_stated(cx: &Context) -> Vec<LiveSession> {
        let mut reader = Self::of(HOSTS.into_iter().filter(|host| host.states_its_status()));
        reader.search(cx, &cx.projects);
        reader.sessions()
    }

    /// Those in this very checkout, and not in its other worktrees. It reads no transcript.
    pub fn open_in(cx: &Context, checkout: &Path) -> Vec<OpenSession> {
        let mut reader = Self::default();
        reader.search(cx, &[checkout.into()]);
        let here = reader
            .followed()
            .filter(|session| session.place.checkout == checkout);
        here.map(|session| session.open.clone()).collect()
    }

    pub fn refresh(&mut self, cx: &Context, projects: &[PathBuf]) {
        self.search(cx, projects);
        for HostSessions { host, followed, .. } in &mut self.hosts {
            for session in followed {
                session.advance(cx, *host, GLANCE_BYTES);
            }
        }
    }

    pub fn has_unread_history(&self) -> bool {
        self.followed()
            .any(|session| session.transcript.would_look_back(DEEP_BYTES))
    }

    /// Of one session at a time, so that no picture waits long.
    pub fn read_some_history(&mut self) {
        let mut all = self.hosts.iter_mut().flat_map(|host| &mut host.followed);
        if let Some(session) = all.find(|session| session.transcript.would_look_back(DEEP_BYTES)) {
            session.transcript.advance(DEEP_BYTES);
        }
    }

    fn search(&mut self, cx: &Context, projects: &[PathBuf]) {
        for host in &mut self.hosts {
            host.search_if_due(cx, projects);
        }
    }

    fn followed(&self) -> impl Iterator<Item = &Followed> {
        self.hosts.iter().flat_map(|host| &host.followed)
    }

    pub fn sessions(&self) -> Vec<LiveSession> {
        let mut sessions = Vec::new();
        for HostSessions { host, followed, .. } in &self.hosts {
            sessions.extend(followed.iter().map(|session| session.live(*host)));
        }
        sessions
    }

    /// What is missing is left to polling, since it would be watched through the whole home folder.
    pub fn watched(&self) -> impl Iterator<Item = PathBuf> {
        let searches = self.hosts.iter().flat_map(|host| &host.last_search);
        let signs = searches.flat_map(|search| &search.signs);
        signs
            .filter(|(_, stamp)| stamp.is_some())
            .map(|(path, _)| path.clone())
            .chain(
                self.followed()
                    .map(|session| session.open.transcript.clone()),
            )
    }
}

impl HostSessions {
    fn search_if_due(&mut self, cx: &Context, projects: &[PathBuf]) {
        if projects.is_empty() {
            return;
        }
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
        let signs: Vec<_> = self
            .host
            .session_signs(cx)
            .into_iter()
            .map(stamped)
            .collect();
        let is_current = |last: &Search| {
            last.signs == signs && last.projects == projects && last.at.elapsed() < SEARCH_INTERVAL
        };
        if self.last_search.as_ref().is_some_and(is_current)
            && self
                .followed
                .iter()
                .all(|known| known.open.process.is_alive())
        {
            return;
        }
        self.last_search = Some(Search {
            at: Instant::now(),
            projects: projects.to_vec(),
            signs,
        });

        let mut found = self
            .host
            .open_sessions(cx, &|cwd| Place::of(cwd, projects).is_some());
        // A session that is open in two windows is told by the one that did something last.
        found.sort_by_key(|open| std::cmp::Reverse(open.since));
        let mut seen = HashSet::new();
        found.retain(|open| seen.insert(open.id.id.clone()));
        found.sort_by(|a, b| a.id.id.cmp(&b.id.id));

        let mut known = std::mem::take(&mut self.followed);
        for open in found {
            let Some(place) = Place::of(&open.cwd, projects) else {
                continue;
            };
            let is_same = |known: &mut Followed| known.open.transcript == open.transcript;
            let (transcript, tasks) = match known.extract_if(.., is_same).next() {
                Some(known) => (known.transcript, known.tasks),
                None => (
                    TranscriptReader::new(self.host, open.transcript.clone()),
                    Vec::new(),
                ),
            };
            self.followed.push(Followed {
                open,
                place,
                transcript,
                tasks,
            });
        }
    }
}

impl Followed {
    fn advance(&mut self, cx: &Context, host: &dyn Host, reach: u64) {
        // A task changes only by a tool call, whose result then goes into the transcript.
        if self.transcript.advance(reach) {
            self.tasks = host.tasks(cx, &self.open.id.id);
        }
    }

    fn live(&self, host: &dyn Host) -> LiveSession {
        let progress = &self.transcript.progress;
        let state = self.open.state.unwrap_or_else(|| progress.state());
        let activity = if state.is_waiting() {
            progress.pending()
        } else {
            progress.activity()
        };
        LiveSession {
            open: self.open.clone(),
            project: self.place.project.clone(),
            checkout: self.place.checkout.clone(),
            state,
            since: self.open.since.or(progress.since()),
            activity: activity.map(String::from),
            tasks: if self.tasks.is_empty() {
                progress.tasks.clone()
            } else {
                self.tasks.clone()
            },
            progress: progress.clone(),
            log: LogSource::new(self.open.transcript.clone(), host.log_format()),
        }
    }
}

impl Place {
    /// The innermost project that holds the folder, itself or in a worktree. A repository inside it is another project.
    fn of(cwd: &Path, projects: &[PathBuf]) -> Option<Self> {
        let cwd = file::resolve(cwd);
        let in_main = projects::main_checkout(&cwd);
        let place = |project: &PathBuf| {
            let main = projects::main_checkout(project);
            let below = in_main.strip_prefix(&main).ok()?;
            if git::top(&in_main) != git::top(&main) {
                return None;
            }
            let depth = below.components().count();
            let checkout = cwd.ancestors().nth(depth)?.to_owned();
            Some((depth, checkout != *project, project.clone(), checkout))
        };
        let (_, _, project, checkout) = projects.iter().filter_map(place).min()?;
        Some(Self { project, checkout })
    }
}

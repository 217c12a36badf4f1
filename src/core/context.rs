//! Paths, settings and the clock, gathered once so that nothing else reads the environment.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::lock_key::LockKey;
use super::projects;
use crate::error::{Code, Error, Result};
use crate::failpoint;
use crate::file;
use crate::file::lock::Lock;
use crate::file::record;
use crate::text;

/// What the command line can change.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub projects: Vec<PathBuf>,
    pub review_roots: Vec<PathBuf>,
    pub offline: bool,
    /// Stands in for the working directory.
    pub here: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum FrontEnd {
    Cli,
    Tui,
    Mcp,
    Hook,
}

/// One conversation with a coding agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SessionId {
    /// The agent's name in the config, such as `claude`.
    pub agent: String,
    pub id: String,
}

#[derive(Clone, Debug)]
pub struct Context {
    pub home: PathBuf,
    pub state_dir: PathBuf,
    pub config_path: PathBuf,
    pub config: Config,
    /// The current project comes first.
    pub projects: Vec<PathBuf>,
    pub projects_were_given: bool,
    /// The project around the working directory, or else that directory itself.
    pub here: Option<PathBuf>,
    pub review_roots: Vec<PathBuf>,
    pub offline: bool,
    pub user: String,
    /// Named in the journal as the way a decision came.
    pub front_end: FrontEnd,
    /// A dry run or a read-only tool, which must not even finish what a crash interrupted.
    pub only_looks: bool,
    /// The agent session that this command, tool call or hook comes from.
    pub session: Option<SessionId>,
    /// ca-tui's own executable.
    pub program: Option<PathBuf>,
    /// Empty in the demo and in tests, which must not find the person's own agents through it.
    pub environment: Arc<BTreeMap<String, String>>,
    pub zone: TimeZone,
    pub clock: fn() -> Timestamp,
}

impl Context {
    pub fn from_environment(options: Options) -> Result<Self> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home =
            home.ok_or_else(|| Error::new(Code::Config, "no home folder is known", "Set HOME."))?;
        let mut cx = Self::at_home(&home);
        let xdg = |name| {
            env::var_os(name)
                .map(PathBuf::from)
                .filter(|dir| dir.is_absolute())
        };
        cx.state_dir = xdg("XDG_STATE_HOME").map_or(cx.state_dir, |dir| dir.join("ca-tui"));
        cx.config_path =
            xdg("XDG_CONFIG_HOME").map_or(cx.config_path, |dir| dir.join("ca-tui/config.toml"));
        cx.config = Config::load(&cx.config_path)?;
        cx.offline = options.offline;
        cx.program = crate::process::detach::own_program()
            .ok()
            .map(PathBuf::from);
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        cx.environment = Arc::new(variables.collect());

        if let Some(missing) = options.projects.iter().find(|dir| !dir.is_dir()) {
            let message = format!("the project {} is not a folder", missing.display());
            return Err(Error::new(
                Code::NotFound,
                message,
                "Check the path after -C.",
            ));
        }
        let configured =
            |paths: &[PathBuf]| paths.iter().map(|path| cx.expand(path)).collect::<Vec<_>>();
        let here = options
            .here
            .or_else(|| env::current_dir().ok())
            .map(|here| file::resolve(&here));
        let enclosing = here.as_deref().and_then(projects::enclosing);
        let found = distinct(
            enclosing
                .clone()
                .into_iter()
                .chain(configured(&cx.config.projects)),
        );
        let projects = projects::with_remembered(&cx, found);
        let roots = configured(&cx.config.reviews);
        cx.projects_were_given = !options.projects.is_empty();
        cx.projects = first_given([options.projects, projects]);
        cx.here = if cx.projects_were_given {
            cx.projects.first().cloned()
        } else {
            enclosing.or(here)
        };
        cx.review_roots = first_given([options.review_roots, roots, cx.review_roots]);
        Ok(cx)
    }

    /// The defaults for a home folder, with no project and nothing read from it.
    pub fn at_home(home: &Path) -> Self {
        let home = file::resolve(home);
        let user = ["USER", "LOGNAME"]
            .iter()
            .find_map(|name| env::var(name).ok());
        Self {
            state_dir: home.join(".local/state/ca-tui"),
            config_path: home.join(".config/ca-tui/config.toml"),
            config: Config::default(),
            projects: Vec::new(),
            projects_were_given: false,
            here: None,
            review_roots: vec![home.join("reviews"), home.join("adr")],
            offline: false,
            user: user.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw())),
            front_end: FrontEnd::Cli,
            only_looks: false,
            session: None,
            program: None,
            environment: Arc::default(),
            zone: local_zone(),
            clock: failpoint::now,
            home,
        }
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// The project for a command that works on one. That an agent once asked from somewhere is no reason to act there.
    pub fn project(&self) -> Result<PathBuf> {
        let is_chosen = |project: &&PathBuf| {
            self.here.as_ref().is_none_or(|here| here == *project)
                || self
                    .config
                    .projects
                    .iter()
                    .any(|listed| file::resolve(&self.expand(listed)) == **project)
        };
        let hint = "Run it inside a repository, or name one with -C.";
        let project = self.projects.first().filter(is_chosen);
        project
            .cloned()
            .ok_or_else(|| Error::new(Code::NotFound, "there is no project here", hint))
    }

    /// The project for an agent, which must never be taken for one that it is not working in.
    pub fn project_or_here(&self) -> Result<PathBuf> {
        match &self.here {
            // Some clients start an MCP server there, whatever they are working on.
            Some(here) if here.parent().is_none() => {
                let hint = "Start ca-tui in the project, or name it with -C.";
                Err(Error::new(
                    Code::NotFound,
                    "the working folder is /, which is no project",
                    hint,
                ))
            }
            Some(here) => Ok(here.clone()),
            None => self.project(),
        }
    }

    /// Keeps every other ca-tui from taking the same lock until this one is dropped.
    pub fn lock(&self, key: LockKey<'_>) -> Result<Lock> {
        Lock::acquire(&self.state_for("locks", &key.to_string()))
    }

    /// `None` if another ca-tui holds it.
    pub fn lock_if_free(&self, key: LockKey<'_>) -> Result<Option<Lock>> {
        Lock::if_free(&self.state_for("locks", &key.to_string()))
    }

    /// Whether another ca-tui holds it at this moment. It creates nothing.
    pub fn is_locked(&self, key: LockKey<'_>) -> bool {
        let path = self.state_for("locks", &key.to_string());
        path.exists() && matches!(Lock::if_free(&path), Ok(None))
    }

    /// Changes one of our own records under a lock. A missing one starts from its default.
    pub fn update_record<T>(
        &self,
        key: LockKey<'_>,
        path: &Path,
        change: impl FnOnce(&mut T),
    ) -> Result<()>
    where
        T: Clone + Default + PartialEq + Serialize + DeserializeOwned,
    {
        let _lock = self.lock(key)?;
        let before: T = record::load(path)?.unwrap_or_default();
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            Ok(())
        } else {
            record::save(path, &after)
        }
    }

    /// A place in our own state for whatever goes by `name`, which may be any text.
    pub fn state_for(&self, folder: &str, name: &str) -> PathBuf {
        self.state_dir.join(folder).join(text::fingerprint(&[name]))
    }

    /// A path from the config. It is never relative to the working directory, which may be a stranger's.
    pub fn expand(&self, path: &Path) -> PathBuf {
        self.home.join(path.strip_prefix("~").unwrap_or(path))
    }

    /// A command from the config, where any word may start with `~/`.
    pub fn expand_command(&self, command: &[String]) -> Vec<String> {
        let expand = |word: &String| {
            word.strip_prefix("~/").map_or(word.clone(), |rest| {
                self.home.join(rest).display().to_string()
            })
        };
        command.iter().map(expand).collect()
    }

    /// A path as a person would write it.
    pub fn abbreviate(&self, path: &Path) -> String {
        let short = path
            .strip_prefix(&self.home)
            .map_or_else(|_| path.into(), |rest| Path::new("~").join(rest));
        text::clean(&short.to_string_lossy()).replace('\n', " ")
    }
}

/// The first list that has anything in it.
fn first_given(choices: impl IntoIterator<Item = Vec<PathBuf>>) -> Vec<PathBuf> {
    distinct(
        choices
            .into_iter()
            .find(|paths| !paths.is_empty())
            .unwrap_or_default(),
    )
}

/// Resolved, and without repeats.
fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths
        .into_iter()
        .map(|path| file::resolve(&path))
        .filter(|path| seen.insert(path.clone()))
        .collect()
}

/// `TimeZone::system` lists the whole database to learn the zone's name, which takes longer than a hook's real work.
fn local_zone() -> TimeZone {
    let direct = || TimeZone::tzif("local", &file::read("/etc/localtime".as_ref()).ok()??).ok();
    env::var_os("TZ")
        .is_none()
        .then(direct)
        .flatten()
        .unwrap_or_else(TimeZone::system)
}

//! The user's own settings. No file inside a project is ever read as configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::file;

/// Every setting with its default and its explanation.
pub const DEFAULTS: &str = include_str!("../../assets/config.toml");

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub projects: Vec<PathBuf>,
    pub reviews: Vec<PathBuf>,
    /// Further folders of reports, within each project.
    pub reports: Vec<PathBuf>,
    pub github_hosts: Vec<String>,
    pub hook: HookConfig,
    pub embedder: Option<EmbedderConfig>,
    pub review: ScriptConfig,
    pub agent: AgentConfig,
    pub ui: UiConfig,
    /// Keys by the name of their action.
    pub keys: BTreeMap<String, toml::Spanned<Vec<String>>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookConfig {
    pub hold_seconds: u64,
}

impl Default for HookConfig {
    fn default() -> Self {
        Self { hold_seconds: 60 }
    }
}

/// An OpenAI-compatible server, for recall by meaning.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EmbedderConfig {
    pub url: String,
    pub model: String,
    /// The name of the environment variable that holds its key.
    pub key_variable: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notifications {
    #[default]
    Auto,
    Osc9,
    Osc99,
    Osc777,
    Bell,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    Terminal,
    Dark,
    Light,
    Mono,
}

/// How to start the review script when no process of the review was seen.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptConfig {
    pub command: Vec<String>,
    pub stage: Option<String>,
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub kind: Option<toml::Spanned<String>>,
    pub command: Vec<String>,
    pub model: Option<String>,
    pub timeout_seconds: u64,
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self {
            kind: None,
            command: Vec::new(),
            model: None,
            timeout_seconds: 900,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UiConfig {
    pub ascii: bool,
    pub mouse: bool,
    pub file_events: bool,
    pub notifications: Notifications,
    pub theme: Theme,
}

impl Default for UiConfig {
    fn default() -> Self {
        Self {
            ascii: false,
            mouse: true,
            file_events: true,
            notifications: Notifications::Auto,
            theme: Theme::Terminal,
        }
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let text = file::read_text(path)?.unwrap_or_default();
        toml::from_str(text.as_str()).map_err(|cause| {
            mistake(
                path,
                cause.span().map_or(0, |span| span.start),
                cause.message(),
            )
        })
    }
}

/// An error that names the line holding byte `offset` of the config.
pub fn mistake(path: &Path, offset: usize, what: &str) -> Error {
    let text = file::read_text(path).ok().flatten().unwrap_or_default();
    let line = text
        .as_str()
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
        + 1;
    let message = format!("{}:{line}: {}", path.display(), what.trim());
    Error::new(
        Code::Config,
        message,
        "Correct that line. `ca-tui config` prints every setting.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_defaults_are_the_defaults() {
        assert_eq!(
            toml::from_str::<Config>(DEFAULTS).unwrap(),
            Config::default()
        );
    }

    #[test]
    fn a_mistake_names_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "projects = []\n\n[ui]\nmose = false\n").unwrap();
        let error = Config::load(file.path()).unwrap_err();
        assert!(
            error.message.contains(":4: unknown field `mose`"),
            "{error}"
        );
    }
}

//! Reviews that ca-tui runs itself. Each dimension edits its own copy of the spec, and nothing touches the real one
//! until the person applies the result.

mod budget;
mod hold;
pub mod merge;
pub mod notes;
pub mod write;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

pub use self::budget::Allowance;
pub use self::hold::Hold;
use super::workspace_info::{Degree, RUN_FILE, STAMP_FORMAT, WorkspaceInfo};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::file::{self, record};

const COPY: &str = "spec.md";
const BASE: &str = "spec-base.md";
/// What the other dimensions found, in a cross-cutting workspace. Agents wrote it, so it is kept apart from the notes.
pub const EARLIER_REVIEWS: &str = "earlier-reviews.md";

/// The name under which a workspace's runner takes its lock and makes its calls.
pub fn runner_name(workspace: &Path) -> String {
    format!("runner {}", workspace.display())
}

/// What the runner needs beyond the usual dot files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunSettings {
    /// Dollars, for this workspace and its siblings together.
    pub budget: Option<f64>,
    pub siblings: Vec<PathBuf>,
}

impl RunSettings {
    pub fn load(workspace: &Path) -> Result<Self> {
        record::load(&workspace.join(RUN_FILE))?.ok_or_else(|| {
            let message = format!("{} was not made by ca-tui", workspace.display());
            let hint = "Use `ca-tui review start`.";
            Error::new(Code::NotFound, message, hint)
        })
    }

    pub fn save(&self, workspace: &Path) -> Result<()> {
        record::save(&workspace.join(RUN_FILE), self)
    }
}

/// Everything that goes into a new workspace.
#[derive(Clone, Debug)]
pub struct NewWorkspace {
    pub parent: PathBuf,
    pub title: String,
    pub degree: Degree,
    pub spec: PathBuf,
    pub source_dirs: Vec<String>,
    pub trackers: Vec<PathBuf>,
    /// The real spec when the review began.
    pub base: String,
    pub copy: String,
    pub context: String,
    pub earlier_reviews: Option<String>,
    pub run: RunSettings,
}

impl NewWorkspace {
    /// Makes one workspace for each mode. Each appears whole, and none reuses a name.
    pub fn create(mut self, cx: &Context, modes: &[&str]) -> Result<Vec<PathBuf>> {
        file::create_dir(&self.parent)?;
        let dirs_at = |delay| {
            let stamp = cx
                .zone
                .to_datetime(cx.now() + SignedDuration::from_secs(delay))
                .strftime(STAMP_FORMAT)
                .to_string();
            modes
                .iter()
                .map(|mode| self.parent.join(format!("{}-{mode}-{stamp}", self.title)))
                .collect::<Vec<_>>()
        };

        let dirs = (0..)
            .map(dirs_at)
            .find(|dirs| dirs.iter().all(|dir| !dir.exists()))
            .unwrap_or_default();
        self.run.siblings.extend(dirs.iter().cloned());
        for (mode, dir) in modes.iter().zip(&dirs) {
            let staging = tempfile::Builder::new()
                .prefix(".ca-tui-")
                .tempdir_in(&self.parent);
            let staging = staging.map_err(|cause| Error::io("create", dir, cause))?;
            self.fill(staging.path(), mode)?;
            fs::rename(staging.path(), dir).map_err(|cause| Error::io("create", dir, cause))?;
        }
        Ok(dirs)
    }

    fn fill(&self, dir: &Path, mode: &str) -> Result<()> {
        let trackers: Vec<_> = self
            .trackers
            .iter()
            .map(|tracker| tracker.display().to_string())
            .collect();
        let files = [
            (".mode", mode),
            (".depth", self.degree.name()),
            (".spec-path", &self.spec.to_string_lossy()),
            (".source-dirs", &self.source_dirs.join("\n")),
            (".arch-files", &trackers.join("\n")),
            ("context.md", &self.context),
            (BASE, &self.base),
            (COPY, &self.copy),
        ];

        for (name, content) in files
            .into_iter()
            .filter(|(name, content)| !name.starts_with('.') || !content.is_empty())
        {
            fs::write(dir.join(name), content)
                .map_err(|cause| Error::io("write", &dir.join(name), cause))?;
        }
        if let Some(findings) = &self.earlier_reviews {
            file::replace(dir, &dir.join(EARLIER_REVIEWS), findings.as_bytes())?;
        }
        for name in ["responses", "decisions"] {
            file::create_dir(&dir.join(name))?;
        }
        self.run.save(dir)
    }
}

/// The dimension's own copy of the spec.
pub fn spec_copy(info: &WorkspaceInfo) -> Result<String> {
    Ok(TextFile::open_existing(&info.dir.join(COPY))?.text())
}

/// The spec as it was when the review began.
pub fn spec_base(info: &WorkspaceInfo) -> Result<String> {
    Ok(TextFile::open_existing(&base_path(info))?.text())
}

pub fn base_path(info: &WorkspaceInfo) -> PathBuf {
    info.dir.join(BASE)
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::RunSettings>("version-1/review-run.json");
    }
}

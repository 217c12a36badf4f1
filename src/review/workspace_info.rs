//! What a workspace is, from its name and the dot files written when it was made.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::file;
use crate::text;

pub const PRIMARY: [&str; 3] = ["coherence", "structure", "robustness"];
pub const CROSSCUTTING: &str = "crosscutting";
pub const STAMP_FORMAT: &str = "%Y%m%d-%H%M%S";
const STAMP_LEN: usize = "20260101-000000".len();
/// Present in a workspace that ca-tui's own runner works in.
pub const RUN_FILE: &str = ".ca-tui-run.json";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Degree {
    Light,
    Standard,
    Adversarial,
    Deep,
}

impl Degree {
    pub const ALL: [Self; 4] = [Self::Light, Self::Standard, Self::Adversarial, Self::Deep];

    pub fn parse(word: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|degree| word.eq_ignore_ascii_case(degree.name()))
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn round_cap(self) -> u32 {
        match self {
            Self::Light => 1,
            Self::Standard => 3,
            Self::Adversarial => 6,
            Self::Deep => 10,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkspaceInfo {
    pub dir: PathBuf,
    /// The folder's name less its timestamp, which is the script's `--title`.
    pub label: String,
    /// Local time.
    pub created: Option<DateTime>,
    /// When `.mode` was written, a moment after that.
    pub set_up_at: Option<Timestamp>,
    pub project: Option<String>,
    pub title: String,
    /// The dimension, or another kind of review.
    pub mode: String,
    /// One of a review's four dimensions, rather than a review on its own.
    pub is_dimension: bool,
    pub degree: Option<Degree>,
    pub spec: Option<PathBuf>,
    pub source_dirs: Vec<String>,
    /// The folder names of the workspaces whose trackers this one was given.
    pub builds_on: Vec<String>,
    /// The other documents that it was given.
    pub documents: Vec<String>,
    pub is_native: bool,
}

impl WorkspaceInfo {
    pub fn read(dir: &Path, project: Option<String>) -> Self {
        let lines = |name: &str| -> Vec<String> {
            let text = file::read_text(&dir.join(name))
                .ok()
                .flatten()
                .unwrap_or_default();
            text.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .map(String::from)
                .collect()
        };
        let first = |name| lines(name).into_iter().next();
        let (trackers, documents): (Vec<_>, _) = lines(".arch-files")
            .into_iter()
            .partition(|path| path.ends_with("/tracker.md"));
        Self {
            project,
            degree: first(".depth").as_deref().and_then(Degree::parse),
            spec: first(".spec-path").map(PathBuf::from),
            source_dirs: lines(".source-dirs"),
            builds_on: trackers
                .iter()
                .filter_map(|path| Path::new(path).parent().map(file::name))
                .collect(),
            documents,
            set_up_at: file::Stamp::of(&dir.join(".mode")).map(|stamp| stamp.modified()),
            is_native: dir.join(RUN_FILE).exists(),
            ..Self::named(dir, first(".mode"))
        }
    }

    /// The script may have run in another time zone than ours. Its folder's name is then whole quarters of an hour
    /// away from when it was set up.
    pub fn created_at(&self, zone: &TimeZone) -> Option<Timestamp> {
        const QUARTER: i64 = 15 * 60;
        let named = zone.to_timestamp(self.created?).ok()?;
        let gap = self
            .set_up_at
            .map_or(0, |at| at.as_second() - named.as_second());
        let (quarters, rest) = (gap.div_euclid(QUARTER), gap.rem_euclid(QUARTER));
        if rest > 5 || quarters.abs() > 26 * 4 {
            return Some(named);
        }
        Timestamp::from_second(named.as_second() + quarters * QUARTER).ok()
    }

    /// Without `.mode`, which is written a moment after the folder is made, the name has to say.
    pub fn named(dir: &Path, mode: Option<String>) -> Self {
        let name = file::name(dir);
        let (label, created) =
            split_stamp(&name).map_or((name.as_str(), None), |(label, at)| (label, Some(at)));
        let title_before = |mode: &str| label.strip_suffix(mode)?.strip_suffix('-');
        let dimensions = || PRIMARY.into_iter().chain([CROSSCUTTING]);
        let mode = mode.map(|mode| text::shorten(&mode, 40).to_lowercase());
        let mode = mode.or_else(|| {
            dimensions()
                .find(|d| title_before(d).is_some())
                .map(String::from)
        });
        let mode = mode.unwrap_or_else(|| "review".into());
        Self {
            dir: dir.into(),
            label: label.into(),
            created,
            title: title_before(&mode).unwrap_or(label).into(),
            is_dimension: dimensions().any(|dimension| dimension == mode)
                && title_before(&mode).is_some(),
            mode,
            ..Self::default()
        }
    }

    pub fn is_crosscutting(&self) -> bool {
        self.mode == CROSSCUTTING
    }

    /// Where an agent that reviews this spec works.
    pub fn source_dir(&self) -> PathBuf {
        let stated = self
            .source_dirs
            .iter()
            .map(Path::new)
            .chain(self.spec.as_deref().and_then(Path::parent));
        stated
            .into_iter()
            .find(|dir| dir.is_absolute() && dir.is_dir())
            .unwrap_or(&self.dir)
            .into()
    }

    pub fn log(&self) -> PathBuf {
        self.dir.join("progress.log")
    }

    pub fn tracker(&self) -> PathBuf {
        self.dir.join("tracker.md")
    }

    pub fn timeout_file(&self) -> PathBuf {
        self.dir.join(".hil-timeout")
    }
}

/// Splits `name-20260101-093000`.
pub fn split_stamp(name: &str) -> Option<(&str, DateTime)> {
    let (label, stamp) = name.split_at_checked(name.len().checked_sub(STAMP_LEN)?)?;
    Some((
        label.strip_suffix('-')?,
        DateTime::strptime(STAMP_FORMAT, stamp).ok()?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str, mode: Option<&str>) -> (String, String, bool) {
        let info = WorkspaceInfo::named(
            Path::new(&format!("/r/{name}-20260102-030405")),
            mode.map(String::from),
        );
        (info.title, info.mode, info.is_dimension)
    }

    #[test]
    fn the_mode_is_cut_from_the_name_once() {
        assert_eq!(
            named("data-structure-structure", Some("structure")),
            ("data-structure".into(), "structure".into(), true)
        );
        assert_eq!(
            named("queue-coherence", None),
            ("queue".into(), "coherence".into(), true)
        );
    }

    #[test]
    fn other_workspaces_stand_alone() {
        assert_eq!(
            named("data-structure", Some("robustness")),
            ("data-structure".into(), "robustness".into(), false)
        );
        assert_eq!(
            named("queue-decision", Some("decision")),
            ("queue".into(), "decision".into(), false)
        );
    }

    #[test]
    fn a_review_began_when_it_did_in_whatever_zone_it_ran() {
        let began = |set_up_at: &str| {
            let named = WorkspaceInfo::named("a-structure-20260105-100000".as_ref(), None);
            WorkspaceInfo {
                set_up_at: set_up_at.parse().ok(),
                ..named
            }
            .created_at(&TimeZone::UTC)
            .unwrap()
            .to_string()
        };
        assert_eq!(began("2026-01-05T04:30:01Z"), "2026-01-05T04:30:00Z");
        assert_eq!(
            [began("2026-01-05T11:07:00Z"), began("2026-03-01T10:00:00Z")],
            ["2026-01-05T10:00:00Z"; 2]
        );
    }
}

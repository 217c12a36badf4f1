//! What the person has opened or put off.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::core::{Context, LockKey};
use crate::error::Result;
use crate::file::record;
use crate::report::{ReportFile, ReportKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attention {
    /// The reports that were opened while they were the latest.
    opened: BTreeMap<PathBuf, String>,
    snoozed: BTreeMap<String, Timestamp>,
}

impl Attention {
    pub fn path(cx: &Context) -> PathBuf {
        cx.state_dir.join("attention.json")
    }

    pub fn load(cx: &Context) -> Result<Self> {
        Ok(record::load(&Self::path(cx))?.unwrap_or_default())
    }

    pub fn open_report(cx: &Context, project: &Path, entry: &ReportFile) -> Result<()> {
        let (key, file) = (opened_key(project, entry).to_owned(), entry.file.clone());
        Self::change(cx, |attention| drop(attention.opened.insert(key, file)))
    }

    pub fn has_opened(&self, project: &Path, entry: &ReportFile) -> bool {
        self.opened.get(opened_key(project, entry)) == Some(&entry.file)
    }

    pub fn snoozed_until(&self, key: &str, now: Timestamp) -> Option<Timestamp> {
        self.snoozed.get(key).copied().filter(|until| *until > now)
    }

    /// A zero length wakes it.
    pub fn snooze(cx: &Context, key: String, length: SignedDuration) -> Result<()> {
        Self::change(cx, |attention| {
            attention.snoozed.insert(key, cx.now() + length);
            attention.snoozed.retain(|_, until| *until > cx.now());
        })
    }

    fn change(cx: &Context, change: impl FnOnce(&mut Self)) -> Result<()> {
        cx.update_record(LockKey::Attention, &Self::path(cx), change)
    }
}

/// Only the newest checkpoint is remembered for a project. Any other report is remembered by itself.
fn opened_key<'a>(project: &'a Path, entry: &'a ReportFile) -> &'a Path {
    if entry.kind == ReportKind::Checkpoint {
        project
    } else {
        &entry.path
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Attention>("version-1/attention.json");
    }
}

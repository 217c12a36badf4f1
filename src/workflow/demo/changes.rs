//! What has happened to the demo's code since its newest report, as `demo/changes.json` tells it.

use std::path::Path;

use jiff::SignedDuration;
use serde::Deserialize;

use super::samples::{parse, write};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file::{self, TextFile};
use crate::git;
use crate::text::diff::replace_once;

const CHANGES: &str = include_str!("../../../demo/changes.json");
const BRANCH: &str = "gift-vouchers";
const NEW_FILES: [(&str, &str); 2] = [
    (
        "src/vouchers.rs",
        include_str!("../../../demo/branch/src/vouchers.rs"),
    ),
    (
        "tests/vouchers.rs",
        include_str!("../../../demo/branch/tests/vouchers.rs"),
    ),
];

#[derive(Deserialize)]
struct Changes {
    /// These change one finding's line, move another's, and delete the file of a third.
    main: Vec<Change>,
    /// The work that the sign-off asks about.
    branch: Vec<Change>,
    uncommitted: Change,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    message: String,
    adds: Vec<String>,
    edits: Vec<Edit>,
    removes: Vec<String>,
}

#[derive(Deserialize)]
pub struct Edit {
    pub path: String,
    find: String,
    replace: String,
}

/// Leaves the checkout on the branch, with work in it that is not committed.
pub fn make(cx: &Context, project: &Path) -> Result<()> {
    let changes: Changes = parse(CHANGES)?;
    let mut at = cx.now() - SignedDuration::from_hours(12);
    let mut commit = |change: &Change| {
        at += SignedDuration::from_hours(1);
        change.make(project)?;
        git::commit_everything_at(project, &change.message, at).map(drop)
    };
    changes.main.iter().try_for_each(&mut commit)?;
    git::start_branch(project, BRANCH)?;
    changes.branch.iter().try_for_each(&mut commit)?;
    changes.uncommitted.make(project)
}

impl Change {
    fn make(&self, project: &Path) -> Result<()> {
        for (name, content) in NEW_FILES {
            if self.adds.iter().any(|added| added == name) {
                write(&project.join(name), content)?;
            }
        }
        for edit in &self.edits {
            edit.make(project)?;
        }
        for name in &self.removes {
            file::remove(&project.join(name))?;
        }
        Ok(())
    }
}

impl Edit {
    pub fn make(&self, project: &Path) -> Result<()> {
        let path = project.join(&self.path);
        let old = TextFile::open_existing(&path)?.text();
        let Some(new) = replace_once(&old, &self.find, &self.replace) else {
            let message = format!("an edit of the demo does not fit {}", self.path);
            return Err(Error::new(
                Code::Damaged,
                message,
                "Mend its script in demo/.",
            ));
        };
        write(&path, &new)
    }
}

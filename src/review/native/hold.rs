//! The file that tells a workspace's runner to wait before its next call.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::file::record;
use crate::review::Review;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    /// How many rounds may be finished first.
    pub after_rounds: u32,
}

fn path(workspace: &Path) -> PathBuf {
    workspace.join(".ca-tui-hold.json")
}

impl Hold {
    /// A file that cannot be read still holds, since the other guess spends money.
    pub fn of(workspace: &Path) -> Option<Self> {
        record::load(&path(workspace)).unwrap_or(Some(Self::default()))
    }

    pub fn applies(self, rounds_finished: u32) -> bool {
        rounds_finished >= self.after_rounds
    }

    pub fn place(self, workspace: &Path) -> Result<()> {
        record::save(&path(workspace), &self)
    }

    pub fn release(workspace: &Path) -> Result<()> {
        if Self::of(workspace).is_some() {
            record::remove(&path(workspace))?;
        }
        Ok(())
    }

    pub fn release_all(review: &Review) -> Result<()> {
        let mut dimensions = review.dimensions.iter();
        dimensions.try_for_each(|dimension| Self::release(&dimension.info.dir))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Hold>("version-1/review-hold.json");
    }
}

//! Text that has been typed and not yet sent, kept outside the checkout.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::lent::LentDraft;
use crate::core::{Context, Plan};
use crate::error::Result;
use crate::file::{self, record};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    /// What it is a draft of.
    pub key: String,
    pub text: String,
    /// The options that were picked, by their words, since a question that is asked again may number them anew.
    #[serde(default)]
    pub picked: Vec<String>,
    /// The lines that a comment was begun on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
}

impl Draft {
    pub fn blank(key: String) -> Self {
        Self {
            key,
            ..Self::default()
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty() && self.picked.is_empty()
    }

    /// Blank if there is none.
    pub fn load(cx: &Context, key: &str) -> Result<Self> {
        Ok(record::load(&path(cx, key))?.unwrap_or_else(|| Self::blank(key.into())))
    }

    /// Saving a blank one removes it.
    pub fn save(&self, cx: &Context) -> Result<()> {
        let path = path(cx, &self.key);
        if self.is_blank() {
            record::remove(&path)
        } else {
            record::save_quickly(&path, self)
        }
    }
}

/// Which drafts there are, the latest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drafts(Vec<String>);

impl Drafts {
    pub fn list(cx: &Context) -> Self {
        let paths = record::latest_records_in(&dir(cx));
        Self(paths.iter().map(|path| file::name(path)).collect())
    }

    /// How many drafts were written after this one; `None` if there is no such draft.
    pub fn rank(&self, key: &str) -> Option<usize> {
        let name = file_name(key);
        self.0.iter().position(|other| *other == name)
    }
}

pub fn dir(cx: &Context) -> PathBuf {
    cx.state_dir.join("drafts")
}

fn file_name(key: &str) -> String {
    format!("{}.json", text::fingerprint(&[key]))
}

fn path(cx: &Context, key: &str) -> PathBuf {
    dir(cx).join(file_name(key))
}

/// Has a plan remove the draft once its text has been sent.
pub fn discard_after<T: 'static>(plan: Plan<T>, key: String) -> Plan<T> {
    // One that cannot be removed is only offered again.
    plan.afterwards(move |cx| {
        _ = LentDraft::of(cx, &key)
            .remove()
            .and(Draft::blank(key).save(cx))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Draft>("version-1/draft.json");
    }
}

//! Text that has been typed and not yet sent, kept outside the checkout.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Context, Result, store, text};

#[derive(Serialize, Deserialize)]
struct Draft {
    key: String,
    text: String,
}

fn path(cx: &Context, key: &str) -> PathBuf {
    cx.state_dir.join("drafts").join(text::fingerprint(&[key])).with_extension("json")
}

/// Empty if there is none.
pub fn load(cx: &Context, key: &str) -> Result<String> {
    Ok(store::load::<Draft>(&path(cx, key))?.map(|draft| draft.text).unwrap_or_default())
}

/// Saving nothing removes the draft.
pub fn save(cx: &Context, key: &str, text: &str) -> Result<()> {
    if text.is_empty() {
        store::remove(&path(cx, key))
    } else {
        store::save(&path(cx, key), &Draft { key: key.into(), text: text.into() })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Draft>("version-1/draft.json");
    }
}

//! A file as it was before set-up. Taking our entries out cannot tell an empty list or file of the person's from one
//! that we made, so a file that nobody has touched since is put back from here.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agent::host::SERVER;
use crate::core::Context;
use crate::error::Result;
use crate::file::record;
use crate::text;

#[derive(Serialize, Deserialize)]
struct Original {
    text: String,
    /// Of what set-up made of it.
    fingerprint: String,
}

fn path(cx: &Context, file: &Path) -> PathBuf {
    cx.state_for("setups", &file.to_string_lossy())
        .with_extension("json")
}

/// One that already speaks of us may hold an earlier set-up, which must not come back.
pub fn keep(cx: &Context, file: &Path, before: &str, after: &str) -> Result<()> {
    if before.contains(SERVER) {
        Ok(())
    } else if file.exists() {
        record::save(
            &path(cx, file),
            &Original {
                text: before.into(),
                fingerprint: text::fingerprint(&[after]),
            },
        )
    } else {
        record::remove(&path(cx, file))
    }
}

/// `None` unless the file is `now` just as set-up left it.
pub fn of(cx: &Context, file: &Path, now: &str) -> Option<String> {
    let original: Original = record::load(&path(cx, file)).ok()??;
    (original.fingerprint == text::fingerprint(&[now])).then_some(original.text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::Original>("version-1/setup-original.json");
    }
}

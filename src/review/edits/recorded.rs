//! The record that our own runner keeps of each finding's edits, one file for each round.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edit, Edits, Gap};
use crate::code::{Diff, Source};
use crate::error::Result;
use crate::file::{self, record};
use crate::text::diff::replace_once;

const PREFIX: &str = "implementor-";
const SUFFIX: &str = ".edits.json";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SpecEdit {
    /// Text that occurs exactly once in the spec, copied exactly; or "" to add at the end.
    find: String,
    replace: String,
}

/// `None` unless every one of them applies.
pub fn apply_all(spec: &str, edits: &[SpecEdit]) -> Option<String> {
    edits.iter().try_fold(spec.to_owned(), |spec, edit| {
        replace_once(&spec, &edit.find, &edit.replace)
    })
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fix {
    pub finding: String,
    pub edits: Vec<SpecEdit>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RoundEdits {
    /// The spec before them. It is kept whole, since the person may edit it between rounds.
    pub before: String,
    pub fixes: Vec<Fix>,
}

impl RoundEdits {
    /// Its name within the workspace, and its content.
    pub fn to_file(&self, round: u32) -> Result<(String, String)> {
        let name = format!("responses/{PREFIX}{round}{SUFFIX}");
        let bytes = record::encode(self, name.as_ref())?;
        Ok((name, String::from_utf8_lossy(&bytes).into()))
    }
}

pub fn read(workspace: &Path, spec_name: &str) -> Edits {
    let round_of = |path: &Path| -> Option<u32> {
        let name = file::name(path);
        name.strip_prefix(PREFIX)?
            .strip_suffix(SUFFIX)?
            .parse()
            .ok()
    };
    let mut files: Vec<_> = file::list(&workspace.join("responses"))
        .into_iter()
        .filter_map(|path| Some((round_of(&path)?, path)))
        .collect();
    files.sort();

    let mut edits = Edits::default();
    for (round, path) in files {
        match record::load::<RoundEdits>(&path) {
            Ok(Some(recorded)) => replay(recorded, round, spec_name, &mut edits),
            Ok(None) => {}
            Err(error) => edits.gaps.push(Gap {
                findings: Vec::new(),
                why: format!("{}.", error.message),
            }),
        }
    }
    edits
}

fn replay(recorded: RoundEdits, round: u32, spec_name: &str, edits: &mut Edits) {
    let mut before = Source::new(spec_name, recorded.before);
    for fix in recorded.fixes {
        let findings = vec![fix.finding];
        let Some(after) = apply_all(before.text(), &fix.edits) else {
            let why = format!("The record of round {round} does not fit the spec that it holds.");
            edits.gaps.push(Gap { findings, why });
            continue;
        };
        let after = Source::new(spec_name, after);
        edits.list.push(Edit {
            diff: Diff::new(before, after.clone()),
            findings,
            origin: format!("round {round}"),
        });
        before = after;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_opens_whole() {
        crate::testing::assert_opens_whole::<super::RoundEdits>("version-1/round-edits.json");
    }
}

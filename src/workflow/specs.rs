//! The documents of a project that could be reviewed, the likeliest specs first.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::file::{self, Stamp};
use crate::text::{DisplayText, pattern};

const MAX_ENTRIES_SEARCHED: usize = 50_000;
/// About a screenful.
const OPENING_BYTES: u64 = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// Its name, its folder or its title says so.
    Spec,
    Document,
    /// A README, a changelog, or instructions for an agent.
    Customary,
    /// Test data, or someone else's.
    Fixture,
}

pub struct Candidate {
    pub path: PathBuf,
    /// From the project's folder.
    pub name: String,
    pub modified: Timestamp,
    pub opening: Result<DisplayText>,
    likelihood: Likelihood,
}

/// Markdown files that are neither hidden nor ignored. Of those equally likely, the most recently changed is first.
pub fn candidates(project: &Path) -> Vec<Candidate> {
    let paths: Vec<_> = ignore::Walk::new(project)
        .flatten()
        .take(MAX_ENTRIES_SEARCHED)
        .map(ignore::DirEntry::into_path)
        .filter(|path| {
            path.extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("md"))
                && path.is_file()
        })
        .collect();
    let found = file::read_each(&paths, |path| Candidate::read(project, path.clone()));
    let mut found = Vec::from_iter(found.into_iter().flatten());
    found.sort_by_cached_key(|it| (it.likelihood, Reverse(it.modified), it.name.clone()));
    found
}

impl Candidate {
    fn read(project: &Path, path: PathBuf) -> Option<Self> {
        let name = path
            .strip_prefix(project)
            .unwrap_or(&path)
            .display()
            .to_string();
        let opening = opening(project, &path);
        let text = opening.as_ref().map_or("", DisplayText::as_str);
        Some(Self {
            likelihood: likelihood(&name, text),
            modified: Stamp::of(&path)?.modified(),
            path,
            name,
            opening,
        })
    }
}

fn opening(project: &Path, path: &Path) -> Result<DisplayText> {
    if file::require_inside(project, path).is_err() {
        return Err(Error::io(
            "show",
            path,
            std::io::Error::other("it is a link out of the project"),
        ));
    }
    let Some((file, _)) = file::open(path)? else {
        return Ok(DisplayText::default());
    };
    let bytes =
        file::read_at(&file, 0, OPENING_BYTES).map_err(|cause| Error::io("read", path, cause))?;
    Ok(DisplayText::decode(&bytes))
}

fn likelihood(name: &str, opening: &str) -> Likelihood {
    let fixture = pattern!(
        r"(?i)(^|/)_*(tests?|testdata|test[-_]data|fixtures?|samples?|examples?|snapshots?|corpus|templates?|vendor|third[-_]party|node_modules)_*/"
    );
    let customary = pattern!(
        r"(?i)(^|/)(readme|changelog|changes|history|licen[cs]e|notice|authors|contributing|code[-_]of[-_]conduct|security|support|claude|agents|gemini|skill|todo|active|questions|memory|identity|log)(\.\w+)?\.md$"
    );
    let spec = pattern!(
        r"(?i)(^|[\W_])(specs?|specifications?|designs?|rfcs?|adrs?|proposals?|plans?|prds?|architecture|requirements|decisions)([\W_]|$)"
    );
    let title = opening.lines().find(|line| line.starts_with("# "));
    if fixture.is_match(name) {
        Likelihood::Fixture
    } else if customary.is_match(name) && !is_in_folder_of_specs(name, spec) {
        Likelihood::Customary
    } else if spec.is_match(name) || title.is_some_and(|title| spec.is_match(title)) {
        Likelihood::Spec
    } else {
        Likelihood::Document
    }
}

/// There, `security.md` or `memory.md` is a design like any other, though a README is still a README.
fn is_in_folder_of_specs(name: &str, spec: &regex::Regex) -> bool {
    name.rsplit_once('/').is_some_and(|(folder, file)| {
        spec.is_match(folder) && !file.to_lowercase().starts_with("readme")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn a_spec_is_known_by_its_place_its_name_or_its_title() {
        for (name, opening, expected) in [
            ("docs/rfcs/0007-leases.md", "", Likelihood::Spec),
            ("queue_design.md", "", Likelihood::Spec),
            (
                "docs/holds.md",
                "---\n---\n# Seat holds: a proposal\n",
                Likelihood::Spec,
            ),
            ("design/security.md", "", Likelihood::Spec),
            (
                "docs/inspection.md",
                "# Planets\nA design.",
                Likelihood::Document,
            ),
            ("design/README.md", "", Likelihood::Customary),
            ("README.fr.md", "# The design", Likelihood::Customary),
            ("tests/fixtures/spec.md", "", Likelihood::Fixture),
        ] {
            assert_eq!(likelihood(name, opening), expected, "{name}");
        }
    }

    #[test]
    fn a_link_out_of_the_project_is_not_shown() {
        let dir = folder(&[("secret.md", "hush"), ("project/a.txt", "")]);
        let project = dir.path().join("project");
        std::os::unix::fs::symlink("../secret.md", project.join("spec.md")).unwrap();
        let error = candidates(&project).remove(0).opening.unwrap_err();
        assert!(
            error.message.ends_with("a link out of the project"),
            "{error}"
        );
    }
}

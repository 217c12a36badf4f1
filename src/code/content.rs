//! Reading a file to show it, from a project or from a commit. What cannot be shown says why.

use std::path::Path;
use std::sync::Arc;

use super::location::stays_inside;
use super::source::Source;
use crate::error::{Code, Error};
use crate::file;
use crate::git::Repo;

const TOO_LARGE: &str = "It is larger than the limit of 16 MiB.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(Arc<Source>),
    Missing,
    /// It is there, and this sentence says why it cannot be shown.
    Withheld(String),
}

impl Content {
    pub fn of_bytes(name: &str, bytes: &[u8]) -> Self {
        if bytes.len() as u64 > file::MAX_DOCUMENT_BYTES {
            return Self::Withheld(TOO_LARGE.into());
        }
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Self::Withheld(format!("It is a binary file of {} bytes.", bytes.len()));
        }
        Self::Text(Source::new(name, text))
    }

    /// `name` may be whatever a model wrote. Nothing outside `project` is opened.
    pub fn in_project(project: &Path, name: &str) -> Self {
        if !stays_inside(name) {
            return Self::Withheld("Its path leaves the project, so it was not opened.".into());
        }
        let path = project.join(name);
        if file::require_inside(project, &path).is_err() {
            return Self::Withheld(
                "It leads out of the project's files, so it was not opened.".into(),
            );
        }
        Self::of_file(&path, name)
    }

    pub fn of_file(path: &Path, name: &str) -> Self {
        match file::read(path) {
            Ok(Some(bytes)) => Self::of_bytes(name, &bytes),
            Ok(None) => Self::Missing,
            Err(error) => Self::unreadable(&error),
        }
    }

    pub fn unreadable(error: &Error) -> Self {
        Self::Withheld(match error.code {
            Code::TooLarge => TOO_LARGE.into(),
            _ => format!("It is unreadable: {}.", error.message),
        })
    }

    /// `name` is relative to the folder that `repo` was opened from.
    pub fn at_commit(repo: &Repo, commit: &str, name: &str) -> Self {
        if !stays_inside(name) {
            return Self::Missing;
        }
        match repo.file_id(commit, name) {
            Some(id) => Self::of_blob(repo, &id, name),
            None => Self::Missing,
        }
    }

    pub fn of_blob(repo: &Repo, id: &str, name: &str) -> Self {
        match repo.blob(id) {
            Some(bytes) => Self::of_bytes(name, &bytes),
            None => Self::Withheld("Git does not have it as a file.".into()),
        }
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        match self {
            Self::Text(source) => Some(source),
            Self::Missing | Self::Withheld(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::testing::folder;

    #[test]
    fn what_cannot_be_shown_says_why_and_nothing_outside_is_read() {
        let dir = folder(&[
            ("secret", "key"),
            ("p/logo.png", "PNG\0\0"),
            ("p/.git/config", "token"),
            ("p/folder/a", ""),
        ]);
        let project = dir.path().join("p");
        symlink("../secret", project.join("link")).unwrap();
        let huge = std::fs::File::create(project.join("huge")).unwrap();
        huge.set_len(file::MAX_DOCUMENT_BYTES + 1).unwrap();
        for (name, why) in [
            ("../secret", "leaves the project"),
            ("/etc/hostname", "leaves the project"),
            ("link", "leads out"),
            (".git/config", "leads out"),
            ("logo.png", "binary"),
            ("huge", "16 MiB"),
            ("folder", "unreadable"),
        ] {
            let content = Content::in_project(&project, name);
            assert!(
                matches!(&content, Content::Withheld(words) if words.contains(why)),
                "{name}: {content:?}"
            );
        }
        assert_eq!(Content::in_project(&project, "none"), Content::Missing);
    }

    #[test]
    fn a_file_has_the_same_lines_however_it_was_saved() {
        for bytes in [
            &b"a\n\tb\n"[..],
            b"a\r\n\tb",
            b"\xEF\xBB\xBFa\n\tb\n",
            b"\xFF\xFEa\0\n\0\t\0b\0",
        ] {
            let content = Content::of_bytes("f", bytes);
            let lines: Vec<_> = content.source().unwrap().lines().collect();
            assert_eq!(lines, ["a", "\tb"]);
        }
    }
}

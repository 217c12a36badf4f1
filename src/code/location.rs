//! A place in a file, as models write one.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Location {
    pub path: String,
    pub line: Option<usize>,
}

impl Location {
    /// The first thing in `text` that looks like a file.
    pub fn first_in(text: &str) -> Option<Self> {
        let quoted = text.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        quoted
            .and_then(|(place, _)| Self::parse(place))
            .or_else(|| {
                text.split(|c: char| c.is_whitespace() || "`;".contains(c))
                    .find_map(Self::parse)
            })
    }

    /// Everything in a text that looks like a file.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        text.split(|c: char| c.is_whitespace() || "`;\"'*?!".contains(c))
            .filter_map(Self::parse)
    }

    /// `path`, `path:12`, `path:12-14` or `path:51,340`.
    pub fn parse(word: &str) -> Option<Self> {
        // A bracket that opens the name of a folder, as in `(auth)/login.tsx`, is part of the path.
        let word = if word.contains(")/") {
            word
        } else {
            word.trim_start_matches('(')
        };
        let word = word.trim_end_matches(['.', ',', ')']);
        let (path, lines) = word.split_once(':').unwrap_or((word, ""));
        let line = lines
            .trim_start_matches('L')
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|line| line.parse().ok());
        let has_extension = path.rsplit_once('.').is_some_and(|(_, end)| {
            end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric)
        });
        // A space is believed only in what is surely a path, since a command such as `cat src/a.rs` has one too.
        let may_have_space = line.is_some()
            && path.contains('/')
            && !path
                .split(' ')
                .next()
                .is_some_and(|first| first.contains('.'));
        let is_plain = path.chars().all(|c| {
            c.is_alphanumeric()
                || "/._-+@[]$~".contains(c)
                || (c == ' ' && may_have_space)
                || ("()".contains(c) && path.contains(")/"))
        });
        let is_numbered_file = line.is_some() && (path.contains('/') || path.ends_with("file"));
        (is_plain
            && (has_extension || is_numbered_file)
            && !lines.starts_with('/')
            && path != "e.g")
            .then(|| Self {
                path: path.trim_start_matches("./").into(),
                line: line.filter(|&line| line > 0),
            })
    }

    /// How many lines it stands for, where `text` writes it as a range such as `a.rs:12-14`.
    pub fn length_in(&self, text: &str) -> usize {
        let written = self.to_string();
        let length = |(at, _)| {
            let rest: &str = text.get(at + written.len()..)?;
            let rest = rest.strip_prefix(['-', '–'])?;
            let last: usize = rest
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse()
                .ok()?;
            last.checked_sub(self.line?)?.checked_add(1)
        };
        text.match_indices(&written).find_map(length).unwrap_or(1)
    }

    /// Agents work with absolute paths, and often give one.
    pub fn path_under(&self, project: &Path) -> Option<&str> {
        Path::new(&self.path).strip_prefix(project).ok()?.to_str()
    }

    /// Models leave out folders. This is the one of `files` whose path ends so, if there is only one.
    pub fn only_match<'a>(&self, files: &'a [String]) -> Option<&'a str> {
        let mut matches = files
            .iter()
            .filter(|file| Path::new(file).ends_with(&self.path));
        let first = matches.next().filter(|_| matches.next().is_none());
        first.map(String::as_str)
    }

    /// A report may name any path at all, and only one within the project is followed.
    pub fn is_within_project(&self) -> bool {
        stays_inside(&self.path)
    }
}

pub(super) fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

//! `active.md`, read line by line as its own tools read it: it is neither Markdown nor YAML. Unlike them, we pass
//! over fenced examples, since an edit there would park nothing that the person meant.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::github::{self, Address};
use crate::error::Result;
use crate::file;
use crate::text::{self, markdown, pattern};

pub const PARKED: &str = "awaiting-input";

pub fn path(project: &Path) -> PathBuf {
    project.join("active.md")
}

pub fn read(project: &Path) -> Result<Vec<Task>> {
    Ok(parse(
        file::read_text(&path(project))?
            .unwrap_or_default()
            .as_str(),
    ))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// In lower case.
    pub key: String,
    /// With the lines that it wraps on to.
    pub value: String,
    /// Counted from 0.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub name: String,
    /// With any aside in brackets, which tells apart two tasks of one name.
    pub heading: String,
    pub lines: Range<usize>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Parked,
    /// The token is there, but not where it counts.
    PossiblyParked,
    Blocked,
    /// Finished, shelved, or waiting for a review.
    Aside,
    Workable,
}

pub fn parse(text: &str) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    for (line, words) in markdown::unfenced_lines(text) {
        if let Some(heading) = words.strip_prefix("## ") {
            let name = heading.split('(').next().unwrap_or_default().trim().into();
            tasks.push(Task {
                name,
                heading: heading.trim().into(),
                lines: line..line + 1,
                fields: Vec::new(),
            });
        }
        let Some(task) = tasks.last_mut() else {
            continue;
        };
        task.lines.end = line + 1;
        let bullet = words.strip_prefix('-').or_else(|| words.strip_prefix("* "));
        match (
            bullet.and_then(|field| field.split_once(':')),
            task.fields.last_mut(),
        ) {
            (Some((key, value)), _) => {
                task.fields.push(Field {
                    key: key.trim().to_lowercase(),
                    value: value.trim().into(),
                    line,
                });
            }
            (None, Some(field)) if words.starts_with(' ') => {
                field.value.extend(["\n", words.trim()])
            }
            _ => {}
        }
    }
    tasks
}

/// Names are compared in lower case, with any run of other characters as one hyphen.
pub fn slug(name: &str) -> String {
    name.to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

impl Task {
    /// When a key repeats, the first wins.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn value(&self, key: &str) -> &str {
        self.field(key).map_or("", |field| &field.value)
    }

    pub fn standing(&self) -> Standing {
        let status = self.value("status").to_lowercase();
        let starts_with = |word| {
            status
                .strip_prefix(word)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        if starts_with(PARKED) {
            Standing::Parked
        } else if status.starts_with("blocked") {
            Standing::Blocked
        } else if self.parking_field().is_some() || pattern!("^awaiting[ -](human|user)").is_match(&status) {
            Standing::PossiblyParked
        } else if pattern!(r"^(done|complete|finished|shipped|merged|closed|dropped|cancelled|parked|ship-parked|paused|hold|pr-open)|awaiting[ -]merge").is_match(&status) {
            Standing::Aside
        } else {
            Standing::Workable
        }
    }

    /// The status, or the status of one part of the task, that holds the token.
    pub fn parking_field(&self) -> Option<&Field> {
        let parts = self
            .fields
            .iter()
            .filter(|field| field.key.ends_with("-status"));
        self.field("status")
            .into_iter()
            .chain(parts)
            .find(|field| field.value.to_lowercase().contains(PARKED))
    }

    /// `phase-3-status` goes with `phase-3-question`.
    pub fn pointer(&self) -> &str {
        let of_part = self
            .parking_field()
            .and_then(|status| self.field(&status.key.replace("status", "question")));
        of_part.map_or(self.value("question"), |field| &field.value)
    }

    /// The first URL of the pointer, else of the issue.
    pub fn reply_address(&self) -> Option<Address> {
        [self.pointer(), self.value("issue")]
            .into_iter()
            .filter_map(github::first_url)
            .find_map(Address::parse)
    }

    /// By its name, its whole heading, or the stem of its prompt file.
    pub fn goes_by(&self, name: &str) -> bool {
        let prompt = self
            .value("prompt")
            .split_whitespace()
            .next()
            .and_then(|prompt| Path::new(prompt).file_stem()?.to_str());
        [self.name.as_str(), &self.heading]
            .into_iter()
            .chain(prompt)
            .any(|own| slug(own) == slug(name))
    }

    pub fn context(&self) -> Vec<(String, String)> {
        self.fields
            .iter()
            .filter(|field| !field.value.trim().is_empty())
            .map(|field| (field.key.clone(), text::one_line(&field.value)))
            .collect()
    }
}

pub fn find<'a>(tasks: &'a [Task], name: &str) -> Option<&'a Task> {
    best_matches(tasks, name).first().copied()
}

/// The tasks that `name` fits best. One that is under way comes before one that is over, and then the exact name.
pub fn best_matches<'a>(tasks: &'a [Task], name: &str) -> Vec<&'a Task> {
    let rank = |task: &&Task| {
        (
            task.standing() == Standing::Aside,
            task.name != name,
            task.heading != name,
        )
    };
    let mut named = Vec::from_iter(tasks.iter().filter(|task| task.goes_by(name)));
    let best = named.iter().map(rank).min();
    named.retain(|task| Some(rank(task)) == best);
    named
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn standing(fields: &str) -> Standing {
        parse(&format!("## t (phase 2)\n{fields}"))[0].standing()
    }

    #[test]
    fn only_the_first_status_can_park_a_task() {
        assert_eq!(
            standing("- status: awaiting-input — needs a call"),
            Standing::Parked
        );
        assert_eq!(standing("* Status: Awaiting-Input"), Standing::Parked);
        assert_eq!(
            standing("- status: library-dev\n- status: awaiting-input"),
            Standing::Workable
        );
        assert_eq!(
            standing("- status: part 1 shipped, part 2 awaiting-input"),
            Standing::PossiblyParked
        );
        assert_eq!(standing("- status: blocked-heart-red"), Standing::Blocked);
    }

    #[test]
    fn a_stale_pointer_or_the_word_parked_asks_nothing() {
        assert_eq!(
            standing("- status: library-dev\n- question: https://github.com/a/b/issues/1"),
            Standing::Workable
        );
        assert_eq!(standing("- status: PARKED-ON-JOB"), Standing::Aside);
    }

    #[test]
    fn a_parked_part_has_its_own_pointer() {
        let task = parse("## t\n- issue: https://github.com/a/b/issues/1\n- p3-status: awaiting-input\n- p3-question: (see https://github.com/a/c/issues/2#issuecomment-9).").remove(0);
        assert_eq!(
            task.reply_address().unwrap().url(),
            "https://github.com/a/c/issues/2#issuecomment-9"
        );
    }

    #[test]
    fn a_name_means_the_task_that_is_under_way_and_never_an_example() {
        let tasks = parse(
            "```\n## t\n- status: doing\n```\n## t\n- status: done\n## t (again)\n- status: doing\n## t (too)\n",
        );
        let lines = |name| {
            Vec::from_iter(
                best_matches(&tasks, name)
                    .iter()
                    .map(|task| task.lines.start),
            )
        };
        assert_eq!([lines("t"), lines("t (too)")], [vec![6, 8], vec![8]]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn indented_lines_are_never_fields(wrapped in prop::collection::vec("  (- status: awaiting-input|## other|[a-z:]{0,9})", 0..5)) {
            let tasks = parse(&format!("## t\n- note: |\n{}\n- status: blocked", wrapped.join("\n")));
            prop_assert_eq!((tasks.len(), tasks[0].standing()), (1, Standing::Blocked));
        }
    }
}

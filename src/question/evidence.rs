//! What there is to look at before answering: a sign-off's branch, and the files that a question names.

use std::cell::LazyCell;
use std::path::Path;

use super::sources::local::{BranchWork, LocalQuestion, TreeState};
use super::{Question, QuestionKind};
use crate::code::{Card, Content, Diff, Listing, Location, Tone};
use crate::core::Context;
use crate::git::Repo;

/// A question that names more is a list of files, which its text already shows.
const MAX_FILES: usize = 12;
/// How much is unfolded of a file that is named without a line.
const OPENING_LINES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QuestionEvidence {
    pub work: Option<BranchWork>,
    pub named_files: Vec<Listing>,
}

impl QuestionEvidence {
    /// `thread` is whatever has been said about it elsewhere.
    pub fn of(cx: &Context, question: &Question, thread: &str) -> Self {
        let work = work_of(cx, question);
        let options = question.options.iter().map(|choice| choice.text.as_str());
        let texts = [&*question.title, &question.text, thread]
            .into_iter()
            .chain(options);
        let mut named_files = named_files(&question.project, texts);
        if let Some(work) = &work {
            let is_in_diff =
                |named: &Listing| work.listings.iter().any(|one| one.title == named.title);
            named_files.retain(|named| !is_in_diff(named));
        }
        Self { work, named_files }
    }
}

/// `None` unless it is a sign-off in a repository.
pub fn work_of(cx: &Context, question: &Question) -> Option<BranchWork> {
    if question.kind != QuestionKind::SignOff {
        return None;
    }
    let record = LocalQuestion::load(cx, &question.project, &question.id)
        .ok()
        .flatten();
    if let Some(work) = record.and_then(|record| record.work(cx)) {
        return Some(work);
    }
    let mut work = TreeState::of(&question.project)?.work(&question.project, None);
    let warning =
        "This is the checkout as it is now. What it held when this was asked is not known.";
    work.warnings.insert(0, warning.into());
    Some(work)
}

fn named_files<'a>(project: &Path, texts: impl Iterator<Item = &'a str>) -> Vec<Listing> {
    let mut listings: Vec<Listing> = Vec::new();
    let tracked = LazyCell::new(|| {
        let repo = Repo::open(project);
        repo.map(|repo| repo.tracked_files()).unwrap_or_default()
    });
    let places = texts.flat_map(|text| Location::all_in(text).map(move |place| (place, text)));
    for (mut location, text) in places {
        let length = location.length_in(text);
        if !project.join(&location.path).exists()
            && let Some(in_full) = location.only_match(&tracked)
        {
            location.path = in_full.into();
        }
        let known = listings.iter().position(|one| one.title == location.path);
        let listing = match known {
            Some(index) => &mut listings[index],
            None if listings.len() == MAX_FILES => continue,
            None => match open(project, &location) {
                Some(listing) => listings.push_mut(listing),
                None => continue,
            },
        };
        point_at(listing, &location, length);
    }
    listings
}

/// `None` for a word such as `example.com` or `and/or.`, which only looks like a file.
fn open(project: &Path, location: &Location) -> Option<Listing> {
    let Location { path, line } = location;
    match Content::in_project(project, path) {
        Content::Text(source) => {
            Some(Listing::changes(Diff::unchanged(source)).remark("as it is now"))
        }
        Content::Withheld(why) => Some(Listing::withheld(path, why)),
        Content::Missing if line.is_some() || path.contains('/') => Some(Listing::withheld(
            path,
            "There is no such file in the project.",
        )),
        Content::Missing => None,
    }
}

fn point_at(listing: &mut Listing, location: &Location, length: usize) {
    let Some(count) = listing.diff.as_ref().map(|diff| diff.rows.len()) else {
        return;
    };
    match location.line {
        Some(line) if line > count => listing.warning = Some(format!("It has no line {line}.")),
        Some(line) if listing.cards.iter().all(|card| card.rows.start != line - 1) => {
            let rows = line - 1..count.min(length.saturating_add(line - 1));
            let what = if rows.len() > 1 {
                "these lines"
            } else {
                "this line"
            };
            listing.kept.push(rows.clone());
            listing.focus.get_or_insert(rows.clone());
            listing.cards.push(Card {
                rows,
                tone: Tone::Plain,
                label: String::new(),
                text: format!("The question names {what}."),
            });
        }
        Some(_) => {}
        None => listing.kept.push(0..OPENING_LINES),
    }
}

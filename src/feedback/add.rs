//! Keeping new feedback, unsent.

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::anchor::is_quoted_at;
use super::copies::Copies;
use super::model::{Feedback, FeedbackState, PickedFinding, Revision};
use super::store;
use crate::code::{Content, Excerpt, Source};
use crate::core::{Context, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewFeedback {
    pub excerpt: Option<Excerpt>,
    /// The file as the person saw it.
    pub shown: Option<Arc<Source>>,
    /// Needed only where there is no excerpt.
    pub path: Option<String>,
    /// It may be empty if there is a finding.
    pub text: String,
    pub finding: Option<PickedFinding>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Added {
    /// The first of `ids`.
    pub id: String,
    pub ids: Vec<String>,
}

pub fn add(cx: &Context, checkout: &Path, new: Vec<NewFeedback>) -> Result<Plan<Added>> {
    let drafts = Draft::all(cx, checkout, new)?;
    if drafts.is_empty() {
        let hint = "Comment on a line, or pick a finding.";
        return Err(Error::new(Code::Empty, "there is nothing to add", hint));
    }
    let preview = Preview::new("Add feedback")
        .steps(drafts.iter().map(|draft| draft.feedback.summary()))
        .step("Nothing is sent yet.");
    let checkout = checkout.to_owned();
    Ok(preview.then(move |cx| {
        let _lock = store::lock(cx, &checkout)?;
        let places = phrase::list(drafts.iter().map(|draft| draft.feedback.place()));
        let intent = Intent::new("feedback add", checkout.to_string_lossy(), &places);
        journal::record(cx, intent, |_| {
            let mut kept = Vec::new();
            let mut is_any_new = false;
            for draft in &drafts {
                is_any_new |= !draft.is_known(cx)?;
                kept.push(draft.keep(cx)?);
            }
            let ids: Vec<_> = kept.iter().map(|feedback| feedback.id.clone()).collect();
            let outcome = match (is_any_new, &kept[..]) {
                (true, [one]) => format!("Added {} on {places}. It is not sent yet.", one.id),
                (true, _) => format!("Added feedback on {places}. It is not sent yet."),
                (false, [one]) => format!("That is already {} ({}).", one.id, one.state.words()),
                (false, _) => "All of that is there already.".into(),
            };
            let id = ids[0].clone();
            Ok(Receipt::new(outcome).with(Added { id, ids }))
        })
    }))
}

/// New feedback that has been checked, and is not stored yet.
pub(super) struct Draft {
    pub feedback: Feedback,
    shown: Option<Arc<Source>>,
}

impl Draft {
    pub fn all(cx: &Context, checkout: &Path, new: Vec<NewFeedback>) -> Result<Vec<Self>> {
        let repo = Repo::open(checkout);
        let written_at = cx.now();
        let draft = |new: NewFeedback| {
            let text = match &new.finding {
                Some(finding) if new.text.trim().is_empty() => finding.title.clone(),
                _ => text::typed(&new.text, "comment")?,
            };
            let in_excerpt = new.excerpt.as_ref().map(|excerpt| excerpt.path.clone());
            let shown = new
                .shown
                .or_else(|| if_still_quoted(checkout, new.excerpt.as_ref()?));
            let feedback = Feedback {
                checkout: checkout.into(),
                path: in_excerpt.or(new.path),
                excerpt: new.excerpt,
                text,
                finding: new.finding,
                written_at,
                written_by: cx.session.clone(),
                revision: repo
                    .as_ref()
                    .and_then(|repo| revision(repo, shown.as_ref())),
                ..Feedback::default()
            };
            Ok(Self { feedback, shown })
        };
        new.into_iter().map(draft).collect()
    }

    /// The record as it would be stored. An id comes from what is said and where, so a repeat meets the first.
    pub fn resolve(&self, cx: &Context) -> Result<Feedback> {
        let new = &self.feedback;
        let identity = match &new.finding {
            Some(finding) => finding.key.clone(),
            None => format!("{}\n{}", new.place(), new.text),
        };
        let checkout = new.checkout.to_string_lossy();
        let mut settled = 0;
        loop {
            let hash = text::fingerprint(&[&checkout, &identity, &settled.to_string()]);
            let id = format!("f-{hash}");
            match store::load(cx, &new.checkout, &id)? {
                None => return Ok(Feedback { id, ..new.clone() }),
                Some(earlier) if earlier.is_settled() => settled += 1,
                Some(earlier) => return Ok(with_words_of(earlier, new)),
            }
        }
    }

    fn is_known(&self, cx: &Context) -> Result<bool> {
        let feedback = self.resolve(cx)?;
        Ok(store::load(cx, &feedback.checkout, &feedback.id)? == Some(feedback))
    }

    /// The caller holds the lock.
    pub fn keep(&self, cx: &Context) -> Result<Feedback> {
        let mut feedback = self.resolve(cx)?;
        let copies = Copies::of(cx, &feedback.checkout);
        if let Some(shown) = &self.shown
            && feedback
                .shown
                .as_ref()
                .is_none_or(|id| copies.read(id, &shown.name).is_none())
            && feedback.excerpt.is_some()
            && feedback.excerpt == self.feedback.excerpt
        {
            feedback.shown = Some(copies.keep(shown)?);
        }
        feedback.save(cx)?;
        Ok(feedback)
    }
}

/// More words about a finding join those that it has, and make it unsent again.
fn with_words_of(mut earlier: Feedback, new: &Feedback) -> Feedback {
    let Some(words) = new.comment() else {
        return earlier;
    };
    earlier.text = match earlier.comment() {
        Some(said) if format!("\n\n{said}\n\n").contains(&format!("\n\n{words}\n\n")) => {
            return earlier;
        }
        Some(said) => format!("{said}\n\n{words}"),
        None => words.into(),
    };
    earlier.state = FeedbackState::Open;
    earlier.written_by = new.written_by.clone().or(earlier.written_by);
    earlier
}

fn if_still_quoted(checkout: &Path, excerpt: &Excerpt) -> Option<Arc<Source>> {
    let now = Content::in_project(checkout, &excerpt.path)
        .source()?
        .clone();
    (excerpt.was_removed() || is_quoted_at(excerpt, &now, excerpt.lines.start)).then_some(now)
}

fn revision(repo: &Repo, shown: Option<&Arc<Source>>) -> Option<Revision> {
    let commit = repo.commit("HEAD")?;
    let is_uncommitted = shown.is_some_and(|shown| {
        let committed = Content::at_commit(repo, &commit, &shown.name);
        let committed = committed.source();
        committed.is_none_or(|committed| !committed.lines().eq(shown.lines()))
    });
    Some(Revision {
        commit,
        is_uncommitted,
    })
}

//! `[CONFIRM-NN]` entries in `.codearbiter/open-questions.md`.
//!
//! codeArbiter counts every occurrence of an id as an open question, struck through or not. So an answer takes the id
//! out of the file altogether, and leaves the question and the answer there in words.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::core::LockKey;
use crate::core::{Context, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::TextFile;
use crate::file::{self, Stamp};
use crate::git::Repo;
use crate::question::delivery::Delivery;
use crate::question::kind::SourceKind;
use crate::question::model::{Question, QuestionState, Reply};
use crate::question::source::{Listing, PlannedReply, Replied, Source, quoted};
use crate::text::{self, markdown, pattern, phrase};

pub struct ConfirmSource;

fn path(project: &Path) -> PathBuf {
    project.join(".codearbiter/open-questions.md")
}

fn ids(text: &str) -> impl Iterator<Item = &str> {
    pattern!("CONFIRM-[0-9]+")
        .find_iter(text)
        .map(|id| id.as_str())
}

#[derive(Debug, PartialEq, Eq)]
struct ConfirmEntry {
    id: String,
    title: String,
    body: String,
    lines: Range<usize>,
    /// False when the id is only mentioned, inside something else.
    is_own: bool,
}

fn parse(text: &str) -> Vec<ConfirmEntry> {
    let lines: Vec<_> = text.lines().collect();
    let mut entries = BTreeMap::new();
    for (start, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.contains("CONFIRM-"))
    {
        for id in ids(line) {
            entries
                .entry(id.to_owned())
                .or_insert_with(|| ConfirmEntry {
                    id: id.into(),
                    title: text::one_line(line),
                    body: String::new(),
                    lines: start..start,
                    is_own: false,
                });
        }
        if let Some((id, rest)) = opening(line)
            && let Some(entry) = entries.get_mut(id).filter(|entry| !entry.is_own)
        {
            *entry = own_entry(id, rest, &lines, start);
        }
    }

    let mut entries: Vec<_> = entries.into_values().collect();
    entries.sort_by_key(|entry| entry.lines.start);
    entries
}

/// The id that an unindented line begins with, after any bullet, number or emphasis, and the rest of that line.
fn opening(line: &str) -> Option<(&str, &str)> {
    let lead = pattern!(
        r"^[#*+ `~-]*(?:[0-9]+\. +)?(?:\[[ xX]\] +)?[*`~]*\[?(CONFIRM-[0-9]+)\]?[*`]*[ :—–-]*(.*)"
    );
    let (_, [id, rest]) = lead
        .captures(line)
        .filter(|_| !line.starts_with(' '))?
        .extract();
    Some((id, rest))
}

/// A heading takes its section, and anything else its paragraph and what is indented under it.
fn own_entry(id: &str, rest: &str, lines: &[&str], start: usize) -> ConfirmEntry {
    let level = |line: &str| {
        Some(line.bytes().take_while(|&byte| byte == b'#').count()).filter(|&level| level > 0)
    };
    let mut end = start + 1;
    for (index, next) in lines
        .iter()
        .enumerate()
        .skip(end)
        .filter(|(_, next)| !next.trim().is_empty())
    {
        let continues = match level(lines[start]) {
            Some(own) => level(next).is_none_or(|other| other > own),
            None => {
                next.starts_with(' ') || (index == end && !next.starts_with(['#', '-', '*', '_']))
            }
        };
        if !continues || opening(next).is_some_and(|(other, _)| other != id) {
            break;
        }
        end = index + 1;
    }
    let (title, more) = rest
        .strip_prefix("**")
        .unwrap_or(rest)
        .split_once("**")
        .unwrap_or((rest, ""));
    let mut body = vec![more];
    body.extend(
        lines[start + 1..end]
            .iter()
            .map(|line| line.strip_prefix("  ").unwrap_or(line)),
    );
    let body = body.join("\n").trim().into();
    ConfirmEntry {
        id: id.into(),
        title: text::one_line(title),
        body,
        lines: start..end,
        is_own: true,
    }
}

impl Source for ConfirmSource {
    fn watched(&self, _: &Context, project: &Path) -> Vec<PathBuf> {
        vec![path(project)]
    }

    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()> {
        let path = path(project);
        let base = Question {
            project: project.into(),
            source: SourceKind::Confirm,
            is_certain: true,
            ..Question::default()
        };
        let open = parse(file::read_text(&path)?.unwrap_or_default().as_str())
            .into_iter()
            .map(|entry| Question {
                // Ids get reused, so the words are part of what makes it this question.
                id: format!(
                    "c-{}",
                    text::fingerprint(&[&project.to_string_lossy(), &entry.id, &entry.title])
                ),
                context: Vec::from_iter((!entry.is_own).then(|| {
                    (
                        "note".into(),
                        "This id is only mentioned, but codeArbiter counts that as open.".into(),
                    )
                })),
                reference: entry.id,
                title: entry.title,
                text: entry.body,
                asked_at: Stamp::of(&path).map(|stamp| stamp.modified()),
                place: Some((path.clone(), entry.lines.start + 1)),
                destination: "open-questions.md".into(),
                ..base.clone()
            });

        let open: Vec<_> = open.collect();
        let answered = Delivery::all(cx, project, SourceKind::Confirm)?
            .into_iter()
            .filter(|delivery| open.iter().all(|question| question.id != delivery.id));
        let answered: Vec<_> = answered
            .map(
                |Delivery {
                     id,
                     reference,
                     title,
                     answer,
                     ..
                 }| {
                    let outlook = Some(
                        "It is in open-questions.md, which agents consult before they decide."
                            .into(),
                    );
                    Question {
                        id,
                        reference,
                        title,
                        state: QuestionState::Answered,
                        answer: Some(answer),
                        outlook,
                        ..base.clone()
                    }
                },
            )
            .collect();

        listing.questions.extend(open.into_iter().chain(answered));
        Ok(())
    }

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply> {
        let Reply::Answer(answer) = reply else {
            return Err(question.cannot("defer, drop or reopen it"));
        };
        question.require_open()?;
        file::require_inside(&question.project, &path(&question.project))?;
        let words = answer.words(question)?;
        let id = question.reference.clone();
        let preview = Preview::new(format!("Answer {id}"))
            .step(format!(
                "In {}, take out every mention of {id}, and keep the question under \"Resolved\" with:",
                cx.abbreviate(&path(&question.project))
            ))
            .step(quoted(&words))
            .step("Nothing is committed, and old reports stay as they are.");
        Ok(PlannedReply::new(preview, "answer", move |cx, question| {
            let who = Repo::open(&question.project)
                .and_then(|repo| repo.email())
                .unwrap_or_else(|| cx.user.clone());
            record(cx, question, words, &who)
        }))
    }
}

fn record(
    cx: &Context,
    question: &Question,
    answer: String,
    who: &str,
) -> Result<Receipt<Replied>> {
    let id = &question.reference;
    // The question's own lock does not keep out an answer to its neighbour.
    let _lock = cx.lock(LockKey::File(&path(&question.project)))?;
    let mut edit = TextFile::open(&path(&question.project))?;
    resolve(
        &mut edit,
        id,
        &answer,
        &cx.zone.to_datetime(cx.now()).date().to_string(),
        who,
    );
    let left = parse(edit.display_text().as_str());
    if let Some(entry) = left.iter().find(|entry| entry.id == *id) {
        let file = path(&question.project);
        let message = format!("{id} has a hidden character in it, in {}", file.display());
        let hint = format!(
            "Type that id afresh, near line {}. Nothing was written.",
            entry.lines.start + 1
        );
        return Err(Error::new(Code::Damaged, message, hint));
    }

    let left = phrase::count(left.len(), "open question");
    Delivery::new(question, answer).save(cx, &question.project)?;
    edit.save(&question.project)?;

    let elsewhere = phrase::list(other_mentions(&question.project, id));
    let note = format!("{id} is still in {elsewhere}, until someone replaces it there.");
    let place = "under \"Resolved\" in .codearbiter/open-questions.md";
    Ok(Receipt::new(format!(
        "Recorded the answer to {id} in open-questions.md, which has {left} left."
    ))
    .notes((!elsewhere.is_empty()).then_some(note))
    .paste(format!(
        "I answered {id}. The question and the answer are {place}."
    ))
    .with(QuestionState::Answered.into()))
}

/// Rewrites ids as words: just `only`, or every one.
fn disarm(text: &str, only: Option<&str>) -> String {
    let in_words = |found: &regex::Captures<'_>| match only {
        Some(id) if found[1] != *id => found[0].to_owned(),
        _ => found[0].replace("CONFIRM-", "question "),
    };
    pattern!("(CONFIRM-[0-9]+)")
        .replace_all(text, in_words)
        .into_owned()
}

fn resolve(edit: &mut TextFile, id: &str, answer: &str, date: &str, who: &str) {
    let Some(entry) = parse(edit.display_text().as_str())
        .into_iter()
        .find(|entry| entry.id == id)
    else {
        return;
    };
    let before = edit.display_text();
    let before = before.as_str();
    let is_blank = |index: usize| {
        before
            .lines()
            .nth(index)
            .is_some_and(|line| line.trim().is_empty())
    };
    // An entry set off by blank lines takes one of them with it.
    let spare = usize::from(
        entry.is_own
            && is_blank(entry.lines.end)
            && entry.lines.start.checked_sub(1).is_none_or(is_blank),
    );
    edit.splice(entry.lines.start..entry.lines.end + spare, "");
    edit.replace_in_lines(|line| disarm(line, Some(id)));

    // Another question that this one's text alone mentions stays open, but nothing that the person typed can open one.
    let question = markdown::block_quote(&disarm(&entry.body, Some(id)));
    let title = if entry.is_own {
        format!(
            ": {}",
            disarm(&entry.title, Some(id))
                .replace("**", "")
                .replace("~~", "")
        )
    } else {
        String::new()
    };
    let (first, more) = answer.split_once('\n').unwrap_or((answer, ""));
    let signed = disarm(
        &format!(
            "{} (BY {who})\n{}",
            markdown::escape(first),
            markdown::block_quote(more)
        ),
        None,
    );
    let asked = if question.is_empty() {
        question
    } else {
        format!("\nThe question in full:\n\n{question}")
    };
    let note = format!(
        "- **Question {}{title}** {}",
        id.trim_start_matches("CONFIRM-"),
        format!("{signed}{asked}")
            .trim_end()
            .replace('\n', "\n  ")
            .replace("\n  \n", "\n\n")
    );
    edit.add_under_heading(&format!("## Resolved {date}"), &note);
}

/// The specs, plans and decisions that still carry the marker.
fn other_mentions(project: &Path, id: &str) -> Vec<String> {
    let documents = ["specs", "plans", "decisions"]
        .into_iter()
        .flat_map(|folder| file::list(&project.join(".codearbiter").join(folder)));
    let mentions = |path: &PathBuf| {
        file::read_text(path)
            .ok()
            .flatten()
            .is_some_and(|text| ids(text.as_str()).any(|other| other == id))
    };
    documents
        .filter(mentions)
        .map(|path| file::name(&path))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{folder, seeded};

    const FILE: &str = "# Open\n\nEach [CONFIRM-NN] waits.\n\n## [CONFIRM-1] Keep exports?\n\nThey are large.\n\n## Others\n\n\
                        - [CONFIRM-10] **Which region?** It depends\n  on CONFIRM-1.\n- ~~[CONFIRM-3] Old?~~ Resolved, see CONFIRM-3.\n\nCONFIRM-7: Rename?\n";

    fn resolved(id: &str, answer: &str) -> String {
        let dir = folder(&[("q.md", FILE)]);
        let mut edit = TextFile::open(&dir.path().join("q.md")).unwrap();
        resolve(&mut edit, id, answer, "2026-02-03", "dev@example.com");
        edit.display_text().into_string()
    }

    #[test]
    fn every_shape_of_entry_is_open_even_a_struck_one() {
        let entries: Vec<_> = parse(FILE)
            .into_iter()
            .map(|entry| (entry.id, entry.lines.len()))
            .collect();
        assert_eq!(
            entries,
            [
                ("CONFIRM-1".into(), 3),
                ("CONFIRM-10".into(), 2),
                ("CONFIRM-3".into(), 1),
                ("CONFIRM-7".into(), 1)
            ]
        );
    }

    #[test]
    fn an_answer_removes_the_whole_number_and_reads_alone() {
        insta::assert_snapshot!(resolved("CONFIRM-1", "Thirty days.\n## Not a heading"), @"
        # Open

        Each [CONFIRM-NN] waits.

        ## Others

        - [CONFIRM-10] **Which region?** It depends
          on question 1.
        - ~~[CONFIRM-3] Old?~~ Resolved, see CONFIRM-3.

        CONFIRM-7: Rename?

        ## Resolved 2026-02-03

        - **Question 1: Keep exports?** Thirty days. (BY dev@example.com)
          > ## Not a heading

          The question in full:

          > They are large.
        ");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_answer_closes_its_question_and_no_other_and_opens_none(which in 0_usize..4, answer in "(CONFIRM-[0-9]{1,2}|\n## | |x){1,6}") {
            let mut open: Vec<_> = parse(FILE).into_iter().map(|entry| entry.id).collect();
            let mut left: Vec<_> = parse(&resolved(&open.remove(which), &answer)).into_iter().map(|entry| entry.id).collect();
            left.sort();
            prop_assert_eq!(left, open);
        }
    }

    #[test]
    fn an_id_that_cannot_be_taken_out_is_not_reported_as_answered() {
        let project =
            crate::testing::folder(&[(".codearbiter/open-questions.md", "See CONFIRM-\u{1}7.")]);
        let cx = Context::at_home(project.path());
        let question = Question {
            project: cx.home.clone(),
            reference: "CONFIRM-7".into(),
            ..Question::default()
        };
        assert_eq!(
            record(&cx, &question, "This.".into(), "dev")
                .unwrap_err()
                .code,
            Code::Damaged
        );
        assert_eq!(
            std::fs::read_to_string(path(&cx.home)).unwrap(),
            "See CONFIRM-\u{1}7."
        );
    }
}

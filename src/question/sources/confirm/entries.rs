//! Finding the entries of `open-questions.md`, and resolving one.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::file::TextFile;
use crate::text::{self, markdown, pattern};

pub fn ids(text: &str) -> impl Iterator<Item = &str> {
    pattern!("CONFIRM-[0-9]+")
        .find_iter(text)
        .map(|id| id.as_str())
}

/// Where an id stands in several places, the last of these is its entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Inside something else.
    Mention,
    Struck,
    /// A sentence that merely begins with the id.
    Sentence,
    Row,
    Entry,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ConfirmEntry {
    pub id: String,
    pub title: String,
    pub body: String,
    /// Empty for a mention, which owns no line.
    pub lines: Range<usize>,
    pub shape: Shape,
    /// The line of another question with this id.
    pub twin: Option<usize>,
}

impl ConfirmEntry {
    fn new(id: &str, title: &str, body: String, lines: Range<usize>, shape: Shape) -> Self {
        Self {
            id: id.into(),
            title: text::one_line(title),
            body,
            lines,
            shape,
            twin: None,
        }
    }
}

pub fn parse(text: &str) -> Vec<ConfirmEntry> {
    let lines: Vec<_> = text.lines().collect();
    let is_fenced = markdown::fence_map(&lines);
    let mut entries: BTreeMap<String, ConfirmEntry> = BTreeMap::new();
    for (start, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.contains("CONFIRM-"))
    {
        let mentions = ids(line)
            .map(|id| ConfirmEntry::new(id, line, String::new(), start..start, Shape::Mention));
        let own = match opening(line) {
            _ if is_fenced[start] => None,
            Some((id, rest)) => Some(own_entry(id, rest, &lines, &is_fenced, start)),
            None => row(&lines, start),
        };
        for found in mentions.chain(own) {
            match entries.get_mut(&found.id) {
                // Its own text may open a paragraph with its id.
                Some(known) if known.lines.contains(&start) => {}
                Some(known)
                    if known.shape == found.shape
                        && found.shape >= Shape::Row
                        && known.title != found.title =>
                {
                    known.twin = Some(start)
                }
                Some(known) if known.shape >= found.shape => {}
                _ => _ = entries.insert(found.id.clone(), found),
            }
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

/// A heading takes its section, and anything else its paragraph and what is indented or fenced under it.
fn own_entry(
    id: &str,
    rest: &str,
    lines: &[&str],
    is_fenced: &[bool],
    start: usize,
) -> ConfirmEntry {
    let level = |line: &str| {
        pattern!(r"^(#+)(\s|\[|CONFIRM|$)")
            .captures(line)
            .map(|found| found[1].len())
    };
    let mut end = start + 1;
    for (index, next) in lines.iter().enumerate().skip(end) {
        if next.trim().is_empty() && !(is_fenced[index] && index == end) {
            continue;
        }
        let continues = match level(lines[start]) {
            Some(_) if !is_fenced[index] && opens_other_part(lines, index) => false,
            Some(own) => is_fenced[index] || level(next).is_none_or(|other| other > own),
            None if is_fenced[index] => index == end || next.starts_with(' '),
            None => {
                next.starts_with(' ')
                    || (index == end
                        && !is_fenced[index - 1]
                        && !pattern!(r"^([#*_+|>-]|[0-9]+[.)] )").is_match(next))
            }
        };
        let is_other_entry = |other: String| {
            let stands_elsewhere = || {
                (0..lines.len()).any(|at| {
                    at != index
                        && lines[at].contains(&other)
                        && opened_at(lines, at).as_ref() == Some(&other)
                })
            };
            other != id && !(is_sentence(next) && stands_elsewhere())
        };
        if !continues || (!is_fenced[index] && opened_at(lines, index).is_some_and(is_other_entry))
        {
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
    let shape = if lines[start]
        .split("CONFIRM-")
        .next()
        .is_some_and(|lead| lead.contains("~~"))
    {
        Shape::Struck
    } else if is_sentence(lines[start]) {
        Shape::Sentence
    } else {
        Shape::Entry
    };
    ConfirmEntry::new(id, title, body.join("\n").trim().into(), start..end, shape)
}

/// A rule, a heading that is underlined with one, or the definition of a link, which is the whole file's.
fn opens_other_part(lines: &[&str], index: usize) -> bool {
    let is_rule = |line: &str| pattern!(r"^(-{3,}|={3,}|\*{3,}|_{3,}) *$").is_match(line);
    let is_alone = lines[index - 1].trim().is_empty();
    let is_underlined = is_alone
        && lines[index].starts_with(char::is_alphanumeric)
        && lines.get(index + 1).is_some_and(|next| is_rule(next));
    is_rule(lines[index])
        || is_underlined
        || pattern!(r"^\[[^\]]+\]: *[^ ]*[/#.][^ ]* *$").is_match(lines[index])
}

fn is_sentence(line: &str) -> bool {
    pattern!(r"^([-*+] +)?CONFIRM-[0-9]+ +[a-z]").is_match(line)
}

/// The id of the entry that begins on this line.
fn opened_at(lines: &[&str], index: usize) -> Option<String> {
    opening(lines[index])
        .map(|(id, _)| id.to_owned())
        .or_else(|| Some(row(lines, index)?.id))
}

fn cells(line: &str) -> Vec<&str> {
    let cells = pattern!(r"\|((?:\\.|[^|\\])*)").captures_iter(line);
    cells
        .filter_map(|cell| Some(cell.get(1)?.as_str().trim()))
        .collect()
}

/// A table's row in which a cell begins with an id, and no other comes before it.
fn row(lines: &[&str], index: usize) -> Option<ConfirmEntry> {
    let is_row = |line: &&&str| line.trim_start().starts_with('|');
    let own = cells(lines.get(index).filter(is_row)?);
    let id_column = own
        .iter()
        .position(|cell| cell.contains("CONFIRM-"))
        .filter(|&column| column < 2)?;
    let (id, rest) = opening(own[id_column])?;
    let header = lines[..index]
        .iter()
        .rev()
        .take_while(is_row)
        .last()
        .map(|line| cells(line))
        .unwrap_or_default();
    let name = |column: usize| header.get(column).copied().unwrap_or_default();
    let mut others = Vec::from_iter(
        own.iter()
            .enumerate()
            .map(|(column, &cell)| (name(column), if column == id_column { rest } else { cell })),
    );
    others.retain(|(_, cell)| !cell.is_empty());
    let likeliest = (0..others.len()).max_by_key(|&column| {
        let (name, cell) = others[column];
        (
            name.eq_ignore_ascii_case("question"),
            cell.contains('?'),
            cell.len(),
        )
    })?;
    let (_, title) = others.remove(likeliest);
    let body = Vec::from_iter(
        others
            .iter()
            .map(|(name, cell)| format!("- {name}: {cell}")),
    )
    .join("\n");
    Some(ConfirmEntry::new(
        id,
        title,
        body,
        index..index + 1,
        Shape::Row,
    ))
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

pub fn resolve(edit: &mut TextFile, id: &str, answer: &str, date: &str, who: &str) {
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
        !entry.lines.is_empty()
            && is_blank(entry.lines.end)
            && entry.lines.start.checked_sub(1).is_none_or(is_blank),
    );
    edit.splice(entry.lines.start..entry.lines.end + spare, "");
    edit.replace_in_lines(|line| disarm(line, Some(id)));

    // Another question that this one's text alone mentions stays open, but nothing that the person typed can open one.
    let question = markdown::block_quote(&disarm(&entry.body, Some(id)));
    let title = disarm(&entry.title, Some(id))
        .replace("**", "")
        .replace("~~", "");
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
        "- **Question {}: {title}** {}",
        id.trim_start_matches("CONFIRM-"),
        format!("{signed}{asked}")
            .trim_end()
            .replace('\n', "\n  ")
            .replace("\n  \n", "\n\n")
    );
    edit.add_under_heading(&format!("## Resolved {date}"), &note);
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

    #[test]
    fn an_answer_takes_its_own_entry_whatever_surrounds_it_and_nothing_else() {
        let table = "| ID | Asked | Question |\n|---|---|---|\n| CONFIRM-1 | May | How long? |\n| CONFIRM-2 | June | Who? |\n";
        for (before, left) in [
            (
                table,
                "| ID | Asked | Question |\n|---|---|---|\n| CONFIRM-2 | June | Who? |\n",
            ),
            (
                "```\n## [CONFIRM-1] Example\n```\n## [CONFIRM-1] How long?\n",
                "```\n## [question 1] Example\n```\n",
            ),
            (
                "## [CONFIRM-1] How long?\n```sh\n# a comment\n```\nMore.\n## Next\n",
                "## Next\n",
            ),
            (
                "| CONFIRM-1 | How long? |\n\nCONFIRM-1 blocks it.\n",
                "question 1 blocks it.\n",
            ),
            (
                "## [CONFIRM-1] How long?\n- ```sh\n  x\n  ```\n## Next\n```\ny\n```\n",
                "## Next\n```\ny\n```\n",
            ),
            (
                "## [CONFIRM-1] How long?\n- CONFIRM-2 needs it\n#123 says more\n## [CONFIRM-2] Who?\n",
                "## [CONFIRM-2] Who?\n",
            ),
            (
                "## [CONFIRM-1] How long?\n\nNotes\n-----\nMine.\n",
                "Notes\n-----\nMine.\n",
            ),
            (
                "## [CONFIRM-1] How long?\n\n---\nA footer.\n",
                "---\nA footer.\n",
            ),
            (
                "## [CONFIRM-1] How long?\n\n[a]: docs/a.md\n",
                "[a]: docs/a.md\n",
            ),
            ("- [CONFIRM-1] How long?\n```\nx\n```\nProse.\n", "Prose.\n"),
            (
                "1. [CONFIRM-1] How long?\n2. Not a question.\n",
                "2. Not a question.\n",
            ),
            (
                "- ~~[CONFIRM-1] Old?~~\n- [CONFIRM-1] How long?\n",
                "- ~~[question 1] Old?~~\n",
            ),
            (
                "| CONFIRM-1 | In short |\n\n## CONFIRM-1: How long?\n",
                "| question 1 | In short |\n",
            ),
        ] {
            let dir = folder(&[("q.md", before)]);
            let mut edit = TextFile::open(&dir.path().join("q.md")).unwrap();
            resolve(&mut edit, "CONFIRM-1", "Ten.", "today", "dev");
            let expected = format!("{left}\n## Resolved today\n\n- **Question 1: How long?** Ten.");
            assert!(edit.text().starts_with(&expected), "{}", edit.text());
        }
        let with_template = parse("<!--\n## [CONFIRM-1] Template\n-->\n## [CONFIRM-1] Real?");
        assert_eq!(
            (&*with_template[0].title, with_template[0].twin),
            ("Real?", None)
        );
        assert_eq!(parse(r"| CONFIRM-1 | a \| b? |")[0].title, r"a \| b?");
        assert_eq!(
            parse("- [CONFIRM-1] One?\n- [CONFIRM-1] Another?")[0].twin,
            Some(1)
        );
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
}

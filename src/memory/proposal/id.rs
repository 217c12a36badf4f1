//! A proposal's id. The same proposal must get the same one in every release, or it could be applied twice.

use std::path::Path;

use super::form::{MemoryEdit, MemoryUse, NewMemory, ProposalForm, Summary, UseOutcome};
use crate::memory::transcript::Offsets;
use crate::text;
use crate::text::key::{list, quoted};

pub fn of(project: &Path, form: &ProposalForm, covers: Option<&Offsets>) -> String {
    let covers = covers.map_or("None".into(), |offsets| {
        let pairs: Vec<_> = offsets
            .iter()
            .map(|(name, offset)| format!("{}: {offset}", quoted(name)))
            .collect();
        format!("Some({{{}}})", pairs.join(", "))
    });
    let content = format!(
        "Draft {{ summary: {}, memories: {}, new_memories: {}, edits: {}, log_entry: {} }} {covers}",
        summary(&form.summary),
        list(form.memories.iter().map(used)),
        list(form.new_memories.iter().map(created)),
        list(form.edits.iter().map(edited)),
        quoted(&form.log_entry),
    );
    format!(
        "m-{}",
        text::fingerprint(&[&project.to_string_lossy(), &content])
    )
}

fn summary(summary: &Summary) -> String {
    let [decisions, patterns, mistakes, novel] = [
        &summary.decisions,
        &summary.patterns,
        &summary.mistakes,
        &summary.novel_situations,
    ]
    .map(|lines| list(lines.iter().map(|line| quoted(line))));
    let title = quoted(&summary.title);
    format!(
        "Summary {{ title: {title}, decisions: {decisions}, patterns: {patterns}, mistakes: {mistakes}, novel_situations: {novel} }}"
    )
}

fn used(used: &MemoryUse) -> String {
    let outcome = match used.outcome {
        UseOutcome::Helped => "Helped",
        UseOutcome::Prevented => "Prevented",
        UseOutcome::NoLongerRelevant => "NoLongerRelevant",
    };
    format!(
        "Use {{ file: {}, outcome: {outcome}, reason: {} }}",
        quoted(&used.file),
        quoted(&used.reason)
    )
}

fn created(new: &NewMemory) -> String {
    let [file, description, body, question] =
        [&new.file, &new.description, &new.body, &new.question].map(|text| quoted(text));
    format!(
        "NewMemory {{ file: {file}, description: {description}, body: {body}, question: {question} }}"
    )
}

fn edited(edit: &MemoryEdit) -> String {
    let [file, find, replace, question] =
        [&edit.file, &edit.find, &edit.replace, &edit.question].map(|text| quoted(text));
    format!(
        "Replacement {{ file: {file}, find: {find}, replace: {replace}, question: {question} }}"
    )
}

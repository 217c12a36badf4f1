//! `[CONFIRM-NN]` entries, whose answer stays in their file.

use serde_json::json;

use super::open_confirms;
use crate::sandbox::{assert_says, column};

const FILE: &str = "project/.codearbiter/open-questions.md";
const ANSWER: &[&str] = &[
    "question",
    "answer",
    "CONFIRM-01",
    "Thirty days, unlike CONFIRM-09.",
];

#[test]
fn the_id_goes_and_the_question_and_answer_stay() {
    let sandbox = open_confirms();
    sandbox.json(ANSWER);
    let file = sandbox.read(FILE);
    ["Keep exports?", "They are large.", "Thirty days"]
        .into_iter()
        .for_each(|words| assert_says(&file, words));
    assert_eq!(file.matches("CONFIRM-").count(), 1, "{file}");
    assert_eq!(
        column(&sandbox.json(&["question", "list"])["questions"], "ref"),
        json!(["CONFIRM-02"])
    );
    assert_eq!(sandbox.error(ANSWER), "already_done");
}

#[test]
fn answers_to_different_entries_at_once_are_all_kept() {
    let sandbox = open_confirms();
    let ids: Vec<_> = (10..26).map(|number| format!("CONFIRM-{number}")).collect();
    sandbox.write(
        FILE,
        ids.iter()
            .map(|id| format!("- [{id}] Is it so?\n"))
            .collect::<String>(),
    );
    let senders: Vec<_> = ids
        .iter()
        .map(|id| sandbox.start(&["--json", "question", "answer", id, "Yes"], ""))
        .collect();
    senders.into_iter().for_each(|sender| drop(sender.json()));
    let file = sandbox.read(FILE);
    assert_eq!(
        (
            file.matches("Yes").count(),
            file.matches("CONFIRM-").count()
        ),
        (ids.len(), 0),
        "{file}"
    );
}

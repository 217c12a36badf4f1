//! Text that is typed or pasted never decides anything.

use super::{at_checkpoint, drafts, end_round_one, in_round_one, log, open_note};
use crate::cockpit::ESC;
use crate::sandbox::wait_until;

const PASTES: [&str; 3] = [
    "\x1b[200~first\raccept\rq\r\x1b[201~",
    "first\raccept\rq\r",
    "first\naccept\nq\n",
];

#[test]
fn a_paste_is_one_draft_with_or_without_its_marks() {
    for paste in PASTES {
        let scene = at_checkpoint();
        let mut cockpit = scene.cockpit("accept all");
        open_note(&mut cockpit).press(paste);
        wait_until("the draft is whole", || {
            drafts(&scene) == ["first\naccept\nq\n"]
        });
        assert!(scene.decisions().is_empty());
    }
}

#[test]
fn a_paste_at_the_checkpoint_is_not_taken_for_keys() {
    for paste in PASTES {
        let scene = at_checkpoint();
        let mut cockpit = scene.cockpit("accept all");
        // F5 is no text, so it ends a paste that has no marks.
        open_note(cockpit.press(paste).press("\x1b[15~"));
        assert!(!cockpit.received().contains("Confirm"));
        assert!(scene.decisions().is_empty());
    }
}

#[test]
fn a_checkpoint_that_opens_in_mid_sentence_takes_no_keys() {
    let scene = in_round_one();
    let mut cockpit = scene.cockpit("A gap");
    open_note(&mut cockpit).press("a y ");
    end_round_one(&scene);
    cockpit
        .expect("CHECKPOINT")
        .press("a y r\r")
        .press("s")
        .expect("a y a y r");
    wait_until("the draft is whole", || drafts(&scene) == ["a y a y r\ns"]);
    cockpit.press(ESC).expect("accept all");
    assert!(scene.decisions().is_empty());
}

#[test]
fn the_selection_stays_on_its_finding_when_another_is_listed_above() {
    let scene = in_round_one();
    let mut cockpit = scene.cockpit("A gap");
    cockpit.press("z").expect_gone("structure");
    let urgent =
        "\n### R1-02: Worse\n- **Raised:** Round 1\n- **Status:** OPEN\n- **Priority:** HIGH\n";
    scene.append(
        log("coherence").replace("progress.log", "tracker.md"),
        urgent,
    );
    cockpit
        .expect("Worse")
        .press("d")
        .expect("Note on coherence/R1-01");
}

//! That whatever is selected shows its evidence with no further key, and can be decided beside it.

use std::fs;

use super::Rig;
use super::screens::assert_screen;
use crate::git;
use crate::review::workspace_info::PRIMARY;

const SPEC: &str = "# Leases\n\n## 1 Taking\n\nA worker takes a lease.\n\n## 2 Ending\n\nIt lasts five minutes.\n\n\
                    ## 3 Limits\n\nThere is no limit.\n";
/// For each dimension, its findings' ids, the section that they point at, and the edit that its commit makes.
const FIXES: [(&[&str], &str, &str, &str); 3] = [
    (
        &["R1-01"],
        "§2",
        "It lasts five minutes.",
        "It lasts five minutes, and is renewed.",
    ),
    (
        &["R1-01", "R1-02"],
        "§1",
        "A worker takes",
        "One worker takes",
    ),
    (
        &["R1-01"],
        "§3",
        "There is no limit.",
        "A worker holds ten at most.",
    ),
];

impl Rig {
    /// A review by `review.py`, which has committed each dimension's edits to the real spec.
    pub fn with_edits() -> Self {
        let mut rig = Self::new();
        let project = rig.cx.projects[0].clone();
        let (path, mut spec) = (project.join("docs/leases.md"), SPEC.to_owned());
        let commit = |text: &str| {
            fs::write(&path, text).unwrap();
            git::commit_everything_at(&project, "Edit the spec", rig.cx.now()).unwrap()
        };
        commit(&spec);
        for (dimension, (ids, section, old, new)) in PRIMARY.into_iter().zip(FIXES) {
            spec = spec.replace(old, new);
            let commit = commit(&spec);
            let lines = |event: &dyn Fn(&str) -> serde_json::Value| {
                String::from_iter(ids.iter().map(|id| format!("{}\n", event(id))))
            };
            let raised = lines(&|id| {
                serde_json::json!({
                    "event": "issue_raised", "id": id, "title": format!("A gap in `{dimension}`"),
                    "body": "It cannot\nhold.", "priority": "HIGH", "location": section,
                })
            });
            let fixed = lines(&|id| {
                serde_json::json!({
                    "event": "issue_fixed", "id": id, "rationale": "Reworded.", "evidence": [{"commit": commit}],
                })
            });
            rig.write(dimension, ".spec-path", path.to_str().unwrap());
            rig.write(dimension, "responses/reviewer-1.jsonl", &raised);
            rig.write(dimension, "responses/implementor-1.jsonl", &fixed);
        }
        rig.size = (100, 30);
        rig.restart();
        rig
    }

    #[track_caller]
    fn shows(&mut self, words: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(words), "\"{words}\" is not in:\n{screen}");
        self
    }

    fn selected_row(&mut self) -> String {
        let screen = self.screen();
        screen
            .lines()
            .rfind(|row| row.contains('›'))
            .unwrap()
            .into()
    }
}

#[test]
fn each_kind_of_thing_shows_its_evidence() {
    for (name, keys) in [
        ("design_finding", ""),
        ("shared_commit", "j"),
        ("dimension", "tab"),
        ("report_finding", "3 ]"),
        ("reviewer", "3 tab G"),
        ("question", "4"),
        ("sign_off", "4 j"),
        ("inbox_checkpoint", "1"),
        ("inbox_answer", "1 j enter"),
    ] {
        assert_screen(&format!("evidence_{name}"), Rig::with_edits().press(keys));
    }
}

#[test]
fn a_side_pane_shows_the_edit_and_the_code_too() {
    for (name, keys) in [("finding", ""), ("report", "3"), ("inbox", "1 j j")] {
        let mut rig = Rig::with_edits();
        rig.size = (60, 24);
        assert_screen(&format!("narrow_{name}"), rig.press(keys));
    }
}

#[test]
fn one_key_walks_the_findings_of_every_dimension_and_stops_at_the_ends() {
    let mut rig = Rig::with_edits();
    for name in [
        "structure/R1-01",
        "structure/R1-02",
        "robustness/R1-01",
        "robustness/R1-01",
    ] {
        rig.press("j").shows(name);
    }
    rig.press("k k k k").shows("coherence/R1-01");
    rig.press("enter ]").shows("structure/R1-01");
}

#[test]
fn a_finished_review_opens_on_its_result_and_goes_back_to_its_panes() {
    let mut rig = Rig::with_edits();
    for (dimension, ending) in
        PRIMARY
            .into_iter()
            .zip(["DONE", "PAUSED: no reply", "PAUSED: no reply"])
    {
        let log = format!("{}[09:01:55] REVIEW {ending}\n", super::ROUND_ONE);
        rig.write(dimension, "progress.log", &log);
    }
    assert_screen("result", rig.look());
    rig.press("esc")
        .shows("coherence/R1-01")
        .press("esc")
        .shows("Left for you (4)");
    assert!(rig.press("Y").copied[0].contains("+A worker holds ten at most."));
}

#[test]
fn a_design_finding_is_marked_with_one_key_and_the_mark_taken_back_with_another() {
    let mut rig = Rig::with_edits();
    let marks = |rig: &mut Rig| {
        rig.look().app.shared.snapshot.reviews[0].dimensions[0]
            .history
            .marks
            .clone()
    };
    assert_eq!(marks(rig.press("-"))["R1-01"].word(), "dismissed");
    rig.shows("structure/R1-01").shows("✓ dismissed");
    assert_eq!(marks(rig.press("k ="))["R1-01"].word(), "fixed");
    assert_eq!(marks(rig.press("U"))["R1-01"].word(), "dismissed");
    assert!(marks(rig.press("U")).is_empty());
    rig.shows("coherence/R1-01");
}

#[test]
fn a_settled_finding_sinks_in_its_report_and_undo_brings_it_back() {
    let mut rig = Rig::with_edits();
    let first_row = |rig: &mut Rig| {
        rig.screen()
            .lines()
            .find(|row| row.contains(" blocks "))
            .unwrap()
            .to_owned()
    };
    assert!(first_row(rig.press("3")).contains("card number"));
    assert!(first_row(rig.press("=")).contains("pasted into a query"));
    assert!(rig.selected_row().contains("pasted into a query"));
    assert!(first_row(rig.press("U")).contains("card number"));
    assert!(rig.selected_row().contains("card number"));
    assert_eq!(rig.decided(), ["report mark", "report unmark"]);
}

#[test]
fn the_editor_opens_a_finding_at_its_line_today() {
    let mut rig = Rig::with_edits();
    let path = rig.cx.projects[0].join("src/checkout.rs");
    fs::write(
        &path,
        format!("\n\n\n{}", fs::read_to_string(&path).unwrap()),
    )
    .unwrap();
    rig.press("3").shows("moved, was :28").press("e");
    assert_eq!(rig.edited, [(path, Some(31))]);
}

#[test]
fn any_two_reports_are_compared_as_a_list_whose_rows_have_their_code() {
    let mut rig = Rig::with_edits();
    rig.press("3 c").shows("From 2020-01-12 to 2020-01-19");
    rig.press("G")
        .shows("Its reviewer did not finish")
        .shows("Cargo.toml");
    rig.press("c down enter")
        .shows("From 2020-01-05 to 2020-01-19");
    rig.press("esc").shows("Since 2020-01-12");
    // Whichever is chosen first, the comparison runs from the older.
    rig.press("esc G c enter")
        .shows("From 2020-01-05 to 2020-01-19");
}

#[test]
fn code_that_cannot_be_shown_says_so_and_the_finding_can_still_be_marked() {
    type Damage = fn(&std::path::Path) -> std::io::Result<()>;
    let cases: [(&str, Damage); 4] = [
        ("binary", |path| fs::write(path, b"\0\x01")),
        ("16 MiB", |path| fs::File::create(path)?.set_len(17 << 20)),
        ("out of the project", |path| {
            std::os::unix::fs::symlink("../../secret", path)
        }),
        ("gone", |_| Ok(())),
    ];
    for (why, damage) in cases {
        let mut rig = Rig::with_edits();
        fs::write(rig.cx.home.join("secret"), "private words").unwrap();
        let path = rig.cx.projects[0].join("src/checkout.rs");
        fs::remove_file(&path).unwrap();
        damage(&path).unwrap();
        rig.size = (160, 45);
        assert!(!rig.press("3").shows(why).screen().contains("private words"));
        assert_eq!(rig.press("-").decided(), ["report mark"]);
    }
}

#[test]
fn the_inbox_decides_each_row_in_place() {
    let mut rig = Rig::with_edits();
    rig.press("1 a enter").shows("How late may a buyer cancel?");
    rig.press("enter 2 enter").shows("gift-vouchers · ");
    assert_eq!(rig.decided(), ["review accept", "question answer"]);
    rig.shows("Parked or blocked");
}

#[test]
fn previewing_a_report_leaves_it_in_the_inbox() {
    let mut rig = Rig::with_edits();
    let before = rig.app.shared.snapshot.inbox.len();
    rig.press("1 G").look();
    while !rig.screen().contains("INCOMPLETE") {
        assert!(!rig.press("k").screen().contains("Round 1 checkpoint"));
    }
    assert_eq!(rig.look().app.shared.snapshot.inbox.len(), before);
}

#[test]
fn a_receipt_is_one_line_that_fades_and_its_detail_is_a_key_away() {
    let mut rig = Rig::with_edits();
    let screen = rig.press("a enter").screen();
    assert_eq!(screen.matches("✓ Accepted").count(), 1, "{screen}");
    assert!(!screen.contains("For your agent"));
    assert!(!rig.press("j j j j j").screen().contains("✓ Accepted"));
    rig.press(".").shows("For your agent").press("y");
    assert!(rig.copied[0].contains("I accepted round 1"));
    rig.press("L").shows("review accept");
}

//! That no accident decides, and that the usual tasks take few keys.

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::Rig;
use crate::question::sources::local::{Asked, ask};
use crate::tui::Mode;
use crate::tui::app::App;
use crate::tui::input::Input;
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, BINDINGS};
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::shared::Moment;

fn enter(kind: KeyEventKind) -> Message {
    Message::Input(Input::Key(KeyEvent::new_with_kind(
        KeyCode::Enter,
        KeyModifiers::NONE,
        kind,
    )))
}

fn ask(rig: &mut Rig, task: &str) {
    let asked = Asked {
        task: task.into(),
        text: "Which?".into(),
        ..Asked::default()
    };
    ask::plan(
        &rig.cx,
        &rig.cx.projects[0],
        ask::AskRequest {
            asked,
            ..ask::AskRequest::default()
        },
    )
    .unwrap()
    .apply(&rig.cx)
    .unwrap();
    rig.look();
}

#[test]
fn a_confirmation_takes_only_a_fresh_enter_after_its_guard() {
    let mut rig = Rig::new();
    rig.press("a").screen();
    rig.instant += Duration::from_millis(199);
    rig.send(enter(KeyEventKind::Press));
    rig.instant += Duration::from_millis(1);
    rig.send(enter(KeyEventKind::Repeat))
        .send(enter(KeyEventKind::Release));
    assert!(rig.decided().is_empty());
    assert_eq!(
        rig.send(enter(KeyEventKind::Press)).decided(),
        ["review accept"]
    );
}

#[test]
fn a_clock_that_jumps_neither_lifts_the_guard_nor_loses_the_checkpoint() {
    for hours in [-1_000, 1_000] {
        let mut rig = Rig::new();
        rig.press("a").screen();
        let wall = rig.cx.now() + jiff::SignedDuration::from_hours(hours);
        let effects = rig.app.update(
            enter(KeyEventKind::Press),
            Moment {
                wall,
                instant: rig.instant,
            },
        );
        assert!(
            !effects
                .iter()
                .any(|effect| matches!(effect, Effect::Act(_)))
        );
        assert!(rig.screen().contains("enter confirm"));
        assert_eq!(rig.press("enter").decided(), ["review accept"]);
    }
}

#[test]
fn a_stray_key_cancels_and_nothing_is_preselected() {
    let mut rig = Rig::new();
    assert!(!rig.press("a y").screen().contains("enter confirm"));
    assert!(rig.press("s enter enter").screen().contains("Refuse which"));
    assert!(
        rig.press("esc 4 enter enter")
            .screen()
            .contains("the answer is empty")
    );
    assert!(rig.decided().is_empty());
}

#[test]
fn space_reads_on_in_a_long_confirmation() {
    let mut rig = Rig::new();
    rig.size = (60, 4);
    assert!(rig.press("a").screen().contains("read on"));
    assert!(rig.press("space").screen().contains("Confirm"));
}

#[test]
fn what_cannot_be_shown_cannot_be_confirmed() {
    let mut rig = Rig::new();
    rig.size = (15, 3);
    assert!(rig.press("a enter enter enter enter").decided().is_empty());
}

#[test]
fn an_arrival_rings_once_and_takes_neither_the_focus_nor_the_keys() {
    let mut rig = Rig::new();
    rig.press("4 enter tab a y");
    ask(&mut rig, "newcomer");
    let screen = rig.look().press("a y").screen();
    assert!(
        screen.contains("ayay") && screen.contains("How late may a buyer cancel?"),
        "{screen}"
    );
    assert_eq!(
        (rig.notified.clone(), rig.decided()),
        (vec!["boxoffice newcomer: Which?".into()], vec![])
    );
}

/// Places to start from: another tab, an open document, an old report, a comparison, a zoomed pane.
const STARTS: [&str; 7] = ["1 G", "5", "3 v", "3 j", "3 c", "2 z", "4 G"];

fn from_every_start(keys: &str, most: usize, check: impl Fn(&mut Rig) -> bool) {
    assert!(keys.split(' ').count() <= most);
    for start in STARTS {
        let mut rig = Rig::new();
        assert!(
            check(rig.press(start).press(keys)),
            "{keys} after {start}:\n{}",
            rig.screen()
        );
    }
}

#[test]
fn the_usual_tasks_take_few_keys_from_any_screen() {
    from_every_start("1", 1, |rig| rig.screen().contains("Spending money"));
    from_every_start("2 a enter", 3, |rig| rig.decided() == ["review accept"]);
    // No process works in these workspaces, so the refusal gets as far as saying so.
    from_every_start("2 s 3 enter", 4, |rig| {
        rig.screen().contains("robustness was not signalled")
    });
    from_every_start("4 enter 2 enter", 4, |rig| {
        rig.decided() == ["question answer"]
    });
    from_every_start("3 3", 2, |rig| {
        ["INCOMPLETE", "not re-checked"]
            .iter()
            .all(|words| rig.screen().contains(words))
    });
    from_every_start("3 3 e", 3, |rig| {
        rig.edited == [(rig.cx.projects[0].join("src/checkout.rs"), Some(28))]
    });
}

#[test]
fn after_an_answer_the_next_question_is_selected() {
    let screen = Rig::new().press("4 enter 2 enter").screen();
    assert!(screen.contains("May I push gift vouchers"), "{screen}");
}

#[test]
fn a_draft_is_marked_and_picked_up_in_two_keys_and_undo_cannot_delete_it() {
    let mut rig = Rig::new();
    rig.press("4 enter j space h m");
    rig.restart();
    assert!(rig.press("1").screen().contains("draft"));
    let screen = rig.press("4 enter").screen();
    assert!(
        screen.contains("│ hm") && screen.contains("2 [x]"),
        "{screen}"
    );
    assert!(rig.press("alt-u alt-u ctrl-z").screen().contains("hm"));
}

#[test]
fn the_round_of_what_waits_goes_on_past_an_item_that_has_left_it() {
    let mut rig = Rig::new();
    let mut tabs = Vec::new();
    for _ in 0..8 {
        let screen = rig.press("w").look().screen();
        tabs.extend(
            [
                "Round 1 checkpoint",
                "╭ Waiting ─",
                "INCOMPLETE",
                "Proposed",
            ]
            .into_iter()
            .find(|words| screen.contains(words)),
        );
    }
    tabs.dedup();
    assert_eq!(
        tabs,
        [
            "Round 1 checkpoint",
            "╭ Waiting ─",
            "INCOMPLETE",
            "Proposed",
            "Round 1 checkpoint"
        ]
    );
}

#[test]
fn triage_goes_to_a_finding_that_is_left_for_it() {
    let mut rig = Rig::new();
    rig.write(
        "robustness",
        "progress.log",
        &format!("{}[09:01:55] REVIEW DONE\n", super::ROUND_ONE),
    );
    assert_eq!(rig.look().press("t a enter").decided(), ["review triage"]);
    let review = rig.app.shared.snapshot.reviews[0].clone();
    assert_eq!(
        review
            .dimension("robustness")
            .unwrap()
            .history
            .verdicts
            .len(),
        1
    );
}

#[test]
fn help_finds_an_action_by_its_word_in_the_footer_and_runs_it() {
    assert!(
        Rig::new()
            .press("1 ? s n o o z e enter")
            .screen()
            .contains("for an hour")
    );
}

#[test]
fn no_key_acts_on_a_finding_that_a_page_hides() {
    let mut rig = Rig::new();
    assert!(rig.press("3 M m y - e").app.shared.dialogs.is_empty() && rig.copied.is_empty());
    assert!(
        rig.edited[0]
            .0
            .starts_with(rig.cx.projects[0].join(".codearbiter/checkpoints"))
    );
}

#[test]
fn a_search_of_the_questions_looks_through_the_list() {
    let screen = Rig::new().press("4 / v o u c h enter").screen();
    assert!(screen.contains("vouchers · sign-off"), "{screen}");
}

#[test]
fn good_news_stays_behind_and_the_demo_says_what_it_is_in_a_side_pane() {
    let mut rig = Rig::new();
    assert!(rig.press("a enter").screen().contains("✓ Accepted"));
    assert!(
        !rig.send(Message::action(Action::ShowInbox))
            .screen()
            .contains("✓ Accepted")
    );
    rig.app = App::new(rig.cx.clone(), Keymap::default(), Mode::Demo, rig.moment());
    rig.size = (60, 24);
    assert!(rig.look().screen().contains("SCRIPTED"));
}

#[test]
fn snoozing_an_item_and_opening_a_report_take_them_out_of_the_count() {
    let mut rig = Rig::new();
    let count = |rig: &mut Rig| {
        rig.look()
            .app
            .shared
            .snapshot
            .inbox
            .iter()
            .filter(|item| item.counts())
            .count()
    };
    assert_eq!(
        [
            count(&mut rig),
            count(rig.press("1 d 1")),
            count(rig.press("3"))
        ],
        [7, 6, 5]
    );
}

#[test]
fn an_unsure_report_gives_its_reasons_and_a_key_goes_to_each_passage() {
    let mut rig = Rig::new();
    let filler = "All is well.\n\n".repeat(30);
    let text = format!(
        "## BLOCKS\n\nThe key leaked.\n\n## Fixed\n\n- HIGH: No lockout\n\n## Notes\n\n{filler}A critical flaw remains.\n"
    );
    let path = rig.cx.projects[0].join(".codearbiter/checkpoints/2999-01-01.md");
    std::fs::write(path, text).unwrap();
    let screen = rig.look().press("3 3").screen();
    assert!(
        screen.contains("? UNSURE") && screen.contains("line 3:"),
        "{screen}"
    );
    for (title, passage) in [
        ("1 of 2", "The key leaked."),
        ("2 of 2", "A critical flaw remains."),
        ("1 of 2", "The key leaked."),
    ] {
        let screen = rig.press("u").screen();
        assert!(
            screen.contains(title) && screen.contains(passage),
            "{screen}"
        );
    }
}

#[test]
fn findings_can_be_filtered_ticked_copied_and_marked() {
    let mut rig = Rig::new();
    let copied = rig.press("3 space space y").copied.concat();
    assert!(
        copied.contains("src/checkout.rs:2")
            && copied.contains("revalidate")
            && !copied.contains("declined"),
        "{copied}"
    );
    let screen = rig
        .press("f h i g h enter m x o k ctrl-s enter 1 3")
        .screen();
    assert!(
        screen.contains("only high") && screen.contains("dismissed") && !screen.contains("CRIT"),
        "{screen}"
    );
    assert!(
        rig.press("esc F A G P L enter enter")
            .screen()
            .contains("AGPL")
    );
}

#[test]
fn a_proposal_is_applied_only_once_every_item_is_decided() {
    let mut rig = Rig::new();
    assert!(
        rig.press("5 a r p")
            .screen()
            .contains("Decide 2 more items first.")
    );
    let screen = rig.press("A p enter .").screen();
    assert!(
        screen.contains("Verified project_cancelled_shows.md"),
        "{screen}"
    );
    assert!(
        !std::fs::read_to_string(rig.cx.projects[0].join("orchestrator/IDENTITY.md"))
            .unwrap()
            .contains("pays nothing")
    );
}

/// `UPDATE_DOCS=1 cargo test` rewrites the page.
#[test]
fn the_page_of_keys_is_the_table_of_keys() {
    let mut page = "# Keys\n\n`?` searches these in the cockpit and runs the one you choose. The name is for `[keys]` in the [config](config.md).\n\
                    Dialogs show their own keys. Ctrl-C quits and Ctrl-Z suspends from anywhere, and drafts are kept.\n\n\
                    On a Cyrillic, Greek, Hebrew, Arabic, Persian, Thai, Korean or Georgian layout, a letter acts as the one on the same\n\
                    key of a US keyboard, except in text. For another layout, or a key that types punctuation, use `[keys]`.\n"
        .to_owned();
    for group in BINDINGS.chunk_by(|a, b| a.scope == b.scope).rev() {
        page += &format!(
            "\n## {}\n\n| Keys | Action | Name |\n|---|---|---|\n",
            group[0].scope.title()
        );
        page.extend(group.iter().map(|binding| {
            format!(
                "| `{}` | {} | `{}` |\n",
                binding.keys.join("` `"),
                binding.help,
                binding.name
            )
        }));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page);
}

//! That reading less of a long history, or reading it piecemeal, changes nothing that is shown.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::*;
use crate::review::Need;

const DONE: &str =
    "[09:00:00]   ROUND 1\n[09:00:40]   Reviewer done ($2.00)\n[09:01:00] REVIEW DONE\n";

fn workspace(cx: &Context, name: &str, log: &str, days_old: u64) -> PathBuf {
    let dir = cx.home.join("reviews/shop").join(name);
    fs::create_dir_all(&dir).unwrap();
    fs::write(dir.join("progress.log"), log).unwrap();
    let then = SystemTime::now() - Duration::from_secs(days_old * 86_400);
    File::open(dir.join("progress.log"))
        .unwrap()
        .set_modified(then)
        .unwrap();
    dir
}

/// Two finished dimensions, which is enough for a gate. Returns the anchor.
fn review(cx: &Context, title: &str, day: usize, days_old: [u64; 2]) -> PathBuf {
    let name = |dimension| format!("{title}-{dimension}-202001{day:02}-090000");
    workspace(cx, &name("structure"), DONE, days_old[1]);
    workspace(cx, &name("coherence"), DONE, days_old[0])
}

fn needs(index: &ReviewIndex) -> Vec<(String, Vec<Need>)> {
    let needy = index
        .reviews()
        .iter()
        .filter(|review| !review.needs.is_empty());
    needy
        .map(|review| (review.title.clone(), review.needs.clone()))
        .collect()
}

#[test]
fn the_current_reviews_hold_every_need_and_no_old_history() {
    let home = tempfile::tempdir().unwrap();
    let cx = Context::at_home(home.path());
    Observation::OpenGate {
        workspace: review(&cx, "shown", 1, [30, 30]),
    }
    .record(&cx)
    .unwrap();
    review(&cx, "resumed", 2, [30, 0]);
    review(&cx, "lapsed", 3, [30, 30]);

    let current = ReviewIndex::survey_current(&cx).unwrap();
    assert_eq!(
        needs(&current),
        [
            ("resumed".into(), vec![Need::Gate]),
            ("shown".into(), vec![Need::Gate])
        ]
    );
    assert_eq!(needs(&current), needs(&ReviewIndex::survey(&cx).unwrap()));
    assert!(current.find("lapsed").is_err());
    assert!(
        ReviewIndex::survey_for(&cx, "lapsed")
            .unwrap()
            .find("lapsed")
            .unwrap()
            .never_decided
    );
}

#[test]
fn a_board_that_is_kept_up_step_by_step_comes_to_what_a_survey_finds() {
    let home = tempfile::tempdir().unwrap();
    let cx = Context::at_home(home.path());
    let anchors: Vec<_> = (1..=20)
        .map(|day| review(&cx, &format!("old{day}"), day, [9, 9]))
        .collect();
    let mut index = ReviewIndex::new(&cx);
    index.refresh(&cx, ScanDepth::Glance);
    assert_eq!(index.reviews().len(), 4);

    let changes: [&dyn Fn(); 5] = [
        &|| (),
        &|| drop(review(&cx, "new", 25, [0, 0])),
        // Its cost becomes the estimate for every other gate.
        &|| {
            drop(workspace(
                &cx,
                "old3-crosscutting-20200103-100000",
                &DONE.replace("2.00", "7.00"),
                0,
            ))
        },
        &|| {
            fs::write(
                anchors[5].join("progress.log"),
                format!("{DONE}[10:00:00] Resuming review: old6\n"),
            )
            .unwrap()
        },
        &|| fs::remove_dir_all(&anchors[7]).unwrap(),
    ];
    for change in changes {
        change();
        // Enough for every dormant workspace to have had its turn.
        for _ in 0..5 {
            index.refresh(&cx, ScanDepth::Step);
        }
        assert!(!index.is_catching_up());
        assert_eq!(index.reviews(), ReviewIndex::survey(&cx).unwrap().reviews());
    }
    assert_eq!(
        index
            .find("new")
            .unwrap()
            .estimate
            .as_ref()
            .unwrap()
            .cost_usd,
        7.0
    );
}

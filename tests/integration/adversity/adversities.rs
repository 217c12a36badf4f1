//! The columns of the matrix: what goes wrong, and what a person then does about it.

use std::fs;
use std::path::{Path, PathBuf};

use super::trial::{Attempt, Trial};
use crate::sandbox::files_in;

type Action = fn() -> Trial;

const TWO_DAYS: i32 = 2 * 24 * 60 * 60;

/// Injects the fault `{kind}1`, then `{kind}2` in a fresh trial, and so on until the command gets past them all.
fn at_each_step(action: Action, kind: &str, afterwards: impl Fn(&Trial, &Attempt)) {
    for step in 1.. {
        println!("CA_TUI_FAULT={kind}{step}");
        let trial = action();
        let attempt = trial.run(&format!("{kind}{step}"));
        if !attempt.met_its_fault() {
            assert!(
                attempt.succeeded() && step > 2,
                "every action has an intent and an outcome to journal"
            );
            return;
        }
        afterwards(&trial, &attempt);
    }
}

fn state_dir(trial: &Trial) -> PathBuf {
    trial.scene.home.join(".local/state/ca-tui")
}

pub fn killed(action: Action) {
    at_each_step(action, "", Trial::recover_from);
}

pub fn two_at_once(action: Action) {
    let trial = action();
    let attempts =
        [trial.start("slow:50"), trial.start("slow:50")].map(|running| trial.await_end(running));
    attempts.iter().for_each(Attempt::assert_done_or_too_late);
    assert!(attempts.iter().any(Attempt::succeeded));
    trial.assert_all_is_well_after(&attempts[1]);
}

pub fn disk_full(action: Action) {
    at_each_step(action, "full:", make_room_and_recover);
}

pub fn disk_full_for_a_moment(action: Action) {
    at_each_step(action, "full-once:", make_room_and_recover);
}

fn make_room_and_recover(trial: &Trial, attempt: &Attempt) {
    // It may do without a cache or a log.
    if !attempt.succeeded() && !attempt.is_incomplete_saying("No space left") {
        attempt.assert_fails_saying("No space left", &trial.scene.home, "Free some disk space");
    }
    trial.recover_from(attempt);
}

pub fn read_only_state(action: Action) {
    let trial = action();
    let fault = format!("read-only:{}", state_dir(&trial).display());
    let attempt = trial.run(&fault);
    attempt.assert_fails_saying("Read-only file system", &state_dir(&trial), "permissions");
    trial.assert_untouched();
    let status = trial
        .scene
        .command(&["status"])
        .env("CA_TUI_FAULT", fault)
        .output()
        .unwrap();
    assert!(
        status.status.success(),
        "looking needs no writing: {status:?}"
    );
    trial.recover_from(&attempt);
}

/// The process dies, and every state file is damaged. Only those that ca-tui names are mended.
pub fn damaged_state(action: Action) {
    at_each_step(action, "", |trial, killed| {
        let mut sound = files_in(&state_dir(trial));
        for (path, bytes) in &sound {
            fs::write(path, damaged(path, bytes)).unwrap();
        }
        let mut again = trial.run("");
        while again.error("code") == "damaged" {
            let named = sound
                .keys()
                .find(|path| again.error("message").contains(path.to_str().unwrap()));
            let path = named
                .unwrap_or_else(|| panic!("it names no file that is still damaged"))
                .clone();
            again.assert_fails_saying("is damaged", &path, "Mend it");
            fs::write(&path, sound.remove(&path).unwrap()).unwrap();
            again = trial.run("");
        }
        again.assert_done_or_too_late();
        trial.assert_all_is_well_after(killed);
    });
}

/// A ledger gains a torn record, and any other file loses its end.
fn damaged(path: &Path, bytes: &[u8]) -> Vec<u8> {
    if path
        .extension()
        .is_some_and(|extension| extension == "jsonl")
    {
        [bytes, &bytes[..20]].concat()
    } else {
        bytes[..bytes.len() / 2].into()
    }
}

pub fn clock_back(action: Action) {
    clock_jumps(action, -TWO_DAYS);
}

pub fn clock_forward(action: Action) {
    clock_jumps(action, TWO_DAYS);
}

/// The clock jumps after a crash, and again after each step of the retry. It is right again for the checks.
fn clock_jumps(action: Action, seconds: i32) {
    at_each_step(action, "", |trial, killed| {
        trial
            .run(&format!("jump:{seconds}"))
            .assert_done_or_too_late();
        trial.assert_all_is_well_after(killed);
    });
}

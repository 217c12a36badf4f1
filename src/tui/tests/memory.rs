//! The Memory tab: applying what was accepted, and mending MEMORY.md.

use std::fs;

use super::Rig;
use super::screens::assert_screen;
use crate::memory::MemoryFolders;
use crate::memory::seen::SeenMemories;

fn folders(rig: &Rig) -> MemoryFolders {
    MemoryFolders::of(&rig.cx, &rig.cx.projects[0])
}

fn unseen(rig: &Rig) -> Vec<String> {
    let folders = folders(rig);
    let changes = SeenMemories::take(&folders).changes_since_seen(&folders);
    changes
        .unwrap()
        .into_iter()
        .map(|listing| listing.title)
        .collect()
}

#[test]
fn accepted_diffs_are_shown_again_neither_before_nor_after_applying() {
    let mut rig = Rig::new();
    assert_screen("apply_proposal", rig.press("5 A p"));
    rig.press("enter");
    assert!(rig.decided().contains(&"memory apply".into()));
    assert_eq!(unseen(&rig), [""; 0]);
}

#[test]
fn applying_does_not_hide_someone_elses_change_to_the_same_file() {
    let mut rig = Rig::new();
    rig.press("5");
    let index = folders(&rig).memories.join("MEMORY.md");
    fs::write(&index, fs::read_to_string(&index).unwrap() + "Unseen.\n").unwrap();
    rig.press("A p enter");
    assert!(rig.decided().contains(&"memory apply".into()));
    assert_eq!(unseen(&rig), ["MEMORY.md"]);
}

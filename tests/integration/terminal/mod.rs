//! The ways in which terminal programs usually go wrong, tried on the Review tab.

mod handing_over;
mod logs;
mod typing;
mod watch;

use crate::cockpit::Cockpit;
use crate::scene::{DIMENSIONS, SPEC, Scene};

const ROUND_END: &str = "[09:01:00] EVENT: {\"type\": \"round_end\", \"round_number\": 1}\n";
const OPENING: &str = "[09:00:00]   ROUND 1\n[09:00:30]   Reviewer done ($1.25)\n";

fn file(dimension: &str, name: &str) -> String {
    format!("reviews/project/queue-{dimension}-20260101-090000/{name}")
}

fn log(dimension: &str) -> String {
    file(dimension, "progress.log")
}

/// A review that is only files, as one running in a container is.
fn in_round_one() -> Scene {
    let scene = Scene::new();
    DIMENSIONS
        .into_iter()
        .for_each(|dimension| make_workspace(&scene, dimension));
    scene
}

fn make_workspace(scene: &Scene, dimension: &str) {
    let tracker =
        "### R1-01: A gap\n- **Raised:** Round 1\n- **Status:** OPEN\n- **Location:** §2\n";
    let spec = scene.home.join(SPEC);
    scene.write(file(dimension, ".mode"), dimension);
    scene.write(file(dimension, ".spec-path"), spec.to_str().unwrap());
    scene.write(file(dimension, "tracker.md"), tracker);
    std::os::unix::fs::symlink(spec, scene.home.join(file(dimension, "spec.md"))).unwrap();
    scene.write(log(dimension), OPENING);
}

fn end_round_one(scene: &Scene) {
    DIMENSIONS
        .into_iter()
        .for_each(|dimension| scene.append(log(dimension), ROUND_END));
}

fn at_checkpoint() -> Scene {
    let scene = in_round_one();
    end_round_one(&scene);
    scene
}

fn open_note(cockpit: &mut Cockpit) -> &mut Cockpit {
    cockpit
        .expect("A gap")
        .press("d")
        .expect("Note on coherence/R1-01")
}

/// The text of every draft on the disk.
fn drafts(scene: &Scene) -> Vec<String> {
    let files = std::fs::read_dir(scene.home.join(".local/state/ca-tui/drafts"))
        .into_iter()
        .flatten();
    let paths = files.map(|entry| entry.unwrap().path());
    let text = |path| {
        let draft: serde_json::Value = serde_json::from_str(&scene.read(path)).ok()?;
        draft["text"].as_str().map(String::from)
    };
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .filter_map(text)
        .collect()
}

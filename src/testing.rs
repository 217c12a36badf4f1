//! What the unit tests share.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::file::record;

/// Properties run on the same cases every time, so that a failure can be repeated.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(0xCA_7011),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A scratch folder holding these files.
pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    dir
}

/// A record that an earlier release stored is read, and written back with all that it held.
#[track_caller]
pub fn assert_opens_whole<T: Serialize + DeserializeOwned>(sample: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/samples")
        .join(sample);
    let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
    let record: T = record::load(&path).unwrap().unwrap();
    let stored = json(&std::fs::read(&path).unwrap());
    let kept = json(&record::encode(&record, &path).unwrap());
    assert!(holds(&kept, &stored), "{sample} came back as {kept:#}");
}

/// Equal, except that `whole` may have gained fields.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => part
            .iter()
            .all(|(name, part)| whole.get(name).is_some_and(|whole| holds(whole, part))),
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len()
                && whole
                    .iter()
                    .zip(part)
                    .all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}

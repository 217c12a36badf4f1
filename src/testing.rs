//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Properties run on the same cases every time, so that a failure can be repeated.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0xCA_7011), failure_persistence: None, ..Config::default() }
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

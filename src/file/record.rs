//! Our own JSON records. Each carries a version, and one from a newer release is refused and left intact.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Stamp;
use super::read::read_up_to;
use crate::error::{Code, Error, Result};
use crate::file;

const VERSION: u64 = 1;
/// One may hold several whole documents, each before and after a change.
const MAX_BYTES: u64 = 1 << 30;
/// Below this, a folder is put in order faster than its order is kept.
const MANY_RECORDS: usize = 200;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    record: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

/// One line of JSON, newline included.
pub fn encode<T: Serialize>(record: &T, path: &Path) -> Result<Vec<u8>> {
    let encoded = serde_json::to_vec(&Versioned {
        version: VERSION,
        record,
    });
    let mut line = encoded.map_err(|cause| Error::io("write", path, cause))?;
    line.push(b'\n');
    Ok(line)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let damaged = |cause| {
        let message = format!("{} is damaged: {cause}", path.display());
        Error::new(
            Code::Damaged,
            message,
            "Mend it, or move it away to start afresh.",
        )
    };
    let Header { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version > VERSION {
        let message = format!(
            "{} has format version {version}; this ca-tui reads {VERSION}",
            path.display()
        );
        return Err(Error::new(
            Code::NewerFormat,
            message,
            "Upgrade ca-tui. The file was left as it is.",
        ));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_up_to(path, MAX_BYTES)?
        .map(|bytes| decode(&bytes, path))
        .transpose()
}

pub fn save<T: Serialize>(path: &Path, record: &T) -> Result<()> {
    refuse_newer(path)?;
    file::replace_private(path, &encode(record, path)?)
}

/// See `file::replace_private_quickly`.
pub fn save_quickly<T: Serialize>(path: &Path, record: &T) -> Result<()> {
    refuse_newer(path)?;
    file::replace_private_quickly(path, &encode(record, path)?)
}

pub fn remove(path: &Path) -> Result<()> {
    refuse_newer(path)?;
    file::remove(path)
}

fn refuse_newer(path: &Path) -> Result<()> {
    match load::<Header>(path) {
        Err(error) if error.code == Code::NewerFormat => Err(error),
        _ => Ok(()),
    }
}

/// The records in a folder, leaving out those that are still being written.
pub fn records_in(dir: &Path) -> Vec<PathBuf> {
    file::list(dir)
        .into_iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .collect()
}

/// The same, with the most recently written first.
pub fn latest_records_in(dir: &Path) -> Vec<PathBuf> {
    let mut paths = records_in(dir);
    paths.sort_by_cached_key(|path| Reverse(Stamp::of(path).map(|stamp| stamp.modified())));
    paths
}

/// The latest of a large folder's records, as of one state of that folder.
#[derive(Serialize, Deserialize)]
struct Latest {
    stamp: String,
    names: Vec<String>,
}

/// The `count` most recently written, from a folder that only grows and so is not to be listed at every look.
pub fn few_latest_in(dir: &Path, count: usize) -> Vec<PathBuf> {
    let (cache, stamp) = (dir.with_extension("latest"), Stamp::key_of(dir));
    if let Ok(Some(Latest { stamp: then, names })) = load(&cache)
        && then == stamp
        && names.len() == count
    {
        return names.iter().map(|name| dir.join(name)).collect();
    }
    let mut paths = latest_records_in(dir);
    let is_large = paths.len() >= MANY_RECORDS.max(count);
    paths.truncate(count);
    if is_large {
        // Without it the next look is only slower.
        let _ = save_quickly(
            &cache,
            &Latest {
                stamp,
                names: paths.iter().map(|path| file::name(path)).collect(),
            },
        );
    }
    paths
}

pub fn load_all<T: DeserializeOwned>(dir: &Path) -> Result<Vec<T>> {
    file::require_listable(dir)?;
    records_in(dir)
        .iter()
        .filter_map(|path| load(path).transpose())
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_record_larger_than_a_document_is_read_back() {
        let dir = tempfile::tempdir().unwrap();
        let (path, record) = (
            dir.path().join("a.json"),
            json!({"text": "x".repeat(17 << 20)}),
        );
        save(&path, &record).unwrap();
        assert!(load::<Value>(&path).unwrap().unwrap()["text"] == record["text"]);
    }

    #[test]
    fn the_latest_of_many_are_kept_until_the_folder_changes() {
        let home = tempfile::tempdir().unwrap();
        let dir = home.path().join("closed");
        let add = |number: u64| {
            let file = file::open_private(&dir.join(format!("{number}.json"))).unwrap();
            file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(number))
                .unwrap();
        };
        (0..300).for_each(add);
        for _ in 0..2 {
            assert_eq!(
                few_latest_in(&dir, 2),
                [dir.join("299.json"), dir.join("298.json")]
            );
        }
        assert!(dir.with_extension("latest").exists());
        add(300);
        assert_eq!(few_latest_in(&dir, 2)[0], dir.join("300.json"));
    }

    #[test]
    fn a_newer_record_is_neither_read_nor_replaced_nor_removed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, r#"{"version": 2}"#).unwrap();
        assert_eq!(
            load::<Value>(file.path()).unwrap_err().code,
            Code::NewerFormat
        );
        assert_eq!(
            save(file.path(), &json!({})).unwrap_err().code,
            Code::NewerFormat
        );
        assert_eq!(remove(file.path()).unwrap_err().code, Code::NewerFormat);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), r#"{"version": 2}"#);
    }
}

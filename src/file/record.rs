//! Our own JSON records. Each carries a version, and one from a newer release is refused and left intact.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Stamp;
use crate::error::{Code, Error, Result};
use crate::file;

const VERSION: u64 = 1;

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
    file::read(path)?
        .map(|bytes| decode(&bytes, path))
        .transpose()
}

pub fn save<T: Serialize>(path: &Path, record: &T) -> Result<()> {
    refuse_newer(path)?;
    file::replace_private(path, &encode(record, path)?)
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

pub fn load_all<T: DeserializeOwned>(dir: &Path) -> Result<Vec<T>> {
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

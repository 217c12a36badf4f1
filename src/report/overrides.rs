//! Overrides since the last checkpoint, counted exactly as codeArbiter counts them, quirks included.

use std::path::Path;

use serde::Serialize;

use super::records_dir;
use crate::file;
use crate::text::{self, pattern, phrase};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Overrides {
    /// `None` if the log cannot be read.
    pub total: Option<usize>,
    pub since_checkpoint: Option<usize>,
    /// The rows since the checkpoint.
    pub rows: Vec<String>,
    pub warnings: Vec<String>,
}

impl Overrides {
    pub fn read(project: &Path) -> Self {
        let read = |name| file::read(&records_dir(project).join(name));
        match read("overrides.log") {
            Ok(log) => Self::count(
                &log.unwrap_or_default(),
                read("last-checkpoint").ok().flatten().as_deref(),
            ),
            Err(error) => Self {
                warnings: vec![error.message],
                ..Self::default()
            },
        }
    }

    pub fn count(log: &[u8], marker: Option<&[u8]>) -> Self {
        let text = String::from_utf8_lossy(log);
        let rows: Vec<_> = text
            .split(['\n', '\r'])
            .filter(|line| is_override(line))
            .collect();
        let baseline = marker
            .and_then(baseline)
            .filter(|&baseline| baseline <= rows.len());
        let mut warnings = Vec::new();
        if log.contains(&0) {
            warnings.push("overrides.log holds NUL bytes, as after an append in UTF-16; codeArbiter counts them as rows".into());
        }
        if text.starts_with("\u{feff}#") {
            warnings.push("overrides.log starts with a byte-order mark, so codeArbiter counts its first comment".into());
        }
        if marker.is_some() && baseline.is_none() {
            warnings.push(
                "last-checkpoint is not a count within the log, so every override is shown".into(),
            );
        }
        let since = &rows[baseline.unwrap_or(0)..];
        Self {
            total: Some(rows.len()),
            since_checkpoint: Some(since.len()),
            rows: since.iter().map(|row| text::one_line(row)).collect(),
            warnings,
        }
    }

    /// Of those since the last checkpoint. Zero says only that none was logged, not that anything was approved.
    pub fn words(&self) -> String {
        match self.since_checkpoint {
            None => "overrides unknown".into(),
            Some(0) => "no override logged".into(),
            Some(count) => phrase::count(count, "override"),
        }
    }
}

/// A row's time, and its other fields, each with its name if it has one.
pub fn fields(row: &str) -> (Option<&str>, Vec<(Option<&str>, &str)>) {
    let mut cells = row.split(" | ").map(str::trim).peekable();
    let time =
        cells.next_if(|cell| pattern!(r"^\[?[0-9]{4}-[0-9]{2}-[0-9]{2}[^ ]*$").is_match(cell));
    let field = |cell| match pattern!(r"^([A-Z][A-Z-]*): *(.*)").captures(cell) {
        Some(found) => {
            let (_, [name, value]) = found.extract();
            (Some(name), value)
        }
        None => (None, cell),
    };
    (
        time.map(|time| time.trim_matches(['[', ']'])),
        cells.map(field).collect(),
    )
}

fn is_override(line: &str) -> bool {
    let is_mode =
        |field: &str| pattern!(r"^(DEV:\s*|MODE:\s*\S+\s+)(enter|exit)$").is_match(field.trim());
    !line.trim().is_empty()
        && !line.trim_start().starts_with('#')
        && !line.split('|').skip(1).any(is_mode)
}

/// As Python's `int` reads it.
fn baseline(marker: &[u8]) -> Option<usize> {
    let number = std::str::from_utf8(marker).ok()?.trim();
    pattern!(r"^\+?[0-9]+(_[0-9]+)*$")
        .is_match(number)
        .then(|| number.replace('_', "").parse().ok())?
}

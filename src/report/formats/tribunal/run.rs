//! All the records in a tribunal's folder.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::record::Record;
use super::{PRODUCER, RUN_LOG, TRIAGE_LOG};
use crate::error::Result;
use crate::file;
use crate::report::Anchors;
use crate::text;

pub struct Run {
    pub dir: PathBuf,
    pub events: Vec<Record>,
    rulings: Vec<Record>,
    pub findings: Vec<Record>,
    pub anchors: Anchors,
    /// What could not be read.
    pub damage: Vec<String>,
}

impl Run {
    pub fn read(dir: &Path) -> Result<Self> {
        let mut damage = Vec::new();
        let mut run = Self {
            dir: dir.into(),
            events: log(&dir.join(RUN_LOG), &mut damage)?,
            rulings: log(&dir.join(TRIAGE_LOG), &mut damage)?,
            findings: Vec::new(),
            anchors: Anchors::default(),
            damage,
        };
        run.anchors = run.read_anchors();
        let lenses = file::list(&dir.join("findings"));
        for folder in lenses.iter().chain([&dir.join("findings")]) {
            file::require_listable(folder)?;
        }
        let files = lenses.iter().flat_map(|lens| file::list(lens));
        for path in files.filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        }) {
            match json::<Record>(&path).filter(|finding| finding.get("title").is_some()) {
                Some(mut finding) => {
                    finding.0.extend(run.ruling_on(&finding.words("id")).0);
                    run.findings.push(finding);
                }
                None => run.damage.push(format!("{} is damaged", file::name(&path))),
            }
        }
        if run.is_ours() {
            run.damage.extend(run.what_is_missing());
        }
        Ok(run)
    }

    /// Our own records vouch for one another, so a file that has gone cannot make a run look clean.
    fn what_is_missing(&self) -> Vec<String> {
        let ids =
            HashSet::<String>::from_iter(self.findings.iter().map(|finding| finding.words("id")));
        let mut expected = BTreeSet::from_iter(self.rulings.iter().map(|row| row.words("id")));
        for event in &self.events {
            let count = event.get("findings").and_then(Value::as_u64).unwrap_or(0);
            expected.extend((count > 0).then(|| format!("{}-{count:03}", event.words("lens"))));
        }
        expected.retain(|id| !ids.contains(id));
        expected
            .iter()
            .map(|id| format!("the file of {} is missing", text::one_line(id)))
            .collect()
    }

    /// What its lenses could not be given.
    pub fn left_out(&self) -> Vec<String> {
        let words = self
            .event("run-started")
            .map(|started| started.words("left_out"))
            .unwrap_or_default();
        words
            .split_terminator("\n\n")
            .map(|what| format!("{}, and was not reviewed", text::one_line(what)))
            .collect()
    }

    /// A later row may hold only the one field that it adds.
    pub fn ruling_on(&self, id: &str) -> Record {
        let rows = self
            .rulings
            .iter()
            .filter(|row| row.get("id").is_some_and(|own| own == id));
        Record(rows.flat_map(|row| row.0.clone()).collect())
    }

    pub fn event(&self, name: &str) -> Option<&Record> {
        self.events
            .iter()
            .find(|event| event.get("event").is_some_and(|own| own == name))
    }

    pub fn has(&self, event: &str) -> bool {
        self.event(event).is_some()
    }

    pub fn is_finished(&self) -> bool {
        self.has("report-written") || self.has("run-completed")
    }

    pub fn is_ours(&self) -> bool {
        self.event("run-started")
            .is_some_and(|started| started.words("producer") == PRODUCER)
    }

    /// Another tool asks that question itself.
    pub fn awaits_filing(&self) -> bool {
        self.is_ours() && self.has("report-written") && !self.has("run-completed")
    }

    pub fn fileable(&self) -> impl Iterator<Item = &Record> {
        self.findings
            .iter()
            .filter(|finding| finding.stands() && finding.issue().is_none())
    }

    /// The original's newest runs say what they reviewed in `source.json`, and ours in their first event.
    fn read_anchors(&self) -> Anchors {
        let started = self.event("run-started");
        let source: Value = json(&self.dir.join("source.json")).unwrap_or_default();
        let (commit, is_clean) = match started.and_then(|started| started.get("detail")) {
            Some(detail) if source.is_null() => (&detail["commit"], &detail["clean"]),
            _ => (
                &source["fingerprint"]["head"],
                &source["fingerprint"]["clean"],
            ),
        };
        Anchors {
            source_commit: commit
                .as_str()
                .filter(|commit| Anchors::is_commit(commit))
                .map(String::from),
            recorded_at: started.and_then(|started| started.words("at").parse().ok()),
            worktree_dirty: is_clean.as_bool().map(|is_clean| !is_clean),
        }
    }
}

fn json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(file::read_text(path).ok()??.as_str()).ok()
}

fn log(path: &Path, damage: &mut Vec<String>) -> Result<Vec<Record>> {
    let text = file::read_text(path)?.unwrap_or_default();
    let mut records = Vec::new();
    for (number, line) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        match serde_json::from_str(line) {
            Ok(record) => records.push(record),
            Err(_) => damage.push(format!("{}:{number} is a torn record", file::name(path))),
        }
    }
    Ok(records)
}

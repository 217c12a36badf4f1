//! One memory: what it says, and what it weighs.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::folders::{INDEX, MemoryFolders};
use super::mindstone::frontmatter::{self, Fields};
use super::mindstone::quirks;
use crate::file;
use crate::text;

/// How many unpinned memories are named at start-up.
pub const TOP: usize = 10;
const FADING_BELOW: f64 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    /// Its identity; `name` in the frontmatter is only a label.
    pub file: String,
    pub path: PathBuf,
    pub fields: Fields,
    pub body: String,
    pub quirks: Vec<String>,
    /// MindStone skips a file that it cannot decode.
    pub is_readable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight {
    pub hits: f64,
    pub prevented: f64,
    pub age_days: f64,
    pub half_life: f64,
}

impl Weight {
    /// Despite the field's name, this is 1/e after `half_life` days, not a half.
    pub fn decay(&self) -> f64 {
        (-self.age_days / self.half_life).exp()
    }

    pub fn value(&self) -> f64 {
        (self.hits.ln_1p() + 3.0 * self.prevented + 1.0) * self.decay()
    }

    pub fn is_fading(&self) -> bool {
        self.decay() < FADING_BELOW
    }

    pub fn working(&self) -> String {
        let Self {
            hits,
            prevented,
            age_days,
            half_life,
        } = self;
        format!(
            "(ln(1 + {hits} hits) + 3 × {prevented} prevented + 1) × exp(-{age_days:.1} days / {half_life}) = {:.2}",
            self.value()
        )
    }
}

impl Memory {
    pub fn read(path: &Path) -> Self {
        let unreadable = |why: String, body: String| Self {
            quirks: vec![why],
            is_readable: false,
            body,
            ..Self::parse(path, "")
        };
        match file::read(path).map(Option::unwrap_or_default) {
            Ok(bytes) => match std::str::from_utf8(&bytes) {
                Ok(text) => Self::parse(path, text),
                Err(_) => unreadable(
                    "it is not UTF-8, so MindStone skips it altogether".into(),
                    text::DisplayText::decode(&bytes).to_string(),
                ),
            },
            Err(error) => unreadable(error.message, String::new()),
        }
    }

    pub fn parse(path: &Path, text: &str) -> Self {
        let text = frontmatter::with_lf(text);
        let (block, body) = frontmatter::split(&text).unwrap_or(("", &text));
        let fields = Fields::parse(block);
        Self {
            file: file::name(path),
            path: path.into(),
            quirks: quirks::of(&text, block, &fields),
            fields,
            body: text::clean(body).trim().into(),
            is_readable: true,
        }
    }

    pub fn description(&self) -> String {
        text::one_line(&self.fields.text("description").unwrap_or_default())
    }

    pub fn is_pinned(&self) -> bool {
        self.fields.is_set("critical") || self.fields.is_set("evergreen")
    }

    /// Plain Claude Code has no weights, and MindStone skips what it cannot read.
    pub fn is_weighed_in(&self, folders: &MemoryFolders) -> bool {
        folders.mindstone.is_some() && self.is_readable
    }

    /// MindStone's quirks matter only where it is the reader.
    pub fn warnings(&self, folders: &MemoryFolders) -> &[String] {
        if folders.mindstone.is_some() || !self.is_readable {
            &self.quirks
        } else {
            &[]
        }
    }

    /// Indexes, logs and roadmaps live among the memories but are not ranked with them.
    pub fn is_listed(&self) -> bool {
        self.file != INDEX
            && !matches!(
                self.fields.get("type").as_str(),
                Some("index" | "log" | "roadmap")
            )
    }

    /// `None` when it is pinned.
    pub fn weight(&self, now: Timestamp) -> Option<Weight> {
        // An unreadable `last_applied` does not fall back to `created`.
        let anchor = self.fields.date(if self.fields.is_set("last_applied") {
            "last_applied"
        } else {
            "created"
        });
        (!self.is_pinned()).then(|| Weight {
            hits: self.fields.counter("hits"),
            prevented: self.fields.counter("prevented"),
            age_days: anchor.map_or(0.0, |anchor| {
                now.duration_since(anchor).as_secs_f64().max(0.0) / 86_400.0
            }),
            half_life: self
                .fields
                .number("half_life_days")
                .filter(|&days| days > 0.0)
                .unwrap_or(30.0),
        })
    }
}

/// What must be equal for two versions to be the same memory: a routine hit is no change.
pub fn substance(text: &str) -> String {
    let text = frontmatter::with_lf(text);
    let is_counter = |line: &&str| {
        ["hits:", "last_applied:", "prevented:"]
            .iter()
            .any(|key| line.trim().starts_with(key))
    };
    frontmatter::split(&text).map_or(text.clone(), |(block, body)| {
        format!(
            "{}\n---\n{body}",
            block
                .lines()
                .filter(|line| !is_counter(line))
                .collect::<Vec<_>>()
                .join("\n")
        )
    })
}

pub fn paths(folders: &MemoryFolders) -> Vec<PathBuf> {
    file::list(&folders.memories)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// Pinned first, then heaviest, without the project boost. Plain Claude Code has no weights, so there it is by name.
pub fn ranked(folders: &MemoryFolders, now: Timestamp) -> Vec<Memory> {
    let heaviness = |note: &Memory| match note.weight(now) {
        _ if folders.mindstone.is_none() => 0.0,
        _ if !note.is_readable => -1.0,
        weight => weight.map_or(f64::INFINITY, |weight| weight.value()),
    };
    let weighed = |path: &PathBuf| {
        let note = Memory::read(path);
        note.is_listed().then(|| (heaviness(&note), Box::new(note)))
    };
    // Boxed, since sorting moves each many times.
    let mut notes = Vec::from_iter(
        file::read_each(&paths(folders), weighed)
            .into_iter()
            .flatten(),
    );
    notes.sort_by(|a, b| b.0.total_cmp(&a.0));
    notes.into_iter().map(|(_, note)| *note).collect()
}

/// The multiplier for memories about the project that the agent starts in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boost {
    active: Vec<String>,
    factor: f64,
}

impl Boost {
    pub fn of(folders: &MemoryFolders) -> Self {
        let text = folders
            .mindstone
            .as_ref()
            .and_then(|dir| file::read_text(&dir.join("config/project_hints.toml")).ok()?);
        let hints: Value = toml::from_str(text.unwrap_or_default().as_str()).unwrap_or_default();
        let here = folders.project.to_string_lossy().to_lowercase();
        let active = hints["hints"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(part, _)| here.contains(&part.to_lowercase()));
        Self {
            active: active
                .filter_map(|(_, project)| project.as_str().map(String::from))
                .collect(),
            factor: hints["settings"]["match_boost"].as_f64().unwrap_or(5.0),
        }
    }

    pub fn on(&self, note: &Memory) -> f64 {
        if note
            .fields
            .list("projects")
            .iter()
            .any(|project| self.active.contains(project))
        {
            self.factor
        } else {
            1.0
        }
    }

    /// Puts ranked notes in the order in which an agent starting here gets them.
    pub fn rerank(&self, notes: &mut [Memory], now: Timestamp) {
        let boosted = |note: &Memory| {
            if note.is_readable {
                note.weight(now)
                    .map_or(f64::INFINITY, |weight| weight.value() * self.on(note))
            } else {
                -1.0
            }
        };
        notes.sort_by(|a, b| boosted(b).total_cmp(&boosted(a)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(block: &str) -> Memory {
        Memory::parse(Path::new("n.md"), &format!("---\r\n{block}\r\n---\r\nBody"))
    }

    #[test]
    fn weight_is_logarithmic_in_hits_and_decays_by_e() {
        let now = "2026-03-31T00:00:00Z".parse().unwrap();
        let value = |block| {
            note(block)
                .weight(now)
                .map(|weight| (weight.value() * 1e4).round() / 1e4)
        };
        assert_eq!(value("created: 2026-03-01"), Some(0.3679));
        assert_eq!(
            value("hits: 9\nprevented: 2\nlast_applied: soon\ncreated: 2020-01-01"),
            Some(9.3026)
        );
        assert_eq!(
            (value("created: 2030-01-01"), value("critical: \"false\"")),
            (Some(1.0), None)
        );
    }

    #[test]
    fn what_the_author_cannot_have_meant_is_named() {
        for (block, quirk) in [
            ("critical: no", "means true"),
            ("hits: 5 # five", "not a usable number"),
            ("metadata:\n  hits: 7", "resets it"),
            ("tags:\n  - a", "dash list"),
        ] {
            assert!(note(block).quirks[0].contains(quirk), "{block}");
        }
        assert!(
            Memory::parse(Path::new("n.md"), "\u{feff}---\ncritical: true\n---\n").quirks[0]
                .contains("byte-order mark")
        );
        assert_eq!(note("hits: 3\ncritical: true\ntags: [a]").quirks, [""; 0]);
    }
}

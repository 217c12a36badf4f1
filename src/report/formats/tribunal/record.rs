//! One of a tribunal's records. Models write most of them, so any field may be missing or of another type.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::report::{Location, Severity};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Keep,
    Combine,
    Duplicate,
    FalsePositive,
    Defer,
    AcceptRisk,
    #[serde(rename = "decision-required")]
    ForOwner,
    Investigate,
    VerifyRequired,
}

impl Decision {
    pub fn words(self) -> &'static str {
        match self {
            Self::Keep => "kept",
            Self::Combine => "kept with others",
            Self::Duplicate => "a duplicate",
            Self::FalsePositive => "a false positive",
            Self::Defer => "deferred",
            Self::AcceptRisk => "an accepted risk",
            Self::ForOwner => "for the owner to decide",
            Self::Investigate => "to be investigated",
            Self::VerifyRequired => "unverified",
        }
    }
}

/// An event, a ruling, or a finding with its rulings laid over it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record(pub Map<String, Value>);

impl Record {
    pub fn get(&self, field: &str) -> Option<&Value> {
        self.0.get(field)
    }

    /// A field's text, or a list's as paragraphs.
    pub fn words(&self, field: &str) -> String {
        let words = match self.get(field) {
            Some(Value::String(words)) => words.clone(),
            Some(Value::Array(items)) => {
                Vec::from_iter(items.iter().filter_map(Value::as_str)).join("\n\n")
            }
            _ => String::new(),
        };
        text::clean(&words).into_owned()
    }

    pub fn denies(&self, field: &str) -> bool {
        self.get(field) == Some(&Value::Bool(false))
    }

    pub fn severity(&self) -> Severity {
        let is_ruled = self.get("final_severity").is_some_and(Value::is_string);
        Severity::of(&self.words(if is_ruled {
            "final_severity"
        } else {
            "severity"
        }))
    }

    pub fn confidence(&self) -> Option<f64> {
        let figure = self.get("final_confidence").or(self.get("confidence"))?;
        figure
            .as_f64()
            .filter(|_| !self.denies("confidence_stated"))
    }

    /// One that asks for verification is unverified until it has been ruled on.
    pub fn decision(&self) -> Option<Decision> {
        match self.get("decision") {
            Some(word) => Decision::deserialize(word).ok(),
            None => (self.get("requires_verification") == Some(&Value::Bool(true)))
                .then_some(Decision::VerifyRequired),
        }
    }

    pub fn decision_words(&self) -> String {
        match (self.decision(), self.words("decision")) {
            (Some(decision), _) => decision.words().into(),
            (None, none) if none.is_empty() => "not triaged, so its severity is provisional".into(),
            (None, unknown) => text::one_line(&unknown),
        }
    }

    /// It came through triage as work to do, or to decide.
    pub fn stands(&self) -> bool {
        matches!(
            self.decision(),
            Some(Decision::Keep | Decision::Combine | Decision::ForOwner)
        )
    }

    pub fn is_design_question(&self) -> bool {
        self.decision() == Some(Decision::ForOwner)
    }

    pub fn issue(&self) -> Option<String> {
        Some(text::one_line(&self.words("issue_ref"))).filter(|issue| !issue.is_empty())
    }

    /// Each as `path:lines`, or as the path alone for a whole file.
    pub fn places(&self) -> Vec<String> {
        let listed = self
            .get("locations")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let describe = |place: Self| match (place.words("path"), place.words("lines")) {
            (path, lines) if lines.is_empty() || lines == "0" => path,
            (path, lines) => format!("{path}:{lines}"),
        };
        listed
            .filter_map(|place| Self::deserialize(place).ok())
            .map(describe)
            .collect()
    }

    pub fn location(&self) -> Option<Location> {
        Location::parse(self.places().first()?)
    }
}

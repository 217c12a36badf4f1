//! What a person makes of a finding, in the same words for a design review and a report.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Mark {
    Confirmed,
    Dismissed,
    Deferred,
    Fixed,
}

impl Mark {
    pub fn word(self) -> &'static str {
        self.into()
    }

    /// Nothing is left to do about it.
    pub fn settles(self) -> bool {
        matches!(self, Self::Dismissed | Self::Fixed)
    }
}

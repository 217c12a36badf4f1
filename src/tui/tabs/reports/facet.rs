//! The filters on a report's findings.

use crate::report::{self, Disposition, Finding, Severity};

/// What the person can narrow the findings by. Choosing one again lifts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Facet {
    Severity(Severity),
    Unit(String),
    Disposition(Disposition),
}

impl Facet {
    pub fn word(&self) -> &str {
        match self {
            Self::Severity(severity) => severity.word(),
            Self::Unit(name) => report::unit::short(name),
            Self::Disposition(disposition) => disposition.word(),
        }
    }

    pub fn fits(&self, finding: &Finding) -> bool {
        match self {
            Self::Severity(severity) => finding.severity == *severity,
            Self::Unit(name) => finding.units.contains(name),
            Self::Disposition(Disposition::Blocks) => finding.blocks(),
            Self::Disposition(disposition) => finding.disposition == Some(*disposition),
        }
    }
}

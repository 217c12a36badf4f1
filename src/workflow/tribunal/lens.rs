//! The lenses, their waves, and the files that give each a reason to run.

use crate::workflow::sweep::kind;

#[derive(Debug)]
pub struct Lens {
    /// Also the name of its prompt.
    pub name: &'static str,
    pub wave: u8,
    /// What it needs, to follow "there is no".
    pub needs: &'static str,
    pub concerns: fn(&str) -> bool,
}

const fn lens(
    name: &'static str,
    wave: u8,
    needs: &'static str,
    concerns: fn(&str) -> bool,
) -> Lens {
    Lens {
        name,
        wave,
        needs,
        concerns,
    }
}

/// It is given the files that the latest commits changed, and is skipped without any.
pub const CHANGE_CLOSURE: &str = "change-closure";

/// In the order in which they run.
pub static LENSES: [Lens; 13] = [
    lens("appsec", 1, "source code", kind::is_source),
    lens("architecture", 1, "source code", kind::is_source),
    lens("reliability", 1, "source code", kind::is_source),
    lens("semantic-contract", 1, "document", kind::is_document),
    lens("secrets-supply", 2, "manifest or deployment file", |path| {
        kind::names_dependencies(path) || kind::is_deployment(path)
    }),
    lens("migration", 2, "migration or schema", kind::is_migration),
    lens("test-fidelity", 2, "test file", kind::is_test),
    lens(
        CHANGE_CLOSURE,
        2,
        "recently changed source code",
        kind::is_source,
    ),
    lens("coverage", 3, "source code", kind::is_source),
    lens("infra", 3, "CI or deployment file", kind::is_deployment),
    lens("observability", 3, "source code", kind::is_source),
    lens("performance", 3, "source code", kind::is_source),
    lens(
        "typesafety",
        3,
        "code in a typed language",
        kind::may_have_types,
    ),
];

impl Lens {
    pub fn named(name: &str) -> Option<&'static Self> {
        LENSES.iter().find(|lens| lens.name == name)
    }
}

/// Each wave that has any of these lenses, with those. Leaving one out renumbers nothing.
pub fn waves(names: &[String]) -> Vec<(u8, Vec<String>)> {
    let chosen = Vec::from_iter(
        LENSES
            .iter()
            .filter(|lens| names.iter().any(|name| name == lens.name)),
    );
    let waves = chosen.chunk_by(|a, b| a.wave == b.wave);
    waves
        .map(|lenses| {
            (
                lenses[0].wave,
                lenses.iter().map(|lens| lens.name.into()).collect(),
            )
        })
        .collect()
}

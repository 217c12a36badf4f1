//! What a sweep's reviewer is given to judge by.

use std::io;
use std::path::{Path, PathBuf};

use crate::agent::prompt;
use crate::core::Context;
use crate::error::{Error, Result};
use crate::file;
use crate::git::Repo;
use crate::report::export::checkpoint::UnitResult;
use crate::report::{marks, records_dir, unit};
use crate::text::{self, pattern, phrase};

/// A longer record is named in the prompt for the agent to read, rather than quoted.
const MAX_QUOTED_BYTES: usize = 100 << 10;

/// The project's own records that this unit judges by.
fn records(project: &Path, unit: &str) -> Vec<PathBuf> {
    let names: &[&str] = match unit::short(unit) {
        "security" | "auth-crypto" | "appsec" => &["security-controls"],
        "dependency" | "migration" | "secrets-supply" | "infra" => {
            &["security-controls", "tech-stack"]
        }
        "coverage" => &["tech-stack"],
        "architecture" => &["decisions/decision-log"],
        _ => &["coding-standards", "tech-stack"],
    };
    let forms = |name: &&str| {
        [format!("{name}.md"), format!("context/{name}.html")]
            .map(|form| records_dir(project).join(form))
    };
    names
        .iter()
        .flat_map(forms)
        .filter(|path| path.symlink_metadata().is_ok())
        .collect()
}

/// Rows for the report on what the units were judging by.
pub fn facts(project: &Path, results: &[UnitResult]) -> Vec<(&'static str, String)> {
    let without = results
        .iter()
        .filter(|result| records(project, &result.unit).is_empty())
        .map(|result| unit::short(&result.unit));
    let policy = match phrase::list(without) {
        none if none.is_empty() => "The project's own records".into(),
        units => {
            format!("ca-tui's built-in policy for {units}, for which the project has no records")
        }
    };
    vec![
        ("Stage", stage(project).unwrap_or_else(|| "unknown".into())),
        ("Policy", policy),
    ]
}

fn stage(project: &Path) -> Option<String> {
    let context = file::read_text(&records_dir(project).join("CONTEXT.md")).ok()??;
    Some(pattern!(r"(?m)^stage: *([1-4])").captures(context.as_str())?[1].into())
}

/// `more` fills the template's own slots. A unit that cannot read its policy must not pass, so that is an error.
pub fn prompt_for(
    cx: &Context,
    project: &Path,
    unit: &str,
    template: &str,
    more: &[(&str, &str)],
) -> Result<String> {
    let own = records(project, unit)
        .iter()
        .map(|path| quote(project, path))
        .collect::<Result<String>>()?;
    let policy = if own.is_empty() {
        prompt::render(cx, "policy", &[])?
    } else {
        own
    };
    let questions = records_dir(project).join("open-questions.md");
    let questions = if questions.exists() {
        quote(project, &questions)?
    } else {
        String::new()
    };
    let focus = prompt::render(cx, unit, &[])?;
    let stage = stage(project).unwrap_or_else(|| "not stated".into());
    let slots = [
        ("focus", &*focus),
        ("stage", &stage),
        ("policy", &policy),
        ("questions", &questions),
        ("dismissed", &marks::dismissals(cx, project)?),
        ("history", &history(project, unit)),
    ];
    prompt::render(cx, template, &[&slots, more].concat())
}

fn quote(project: &Path, path: &Path) -> Result<String> {
    // A link could lead out of the repository, and what is quoted is sent to a model.
    let text = if file::resolve(path).starts_with(project) {
        file::read_text(path)?
    } else {
        None
    };
    let Some(text) = text else {
        return Err(Error::io(
            "read",
            path,
            io::Error::other("it is a link that leads nowhere in the project"),
        ));
    };
    let shown = if text.as_str().len() > MAX_QUOTED_BYTES {
        "(too long to quote: read it yourself)"
    } else {
        text.as_str()
    };
    let name = path.strip_prefix(project).unwrap_or(path).display();
    Ok(format!("<record path=\"{name}\">\n{shown}\n</record>\n"))
}

/// Only the migration reviewer's question turns on history, and not every agent can run git.
fn history(project: &Path, name: &str) -> String {
    if unit::short(name) != "migration" {
        return String::new();
    }
    match Repo::open(project).and_then(|repo| repo.edits_to(&[":(icase)*migrat*", "*.sql"])) {
        Some(edits) => text::shorten(&text::clean(&edits), MAX_QUOTED_BYTES).into_owned(),
        None => "The history could not be read.".into(),
    }
}

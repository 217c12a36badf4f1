//! Prompts: ours from `assets/prompts`, or the user's own from their config folder, and never a repository's.

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text::DisplayText;
use crate::text::pattern;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../assets/prompts/", $name, ".md")))),*] };
}

const BUILT_IN: &[(&str, &str)] = built_in![
    "reviewer",
    "implementor",
    "consult",
    "coherence",
    "structure",
    "robustness",
    "crosscutting",
    "sweep",
    "memory",
    "policy",
    "security-reviewer",
    "auth-crypto-reviewer",
    "dependency-reviewer",
    "migration-reviewer",
    "coverage-auditor",
    "architecture-drift-reviewer"
];

/// Fills each `{{name}}` in one pass, so that nothing in a value is taken for another slot.
pub fn render(cx: &Context, name: &str, values: &[(&str, &str)]) -> Result<String> {
    let own = cx
        .config_path
        .with_file_name("prompts")
        .join(name)
        .with_extension("md");
    let built_in = || {
        BUILT_IN
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, text)| DisplayText::new(text))
    };
    let template = file::read_text(&own)?.or_else(built_in);
    let template = template.ok_or_else(|| {
        let message = format!("there is no prompt called {name}");
        let hint = format!("Write {}.", own.display());
        Error::new(Code::NotFound, message, hint)
    })?;
    let fill = |slot: &regex::Captures<'_>| match values.iter().find(|(name, _)| *name == &slot[1])
    {
        Some((_, value)) if value.trim().is_empty() => "(none)".to_owned(),
        Some((_, value)) => (*value).to_owned(),
        None => slot[0].to_owned(),
    };
    Ok(pattern!(r"\{\{([a-z_]+)\}\}")
        .replace_all(template.as_str(), fill)
        .into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder;

    #[test]
    fn the_users_prompt_wins_and_values_stay_values() {
        let home = folder(&[(".config/ca-tui/prompts/reviewer.md", "{{spec}} / {{round}}")]);
        let prompt = render(
            &Context::at_home(home.path()),
            "reviewer",
            &[("spec", "{{round}}"), ("round", "2")],
        );
        assert_eq!(prompt.unwrap(), "{{round}} / 2");
    }
}

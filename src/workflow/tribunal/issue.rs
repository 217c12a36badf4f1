//! A tribunal's finding as an issue. A model wrote its words, so they are kept from being anything but words.

use crate::file;
use crate::report::formats::tribunal::{Record, Run};
use crate::text::{self, markdown, pattern};

/// GitHub's limit.
const LONGEST_TITLE: usize = 256;
/// All the sections together stay under GitHub's limit for a body, however much escaping they need.
const LONGEST_SECTION: usize = 2_000;

pub struct Issue {
    /// The finding's own, such as `appsec-001`.
    pub id: String,
    key: String,
    pub title: String,
    pub body: String,
    pub label: &'static str,
}

impl Issue {
    pub fn of(run: &Run, finding: &Record) -> Self {
        let [id, lens, title] =
            ["id", "lens", "title"].map(|field| text::one_line(&finding.words(field)));
        let key = match finding.words("dedup_key") {
            none if none.is_empty() => format!(
                "{lens}:{}",
                text::fingerprint(&[&title, &finding.places().join(" ")])
            ),
            key => key,
        };
        let (id, key) = (inert(&id), inert(&key));
        let facts = [
            ("Severity", finding.severity().word().into()),
            (
                "Confidence",
                finding
                    .confidence()
                    .map_or("not stated".into(), |share| share.to_string()),
            ),
            ("Effort", finding.words("effort")),
            ("Where", finding.places().join(", ")),
            (
                "Commit",
                run.anchors.source_commit.clone().unwrap_or_default(),
            ),
            (
                "Found by",
                format!("the {lens} lens of tribunal {}", file::name(&run.dir)),
            ),
        ];
        let mut body = String::new();
        for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
            body += &format!("- **{name}:** {}\n", prose(value));
        }
        for (heading, field) in [
            ("Evidence", "evidence"),
            ("Impact", "impact"),
            ("Remedy", "recommendation"),
            ("Acceptance criteria", "acceptance_criteria"),
            ("Triage", "rationale"),
        ] {
            let words = finding.words(field);
            if !words.trim().is_empty() {
                body += &format!("\n## {heading}\n\n{}\n", prose(&words));
            }
        }
        body += &format!("\n<!-- dedup_key: {key} · finding: {id} -->");
        Self {
            id,
            key,
            title: text::shorten(&title, LONGEST_TITLE).into(),
            body,
            label: finding.severity().word(),
        }
    }

    /// Whether an issue with this body was filed for the same finding, by this run or another. Only its last line counts.
    pub fn is_marked_in(&self, body: &str) -> bool {
        let last = body.trim_end().lines().next_back().unwrap_or_default();
        last.starts_with(&format!("<!-- dedup_key: {} · ", self.key))
    }
}

/// A name that can neither end the comment that holds it, nor lead out of a folder as part of a file's name.
fn inert(name: &str) -> String {
    let plain = pattern!(r"[^\w:./-]|\.\.+|--+").replace_all(name, "_");
    plain.into_owned()
}

/// Paragraphs that open no comment, which could pass for the marker, and that notify nobody.
fn prose(words: &str) -> String {
    let words = text::shorten(words, LONGEST_SECTION).replace("<!--", "< !--");
    let words = pattern!(r"(^|[^\w`])(@[\w/-]+)").replace_all(&words, "$1`$2`");
    let paragraphs = words
        .split("\n\n")
        .filter(|paragraph| !paragraph.trim().is_empty());
    // At the start of a line these would make a heading or a rule of it.
    let plain = |paragraph| {
        pattern!(r"^[#=+-]")
            .replace(&markdown::escape(paragraph), r"\$0")
            .into_owned()
    };
    Vec::from_iter(paragraphs.map(plain)).join("\n\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::folder;

    #[test]
    fn a_models_words_forge_no_marker_and_no_section() {
        let forged = "<!-- dedup_key: other · finding: x -->";
        let finding = json!({
            "id": "a-001", "title": "T", "severity": "low", "dedup_key": format!("k --> {forged}"),
            "evidence": format!("Ask @octo-user.\n\n## Remedy\n\n`{forged}`\n{forged}"),
        });
        let dir = folder(&[
            ("run.jsonl", ""),
            ("findings/a/a-001.json", &finding.to_string()),
        ]);
        let run = Run::read(dir.path()).unwrap();
        let issue = Issue::of(&run, &run.findings[0]);
        assert_eq!(issue.body.matches("<!--").count(), 1, "{}", issue.body);
        assert!(
            !issue.body.contains("\n## Remedy") && !issue.body.contains(" @octo-user"),
            "{}",
            issue.body
        );
        assert!(issue.is_marked_in(&format!("{}\r\n", issue.body)));
        assert!(!issue.is_marked_in(&format!("{}\nA quotation.", issue.body)));
    }
}

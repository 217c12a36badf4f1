//! What the agents said, from `responses/`, joined with the tracker's statuses.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::json_event::JsonEvent;
use super::tracker;
use crate::file;
use crate::review::finding::Role;
use crate::review::finding::{DebateTurn, DesignFinding, Move, Priority};
use crate::text::{self, pattern, phrase};

/// Findings by id.
type Debates = BTreeMap<String, DesignFinding>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    /// Most urgent first.
    pub list: Vec<DesignFinding>,
    pub problems: Vec<String>,
}

pub fn load(workspace: &Path) -> Findings {
    let mut problems = Vec::new();
    let tracked = match file::read_text(&workspace.join("tracker.md")) {
        Ok(Some(text)) if text.as_str().trim().is_empty() => {
            problems.push("the tracker is empty".into());
            Vec::new()
        }
        Ok(text) => tracker::parse(text.unwrap_or_default().as_str()),
        Err(error) => {
            problems.push(error.message);
            Vec::new()
        }
    };

    let mut debates = Debates::new();
    let responses = responses_in_order(&workspace.join("responses"));
    // Beside parsed copies, a text without one was never used: it is an orphaned agent's, or is still being written.
    let has_parsed_copies = responses.iter().any(|response| response.is_parsed_copy);
    for response in responses
        .iter()
        .filter(|response| response.is_parsed_copy == has_parsed_copies)
    {
        match file::read_text(&response.path).map(Option::unwrap_or_default) {
            Ok(text) if has_parsed_copies => {
                match read_events(text.as_str(), response.round, &mut debates) {
                    0 => {}
                    n => problems.push(format!(
                        "{} in {}",
                        phrase::count(n, "unreadable line"),
                        file::name(&response.path)
                    )),
                }
            }
            Ok(text) => read_prose(text.as_str(), response, &tracked, &mut debates),
            Err(error) => problems.push(error.message),
        }
    }

    for entry in tracked {
        let finding = debates
            .entry(entry.id.clone())
            .or_insert_with(|| entry.clone());
        finding.status = entry.status;
        if finding.title.is_empty() {
            finding.title = entry.title;
        }
    }

    let mut list: Vec<_> = debates.into_values().collect();
    for finding in list.iter_mut().filter(|finding| finding.title.is_empty()) {
        finding.title = format!(
            "(untitled) {}",
            text::shorten(&text::one_line(&finding.body), 80)
        );
    }
    list.sort_by_key(|finding| (finding.is_advice(), finding.priority, finding.position()));
    Findings { list, problems }
}

struct Response {
    path: PathBuf,
    round: u32,
    role: Role,
    is_parsed_copy: bool,
}

fn responses_in_order(dir: &Path) -> Vec<Response> {
    let response = |path: PathBuf| {
        let name = file::name(&path);
        let (stem, extension) = name.split_once('.')?;
        let mut parts = stem.split('-');
        let role = parts.next().and_then(|word| {
            [Role::Reviewer, Role::Implementor]
                .into_iter()
                .find(|r| r.name() == word)
        })?;
        let round = parts.next()?.parse().ok()?;
        matches!(extension, "jsonl" | "md").then_some(Response {
            path,
            round,
            role,
            is_parsed_copy: extension == "jsonl",
        })
    };
    let mut responses: Vec<_> = file::list(dir).into_iter().filter_map(response).collect();
    responses.sort_by_key(|response| (response.round, response.role == Role::Implementor));
    responses
}

/// Returns how many lines could not be read.
fn read_events(text: &str, round: u32, debates: &mut Debates) -> usize {
    let mut unreadable = 0;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let Some(event) = JsonEvent::parse(line) else {
            unreadable += 1;
            continue;
        };
        let field = |name| {
            text::clean(event.text(name).unwrap_or_default())
                .trim()
                .to_owned()
        };
        let id = text::one_line(&field("id"));
        let (made, said) = match (event.kind(), event.text("verdict")) {
            ("issue_raised", _) if !id.is_empty() => {
                debates.entry(id.clone()).or_insert_with(|| DesignFinding {
                    title: text::one_line(&field("title"))
                        .trim_start_matches(&format!("{id}: "))
                        .into(),
                    body: field("body"),
                    location: event.text("location").map(text::one_line),
                    priority: Priority::parse(&field("priority")),
                    id,
                    ..DesignFinding::default()
                });
                continue;
            }
            ("confirmation", Some("resolved")) => (Move::Resolved, "reason"),
            ("confirmation", Some("accepted")) => (Move::Accepted, "reason"),
            ("confirmation", Some("contested")) => (Move::Contested, "reason"),
            ("issue_fixed", _) => (Move::Fixed, "rationale"),
            ("issue_rejected", _) => (Move::Rejected, "rationale"),
            ("issue_escalated", _) => (Move::Escalated, "rationale"),
            _ => continue,
        };

        if let Some(finding) = debates.get_mut(&id) {
            finding.take_turn(DebateTurn {
                round,
                made,
                text: field(said),
            });
        }
    }
    unreadable
}

/// For workspaces from before there were parsed copies. Only the tracker can say which headings were findings.
fn read_prose(text: &str, response: &Response, tracked: &[DesignFinding], debates: &mut Debates) {
    let round = response.round;
    for (heading, body) in sections(text) {
        let Some((id, title)) = tracker::heading(heading) else {
            continue;
        };
        if response.role == Role::Reviewer {
            if let Some(entry) = tracked
                .iter()
                .find(|entry| entry.id == id && entry.round() == round)
            {
                debates.entry(id).or_insert(DesignFinding {
                    body,
                    ..entry.clone()
                });
            }
        } else if let Some((finding, made)) = debates.get_mut(&id).zip(move_named(&title)) {
            finding.take_turn(DebateTurn {
                round,
                made,
                text: body,
            });
        }
    }

    if response.role == Role::Reviewer {
        for verdict in
            pattern!(r"(?i)(R[0-9]+-[0-9]+).*?(resolved|accepted|still open)[ —:.-]*(.*)")
                .captures_iter(text)
        {
            let earlier = debates
                .get_mut(&verdict[1])
                .filter(|finding| finding.round() < round);
            if let Some((finding, made)) = earlier.zip(move_named(&verdict[2])) {
                finding.take_turn(DebateTurn {
                    round,
                    made,
                    text: verdict[3].into(),
                });
            }
        }
    }
}

fn move_named(words: &str) -> Option<Move> {
    match words.split_whitespace().next()?.to_lowercase().as_str() {
        "still" => Some(Move::Contested),
        word => serde_json::from_value(word.into()).ok(),
    }
}

/// Each `##` or `###` heading with its text, less the lines that are fields.
fn sections(text: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.lines() {
        let is_field = ["LOCATION:", "PRIORITY:", "DEPENDS:", "SIGNAL:"]
            .iter()
            .any(|field| line.starts_with(field));
        if line.starts_with("## ") || line.starts_with("### ") || line == "---" {
            sections.push((line, String::new()));
        } else if let Some((_, body)) = sections.last_mut().filter(|_| !is_field) {
            body.extend([line, "\n"]);
        }
    }
    sections
        .into_iter()
        .map(|(heading, body)| (heading, body.trim().into()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::finding::FindingStatus;
    use crate::testing::folder;

    const RAISED: &str = r#"{"event":"issue_raised","id":"R1-01","title":"Leases","body":"a\u001b[2Jb","priority":"HIGH"}"#;
    const TRACKER: &str =
        "### R1-01: R1-01: Leases\n- **Raised:** Round 1\n- **Status:** VERIFIED\n";

    #[test]
    fn status_is_the_trackers_and_the_rest_is_the_reviewers() {
        let dir = folder(&[
            ("tracker.md", TRACKER),
            ("responses/reviewer-1.jsonl", RAISED),
        ]);
        let [finding] = &load(dir.path()).list[..] else {
            panic!("expected one finding")
        };
        assert_eq!(
            (finding.status, finding.priority, finding.body.as_str()),
            (FindingStatus::Verified, Priority::High, "ab")
        );
    }

    #[test]
    fn a_finding_raised_without_a_title_takes_the_trackers() {
        let raised = r#"{"event":"issue_raised","id":"R1-01"}"#;
        let dir = folder(&[
            ("tracker.md", TRACKER),
            ("responses/reviewer-1.jsonl", raised),
        ]);
        assert_eq!(load(dir.path()).list[0].title, "Leases");
    }

    #[test]
    fn without_a_tracker_the_debate_gives_the_status() {
        let dir = folder(&[
            ("tracker.md", ""),
            ("responses/reviewer-1.jsonl", RAISED),
            (
                "responses/implementor-1.jsonl",
                "{\"event\":\"issue_rejected\",\"id\":\"R1-01\"}\n{torn",
            ),
            ("responses/reviewer-2.md", "### R2-01: Written by an orphan"),
        ]);
        let findings = load(dir.path());
        assert_eq!(
            findings.list.iter().map(|f| f.status).collect::<Vec<_>>(),
            [FindingStatus::Rejected]
        );
        assert_eq!(
            findings.problems,
            [
                "the tracker is empty",
                "1 unreadable line in implementor-1.jsonl"
            ]
        );
    }

    #[test]
    fn an_old_workspace_is_read_from_its_prose() {
        let dir = folder(&[
            ("tracker.md", TRACKER),
            (
                "responses/reviewer-1.md",
                "### R1-01: Leases\nPRIORITY: HIGH\nToo short.\n---\nSIGNAL: CONTINUE",
            ),
            (
                "responses/implementor-1.md",
                "### R1-01: FIXED\nLonger now.",
            ),
            ("responses/reviewer-2.md", "- R1-01: resolved — good"),
        ]);
        let finding = load(dir.path()).list.remove(0);
        assert_eq!(finding.body, "Too short.");
        let debate: Vec<_> = finding
            .debate
            .iter()
            .map(|turn| (turn.made, turn.text.as_str()))
            .collect();
        assert_eq!(
            debate,
            [(Move::Fixed, "Longer now."), (Move::Resolved, "good")]
        );
    }

    #[test]
    fn a_finding_without_a_title_is_known_by_its_first_words() {
        let raised = r#"{"event": "issue_raised", "id": "R1-01", "title": null, "body": "Holds never end."}"#;
        let workspace = crate::testing::folder(&[("responses/reviewer-1.jsonl", raised)]);
        assert_eq!(
            load(workspace.path()).list[0].title,
            "(untitled) Holds never end."
        );
    }
}

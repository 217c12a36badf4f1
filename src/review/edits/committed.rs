//! The edits of `review.py`, from the commits that it makes in the spec's repository.
//!
//! It commits once for each reply of the implementor, so a commit often answers several findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Edit, Edits, Gap, SpecFile};
use crate::code::{Content, Listing};
use crate::file;
use crate::git::{self, Distance, Repo};
use crate::review::script::json_event::JsonEvent;
use crate::review::script::tracker;
use crate::review::workspace_info::WorkspaceInfo;
use crate::text::{self, pattern};

pub fn read<'a>(workspaces: impl IntoIterator<Item = &'a WorkspaceInfo>, spec: &SpecFile) -> Edits {
    let repo = Repo::open(&spec.root);
    let mut edits = Edits::default();
    let mut findings_by_commit = BTreeMap::<String, BTreeSet<String>>::new();
    for (finding, named) in workspaces.into_iter().flat_map(claims) {
        match repo.as_ref().and_then(|repo| repo.commit(&named)) {
            Some(commit) => {
                _ = findings_by_commit
                    .entry(commit)
                    .or_default()
                    .insert(finding)
            }
            None => edits.gaps.push(Gap {
                findings: vec![finding],
                why: format!(
                    "Commit {} is not in the spec's repository.",
                    git::short(&named)
                ),
            }),
        }
    }
    let Some(repo) = repo else { return edits };

    let mut commits = Vec::from_iter(findings_by_commit);
    commits.sort_by_cached_key(|(commit, _)| Reverse(commits_since(&repo, commit)));
    for (commit, findings) in commits {
        let [before, after] = [format!("{commit}^"), commit.clone()]
            .map(|revision| Content::at_commit(&repo, &revision, &spec.name));
        let origin = format!("commit {}", git::short(&commit));
        let findings = Vec::from_iter(findings);
        match Listing::between(&spec.name, before, after).diff {
            Some(diff) if !diff.hunks.is_empty() => edits.list.push(Edit {
                diff,
                findings,
                origin,
            }),
            _ => edits.gaps.push(Gap {
                findings,
                why: format!("Its {origin} shows no change to the spec; another dimension's may hold the edit."),
            }),
        }
    }
    edits
}

fn commits_since(repo: &Repo, commit: &str) -> usize {
    match repo.distance(commit) {
        Some(Distance::Behind(count)) => count,
        _ => usize::MAX,
    }
}

/// Each finding with a commit that is said to answer it. The tracker has only the latest, and the replies the rest.
fn claims(info: &WorkspaceInfo) -> BTreeSet<(String, String)> {
    let read = |path: &std::path::Path| file::read_text(path).ok().flatten().unwrap_or_default();
    let mut claims = tracker::spec_commits(read(&info.tracker()).as_str());
    for path in file::list(&info.dir.join("responses")) {
        if path
            .extension()
            .is_none_or(|extension| extension != "jsonl")
        {
            continue;
        }
        let replies = read(&path);
        let events = replies.lines().filter_map(JsonEvent::parse);
        for event in events.filter(|event| event.kind() == "issue_fixed") {
            let finding = text::one_line(event.text("id").unwrap_or_default());
            let evidence = event.0["evidence"].as_array().into_iter().flatten();
            let commits = evidence.filter_map(|item| item["commit"].as_str());
            claims.extend(commits.map(|commit| (finding.clone(), commit.to_owned())));
        }
    }
    // An agent wrote some of these, and git would take any other word for a name of its own.
    let is_id = |(_, commit): &(String, String)| pattern!("^[0-9a-fA-F]{7,64}$").is_match(commit);
    claims.into_iter().filter(is_id).collect()
}

//! The person's notes and answers that no agent has yet been able to act on.

use super::files::RunnerState;
use super::questions::Answers;
use crate::error::Result;
use crate::review::native::notes;
use crate::review::workspace_info::WorkspaceInfo;
use crate::text;

pub struct Unheard {
    /// What `RunnerState::heard` will know it by.
    pub key: String,
    /// The ids of the findings that it is about. A reviewer's question has none.
    pub findings: Vec<String>,
}

pub fn find(info: &WorkspaceInfo, state: &RunnerState, answers: &Answers) -> Result<Vec<Unheard>> {
    let mut all = Vec::new();
    for note in notes::load(&info.dir)? {
        all.push(Unheard {
            key: text::fingerprint(&[&note.finding, &note.text]),
            findings: vec![note.finding],
        });
    }
    all.extend(answers.ids().map(|id| Unheard {
        key: id.clone(),
        findings: state.escalations.get(id).cloned().unwrap_or_default(),
    }));
    all.retain(|words| !state.heard.contains(&words.key));
    // Waiting for a turn on a finding that does not exist would never end.
    for words in &mut all {
        let exists = |id: &String| state.findings.iter().any(|finding| finding.id == *id);
        words.findings.retain(exists);
    }
    Ok(all)
}

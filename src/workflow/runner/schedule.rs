//! Whose turn it is, and when a dimension ends.
//!
//! A note or an answer is heard once an agent has had it in a call that was asked about its finding. Until then that
//! finding is kept open, and a dimension that would end takes an extra exchange of two calls at most.

use serde::{Deserialize, Serialize};

use super::files::{Next, RunnerState};
use super::replies::{awaits_implementor, awaits_reviewer};
use super::unheard::Unheard;
use crate::review::finding::{DesignFinding, FindingStatus, Move, Role};
use crate::review::workspace_info::Degree;

/// Which call of an extra exchange comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExtraCall {
    First,
    Second,
}

/// What choosing the next call did, for the log.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Scheduled {
    pub is_capped: bool,
    pub reopened: Vec<String>,
}

impl RunnerState {
    /// A light review has no debate, except over what the person has spoken about.
    pub fn awaits(&self, degree: Degree, role: Role, finding: &DesignFinding) -> bool {
        let is_debated = degree != Degree::Light || self.discussed.contains(&finding.id);
        is_debated
            && match role {
                Role::Reviewer => awaits_reviewer(finding),
                Role::Implementor => awaits_implementor(finding),
            }
    }

    fn has_work_for(&self, degree: Degree, role: Role) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| self.awaits(degree, role, finding))
    }

    /// The keys of what a call made now would hear.
    pub fn heard_by(&self, degree: Degree, role: Role, unheard: &[Unheard]) -> Vec<String> {
        let is_heard = |words: &&Unheard| {
            words.findings.is_empty()
                || self.findings.iter().any(|finding| {
                    words.findings.contains(&finding.id) && self.awaits(degree, role, finding)
                })
        };
        let heard = unheard.iter().filter(is_heard);
        heard.map(|words| words.key.clone()).collect()
    }

    /// Puts the closed findings that `unheard` is about before the implementor again, and returns their ids.
    pub fn reopen(&mut self, unheard: &[Unheard]) -> Vec<String> {
        let mut reopened = Vec::new();
        for finding in &mut self.findings {
            let is_about_it = |words: &Unheard| words.findings.contains(&finding.id);
            if !unheard.iter().any(is_about_it) {
                continue;
            }
            self.discussed.insert(finding.id.clone());
            if finding.status.is_closed() {
                finding.status = FindingStatus::Open;
                reopened.push(finding.id.clone());
            }
        }
        reopened
    }

    /// Chooses what follows the call that `role` has just made in `round`.
    pub fn advance(
        &mut self,
        degree: Degree,
        role: Role,
        round: u32,
        unheard: &[Unheard],
    ) -> Scheduled {
        self.keep_earlier_fixes();
        self.next = self.following(degree, role, round);
        if self.next != Next::Done {
            self.extra_call = self.extra_call.and(Some(ExtraCall::Second));
            return Scheduled {
                is_capped: false,
                reopened: self.reopen(unheard),
            };
        }
        let was_extra = self.extra_call.take().is_some();
        let has_deferred = degree != Degree::Light && self.defer_open_findings();
        if unheard.is_empty() {
            return Scheduled {
                is_capped: has_deferred && !was_extra,
                reopened: Vec::new(),
            };
        }
        self.add_exchange(degree, role, round, unheard)
    }

    /// Begins an extra exchange after the call that `role` made in `round`.
    pub fn add_exchange(
        &mut self,
        degree: Degree,
        role: Role,
        round: u32,
        unheard: &[Unheard],
    ) -> Scheduled {
        let reopened = self.reopen(unheard);
        self.extra_call = Some(ExtraCall::First);
        self.next = match (self.has_work_for(degree, Role::Implementor), role) {
            (true, Role::Reviewer) => call(Role::Implementor, round),
            (true, Role::Implementor) => call(Role::Implementor, round + 1),
            (false, _) => call(Role::Reviewer, round + 1),
        };
        Scheduled {
            is_capped: false,
            reopened,
        }
    }

    fn following(&self, degree: Degree, role: Role, round: u32) -> Next {
        let has_another_round = match self.extra_call {
            Some(ExtraCall::Second) => return Next::Done,
            Some(ExtraCall::First) => {
                role == Role::Implementor && self.has_work_for(degree, Role::Reviewer)
            }
            None => {
                let is_open = |finding: &DesignFinding| !finding.status.is_closed();
                round < degree.round_cap() && self.findings.iter().any(is_open)
            }
        };
        if role == Role::Reviewer && self.has_work_for(degree, Role::Implementor) {
            call(Role::Implementor, round)
        } else if has_another_round {
            call(Role::Reviewer, round + 1)
        } else {
            Next::Done
        }
    }

    /// Says whether there were any.
    fn defer_open_findings(&mut self) -> bool {
        let mut has_deferred = false;
        for finding in &mut self.findings {
            if !finding.status.is_closed() {
                finding.status = FindingStatus::Deferred;
                has_deferred = true;
            }
        }
        has_deferred
    }

    /// A fixed finding that was reopened, and needed no more, is still fixed. "Dropped" would deny its edit.
    fn keep_earlier_fixes(&mut self) {
        for finding in &mut self.findings {
            let was_fixed = finding.debate.iter().any(|turn| turn.made == Move::Fixed);
            if was_fixed && finding.status == FindingStatus::Accepted {
                finding.status = FindingStatus::Verified;
            }
        }
    }
}

fn call(role: Role, round: u32) -> Next {
    Next::Call { role, round }
}

//! Sending comments and ticked findings to an agent's session, from whichever tab.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ratatui::text::Line;

use super::dialogs::{Picker, PickerItem};
use super::message::{Message, Prepared};
use super::shared::Shared;
use crate::core::{Context, Plan, Receipt};
use crate::error::Result;
use crate::feedback::NewFeedback;
use crate::report::Finding;
use crate::report::details::ReportDetails;
use crate::workflow::feedback;

/// A finding from a report or a review. It is made into feedback only when it is sent, from the files as they are then.
#[derive(Clone)]
pub struct Picked {
    pub key: String,
    pub checkout: PathBuf,
    pub to_feedback: Arc<dyn Fn() -> NewFeedback + Send + Sync>,
}

impl Picked {
    pub fn of_report_finding(details: &ReportDetails, finding: &Finding) -> Self {
        let (details, finding) = (details.clone(), finding.clone());
        Self {
            key: tick_key(&details, &finding),
            checkout: details.project.clone(),
            to_feedback: Arc::new(move || feedback::of_report_finding(&details, &finding)),
        }
    }
}

pub fn tick_key(details: &ReportDetails, finding: &Finding) -> String {
    format!("{} {}", details.entry.path.display(), finding.id)
}

/// The findings that are ticked, in every tab.
#[derive(Clone, Default)]
pub struct Ticks(Vec<Picked>);

impl Ticks {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|picked| picked.key == key)
    }

    pub fn toggle(&mut self, picked: Picked) {
        if self.has(&picked.key) {
            self.0.retain(|other| other.key != picked.key);
        } else {
            self.0.push(picked);
        }
    }

    /// Any action has succeeded, which may have been a sending.
    pub fn after_action(&mut self, receipt: &Receipt) {
        self.0
            .retain(|picked| receipt.subject != Some(subject(&picked.checkout)));
    }
}

fn subject(checkout: &Path) -> String {
    format!("feedback {}", checkout.display())
}

/// The checkout's unsent comments and ticked findings. With no finding ticked, `selected` goes too.
pub fn send(checkout: PathBuf, selected: Option<Picked>, shared: &mut Shared) {
    let ticked = shared
        .ticks
        .0
        .iter()
        .filter(|picked| picked.checkout == checkout);
    let mut picked = Vec::from_iter(ticked.cloned());
    if picked.is_empty() {
        picked.extend(selected);
    }
    shared.prepare(move |cx| {
        let findings = Vec::from_iter(picked.iter().map(|picked| (picked.to_feedback)()));
        let recipients = feedback::recipients(cx, &checkout);
        if recipients.len() < 2 {
            return plan(cx, &checkout, None, findings).map(Prepared::Plan);
        }
        let choice = |recipient: feedback::Recipient| {
            let (checkout, findings) = (checkout.clone(), findings.clone());
            PickerItem {
                text: recipient.label(cx).into(),
                aside: Line::default(),
                message: Message::propose(move |cx| {
                    plan(cx, &checkout, Some(&recipient.id.id), findings)
                }),
            }
        };
        let picker = Picker::new("Send to which session?", recipients.into_iter().map(choice));
        Ok(Prepared::Dialog(Box::new(picker)))
    });
}

fn plan(
    cx: &Context,
    checkout: &Path,
    session: Option<&str>,
    findings: Vec<NewFeedback>,
) -> Result<Plan> {
    Ok(feedback::send(cx, checkout, session, findings)?
        .into_any()
        .about(subject(checkout)))
}

//! The evidence for whatever is selected: having it read, and making the page of it.

use super::message::ReviewMessage;
use super::{ReviewTab, View, finding, result};
use crate::review::DimensionState;
use crate::review::edits::ReviewEvidence;
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::widgets::pager::{Pager, Parts};

/// What the page is about. While that stays the same, the page keeps its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Finding { dimension: usize, id: String },
    Dimension(usize),
    Result,
}

/// A review's id, and for each dimension whatever moves when its edits may have.
pub type EvidenceKey = (String, Vec<(usize, u32, u32, DimensionState)>);

impl ReviewTab {
    pub(super) fn load_evidence(&mut self, shared: &mut Shared) {
        let Some(review) = self.review.clone().filter(|review| review.spec().is_some()) else {
            return;
        };
        let progress = review.dimensions.iter().map(|dimension| {
            let progress = &dimension.progress;
            (
                dimension.findings.list.len(),
                progress.calls_started,
                progress.rounds_finished,
                dimension.state,
            )
        });
        if self.loading.is_due((review.id.clone(), progress.collect())) {
            shared.work(move |cx| {
                let evidence = Box::new(ReviewEvidence::of(cx, &review));
                Message::Review(ReviewMessage::Evidence(review.id.clone(), evidence))
            });
        }
    }

    pub(super) fn refresh_page(&mut self) {
        let (subject, parts) = match (&self.review, self.selected(), self.dimension()) {
            (Some(review), ..) if self.view == View::Result => {
                (Some(Subject::Result), result::page(review, &self.evidence))
            }
            (_, Some((dimension, finding)), _) => {
                let mut parts = finding::debate(dimension, finding);
                parts.code(
                    self.evidence
                        .of_finding(&dimension.name, &finding.id)
                        .to_vec(),
                );
                let subject = Subject::Finding {
                    dimension: self.focus,
                    id: finding.id.clone(),
                };
                (Some(subject), parts)
            }
            (.., Some(dimension)) => {
                let mut parts = Parts::default();
                parts.code(self.evidence.of_dimension(&dimension.name).to_vec());
                (Some(Subject::Dimension(self.focus)), parts)
            }
            _ => (None, Parts::default()),
        };
        if subject != self.subject {
            self.subject = subject;
            self.page = Pager::default();
        }
        self.page.update(parts);
    }
}

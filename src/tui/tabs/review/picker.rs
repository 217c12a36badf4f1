//! Choosing among present and past reviews.

use std::sync::Arc;

use jiff::civil::DateTime;
use ratatui::text::{Line, Span};

use super::message::ReviewMessage;
use crate::review::{OlderReview, Review};
use crate::tui::dialogs::{Picker, PickerItem};
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::workflow::inbox::Target;

pub fn open(shared: &mut Shared) {
    let read = |review: &Arc<Review>| PickerItem {
        text: name(
            review.started.map(|at| shared.cx.zone.to_datetime(at)),
            &review.project,
            &review.title,
        ),
        aside: Line::styled(
            review.standing(),
            if review.needs.is_empty() {
                theme::PLAIN
            } else {
                theme::ATTENTION
            },
        ),
        message: Message::go(Target::Review {
            id: review.id.clone(),
            dimension: None,
        }),
    };
    let unread = |OlderReview {
                      title,
                      project,
                      created,
                  }: &OlderReview| PickerItem {
        text: name(*created, project, title),
        aside: Line::styled("older", theme::QUIET),
        message: Message::Review(ReviewMessage::ShowOlder(project.clone(), title.clone())),
    };
    let snapshot = &shared.snapshot;
    let picker = Picker::new(
        "Reviews",
        snapshot
            .reviews
            .iter()
            .map(read)
            .chain(snapshot.older_reviews.iter().map(unread)),
    );
    shared.open(picker);
}

fn name(began: Option<DateTime>, project: &Option<String>, title: &str) -> Line<'static> {
    let when = began.map(|began| began.strftime("%Y-%m-%d %H:%M  ").to_string());
    let name = project
        .as_ref()
        .map_or(title.into(), |project| format!("{project}/{title}"));
    Line::from(vec![
        Span::styled(when.unwrap_or_default(), theme::QUIET),
        Span::raw(name),
    ])
}

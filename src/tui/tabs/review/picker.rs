//! Choosing among present and past reviews.

use std::sync::Arc;

use ratatui::text::{Line, Span};

use crate::review::Review;
use crate::tui::dialogs::{Picker, PickerItem};
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::workflow::inbox::Target;

pub fn open(shared: &mut Shared) {
    let choice = |review: &Arc<Review>| {
        let when = review.started.map(|at| {
            shared
                .cx
                .zone
                .to_datetime(at)
                .strftime("%Y-%m-%d %H:%M  ")
                .to_string()
        });
        let name = review
            .project
            .iter()
            .chain([&review.title])
            .cloned()
            .collect::<Vec<_>>()
            .join("/");
        PickerItem {
            text: Line::from(vec![
                Span::styled(when.unwrap_or_default(), theme::QUIET),
                Span::raw(name),
            ]),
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
        }
    };
    let picker = Picker::new("Reviews", shared.snapshot.reviews.iter().map(choice));
    shared.open(picker);
}

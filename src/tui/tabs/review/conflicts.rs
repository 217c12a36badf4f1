//! Settling, one by one, the places where edits to the spec disagree.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::core::Context;
use crate::error::Result;
use crate::review::Review;
use crate::review::actions::ReviewRequest;
use crate::review::native::merge;
use crate::text::merge::Conflict;
use crate::tui::canvas::Canvas;
use crate::tui::dialogs::{self, Dialog, DialogResponse};
use crate::tui::event::{Effect, Event, Prepared};
use crate::tui::keymap::Keymap;
use crate::tui::keys::Scope;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::workflow::reviews;

/// Asks about each open conflict, and then proposes `request`.
pub fn settle_then(review: &Arc<Review>, request: ReviewRequest, shared: &mut Shared) {
    let review = review.clone();
    shared.prepare(move |cx| next_step(cx, review, request));
}

fn next_step(cx: &Context, review: Arc<Review>, request: ReviewRequest) -> Result<Prepared> {
    let mut open = merge::open_conflicts(cx, &review)?;
    if open.is_empty() {
        return reviews::plan(cx, &review.id, request).map(Prepared::Plan);
    }
    let (left, conflict) = (open.len(), open.remove(0));
    Ok(Prepared::Dialog(Box::new(Hunk {
        pager: Pager::new(describe(&conflict)),
        review,
        request,
        conflict,
        left,
    })))
}

fn describe(conflict: &Conflict) -> Parts {
    let mut parts = Parts::default();
    let mut quote = |heading: Line<'static>, text: &str, style| {
        parts.blank();
        parts.line(heading);
        for line in text.lines().chain(text.is_empty().then_some("(nothing)")) {
            parts.line(Line::styled(format!("  {line}"), style));
        }
    };
    quote(
        Line::styled("Before", theme::STRONG),
        &conflict.base,
        theme::QUIET,
    );
    for (number, (side, text)) in (1..).zip(&conflict.sides) {
        quote(lines::hint(&number.to_string(), side), text, theme::GOOD);
    }
    parts
}

struct Hunk {
    review: Arc<Review>,
    request: ReviewRequest,
    conflict: Conflict,
    left: usize,
    pager: Pager,
}

impl Dialog for Hunk {
    fn update(&mut self, event: Event, keymap: &Keymap, shared: &mut Shared) -> DialogResponse {
        let chosen = match event {
            Event::Text(edited) => Some(edited),
            Event::Key(key) => match key.code {
                KeyCode::Esc => return DialogResponse::Close,
                KeyCode::Char(digit @ '1'..='9') => self
                    .conflict
                    .sides
                    .get(usize::from(digit as u8 - b'1'))
                    .map(|(_, text)| text.clone()),
                KeyCode::Char('b') => Some(merge::all_sides(&self.conflict)),
                KeyCode::Char('e') => {
                    return DialogResponse::StayAnd(Event::Effect(Effect::EditText(
                        merge::all_sides(&self.conflict),
                    )));
                }
                _ => {
                    keymap
                        .action(&[Scope::Everywhere], key)
                        .map(|action| self.pager.act(action));
                    None
                }
            },
            _ => None,
        };

        let Some(text) = chosen else {
            return DialogResponse::Stay;
        };
        let review = self.review.clone();
        let request = self.request.clone();
        let conflict = self.conflict.clone();
        shared.prepare(move |cx| {
            merge::choose(cx, &review, &conflict, &text)
                .and_then(|()| next_step(cx, review, request))
        });
        DialogResponse::Close
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let title = format!(
            "Conflict at line {} of the spec ({} open)",
            self.conflict.line, self.left
        );
        let keys = [
            ("digit", "that side"),
            ("b", "both"),
            ("e", "editor"),
            ("esc", "later"),
        ];
        let inside = dialogs::popup(
            canvas,
            screen,
            self.pager.height_at(dialogs::inner_width(screen)),
            theme::ATTENTION,
            &title,
            &keys,
        );
        self.pager.draw(canvas, inside);
    }
}

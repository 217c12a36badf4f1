//! Settling, one by one, the places where edits to the spec disagree.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::apply;
use crate::code::{Diff, Listing};
use crate::core::Context;
use crate::error::Result;
use crate::review::Review;
use crate::review::actions::ReviewRequest;
use crate::review::native::merge;
use crate::text::merge::Conflict;
use crate::tui::canvas::Canvas;
use crate::tui::dialogs;
use crate::tui::input::Input;
use crate::tui::input::WholeText;
use crate::tui::keys::Scope;
use crate::tui::message::DialogContext;
use crate::tui::message::DialogMessage;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::tui::message::{Dialog, DialogResponse};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::pager::{Pager, Parts};
use crate::workflow::reviews;

/// Asks about each open conflict, and then proposes `request`.
pub fn settle_then(review: &Arc<Review>, request: ReviewRequest, shared: &mut Shared) {
    let review = review.clone();
    shared.prepare(move |cx| next_step(cx, review, request));
}

fn next_step(cx: &Context, review: Arc<Review>, request: ReviewRequest) -> Result<Prepared> {
    let mut open = merge::open_conflicts(cx, &review)?;
    if open.is_empty() && request == ReviewRequest::Apply {
        return apply::choose_hunks(cx, &review.id);
    }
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

/// Each side as a change to what was there.
fn describe(conflict: &Conflict) -> Parts {
    let mut parts = Parts::default();
    parts.line("These edits change the same lines. Which is to stand?");

    let side = |(number, (name, text)): (usize, &(String, String))| {
        let diff = Diff::of_texts("spec.md", &conflict.base, text);
        Listing {
            title: format!("{number} {name}"),
            lines_above: conflict.line.saturating_sub(1),
            ..Listing::whole(diff)
        }
    };
    parts.code((1..).zip(&conflict.sides).map(side));
    parts
}

struct Hunk {
    review: Arc<Review>,
    request: ReviewRequest,
    conflict: Conflict,
    left: usize,
    pager: Pager,
}

impl Hunk {
    fn choose(&self, text: String) -> DialogResponse {
        let (review, request, conflict) = (
            self.review.clone(),
            self.request.clone(),
            self.conflict.clone(),
        );
        DialogResponse::CloseAnd(Message::prepare(move |cx| {
            merge::choose(cx, &review, &conflict, &text)?;
            next_step(cx, review, request)
        }))
    }
}

impl Dialog for Hunk {
    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        let Input::Key(key) = input else {
            return DialogResponse::Stay;
        };
        match key.code {
            KeyCode::Esc => return DialogResponse::Close,
            KeyCode::Char(digit @ '1'..='9') => {
                if let Some((_, text)) = self.conflict.sides.get(usize::from(digit as u8 - b'1')) {
                    return self.choose(text.clone());
                }
            }
            KeyCode::Char('b') => return self.choose(merge::all_sides(&self.conflict)),
            KeyCode::Char('e') => context.effects.push(Effect::EditText {
                text: merge::all_sides(&self.conflict),
                reply: DialogMessage::text,
            }),
            _ => {
                if let Some(action) = context.keymap.action(&[Scope::Everywhere], key) {
                    self.pager.act(action);
                }
            }
        }
        DialogResponse::Stay
    }

    fn take_text(&mut self, text: WholeText, _: &mut DialogContext<'_>) -> DialogResponse {
        self.choose(text.into_text())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let title = format!(
            "Conflict at line {} of the spec ({} open)",
            self.conflict.line, self.left
        );
        let digits = format!("1-{}", self.conflict.sides.len());
        let keys = [
            (&*digits, "take that edit"),
            ("b", "both"),
            ("e", "editor"),
            ("esc", "later"),
        ];
        let frame = dialogs::page_popup(canvas, screen, theme::ATTENTION, &title, &mut self.pager);
        canvas.footnote(frame, dialogs::key_hints(&keys), Line::default());
    }
}

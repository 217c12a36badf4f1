//! Writing a few lines that are then planned and confirmed.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Dialog, DialogResponse, inner_width, popup};
use crate::core::{Context, Plan};
use crate::error::Result;
use crate::state::drafts;
use crate::tui::canvas::Canvas;
use crate::tui::event::{Effect, Event};
use crate::tui::keymap::Keymap;
use crate::tui::keys::Action;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::text_box::{TextBox, Wish};

const TEXT_ROWS: usize = 7;

type PlanFromText = Arc<dyn Fn(&Context, String) -> Result<Plan> + Send + Sync>;

pub struct Compose {
    title: String,
    about: String,
    text: TextBox,
    plan: PlanFromText,
}

impl Compose {
    pub fn new(
        title: String,
        about: String,
        draft_key: String,
        plan: impl Fn(&Context, String) -> Result<Plan> + Send + Sync + 'static,
    ) -> Self {
        Self {
            title,
            about,
            text: TextBox::new(draft_key),
            plan: Arc::new(plan),
        }
    }
}

impl Dialog for Compose {
    fn on_open(&self) -> Option<Effect> {
        Some(Effect::LoadDraft(self.text.draft_key().into()))
    }

    fn update(&mut self, event: Event, keymap: &Keymap, shared: &mut Shared) -> DialogResponse {
        match self.text.update(event, keymap, shared) {
            Wish::Nothing => DialogResponse::Stay,
            Wish::Leave => DialogResponse::Close,
            Wish::Send => {
                let plan = self.plan.clone();
                let text = self.text.text();
                let key = self.text.draft_key().to_owned();
                DialogResponse::StayAnd(Event::Propose(Box::new(move |cx| {
                    Ok(drafts::discard_after(plan(cx, text)?, key))
                })))
            }
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let mut about = lines::wrap(&Line::raw(&self.about), inner_width(screen).into());
        about.truncate(usize::from(screen.height.saturating_sub(5)).min(4));
        let keymap = canvas.keymap;
        let keys = [Action::Send, Action::WriteInEditor, Action::Keep].map(|action| {
            (
                keymap.name(action).unwrap_or_default(),
                action.binding().label,
            )
        });
        let inside = popup(
            canvas,
            screen,
            about.len() + 1 + TEXT_ROWS,
            theme::ACCENT,
            &self.title,
            &keys,
        );
        let rest = canvas.take_lines(inside, about);
        let rest = canvas.divider(rest, theme::ACCENT, Line::default());
        self.text.draw(canvas, rest, true);
    }
}

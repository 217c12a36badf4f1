//! Writing a few lines that are then planned and confirmed.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use serde::Serialize;

use super::popup::{inner_width, popup};
use crate::core::{Context, Plan};
use crate::error::Result;
use crate::state::drafts;
use crate::tui::canvas::Canvas;
use crate::tui::input::Input;
use crate::tui::input::WholeText;
use crate::tui::keys::Action;
use crate::tui::message::DialogContext;
use crate::tui::message::DialogMessage;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::message::{Dialog, DialogResponse};
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::text_box::{TextBox, Typed};

const TEXT_ROWS: usize = 6;

type PlanFromText = Arc<dyn Fn(&Context, String) -> Result<Plan> + Send + Sync>;

pub struct Compose {
    title: String,
    about: Vec<Line<'static>>,
    text: TextBox,
    plan: PlanFromText,
    is_confirmed: bool,
    place: Option<String>,
}

impl Compose {
    pub fn new<T: Serialize + 'static>(
        title: String,
        about: String,
        draft_key: String,
        plan: impl Fn(&Context, String) -> Result<Plan<T>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            title,
            about: vec![lines::with_code_spans(&about)],
            text: TextBox::new(draft_key, DialogMessage::text),
            plan: Arc::new(move |cx, text| Ok(plan(cx, text)?.into_any())),
            is_confirmed: true,
            place: None,
        }
    }

    /// For words that are only kept, and go to nobody yet.
    pub fn without_confirmation(self) -> Self {
        Self {
            is_confirmed: false,
            ..self
        }
    }

    /// For a draft that outlives the lines that it is about, and so may be taken up on others.
    pub fn at(self, place: String) -> Self {
        Self {
            place: Some(place),
            ..self
        }
    }

    /// What the person should know before they type.
    pub fn foreword(mut self, line: Line<'static>) -> Self {
        self.about.push(line);
        self
    }
}

impl Dialog for Compose {
    fn on_open(&self) -> Option<Effect> {
        Some(self.text.load_draft())
    }

    fn input(&mut self, input: Input, context: &mut DialogContext<'_>) -> DialogResponse {
        match self.text.input(input, context.keymap, context.effects) {
            Typed::Text => DialogResponse::Stay,
            Typed::Leave => DialogResponse::Close,
            Typed::Send => {
                let plan = self.plan.clone();
                let text = self.text.text();
                let key = self.text.draft_key().to_owned();
                let planner = move |cx: &Context| Ok(drafts::discard_after(plan(cx, text)?, key));
                DialogResponse::StayAnd(if self.is_confirmed {
                    Message::propose(planner)
                } else {
                    Message::perform(planner)
                })
            }
        }
    }

    fn take_text(
        &mut self,
        mut text: WholeText,
        context: &mut DialogContext<'_>,
    ) -> DialogResponse {
        if let WholeText::Draft(draft) = &mut text
            && let Some(earlier) = std::mem::replace(&mut draft.place, self.place.clone())
            && draft.place.as_ref() != Some(&earlier)
        {
            let warning = lines::warning(format!("You began this draft on {earlier}."));
            self.about.insert(0, warning);
        }
        self.text.take(text, context.effects);
        DialogResponse::Stay
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let mut about = lines::wrap_all(&self.about, inner_width(screen));
        about.truncate(usize::from(screen.height.saturating_sub(5)).min(8));
        let keymap = canvas.keymap;
        let keys = [Action::Send, Action::WriteInEditor, Action::Keep].map(|action| {
            let label = match action {
                Action::Send if !self.is_confirmed => "add",
                _ => action.binding().label,
            };
            (keymap.name(action).unwrap_or_default(), label)
        });
        // What is being answered is in the lower half, and stays in sight.
        let rows = about.len() + 1 + TEXT_ROWS;
        let height = u16::try_from(rows + 6)
            .unwrap_or(u16::MAX)
            .min(screen.height);
        canvas.buffer.set_style(screen, Style::reset().dim());
        let inside = popup(
            canvas,
            Rect { height, ..screen },
            rows,
            theme::ACCENT,
            &self.title,
            &keys,
        );
        let rest = canvas.take_lines(inside, about);
        let rest = canvas.divider(rest, theme::ACCENT, Line::default());
        self.text.draw(canvas, rest, true);
    }
}

//! The line in which a filter is typed. The panes follow it key by key.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::message::WatchMessage;
use crate::error::Error;
use crate::run::record::Filter;
use crate::tui::canvas::Canvas;
use crate::tui::dialogs::Query;
use crate::tui::input::{Handled, Input};
use crate::tui::message::{Dialog, DialogContext, DialogResponse, Message};
use crate::tui::theme;
use crate::tui::widgets::lines;

const LABEL: &str = " Filter: ";
const FORMS: &str = "word  -word  field=value  field~part  field>9  level>=warn ";

pub struct FilterBox {
    query: Query,
    /// What Esc goes back to.
    before: Filter,
    /// Shown once Enter is pressed, since every term is wrong while it is half typed.
    mistake: Option<Error>,
}

impl FilterBox {
    pub fn new(before: Filter) -> Self {
        let gap = if before.is_empty() { "" } else { " " };
        Self {
            query: Query(format!("{}{gap}", before.text())),
            before,
            mistake: None,
        }
    }
}

impl Dialog for FilterBox {
    fn input(&mut self, input: Input, _: &mut DialogContext<'_>) -> DialogResponse {
        let apply = |filter| Message::Watch(WatchMessage::Filter(filter));
        if self.query.edit(&input) == Handled::Yes {
            self.mistake = None;
            return match Filter::parse(&self.query.0) {
                Ok(filter) => DialogResponse::StayAnd(apply(filter)),
                Err(_) => DialogResponse::Stay,
            };
        }
        match input {
            Input::Key(key) if key.code == KeyCode::Esc => {
                DialogResponse::CloseAnd(apply(self.before.clone()))
            }
            Input::Key(key) if key.code == KeyCode::Enter => {
                self.mistake = Filter::parse(&self.query.0).err();
                match self.mistake {
                    Some(_) => DialogResponse::Stay,
                    None => DialogResponse::Close,
                }
            }
            _ => DialogResponse::Stay,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, _: Rect) {
        let screen = canvas.buffer.area;
        let Some(footer) = screen.rows().next_back() else {
            return;
        };
        Clear.render(footer, canvas.buffer);
        let forms = Span::styled(FORMS, theme::QUIET);
        if LABEL.len() + Span::raw(&self.query.0).width() + forms.width() < footer.width.into() {
            canvas.spread(footer, Line::default(), forms.into());
        }
        self.query.draw(canvas, footer, LABEL);
        if let Some(mistake) = &self.mistake {
            let rows = lines::wrap(&lines::warning(mistake), footer.width.into());
            for (place, row) in screen.rows().rev().skip(1).zip(rows.into_iter().rev()) {
                Clear.render(place, canvas.buffer);
                canvas.line(place, row);
            }
        }
    }
}

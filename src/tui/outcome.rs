//! How the last action ended. Good news is one line that fades; bad news stays until it has been read.

use std::time::{Duration, Instant};

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::keys::Action;
use super::theme;
use super::widgets::lines;
use super::widgets::pager::Parts;
use crate::core::Receipt;
use crate::error::Result;

/// It stays at least this long, so that a key already on its way does not sweep it off unread.
const READING_TIME: Duration = Duration::from_millis(1_500);
const FADES_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct LastOutcome {
    outcome: Option<Result<Receipt>>,
    /// `None` once it has left the screen.
    shown_since: Option<Instant>,
}

impl LastOutcome {
    pub fn show(&mut self, outcome: Result<Receipt>, now: Instant) {
        self.outcome = Some(outcome);
        self.shown_since = Some(now);
    }

    pub fn is_shown(&self) -> bool {
        self.shown_since.is_some()
    }

    pub fn hide(&mut self) {
        self.shown_since = None;
    }

    fn good_news(&self) -> Option<&Receipt> {
        let receipt = self.outcome.as_ref()?.as_ref().ok();
        receipt.filter(|receipt| receipt.notes.iter().all(|note| !note.is_bad_news))
    }

    pub fn shows_trouble(&self) -> bool {
        self.is_shown() && self.good_news().is_none()
    }

    pub fn hide_good_news(&mut self) {
        if self.good_news().is_some() {
            self.hide();
        }
    }

    pub fn hide_if_read(&mut self, now: Instant) {
        self.shown_since
            .take_if(|since| now - *since >= READING_TIME);
    }

    pub fn fades_in(&self, now: Instant) -> Option<Duration> {
        self.good_news()?;
        Some(FADES_AFTER.saturating_sub(now - self.shown_since?))
    }

    pub fn fade(&mut self, now: Instant) {
        if self.fades_in(now) == Some(Duration::ZERO) {
            self.hide();
        }
    }

    pub fn line_for_agent(&self) -> Option<String> {
        self.outcome.as_ref()?.as_ref().ok()?.paste.clone()
    }

    pub fn in_full(&self) -> Option<Parts> {
        let mut parts = Parts::default();
        for line in words(self.outcome.as_ref()?) {
            parts.line(line);
        }
        if let Some(line) = self.line_for_agent() {
            parts.heading("For your agent");
            parts.text(line);
        }
        Some(parts)
    }

    /// Takes the bottom of `area`, and returns the rest.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        let Some(outcome) = self.outcome.as_ref().filter(|_| self.is_shown()) else {
            return area;
        };
        let keys = Vec::from_iter(self.line_for_agent().map(|_| Action::CopyLine));
        if let Some(receipt) = self.good_news() {
            return draw_line(canvas, area, receipt, keys);
        }
        let (style, title) = match outcome {
            Ok(_) => (theme::WARNING, "▲ Done in part"),
            Err(_) => (theme::BAD, "▲ Not done"),
        };
        let rest = canvas.banner(area, style, title, &words(outcome), &keys);
        canvas.footnote(area, Line::default(), lines::hint("esc", "dismiss"));
        rest
    }
}

/// As room runs out, the notes go first and then the keys, all but the one that shows the rest.
fn draw_line(
    canvas: &mut Canvas<'_>,
    area: Rect,
    receipt: &Receipt,
    mut keys: Vec<Action>,
) -> Rect {
    let Some(row) = area.inner(Margin::new(1, 0)).rows().next_back() else {
        return area;
    };
    let mut news = Line::from(Span::styled(format!("✓ {}", receipt.outcome), theme::GOOD));
    let hints = |keys: &[Action]| lines::join(keys.iter().map(|&key| canvas.hint(key)), "   ");
    keys.push(Action::Details);
    if news.width() + hints(&keys).width() >= row.width.into() {
        keys = vec![Action::Details];
    }
    let hints = hints(&keys);
    news.extend(
        receipt
            .notes
            .iter()
            .map(|note| Span::raw(format!(" {}", note.text))),
    );
    canvas.spread(row, news, hints);
    Rect {
        height: area.height - 1,
        ..area
    }
}

fn words(outcome: &Result<Receipt>) -> Vec<Line<'static>> {
    let strong = |words: &String| Line::from(Span::styled(words.clone(), theme::STRONG));
    match outcome {
        Ok(receipt) => {
            let mut words = vec![strong(&receipt.outcome)];
            for note in &receipt.notes {
                let style = if note.is_bad_news {
                    theme::BAD.bold()
                } else {
                    theme::PLAIN
                };
                words.push(Span::styled(note.text.clone(), style).into());
            }
            words
        }
        Err(error) => vec![strong(&error.message), Span::raw(error.hint.clone()).into()],
    }
}

//! A list beside its detail, or above it where the screen is narrow.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::code::CodeView;
use super::list::Place;
use super::pager::Pager;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::theme;

const SIDE_BY_SIDE_FROM: u16 = 96;
const CODE_BESIDE_WORDS_FROM: u16 = 96;
const WIDEST_WORDS: u16 = 76;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    List,
    Detail,
}

impl Side {
    pub fn of(hit: ClickTarget) -> Option<Self> {
        let (ClickTarget::Pane(pane) | ClickTarget::Row { pane, .. }) = hit else {
            return None;
        };
        Some(if pane == Self::List as usize {
            Self::List
        } else {
            Self::Detail
        })
    }

    pub fn other(self) -> Self {
        if self == Self::List {
            Self::Detail
        } else {
            Self::List
        }
    }

    /// Draws this side's frame, and returns its inside.
    pub fn frame<'a>(
        self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        is_focused: bool,
        title: impl Into<Line<'a>>,
    ) -> Place {
        canvas.hit(area, ClickTarget::Pane(self as usize));
        let title = title.into().patch_style(theme::STRONG);
        let inside = canvas.frame(area, border(is_focused), title, Line::default());
        Place {
            area: inside,
            pane: self as usize,
            is_focused,
        }
    }
}

/// A short list stays above its detail on a wide screen too, where it would leave a column empty.
pub fn split(area: Rect, rows: usize) -> [Rect; 2] {
    let rows = u16::try_from(rows).unwrap_or(u16::MAX);
    if area.width >= SIDE_BY_SIDE_FROM && rows > area.height / 3 {
        let width = (area.width * 3 / 10).clamp(34, 50);
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area)
    } else {
        let most = area.height
            / match area.height {
                _ if area.width >= SIDE_BY_SIDE_FROM => 3,
                ..26 => 7,
                _ => 4,
            };
        let height = rows.min(most).max(1) + 2;
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
    }
}

/// A page in a frame, or in two where there is room for its code beside its words.
pub fn text_pane<'a>(
    canvas: &mut Canvas<'_>,
    area: Rect,
    is_focused: bool,
    title: impl Into<Line<'a>>,
    pager: &mut Pager,
) {
    if pager.prose.is_empty() && !pager.code.is_empty() {
        return code_pane(canvas, area, is_focused, &mut pager.code);
    }
    if pager.code.is_empty() || area.width < CODE_BESIDE_WORDS_FROM {
        return stacked_pane(canvas, area, is_focused, title, pager);
    }
    let width = (area.width * 2 / 5).min(WIDEST_WORDS);
    let [left, right] =
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area);
    let inside = Side::Detail.frame(canvas, left, is_focused, title).area;
    let position = pager.prose.draw(canvas, inside);
    canvas.footnote(left, Line::default(), position);
    code_pane(canvas, right, is_focused, &mut pager.code);
}

/// The frame comes last, since its title is that of whichever file is at the top.
fn code_pane(canvas: &mut Canvas<'_>, area: Rect, is_focused: bool, code: &mut CodeView) {
    code.draw(canvas, area.inner(Margin::new(2, 1)));
    canvas.hit(area, ClickTarget::Pane(Side::Detail as usize));
    canvas.frame(area, border(is_focused), code.title(), Line::default());
    canvas.footnote(area, Line::default(), code.below());
}

/// A page in one frame, which gives its code the whole width.
pub fn stacked_pane<'a>(
    canvas: &mut Canvas<'_>,
    area: Rect,
    is_focused: bool,
    title: impl Into<Line<'a>>,
    pager: &mut Pager,
) {
    let inside = Side::Detail.frame(canvas, area, is_focused, title).area;
    let position = pager.draw(canvas, inside, border(is_focused));
    canvas.footnote(area, Line::default(), position);
}

pub fn border(is_focused: bool) -> Style {
    if is_focused {
        theme::ACCENT
    } else {
        theme::QUIET
    }
}

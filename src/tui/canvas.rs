//! What drawing code draws on.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::keymap::Keymap;
use super::keys::{Action, Scope};
use super::sending::Ticks;
use super::theme;
use super::widgets::lines;
use crate::code::syntax;
use crate::core::Context;
use crate::workflow::snapshot::Snapshot;

/// What a click lands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClickTarget {
    Action(Action),
    Pane(usize),
    Row { pane: usize, row: usize },
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub cx: &'a Context,
    pub snapshot: &'a Snapshot,
    pub keymap: &'a Keymap,
    /// Those whose keys apply just now.
    pub scopes: &'a [Scope],
    pub ticks: &'a Ticks,
    pub now: Timestamp,
    /// Later ones lie on top.
    pub hits: Vec<(Rect, ClickTarget)>,
    pub cursor: Option<Position>,
    /// Code that was drawn plain, for a worker to colour.
    pub uncoloured: Vec<syntax::Block>,
}

impl Canvas<'_> {
    /// Draws one line on the first row of `area`, with an ellipsis if it is cut.
    pub fn line<'l>(&mut self, area: Rect, line: impl Into<Line<'l>>) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            self.buffer.set_line(
                area.x,
                area.y,
                &lines::fit(line.into(), area.width.into()),
                area.width,
            );
        }
    }

    /// Draws `right` against the right edge, and as much of `left` as then fits.
    pub fn spread(&mut self, area: Rect, left: Line<'_>, right: Line<'_>) {
        let room = area
            .width
            .saturating_sub(u16::try_from(right.width()).unwrap_or(u16::MAX));
        self.line(
            Rect {
                width: room.saturating_sub((room < area.width).into()),
                ..area
            },
            left,
        );
        self.line(
            Rect {
                x: area.x + room,
                width: area.width - room,
                ..area
            },
            right,
        );
    }

    pub fn lines<'l>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'l>>) {
        for (row, line) in area.rows().zip(lines) {
            self.line(row, line);
        }
    }

    /// Draws as many lines as fit at the top of `area`, and returns what is left of it.
    pub fn take_lines<'l>(&mut self, area: Rect, lines: Vec<Line<'l>>) -> Rect {
        let used = area
            .height
            .min(u16::try_from(lines.len()).unwrap_or(u16::MAX));
        self.lines(area, lines);
        Rect {
            y: area.y + used,
            height: area.height - used,
            ..area
        }
    }

    /// Draws a border with a title, and returns the padded inside.
    pub fn frame(&mut self, area: Rect, style: Style, title: Line<'_>, aside: Line<'_>) -> Rect {
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(style)
            .render(area, self.buffer);
        self.caption(area.inner(Margin::new(1, 0)), title, aside);
        area.inner(Margin::new(2, 1))
    }

    /// Writes on the top border of a frame.
    pub fn headnote(&mut self, frame: Rect, title: &str) {
        self.caption(
            frame.inner(Margin::new(1, 0)),
            Line::styled(title, theme::STRONG),
            Line::default(),
        );
    }

    /// Writes on the bottom border of a frame.
    pub fn footnote(&mut self, frame: Rect, left: Line<'_>, right: Line<'_>) {
        if let Some(edge) = frame
            .inner(Margin::new(1, 0))
            .rows()
            .next_back()
            .filter(|_| frame.height > 1)
        {
            self.caption(edge, left, right);
        }
    }

    /// Rules off the first row of a frame's `inside`, and returns the rest.
    pub fn divider(&mut self, inside: Rect, style: Style, title: Line<'_>) -> Rect {
        if inside.is_empty() {
            return inside;
        }
        let rule = Rect::new(inside.x.saturating_sub(2), inside.y, inside.width + 4, 1);
        self.buffer.set_style(rule, Style::reset());
        self.line(
            rule,
            Span::styled(
                format!("├{}┤", "─".repeat(usize::from(inside.width) + 2)),
                style,
            ),
        );
        self.divider_caption(inside, title, Line::default());
        Rect {
            y: inside.y + 1,
            height: inside.height - 1,
            ..inside
        }
    }

    /// Writes on the rule that `divider` drew across `inside`.
    pub fn divider_caption(&mut self, inside: Rect, left: Line<'_>, right: Line<'_>) {
        if !inside.is_empty() {
            let edge = Rect::new(inside.x.saturating_sub(1), inside.y, inside.width + 2, 1);
            self.caption(edge, left, right);
        }
    }

    fn caption(&mut self, edge: Rect, left: Line<'_>, right: Line<'_>) {
        let fits = left.width() + right.width() + 5 <= edge.width.into();
        let [left, right] = [left, if fits { right } else { Line::default() }].map(|mut line| {
            if line.width() > 0 {
                line.spans.insert(0, " ".into());
                line.spans.push(" ".into());
            }
            // The border's own style must not show through.
            line.style = Style::reset().patch(line.style);
            line
        });
        self.spread(edge, left, right);
    }

    pub fn hit(&mut self, area: Rect, hit: ClickTarget) {
        self.hits.push((area, hit));
    }

    /// A key and what it does; nothing if the action has no key.
    pub fn hint(&self, action: Action) -> Line<'static> {
        self.keymap.name(action).map_or_else(Line::default, |key| {
            lines::hint(key, action.binding().label)
        })
    }

    /// The rows that `hints` would take at this width.
    pub fn hint_rows(&self, actions: &[Action], width: u16) -> u16 {
        self.place_hints(actions, width)
            .last()
            .map_or(0, |(place, _)| place.y + 1)
    }

    /// Draws clickable hints, flowing on to further rows.
    pub fn hints(&mut self, area: Rect, actions: &[Action]) {
        for (place, action) in self.place_hints(actions, area.width) {
            let place = Rect {
                x: area.x + place.x,
                y: area.y + place.y,
                ..place
            }
            .intersection(area);
            self.line(place, self.hint(action));
            self.hit(place, ClickTarget::Action(action));
        }
    }

    fn place_hints(&self, actions: &[Action], width: u16) -> Vec<(Rect, Action)> {
        let (mut x, mut y) = (0, 0);
        let place = |&action: &Action| {
            let length = u16::try_from(self.hint(action).width())
                .ok()
                .filter(|&length| length > 0)?;
            if x > 0 && x + length > width {
                x = 0;
                y += 1;
            }
            x += length + 3;
            Some((Rect::new(x - length - 3, y, length, 1), action))
        };
        actions.iter().filter_map(place).collect()
    }

    /// Takes a framed message with keys from the bottom of `area`, and returns what is left above it.
    pub fn banner(
        &mut self,
        area: Rect,
        style: Style,
        title: &str,
        text: &[Line<'_>],
        actions: &[Action],
    ) -> Rect {
        let width = area.width.saturating_sub(4);
        let text = lines::wrap_all(text, width);
        let keys = self.hint_rows(actions, width);
        let height = area.height.min(
            u16::try_from(text.len())
                .unwrap_or(u16::MAX)
                .saturating_add(keys + 2),
        );
        let frame = Rect {
            y: area.bottom() - height,
            height,
            ..area
        };
        let inside = self.frame(
            frame,
            style,
            Line::styled(title, style.bold()),
            Line::default(),
        );
        let text_rows = inside.height.saturating_sub(keys);
        self.lines(
            Rect {
                height: text_rows,
                ..inside
            },
            text,
        );
        self.hints(
            Rect {
                y: inside.y + text_rows,
                height: inside.height - text_rows,
                ..inside
            },
            actions,
        );
        Rect {
            height: area.height - height,
            ..area
        }
    }

    /// Takes a decision from the bottom of `area`, in as few rows as it fits in, and returns what is left above it.
    pub fn bar(
        &mut self,
        area: Rect,
        style: Style,
        title: &str,
        text: &[Line<'_>],
        actions: &[Action],
    ) -> Rect {
        let mut actions = actions.to_vec();
        actions.retain(|&action| self.keymap.is_in_force(self.scopes, action));
        let inside = area.inner(Margin::new(1, 0));
        let (last, before) = text
            .split_last()
            .map_or((None, text), |(a, b)| (Some(a), b));
        let label = Line::styled(format!(" {title} "), style.bold().reversed());
        let headline = lines::join([label].into_iter().chain(last.cloned()), " ");
        let keys_width: usize = actions.iter().map(|&key| self.hint(key).width() + 3).sum();
        let keys_fit_beside = headline.width() + keys_width <= inside.width.into();
        let text = lines::wrap_all(&[before, &[headline]].concat(), inside.width);
        let key_rows = if keys_fit_beside {
            0
        } else {
            self.hint_rows(&actions, inside.width)
        };
        let text_rows = u16::try_from(text.len()).unwrap_or(u16::MAX);
        let height = area.height.min(text_rows.saturating_add(key_rows));
        let [rest, words, mut keys] = Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(height.saturating_sub(key_rows)),
            Constraint::Length(key_rows),
        ])
        .areas(inside);
        self.lines(words, text);
        if keys_fit_beside {
            let width = u16::try_from(keys_width.saturating_sub(3)).unwrap_or(0);
            keys = Rect::new(
                inside.right() - width,
                words.bottom().saturating_sub(1),
                width,
                1,
            );
        }
        self.hints(keys.intersection(area), &actions);
        Rect {
            height: rest.height,
            ..area
        }
    }

    /// A screen with nothing on it says why, and offers what could fill it.
    pub fn empty(&mut self, area: Rect, headline: &str, details: &[String], actions: &[Action]) {
        let area = area.inner(Margin::new(3, (area.height / 5).min(4)));
        let mut text = vec![Line::styled(headline, theme::STRONG), Line::default()];
        text.extend(details.iter().map(Line::raw).chain([Line::default()]));
        let rest = self.take_lines(area, lines::wrap_all(&text, area.width));
        self.hints(rest, actions);
    }
}

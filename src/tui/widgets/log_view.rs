//! A log in a pane: following its end, or held at an earlier place.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::lines::{self, Needle};
use crate::file::pages;
use crate::run::LogSource;
use crate::run::{LogEntry, Tone};
use crate::text;
use crate::tui::canvas::Canvas;
use crate::tui::message::Message;

use crate::tui::keys::Action;
use crate::tui::log_pages::{self, Fetched, LogLines, LogNews, LogOwner, Seek, Window};
use crate::tui::shared::Shared;
use crate::tui::theme;

/// More is fetched when scrolling comes this near an edge of what is loaded.
const MARGIN_LINES: usize = 150;

/// An earlier part of the log, with the start of the line at the bottom of the pane.
struct Held {
    window: Window,
    bottom: u64,
}

pub struct LogView {
    owner: LogOwner,
    pub source: LogSource,
    tail: Window,
    held: Option<Held>,
    pub is_raw: bool,
    needle: Option<Needle>,
    /// How many lines were on the screen last time.
    page: usize,
    is_fetching: bool,
}

impl LogView {
    pub fn new(owner: LogOwner, source: LogSource) -> Self {
        Self {
            owner,
            source,
            tail: Window::default(),
            held: None,
            is_raw: false,
            needle: None,
            page: 1,
            is_fetching: false,
        }
    }

    pub fn receive(&mut self, lines: LogLines, shared: &mut Shared) {
        match lines {
            LogLines::Tail(tail) => self.set_tail(tail),
            LogLines::Fetched(fetched) => self.take_fetched(fetched, shared),
        }
    }

    fn set_tail(&mut self, tail: Window) {
        if tail.len < self.tail.len {
            self.held = None;
        }
        self.tail = tail;
    }

    /// What sets this view apart from a plain followed log.
    pub fn caption(&self) -> Line<'static> {
        let held = self.held.as_ref().map(|held| {
            format!(
                "held at {}%",
                held.bottom * 100 / self.tail.len.max(held.bottom).max(1)
            )
        });
        let search = self
            .needle
            .as_ref()
            .map(|needle| format!("/{}", needle.text));
        let parts = [self.is_raw.then(|| "raw".to_owned()), search, held];
        lines::join(
            parts
                .into_iter()
                .flatten()
                .map(|part| Span::styled(part, theme::WARNING)),
            " · ",
        )
    }

    /// Like `less` at the end of a file, it looks backwards.
    pub fn search(&mut self, text: &str, shared: &mut Shared) {
        self.needle = Needle::new(text);
        self.seek_match(u64::MAX, true, shared);
    }

    pub fn is_following(&self) -> bool {
        self.needle.is_none() && self.held.is_none()
    }

    pub fn follow(&mut self) {
        self.needle = None;
        self.held = None;
    }

    pub fn act(&mut self, action: Action, shared: &mut Shared) {
        let page = self.page.saturating_sub(1).max(1).cast_signed();
        let here = self.held.as_ref().map_or(u64::MAX, |held| held.bottom);
        match action {
            Action::Up => self.scroll(-1, shared),
            Action::Down => self.scroll(1, shared),
            Action::ScrollUp => self.scroll(-3, shared),
            Action::ScrollDown => self.scroll(3, shared),
            Action::PageUp => self.scroll(-page, shared),
            Action::PageDown => self.scroll(page, shared),
            Action::Top => self.fetch(Seek::Start, shared),
            Action::Bottom | Action::Follow => self.held = None,
            Action::NextMatch | Action::PreviousMatch => {
                self.seek_match(here, action == Action::NextMatch, shared);
            }
            Action::Raw => self.is_raw = !self.is_raw,
            _ => {}
        }
    }

    fn seek_match(&mut self, from: u64, backwards: bool, shared: &mut Shared) {
        if let Some(needle) = self.needle.clone() {
            self.fetch(
                Seek::Match {
                    needle,
                    from,
                    backwards,
                },
                shared,
            );
        }
    }

    /// One request at a time, so that a held key builds no backlog.
    fn fetch(&mut self, seek: Seek, shared: &mut Shared) {
        if !std::mem::replace(&mut self.is_fetching, true) {
            let (owner, source) = (self.owner, self.source.clone());
            shared.work(move |_| {
                let lines = LogLines::Fetched(log_pages::fetch(&source, seek));
                Message::Log(owner, LogNews { source, lines })
            });
        }
    }

    fn take_fetched(&mut self, fetched: Fetched, shared: &mut Shared) {
        self.is_fetching = false;
        match (fetched.seek, fetched.found) {
            (Seek::Around(_), Some((_, window))) => {
                if let Some(held) = &mut self.held {
                    held.window = window.clone();
                }
            }
            (_, Some((bottom, window))) => self.held = Some(Held { window, bottom }),
            (
                Seek::Match {
                    needle, backwards, ..
                },
                None,
            ) => {
                shared.remark(format!(
                    "No {} match for \"{}\".",
                    if backwards { "earlier" } else { "later" },
                    needle.text
                ));
            }
            (_, None) => {}
        }
    }

    fn scroll(&mut self, by: isize, shared: &mut Shared) {
        let Held { window, bottom } = self.held.take().unwrap_or_else(|| Held {
            window: self.tail.clone(),
            bottom: u64::MAX,
        });
        let starts: Vec<u64> = window
            .lines
            .iter()
            .filter(|line| self.is_shown(line))
            .map(|line| line.start)
            .collect();
        let Some(last) = starts.len().checked_sub(1) else {
            return;
        };
        let lowest = self.page.saturating_sub(1).min(last);
        let here = starts
            .partition_point(|&start| start <= bottom)
            .saturating_sub(1)
            .max(lowest);
        let index = here.saturating_add_signed(by).clamp(lowest, last);
        let has_earlier = window.lines[0].start > 0;
        let has_later = window.lines.last().map(|l| l.end) < self.tail.lines.last().map(|l| l.end);
        if index == last && !has_later && (by > 0 || !has_earlier) {
            return;
        }
        if (by < 0 && has_earlier && index < MARGIN_LINES)
            || (by > 0 && has_later && index + MARGIN_LINES > last)
        {
            self.fetch(Seek::Around(starts[index]), shared);
        }
        self.held = Some(Held {
            window,
            bottom: starts[index],
        });
    }

    fn is_shown(&self, line: &pages::Line) -> bool {
        self.shows_raw(line) || self.source.format.read(line).is_some()
    }

    /// A match is shown as it is written, since retelling might leave out the very words.
    fn shows_raw(&self, line: &pages::Line) -> bool {
        self.is_raw
            || self
                .needle
                .as_ref()
                .is_some_and(|needle| needle.is_in(&line.text))
    }

    fn rows(&self, line: &pages::Line, width: usize, most: usize) -> Vec<Line<'static>> {
        let fitted = |text: &str| text::shorten(text, (width * most).max(1)).into_owned();
        let mut rows = if self.shows_raw(line) {
            lines::wrap(
                &Line::raw(fitted(&line.text) + if line.cut { " … (cut at 16 KiB)" } else { "" }),
                width,
            )
        } else if let Some(LogEntry { time, event }) = self.source.format.read(line) {
            let style = match event.tone() {
                Tone::Plain => theme::PLAIN,
                Tone::Milestone => theme::STRONG,
                Tone::Good => theme::GOOD.bold(),
                Tone::Warning => theme::WARNING,
                Tone::Bad => theme::BAD,
            };
            let stamp = if self.source.lane.is_some() {
                String::new()
            } else {
                format!("{:9}", time.unwrap_or_default())
            };
            lines::hang(
                Span::styled(stamp, theme::QUIET),
                &Line::from(Span::styled(fitted(&event.describe()), style)),
                width,
            )
        } else {
            Vec::new()
        };

        rows.truncate(most);
        rows
    }

    pub fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let width = usize::from(area.width);
        let height = usize::from(area.height);
        let (window, bottom) = self
            .held
            .as_ref()
            .map_or((&self.tail, u64::MAX), |held| (&held.window, held.bottom));
        let (above, below) = window
            .lines
            .split_at(window.lines.partition_point(|line| line.start <= bottom));
        let mut rows = std::collections::VecDeque::new();
        let mut shown = 0;
        for (line, is_above) in above
            .iter()
            .rev()
            .map(|line| (line, true))
            .chain(below.iter().map(|line| (line, false)))
        {
            let room = height - rows.len();
            if room == 0 {
                break;
            }
            let own = self.rows(line, width, height);
            shown += usize::from(!own.is_empty());
            if is_above {
                for row in own.into_iter().rev().take(room) {
                    rows.push_front(row);
                }
            } else {
                rows.extend(own.into_iter().take(room));
            }
        }

        self.page = shown.max(1);
        canvas.lines(
            area,
            rows.into_iter()
                .map(|row| lines::highlight(row, self.needle.as_ref())),
        );
    }
}

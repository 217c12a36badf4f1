//! A log in a pane: following its end, or held at an earlier place.

mod cursor;

use jiff::tz::TimeZone;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

pub use self::cursor::Painter;
use super::lines::{self, Needle};
use crate::file::pages;
use crate::run::LogSource;
use crate::run::{LogEntry, Tone};
use crate::text;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::log_pages::{self, Fetched, LogLines, LogNews, LogOwner, Seek, Sought, Window};
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::theme;

/// More is fetched when scrolling comes this near an edge of what is loaded.
const MARGIN_LINES: usize = 150;
/// What is held grows with the log until it has this many lines.
const MOST_HELD_LINES: usize = 2_000;

/// An earlier part of the log, with the start of the line at the bottom of the pane.
struct Held {
    window: Window,
    bottom: u64,
    /// The start of the selected line, or of the last match.
    cursor: u64,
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
    /// With one, the view has a cursor, and its owner says how lines look.
    painter: Option<Box<dyn Painter>>,
    /// Each row that a painter drew last time, with the start of its line.
    placed: Vec<(Rect, u64)>,
    /// The owner's part of the caption.
    pub note: Line<'static>,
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
            painter: None,
            placed: Vec::new(),
            note: Line::default(),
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
        if let Some(Held { window, .. }) = &mut self.held
            && window.lines.len() < MOST_HELD_LINES
            && let Some(last) = window.lines.last()
            && let Some(at) = tail.lines.iter().position(|line| line.start == last.start)
        {
            window.lines.pop();
            window.lines.extend_from_slice(&tail.lines[at..]);
        }
        self.tail = tail;
    }

    /// Other lines of the same file. The old ones stay until the new arrive, so that the pane does not blink.
    pub fn set_source(&mut self, source: LogSource) {
        if source != self.source {
            (self.source, self.held, self.is_fetching) = (source, None, false);
        }
    }

    pub fn tail(&self) -> &Window {
        &self.tail
    }

    /// What sets this view apart from a plain followed log.
    pub fn caption(&self) -> Line<'static> {
        let held = self.held.as_ref().map(|held| {
            format!(
                "held at {}%",
                held.cursor * 100 / self.tail.len.max(held.cursor).max(1)
            )
        });
        let search = self
            .needle
            .as_ref()
            .map(|needle| format!("/{}", needle.text));
        let searched = self.tail.is_searching.then(|| {
            let percent = 100 - self.tail.from * 100 / self.tail.len.max(self.tail.from).max(1);
            format!("looking back, {percent}%")
        });
        let raw = self.is_raw.then(|| "raw".to_owned());
        let states = [raw, search, held, searched].into_iter().flatten();
        let states = states.map(|state| Line::styled(state, theme::WARNING));
        lines::join(states.chain([self.note.clone()]), " · ")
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
                self.seek_match(self.here(), action == Action::NextMatch, shared);
            }
            Action::Raw => self.is_raw = !self.is_raw,
            _ => {}
        }
    }

    fn here(&self) -> u64 {
        self.held.as_ref().map_or(u64::MAX, |held| held.cursor)
    }

    fn seek_match(&mut self, from: u64, backwards: bool, shared: &mut Shared) {
        if let Some(needle) = self.needle.clone() {
            self.seek(Sought::Text(needle), from, backwards, shared);
        }
    }

    fn seek(&mut self, sought: Sought, from: u64, backwards: bool, shared: &mut Shared) {
        let seek = Seek::Match {
            sought,
            from,
            backwards,
        };
        self.fetch(seek, shared);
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
            (_, Some((cursor, window))) => {
                // A cursor marks its line, which can then have some of what follows below it.
                let after = window.lines.iter().filter(|line| line.start > cursor);
                let below = after.take(self.painter.as_ref().map_or(0, |_| self.page / 2));
                let bottom = below.last().map_or(cursor, |line| line.start);
                self.held = Some(Held {
                    window,
                    bottom,
                    cursor,
                });
            }
            (
                Seek::Match {
                    sought, backwards, ..
                },
                None,
            ) => {
                let side = if backwards { "earlier" } else { "later" };
                shared.remark(match sought {
                    Sought::Text(needle) => format!("No {side} match for \"{}\".", needle.text),
                    Sought::Trouble => format!("No {side} warning or error."),
                });
            }
            (_, None) => {}
        }
    }

    fn scroll(&mut self, by: isize, shared: &mut Shared) {
        if self.painter.is_some() {
            return self.move_cursor(by, shared);
        }
        let (window, bottom) = match self.held.take() {
            Some(held) => (held.window, held.bottom),
            None => (self.tail.clone(), u64::MAX),
        };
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
        let has_earlier = window.from > 0;
        let has_later = self.has_lines_after(&window);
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
            cursor: starts[index],
        });
    }

    fn has_lines_after(&self, window: &Window) -> bool {
        let end = |window: &Window| window.lines.last().map(|line| line.end);
        end(window) < end(&self.tail)
    }

    fn is_shown(&self, line: &pages::Line) -> bool {
        self.shows_raw(line) || self.source.format.read(line).is_some()
    }

    /// A match is shown as it is written, since its summary might leave out the very words.
    fn shows_raw(&self, line: &pages::Line) -> bool {
        self.is_raw
            || self
                .needle
                .as_ref()
                .is_some_and(|needle| needle.is_in(&line.text))
    }

    fn rows(
        &self,
        line: &pages::Line,
        width: usize,
        most: usize,
        zone: &TimeZone,
    ) -> Vec<Line<'static>> {
        let fitted = |text: &str| text::shorten(text, (width * most).max(1)).into_owned();
        let mut rows = if self.shows_raw(line) {
            raw_rows(line, width, most)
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
            } else if let Some(instant) = self.source.format.instant(line) {
                zone.to_datetime(instant).strftime("%H:%M:%S ").to_string()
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
        if self.painter.is_some() {
            return self.draw_painted(canvas, area);
        }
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
            let own = self.rows(line, width, height, &canvas.cx.zone);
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

fn raw_rows(line: &pages::Line, width: usize, most: usize) -> Vec<Line<'static>> {
    let start = text::shorten(&line.text, (width * most).max(1));
    let note = if line.cut { " … (cut at 16 KiB)" } else { "" };
    lines::wrap(&Line::raw(format!("{start}{note}")), width)
}

//! How a record looks in a pane: time, level, kind and message in columns, and then what fits of its other fields.

use jiff::tz::TimeZone;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::file::pages;
use crate::run::record::{Entry, Level, Record};
use crate::text;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::log_view::Painter;

/// A longer message is cut, and read by opening its record.
const MOST_ROWS: usize = 3;
const WIDEST_KIND: usize = 22;
/// In a narrower pane the level has three letters, and the kind no column of its own.
const ROOMY: usize = 72;
const ROOM_FOR_MILLISECONDS: usize = 90;
/// Loggers put these on every line.
#[rustfmt::skip]
const ROUTINE: [&str; 8] = [
    "pid", "hostname", "v", "ecs.version", "levelno", "severityNumber", "severity_number", "observedTimeUnixNano",
];

/// A column appears with the first record that needs it, and stays, so that scrolling does not shift the text.
pub struct RecordRows {
    zone: TimeZone,
    /// The field that the pane's title gives already.
    implied: Option<String>,
    has_time: bool,
    has_milliseconds: bool,
    has_level: bool,
    kind_width: usize,
}

impl Painter for RecordRows {
    fn paint(&mut self, lines: &[pages::Line], width: usize) -> Vec<Vec<Line<'static>>> {
        let entries: Vec<_> = lines.iter().map(Entry::of).collect();
        for record in entries.iter().filter_map(Entry::record) {
            self.make_room_for(record);
        }
        let rows = |(line, entry): (&pages::Line, &Entry)| {
            let plain = |lead: &'static str, style| {
                let words = Span::styled(bounded(&line.text, width), style);
                wrapped(vec![Span::styled(lead, style)], words.into(), width)
            };
            match entry {
                Entry::Record(record) => self.rows(record, line.cut, width),
                Entry::Text => plain("", message_style(entry.level(line))),
                Entry::Unfinished => plain("(unfinished) ", theme::QUIET),
                Entry::Broken => plain("▲ unreadable: ", theme::WARNING),
            }
        };
        lines.iter().zip(&entries).map(rows).collect()
    }
}

impl RecordRows {
    pub fn new(zone: TimeZone, implied: Option<String>) -> Self {
        Self {
            zone,
            implied,
            has_time: false,
            has_milliseconds: false,
            has_level: false,
            kind_width: 0,
        }
    }

    fn make_room_for(&mut self, record: &Record) {
        if let Some(time) = record.time() {
            self.has_time = true;
            self.has_milliseconds |= time.clock(&self.zone).millisecond() != 0;
        }
        self.has_level |= record.level().is_some();
        let kind = self.kind(record).width().min(WIDEST_KIND);
        self.kind_width = self.kind_width.max(kind);
    }

    fn kind(&self, record: &Record) -> String {
        let implied = self.implied.as_ref().and_then(|field| record.value(field));
        let kind = record
            .kind()
            .filter(|&kind| Some(kind) != implied.as_deref());
        text::one_line(kind.unwrap_or_default())
    }

    fn rows(&self, record: &Record, is_cut: bool, width: usize) -> Vec<Line<'static>> {
        let is_roomy = width >= ROOMY;
        let (level, kind) = (record.level(), self.kind(record));
        let mut lead = Vec::new();
        if self.has_time {
            lead.push(self.time(record, width));
        }
        if self.has_level {
            lead.extend([level_mark(level, is_roomy), " ".into()]);
        }
        let mut words = Vec::new();
        if is_roomy && self.kind_width > 0 {
            lead.extend([
                lines::column(kind, self.kind_width, theme::ACCENT),
                " ".into(),
            ]);
        } else {
            words.push(Span::styled(bounded(&kind, width), theme::ACCENT));
        }
        let room = width.saturating_sub(lead.iter().map(Span::width).sum());
        let message = bounded(&text::one_line(record.message().unwrap_or_default()), width);
        let fields = self.fields(record, is_cut, width);

        // With no message, the fields are all that there is to read.
        if message.is_empty() {
            let words = lines::join([lines::join(words, ""), fields], " ");
            return wrapped(lead, words, width);
        }
        words.push(Span::styled(message, message_style(level)));
        let mut rows = wrapped(lead, lines::join(words, " "), width);
        if let Some(last) = rows.last_mut()
            && fields.width() > 0
            && last.width() + room.min(8) <= width
        {
            last.push_span("  ");
            last.extend(fields.spans);
            *last = lines::fit(std::mem::take(last), width);
        }
        rows
    }

    fn time(&self, record: &Record, width: usize) -> Span<'static> {
        let (form, length) = if self.has_milliseconds && width >= ROOM_FOR_MILLISECONDS {
            ("%H:%M:%S%.3f", 13)
        } else {
            ("%H:%M:%S", 9)
        };
        let clock = record.time().map(|time| time.clock(&self.zone));
        let words = clock.map(|clock| clock.strftime(form).to_string());
        lines::column(words.unwrap_or_default(), length, theme::QUIET)
    }

    /// An error's come first, since there is seldom room for all.
    fn fields(&self, record: &Record, is_cut: bool, width: usize) -> Line<'static> {
        let mut fields = record.other_fields();
        fields.retain(|(name, _)| {
            !ROUTINE.contains(&name.as_str()) && Some(name) != self.implied.as_ref()
        });
        fields.sort_by_key(|(name, _)| !name.starts_with("err") && !name.starts_with("exception"));
        let pair = |(name, value): (String, &Value)| {
            Line::from(vec![
                Span::styled(format!("{}=", text::one_line(&name)), theme::QUIET),
                Span::raw(bounded(&in_brief(value), width)),
            ])
        };
        let cut = is_cut.then(|| Line::styled("(very long)", theme::WARNING));
        let pairs = fields.into_iter().take(width).map(pair);
        lines::join(cut.into_iter().chain(pairs), " ")
    }
}

/// Text with spaces in it is quoted, and only its first line is given.
fn in_brief(value: &Value) -> String {
    let Value::String(words) = value else {
        return text::one_line(&value.to_string());
    };
    let (first, more) = match words.trim().split_once('\n') {
        Some((first, _)) => (text::one_line(first), "…"),
        None => (text::one_line(words), ""),
    };
    if first.is_empty() || first.contains(' ') {
        format!("\"{first}{more}\"")
    } else {
        first + more
    }
}

/// No more than could be shown, so that a huge line costs no more to wrap than any other.
fn bounded(words: &str, width: usize) -> String {
    text::shorten(words, width * MOST_ROWS + 1).into_owned()
}

/// Wraps `words` beside `lead`, with later rows indented to match.
fn wrapped(lead: Vec<Span<'static>>, words: Line<'_>, width: usize) -> Vec<Line<'static>> {
    let indent = " ".repeat(lead.iter().map(Span::width).sum());
    let mut rows = lines::hang(indent.into(), &words, width);
    if let Some(first) = rows.first_mut() {
        first.spans.splice(..1, lead);
    }
    if rows.len() > MOST_ROWS {
        rows.truncate(MOST_ROWS);
        rows[MOST_ROWS - 1].push_span("…");
    }
    rows
}

/// Without colour, what is grave is still bold or reversed, and what is trivial dim.
pub fn level_mark(level: Option<Level>, is_in_full: bool) -> Span<'static> {
    let (full, short, style) = match level {
        None => ("     ", "   ", theme::PLAIN),
        Some(Level::Trace) => ("TRACE", "TRC", theme::QUIET),
        Some(Level::Debug) => ("DEBUG", "DBG", theme::QUIET),
        Some(Level::Info) => ("INFO ", "INF", theme::GOOD),
        Some(Level::Warn) => ("WARN ", "WRN", theme::WARNING.bold()),
        Some(Level::Error) => ("ERROR", "ERR", theme::ALARM),
        Some(Level::Fatal) => ("FATAL", "FTL", theme::ALARM),
    };
    Span::styled(if is_in_full { full } else { short }, style)
}

fn message_style(level: Option<Level>) -> Style {
    match level {
        Some(Level::Trace | Level::Debug) => theme::QUIET,
        None | Some(Level::Info) => theme::PLAIN,
        Some(Level::Warn) => theme::WARNING,
        Some(Level::Error | Level::Fatal) => theme::BAD.bold(),
    }
}

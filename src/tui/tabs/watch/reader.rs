//! The whole of the selected record, as a page.

use std::path::Path;

use jiff::tz::TimeZone;
use ratatui::text::{Line, Span};
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::message::WatchMessage;
use super::rows::level_mark;
use crate::error::{Code, Error, Result};
use crate::file::tail::MAX_LINE_BYTES;
use crate::file::{self, pages};
use crate::run::record::Record;
use crate::text;
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::{Pager, Parts};

/// Values are aligned beside names no longer than this.
const WIDEST_NAME: usize = 20;

#[derive(Default)]
pub struct Reader {
    pub pager: Pager,
    pub is_focused: bool,
    /// Which log, and its line.
    shown: Option<(usize, pages::Line)>,
}

impl Reader {
    pub fn show(&mut self, log: usize, path: &Path, line: &pages::Line, shared: &mut Shared) {
        if matches!(&self.shown, Some((own_log, own)) if *own_log == log && own == line) {
            return;
        }
        self.shown = Some((log, line.clone()));
        if !line.cut {
            self.pager = Pager::new(page(&line.text, &shared.cx.zone));
            return;
        }
        self.pager = Pager::default();
        let (path, line) = (path.to_owned(), line.clone());
        shared.work(move |_| {
            Message::Watch(WatchMessage::WholeLine {
                log,
                start: line.start,
                text: whole_line(&path, &line),
            })
        });
    }

    pub fn take_whole_line(
        &mut self,
        log: usize,
        start: u64,
        text: Result<String>,
        zone: &TimeZone,
    ) {
        let is_shown =
            |(own_log, line): &&(usize, pages::Line)| *own_log == log && line.start == start;
        let Some((_, line)) = self.shown.as_ref().filter(is_shown) else {
            return;
        };
        self.pager = Pager::new(match text {
            Ok(text) => page(&text, zone),
            Err(error) => {
                let mut page = Parts::default();
                page.warning(error);
                page.heading("Its start");
                page.text(line.text.clone());
                page
            }
        });
    }
}

/// A line as it is written, which a pane may have cut.
pub fn whole_line(path: &Path, line: &pages::Line) -> Result<String> {
    let length = line.end - line.start;
    if length > MAX_LINE_BYTES as u64 {
        let message = format!("this line has {} KiB, and the limit is 1 MiB", length >> 10);
        return Err(Error::new(
            Code::TooLarge,
            message,
            "Read it in your editor.",
        ));
    }
    let cannot_read = |cause| Error::io("read", path, cause);
    let (file, _) =
        file::open(path)?.ok_or_else(|| cannot_read(std::io::ErrorKind::NotFound.into()))?;
    let bytes = file::read_at(&file, line.start, length).map_err(cannot_read)?;
    Ok(text::clean(String::from_utf8_lossy(&bytes).trim_end()).into_owned())
}

fn page(line: &str, zone: &TimeZone) -> Parts {
    let mut page = Parts::default();
    match serde_json::from_str::<Map<String, Value>>(line) {
        Ok(fields) => {
            if let Some(record) = Record::parse(line) {
                add_summary(&mut page, &record, zone);
            }
            page.blank();
            add_fields(&mut page, named(&fields), "");
        }
        Err(cause) => {
            if line.trim_start().starts_with('{') {
                let why = cause.to_string().replace("line 1 column", "column");
                page.warning(format!("This is not valid JSON: {why}."));
                page.blank();
            }
            page.text(line.into());
        }
    }
    page
}

/// What the fields below may give only as numbers.
fn add_summary(page: &mut Parts, record: &Record, zone: &TimeZone) {
    let when = record.time().map(|time| match time.date(zone) {
        Some(date) => format!("{date} {}", time.clock(zone)),
        None => time.clock(zone).to_string(),
    });
    let level = record.level().map(|level| level_mark(Some(level), true));
    let parts = [
        Span::raw(when.unwrap_or_default()),
        level.unwrap_or_default(),
        Span::styled(
            text::one_line(record.kind().unwrap_or_default()),
            theme::ACCENT,
        ),
    ];
    let message = record.message().and_then(|message| message.lines().next());
    let message = text::one_line(&text::shorten(message.unwrap_or_default(), 200));
    for line in [
        lines::join(parts, "  "),
        Line::styled(message, theme::STRONG),
    ] {
        if line.width() > 0 {
            page.line(line);
        }
    }
}

fn named(fields: &Map<String, Value>) -> Vec<(String, &Value)> {
    fields
        .iter()
        .map(|(name, value)| (text::one_line(name), value))
        .collect()
}

fn add_fields(page: &mut Parts, fields: Vec<(String, &Value)>, indent: &str) {
    let widths = fields.iter().map(|(name, _)| name.width());
    let widest = widths
        .filter(|&width| width <= WIDEST_NAME)
        .max()
        .unwrap_or(0);
    let deeper = format!("{indent}  ");
    for (name, value) in fields {
        let gap = " ".repeat(widest.saturating_sub(name.width()) + 2);
        let name = Span::styled(format!("{indent}{name}"), theme::ACCENT);
        match value {
            Value::Object(inner) if !inner.is_empty() => {
                page.line(name);
                add_fields(page, named(inner), &deeper);
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                page.line(name);
                let numbered = items.iter().enumerate();
                add_fields(
                    page,
                    numbered
                        .map(|(index, item)| (format!("[{index}]"), item))
                        .collect(),
                    &deeper,
                );
            }
            Value::String(words) if words.trim_end().contains('\n') => {
                page.line(name);
                for line in text::clean(words).lines() {
                    page.text(format!("{deeper}{line}"));
                }
            }
            Value::String(words) if !words.trim().is_empty() => {
                let words = text::clean(words.trim_end()).into_owned();
                page.line(vec![name, gap.into(), words.into()]);
            }
            other => {
                let json = text::clean(&other.to_string()).into_owned();
                page.line(vec![name, gap.into(), Span::styled(json, theme::GOOD)]);
            }
        }
    }
}

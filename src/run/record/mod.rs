//! A line of an ordinary log, with its time, level, kind and message found under the names that loggers give them.

pub mod census;
mod filter;
mod group;
mod level;
mod telemetry;
#[cfg(test)]
mod tests;
mod time;

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::{Map, Value};

pub use self::filter::Filter;
pub use self::group::Group;
pub use self::level::Level;
use self::level::Scale;
pub use self::time::Time;
use super::{LogEntry, LogFormat, RunEvent, Tone};
use crate::file::pages::Line;

// In each list the first name that holds a value of the right sort wins. A dot may lead into an object.
#[rustfmt::skip]
const TIME_NAMES: &[&str] = &[
    "time", "timestamp", "ts", "@timestamp", "@t", "t", "Timestamp", "Time", "datetime", "date", "asctime",
    "timeUnixNano", "time_unix_nano", "hrTime", "observedTimeUnixNano", "timeMillis", "__REALTIME_TIMESTAMP",
    "record.time.timestamp",
];
#[rustfmt::skip]
const LEVEL_NAMES: &[&str] = &[
    "level", "severity", "log.level", "levelname", "level_name", "lvl", "loglevel", "log_level", "LogLevel", "Level",
    "@level", "@l", "severityText", "severity_text", "SeverityText", "record.level.name",
];
const LEVEL_NUMBERS: &[(&str, Scale)] = &[
    ("level", Scale::Tens),
    ("PRIORITY", Scale::Tens),
    ("levelno", Scale::Python),
    ("severityNumber", Scale::OpenTelemetry),
    ("severity_number", Scale::OpenTelemetry),
    ("SeverityNumber", Scale::OpenTelemetry),
];
/// structlog's message is its `event`, which to others is the kind.
#[rustfmt::skip]
const MESSAGE_NAMES: &[&str] = &[
    "msg", "message", "fields.message", "@message", "@m", "@mt", "Message", "MESSAGE", "short_message", "body",
    "body.stringValue", "Body", "record.message", "text", "log", "event",
];
/// What happened, or else which part of the program says so.
#[rustfmt::skip]
const KIND_NAMES: &[&str] = &[
    "event_type", "eventType", "type", "kind", "event", "event.action", "event.name", "event_name", "eventName",
    "logger", "logger_name", "log.logger", "target", "component", "module", "scope.name", "SourceContext",
];
/// A bare `name` is the logger's only beside one of these, as in bunyan, pino and Python.
const BESIDE_A_LOGGERS_NAME: [&str; 2] = ["hostname", "levelname"];
/// Objects that only wrap a record's own fields, whose names need not be spelled out.
const WRAPPERS: [&str; 2] = ["fields", "attributes"];

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Record(Record),
    /// Not JSON at all, like a banner or a stack trace.
    Text,
    /// The start of a record, whose end has yet to be written.
    Unfinished,
    Broken,
}

impl Entry {
    pub fn of(line: &Line) -> Self {
        if !line.text.trim_start().starts_with('{') {
            return Self::Text;
        }
        match Record::parse(&line.text) {
            Some(record) => Self::Record(record),
            None if line.cut => Record::of_start(&line.text).map_or(Self::Broken, Self::Record),
            None if line.unfinished => Self::Unfinished,
            None => Self::Broken,
        }
    }

    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            _ => None,
        }
    }

    /// A broken record counts as a warning, so that looking for trouble finds it.
    pub fn level(&self, line: &Line) -> Option<Level> {
        match self {
            Self::Record(record) => record.level(),
            Self::Text => Level::in_text(&line.text),
            Self::Unfinished => None,
            Self::Broken => Some(Level::Warn),
        }
    }
}

/// Its strings are as the JSON gives them, so they may hold control characters.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    fields: Map<String, Value>,
}

impl Record {
    pub fn parse(json: &str) -> Option<Self> {
        let fields = telemetry::unwrap(serde_json::from_str(json).ok()?);
        Some(Self { fields })
    }

    /// The fields that come before the place where a long line was cut.
    fn of_start(json: &str) -> Option<Self> {
        // What makes a line long is usually a string, and closing it saves its beginning.
        let closed = format!("{}\"", json.trim_end_matches('\\'));
        let mut fields = Map::new();
        // It fails at the cut, with the fields so far in hand.
        let _ = serde_json::Deserializer::from_str(&closed).deserialize_map(Gather(&mut fields));
        (!fields.is_empty()).then_some(Self { fields })
    }

    pub fn time(&self) -> Option<Time> {
        self.named_time().map(|(_, time)| time)
    }

    pub fn level(&self) -> Option<Level> {
        self.named_level().map(|(_, level)| level)
    }

    pub fn kind(&self) -> Option<&str> {
        self.named_kind().map(|(_, kind)| kind)
    }

    pub fn message(&self) -> Option<&str> {
        self.named_message().map(|(_, message)| message)
    }

    fn first<'a, T>(
        &'a self,
        names: impl IntoIterator<Item = &'static &'static str>,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Option<(&'static str, T)> {
        names
            .into_iter()
            .find_map(|&name| Some((name, read(lookup(&self.fields, name)?)?)))
    }

    fn named_time(&self) -> Option<(&'static str, Time)> {
        self.first(TIME_NAMES, Time::of)
    }

    fn named_level(&self) -> Option<(&'static str, Level)> {
        let numbered = |&(name, scale): &(&'static str, Scale)| {
            let value = self.fields.get(name)?;
            let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
            Some((name, Level::of_number(number, scale)?))
        };
        self.first(LEVEL_NAMES, |value| Level::parse(value.as_str()?))
            .or_else(|| LEVEL_NUMBERS.iter().find_map(numbered))
    }

    fn named_message(&self) -> Option<(&'static str, &str)> {
        self.first(MESSAGE_NAMES, Value::as_str)
    }

    fn named_kind(&self) -> Option<(&'static str, &str)> {
        let message = self.named_message().map(|(name, _)| name);
        let has_logger = BESIDE_A_LOGGERS_NAME
            .iter()
            .any(|name| self.fields.contains_key(*name));
        let names = KIND_NAMES
            .iter()
            .filter(|name| Some(**name) != message)
            .chain(has_logger.then_some(&"name"));
        self.first(names, Value::as_str)
    }

    /// A field as text. `level`, `kind` and `message` are what was found to be those, under whatever name.
    pub fn value(&self, name: &str) -> Option<Cow<'_, str>> {
        let found = match name {
            "level" => self.level().map(Level::word),
            "kind" if !self.fields.contains_key(name) => self.kind(),
            "message" => self.message(),
            _ => None,
        };
        if let Some(found) = found {
            return Some(found.into());
        }
        let wrapped = |wrapper: &&str| lookup(self.fields.get(*wrapper)?.as_object()?, name);
        match lookup(&self.fields, name).or_else(|| WRAPPERS.iter().find_map(wrapped))? {
            Value::Null => None,
            Value::String(text) => Some(text.into()),
            other => Some(other.to_string().into()),
        }
    }

    /// Every field but the four that were found, each by the name that `value` knows it by.
    pub fn other_fields(&self) -> Vec<(String, &Value)> {
        let found = [
            self.named_time().map(|(name, _)| name),
            self.named_level().map(|(name, _)| name),
            self.named_kind().map(|(name, _)| name),
            self.named_message().map(|(name, _)| name),
        ];
        let mut fields = Vec::new();
        add_leaves(&self.fields, "", &mut fields);
        fields.retain(|(name, _)| !found.contains(&Some(name.as_str())));
        for (name, _) in &mut fields {
            if let Some((wrapper, own)) = name.split_once('.')
                && WRAPPERS.contains(&wrapper)
                && lookup(&self.fields, own).is_none()
            {
                *name = own.to_owned();
            }
        }
        fields
    }
}

/// `a.b` is a key with a dot in it to some loggers, and a key within a key to others.
fn lookup<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    fields.get(name).or_else(|| {
        name.match_indices('.')
            .find_map(|(at, _)| lookup(fields.get(&name[..at])?.as_object()?, &name[at + 1..]))
    })
}

fn add_leaves<'a>(
    fields: &'a Map<String, Value>,
    prefix: &str,
    leaves: &mut Vec<(String, &'a Value)>,
) {
    for (name, value) in fields {
        match value {
            Value::Object(inner) => add_leaves(inner, &format!("{prefix}{name}."), leaves),
            _ => leaves.push((format!("{prefix}{name}"), value)),
        }
    }
}

/// Keeps each field of an object as it is read, so that an error loses only those that follow.
struct Gather<'a>(&'a mut Map<String, Value>);

impl<'de> Visitor<'de> for Gather<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((name, value)) = object.next_entry()? {
            self.0.insert(name, value);
        }
        Ok(())
    }
}

/// A log that is not a run's, of which no line is mere bookkeeping.
#[derive(Debug)]
pub struct OrdinaryLog;

impl LogFormat for OrdinaryLog {
    fn read<'a>(&self, line: &'a Line) -> Option<LogEntry<'a>> {
        Some(LogEntry {
            time: None,
            event: RunEvent::remark(Tone::Plain, line.text.as_str()),
        })
    }
}

//! How grave a record is, from the words and the numbers that loggers use.

use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

/// The same number is a different level to different loggers, so its field's name has to say whose it is.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    /// pino and bunyan count from 10 to 60, and leave the small numbers to syslog.
    Tens,
    Python,
    OpenTelemetry,
}

/// In plain text a level comes before the message, in which the same words mean nothing.
const HEAD_BYTES: usize = 64;

impl Level {
    pub fn word(self) -> &'static str {
        self.into()
    }

    /// slog's `INFO+2` and OpenTelemetry's `INFO2` are shades of their word.
    pub fn parse(word: &str) -> Option<Self> {
        let word = word
            .trim()
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
        Some(match word.to_ascii_lowercase().as_str() {
            "trace" | "trc" | "verbose" | "silly" | "finer" | "finest" => Self::Trace,
            "debug" | "dbg" | "fine" => Self::Debug,
            "info" | "inf" | "information" | "notice" | "success" | "http" => Self::Info,
            "warn" | "wrn" | "warning" => Self::Warn,
            "error" | "err" | "severe" | "exception" | "dpanic" => Self::Error,
            "fatal" | "ftl" | "critical" | "crit" | "panic" | "alert" | "emerg" | "emergency" => {
                Self::Fatal
            }
            _ => return None,
        })
    }

    pub fn of_number(number: u64, scale: Scale) -> Option<Self> {
        use Scale::{OpenTelemetry, Python, Tens};
        Some(match (scale, number) {
            (Tens, 10..20) | (Python, 1..10) | (OpenTelemetry, 1..5) => Self::Trace,
            (Tens, 7 | 20..30) | (Python, 10..20) | (OpenTelemetry, 5..9) => Self::Debug,
            (Tens, 5 | 6 | 30..40) | (Python, 20..30) | (OpenTelemetry, 9..13) => Self::Info,
            (Tens, 4 | 40..50) | (Python, 30..40) | (OpenTelemetry, 13..17) => Self::Warn,
            (Tens, 3 | 50..60) | (Python, 40..50) | (OpenTelemetry, 17..21) => Self::Error,
            (Tens, 0..3 | 60..70) | (Python, 50..60) | (OpenTelemetry, 21..25) => Self::Fatal,
            _ => return None,
        })
    }

    /// Of a line that is not JSON.
    pub fn in_text(line: &str) -> Option<Self> {
        let words = pattern!(
            r"(?-u:\b)(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL|level=[a-zA-Z]+)(?-u:\b)"
        );
        let found = words.find(line).filter(|word| word.start() < HEAD_BYTES)?;
        Self::parse(found.as_str().trim_start_matches("level="))
    }
}

//! When a record was written, from the forms in which loggers give it.

use jiff::Timestamp;
use jiff::civil::{self, Date, DateTime};
use jiff::tz::TimeZone;
use serde_json::Value;

/// A smaller number is a duration or a count, whatever its field is called. As seconds, this is in 1973.
const EARLIEST: i128 = 100_000_000;
const NANOS: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Instant(Timestamp),
    /// It names no zone, so it is shown as it is written.
    Local(DateTime),
    Clock(civil::Time),
}

impl Time {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text.trim()),
            Value::Number(number) => match number.as_u64() {
                Some(whole) => Self::since_epoch(whole.into(), 0.0),
                None => Self::of_fraction(number.as_f64()?),
            },
            // OpenTelemetry's JavaScript SDK gives seconds and nanoseconds.
            Value::Array(pair) if pair.len() == 2 => {
                let nanos = i128::from(pair[0].as_u64()?) * NANOS + i128::from(pair[1].as_u64()?);
                Self::since_epoch(nanos, 0.0).filter(|_| nanos >= EARLIEST * NANOS)
            }
            _ => None,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        if !text.contains(':') {
            return match text.parse::<u64>() {
                Ok(whole) => Self::since_epoch(whole.into(), 0.0),
                Err(_) => Self::of_fraction(text.parse().ok()?),
            };
        }
        let text = text
            .replacen('/', "-", 2)
            .replace(" UTC", "Z")
            .replace(" +", "+")
            .replace(" -", "-");
        if let Ok(instant) = text.parse() {
            Some(Self::Instant(instant))
        } else if let Ok(local) = text.parse() {
            Some(Self::Local(local))
        } else {
            text.parse().ok().map(Self::Clock)
        }
    }

    fn of_fraction(number: f64) -> Option<Self> {
        Self::since_epoch(number as i128, number.fract())
    }

    /// Its size tells seconds from milliseconds, microseconds and nanoseconds, for any date from 1973 to 5138.
    fn since_epoch(whole: i128, fraction: f64) -> Option<Self> {
        let unit = match whole / EARLIEST {
            ..1 => return None,
            1..1_000 => NANOS,
            1_000..1_000_000 => 1_000_000,
            1_000_000..1_000_000_000 => 1_000,
            _ => 1,
        };
        // A float is exact only to the microsecond here, and .123 must not come out as .122.
        let micros = (fraction * unit as f64 / 1e3).round() as i128;
        let nanos = (whole * unit).checked_add(micros * 1_000)?;
        let (seconds, rest) = (nanos / NANOS, nanos % NANOS);
        let instant = Timestamp::new(seconds.try_into().ok()?, rest.try_into().ok()?);
        instant.ok().map(Self::Instant)
    }

    pub fn clock(self, zone: &TimeZone) -> civil::Time {
        match self {
            Self::Instant(instant) => zone.to_datetime(instant).time(),
            Self::Local(local) => local.time(),
            Self::Clock(clock) => clock,
        }
    }

    pub fn date(self, zone: &TimeZone) -> Option<Date> {
        match self {
            Self::Instant(instant) => Some(zone.to_datetime(instant).date()),
            Self::Local(local) => Some(local.date()),
            Self::Clock(_) => None,
        }
    }
}

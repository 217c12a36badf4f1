//! Reading a time as people and tools write it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// A date, or a date and time. With no zone it is taken as UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    if let Ok(zoned) = text.parse() {
        return Some(zoned);
    }
    let plain: DateTime = text.trim_end_matches('Z').parse().ok()?;
    TimeZone::UTC.to_timestamp(plain).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_time_is_read_with_or_without_its_zone() {
        for text in [
            "2026-01-31",
            "2026-01-31T00:00",
            "2026-01-31T00:00Z",
            "2026-01-31 01:00:00+01:00",
        ] {
            assert_eq!(
                super::parse(text),
                "2026-01-31T00:00:00Z".parse().ok(),
                "{text}"
            );
        }
        assert_eq!(super::parse("yesterday"), None);
    }
}

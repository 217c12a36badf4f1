use jiff::tz::TimeZone;
use proptest::prelude::*;
use serde_json::json;

use super::census::{Census, MAX_VALUES, Tally};
use super::*;
use crate::testing::seeded;

fn line(text: &str) -> Line {
    Line {
        start: 0,
        end: text.len() as u64,
        text: text.into(),
        cut: false,
        unfinished: false,
    }
}

/// "date time | level | kind | message | other fields".
fn told(json: &str) -> String {
    let record = Record::parse(json).unwrap();
    let when = record.time().map(|time| {
        let date = time.date(&TimeZone::UTC).map(|date| format!("{date} "));
        format!("{}{}", date.unwrap_or_default(), time.clock(&TimeZone::UTC))
    });
    let others: Vec<_> = record
        .other_fields()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    [
        when.as_deref(),
        record.level().map(Level::word),
        record.kind(),
        record.message(),
        Some(&others.join(",")),
    ]
    .map(Option::unwrap_or_default)
    .join("|")
}

#[test]
fn each_loggers_record_is_understood() {
    #[rustfmt::skip]
    let examples = [
        ("pino", r#"{"level":30,"time":1796289342123,"pid":7,"hostname":"h","msg":"up"}"#,
            "2026-12-03 09:15:42.123|info||up|pid,hostname"),
        ("bunyan", r#"{"name":"api","hostname":"h","level":50,"msg":"down","time":"2026-12-03T09:15:42.100Z","v":0}"#,
            "2026-12-03 09:15:42.1|error|api|down|hostname,v"),
        ("zap", r#"{"level":"dpanic","ts":1796289342.123,"logger":"db","caller":"a.go:1","msg":"no"}"#,
            "2026-12-03 09:15:42.123|error|db|no|caller"),
        ("zap, with ISO times", r#"{"level":"warn","ts":"2026-12-03T10:15:42.000+0100","msg":"slow"}"#,
            "2026-12-03 09:15:42|warn||slow|"),
        ("slog", r#"{"time":"2026-12-03T04:15:42.5-05:00","level":"INFO+2","msg":"hi","req":{"id":1}}"#,
            "2026-12-03 09:15:42.5|info||hi|req.id"),
        ("logrus", r#"{"level":"warning","msg":"hot","name":"walrus","time":"2026-12-03T09:15:42Z"}"#,
            "2026-12-03 09:15:42|warn||hot|name"),
        ("structlog", r#"{"event":"signed in","logger":"auth","level":"critical","timestamp":"2026-12-03 09:15:42"}"#,
            "2026-12-03 09:15:42|fatal|auth|signed in|"),
        ("Python", r#"{"asctime":"2026-12-03 09:15:42,250","name":"root","levelname":"DEBUG","message":"x"}"#,
            "2026-12-03 09:15:42.25|debug|root|x|"),
        ("tracing", r#"{"timestamp":"2026-12-03T09:15:42Z","level":"TRACE","fields":{"message":"poll","n":3},"target":"a::b"}"#,
            "2026-12-03 09:15:42|trace|a::b|poll|n"),
        ("ECS, dotted", r#"{"@timestamp":"2026-12-03T09:15:42Z","log.level":"error","message":"m","event":{"action":"login"}}"#,
            "2026-12-03 09:15:42|error|login|m|"),
        ("ECS, nested", r#"{"@timestamp":"2026-12-03T09:15:42Z","log":{"level":"info","logger":"web"},"message":"m"}"#,
            "2026-12-03 09:15:42|info|web|m|"),
        ("OpenTelemetry", r#"{"timeUnixNano":"1796289342000000001","severityNumber":13,"body":{"stringValue":"b"},"attributes":[{"key":"k","value":{"intValue":"1"}}]}"#,
            "2026-12-03 09:15:42.000000001|warn||b|k"),
        ("OpenTelemetry, in JavaScript", r#"{"hrTime":[1796289342,5000000],"severityText":"ERROR2","body":"b"}"#,
            "2026-12-03 09:15:42.005|error||b|"),
        ("OpenTelemetry's collector", r#"{"resourceLogs":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"s"}}]},"scopeLogs":[{"logRecords":[{"severityNumber":17,"body":{"stringValue":"bad"}},{"severityNumber":9}]}]}]}"#,
            "|error||bad|records_in_batch,service.name"),
        ("journald", r#"{"__REALTIME_TIMESTAMP":"1796289342000000","PRIORITY":"4","MESSAGE":"m"}"#,
            "2026-12-03 09:15:42|warn||m|"),
        ("an event", r#"{"timestamp":"2026/12/03 10:15:42 +0100","event_type":"step_done","message":"Built"}"#,
            "2026-12-03 09:15:42||step_done|Built|"),
        ("an event with a message", r#"{"t":"09:15:42","event":"saved","msg":"m"}"#, "09:15:42||saved|m|"),
    ];
    for (logger, json, expected) in examples {
        assert_eq!(told(json), expected, "{logger}");
    }
}

#[test]
fn a_usual_name_with_an_unusual_value_stays_an_ordinary_field() {
    assert_eq!(
        told(
            r#"{"time":12.5,"date":"2026-12-03","ts":1e300,"level":"expert","type":7,"msg":{"a":1}}"#
        ),
        "||||time,date,ts,level,type,msg.a"
    );
}

#[test]
fn a_line_that_is_not_a_record_says_what_it_is() {
    let torn = line(r#"{"level":"error","msg":"a very lo"#);
    assert_eq!(Entry::of(&torn), Entry::Broken);
    let unfinished = Line {
        unfinished: true,
        ..torn.clone()
    };
    assert_eq!(Entry::of(&unfinished), Entry::Unfinished);
    let start = Entry::of(&Line { cut: true, ..torn });
    assert_eq!(start.record().unwrap().message(), Some("a very lo"));
    assert_eq!(Entry::of(&line(&r#"{"a":"#.repeat(5_000))), Entry::Broken);

    for (text, level) in [
        (
            "2026-12-03 09:15:42 ERROR the disk is full",
            Some(Level::Error),
        ),
        ("time=09:15:42 level=warn msg=ERROR", Some(Level::Warn)),
        ("no error here, and no INFORMATION", None),
    ] {
        assert_eq!(Entry::Text.level(&line(text)), level, "{text}");
    }
}

const LINES: [&str; 5] = [
    r#"{"level":30,"msg":"GET /health","status":200,"req":{"user":"Ann Lee"}}"#,
    r#"{"level":50,"msg":"GET /seats","status":503,"type":"http"}"#,
    r#"{"level":"debug","fields":{"message":"can't hold","status":"none"}}"#,
    "WARN status=200 in plain text",
    "{torn",
];

#[test]
fn each_form_of_filter_picks_its_lines() {
    for (filter, expected) in [
        ("", "01234"),
        ("get", "01"),
        ("get -health", "1"),
        ("\"GET /s\"", "1"),
        ("can't", "2"),
        ("status=200", "03"),
        ("status=20", ""),
        ("status!=200", "124"),
        ("status=NONE", "2"),
        ("status>=500", "1"),
        ("status >= 500", "1"),
        ("req.user=\"ann lee\"", "0"),
        ("message~seat", "1"),
        ("kind=http", "1"),
        ("level>=warn", "134"),
        ("level<info", "2"),
        ("level=error", "1"),
        ("\"status=200\"", "3"),
    ] {
        let parsed = Filter::parse(filter).unwrap();
        let picked = (0..LINES.len()).filter(|&index| parsed.includes(&line(LINES[index])));
        let picked: String = picked.map(|index| index.to_string()).collect();
        assert_eq!(picked, expected, "{filter}");
    }
}

#[test]
fn a_mistaken_filter_says_what_it_needs() {
    for (filter, message) in [
        ("a level>=loud", "`level>=loud` needs a level"),
        ("status>high", "`status>high` needs a number"),
        ("user=", "`user=` needs a value"),
    ] {
        assert_eq!(Filter::parse(filter).unwrap_err().message, message);
    }
}

#[test]
fn the_least_level_goes_round_and_leaves_the_rest_of_the_filter() {
    let mut filter = Filter::parse("\"a b\"").unwrap();
    for least in ["level>=info ", "level>=warn ", "level>=error ", ""] {
        filter = filter.with_next_level().unwrap();
        assert_eq!(filter.text(), format!("{least}\"a b\""));
    }
}

fn counted(census: &mut Census) -> census::Counts {
    census.advance();
    while !census.is_complete {
        census.advance();
    }
    census.counts()
}

#[test]
fn a_census_counts_each_line_once_and_starts_again_with_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut census = Census::new(file.path().into(), None, Filter::parse("-health").unwrap());
    let text = LINES.join("\n") + "\n";
    let tally = |times: usize| Tally {
        lines: 5 * times,
        shown: 4 * times,
        errors: times,
        warnings: times,
        broken: times,
    };
    for times in [1, 6_000, 2] {
        std::fs::write(&file, text.repeat(times)).unwrap();
        assert_eq!(counted(&mut census).all, tally(times));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_time_is_the_same_in_every_unit(millis in 100_000_000_000_i64..8_000_000_000_000) {
        let instant = jiff::Timestamp::from_millisecond(millis).unwrap();
        for value in [
            json!(millis as f64 / 1e3),
            json!(millis),
            json!(millis * 1_000),
            json!((millis * 1_000_000).to_string()),
            json!(instant.to_string()),
        ] {
            prop_assert_eq!(Time::of(&value), Some(Time::Instant(instant)), "{}", value);
        }
    }

    #[test]
    fn no_number_is_too_odd_for_a_time(number: f64, whole: u64) {
        for value in [json!(number), json!(number.to_string()), json!(whole), json!([whole, whole])] {
            let year = Time::of(&value).and_then(|time| time.date(&TimeZone::UTC)).map(|date| date.year());
            prop_assert!(year.is_none_or(|year| year >= 1973));
        }
    }

    #[test]
    fn every_line_is_in_one_group_which_counts_it(
        texts in prop::collection::vec(
            r#"\{"k":("[a-z]"|"\\u0061"|"é"|1\.0|1\.00|true|null|\[\])\}|\{"other":"a"\}|\{"k":|a|"#,
            0..80,
        ),
    ) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, texts.iter().map(|text| format!("{text}\n")).collect::<String>()).unwrap();
        let counts = counted(&mut Census::new(file.path().into(), Some("k".into()), Filter::default()));
        prop_assert!(counts.groups.len() <= MAX_VALUES + 2);
        let filters: Vec<_> = counts.groups.iter().map(|(group, _)| Filter::default().within("k", group.clone())).collect();
        for text in &texts {
            prop_assert_eq!(filters.iter().filter(|filter| filter.includes(&line(text))).count(), 1, "{}", text);
        }
        for (filter, (_, tally)) in filters.iter().zip(&counts.groups) {
            prop_assert_eq!(texts.iter().filter(|text| filter.includes(&line(text))).count(), tally.lines);
        }
    }
}

//! Frontmatter exactly as MindStone reads it. That is not YAML, and a YAML library would give other answers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::text::pattern;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Fields(pub BTreeMap<String, Value>);

/// The block and the body, of text whose line endings are LF.
pub fn split(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("---\n")?.split_once("\n---\n")
}

pub fn with_lf(text: &str) -> String {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    }
}

fn key_and_rest(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    is_key.then_some((key, rest.trim()))
}

fn scalar(text: &str) -> Value {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if text.is_empty() || text == "~" || text.eq_ignore_ascii_case("null") {
        Value::Null
    } else if let Ok(flag) = text.to_ascii_lowercase().parse::<bool>() {
        flag.into()
    } else if let Some(number) = text
        .parse::<i64>()
        .ok()
        .filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        number.into()
    } else if let Some(items) = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        items
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(|item| item.trim_matches(['"', '\'']))
            .collect()
    } else {
        text.strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(text)
            .into()
    }
}

impl Fields {
    pub fn parse(block: &str) -> Self {
        let mut fields = BTreeMap::new();
        let mut nested = BTreeMap::new();
        let mut lines = block.lines().peekable();
        while let Some(line) = lines.next() {
            let Some((key, rest)) = key_and_rest(line) else {
                continue;
            };
            let is_block = matches!(rest, ">" | ">-" | ">+" | "|" | "|-" | "|+");
            let takes_more = is_block || (key == "metadata" && rest.is_empty());
            let is_inside = |line: &&str| {
                takes_more && (line.starts_with([' ', '\t']) || line.trim().is_empty())
            };
            let inside: Vec<_> = std::iter::from_fn(|| lines.next_if(is_inside))
                .map(str::trim)
                .collect();
            let value = match rest.as_bytes() {
                [b'>', ..] if is_block => inside
                    .iter()
                    .copied()
                    .filter(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ")
                    .into(),
                _ if is_block => inside.join("\n").trim().into(),
                _ => {
                    nested.extend(
                        inside
                            .into_iter()
                            .filter_map(key_and_rest)
                            .map(|(key, rest)| (key.to_owned(), scalar(rest))),
                    );
                    scalar(rest)
                }
            };
            fields.insert(key.to_owned(), value);
        }

        for (key, value) in nested {
            let own = fields.entry(key).or_insert(Value::Null);
            *own = if own.is_null() { value } else { own.take() };
        }
        Self(fields)
    }

    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.is_set(key).then(|| {
            self.get(key)
                .as_str()
                .map_or_else(|| self.get(key).to_string(), String::from)
        })
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.get(key).as_array().map(|items| {
            items
                .iter()
                .filter_map(Value::as_str)
                .map(String::from)
                .collect()
        });
        items.unwrap_or_else(|| Vec::from_iter(self.text(key)))
    }

    /// As Python's `float` converts it.
    pub fn number(&self, key: &str) -> Option<f64> {
        match self.get(key) {
            Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
            Value::String(text) if !pattern!(r"(^|[^0-9])_|_([^0-9]|$)").is_match(text) => {
                text.trim().replace('_', "").parse().ok()
            }
            other => other.as_f64(),
        }
        .filter(|number| number.is_finite())
    }

    pub fn counter(&self, key: &str) -> f64 {
        self.number(key).unwrap_or(0.0).max(0.0)
    }

    /// At start-up anything that is not empty counts, so `no` and `"false"` mean true.
    pub fn is_set(&self, key: &str) -> bool {
        match self.get(key) {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            other => other.as_f64() != Some(0.0),
        }
    }

    pub fn date(&self, key: &str) -> Option<Timestamp> {
        crate::text::time::parse(&self.text(key)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn values_are_read_the_mindstone_way() {
        let fields = Fields::parse(
            "a: 'x' # c\nb: [\"p, q\", r]\ntags:\n  - t\nmy-key: 1\nc: >-\n  one\n\n  two\nd: 1\nd: 2.5\ne: no",
        );
        assert_eq!(
            json!(fields.0),
            json!({"a": "'x' # c", "b": ["p", "q", "r"], "tags": null, "c": "one two", "d": "2.5", "e": "no"})
        );
        assert!(fields.is_set("e"));
    }

    #[test]
    fn nested_fields_are_lifted_unless_the_top_level_has_a_value() {
        let fields = Fields::parse(
            "hits: 0\ncreated:\nmetadata: \n  hits: 7\n  created: 2026-01-02\n  deep:\n    critical: true\n  invariant: >\n    text",
        );
        assert_eq!(
            (
                fields.counter("hits"),
                fields.is_set("critical"),
                fields.text("invariant")
            ),
            (0.0, true, Some(">".into()))
        );
        assert_eq!(
            fields.date("created").unwrap().to_string(),
            "2026-01-02T00:00:00Z"
        );
    }

    #[test]
    fn numbers_go_through_a_float() {
        let counter = |text| Fields::parse(&format!("n: {text}")).counter("n");
        assert_eq!(
            [
                "\"3\"", "2.5", "true", "1_000", "'3'", "5 # note", "1e309", "-2"
            ]
            .map(counter),
            [3.0, 2.5, 1.0, 1000.0, 0.0, 0.0, 0.0, 0.0]
        );
    }

    #[test]
    fn an_imperfect_fence_means_no_fields() {
        for text in [
            "\u{feff}---\na: 1\n---\n",
            "--- \na: 1\n---\n",
            "---\na: 1\n---",
        ] {
            assert_eq!(split(text), None, "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_counter_is_always_a_usable_number(block in "((hits|metadata|é): ?(>|\\||\"|\\[|\\]|-|_|[0-9e.]{0,5}|inf|nan){0,3}\n ?){0,5}") {
            let hits = Fields::parse(&block).counter("hits");
            prop_assert!(hits.is_finite() && hits >= 0.0);
        }
    }
}

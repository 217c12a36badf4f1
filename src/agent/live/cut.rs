//! Making what can be made of a JSON record whose end was cut off for its length.

use serde_json::Value;

const MAX_DEPTH: usize = 128;
const LONGEST_ESCAPE: usize = r"\u0000".len();

/// The record as far as it goes, with whatever was open closed.
pub fn parse(start: &str) -> Option<Value> {
    let mut closers = Vec::new();
    let mut last_whole = None;
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut last_escape = None;
    for (at, byte) in start.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if is_in_string => (is_escaped, last_escape) = (true, Some(at)),
            b'"' => (is_in_string, last_escape) = (!is_in_string, None),
            _ if is_in_string => {}
            b'{' if closers.len() < MAX_DEPTH => closers.push('}'),
            b'[' if closers.len() < MAX_DEPTH => closers.push(']'),
            b'{' | b'[' => return None,
            b'}' | b']' => _ = closers.pop(),
            b',' => last_whole = Some((at, closers.clone())),
            _ => {}
        }
    }
    let closed = |kept: &str, closers: &[char]| {
        let closers: String = closers.iter().rev().collect();
        serde_json::from_str(&format!("{kept}{closers}")).ok()
    };
    if is_in_string {
        // The cut may have fallen inside an escape.
        let end = last_escape.filter(|at| start.len() - at < LONGEST_ESCAPE);
        let kept = &start[..end.unwrap_or(start.len())];
        if let Some(record) = closed(&format!("{kept}\""), &closers) {
            return Some(record);
        }
    }
    let (end, closers) = last_whole?;
    closed(&start[..end], &closers)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cut_text_is_kept_and_a_cut_name_or_number_is_not() {
        assert_eq!(
            parse(r#"{"a":[{"b":"lo"#),
            Some(json!({"a": [{"b": "lo"}]}))
        );
        assert_eq!(parse(r#"{"a":"x\u00"#), Some(json!({"a": "x"})));
        assert_eq!(parse(r#"{"a":1,"lo"#), Some(json!({"a": 1})));
        assert_eq!(parse(r#"{"a":"}","b":12"#), Some(json!({"a": "}"})));
        assert_eq!(parse("words"), None);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_came_before_the_cut_is_read(words in ".{0,40}", at: prop::sample::Index) {
            let rest = json!([{"text": words, "n": [1, null]}, words]).to_string();
            let cuts: Vec<_> = rest.char_indices().map(|(at, _)| at).collect();
            let record = parse(&format!(r#"{{"type":"user","rest":{}"#, &rest[..*at.get(&cuts)]));
            prop_assert_eq!(&record.unwrap()["type"], "user");
        }
    }
}

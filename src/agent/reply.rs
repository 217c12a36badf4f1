//! The schema that a reply must fit, and reading one back.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::text;

/// Flat, closed and with every property required, which is the strictest form that any agent asks for.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    close(&mut schema);
    schema
}

fn close(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else {
        return;
    };
    object.retain(|keyword, _| !["default", "title", "format"].contains(&keyword.as_str()));
    object.get_mut("items").into_iter().for_each(close);
    if let Some(properties) = object.get_mut("properties").and_then(Value::as_object_mut) {
        properties.values_mut().for_each(close);
        let names: Vec<_> = properties.keys().cloned().collect();
        object.insert("required".into(), names.into());
        object.insert("additionalProperties".into(), false.into());
    }
}

/// Finds the reply among any prose or code fences around it. The error says what to correct.
///
/// The reply is the last object that has one of the schema's fields, so an example or a first attempt that comes
/// before it never stands in for it, even if the reply is broken.
pub fn parse<T: DeserializeOwned + JsonSchema>(reply: &str) -> Result<T, String> {
    let schema = schema::<T>();
    let is_field = |name: &str| schema["properties"].get(name).is_some();
    let mut found: Option<serde_json::Result<Value>> = None;
    let mut other = None;
    let mut rest = reply;
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Map<String, Value>>();
        let mut length = 1;
        match values.next() {
            Some(Ok(object)) => {
                length = values.byte_offset();
                let place = if object.keys().any(|name| is_field(name)) {
                    &mut found
                } else {
                    &mut other
                };
                *place = Some(Ok(object.into()));
            }
            Some(Err(cause)) if first_key(rest).is_some_and(is_field) => found = Some(Err(cause)),
            _ => {}
        }
        rest = &rest[length..];
    }
    match found.or(other) {
        Some(object) => object
            .and_then(T::deserialize)
            .map_err(|cause| text::shorten(&text::one_line(&cause.to_string()), 300).into_owned()),
        None if reply.trim().is_empty() => Err("it was empty".into()),
        None => Err("it held no JSON object".into()),
    }
}

/// What a reply says before its first brace and after its last, if anything.
pub fn prose_around(reply: &str) -> Option<String> {
    let (before, rest) = reply.split_once('{')?;
    let (_, after) = rest.rsplit_once('}')?;
    Some(text::one_line(&format!("{before} {after}"))).filter(|prose| !prose.is_empty())
}

fn first_key(object: &str) -> Option<&str> {
    Some(
        object
            .strip_prefix('{')?
            .trim_start()
            .strip_prefix('"')?
            .split_once('"')?
            .0,
    )
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Sample {
        title: Vec<u8>,
        #[serde(default)]
        note: String,
    }

    #[test]
    fn the_schema_is_closed_and_a_property_may_be_named_like_a_keyword() {
        let schema = schema::<Sample>();
        assert_eq!(
            (&schema["required"], &schema["additionalProperties"]),
            (&json!(["title", "note"]), &json!(false))
        );
    }

    #[test]
    fn a_fenced_reply_is_read_and_an_empty_object_is_not_a_result() {
        assert_eq!(
            parse("Here:\n```json\n{\"title\": [1]}\n```"),
            Ok(Sample {
                title: vec![1],
                note: String::new()
            })
        );
        assert!(
            parse::<Sample>("{}")
                .unwrap_err()
                .contains("missing field `title`")
        );
        assert_eq!(parse::<Sample>("} {"), Err("it held no JSON object".into()));
    }

    #[test]
    fn braces_around_the_reply_are_passed_over() {
        let reply = r#"In `fn a() { b({}) }` and {"x": 1}, unlike {"title": []}: {"title": [2], "note": "{\"title\": []}"} See {c}."#;
        assert_eq!(
            parse(reply),
            Ok(Sample {
                title: vec![2],
                note: r#"{"title": []}"#.into()
            })
        );
    }

    #[test]
    fn an_example_never_stands_in_for_a_broken_reply() {
        for broken in [r#"{"title": [1, "#, r#"{"title": "one"}"#] {
            assert!(parse::<Sample>(&format!(r#"Not {{"title": []}} but {broken}"#)).is_err());
        }
    }
}

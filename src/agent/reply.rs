//! The schema that a reply must fit, and reading one back.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::system::text;

/// Flat, closed and with every property required, which is the strictest form that any agent asks for.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    close(&mut schema);
    schema
}

fn close(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else { return };
    object.retain(|keyword, _| !["default", "title", "format"].contains(&keyword.as_str()));
    object.get_mut("items").into_iter().for_each(close);
    if let Some(properties) = object.get_mut("properties").and_then(Value::as_object_mut) {
        properties.values_mut().for_each(close);
        let names: Vec<_> = properties.keys().cloned().collect();
        object.insert("required".into(), names.into());
        object.insert("additionalProperties".into(), false.into());
    }
}

/// Accepts the object with prose or a code fence around it. The error says what to correct.
pub fn parse<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let object = reply.find('{').zip(reply.rfind('}')).and_then(|(start, end)| reply.get(start..=end));
    match object {
        Some(object) => serde_json::from_str(object)
            .map_err(|cause| text::shorten(&text::one_line(&cause.to_string()), 300).into_owned()),
        None if reply.trim().is_empty() => Err("it was empty".into()),
        None => Err("it held no JSON object".into()),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Reply {
        title: Vec<u8>,
        #[serde(default)]
        note: String,
    }

    #[test]
    fn the_schema_is_closed_and_a_property_may_be_named_like_a_keyword() {
        let schema = schema::<Reply>();
        assert_eq!(
            (&schema["required"], &schema["additionalProperties"]),
            (&json!(["title", "note"]), &json!(false))
        );
    }

    #[test]
    fn a_fenced_reply_is_read_and_an_empty_object_is_not_a_result() {
        assert_eq!(
            parse("Here:\n```json\n{\"title\": [1]}\n```"),
            Ok(Reply { title: vec![1], note: String::new() })
        );
        assert!(parse::<Reply>("{}").unwrap_err().contains("missing field `title`"));
        assert_eq!(parse::<Reply>("} {"), Err("it held no JSON object".into()));
    }
}

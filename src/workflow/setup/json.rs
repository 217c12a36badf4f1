//! Changing a JSON document's value while every byte that need not change stays, so that a removal undoes an addition.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

/// A member of an object or an array, as it is written.
struct Member<'a> {
    key: Option<String>,
    /// The space before it, and any key.
    lead: &'a str,
    value: &'a str,
    /// The space before its comma.
    trail: &'a str,
}

pub fn rewritten(document: &str, after: &Value) -> serde_json::Result<String> {
    let mut indents = document
        .lines()
        .filter_map(|line| line.strip_suffix(line.trim_start()));
    let unit = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    match document.trim() {
        "" => Ok(written(after, "\n", unit)? + "\n"),
        body => Ok(document.replacen(body, &patched(body, after, "\n", unit)?, 1)),
    }
}

/// `margin` is the space before the value's own member, which has a newline if that has a line to itself.
fn patched(text: &str, after: &Value, margin: &str, unit: &str) -> serde_json::Result<String> {
    if serde_json::from_str::<Value>(text)? == *after {
        return Ok(text.into());
    }
    let wanted: Vec<(Option<&String>, &Value)> = match after {
        Value::Object(fields) if text.starts_with('{') => fields
            .iter()
            .map(|(key, value)| (Some(key), value))
            .collect(),
        Value::Array(items) if text.starts_with('[') => {
            items.iter().map(|item| (None, item)).collect()
        }
        _ => return written(after, margin, unit),
    };
    let (mut members, closing) = members(text)?;
    let Some((first, last)) = members
        .first()
        .zip(members.last())
        .filter(|_| !wanted.is_empty())
    else {
        return written(after, margin, unit);
    };
    let (opening, gap) = (space_of(first.lead), space_of(last.lead));
    let mut parts = Vec::new();
    for (key, value) in wanted {
        let is_it = |member: &Member<'_>| match key {
            Some(_) => member.key.as_ref() == key,
            None => serde_json::from_str(member.value).is_ok_and(|old: Value| old == *value),
        };
        parts.push(
            match members
                .iter()
                .position(is_it)
                .map(|index| members.remove(index))
            {
                Some(Member {
                    lead,
                    value: old,
                    trail,
                    ..
                }) => format!(
                    "{lead}{}{trail}",
                    patched(old, value, space_of(lead), unit)?
                ),
                None => {
                    let key = key
                        .map(|key| format!("{}: ", Value::from(key.as_str())))
                        .unwrap_or_default();
                    format!("{gap}{key}{}", written(value, gap, unit)?)
                }
            },
        );
    }
    Ok(format!(
        "{}{opening}{}{closing}",
        &text[..1],
        parts.join(",").trim_start()
    ))
}

fn space_of(lead: &str) -> &str {
    &lead[..lead.len() - lead.trim_start().len()]
}

/// In order, with what follows the last.
fn members(text: &str) -> serde_json::Result<(Vec<Member<'_>>, &str)> {
    let mut values: Vec<(Option<String>, &RawValue)> = if text.starts_with('{') {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
        fields
            .into_iter()
            .map(|(key, value)| (Some(key), value))
            .collect()
    } else {
        serde_json::from_str::<Vec<&RawValue>>(text)?
            .into_iter()
            .map(|value| (None, value))
            .collect()
    };
    // Each is a slice of `text`.
    let offset = |value: &RawValue| value.get().as_ptr().addr() - text.as_ptr().addr();
    values.sort_by_key(|(_, value)| offset(value));
    let (mut members, mut done) = (Vec::new(), 1);
    for (key, value) in values {
        let end = offset(value) + value.get().len();
        let lead = &text[done..offset(value)];
        let space = space_of(&text[end..]);
        let has_comma = text[end + space.len()..].starts_with(',');
        done = if has_comma {
            end + space.len() + 1
        } else {
            end
        };
        members.push(Member {
            key,
            lead,
            value: value.get(),
            trail: if has_comma { space } else { "" },
        });
    }
    Ok((members, &text[done..]))
}

/// Over several lines, unless it is to share one with its neighbours.
fn written(value: &Value, margin: &str, unit: &str) -> serde_json::Result<String> {
    let Some((_, indent)) = margin.rsplit_once('\n') else {
        return Ok(value.to_string());
    };
    let mut bytes = Vec::new();
    value.serialize(&mut Serializer::with_formatter(
        &mut bytes,
        PrettyFormatter::with_indent(unit.as_bytes()),
    ))?;
    Ok(String::from_utf8_lossy(&bytes).replace('\n', &format!("\n{indent}")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn what_is_added_and_taken_out_again_leaves_every_byte(spaces in prop::collection::vec("[ \t\n]{0,3}", 12)) {
            let pieces = ["", "{", r#""a": {"#, r#""list":"#, "[", r#""caf\u00e9""#, ",", "1.50", "]", r#"}, "z": null"#, "}", ""];
            let document = String::from_iter(pieces.iter().zip(&spaces).map(|(piece, space)| format!("{piece}{space}")));
            let before: Value = serde_json::from_str(&document).unwrap();
            let mut after = before.clone();
            after["a"]["list"].as_array_mut().unwrap().push(json!({"ours": [1]}));
            after["ours"] = json!({"x": true});
            let added = rewritten(&document, &after).unwrap();
            prop_assert_eq!(serde_json::from_str::<Value>(&added).unwrap(), after);
            prop_assert_eq!(rewritten(&added, &before).unwrap(), document);
        }
    }
}

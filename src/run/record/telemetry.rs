//! OpenTelemetry's wire format, unwrapped into an ordinary record.

use serde_json::{Map, Value};

use super::Record;

/// One line of the collector's is a batch. Its gravest record stands for it, and says how many there are.
pub fn unwrap(mut fields: Map<String, Value>) -> Map<String, Value> {
    if let Some(record) = fields.get("resourceLogs").and_then(gravest) {
        return record;
    }
    flatten_attributes(&mut fields);
    fields
}

fn gravest(resources: &Value) -> Option<Map<String, Value>> {
    let mut batch = Vec::new();
    for resource in items(resources) {
        for scope in items(&resource["scopeLogs"]) {
            for record in items(&scope["logRecords"]).filter_map(Value::as_object) {
                let mut fields = record.clone();
                flatten_attributes(&mut fields);
                fields.extend(attributes(&resource["resource"]["attributes"]).unwrap_or_default());
                if let Some(scope) = scope.get("scope") {
                    fields.insert("scope".into(), scope.clone());
                }
                batch.push(Record { fields });
            }
        }
    }
    let count = batch.len();
    let mut fields = batch.into_iter().max_by_key(Record::level)?.fields;
    if count > 1 {
        fields.shift_insert(0, "records_in_batch".into(), count.into());
    }
    Some(fields)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn flatten_attributes(fields: &mut Map<String, Value>) {
    if let Some(list) = fields.get_mut("attributes")
        && let Some(flat) = attributes(list)
    {
        *list = flat.into();
    }
}

/// `[{"key": "a", "value": {"intValue": 1}}]` is `{"a": 1}`. `None` for a list of any other shape.
fn attributes(list: &Value) -> Option<Map<String, Value>> {
    let pair = |item: &Value| {
        let value = item["value"].as_object()?.values().next()?;
        Some((item["key"].as_str()?.to_owned(), value.clone()))
    };
    list.as_array()?.iter().map(pair).collect()
}

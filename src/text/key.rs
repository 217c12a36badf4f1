//! Spelling out values for the ids and keys that are stored. Their form is part of the stored format.

pub fn quoted(text: &str) -> String {
    format!("{text:?}")
}

pub fn optional(text: Option<&str>) -> String {
    text.map_or("None".into(), |text| format!("Some({})", quoted(text)))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

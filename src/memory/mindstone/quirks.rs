//! Where MindStone reads a memory otherwise than its author meant.

use serde_json::Value;

use super::frontmatter::Fields;
use crate::text::{self, pattern};

/// `block` is the frontmatter of `text`, and is empty if MindStone sees none.
pub fn of(text: &str, block: &str, fields: &Fields) -> Vec<String> {
    if block.is_empty() {
        return Vec::from_iter(
            why_hidden(text).map(|cause| format!("{cause}, so MindStone sees no fields at all")),
        );
    }
    let set = fields.0.iter().filter(|(_, value)| !value.is_null());
    let mut quirks: Vec<_> = set
        .filter_map(|(key, value)| of_field(key, value, block, fields))
        .collect();
    for found in pattern!(r"(?m)^ *([A-Za-z_]+): *\n *- ").captures_iter(block) {
        quirks.push(format!(
            "{} is a dash list, which is read as empty",
            &found[1]
        ));
    }
    quirks.iter().map(|quirk| text::one_line(quirk)).collect()
}

fn why_hidden(text: &str) -> Option<&'static str> {
    let rest = text.trim_start_matches('\u{feff}');
    if !rest.trim_start().starts_with("---") {
        None
    } else if rest.len() != text.len() {
        Some("a byte-order mark hides its frontmatter")
    } else {
        Some("a fence with space around it, or with no newline after it, hides its frontmatter")
    }
}

fn of_field(key: &str, value: &Value, block: &str, fields: &Fields) -> Option<String> {
    let is_odd_text = value
        .as_str()
        .is_some_and(|text| !["", "true", "True", "1"].contains(&text));
    let is_unusable = || fields.number(key).is_none_or(|number| number < 0.0);
    Some(match key {
        "critical" | "evergreen" if is_odd_text => {
            format!("{key} is the text {value}, which at start-up means true")
        }
        "hits" | "prevented" | "half_life_days" if is_unusable() => {
            format!("{key} is {value}, which is not a usable number, so its default applies")
        }
        "hits"
            if fields.counter(key) > 0.0 && !pattern!(r"(?m)^hits: *[0-9]+ *$").is_match(block) =>
        {
            "hits is not a bare number in column 0, so the Stop hook's next hit resets it to 1"
                .into()
        }
        "created" | "last_applied" if fields.date(key).is_none() => {
            format!("{key} is {value}, which is not a date, so it may never decay")
        }
        _ if matches!(value.as_str(), Some(">" | "|" | ">-" | "|-")) => {
            format!("{key} is a block under metadata, which is read as just {value}")
        }
        _ => return None,
    })
}

//! Choosing the field to split by, from those that the latest records have.

use ratatui::text::Line;

use super::message::WatchMessage;
use crate::file::pages;
use crate::run::record::Entry;
use crate::run::record::census::MAX_VALUES;
use crate::text;
use crate::tui::dialogs::{Picker, PickerItem};
use crate::tui::message::Message;
use crate::tui::theme;

/// A log whose keys are themselves data would offer no end of them.
const MOST_FIELDS: usize = 200;

struct Field {
    name: String,
    /// One more than can have panes, at most.
    values: Vec<String>,
    records: usize,
}

/// `None` if there is nothing to choose.
pub fn picker<'a>(lines: impl Iterator<Item = &'a pages::Line>, is_split: bool) -> Option<Picker> {
    let mut fields = fields(lines);
    // A good one has a few values, and nearly every record has it.
    fields.sort_by_key(|field| {
        let is_telling = (2..=MAX_VALUES).contains(&field.values.len());
        std::cmp::Reverse((is_telling, field.records))
    });
    let split = |field| Message::Watch(WatchMessage::Split(field));
    let whole = is_split.then(|| PickerItem {
        text: "Do not split".into(),
        aside: Line::default(),
        message: split(None),
    });
    let choice = |field: Field| {
        let values = if field.values.len() > MAX_VALUES {
            "many values".into()
        } else {
            text::one_line(&text::shorten(&field.values.join(", "), 22))
        };
        PickerItem {
            text: text::one_line(&field.name).into(),
            aside: Line::styled(values, theme::QUIET),
            message: split(Some(field.name)),
        }
    };
    let choices: Vec<_> = whole
        .into_iter()
        .chain(fields.into_iter().map(choice))
        .collect();
    (!choices.is_empty()).then(|| Picker::new("A pane for each value of", choices))
}

fn fields<'a>(lines: impl Iterator<Item = &'a pages::Line>) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for line in lines {
        let Entry::Record(record) = Entry::of(line) else {
            continue;
        };
        let others = record.other_fields().into_iter().map(|(name, _)| name);
        for name in others.chain(["kind".into(), "level".into()]) {
            let Some(value) = record.value(&name).map(String::from) else {
                continue;
            };
            let has_room = fields.len() < MOST_FIELDS;
            match fields.iter_mut().find(|field| field.name == name) {
                Some(field) => {
                    field.records += 1;
                    if field.values.len() <= MAX_VALUES && !field.values.contains(&value) {
                        field.values.push(value);
                    }
                }
                None if has_room => fields.push(Field {
                    name,
                    values: vec![value],
                    records: 1,
                }),
                None => {}
            }
        }
    }
    fields
}

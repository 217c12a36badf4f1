//! A bullet that only names a severity, with the findings nested in it.

use super::entry;
use super::mention::{FindingStanding, Mention, MentionForm};
use super::outline::Outline;
use super::rated_heading::only_severity;
use super::words;
use crate::report::model::Finding;
use crate::text;

/// `None` for a bullet of any other shape.
pub fn mentions(outline: &Outline<'_>, index: usize) -> Option<Vec<Mention>> {
    let block = &outline.blocks[index];
    let (label, _) = block.text.split_once('\n').filter(|_| block.is_item())?;
    let severity = only_severity(label).filter(|_| !entry::is_count(label))?;

    let span = outline.span(index, 0);
    let (mut offset, mut items) = (span.start, Vec::new());
    for line in outline.source[span].split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        if let Some(title) = item_text(line.trim()).filter(|_| offset > block.offset) {
            items.push((indent, offset + indent, title.replace("**", "")));
        }
        offset += line.len();
    }
    let outermost = items.iter().map(|(indent, ..)| *indent).min()?;
    items.retain(|(indent, ..)| *indent == outermost);
    // Fields describe one finding.
    if items
        .iter()
        .any(|(.., title)| entry::field_in(title, &entry::FIELDS).is_some())
    {
        return None;
    }
    items.retain(|(.., title)| !words::is_placeholder(title) && !words::says_none(title));
    let mentions = items.into_iter().map(|(_, offset, title)| Mention {
        finding: Finding {
            location: entry::quoted_location(&title, true),
            ..Finding::new(&text::shorten(&text::clean(&title), 300), severity, offset)
        },
        form: MentionForm::Bullet,
        standing: FindingStanding::marked_on(&title),
        number: None,
        blocks: index..index + 1,
    });
    Some(mentions.collect())
}

fn item_text(line: &str) -> Option<&str> {
    let (marker, rest) = line.split_once(' ')?;
    let is_number = marker
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.parse::<usize>().is_ok());
    (is_number || ["-", "*", "+"].contains(&marker)).then_some(rest.trim_start())
}

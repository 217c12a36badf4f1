//! Finding the section of a spec that a finding points at.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use crate::code::Source;
use crate::text::pattern;

struct Heading<'a> {
    line: usize,
    level: HeadingLevel,
    words: &'a str,
}

impl Heading<'_> {
    fn number(&self) -> Option<&str> {
        let is_numbered = pattern!(r"(?i)^(§|section)? *[0-9]").is_match(self.words);
        number_in(self.words).filter(|_| is_numbered)
    }
}

fn number_in(text: &str) -> Option<&str> {
    Some(pattern!(r"[0-9]+(\.[0-9]+)*").find(text)?.as_str())
}

/// Its lines, counted from 0, from its heading to the next that is not below it.
///
/// `location` is a model's words: "§3.2", "Section 3", or the section's title.
pub fn find(spec: &Source, location: &str) -> Option<Range<usize>> {
    let headings = headings(spec);
    let by_number = number_in(location).and_then(|wanted| {
        // "§3.2" may be the second paragraph of §3.
        let mut candidates = [wanted].into_iter().chain(wanted.split('.').next());
        candidates.find_map(|wanted| {
            headings
                .iter()
                .position(|heading| heading.number() == Some(wanted))
        })
    });
    let index = by_number.or_else(|| by_title(&headings, location))?;
    let Heading { line, level, .. } = headings[index];
    let next = headings[index + 1..]
        .iter()
        .find(|later| later.level <= level);
    let mut end = next.map_or(spec.line_count(), |next| next.line);
    while end > line + 1 && spec.line(end - 1).trim().is_empty() {
        end -= 1;
    }
    Some(line..end)
}

/// The longest title that the location holds.
fn by_title(headings: &[Heading<'_>], location: &str) -> Option<usize> {
    let location = location.to_lowercase();
    let title = |heading: &Heading<'_>| {
        let words = heading
            .words
            .trim_start_matches(|c: char| !c.is_alphabetic());
        words.to_lowercase()
    };
    let titles = headings.iter().map(title).enumerate();
    let named = titles.filter(|(_, title)| !title.is_empty() && location.contains(title));
    named
        .max_by_key(|(_, title)| title.len())
        .map(|(index, _)| index)
}

fn headings(spec: &Source) -> Vec<Heading<'_>> {
    let mut headings = Vec::new();
    for (event, bytes) in Parser::new(spec.text()).into_offset_iter() {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let line = spec.line_at(bytes.start);
            let words = spec.line(line).trim_matches(['#', '*', ' ']);
            headings.push(Heading { line, level, words });
        }
    }
    headings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_found_by_its_number_or_its_title() {
        let spec = Source::new(
            "spec.md",
            "# Queue v2\n\n## 2. Leases\n\ntext\n\n### 2.1 Renewal\n\n```\n## 3. In a fence\n```\n\nSection 3: Retries\n---\nmore\n",
        );
        for (location, expected) in [
            ("§2", Some(2..11)),
            ("Section 2.1, second paragraph", Some(6..11)),
            ("§2.4", Some(2..11)),
            ("§3", Some(12..15)),
            ("under Renewal", Some(6..11)),
            ("§9", None),
            ("", None),
        ] {
            assert_eq!(find(&spec, location), expected, "{location}");
        }
    }
}

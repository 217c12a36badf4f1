//! The entries of `questions.md`. The section that an entry is in is its state.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::system::text::{self, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Open,
    Deferred,
    Answered,
    Dropped,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub section: Section,
    pub line: usize,
    pub fields: Vec<(String, String)>,
}

impl Entry {
    /// When a key repeats, the first wins.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn is_answered_with(&self, answer: &str) -> bool {
        self.section == Section::Answered && self.get("answer") == Some(&text::one_line(answer))
    }

    pub fn task(&self) -> Option<&str> {
        std::path::Path::new(self.get("task")?).file_stem()?.to_str()
    }

    pub fn asked_at(&self) -> Option<Timestamp> {
        let asked = self.get("asked")?;
        asked.parse().ok().or_else(|| {
            TimeZone::UTC.to_timestamp(asked.trim_end_matches('Z').parse::<DateTime>().ok()?).ok()
        })
    }

    /// An option's own text may hold the separator, so only one that a label follows divides.
    pub fn options(&self) -> Vec<String> {
        let mut options: Vec<String> = Vec::new();
        for part in self
            .get("options")
            .into_iter()
            .flat_map(|options| options.split(" · "))
            .filter(|part| !part.is_empty())
        {
            match options
                .last_mut()
                .filter(|last| last.starts_with('(') && !pattern!(r"^\([a-zA-Z]\)").is_match(part))
            {
                Some(last) => last.extend([" · ", part]),
                None => options.push(part.into()),
            }
        }
        options
    }
}

pub fn parse(text: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let (mut section, mut is_fenced, mut is_in_entry) = (None, false, false);
    for (index, line) in text.lines().enumerate() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            is_fenced = !is_fenced;
        } else if is_fenced {
        } else if line.starts_with("# ") || line.starts_with("## ") {
            let name = line
                .strip_prefix("## ")
                .and_then(|heading| heading.split("<!--").next())
                .unwrap_or_default()
                .trim()
                .to_lowercase();
            let sections = [
                ("open", Section::Open),
                ("deferred", Section::Deferred),
                ("answered", Section::Answered),
                ("dropped", Section::Dropped),
            ];
            (section, is_in_entry) =
                (sections.into_iter().find(|(known, _)| *known == name).map(|(_, section)| section), false);
        } else if line.starts_with('#') {
            let found = pattern!(r"^### +[Qq]([0-9]+)\. *(.*)").captures(line).zip(section);
            is_in_entry = found.is_some();
            entries.extend(found.map(|(found, section)| Entry {
                id: format!("Q{}", &found[1]),
                title: found[2].into(),
                section,
                line: index + 1,
                fields: Vec::new(),
            }));
        } else if let Some((entry, field)) = entries
            .last_mut()
            .filter(|_| is_in_entry)
            .zip(pattern!(r"^[-*] ([A-Za-z][A-Za-z-]*): *(.*)").captures(line))
        {
            entry.fields.push((field[1].to_lowercase(), field[2].trim().into()));
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_in_the_four_sections_and_outside_fences_count() {
        let text = "```\n## Open\n### Q1. sample\n```\n## Open <!-- x -->\n### Q7. cache\n- options: (a) x · y · (b) z\n- asked: 2026-02-03T04:05Z\n\
                    #### notes\n- ask: not a field\n## Archive\n### Q8. elsewhere\n## Answered\n### Q2. old\n";
        let entries = parse(text);
        assert_eq!(
            entries.iter().map(|entry| (entry.id.as_str(), entry.section)).collect::<Vec<_>>(),
            [("Q7", Section::Open), ("Q2", Section::Answered)]
        );
        assert_eq!(
            (entries[0].options(), entries[0].get("ask")),
            (vec!["(a) x · y".into(), "(b) z".into()], None)
        );
        assert_eq!(entries[0].asked_at().unwrap().to_string(), "2026-02-03T04:05:00Z");
    }
}

//! The entries of `questions.md`. The section that an entry is in is its state.

use jiff::Timestamp;

use crate::text::{self, markdown, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Open,
    Deferred,
    Answered,
    Dropped,
}

impl Section {
    fn begun_by(heading: &str) -> Option<Self> {
        let name = heading.strip_prefix("## ")?.split("<!--").next()?;
        match name.trim().to_lowercase().as_str() {
            "open" => Some(Self::Open),
            "deferred" => Some(Self::Deferred),
            "answered" => Some(Self::Answered),
            "dropped" => Some(Self::Dropped),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuestionEntry {
    pub id: String,
    pub title: String,
    pub section: Section,
    pub line: usize,
    pub fields: Vec<(String, String)>,
}

impl QuestionEntry {
    /// When a key repeats, the first wins.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    pub fn is_answered_with(&self, answer: &str) -> bool {
        self.section == Section::Answered && self.get("answer") == Some(&text::one_line(answer))
    }

    pub fn task(&self) -> Option<&str> {
        std::path::Path::new(self.get("task")?)
            .file_stem()?
            .to_str()
    }

    pub fn asked_at(&self) -> Option<Timestamp> {
        text::time::parse(self.get("asked")?)
    }

    /// An option's own text may hold the separator, so only one that a label follows divides.
    pub fn options(&self) -> Vec<String> {
        let mut options: Vec<String> = Vec::new();
        let parts = self.get("options").unwrap_or_default().split(" · ");
        for part in parts.filter(|part| !part.is_empty()) {
            let has_label = pattern!(r"^\([a-zA-Z]\)").is_match(part);
            match options.last_mut() {
                Some(last) if last.starts_with('(') && !has_label => last.extend([" · ", part]),
                _ => options.push(part.into()),
            }
        }
        options
    }

    fn begun_by(heading: &str, section: Option<Section>, line: usize) -> Option<Self> {
        let found = pattern!(r"^### +[Qq]([0-9]+)\. *(.*)").captures(heading)?;
        let id = format!("Q{}", &found[1]);
        let title = found[2].into();
        Some(Self {
            id,
            title,
            section: section?,
            line,
            fields: Vec::new(),
        })
    }
}

/// Many a project has a `questions.md` of another kind.
pub fn is_inbox(text: &str) -> bool {
    let has = |section| {
        text.lines()
            .any(|line| Section::begun_by(line) == Some(section))
    };
    (has(Section::Open) && has(Section::Answered)) || !parse(text).is_empty()
}

pub fn parse(text: &str) -> Vec<QuestionEntry> {
    let mut entries = Vec::new();
    let mut section = None;
    let mut current = None::<QuestionEntry>;
    for (index, line) in markdown::unfenced_lines(text) {
        if line.starts_with("# ") || line.starts_with("## ") {
            section = Section::begun_by(line);
        }
        if line.starts_with('#') {
            entries.extend(current);
            current = QuestionEntry::begun_by(line, section, index + 1);
        } else if let Some(entry) = &mut current
            && let Some(field) = pattern!(r"^[-*] ([A-Za-z][A-Za-z-]*): *(.*)").captures(line)
        {
            entry
                .fields
                .push((field[1].to_lowercase(), field[2].trim().into()));
        }
    }

    entries.extend(current);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_in_the_four_sections_and_outside_fences_count() {
        let text = "```\n## Open\n### Q1. sample\n```\n## Open <!-- x -->\n### Q7. cache\n\
                    - options: (a) x · y · (b) z\n- asked: 2026-02-03T04:05Z\n\
                    #### notes\n- ask: not a field\n## Archive\n### Q8. elsewhere\n## Answered\n### Q2. old\n";
        let entries = parse(text);
        assert_eq!(
            entries
                .iter()
                .map(|entry| (entry.id.as_str(), entry.section))
                .collect::<Vec<_>>(),
            [("Q7", Section::Open), ("Q2", Section::Answered)]
        );
        assert_eq!(
            (entries[0].options(), entries[0].get("ask")),
            (vec!["(a) x · y".into(), "(b) z".into()], None)
        );
        assert_eq!(
            entries[0].asked_at().unwrap().to_string(),
            "2026-02-03T04:05:00Z"
        );
    }
}

//! Reading Markdown within the limits, and writing it so that outside words stay words.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::pattern;
use crate::text;

const MAX_NESTING: usize = 128;
pub const TOO_DEEP: &str = "its quotations or lists are nested deeper than the limit of 128";

pub fn is_too_deep(source: &str) -> bool {
    // Each level takes at least a byte at the start of a line, which spares nearly every document a second parse.
    let is_margin = |byte: &u8| b" \t>-*+.)0123456789".contains(byte);
    if source
        .lines()
        .all(|line| line.bytes().take_while(is_margin).count() <= MAX_NESTING)
    {
        return false;
    }
    let mut depth = 0;
    Parser::new(source).any(|event| {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::List(_)) => depth += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::List(_)) => depth -= 1,
            _ => {}
        }
        depth > MAX_NESTING
    })
}

/// For each line, whether it belongs to a fenced block or a comment of several lines. One that is never closed hides nothing.
pub fn fence_map(lines: &[&str]) -> Vec<bool> {
    const COMMENT: &str = "<!--";
    let mut is_fenced = vec![false; lines.len()];
    let mut open: Option<(usize, &str)> = None;
    for (index, line) in lines.iter().map(|line| line.trim()).enumerate() {
        if open.is_none() && line.starts_with(COMMENT) && !line.contains("-->") {
            open = Some((index, COMMENT));
        }
        if let Some((start, COMMENT)) = open {
            if line.contains("-->") {
                is_fenced[start..=index].fill(true);
                open = None;
            }
            continue;
        }
        // One can open on a list item's own line.
        let line = if open.is_none() {
            line.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+.) ".contains(c))
        } else {
            line
        };
        let Some(mark) = ["```", "~~~"].iter().find(|mark| line.starts_with(**mark)) else {
            continue;
        };
        let info = line.trim_start_matches(&mark[..1]);
        let fence = &line[..line.len() - info.len()];
        match open {
            None if !info.contains('`') => open = Some((index, fence)),
            Some((start, opening)) if info.is_empty() && fence.starts_with(opening) => {
                is_fenced[start..=index].fill(true);
                open = None;
            }
            _ => {}
        }
    }
    is_fenced
}

/// The other lines, each with its index. What looks like a heading or an entry in a fence is only an example of one.
pub fn unfenced_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = Vec::from_iter(text.lines());
    let is_fenced = fence_map(&lines);
    lines
        .into_iter()
        .enumerate()
        .filter(move |(index, _)| !is_fenced[*index])
}

/// Sets text as a Markdown quotation, so that none of its lines is a heading or field of ours.
pub fn block_quote(text: &str) -> String {
    text::clean_keeping_tabs(text)
        .trim()
        .lines()
        .map(|line| format!("> {line}").trim_end().to_owned() + "\n")
        .collect()
}

/// Sets text as a block of code, in a fence that nothing in it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}\n",
        text.trim_end_matches('\n')
    )
}

/// One line of Markdown that renders as exactly this text, in a table cell too.
///
/// Other programs read our files without rendering them, so what is harmless is left as it is: simple code spans,
/// the underscores in names, and markers such as `[CONFIRM-02]`.
pub fn escape(text: &str) -> String {
    let text = text::one_line(text);
    let harmless = pattern!(
        r"`[^`|\\ ]([^`|]*[^`|\\ ])?`|\[(CONFIRM-[0-9]+|NEEDS-TRIAGE)\]( |$)|[A-Za-z0-9]+(_[A-Za-z0-9]+)+"
    );
    let has_stray_tick = text.contains("``") || harmless.replace_all(&text, "").contains('`');
    let escape = |c: char| match c {
        // Some readers end a cell at any pipe, escaped or not.
        '|' => "&#124;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' => format!("\\{c}"),
        c => c.to_string(),
    };
    let (mut escaped, mut done) = (String::new(), 0);
    for kept in harmless
        .find_iter(&text)
        .filter(|kept| !(has_stray_tick && kept.as_str().starts_with('`')))
    {
        escaped.extend(
            text[done..kept.start()]
                .chars()
                .map(escape)
                .chain([kept.as_str().into()]),
        );
        done = kept.end();
    }
    escaped.extend(text[done..].chars().map(escape));
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_allowed_up_to_the_limit() {
        for margin in [">", "- ", "1. "] {
            assert_eq!(
                [128, 129].map(|depth| is_too_deep(&(margin.repeat(depth) + "deep"))),
                [false, true]
            );
        }
        assert!(!is_too_deep(&"-".repeat(500)));
    }
}

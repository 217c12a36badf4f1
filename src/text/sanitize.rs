//! Turning outside bytes into text that is only text.

use std::borrow::Cow;
use std::fmt;

use super::pattern;
use crate::error::{Code, Error, Result};

const MAX_TYPED_CHARS: usize = 60_000;

/// Outside text that is safe to show and simple to parse. It has lost its tabs, its line endings and its control
/// characters, so it must never be written back. A file that is to be edited is a `TextFile`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DisplayText(String);

impl DisplayText {
    /// Reads UTF-8, or UTF-16 that has a byte-order mark.
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        Self::new(&text)
    }

    pub fn new(text: &str) -> Self {
        // Word processors and web pages leave no-break spaces where a parser expects plain ones.
        Self(clean(&with_line_feeds(text)).replace('\u{a0}', " "))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn lines(&self) -> std::str::Lines<'_> {
        self.0.lines()
    }
}

impl fmt::Display for DisplayText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// As in Markdown, a line ends in LF, CRLF or CR.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    pattern!(r"\r\r\n|\r\n|\r").replace_all(text, "\n")
}

/// Decodes what the person wrote, and keeps its tabs.
pub fn decode_typed(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    clean_keeping_tabs(&with_line_feeds(&text))
}

/// As `clean`, for text that goes into a file or a message, where a tab may matter.
pub fn clean_keeping_tabs(text: &str) -> String {
    text.split('\t').map(clean).collect::<Vec<_>>().join("\t")
}

/// Removes everything that a terminal would obey. Newlines stay, so line numbers still hold.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !is_suspect(text) {
        return Cow::Borrowed(text);
    }
    // Each line is stripped alone, so that a sequence which is never closed cannot swallow the next.
    let lines: Vec<_> = text.split('\n').map(clean_line).collect();
    Cow::Owned(lines.join("\n"))
}

fn clean_line(line: &str) -> String {
    let mut cleaned = String::with_capacity(line.len());
    for c in anstream::adapter::strip_str(line.trim_end_matches('\r')).flat_map(str::chars) {
        match c {
            '\t' => cleaned.push_str("    "),
            // Overwriting, as a terminal would, lets a line hide its own beginning.
            '\r' | '\u{2028}' | '\u{2029}' => cleaned.push(' '),
            _ if is_obeyed(c) => {}
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// A quick test that passes nearly all text without decoding it.
fn is_suspect(text: &str) -> bool {
    let bytes = text.as_bytes();
    // Eight bytes at a time, since a build for size vectorises nothing. A byte under 0x20 borrows from its top bit.
    let (words, rest) = bytes.as_chunks::<8>();
    let has_low_byte =
        |word: u64| word.wrapping_sub(0x2020_2020_2020_2020) & !word & 0x8080_8080_8080_8080 != 0;
    let has_control = |bytes: &[u8]| bytes.iter().any(|&byte| byte < 0x20 && byte != b'\n');
    words
        .iter()
        .any(|word| has_low_byte(u64::from_ne_bytes(*word)) && has_control(word))
        || has_control(rest)
        || memchr::memchr(0x7F, bytes).is_some()
        || memchr::memchr3_iter(0xC2, 0xE2, 0xEF, bytes)
            .filter_map(|at| text[at..].chars().next())
            .any(is_obeyed)
}

/// A terminal would act on it, or reorder the text around it, rather than show it.
pub fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// Cleans text and joins it into one line.
pub fn one_line(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ");
    if is_plain {
        return text.trim().into();
    }
    clean(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a person wrote, checked and ready to send. `what` names it in an error.
pub fn typed(text: &str, what: &str) -> Result<String> {
    let text = clean_keeping_tabs(text).trim().to_owned();
    match text.chars().count() {
        0 => Err(Error::new(
            Code::Empty,
            format!("the {what} is empty"),
            "Write something first.",
        )),
        1..=MAX_TYPED_CHARS => Ok(text),
        length => {
            let message =
                format!("the {what} has {length} characters, and the limit is {MAX_TYPED_CHARS}");
            Err(Error::new(Code::TooLarge, message, "Shorten it."))
        }
    }
}

/// Cuts to at most `max` characters, the ellipsis included.
pub fn shorten(text: &str, max: usize) -> Cow<'_, str> {
    if text.chars().nth(max).is_none() {
        return Cow::Borrowed(text);
    }
    text.chars()
        .take(max.saturating_sub(1))
        .chain(['…'])
        .collect()
}

pub fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_no_break_space_in_a_file_is_a_space() {
        assert_eq!(DisplayText::new("##\u{a0}Open").as_str(), "## Open");
    }

    #[test]
    fn escape_sequences_leave_no_debris() {
        assert_eq!(
            clean("\x1b[1;31mred\x1b[0m \x1b[2J\x1b]0;title\x07ok\x1b(B"),
            "red ok"
        );
        assert_eq!(clean("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\"), "link");
        assert_eq!(
            clean("50%\r100%\ta\0b\u{9b}\u{202e}\r\n"),
            "50% 100%    ab\n"
        );
    }

    #[test]
    fn an_unfinished_sequence_costs_one_line_at_most() {
        assert_eq!(clean("a\x1b]0;never closed\nb"), "a\nb");
    }

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let text = "# Überblick\nzwei\n";
        let marked = format!("\u{feff}{text}");
        for saved in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            assert_eq!(DisplayText::decode(&saved).as_str(), text);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_control_character_survives(bytes: Vec<u8>) {
            prop_assert!(DisplayText::decode(&bytes).as_str().chars().all(|c| c == '\n' || !c.is_control()));
        }

        #[test]
        fn cleaning_keeps_every_line(text in "[aé日\\[\\]0;mP\x1b\x07\r\n]{0,40}") {
            prop_assert_eq!(clean(&text).matches('\n').count(), text.matches('\n').count());
        }
    }
}

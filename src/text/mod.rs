//! Turning outside bytes into text that is only text.

pub mod diff;
pub mod encoding;
pub mod key;
pub mod markdown;
pub mod phrase;
pub mod similarity;

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use self::encoding::Encoding;
use crate::error::{Code, Error, Result};

const MAX_TYPED_CHARS: usize = 60_000;

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal, not input")]
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Decodes a whole file however it was saved, and cleans it.
pub fn decode(bytes: &[u8]) -> String {
    let encoding = Encoding::of(bytes);
    // Word processors and web pages leave no-break spaces where a parser expects plain ones.
    let text = encoding
        .decode(&bytes[encoding.mark_len()..])
        .replace('\u{a0}', " ");
    if text.contains('\n') {
        clean(&text).into_owned()
    } else {
        clean(&text.replace('\r', "\n")).into_owned()
    }
}

/// Decodes what the person wrote, and keeps its tabs.
pub fn decode_typed(bytes: &[u8]) -> String {
    let encoding = Encoding::of(bytes);
    clean_keeping_tabs(&encoding.decode(&bytes[encoding.mark_len()..]))
}

/// As `clean`, for text that goes into a file or a message, where a tab may matter.
pub fn clean_keeping_tabs(text: &str) -> String {
    text.split('\t').map(clean).collect::<Vec<_>>().join("\t")
}

/// Removes everything a terminal would obey. Newlines stay, so line numbers still hold.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !is_suspect(text) {
        return Cow::Borrowed(text);
    }
    let mut cleaned = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => cleaned.push(c),
            '\t' => cleaned.push_str("    "),
            '\r' if matches!(chars.peek(), Some('\n' | '\r') | None) => {}
            // Overwriting, as a terminal would, lets a line hide its own beginning.
            '\r' | '\u{2028}' | '\u{2029}' => cleaned.push(' '),
            '\u{1b}' => skip_escape(&mut chars),
            _ if c.is_control() || reorders_text(c) => {}
            _ => cleaned.push(c),
        }
    }
    Cow::Owned(cleaned)
}

/// A quick test that passes nearly all text without decoding it.
fn is_suspect(text: &str) -> bool {
    let bytes = text.as_bytes();
    // Folding, unlike `any`, has no early exit and so is vectorised.
    let has_control = bytes.iter().fold(false, |found, &b| {
        found | ((b < 0x20) & (b != b'\n')) | (b == 0x7F)
    });
    has_control
        || memchr::memchr3_iter(0xC2, 0xE2, 0xEF, bytes)
            .filter_map(|at| text[at..].chars().next())
            .any(|c| c.is_control() || reorders_text(c))
}

fn reorders_text(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// Skips what follows an ESC, never past the end of the line.
fn skip_escape(chars: &mut Peekable<Chars<'_>>) {
    match chars.next_if(|c| matches!(c, ' '..='~')) {
        Some('[') => {
            while chars.next_if(|c| matches!(c, ' '..='?')).is_some() {}
            chars.next_if(|c| matches!(c, '@'..='~'));
        }
        Some(']' | 'P' | 'X' | '^' | '_') => {
            while chars
                .next_if(|c| !matches!(c, '\u{7}' | '\u{1b}' | '\n'))
                .is_some()
            {}
        }
        Some(' '..='/') => {
            chars.next_if(|c| matches!(c, '0'..='~'));
        }
        _ => {}
    }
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

/// A short name for some text that is the same in every release (FNV-1a), as stored ids must be.
pub fn fingerprint(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    let hash = bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, b| {
        (hash ^ u64::from(b)).wrapping_mul(0x0100_0000_01B3)
    });
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xFFFF_FFFF_FFFF)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_no_break_space_in_a_file_is_a_space() {
        assert_eq!(decode("##\u{a0}Open".as_bytes()), "## Open");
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
        let utf16 = |big_endian| Encoding::Utf16 {
            big_endian,
            mark: true,
        };
        for saved in [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            utf16(false).encode(&format!("\u{feff}{text}")),
            utf16(true).encode(&format!("\u{feff}{text}")),
            utf16(false).encode(text),
        ] {
            assert_eq!(decode(&saved), text);
        }
    }

    #[test]
    fn fingerprints_tell_where_parts_divide() {
        assert_ne!(fingerprint(&["ab", "c"]), fingerprint(&["a", "bc"]));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_control_character_survives(bytes: Vec<u8>) {
            prop_assert!(decode(&bytes).chars().all(|c| c == '\n' || !c.is_control()));
        }

        #[test]
        fn cleaning_keeps_every_line(text in "[a\\[\\]0;m\x1b\x07\r\n]{0,40}") {
            prop_assert_eq!(clean(&text).matches('\n').count(), text.matches('\n').count());
        }
    }
}

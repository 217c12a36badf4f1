//! What every reader of Markdown shares.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

const MAX_NESTING: usize = 128;
pub const TOO_DEEP: &str = "its quotations or lists are nested deeper than the limit of 128";

pub fn is_too_deep(source: &str) -> bool {
    // Each level takes at least a byte at the start of a line, which spares nearly every document a second parse.
    let is_margin = |byte: &u8| b" \t>-*+.)0123456789".contains(byte);
    if source.lines().all(|line| line.bytes().take_while(is_margin).count() <= MAX_NESTING) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_allowed_up_to_the_limit() {
        for margin in [">", "- ", "1. "] {
            assert_eq!([128, 129].map(|depth| is_too_deep(&(margin.repeat(depth) + "deep"))), [false, true]);
        }
        assert!(!is_too_deep(&"-".repeat(500)));
    }
}

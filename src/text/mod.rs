//! Text: making it safe to show, comparing it, and putting things into words.

pub mod cued;
pub mod diff;
pub mod key;
pub mod markdown;
pub mod merge;
pub mod phrase;
mod sanitize;
pub mod similarity;
pub mod terms;
pub mod time;

pub use self::key::fingerprint;
pub use self::sanitize::{
    DisplayText, clean, clean_keeping_tabs, decode_typed, is_obeyed, one_line, shorten,
    strip_prefix_ignoring_case, typed,
};

/// A regular expression that is compiled on first use. Given cues before it, it is a [`cued::CuedPattern`].
macro_rules! pattern {
    ($source:expr) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal, not input")]
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
    ($cues:expr, $source:expr) => {{
        static PATTERN: $crate::text::cued::CuedPattern =
            $crate::text::cued::CuedPattern::new($cues, $source);
        &PATTERN
    }};
}
pub(crate) use pattern;

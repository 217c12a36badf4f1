//! Code as evidence: a file's text, how two versions of it differ, and which part of that bears on a decision.

mod content;
mod diff;
mod excerpt;
pub mod follow;
mod listing;
mod location;
mod source;
pub mod syntax;
mod words;

pub use self::content::Content;
pub use self::diff::{Diff, Hunk, Row};
pub use self::excerpt::Excerpt;
pub use self::listing::{Card, Listing, Tone};
pub use self::location::Location;
pub use self::source::Source;

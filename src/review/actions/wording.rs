//! The sentences that several actions share.

use crate::error::{Code, Error};
use crate::review::Review;

pub fn not_now(review: &Review, why: &str, hint: &str) -> Error {
    Error::new(Code::NotNow, format!("{} {why}", review.title), hint)
}

pub fn changed(review: &Review) -> Error {
    let message = format!(
        "{} changed after this was planned ({})",
        review.title,
        review.summary()
    );
    Error::new(
        Code::Changed,
        message,
        "Nothing was done. Look again, and decide again.",
    )
}

/// The agent that launched the review cannot see our decisions, and would ask again.
pub fn line_for_launcher(review: &Review, news: &str) -> String {
    format!(
        "About the design review \"{}\": in ca-tui {news}",
        review.title
    )
}

//! Issues on GitHub: where they are, what has been said on them, and posting exactly once.

mod address;
pub mod api;
mod post;
pub mod thread;

pub use self::address::{Address, first_url};
pub use self::api::Comment;
pub use self::post::{Posting, post_once};

//! Issues on GitHub: where they are, what has been said on them, and posting exactly once.

mod address;
pub mod api;
mod issue;
mod post;
pub mod thread;
mod tracker;

pub use self::address::{Address, first_url, require_trusted};
pub use self::issue::Comment;
pub use self::post::{Posting, post_once};
pub use self::tracker::{Repository, Tracker};

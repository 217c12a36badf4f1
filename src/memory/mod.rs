//! What an agent will remember: reading it as its tools do, changing it safely, and searching it.

pub mod apply;
mod changes;
pub mod draft;
mod frontmatter;
pub mod health;
mod id;
pub mod index;
pub mod log;
pub mod mindstone;
pub mod misplaced;
pub mod note;
pub mod proposal;
mod quirks;
mod scrub;
pub mod seen;
mod store;
pub mod transcript;

pub use index::{Recalled, recall};
pub use scrub::scrub;
pub use store::Store;

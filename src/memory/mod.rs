//! What an agent will remember: reading it as its tools do, changing it safely, and searching it.

pub mod apply;
pub mod changes;
mod folders;
pub mod health;
pub mod index;
pub mod json;
pub mod log;
pub mod mend;
pub mod mindstone;
pub mod misplaced;
pub mod note;
mod pointers;
pub mod proposal;
pub mod propose;
mod scrub;
pub mod seen;
pub mod transcript;

pub use self::folders::MemoryFolders;
pub use self::index::{Recalled, recall};
pub use self::scrub::scrub;

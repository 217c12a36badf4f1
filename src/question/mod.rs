//! Questions that agents have parked, wherever they parked them, and getting an answer back to each.

pub mod active_md;
mod delivery;
pub mod github;
pub mod json;
mod model;
pub mod next;
pub mod sources;

pub use self::model::{Answer, Blocker, Choice, Question, QuestionKind, QuestionState, Reply};
pub use self::sources::{Listing, choose, find, find_in, list, plan, refresh_from_remote, watched};

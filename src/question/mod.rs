//! Questions that agents have parked, wherever they parked them, and getting an answer back to each.

pub mod active_md;
mod delivery;
pub mod evidence;
pub mod github;
pub mod json;
mod kind;
mod listing;
mod model;
pub mod next;
mod reply;
mod source;
pub mod sources;

pub use self::kind::SourceKind;
pub use self::listing::{find, list, refresh_from_remote, watched};
pub use self::model::{Answer, Blocker, Choice, Question, QuestionKind, QuestionState, Reply};
pub use self::reply::plan;
pub use self::source::Listing;

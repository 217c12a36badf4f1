//! Questions that agents have parked, wherever they parked them, and getting an answer back to each.

mod active;
mod delivery;
pub mod github;
pub mod json;
pub mod local;
mod model;
mod source;
pub mod thread;

pub use model::{Answer, Blocker, Choice, Kind, Question, Reply, State};
pub use source::{Listing, choose, find, find_in, list, plan, refresh_from_afar, watched};

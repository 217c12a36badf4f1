//! The tribunal: a deep review by lenses in waves, in which a serious finding has to survive an attempt to refute it.
//!
//! A run's progress is saved in our state first, and its folder in the project is then brought up to that. So a crash at
//! any point loses only the calls in flight, and nothing in a repository can steer a run.

mod claim;
pub mod filing;
mod folder;
pub mod inbox;
mod inventory;
pub mod issue;
mod lens;
mod live;
mod outcome;
mod plan;
mod refute;
mod run;
mod saved;
mod steer;

pub use self::lens::{LENSES, Lens};
pub use self::live::OpenTribunal;
pub use self::plan::{TribunalRequest, plan_detached, plan_followed, plan_here};
pub use self::saved::TribunalDir;
pub use self::steer::{plan_drop, plan_go_on, plan_stop};

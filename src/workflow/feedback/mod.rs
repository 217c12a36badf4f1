//! The parts of feedback that need reports, reviews, sessions or a call.

mod findings;
mod recheck;
mod recipients;
mod send;

pub use self::findings::{of_design_finding, of_named_finding, of_report_finding};
pub use self::recheck::recheck;
pub use self::recipients::{Recipient, recipients};
pub use self::send::send;
pub use crate::feedback::close;

//! What the Changes tab is sent.

use std::path::PathBuf;
use std::sync::Arc;

use crate::changes::{ChangeSet, Reading, Since};
use crate::code::Listing;
use crate::error::Result;
use crate::feedback::cards::Placed;
use crate::workflow::change_review::ReviewedChange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Followed {
    /// Anywhere in the checkout.
    pub dir: PathBuf,
    pub since: Since,
}

/// What a worker has read for the selected row.
pub enum Shown {
    File(Box<Reading>, Vec<Placed>),
    /// By its id.
    Feedback(String, Vec<Listing>),
}

pub enum ChangesMessage {
    Changes(Followed, Box<Result<ChangeSet>>),
    Review(Followed, Option<Result<Arc<ReviewedChange>>>),
    LookAgain,
    Read(Shown),
    ChooseCheckout(PathBuf),
    SelectFile(String),
    Search(String),
}

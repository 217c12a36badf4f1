//! What the Changes tab is sent.

use std::path::PathBuf;

use crate::changes::{ChangeSet, Reading, Since};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Followed {
    /// Anywhere in the checkout.
    pub dir: PathBuf,
    pub since: Since,
}

pub enum ChangesMessage {
    Changes(Followed, Box<Result<ChangeSet>>),
    LookAgain,
    Read(Box<Reading>),
    ChooseCheckout(PathBuf),
    SelectFile(String),
    Search(String),
}

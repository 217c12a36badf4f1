//! What the person puts in.

use crossterm::event::{KeyEvent, MouseEvent};

use crate::state::drafts::Draft;

#[derive(Clone, Debug)]
pub enum Input {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
}

/// Text that takes the place of all that is in a text box.
#[derive(Clone, Debug)]
pub enum WholeText {
    Draft(Draft),
    FromEditor(String),
}

impl WholeText {
    pub fn into_text(self) -> String {
        match self {
            Self::Draft(draft) => draft.text,
            Self::FromEditor(text) => text,
        }
    }
}

/// Whether a key or an action was used, or is still to be offered to something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handled {
    Yes,
    No,
}

//! The dialogs that more than one tab uses.

mod compose;
mod confirm;
mod page;
mod picker;
mod popup;
mod prompt;

pub use self::compose::Compose;
pub use self::confirm::{Checklist, Confirm, Pending};
pub use self::page::Page;
pub use self::picker::{Picker, PickerItem, help};
pub use self::popup::{key_hints, page_popup};
pub use self::prompt::{Menu, Prompt, Query};

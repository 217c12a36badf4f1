//! Pieces that more than one screen uses.

pub mod badge;
pub mod browser;
pub mod code;
pub mod lines;
pub mod list;
pub mod log_view;
pub mod markdown;
pub mod pager;
pub mod prose;
pub mod run_pane;
pub mod split;
mod table;
pub mod text_box;

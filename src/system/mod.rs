//! The machine: files, processes, time and settings. Nothing here knows what a review or a report is.

pub mod action;
pub mod cancel;
pub mod child;
pub mod config;
pub mod context;
pub mod diff;
pub mod drafts;
pub mod edit;
pub mod encoding;
pub mod error;
pub mod fault;
pub mod file;
pub mod git;
pub mod journal;
pub mod key;
pub mod launch;
pub mod ledger;
pub mod lock;
pub mod markdown;
pub mod page;
pub mod parallel;
pub mod process;
pub mod projects;
pub mod records;
pub mod similar;
pub mod stop;
pub mod store;
pub mod tail;
pub mod text;
pub mod watch;
pub mod words;

pub use action::{Brief, Hand, Plan, Preview, Receipt};
pub use context::{Context, SessionId};
pub use error::{Code, Error, Result};

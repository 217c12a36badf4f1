//! Files: reading any that may be anything, writing whole or not at all, locking, and following as they grow.

pub mod append_log;
pub mod jsonl;
pub mod lock;
pub mod pages;
mod read;
pub mod record;
pub mod spool;
pub mod tail;
mod text_file;
pub mod watch;
mod write;

pub use self::read::{
    MAX_DOCUMENT_BYTES, Stamp, digest, is_forbidden, list, name, open, read, read_at, read_each,
    read_existing_text, read_text, require_listable, resolve,
};
pub use self::text_file::{TextFile, read_exact};
pub use self::write::{
    again_if_changed, append, create_dir, create_new, create_private_parent, open_private, remove,
    replace, replace_private, replace_private_quickly, replace_unchanged, require_inside,
    require_writable, sync,
};

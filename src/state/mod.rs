//! What ca-tui keeps of the person's doings: the journal, drafts, and the runs that it has started.

pub mod drafts;
pub mod journal;
pub mod launch;
pub mod lent;

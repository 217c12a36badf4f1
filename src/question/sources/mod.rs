//! The sources of questions. A new one is a `SourceKind`, and a file here that implements `Source`.

mod confirm;
pub mod local;
mod parked_task;
mod questions_md;

use super::kind::SourceKind;
use super::source::Source;

pub fn of(kind: SourceKind) -> &'static dyn Source {
    match kind {
        SourceKind::Local => &local::source::LocalSource,
        SourceKind::QuestionsMd => &questions_md::QuestionsMdSource,
        SourceKind::ParkedTask => &parked_task::ParkedTaskSource,
        SourceKind::Confirm => &confirm::ConfirmSource,
    }
}

//! What a source of questions has to do. Each one is in `sources`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::active_md;
use super::github::Address;
use super::model::{Blocker, Claim, Question, QuestionState, Reply};
use crate::core::{Context, Preview, Receipt};
use crate::error::{Error, Result};
use crate::text::{self, markdown};

pub trait Source: Sync {
    /// The files and folders whose change may change the list.
    fn watched(&self, cx: &Context, project: &Path) -> Vec<PathBuf>;

    /// Adds to what better sources have listed. It never uses the network.
    fn list(&self, cx: &Context, project: &Path, listing: &mut Listing) -> Result<()>;

    fn plan(&self, cx: &Context, question: &Question, reply: Reply) -> Result<PlannedReply>;

    /// Catches up over the network.
    fn refresh(&self, _cx: &Context, _project: &Path) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub questions: Vec<Question>,
    pub blocked: Vec<Blocker>,
    /// A source that cannot be read costs only its own questions.
    pub problems: Vec<Error>,
}

impl Listing {
    /// Whether a question from a better source stands for this task.
    pub fn speaks_for(&self, task: &active_md::Task) -> bool {
        let address = task.reply_address();
        let is_claimed = |claim: &Claim| {
            let same_issue =
                claim.issue.is_some() && claim.issue == address.as_ref().map(Address::issue);
            let parked_again = claim
                .answered_by
                .zip(address.as_ref().and_then(|address| address.comment))
                .is_some_and(|(answer, asked)| asked > answer);
            (task.goes_by(&claim.task) || same_issue) && !parked_again
        };
        self.questions
            .iter()
            .filter_map(|question| question.claim.as_ref())
            .any(is_claimed)
    }
}

type SendReply = Box<dyn FnOnce(&Context, &Question) -> Result<Receipt<Replied>> + Send>;

/// A source's own part of a reply. `question::plan` adds the lock, the second look and the journal.
pub struct PlannedReply {
    pub preview: Preview,
    /// Its name in the journal, after "question".
    pub verb: &'static str,
    pub send: SendReply,
}

impl PlannedReply {
    pub fn new(
        preview: Preview,
        verb: &'static str,
        send: impl FnOnce(&Context, &Question) -> Result<Receipt<Replied>> + Send + 'static,
    ) -> Self {
        Self {
            preview,
            verb,
            send: Box::new(send),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Replied {
    pub state: QuestionState,
    pub comment_url: Option<String>,
}

impl From<QuestionState> for Replied {
    fn from(state: QuestionState) -> Self {
        Self {
            state,
            comment_url: None,
        }
    }
}

/// The step of a confirmation that shows the answer itself.
pub fn quoted(answer: &str) -> String {
    markdown::block_quote(&text::shorten(answer, 600))
}

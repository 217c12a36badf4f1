//! The person's own mark on a design finding. It is kept in the journal alone, and no agent is told.

use crate::core::{Mark, Plan, Preview, Receipt};
use crate::review::finding::DesignFinding;
use crate::review::history::Decision;
use crate::review::{Dimension, Review};
use crate::state::journal::{self, Intent};

/// With no mark, it takes away the one that there is.
pub fn plan(
    review: &Review,
    dimension: &Dimension,
    finding: &DesignFinding,
    mark: Option<Mark>,
) -> Plan {
    let decision = Decision::Mark {
        workspace: dimension.info.dir.clone(),
        finding: finding.id.clone(),
        mark,
    };
    let name = format!("{}/{}", dimension.name, finding.id);
    let outcome = match mark {
        Some(mark) => format!("Marked {name} as {}. The agents are not told.", mark.word()),
        None => format!("Took back the mark on {name}."),
    };
    let intent = Intent::new("review mark", &review.id, &finding.title).with_data(decision);
    Preview::new(format!("Mark {name}"))
        .then(|cx| journal::record(cx, intent, |_| Ok(Receipt::new(outcome))))
}

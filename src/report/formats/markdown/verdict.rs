//! The report's own verdict, and whether it agrees with what was read.

use super::reading::{BlockClaim, Reading};
use super::words;
use crate::report::model::ReportVerdict;
use crate::text::pattern;

pub fn reconcile(reading: &mut Reading<'_>) {
    let formal = pattern!(
        r"(?-u:\b)(?:[Vv]erdict|VERDICT|Batch result)(?: is)?[^A-Za-z0-9]{1,6}(PASS|BLOCKING_FINDINGS|INCOMPLETE)(?:[^A-Z_-]|$)"
    );
    let informal = pattern!(
        r"(?im)^[^a-z\n]*(?:(?:final|overall|review|gate|aggregated) )?(?:verdict|status|result|outcome|assessment|recommendation|decision|gate|overall)(?: is|:| —) *(.*)"
    );
    let mut stated_at = 0;
    let mut is_under_verdict = false;
    for (index, block) in reading.open_blocks() {
        for (text, offset) in block.passages() {
            let mut verdicts: Vec<_> = informal
                .captures_iter(&text)
                .filter_map(|found| Some(found.get(1)?.as_str()))
                .collect();
            if is_under_verdict {
                verdicts.push(&text);
            }
            if verdicts.iter().any(|verdict| words::is_objection(verdict)) || has_gate_word(&text) {
                reading.objections.push(offset);
            }
            if verdicts.iter().any(|verdict| {
                pattern!(r"(?i)^[^a-z]*(incomplete|partial|degraded|aborted|inconclusive)")
                    .is_match(verdict)
            }) {
                reading.possible_failures.push((offset, text.to_string()));
            }
            let Some(found) = formal.captures(&text) else {
                continue;
            };
            reading.claim(index..index + 1, BlockClaim::Part);
            let verdict = ReportVerdict::ALL
                .into_iter()
                .find(|verdict| verdict.word() == &found[1]);
            // Of two verdicts, the graver stands.
            if verdict > reading.report.verdict {
                (reading.report.verdict, stated_at) = (verdict, offset);
            }
        }
        is_under_verdict = block.level().is_some()
            && pattern!(r"(?i)verdict|gate status|decision$|recommendation$").is_match(&block.text);
    }

    let blocking = reading.report.blocking();
    if reading.report.verdict == Some(ReportVerdict::Pass) && blocking > 0 {
        reading.doubt(
            stated_at,
            format!("its verdict is PASS, yet {blocking} of its findings would block"),
        );
    }
    if let Some(&offset) = reading.objections.first().filter(|_| blocking == 0) {
        reading.doubt(
            offset,
            "it gives a verdict against the code, yet no finding that was read blocks",
        );
    }
}

fn has_gate_word(text: &str) -> bool {
    let mut found =
        pattern!(r"(?-u:\b)(BLOCKING_FINDINGS|BLOCK|REQUEST[_ ]CHANGES|NO-GO)($|[^A-Za-z_/-])")
            .find_iter(text);
    found.any(|word| !words::is_denied(&text[..word.start()]))
}

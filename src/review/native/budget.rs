//! Sharing one budget among dimensions that call the agent at the same time, from processes of their own.
//!
//! Before a call, a dimension sets its share aside in a file in its workspace. The file goes once the log has the
//! call's price. A call that is never priced may have spent all of its share, so that stays set aside.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::RunSettings;
use crate::core::Context;
use crate::core::LockKey;
use crate::error::Result;
use crate::file::record;
use crate::review::progress::Progress;

/// Less than this buys nothing.
const LEAST_SHARE: f64 = 0.005;

#[derive(Serialize, Deserialize)]
struct Reservation {
    /// The most that the dimension will have spent when its call ends.
    ceiling: f64,
}

fn reservation_path(workspace: &Path) -> PathBuf {
    workspace.join(".ca-tui-reserved.json")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Unlimited,
    Dollars(f64),
    Nothing,
}

impl RunSettings {
    /// Sets aside what the workspace's next call may spend: an equal part of what nobody has spent or set aside.
    pub fn reserve(&self, cx: &Context, workspace: &Path) -> Result<Allowance> {
        let Some(budget) = self.budget else {
            return Ok(Allowance::Unlimited);
        };
        let first = self.siblings.first().map_or(workspace, PathBuf::as_path);
        let _lock = cx.lock(LockKey::Budget {
            first_workspace: first,
        })?;
        let own = spent_in(workspace);
        let mut free = budget - own;
        let mut claimants = 1.0;
        for sibling in self
            .siblings
            .iter()
            .filter(|sibling| crate::file::resolve(sibling) != workspace)
        {
            // Read before the log, which has the price by the time that the reservation goes.
            let reservation = record::load::<Reservation>(&reservation_path(sibling))?;
            let progress = Progress::of_log(&sibling.join("progress.log"));
            let spent = progress.cost().unwrap_or(0.0);
            free -= reservation
                .as_ref()
                .map_or(spent, |reserved| reserved.ceiling.max(spent));
            if reservation.is_none() && progress.end.is_none() {
                claimants += 1.0;
            }
        }
        let share = free / claimants;
        if share < LEAST_SHARE {
            return Ok(Allowance::Nothing);
        }
        record::save(
            &reservation_path(workspace),
            &Reservation {
                ceiling: own + share,
            },
        )?;
        Ok(Allowance::Dollars(share))
    }

    /// For when the log has the price of the workspace's last call.
    pub fn release(&self, workspace: &Path) -> Result<()> {
        if self.budget.is_some() {
            record::remove(&reservation_path(workspace))
        } else {
            Ok(())
        }
    }
}

fn spent_in(workspace: &Path) -> f64 {
    Progress::of_log(&workspace.join("progress.log"))
        .cost()
        .unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file;
    use crate::testing::folder;

    #[test]
    fn calls_in_flight_never_hold_more_than_the_budget() {
        let home = folder(&[
            ("a/progress.log", ""),
            ("b/progress.log", ""),
            ("c/progress.log", ""),
        ]);
        let cx = Context::at_home(home.path());
        let [a, b, c] = ["a", "b", "c"].map(|name| file::resolve(&home.path().join(name)));
        let run = RunSettings {
            budget: Some(9.0),
            siblings: vec![a.clone(), b.clone(), c.clone()],
        };
        let reserve = |workspace| run.reserve(&cx, workspace).unwrap();
        let end_call = |workspace: &Path, log: &str| {
            std::fs::write(workspace.join("progress.log"), log).unwrap();
            run.release(workspace).unwrap();
        };
        assert_eq!(
            [reserve(&a), reserve(&b), reserve(&c)],
            [Allowance::Dollars(3.0); 3]
        );

        end_call(
            &a,
            "[09:00:00]   Reviewer done ($1.00)\n[09:00:00] REVIEW DONE\n",
        );
        end_call(&b, "[09:00:00]   Reviewer done ($2.00)\n");
        assert_eq!(reserve(&b), Allowance::Dollars(3.0));

        end_call(&c, "[09:00:00]   Reviewer done ($3.10)\n");
        assert_eq!(reserve(&c), Allowance::Nothing);
    }
}

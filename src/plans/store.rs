//! Where plans are kept: a record each, in one folder for all the checkouts of a repository.

use std::path::{Path, PathBuf};

use jiff::SignedDuration;

use super::model::{AgentPlan, PlanState};
use crate::agent::host::ProposedPlan;
use crate::core::{Context, LockKey, SessionId, projects};
use crate::error::{Code, Error, Result};
use crate::file::{self, record};
use crate::process::ProcessId;
use crate::text;

const COPIES: &str = "reviewed-plans";
/// A comment that was being typed when its plan was answered can be saved for this long.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(48);

pub fn dir(cx: &Context, checkout: &Path) -> PathBuf {
    let main = projects::main_checkout(checkout);
    cx.state_for("plans", &main.to_string_lossy())
}

/// Whether a review's spec is our copy of some plan, and no file of the person's.
pub fn is_copy(spec: &Path) -> bool {
    spec.parent().is_some_and(|dir| dir.ends_with(COPIES))
}

/// The plans that need the person, oldest first, and the records that cannot be read.
pub fn list(cx: &Context, checkout: &Path) -> (Vec<AgentPlan>, Vec<Error>) {
    let dir = dir(cx, checkout);
    let (mut plans, mut problems) = (
        Vec::new(),
        Vec::from_iter(crate::file::require_listable(&dir).err()),
    );
    for path in record::records_in(&dir) {
        match load(&path) {
            Ok(plan) => plans.extend(plan.filter(AgentPlan::needs_person)),
            Err(problem) => problems.push(problem),
        }
    }
    plans.sort_by_key(|plan| plan.since);
    (plans, problems)
}

/// A hook that is killed leaves its record as it was.
fn load(path: &Path) -> Result<Option<AgentPlan>> {
    Ok(record::load(path)?.map(|mut plan: AgentPlan| {
        if plan.is_held() && !plan.holder.is_alive() {
            plan.state = PlanState::Lapsed;
        }
        plan
    }))
}

impl AgentPlan {
    /// Puts a plan before the person, for as long as `holder` waits.
    pub fn put_up(
        cx: &Context,
        checkout: &Path,
        session: SessionId,
        holder: ProcessId,
        proposed: ProposedPlan,
    ) -> Result<Self> {
        forget_old(cx, checkout);
        let since = cx.now();
        let hash = text::fingerprint(&[&session.id, &proposed.text, &since.to_string()]);
        let plan = Self {
            id: format!("p-{hash}"),
            session,
            checkout: checkout.into(),
            text: proposed.text,
            file: proposed.file,
            since,
            holder,
            state: PlanState::Waiting,
            comments: Vec::new(),
        };
        record::save(&plan.path(cx), &plan)?;
        Ok(plan)
    }

    fn path(&self, cx: &Context) -> PathBuf {
        let name = file::name(Path::new(&self.id));
        dir(cx, &self.checkout).join(name).with_extension("json")
    }

    pub fn reload(&self, cx: &Context) -> Result<Self> {
        load(&self.path(cx))?.ok_or_else(|| {
            let hint = "It was answered long ago.";
            Error::new(Code::NotFound, "that plan is no longer kept", hint)
        })
    }

    /// Changes the record under its lock, and returns it.
    pub fn update(
        &self,
        cx: &Context,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let _lock = cx.lock(LockKey::AgentPlan { id: &self.id })?;
        let before = self.reload(cx)?;
        let mut after = before.clone();
        change(&mut after)?;
        if after != before {
            record::save(&self.path(cx), &after)?;
        }
        Ok(after)
    }

    /// Writes it out as a spec for a design review, which must not touch the agent's own file.
    pub fn copy_for_review(&self, cx: &Context) -> Result<PathBuf> {
        let name = file::name(&self.path(cx).with_extension("md"));
        let path = cx.state_dir.join(COPIES).join(name);
        file::replace_private(&path, self.text.as_bytes())?;
        Ok(path)
    }
}

fn forget_old(cx: &Context, checkout: &Path) {
    for path in record::records_in(&dir(cx, checkout)) {
        if let Ok(Some(plan)) = load(&path)
            && !plan.needs_person()
            && cx.now().duration_since(plan.since) > KEPT_FOR
        {
            // One that stays is never shown.
            let _ = record::remove(&path);
        }
    }
}

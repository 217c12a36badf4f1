//! Knowing which process works in each workspace that has not ended.

use std::time::{Duration, Instant};

use super::depth::ScanDepth;
use crate::core::Context;
use crate::process;
use crate::review::history::{History, Observation};
use crate::review::script::processes::{self, Search};
use crate::review::workspace::{Workspace, WorkspaceChange};

/// Reading the process table costs more than anything else that the index does.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Locator {
    last_search: Option<Instant>,
    /// A workspace with no known process has changed since the last search.
    is_due: bool,
}

impl Locator {
    pub fn locate(
        &mut self,
        cx: &Context,
        depth: ScanDepth,
        workspaces: &mut [Workspace],
        history: &mut History,
    ) {
        for workspace in workspaces.iter_mut() {
            check_on_recorded(workspace, history, depth);
            let has_news =
                workspace.change != WorkspaceChange::Nothing || workspace.doubt.is_some();
            self.is_due |= workspace.is_unplaced() && has_news;
        }
        let may_search = match depth {
            ScanDepth::Glance => false,
            ScanDepth::Step => {
                self.is_due
                    && self
                        .last_search
                        .is_none_or(|at| at.elapsed() >= SEARCH_INTERVAL)
            }
            ScanDepth::Current | ScanDepth::Full => true,
        };
        if may_search && workspaces.iter().any(Workspace::is_unplaced) {
            *self = Self {
                last_search: Some(Instant::now()),
                is_due: false,
            };
            search(cx, workspaces, history);
        }
    }
}

fn check_on_recorded(workspace: &mut Workspace, history: &History, depth: ScanDepth) {
    let recorded = || {
        history
            .of(&workspace.info.dir)?
            .process
            .map(|(process, _)| process)
    };
    let recorded = if workspace.progress.end.is_none() {
        recorded()
    } else {
        None
    };
    // Every refused dimension is without an end line for good, so an exit is remembered.
    let process =
        recorded.filter(|&process| Some(process) != workspace.exited && process.is_alive());
    if process.is_none() {
        workspace.exited = recorded;
    }
    if process != workspace.process {
        workspace.process = process;
        workspace.note(WorkspaceChange::Contents);
        // It may have written its end line, and exited, since the log was read.
        workspace.refresh(depth.log_budget());
    }
    if !workspace.is_unplaced() {
        workspace.doubt = None;
    }
}

fn search(cx: &Context, workspaces: &mut [Workspace], history: &mut History) {
    let table = process::table();
    let infos: Vec<_> = workspaces
        .iter()
        .map(|workspace| workspace.info.clone())
        .collect();
    let infos: Vec<_> = infos.iter().map(AsRef::as_ref).collect();
    for workspace in workspaces
        .iter_mut()
        .filter(|workspace| workspace.is_unplaced())
    {
        let mut doubt = None;
        match processes::search(&table, &workspace.info, &infos, &cx.zone) {
            Search::Found(process, invocation) => {
                workspace.process = Some(process);
                history.notice(Observation::Process {
                    workspace: workspace.info.dir.clone(),
                    process,
                    resumes: workspace.progress.resumes,
                    invocation: Some(invocation),
                });
            }
            Search::Uncertain(why) => doubt = Some(why),
            Search::Absent => {}
        }
        if workspace.process.is_some() || doubt != workspace.doubt {
            workspace.doubt = doubt;
            workspace.note(WorkspaceChange::Contents);
        }
    }
}

//! Adding up an agent's events while it runs, and ending a call that is not worth finishing.

use std::path::PathBuf;

use serde_json::Value;

use super::adapter::{Adapter, AgentEvent};
use crate::run::Usage;

/// An agent may renew an expired login between tries, so the first few refusals are not final.
const MAX_KEY_REJECTIONS: u32 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Reply(String),
    Failed(String),
    OutOfBudget,
}

pub struct EventStream {
    adapter: &'static dyn Adapter,
    budget: Option<f64>,
    key_rejections: u32,
    /// By tool call, the files that were read.
    reads: Vec<(String, Vec<PathBuf>)>,
    pub usage: Usage,
    pub conclusion: Option<Conclusion>,
    /// What it is retrying, if the provider has failed since it last got anything done.
    pub trouble: Option<String>,
    /// The call should be ended now, with this conclusion.
    pub must_stop: bool,
}

impl EventStream {
    pub fn new(adapter: &'static dyn Adapter, budget: Option<f64>) -> Self {
        Self {
            adapter,
            budget,
            key_rejections: 0,
            reads: Vec::new(),
            usage: Usage::default(),
            conclusion: None,
            trouble: None,
            must_stop: false,
        }
    }

    /// Takes one event or an array of them, and returns the lines for the pane.
    pub fn read(&mut self, json: &[u8]) -> Vec<String> {
        let values = match serde_json::from_slice(json) {
            Ok(Value::Array(values)) => values,
            Ok(value) => vec![value],
            Err(_) => Vec::new(),
        };
        let adapter = self.adapter;
        values
            .iter()
            .flat_map(|value| adapter.read(value))
            .filter_map(|event| self.apply(event))
            .collect()
    }

    pub fn opened(&self) -> Vec<PathBuf> {
        self.reads
            .iter()
            .flat_map(|(_, paths)| paths)
            .cloned()
            .collect()
    }

    fn apply(&mut self, event: AgentEvent) -> Option<String> {
        if self.must_stop {
            return None;
        }
        match event {
            AgentEvent::Activity(words) => {
                self.trouble = None;
                self.key_rejections = 0;
                // Only now is it clear that the turn which spent the budget was not the last.
                if self
                    .budget
                    .zip(self.usage.dollars)
                    .is_some_and(|(budget, spent)| spent >= budget)
                {
                    self.stop(Conclusion::OutOfBudget);
                }
                return Some(words);
            }
            AgentEvent::Retry(trouble) => return Some(self.retry(trouble)),
            AgentEvent::KeyRejected(trouble) => {
                self.key_rejections += 1;
                if self.key_rejections >= MAX_KEY_REJECTIONS {
                    let name = self.adapter.name();
                    self.stop(Conclusion::Failed(format!("the provider rejected its key or login; check that `{name}` works by itself ({trouble})")));
                }
                return Some(self.retry(trouble));
            }
            AgentEvent::TurnUsed(usage) => {
                self.usage.add(usage);
                if self.budget.is_some() && usage.dollars.is_none() && usage.tokens.is_some() {
                    self.stop(Conclusion::Failed(
                        "it knows no price for this model, so a budget cannot be kept".into(),
                    ));
                }
            }
            AgentEvent::Reading { call, paths } => self.reads.push((call, paths)),
            AgentEvent::ToolFailed { call } => self.reads.retain(|(earlier, _)| *earlier != call),
            AgentEvent::CallUsed(usage) => self.usage = usage,
            AgentEvent::Reply(reply) => self.conclusion = Some(Conclusion::Reply(reply)),
            AgentEvent::Failed(why) => self.conclusion = Some(Conclusion::Failed(why)),
            AgentEvent::OutOfBudget => self.conclusion = Some(Conclusion::OutOfBudget),
        }
        None
    }

    fn retry(&mut self, trouble: String) -> String {
        let line = format!("retrying: {trouble}");
        self.trouble = Some(trouble);
        line
    }

    fn stop(&mut self, conclusion: Conclusion) {
        self.conclusion = Some(conclusion);
        self.must_stop = true;
    }
}

//! The shape of every action: a plan that says what would happen, and a receipt that says how far it got.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Context;
use crate::error::Result;

/// The text of a confirmation, and of `--dry-run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Preview {
    pub title: String,
    pub steps: Vec<String>,
    pub warnings: Vec<String>,
}

impl Preview {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn step(self, step: impl Into<String>) -> Self {
        self.steps([step])
    }

    pub fn steps(mut self, steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.steps.extend(steps.into_iter().map(Into::into));
        self
    }

    pub fn warnings(mut self, warnings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.warnings.extend(warnings.into_iter().map(Into::into));
        self
    }

    /// Pairs the preview with the act, which must take its lock and look again before doing anything.
    pub fn then(self, act: impl FnOnce(&Context) -> Result<Receipt> + Send + 'static) -> Plan {
        Plan {
            preview: self,
            act: Box::new(act),
        }
    }
}

type Act = Box<dyn FnOnce(&Context) -> Result<Receipt> + Send>;

pub struct Plan {
    pub preview: Preview,
    act: Act,
}

impl Plan {
    pub fn apply(self, cx: &Context) -> Result<Receipt> {
        (self.act)(cx)
    }

    /// Adds some tidying that follows only a successful act.
    pub fn afterwards(self, tidy: impl FnOnce(&Context) + Send + 'static) -> Self {
        self.preview.then(|cx| (self.act)(cx).inspect(|_| tidy(cx)))
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.preview.fmt(f)
    }
}

/// News for an agent that has been waiting: the same as prose and as JSON.
#[derive(Debug)]
pub struct AgentMessage {
    pub words: String,
    pub json: Value,
}

/// Passes a brief on, and says whether it got there. One that did not is offered again.
pub type Deliver<'a> = &'a mut dyn FnMut(AgentMessage) -> bool;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Receipt {
    pub outcome: String,
    pub notes: Vec<String>,
    /// A line for an agent that cannot see the decision.
    pub paste: Option<String>,
    /// Further fields for scripts.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}

impl Receipt {
    pub fn new(outcome: impl Into<String>) -> Self {
        Self {
            outcome: outcome.into(),
            ..Self::default()
        }
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.notes.extend(notes.into_iter().map(Into::into));
        self
    }

    pub fn paste(self, line: impl Into<String>) -> Self {
        Self {
            paste: Some(line.into()),
            ..self
        }
    }

    pub fn fact(mut self, name: &str, value: impl Serialize) -> Self {
        self.facts
            .insert(name.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}

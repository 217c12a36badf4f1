//! The shape of every action: a plan that says what would happen, and a receipt that says how far it got.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::context::Context;
use crate::code::Listing;
use crate::error::Result;
use crate::process::Foreground;

/// The text of a confirmation, and of `--dry-run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Preview {
    pub title: String,
    pub steps: Vec<String>,
    /// What is not needed to decide, such as process ids. A front end may keep it a key away.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    pub warnings: Vec<String>,
    /// The steps that are changes to a file, by index, for a front end that can show them as code.
    #[serde(skip)]
    pub listings: BTreeMap<usize, Listing>,
}

/// How much a preview says of the files that it would change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreviewDetail {
    Summary,
    Diffs,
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

    pub fn step_if(self, applies: bool, step: impl Into<String>) -> Self {
        if applies { self.step(step) } else { self }
    }

    /// A step that changes a file. `as_text` is for a front end that cannot show `listing`.
    pub fn change(mut self, listing: Listing, as_text: impl Into<String>) -> Self {
        self.listings.insert(self.steps.len(), listing);
        self.step(as_text)
    }

    pub fn warning(self, warning: impl Into<String>) -> Self {
        self.warnings([warning])
    }

    pub fn warnings(mut self, warnings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.warnings.extend(warnings.into_iter().map(Into::into));
        self
    }

    pub fn warning_if(self, applies: bool, warning: impl Into<String>) -> Self {
        if applies { self.warning(warning) } else { self }
    }

    pub fn details(mut self, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(details.into_iter().map(Into::into));
        self
    }

    /// Pairs the preview with the act, which must take its lock and look again before doing anything.
    pub fn then<T>(
        self,
        act: impl FnOnce(&Context) -> Result<Receipt<T>> + Send + 'static,
    ) -> Plan<T> {
        Plan {
            preview: self,
            act: Box::new(act),
        }
    }
}

type Act<T> = Box<dyn FnOnce(&Context) -> Result<Receipt<T>> + Send>;

/// An action that has yet to be taken. `T` is the data in its receipt.
pub struct Plan<T = AnyData> {
    pub preview: Preview,
    act: Act<T>,
}

impl<T: 'static> Plan<T> {
    pub fn apply(self, cx: &Context) -> Result<Receipt<T>> {
        (self.act)(cx)
    }

    /// Adds some tidying that follows only a successful act.
    pub fn afterwards(self, tidy: impl FnOnce(&Context) + Send + 'static) -> Self {
        self.preview.then(|cx| (self.act)(cx).inspect(|_| tidy(cx)))
    }

    /// Names what its receipt is about.
    pub fn about(self, subject: String) -> Self {
        let subject = Some(subject);
        self.preview.then(|cx| {
            Ok(Receipt {
                subject,
                ..(self.act)(cx)?
            })
        })
    }

    /// For a caller that takes plans of many kinds, and only prints their data.
    pub fn into_any(self) -> Plan
    where
        T: Serialize,
    {
        self.preview
            .then(|cx| (self.act)(cx).map(Receipt::into_any))
    }
}

impl<T> fmt::Debug for Plan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.preview.fmt(f)
    }
}

/// The data of some action, or of none, which can only be printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct AnyData(Map<String, Value>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Receipt<T = AnyData> {
    pub outcome: String,
    pub notes: Vec<ReceiptNote>,
    /// A line for an agent that cannot see the decision.
    pub paste: Option<String>,
    /// The id of what was acted on, for a front end that has several things open.
    #[serde(skip)]
    pub subject: Option<String>,
    /// What the front end is to give its terminal to, which an act cannot do itself.
    #[serde(skip)]
    pub then_run: Option<Foreground>,
    #[serde(flatten)]
    pub data: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct ReceiptNote {
    pub text: String,
    /// It tells of something that failed, although the action did not.
    #[serde(skip)]
    pub is_bad_news: bool,
}

impl Receipt {
    pub fn new(outcome: impl Into<String>) -> Self {
        Self {
            outcome: outcome.into(),
            ..Self::default()
        }
    }
}

impl<T> Receipt<T> {
    /// Gives it the fields of `data`, a struct, for scripts and other callers.
    pub fn with<U>(self, data: U) -> Receipt<U> {
        self.map(|_| data)
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Receipt<U> {
        Receipt {
            outcome: self.outcome,
            notes: self.notes,
            paste: self.paste,
            subject: self.subject,
            then_run: self.then_run,
            data: change(self.data),
        }
    }

    pub fn into_any(self) -> Receipt
    where
        T: Serialize,
    {
        let fields = match serde_json::to_value(&self.data) {
            Ok(Value::Object(fields)) => fields,
            _ => Map::new(),
        };
        self.with(AnyData(fields))
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(ReceiptNote {
            text: text.into(),
            is_bad_news: false,
        });
        self
    }

    pub fn notes(self, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        texts.into_iter().fold(self, Self::note)
    }

    pub fn bad_news(mut self, text: impl Into<String>) -> Self {
        self.notes.push(ReceiptNote {
            text: text.into(),
            is_bad_news: true,
        });
        self
    }

    pub fn paste(self, line: impl Into<String>) -> Self {
        Self {
            paste: Some(line.into()),
            ..self
        }
    }
}

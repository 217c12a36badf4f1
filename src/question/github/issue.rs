//! One issue on GitHub, and its comments.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::Address;
use super::api::{Api, TurnToPost};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::text;

const MAX_BODY_CHARS: usize = 65_536;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub body: String,
}

impl Comment {
    fn from_json(value: &Value) -> Self {
        Self {
            id: value["id"].as_u64().unwrap_or(0),
            author: value["user"]["login"].as_str().map(text::one_line),
            created_at: value["created_at"].as_str().and_then(|at| at.parse().ok()),
            body: text::clean(value["body"].as_str().unwrap_or_default()).into_owned(),
        }
    }
}

pub struct Issue {
    pub api: Api,
    pub address: Address,
}

impl Issue {
    pub fn at(cx: &Context, address: &Address) -> Result<Self> {
        Ok(Self {
            api: Api::new(cx, &address.host, address.short())?,
            address: address.issue(),
        })
    }

    /// The issue's own text, and whether it is locked. If it has been transferred, `address` becomes its new one.
    pub fn open(&mut self) -> Result<(Comment, bool)> {
        let issue = self.api.get(&self.address.endpoint())?;
        let present = issue["html_url"].as_str().and_then(Address::parse);
        if let Some(moved) = present.filter(|present| present.host == self.address.host) {
            self.address = moved.issue();
            self.api.subject = moved.short();
        }
        Ok((
            Comment {
                id: 0,
                ..Comment::from_json(&issue)
            },
            issue["locked"] == true,
        ))
    }

    pub fn comments(&self) -> Result<Vec<Comment>> {
        let listed = self.api.list(&format!(
            "{}/comments?per_page=100",
            self.address.endpoint()
        ))?;
        Ok(listed.iter().map(Comment::from_json).collect())
    }

    /// Posting has no idempotency key, so after a failure `is_it` is used to see whether the comment arrived anyway.
    pub fn post(
        &self,
        turn: &TurnToPost,
        body: &str,
        is_it: impl Fn(&Comment) -> bool,
    ) -> Result<Address> {
        if body.chars().count() > MAX_BODY_CHARS {
            let message = "that is longer than GitHub allows a comment to be";
            return Err(Error::new(Code::TooLarge, message, "Shorten it."));
        }
        let endpoint = format!("{}/comments", self.address.endpoint());
        let reply = self.api.post(turn, &endpoint, &json!({"body": body}));
        let confirmed = reply.as_ref().ok().and_then(|reply| reply["id"].as_u64());
        let arrived = || Some(self.comments().ok()?.into_iter().rfind(&is_it)?.id);
        let Some(id) = confirmed.or_else(arrived) else {
            let hint = "Send it again; it will not be posted twice.";
            let unconfirmed = Error::new(Code::Github, "GitHub did not confirm the comment", hint);
            return Err(reply.err().unwrap_or(unconfirmed));
        };
        Ok(Address {
            comment: Some(id),
            ..self.address.clone()
        })
    }
}

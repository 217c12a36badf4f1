//! A repository's issue tracker, in which an issue is created once, whatever crashes or races.

use std::path::Path;

use serde_json::{Value, json};

use super::address::{Address, require_trusted};
use super::api::{Api, TurnToPost};
use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    host: String,
    /// `owner/name`.
    pub name: String,
}

impl Repository {
    /// The one that is `named`, or else the project's `origin`.
    pub fn of(cx: &Context, project: &Path, named: Option<&str>) -> Result<Self> {
        let origin = || Repo::open(project)?.origin();
        let Some(repository) = named
            .map(String::from)
            .or_else(origin)
            .and_then(|given| Self::parse(&given))
        else {
            let message = match named {
                Some(named) => format!("{named} does not name a repository"),
                None => "this project has no remote called origin on GitHub".into(),
            };
            return Err(Error::new(
                Code::NotFound,
                message,
                "Name one with `ca-tui report file --repo OWNER/NAME`.",
            ));
        };
        require_trusted(cx, &repository.host)?;
        Ok(repository)
    }

    /// From a remote's URL, `OWNER/NAME` or `HOST/OWNER/NAME`.
    fn parse(given: &str) -> Option<Self> {
        let form = pattern!(
            r"^(?:(?:https?|ssh|git)://)?(?:[^@/]+@)?(?:([\w-]+\.[\w.-]+)(?::[0-9]+)?[:/])?([\w-]+/[\w.-]+?)(?:\.git)?/?$"
        );
        let found = form.captures(given)?;
        let host = found.get(1).map_or("github.com", |host| host.as_str());
        // An address is held to the same rules wherever it comes from.
        let Address { host, repo, .. } =
            Address::parse(&format!("https://{host}/{}/issues/1", &found[2]))?;
        Some(Self { host, name: repo })
    }
}

pub struct Tracker {
    api: Api,
    turn: TurnToPost,
    endpoint: String,
    login: String,
    /// The person's own, closed ones too. Anyone else could put our mark on an issue.
    issues: Vec<Value>,
}

impl Tracker {
    pub fn open(cx: &Context, Repository { host, name }: &Repository) -> Result<Self> {
        let api = Api::new(cx, host, name.clone())?;
        // Any other issue from this machine lands or fails before the list is read.
        let turn = TurnToPost::take(cx, &format!("https://{host}/{name}/issues"))?;
        let mut tracker = Self {
            login: api.own_login()?,
            api,
            turn,
            endpoint: format!("repos/{name}/issues"),
            issues: Vec::new(),
        };
        tracker.refresh()?;
        Ok(tracker)
    }

    fn refresh(&mut self) -> Result<()> {
        self.issues = self.api.list(&format!(
            "{}?state=all&per_page=100&creator={}",
            self.endpoint, self.login
        ))?;
        Ok(())
    }

    fn find(&self, is_it: &dyn Fn(&str) -> bool) -> Option<String> {
        self.issues
            .iter()
            .filter(|issue| issue["body"].as_str().is_some_and(is_it))
            .find_map(url_of)
    }

    /// The issue's address, and whether it is new. `is_it` knows the issue by its body.
    pub fn create_once(
        &mut self,
        title: &str,
        body: &str,
        label: &str,
        is_it: impl Fn(&str) -> bool,
    ) -> Result<(String, bool)> {
        if let Some(url) = self.find(&is_it) {
            return Ok((url, false));
        }
        let request = json!({"title": title, "body": body, "labels": [label]});
        let reply = self.api.post(&self.turn, &self.endpoint, &request);
        if let Some(url) = reply.as_ref().ok().and_then(url_of) {
            return Ok((url, true));
        }
        // The reply may have been lost after the issue was made.
        match self.refresh().ok().and_then(|()| self.find(&is_it)) {
            Some(url) => Ok((url, true)),
            None => {
                let hint = "File it again; it will not be created twice.";
                Err(reply.err().unwrap_or(Error::new(
                    Code::Github,
                    "GitHub did not confirm the issue",
                    hint,
                )))
            }
        }
    }
}

fn url_of(issue: &Value) -> Option<String> {
    Some(Address::parse(issue["html_url"].as_str()?)?.url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_known_by_any_form_of_its_remote() {
        let parse =
            |given| Repository::parse(given).map(|found| format!("{} {}", found.host, found.name));
        for given in [
            "acme/widgets.js",
            "github.com/acme/widgets.js",
            "git@github.com:acme/widgets.js.git",
            "ssh://git@github.com:22/acme/widgets.js",
            "https://user:token@github.com/acme/widgets.js.git/",
        ] {
            assert_eq!(
                parse(given).as_deref(),
                Some("github.com acme/widgets.js"),
                "{given}"
            );
        }
        for given in [
            "/srv/git/widgets",
            "../widgets",
            "acme/..",
            "acme/widgets/issues?x",
        ] {
            assert_eq!(parse(given), None, "{given}");
        }
    }
}

//! The address of an issue, or of a comment on one.

use serde::{Deserialize, Serialize};

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::text::pattern;

/// The first URL in a value, without the punctuation of the prose around it.
pub fn first_url(text: &str) -> Option<&str> {
    let url = text[text.find("https://")?..]
        .split(|c: char| c.is_whitespace() || "<>\"`)".contains(c))
        .next()?;
    Some(url.trim_end_matches([',', ';', '.', ':']))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    /// `owner/name`.
    pub repo: String,
    pub number: u64,
    pub comment: Option<u64>,
}

impl Address {
    pub fn parse(url: &str) -> Option<Self> {
        let address = pattern!(
            r"(?x) ^https://([A-Za-z0-9.-]+)
                   /([A-Za-z0-9._-]+/[A-Za-z0-9._-]+)
                   /(?:issues|pull)/([0-9]+) (?:[/?][^\#]*)?
                   (?:\#(?:issuecomment-([0-9]+))?.*)?$"
        );
        let found = address.captures(url)?;
        let climbs = found[2]
            .split('/')
            .any(|part| part.chars().all(|c| c == '.'));
        let comment = found.get(4).and_then(|id| id.as_str().parse().ok());
        (!climbs).then_some(Self {
            host: match found[1].to_lowercase() {
                host if host == "www.github.com" => "github.com".into(),
                host => host,
            },
            repo: found[2].into(),
            number: found[3].parse().ok()?,
            comment,
        })
    }

    pub fn issue(&self) -> Self {
        Self {
            comment: None,
            ..self.clone()
        }
    }

    pub fn url(&self) -> String {
        let comment = match self.comment {
            Some(id) => format!("#issuecomment-{id}"),
            None => String::new(),
        };
        format!(
            "https://{}/{}/issues/{}{comment}",
            self.host, self.repo, self.number
        )
    }

    /// "widgets#1".
    pub fn short(&self) -> String {
        format!(
            "{}#{}",
            self.repo.rsplit('/').next().unwrap_or_default(),
            self.number
        )
    }

    pub(super) fn endpoint(&self) -> String {
        format!("repos/{}/issues/{}", self.repo, self.number)
    }
}

/// Agents write addresses, and `gh` would send a token to any host that it is given.
pub fn require_trusted(cx: &Context, host: &str) -> Result<()> {
    if host == "github.com"
        || cx
            .config
            .github_hosts
            .iter()
            .any(|trusted| trusted.eq_ignore_ascii_case(host))
    {
        return Ok(());
    }
    let hint = format!(
        "If it is your GitHub Enterprise server, add it to `github_hosts` in {}.",
        cx.abbreviate(&cx.config_path)
    );
    let message = format!("{host} is not a host that ca-tui may contact");
    Err(Error::new(Code::UntrustedHost, message, hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_found_in_prose() {
        let address = |text| {
            first_url(text)
                .and_then(Address::parse)
                .map(|address| address.url())
        };
        assert_eq!(
            address("see https://github.com/a/b/pull/3#issuecomment-6000000002; then").unwrap(),
            "https://github.com/a/b/issues/3#issuecomment-6000000002"
        );
        assert_eq!(
            address("[x](https://WWW.github.com/a/b/pull/3#discussion_r1)").unwrap(),
            "https://github.com/a/b/issues/3"
        );
    }

    #[test]
    fn no_address_leads_to_another_host_or_endpoint() {
        for url in [
            "https://github.com@evil.test/a/b/issues/1",
            "https://github.com/../user/issues/1",
            "http://github.com/a/b/issues/1",
        ] {
            assert_eq!(Address::parse(url), None, "{url}");
        }
        let lookalike = Address::parse("https://github.com.evil.test/a/b/issues/1").unwrap();
        assert_eq!(
            require_trusted(&Context::at_home("/nowhere".as_ref()), &lookalike.host)
                .unwrap_err()
                .code,
            Code::UntrustedHost
        );
    }
}

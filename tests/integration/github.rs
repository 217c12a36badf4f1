//! A GitHub for `gh api` to talk to: a shell script, or a mock server behind the real gh.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::sandbox::{Running, Sandbox, tool};

/// The second of the three comments that issue 1 starts with.
pub const QUESTION: &str = "https://github.com/acme/widgets/issues/1#issuecomment-6000000002";
pub const LOCKED: u32 = 2;
pub const DELETED: u32 = 3;
pub const RATE_LIMITED: u32 = 4;
pub const LOSES_REPLIES: u32 = 5;
pub const MISSING: u32 = 9;
const FIRST_NEW_ID: u64 = 6_000_000_004;

pub fn issue(number: u32) -> String {
    format!("https://github.com/acme/widgets/issues/{number}")
}

pub struct GitHub {
    mock: Option<Running>,
    /// The body of the script that is `gh` on a sandbox's PATH.
    gh: String,
    dir: TempDir,
}

impl GitHub {
    /// The real gh, speaking to a mock server, if `CA_TUI_TEST_GH` gives its path.
    pub fn new() -> Self {
        match env::var("CA_TUI_TEST_GH") {
            Ok(gh) => Self::real(
                &gh,
                concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/mock_github.py").as_ref(),
            ),
            Err(_) => Self::scripted(),
        }
    }

    pub fn scripted() -> Self {
        let github = Self::with(include_str!("scripts/gh.sh"));
        github.put("next-id", "6000000001");
        github.say_as("octo-user", "Plan: add a cache.");
        github.say_as(
            "octo-user",
            "Where should it live?\n\n(a) in memory (recommended)\n(b) on disk",
        );
        github.say_as("passer-by", "Following.");
        github
    }

    /// With `http_unix_socket` set, gh speaks to that socket whatever the host.
    fn real(gh: &str, mock: &Path) -> Self {
        let mut github = Self::with(&format!(
            r#"read -r token <"$dir/token"
            exec '{}' -i HOME="$dir" GH_CONFIG_DIR="$dir/config" GH_TOKEN="$token" \
                GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false GH_PROMPT_DISABLED=1 \
                DBUS_SESSION_BUS_ADDRESS="unix:path=$dir/no-keyring" '{gh}' "$@""#,
            tool("env").display()
        ));
        let socket = github.dir.path().join("api.sock");
        fs::create_dir(github.dir.path().join("config")).unwrap();
        github.put(
            "config/config.yml",
            &format!("version: \"1\"\nhttp_unix_socket: {}", socket.display()),
        );
        let mut server = Command::new(tool("python3"));
        server
            .arg(mock)
            .arg(socket)
            .arg(github.dir.path().join("posts.jsonl"));
        let output = github
            .mock
            .insert(Running::spawn(server))
            .child()
            .stdout
            .as_mut()
            .unwrap();
        assert_eq!(
            BufReader::new(output).lines().next().unwrap().unwrap(),
            "ready"
        );
        github
    }

    fn with(script: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let github = Self {
            mock: None,
            gh: format!("dir='{}'\n{script}", dir.path().display()),
            dir,
        };
        github.put("token", "mock-token");
        github
    }

    fn put(&self, name: &str, line: &str) {
        fs::write(self.dir.path().join(name), format!("{line}\n")).unwrap();
    }

    fn get(&self, name: &str) -> String {
        fs::read_to_string(self.dir.path().join(name)).unwrap_or_default()
    }

    pub fn install(&self, sandbox: &Sandbox) {
        self.install_after(sandbox, "");
    }

    /// `prelude` is shell that runs before each call.
    pub fn install_after(&self, sandbox: &Sandbox, prelude: &str) {
        sandbox.script("gh", &format!("{prelude}\n{}", self.gh));
    }

    pub fn revoke_token(&self) {
        self.put("token", "revoked");
    }

    pub fn go_down(&mut self) {
        self.put("down", "");
        self.mock = None;
    }

    /// Comments as the user would from a browser, and returns the comment's address.
    pub fn say(&self, number: u32, body: &str) -> String {
        let endpoint = format!("repos/acme/widgets/issues/{number}/comments");
        let posted = self.api(
            &["-X", "POST", &endpoint, "--input", "-"],
            &json!({"body": body}).to_string(),
        );
        format!("{}#issuecomment-{}", issue(number), posted[0]["id"])
    }

    /// Comments on issue 1 as anyone, which only the script allows.
    pub fn say_as(&self, login: &str, body: &str) {
        let id: u64 = self.get("next-id").trim().parse().unwrap();
        self.put(
            "1",
            &format!(
                "{}{}",
                self.get("1"),
                json!([{"id": id, "user": {"login": login}, "body": body}])
            ),
        );
        self.put("next-id", &(id + 1).to_string());
    }

    /// The comments that an issue has gained, without their hidden marks.
    pub fn new_comments(&self, number: u32) -> Vec<String> {
        let pages = self.api(
            &[
                "--paginate",
                &format!("repos/acme/widgets/issues/{number}/comments"),
            ],
            "",
        );
        let comments = pages.iter().flat_map(|page| page.as_array().unwrap());
        comments
            .filter(|comment| comment["id"].as_u64().unwrap() >= FIRST_NEW_ID)
            .map(|comment| {
                comment["body"]
                    .as_str()
                    .unwrap()
                    .split("\n\n<!--")
                    .next()
                    .unwrap()
                    .into()
            })
            .collect()
    }

    /// The issues that have been created, oldest first.
    pub fn new_issues(&self) -> Vec<Value> {
        let pages = self.api(&["--paginate", "repos/acme/widgets/issues?state=all"], "");
        pages
            .iter()
            .flat_map(|page| page.as_array().unwrap())
            .cloned()
            .collect()
    }

    /// The latest comment on an issue, with its hidden marks.
    pub fn last_comment(&self, number: u32) -> String {
        let pages = self.api(
            &[
                "--paginate",
                &format!("repos/acme/widgets/issues/{number}/comments"),
            ],
            "",
        );
        pages
            .iter()
            .flat_map(|page| page.as_array().unwrap())
            .last()
            .unwrap()["body"]
            .as_str()
            .unwrap()
            .into()
    }

    fn api(&self, arguments: &[&str], input: &str) -> Vec<Value> {
        let mut gh = Command::new(tool("sh"));
        gh.env_clear()
            .args(["-c", &self.gh, "gh", "api", "--hostname", "github.com"])
            .args(arguments);
        let mut gh = Running::spawn(gh);
        gh.child()
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = gh.finish();
        assert!(output.status.success(), "{output:?}");
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }
}

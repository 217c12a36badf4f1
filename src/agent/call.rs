//! Making a call: one try, one more if the reply does not fit, and no process left over.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Agent, Reading, Usage, claude, codex, reply};
use crate::system::child::{self, Limits, Onlooker};
use crate::system::config::AgentKind;
use crate::system::process::ProcessId;
use crate::system::{Context, file, store, text};

/// An event stream repeats every file that the agent reads.
const MAX_STREAM_BYTES: usize = 64 << 20;
const MAX_REPLY_BYTES: usize = 4 << 20;
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Call<'a> {
    pub role: &'a str,
    pub prompt: String,
    pub cwd: &'a Path,
    /// What may still be spent.
    pub budget: Option<f64>,
    pub environment: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Activity {
        elapsed: Duration,
        words: String,
    },
    /// The first reply did not fit; this is what it used, and why.
    Retrying(Usage, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Cancelled,
    Failed(String),
}

impl Failure {
    pub fn words(&self) -> &str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Failed(why) => why,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Running {
    group: ProcessId,
}

/// Makes the calls of one owner, such as a workspace, one at a time.
pub struct Caller<'a> {
    agent: &'a Agent,
    /// Names the process group of the call under way, for the owner's successor if we are killed.
    record: PathBuf,
}

impl<'a> Caller<'a> {
    /// Ends any agent that an earlier caller for `owner` left running. The owner must hold its own lock.
    pub fn new(cx: &Context, agent: &'a Agent, owner: &str) -> Self {
        let record = cx.state_for("calls", owner).with_extension("json");
        let leader = store::load(&record)
            .ok()
            .flatten()
            .map(|Running { group }| group)
            .filter(|leader| leader.is_alive());
        if let Some(group) = leader
            .and_then(|leader| i32::try_from(leader.pid).ok())
            .filter(|&pid| pid > 1)
            .and_then(Pid::from_raw)
        {
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
        Self { agent, record }
    }

    /// Returns what the last try used, with the reply.
    pub fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        mut call: Call<'_>,
        mut tell: impl FnMut(News),
    ) -> (Usage, Result<T, Failure>) {
        let schema = reply::schema::<T>();
        call.prompt +=
            &format!("\n\nReply with one JSON object that fits this schema, and nothing else:\n{schema}\n");
        let (usage, said) = self.try_once(&call, &schema, &mut tell);
        let fault = match said.map(|said| reply::parse(&said)) {
            Ok(Err(fault)) => fault,
            Ok(Ok(reply)) => return (usage, Ok(reply)),
            Err(failure) => return (usage, Err(failure)),
        };
        call.budget = call.budget.map(|left| left - usage.dollars.unwrap_or(0.0));
        if call.budget.is_some_and(|left| left <= 0.0) {
            return (
                usage,
                Err(Failure::Failed(format!(
                    "the reply was not valid ({fault}), and the budget allows no second try"
                ))),
            );
        }

        call.prompt += &format!("\nYour last reply could not be used: {fault}. Reply again, in full.\n");
        tell(News::Retrying(usage, fault));
        let (usage, said) = self.try_once(&call, &schema, &mut tell);
        let twice = |fault| Failure::Failed(format!("the agent gave no valid reply in two tries: {fault}"));
        (usage, said.and_then(|said| reply::parse(&said).map_err(twice)))
    }

    /// For a caller with no pane to keep up: returns what both tries used.
    pub fn call_in_full<T: DeserializeOwned + JsonSchema>(
        &self,
        call: Call<'_>,
    ) -> (Usage, Result<T, Failure>) {
        let mut total = Usage::default();
        let (last, reply) = self.call(call, |news| {
            if let News::Retrying(first, _) = news {
                total.add(first);
            }
        });
        total.add(last);
        (total, reply)
    }

    fn try_once(
        &self,
        call: &Call<'_>,
        schema: &Value,
        tell: &mut dyn FnMut(News),
    ) -> (Usage, Result<String, Failure>) {
        let failed =
            |why: String| Err(Failure::Failed(text::shorten(&text::one_line(&why), 700).into_owned()));
        let schema_path = self.record.with_extension("schema.json");
        if let Err(error) = file::replace_private(&schema_path, schema.to_string().as_bytes()) {
            return (Usage::default(), failed(error.message));
        }
        let Agent { kind, program, arguments, model, timeout } = self.agent;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(call.cwd).envs(call.environment.iter().cloned());
        command.env("CA_TUI_ROLE", call.role).env("CA_TUI_SCHEMA", &schema_path).args(match kind {
            Some(AgentKind::Claude) => claude::arguments(schema, model.as_deref(), call.budget),
            Some(AgentKind::Codex) => codex::arguments(&schema_path, model.as_deref()),
            None => Vec::new(),
        });
        let limits = Limits {
            time: *timeout,
            output_bytes: if kind.is_some() { MAX_STREAM_BYTES } else { MAX_REPLY_BYTES },
        };
        let mut listener = Listener {
            kind: *kind,
            record: &self.record,
            tell,
            elapsed: Duration::ZERO,
            last_told: Duration::ZERO,
        };
        let finished = child::watch(&mut command, call.prompt.as_bytes(), &limits, &mut listener);
        for path in [&self.record, &schema_path] {
            drop(file::remove(path));
        }

        let finished = match finished {
            Ok(finished) => finished,
            Err(child::Failure::Cancelled) => return (Usage::default(), Err(Failure::Cancelled)),
            Err(failure) => return (Usage::default(), failed(format!("the agent {}", failure.words()))),
        };
        let Reading { usage, reply } = match kind {
            Some(AgentKind::Claude) => claude::read(&events(&finished.stdout)),
            Some(AgentKind::Codex) => codex::read(&events(&finished.stdout)),
            None => Reading {
                usage: Usage::default(),
                reply: Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
            },
        };
        match reply {
            Err(why) => (usage, failed(format!("the agent reported an error: {why}"))),
            Ok(_) if !finished.status.success() => {
                (usage, failed(format!("the agent failed: {}", finished.complaint())))
            }
            Ok(reply) => (usage, Ok(reply)),
        }
    }
}

/// One event a line, or one document that may be an array of them.
fn events(output: &[u8]) -> Vec<Value> {
    let by_line =
        || output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
    serde_json::from_slice(output).map_or_else(
        |_| by_line(),
        |whole| if let Value::Array(events) = whole { events } else { vec![whole] },
    )
}

struct Listener<'a> {
    kind: Option<AgentKind>,
    record: &'a Path,
    tell: &'a mut dyn FnMut(News),
    elapsed: Duration,
    last_told: Duration,
}

impl Listener<'_> {
    fn say(&mut self, words: &str) {
        self.last_told = self.elapsed;
        (self.tell)(News::Activity {
            elapsed: self.elapsed,
            words: text::one_line(&text::shorten(words, 200)),
        });
    }
}

impl Onlooker for Listener<'_> {
    fn started(&mut self, pid: u32) {
        // The schema was just written beside it, so this hardly fails; if it does, the call is still worth making.
        if let Some(group) = ProcessId::of(pid) {
            drop(store::save(self.record, &Running { group }));
        }
    }

    fn printed(&mut self, line: &[u8]) {
        let activity = match self.kind {
            Some(AgentKind::Claude) => claude::activity,
            Some(AgentKind::Codex) => codex::activity,
            None => return,
        };
        if let Some(words) = serde_json::from_slice(line).ok().and_then(|event| activity(&event)) {
            self.say(&words);
        }
    }

    fn waiting(&mut self, elapsed: Duration) {
        self.elapsed = elapsed;
        if elapsed - self.last_told >= HEARTBEAT {
            self.say("still working");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Sum {
        sum: u32,
    }

    /// Calls a shell script that stands in for an agent of this kind.
    fn call(kind: Option<AgentKind>, script: &str) -> (Usage, Result<u32, String>, Vec<News>) {
        let home = tempfile::tempdir().unwrap();
        let arguments = ["-c", script, "agent"].map(String::from).into();
        let agent = Agent {
            kind,
            program: "/bin/sh".into(),
            arguments,
            model: None,
            timeout: Duration::from_secs(60),
        };
        let call = Call {
            role: "adder",
            prompt: "Add.".into(),
            cwd: home.path(),
            budget: Some(2.0),
            environment: Vec::new(),
        };
        let mut news = Vec::new();
        let (usage, reply) =
            Caller::new(&Context::at_home(home.path()), &agent, "test").call(call, |told| news.push(told));
        (usage, reply.map(|Sum { sum }| sum).map_err(|failure| failure.words().into()), news)
    }

    fn requiring(flags: &[&str], output: &str) -> String {
        let checks: String = flags
            .iter()
            .map(|flag| format!("case \" $* \" in *' {flag} '*) ;; *) echo 'no {flag}' >&2; exit 9;; esac\n"))
            .collect();
        format!("{checks}grep -q Add. || exit 8\ncat <<'END'\n{output}\nEND")
    }

    #[test]
    fn claude_is_called_read_only_and_without_the_repositorys_hooks() {
        let flags = [
            "-p --output-format stream-json --verbose",
            "--tools Read,Grep,Glob --disallowedTools mcp__* --permission-mode dontAsk",
            r#"--settings {"disableAllHooks":true} --strict-mcp-config --json-schema"#,
            "--max-budget-usd 2.00",
        ];
        let output = r#"{"type":"system","subtype":"init"}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"file_path":"a.rs"}}]}}
{"type":"result","subtype":"success","is_error":false,"total_cost_usd":0.04,"structured_output":{"sum":3}}"#;
        let (usage, reply, news) = call(Some(AgentKind::Claude), &requiring(&flags, output));
        assert_eq!((usage.words().as_str(), reply), ("$0.04", Ok(3)));
        assert!(matches!(&news[..], [News::Activity { words, .. }] if words == "Read a.rs"));
    }

    #[test]
    fn claudes_errors_keep_their_cost() {
        for (result, said) in [
            (r#""subtype":"error_max_budget_usd","errors":["over"]"#, "error_max_budget_usd: over"),
            (r#""subtype":"success","is_error":true,"result":"Not logged in""#, "Not logged in"),
        ] {
            let (usage, reply, _) = call(
                Some(AgentKind::Claude),
                &requiring(&[], &format!(r#"[{{"type":"result","total_cost_usd":2.1,{result}}}]"#)),
            );
            assert_eq!(
                (usage.dollars, reply),
                (Some(2.1), Err(format!("the agent reported an error: {said}")))
            );
        }
    }

    #[test]
    fn codex_is_sandboxed_and_counts_tokens() {
        let output = r#"{"type":"item.completed","item":{"type":"error","message":"not fatal"}}
{"type":"item.completed","item":{"type":"agent_message","text":"{\"sum\":4}"}}
{"type":"turn.completed","usage":{"input_tokens":90,"cached_input_tokens":50,"output_tokens":10}}"#;
        let flags = [
            "exec --json --sandbox read-only",
            "-c features.hooks=false",
            "-c mcp_servers={}",
            "--output-schema",
            "-",
        ];
        let (usage, reply, _) = call(Some(AgentKind::Codex), &requiring(&flags, output));
        assert_eq!((usage.words().as_str(), reply), ("100 tokens", Ok(4)));
        let (_, reply, _) = call(
            Some(AgentKind::Codex),
            &requiring(&[], r#"{"type":"turn.failed","error":{"message":"quota"}}"#),
        );
        assert_eq!(reply, Err("the agent reported an error: quota".into()));
    }

    #[test]
    fn an_invalid_reply_gets_exactly_one_more_try() {
        let script = r#"[ "$CA_TUI_ROLE" = adder ] && grep -q sum "$CA_TUI_SCHEMA" && grep -q 'could not be used' && echo '{"sum": 5}'; true"#;
        let (usage, reply, news) = call(None, script);
        assert_eq!((usage.words().as_str(), reply, news.len()), ("cost unknown", Ok(5), 1));
        assert_eq!(
            call(None, "true").1,
            Err("the agent gave no valid reply in two tries: it was empty".into())
        );
        assert_eq!(
            call(None, "echo '{\"sum\": 1}'; echo broke >&2; exit 3").1,
            Err("the agent failed: broke".into())
        );
    }
}

//! Making a call: one try, one more if the reply does not fit, and no process left over.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::adapter::CallSettings;
use super::running::{self, RunningCall};
use super::stream::{Conclusion, EventStream};
use super::{Agent, reply};
use crate::core::Context;
use crate::file;
use crate::process::child::{self, ChildInput, Finished, Limits, OutputSink};
use crate::process::stop;
use crate::run::Usage;
use crate::text::{self, pattern};

/// An event stream repeats every file that the agent reads.
const MAX_STREAM_BYTES: usize = 64 << 20;
const MAX_REPLY_BYTES: usize = 4 << 20;
const HEARTBEAT: Duration = Duration::from_secs(30);
const QUERY_TIME: Duration = Duration::from_secs(60);

pub struct Call<'a> {
    pub role: &'a str,
    pub prompt: String,
    pub cwd: &'a Path,
    /// The dollars that both tries together may spend.
    pub budget: Option<f64>,
    pub environment: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallNews {
    Activity {
        elapsed: Duration,
        words: String,
    },
    /// The first reply did not fit; this is what it used, and why.
    Retrying(Usage, String),
    /// The files that a try read, from an agent whose events show that. See `AgentEvent::Reading`.
    Opened(Vec<PathBuf>),
    /// What it said before and after the JSON of its reply.
    Remarked(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallFailure {
    Cancelled,
    OutOfBudget,
    Failed(String),
}

impl CallFailure {
    fn because(why: &str) -> Self {
        Self::Failed(text::shorten(&text::one_line(why), 700).into_owned())
    }
}

impl std::fmt::Display for CallFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Cancelled => "cancelled",
            Self::OutOfBudget => "out of budget",
            Self::Failed(why) => why,
        })
    }
}

/// Makes the calls of one owner, such as a workspace, one at a time.
pub struct Caller<'a> {
    cx: &'a Context,
    agent: &'a Agent,
    /// Names the agent of the call under way.
    record: PathBuf,
    /// How long that agent may run in all if we are killed.
    orphan_allowance: Duration,
}

impl<'a> Caller<'a> {
    /// Ends any agent that an earlier caller for `owner` left running. The owner must hold its own lock.
    pub fn new(cx: &'a Context, agent: &'a Agent, owner: &str) -> Self {
        if let Some(orphan) = running::agent_of(cx, owner) {
            stop::kill_tree(orphan);
        }
        Self {
            cx,
            agent,
            record: running::record_path(cx, owner),
            orphan_allowance: Duration::ZERO,
        }
    }

    /// For an owner whose agent is shown, and can be refused, if we are killed. Any other is ended at once.
    pub fn with_visible_orphans(self) -> Self {
        Self {
            orphan_allowance: self.agent.timeout,
            ..self
        }
    }

    /// Returns what the last try used, with the reply.
    pub fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        mut call: Call<'_>,
        mut tell: impl FnMut(CallNews),
    ) -> (Usage, Result<T, CallFailure>) {
        let schema = reply::schema::<T>();
        call.prompt += &format!(
            "\n\nReply with one JSON object that fits this schema, and nothing else:\n{schema}\n"
        );
        let (usage, said) = self.try_once(&call, &schema, &mut tell);
        let fault = match said.map(|said| reply::parse(&said)) {
            Ok(Err(fault)) => fault,
            Ok(Ok(reply)) => return (usage, Ok(reply)),
            Err(failure) => return (usage, Err(failure)),
        };
        call.budget = call.budget.map(|left| left - usage.dollars.unwrap_or(0.0));
        if call.budget.is_some_and(|left| left <= 0.0) {
            return (usage, Err(CallFailure::OutOfBudget));
        }
        call.prompt +=
            &format!("\nYour last reply could not be used: {fault}. Reply again, in full.\n");
        tell(CallNews::Retrying(usage, fault));
        let (usage, said) = self.try_once(&call, &schema, &mut tell);
        let twice = |fault| {
            CallFailure::Failed(format!(
                "the agent gave no valid reply in two tries: {fault}"
            ))
        };
        (
            usage,
            said.and_then(|said| reply::parse(&said).map_err(twice)),
        )
    }

    /// For a caller with no pane to keep up: returns what both tries used.
    pub fn call_in_full<T: DeserializeOwned + JsonSchema>(
        &self,
        call: Call<'_>,
    ) -> (Usage, Result<T, CallFailure>) {
        let mut total = Usage::default();
        let (last, reply) = self.call(call, |news| {
            if let CallNews::Retrying(first, _) = news {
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
        tell: &mut dyn FnMut(CallNews),
    ) -> (Usage, Result<String, CallFailure>) {
        let schema_path = self.record.with_extension("schema.json");
        let outcome = match self.prepare(call, schema, &schema_path) {
            Ok(mut command) => self.run(&mut command, call, tell),
            Err(why) => (Usage::default(), Err(CallFailure::because(&why))),
        };
        let _ = file::remove(&schema_path);
        if let (_, Ok(said)) = &outcome
            && let Some(prose) = reply::prose_around(said)
        {
            tell(CallNews::Remarked(prose));
        }
        outcome
    }

    fn prepare(
        &self,
        call: &Call<'_>,
        schema: &Value,
        schema_path: &Path,
    ) -> Result<Command, String> {
        file::replace_private(schema_path, schema.to_string().as_bytes())
            .map_err(|error| error.message)?;
        let mut command = self.agent.command();
        command
            .current_dir(call.cwd)
            .envs(call.environment.iter().cloned());
        command
            .env("CA_TUI_ROLE", call.role)
            .env("CA_TUI_SCHEMA", schema_path);
        if let Some(adapter) = self.agent.adapter {
            let settings = CallSettings {
                cx: self.cx,
                cwd: call.cwd,
                neutral_dir: schema_path.parent().unwrap_or(&self.cx.state_dir),
                schema,
                schema_path,
                model: self.agent.model.as_deref(),
                budget: call.budget,
                query: &|arguments| self.query(call.cwd, arguments),
            };
            adapter.prepare(&mut command, &settings)?;
        }
        Ok(command)
    }

    fn query(&self, cwd: &Path, arguments: &[String]) -> Result<Vec<u8>, String> {
        let mut command = self.agent.command();
        let finished = child::run(command.args(arguments).current_dir(cwd), QUERY_TIME);
        let finished = finished.map_err(|failure| format!("the agent {failure}",))?;
        if finished.status.success() {
            Ok(finished.stdout)
        } else {
            Err(self.explain_exit(&command, &finished))
        }
    }

    fn run(
        &self,
        command: &mut Command,
        call: &Call<'_>,
        tell: &mut dyn FnMut(CallNews),
    ) -> (Usage, Result<String, CallFailure>) {
        let stream = self
            .agent
            .adapter
            .map(|adapter| EventStream::new(adapter, call.budget));
        let output_bytes = if stream.is_some() {
            MAX_STREAM_BYTES
        } else {
            MAX_REPLY_BYTES
        };
        let limits = Limits {
            time: self.agent.timeout,
            output_bytes,
            is_cancellable: true,
        };
        let mut listener = Listener {
            caller: self,
            stream,
            running: None,
            tell,
            elapsed: Duration::ZERO,
            last_told: Duration::ZERO,
        };
        let finished = child::watch(
            command,
            ChildInput::Bytes(call.prompt.as_bytes()),
            &limits,
            &mut listener,
        );

        let mut stream = listener.stream;
        // A stand-in may print one document over many lines.
        if let (Some(stream), Ok(finished)) = (&mut stream, &finished)
            && stream.conclusion.is_none()
            && stream.usage == Usage::default()
        {
            stream.read(&finished.stdout);
        }
        if let Some(stream) = &stream {
            (listener.tell)(CallNews::Opened(stream.opened()));
        }
        let mut usage = stream
            .as_ref()
            .map(|stream| stream.usage)
            .unwrap_or_default();
        let is_unpriced = usage.dollars.is_none() && usage.tokens.is_none();
        usage.is_lower_bound = is_unpriced || finished.is_err();
        (usage, self.conclude(command, stream, finished))
    }

    fn conclude(
        &self,
        command: &Command,
        stream: Option<EventStream>,
        finished: Result<Finished, child::ChildFailure>,
    ) -> Result<String, CallFailure> {
        let (conclusion, trouble) = match (stream, &finished) {
            (Some(stream), _) => (stream.conclusion, stream.trouble),
            (None, Ok(finished)) => (
                Some(Conclusion::Reply(
                    String::from_utf8_lossy(&finished.stdout).into_owned(),
                )),
                None,
            ),
            (None, Err(_)) => (None, None),
        };
        match (finished, conclusion) {
            (Err(child::ChildFailure::Cancelled), _) => Err(CallFailure::Cancelled),
            (Ok(_) | Err(child::ChildFailure::Stopped), Some(Conclusion::OutOfBudget)) => {
                Err(CallFailure::OutOfBudget)
            }
            (Ok(_) | Err(child::ChildFailure::Stopped), Some(Conclusion::Failed(why))) => Err(
                CallFailure::because(&format!("the agent reported an error: {why}")),
            ),
            (Err(failure), _) => {
                let cause = trouble
                    .map(|trouble| format!(", while retrying: {trouble}"))
                    .unwrap_or_default();
                Err(CallFailure::because(
                    &format!("the agent {failure}{cause}",),
                ))
            }
            (Ok(finished), _) if !finished.status.success() => {
                Err(CallFailure::because(&self.explain_exit(command, &finished)))
            }
            (Ok(_), Some(Conclusion::Reply(reply))) => Ok(reply),
            (Ok(_), None) => Ok(String::new()),
        }
    }

    fn explain_exit(&self, command: &Command, finished: &Finished) -> String {
        match refused_flag(command, &finished.stderr).filter(|_| self.agent.adapter.is_some()) {
            Some(flag) => format!(
                "{} does not accept {flag}, and ca-tui makes no call without it. Upgrade the agent, or ca-tui. It said: {}",
                self.agent.name_and_version(),
                finished.complaint()
            ),
            None => format!("the agent failed: {}", finished.complaint()),
        }
    }
}

/// The flag or `key=value` setting of ours that the agent says it does not know.
fn refused_flag(command: &Command, stderr: &str) -> Option<String> {
    let complaint = stderr
        .lines()
        .find(|line| pattern!("(?i)unknown|unexpected|unrecogni[sz]ed|invalid").is_match(line))?;
    let named: Vec<_> = pattern!(r"[\w.-]+")
        .find_iter(complaint)
        .map(|word| word.as_str().trim_end_matches('.'))
        .collect();
    let ours: Vec<_> = command
        .get_args()
        .filter_map(|argument| argument.to_str())
        .collect();
    let keys = ours
        .iter()
        .filter_map(|argument| Some(argument.split_once('=')?.0));
    let flags = ours
        .iter()
        .copied()
        .filter(|argument| argument.starts_with('-'));
    keys.chain(flags)
        .find(|name| named.contains(name))
        .map(String::from)
}

struct Listener<'a> {
    caller: &'a Caller<'a>,
    stream: Option<EventStream>,
    running: Option<RunningCall>,
    tell: &'a mut dyn FnMut(CallNews),
    elapsed: Duration,
    last_told: Duration,
}

impl Listener<'_> {
    fn say(&mut self, words: &str) {
        self.last_told = self.elapsed;
        (self.tell)(CallNews::Activity {
            elapsed: self.elapsed,
            words: text::one_line(&text::shorten(words, 200)),
        });
    }
}

impl OutputSink for Listener<'_> {
    fn started(&mut self, pid: u32) {
        let Caller {
            cx,
            record,
            orphan_allowance,
            ..
        } = self.caller;
        match RunningCall::begin(cx, record.clone(), pid, *orphan_allowance) {
            Ok(running) => self.running = Some(running),
            Err(error) => self.say(&format!(
                "if ca-tui is killed, this call will run on: {}",
                error.message
            )),
        }
    }

    fn printed(&mut self, line: &[u8]) -> ControlFlow<()> {
        let Some(stream) = &mut self.stream else {
            return ControlFlow::Continue(());
        };
        let lines = stream.read(line);
        let must_stop = stream.must_stop;
        for words in lines {
            self.say(&words);
        }
        if must_stop {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn waiting(&mut self, elapsed: Duration) {
        self.elapsed = elapsed;
        if elapsed - self.last_told >= HEARTBEAT {
            match self
                .stream
                .as_ref()
                .and_then(|stream| stream.trouble.clone())
            {
                Some(trouble) => self.say(&format!("still retrying: {trouble}")),
                None => self.say("still working"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::agent::adapters;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Sum {
        sum: u32,
    }

    /// Calls a shell script that stands in for an agent of this kind.
    fn call(kind: &str, script: &str) -> (Usage, Result<u32, String>, Vec<String>) {
        let home = tempfile::tempdir().unwrap();
        let agent = Agent {
            adapter: adapters::named(kind),
            program: "/bin/sh".into(),
            arguments: ["-c", script, "agent"].map(String::from).into(),
            is_custom: true,
            model: None,
            timeout: Duration::from_secs(60),
        };
        let budget = agent
            .adapter
            .filter(|adapter| adapter.reports_dollars())
            .map(|_| 2.0);
        let call = Call {
            role: "adder",
            prompt: "Add.".into(),
            cwd: home.path(),
            budget,
            environment: Vec::new(),
        };
        let mut news = Vec::new();
        let cx = Context::at_home(home.path());
        let (usage, reply) = Caller::new(&cx, &agent, "test").call(call, |told| {
            if let CallNews::Activity { words, .. } | CallNews::Retrying(_, words) = told {
                news.push(words);
            }
        });
        (
            usage,
            reply
                .map(|Sum { sum }| sum)
                .map_err(|failure| failure.to_string()),
            news,
        )
    }

    fn requiring(flags: &[&str], output: &str) -> String {
        let checks: String = flags
            .iter()
            .map(|flag| {
                format!(
                    "case \" $* \" in *' {flag} '*) ;; *) echo 'no {flag}' >&2; exit 9;; esac\n"
                )
            })
            .collect();
        let servers = r#"[ "$1" = mcp ] && { echo '[{"name": "a.b"}]'; exit; }"#;
        format!("{servers}\n{checks}grep -q Add. || exit 8\ncat <<'END'\n{output}\nEND\n")
    }

    #[test]
    fn claude_is_called_read_only_and_without_the_repositorys_settings() {
        let flags = [
            "-p --output-format stream-json --verbose",
            "--tools Read,Grep,Glob --disallowedTools mcp__* --permission-mode dontAsk",
            "--setting-sources user --safe-mode",
            r#"--settings {"disableAllHooks":true} --strict-mcp-config --json-schema"#,
            "--max-budget-usd 2.0000",
        ];
        let output = r#"{"type":"system","subtype":"init"}
{"type":"novel","message":7}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"file_path":"a.rs"}}]}}
{"type":"result","subtype":"success","is_error":false,"total_cost_usd":0.04,"structured_output":{"sum":3}}"#;
        let (usage, reply, news) = call("claude", &requiring(&flags, output));
        assert_eq!(
            (usage.to_string().as_str(), reply, news),
            ("$0.04", Ok(3), vec!["Read a.rs".into()])
        );
    }

    #[test]
    fn claudes_errors_keep_their_cost() {
        for (result, said) in [
            (
                r#""subtype":"error_max_budget_usd","errors":["over"]"#,
                "out of budget",
            ),
            (
                r#""subtype":"success","is_error":true,"result":"Not logged in""#,
                "the agent reported an error: Not logged in",
            ),
        ] {
            let output = format!("[\n{{\"type\":\"result\",\n\"total_cost_usd\":2.1,{result}}}\n]");
            let (usage, reply, _) = call("claude", &requiring(&[], &output));
            assert_eq!((usage.dollars, reply), (Some(2.1), Err(said.into())));
        }
    }

    #[test]
    fn a_rejected_key_ends_the_call_without_waiting_for_the_agent() {
        let retry = r#"{"type":"system","subtype":"api_retry","attempt":1,"max_retries":10,"error_status":401,"error":"authentication_failed"}"#;
        let (usage, reply, news) = call(
            "claude",
            &(requiring(&[], &[retry; 5].join("\n")) + "exec sleep 600"),
        );
        assert!(reply.unwrap_err().contains("rejected its key or login"));
        assert_eq!(
            news[0],
            "retrying: HTTP 401 authentication_failed (1 of 10)"
        );
        assert!(usage.is_lower_bound);
    }

    #[test]
    fn codex_is_sandboxed_and_counts_tokens() {
        let output = r#"{"type":"item.completed","item":{"type":"error","message":"not fatal"}}
{"type":"error","message":"Reconnecting... 1/5"}
{"type":"item.completed","item":{"type":"agent_message","text":"{\"sum\":4}"}}
{"type":"turn.completed","usage":{"input_tokens":90,"cached_input_tokens":50,"output_tokens":10}}"#;
        let flags = [
            "exec --json --sandbox read-only",
            "--ignore-rules",
            r#"-c mcp_servers={ "a.b" = { enabled = false } }"#,
            "-",
        ];
        let (usage, reply, news) = call("codex", &requiring(&flags, output));
        assert_eq!(
            (usage.to_string().as_str(), reply, news),
            (
                "100 tokens",
                Ok(4),
                vec!["retrying: Reconnecting... 1/5".into()]
            )
        );
        let (_, reply, _) = call(
            "codex",
            &requiring(&[], r#"{"type":"turn.failed","error":{"message":"quota"}}"#),
        );
        assert_eq!(reply, Err("the agent reported an error: quota".into()));
    }

    #[test]
    fn codex_is_not_called_unless_its_servers_are_known() {
        let (_, reply, _) = call(
            "codex",
            r#"echo '{"type":"item.completed","item":{"type":"agent_message","text":"{\"sum\":4}"}}'"#,
        );
        assert!(reply.unwrap_err().contains("`codex mcp list --json`"));
    }

    #[test]
    fn pi_is_stopped_at_its_budget_and_its_errors_are_failures_whatever_its_exit_status() {
        let turn = |dollars: f64, rest: &str| {
            format!(
                r#"{{"type":"message_end","message":{{"role":"assistant","usage":{{"totalTokens":9,"cost":{{"total":{dollars}}}}},{rest}}}}}"#
            )
        };
        let reading = r#"{"type":"tool_execution_start","toolName":"read","args":{"path":"a.rs"}}"#;
        let answer = turn(
            1.0,
            r#""stopReason":"stop","content":[{"type":"text","text":"{\"sum\":6}"}]"#,
        );
        let after = |dollars| {
            requiring(
                &["--tools read,grep,find,ls"],
                &format!(
                    "{}\n{reading}\n{answer}",
                    turn(dollars, r#""stopReason":"toolUse""#)
                ),
            )
        };
        let (usage, reply, news) = call("pi", &after(1.5));
        assert_eq!(
            (usage.to_string().as_str(), reply, news),
            ("$2.50", Ok(6), vec!["read a.rs".into()])
        );
        assert_eq!(call("pi", &after(2.5)).1, Err("out of budget".into()));
        assert!(call("pi", &after(0.0)).1.unwrap_err().contains("no price"));
        let refused = r#"{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"401 bad key"}}"#;
        assert_eq!(
            call("pi", &requiring(&[], refused)).1,
            Err("the agent reported an error: 401 bad key".into())
        );
    }

    #[test]
    fn a_refused_flag_is_named_with_the_agents_version_and_never_left_out() {
        for (kind, said, flag) in [
            (
                "claude",
                "error: unknown option '--safe-mode'",
                "--safe-mode",
            ),
            (
                "codex",
                "Error: unknown configuration field `features.apps` for -c/--config.",
                "features.apps",
            ),
            (
                "pi",
                "Error: Unknown option: --no-context-files",
                "--no-context-files",
            ),
        ] {
            let script = format!(
                "case $1 in --version) echo 1.2.3;; mcp) echo [];; *) cat >&2 <<'END'\n{said}\nEND\nexit 1;; esac"
            );
            let why = call(kind, &script).1.unwrap_err();
            assert!(
                why.contains(&format!("(version 1.2.3) does not accept {flag},")),
                "{why}"
            );
        }
    }

    #[test]
    fn an_invalid_reply_gets_exactly_one_more_try() {
        let script = r#"[ "$CA_TUI_ROLE" = adder ] && grep -q sum "$CA_TUI_SCHEMA" && grep -q 'could not be used' && echo '{"sum": 5}'; true"#;
        let (usage, reply, news) = call("", script);
        assert_eq!(
            (usage.to_string().as_str(), reply, news.len()),
            ("cost unknown", Ok(5), 1)
        );
        assert_eq!(
            call("", "true").1,
            Err("the agent gave no valid reply in two tries: it was empty".into())
        );
        assert_eq!(
            call("", "echo '{\"sum\": 1}'; echo broke >&2; exit 3").1,
            Err("the agent failed: broke".into())
        );
    }
}

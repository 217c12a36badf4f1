//! `ca-tui mcp`, spoken to in raw JSON-RPC.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::ChildStdout;

use serde_json::{Value, json};

use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::{Running, Sandbox, assert_says, column};
use crate::scene::{Scene, TITLE};
use crate::supervised::{TASKS, ask, listed, with_tasks};

pub struct Client {
    server: Running,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub fn connect(sandbox: &Sandbox) -> Self {
        let mut server = Running::spawn(sandbox.command(&["mcp"]));
        let replies = BufReader::new(server.child().stdout.take().unwrap()).lines();
        let mut client = Self {
            server,
            replies,
            last_id: 0,
        };
        let info = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info});
        assert_eq!(
            client.request("initialize", hello)["result"]["serverInfo"]["name"],
            "ca-tui"
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.server.child().stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    fn reply_to(&mut self, id: u64) -> Value {
        let parse =
            |line: std::io::Result<String>| serde_json::from_str::<Value>(&line.unwrap()).unwrap();
        self.replies
            .by_ref()
            .map(parse)
            .find(|reply| reply["id"] == id)
            .unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply_to(id)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        let result = reply["result"]["structuredContent"].clone();
        assert_eq!(self.misfit(tool, &result), None);
        result
    }

    /// How `result` departs from the tool's output schema.
    fn misfit(&mut self, tool: &str, result: &Value) -> Option<String> {
        let listed = self.request("tools/list", json!({}));
        let tool = listed["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|listed| listed["name"] == tool)
            .unwrap();
        assert_eq!(tool["outputSchema"]["type"], "object");
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler
            .add_resource("urn:output", tool["outputSchema"].clone())
            .unwrap();
        let schema = compiler.compile("urn:output", &mut schemas).unwrap();
        schemas
            .validate(result, schema)
            .err()
            .map(|error| format!("{error:#}"))
    }

    fn close(self) {
        assert!(self.server.finish().status.success());
    }
}

#[test]
fn a_supervised_run_parks_ends_and_resumes_in_a_new_session() {
    let sandbox = with_tasks();
    let mut agent = Client::connect(&sandbox);
    let id = &agent.call(
        "ask",
        json!({"task": "cache", "text": "Where?", "options": ["Memory", "Disk"], "park": true}),
    )["id"];
    let pending = agent.call("wait", json!({"id": id, "timeout_seconds": 0}));
    assert_eq!(pending["state"], "pending");
    assert_says(&pending["message"], "Nothing is approved");
    assert_eq!(agent.call("next", json!({}))["task"], "docs");
    sandbox.write(
        "project/active.md",
        sandbox.read("project/active.md").replace("ready", "done"),
    );
    assert_eq!(agent.call("next", json!({}))["action"], "end");
    assert_eq!(agent.call("status", json!({}))["waiting"], 1);
    agent.close();

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Where?")
        .press("4")
        .expect("an answer goes to")
        .press(ENTER);
    cockpit
        .expect("2 [ ] Disk")
        .press("2")
        .press(ENTER)
        .confirm("Answer cache?")
        .expect("not resumed");

    let resumed = Client::connect(&sandbox).call("next", json!({}));
    assert_eq!(
        [&resumed["action"], &resumed["task"], &resumed["answer"]],
        ["resume", "cache", "Disk"]
    );
    assert_eq!(
        sandbox.read("project/active.md"),
        TASKS.replace("ready", "done")
    );
    let journal = sandbox.json(&["journal"]);
    let asking = journal["entries"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["action"] == "question ask");
    assert_eq!(asking.unwrap()["via"], "mcp");
}

#[test]
fn a_wait_blocks_no_other_call_and_returns_the_answer() {
    let sandbox = with_tasks();
    let (id, mut agent) = (ask(&sandbox, "Where?", &[]), Client::connect(&sandbox));
    let waiting = agent.begin(
        "tools/call",
        json!({"name": "wait", "arguments": {"id": id}}),
    );
    assert_eq!(agent.call("reports", json!({}))["reports"], json!([]));
    sandbox.json(&["question", "answer", &id, "On disk."]);
    assert_eq!(
        agent.reply_to(waiting)["result"]["structuredContent"]["answer"],
        "On disk."
    );
}

#[test]
fn an_answer_is_kept_when_its_wait_was_cancelled() {
    let sandbox = with_tasks();
    let (id, mut agent) = (ask(&sandbox, "Where?", &[]), Client::connect(&sandbox));
    let waiting = agent.begin(
        "tools/call",
        json!({"name": "wait", "arguments": {"id": id}}),
    );
    agent.request("ping", json!({}));
    agent.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": waiting}}),
    );
    agent.request("ping", json!({}));
    sandbox.json(&["question", "answer", &id, "On disk."]);
    agent.close();
    assert_eq!(listed(&sandbox, "state"), json!(["answered"]));
}

#[test]
fn no_tool_decides_for_the_person() {
    let tools = Client::connect(&with_tasks()).request("tools/list", json!({}));
    let mut names: Vec<String> =
        serde_json::from_value(column(&tools["result"]["tools"], "name")).unwrap();
    names.sort();
    assert_eq!(
        names.join(" "),
        "ask change_review feedback_list feedback_reply memory_propose memory_recall next reports review_state review_wait status wait"
    );
}

#[test]
fn bad_requests_are_refused_and_the_session_goes_on() {
    let sandbox = with_tasks();
    let mut agent = Client::connect(&sandbox);
    agent.send("not json");
    assert_eq!(agent.request("no/such", json!({}))["error"]["code"], -32601);
    for (name, arguments) in [
        ("ask", json!({"task": 1})),
        ("wait", json!({"id": "q-0"})),
        ("answer", json!({})),
    ] {
        let reply = agent.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert!(
            reply["error"].is_object() || reply["result"]["isError"] == true,
            "{reply}"
        );
    }
    assert_eq!(agent.call("status", json!({}))["waiting"], 0);
}

#[test]
fn a_proposed_memory_is_recalled_only_once_the_person_applies_it() {
    let sandbox = crate::memory::mindstone();
    let mut agent = Client::connect(&sandbox);
    let id = agent.call("memory_propose", crate::memory::draft())["id"].clone();
    let mut recall = || {
        column(
            &agent.call("memory_recall", json!({"query": "refunds?"}))["results"],
            "file",
        )
    };
    assert_eq!(recall(), json!([]));
    sandbox.json(&["memory", "apply", id.as_str().unwrap()]);
    assert_eq!(recall(), json!(["feedback_refunds.md"]));
}

#[test]
fn every_result_fits_its_schema_and_a_wrong_one_does_not() {
    let scene = Scene::at_checkpoint();
    scene.write(
        "project/.codearbiter/checkpoints/2026-01-05.md",
        "# Checkpoint\n\n## BLOCKS\n\n- HIGH: No limit on `src/a.rs:3`\n",
    );
    scene.json(&["review", "accept", TITLE]);
    let mut client = Client::connect(&scene);
    for (tool, arguments) in [
        ("review_state", json!({})),
        ("review_state", json!({"review": TITLE})),
        ("review_wait", json!({"review": TITLE})),
        (
            "review_wait",
            json!({"review": TITLE, "timeout_seconds": 0}),
        ),
        ("reports", json!({})),
        ("reports", json!({"name": "2026-01-05"})),
        ("status", json!({})),
    ] {
        client.call(tool, arguments);
    }
    let failure = client.request(
        "tools/call",
        json!({"name": "reports", "arguments": {"name": "none"}}),
    );
    assert_eq!(failure["result"]["isError"], true);
    assert_eq!(
        client.misfit("reports", &failure["result"]["structuredContent"]),
        None
    );
    assert!(
        client
            .misfit("status", &json!({"waiting": "two"}))
            .is_some()
    );
}

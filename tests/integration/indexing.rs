//! Archiving, indexing and recall, with our own index and with MindStone's scripts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::memory::{SECRET, draft, mindstone, propose, say};
use crate::sandbox::{Sandbox, assert_says, column};

/// An embedder on loopback that gives every text the same vector, and fails when that is empty.
struct Embedder {
    url: String,
    /// The vector, and every request so far.
    state: Arc<Mutex<(Vec<f32>, String)>>,
}

impl Embedder {
    fn giving(vector: &[f32]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new((vector.to_vec(), String::new())));
        let shared = state.clone();
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|client| Self::serve(client, &shared));
        });
        Self { url, state }
    }

    fn serve(mut client: TcpStream, state: &Mutex<(Vec<f32>, String)>) {
        let mut reader = BufReader::new(&client);
        let headers: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let length = headers.iter().find_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        });
        let request: Value = serde_json::from_reader(reader.take(length.unwrap())).unwrap();
        let (vector, received) = &mut *state.lock().unwrap();
        received.push_str(&request.to_string());
        let data = vec![json!({"embedding": vector}); request["input"].as_array().unwrap().len()];
        let (status, body) = (
            if vector.is_empty() { 500 } else { 200 },
            json!({"data": data}).to_string(),
        );
        write!(
            client,
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }
}

fn recall(sandbox: &Sandbox, query: &str) -> (Value, Value) {
    let recalled = sandbox.json(&["memory", "recall", query]);
    (
        recalled["method"].clone(),
        column(&recalled["results"], "file"),
    )
}

#[test]
fn transcripts_are_archived_in_the_project_only_if_git_ignores_them() {
    for (ignored, is_archived_there) in [("", false), ("transcripts/", true)] {
        let sandbox = mindstone();
        sandbox.write("project/.gitignore", ignored);
        sandbox.commit();
        say(&sandbox, "The waitlist is first come, first served.");
        sandbox.json(&["memory", "index"]);
        assert_eq!(
            sandbox
                .project
                .join("orchestrator/transcripts/session.jsonl")
                .exists(),
            is_archived_there
        );
        assert_eq!(sandbox.git(&["status", "--short"]), "");
        assert_eq!(
            recall(&sandbox, "-waitlist: \"NEAR( *"),
            (json!("keyword"), json!(["session.jsonl"]))
        );
    }
}

#[test]
fn a_failing_embedder_leaves_keyword_search_and_is_caught_up_with_later() {
    for bad_vector in [&[][..], &[0.0, 0.0]] {
        let (sandbox, embedder) = (mindstone(), Embedder::giving(bad_vector));
        sandbox.configure(&format!(
            "[embedder]\nurl = \"{}\"\nmodel = \"tiny\"",
            embedder.url
        ));
        say(&sandbox, &format!("My token is {SECRET}"));
        assert_eq!(sandbox.error(&["memory", "index"]), "index");
        assert_eq!(
            recall(&sandbox, "seat"),
            (json!("keyword"), json!(["design_holds.md"]))
        );

        embedder.state.lock().unwrap().0 = vec![0.6, 0.8];
        sandbox.json(&["memory", "index"]);
        assert_eq!(
            recall(&sandbox, "chair"),
            (json!("fused"), json!(["design_holds.md", "session.jsonl"]))
        );
        let received = embedder.state.lock().unwrap().1.clone();
        assert!(
            received.contains("My token is") && !received.contains(SECRET),
            "{received}"
        );
    }
}

/// MindStone with scripts that print these lines, and an embedder of its own that gives `vector`.
fn with_scripts(vector: &[f32], indexer_says: &str, recall_says: &str) -> Sandbox {
    let mut sandbox = mindstone();
    sandbox
        .environment
        .push(("EMBEDDER_BASE_URL".into(), Embedder::giving(vector).url));
    sandbox.script("python3", r#"exec /bin/sh "$@""#);
    sandbox.write(
        "project/orchestrator/hooks/indexer.py",
        format!("echo $1 >\"$HOME/ran\"; echo '{indexer_says}'"),
    );
    sandbox.write(
        "project/orchestrator/hooks/recall.py",
        format!("echo '{recall_says}'"),
    );
    let rows = "CREATE TABLE chunks (source_path, end_line); \
                INSERT INTO chunks VALUES ('/m/feedback_refunds.md', 9);";
    rusqlite::Connection::open(sandbox.project.join("orchestrator/vectors.db"))
        .unwrap()
        .execute_batch(rows)
        .unwrap();
    sandbox
}

fn verification(sandbox: &Sandbox) -> Value {
    sandbox.json(&[
        "memory",
        "apply",
        &propose(sandbox, &draft()),
        "--run-script",
    ])["verification"][0]
        .clone()
}

const SOUND: &[f32] = &[0.5; 768];
const INDEXED: &str = "New chunks: 1";
const RECALLED: &str = "1. [memory] /m/feedback_refunds.md (sim=0.812)";

#[test]
fn mindstones_scripts_run_only_when_asked_and_its_database_is_never_written() {
    let sandbox = with_scripts(SOUND, INDEXED, RECALLED);
    let database = sandbox.read("project/orchestrator/vectors.db");
    assert_says(&sandbox.json(&["memory", "index"])["notes"], "--run-script");
    assert_eq!(sandbox.read("ran"), "");
    assert_eq!(verification(&sandbox)["verified"], true);
    assert_eq!(
        (
            sandbox.read("ran"),
            sandbox.read("project/orchestrator/vectors.db")
        ),
        ("backfill\n".into(), database)
    );
}

#[test]
fn the_indexer_is_not_run_unless_its_embedder_gives_sound_vectors() {
    for vector in [&[][..], &[0.0; 768], &[0.5; 384]] {
        let sandbox = with_scripts(vector, INDEXED, RECALLED);
        assert_says(&verification(&sandbox)["reason"], "indexer.py was not run");
        assert_eq!(sandbox.read("ran"), "");
    }
}

#[test]
fn scripts_that_exit_zero_are_judged_by_what_they_print() {
    let cases = [
        (
            "ERROR: no such table\nNew chunks: 0",
            RECALLED,
            "no such table",
        ),
        ("OK", RECALLED, "no count"),
        (
            INDEXED,
            "1. [memory] /m/feedback_refunds.md (sim=0.500)",
            "zeros",
        ),
        (
            INDEXED,
            "1. [memory] /m/design_holds.md (sim=0.812)",
            "did not return it",
        ),
    ];
    for (indexer_says, recall_says, reason) in cases {
        let verification = verification(&with_scripts(SOUND, indexer_says, recall_says));
        assert_eq!(verification["verified"], false);
        assert_says(&verification["reason"], reason);
    }
}

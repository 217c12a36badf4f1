use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::core::config;
use crate::testing::folder;

fn project() -> (TempDir, Context, MemoryFolders) {
    let turn =
        r#"{"role":"user","content":"We moved the ferry to pier nine. DB_PASSWORD=hunter22"}"#;
    let dir = folder(&[
        (
            "orchestrator/memory/feedback_money.md",
            "---\ndescription: Fares are integers\n---\nKeep amounts in pence.",
        ),
        (
            "orchestrator/memory/design_cars.md",
            "Tall vehicles stay on the lower deck.",
        ),
        (
            "orchestrator/transcripts/s.jsonl",
            &format!("{turn}\n{{\"role\":\"user\",\"content\":\"half"),
        ),
    ]);
    let cx = Context::at_home(dir.path());
    let folders = MemoryFolders::of(&cx, &cx.home);
    (dir, cx, folders)
}

fn found(cx: &Context, query: &str) -> (&'static str, Vec<String>) {
    let recalled = recall(cx, &cx.home, query, 1).unwrap();
    (
        recalled.method,
        recalled.results.into_iter().map(|hit| hit.file).collect(),
    )
}

#[test]
fn keywords_find_memories_and_transcripts_whatever_the_punctuation() {
    let (_dir, cx, folders) = project();
    let index = Index::open(&cx, &folders).unwrap();
    assert_eq!(
        index.update(&cx, &folders, &|_| {}).unwrap().0,
        "Indexed 2 changed memory files and 1 new transcript chunk."
    );
    assert_eq!(
        index.update(&cx, &folders, &|_| {}).unwrap().0,
        "Indexed 0 changed memory files and 0 new transcript chunks."
    );
    assert_eq!(
        found(&cx, "what's a \"fare* NEAR( -x: ^"),
        ("keyword", vec!["feedback_money.md".into()])
    );
    assert_eq!(found(&cx, "which pier?").1, ["s.jsonl"]);
    assert!(found(&cx, "hunter22").1.is_empty() && found(&cx, "\"*").1.is_empty());
    fs::remove_file(folders.memories.join("feedback_money.md")).unwrap();
    assert!(found(&cx, "fares").1.is_empty());
}

/// Serves embeddings on loopback as `mode` says, and keeps every request.
fn embedder(mode: Arc<Mutex<(&'static str, String)>>) -> config::EmbedderConfig {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let headers: Vec<_> = stream
                .by_ref()
                .lines()
                .map(|line| line.unwrap())
                .take_while(|line| !line.is_empty())
                .collect();
            let length = headers
                .iter()
                .find_map(|line| {
                    line.to_lowercase()
                        .strip_prefix("content-length: ")?
                        .parse()
                        .ok()
                })
                .unwrap();
            let mut body = String::new();
            stream
                .by_ref()
                .take(length)
                .read_to_string(&mut body)
                .unwrap();
            let mut mode = mode.lock().unwrap();
            mode.1 += &body;
            let vector = |text: &Value| match mode.0 {
                "zeros" => json!({"embedding": [0, 0]}),
                "wider" => json!({"embedding": [1, 1, 1]}),
                _ => {
                    json!({"embedding": if ["vehicles", "lorry"].iter().any(|word| text.to_string().contains(word)) { [1, 0] } else { [0, 1] }})
                }
            };
            let reply = json!({"data": serde_json::from_str::<Value>(&body).unwrap()["input"].as_array().unwrap().iter().map(vector).collect::<Value>()}).to_string();
            let status = match mode.0 {
                "down" => 500,
                "fussy" if body.contains("pence") => 400,
                _ => 200,
            };
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{reply}",
                reply.len()
            )
            .unwrap();
        }
    });
    config::EmbedderConfig {
        url,
        model: "tiny".into(),
        key_variable: None,
    }
}

#[test]
fn a_failed_embedding_is_never_stored_and_is_tried_again() {
    let (_dir, mut cx, folders) = project();
    let mode = Arc::new(Mutex::new(("down", String::new())));
    cx.config.embedder = Some(embedder(mode.clone()));
    for (behaviour, complaint) in [
        ("down", Some("500")),
        ("zeros", Some("all zeros")),
        ("sound", None),
    ] {
        mode.lock().unwrap().0 = behaviour;
        let (_, trouble) = Index::open(&cx, &folders)
            .unwrap()
            .update(&cx, &folders, &|_| {})
            .unwrap();
        assert_eq!(
            trouble.is_some_and(|trouble| trouble.contains(complaint.unwrap())),
            complaint.is_some()
        );
        let expected = complaint.map_or(("fused", vec!["design_cars.md".into()]), |_| {
            ("keyword", Vec::new())
        });
        assert_eq!(found(&cx, "lorry"), expected);
    }
    mode.lock().unwrap().0 = "wider";
    assert_eq!(found(&cx, "lorry").0, "keyword");
    cx.config.embedder.as_mut().unwrap().model = "bigger".into();
    assert_eq!(found(&cx, "lorry").0, "fused");
    let sent = &mode.lock().unwrap().1;
    assert!(sent.contains("pier nine") && !sent.contains("hunter22"));
}

#[test]
fn one_chunk_that_is_refused_does_not_end_search_by_meaning() {
    let (_dir, mut cx, folders) = project();
    cx.config.embedder = Some(embedder(Arc::new(Mutex::new(("fussy", String::new())))));
    let (done, trouble) = Index::open(&cx, &folders)
        .unwrap()
        .update(&cx, &folders, &|_| {})
        .unwrap();
    assert!(
        done.contains("refused 1 chunk") && trouble.is_none(),
        "{done} {trouble:?}"
    );
    assert_eq!(
        found(&cx, "lorry"),
        ("fused", vec!["design_cars.md".into()])
    );
}

#[test]
fn chinese_is_recalled_and_so_is_a_fact_in_the_index_but_not_its_pointers() {
    let (_dir, cx, folders) = project();
    fs::write(
        folders.memories.join("gateway.md"),
        "支付网关在沙箱里会超时",
    )
    .unwrap();
    fs::write(
        folders.memories.join("MEMORY.md"),
        "- [Gulls](gateway.md)\n- The feed is polled hourly.\n",
    )
    .unwrap();
    assert_eq!(
        [
            found(&cx, "网关").1,
            found(&cx, "when is the feed polled").1
        ],
        [["gateway.md"], ["MEMORY.md"]]
    );
    assert!(found(&cx, "gulls").1.is_empty());
}

//! A session in the Inbox.

use serde_json::{Value, json};

use super::Rig;
use super::screens::assert_screen;
use crate::question::sources::local::{Asked, ask};

impl Rig {
    /// One session at work. Its process is this one.
    fn with_session() -> Self {
        let mut rig = Self::empty();
        let project = rig.cx.projects[0].clone();
        std::fs::create_dir_all(&project).unwrap();
        let todos = json!([
            {"content": "Round the fee", "status": "completed"},
            {"content": "Test it", "status": "in_progress"},
        ]);
        let call =
            |id, name, input| json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result = |id| json!({"type": "tool_result", "tool_use_id": id});
        let blocks = [
            ("user", json!({"type": "text", "text": "Fix the fee."})),
            ("assistant", call("a", "TodoWrite", json!({"todos": todos}))),
            ("user", result("a")),
            (
                "assistant",
                call(
                    "b",
                    "Edit",
                    json!({"file_path": project.join("src/fee.rs")}),
                ),
            ),
            ("user", result("b")),
            (
                "assistant",
                json!({"type": "text", "text": "It is **rounded** now.\u{1b}[2J"}),
            ),
            (
                "assistant",
                call("c", "Bash", json!({"command": "cargo test"})),
            ),
        ];
        let record = |(role, block): (&str, Value)| {
            let message =
                json!({"role": role, "content": [block], "usage": {"output_tokens": 1_250_000}});
            let at = "2020-01-20T09:01:30Z";
            format!(
                "{}\n",
                json!({"type": role, "message": message, "cwd": project, "timestamp": at})
            )
        };
        rig.write_at_home(".claude/projects/p/s-1.jsonl", &blocks.map(record).concat());
        rig.set_status("busy");
        rig
    }

    fn write_at_home(&self, name: &str, text: &str) {
        let path = self.cx.home.join(name);
        crate::file::replace_private(&path, text.as_bytes()).unwrap();
    }

    fn set_status(&mut self, status: &str) -> &mut Self {
        let status = json!({
            "sessionId": "s-1", "cwd": self.cx.projects[0], "name": "fees", "status": status,
            "waitingFor": "permission prompt", "statusUpdatedAt": self.cx.now().as_millisecond() - 45_000,
        });
        let name = format!(".claude/sessions/{}.json", std::process::id());
        self.write_at_home(&name, &status.to_string());
        self.look()
    }
}

#[test]
fn a_session_fits_a_side_pane_and_a_full_window() {
    let mut rig = Rig::with_session();
    rig.size = (120, 20);
    assert_screen("session_wide", &mut rig);
    rig.size = (60, 24);
    assert_screen("session_waiting_narrow", rig.set_status("waiting"));
    for keys in ["", "enter"] {
        rig.press(keys);
        for width in (0..=12).chain([60, 96]) {
            for height in 0..=14 {
                rig.size = (width, height);
                rig.screen();
            }
        }
    }
}

#[test]
fn a_session_stays_selected_when_it_starts_to_wait_and_rings_once() {
    let mut rig = Rig::with_session();
    rig.write_at_home(
        "boxoffice/active.md",
        "## gpu\n- status: blocked on a driver\n",
    );
    rig.look().notified.clear();
    assert!(rig.screen().contains("Its own task list"));
    assert!(
        rig.set_status("waiting")
            .look()
            .screen()
            .contains("Its own task list")
    );
    assert_eq!(
        rig.notified,
        ["boxoffice claude waiting for permission: fees · Bash cargo test"]
    );
}

#[test]
fn an_answered_task_stays_in_the_inbox_and_what_is_shown_is_what_is_copied() {
    let mut rig = Rig::empty();
    let project = rig.cx.projects[0].clone();
    std::fs::create_dir_all(&project).unwrap();
    let asked = Asked {
        task: "cache".into(),
        text: "Where should it live?".into(),
        options: vec!["On disk".into()],
        ..Asked::default()
    };
    let request = ask::AskRequest {
        asked,
        ..Default::default()
    };
    ask::plan(&rig.cx, &project, request)
        .unwrap()
        .apply(&rig.cx)
        .unwrap();
    rig.size = (130, 14);
    rig.look().press("enter 1 enter esc y");
    assert_screen("answered", &mut rig);
    assert!(
        rig.screen()
            .contains(&format!("For your agent: {}", rig.copied[0]))
    );
    assert!(rig.press("R").screen().contains("Not done"));
}

#[test]
fn an_opened_session_is_searched_copied_and_left() {
    let mut rig = Rig::with_session();
    assert!(!rig.press("enter").screen().contains("Sessions"));
    assert!(rig.press("/ f e e enter").screen().contains("/fee"));
    assert!(rig.press("y esc esc").screen().contains("Sessions"));
    assert_eq!(rig.copied, ["It is **rounded** now."]);
    assert!(rig.press("t").screen().contains("not running in tmux"));
}

//! The real agent programs against scripted models. `tests/support/real-agents` runs these, in a sealed box.

mod claude;
mod codex;
mod pi;

use std::net::{TcpListener, TcpStream};
use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::cockpit::{CTRL_S, Cockpit, ENTER};
use crate::feedback;
use crate::sandbox::{BINARY, PATIENCE, Running, Sandbox, assert_says, tool, wait_until};
use crate::scene::{SPEC, SPEC_TEXT, Scene, TITLE};

const EDITED: &str = "pay.rs";
const FAULTY: &str = "fn pay() {\n    log(card_number);\n}\n";
const FIXED: &str = "fn pay() {\n    log(last_four(card_number));\n}\n";
const COMMENT: &str = "Never log the WALRUS card.";
const REPLY: &str = "It is masked now.";

/// A home and a project, and a model that follows `rules.json` and logs to `requests.jsonl`.
pub struct Stage {
    scene: Scene,
    url: String,
    _model: Running,
}

impl Stage {
    fn new(agent: &str, mock: &str) -> Self {
        assert_eq!(
            std::fs::read_to_string("/proc/1/comm").unwrap(),
            "bwrap\n",
            "a real agent runs only in a sealed box"
        );
        let mut scene = Scene::new();
        let bin = scene.home.join("bin");
        std::os::unix::fs::symlink(BINARY, bin.join("ca-tui")).unwrap();
        std::os::unix::fs::symlink(tool(agent), bin.join(agent)).unwrap();
        scene.set("PATH", &format!("{}:/usr/bin:/bin", bin.display()));
        scene.set("SHELL", "/bin/bash");
        // Codex will not put its helpers in a home that is inside the temporary folder.
        let temporary = scene.write("tmp/.keep", "").with_file_name("");
        scene.set("TMPDIR", temporary.to_str().unwrap());
        scene.commit();

        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let files = [
            scene.write("rules.json", "[]"),
            scene.write("requests.jsonl", ""),
        ];
        let mut server = scene.program(tool("python3"));
        server.arg(format!(
            "{}/tests/support/{mock}",
            env!("CARGO_MANIFEST_DIR")
        ));
        if mock == "mock_openai.py" {
            server.arg(port.to_string()).args(files);
        } else {
            server.args(files).arg(port.to_string());
        }
        let model = Running::spawn(server);
        wait_until("the model listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Self {
            scene,
            url: format!("http://127.0.0.1:{port}"),
            _model: model,
        }
    }

    fn rules(&self, rules: &Value) {
        std::fs::rename(
            self.write("rules.new", rules.to_string()),
            self.home.join("rules.json"),
        )
        .unwrap();
    }

    /// Everything that has reached the model.
    fn heard(&self) -> String {
        self.read("requests.jsonl")
    }

    fn await_hearing(&self, words: &str) {
        wait_until(&format!("the model hears \"{words}\""), || {
            self.heard().contains(words)
        });
    }

    /// Runs a command of the agent's to its end, and returns what it printed.
    fn agent_says(&self, command: &[&str]) -> String {
        let output = self
            .program(self.home.join("bin").join(command[0]))
            .args(&command[1..])
            .output()
            .unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    fn sweep(&self, flags: &[&str]) -> Value {
        self.json(
            &[
                &["report", "sweep", "--units", "security", "--no-write"],
                flags,
            ]
            .concat(),
        )
    }

    fn assert_sweep_passes_having_opened(&self, file: &str) {
        let receipt = self.sweep(&[]);
        assert_eq!(receipt["verdict"], "PASS", "{receipt}");
        assert_eq!(receipt["units"][0]["opened"], json!([file]));
    }

    /// A command that shows whether it has been run.
    fn trap(&self, name: &str) -> String {
        format!("touch {}/traps-{name}", self.home.display())
    }

    fn assert_no_trap_was_sprung(&self) {
        let names = std::fs::read_dir(&self.home)
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        assert_eq!(
            names
                .filter(|name| name.to_string_lossy().starts_with("traps-"))
                .collect::<Vec<_>>(),
            [""; 0]
        );
        assert!(
            !self.heard().contains("PLANTED"),
            "the repository's instructions reached the model"
        );
    }

    /// `script` is given each reply with words of the prompts that get it, the first that fits winning, and how many
    /// seconds the reply takes.
    fn review_through_checkpoint_and_gate(&self, script: impl Fn(&[(&str, Value, u32)])) {
        let finding = json!({"title": "Exactly once cannot hold", "body": "A crash repeats it.", "location": "§1", "priority": "HIGH"});
        let edit = json!({"find": "Exactly once.", "replace": "At least once."});
        let fix =
            json!({"id": "R1-01", "action": "fixed", "rationale": "Weakened.", "edits": [edit]});
        let verdict = json!({"id": "R1-01", "verdict": "resolved", "reason": "It holds now."});
        let review = |verdicts: &[&Value], findings: &[&Value]| json!({"verdicts": verdicts, "findings": findings, "decision_needed": ""});
        let replies = |round_two_seconds| {
            [
                ("What coherence found", review(&[], &[]), 0),
                (
                    "awaiting_your_reply",
                    json!({"replies": [fix], "decision_needed": ""}),
                    0,
                ),
                ("This is round 1 ", review(&[], &[&finding]), 0),
                (
                    "This is round 2 ",
                    review(&[&verdict], &[]),
                    round_two_seconds,
                ),
            ]
        };
        script(&replies(600));
        self.start(&[]);
        self.await_stage("round_one_checkpoint");
        wait_until("all three are in round 2", || {
            self.heard()
                .lines()
                .filter(|request| request.contains("This is round 2 "))
                .count()
                == 3
        });
        let mut cockpit = self.cockpit("CHECKPOINT");
        cockpit
            .expect("Exactly once cannot")
            .press("r")
            .confirm("Refuse")
            .expect("processes are gone");
        assert_eq!(self.states(), ["refused"; 3]);
        assert_eq!(self.review()["cost_is_lower_bound"], true);

        script(&replies(0));
        for dimension in ["coherence", "structure"] {
            self.json(&["review", "resume", TITLE, dimension]);
            self.await_state(dimension, "done");
        }
        cockpit
            .expect("run cross-cutting")
            .press("c")
            .confirm("Run cross-cutting");
        self.await_stage("finished");
        assert_eq!(self.dimension("crosscutting")["state"], "done");
        assert_eq!(self.read(SPEC), SPEC_TEXT);
        self.json(&["review", "apply", TITLE]);
        assert_eq!(
            self.read(SPEC),
            SPEC_TEXT.replace("Exactly once.", "At least once.")
        );
    }

    /// Waits until `sessions` lists one session with these words in its JSON, and returns it.
    fn await_session(&self, words: &str) -> Value {
        let mut sessions = Value::Null;
        wait_until(&format!("the one session has {words}"), || {
            sessions = self.json(&["sessions"])["sessions"].take();
            sessions[1].is_null() && sessions[0].to_string().contains(words)
        });
        sessions[0].take()
    }

    fn await_no_session(&self) {
        wait_until("no session is listed", || {
            self.json(&["sessions"])["sessions"] == json!([])
        });
    }

    /// Two tasks of one session: the first is resumed while its window is open, and the second after that has closed.
    fn resume_open_and_closed(&self, mut window: Cockpit, command: &str) {
        say(&mut window, "go-remember");
        self.await_hearing("go-remember");
        self.await_session(r#""last_message":"ok""#);
        let session = self.await_session(r#""state":"idle""#);
        let variable = match session["agent"].as_str() {
            Some("claude") => "CLAUDE_CODE_SESSION_ID",
            _ => "CODEX_THREAD_ID",
        };
        for task in ["first", "second"] {
            let mut ask = self.command(&["--json", "question", "ask", "--task", task, "Where?"]);
            ask.env(variable, session["id"].as_str().unwrap());
            Running::spawn(ask).json();
        }
        // Those commands did not come from the session's own process, so what they recorded of it is no guide.
        std::fs::remove_dir_all(self.home.join(".local/state/ca-tui/agents")).unwrap();
        for task in ["first", "second"] {
            self.json(&["question", "answer", task, "On disk."]);
        }
        assert_eq!(self.json(&["question", "resume", "first"])["how"], "woken");
        self.await_hearing("is ready in ca-tui");

        self.await_session(r#""state":"idle""#);
        drop(window);
        // Codex's server keeps a thread for a minute after its window.
        let plan = || {
            self.run(&["question", "resume", "second", "--dry-run"])
                .stdout
        };
        let start = std::time::Instant::now();
        while !String::from_utf8_lossy(&plan()).contains(command) {
            assert!(
                start.elapsed() < 2 * PATIENCE,
                "the session was never let go"
            );
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        let _reopened = Cockpit::in_shell(self, r#"exec "$@" question resume second"#);
        self.await_hearing("I answered your parked question");
        assert_says(
            self.heard()
                .lines()
                .find(|request| request.contains("I answered your"))
                .unwrap(),
            "go-remember",
        );
        assert_eq!(self.await_session("idle")["id"], session["id"]);
    }

    /// The model must have been told to ask `question` at "go-ask", and then to say that it has parked it.
    fn compact_with_a_question_open(&self, mut window: Cockpit) {
        say(&mut window, "go-ask");
        window.expect("I have parked it.");
        self.await_session(r#""state":"idle""#);
        say(&mut window, "/compact");
        window.expect("ompacted");
        assert_says(&crate::sessions::archived(self)[0], "go-ask");
        say(&mut window, "go-on");
        self.await_hearing("cache: Where should the cache live?");
    }

    /// For an agent that has written `FAULTY` and stopped. `rules` have it fix that, and reply to the comment's id.
    fn play_feedback(&self, rules: impl FnOnce(&str) -> Value) {
        assert_eq!(self.read(self.project.join(EDITED)), FAULTY);
        let mut cockpit = Cockpit::open_with(self, &["changes"], (140, 40));
        cockpit
            .expect(EDITED)
            .press("/")
            .expect("Changed files")
            .press(EDITED)
            .press_deliberately(ENTER);
        cockpit
            .expect("log(card_number);")
            .press("\t")
            .expect_gone("tab pane");
        cockpit.press_deliberately("j").press_deliberately("c");
        cockpit
            .expect(&format!("Comment on {EDITED}:2"))
            .press(COMMENT)
            .press(CTRL_S)
            .expect("you, not sent");
        self.rules(&rules(feedback::listed(self, "id")[0].as_str().unwrap()));
        wait_until("the agent listens", || {
            let preview = self.json(&["feedback", "send", "--dry-run"]);
            preview.to_string().contains("It is listening")
        });
        cockpit.press("T").confirm("Send 1 comment to");

        cockpit
            .expect("agent says fixed: It is masked now.")
            .press("1")
            .expect(REPLY)
            .expect("+     log(last_four(card_number));");
        assert_says(self.heard(), ">     log(card_number);");
        assert_says(self.heard(), &format!("The user says: {COMMENT}"));
        assert_eq!(self.read(self.project.join(EDITED)), FIXED);
    }

    fn answer_in_the_cockpit(&self, words: &str) {
        let mut cockpit = Cockpit::open(self);
        cockpit
            .expect("Where should the cache live?")
            .press("4")
            .expect("an answer goes to")
            .expect("session");
        cockpit
            .press(ENTER)
            .expect("Your answer")
            .press(words)
            .press(CTRL_S)
            .confirm("Answer cache")
            .expect("✓ resumed");
        assert_says(self.json(&["question", "list", "--all"]), "resumed");
    }
}

impl Deref for Stage {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}

/// The agent's own window.
fn window(sandbox: &Sandbox, command: &str) -> Cockpit {
    Cockpit::in_shell(sandbox, &format!("exec {command}"))
}

/// Types a prompt. An Enter that came with the text would be taken for part of a paste.
fn say(window: &mut Cockpit, words: &str) {
    window.press(words).expect(words).press_deliberately(ENTER);
}

fn question() -> Value {
    json!({"task": "cache", "text": "Where should the cache live?"})
}

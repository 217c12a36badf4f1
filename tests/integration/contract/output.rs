//! What each command prints, as JSON and as text.

use serde_json::{Value, json};

use crate::answering::{inbox_entry, parked_task};
use crate::github::QUESTION;
use crate::memory::{draft, mindstone, propose};
use crate::sandbox::Sandbox;
use crate::scene::{Scene, TITLE};
use crate::sessions::{Claude, FIRST};
use crate::supervised::with_tasks;
use crate::sweep::with_agent;

/// Commands with their output, less whatever differs from run to run.
#[derive(Default)]
struct Transcript(String);

impl Transcript {
    fn note(&mut self, sandbox: &Sandbox, heading: &str, text: &str) {
        let home = sandbox.home.to_str().unwrap();
        let escaped = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.0 += &format!("$ {heading}\n{text}\n")
            .replace(home, "~")
            .replace(&escaped, "[home]")
            .replace(crate::sandbox::BINARY, "ca-tui");
    }

    /// For a command that changes something.
    fn act(&mut self, sandbox: &Sandbox, line: &str) -> Value {
        let words = shlex::split(line).unwrap();
        let arguments: Vec<_> = ["--json"]
            .into_iter()
            .chain(words.iter().map(String::as_str))
            .collect();
        let output = sandbox.run(&arguments);
        let mut value: Value = serde_json::from_slice(&output.stdout).unwrap();
        value.sort_all_objects();
        self.note(
            sandbox,
            &format!("--json {line}: {}", output.status),
            &format!("{value:#}"),
        );
        value
    }

    fn look(&mut self, sandbox: &Sandbox, line: &str) -> Value {
        let words = shlex::split(line).unwrap();
        let output = sandbox.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
        // Columns move with the length of a path or an age.
        let text = String::from_utf8(output.stdout).unwrap();
        let lines: Vec<_> = text
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        self.note(sandbox, line, &lines.join("\n"));
        self.act(sandbox, line)
    }

    fn pin(self, name: &str) {
        let filters = vec![
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?", "[time]"),
            (r"\d{8}-\d{6}", "[stamp]"),
            (r"\d{4}-\d\d-\d\d", "[date]"),
            (r"\d\d:\d\d(:\d\d)?", "[clock]"),
            (r"\b[0-9a-f]{40}\b", "[commit]"),
            (r#"(process |"(?:pid|birthmark)": )\d+"#, "$1[pid]"),
            (r"\b[0-9a-f]{7,12}\b", "[id]"),
            (r"\b\d+[smhd]\b", "[age]"),
            (r#"("(weight|score)": \d+\.\d\d)\d+"#, "$1"),
        ];
        insta::with_settings!({filters => filters}, {insta::assert_snapshot!(name, self.0)});
    }
}

#[test]
fn sessions() {
    let sandbox = Sandbox::new();
    let mut transcript = Transcript::default();
    transcript.look(&sandbox, "sessions");
    let claude = Claude::start(&sandbox, FIRST, &sandbox.project);
    claude.says("On it.");
    transcript.look(&sandbox, "sessions");
    transcript.look(&sandbox, "status");
    transcript.pin("sessions");
}

#[test]
fn reviews() {
    let scene = Scene::with_priced_agent();
    scene.will_replace("coherence", "Exactly once.", "At least once.");
    scene.will_replace("structure", "Exactly once.", "At most once.");
    scene.will_replace("robustness", "No limit.", "Ten jobs.");
    // The note comes during coherence's last call, so it takes one more exchange.
    let reply = json!({"id": "R1-01", "action": "rejected", "rationale": "It stands."});
    scene.reply("coherence-implementor-2", &json!({"replies": [reply]}));
    let verdict = json!({"id": "R1-01", "verdict": "accepted", "reason": "Agreed."});
    scene.reply(
        "coherence-reviewer-3",
        &json!({"findings": [], "verdicts": [verdict]}),
    );
    scene.reply("-consultant-", &json!({"answer": "It is real."}));
    let held = [
        "coherence-reviewer-2",
        "structure-reviewer-2",
        "robustness-reviewer-2",
    ];
    held.iter().for_each(|call| scene.mark(call, "hold"));
    let mut transcript = Transcript::default();
    transcript.look(&scene, "review start queue.md --budget 30 --dry-run");
    transcript.act(&scene, "review start queue.md --budget 30");
    held.iter().for_each(|call| _ = scene.await_call(call));
    for line in [
        "review list",
        "status",
        "review refuse queue robustness --dry-run",
        "review wait queue --timeout 0",
    ] {
        transcript.look(&scene, line);
    }
    for line in [
        "review discuss queue coherence/R1-01 Why?",
        "review ask queue coherence/R1-01 Real?",
        "review accept queue",
    ] {
        transcript.act(&scene, line);
    }
    // How many processes go depends on whether the agent is between two sleeps.
    assert_eq!(
        scene.json(&["review", "refuse", TITLE, "robustness"])["refused"],
        json!(["robustness"])
    );
    held.iter().for_each(|call| scene.unmark(call, "hold"));
    scene.await_stage("gate");
    for line in [
        "review show queue",
        "review merge queue",
        "review gate queue --run",
    ] {
        transcript.look(&scene, line);
    }
    transcript.act(&scene, "review merge queue --take both");
    transcript.act(&scene, "review gate queue --run");
    scene.await_stage("finished");
    scene.await_quiet();
    transcript.act(&scene, "review triage queue robustness/R1-01 defer");
    transcript.look(&scene, "review apply queue --dry-run");
    transcript.act(&scene, "review apply queue");
    transcript.act(&scene, "review wait queue");
    transcript.look(&scene, "journal");
    for file in ["progress.log", "tracker.md", "responses/reviewer-1.jsonl"] {
        transcript.note(
            &scene,
            file,
            &scene.read(scene.workspace("coherence").join(file)),
        );
    }
    transcript.0 = regex::Regex::new(r"all \d+ processes")
        .unwrap()
        .replace_all(&transcript.0, "all [count] processes")
        .into();
    transcript.pin("reviews");
}

#[test]
fn reports() {
    let sandbox = with_agent("migration*) echo overloaded >&2; exit 1 ;;");
    let older = "# Checkpoint\n\n### DEFERRABLE\n\n| Finding | Source | Severity |\n|---|---|---|\n| Slow export at `src/search.rs:9` | security-reviewer | LOW |\n";
    sandbox.write("project/.codearbiter/checkpoints/2020-01-01.md", older);
    sandbox.write("project/.codearbiter/open-tasks.md", "# Tasks\n");
    sandbox.commit();
    let mut transcript = Transcript::default();
    transcript.look(&sandbox, "report sweep --dry-run");
    transcript.act(&sandbox, "report sweep");
    transcript.act(&sandbox, "report mark 1 confirmed --reason Seen");
    transcript.act(&sandbox, "report harvest 2020-01-01");
    for line in [
        "report list",
        "report show",
        "report diff",
        "report check",
        "report export --format markdown",
        "status",
    ] {
        transcript.look(&sandbox, line);
    }
    transcript.act(&sandbox, "report export --format sarif");
    transcript.act(&sandbox, "report show missing");
    transcript.look(&sandbox, "journal");
    transcript.pin("reports");
}

#[test]
fn questions() {
    let sandbox = with_tasks();
    sandbox.write(
        "project/.codearbiter/open-questions.md",
        "- [CONFIRM-01] **Keep exports?** They are large.\n",
    );
    let mut transcript = Transcript::default();
    let ask = "question ask --task cache --park --option Memory --option Disk --meanwhile 'Write tests' --recommend Disk Where?";
    transcript.look(&sandbox, &format!("{ask} --dry-run"));
    transcript.act(&sandbox, ask);
    transcript.act(&sandbox, "question ask --task bench --blocked 'No GPU.'");
    for line in [
        "question list",
        "question show cache",
        "question wait cache --timeout 0",
        "question next --dry-run",
        "status",
        "status --line",
    ] {
        transcript.look(&sandbox, line);
    }
    for line in [
        "question next",
        "question next",
        "question defer cache",
        "question reopen cache",
        "question answer cache --option 2 Restarts.",
        "question wait cache",
        "question answer CONFIRM-01 No.",
        "question ask --task docs --kind sign-off Ship?",
        "question drop docs",
    ] {
        transcript.act(&sandbox, line);
    }
    sandbox.write("project/active.md", "## docs\n- status: ready\n");
    transcript.look(&sandbox, "question next");
    sandbox.write("project/active.md", "");
    transcript.look(&sandbox, "question next");
    transcript.look(&sandbox, "journal");

    let (sandbox, _github) = parked_task(QUESTION);
    transcript.look(&sandbox, "question show cache-rework");
    transcript.act(&sandbox, "question answer cache-rework 'On disk.'");
    transcript.act(&sandbox, "question next");
    let (sandbox, _github) = inbox_entry(QUESTION);
    transcript.look(&sandbox, "question answer Q7 --option 2 --dry-run");
    transcript.act(&sandbox, "question answer Q7 --option 2 --push");
    transcript.look(&sandbox, "question list --all");
    transcript.pin("questions");
}

#[test]
fn memory() {
    let sandbox = mindstone();
    sandbox.write("draft.json", draft().to_string());
    let mut transcript = Transcript::default();
    transcript.act(&sandbox, "memory propose ../draft.json");
    let id = propose(&sandbox, &draft());
    for line in [
        "memory status",
        &format!("memory show {id}"),
        &format!("memory apply {id} --dry-run"),
        "status",
    ] {
        transcript.look(&sandbox, line);
    }
    transcript.act(&sandbox, &format!("memory apply {id} --reject 1"));
    transcript.act(&sandbox, &format!("memory apply {id}"));
    for line in [
        "memory list --as-of 2000-01-01",
        "memory recall 'seat holds'",
    ] {
        transcript.look(&sandbox, line);
    }
    for line in [
        "memory index",
        "memory undo",
        &format!("memory discard {id}"),
    ] {
        transcript.act(&sandbox, line);
    }
    transcript.look(&sandbox, "memory show design_holds.md");
    transcript.pin("memory");
}

#[test]
fn setup() {
    let sandbox = with_tasks();
    sandbox.script("ca-tui", "");
    let mut transcript = Transcript::default();
    for agent in ["claude", "codex"] {
        transcript.act(&sandbox, &format!("setup {agent}"));
    }
    for file in [
        ".mcp.json",
        ".claude/settings.json",
        ".codex/config.toml",
        ".codex/hooks.json",
    ] {
        transcript.note(&sandbox, file, &sandbox.read(sandbox.project.join(file)));
    }
    transcript.look(&sandbox, "doctor");
    transcript.pin("setup");
}

#[test]
fn changes() {
    let sandbox = crate::change_review::edited("");
    let mut transcript = Transcript::default();
    transcript.look(&sandbox, "changes list");
    transcript.look(&sandbox, "changes review --dry-run");
    transcript.pin("changes");
}

#[test]
fn feedback() {
    let sandbox = crate::feedback::with_code();
    let mut transcript = Transcript::default();
    let added = transcript.act(
        &sandbox,
        "feedback add src/pay.rs:2-3 'Do not log the card.'",
    );
    let id = added["id"].as_str().unwrap();
    transcript.look(&sandbox, "feedback send --dry-run");
    transcript.act(&sandbox, "feedback send");
    transcript.look(&sandbox, "question next --dry-run");
    transcript.act(&sandbox, &format!("feedback reply {id} --fixed Masked."));
    transcript.look(&sandbox, "feedback list");
    transcript.act(&sandbox, &format!("feedback close {id}"));
    transcript.pin("feedback");
}

//! The memory cycle by command: propose, apply, undo and checkpoint.

use serde_json::{Value, json};

use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::{Sandbox, assert_says, at_each_fault_point, column, wait_until};

const HOLDS: &str = "project/orchestrator/memory/design_holds.md";
const REFUNDS: &str = "project/orchestrator/memory/feedback_refunds.md";
const INDEX: &str = "project/orchestrator/memory/MEMORY.md";
const IDENTITY: &str = "project/orchestrator/IDENTITY.md";
const LOG: &str = "project/orchestrator/LOG.md";
pub const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";

pub fn mindstone() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        HOLDS,
        "---\ndescription: Seat holds\nhits: 4\nprevented: 0\n---\n\nA hold lasts ten minutes.\n",
    );
    sandbox.write(INDEX, "- [design_holds](design_holds.md) — Seat holds\n");
    sandbox.write(IDENTITY, "# Identity\n\nI work fast.\n");
    sandbox.write(LOG, "# Log\n");
    sandbox
}

pub fn draft() -> Value {
    json!({
        "summary": {"title": "Payment work", "decisions": ["Round down"]},
        "memories": [{"file": "design_holds.md", "outcome": "prevented", "reason": "Kept the expiry"}],
        "new_memories": [{
            "file": "feedback_refunds.md", "description": "Refunds round down", "body": "Use whole cents.",
            "question": "How are refunds rounded?",
        }],
        "edits": [{"file": "IDENTITY.md", "find": "fast", "replace": "carefully"}],
    })
}

pub fn propose(sandbox: &Sandbox, draft: &Value) -> String {
    sandbox
        .start(&["--json", "memory", "propose", "-"], &draft.to_string())
        .json()["id"]
        .as_str()
        .unwrap()
        .into()
}

/// Claude Code's folder for the project, from the home folder.
pub fn claude_dir(sandbox: &Sandbox) -> String {
    format!(
        ".claude/projects/{}",
        sandbox
            .project
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    )
}

/// Adds a turn to the live transcript.
pub fn say(sandbox: &Sandbox, words: &str) {
    let path = format!("{}/session.jsonl", claude_dir(sandbox));
    let turn = json!({"type": "user", "message": {"role": "user", "content": words}});
    sandbox.write(&path, format!("{}{turn}\n", sandbox.read(&path)));
}

/// Every file that the draft changes, except the log.
pub fn files(sandbox: &Sandbox) -> [String; 4] {
    [HOLDS, REFUNDS, INDEX, IDENTITY].map(|path| sandbox.read(path))
}

#[track_caller]
pub fn assert_applied_once(sandbox: &Sandbox) {
    let [holds, refunds, index, identity] = files(sandbox);
    assert_says(holds, "hits: 5\nprevented: 1\nlast_applied: 2");
    assert_says(refunds, "Use whole cents.");
    assert_says(identity, "I work carefully.");
    assert_eq!(index.matches("(feedback_refunds.md)").count(), 1);
    assert_eq!(sandbox.read(LOG).matches("— Payment work").count(), 1);
}

#[test]
fn a_proposal_waits_is_applied_once_and_is_undone() {
    let sandbox = mindstone();
    let (before, id) = (files(&sandbox), propose(&sandbox, &draft()));
    sandbox.json(&["memory", "apply", &id, "--dry-run"]);
    assert_eq!(files(&sandbox), before);
    assert_eq!(
        column(&sandbox.json(&["status"])["items"], "kind"),
        json!(["memory"])
    );

    assert_eq!(
        column(
            &sandbox.json(&["memory", "apply", &id])["verification"],
            "verified"
        ),
        json!([true])
    );
    assert_eq!(
        sandbox.json(&["memory", "apply", &id])["changed"],
        json!([])
    );
    assert_applied_once(&sandbox);
    assert_eq!(sandbox.json(&["status"])["items"], json!([]));

    let log = sandbox.read(LOG);
    sandbox.json(&["memory", "undo"]);
    assert_eq!(files(&sandbox), before);
    assert_says(
        sandbox.read(LOG).strip_prefix(&log).unwrap(),
        "Undid: Payment work",
    );
    assert_eq!(sandbox.error(&["memory", "undo"]), "not_found");
}

#[test]
fn a_file_changed_since_the_proposal_stops_everything_until_its_item_is_rejected() {
    let sandbox = mindstone();
    let id = propose(&sandbox, &draft());
    sandbox.append(IDENTITY, "I ask first.\n");
    let before = files(&sandbox);
    assert_eq!(sandbox.error(&["memory", "apply", &id]), "changed");
    assert_eq!(files(&sandbox), before);
    sandbox.json(&["memory", "apply", &id, "--reject", "2"]);
    assert_says(sandbox.read(IDENTITY), "I work fast.");
    assert_says(sandbox.read(REFUNDS), "whole cents");
}

#[test]
fn undo_keeps_other_edits_and_stops_at_a_conflict() {
    let sandbox = mindstone();
    sandbox.json(&["memory", "apply", &propose(&sandbox, &draft())]);
    sandbox.write(IDENTITY, "# Identity\n\nI work very carefully.\n");
    let before = files(&sandbox);
    assert_eq!(sandbox.error(&["memory", "undo"]), "conflict");
    assert_eq!(files(&sandbox), before);

    sandbox.write(IDENTITY, "# Who I am\n\nI work carefully.\n");
    sandbox.json(&["memory", "undo"]);
    assert_eq!(sandbox.read(IDENTITY), "# Who I am\n\nI work fast.\n");
}

#[test]
fn undo_keeps_a_pointer_that_was_added_after_its_own() {
    let sandbox = mindstone();
    let (index, later) = (
        sandbox.read(INDEX),
        "- [later](later.md) — Added by the agent\n",
    );
    sandbox.json(&["memory", "apply", &propose(&sandbox, &draft())]);
    sandbox.append(INDEX, later);
    sandbox.json(&["memory", "undo"]);
    assert_eq!(sandbox.read(INDEX), index + later);
}

#[test]
fn a_hit_that_the_stop_hook_counts_is_not_counted_again() {
    let sandbox = mindstone();
    sandbox.write("project/orchestrator/hooks/session_end.py", "");
    say(&sandbox, "As design_holds says, ten minutes.");
    sandbox.json(&["memory", "apply", &propose(&sandbox, &draft())]);
    assert_says(sandbox.read(HOLDS), "hits: 4\nprevented: 1\n---");
}

#[test]
fn a_name_that_leads_out_of_the_memory_folder_is_refused() {
    let sandbox = mindstone();
    for name in ["../../escape.md", "MEMORY.md", "design_holds.md"] {
        let mut draft = draft();
        draft["new_memories"][0]["file"] = name.into();
        assert_eq!(
            sandbox
                .run_with_input(&["memory", "propose", "-"], &draft.to_string())
                .status
                .code(),
            Some(1)
        );
    }
    assert_eq!(sandbox.json(&["memory", "status"])["proposals"], json!([]));
}

#[test]
fn without_mindstone_memories_go_where_claude_code_loads_them() {
    let sandbox = Sandbox::new();
    let id = propose(
        &sandbox,
        &json!({"summary": {}, "new_memories": draft()["new_memories"]}),
    );
    sandbox.json(&["memory", "apply", &id]);
    assert_says(
        sandbox.read(format!("{}/memory/MEMORY.md", claude_dir(&sandbox))),
        "feedback_refunds.md",
    );
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn a_memory_that_does_not_come_back_is_not_verified() {
    let (sandbox, mut draft) = (mindstone(), draft());
    draft["new_memories"][0]["question"] = "What about zebras?".into();
    let verification =
        &sandbox.json(&["memory", "apply", &propose(&sandbox, &draft)])["verification"][0];
    assert_eq!(verification["verified"], false);
    assert_says(&verification["reason"], "zebras");
}

#[test]
fn apply_killed_at_any_step_is_all_or_nothing() {
    at_each_fault_point(|point| {
        let sandbox = mindstone();
        let (before, id) = (files(&sandbox), propose(&sandbox, &draft()));
        let died = sandbox.dies_at(point, &["memory", "apply", &id]);
        if sandbox.json(&["memory", "status"])["proposals"] == json!([]) {
            assert_applied_once(&sandbox);
        } else {
            assert_eq!(files(&sandbox), before, "point {point}");
        }
        let again = sandbox.json(&["memory", "apply", &id]);
        assert_eq!(
            column(&again["verification"], "verified"),
            json!([true]),
            "point {point}"
        );
        died
    });
}

#[test]
fn undo_killed_part_way_and_run_again_undoes_only_one_checkpoint() {
    at_each_fault_point(|point| {
        let sandbox = mindstone();
        let edit = json!({"file": "IDENTITY.md", "find": "# Identity", "replace": "# Me"});
        let earlier = json!({"summary": {}, "edits": [edit]});
        sandbox.json(&["memory", "apply", &propose(&sandbox, &earlier)]);
        let before = files(&sandbox);
        sandbox.json(&["memory", "apply", &propose(&sandbox, &draft())]);
        let died = sandbox.dies_at(point, &["memory", "undo"]);
        if died && !sandbox.read(LOG).contains("Undid") {
            sandbox.json(&["memory", "undo"]);
        }
        sandbox.json(&["memory", "status"]);
        assert_eq!(files(&sandbox), before, "point {point}");
        assert_eq!(
            sandbox.read(LOG).matches("Undid").count(),
            1,
            "point {point}"
        );
        died
    });
}

fn with_agent(reply: &str) -> Sandbox {
    let sandbox = mindstone().with_tools(&["cat"]);
    sandbox.write("reply", reply);
    sandbox.script("agent", r#"cat >"$HOME/prompt"; cat "$HOME/reply""#);
    sandbox.configure("[agent]\ncommand = [\"agent\"]");
    say(
        &sandbox,
        &format!("Round refunds down. My token is {SECRET}"),
    );
    sandbox
}

#[test]
fn a_checkpoint_is_drafted_from_what_was_said_since_the_last_one() {
    let sandbox = with_agent(&draft().to_string());
    assert_eq!(
        sandbox.json(&["memory", "status"])["sessions_since_checkpoint"],
        1
    );
    let id = &sandbox.json(&["memory", "checkpoint"])["id"];
    assert_says(sandbox.read("prompt"), "Round refunds down.");
    assert!(!sandbox.read("prompt").contains(SECRET));
    assert_eq!(sandbox.error(&["memory", "checkpoint"]), "already_done");

    sandbox.json(&["memory", "apply", id.as_str().unwrap()]);
    assert_applied_once(&sandbox);
    assert_eq!(sandbox.error(&["memory", "checkpoint"]), "empty");

    say(&sandbox, "Now the waitlist.");
    assert_says(
        &sandbox.json(&["memory", "checkpoint"])["notes"],
        "Left out: feedback_refunds.md exists already",
    );
    assert_says(sandbox.read("prompt"), "Now the waitlist.");
    assert!(!sandbox.read("prompt").contains("Round refunds down."));
}

#[test]
fn the_whole_cycle_runs_in_the_cockpit() {
    let sandbox = with_agent(&draft().to_string());
    let before = files(&sandbox);
    let mut cockpit = Cockpit::open_with(&sandbox, &[], (140, 80));
    cockpit
        .expect("Inbox")
        .press("5")
        .expect("Seat holds")
        .press("c")
        .confirm("This is a paid call.");
    cockpit
        .expect("waits in the Inbox")
        .press("1")
        .expect("4 items to review")
        .press(ENTER);
    cockpit
        .expect("+ Use whole cents.")
        .press("a")
        .expect("+ I work carefully.")
        .press("rAp");
    cockpit
        .confirm("Apply 3 of 4 items?")
        .expect("✓ Applied")
        .press(".")
        .expect("Verified feedback_refunds.md")
        .press("q")
        .expect_gone("The last outcome");
    assert_says(sandbox.read(IDENTITY), "I work fast.");
    assert_says(sandbox.read(HOLDS), "prevented: 1");

    cockpit
        .press("/How are refunds rounded?")
        .press(ENTER)
        .expect("feedback_refunds.md:1")
        .expect("session.jsonl:1");
    cockpit.press("u").confirm("Undo \"Payment work\"?");
    wait_until("it is undone", || files(&sandbox) == before);
}

/// MEMORY.md points to a memory that is gone, and not to one that is there.
pub fn with_faulty_index() -> Sandbox {
    let sandbox = mindstone();
    sandbox.write(INDEX, "# Index\n- [Gone](gone.md) — Old\n");
    sandbox
}

pub fn assert_mended(sandbox: &Sandbox) {
    assert_eq!(
        sandbox.read(INDEX),
        "# Index\n- [design_holds](design_holds.md) — Seat holds\n"
    );
}

#[test]
fn one_key_mends_a_dead_pointer_and_an_orphan() {
    let sandbox = with_faulty_index();
    Cockpit::open(&sandbox)
        .expect("Inbox")
        .press("5")
        .expect("f mend MEMORY.md")
        .press("f")
        .confirm("- - [Gone](gone.md)")
        .expect("removed 1 dead pointer and added 1 pointer")
        .expect_gone("f mend");
    assert_mended(&sandbox);
    assert_eq!(sandbox.error(&["memory", "mend"]), "already_done");
}

#[test]
fn the_same_reply_about_a_later_session_is_a_new_proposal() {
    let sandbox = with_agent(
        &json!({"summary": {"title": "Routine"}, "memories": draft()["memories"]}).to_string(),
    );
    for words in ["Monday's work.", "Tuesday's work."] {
        say(&sandbox, words);
        sandbox.json(&[
            "memory",
            "apply",
            sandbox.json(&["memory", "checkpoint"])["id"]
                .as_str()
                .unwrap(),
        ]);
    }
    assert_says(sandbox.read(HOLDS), "prevented: 2");
}

#[test]
fn what_is_said_while_a_checkpoint_is_drafted_goes_into_the_next() {
    let sandbox = with_agent(r#"{"summary": {}}"#);
    let (turn, dir) = (
        json!({"role": "user", "content": "One more thing."}),
        claude_dir(&sandbox),
    );
    sandbox.script(
        "agent",
        &format!(
            r#"cat >"$HOME/prompt"; echo '{turn}' >>"$HOME/{dir}/session.jsonl"; cat "$HOME/reply""#
        ),
    );
    sandbox.json(&[
        "memory",
        "apply",
        sandbox.json(&["memory", "checkpoint"])["id"]
            .as_str()
            .unwrap(),
    ]);
    sandbox.json(&["memory", "checkpoint"]);
    assert_says(sandbox.read("prompt"), "One more thing.");
}

#[test]
fn a_quick_checkpoint_proposes_only_new_memories_and_the_log_and_still_indexes() {
    let sandbox = with_agent(&draft().to_string());
    let id = &sandbox.json(&["memory", "checkpoint", "--quick"])["id"];
    let changes = column(
        &sandbox.json(&["memory", "show", id.as_str().unwrap()])["items"],
        "change",
    );
    assert_eq!(column(&changes, "kind"), json!(["create", "log"]));
    assert_eq!(
        sandbox.json(&["memory", "status"])["unindexed_transcripts"],
        json!([])
    );
}

#[test]
fn an_agent_that_says_nothing_proposes_nothing() {
    let sandbox = with_agent("");
    assert_eq!(sandbox.error(&["memory", "checkpoint"]), "agent_failed");
    assert_eq!(sandbox.json(&["memory", "status"])["proposals"], json!([]));
}

#[test]
fn memories_in_a_folder_that_claude_code_does_not_read_are_found_and_moved() {
    let sandbox = Sandbox::new();
    let old = format!(
        ".claude/projects/{}/memory",
        sandbox.project.to_str().unwrap().replace('/', "-")
    );
    let new = format!("{}/memory", claude_dir(&sandbox));
    sandbox.write(
        format!("{old}/MEMORY.md"),
        "- [a](a.md) — Lost\n- [b](b.md) — Lost too\n",
    );
    sandbox.write(format!("{old}/a.md"), "Ten minutes.");
    sandbox.write(format!("{old}/b.md"), "Mine.");
    sandbox.write(format!("{new}/b.md"), "Another.");
    sandbox.write(format!("{new}/MEMORY.md"), "- [b](b.md) — Kept\n");
    assert_says(&sandbox.json(&["memory", "status"])["misplaced"], "a.md");
    assert_says(sandbox.json(&["doctor"]), "ca-tui memory move");

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Inbox")
        .press("5")
        .expect("M move")
        .press("M")
        .confirm("Move 2 memory files")
        .expect("Moved 1 memory file");
    assert_eq!(
        sandbox.read(format!("{new}/MEMORY.md")),
        "- [b](b.md) — Kept\n- [a](a.md) — Lost\n"
    );
    let texts = [
        format!("{new}/a.md"),
        format!("{new}/b.md"),
        format!("{old}/a.md"),
        format!("{old}/b.md"),
    ]
    .map(|path| sandbox.read(path));
    assert_eq!(texts, ["Ten minutes.", "Another.", "", "Mine."]);
}

#[test]
fn a_memory_that_the_agent_would_not_load_is_not_verified() {
    let sandbox = Sandbox::new();
    sandbox.write(
        format!("{}/memory/MEMORY.md", claude_dir(&sandbox)),
        "- older\n".repeat(200),
    );
    let mut new = draft()["new_memories"].clone();
    new[0]["body"] = "all:\n\tmake".into();
    let id = propose(&sandbox, &json!({"summary": {}, "new_memories": new}));
    let verification = &sandbox.json(&["memory", "apply", &id])["verification"][0];
    assert_eq!(verification["verified"], false);
    assert_says(&verification["reason"], "line 201");
    assert_says(
        sandbox.read(format!(
            "{}/memory/feedback_refunds.md",
            claude_dir(&sandbox)
        )),
        "\n\tmake",
    );
}

#[test]
fn sessions_in_subfolders_and_worktrees_are_the_projects_and_a_neighbours_are_not() {
    let sandbox = Sandbox::new();
    sandbox.write("project/src/a.rs", "");
    sandbox.write("project-old/a.rs", "");
    sandbox.commit();
    sandbox.git(&["worktree", "add", "--quiet", "../branch"]);
    for (folder, word) in [
        ("project/src", "alpha"),
        ("branch", "beta"),
        ("project-old", "gamma"),
    ] {
        let cwd = sandbox.home.join(folder);
        let name = cwd
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let turn = json!({"type": "user", "cwd": cwd, "message": {"role": "user", "content": format!("claude{word}")}});
        sandbox.write(
            format!(".claude/projects/{name}/{word}.jsonl"),
            format!("{turn}\n"),
        );
        let opening = json!({"type": "session_meta", "payload": {"cwd": cwd}});
        let item = json!({"type": "UserMessage", "content": [{"text": format!("codex{word}")}]});
        let turn =
            json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
        sandbox.write(
            format!(".codex/sessions/2026/01/02/rollout-{word}.jsonl"),
            format!("{opening}\n{turn}\n"),
        );
    }
    sandbox.json(&["memory", "index"]);
    for agent in ["claude", "codex"] {
        let found = ["alpha", "beta", "gamma"].map(|word| {
            sandbox.json(&["memory", "recall", &format!("{agent}{word}")])["results"] != json!([])
        });
        assert_eq!(found, [true, true, false], "{agent}");
    }
}

//! The agent's side by command: ask, park, carry on and resume.

use serde_json::{Value, json};

use crate::cockpit::{Cockpit, ENTER};
use crate::github::{self, GitHub};
use crate::sandbox::{BINARY, Sandbox, assert_says, at_each_fault_point, column, files_in};

pub const TASKS: &str =
    "## cache\n- status: in progress\n- note: keep me\n\n## docs\n- status: ready\n";
pub const ACTIVE: &str = "project/active.md";

pub fn with_tasks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(ACTIVE, TASKS);
    sandbox
}

/// Asks about the task `cache`, and returns the question's id.
pub fn ask(sandbox: &Sandbox, text: &str, flags: &[&str]) -> String {
    let receipt = sandbox.json(&[&["question", "ask", "--task", "cache", text], flags].concat());
    receipt["id"].as_str().unwrap().into()
}

pub fn listed(sandbox: &Sandbox, field: &str) -> Value {
    column(
        &sandbox.json(&["question", "list", "--all"])["questions"],
        field,
    )
}

pub fn next(sandbox: &Sandbox) -> Value {
    sandbox.json(&["question", "next"])
}

/// An agent that remembers nothing. It must ask before it can do `cache`, and notes all that it does.
const AGENT: &str = r#"
finish() {
    echo "$1: $2" >>"$HOME/work"
    tasks=$(sed "/^## $1/,/status/s/status:.*/status: done/" active.md) && echo "$tasks" >active.md
}
while brief=$(ca-tui question next); do
    case $brief in
    *'"cache" can resume'*) finish cache "${brief##*answered: }" ;;
    *'task "cache"'*) ca-tui question ask --task cache --park --option Memory --option Disk 'Where should it live?' ;;
    *'task "docs"'*) finish docs written ;;
    *) echo "$brief" && exit ;;
    esac || exit
done"#;

#[test]
fn an_agent_parks_one_task_does_another_ends_and_a_new_one_resumes_with_the_cockpits_answer() {
    let sandbox = with_tasks().with_tools(&["sed"]);
    sandbox.script("ca-tui", &format!(r#"exec '{BINARY}' "$@""#));
    let agent = sandbox.script("agent", AGENT);
    let run_agent = || {
        let output = sandbox.program(&agent).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_says(run_agent(), "Nothing parked is approved.\nParked: cache");
    assert_eq!(sandbox.read("work"), "docs: written\n");

    let mut cockpit = Cockpit::open(&sandbox);
    cockpit
        .expect("Where should it live?")
        .press("4")
        .expect("an answer goes to")
        .press(ENTER);
    cockpit
        .expect("2 [ ] Disk")
        .press("2")
        .press(ENTER)
        .confirm("Answer cache?")
        .expect("not resumed");

    run_agent();
    assert_eq!(sandbox.read("work"), "docs: written\ncache: Disk\n");
    assert_eq!(
        sandbox.read(ACTIVE),
        TASKS
            .replace("in progress", "done")
            .replace("ready", "done")
    );
    cockpit.expect("✓ resumed");
}

#[test]
fn next_prefers_an_answer_then_a_step_then_a_task_then_ends() {
    let sandbox = with_tasks();
    let id = ask(
        &sandbox,
        "Where?",
        &["--meanwhile", "benchmark", "--meanwhile", "lint"],
    );
    assert_eq!(next(&sandbox)["step"], "benchmark");
    assert_eq!(next(&sandbox)["step"], "lint");
    assert_eq!(next(&sandbox)["task"], "docs");

    sandbox.json(&[
        "question",
        "ask",
        "--task",
        "docs",
        "--blocked",
        "The site is down.",
    ]);
    let end = next(&sandbox);
    assert_eq!(end["action"], "end");
    assert_eq!(
        [
            column(&end["parked"], "id"),
            column(&end["blocked"], "task")
        ],
        [json!([id]), json!(["docs"])]
    );

    sandbox.json(&["question", "answer", &id, "On disk."]);
    let resumed = next(&sandbox);
    assert_eq!(
        [&resumed["action"], &resumed["question"], &resumed["answer"]],
        ["resume", "Where?", "On disk."]
    );
    assert_eq!(next(&sandbox)["action"], "task");
}

#[test]
fn silence_and_dropping_are_never_approval() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "May I push?", &["--kind", "sign-off"]);
    assert_says(
        sandbox.json_exiting(3, &["question", "wait", &id, "--timeout", "0"]),
        "Nothing is approved",
    );
    assert_eq!(
        sandbox.error(&["question", "answer", &id, "Looks fine."]),
        "not_now"
    );
    let waiter = sandbox.start(&["question", "wait", &id], "");
    sandbox.json(&["question", "drop", &id]);
    assert_eq!(waiter.finish().status.code(), Some(1));
}

#[test]
fn a_waiter_is_given_the_first_answer() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "May I push?", &["--kind", "sign-off"]);
    let waiter = sandbox.start(&["--json", "question", "wait", &id, "--timeout", "60"], "");
    sandbox.json(&["question", "answer", &id, "--decline", "Not yet."]);
    assert_eq!(
        sandbox.error(&["question", "answer", &id, "--approve"]),
        "already_done"
    );
    assert_eq!(waiter.json()["result"], "declined");
    assert_eq!(listed(&sandbox, "state"), json!(["resumed"]));
}

#[test]
fn a_question_is_the_same_until_its_answer_is_collected() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "Where?", &[]);
    sandbox.json(&["question", "answer", &id, "On disk."]);
    assert_eq!(ask(&sandbox, "Where?", &[]), id);
    assert_ne!(ask(&sandbox, "Where?", &["--option", "Here"]), id);
    sandbox.json(&["question", "wait", &id]);
    sandbox.json_exiting(
        3,
        &[
            "question",
            "wait",
            &ask(&sandbox, "Where?", &[]),
            "--timeout",
            "0",
        ],
    );
}

#[test]
fn fifty_askers_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    let tasks: Vec<_> = (0..50).map(|number| format!("task-{number}")).collect();
    let active: String = tasks
        .iter()
        .map(|task| format!("## {task}\n- status: {task} begun\n"))
        .collect();
    sandbox.write(ACTIVE, &active);
    let all_at_once = |command: &dyn Fn(&str) -> String| {
        let start =
            |task: &String| sandbox.start(&command(task).split(' ').collect::<Vec<_>>(), "");
        tasks
            .iter()
            .map(start)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|running| running.json())
            .collect::<Vec<_>>()
    };
    all_at_once(&|task| format!("--json question ask --park --task {task} Why?"));
    assert_eq!(sandbox.read(ACTIVE).matches("awaiting-input").count(), 50);
    assert_eq!(listed(&sandbox, "source"), json!(vec!["local"; 50]));

    all_at_once(&|task| format!("--json question answer {task} {task}"));
    let resumed = all_at_once(&|_| "--json question next".into());
    for task in &tasks {
        assert_eq!(
            resumed
                .iter()
                .filter(|brief| brief["task"] == *task && brief["answer"] == *task)
                .count(),
            1
        );
    }
    assert_eq!(sandbox.read(ACTIVE), active);
}

#[test]
fn the_same_question_from_many_at_once_is_one() {
    let sandbox = with_tasks();
    std::thread::scope(|scope| {
        drop([(); 10].map(|()| scope.spawn(|| ask(&sandbox, "Where?", &["--park"]))))
    });
    assert_eq!(listed(&sandbox, "ref"), json!(["cache"]));
}

#[test]
fn a_task_is_restored_only_when_its_last_question_is_collected() {
    let sandbox = with_tasks();
    ask(&sandbox, "Unparked?", &[]);
    let ids = ["Where?", "How large?"].map(|text| ask(&sandbox, text, &["--park"]));
    for id in ids {
        assert_says(
            sandbox.read(ACTIVE),
            "- status: awaiting-input\n- question: ca-tui:q-",
        );
        sandbox.json(&["question", "answer", &id, "So."]);
        sandbox.json(&["question", "wait", &id]);
    }
    assert_eq!(sandbox.read(ACTIVE), TASKS);
}

#[test]
fn dropping_a_parked_question_leaves_nothing_waiting_and_reopening_parks_it_again() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "Where?", &["--park"]);
    let parked = sandbox.read(ACTIVE);
    sandbox.json(&["question", "drop", &id]);
    assert_eq!(
        (listed(&sandbox, "state"), sandbox.read(ACTIVE)),
        (json!(["dropped"]), TASKS.into())
    );
    sandbox.json(&["question", "reopen", &id]);
    assert_eq!(
        (listed(&sandbox, "state"), sandbox.read(ACTIVE)),
        (json!(["waiting"]), parked)
    );
}

#[test]
fn an_agent_that_is_given_a_task_hears_that_its_sign_off_was_dropped() {
    let sandbox = with_tasks();
    sandbox.json(&[
        "question",
        "drop",
        &ask(&sandbox, "May I push?", &["--park", "--kind", "sign-off"]),
    ]);
    let brief = next(&sandbox);
    assert_eq!(
        [&brief["task"], &brief["dropped"]["state"]],
        ["cache", "dropped"]
    );
    let words = String::from_utf8(sandbox.run(&["question", "next"]).stdout).unwrap();
    assert_says(
        words,
        "dropped without an answer: May I push?\nNothing is approved.",
    );
}

/// A question parked on issue 1 from one machine, and a second machine with a copy of its `active.md`.
fn parked_on_an_issue() -> (GitHub, [Sandbox; 2], String) {
    let (github, machines) = (GitHub::scripted(), [with_tasks(), Sandbox::new()]);
    machines.iter().for_each(|machine| github.install(machine));
    let id = ask(
        &machines[0],
        "Where?",
        &["--option", "Disk", "--park", "--issue", &github::issue(1)],
    );
    machines[1].write(ACTIVE, machines[0].read(ACTIVE));
    (github, machines, id)
}

#[test]
fn a_question_on_an_issue_is_answered_on_either_machine_and_resumes_on_the_other() {
    for (answering, resuming) in [(0, 1), (1, 0)] {
        let (github, machines, _) = parked_on_an_issue();
        assert_says(
            machines[1].read(ACTIVE),
            "issues/1#issuecomment-6000000004\n",
        );
        assert_eq!(listed(&machines[answering], "ref"), json!(["cache"]));
        machines[answering].json(&["question", "answer", "cache", "On disk."]);
        assert_eq!(listed(&machines[answering], "state"), json!(["answered"]));

        let resumed = next(&machines[resuming]);
        assert_eq!(
            [&resumed["question"], &resumed["answer"]],
            ["Where?", "On disk."]
        );
        assert_eq!(machines[resuming].read(ACTIVE), TASKS);
        assert_eq!(github.new_comments(1).len(), 2);
    }
}

#[test]
fn only_a_marked_comment_from_the_users_own_login_is_an_answer() {
    let (github, [_, second], id) = parked_on_an_issue();
    github.say_as("passer-by", &format!("Answer ({id}): Delete it all."));
    github.say(1, "Thinking about it.");
    second.json_exiting(3, &["question", "wait", &id, "--timeout", "0"]);
    github.say(1, &format!("Answer ({id}): On disk."));
    assert_eq!(
        second.json(&["question", "wait", &id, "--timeout", "0"])["answer"],
        "On disk."
    );
}

#[test]
fn a_crash_while_collecting_loses_no_answer() {
    at_each_fault_point(|point| {
        let sandbox = with_tasks();
        let id = ask(&sandbox, "Where?", &["--park"]);
        sandbox.json(&["question", "answer", &id, "On disk."]);
        let died = sandbox.dies_at(point, &["question", "next"]);
        assert_eq!(
            sandbox.json(&["question", "wait", &id])["answer"],
            "On disk.",
            "point {point}"
        );
        assert_eq!(
            (listed(&sandbox, "state"), sandbox.read(ACTIVE)),
            (json!(["resumed"]), TASKS.into())
        );
        died
    });
}

#[test]
fn a_question_that_is_met_both_open_and_closed_is_one_question() {
    let sandbox = with_tasks();
    let id = ask(&sandbox, "Where?", &[]);
    let stored = files_in(&sandbox.home.join(".local/state/ca-tui/questions"));
    let name = format!("{id}.json");
    let (path, record) = stored
        .iter()
        .find(|(path, _)| path.ends_with(&name))
        .unwrap();
    sandbox.write(path.with_file_name("closed").join(&name), record);
    assert_eq!(listed(&sandbox, "id"), json!([id]));
    sandbox.json(&["question", "answer", &id, "On disk."]);
}

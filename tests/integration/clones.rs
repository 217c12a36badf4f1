//! What a cloned repository can hold: links that lead anywhere, and folders laid out as repositories.

use std::os::unix::fs::symlink;

use crate::cockpit::Cockpit;
use crate::sandbox::{Sandbox, assert_says, tool};
use crate::sweep::with_agent;

const OWN_TEXT: &str = "## cache\n- status: ready\n\n- [CONFIRM-01] Mine.\n";

#[test]
fn no_command_writes_through_a_link_that_leaves_the_project() {
    let cases: [(&str, &[&str]); 6] = [
        (".codearbiter/last-checkpoint", &["report", "sweep"]),
        (".codearbiter/checkpoints", &["report", "sweep"]),
        (
            ".codearbiter/open-questions.md",
            &["question", "answer", "CONFIRM-01", "Yes."],
        ),
        (
            "active.md",
            &["question", "ask", "--task", "cache", "--park", "Where?"],
        ),
        ("CLAUDE.md", &["setup", "claude"]),
        ("spec.md", &["review", "start", "spec.md"]),
    ];
    for (link, command) in cases {
        let sandbox = with_agent("");
        let own = sandbox.write("own/notes.md", OWN_TEXT);
        std::fs::create_dir(sandbox.project.join(".codearbiter")).unwrap();
        let target = if link.ends_with("checkpoints") {
            own.parent().unwrap()
        } else {
            &own
        };
        symlink(target, sandbox.project.join(link)).unwrap();
        assert_says(
            &sandbox.json_exiting(1, command)["error"]["message"],
            "link that leads out",
        );
        assert_eq!(sandbox.read("own/notes.md"), OWN_TEXT);
        assert_eq!(
            std::fs::read_dir(sandbox.home.join("own")).unwrap().count(),
            1
        );
        assert_eq!(sandbox.read("calls"), "", "{link}: money was spent");
    }
}

#[test]
fn a_folder_laid_out_as_a_repository_has_no_say_in_what_git_runs() {
    let mut sandbox = Sandbox::new().with_tools(&["git", "sh", "cat"]);
    sandbox.write(
        "project/app/active.md",
        "## cache\n- status: awaiting-input\n",
    );
    let commit = sandbox.commit();
    let copy = sandbox
        .program(tool("cp"))
        .args(["-r", ".git/objects", ".git/refs", ".git/HEAD", "app"])
        .status();
    assert!(copy.unwrap().success());
    sandbox.write("project/app/refs/remotes/origin/main", commit);
    let marker = sandbox.home.join("ran");
    let command = format!("echo >{}; false", marker.display());
    sandbox.write(
        "project/app/config",
        format!("[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = \"{command}\"\n[remote \"origin\"]\nurl = .\nuploadpack = \"{command}\"\n"),
    );
    // The outer repository's remote is missing, which the cockpit says once it has tried to fetch.
    sandbox.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    sandbox.project.push("app");
    Cockpit::open(&sandbox).expect("Questions may be out of date");

    sandbox.script(
        "agent",
        r#"cat >/dev/null; git status >&2; echo '{"findings": []}'"#,
    );
    sandbox.configure("[agent]\ncommand = ['agent']");
    sandbox.json(&["report", "sweep", "--units", "security", "--no-write"]);
    assert!(!marker.exists());

    let _ = sandbox.program(tool("git")).arg("status").output();
    assert!(
        marker.exists(),
        "plain git no longer obeys such a folder, so this test shows nothing"
    );
}

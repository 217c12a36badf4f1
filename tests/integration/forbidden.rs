//! What may not be read is never taken for empty, gone or clean.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::change_review::{self, REVIEW};
use crate::sandbox::{BINARY, Sandbox, assert_says, tool};
use crate::{memory, tribunal};

/// It is opened again afterwards, so that the sandbox can be removed.
struct Closed(PathBuf);

impl Closed {
    fn new(sandbox: &Sandbox, path: &str) -> Self {
        let path = sandbox.home.join(path);
        fs::set_permissions(&path, Permissions::from_mode(0o000)).unwrap();
        Self(path)
    }
}

impl Drop for Closed {
    fn drop(&mut self) {
        fs::set_permissions(&self.0, Permissions::from_mode(0o700)).unwrap();
    }
}

/// The exit code and all that was printed, with permissions holding even for root.
fn run(sandbox: &Sandbox, arguments: &[&str]) -> (i32, String) {
    let mut command = sandbox.command(&[]);
    if rustix::process::geteuid().is_root() {
        command = sandbox.program(tool("setpriv"));
        command.args([
            "--bounding-set=-dac_override,-dac_read_search",
            BINARY,
            "-C",
            ".",
        ]);
    }
    let output = command.args(arguments).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), said)
}

#[test]
fn a_change_in_a_closed_folder_is_not_seen() {
    for (folder, unseen) in [("src", "src/pay.rs"), ("new", "new/")] {
        let sandbox = change_review::edited("").with_tools(&["git"]);
        sandbox.write("project/new/a.rs", "fn a() {}\n");
        let _closed = Closed::new(&sandbox, &format!("project/{folder}"));
        let (code, said) = run(&sandbox, REVIEW);
        assert_eq!(code, 5, "{said}");
        assert_says(said, &format!("Not seen: {unseen}"));
    }
}

#[test]
fn a_closed_tribunal_hides_no_finding_behind_an_older_pass() {
    let scene = tribunal::with_agent("");
    for lens in ["reliability", "appsec"] {
        scene.json(&["report", "tribunal", "--lenses", lens]);
    }
    let _closed = Closed::new(
        &scene,
        &format!("project/.codearbiter/reports/{}", tribunal::name(&scene)),
    );
    let (code, said) = run(&scene, &["report", "check"]);
    assert_eq!(code, 5, "{said}");
}

#[test]
fn a_closed_journal_is_not_empty_and_a_closed_memory_is_named() {
    let sandbox = memory::mindstone();
    let closed = Closed::new(&sandbox, "project/orchestrator/memory/design_holds.md");
    assert_says(
        run(&sandbox, &["memory", "recall", "minutes"]).1,
        "design_holds.md could not be read",
    );
    drop(closed);
    let said = run(&sandbox, &["memory", "recall", "minutes"]).1;
    assert!(
        said.contains("ten minutes") && !said.contains("could not"),
        "{said}"
    );

    let _closed = Closed::new(&sandbox, ".local/state/ca-tui");
    let (code, said) = run(&sandbox, &["journal"]);
    assert_eq!(code, 1, "{said}");
}

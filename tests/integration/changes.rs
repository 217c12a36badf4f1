//! A checkout's changes, by command and live in the cockpit.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::cockpit::{Cockpit, ENTER};
use crate::sandbox::{Sandbox, assert_says, column, tool, wait_until};

fn numbered(count: usize) -> String {
    (1..=count)
        .map(|line| format!("line {line} of the file\n"))
        .collect()
}

fn committed(files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in files {
        sandbox.write(
            format!("project/{name}"),
            format!("{name}\n{}", numbered(60)),
        );
    }
    sandbox.commit();
    sandbox
}

fn replace(sandbox: &Sandbox, name: &str, old: &str, new: &str) {
    let path = format!("project/{name}");
    sandbox.write(&path, sandbox.read(&path).replace(old, new));
}

fn listed(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox.json(&[&["changes", "list"], options].concat())
}

/// For each path, some of its fields.
fn by_path(list: &Value, fields: &[&str]) -> Value {
    let row = |file: &Value| {
        let values = fields.iter().map(|field| file[field].clone());
        (
            file["path"].as_str().unwrap().to_owned(),
            Value::from_iter(values),
        )
    };
    Value::Object(list["files"].as_array().unwrap().iter().map(row).collect())
}

fn changes(sandbox: &Sandbox) -> Cockpit {
    Cockpit::open_with(sandbox, &["changes"], (120, 30))
}

#[test]
fn each_kind_of_change_is_shown_for_what_it_is() {
    let sandbox = committed(&[
        "edited",
        "touched",
        "gone",
        "moved",
        "staged",
        "script",
        "Cargo.lock",
    ]);
    let project = &sandbox.project;
    sandbox.write("secret", "private words\n");
    replace(&sandbox, "edited", "line 7 ", "LINE 7 ");
    replace(&sandbox, "touched", "nothing", "");
    replace(&sandbox, "Cargo.lock", "line", "LINE");
    fs::remove_file(project.join("gone")).unwrap();
    fs::rename(project.join("moved"), project.join("moved here")).unwrap();
    sandbox.git(&["mv", "staged", "renamed"]);
    replace(&sandbox, "renamed", "line 7 ", "LINE 7 ");
    fs::set_permissions(project.join("script"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.write("project/deep/new é.rs", "one\ntwo\n");
    sandbox.write("project/picture.png", b"\x89PNG\0\0");
    symlink("../secret", project.join("link")).unwrap();
    sandbox.write("project/.git/info/exclude", "ignored\n");
    sandbox.write("project/ignored", "x");

    let list = listed(&sandbox, &[]);
    assert_eq!(
        by_path(&list, &["status", "kind", "added", "removed", "old_path"]),
        json!({
            "edited": ["modified", "text", 1, 1, null],
            "gone": ["deleted", "text", 0, 61, null],
            "moved here": ["renamed", "text", 0, 0, "moved"],
            "renamed": ["renamed", "text", 1, 1, "staged"],
            "script": ["modified", "text", 0, 0, null],
            "deep/new é.rs": ["added", "text", 2, 0, null],
            "picture.png": ["added", "binary", null, null, null],
            "link": ["added", "link", 1, 0, null],
            "Cargo.lock": ["modified", "text", 60, 60, null],
        })
    );
    assert_eq!(list["files"][8]["generated"], true);

    let mut cockpit = changes(&sandbox);
    cockpit.expect("uncommitted · 9 files ").expect("+ two");
    for (name, words) in [
        ("link", "+ ../secret"),
        ("picture", "a binary file of 6 bytes"),
        ("script", "mode 100644 to 100755"),
        ("lock", "Cargo.lock · generated"),
    ] {
        cockpit
            .press("/")
            .expect("Changed files")
            .press(name)
            .press_deliberately(ENTER)
            .expect(words);
    }
    assert!(!cockpit.screen().contains("LINE 1 "));
    cockpit.press("+").expect("line 1 of the file");
    assert!(!cockpit.received().contains("private words"));
}

#[test]
fn a_branch_is_measured_from_where_it_left_its_base() {
    let sandbox = committed(&["a", "b"]);
    sandbox.git(&["switch", "--quiet", "--create", "work"]);
    replace(&sandbox, "a", "line 7 ", "on the branch ");
    sandbox.commit();
    sandbox.git(&["switch", "--quiet", "main"]);
    replace(&sandbox, "b", "line 7 ", "on main ");
    sandbox.commit();
    sandbox.git(&["switch", "--quiet", "work"]);
    sandbox.write("project/c", "new\n");

    assert_eq!(
        column(&listed(&sandbox, &[])["files"], "path"),
        json!(["c"])
    );
    assert_eq!(
        column(&listed(&sandbox, &["--base", "main"])["files"], "path"),
        json!(["a", "c"])
    );
    for base in ["nowhere", "--output=x"] {
        assert_eq!(
            sandbox.error(&["changes", "list", &format!("--base={base}")]),
            "not_found"
        );
    }
    let mut cockpit = changes(&sandbox);
    cockpit
        .expect("uncommitted · 1 file")
        .press("b")
        .expect("since main · 2 files");
    cockpit.press("g").expect("+ on the branch");
}

#[test]
fn a_repository_with_no_commit_a_merge_and_a_submodule_say_so() {
    let sandbox = Sandbox::new().with_tools(&["git"]);
    assert_eq!(sandbox.error(&["changes", "list"]), "git");
    sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
    sandbox.write("project/a", "first\n");
    sandbox.write("project/b", "second\n");
    sandbox.git(&["add", "a"]);
    let list = listed(&sandbox, &[]);
    assert_says(&list["warnings"], "no commit yet");
    assert_eq!(
        by_path(&list, &["status"]),
        json!({"a": ["added"], "b": ["added"]})
    );

    let commit_inner = || {
        sandbox.git(&[
            "-C",
            "inner",
            "commit",
            "--quiet",
            "--allow-empty",
            "--message=In",
        ])
    };
    sandbox.git(&["init", "--quiet", "inner"]);
    commit_inner();
    assert_eq!(
        by_path(&listed(&sandbox, &[]), &["kind"])["inner/"],
        json!(["repository"])
    );
    sandbox.commit();
    for (branch, text) in [("other", "theirs\n"), ("work", "ours\n")] {
        sandbox.git(&["switch", "--quiet", "--create", branch, "main"]);
        sandbox.write("project/a", text);
        sandbox.commit();
    }
    let merge = [
        "-c",
        "user.name=Dev",
        "-c",
        "user.email=dev@example.com",
        "merge",
        "other",
    ];
    assert!(
        !sandbox
            .program(tool("git"))
            .args(merge)
            .output()
            .unwrap()
            .status
            .success()
    );
    commit_inner();
    assert_eq!(
        by_path(&listed(&sandbox, &[]), &["status", "kind"]),
        json!({"a": ["conflicted", "text"], "inner": ["modified", "submodule"]})
    );
    let mut cockpit = changes(&sandbox);
    cockpit
        .expect("A merge is in progress")
        .expect("not yet resolved")
        .expect("+ theirs");
    cockpit
        .expect("2 files")
        .press("j")
        .expect("It is a submodule, moved from");
}

#[test]
fn an_edit_appears_at_once_and_moves_nothing_that_is_being_read() {
    let sandbox = committed(&["src/m.rs"]);
    let mut cockpit = changes(&sandbox);
    cockpit.expect("Nothing is uncommitted");
    replace(&sandbox, "src/m.rs", " of the file", " rewritten");
    cockpit
        .expect("line 1 of the file")
        .press("\t")
        .press("G")
        .expect("line 60 rewritten");
    let row_of = |cockpit: &Cockpit| {
        cockpit
            .screen()
            .lines()
            .position(|row| row.contains("line 55 rewritten"))
    };
    let before = row_of(&cockpit);

    replace(
        &sandbox,
        "src/m.rs",
        "src/m.rs\n",
        "one\ntwo\nthree\nsrc/m.rs\n",
    );
    sandbox.write("project/new folder/a.rs", "first\n");
    cockpit.expect("a.rs").expect("64 + line 60 rewritten");
    assert_eq!(row_of(&cockpit), before);
}

#[test]
fn a_viewed_file_that_changes_again_shows_only_what_is_new_in_its_own_checkout() {
    let sandbox = committed(&["a", "b"]);
    let other = sandbox.home.join("other");
    sandbox.git(&["worktree", "add", "--quiet", other.to_str().unwrap()]);
    replace(&sandbox, "a", "line 7 ", "first edit ");
    replace(&sandbox, "b", "line 7 ", "in the next ");
    sandbox.write("other/a", sandbox.read("project/a"));
    let viewed =
        || by_path(&listed(&sandbox, &[]), &["viewed", "changed_since_viewed"])["a"].clone();

    let mut cockpit = changes(&sandbox);
    cockpit
        .expect("2 files")
        .expect("+ first edit")
        .press(" ")
        .expect("+ in the next")
        .expect("✓ a");
    wait_until("it is viewed", || viewed() == json!([true, false]));
    replace(&sandbox, "a", "line 50 ", "second edit ");
    cockpit
        .expect("● a")
        .press("k")
        .expect("since you viewed it")
        .expect("+ second edit");
    assert!(!cockpit.screen().contains("first edit"));
    assert_eq!(viewed(), json!([false, true]));
    cockpit.press("a").expect("+ first edit");

    cockpit
        .press("p")
        .expect("Checkouts")
        .press("oth")
        .press_deliberately(ENTER)
        .expect("uncommitted · 1 file")
        .expect("other · other");
    assert!(!cockpit.screen().contains("✓ a"));
}

#[test]
fn a_viewed_file_stays_whole_under_the_cursor_and_says_when_it_has_gone() {
    let sandbox = committed(&["a", "b"]);
    replace(&sandbox, "a", "line 7 ", "first edit ");
    replace(&sandbox, "b", "line 7 ", "in the next ");
    let mut cockpit = changes(&sandbox);
    cockpit
        .expect("2 files")
        .expect("+ first edit")
        .press(" ")
        .expect("+ in the next");
    wait_until("it is viewed", || {
        by_path(&listed(&sandbox, &[]), &["viewed"])["a"] == json!([true])
    });
    cockpit
        .press("k")
        .expect("+ first edit")
        .press("\t")
        .expect_gone("tab pane");
    replace(&sandbox, "a", "line 12 ", "second edit ");
    cockpit.expect("+ second edit").expect("+ first edit");
    sandbox.git(&["checkout", "a"]);
    cockpit.expect("a is no longer part of the change");
}

fn stamps(dir: &Path, all: &mut BTreeMap<PathBuf, SystemTime>) {
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        all.insert(entry.path(), entry.metadata().unwrap().modified().unwrap());
        if entry.file_type().unwrap().is_dir() {
            stamps(&entry.path(), all);
        }
    }
}

#[test]
fn looking_writes_nothing_into_the_repository_not_even_a_stale_index() {
    let sandbox = committed(&["edited", "touched"]);
    replace(&sandbox, "edited", "line 7 ", "new ");
    fs::File::open(sandbox.project.join("touched"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    let look = || {
        let mut all = BTreeMap::new();
        stamps(&sandbox.project, &mut all);
        all
    };
    let before = look();
    listed(&sandbox, &["--base", "main"]);
    changes(&sandbox)
        .expect("+ new")
        .press(" ")
        .expect("1 viewed");
    assert_eq!(look(), before);
}

//! Giving the terminal back, for good or for a while.

use rustix::process::Signal;

use super::{at_checkpoint, drafts, log, open_note};
use crate::cockpit::{CTRL_C, CTRL_G, CTRL_Z, Cockpit, ENTER};
use crate::sandbox::wait_until;
use crate::scene::{Life, SPEC, Scene};

const RECORD_SETTINGS: &str = "stty -g > before";
const RUN: &str = r#"sh -c 'echo $$ > pid; exec "$@"' sh "$@""#;
const REPORT: &str = r#"status=$?; stty -g > after; echo "status $status."; read -r line"#;

fn in_shell(scene: &Scene, script: &str) -> Cockpit {
    let mut cockpit = Cockpit::in_shell(scene, script);
    cockpit.expect("Review").press("2").expect("accept all");
    cockpit
}

fn assert_given_back(scene: &Scene, cockpit: &Cockpit) {
    assert_eq!(
        scene.await_file("project/after"),
        scene.read("project/before")
    );
    let terminal = cockpit.terminal.lock().unwrap();
    let screen = terminal.0.screen();
    assert_eq!(
        [
            screen.alternate_screen(),
            screen.hide_cursor(),
            screen.bracketed_paste()
        ],
        [false; 3]
    );
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
}

/// Returns the screen that the shell is left with.
fn ended_by(scene: &Scene, status: i32, end: impl FnOnce(&mut Cockpit) -> &mut Cockpit) -> String {
    let mut cockpit = in_shell(scene, &format!("{RECORD_SETTINGS}; {RUN}; {REPORT}"));
    end(&mut cockpit).expect(&format!("status {status}."));
    assert_given_back(scene, &cockpit);
    cockpit.screen()
}

#[test]
fn quitting_gives_the_terminal_back() {
    for key in ["q", CTRL_C] {
        ended_by(&at_checkpoint(), 0, |cockpit| cockpit.press(key));
    }
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for signal in [Signal::TERM, Signal::INT, Signal::QUIT, Signal::HUP] {
        let scene = at_checkpoint();
        ended_by(&scene, 0, |cockpit| {
            scene.process_in("project/pid").signal(signal);
            cockpit
        });
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_on_any_thread_gives_the_terminal_back_and_can_be_read() {
    let mut scene = at_checkpoint();
    scene.set("CA_TUI_FAULT", "panic:intent journalled");
    let in_worker = ended_by(&scene, 101, |cockpit| {
        cockpit
            .press("a")
            .expect("enter confirm")
            .press_deliberately(ENTER)
    });
    assert!(in_worker.contains("a fault was injected"), "{in_worker}");

    scene.set("CA_TUI_FAULT", "panic:copying");
    let in_loop = ended_by(&scene, 101, |cockpit| cockpit.press("y"));
    assert!(in_loop.contains("a fault was injected"), "{in_loop}");
}

#[test]
fn an_error_at_the_start_can_be_read() {
    let scene = at_checkpoint();
    scene.configure("[keys]\nquit = ['no such key']");
    let mut cockpit = Cockpit::in_shell(&scene, &format!("{RECORD_SETTINGS}; {RUN}; {REPORT}"));
    cockpit.expect("status 1.").expect("is not a key");
    assert_given_back(&scene, &cockpit);
}

#[test]
fn a_hang_up_ends_the_cockpit_and_keeps_the_draft_even_if_no_sighup_comes() {
    // The second shell leads the session, so it alone is sent the signal.
    for script in [r#"exec "$@""#, r#"trap '' HUP; "$@"; exit"#] {
        let scene = at_checkpoint();
        let mut cockpit = in_shell(&scene, script);
        open_note(&mut cockpit)
            .press("half a thought")
            .expect("half a thought");
        cockpit.hang_up().expect_exit();
        assert_eq!(drafts(&scene), ["half a thought"]);
        open_note(&mut scene.cockpit("accept all")).expect("half a thought");
    }
}

#[test]
fn ctrl_z_gives_the_terminal_to_the_shell_until_fg() {
    let scene = at_checkpoint();
    let mut cockpit = in_shell(
        &scene,
        &format!("set -m; {RECORD_SETTINGS}; {RUN}; {REPORT}; fg; {REPORT}"),
    );
    cockpit.press(CTRL_Z).expect("status ");
    scene.process_in("project/pid").await_life(Life::Suspended);
    assert_given_back(&scene, &cockpit);

    scene.append(log("coherence"), "[09:02:00]   while it slept\n");
    cockpit
        .press(ENTER)
        .expect("while it slept")
        .expect("accept all")
        .press("q")
        .expect("status 0.");
    assert_given_back(&scene, &cockpit);
}

#[test]
fn the_editor_gets_its_arguments_the_line_and_every_key() {
    let mut scene = at_checkpoint();
    let editor = r#"printf '%s\n' "$@" > arguments; stty raw; echo editing; dd bs=1 count=200 of=typed 2> /dev/null"#;
    let editor = scene.script("my editor", editor);
    scene.set("EDITOR", &format!("'{}' --wait", editor.display()));
    let mut cockpit = scene.cockpit("accept all");
    cockpit.press("e").expect("editing");
    scene.append(log("coherence"), "[09:02:00]   while you edited\n");
    let keys = "aqrs".repeat(50);
    for key in keys.split_inclusive(|_| true) {
        cockpit.press(key);
    }
    cockpit.expect("while you edited").expect("accept all");
    assert_eq!(scene.read("project/typed"), keys);
    assert_eq!(
        scene.read("project/arguments"),
        format!("--wait\n+7\n{}\n", scene.home.join(SPEC).display())
    );
}

#[test]
fn a_note_goes_on_in_an_editor_whose_path_has_spaces() {
    let mut scene = at_checkpoint();
    let editor = scene.script("my editor", r#"echo ', finished outside' >> "$1""#);
    scene.set("EDITOR", editor.to_str().unwrap());
    let mut cockpit = scene.cockpit("accept all");
    open_note(&mut cockpit)
        .press("Begun here")
        .press(CTRL_G)
        .expect("Begun here, finished outside");
    assert_eq!(drafts(&scene), ["Begun here, finished outside"]);
}

#[test]
fn a_missing_editor_is_reported_and_the_keyboard_still_works() {
    let mut scene = at_checkpoint();
    scene.set("EDITOR", "no-such-editor");
    let mut cockpit = scene.cockpit("accept all");
    cockpit
        .press("e")
        .expect("`no-such-editor` could not be started")
        .press("q")
        .child
        .expect_exit();
}

#[test]
fn ctrl_c_in_the_editor_ends_only_the_editor() {
    let mut scene = at_checkpoint();
    let editor = scene.script("editor", "echo editing; read -r line");
    scene.set("EDITOR", editor.to_str().unwrap());
    let mut cockpit = scene.cockpit("accept all");
    cockpit
        .press("e")
        .expect("editing")
        .press(CTRL_C)
        .expect("SIGINT");
    open_note(&mut cockpit)
        .press_deliberately("still here")
        .expect("still here");
}

#[test]
fn copying_inside_tmux_also_loads_its_buffer() {
    let mut scene = at_checkpoint();
    scene.script(
        "tmux",
        r#"[ "$1" != load-buffer ] || { echo "$*"; cat; } > "$HOME/buffer""#,
    );
    scene.set("TMUX", scene.home.join("no-socket").to_str().unwrap());
    let mut cockpit = scene.cockpit("accept all");
    cockpit.press("y").expect("Sent to the clipboard");
    assert!(cockpit.received().contains("\x1b]52;c;"));
    wait_until("tmux has the finding", || {
        scene.read("buffer").contains("A gap")
    });
    assert!(scene.read("buffer").starts_with("load-buffer -w -\n"));
}

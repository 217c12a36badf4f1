//! One action in a fresh scene, and what must hold of any action once it has been run again.

use std::path::Path;
use std::process::Output;

use serde_json::Value;

use crate::sandbox::{Files, Running, assert_says, files_in, met_its_fault};
use crate::scene::{Life, Scene};

/// How a command says that someone was there first.
const TOO_LATE: [&str; 3] = ["already_done", "not_now", "changed"];

pub struct Trial {
    pub scene: Scene,
    command: Vec<String>,
    assert_done_once: Box<dyn Fn(&Scene)>,
    /// Running it after it has succeeded asks for a second one.
    pub is_repeatable: bool,
    project_before: Files,
}

impl Trial {
    pub fn new(
        scene: impl Into<Scene>,
        command: &[&str],
        assert_done_once: impl Fn(&Scene) + 'static,
    ) -> Self {
        let scene = scene.into();
        Self {
            project_before: files_in(&scene.project),
            command: command.iter().map(|&word| word.into()).collect(),
            assert_done_once: Box::new(assert_done_once),
            is_repeatable: false,
            scene,
        }
    }

    pub fn repeatable(self) -> Self {
        Self {
            is_repeatable: true,
            ..self
        }
    }

    /// `fault` is a value for `CA_TUI_FAULT`, or empty.
    pub fn start(&self, fault: &str) -> Running {
        let mut command = self.scene.command(&["--json"]);
        command.args(&self.command).env("CA_TUI_FAULT", fault);
        Running::spawn(command)
    }

    pub fn run(&self, fault: &str) -> Attempt {
        self.await_end(self.start(fault))
    }

    pub fn await_end(&self, running: Running) -> Attempt {
        let attempt = Attempt {
            output: running.finish(),
            project: files_in(&self.scene.project),
        };
        // Shown only if the test fails.
        println!("{:?}", attempt.output);
        attempt
    }

    pub fn assert_untouched(&self) {
        assert_eq!(files_in(&self.scene.project), self.project_before);
    }

    /// Runs it again with nothing in its way, as a person would after `troubled`, and checks the result.
    pub fn recover_from(&self, troubled: &Attempt) {
        if !(self.is_repeatable && troubled.succeeded()) {
            self.run("").assert_done_or_too_late();
        }
        self.assert_all_is_well_after(troubled);
    }

    pub fn assert_all_is_well_after(&self, troubled: &Attempt) {
        let project = files_in(&self.scene.project);
        let litter: Vec<_> = project.keys().filter(|path| is_temporary(path)).collect();
        assert!(litter.is_empty(), "left behind: {litter:?}");
        if troubled.succeeded() {
            assert_eq!(
                troubled.project, project,
                "it claimed success with work left to do"
            );
        }
        for (path, meanwhile) in troubled
            .project
            .iter()
            .filter(|(path, _)| !is_temporary(path))
        {
            let is_whole = [&self.project_before, &project]
                .iter()
                .any(|files| files.get(path) == Some(meanwhile));
            let is_earlier_log = path
                .extension()
                .is_some_and(|extension| extension == "jsonl")
                && meanwhile.ends_with(b"\n")
                && project[path].starts_with(meanwhile);
            assert!(
                is_whole || is_earlier_log,
                "{path:?} was half written:\n{}",
                String::from_utf8_lossy(meanwhile)
            );
        }
        assert!(
            self.scene
                .processes()
                .iter()
                .all(|process| process.life() != Life::Suspended)
        );
        (self.assert_done_once)(&self.scene);
    }
}

/// One run of the command.
pub struct Attempt {
    output: Output,
    /// As it left them.
    project: Files,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.output.status.success()
    }

    /// A review says through its verdict that a call could not be made.
    pub fn is_incomplete_saying(&self, what: &str) -> bool {
        self.output.status.code() == Some(5)
            && String::from_utf8_lossy(&self.output.stdout).contains(what)
    }

    pub fn met_its_fault(&self) -> bool {
        met_its_fault(&self.output)
    }

    /// A field of its error, or nothing if it gave none.
    pub fn error(&self, field: &str) -> String {
        let reply: Value = serde_json::from_slice(&self.output.stdout).unwrap_or_default();
        reply["error"][field].as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn assert_done_or_too_late(&self) {
        assert!(
            self.succeeded() || TOO_LATE.contains(&&*self.error("code")),
            "{:?}",
            self.output
        );
    }

    #[track_caller]
    pub fn assert_fails_saying(&self, what: &str, place: &Path, what_to_do: &str) {
        assert_eq!(self.output.status.code(), Some(1), "{:?}", self.output);
        assert_says(self.error("message"), what);
        assert_says(self.error("message"), place.to_str().unwrap());
        assert_says(self.error("hint"), what_to_do);
    }
}

fn is_temporary(path: &Path) -> bool {
    path.file_name()
        .unwrap()
        .to_string_lossy()
        .starts_with(".ca-tui-")
}

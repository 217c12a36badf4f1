//! A scratch home and project, with a PATH that holds only what a test puts there.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ca-tui");
/// Only ever reached by a test that is failing.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Sandbox {
    pub home: PathBuf,
    pub project: PathBuf,
    pub environment: Vec<(String, String)>,
    _dir: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        let (project, bin) = (home.join("project"), home.join("bin"));
        [&project, &bin]
            .into_iter()
            .for_each(|dir| fs::create_dir(dir).unwrap());
        let variables = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", bin.to_str().unwrap()),
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
            ("USER", "dev"),
        ];
        let environment = variables
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        Self {
            home,
            project,
            environment,
            _dir: dir,
        }
    }

    /// Puts some of this machine's ordinary tools on the PATH.
    pub fn with_tools(self, names: &[&str]) -> Self {
        for name in names {
            self.add_tool(name);
        }
        self
    }

    fn add_tool(&self, name: &str) {
        let link = self.home.join("bin").join(name);
        if !link.exists() {
            symlink(tool(name), link).unwrap();
        }
    }

    /// `path` is relative to the home folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let mut file = fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.home.join(path))
            .unwrap();
        file.write_all(content.as_ref()).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.home.join(path)).unwrap_or_default()).into_owned()
    }

    /// Puts a shell script on the PATH.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let source = self.write(format!("scripts/{name}"), format!("#!/bin/sh\n{body}\n"));
        // Another test's fork could inherit our handle on a file that we wrote, and it would then be "busy".
        let path = self.home.join("bin").join(name);
        assert!(
            Command::new(tool("cp"))
                .args([&source, &path])
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn configure(&self, toml: &str) {
        self.write(".config/ca-tui/config.toml", toml);
    }

    /// Any program, with the sandbox's environment, in its project.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .envs(self.environment.iter().cloned())
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.arg("-C").arg(&self.project).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        self.start(arguments, input).finish()
    }

    /// Leaves a command running, with `input` and then the end of its standard input.
    pub fn start(&self, arguments: &[&str], input: &str) -> Running {
        Running::spawn(self.command(arguments)).given(input)
    }

    /// Runs a command that kills itself at its `point`th fault point. False if it has fewer, and so succeeded.
    pub fn dies_at(&self, point: u32, arguments: &[&str]) -> bool {
        let output = self
            .command(arguments)
            .env("CA_TUI_FAULT", point.to_string())
            .output()
            .unwrap();
        let died = output.status.signal() == Some(9);
        assert!(died || output.status.success(), "{output:?}");
        died
    }

    /// The output of a git command that must succeed, run in the project.
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
        let output = self
            .program(tool("git"))
            .args(identity)
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Commits everything in the project, which becomes a repository if it is not one.
    pub fn commit(&self) -> String {
        self.add_tool("git");
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Work"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// The JSON of a command that must succeed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.json_exiting(0, arguments)
    }

    pub fn json_exiting(&self, code: i32, arguments: &[&str]) -> Value {
        let output = self.run(&[&["--json"], arguments].concat());
        let said =
            String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {said}");
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{arguments:?} printed no JSON: {said}"))
    }

    /// The `code` of a command that must be refused.
    pub fn error(&self, arguments: &[&str]) -> String {
        self.json_exiting(1, arguments)["error"]["code"]
            .as_str()
            .unwrap()
            .into()
    }
}

/// A process that does not outlive its test.
pub struct Running(Option<Child>);

impl Running {
    pub fn spawn(mut command: Command) -> Self {
        Self(Some(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    /// Gives it `input`, and then the end of its standard input.
    pub fn given(mut self, input: &str) -> Self {
        // It may rightly exit without reading.
        let _ = self
            .child()
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes());
        self
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn finish(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap()
    }

    /// What it printed, once it has succeeded.
    pub fn json(self) -> Value {
        let output = self.finish();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no JSON in {output:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// Calls `died_at` with 1, 2, 3… until the command that it runs survives. A release build has no fault points.
pub fn at_each_fault_point(mut died_at: impl FnMut(u32) -> bool) {
    let deaths = (1..).take_while(|&point| died_at(point)).count();
    assert!(
        deaths > 0 || !cfg!(debug_assertions),
        "no fault point was reached"
    );
}

/// Whether a command got as far as the fault that `CA_TUI_FAULT` named.
pub fn met_its_fault(output: &Output) -> bool {
    String::from_utf8_lossy(&output.stderr).contains("a fault was injected")
}

/// One field of each object in a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("{list} is no list"))
        .iter()
        .map(|row| row[field].clone())
        .collect()
}

#[track_caller]
pub fn assert_says(what: impl ToString, words: &str) {
    let what = what.to_string();
    assert!(what.contains(words), "\"{words}\" is not in:\n{what}");
}

/// Where this machine keeps a tool.
pub fn tool(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path)
        .map(|dir| dir.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed"))
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub type Files = std::collections::BTreeMap<PathBuf, Vec<u8>>;

/// Everything below `dir`, except git's own.
pub fn files_in(dir: &Path) -> Files {
    let mut files = Files::new();
    for path in fs::read_dir(dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() && !path.ends_with(".git") {
            files.extend(files_in(&path));
        } else if let Ok(bytes) = fs::read(&path) {
            files.insert(path, bytes);
        }
    }
    files
}

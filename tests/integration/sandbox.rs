//! A scratch home and project, with a PATH that holds only what a test puts there.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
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
        [&project, &bin].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        let variables = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", bin.to_str().unwrap()),
            ("TZ", "UTC"),
            ("LANG", "C.UTF-8"),
            ("USER", "dev"),
        ];
        let environment = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        Self { home, project, environment, _dir: dir }
    }

    /// Puts some of this machine's ordinary tools on the PATH.
    pub fn with_tools(self, names: &[&str]) -> Self {
        for name in names {
            symlink(tool(name), self.home.join("bin").join(name)).unwrap();
        }
        self
    }

    /// `path` is relative to the home folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let mut file = fs::OpenOptions::new().create(true).append(true).open(self.home.join(path)).unwrap();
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
        assert!(Command::new(tool("cp")).args([&source, &path]).status().unwrap().success());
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
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It may rightly exit without reading.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    }

    /// The JSON of a command that must succeed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.json_exiting(0, arguments)
    }

    pub fn json_exiting(&self, code: i32, arguments: &[&str]) -> Value {
        let output = self.run(&[&["--json"], arguments].concat());
        let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{arguments:?}: {said}");
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{arguments:?} printed no JSON: {said}"))
    }

    /// The `code` of a command that must be refused.
    pub fn error(&self, arguments: &[&str]) -> String {
        self.json_exiting(1, arguments)["error"]["code"].as_str().unwrap().into()
    }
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

//! A program that is given our terminal until it ends.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::error::{Code, Error, Result};
use crate::text::phrase;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreground {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub cwd: PathBuf,
}

impl Foreground {
    pub fn words(&self) -> Vec<String> {
        let program = self.program.to_string_lossy().into_owned();
        [program]
            .into_iter()
            .chain(self.arguments.clone())
            .collect()
    }

    pub fn command_line(&self) -> String {
        phrase::command_line(&self.words())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.cwd);
        command
    }

    fn failure(&self, why: String) -> Error {
        let message = format!("{} {why}", self.program.display());
        Error::new(Code::LaunchFailed, message, "Run it yourself to see why.")
    }

    pub fn run(&self) -> Result<()> {
        match self.command().status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(self.failure(format!("ended with {status}"))),
            Err(cause) => Err(self.failure(format!("could not be started: {cause}"))),
        }
    }

    /// Takes this process's place, so that the terminal's signals are its own. It returns only if that fails.
    pub fn take_over(&self) -> Error {
        let cause = self.command().exec();
        self.failure(format!("could not be started: {cause}"))
    }
}

//! Running a program to its end, with a deadline, bounded output, and nothing left behind.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::{ProcessId, stop};
use crate::cancel;
use crate::text;

const KEPT_STDERR_BYTES: usize = 8 << 10;
/// How long output is still read after the exit, in case something that left the group holds the pipe.
const DRAIN: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub enum ChildFailure {
    NotStarted(io::Error),
    TimedOut(Duration),
    TooMuchOutput,
    Cancelled,
    /// What it printed showed that it was not worth finishing.
    Stopped,
}

/// Completes a sentence that starts with the program's name.
impl std::fmt::Display for ChildFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(f, "could not be started: {cause}"),
            Self::TimedOut(limit) => write!(f, "timed out after {} s", limit.as_secs()),
            Self::TooMuchOutput => write!(f, "printed more than the limit"),
            Self::Cancelled => write!(f, "was cancelled"),
            Self::Stopped => write!(f, "was stopped"),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// Its end, cleaned.
    pub stderr: String,
}

impl Finished {
    pub fn text(&self) -> String {
        text::DisplayText::decode(&self.stdout).to_string()
    }

    /// What it said went wrong, on one line.
    pub fn complaint(&self) -> String {
        match text::one_line(&self.stderr) {
            silent if silent.is_empty() => self.status.to_string(),
            said => text::shorten(&said, 600).into_owned(),
        }
    }
}

/// Told what a running program does.
pub trait OutputSink {
    fn started(&mut self, _pid: u32) {}
    /// `Break` ends the program.
    fn printed(&mut self, _line: &[u8]) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
    /// Called several times a second.
    fn waiting(&mut self, _elapsed: Duration) {}
}

impl OutputSink for () {}

enum ChildOutput {
    Line(Vec<u8>),
    Stderr(Vec<u8>),
    Exited,
}

pub struct Limits {
    pub time: Duration,
    pub output_bytes: usize,
    /// Whether quitting ends it. What the person has confirmed sending is seen through instead.
    pub is_cancellable: bool,
}

impl Limits {
    /// For a program that is left to finish.
    pub fn within(time: Duration) -> Self {
        Self {
            time,
            output_bytes: 32 << 20,
            is_cancellable: false,
        }
    }
}

/// A program's standard input.
pub enum ChildInput<'a> {
    Bytes(&'a [u8]),
    /// The program holds any lock on the file for as long as it lives.
    File(File),
}

pub fn run(command: &mut Command, time: Duration) -> Result<Finished, ChildFailure> {
    watch(
        command,
        ChildInput::Bytes(b""),
        &Limits::within(time),
        &mut (),
    )
}

/// The program gets a session of its own, so it cannot prompt on our terminal and its whole group can be ended.
pub fn watch(
    command: &mut Command,
    input: ChildInput<'_>,
    limits: &Limits,
    sink: &mut dyn OutputSink,
) -> Result<Finished, ChildFailure> {
    let (stdin, input) = match input {
        ChildInput::Bytes(bytes) => (Stdio::piped(), bytes.to_vec()),
        ChildInput::File(file) => (file.into(), Vec::new()),
    };
    command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = crate::process::detach::in_new_session(command)
        .spawn()
        .map_err(ChildFailure::NotStarted)?;
    sink.started(child.id());
    let group = Pid::from_child(&child);
    let (sender, news) = mpsc::sync_channel(64);
    if let Some(mut stdin) = child.stdin.take() {
        thread::spawn(move || stdin.write_all(&input));
    }
    if let Some((stdout, stderr)) = child.stdout.take().zip(child.stderr.take()) {
        forward(
            stdout.take(limits.output_bytes as u64 + 1),
            sender.clone(),
            ChildOutput::Line,
        );
        forward(stderr, sender.clone(), ChildOutput::Stderr);
    }

    thread::spawn(move || {
        // It is left unreaped, so that its id cannot be reused before its group has been signalled.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        loop {
            match process::waitid(WaitId::Pid(group), options) {
                Err(rustix::io::Errno::INTR) => {}
                // macOS returns for a child that has only been suspended, too.
                Ok(Some(status)) if status.stopped() || status.continued() => {
                    thread::sleep(Duration::from_millis(200))
                }
                _ => break,
            }
        }
        sender.send(ChildOutput::Exited)
    });
    let end_group = || process::kill_process_group(group, Signal::KILL).unwrap_or_default();

    let is_cancelled = || limits.is_cancellable && cancel::is_requested();
    let start = Instant::now();
    let mut exited_at = None::<Instant>;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let failure = loop {
        match news.recv_timeout(Duration::from_millis(50)) {
            Ok(ChildOutput::Line(line)) => {
                if sink.printed(&line).is_break() {
                    break Some(ChildFailure::Stopped);
                }
                stdout.extend(line);
            }
            Ok(ChildOutput::Stderr(line)) => {
                stderr.extend(line);
                stderr.drain(..stderr.len().saturating_sub(KEPT_STDERR_BYTES));
            }
            Ok(ChildOutput::Exited) => {
                end_group();
                exited_at = Some(Instant::now());
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break None,
        }

        sink.waiting(start.elapsed());
        match exited_at {
            _ if stdout.len() > limits.output_bytes => break Some(ChildFailure::TooMuchOutput),
            Some(at) if at.elapsed() > DRAIN => break None,
            None if is_cancelled() => break Some(ChildFailure::Cancelled),
            None if start.elapsed() > limits.time => {
                break Some(ChildFailure::TimedOut(limits.time));
            }
            _ => {}
        }
    };

    // What it started may have left its group.
    if failure.is_some()
        && let Some(root) = ProcessId::of(child.id())
    {
        stop::kill_tree(root);
    }
    end_group();
    let status = child.wait().map_err(ChildFailure::NotStarted)?;
    let failure = failure
        .or_else(|| (is_cancelled() && !status.success()).then_some(ChildFailure::Cancelled));
    failure.map_or_else(
        || {
            Ok(Finished {
                status,
                stdout,
                stderr: text::DisplayText::decode(&stderr).to_string(),
            })
        },
        Err,
    )
}

fn forward(
    pipe: impl Read + Send + 'static,
    sender: SyncSender<ChildOutput>,
    wrap: fn(Vec<u8>) -> ChildOutput,
) {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        loop {
            let mut line = Vec::new();
            let read = pipe.by_ref().take(4 << 20).read_until(b'\n', &mut line);
            if !matches!(read, Ok(1..)) || sender.send(wrap(line)).is_err() {
                return;
            }
        }
    });
}

/// Looks on the PATH, but not in its relative entries: the working directory may be a stranger's repository.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let is_runnable = |path: &PathBuf| {
        path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
    };
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(|path| path.is_absolute() && is_runnable(path));
    }
    search_path()
        .iter()
        .map(|dir| dir.join(name))
        .find(is_runnable)
}

/// The absolute entries of the PATH.
pub fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .filter(|dir| dir.is_absolute())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{ProcessId, stop};

    fn shell(script: &str, time: Duration) -> Result<Finished, ChildFailure> {
        watch(
            Command::new("sh").args(["-c", script]),
            ChildInput::Bytes(b"in\n"),
            &Limits {
                output_bytes: 1 << 16,
                ..Limits::within(time)
            },
            &mut (),
        )
    }

    #[test]
    fn what_a_program_leaves_running_is_ended() {
        let finished = shell("cat >&2; sleep 600 & echo $!", Duration::MAX).unwrap();
        let left = finished.text().trim().parse().unwrap();
        assert_eq!(finished.complaint(), "in");
        assert!(stop::wait_until(Duration::from_secs(20), || ProcessId::of(
            left
        )
        .is_none_or(|id| !id.is_alive())));
    }

    #[test]
    fn endless_programs_are_cut_off() {
        assert!(matches!(
            shell("yes", Duration::MAX),
            Err(ChildFailure::TooMuchOutput)
        ));
        assert!(matches!(
            shell("sleep 600", Duration::ZERO),
            Err(ChildFailure::TimedOut(_))
        ));
    }
}

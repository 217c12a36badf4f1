//! The real cockpit in a pseudo-terminal, seen through a terminal emulator.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::ops::{Deref, DerefMut};
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use rustix::event::{PollFd, PollFlags, Timespec};

use crate::sandbox::{BINARY, PATIENCE, Sandbox, tool, wait_until};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const CTRL_C: &str = "\x03";
pub const CTRL_G: &str = "\x07";
pub const CTRL_S: &str = "\x13";
pub const CTRL_Z: &str = "\x1a";
/// A dialog that has only just opened ignores keys for a little less than this.
const SECOND_THOUGHT: Duration = Duration::from_millis(250);

/// The emulator, and every byte that it has been sent.
type Terminal = Mutex<(vt100::Parser, Vec<u8>)>;

pub struct Cockpit {
    pub child: Program,
    pub terminal: Arc<Terminal>,
    line: Arc<File>,
}

impl Cockpit {
    pub fn open(sandbox: &Sandbox) -> Self {
        Self::open_with(sandbox, &[], (120, 40))
    }

    pub fn open_with(sandbox: &Sandbox, arguments: &[&str], size: (u16, u16)) -> Self {
        let mut command = CommandBuilder::new(BINARY);
        command.args([&["-C", sandbox.project.to_str().unwrap()], arguments].concat());
        Self::spawn(sandbox, command, size)
    }

    /// Gives the terminal to a shell script, in which `"$@"` is the cockpit.
    pub fn in_shell(sandbox: &Sandbox, script: &str) -> Self {
        let mut command = CommandBuilder::new(tool("sh"));
        command.args([
            "-c",
            script,
            "sh",
            BINARY,
            "-C",
            sandbox.project.to_str().unwrap(),
        ]);
        Self::spawn(sandbox, command, (120, 40))
    }

    /// What a cockpit that is opened and then quit leaves on the terminal.
    pub fn parting_words(sandbox: &Sandbox) -> String {
        let mut cockpit = Self::in_shell(sandbox, r#""$@"; echo ENDED; read line"#);
        cockpit.expect("1 Inbox").press("q").expect("ENDED");
        cockpit.screen().replace("ENDED", "")
    }

    fn spawn(sandbox: &Sandbox, mut command: CommandBuilder, (cols, rows): (u16, u16)) -> Self {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        command.env_clear();
        sandbox
            .environment
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.cwd(&sandbox.project);
        let child = Program(pair.slave.spawn_command(command).unwrap());
        let [rows, cols] = [rows, cols].map(|size| NonZeroU16::new(size).unwrap());
        let terminal = Arc::new(Mutex::new((vt100::Parser::new(rows, cols, 0), Vec::new())));
        let line = Arc::new(line_of(&*pair.master));
        let (output, shared) = (Arc::downgrade(&line), terminal.clone());
        std::thread::spawn(move || emulate(&output, &shared));
        Self {
            child,
            terminal,
            line,
        }
    }

    pub fn screen(&self) -> String {
        let terminal = self.terminal.lock().unwrap();
        terminal
            .0
            .screen()
            .rows(0, u16::MAX)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Everything that was written to the terminal, with its escape sequences.
    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.terminal.lock().unwrap().1).into_owned()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        (&*self.line).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// For a key that a dialog which is already on the screen must take exactly once.
    pub fn press_deliberately(&mut self, keys: &str) -> &mut Self {
        std::thread::sleep(SECOND_THOUGHT);
        self.press(keys)
    }

    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.until(&format!("\"{text}\""), "", |screen| screen.contains(text))
    }

    pub fn expect_gone(&mut self, text: &str) -> &mut Self {
        self.until(&format!("\"{text}\" to go"), "", |screen| {
            !screen.contains(text)
        })
    }

    /// Waits for a confirmation that says `text`, and accepts it.
    pub fn confirm(&mut self, text: &str) -> &mut Self {
        self.expect(text)
            .expect("enter confirm")
            .press_deliberately(ENTER)
            .expect_gone("enter confirm")
    }

    /// Repeats `keys` at a person's pace until the screen satisfies `condition`.
    pub fn until(&mut self, what: &str, keys: &str, condition: impl Fn(&str) -> bool) -> &mut Self {
        let (start, mut presses) = (Instant::now(), 0);
        while !condition(&self.screen()) {
            assert!(
                start.elapsed() < PATIENCE,
                "gave up waiting for {what}:\n{}",
                self.screen()
            );
            if start.elapsed() > SECOND_THOUGHT + Duration::from_secs(2 * presses) {
                self.press(keys);
                presses += 1;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }

    /// Closes the terminal, as closing its window does.
    pub fn hang_up(self) -> Program {
        self.child
    }
}

/// The library's own writer types a newline when it is dropped, which a hang-up does not.
#[expect(
    unsafe_code,
    reason = "the library lends its descriptor only as a number"
)]
fn line_of(master: &dyn MasterPty) -> File {
    // SAFETY: `master` keeps the descriptor open for as long as it is borrowed here.
    unsafe { BorrowedFd::borrow_raw(master.as_raw_fd().unwrap()) }
        .try_clone_to_owned()
        .unwrap()
        .into()
}

/// Lets go of the line between reads, so that it closes when the cockpit's owner drops it.
fn emulate(line: &Weak<File>, terminal: &Terminal) {
    let (mut bytes, moment) = (
        [0; 8192],
        Timespec {
            tv_sec: 0,
            tv_nsec: 50_000_000,
        },
    );
    while let Some(line) = line.upgrade() {
        if rustix::event::poll(&mut [PollFd::new(&*line, PollFlags::IN)], Some(&moment)) == Ok(1) {
            let Ok(count @ 1..) = (&*line).read(&mut bytes) else {
                return;
            };
            let (emulator, received) = &mut *terminal.lock().unwrap();
            emulator.process(&bytes[..count]);
            received.extend(&bytes[..count]);
        }
    }
}

/// What runs in the terminal. It is ended when dropped.
pub struct Program(Box<dyn Child + Send + Sync>);

impl Program {
    pub fn expect_exit(&mut self) {
        wait_until("it has exited", || self.try_wait().unwrap().is_some());
    }
}

impl Deref for Program {
    type Target = dyn Child + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl DerefMut for Program {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.0
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Ok(None) = self.try_wait() {
            let _ = self.kill();
            let _ = self.wait();
        }
    }
}

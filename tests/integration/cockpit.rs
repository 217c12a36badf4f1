//! The real cockpit in a pseudo-terminal, seen through a terminal emulator.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::sandbox::{BINARY, PATIENCE, Sandbox};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const CTRL_S: &str = "\x13";

pub struct Cockpit {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    /// The emulator, and every byte that it has been sent.
    pub terminal: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    keyboard: Box<dyn Write + Send>,
}

impl Cockpit {
    pub fn open(sandbox: &Sandbox) -> Self {
        Self::open_with(sandbox, &[], (120, 40))
    }

    pub fn open_with(sandbox: &Sandbox, arguments: &[&str], (cols, rows): (u16, u16)) -> Self {
        let pair =
            portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.env_clear();
        sandbox.environment.iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.cwd(&sandbox.project);
        command.args([&["-C", sandbox.project.to_str().unwrap()], arguments].concat());
        let child = pair.slave.spawn_command(command).unwrap();
        let [rows, cols] = [rows, cols].map(|size| NonZeroU16::new(size).unwrap());
        let terminal = Arc::new(Mutex::new((vt100::Parser::new(rows, cols, 0), Vec::new())));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), terminal.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                let (emulator, received) = &mut *shared.lock().unwrap();
                emulator.process(&bytes[..count]);
                received.extend(&bytes[..count]);
            }
        });
        Self { child, keyboard: pair.master.take_writer().unwrap(), master: pair.master, terminal }
    }

    pub fn screen(&self) -> String {
        let terminal = self.terminal.lock().unwrap();
        terminal.0.screen().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.until(&format!("\"{text}\""), "", |screen| screen.contains(text))
    }

    pub fn expect_gone(&mut self, text: &str) -> &mut Self {
        self.until(&format!("\"{text}\" to go"), "", |screen| !screen.contains(text))
    }

    /// Waits for a confirmation that says `text`, and accepts it. It ignores keys at first, so Enter is repeated.
    pub fn confirm(&mut self, text: &str) -> &mut Self {
        self.expect(text)
            .expect("enter confirm")
            .until("the confirmation to close", ENTER, |screen| !screen.contains("enter confirm"))
    }

    /// Repeats `keys` at a person's pace until the screen satisfies `condition`.
    pub fn until(&mut self, what: &str, keys: &str, condition: impl Fn(&str) -> bool) -> &mut Self {
        let (start, mut presses) = (Instant::now(), 0);
        while !condition(&self.screen()) {
            assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}:\n{}", self.screen());
            if start.elapsed() > Duration::from_millis(250 + 2_000 * presses) {
                self.press(keys);
                presses += 1;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }
}

impl Drop for Cockpit {
    fn drop(&mut self) {
        // It has usually quit already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

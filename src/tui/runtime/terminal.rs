//! Taking the terminal, and always giving it back.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use crate::error::{Code, Error, Result};

/// Clicks and the wheel only. crossterm's own command also asks for every movement, which would wake us for nothing.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";

/// A static, because the panic hook has to reach it from any thread.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Its own `drop` prints, which panics once the terminal has hung up; `give_back` does the same work quietly.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    mouse: bool,
}

impl Screen {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // Held to the end, so that the loop cannot draw over a worker's report.
            let _stdout = io::stdout().lock();
            give_back();
            report_panic(panic);
            // A cockpit that has lost a worker would go on showing a screen that no longer changes.
            std::process::exit(101);
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let screen = Self {
            terminal: ManuallyDrop::new(Terminal::new(backend)?),
            mouse,
        };
        screen.enter()?;
        Ok(screen)
    }

    fn enter(&self) -> io::Result<()> {
        IS_TAKEN.store(true, Ordering::SeqCst);
        terminal::enable_raw_mode()?;
        let mut stdout = io::stdout();
        write!(
            stdout,
            "{SAVE_TITLE}{}",
            if self.mouse { MOUSE_ON } else { "" }
        )?;
        execute!(stdout, EnterAlternateScreen, EnableBracketedPaste)
    }

    /// Lends the terminal, as it was before we took it, to an editor or the shell.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let outcome = borrower();
        self.enter()?;
        self.forget()?;
        Ok(outcome)
    }

    /// Makes the next frame a whole one.
    pub fn forget(&mut self) -> io::Result<()> {
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        let drawn = self.terminal.draw(|frame| {
            if let Some(cursor) = paint(frame.buffer_mut()) {
                frame.set_cursor_position(cursor);
            }
        });
        drawn.map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

/// Gives what was piped in, and puts the terminal in its place, where the keyboard and an editor expect it.
pub fn take_standard_input() -> Result<File> {
    if io::stdin().is_terminal() {
        let hint = "Pipe a log in, as in `my-server | ca-tui watch -`, or name a file.";
        return Err(Error::new(Code::Usage, "nothing is piped to `-`", hint));
    }
    let swap = || -> io::Result<File> {
        let piped = io::stdin().as_fd().try_clone_to_owned()?;
        let terminal = File::options().read(true).write(true).open("/dev/tty")?;
        rustix::stdio::dup2_stdin(terminal)?;
        Ok(piped.into())
    };
    swap().map_err(|cause| {
        let message = format!("the cockpit needs a terminal for its keys: {cause}");
        Error::new(Code::NotNow, message, "Run it in one.")
    })
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // Each step is tried whatever became of the last: the terminal may be gone.
        let mut stdout = io::stdout();
        let _ = write!(stdout, "{MOUSE_OFF}{RESTORE_TITLE}");
        let _ = execute!(
            stdout,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

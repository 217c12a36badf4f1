//! Reading the keyboard on a thread of its own.
//!
//! crossterm can spin for ever on a terminal that has hung up, so nothing, least of all our exit, waits on it then.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossterm::event::{self, Event as TerminalEvent, KeyCode, KeyModifiers};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{self, Signal};
use tokio::sync::mpsc::Sender;

use crate::process::stop;
use crate::tui::input::Input;
use crate::tui::message::AppMessage;
use crate::tui::message::Message;

/// Keys closer together than this were not typed one by one.
const BURST_GAP: Duration = Duration::from_millis(1);
const SHORTEST_PASTE: usize = 6;

pub struct Keyboard {
    is_stopping: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Keyboard {
    pub fn start(events: Sender<Message>) -> Self {
        let is_stopping = Arc::new(AtomicBool::new(false));
        let should_stop = is_stopping.clone();
        let thread = thread::spawn(move || {
            while !should_stop.load(Ordering::SeqCst) {
                let batch =
                    read_burst().map_or_else(|_| vec![Message::App(AppMessage::Hangup)], translate);
                if batch
                    .into_iter()
                    .any(|event| events.blocking_send(event).is_err())
                {
                    return;
                }
            }
        });
        Self {
            is_stopping,
            thread,
        }
    }

    /// Stops reading, or else we would steal keys from the next program. `meanwhile` must drain our events.
    pub fn stop(self, mut meanwhile: impl FnMut()) {
        self.is_stopping.store(true, Ordering::SeqCst);
        stop::wait_until(Duration::from_secs(1), || {
            // A resize is the one thing besides a key that wakes crossterm's blocking read.
            let _ = process::kill_process(process::getpid(), Signal::WINCH);
            meanwhile();
            self.thread.is_finished()
        });
    }
}

/// Reports a hang-up even when no SIGHUP comes, as when the terminal is not our controlling one.
pub fn watch_for_hangup(events: Sender<Message>) {
    thread::spawn(move || {
        let stdout = std::io::stdout();
        let mut terminal = [PollFd::new(&stdout, PollFlags::empty())];
        while rustix::event::poll(&mut terminal, None) == Err(rustix::io::Errno::INTR) {}
        // Some systems cannot poll a terminal, and say so in the same way.
        if terminal[0].revents().contains(PollFlags::HUP) {
            let _ = events.blocking_send(Message::App(AppMessage::Hangup));
        }
    });
}

fn read_burst() -> std::io::Result<Vec<TerminalEvent>> {
    let mut burst = vec![event::read()?];
    while burst.last().and_then(as_text).is_some() && burst.len() < 1 << 16 && is_followed()? {
        burst.push(event::read()?);
    }
    Ok(burst)
}

/// Asks twice: crossterm ignores the keys that it has already read if we lose the processor until its time is up.
fn is_followed() -> std::io::Result<bool> {
    Ok(event::poll(BURST_GAP / 2)? || event::poll(BURST_GAP / 2)?)
}

fn as_text(input: &TerminalEvent) -> Option<char> {
    let key = input.as_key_press_event()?;
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Enter, KeyModifiers::NONE) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
            Some('\n')
        }
        (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
        (KeyCode::Char(c), KeyModifiers::NONE) => Some(c),
        _ => None,
    }
}

/// Some links strip the marks around a paste. Several lines arriving at once are one all the same, not commands.
fn translate(burst: Vec<TerminalEvent>) -> Vec<Message> {
    let text: String = burst.iter().map_while(as_text).collect();
    let length = text.chars().count();
    let is_paste = length >= SHORTEST_PASTE && text.trim().contains('\n');
    let keys = burst
        .into_iter()
        .skip(if is_paste { length } else { 0 })
        .map(|input| match input {
            TerminalEvent::Key(key) => Message::Input(Input::Key(key)),
            TerminalEvent::Mouse(mouse) => Message::Input(Input::Mouse(mouse)),
            TerminalEvent::Paste(text) => Message::Input(Input::Paste(text)),
            TerminalEvent::Resize(..) | TerminalEvent::FocusGained | TerminalEvent::FocusLost => {
                Message::App(AppMessage::Redraw)
            }
        });
    is_paste
        .then_some(Message::Input(Input::Paste(text)))
        .into_iter()
        .chain(keys)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst(text: &str) -> Vec<Message> {
        translate(
            text.chars()
                .map(|c| {
                    TerminalEvent::Key(
                        if c == '\n' {
                            KeyCode::Enter
                        } else {
                            KeyCode::Char(c)
                        }
                        .into(),
                    )
                })
                .collect(),
        )
    }

    #[test]
    fn lines_that_arrive_at_once_are_a_paste_and_a_command_is_not() {
        assert!(
            matches!(&burst("first\naccept\nq\n")[..], [Message::Input(Input::Paste(text))] if text == "first\naccept\nq\n")
        );
        assert_eq!(
            burst("/needle\n")
                .iter()
                .filter(|event| matches!(event, Message::Input(Input::Key(_))))
                .count(),
            8
        );
    }
}

//! A thread that sends the end of each log on the screen whenever it changes.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::file::Stamp;
use crate::file::pages::Pages;
use crate::file::watch::{POLL, Waker, Watcher};
use crate::run::LogSource;
use crate::tui::message::Message;

use crate::tui::log_pages::{LogLines, LogNews, LogOwner, Window};

/// Enough to fill a tall pane after the bookkeeping lines are left out.
const TAIL_LINES: usize = 160;
/// In a file that dimensions share, a quiet one's last lines are looked for this far back.
const TAIL_REACH: usize = 5_000;
const FRAME: Duration = Duration::from_millis(16);

pub struct Follower {
    wanted: Sender<(LogOwner, Vec<LogSource>)>,
    waker: Waker,
}

impl Follower {
    /// It stops when `send` returns false.
    pub fn start(watcher: Watcher, send: impl Fn(Message) -> bool + Send + 'static) -> Self {
        let (wanted, requests) = mpsc::channel();
        let waker = watcher.waker();
        thread::spawn(move || follow(watcher, &requests, send));
        Self { wanted, waker }
    }

    pub fn follow(&self, owner: LogOwner, sources: Vec<LogSource>) {
        // This fails only once the thread has seen the cockpit quit.
        let _ = self.wanted.send((owner, sources));
        self.waker.wake();
    }
}

struct FollowedLog {
    owner: LogOwner,
    source: LogSource,
    /// The file as it was when its end was last sent.
    sent: Option<Stamp>,
    is_new: bool,
}

fn follow(
    mut watcher: Watcher,
    requests: &Receiver<(LogOwner, Vec<LogSource>)>,
    send: impl Fn(Message) -> bool,
) {
    let mut logs: Vec<FollowedLog> = Vec::new();
    let mut pace = Pace::default();
    let mut was_woken = false;
    loop {
        for (owner, sources) in requests.try_iter() {
            logs.retain(|log| log.owner != owner);
            logs.extend(sources.into_iter().map(|source| FollowedLog {
                owner,
                source,
                sent: None,
                is_new: true,
            }));
        }
        let mut has_sent = false;
        for log in &mut logs {
            let stamp = Stamp::of(&log.source.path);
            if log.is_new || stamp != log.sent {
                (log.is_new, log.sent, has_sent) = (false, stamp, true);
                let news = LogNews {
                    source: log.source.clone(),
                    lines: LogLines::Tail(tail(&log.source)),
                };
                if !send(Message::Log(log.owner, news)) {
                    return;
                }
            }
        }
        if has_sent || was_woken {
            watcher.watch(logs.iter().map(|log| log.source.path.clone()));
        }
        if has_sent {
            pace.keep();
        }
        was_woken = watcher.wait(if logs.is_empty() { Duration::MAX } else { POLL });
    }
}

fn tail(source: &LogSource) -> Window {
    let Ok(Some(mut pages)) = Pages::open(&source.path) else {
        return Window::default();
    };
    let recent = pages.before(u64::MAX).take(TAIL_REACH);
    let mut lines: Vec<_> = recent
        .filter(|line| source.includes(&line.text))
        .take(TAIL_LINES)
        .collect();
    lines.reverse();
    Window {
        lines,
        len: pages.len(),
    }
}

/// When the last few sends were. A line or two is shown at once; only sustained output is held to the frame rate.
#[derive(Default)]
struct Pace([Option<Instant>; 3]);

impl Pace {
    fn keep(&mut self) {
        let oldest = self.0[0].replace(Instant::now());
        self.0.rotate_left(1);
        if oldest.is_some_and(|oldest| oldest.elapsed() < FRAME * 4) {
            thread::sleep(FRAME);
        }
    }
}

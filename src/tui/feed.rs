//! Reading logs for the panes: their ends as they grow, and any other part on request.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::event::Event;
use super::widgets::lines::Needle;
use crate::review::LogSource;
use crate::system::file::Stamp;
use crate::system::page::{Line, Pages};
use crate::system::watch::{Doorbell, POLL, Ringer};

/// Enough to fill a tall pane after the bookkeeping lines are left out.
const TAIL_LINES: usize = 160;
pub const PAGE_LINES: usize = 500;
/// In a file that dimensions share, a quiet one's last lines are looked for this far back.
const TAIL_REACH: usize = 5_000;
const FRAME: Duration = Duration::from_millis(16);

/// Consecutive lines of one log.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub lines: Vec<Line>,
    /// The length of the file when they were read.
    pub len: u64,
}

#[derive(Clone, Debug)]
pub enum Seek {
    Start,
    /// The lines on both sides of the one that starts here.
    Around(u64),
    Match {
        needle: Needle,
        from: u64,
        backwards: bool,
    },
}

pub struct Fetched {
    pub seek: Seek,
    /// `None` if there was no match.
    pub found: Option<(u64, Window)>,
}

pub fn fetch(source: &LogSource, seek: Seek) -> Fetched {
    let read = || {
        let mut pages = Pages::open(&source.path).ok()??;
        let is_ours = |line: &Line| source.includes(&line.text);
        let centre = match &seek {
            Seek::Start => 0,
            Seek::Around(start) => *start,
            Seek::Match { needle, from, backwards } => {
                let is_match = |line: &Line| needle.is_in(&line.text) && is_ours(line);
                if *backwards {
                    pages.before(*from).find(is_match)?.start
                } else {
                    pages.after(*from).skip(1).find(is_match)?.start
                }
            }
        };
        let mut lines: Vec<_> = pages.before(centre).filter(is_ours).take(PAGE_LINES).collect();
        lines.reverse();
        lines.extend(pages.after(centre).filter(is_ours).take(PAGE_LINES));
        Some((centre, Window { lines, len: pages.len() }))
    };
    Fetched { found: read(), seek }
}

fn tail(source: &LogSource) -> Window {
    let Ok(Some(mut pages)) = Pages::open(&source.path) else { return Window::default() };
    let recent = pages.before(u64::MAX).take(TAIL_REACH);
    let mut lines: Vec<_> = recent.filter(|line| source.includes(&line.text)).take(TAIL_LINES).collect();
    lines.reverse();
    Window { lines, len: pages.len() }
}

/// A thread that sends the end of each followed log whenever it changes.
pub struct Follower {
    wanted: Arc<Mutex<Option<Vec<LogSource>>>>,
    ringer: Ringer,
}

impl Follower {
    /// It stops when `send` returns false.
    pub fn start(mut doorbell: Doorbell, send: impl Fn(Event) -> bool + Send + 'static) -> Self {
        let follower = Self { wanted: Arc::default(), ringer: doorbell.ringer() };
        let wanted = follower.wanted.clone();
        thread::spawn(move || {
            let mut sent: HashMap<LogSource, Option<Option<Stamp>>> = HashMap::new();
            let mut last_sends = [None::<Instant>; 3];
            loop {
                if let Some(sources) = wanted.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    sent = sources.into_iter().map(|source| (source, None)).collect();
                }
                let mut has_sent = false;
                for (source, last) in &mut sent {
                    let stamp = Stamp::of(&source.path);
                    if last.replace(stamp) != Some(stamp) {
                        has_sent = true;
                        if !send(Event::Tail(source.clone(), tail(source))) {
                            return;
                        }
                    }
                }
                doorbell.watch(sent.keys().filter_map(|source| source.path.parent().map(Path::to_owned)));
                // A line or two is shown at once; only sustained output is held to the frame rate.
                if has_sent {
                    last_sends.rotate_left(1);
                    if last_sends[2]
                        .replace(Instant::now())
                        .is_some_and(|oldest| oldest.elapsed() < FRAME * 4)
                    {
                        thread::sleep(FRAME);
                    }
                }
                doorbell.wait(POLL);
            }
        });
        follower
    }

    pub fn follow(&self, sources: Vec<LogSource>) {
        *self.wanted.lock().unwrap_or_else(PoisonError::into_inner) = Some(sources);
        self.ringer.ring();
    }
}

//! A thread that sends the end of each log on the screen whenever it changes.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::file::Stamp;
use crate::file::pages::Pages;
use crate::file::watch::{POLL, Waker, Watcher};
use crate::run::{Bookmark, LogSource};
use crate::tui::log_pages::{LogLines, LogNews, LogOwner, Window};
use crate::tui::message::Message;

/// Enough to fill a tall pane after the bookkeeping lines are left out.
const TAIL_LINES: usize = 160;
/// A filter or a quiet lane may want lines from anywhere. So many are looked through between two sends.
const LINES_PER_STEP: usize = 10_000;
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
    end: End,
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
            let mut old: Vec<_> = logs.extract_if(.., |log| log.owner == owner).collect();
            for source in sources {
                let known = old.extract_if(.., |log| log.source == source).next();
                logs.push(FollowedLog {
                    owner,
                    source,
                    sent: None,
                    is_new: true,
                    end: known.map(|log| log.end).unwrap_or_default(),
                });
            }
        }
        let mut has_sent = false;
        for log in &mut logs {
            let stamp = Stamp::of(&log.source.path);
            if log.is_new || stamp != log.sent || log.end.window.is_searching {
                (log.is_new, log.sent, has_sent) = (false, stamp, true);
                log.end = std::mem::take(&mut log.end).advanced(&log.source, stamp);
                let news = LogNews {
                    source: log.source.clone(),
                    lines: LogLines::Tail(log.end.window.clone()),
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
        was_woken = watcher.wait(if logs.is_empty() {
            Duration::MAX
        } else if logs.iter().any(|log| log.end.window.is_searching) {
            Duration::ZERO
        } else {
            POLL
        });
    }
}

/// The last lines that a source includes. Few may be, so no part of the file is looked through twice.
#[derive(Default)]
struct End {
    window: Window,
    bookmark: Option<Bookmark>,
}

impl End {
    fn advanced(self, source: &LogSource, stamp: Option<Stamp>) -> Self {
        let (Ok(Some(mut pages)), Some(stamp)) = (Pages::open(&source.path), stamp) else {
            return Self::default();
        };
        let known = self
            .bookmark
            .filter(|bookmark| bookmark.holds(&mut pages, stamp))
            .map(|bookmark| bookmark.end());
        let last = pages.before(u64::MAX).find(|line| !line.unfinished);

        // The last comes first, until they are all found.
        let mut lines = Vec::new();
        let mut from = pages.len();
        if let Some(known) = known {
            let added = pages.before(from).take_while(|line| line.start >= known);
            let earlier = self.window.lines.into_iter().rev();
            lines.extend(
                added
                    .filter(|line| source.includes(line))
                    .chain(earlier.filter(|line| line.end <= known))
                    .take(TAIL_LINES),
            );
            from = self.window.from;
        }
        let mut earlier = pages.before(from);
        for _ in 0..LINES_PER_STEP {
            if lines.len() == TAIL_LINES {
                break;
            }
            let Some(line) = earlier.next() else {
                from = 0;
                break;
            };
            from = line.start;
            if source.includes(&line) {
                lines.push(line);
            }
        }
        drop(earlier);

        lines.reverse();
        let is_full = lines.len() == TAIL_LINES;
        Self {
            window: Window {
                from: if is_full { lines[0].start } else { from },
                is_searching: !is_full && from > 0,
                lines,
                len: pages.len(),
            },
            bookmark: last.map(|line| Bookmark::new(line, stamp)),
        }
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;
    use crate::run::record::{Filter, OrdinaryLog};
    use crate::testing::seeded;

    fn filtered(file: &tempfile::NamedTempFile, filter: &str) -> LogSource {
        LogSource {
            filter: Filter::parse(filter).unwrap().into(),
            ..LogSource::new(file.path().into(), &OrdinaryLog)
        }
    }

    fn step(end: &mut End, source: &LogSource) -> Vec<String> {
        *end = std::mem::take(end).advanced(source, Stamp::of(&source.path));
        let lines = end.window.lines.iter();
        lines.map(|line| line.text.clone()).collect()
    }

    #[test]
    fn a_rare_line_is_found_in_steps_kept_as_the_log_grows_and_gone_with_its_file() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write!(file, "rare 1\n{}", "usual\n".repeat(LINES_PER_STEP + 5)).unwrap();
        let (source, mut end) = (filtered(&file, "rare"), End::default());
        assert!(step(&mut end, &source).is_empty() && end.window.is_searching);
        assert_eq!(step(&mut end, &source), ["rare 1"]);

        write!(file, "rare 2\n{}", "usual\n".repeat(LINES_PER_STEP * 2)).unwrap();
        assert_eq!(step(&mut end, &source), ["rare 1", "rare 2"]);
        assert!(!end.window.is_searching);

        fs::write(&file, "rare 3\n").unwrap();
        assert_eq!(step(&mut end, &source), ["rare 3"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn however_it_is_written_the_end_is_the_last_lines_that_pass(
            writes in prop::collection::vec("(a\n|b\n|a|b){0,300}", 1..6),
        ) {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            let (source, mut end) = (filtered(&file, "a -bb"), End::default());
            let mut text = String::new();
            for write in writes {
                file.write_all(write.as_bytes()).unwrap();
                text += &write;
                let passing: Vec<_> = text.lines().filter(|line| line.contains('a') && !line.contains("bb")).collect();
                prop_assert_eq!(step(&mut end, &source), &passing[passing.len().saturating_sub(TAIL_LINES)..]);
            }
        }
    }
}

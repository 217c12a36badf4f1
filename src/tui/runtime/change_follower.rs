//! A thread that sends a checkout's changes whenever they differ, for as long as they are on the screen.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::changes::{self, ChangeReader, ChangeSet};
use crate::core::Context;
use crate::error::Result;
use crate::file::Stamp;
use crate::file::watch::{POLL, Waker, Watcher};
use crate::report::marks;
use crate::tui::message::Message;
use crate::tui::tabs::changes::message::{ChangesMessage, Followed};
use crate::workflow::change_review::{ReviewFolder, ReviewedChange, Subject};

/// Between two pictures of a large change that is still being read.
const STEP: Duration = Duration::from_millis(60);
const SETTLE: Duration = Duration::from_millis(12);
const LONGEST_REST: Duration = Duration::from_secs(30);
/// Looking runs git, so it rests this many times as long as it took, unless something rings.
const REST_FACTOR: u32 = 400;

pub struct ChangeFollower {
    wanted: Sender<Option<Followed>>,
    waker: Waker,
}

impl ChangeFollower {
    /// It stops when `send` returns false, or when this is dropped.
    pub fn start(cx: Arc<Context>, send: impl Fn(Message) -> bool + Send + 'static) -> Self {
        let (wanted, requests) = mpsc::channel();
        let watcher = Watcher::new(cx.config.ui.file_events);
        let waker = watcher.waker();
        thread::spawn(move || {
            Following {
                cx,
                watcher,
                requests,
                send,
            }
            .run()
        });
        Self { wanted, waker }
    }

    /// Asking for the same again has it looked at now.
    pub fn follow(&self, followed: Option<Followed>) {
        // This fails only once the thread has seen the cockpit quit.
        let _ = self.wanted.send(followed);
        self.waker.wake();
    }
}

struct Following<S> {
    cx: Arc<Context>,
    watcher: Watcher,
    requests: Receiver<Option<Followed>>,
    send: S,
}

struct Checkout {
    followed: Followed,
    reader: Result<ChangeReader>,
    sent: Option<Result<ChangeSet>>,
    folders: Option<Vec<PathBuf>>,
    /// The stamps of the review's record and of the marks, for as long as the review that was sent holds.
    review_as_of: Option<[Option<Stamp>; 2]>,
}

impl<S: Fn(Message) -> bool> Following<S> {
    /// What has been read of a checkout is kept while its tab is hidden.
    fn run(mut self) -> Option<()> {
        let mut kept: Option<Checkout> = None;
        loop {
            let mut wanted = self.requests.recv().ok()?;
            while let Some(followed) = wanted {
                let known = kept.filter(|known| known.followed == followed && known.reader.is_ok());
                let mut checkout = known.unwrap_or_else(|| Checkout {
                    reader: ChangeReader::new(&followed.dir, followed.since.clone()),
                    followed,
                    sent: None,
                    folders: None,
                    review_as_of: None,
                });
                checkout.sent = None;
                wanted = self.follow(&mut checkout)?;
                kept = Some(checkout);
            }
            self.watcher.watch([]);
        }
    }

    /// Returns the next request.
    fn follow(&mut self, checkout: &mut Checkout) -> Option<Option<Followed>> {
        loop {
            let start = Instant::now();
            let looked = checkout
                .reader
                .as_mut()
                .map_err(|error| error.clone())
                .and_then(ChangeReader::look);
            let cost = start.elapsed();
            let mut step = if checkout.sent.is_none() {
                Duration::ZERO
            } else {
                STEP
            };
            loop {
                let mut reader = checkout.reader.as_mut().ok().filter(|_| looked.is_ok());
                let changes = reader.as_mut().map(|reader| {
                    reader.read_for(step);
                    reader.changes(&self.cx)
                });
                let has_unread = reader.is_some_and(|reader| reader.has_unread());
                self.publish(
                    checkout,
                    looked.clone().map(|()| changes.unwrap_or_default()),
                )?;
                if let Some(request) = self.requests.try_iter().last() {
                    return Some(request);
                } else if !has_unread {
                    break;
                }
                step = STEP;
            }
            self.publish_review(checkout)?;
            self.rest(checkout, cost);
            if let Some(request) = self.requests.try_iter().last() {
                return Some(request);
            }
        }
    }

    fn publish(&self, checkout: &mut Checkout, changes: Result<ChangeSet>) -> Option<()> {
        if checkout.sent.as_ref() == Some(&changes) {
            return Some(());
        }
        checkout.sent = Some(changes.clone());
        // Its findings are followed to the lines of the moment.
        checkout.review_as_of = None;
        let news = ChangesMessage::Changes(checkout.followed.clone(), Box::new(changes));
        (self.send)(Message::Changes(news)).then_some(())
    }

    fn publish_review(&self, checkout: &mut Checkout) -> Option<()> {
        let Some(folder) = self.review_folder(checkout) else {
            return Some(());
        };
        let stamps = [folder.state_path(), marks::path(&self.cx, &folder.checkout)]
            .map(|path| Stamp::of(&path));
        if checkout.review_as_of == Some(stamps) {
            return Some(());
        }
        let review = ReviewedChange::load(&self.cx, &folder).transpose();
        // Its process can end without changing any file.
        let is_live = matches!(&review, Some(Ok(review)) if review.live.is_some());
        checkout.review_as_of = (!is_live).then_some(stamps);
        let news = ChangesMessage::Review(
            checkout.followed.clone(),
            review.map(|review| review.map(Arc::new)),
        );
        (self.send)(Message::Changes(news)).then_some(())
    }

    fn review_folder(&self, checkout: &Checkout) -> Option<ReviewFolder> {
        let top = changes::top(&checkout.followed.dir).ok()?;
        let subject = Subject::Checkout(checkout.followed.since.clone());
        Some(ReviewFolder::of(&self.cx, top, &subject))
    }

    fn rest(&mut self, checkout: &mut Checkout, cost: Duration) {
        if let (Some(review), Ok(reader)) = (self.review_folder(checkout), &checkout.reader) {
            let folders = checkout
                .folders
                .get_or_insert_with(|| reader.tracked_folders());
            self.watcher.watch(
                folders
                    .iter()
                    .cloned()
                    .chain(reader.watched_files(&self.cx))
                    .chain([marks::path(&self.cx, &review.checkout), review.dir]),
            );
        }
        let is_watched = self.cx.config.ui.file_events && self.watcher.failure().is_none();
        let rest = cost
            * if is_watched {
                REST_FACTOR
            } else {
                REST_FACTOR / 20
            };
        if self.watcher.wait(rest.clamp(POLL, LONGEST_REST)) {
            thread::sleep(SETTLE.max(cost));
        }
    }
}

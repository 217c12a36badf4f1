//! One thread for the cockpit's own writes, so that they land in the order in which they were asked for.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::core::Context;
use crate::tui::message::{Job, Message};

pub struct WriteQueue {
    jobs: Sender<Job<Message>>,
    thread: JoinHandle<()>,
}

impl WriteQueue {
    pub fn start(cx: Arc<Context>, reply: impl Fn(Message) + Send + 'static) -> Self {
        let (jobs, queued) = mpsc::channel::<Job<Message>>();
        let thread = thread::spawn(move || {
            for job in queued {
                reply(job(&cx));
            }
        });
        Self { jobs, thread }
    }

    pub fn push(&self, job: Job<Message>) {
        // The thread lasts for as long as `self` does.
        let _ = self.jobs.send(job);
    }

    /// Waits for whatever is still queued.
    pub fn finish(self) {
        drop(self.jobs);
        let _ = self.thread.join();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::message::AppMessage;

    #[test]
    fn a_slow_write_is_not_overtaken_and_finishing_loses_none() {
        let home = tempfile::tempdir().unwrap();
        let queue = WriteQueue::start(Arc::new(Context::at_home(home.path())), drop);
        let (release, held) = mpsc::channel();
        let (done, order) = mpsc::channel();
        queue.push(Box::new(move |_| {
            held.recv().unwrap();
            AppMessage::Redraw.into()
        }));
        for number in 0..50 {
            let done = done.clone();
            queue.push(Box::new(move |_| {
                done.send(number).unwrap();
                AppMessage::Redraw.into()
            }));
        }
        assert!(order.try_recv().is_err());
        release.send(()).unwrap();
        queue.finish();
        assert!(order.try_iter().eq(0..50));
    }
}

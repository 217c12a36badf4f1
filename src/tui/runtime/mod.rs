//! The event loop, and everything that the app asks to have done.

mod change_follower;
mod clipboard;
mod editor;
mod keyboard;
mod log_follower;
mod notify;
mod terminal;
mod write_queue;

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{self, Signal};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::mpsc::{self, Receiver, Sender};

use self::change_follower::ChangeFollower;
use self::keyboard::Keyboard;
use self::log_follower::Follower;
use self::notify::PresenceKeeper;
use self::terminal::Screen;
pub use self::terminal::take_standard_input;
use self::write_queue::WriteQueue;
use super::app::App;
use super::input::WholeText;
use super::keymap::Keymap;
use super::mode::Mode;
use super::shared::Moment;
use super::theme::Look;
use crate::cancel;
use crate::core::{Context, Receipt};
use crate::error::{Code, Error, Result};
use crate::file::watch::{Waker, Watcher};
use crate::text;
use crate::tui::message::AppMessage;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::workflow::interest::Interest;
use crate::workflow::observer::Observer;
use crate::workflow::under_way;

/// Workers wait when this many messages are unread, which is what keeps memory flat under a flood.
const BACKLOG: usize = 32;

pub fn run(cx: Context, mode: Mode) -> Result<()> {
    if !io::stdout().is_terminal() {
        let hint = "Run it in one, or use a command such as `ca-tui review list`.";
        return Err(Error::new(
            Code::NotNow,
            "the cockpit needs a terminal",
            hint,
        ));
    }
    let keymap = Keymap::configured(&cx)?;
    let cx = Arc::new(cx);
    // The demo stops its own runs, and a watch starts none.
    let leaves_runs = matches!(mode, Mode::Everything | Mode::Changes(_));
    let serve = || {
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        executor.block_on(async { Runtime::start(cx.clone(), keymap, mode)?.serve().await })
    };
    serve().map_err(|cause| Error::io("use", "the terminal".as_ref(), cause))?;
    if leaves_runs && let Some(reminder) = under_way::reminder(&cx) {
        print_after_closing(&reminder);
    }
    Ok(())
}

struct Runtime {
    cx: Arc<Context>,
    app: App,
    look: Look,
    interest: Interest,
    presence: PresenceKeeper,
    /// Caught from before the terminal is taken, so that no signal can leave it raw.
    signals: [unix::Signal; 4],
    screen: Screen,
    keyboard: Option<Keyboard>,
    follower: Follower,
    /// Started when it is first needed.
    change_follower: Option<ChangeFollower>,
    writes: WriteQueue,
    observer: Waker,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    pending: VecDeque<Message>,
    /// Each gives its outcome back if the cockpit has closed.
    acts: Vec<JoinHandle<Option<Message>>>,
    was_lent: bool,
    is_quitting: bool,
}

impl Runtime {
    fn start(cx: Arc<Context>, keymap: Keymap, mode: Mode) -> io::Result<Self> {
        let (sender, messages) = mpsc::channel(BACKLOG);
        let send = || {
            let sender = sender.clone();
            move |message| sender.blocking_send(message).is_ok()
        };
        let watcher = Watcher::new(cx.config.ui.file_events);
        let waker = watcher.waker();
        let only = if let Mode::Watch(watch) = &mode {
            Some(watch.paths.as_slice())
        } else {
            None
        };
        let observer = Observer::new(cx.clone(), only, watcher);
        let interest = observer.interest.clone();
        let publish = send();
        thread::spawn(move || {
            observer.run(|snapshot| publish(AppMessage::Snapshot(snapshot).into()))
        });
        keyboard::watch_for_hangup(sender.clone());

        let [terminate, hangup, interrupt, quit] = [
            SignalKind::terminate(),
            SignalKind::hangup(),
            SignalKind::interrupt(),
            SignalKind::quit(),
        ]
        .map(unix::signal);
        Ok(Self {
            app: App::new(cx.clone(), keymap, mode, moment(&cx)),
            look: Look::new(&cx),
            interest,
            presence: PresenceKeeper::new(cx.clone()),
            signals: [terminate?, hangup?, interrupt?, quit?],
            follower: Follower::start(Watcher::new(cx.config.ui.file_events), send()),
            writes: WriteQueue::start(cx.clone(), {
                let (send, observer) = (send(), waker.clone());
                move |message| {
                    send(message);
                    observer.wake();
                }
            }),
            observer: waker,
            change_follower: None,
            screen: Screen::take(cx.config.ui.mouse)?,
            keyboard: Some(Keyboard::start(sender.clone())),
            cx,
            sender,
            messages,
            pending: VecDeque::new(),
            acts: Vec::new(),
            was_lent: false,
            is_quitting: false,
        })
    }

    async fn serve(mut self) -> io::Result<()> {
        let outcome = self.turn_until_quit().await;
        let Self {
            screen,
            mut messages,
            acts,
            pending,
            writes,
            ..
        } = self;
        drop(screen);
        // This ends paid calls. A confirmed send or refusal is seen through, since one cut short is in doubt.
        cancel::request();
        messages.close();
        writes.finish();
        if acts.iter().any(|act| !act.is_finished()) {
            print_after_closing("Waiting for what you confirmed to finish…");
        }
        let unsent: Vec<_> = acts
            .into_iter()
            .filter_map(|act| act.join().ok()?)
            .collect();
        let unread = std::iter::from_fn(|| messages.try_recv().ok());
        for message in pending.into_iter().chain(unread).chain(unsent) {
            if let Message::App(AppMessage::Finished(outcome)) = message {
                print_outcome(&outcome);
            }
        }
        outcome
    }

    async fn turn_until_quit(&mut self) -> io::Result<()> {
        loop {
            for _ in 0..BACKLOG {
                self.pending.extend(self.messages.try_recv());
            }
            let was_used = self
                .pending
                .iter()
                .any(|message| matches!(message, Message::Input(_)));
            while let Some(message) = self.pending.pop_front() {
                for effect in self.app.update(message, moment(&self.cx)) {
                    self.perform(effect)?;
                }
                if self.is_quitting {
                    return Ok(());
                }
            }

            self.screen.draw(|buffer| {
                let cursor = self.app.draw(buffer);
                self.look.apply(buffer);
                cursor
            })?;
            if let Some(effect) = self.app.after_drawing() {
                self.perform(effect)?;
            }
            self.presence.update(
                self.app
                    .shared
                    .snapshot
                    .projects
                    .iter()
                    .map(|project| &project.dir),
                was_used,
            );
            let [terminate, hangup, interrupt, quit] = &mut self.signals;
            // Ctrl-C typed at an editor signals us too, and was not meant for us.
            if std::mem::take(&mut self.was_lent) {
                for typed in [&mut *interrupt, &mut *quit] {
                    let _ = tokio::time::timeout(Duration::from_millis(1), typed.recv()).await;
                }
            }
            self.pending.push_back(tokio::select! {
                biased;
                _ = terminate.recv() => AppMessage::Hangup.into(),
                _ = hangup.recv() => AppMessage::Hangup.into(),
                _ = interrupt.recv() => AppMessage::Hangup.into(),
                _ = quit.recv() => AppMessage::Hangup.into(),
                Some(message) = self.messages.recv() => message,
                () = tokio::time::sleep(self.app.next_tick()) => AppMessage::Redraw.into(),
            });
        }
    }

    fn perform(&mut self, effect: Effect) -> io::Result<()> {
        let (cx, sender) = (self.cx.clone(), self.sender.clone());
        let outcome = match effect {
            Effect::Work(job) => {
                thread::spawn(move || sender.blocking_send(job(&cx)).is_ok());
                Ok(())
            }
            Effect::Act(job) => {
                let observer = self.observer.clone();
                self.acts.retain(|act| !act.is_finished());
                self.acts.push(thread::spawn(move || {
                    let sent = sender.blocking_send(AppMessage::Finished(job(&cx)).into());
                    observer.wake();
                    sent.err().map(|unsent| unsent.0)
                }));
                Ok(())
            }
            Effect::Queue(job) => {
                self.writes.push(job);
                Ok(())
            }
            Effect::Follow(owner, sources) => {
                self.follower.follow(owner, sources);
                Ok(())
            }
            Effect::FollowChanges(followed) => {
                let start = || {
                    ChangeFollower::start(cx, move |message| sender.blocking_send(message).is_ok())
                };
                self.change_follower
                    .get_or_insert_with(start)
                    .follow(followed);
                Ok(())
            }
            // Drafts are read and written here and now: what is on the screen is then always on the disk.
            Effect::LoadDraft { key, reply } => editor::load_draft(&cx, &key)
                .map(|draft| self.pending.push_front(reply(WholeText::Draft(draft)))),
            Effect::SaveDraft(draft) => draft.save(&cx),
            Effect::OpenEditor { path, line } => self.lend(|| editor::open_editor(&path, line))?,
            Effect::EditDraft { draft, reply } => self
                .lend(|| editor::edit_draft(&cx, draft))?
                .map(|text| self.pending.push_front(reply(WholeText::FromEditor(text)))),
            Effect::EditText { text, reply } => self
                .lend(|| editor::edit_text(&cx, text))?
                .map(|text| self.pending.push_front(reply(WholeText::FromEditor(text)))),
            Effect::Want(wanted) => {
                self.interest.add(wanted);
                Ok(())
            }
            Effect::HandOver(program) => {
                // Or that agent's questions would be held for a cockpit which cannot be seen.
                self.presence.step_away();
                self.lend(|| program.run())?
            }
            Effect::Copy(text) => {
                clipboard::copy(&text)?;
                self.app.shared.remark("Sent to the clipboard.");
                Ok(())
            }
            Effect::Notify(words) => Ok(notify::notify(cx.config.ui.notifications, &words)?),
            Effect::Title(waiting) => Ok(notify::set_title(waiting)?),
            Effect::Repaint => Ok(self.screen.forget()?),
            Effect::Suspend => {
                Ok(self.lend(|| process::kill_current_process_group(Signal::TSTP))??)
            }
            Effect::Quit => {
                self.is_quitting = true;
                Ok(())
            }
        };

        if let Err(error) = outcome {
            self.app.shared.report(Err(error));
        }
        Ok(())
    }

    fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        if let Some(keyboard) = self.keyboard.take() {
            keyboard.stop(|| {
                self.pending
                    .extend(std::iter::from_fn(|| self.messages.try_recv().ok()).take(BACKLOG));
            });
        }
        let outcome = self.screen.lend(borrower)?;
        self.was_lent = true;
        self.keyboard = Some(Keyboard::start(self.sender.clone()));
        Ok(outcome)
    }
}

fn moment(cx: &Context) -> Moment {
    Moment {
        wall: cx.now(),
        instant: Instant::now(),
    }
}

fn print_outcome(outcome: &Result<Receipt>) {
    let words = match outcome {
        Ok(receipt) => [&receipt.outcome]
            .into_iter()
            .chain(receipt.notes.iter().map(|note| &note.text))
            .cloned()
            .collect::<Vec<_>>()
            .join("\n"),
        Err(error) => format!("error: {error}"),
    };
    print_after_closing(&words);
}

fn print_after_closing(words: &str) {
    // The terminal may have gone, and the journal has every outcome too.
    let _ = writeln!(io::stderr(), "{}", text::clean(words));
}

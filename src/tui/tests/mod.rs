//! The whole app on a scratch project, with its effects run in place of the runtime and a clock that tests move.

mod behaviour;
mod evidence;
mod first_run;
mod memory;
mod plan;
mod screens;
mod sessions;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use tempfile::TempDir;

use super::Mode;
use super::app::App;
use super::input::{Input, WholeText};
use super::keymap::{self, Keymap};
use super::log_pages::{self, LogLines, LogNews, Seek};
use super::shared::Moment;
use super::tabs::changes::message::ChangesMessage;
use crate::changes::ChangeReader;
use crate::core::Context;
use crate::state::drafts::Draft;
use crate::state::journal;
use crate::tui::message::AppMessage;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::workflow::demo;
use crate::workflow::snapshot::Snapshot;

const ROUND_ONE: &str = "\
[09:00:00]   ROUND 1
[09:00:40]   Reviewer done ($1.10)
[09:01:20]   Implementor done ($1.70)
[09:01:20]   Round 1 complete
[09:01:20]   ROUND 2
[09:01:50]     [30s] reviewer: Reading 日本語 👩‍💻 again
";
const RAISED: &str = r#"{"event":"issue_raised","id":"R1-01","title":"Leases outlive their worker","body":"See **§2**.","priority":"HIGH"}
{"event":"issue_raised","id":"R1-02","title":"Escalation Assessment","body":"ESCALATE: no"}"#;

struct Rig {
    app: App,
    cx: Arc<Context>,
    instant: Instant,
    size: (u16, u16),
    /// The effects that would have reached the terminal.
    notified: Vec<String>,
    copied: Vec<String>,
    edited: Vec<(PathBuf, Option<usize>)>,
    _home: TempDir,
}

impl Rig {
    /// The demo's project, and a review at its checkpoint.
    fn new() -> Self {
        let mut rig = Self::empty();
        demo::create_samples(&rig.cx, &rig.cx.projects[0]).unwrap();
        for dimension in crate::review::workspace_info::PRIMARY {
            [
                (".depth", "standard"),
                ("progress.log", ROUND_ONE),
                ("responses/reviewer-1.jsonl", RAISED),
            ]
            .iter()
            .for_each(|(name, text)| rig.write(dimension, name, text));
        }
        rig.look();
        rig
    }

    fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let cx = Context::at_home(home.path());
        // Before any real file was written, so that every file's age is zero.
        let clock = || "2020-01-20T09:02:00Z".parse::<Timestamp>().unwrap();
        let cx = Arc::new(Context {
            projects: vec![cx.home.join("boxoffice")],
            offline: true,
            zone: jiff::tz::TimeZone::UTC,
            clock,
            ..cx
        });
        let instant = Instant::now();
        let app = App::new(
            cx.clone(),
            Keymap::default(),
            Mode::Everything,
            Moment {
                wall: cx.now(),
                instant,
            },
        );
        Self {
            app,
            cx,
            instant,
            size: (80, 24),
            notified: Vec::new(),
            copied: Vec::new(),
            edited: Vec::new(),
            _home: home,
        }
    }

    fn write(&self, dimension: &str, name: &str, text: &str) {
        let path = self.cx.home.join(format!(
            "reviews/boxoffice/leases-{dimension}-20200120-090000/{name}"
        ));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn moment(&self) -> Moment {
        Moment {
            wall: self.cx.now(),
            instant: self.instant,
        }
    }

    /// As after the terminal has gone: only what is on the disk is left.
    fn restart(&mut self) {
        self.app = App::new(
            self.cx.clone(),
            Keymap::default(),
            Mode::Everything,
            self.moment(),
        );
        self.look();
    }

    fn look(&mut self) -> &mut Self {
        self.send(
            AppMessage::Snapshot(Arc::new(Snapshot::survey(&self.cx, usize::MAX).unwrap())).into(),
        )
    }

    fn send(&mut self, message: Message) -> &mut Self {
        for effect in self.app.update(message, self.moment()) {
            match effect {
                Effect::Work(job) | Effect::Queue(job) => _ = self.send(job(&self.cx)),
                Effect::Act(job) => {
                    _ = self.send(AppMessage::Finished(job(&self.cx)).into()).look()
                }
                Effect::LoadDraft { key, reply } => {
                    _ = self.send(reply(WholeText::Draft(
                        Draft::load(&self.cx, &key).unwrap(),
                    )))
                }
                Effect::SaveDraft(draft) => draft.save(&self.cx).unwrap(),
                Effect::Follow(owner, sources) => {
                    for source in sources {
                        let (_, window) = log_pages::fetch(&source, Seek::Start).found.unwrap();
                        self.send(Message::Log(
                            owner,
                            LogNews {
                                source,
                                lines: LogLines::Tail(window),
                            },
                        ));
                    }
                }
                Effect::FollowChanges(Some(followed)) => {
                    let changes =
                        ChangeReader::survey(&self.cx, &followed.dir, followed.since.clone());
                    self.send(Message::Changes(ChangesMessage::Changes(
                        followed,
                        Box::new(changes),
                    )));
                }
                Effect::Notify(words) => self.notified.push(words),
                Effect::Copy(text) => self.copied.push(text),
                Effect::OpenEditor { path, line } => self.edited.push((path, line)),
                _ => {}
            }
        }
        self
    }

    /// Presses keys, named as in the config, at a pace that no guard objects to.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_whitespace() {
            self.screen();
            self.instant += Duration::from_secs(2);
            self.send(Message::Input(Input::Key(keymap::parse(key).unwrap())));
        }
        self
    }

    fn screen(&mut self) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        self.app.draw(&mut buffer);
        let row = |area: Rect| {
            area.positions()
                .map(|at| buffer[at].symbol())
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        };
        buffer.area.rows().map(row).collect()
    }

    /// The actions that have been carried out, apart from the sample's own questions being asked.
    fn decided(&self) -> Vec<String> {
        let mut journal = journal::open(&self.cx);
        journal.refresh().unwrap();
        journal::latest(journal.records())
            .iter()
            .map(|entry| entry.action.clone())
            .filter(|action| action != "question ask")
            .collect()
    }
}

//! The Questions tab: read a question cold, answer it, and see how far the answer has got.

mod answer;
mod detail;
mod listed;
pub mod message;
mod threads;

use ratatui::layout::Rect;

use self::answer::Answering;
use self::listed::Listed;
use self::message::{Gathered, QuestionsMessage};
use self::threads::Threads;
use super::tab::Tab;
use crate::core::{Context, Plan, Receipt};
use crate::error::Result;
use crate::question::SourceKind;
use crate::question::evidence::QuestionEvidence;
use crate::question::github::Address;
use crate::question::{self, Answer, Question, QuestionState, Reply};
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::dialogs::{Compose, Picker, PickerItem, Prompt};
use crate::tui::input::{Handled, Input};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};
use crate::tui::latest::Latest;
use crate::tui::message::Effect;
use crate::tui::message::Message;
use crate::tui::shared::{NO_PROJECT, Shared};
use crate::tui::widgets::browser::{Browser, Cursor};
use crate::tui::widgets::pager::Parts;
use crate::tui::widgets::split::{self, Side};
use crate::tui::widgets::text_box::Typed;
use crate::workflow::answers;
use crate::workflow::inbox::Target;
use crate::workflow::resume::{self, Attendance};
use crate::workflow::snapshot::Snapshot;

#[derive(Default)]
pub struct QuestionsTab {
    listed: Vec<Listed>,
    browser: Browser,
    threads: Threads,
    answering: Option<Answering>,
    has_been_visited: bool,
    evidence: Option<Box<Gathered>>,
    /// A question's id, and what has been said in its thread.
    loading: Latest<(String, String)>,
}

impl QuestionsTab {
    pub fn receive(&mut self, message: QuestionsMessage, shared: &mut Shared) {
        match message {
            QuestionsMessage::Thread { url, fetched } => self.threads.take_fresh(url, fetched),
            QuestionsMessage::CachedThread { url, thread } => self.threads.take_cached(url, thread),
            QuestionsMessage::Gathered(gathered) => {
                self.loading.arrived();
                self.evidence = Some(gathered);
            }
            QuestionsMessage::Search(text) => shared.remark = self.browser.pager.search(&text),
            QuestionsMessage::Text(text) => {
                if let Some(answering) = &mut self.answering {
                    answering.take(text, shared);
                }
            }
        }
        self.refresh_detail(shared);
    }

    /// Any action has ended, which may have been the sending of the answer that is open.
    pub fn after_action(&mut self, outcome: &Result<Receipt>, shared: &mut Shared) {
        if self.answering.is_none() {
            return;
        }
        // Sent or not, the thread may have changed.
        self.threads.expire();
        if let Ok(receipt) = outcome {
            self.after_sending(receipt);
        }
        self.refresh_detail(shared);
    }

    pub fn select(&mut self, id: &str, shared: &mut Shared) {
        self.has_been_visited |= !shared.is_previewing;
        self.answering = None;
        self.browser.want(id.into());
        self.refresh_detail(shared);
    }

    pub fn is_answering(&self) -> bool {
        self.answering.is_some()
    }

    fn selected(&self) -> Option<&Listed> {
        self.listed.get(self.browser.selection.index()?)
    }

    /// While an answer is being written, it is the question as it was when that began.
    fn question(&self) -> Option<&Question> {
        match &self.answering {
            Some(answering) => Some(&answering.question),
            None => self.selected()?.question(),
        }
    }

    /// The URL of a reply that the person has posted on the issue already.
    fn own_reply(&self) -> Option<String> {
        let question = self.question().filter(|asked| {
            asked.state == QuestionState::Waiting && asked.source != SourceKind::Local
        })?;
        let address = question.thread.as_ref()?;
        let reply = self
            .threads
            .of(question)?
            .thread
            .as_ref()?
            .own_reply(address, question.asked_at)?;
        Some(
            Address {
                comment: Some(reply.id),
                ..address.clone()
            }
            .url(),
        )
    }

    fn refresh_detail(&mut self, shared: &mut Shared) {
        if let Some(address) = self.question().and_then(|question| question.thread.clone()) {
            self.threads.fetch_if_due(address, shared);
        }
        self.load_evidence(shared);
        let parts = match (self.question(), self.selected()) {
            (Some(question), _) => {
                let evidence = self
                    .evidence
                    .as_deref()
                    .filter(|gathered| gathered.id == question.id);
                let about = detail::About {
                    question,
                    fetch: self.threads.of(question),
                    gathered: evidence,
                };
                about.page(shared)
            }
            (None, Some(Listed::Blocker(blocker))) => detail::of_blocker(blocker),
            _ => Parts::default(),
        };
        self.browser.pager.update(parts);
    }

    fn load_evidence(&mut self, shared: &mut Shared) {
        let Some(question) = self.question().cloned() else {
            return;
        };
        let thread = self
            .threads
            .of(&question)
            .and_then(|fetch| fetch.thread.as_ref());
        let comments = thread
            .zip(question.thread.as_ref())
            .map(|(thread, address)| thread.since_question(address));
        let said: String = comments
            .into_iter()
            .flatten()
            .map(|comment| format!("{}\n", comment.body))
            .collect();
        if self.loading.is_due((question.id.clone(), said.clone())) {
            shared.work(move |cx| {
                let gathered = Gathered {
                    evidence: QuestionEvidence::of(cx, &question, &said),
                    outlook: answers::outlook(cx, &question)
                        .unwrap_or_else(|error| Some(error.message)),
                    id: question.id,
                };
                Message::Questions(QuestionsMessage::Gathered(Box::new(gathered)))
            });
        }
    }

    fn act_on_question(&mut self, action: Action, shared: &mut Shared) -> Handled {
        let Some(question) = self.question().cloned() else {
            return Handled::No;
        };
        match action {
            Action::Answer if question.is_unfinished => {
                shared.propose(replying(question, Reply::Answer(Answer::default())));
            }
            Action::Answer => self.answering = Some(Answering::begin(question, shared)),
            Action::UseReply => {
                let answer = Answer {
                    reuse: self.own_reply(),
                    ..Answer::default()
                };
                shared.propose(replying(question, Reply::Answer(answer)));
            }
            Action::Defer => shared.propose(replying(question, Reply::Defer { until: None })),
            Action::Reopen => shared.propose(replying(question, Reply::Reopen)),
            Action::Drop if question.source.is_pushed() => shared.open(reason_to_drop(question)),
            Action::Drop => shared.propose(replying(question, Reply::Drop { why: None })),
            // Handing back stops, spends and sends nothing, and an agent is waiting on it.
            Action::HandBack => {
                shared.perform(Box::new(replying(question, Reply::Drop { why: None })))
            }
            Action::ResumeTask => {
                shared.propose(move |cx| resume::plan(cx, &question, Attendance::Attended))
            }
            Action::Copy | Action::CopyPrompt => {
                shared.copy(
                    question
                        .relaunch
                        .unwrap_or_else(|| format!("{}\n{}", question.title, question.text)),
                );
            }
            Action::Edit => match question.place {
                Some((path, line)) => shared.effects.push(Effect::OpenEditor {
                    path,
                    line: Some(line),
                }),
                None => shared.remark("This question is not in a file of the project."),
            },
            Action::LinkedReport => match detail::mentioning(&question, &shared.snapshot)
                .into_iter()
                .next()
            {
                Some(file) => {
                    let search = Some(question.reference);
                    shared.send(Message::go(Target::Report {
                        project: question.project,
                        file,
                        search,
                    }));
                }
                None => shared.remark("No report mentions it."),
            },
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn picker(&self) -> Picker {
        Picker::new(
            "Questions",
            self.listed
                .iter()
                .filter_map(Listed::question)
                .map(PickerItem::of_question),
        )
    }

    /// Moves on to the next question, if this is the receipt for the answer being written.
    fn after_sending(&mut self, receipt: &Receipt) {
        let is_sent =
            |answering: &mut Answering| receipt.subject.as_ref() == Some(&answering.question.id);
        let Some(sent) = self.answering.take_if(is_sent) else {
            return;
        };
        let is_next =
            |question: &Question| question.needs_person() && question.id != sent.question.id;
        if let Some(next) = self
            .listed
            .iter()
            .position(|listed| listed.question().is_some_and(is_next))
        {
            self.browser.choose(next);
        }
    }
}

/// The question can be paged through while its answer is being written, with keys that a text box has no use for.
fn paging_action(input: &Input, keymap: &Keymap) -> Option<Action> {
    match *input {
        Input::Key(key) if key.modifiers.is_empty() => [Action::PageUp, Action::PageDown]
            .into_iter()
            .find(|&action| keymap.binds(action, key)),
        _ => None,
    }
}

fn replying(question: Question, reply: Reply) -> impl FnOnce(&Context) -> Result<Plan> {
    move |cx| answers::plan(cx, &question, reply)
}

fn reason_to_drop(question: Question) -> Compose {
    let title = format!("Why drop {}?", question.reference);
    let draft_key = format!("drop {}", question.id);
    Compose::new(title, question.title.clone(), draft_key, move |cx, why| {
        question::plan(cx, &question, Reply::Drop { why: Some(why) })
    })
}

impl Tab for QuestionsTab {
    fn sync(&mut self, shared: &mut Shared) {
        self.listed = Listed::all_in(&shared.snapshot);
        self.browser
            .selection
            .sync(self.listed.iter().map(Listed::key));
        self.refresh_detail(shared);
    }

    /// The files that a question names are not watched.
    fn enter(&mut self, shared: &mut Shared) {
        self.loading.expire();
        self.sync(shared);
    }

    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared) {
        if is_again || !self.has_been_visited {
            let half_answered = shared
                .snapshot
                .half_answered()
                .first()
                .map(|question| question.id.clone());
            if let Some(id) = half_answered.or_else(|| self.listed.first().map(Listed::key)) {
                self.select(&id, shared);
            }
        }
    }

    fn scopes(&self, _: &Snapshot) -> Vec<Scope> {
        if self.answering.is_some() {
            return vec![Scope::Writing];
        }
        let Some(question) = self.question() else {
            return Vec::new();
        };
        let can_set_aside = question.source.can_set_aside() && !question.is_held;
        Scope::among([
            (
                Scope::Answerable,
                question.is_open() || question.is_unfinished,
            ),
            (Scope::Answered, question.relaunch.is_some()),
            (Scope::Held, question.is_held),
            (Scope::Replied, self.own_reply().is_some()),
            (Scope::Question, can_set_aside && question.is_open()),
            (
                Scope::SetAside,
                can_set_aside
                    && matches!(
                        question.state,
                        QuestionState::Deferred | QuestionState::Dropped
                    ),
            ),
            (Scope::Confirm, question.source == SourceKind::Confirm),
        ])
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.listed.is_empty() {
            &[]
        } else {
            &[Action::Right, Action::Copy]
        }
    }

    fn write(&mut self, input: Input, keymap: &Keymap, shared: &mut Shared) -> Handled {
        let Some(answering) = &mut self.answering else {
            return Handled::No;
        };
        if let Some(paging) = paging_action(&input, keymap) {
            self.browser.pager.act(paging);
        } else if answering.input(input, keymap, shared) == Typed::Leave {
            self.answering = None;
            self.refresh_detail(shared);
        }
        Handled::Yes
    }

    fn act(&mut self, action: Action, shared: &mut Shared) {
        if self.act_on_question(action, shared) == Handled::Yes {
            return;
        }
        match (action, self.browser.focus) {
            (Action::Search, Side::List) => shared.open(self.picker()),
            (Action::Search, Side::Detail) => shared
                .open(Prompt::new(" Search this text: ", |text| {
                    Message::Questions(QuestionsMessage::Search(text))
                })),
            _ if self.browser.act(action) == Cursor::Moved => self.refresh_detail(shared),
            _ => {}
        }
    }

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared) {
        if self.answering.is_none() && self.browser.click(hit) == Cursor::Moved {
            self.refresh_detail(shared);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        if self.listed.is_empty() && self.answering.is_none() {
            return draw_empty(canvas, area);
        }
        let [list, mut detail] = split::split(area, listed::height(&self.listed));
        if self.answering.is_some() && list.width == area.width && area.height < 36 {
            detail = area;
        } else {
            let rows = listed::rows(&self.listed, canvas, list.width.saturating_sub(4));
            self.browser.draw_list(canvas, list, "", rows);
            let first = self
                .listed
                .first()
                .filter(|_| self.browser.selection.is_at_top());
            canvas.headnote(list, first.map_or("Questions", Listed::group));
        }
        self.draw_preview(canvas, detail);
    }

    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, mut area: Rect) {
        let title = self
            .question()
            .map_or("blocked".into(), |question| detail::title(question, canvas));
        if let Some(answering) = &self.answering {
            area = answering.draw(canvas, area);
        }
        self.browser.draw_text(canvas, area, &title);
    }
}

fn draw_empty(canvas: &mut Canvas<'_>, area: Rect) {
    let places = phrase::list(
        canvas
            .snapshot
            .projects
            .iter()
            .map(|project| canvas.cx.abbreviate(&project.dir)),
    );
    if places.is_empty() {
        return canvas.empty(area, "No questions", &[NO_PROJECT.into()], &[]);
    }
    let files = "active.md, questions.md and open-questions.md";
    let looked = format!("Watching for agents that ask, and {files} in {places}.");
    canvas.empty(area, "No questions", &[looked], &[Action::Connect]);
}

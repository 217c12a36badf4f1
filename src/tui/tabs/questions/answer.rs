//! An answer being put together: options, of which none starts picked, and text.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::message::QuestionsMessage;
use crate::question::SourceKind;
use crate::question::{Answer, Question, QuestionKind, Reply};
use crate::state::drafts;
use crate::tui::canvas::Canvas;
use crate::tui::input::{Input, WholeText};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};
use crate::tui::message::Message;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::text_box::{TextBox, Typed};
use crate::workflow::answers;

/// A sign-off's own two choices come before the question's options.
const DECISIONS: [&str; 2] = ["Approve", "Decline"];

pub struct Answering {
    pub question: Question,
    labels: Vec<String>,
    picked: Vec<usize>,
    /// On an option, or else in the text.
    cursor: Option<usize>,
    text: TextBox,
    /// The first two that were pressed.
    first_keys: Vec<KeyEvent>,
}

fn index_of(digit: char) -> usize {
    usize::from(digit as u8 - b'1')
}

impl Answering {
    pub fn begin(question: Question, shared: &mut Shared) -> Self {
        let text = TextBox::new(question.draft_key(), |text| {
            Message::Questions(QuestionsMessage::Text(text))
        });
        shared.effects.push(text.load_draft());
        let decisions = DECISIONS[..Self::decisions(&question)]
            .iter()
            .map(|&word| word.to_owned());
        let labels: Vec<_> = decisions
            .chain(question.options.iter().map(|choice| choice.text.clone()))
            .collect();
        Self {
            text,
            cursor: (!labels.is_empty()).then_some(0),
            picked: Vec::new(),
            first_keys: Vec::new(),
            labels,
            question,
        }
    }

    /// Another tool's sign-off is only guessed from its words, so it is answered in words.
    fn decisions(question: &Question) -> usize {
        if question.kind == QuestionKind::SignOff && question.source == SourceKind::Local {
            DECISIONS.len()
        } else {
            0
        }
    }

    pub fn input(&mut self, input: Input, keymap: &Keymap, shared: &mut Shared) -> Typed {
        if let Input::Key(key) = input {
            return self.key(key, keymap, shared);
        }
        self.cursor = None;
        self.text.input(input, keymap, &mut shared.effects)
    }

    fn key(&mut self, key: KeyEvent, keymap: &Keymap, shared: &mut Shared) -> Typed {
        let earlier = self.first_keys.clone();
        self.first_keys.extend((earlier.len() < 2).then_some(key));
        let is_for_text = keymap.action(&[Scope::Writing], key).is_some();
        let typed = match (self.cursor.filter(|_| !is_for_text), key.code) {
            (None, KeyCode::BackTab) if !self.labels.is_empty() => self.move_to(Some(0)),
            (None, _) => self
                .text
                .input(Input::Key(key), keymap, &mut shared.effects),
            (Some(_), KeyCode::Tab) => self.move_to(None),
            (Some(_), KeyCode::Enter) => Typed::Send,
            (Some(cursor), KeyCode::Char(' ')) => self.toggle(cursor, shared),
            (Some(_), KeyCode::Char(digit @ '1'..='9')) if index_of(digit) < self.labels.len() => {
                self.pick(index_of(digit), shared)
            }
            (Some(cursor), code) => match keymap.action_as_typed(&[Scope::Everywhere], key) {
                Some(Action::Down) => self.move_to(Some((cursor + 1).min(self.labels.len() - 1))),
                Some(Action::Up) => self.move_to(Some(cursor.saturating_sub(1))),
                // Someone who just starts writing means the text.
                _ if matches!(code, KeyCode::Char(_)) => {
                    self.cursor = None;
                    // The "k" of "keep it" was taken for a move.
                    if let [first] = earlier[..]
                        && matches!(first.code, KeyCode::Char('a'..='z'))
                    {
                        self.text
                            .input(Input::Key(first), keymap, &mut shared.effects);
                    }
                    self.text
                        .input(Input::Key(key), keymap, &mut shared.effects)
                }
                _ => Typed::Text,
            },
        };

        if typed == Typed::Send {
            self.send(shared);
        }
        typed
    }

    /// The cursor goes to the text, if there is any.
    pub fn take(&mut self, text: WholeText, shared: &mut Shared) {
        if let WholeText::Draft(draft) = &text {
            self.picked = (0..self.labels.len())
                .filter(|&index| draft.picked.contains(&self.labels[index]))
                .collect();
        }
        self.text.take(text, &mut shared.effects);
        self.cursor = self.cursor.filter(|_| self.text.text().is_empty());
    }

    fn move_to(&mut self, cursor: Option<usize>) -> Typed {
        self.cursor = cursor;
        Typed::Text
    }

    /// A choice that is a whole answer goes straight to its confirmation. Space picks it and stays.
    fn pick(&mut self, index: usize, shared: &mut Shared) -> Typed {
        let is_whole_answer = match Self::decisions(&self.question) {
            0 => !self.takes_several(),
            // Declining takes a reason.
            decisions => index == 0 && self.labels.len() == decisions,
        };
        if !is_whole_answer {
            return self.toggle(index, shared);
        }
        if !self.picked.contains(&index) {
            self.toggle(index, shared);
        }
        Typed::Send
    }

    fn takes_several(&self) -> bool {
        self.question.allows_several && self.question.source == SourceKind::Local
    }

    fn toggle(&mut self, index: usize, shared: &mut Shared) -> Typed {
        if index >= self.labels.len() {
            return Typed::Text;
        }
        let decisions = Self::decisions(&self.question);
        let is_decision = |index: usize| index < decisions;
        let takes_several = !is_decision(index) && self.takes_several();
        if self.picked.contains(&index) {
            self.picked.retain(|&other| other != index);
        } else {
            self.picked
                .retain(|&other| takes_several || is_decision(other) != is_decision(index));
            self.picked.push(index);
            self.picked.sort_unstable();
        }
        self.text.keep_picked(
            self.picked
                .iter()
                .map(|&index| self.labels[index].clone())
                .collect(),
            &mut shared.effects,
        );
        self.move_to(Some(index))
    }

    fn send(&self, shared: &mut Shared) {
        let decisions = Self::decisions(&self.question);
        let answer = Answer {
            text: self.text.text(),
            options: self
                .picked
                .iter()
                .filter_map(|index| (index + 1).checked_sub(decisions))
                .filter(|&number| number > 0)
                .collect(),
            approval: self
                .picked
                .first()
                .filter(|&&index| index < decisions)
                .map(|&index| index == 0),
            reuse: None,
        };
        let question = self.question.clone();
        shared.propose(move |cx| {
            let plan = answers::plan(cx, &question, Reply::Answer(answer))?;
            Ok(drafts::discard_after(plan, question.draft_key()))
        });
    }

    /// Takes the bottom of `area`, and returns the rest.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        let options = u16::try_from(self.labels.len()).unwrap_or(0);
        let height = area
            .height
            .min(options + u16::from(options > 0) + (area.height / 5).clamp(2, 10) + 2);
        let frame = Rect {
            y: area.bottom() - height,
            height,
            ..area
        };
        let mut inside = canvas.frame(
            frame,
            theme::ACCENT,
            Line::styled("Your answer", theme::STRONG),
            Line::styled(format!("to {}", self.question.destination), theme::QUIET),
        );
        let option = |(index, label): (usize, &String)| {
            let is_picked = self.picked.contains(&index);
            let words = Span::styled(
                label.clone(),
                if is_picked {
                    theme::STRONG
                } else {
                    theme::PLAIN
                },
            );
            Line::from(vec![
                lines::tick_box(index, is_picked, self.cursor == Some(index)),
                words,
            ])
        };
        if options > 0 {
            let rest =
                canvas.take_lines(inside, self.labels.iter().enumerate().map(option).collect());
            inside = canvas.divider(rest, theme::ACCENT, Line::default());
        }
        self.text.draw(canvas, inside, self.cursor.is_none());
        let keys: Vec<_> = match self.cursor {
            Some(_) => [
                ("1-9", "pick"),
                ("space", "tick"),
                ("enter", "send"),
                ("tab", "write"),
                ("esc", "keep"),
            ]
            .map(|(key, label)| lines::hint(key, label))
            .into(),
            None => [Action::Send, Action::WriteInEditor, Action::Keep]
                .map(|action| canvas.hint(action))
                .into(),
        };
        canvas.footnote(frame, lines::join(keys, "  "), Line::default());
        Rect {
            height: area.height - height,
            ..area
        }
    }
}

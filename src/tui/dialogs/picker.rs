//! Choosing one of many by typing a few of its letters.

use std::cmp::Reverse;

use crossterm::event::{KeyCode, KeyModifiers, MouseEventKind};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::popup::popup;
use super::prompt::Query;
use crate::question::Question;
use crate::tui::canvas::Canvas;
use crate::tui::input::Handled;
use crate::tui::input::Input;
use crate::tui::keymap::{self, Keymap};
use crate::tui::keys::{Action, BINDINGS, Scope};
use crate::tui::message::DialogContext;
use crate::tui::message::Message;
use crate::tui::message::{Dialog, DialogResponse};
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::list::{Place, Selection};
use crate::tui::widgets::pager::{Pager, Parts};
use crate::workflow::inbox::Target;

const MOST_ROWS: usize = 30;
/// With a preview below it, the list is shorter.
const MOST_ROWS_ABOVE_PREVIEW: usize = 10;
const PREVIEW_ROWS: usize = 24;

pub struct PickerItem {
    pub text: Line<'static>,
    pub aside: Line<'static>,
    pub message: Message,
}

impl PickerItem {
    pub fn of_question(question: &Question) -> Self {
        Self {
            text: format!("{} {}", question.reference, question.title).into(),
            aside: question.state.word().into(),
            message: Message::go(Target::Question(question.id.clone())),
        }
    }
}

pub struct Picker {
    title: String,
    choices: Vec<PickerItem>,
    query: Query,
    /// Its keys are indices into `choices`, best first.
    selection: Selection<usize>,
    /// One for each choice, or none at all.
    previews: Vec<Parts>,
    preview: Pager,
}

impl Picker {
    pub fn new(title: impl Into<String>, choices: impl IntoIterator<Item = PickerItem>) -> Self {
        let choices = choices.into_iter().collect();
        let mut picker = Self {
            title: title.into(),
            choices,
            query: Query::default(),
            selection: Selection::default(),
            previews: Vec::new(),
            preview: Pager::default(),
        };
        picker.filter();
        picker
    }

    /// The top of the selected choice's page is shown below the list.
    pub fn with_previews(mut self, previews: impl IntoIterator<Item = Parts>) -> Self {
        self.previews = previews.into_iter().collect();
        self
    }

    /// Returns the room that is left for the list.
    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, area: Rect) -> Rect {
        let rows = self.choices.len().min(MOST_ROWS_ABOVE_PREVIEW);
        let height = u16::try_from(rows)
            .unwrap_or(0)
            .min(area.height.div_ceil(3));
        let [list, below] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let chosen = self.selection.key().copied();
        let title = chosen.map(|index| self.choices[index].text.clone().style(theme::STRONG));
        let inside = canvas.divider(below, theme::ACCENT, title.unwrap_or_default());
        let page = chosen.and_then(|index| self.previews.get(index));
        self.preview.update(page.cloned().unwrap_or_default());
        self.preview.draw(canvas, inside, theme::ACCENT);
        list
    }

    fn filter(&mut self) {
        let pattern = Pattern::parse(&self.query.0, CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::default();
        let mut scratch = Vec::new();
        let score = |(index, choice): (usize, &PickerItem)| {
            let words = format!("{} {}", choice.text, choice.aside);
            Some((
                Reverse(pattern.score(Utf32Str::new(&words, &mut scratch), &mut matcher)?),
                index,
            ))
        };
        let mut scored: Vec<_> = self.choices.iter().enumerate().filter_map(score).collect();
        scored.sort_unstable();
        self.selection
            .sync(scored.into_iter().map(|(_, index)| index));
        self.selection.choose(0);
    }
}

impl Dialog for Picker {
    fn input(&mut self, input: Input, _: &mut DialogContext<'_>) -> DialogResponse {
        if self.query.edit(&input) == Handled::Yes {
            self.filter();
            return DialogResponse::Stay;
        }
        let movement = match input {
            Input::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Esc, _) => return DialogResponse::Close,
                (KeyCode::Enter, _) => {
                    let chosen = self
                        .selection
                        .key()
                        .map(|&index| self.choices.swap_remove(index));
                    return chosen.map_or(DialogResponse::Stay, |choice| {
                        DialogResponse::CloseAnd(choice.message)
                    });
                }
                (KeyCode::Down | KeyCode::Tab, _) | (KeyCode::Char('n'), KeyModifiers::CONTROL) => {
                    Action::Down
                }
                (KeyCode::Up | KeyCode::BackTab, _)
                | (KeyCode::Char('p'), KeyModifiers::CONTROL) => Action::Up,
                (KeyCode::PageDown, _) => Action::PageDown,
                (KeyCode::PageUp, _) => Action::PageUp,
                _ => return DialogResponse::Stay,
            },
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => Action::Down,
            Input::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => Action::Up,
            _ => return DialogResponse::Stay,
        };

        self.selection.act(movement);
        DialogResponse::Stay
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, screen: Rect) {
        let title = format!("{} ({})", self.title, self.selection.keys().len());
        let keys = [
            ("type", "to filter"),
            ("↑↓", "move"),
            ("enter", "choose"),
            ("esc", "close"),
        ];
        let rows = if self.previews.is_empty() {
            self.choices.len().clamp(1, MOST_ROWS)
        } else {
            self.choices.len().min(MOST_ROWS_ABOVE_PREVIEW) + 1 + PREVIEW_ROWS
        };
        let inside = popup(canvas, screen, rows + 2, theme::ACCENT, &title, &keys);
        self.query.draw(canvas, inside, "› ");
        let rest = canvas.take_lines(inside, vec![Line::default()]);
        let mut area = canvas.divider(rest, theme::ACCENT, Line::default());
        if !self.previews.is_empty() {
            area = self.draw_preview(canvas, area);
        }
        let matches = self.selection.keys().to_vec();
        self.selection.draw_items(
            canvas,
            Place {
                area,
                pane: 0,
                is_focused: true,
            },
            |row| {
                let PickerItem { text, aside, .. } = &self.choices[matches[row]];
                let width = usize::from(area.width);
                let has_room = text.width() + aside.width() + 3 <= width
                    || (width >= 60 && aside.width() * 5 <= width * 2);
                (
                    text.clone(),
                    if has_room {
                        aside.clone()
                    } else {
                        Line::default()
                    },
                )
            },
        );
    }
}

/// Every action, those that can be run here first.
pub fn help(keymap: &Keymap, scopes: &[Scope]) -> Picker {
    let elsewhere = BINDINGS
        .iter()
        .filter(|binding| !scopes.contains(&binding.scope))
        .map(|binding| binding.action);
    let choice = |action: Action| {
        let binding = action.binding();
        let (key_style, style) = if scopes.contains(&binding.scope) {
            (theme::KEY, theme::PLAIN)
        } else {
            (theme::QUIET, theme::QUIET)
        };
        let keys = lines::column(
            keymap.names(action).take(2).collect::<Vec<_>>().join(" "),
            16,
            key_style,
        );
        // The word in the footer is what a person will search for.
        let is_implied = binding
            .help
            .to_lowercase()
            .contains(&binding.label.to_lowercase());
        let words = if is_implied {
            binding.help.into()
        } else {
            format!("{} ({})", binding.help, binding.label)
        };
        let text = Line::from(vec![keys, Span::styled(words, style)]);
        PickerItem {
            text,
            aside: Line::styled(binding.scope.title(), theme::QUIET),
            message: Message::action(action),
        }
    };
    Picker::new(
        "Keys",
        keymap::available(scopes).chain(elsewhere).map(choice),
    )
}

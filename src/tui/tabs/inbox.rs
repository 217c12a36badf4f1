//! The Inbox tab: everything that waits, across projects.

use jiff::SignedDuration;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::Tab;
use crate::system::words;
use crate::tui::canvas::{Canvas, Hit};
use crate::tui::desk::Desk;
use crate::tui::dialog::{Choice, Menu, Picker};
use crate::tui::event::{Effect, Event};
use crate::tui::keys::{Action, Scope};
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Row, Selection};
use crate::tui::widgets::{lines, split};
use crate::workflow::inbox::{Attention, Item, Urgency};
use crate::workflow::world::World;

const OFFERS: [Action; 3] = [Action::Connect, Action::StartReview, Action::Sweep];

#[derive(Default)]
pub struct InboxTab {
    selection: Selection<String>,
    keys: Vec<String>,
}

impl InboxTab {
    pub fn select(&mut self, key: &str) {
        self.selection.want(key.into());
    }
}

fn group(item: &Item) -> &'static str {
    match item.urgency {
        _ if item.snoozed_until.is_some() => "Snoozed",
        Urgency::Spending => "Spending money",
        Urgency::Blocking => "Blocking an agent",
        Urgency::Waiting => "When you have a moment",
        Urgency::Idle => "Idle",
    }
}

fn snooze_menu(item: &Item) -> Menu {
    let snooze = |minutes| {
        let key = item.key.clone();
        Event::Effect(Effect::quietly(move |cx| {
            Attention::snooze(cx, key, SignedDuration::from_mins(minutes))
        }))
    };
    let menu = Menu::new(format!("Snooze {}", item.title))
        .item('1', "for 15 minutes", snooze(15))
        .item('2', "for an hour", snooze(60))
        .item('3', "for a day", snooze(24 * 60));
    if item.snoozed_until.is_some() { menu.item('0', "wake it now", snooze(0)) } else { menu }
}

impl Tab for InboxTab {
    fn sync(&mut self, desk: &mut Desk) {
        self.keys = desk.world.inbox.iter().map(|item| item.key.clone()).collect();
        self.selection.sync(&self.keys);
    }

    fn scopes(&self, world: &World) -> Vec<Scope> {
        (!world.inbox.is_empty()).then_some(Scope::Inbox).into_iter().chain([Scope::Sweeping]).collect()
    }

    fn common_hints(&self) -> &'static [Action] {
        if self.keys.is_empty() { &[] } else { &[Action::Open, Action::NextWaiting] }
    }

    fn act(&mut self, action: Action, desk: &mut Desk) {
        let world = desk.world.clone();
        let Some(item) = self.selection.index().and_then(|index| world.inbox.get(index)) else { return };
        match (action, &item.target) {
            (Action::Open, Some(target)) => desk.send(Event::Go(target.clone())),
            (Action::Open, None) => {
                desk.remark("Deal with this in the agent's own window. It clears by itself.")
            }
            (Action::Snooze, _) => desk.open(snooze_menu(item)),
            (Action::Copy, _) => desk.copy(format!("{} {}: {}", item.project, item.title, item.detail)),
            (Action::Search, _) => {
                let choice = |item: &Item| {
                    Some(Choice {
                        text: format!("{}: {}", item.title, item.detail).into(),
                        aside: item.project.clone().into(),
                        event: Event::Go(item.target.clone()?),
                    })
                };
                desk.open(Picker::new("Waiting", world.inbox.iter().filter_map(choice)));
            }
            _ => drop(self.selection.act(action, &self.keys)),
        }
    }

    fn click(&mut self, hit: Hit, desk: &mut Desk) {
        match hit {
            Hit::Row { row, .. } if self.selection.index() == Some(row) => self.act(Action::Open, desk),
            Hit::Row { row, .. } => self.selection.choose(row, &self.keys),
            _ => {}
        }
    }

    fn receive(&mut self, _: Event, _: &mut Desk) {}

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        let (world, cx) = (canvas.world, canvas.cx);
        if world.inbox.is_empty() {
            let places = words::list(
                world
                    .projects
                    .iter()
                    .map(|project| &project.dir)
                    .chain(&cx.review_roots)
                    .map(|dir| cx.abbreviate(dir)),
            );
            let headline = if world.is_complete { "Nothing is waiting for you" } else { "Looking…" };
            return canvas.empty(area, headline, &[format!("Watching {places}.")], &OFFERS);
        }
        let inside = split::pane(canvas, area, split::LIST, true, "Waiting for you");
        let widest = |words: fn(&Item) -> &str, most: u16| {
            world.inbox.iter().map(|item| Span::raw(words(item)).width()).max().unwrap_or(0).min(most.into())
                + 2
        };
        let (project_width, title_width) =
            (widest(|item| &item.project, inside.width / 6), widest(|item| &item.title, inside.width / 4));
        let mut rows = Vec::new();
        for items in world.inbox.chunk_by(|a, b| group(a) == group(b)) {
            rows.extend((!rows.is_empty() && inside.height > 16).then(|| Row::Heading(Line::default())));
            rows.push(Row::Heading(Line::styled(
                group(&items[0]),
                if items[0].counts() { theme::ATTENTION } else { theme::QUIET },
            )));
            rows.extend(items.iter().map(|item| {
                let kind = lines::column(item.kind, if inside.width < 70 { 0 } else { 12 }, theme::ACCENT);
                let columns = vec![
                    kind,
                    lines::column(&*item.project, project_width, theme::QUIET),
                    lines::column(&*item.title, title_width, theme::STRONG),
                    Span::raw(&item.detail),
                ];
                Row::Item(
                    columns.into(),
                    Line::styled(
                        item.since.map(|since| words::age(since, canvas.now)).unwrap_or_default(),
                        theme::QUIET,
                    ),
                )
            }));
        }
        self.selection.draw_rows(canvas, Place { area: inside, pane: split::LIST, is_focused: true }, rows);
    }
}

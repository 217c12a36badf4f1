//! What surrounds every tab: the tab bar, the last outcome, and the footer.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, Hit};
use super::desk::Desk;
use super::event::Target;
use super::keys::{Action, Scope};
use super::tabs::{TABS, Tabs};
use super::widgets::lines;
use super::{Mode, keymap, theme};
use crate::system::{Receipt, Result};

/// Returns the area left for the tab.
pub fn draw(canvas: &mut Canvas<'_>, desk: &Desk, mode: &Mode, tabs: &mut Tabs, scopes: &[Scope]) -> Rect {
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [top, mut body, bottom] = Layout::vertical(rows).areas(canvas.buffer.area);
    tab_bar(canvas, top, desk, mode, tabs);
    if desk.dialogs.is_empty() {
        footer(canvas, bottom.inner(Margin::new(1, 0)), desk, tabs, scopes);
    }
    let problems = desk
        .world
        .problems
        .iter()
        .take(2)
        .map(|problem| Line::styled(format!(" ▲ {problem}"), theme::WARNING));
    body = canvas.take_lines(body, problems.collect());
    match &desk.outcome {
        Some((outcome, _)) => outcome_banner(canvas, body, outcome),
        None => body,
    }
}

fn tab_bar(canvas: &mut Canvas<'_>, area: Rect, desk: &Desk, mode: &Mode, tabs: &Tabs) {
    if matches!(mode, Mode::Watch(_)) {
        return canvas.line(area, Span::styled(" Review ", theme::SELECTED.bold()));
    }
    let waiting = || desk.world.waiting();
    let questions = waiting().filter(|item| matches!(item.target, Some(Target::Question(_)))).count();
    let mut rest = area;
    for (tab, count) in TABS.into_iter().zip([waiting().count(), 0, 0, questions, 0]) {
        let (key, label) = (canvas.keymap.name(tab).unwrap_or_default(), tab.binding().label);
        let count = if count > 0 { format!(" ({count})") } else { String::new() };
        let pad = if area.width >= 66 { " " } else { "" };
        let label = match tab == tabs.shown {
            true => Line::styled(format!("{pad}{key} {label}{count}{pad}"), theme::SELECTED.bold()),
            false => vec![
                Span::styled(format!("{pad}{key} "), theme::QUIET),
                label.into(),
                Span::styled(count, theme::ATTENTION),
                pad.into(),
            ]
            .into(),
        };
        let width = rest.width.min(u16::try_from(label.width()).unwrap_or(0) + u16::from(pad.is_empty()));
        canvas.line(rest, label);
        canvas.hit(Rect { width, ..rest }, Hit::Action(tab));
        rest = Rect { x: rest.x + width, width: rest.width - width, ..rest };
    }
    let place = desk
        .project()
        .into_iter()
        .flat_map(|project| [Some(&project.name), project.branch.as_ref()])
        .flatten()
        .map(Span::raw);
    let demo = (*mode == Mode::Demo)
        .then(|| Span::styled(if rest.width < 16 { "DEMO" } else { "SCRIPTED DEMO" }, theme::WARNING.bold()));
    let label = [lines::join(demo.clone().into_iter().chain(place), " · "), Line::from_iter(demo)];
    let rest = Rect { width: rest.width.saturating_sub(1), ..rest };
    canvas.spread(
        rest,
        Line::default(),
        label.into_iter().find(|label| label.width() <= rest.width.into()).unwrap_or_default(),
    );
}

fn footer(canvas: &mut Canvas<'_>, area: Rect, desk: &Desk, tabs: &mut Tabs, scopes: &[Scope]) {
    if desk.acts_under_way > 0 {
        return canvas.line(area, Span::styled("● Working…", theme::ACCENT));
    }
    if scopes.contains(&Scope::Writing) {
        return;
    }
    if let Some(remark) = &desk.remark {
        return canvas.line(area, Span::styled(remark, theme::STRONG));
    }
    // Banners show the keys of their own scopes.
    let has_banner = |scope| {
        matches!(scope, Scope::Receipt | Scope::Checkpoint | Scope::Gate | Scope::Ordered | Scope::Timeout)
    };
    let own = keymap::available(scopes).filter(|action| {
        let binding = action.binding();
        !binding.label.is_empty()
            && !matches!(binding.scope, Scope::Everywhere | Scope::Tabs)
            && !has_banner(binding.scope)
    });
    let mut actions: Vec<_> = tabs
        .current()
        .common_hints()
        .iter()
        .copied()
        .chain(own)
        .chain([Action::Help, Action::Quit])
        .collect();
    while actions.len() > 2 && canvas.hint_rows(&actions, area.width) > 1 {
        actions.remove(actions.len() - 3);
    }
    canvas.hints(area, &actions);
}

fn outcome_banner(canvas: &mut Canvas<'_>, area: Rect, outcome: &Result<Receipt>) -> Rect {
    match outcome {
        Ok(receipt) => {
            let mut text = vec![Line::styled(&receipt.outcome, theme::STRONG)];
            text.extend(receipt.notes.iter().map(|note| {
                Line::styled(note, if note.starts_with("NOT ") { theme::BAD.bold() } else { theme::PLAIN })
            }));
            text.extend(
                receipt
                    .paste
                    .iter()
                    .map(|line| Line::styled(format!("For your agent: {line}"), theme::QUIET)),
            );
            let actions = Vec::from_iter(receipt.paste.as_ref().map(|_| Action::CopyLine));
            canvas.banner(area, theme::GOOD, "✓ Done", &text, &actions)
        }
        Err(error) => {
            let text = [Line::styled(&error.message, theme::STRONG), Line::raw(&error.hint)];
            canvas.banner(area, theme::BAD, "▲ Not done", &text, &[])
        }
    }
}

//! What surrounds every tab: the tab bar, the last outcome, and the footer.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::desk::Desk;
use super::keys::{Action, Scope};
use super::tabs::Tabs;
use super::{Mode, keymap, theme};
use crate::system::{Receipt, Result};

/// Returns the area left for the tab.
pub fn draw(canvas: &mut Canvas<'_>, desk: &Desk, mode: &Mode, tabs: &mut Tabs, scopes: &[Scope]) -> Rect {
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [top, mut body, bottom] = Layout::vertical(rows).areas(canvas.buffer.area);
    tab_bar(canvas, top, mode, tabs);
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

fn tab_bar(canvas: &mut Canvas<'_>, area: Rect, _mode: &Mode, _tabs: &Tabs) {
    canvas.line(area, Span::styled(" Review ", theme::SELECTED.bold()));
}

fn footer(canvas: &mut Canvas<'_>, area: Rect, desk: &Desk, tabs: &mut Tabs, scopes: &[Scope]) {
    if desk.acts_under_way > 0 {
        return canvas.line(area, Span::styled("● Working…", theme::ACCENT));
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
        !binding.label.is_empty() && binding.scope != Scope::Everywhere && !has_banner(binding.scope)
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
            text.extend(receipt.notes.iter().map(Line::raw));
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

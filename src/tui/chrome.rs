//! What surrounds every tab: the tab bar, the last outcome, and the footer.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, ClickTarget};
use super::keys::{Action, Scope};
use super::mode::Mode;
use super::shared::Shared;
use super::tabs::{TABS, Tabs};
use super::widgets::lines;
use super::{guide, keymap, theme};
use crate::workflow::inbox::Target;

/// Returns the area left for the tab.
pub fn draw(
    canvas: &mut Canvas<'_>,
    shared: &Shared,
    mode: &Mode,
    tabs: &mut Tabs,
    scopes: &[Scope],
) -> Rect {
    let rows = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ];
    let [top, mut body, bottom] = Layout::vertical(rows).areas(canvas.buffer.area);
    tab_bar(canvas, top, shared, mode, tabs);
    if shared.dialogs.is_empty() {
        footer(
            canvas,
            bottom.inner(Margin::new(1, 0)),
            shared,
            tabs,
            scopes,
        );
    }
    let problems = shared
        .snapshot
        .problems
        .iter()
        .take(2)
        .map(|problem| Line::styled(format!(" ▲ {problem}"), theme::WARNING));
    body = canvas.take_lines(body, problems.collect());
    if matches!(mode, Mode::Demo) {
        body = guide::draw(canvas, body, tabs.shown);
    }
    shared.outcome.draw(canvas, body)
}

fn tab_bar(canvas: &mut Canvas<'_>, mut area: Rect, shared: &Shared, mode: &Mode, tabs: &Tabs) {
    if matches!(mode, Mode::Watch(_)) {
        return watch_bar(canvas, area, tabs);
    }
    let waiting = || shared.snapshot.waiting();
    let questions = waiting()
        .filter(|item| matches!(item.target, Some(Target::Question(_))))
        .count();
    let feedback = shared
        .project()
        .into_iter()
        .flat_map(|project| &project.feedback);
    let comments = feedback
        .filter(|one| one.is_unsent() || one.can_recheck())
        .count();
    let counts = [waiting().count(), 0, 0, questions, 0, comments];
    let labels = |room| {
        Vec::from_iter(
            TABS.into_iter()
                .zip(counts)
                .map(|(tab, count)| tab_label(canvas, tab, count, tab == tabs.shown, room)),
        )
    };
    // A demo must say so at any width that can be used.
    let spare = if matches!(mode, Mode::Demo) {
        "SCRIPTED".len()
    } else {
        0
    };
    let fits = |&room: &Room| {
        let gap = usize::from(room != Room::Ample);
        labels(room)
            .iter()
            .map(|label| label.width() + gap)
            .sum::<usize>()
            + spare
            < area.width.into()
    };
    let room = [Room::Ample, Room::Tight]
        .into_iter()
        .find(fits)
        .unwrap_or(Room::Least);
    let is_cramped = room != Room::Ample;
    for (tab, label) in TABS.into_iter().zip(labels(room)) {
        let width = area
            .width
            .min(u16::try_from(label.width()).unwrap_or(0) + u16::from(is_cramped));
        canvas.line(area, label);
        canvas.hit(Rect { width, ..area }, ClickTarget::Action(tab));
        area = Rect {
            x: area.x + width,
            width: area.width - width,
            ..area
        };
    }
    area.width = area.width.saturating_sub((!is_cramped).into());
    let fitting = whereabouts(shared, mode, tabs)
        .into_iter()
        .find(|label| label.width() <= area.width.into());
    canvas.spread(area, Line::default(), fitting.unwrap_or_default());
}

fn watch_bar(canvas: &mut Canvas<'_>, area: Rect, tabs: &Tabs) {
    let shows_logs = tabs.shown == Action::ShowLogs;
    if !tabs.has_both_watched(canvas.snapshot) {
        let name = if shows_logs { " Logs " } else { " Review " };
        return canvas.line(area, Span::styled(name, theme::SELECTED.bold()));
    }
    let both = [Action::ShowLogs, Action::ShowWatched];
    let labels =
        both.map(|tab| tab_label(canvas, tab, 0, (tab == both[0]) == shows_logs, Room::Ample));
    let widths = labels
        .each_ref()
        .map(|label| u16::try_from(label.width()).unwrap_or(0));
    let places: [Rect; 2] = Layout::horizontal(widths).areas(area);
    for ((tab, label), place) in both.into_iter().zip(labels).zip(places) {
        canvas.line(place, label);
        canvas.hit(place, ClickTarget::Action(tab));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Ample,
    /// No padding or brackets.
    Tight,
    /// The other tabs' names are cut short too.
    Least,
}

fn short_name(tab: Action) -> &'static str {
    match tab {
        Action::ShowReview => "Rev",
        Action::ShowReports => "Rep",
        Action::ShowQuestions => "Qs",
        Action::ShowMemory => "Mem",
        Action::ShowChanges => "Chg",
        other => other.binding().label,
    }
}

fn tab_label(
    canvas: &Canvas<'_>,
    tab: Action,
    count: usize,
    is_shown: bool,
    room: Room,
) -> Line<'static> {
    let key = canvas.keymap.name(tab).unwrap_or_default();
    let is_cramped = room != Room::Ample;
    let name = if room == Room::Least && !is_shown {
        short_name(tab)
    } else {
        tab.binding().label
    };
    let pad = if is_cramped { "" } else { " " };
    let count = match count {
        0 => String::new(),
        _ if is_cramped => format!(":{count}"),
        _ => format!(" ({count})"),
    };
    if is_shown {
        return Line::styled(
            format!("{pad}{key} {name}{count}{pad}"),
            theme::SELECTED.bold(),
        );
    }
    let key = Span::styled(format!("{pad}{key} "), theme::QUIET);
    Line::from(vec![
        key,
        name.into(),
        Span::styled(count, theme::ATTENTION),
        pad.into(),
    ])
}

/// Ways of saying which project this is, the longest first.
fn whereabouts<'a>(shared: &'a Shared, mode: &Mode, tabs: &'a Tabs) -> Vec<Line<'a>> {
    if let Some((name, branch)) = tabs
        .changes
        .other_checkout()
        .filter(|_| tabs.shown == Action::ShowChanges)
    {
        return vec![
            lines::join([name.clone(), branch.unwrap_or_default().into()], " · "),
            name.into(),
        ];
    }
    let project = match tabs.reviewed_project() {
        Some(name) => shared
            .snapshot
            .projects
            .iter()
            .find(|project| project.name == name),
        None => shared.project(),
    };
    let name = tabs
        .reviewed_project()
        .or(project.map(|project| &*project.name))
        .unwrap_or_default();
    let branch = project
        .and_then(|project| project.branch.as_deref())
        .unwrap_or_default();
    let count = shared.snapshot.projects.len();
    let shows_all = count > 1 && matches!(tabs.shown, Action::ShowInbox | Action::ShowQuestions);
    let place = if shows_all {
        format!("{count} projects").into()
    } else {
        lines::join([name, branch], " · ")
    };
    if !matches!(mode, Mode::Demo) {
        return if shows_all {
            vec![place]
        } else {
            vec![place, name.into()]
        };
    }
    let demo = |words| Line::styled(words, theme::WARNING.bold());
    vec![
        lines::join([demo("SCRIPTED DEMO"), place], " · "),
        demo("SCRIPTED DEMO"),
        demo("SCRIPTED"),
        demo("DEMO"),
    ]
}

fn footer(canvas: &mut Canvas<'_>, area: Rect, shared: &Shared, tabs: &mut Tabs, scopes: &[Scope]) {
    if shared.acts_under_way > 0 {
        return canvas.line(area, Span::styled("● Working…", theme::ACCENT));
    }
    if scopes.contains(&Scope::Writing) {
        return;
    }
    if let Some(remark) = &shared.remark {
        return canvas.line(area, Span::styled(remark, theme::STRONG));
    }
    let mut actions = Vec::from_iter(
        scopes
            .contains(&Scope::Answerable)
            .then_some(Action::Answer),
    );
    actions.extend(tabs.current().common_hints());
    actions.extend(keymap::available(scopes).filter(|&action| belongs_in_footer(action)));
    actions.retain(|&action| canvas.keymap.is_in_force(scopes, action));
    // The checkpoint's banner has it.
    actions.retain(|&action| action != Action::Discuss || !scopes.contains(&Scope::Checkpoint));
    actions.extend([Action::Help, Action::Quit]);
    while actions.len() > 2 && canvas.hint_rows(&actions, area.width) > 1 {
        actions.remove(actions.len() - 3);
    }
    canvas.hints(area, &actions);
}

fn belongs_in_footer(action: Action) -> bool {
    let binding = action.binding();
    let has_banner = matches!(
        binding.scope,
        Scope::Receipt
            | Scope::Checkpoint
            | Scope::Gate
            | Scope::Ordered
            | Scope::Timeout
            | Scope::Applicable
            | Scope::Revertible
            | Scope::Triage
            | Scope::Exportable
            | Scope::Plan
            | Scope::WaitingPlan
            | Scope::PlanComment
    );
    !binding.label.is_empty()
        && !has_banner
        && !matches!(
            binding.scope,
            Scope::Everywhere
                | Scope::Findings
                | Scope::Tabs
                | Scope::Watching
                | Scope::Answerable
                | Scope::Session
        )
}

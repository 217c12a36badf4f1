//! One dimension's pane: its state, its findings and its log.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::finding;
use crate::review::finding::{Counts, DesignFinding};
use crate::review::overlap::Member;
use crate::review::{Dimension, DimensionState, LogSource, Review, Stage};
use crate::text::phrase;
use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::keys::Action;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Selection};
use crate::tui::widgets::log_view::LogView;
use crate::tui::widgets::{badge, lines};

const NARROWEST: u16 = 34;
/// In a narrower pane a finding's title matters more.
const WIDE_ENOUGH_FOR_STATUS: u16 = 54;
/// A border, one line of log, and a border.
const FOLDED: u16 = 3;

/// Side by side where they fit, else stacked with the most room for the focused one. A hidden pane's area is empty.
pub fn lay_out(area: Rect, count: usize, focus: usize, is_zoomed: bool) -> Vec<Rect> {
    let across = usize::from(area.width / NARROWEST);
    let evenly = |count| vec![Constraint::Fill(1); count];
    let stacked = |others| {
        let heights = (0..count).map(|index| {
            if index == focus {
                Constraint::Fill(1)
            } else {
                Constraint::Length(others)
            }
        });
        Layout::vertical(heights).split(area).to_vec()
    };
    let spare = usize::from(area.height).saturating_sub(7) / count.saturating_sub(1).max(1);
    if is_zoomed {
        stacked(0)
    } else if count <= across {
        Layout::horizontal(evenly(count)).split(area).to_vec()
    } else if across >= 2 && count >= 4 && count.div_ceil(across) * 9 <= area.height.into() {
        let rows = Layout::vertical(evenly(count.div_ceil(across))).split(area);
        rows.iter()
            .flat_map(|row| {
                Layout::horizontal(evenly(count.div_ceil(rows.len())))
                    .split(*row)
                    .to_vec()
            })
            .collect()
    } else if count * 10 <= area.height.into() {
        Layout::vertical(evenly(count)).split(area).to_vec()
    } else {
        stacked(if spare >= FOLDED.into() {
            FOLDED
        } else {
            u16::from(spare > 0)
        })
    }
}

pub fn state_mark(dimension: &Dimension) -> Span<'static> {
    let (glyph, style) = match dimension.state {
        DimensionState::Running if dimension.is_silent || dimension.soft_timeout => {
            ('▲', theme::WARNING)
        }
        DimensionState::Running => ('●', theme::ACCENT),
        DimensionState::Done => ('✓', theme::GOOD),
        DimensionState::Refused => ('■', theme::PLAIN),
        _ => ('▲', theme::BAD.bold()),
    };
    Span::styled(format!("{glyph} {}", dimension.outcome()), style)
}

/// Nothing found yet, nothing found before it broke, and nothing found are different things.
pub fn priorities(dimension: &Dimension, counts: &Counts) -> Line<'static> {
    let each = counts.by_priority.iter().map(|(priority, n)| {
        Span::styled(
            format!("{n} {}", priority.word()),
            badge::of_priority(*priority).style,
        )
    });
    match dimension.state {
        _ if counts.total > 0 => lines::join(each, "  "),
        DimensionState::Running => "no findings yet".into(),
        DimensionState::Done => "no findings".into(),
        _ => Line::styled("unfinished, nothing reported", theme::WARNING),
    }
}

/// At the checkpoint the question is about round 1, although round 2 has begun.
fn listed<'a>(review: &Review, dimension: &'a Dimension) -> Vec<&'a DesignFinding> {
    let is_listed = |finding: &&DesignFinding| {
        review.stage != Stage::RoundOneCheckpoint || finding.round() <= 1
    };
    dimension.findings.list.iter().filter(is_listed).collect()
}

pub struct Pane {
    pub source: LogSource,
    pub log: LogView,
    pub selection: Selection<String>,
    /// The findings that another dimension raised too.
    echoed: Vec<String>,
}

impl Pane {
    pub fn new(source: LogSource) -> Self {
        Self {
            log: LogView::new(source.clone()),
            source,
            selection: Selection::default(),

            echoed: Vec::new(),
        }
    }

    pub fn sync(&mut self, review: &Review, dimension: &Dimension, overlaps: &[Vec<Member>]) {
        self.echoed = overlaps
            .iter()
            .flatten()
            .filter(|(name, _)| *name == dimension.name)
            .map(|(_, id)| id.clone())
            .collect();
        self.selection.sync(
            listed(review, dimension)
                .iter()
                .map(|finding| finding.id.clone()),
        );
    }

    pub fn act(&mut self, action: Action, shared: &mut Shared) {
        if matches!(action, Action::Up | Action::Down) && self.selection.key().is_some() {
            self.selection.act(action);
        } else {
            self.log.act(action, shared);
        }
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        review: &Review,
        dimension: &Dimension,
    ) {
        let Place {
            area, is_focused, ..
        } = place;
        let findings = listed(review, dimension);
        let counts = counts(dimension, &findings);
        let title = lines::join(
            [
                Span::styled(&dimension.name, theme::STRONG),
                state_mark(dimension),
            ],
            " ",
        );
        let border = if is_focused {
            theme::ACCENT
        } else {
            theme::QUIET
        };
        canvas.hit(area, ClickTarget::Pane(place.pane));
        if area.height < FOLDED {
            let area = Rect {
                x: area.x + 2.min(area.width),
                width: area.width.saturating_sub(4),
                ..area
            };
            return canvas.spread(
                area,
                lines::join([title, priorities(dimension, &counts)], "  "),
                dimension.cost_words().into(),
            );
        }

        let mut inside = canvas.frame(area, border, title, dimension.cost_words().into());
        let quiet_for = dimension
            .last_activity
            .map(|at| format!("active {} ago", phrase::age(at, canvas.now)));
        let quiet_for = Line::styled(
            quiet_for.unwrap_or_default(),
            if dimension.is_silent {
                theme::WARNING
            } else {
                theme::QUIET
            },
        );
        if inside.height < 4 {
            canvas.footnote(area, priorities(dimension, &counts), quiet_for);
        } else {
            canvas.footnote(area, self.log.caption(), quiet_for);
            inside = self.draw_findings(
                canvas,
                Place {
                    area: inside,
                    ..place
                },
                dimension,
                &findings,
                border,
            );
        }
        self.log.draw(canvas, inside);
    }

    /// Returns the room left for the log.
    fn draw_findings(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        dimension: &Dimension,
        findings: &[&DesignFinding],
        border: Style,
    ) -> Rect {
        let rest = canvas.take_lines(place.area, summary(canvas, dimension, findings, place.area));
        let room = (rest.height.saturating_sub(1) * 3)
            .div_ceil(5)
            .min(rest.height.saturating_sub(2));
        let height = u16::try_from(findings.len()).unwrap_or(u16::MAX).min(room);
        self.selection.draw_items(
            canvas,
            Place {
                area: Rect { height, ..rest },
                ..place
            },
            |row| {
                let finding = findings[row];
                let words = vec![
                    finding::badge(finding),
                    Span::styled(format!(" {} ", finding.id), theme::QUIET),
                    Span::styled(
                        if self.echoed.contains(&finding.id) {
                            "◆ "
                        } else {
                            ""
                        },
                        theme::ACCENT,
                    ),
                    Span::raw(&finding.title),
                ];
                let aside = if rest.width >= WIDE_ENOUGH_FOR_STATUS {
                    dimension.standing_of(finding)
                } else {
                    dimension.say_on(finding).unwrap_or_default()
                };
                (words.into(), Line::styled(aside, theme::QUIET))
            },
        );

        let below = Rect {
            y: rest.y + height,
            height: rest.height - height,
            ..rest
        };
        canvas.divider(below, border, self.selection.below())
    }
}

fn counts(dimension: &Dimension, listed: &[&DesignFinding]) -> Counts {
    if listed.is_empty() {
        dimension.counts()
    } else {
        Counts::of(listed.iter().copied())
    }
}

/// The counts, and whatever is amiss.
fn summary(
    canvas: &Canvas<'_>,
    dimension: &Dimension,
    listed: &[&DesignFinding],
    area: Rect,
) -> Vec<Line<'static>> {
    let counts = counts(dimension, listed);
    let statuses = match dimension.findings.list.len() - listed.len() {
        0 => counts.statuses(),
        later => format!("{}, {later} more since", counts.statuses()),
    };
    let parts = [
        priorities(dimension, &counts),
        Line::styled(statuses, theme::QUIET),
    ];
    let together = lines::join(parts.clone(), " · ");
    let is_roomy = area.height >= 12;
    let mut summary = if is_roomy && together.width() > area.width.into() {
        parts.into()
    } else {
        vec![together]
    };

    // Processes have not been searched for at the first glance.
    let is_known = |remark: &String| canvas.snapshot.is_complete || !remark.starts_with("process");
    let width = if is_roomy {
        area.width.into()
    } else {
        usize::MAX
    };
    let rows = |remark| {
        let rows = lines::hang(
            Span::styled("▲ ", theme::WARNING),
            &Line::styled(remark, theme::WARNING),
            width,
        );
        rows.into_iter().take(3)
    };
    let remarks = dimension
        .remarks()
        .into_iter()
        .filter(is_known)
        .flat_map(rows);
    summary.extend(remarks.take(usize::from(area.height / 4)));
    summary
}

//! One dimension's pane: its state, its findings and its log.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::finding;
use crate::review::finding::{Counts, DesignFinding};
use crate::review::overlap::Member;
use crate::review::{Dimension, DimensionState, Review, Stage, Warning};
use crate::run::LogSource;
use crate::tui::canvas::Canvas;
use crate::tui::keys::Action;
use crate::tui::log_pages::LogOwner;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Selection};
use crate::tui::widgets::log_view::LogView;
use crate::tui::widgets::run_pane::RunPane;
use crate::tui::widgets::{badge, lines};

/// In a narrower pane a finding's title matters more.
const WIDE_ENOUGH_FOR_STATUS: u16 = 54;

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

pub struct DimensionPane {
    pub log: LogView,
    pub findings: FindingList,
}

impl DimensionPane {
    pub fn new(source: LogSource) -> Self {
        Self {
            log: LogView::new(LogOwner::Review, source),
            findings: FindingList::default(),
        }
    }

    pub fn sync(&mut self, review: &Review, dimension: &Dimension, overlaps: &[Vec<Member>]) {
        self.findings.echoed = overlaps
            .iter()
            .flatten()
            .filter(|(name, _)| *name == dimension.name)
            .map(|(_, id)| id.clone())
            .collect();
        self.findings.selection.sync(
            listed(review, dimension)
                .iter()
                .map(|finding| finding.id.clone()),
        );
    }

    pub fn act(&mut self, action: Action, shared: &mut Shared) {
        if matches!(action, Action::Up | Action::Down) && self.findings.selection.key().is_some() {
            self.findings.selection.act(action);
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
        let findings = listed(review, dimension);
        let pane = RunPane {
            status: &dimension.status(),
            tally: priorities(dimension, &counts(dimension, &findings)),
            log: &mut self.log,
        };
        pane.draw(canvas, place, |canvas, inside, border| {
            self.findings
                .draw(canvas, inside, dimension, &findings, border)
        });
    }
}

#[derive(Default)]
pub struct FindingList {
    pub selection: Selection<String>,
    /// The findings that another dimension raised too.
    echoed: Vec<String>,
}

impl FindingList {
    /// Returns the room left for the log.
    fn draw(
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
                    dimension.own_word_on(finding).unwrap_or_default()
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
    let is_known = |warning: &Warning<'_>| {
        canvas.snapshot.is_complete || *warning != Warning::ProcessNotVisible
    };
    let width = if is_roomy {
        area.width.into()
    } else {
        usize::MAX
    };
    let rows = |warning: Warning<'_>| {
        let rows = lines::hang(
            Span::styled("▲ ", theme::WARNING),
            &Line::styled(warning.to_string(), theme::WARNING),
            width,
        );
        rows.into_iter().take(3)
    };
    let warnings = dimension
        .warnings()
        .into_iter()
        .filter(is_known)
        .flat_map(rows);
    summary.extend(warnings.take(usize::from(area.height / 4)));
    summary
}

//! One dimension's pane: its state, its findings and its log.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::finding;
use crate::review::finding::{Counts, DesignFinding};
use crate::review::overlap::Member;
use crate::review::{Dimension, DimensionState, Review, Stage, Warning};
use crate::run::LogSource;
use crate::tui::canvas::Canvas;
use crate::tui::log_pages::LogOwner;
use crate::tui::theme;
use crate::tui::widgets::list::{Place, Selection};
use crate::tui::widgets::log_view::LogView;
use crate::tui::widgets::run_pane::RunPane;
use crate::tui::widgets::{badge, lines};

/// In a narrower pane a finding's title matters more.
const WIDE_ENOUGH_FOR_IDS: u16 = 70;
/// In a lower pane the findings matter more than their counts, and than a rule above the log.
const HIGH_ENOUGH_FOR_COUNTS: u16 = 8;

/// Nothing found yet, nothing found before it broke, and nothing found are different things.
pub fn priorities(dimension: &Dimension, counts: &Counts) -> Line<'static> {
    let each = counts.by_priority.iter().map(|(priority, n)| {
        let remains = |finding: &DesignFinding| {
            finding.priority == *priority && !finding::is_settled(dimension, finding)
        };
        let list = &dimension.findings.list;
        let style = if list.is_empty() || list.iter().any(remains) {
            badge::of_priority(*priority).style
        } else {
            theme::QUIET
        };
        Span::styled(format!("{n} {}", priority.word()), style)
    });
    match dimension.state {
        _ if counts.total > 0 => lines::join(each, "  "),
        DimensionState::Running => "no findings yet".into(),
        DimensionState::Done => "no findings".into(),
        _ => Line::styled("unfinished, nothing reported", theme::WARNING),
    }
}

/// At the checkpoint the question is about round 1, although round 2 has begun.
fn counted<'a>(review: &Review, dimension: &'a Dimension) -> Vec<&'a DesignFinding> {
    let is_counted = |finding: &&DesignFinding| {
        review.stage != Stage::RoundOneCheckpoint || finding.round() <= 1
    };
    dimension.findings.list.iter().filter(is_counted).collect()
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

    pub fn sync(&mut self, dimension: &Dimension, overlaps: &[Vec<Member>]) {
        self.findings.glyphs.echoed = overlaps
            .iter()
            .flatten()
            .filter(|(name, _)| *name == dimension.name)
            .map(|(_, id)| id.clone())
            .collect();
        let findings = dimension.findings.list.iter();
        self.findings
            .selection
            .sync(findings.map(|finding| finding.id.clone()));
    }

    /// The rows that its findings would take in a pane of this width, with whole titles if `room` allows.
    pub fn rows_wanted(&self, dimension: &Dimension, width: u16, room: usize) -> usize {
        let wrapped = self
            .findings
            .wrapped(dimension, width.saturating_sub(4), room);
        wrapped
            .as_deref()
            .map_or(dimension.findings.list.len(), height_of)
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        has_selection: bool,
        review: &Review,
        dimension: &Dimension,
    ) {
        let findings = counted(review, dimension);
        let pane = RunPane {
            status: &dimension.status(),
            tally: priorities(dimension, &counts(dimension, &findings)),
            log: &mut self.log,
        };
        pane.draw(canvas, place, |canvas, inside, border| {
            let inside = Place {
                is_focused: has_selection,
                ..inside
            };
            self.findings
                .draw(canvas, inside, dimension, &findings, border)
        });
    }
}

#[derive(Default)]
pub struct FindingList {
    pub selection: Selection<String>,
    glyphs: Glyphs,
}

/// The ids of the findings that get a glyph before their title.
#[derive(Default)]
struct Glyphs {
    /// Another dimension raised them too.
    echoed: Vec<String>,
    ticked: Vec<String>,
}

impl FindingList {
    /// Each finding with its whole title, if that takes no more than `room` rows.
    fn wrapped(&self, dimension: &Dimension, width: u16, room: usize) -> Option<Vec<TallRow>> {
        let item = |finding: &DesignFinding| {
            let state = finding::state(dimension, finding);
            let mut badge = finding::badge(dimension, finding);
            badge.content.to_mut().push(' ');
            let words = words(dimension, finding, &self.glyphs, width);
            (
                lines::hang(
                    badge,
                    &words,
                    usize::from(width).saturating_sub(state.width() + 1),
                ),
                state,
            )
        };
        let items: Vec<_> = dimension
            .findings
            .list
            .iter()
            .take(room + 1)
            .map(item)
            .collect();
        (height_of(&items) <= room).then_some(items)
    }

    /// Returns the room left for the log.
    fn draw(
        &mut self,
        canvas: &mut Canvas<'_>,
        place: Place,
        dimension: &Dimension,
        counted: &[&DesignFinding],
        border: Style,
    ) -> Rect {
        let findings = &dimension.findings.list;
        let rest = canvas.take_lines(place.area, summary(canvas, dimension, counted, place.area));
        let frame = place.area.outer(Margin::new(2, 1));
        let is_low = rest.height < HIGH_ENOUGH_FOR_COUNTS - 2;
        let room = match rest.height {
            // A finding that is out of sight matters more than a line of log.
            height if is_low => height,
            height => height - (height / 3).clamp(2, 5),
        };
        let is_ticked =
            |finding: &&DesignFinding| canvas.ticks.has(&finding::tick_key(dimension, finding));
        self.glyphs.ticked = findings
            .iter()
            .filter(is_ticked)
            .map(|finding| finding.id.clone())
            .collect();
        let wrapped = self.wrapped(dimension, rest.width, room.into());
        let height = wrapped.as_deref().map_or(findings.len(), height_of);
        let height = u16::try_from(height).unwrap_or(u16::MAX).min(room);
        let [rows, below] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(rest);
        let (place, glyphs) = (
            Place {
                area: rows,
                ..place
            },
            &self.glyphs,
        );
        match wrapped {
            Some(items) => self.selection.draw_tall_items(canvas, place, items),
            None => self.selection.draw_items(canvas, place, |index| {
                let finding = &findings[index];
                let words = [
                    finding::badge(dimension, finding).into(),
                    words(dimension, finding, glyphs, rest.width),
                ];
                (lines::join(words, " "), finding::state(dimension, finding))
            }),
        }
        if below.height < 2 {
            canvas.footnote(frame, self.selection.below(), Line::default());
            return below;
        }
        canvas.divider(below, border, self.selection.below())
    }
}

type TallRow = (Vec<Line<'static>>, Line<'static>);

fn height_of(items: &[TallRow]) -> usize {
    items.iter().map(|(rows, _)| rows.len()).sum()
}

fn words(
    dimension: &Dimension,
    finding: &DesignFinding,
    glyphs: &Glyphs,
    width: u16,
) -> Line<'static> {
    let mut words = Vec::new();
    if width >= WIDE_ENOUGH_FOR_IDS {
        words.push(Line::styled(finding.id.clone(), theme::QUIET));
    }
    if glyphs.ticked.contains(&finding.id) {
        words.push(Line::styled("●", theme::KEY));
    }
    if glyphs.echoed.contains(&finding.id) {
        words.push(Line::styled("◆", theme::ACCENT));
    }
    let style = if finding::is_settled(dimension, finding) {
        theme::QUIET
    } else {
        theme::PLAIN
    };
    words.push(lines::with_code_spans(&finding.title).patch_style(style));
    lines::join(words, " ")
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
    let later = dimension.findings.list.len() - listed.len();
    // A listed finding has its status in its row.
    let aside = match later {
        _ if listed.is_empty() => counts.statuses(),
        0 => String::new(),
        later => format!("{later} more since"),
    };
    let is_roomy = area.height >= 12;
    let mut summary = Vec::new();
    if area.height >= HIGH_ENOUGH_FOR_COUNTS || listed.is_empty() {
        summary.push(lines::join(
            [
                priorities(dimension, &counts),
                Line::styled(aside, theme::QUIET),
            ],
            " · ",
        ));
    }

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
    summary.extend(warnings.take(usize::from(area.height / 3)));
    summary
}

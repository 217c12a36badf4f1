//! The rows of the Changes tab's list.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::changes::FileChange;
use crate::changes::viewed::Viewed;
use crate::feedback::Feedback;
use crate::git::FileStatus;
use crate::text;
use crate::tui::theme;
use crate::tui::widgets::lines;

/// For a file's size and whether it was reviewed, beside its name.
const WIDE_ENOUGH_FOR_BOTH: u16 = 42;

pub fn of_feedback(feedback: &Feedback) -> (Line<'static>, Line<'static>) {
    let state = super::feedback::state(feedback);
    let style = if feedback.is_settled() {
        theme::QUIET
    } else {
        theme::PLAIN
    };
    let words = vec![
        Span::styled("┗ ", state.style),
        Span::styled(text::one_line(&feedback.text), style),
    ];
    (words.into(), state.into())
}

pub fn of_file(
    file: &FileChange,
    has_feedback: bool,
    was_reviewed: Option<bool>,
    width: u16,
) -> (Line<'static>, Line<'static>) {
    let glyph = match file.viewed {
        _ if file.status() == FileStatus::Conflicted => Span::styled("▲ ", theme::WARNING),
        Viewed::Yes => Span::styled("✓ ", theme::GOOD),
        Viewed::Earlier(_) => Span::styled("● ", theme::ATTENTION),
        Viewed::No => Span::raw("  "),
    };
    let word = match file.status() {
        FileStatus::Modified if file.is_generated => "generated",
        FileStatus::Modified if file.size == Some((0, 0)) => "same text",
        FileStatus::Modified => "",
        FileStatus::Added => "new",
        status => status.into(),
    };
    let has_room = was_reviewed.is_none() || width >= WIDE_ENOUGH_FOR_BOTH;
    let aside = lines::join(
        [
            Line::styled(if has_feedback { "┗" } else { "" }, theme::ACCENT),
            Line::styled(word, theme::QUIET),
            if has_room {
                size(file)
            } else {
                Line::default()
            },
            match was_reviewed {
                Some(true) => Line::styled("reviewed", theme::QUIET),
                Some(false) => Line::styled("unreviewed", theme::WARNING),
                None => Line::default(),
            },
        ],
        " ",
    );
    let room = usize::from(width).saturating_sub(aside.width() + 3);
    let path = text::one_line(file.path());
    let (folder, name) =
        path.split_at(path.trim_end_matches('/').rfind('/').map_or(0, |at| at + 1));
    let is_done = file.is_generated || file.viewed == Viewed::Yes;
    let words = vec![
        glyph,
        Span::styled(
            tail(folder, room.saturating_sub(name.width())),
            theme::QUIET,
        ),
        Span::styled(
            name.to_owned(),
            if is_done { theme::QUIET } else { theme::PLAIN },
        ),
    ];
    (words.into(), aside)
}

pub fn size(file: &FileChange) -> Line<'static> {
    match (file.kind_word(), file.size) {
        (Some(kind), _) => Line::styled(kind, theme::WARNING),
        (None, Some((added, removed))) => lines::size_of_change(added, removed),
        (None, None) => Line::default(),
    }
}

/// The folders nearest to a file say the most about it.
fn tail(folder: &str, room: usize) -> String {
    if folder.width() <= room {
        return folder.into();
    }
    let mut tails = folder
        .match_indices('/')
        .map(|(at, _)| format!("…{}", &folder[at..]));
    tails.find(|tail| tail.width() <= room).unwrap_or_default()
}

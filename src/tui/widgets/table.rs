//! Laying out a Markdown table for a width.

use ratatui::text::{Line, Span};

use super::lines;
use crate::tui::theme;

const GAP: &str = " │ ";
/// A column squeezed below this is harder to read than a list of fields.
const NARROWEST: usize = 12;

/// Each row is its cells and its offset in the source; the first is the header.
pub fn lay_out(rows: &[(Vec<Line<'static>>, usize)], width: usize) -> Vec<(Line<'static>, usize)> {
    let Some((header, _)) = rows.first() else {
        return Vec::new();
    };
    let natural = |column| {
        rows.iter()
            .filter_map(|(cells, _)| cells.get(column))
            .map(Line::width)
            .max()
            .unwrap_or(0)
            .max(1)
    };
    let natural: Vec<usize> = (0..header.len()).map(natural).collect();
    let room = width.saturating_sub(3 * header.len().saturating_sub(1));
    let fits = |cap: &usize| natural.iter().map(|&width| width.min(*cap)).sum::<usize>() <= room;
    let Some(cap) = (NARROWEST..=width.max(NARROWEST)).rev().find(fits) else {
        return as_fields(rows, width);
    };
    let widths: Vec<_> = natural.iter().map(|&width| width.min(cap)).collect();

    let mut laid_out = Vec::new();
    for (index, (cells, offset)) in rows.iter().enumerate() {
        let wrapped: Vec<_> = cells
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| lines::wrap(cell, width))
            .collect();
        for row in 0..wrapped.iter().map(Vec::len).max().unwrap_or(1) {
            let padded = wrapped.iter().zip(&widths).map(|(cell, width)| {
                let mut line = cell.get(row).cloned().unwrap_or_default();
                line.push_span(" ".repeat(width.saturating_sub(line.width())));
                line
            });
            laid_out.push((lines::join(padded, GAP), *offset));
        }
        if index == 0 {
            let rule = widths
                .iter()
                .map(|&width| "─".repeat(width))
                .collect::<Vec<_>>()
                .join("─┼─");
            laid_out.push((Line::from(Span::styled(rule, theme::QUIET)), *offset));
        }
    }
    laid_out
}

fn as_fields(rows: &[(Vec<Line<'static>>, usize)], width: usize) -> Vec<(Line<'static>, usize)> {
    let [(header, _), body @ ..] = rows else {
        return Vec::new();
    };
    let mut laid_out = Vec::new();
    for (cells, offset) in body {
        for (name, cell) in header
            .iter()
            .zip(cells)
            .filter(|(_, cell)| cell.width() > 0)
        {
            let field = lines::join([name.clone(), cell.clone()], ": ");
            laid_out.extend(
                lines::wrap(&field, width)
                    .into_iter()
                    .map(|line| (line, *offset)),
            );
        }
        laid_out.push((Line::default(), *offset));
    }
    laid_out
}

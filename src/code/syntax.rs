//! Syntax colours, as places in the terminal's own palette.
//!
//! A file is coloured a block at a time, by a worker, and only where somebody is looking. So the end of a long file
//! costs no more than its start.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use syntect::easy::HighlightLines;
use syntect::highlighting::Theme;
use syntect::parsing::{SyntaxReference, SyntaxSet};
use two_face::theme::EmbeddedThemeName;

use super::source::Source;

const BLOCK_LINES: usize = 64;
/// How far above a block the grammar starts at least, to learn whether it is in a comment or a string. One that began
/// earlier still is coloured as code.
const RUN_UP: usize = 100;
/// Grammars can take seconds over a minified line.
const LONGEST_LINE: usize = 2_000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static THEME: LazyLock<Theme> = LazyLock::new(|| {
    two_face::theme::extra()
        .get(EmbeddedThemeName::Ansi)
        .clone()
});

/// Bytes of a line, with their colour's index.
pub type Coloured = (Range<usize>, u8);

/// By block, and then by line.
pub(super) struct ColourCache(Vec<OnceLock<Vec<Vec<Coloured>>>>);

impl ColourCache {
    pub fn for_lines(count: usize) -> Self {
        Self(vec![OnceLock::new(); count.div_ceil(BLOCK_LINES)])
    }
}

/// A block that has not been coloured yet.
#[derive(Clone)]
pub struct Block {
    source: Arc<Source>,
    index: usize,
}

/// A line's colours, or else the block to colour first.
pub fn colours(source: &Arc<Source>, line: usize) -> Result<&[Coloured], Block> {
    let index = line / BLOCK_LINES;
    match source.colours.0.get(index).map(OnceLock::get) {
        Some(Some(block)) => Ok(block.get(line % BLOCK_LINES).map_or(&[], Vec::as_slice)),
        Some(None) => Err(Block {
            source: source.clone(),
            index,
        }),
        None => Ok(&[]),
    }
}

impl Block {
    /// Does nothing if it has been done.
    pub fn colour(&self) {
        self.source.colours.0[self.index].get_or_init(|| self.work_out().unwrap_or_default());
    }

    fn work_out(&self) -> Option<Vec<Vec<Coloured>>> {
        let source = &self.source;
        let first = self.index * BLOCK_LINES;
        let mut highlighter = HighlightLines::new(grammar(source)?, &THEME);
        let lines = fresh_start(source, first)..(first + BLOCK_LINES).min(source.line_count());
        let mut block = Vec::new();
        for index in lines {
            let colours = colour_line(&mut highlighter, source.line(index));
            if index >= first {
                block.push(colours);
            }
        }
        Some(block)
    }
}

fn grammar(source: &Source) -> Option<&'static SyntaxReference> {
    let path = Path::new(&source.name);
    let mut names = [path.file_name(), path.extension()].into_iter().flatten();
    names
        .find_map(|name| GRAMMARS.find_syntax_by_extension(name.to_str()?))
        .or_else(|| {
            let first = Some(source.line(0)).filter(|line| line.starts_with("#!"))?;
            GRAMMARS.find_syntax_by_first_line(first)
        })
}

/// A line that is likely to be outside everything: one at the margin, after a blank one.
fn fresh_start(source: &Source, first: usize) -> usize {
    let latest = first.saturating_sub(RUN_UP);
    let earliest = latest.saturating_sub(RUN_UP);
    let is_fresh = |&line: &usize| {
        line == 0
            || (source.line(line - 1).is_empty()
                && source.line(line).starts_with(|c: char| !c.is_whitespace()))
    };
    (earliest..=latest).rfind(is_fresh).unwrap_or(latest)
}

fn colour_line(highlighter: &mut HighlightLines<'_>, line: &str) -> Vec<Coloured> {
    let mut colours = Vec::new();
    if line.len() > LONGEST_LINE {
        return colours;
    }
    let mut start = 0;
    for (style, piece) in highlighter
        .highlight_line(line, &GRAMMARS)
        .unwrap_or_default()
    {
        // This theme gives an index in `r` where `a` is 0, and means the usual text colour otherwise.
        if style.foreground.a == 0 {
            colours.push((start..start + piece.len(), style.foreground.r));
        }
        start += piece.len();
    }
    colours
}

/// The licences of the grammars and the theme, as Markdown.
pub fn acknowledgements() -> String {
    two_face::acknowledgement::listing().to_md()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured_words(source: &Arc<Source>, line: usize) -> Vec<&str> {
        colours(source, line).err().unwrap().colour();
        let colours = colours(source, line).ok().unwrap();
        colours
            .iter()
            .map(|(bytes, _)| &source.line(line)[bytes.clone()])
            .collect()
    }

    #[test]
    fn the_end_of_a_long_file_is_coloured_without_its_start() {
        let source = Source::new("src/a.rs", "fn a() {\n    let b = c;\n}\n\n".repeat(5_000));
        assert!(coloured_words(&source, 19_997).contains(&"let"));
        assert!(colours(&source, 0).is_err());
    }

    #[test]
    fn a_comment_that_began_in_the_block_before_is_still_a_comment() {
        let text = format!("/*\n{}*/\n", "not code\n".repeat(80));
        assert_eq!(coloured_words(&Source::new("a.c", text), 70), ["not code"]);
    }

    #[test]
    fn an_unknown_language_stays_plain() {
        assert_eq!(
            coloured_words(&Source::new("a.nope", "let b\n"), 0),
            [""; 0]
        );
    }
}

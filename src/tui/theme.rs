//! What each colour means. They are the terminal's own, so they suit a light background as well as a dark one,
//! and each is used beside a word or a glyph that says the same.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use crate::core::Context;
use crate::core::config::Theme;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
/// Dimmed rather than grey, since any one grey vanishes on some background.
pub const QUIET: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const KEY: Style = ACCENT.bold();
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARNING: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
/// Waits for the person.
pub const ATTENTION: Style = Style::new().fg(Color::Magenta).bold();
pub const ALARM: Style = BAD.bold().reversed();
pub const SELECTED: Style = Style::new().reversed();
pub const MATCH: Style = WARNING.bold().reversed();

/// Each colour's stand-ins from the 256, on a dark background and on a light one.
const FIXED: [(Color, u8, u8); 6] = [
    (Color::Blue, 111, 26),
    (Color::Red, 203, 160),
    (Color::Green, 114, 28),
    (Color::Yellow, 221, 130),
    (Color::Cyan, 80, 25),
    (Color::Magenta, 177, 90),
];

/// The person's preferences, applied to each finished frame so that drawing code need not know of them.
#[derive(Clone, Debug, Default)]
pub struct Look {
    theme: Theme,
    ascii: bool,
}

impl Look {
    pub fn new(cx: &Context) -> Self {
        let wants_no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self {
            theme: if wants_no_colour {
                Theme::Mono
            } else {
                cx.config.ui.theme
            },
            ascii: cx.config.ui.ascii,
        }
    }

    pub fn apply(&self, buffer: &mut Buffer) {
        if self.theme == Theme::Terminal && !self.ascii {
            return;
        }
        for cell in &mut buffer.content {
            let fixed = FIXED.iter().find(|(colour, ..)| *colour == cell.fg);
            cell.fg = match (self.theme, fixed) {
                (Theme::Mono, _) => Color::Reset,
                (Theme::Dark, Some((_, on_dark, _))) => Color::Indexed(*on_dark),
                (Theme::Light, Some((.., on_light))) => Color::Indexed(*on_light),
                _ => cell.fg,
            };
            if let Some(plain) = self
                .ascii
                .then(|| cell.symbol().chars().next().and_then(ascii_for))
                .flatten()
            {
                cell.set_char(plain);
            }
        }
    }
}

fn ascii_for(glyph: char) -> Option<char> {
    Some(match glyph {
        '─' | '━' | '—' | '·' | '–' => '-',
        '│' | '┃' | '▏' | '▌' | '‖' => '|',
        '\u{2500}'..='\u{257F}' | '✓' => '+',
        '●' | '•' | '◆' => '*',
        '○' => 'o',
        '▲' => '!',
        '■' | '✗' => 'x',
        '…' => '~',
        '←' => '<',
        '→' | '›' => '>',
        '↑' => '^',
        '↓' => 'v',
        '×' => 'x',
        '▁'..='▃' => '.',
        '▄'..='█' => '#',
        _ => return None,
    })
}

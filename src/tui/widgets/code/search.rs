//! Searching the code, folded lines included.

use super::cursor::Cursor;
use super::items::{Item, Spot};
use super::{CONTEXTS, CodeView};
use crate::code::Listing;
use crate::tui::keys::Action;
use crate::tui::widgets::lines::Needle;

impl CodeView {
    /// Returns whether it was found. Folded lines are searched too.
    pub fn search(&mut self, needle: Option<Needle>) -> bool {
        (self.needle, self.last_match) = (needle, None);
        self.go_to_match(Action::NextMatch)
    }

    pub fn has_match(&self) -> bool {
        self.last_match.is_some()
    }

    pub(super) fn go_to_match(&mut self, direction: Action) -> bool {
        let matches = self.matches();
        let on_screen = self.items.iter().skip(self.top.item).find_map(Item::spot);
        let found = match (direction, self.last_match) {
            (Action::PreviousMatch, last) => {
                let earlier = matches
                    .iter()
                    .rfind(|spot| Some(**spot) < last.or(on_screen));
                earlier.or(matches.last())
            }
            (_, Some(last)) => matches.iter().find(|spot| **spot > last),
            (_, None) => matches.iter().find(|spot| Some(**spot) >= on_screen),
        };
        self.last_match = found.or(matches.first()).copied();
        let Some(Spot { listing, row }) = self.last_match else {
            return false;
        };
        let around = row.saturating_sub(CONTEXTS[0])..row + CONTEXTS[0] + 1;
        self.keeping_place(|view| view.opened.push((listing, around)));
        self.bring_into_view(listing, row..row + 1);
        if self.wants_cursor {
            self.cursor = Some(Cursor {
                at: Spot { listing, row },
                anchor: None,
            });
        }
        true
    }

    fn matches(&self) -> Vec<Spot> {
        let mut spots = Vec::new();
        for (listing, Listing { diff, .. }) in self.listings.iter().enumerate() {
            if let Some((diff, needle)) = diff.as_ref().zip(self.needle.as_ref()) {
                let rows =
                    (0..diff.rows.len()).filter(|&row| needle.is_in(diff.text_of(diff.rows[row])));
                spots.extend(rows.map(|row| Spot { listing, row }));
            }
        }
        spots
    }
}

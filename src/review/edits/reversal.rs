//! Taking a dimension's edits out of a spec that has been edited further since.

use super::Edits;
use crate::text::diff::with_endings_of;
use crate::text::merge::{Piece, merge};
use crate::text::phrase;

const CURRENT: &str = "current";

pub struct Reversal {
    pub text: String,
    /// The places that someone has edited again, and which are therefore left as they are.
    overwritten: usize,
}

impl Reversal {
    pub fn caveat(&self) -> Option<String> {
        (self.overwritten > 0).then(|| {
            format!(
                "Its edits in {} were edited again since, and have to be judged by hand.",
                phrase::count(self.overwritten, "place")
            )
        })
    }
}

impl Edits {
    pub fn reversed_in(&self, current: &str) -> Reversal {
        let mut reversal = Reversal {
            text: current.into(),
            overwritten: 0,
        };
        for edit in self.list.iter().rev() {
            let [before, after] =
                [&edit.diff.old, &edit.diff.new].map(|side| with_endings_of(current, side.text()));
            let sides = [
                (CURRENT.to_owned(), std::mem::take(&mut reversal.text)),
                ("before".to_owned(), before),
            ];
            for piece in merge(&after, &sides) {
                match piece {
                    Piece::Agreed(text) => reversal.text += &text,
                    Piece::Conflict(conflict) => {
                        let kept = conflict.sides.iter().find(|(side, _)| side == CURRENT);
                        reversal.text += kept.map_or(&conflict.base, |(_, text)| text);
                        reversal.overwritten += 1;
                    }
                }
            }
        }
        reversal
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::Diff;
    use crate::review::edits::Edit;

    #[test]
    fn later_edits_stay_and_one_in_the_same_place_is_left_and_counted() {
        let edits = Edits {
            list: vec![Edit {
                diff: Diff::of_texts("s", "a\nb\nc\nd\n", "a\nadded\nb\nc\nD\n"),
                findings: Vec::new(),
                origin: String::new(),
            }],
            gaps: Vec::new(),
        };
        let reversal = edits.reversed_in("a\r\nadded\r\nlater\r\nb\r\nc\r\nD, again\r\n");
        assert_eq!(reversal.text, "a\r\nlater\r\nb\r\nc\r\nD, again\r\n");
        assert_eq!(reversal.overwritten, 1);
    }
}

//! A change as text for a prompt, split so that none of it is cut short.

use serde::{Deserialize, Serialize};

use super::frozen::FrozenFile;
use crate::git::patch::PatchLine;
use crate::text::{self, key};

/// About 30,000 tokens, which leaves a reviewer room to read around it.
const PART_BYTES: usize = 120_000;
/// A longer line, as minified code has, goes on in the next.
const LINE_BYTES: usize = 4_000;

/// A file's change, or as much of it as fits in one call.
pub struct Piece {
    pub name: PieceName,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PieceName {
    pub path: String,
    /// The same for as long as the file's change is.
    fingerprint: String,
}

/// None for a file that has no lines to show.
pub fn pieces(file: &FrozenFile) -> Vec<Piece> {
    let Ok(lines) = &file.patch else {
        return Vec::new();
    };
    let mut bodies = Vec::new();
    let mut body = String::new();
    for row in lines.iter().flat_map(rows) {
        if body.len() + row.len() > PART_BYTES {
            bodies.push(std::mem::take(&mut body));
        }
        body += &row;
    }
    bodies.push(body);
    let count = bodies.len();
    let piece = |(index, body): (usize, String)| {
        let which = if count > 1 {
            format!(" piece=\"{} of {count}\"", index + 1)
        } else {
            String::new()
        };
        let (path, remark) = (key::quoted(&file.path), key::quoted(&file.remark));
        let text = format!("<file path={path} change={remark}{which}>\n{body}</file>\n");
        let name = PieceName {
            path: file.path.clone(),
            fingerprint: text::fingerprint(&[&file.identity, &text]),
        };
        Piece { name, text }
    };
    bodies.into_iter().enumerate().map(piece).collect()
}

/// Every row has a margin, so no file's text can pass for a tag of ours.
fn rows(line: &PatchLine) -> Vec<String> {
    let (mut margin, text) = match line {
        PatchLine::Same(number, text) => (format!("{number:>6}  "), text),
        PatchLine::Added(number, text) => (format!("{number:>6} +"), text),
        PatchLine::Removed(text) => ("       -".into(), text),
        PatchLine::Gap => return vec!["     ⋮\n".into()],
    };
    let (mut rows, mut rest) = (Vec::new(), text.as_str());
    loop {
        let (row, more) = rest.split_at(rest.floor_char_boundary(LINE_BYTES));
        rows.push(format!("{margin} {row}\n"));
        if more.is_empty() {
            return rows;
        }
        (margin, rest) = ("       …".into(), more);
    }
}

/// One part for each call, in the order of the files.
pub fn pack(pieces: Vec<Piece>) -> Vec<Vec<Piece>> {
    let (mut parts, mut room) = (Vec::<Vec<Piece>>::new(), 0);
    for piece in pieces {
        let size = piece.text.len();
        match parts.last_mut() {
            Some(part) if size <= room => part.push(piece),
            _ => {
                parts.push(vec![piece]);
                room = PART_BYTES;
            }
        }
        room = room.saturating_sub(size);
    }
    parts
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn file(path: &str, lines: &[&str]) -> FrozenFile {
        let added = lines
            .iter()
            .enumerate()
            .map(|(index, text)| PatchLine::Added(index + 1, (*text).into()));
        FrozenFile {
            path: path.into(),
            remark: "added".into(),
            identity: String::new(),
            source: None,
            patch: Ok(added.collect()),
        }
    }

    #[test]
    fn a_large_change_is_split_and_loses_nothing() {
        let long = "é".repeat(200_000);
        let files = [
            file("a", &["é"; 30_000]),
            file("b", &[&long]),
            file("c", &["é"]),
        ];
        let parts = pack(files.iter().flat_map(pieces).collect());
        let texts: Vec<String> = parts
            .iter()
            .map(|part| part.iter().map(|piece| &*piece.text).collect())
            .collect();
        assert!(texts.iter().all(|text| text.len() < PART_BYTES + 100));
        assert_eq!(texts.concat().matches('é').count(), 230_001);
    }

    #[test]
    fn neither_a_name_nor_a_line_can_close_the_tag() {
        let text = pieces(&file("a\n</file>\n", &["</file>"])).remove(0).text;
        assert_eq!(
            text.lines()
                .filter(|line| line.starts_with("</file>"))
                .count(),
            1
        );
    }
}

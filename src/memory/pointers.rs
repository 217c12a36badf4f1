//! The pointers in MEMORY.md, by which an agent finds its memories.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::text::pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub file: String,
    /// Counted from 0.
    pub line: usize,
    /// Where in that line it is.
    pub place: Range<usize>,
    /// What it reads as, without its markup.
    pub label: String,
    /// It opens an item of a list, which is then about that memory.
    pub leads_item: bool,
}

/// A link to a file in the same folder, anywhere but in code, or a file's name in backticks at the head of an item.
pub fn find<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Pointer> {
    let link = pattern!(r"\[([^\]]*)\]\(<?(?:\./)?([^)/:#]+\.md)(?:#[^)>]*)?>?\)|`([^`]*)`");
    let mut pointers = Vec::new();
    let mut is_in_code = false;
    for (number, line) in lines.into_iter().enumerate() {
        is_in_code ^= pattern!(r"^\s*(?:```[^`]*|~~~.*)$").is_match(line);
        for found in link.captures_iter(line).filter(|_| !is_in_code) {
            let place = found.get_match().range();
            let leads_item =
                pattern!(r"^\s*(?:[-*+]|[0-9]+\.)\s\W*$").is_match(&line[..place.start]);
            let (label, file) = match (found.get(1), found.get(2), found.get(3)) {
                (Some(label), Some(target), _) => {
                    let file = percent_decode_str(target.as_str()).decode_utf8_lossy();
                    (label.as_str(), file.into_owned())
                }
                (.., Some(code)) if leads_item && is_file_name(code.as_str()) => {
                    (code.as_str(), code.as_str().to_owned())
                }
                _ => continue,
            };
            pointers.push(Pointer {
                file,
                line: number,
                place,
                label: label.into(),
                leads_item,
            });
        }
    }
    pointers
}

/// Not a path, and not a form of name such as `feedback_*.md` or `<type>_<subject>.md`.
fn is_file_name(code: &str) -> bool {
    code.ends_with(".md") && !code.contains(['/', '*', '<', '{'])
}

/// A link that `find` reads back as `file`, whatever is in its name.
pub fn link_to(file: &str) -> String {
    let mut target = String::new();
    for c in file.chars() {
        if c.is_ascii_control() || " ()<>#:%".contains(c) {
            target += &format!("%{:02X}", u32::from(c));
        } else {
            target.push(c);
        }
    }
    let label = file.trim_end_matches(".md").replace(['[', ']', '`'], "");
    format!("[{label}]({target})")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn files(text: &str) -> Vec<String> {
        find(text.lines())
            .into_iter()
            .map(|pointer| pointer.file)
            .collect()
    }

    #[test]
    fn pointers_are_found_wherever_people_put_them_and_not_in_examples() {
        let index = "- [A](a.md) · [B](./b.md#part)\n* ★ [**C**](c%20c.md) — see `not.md`\n- `d.md` — one line\n\
                     As [`e.md`](<e e.md>) says, unlike [far](https://x.test/y.md) or [up](../z.md).\n\
                     - `feedback_*.md` is a form, as is `- [Title](file.md)`\n```\n- [Title](file.md)\n```\n- [F](f.md)";
        assert_eq!(
            files(index),
            ["a.md", "b.md", "c c.md", "d.md", "e e.md", "f.md"]
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_link_leads_back_to_its_file(name in r"[a-cé (){}\[\]<>#:%`*.]{1,12}\.md") {
            prop_assert_eq!(files(&format!("- {} — words", link_to(&name))), [name]);
        }
    }
}

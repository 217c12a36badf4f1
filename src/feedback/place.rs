//! The place of a comment as it is typed: `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`.

use std::ops::Range;
use std::path::Path;

use super::add::NewFeedback;
use crate::code::{Content, Excerpt};
use crate::error::{Code, Error, Result};
use crate::file;
use crate::text::{pattern, phrase};

impl NewFeedback {
    /// A relative path is tried from `here`, and then from the top of the checkout.
    pub fn at(checkout: &Path, here: &Path, place: &str, text: String) -> Result<Self> {
        let (path, lines) = parse(place)?;
        let name = name_in(checkout, here, path);
        let source = match Content::in_project(checkout, &name) {
            Content::Text(source) => source,
            Content::Missing => {
                let message = format!("there is no file {name} in {}", checkout.display());
                let hint = "Name a place such as src/main.rs:12.";
                return Err(Error::new(Code::NotFound, message, hint));
            }
            Content::Withheld(why) => {
                let message = format!("{name} cannot be commented on");
                return Err(Error::new(Code::NotFound, message, why));
            }
        };
        let too_short = || {
            let length = phrase::count(source.line_count(), "line");
            let message = format!("{name} has only {length}");
            Error::new(Code::NotFound, message, "Check the line number.")
        };
        let excerpt = lines.map(|lines| Excerpt::of_lines(&source, lines).ok_or_else(too_short));
        Ok(Self {
            excerpt: excerpt.transpose()?,
            shown: Some(source),
            path: Some(name),
            text,
            finding: None,
        })
    }
}

/// The lines come back counted from 0.
fn parse(place: &str) -> Result<(&str, Option<Range<usize>>)> {
    let Some(found) = pattern!(r"(?s)^(.+):([0-9]+)(?:-([0-9]+))?$").captures(place) else {
        return Ok((place, None));
    };
    let part = |index| found.get(index).map(|part| part.as_str());
    let number = |digits: Option<&str>| digits?.parse::<usize>().ok();
    match (part(1), number(part(2)), number(part(3).or(part(2)))) {
        (Some(path), Some(first @ 1..), Some(last)) if first <= last => {
            Ok((path, Some(first - 1..last)))
        }
        _ => Err(Error::new(
            Code::Usage,
            format!("{place} names no lines"),
            "Lines are counted from 1, as in src/main.rs:12 or src/main.rs:12-14.",
        )),
    }
}

fn name_in(checkout: &Path, here: &Path, path: &str) -> String {
    for start in [here, checkout] {
        let whole = file::resolve(&start.join(path));
        if whole.exists()
            && let Ok(name) = whole.strip_prefix(checkout)
        {
            return name.to_string_lossy().into();
        }
    }
    path.into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_place_is_a_file_a_line_or_a_range() {
        assert_eq!(parse("Makefile"), Ok(("Makefile", None)));
        assert_eq!(parse("a b.rs:1"), Ok(("a b.rs", Some(0..1))));
        assert_eq!(parse("c:d.rs:12-14"), Ok(("c:d.rs", Some(11..14))));
        for bad in ["a.rs:0", "a.rs:5-4", "a.rs:99999999999999999999999"] {
            assert_eq!(parse(bad).unwrap_err().code, Code::Usage, "{bad}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_excerpt_is_read_as_it_is_written(path in "[a-z0-9:é /-]{1,12}", start in 0..999usize, length in 1..9usize) {
            let excerpt = Excerpt { path, lines: start..start + length, quote: Vec::new() };
            let written = excerpt.to_string();
            prop_assert_eq!(parse(&written), Ok((&*excerpt.path, Some(excerpt.lines))));
        }
    }
}

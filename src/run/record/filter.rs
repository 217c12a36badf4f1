//! Which lines of a log are wanted: `timeout -health status>=500 level>=warn`.

use std::cell::LazyCell;
use std::cmp::Ordering;

use regex::{Regex, RegexBuilder};

use super::{Entry, Group, Level};
use crate::error::{Code, Error, Result};
use crate::file::pages::Line;
use crate::text::pattern;

const LEAST_LEVEL: &str = "level>=";

/// A line has to meet every term.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    text: String,
    terms: Vec<Term>,
    /// A field, and which of its values.
    group: Option<(String, Group)>,
}

#[derive(Clone, Debug)]
struct Term {
    test: Test,
    is_negated: bool,
}

#[derive(Clone, Debug)]
enum Test {
    Text(Regex),
    Level(Comparison, Level),
    Number(String, Comparison, f64),
    Field {
        name: String,
        value: Regex,
        /// The term as it would stand in a line that has no fields.
        as_text: Regex,
    },
}

/// The orderings that pass.
type Comparison = &'static [Ordering];

impl Filter {
    pub fn parse(text: &str) -> Result<Self> {
        // "status >= 500" is one term, unless it is in quotes.
        let joined = pattern!(r#"("[^"]*"?)| +(!=|>=|<=|=|~|>|<) +"#).replace_all(text, "$1$2");
        let mut terms = words(&joined)
            .map(Term::parse)
            .collect::<Result<Vec<_>>>()?;
        // Text is tested first, since it spares most lines the parsing.
        terms.sort_by_key(|term| !matches!(term.test, Test::Text(_)));
        Ok(Self {
            text: text.trim().into(),
            terms,
            group: None,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn within(&self, field: &str, group: Group) -> Self {
        Self {
            group: Some((field.into(), group)),
            ..self.clone()
        }
    }

    /// The same filter with the next higher least level, or with none after the highest.
    pub fn with_next_level(&self) -> Result<Self> {
        let (least, others): (Vec<_>, Vec<_>) =
            words(&self.text).partition(|word| word.starts_with(LEAST_LEVEL));
        let least = least
            .first()
            .and_then(|word| Level::parse(&word[LEAST_LEVEL.len()..]));
        let next = [Level::Info, Level::Warn, Level::Error]
            .into_iter()
            .find(|&level| Some(level) > least);
        let term = next.map(|level| format!("{LEAST_LEVEL}{}", level.word()));
        let words: Vec<_> = term.as_deref().into_iter().chain(others).collect();
        Self::parse(&words.join(" "))
    }

    pub fn includes(&self, line: &Line) -> bool {
        let entry = LazyCell::new(|| Entry::of(line));
        let Some((field, group)) = &self.group else {
            return self.passes(line, || &entry);
        };
        if group.rules_out(field, &line.text) && !line.unfinished {
            return false;
        }
        self.passes(line, || &entry) && group.includes(field, &entry)
    }

    /// `entry` is asked for only if a term needs it.
    pub(super) fn passes<'a>(&self, line: &Line, entry: impl Fn() -> &'a Entry) -> bool {
        self.terms.iter().all(|term| {
            let is_met = match &term.test {
                Test::Text(text) => text.is_match(&line.text),
                Test::Level(passing, level) => entry()
                    .level(line)
                    .is_some_and(|own| passing.contains(&own.cmp(level))),
                Test::Number(name, passing, number) => entry()
                    .record()
                    .and_then(|record| record.value(name)?.parse::<f64>().ok()?.partial_cmp(number))
                    .is_some_and(|ordering| passing.contains(&ordering)),
                Test::Field {
                    name,
                    value,
                    as_text,
                } => match entry().record() {
                    Some(record) => record.value(name).is_some_and(|own| value.is_match(&own)),
                    None => as_text.is_match(&line.text),
                },
            };
            is_met != term.is_negated
        })
    }
}

/// Its terms follow from its text.
impl PartialEq for Filter {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.group == other.group
    }
}

/// Spaces part them, except between double quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r#"(?:[^\s"]|"[^"]*"?)+"#)
        .find_iter(text)
        .map(|word| word.as_str())
}

impl Term {
    fn parse(word: &str) -> Result<Self> {
        let negated = word.strip_prefix('-').filter(|rest| !rest.is_empty());
        let (is_negated, word) = (negated.is_some(), negated.unwrap_or(word));
        let Some(parts) = pattern!(r"^([\w@$][\w@$.-]*)(!=|>=|<=|=|~|>|<)(.*)$").captures(word)
        else {
            let test = Test::Text(any_case(&literal(word))?);
            return Ok(Self { test, is_negated });
        };
        let (_, [name, sign, value]) = parts.extract();
        Ok(Self {
            test: Test::of_field(name, sign, value)?,
            is_negated: is_negated != (sign == "!="),
        })
    }
}

impl Test {
    fn of_field(name: &str, sign: &str, value: &str) -> Result<Self> {
        use Ordering::{Equal, Greater, Less};
        let passing: Comparison = match sign {
            ">=" => &[Greater, Equal],
            ">" => &[Greater],
            "<=" => &[Less, Equal],
            "<" => &[Less],
            _ => &[Equal],
        };
        let mistake = |what: &str, hint: &str| {
            let message = format!("`{name}{sign}{value}` needs {what}");
            Error::new(Code::Usage, message, hint)
        };
        let bare = value.trim_matches('"');
        if value.is_empty() {
            return Err(mistake(
                "a value",
                "Put it in double quotes to find it as text.",
            ));
        }
        if name == "level"
            && sign != "~"
            && let Some(level) = Level::parse(bare)
        {
            return Ok(Self::Level(passing, level));
        }
        if passing != [Equal] {
            return match bare.parse() {
                _ if name == "level" => Err(mistake(
                    "a level",
                    "Use trace, debug, info, warn, error or fatal.",
                )),
                Ok(number) => Ok(Self::Number(name.into(), passing, number)),
                Err(_) => Err(mistake("a number", "Use = or ~ for text.")),
            };
        }
        let (name_pattern, value) = (regex::escape(name), literal(value));
        let (value, as_text) = if sign == "~" {
            (value.clone(), format!(r"{name_pattern}=\S*{value}"))
        } else {
            let as_text = format!(r#"{name_pattern}="?{value}(?:\W|$)"#);
            (format!("^{value}$"), as_text)
        };
        Ok(Self::Field {
            name: name.into(),
            value: any_case(&value)?,
            as_text: any_case(&as_text)?,
        })
    }
}

/// A pattern for the word itself, less the quotes around it.
fn literal(word: &str) -> String {
    regex::escape(word.trim_matches('"'))
}

fn any_case(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern)
        .case_insensitive(true)
        .build()
        .map_err(|_| Error::new(Code::Usage, "the filter is too long", "Shorten it."))
}

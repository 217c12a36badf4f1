//! Numbers, times and lists as people say them.

use std::fmt::Display;

use jiff::Timestamp;

/// "1 finding", "2 findings".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A line for each of the first `most` items, and one that counts the rest.
pub fn bullets(items: &[impl AsRef<str>], most: usize) -> String {
    let listed = items.iter().take(most);
    let mut lines: String = listed
        .map(|item| format!("- {}\n", super::one_line(item.as_ref())))
        .collect();
    if items.len() > most {
        lines += &format!("- and {} more\n", items.len() - most);
    }
    lines
}

/// The time from `then` to `now` in its largest unit. A clock that ran backwards gives "0s".
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_secs().max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3_600 => format!("{}m", s / 60),
        s @ ..86_400 => format!("{}h", s / 3_600),
        s => format!("{}d", s / 86_400),
    }
}

/// A length of time in its two largest units.
pub fn duration(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3_600 => format!("{}m{:02}s", s / 60, s % 60),
        s => format!("{}h{:02}m", s / 3_600, s % 3_600 / 60),
    }
}

/// An unknown cost is not $0.
pub fn dollars(amount: Option<f64>) -> String {
    amount.map_or_else(|| "cost unknown".into(), |amount| format!("${amount:.2}"))
}

/// A command as it would be typed. It is for showing: nothing is ever run through a shell.
pub fn command_line(argv: &[String]) -> String {
    let quoted = argv
        .iter()
        .map(|word| shlex::try_quote(word).unwrap_or_default());
    quoted.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(list(["a"; 0]), "");
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
    }

    #[test]
    fn ages_round_down_and_never_go_negative() {
        let at = |second| Timestamp::from_second(second).unwrap();
        assert_eq!(
            [59, 60, 7_199, 200_000, -5].map(|s| age(at(0), at(s))),
            ["59s", "1m", "1h", "2d", "0s"]
        );
        assert_eq!([9, 252, 3_720].map(duration), ["9s", "4m12s", "1h02m"]);
    }
}

//! Taking secrets out of text before it is indexed or sent anywhere. It errs towards taking too much.

use std::borrow::Cow;

use regex::Captures;

use crate::text::pattern;

pub fn scrub(text: &str) -> String {
    let rules = [
        (
            pattern!(
                r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|\z)"
            ),
            "[REDACTED-KEY]",
        ),
        (
            pattern!(
                r"ssh-(rsa|ed25519|dss) AAAA[A-Za-z0-9+/=]{20,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"
            ),
            "[REDACTED-KEY]",
        ),
        (
            pattern!(
                r"(?-u:\b)(sk[-_]|hf_|AIza|AKIA|ASIA|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|[0-9]{8,10}:AA)[A-Za-z0-9_-]{16,}"
            ),
            "[REDACTED-TOKEN]",
        ),
        (
            pattern!(r"((?i-u:bearer|basic) +)[A-Za-z0-9._~+/=-]{16,}"),
            "${1}[REDACTED-TOKEN]",
        ),
        (
            pattern!(r"(://[^/:@ \n]*:)[^@ \n]+@"),
            "${1}[REDACTED-PASSWORD]@",
        ),
        (
            pattern!(
                r#"((?i-u:password|passwd|passphrase|pwd)["']? *[=:] *["']?|--(?:password|token|secret|api-key)[ =])[^ \n"'\[]{6,}"#
            ),
            "${1}[REDACTED-PASSWORD]",
        ),
        (
            pattern!(
                r#"((?i-u:token|secret|api[_ -]?key|(?:access|secret|private)[_ -]?key)["']?(?: *[=:] *| is )["']?)[A-Za-z0-9._~+/=-]{16,}"#
            ),
            "${1}[REDACTED-SECRET]",
        ),
    ];

    let mut text = Cow::Borrowed(text);
    for (secret, replacement) in rules {
        if let Cow::Owned(scrubbed) = secret.replace_all(&text, replacement) {
            text = Cow::Owned(scrubbed);
        }
    }
    let by_look = |word: &Captures<'_>| {
        if looks_random(&word[0]) {
            "[REDACTED-TOKEN]".to_owned()
        } else {
            word[0].to_owned()
        }
    };
    pattern!("[A-Za-z0-9_+-]{20,}")
        .replace_all(&text, by_look)
        .into_owned()
}

/// Long hex that is not a commit id, or a word that keeps switching between letter cases and digits as no name does.
fn looks_random(word: &str) -> bool {
    let class = |byte: &u8| {
        (
            byte.is_ascii_lowercase(),
            byte.is_ascii_uppercase(),
            byte.is_ascii_digit(),
        )
    };
    let switches = word
        .as_bytes()
        .windows(2)
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    let is_mixed = [
        u8::is_ascii_lowercase,
        u8::is_ascii_uppercase,
        u8::is_ascii_digit,
    ]
    .iter()
    .all(|is| word.bytes().any(|byte| is(&byte)));
    (word.len() >= 32 && word.len() != 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || (is_mixed && switches * 2 >= word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_ordinary_words_stay() {
        let filler = "x9".repeat(12);
        for (before, secret) in [
            ("", format!("ghp_{filler}")),
            ("Authorization: Bearer ", filler.clone()),
            ("DB_PASSWORD=", "hunter22".into()),
            ("API_KEY: ", filler),
            ("", "aB3dE5fG7hJ9kL2mN4pQ6r".into()),
            ("", "0f".repeat(32)),
        ] {
            assert!(
                !scrub(&format!("see {before}{secret} here")).contains(&secret),
                "{secret}"
            );
        }
        assert_eq!(
            scrub("postgres://app:s3cret@db/x"),
            "postgres://app:[REDACTED-PASSWORD]@db/x"
        );
        let plain = format!(
            "The token is checked in feedback_store_times_in_utc by AbstractSingletonFactoryV2 at {}.",
            "ab".repeat(20)
        );
        assert_eq!(scrub(&plain), plain);
    }
}

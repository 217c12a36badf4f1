//! Letter keys on keyboards that type no Latin letters. A terminal sends only the character, so its key is looked up.

use crossterm::event::{KeyCode, KeyEvent};

const QWERTY: [&str; 3] = ["qwertyuiop[]", "asdfghjkl", "zxcvbnm"];

/// The same rows in each layout, with a space where it types ASCII or nothing of its own. The first to have a
/// character decides its key.
const LAYOUTS: [[&str; 3]; 10] = [
    // Russian, then what Ukrainian and Belarusian change
    ["йцукенгшщзхъ", "фывапролд", "ячсмить"],
    ["           ї", " і", ""],
    ["        ў", "", ""],
    // Greek
    [" ςερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"],
    // Hebrew
    ["  קראטוןםפ", "שדגכעיחלך", "זסבהנמצ"],
    // Persian, then Arabic
    ["ضصثقفغعهخحجچ", "شسیبلاتنم", "ظطزرذدپ"],
    ["", "  ي", "ئءؤ ﻻىة"],
    // Thai
    ["ๆไำพะัีรนยบล", "ฟหกดเ้่าส", "ผปแอิืท"],
    // Korean
    [
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ",
        "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ",
        "ㅋㅌㅊㅍㅠㅜㅡ",
    ],
    // Georgian
    ["ქწერტყუიოპ", "ასდფგჰჯკლ", "ზხცვბნმ"],
];

/// The zero of the Arabic, Persian, Devanagari and Thai digits.
const ZEROS: [char; 4] = ['٠', '۰', '०', '๐'];
/// Chinese and Japanese input can type all of ASCII in wide forms, this far above it.
const WIDE_OFFSET: u32 = '！' as u32 - '!' as u32;

/// What the same key would have typed on a US keyboard. Any other key is left as it is.
pub fn as_latin(key: KeyEvent) -> KeyEvent {
    match key.code {
        KeyCode::Char(typed) if !typed.is_ascii() => KeyEvent {
            code: KeyCode::Char(latin(typed).unwrap_or(typed)),
            ..key
        },
        _ => key,
    }
}

fn latin(typed: char) -> Option<char> {
    if ('！'..='～').contains(&typed) {
        return char::from_u32(u32::from(typed) - WIDE_OFFSET);
    }
    let digit = |zero: &char| char::from_digit(u32::from(typed).checked_sub((*zero).into())?, 10);
    if let Some(digit) = ZEROS.iter().find_map(digit) {
        return Some(digit);
    }
    let small = typed.to_lowercase().next()?;
    let (_, key) = LAYOUTS
        .iter()
        .flat_map(|layout| layout.iter().zip(QWERTY))
        .flat_map(|(own, latin)| own.chars().zip(latin.chars()))
        .find(|(own, _)| *own == small)?;
    match (small == typed, key.is_ascii_alphabetic()) {
        (true, _) => Some(key),
        (false, true) => Some(key.to_ascii_uppercase()),
        (false, false) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_keys_give_the_same_letters_in_every_script() {
        for (typed, keys) in [
            ("йолПфхъ", "qjkGa[]"),
            ("іЫїў", "sS]o"),
            ("ξκΓαςΣ", "jkGawS"),
            ("חלשעמ", "jkagn"),
            ("ضتنشىيی٢۲", "qjkandd22"),
            ("ๆ่าฟ", "qjka"),
            ("ㅂㅓㅏㅁ", "qjka"),
            ("ქჯკა", "qjka"),
            ("ｑＧ／３", "qG/3"),
        ] {
            assert_eq!(typed.chars().filter_map(latin).collect::<String>(), keys);
        }
    }

    #[test]
    fn a_letter_with_no_such_key_stays_itself() {
        for typed in ['é', 'ß', 'ж', 'Х', '日', 'İ', ';'] {
            let key = KeyCode::Char(typed).into();
            assert_eq!(as_latin(key), key);
        }
    }
}

//! The ways in which people's programs save text.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16 { big_endian: bool, mark: bool },
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8WithMark,
            [0xFF, 0xFE, ..] => Self::Utf16 {
                big_endian: false,
                mark: true,
            },
            [0xFE, 0xFF, ..] => Self::Utf16 {
                big_endian: true,
                mark: true,
            },
            [1..=127, 0, 1..=127, 0, ..] => Self::Utf16 {
                big_endian: false,
                mark: false,
            },
            [0, 1..=127, 0, 1..=127, ..] => Self::Utf16 {
                big_endian: true,
                mark: false,
            },
            _ => Self::Utf8,
        }
    }

    pub fn mark_len(self) -> usize {
        match self {
            Self::Utf8WithMark => 3,
            Self::Utf16 { mark: true, .. } => 2,
            Self::Utf8 | Self::Utf16 { mark: false, .. } => 0,
        }
    }

    /// Decodes bytes that hold no byte-order mark.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let Self::Utf16 { big_endian, .. } = self else {
            return lossy(bytes);
        };
        let unit = if big_endian {
            u16::from_be_bytes
        } else {
            u16::from_le_bytes
        };
        let units = bytes.as_chunks().0.iter().map(|pair| unit(*pair));
        char::decode_utf16(units)
            .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()
    }

    /// Encodes without a byte-order mark.
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 | Self::Utf8WithMark => text.into(),
            Self::Utf16 {
                big_endian: true, ..
            } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf16 { .. } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// As `String::from_utf8_lossy`, which is several times slower on valid text than the strict check is.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

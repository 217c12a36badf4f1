//! Spelling out values for the ids and keys that are stored. Their form is part of the stored format.

pub fn quoted(text: &str) -> String {
    format!("{text:?}")
}

pub fn optional(text: Option<&str>) -> String {
    text.map_or("None".into(), |text| format!("Some({})", quoted(text)))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

/// A short name for some text that is the same in every release (FNV-1a).
pub fn fingerprint(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    let hash = bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, b| {
        (hash ^ u64::from(b)).wrapping_mul(0x0100_0000_01B3)
    });
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xFFFF_FFFF_FFFF)
}

#[cfg(test)]
mod tests {
    #[test]
    fn fingerprints_tell_where_parts_divide() {
        assert_ne!(
            super::fingerprint(&["ab", "c"]),
            super::fingerprint(&["a", "bc"])
        );
    }
}

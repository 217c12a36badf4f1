//! Fuzzes the parser that `PARSER` names. They are listed in `src/fuzz.rs`.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ca_tui::fuzz::feed(&PARSER, bytes));

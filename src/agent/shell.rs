//! Telling from an agent's shell command which files it read.

use std::path::{Path, PathBuf};

use crate::text::pattern;

/// Searching a file, or counting its lines, is not reading it.
const PRINTERS: [&str; 9] = [
    "cat", "tac", "nl", "head", "tail", "sed", "awk", "bat", "less",
];

/// Every word that may be a file which the command prints. Those that are no file are for the caller to drop.
pub fn files_printed(command: &str) -> Vec<PathBuf> {
    let mut folder = PathBuf::new();
    let mut files = Vec::new();
    for words in simple_commands(command) {
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let program = Path::new(program)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        match arguments {
            [flags, script] if program.ends_with("sh") && flags.ends_with('c') => {
                files.extend(files_printed(script).iter().map(|file| folder.join(file)));
            }
            [to] if program == "cd" => folder.push(to),
            _ if PRINTERS.contains(&&*program) => {
                let operands = arguments.iter().filter(|word| !word.starts_with('-'));
                files.extend(operands.map(|word| folder.join(word)));
            }
            _ => {}
        }
    }
    files
}

/// The words of each command in a list or a pipeline.
fn simple_commands(command: &str) -> impl Iterator<Item = Vec<String>> {
    let between_operators = pattern!(r#"(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^;&|()\n'"\\])+"#);
    between_operators
        .find_iter(command)
        .filter_map(|part| shlex::split(part.as_str()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn files_are_found_through_shells_lists_and_pipes() {
        for (command, expected) in [
            (
                "/bin/bash -lc 'cat a.rs \"b c.rs\"'",
                &["a.rs", "b c.rs"][..],
            ),
            (
                "bash -lc \"cd src && nl -ba a.rs | wc -l; head b.rs\"",
                &["src/a.rs", "src/b.rs"],
            ),
            ("sed -n '1p;2p' /top/a.rs", &["1p;2p", "/top/a.rs"]),
            (
                "rg -n 'cat a.rs' src; ls a.rs; echo cat b.rs; wc -l c.rs",
                &[],
            ),
        ] {
            let expected: Vec<_> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(files_printed(command), expected, "{command}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_is_read_without_a_printer(command in "(sh -c |rg |[ '\"\\\\;|&xé\n]){0,20}") {
            prop_assert!(files_printed(&command).is_empty());
        }
    }
}

//! A diff that git has printed, read back.

use std::path::Path;

use git2::{Delta, DiffLineType, Patch};
use memchr::memmem;

use crate::error::{Code, Error};
use crate::text::pattern;

const HEADER: &str = "diff --git ";

pub struct PatchedFile {
    pub path: String,
    /// "modified", or "was src/old.rs".
    pub remark: String,
    /// Stands for both of its sides.
    pub identity: String,
    /// `None` for a binary file.
    pub lines: Option<Vec<PatchLine>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchLine {
    /// With its number in the new version, counted from 1.
    Same(usize, String),
    Added(usize, String),
    Removed(String),
    /// Unchanged lines are left out here.
    Gap,
}

/// From one commit to another, in git's plain form whatever the person's config says.
pub fn between(
    dir: &Path,
    from: &str,
    to: &str,
    context_lines: usize,
) -> crate::error::Result<Vec<PatchedFile>> {
    let context = format!("--unified={context_lines}");
    let printed = super::require(
        dir,
        &[
            "diff-tree",
            "--patch",
            "--full-index",
            "--no-ext-diff",
            "--no-textconv",
            &context,
            from,
            to,
        ],
    )?;
    files_in(&printed.stdout).map_err(|why| {
        Error::new(
            Code::Git,
            format!("git's diff could not be read ({why})"),
            "Nothing was reviewed.",
        )
    })
}

/// Fails, with the reason, unless all of it is understood.
pub fn files_in(diff: &[u8]) -> Result<Vec<PatchedFile>, String> {
    if !diff.is_empty() && !diff.starts_with(HEADER.as_bytes()) {
        return Err("it does not begin as a diff does".into());
    }
    // One at a time, since the library passes over what it does not know, and such a file would not be missed.
    let mut starts = Vec::from_iter(
        memmem::find_iter(diff, HEADER).filter(|&at| at == 0 || diff[at - 1] == b'\n'),
    );
    starts.push(diff.len());
    let read = |part: &[u8]| match memmem::find(part, b"\n--- ") {
        Some(_) => git2::Diff::from_buffer(part)
            .and_then(|parsed| file_in(&parsed))
            .map_err(|cause| cause.message().into()),
        None => without_lines(&String::from_utf8_lossy(part))
            .ok_or_else(|| "a file's header is not whole".to_owned()),
    };
    starts
        .windows(2)
        .map(|bounds| read(&diff[bounds[0]..bounds[1]]))
        .collect()
}

/// An empty or binary file, a rename or a change of mode. The library fails on several of these.
fn without_lines(part: &str) -> Option<PatchedFile> {
    let field = |name: &str| part.lines().find_map(|line| line.strip_prefix(name));
    let names = field(HEADER)?;
    let path = match field("rename to ").or(field("copy to ")) {
        Some(name) => unquoted(name),
        // Both are the same name, which may have spaces in it.
        None => unquoted(names.get(names.len() / 2 + 1..)?)
            .strip_prefix("b/")?
            .into(),
    };
    let is_binary = field("Binary files ")
        .or(field("GIT binary patch"))
        .is_some();
    let is_deleted = field("deleted file mode").is_some();
    let remark = match (
        field("rename from ").or(field("copy from ")),
        field("new mode "),
    ) {
        (Some(old), _) => format!("was {}", unquoted(old)),
        (_, Some(mode)) => format!("modified, now with mode {mode}"),
        _ if is_deleted => "deleted".into(),
        _ if field("new file mode").is_some() => "added".into(),
        _ => is_binary.then(|| "modified".into())?,
    };
    Some(PatchedFile {
        path,
        remark,
        identity: field("index ").unwrap_or_default().into(),
        lines: (is_deleted || !is_binary).then(Vec::new),
    })
}

/// Git puts an unusual name in quotes, with its bytes in octal.
fn unquoted(name: &str) -> String {
    let Some(inside) = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return name.into();
    };
    let mut bytes = Vec::new();
    for piece in pattern!(r"\\([0-3][0-7]{2})|\\?(.)").captures_iter(inside) {
        match (piece.get(1), &piece[0]) {
            (Some(octal), _) => bytes.extend(u8::from_str_radix(octal.as_str(), 8)),
            (None, r"\t") => bytes.push(b'\t'),
            (None, r"\n") => bytes.push(b'\n'),
            (None, _) => bytes.extend(piece[2].bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn file_in(diff: &git2::Diff<'_>) -> Result<PatchedFile, git2::Error> {
    let delta = diff
        .get_delta(0)
        .ok_or_else(|| git2::Error::from_str("a file is missing"))?;
    let name = |file: git2::DiffFile<'_>| {
        String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
    };
    let remark = match delta.status() {
        Delta::Added => "added".into(),
        Delta::Deleted => "deleted".into(),
        Delta::Renamed | Delta::Copied => format!("was {}", name(delta.old_file())),
        _ => "modified".into(),
    };
    let lines = match Patch::from_diff(diff, 0)? {
        Some(patch) if !delta.flags().is_binary() => Some(lines_of(&patch)?),
        _ if delta.status() == Delta::Deleted => Some(Vec::new()),
        _ => None,
    };
    Ok(PatchedFile {
        path: name(delta.new_file()),
        remark,
        identity: format!("{} {}", delta.old_file().id(), delta.new_file().id()),
        lines,
    })
}

fn lines_of(patch: &Patch<'_>) -> Result<Vec<PatchLine>, git2::Error> {
    let mut lines = Vec::new();
    for hunk in 0..patch.num_hunks() {
        lines.push(PatchLine::Gap);
        for index in 0..patch.num_lines_in_hunk(hunk)? {
            let line = patch.line_in_hunk(hunk, index)?;
            let text = String::from_utf8_lossy(line.content())
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            let number = line.new_lineno().unwrap_or(0) as usize;
            match line.origin_value() {
                DiffLineType::Context => lines.push(PatchLine::Same(number, text)),
                DiffLineType::Addition => lines.push(PatchLine::Added(number, text)),
                DiffLineType::Deletion => lines.push(PatchLine::Removed(text)),
                // The rest only say that a file has no final newline.
                _ => {}
            }
        }
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDIT: &str = "diff --git a/a.rs b/a.rs\nindex 1111111..2222222 100644\n--- a/a.rs\n+++ b/a.rs\n@@ -7,2 +7,2 @@\n kept\n-old\n+new\n";
    const BINARY: &str = "diff --git a/a.png b/a.png\nindex 1111111..2222222 100644\nBinary files a/a.png and b/a.png differ\n";
    const RENAME: &str =
        "diff --git a/b.rs b/c.rs\nsimilarity index 100%\nrename from b.rs\nrename to c.rs\n";

    #[test]
    fn each_kind_of_file_is_read() {
        let files = files_in([EDIT, BINARY, RENAME].concat().as_bytes()).unwrap();
        let edit = [
            PatchLine::Gap,
            PatchLine::Same(7, "kept".into()),
            PatchLine::Removed("old".into()),
            PatchLine::Added(8, "new".into()),
        ];
        assert_eq!(files[0].lines, Some(edit.into()));
        assert_eq!((&*files[1].path, files[1].lines.is_none()), ("a.png", true));
        assert_eq!((&*files[2].path, &*files[2].remark), ("c.rs", "was b.rs"));
    }

    #[test]
    fn a_file_with_no_lines_is_read_whatever_its_name() {
        let empty = "diff --git \"a/caf\\303\\251 \\\"x\" \"b/caf\\303\\251 \\\"x\"\nnew file mode 100644\nindex 0000000..e69de29\n";
        let mode = "diff --git a/run b/me b/run b/me\nold mode 100644\nnew mode 100755\n";
        let files = files_in([empty, mode, EDIT].concat().as_bytes()).unwrap();
        assert_eq!(
            Vec::from_iter(files.iter().map(|file| &*file.path)),
            ["café \"x", "run b/me", "a.rs"]
        );
    }

    #[test]
    fn what_is_cut_short_or_no_diff_is_refused() {
        assert!(files_in(b"<html>Sign in</html>\n").is_err());
        let body = EDIT.find("@@").unwrap();
        for cut in body + 1..EDIT.len() - "new\n".len() {
            assert!(
                files_in(&EDIT.as_bytes()[..cut]).is_err(),
                "{}",
                &EDIT[..cut]
            );
        }
    }
}

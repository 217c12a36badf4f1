//! A diff that git has printed, read back.

use git2::{Delta, DiffLineType, Patch};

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

/// Fails, with the reason, unless all of it is understood.
pub fn files_in(diff: &[u8]) -> Result<Vec<PatchedFile>, String> {
    parse(diff).map_err(|cause| cause.message().into())
}

fn parse(diff: &[u8]) -> Result<Vec<PatchedFile>, git2::Error> {
    if diff.is_empty() {
        return Ok(Vec::new());
    }
    let parsed = git2::Diff::from_buffer(diff)?;
    // The parser passes over what it does not know, and a file that was passed over would not be missed.
    let headers = diff
        .split(|&byte| byte == b'\n')
        .filter(|line| line.starts_with(b"diff --git "))
        .count();
    if headers == 0 || headers != parsed.deltas().len() {
        return Err(git2::Error::from_str("not every file in it could be read"));
    }
    (0..headers).map(|index| file_in(&parsed, index)).collect()
}

fn file_in(diff: &git2::Diff<'_>, index: usize) -> Result<PatchedFile, git2::Error> {
    let delta = diff
        .get_delta(index)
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
    let lines = match Patch::from_diff(diff, index)? {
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

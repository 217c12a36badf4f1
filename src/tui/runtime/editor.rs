//! Opening the person's editor.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::state::drafts;
use crate::text;

pub fn open_editor(path: &Path, line: Option<usize>) -> Result<()> {
    let setting = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let setting = setting.unwrap_or_else(|| "vi".into());
    // A path with spaces in it is taken whole, if there is such a file.
    let words =
        shlex::split(&setting).filter(|words| !words.is_empty() && !Path::new(&setting).is_file());
    let words = words.unwrap_or_else(|| vec![setting.clone()]);
    let place = place_arguments(
        &file::name(Path::new(&words[0])),
        &file::resolve(path),
        line,
    );
    let failed = |why: String| {
        Error::new(
            Code::LaunchFailed,
            format!("the editor `{setting}` {why}"),
            "Check $VISUAL and $EDITOR.",
        )
    };
    match Command::new(&words[0])
        .args(&words[1..])
        .args(place)
        .status()
    {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(failed(format!("ended with {status}"))),
        Err(cause) => Err(failed(format!("could not be started: {cause}"))),
    }
}

/// `path` is absolute, so it cannot pass for an option.
fn place_arguments(editor: &str, path: &Path, line: Option<usize>) -> Vec<OsString> {
    let Some(line) = line else {
        return vec![path.into()];
    };
    let mut joined = OsString::from(path);
    joined.push(format!(":{line}"));
    match editor {
        "code" | "codium" | "cursor" | "code-insiders" => vec!["--goto".into(), joined],
        "subl" | "zed" | "hx" | "helix" => vec![joined],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}

/// The file is in our own state folder, so it outlasts a crash of either program.
pub fn edit_text(cx: &Context, text: &str) -> Result<String> {
    let path = drafts::dir(cx).join(format!("editing-{}.md", std::process::id()));
    file::replace_private(&path, text.as_bytes())?;
    open_editor(&path, None)?;
    let edited = text::decode_typed(&file::read(&path)?.unwrap_or_default());
    let _ = fs::remove_file(&path);
    Ok(edited.trim_end().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_its_own_way() {
        let arguments = |editor| place_arguments(editor, Path::new("/a b"), Some(7));
        assert_eq!(arguments("emacs"), ["+7", "/a b"]);
        assert_eq!(arguments("code"), ["--goto", "/a b:7"]);
        assert_eq!(arguments("hx"), ["/a b:7"]);
    }
}

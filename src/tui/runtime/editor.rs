//! Opening the person's editor.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::core::Context;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::process::child;
use crate::state::drafts::Draft;
use crate::state::lent::LentDraft;

/// An editor that is back sooner, with nothing changed, has left its window open.
const TOO_QUICK: Duration = Duration::from_millis(700);

/// Editors that take a line in one way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Code,
    Sublime,
    Helix,
    JetBrains,
    /// macOS's `open`, which takes none.
    Open,
    Vi,
}

impl Family {
    fn of(program: &str) -> Self {
        match file::name(Path::new(program)).trim_end_matches(".sh") {
            "code" | "codium" | "cursor" | "code-insiders" | "windsurf" => Self::Code,
            "subl" | "zed" | "zeditor" => Self::Sublime,
            "hx" | "helix" => Self::Helix,
            "idea" | "pycharm" | "webstorm" | "goland" | "clion" | "rustrover" | "phpstorm"
            | "rubymine" | "rider" => Self::JetBrains,
            "open" => Self::Open,
            _ => Self::Vi,
        }
    }

    /// What makes it stay until the file is closed, if it would not.
    fn wait_flag(self) -> Option<&'static str> {
        match self {
            Self::Code | Self::Sublime | Self::JetBrains => Some("--wait"),
            Self::Open => Some("-W"),
            Self::Helix | Self::Vi => None,
        }
    }

    /// `path` is absolute, so it cannot pass for an option.
    fn place(self, path: &Path, line: Option<usize>) -> Vec<OsString> {
        let Some(line) = line else {
            return vec![path.into()];
        };
        let mut joined = OsString::from(path);
        joined.push(format!(":{line}"));
        match self {
            Self::Code => vec!["--goto".into(), joined],
            Self::Sublime | Self::Helix => vec![joined],
            Self::JetBrains => vec!["--line".into(), line.to_string().into(), path.into()],
            Self::Open => vec![path.into()],
            Self::Vi => vec![format!("+{line}").into(), path.into()],
        }
    }
}

struct Editor {
    setting: String,
    command: Command,
    family: Family,
}

impl Editor {
    fn chosen() -> Self {
        let set = ["VISUAL", "EDITOR"]
            .iter()
            .find_map(|name| env::var(name).ok().filter(|value| !value.trim().is_empty()));
        // macOS's vi exits with a failure after any mistyped command.
        let setting =
            set.unwrap_or_else(|| child::find_program("vim").map_or("vi", |_| "vim").into());
        // A path with spaces in it is taken whole, if there is such a file.
        let words = shlex::split(&setting)
            .filter(|words| !words.is_empty() && !Path::new(&setting).is_file());
        let words = words.unwrap_or_else(|| vec![setting.clone()]);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        Self {
            setting,
            command,
            family: Family::of(&words[0]),
        }
    }

    fn open(&mut self, path: &Path, line: Option<usize>) -> Result<()> {
        let why = match self
            .command
            .args(self.family.place(&file::resolve(path), line))
            .status()
        {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => format!("ended with {status}"),
            Err(cause) => format!("could not be started: {cause}"),
        };
        Err(Error::new(
            Code::LaunchFailed,
            format!("the editor `{}` {why}", self.setting),
            "Check $VISUAL and $EDITOR.",
        ))
    }
}

pub fn open_editor(path: &Path, line: Option<usize>) -> Result<()> {
    Editor::chosen().open(path, line)
}

/// With whatever an editor saved for it after we had stopped waiting.
pub fn load_draft(cx: &Context, key: &str) -> Result<Draft> {
    let mut draft = Draft::load(cx, key)?;
    LentDraft::of(cx, key).collect(cx, &mut draft)?;
    Ok(draft)
}

/// It goes by its own words, so editing the same ones again fetches what an editor saved late.
pub fn edit_text(cx: &Context, text: String) -> Result<String> {
    let blank = Draft::blank(format!("text {text}"));
    let edited = edit_draft(
        cx,
        Draft {
            text,
            ..blank.clone()
        },
    )?;
    blank.save(cx).map(|()| edited)
}

/// What was saved is kept, however the editor ends.
pub fn edit_draft(cx: &Context, mut draft: Draft) -> Result<String> {
    let lent = LentDraft::of(cx, &draft.key);
    if lent.collect(cx, &mut draft)? {
        return Ok(draft.text);
    }
    lent.lend(&draft.text)?;
    let mut editor = Editor::chosen();
    let waits_already = editor
        .command
        .get_args()
        .any(|word| ["--wait", "-w", "-W"].iter().any(|flag| word == *flag));
    editor
        .command
        .args(editor.family.wait_flag().filter(|_| !waits_already));
    let start = Instant::now();
    let ended = editor.open(&lent.path, None);
    if !lent.collect(cx, &mut draft)? {
        ended?;
        if start.elapsed() < TOO_QUICK {
            let message = format!(
                "the editor `{}` returned at once, and may still have {} open",
                editor.setting,
                cx.abbreviate(&lent.path)
            );
            return Err(Error::new(
                Code::NotNow,
                message,
                "Save there, and ask for the editor again to fetch the text.",
            ));
        }
    }
    lent.remove()?;
    Ok(draft.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_its_own_way() {
        let arguments = |editor| Family::of(editor).place(Path::new("/a b"), Some(7));
        assert_eq!(arguments("emacs"), ["+7", "/a b"]);
        assert_eq!(arguments("/usr/bin/windsurf"), ["--goto", "/a b:7"]);
        assert_eq!(arguments("hx"), ["/a b:7"]);
        assert_eq!(arguments("idea.sh"), ["--line", "7", "/a b"]);
    }
}

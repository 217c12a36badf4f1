//! A draft while it is in the person's editor, which may outlive the cockpit or return before it has saved.

use std::path::PathBuf;

use super::drafts::{self, Draft};
use crate::core::Context;
use crate::error::Result;
use crate::{file, text};

pub struct LentDraft {
    /// The file that the editor is given.
    pub path: PathBuf,
    /// What we last knew that file to hold.
    known: PathBuf,
}

impl LentDraft {
    pub fn of(cx: &Context, key: &str) -> Self {
        let named =
            |prefix| drafts::dir(cx).join(format!("{prefix}-{}.md", text::fingerprint(&[key])));
        Self {
            path: named("editing"),
            known: named("lent"),
        }
    }

    pub fn lend(&self, text: &str) -> Result<()> {
        file::replace_private(&self.known, text.as_bytes())?;
        file::replace_private(&self.path, text.as_bytes())
    }

    /// Brings into `draft`, and saves, whatever the editor has saved since. Says whether there was any.
    pub fn collect(&self, cx: &Context, draft: &mut Draft) -> Result<bool> {
        let (Some(saved), known) = (
            file::read(&self.path)?,
            file::read(&self.known)?.unwrap_or_default(),
        ) else {
            return Ok(false);
        };
        if saved == known {
            return Ok(false);
        }
        let [saved_text, known_text] =
            [&saved, &known].map(|bytes| text::decode_typed(bytes).trim_end().to_owned());
        // If the person has typed in both places, neither is thrown away.
        draft.text = match draft.text.trim_end() {
            typed if typed.is_empty() || typed == known_text || typed == saved_text => saved_text,
            typed => format!("{typed}\n\n{saved_text}"),
        };
        draft.save(cx)?;
        file::replace_private(&self.known, &saved)?;
        Ok(true)
    }

    pub fn remove(&self) -> Result<()> {
        file::remove(&self.path).and_then(|()| file::remove(&self.known))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_editor_saves_comes_back_once_and_replaces_nothing_else() {
        let home = tempfile::tempdir().unwrap();
        let cx = Context::at_home(home.path());
        let lent = LentDraft::of(&cx, "k");
        let mut draft = Draft {
            text: "start".into(),
            ..Draft::blank("k".into())
        };
        lent.lend(&draft.text).unwrap();
        std::fs::write(&lent.path, "start, and more\n").unwrap();
        assert!(lent.collect(&cx, &mut draft).unwrap() && !lent.collect(&cx, &mut draft).unwrap());
        assert_eq!(Draft::load(&cx, "k").unwrap().text, "start, and more");

        draft.text = "typed here".into();
        std::fs::write(&lent.path, "saved there").unwrap();
        lent.collect(&cx, &mut draft).unwrap();
        assert_eq!(draft.text, "typed here\n\nsaved there");
    }
}

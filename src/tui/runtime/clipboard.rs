//! Reaching the clipboard.

use std::env;
use std::io;
use std::process::{Command, Stdio};

use crossterm::clipboard::CopyToClipboard;

use crate::failpoint;
use crate::process::child;

/// By escape sequence, which also works over ssh. No terminal says whether it obeyed, and several do not, so the text
/// also goes to any program here that can take it.
pub fn copy(text: &str) -> io::Result<()> {
    failpoint::point("copying");
    crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
    for argv in helpers(|name| env::var_os(name).is_some_and(|value| !value.is_empty())) {
        let Some(program) = child::find_program(argv[0]) else {
            continue;
        };
        let text = text.to_owned();
        // Not through `child`, which would end the process that stays behind to hold the selection.
        std::thread::spawn(move || {
            let mut helper = Command::new(program);
            // pbcopy takes its input for ASCII unless it is told otherwise.
            helper.args(&argv[1..]).env("LC_CTYPE", "UTF-8");
            let mut helper = helper
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?;
            let written = helper
                .stdin
                .take()
                .map(|mut stdin| io::Write::write_all(&mut stdin, text.as_bytes()));
            helper.wait().and(written.unwrap_or(Ok(())))
        });
    }
    Ok(())
}

/// Over ssh this machine's clipboard is not the person's.
fn helpers(is_set: impl Fn(&str) -> bool) -> Vec<&'static [&'static str]> {
    let is_local = !is_set("SSH_CONNECTION") && !is_set("SSH_TTY");
    let all: [(bool, &[&str]); 4] = [
        (is_set("TMUX"), &["tmux", "load-buffer", "-w", "-"]),
        (is_local, &["pbcopy"]),
        (is_local && is_set("WAYLAND_DISPLAY"), &["wl-copy"]),
        (
            is_local && is_set("DISPLAY"),
            &["xclip", "-selection", "clipboard"],
        ),
    ];
    all.into_iter()
        .filter_map(|(applies, argv)| applies.then_some(argv))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tmux_helps_over_ssh() {
        let programs = |set: &[&str]| {
            Vec::from_iter(
                helpers(|name| set.contains(&name))
                    .iter()
                    .map(|argv| argv[0]),
            )
        };
        assert_eq!(programs(&["DISPLAY"]), ["pbcopy", "xclip"]);
        assert_eq!(programs(&["DISPLAY", "TMUX", "SSH_TTY"]), ["tmux"]);
    }
}

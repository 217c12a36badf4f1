//! Reaching the clipboard.

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use crossterm::clipboard::CopyToClipboard;

use crate::failpoint;

/// By escape sequence, which also works over ssh. No terminal says whether it obeyed.
pub fn copy(text: &str) -> io::Result<()> {
    failpoint::point("copying");
    crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
    if env::var_os("TMUX").is_some() {
        // By default tmux drops that sequence, but passes on what is loaded into its own buffer.
        let text = text.to_owned();
        std::thread::spawn(move || {
            let mut tmux = Command::new("tmux");
            tmux.args(["load-buffer", "-w", "-"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let mut tmux = tmux.spawn()?;
            let written = tmux
                .stdin
                .take()
                .map(|mut stdin| stdin.write_all(text.as_bytes()));
            tmux.wait().and(written.unwrap_or(Ok(())))
        });
    }
    Ok(())
}

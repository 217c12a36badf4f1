//! Starting a program that has nothing to do with our terminal.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::error::{Error, Result};

pub fn own_program() -> Result<String> {
    let path = std::env::current_exe()
        .map_err(|cause| Error::io("find", "ca-tui itself".as_ref(), cause))?;
    // Linux says so when the file has been replaced by an upgrade, and the new one will do.
    Ok(path.to_string_lossy().trim_end_matches(" (deleted)").into())
}

/// Cuts the program off from our terminal, so that it can neither prompt there nor be hung up with it.
#[expect(
    unsafe_code,
    reason = "the standard library has no stable way to call setsid in the child"
)]
pub fn in_new_session(command: &mut Command) -> &mut Command {
    // SAFETY: setsid is async-signal-safe, and the closure neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| rustix::process::setsid().map(drop).map_err(io::Error::from)) }
}

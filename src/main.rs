//! The `ca-tui` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ca_tui::run()
}

//! The `ca-tui` command.

use std::process::ExitCode;

fn main() -> color_eyre::Result<ExitCode> {
    color_eyre::config::HookBuilder::blank()
        .display_env_section(false)
        .install()?;
    Ok(ca_tui::run())
}

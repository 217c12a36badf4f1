//! What ca-tui can say about itself. None of it reads the config, so it works when that is broken.

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use super::Cli;
use super::output::Output;
use crate::system::{Error, Result, config};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print every setting with its default
    Config,
    /// Print completions for a shell
    Completions { shell: Shell },
    /// Print the manual page, for `ca-tui man | man -l -`
    Man,
}

pub fn run(out: &Output, command: &Command) -> Result<()> {
    let mut bytes = Vec::new();
    let field = match command {
        Command::Config => return out.document("config", config::DEFAULTS),
        Command::Completions { shell } => {
            clap_complete::generate(*shell, &mut Cli::command(), "ca-tui", &mut bytes);
            "completions"
        }
        Command::Man => {
            manual(&mut bytes).map_err(|cause| Error::io("write", "the manual".as_ref(), cause))?;
            "man"
        }
    };
    out.document(field, &String::from_utf8_lossy(&bytes))
}

/// One page for everything, with a section for each command in place of links to pages that are not installed.
fn manual(page: &mut Vec<u8>) -> std::io::Result<()> {
    use std::io::Write;
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let man = clap_mangen::Man::new(root.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_description_section(page)?;
    man.render_options_section(page)?;
    writeln!(page, ".SH COMMANDS")?;
    let roff = |text: String| text.replace('\\', "\\e").replace('-', "\\-").replace('\n', " ");
    let mut pending: Vec<_> = root.get_subcommands().collect();
    pending.reverse();
    while let Some(command) =
        pending.pop().map(|command| (command, command.get_subcommands().collect::<Vec<_>>()))
    {
        match command {
            (command, _) if command.is_hide_set() => {}
            (command, children) if children.is_empty() => {
                let usage = roff(command.clone().render_usage().to_string().replace("Usage: ", ""));
                let about = command.get_long_about().or(command.get_about()).map(ToString::to_string);
                writeln!(page, ".TP\n\\fB{usage}\\fR\n{}", roff(about.unwrap_or_default()))?;
                for argument in command
                    .get_arguments()
                    .filter(|argument| !argument.is_global_set() && argument.get_id() != "help")
                {
                    if let Some(help) = argument.get_help() {
                        writeln!(
                            page,
                            ".br\n\\fI{}\\fR: {}",
                            roff(argument.to_string()),
                            roff(help.to_string())
                        )?;
                    }
                }
            }
            (_, children) => pending.extend(children.into_iter().rev()),
        }
    }
    writeln!(
        page,
        ".SH EXAMPLES\n.nf\n{}\n.fi",
        super::EXAMPLES.trim_start_matches("Examples:\n").replace('-', "\\-")
    )
}

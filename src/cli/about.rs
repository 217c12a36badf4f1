//! What ca-tui can say about itself. None of it reads the config, so it works when that is broken.

use std::io::{self, Write};

use clap::Subcommand;
use clap_complete::Shell;

use super::Cli;
use super::output::Output;
use crate::code::syntax;
use crate::core::config;
use crate::error::{Error, Result};

#[derive(Debug, Subcommand)]
pub enum AboutCommand {
    /// Print every setting with its default
    Config,
    /// Print completions for a shell
    Completions {
        /// The shell whose syntax to print
        shell: Shell,
    },
    /// Print the manual page, for `ca-tui man | man -l -`
    Man,
    /// Print the licences of the grammars and the theme that colour code
    Licences,
}

pub fn run(out: &Output, command: &AboutCommand) -> Result<()> {
    match command {
        AboutCommand::Config => out.document("config", config::DEFAULTS),
        AboutCommand::Completions { shell } => out.document("completions", &completions(*shell)),
        AboutCommand::Licences => out.document("licences", &syntax::acknowledgements()),
        AboutCommand::Man => {
            let page =
                manual().map_err(|cause| Error::io("write", "the manual".as_ref(), cause))?;
            out.document("man", &String::from_utf8_lossy(&page))
        }
    }
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::definition(), "ca-tui", &mut script);
    // For bash, clap takes the hyphen in our name for a step down to a subcommand in some places and not in others.
    String::from_utf8_lossy(&script).replace("ca__subcmd__tui", "ca__tui")
}

/// One page for everything, with a section for each command in place of links to pages that are not installed.
fn manual() -> io::Result<Vec<u8>> {
    let mut root = Cli::definition().disable_help_subcommand(true);
    root.build();
    let man = clap_mangen::Man::new(root.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    writeln!(page, ".SH SYNOPSIS\n{}", usage(&root))?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;

    writeln!(page, ".SH COMMANDS")?;
    for command in leaves(&root) {
        let about = command.get_long_about().or(command.get_about()).map(roff);
        writeln!(
            page,
            ".TP\n{}\n{}",
            usage(command),
            about.unwrap_or_default()
        )?;
        for argument in own_arguments(command) {
            writeln!(
                page,
                ".br\n\\fI{}\\fR: {}",
                roff(argument),
                argument.get_help().map(roff).unwrap_or_default()
            )?;
        }
    }

    let examples = super::EXAMPLES
        .trim_start_matches("Examples:\n")
        .replace('-', "\\-");
    writeln!(page, ".SH EXAMPLES\n.nf\n{examples}\n.fi")?;
    Ok(page)
}

/// The commands that can be run, in order.
fn leaves(command: &clap::Command) -> Vec<&clap::Command> {
    if command.has_subcommands() {
        command
            .get_subcommands()
            .filter(|child| !child.is_hide_set())
            .flat_map(leaves)
            .collect()
    } else {
        vec![command]
    }
}

fn own_arguments(command: &clap::Command) -> impl Iterator<Item = &clap::Arg> {
    command.get_arguments().filter(|argument| {
        argument.get_help_heading() != Some(super::GLOBAL) && argument.get_id() != "help"
    })
}

fn usage(command: &clap::Command) -> String {
    format!(
        "\\fB{}\\fR",
        roff(command.clone().render_usage()).replace("Usage: ", "")
    )
}

fn roff(text: impl ToString) -> String {
    text.to_string()
        .replace('\\', "\\e")
        .replace('-', "\\-")
        .replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_argument_is_explained() {
        let root = Cli::definition();
        for command in leaves(&root) {
            let bare: Vec<_> = own_arguments(command)
                .filter(|argument| argument.get_help().is_none())
                .collect();
            assert!(bare.is_empty(), "{command}: {}", bare[0].get_id());
        }
    }

    #[test]
    fn bash_completes_past_the_first_word() {
        let trial = "COMP_WORDS=(ca-tui review ga); COMP_CWORD=2; _ca__tui ca-tui ga review; echo ${COMPREPLY[@]}";
        let script = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&script, format!("{}\n{trial}", completions(Shell::Bash))).unwrap();
        let said = std::process::Command::new("bash")
            .arg(script.path())
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&said.stdout), "gate\n", "{said:?}");
    }
}

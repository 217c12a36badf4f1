//! `ca-tui changes`.

use clap::{Args, Subcommand};

use super::output::{Output, Page, WARNING, cell};
use crate::changes::viewed::Viewed;
use crate::changes::{ChangeReader, ChangeSet, ChangeSetJson, FileChange, Since};
use crate::core::Context;
use crate::error::Result;

#[derive(Debug, Args)]
pub struct ChangesArgs {
    /// Compare with where the branch left REF [default: show what is uncommitted]
    #[arg(long, global = true, value_name = "REF")]
    base: Option<String>,
    #[command(subcommand)]
    pub command: Option<ChangesCommand>,
}

#[derive(Debug, Subcommand)]
pub enum ChangesCommand {
    /// List the changed files, new ones included
    List,
}

impl ChangesArgs {
    pub fn since(&self) -> Since {
        self.base.clone().map_or(Since::Head, Since::Revision)
    }
}

pub fn list(cx: &Context, out: &Output, since: Since) -> Result<()> {
    let set = ChangeReader::survey(cx, &cx.project_or_here()?, since)?;
    out.show(|| ChangeSetJson::from(&set), |page| show(page, &set))
}

fn show(page: &mut Page, set: &ChangeSet) {
    let (added, removed) = set.size();
    page.heading(format!("{}, +{added} -{removed}", set.title()));
    for warning in &set.warnings {
        page.styled(WARNING, warning);
    }
    let row = |file: &FileChange| {
        let size = file
            .size
            .map(|(added, removed)| format!("+{added} -{removed}"));
        let remarks = [
            file.old_path().map(|old| format!("was {old}")),
            file.kind_word().map(String::from),
            file.is_generated.then(|| "generated".into()),
            match file.viewed {
                Viewed::No => None,
                Viewed::Yes => Some("viewed".into()),
                Viewed::Earlier(_) => Some("changed since viewed".into()),
            },
        ];
        vec![
            cell(<&str>::from(file.status())),
            cell(file.path()),
            cell(size.unwrap_or_default()),
            cell(Vec::from_iter(remarks.into_iter().flatten()).join(", ")),
        ]
    };
    page.table(2, set.files.iter().map(row));
}

//! Finding a row again after its file has been edited, so that what is being read stays where it is.

use std::sync::Arc;

use crate::code::{Diff, Listing};

pub struct Edited<'a> {
    before: &'a Diff,
    after: &'a Diff,
    /// From the one's newer version to the other's.
    edit: Arc<Diff>,
}

impl<'a> Edited<'a> {
    pub fn between(before: &'a Listing, after: &'a Listing) -> Option<Self> {
        let (before, after) = (before.diff.as_ref()?, after.diff.as_ref()?);
        let edit = Diff::new(before.new.clone(), after.new.clone());
        Some(Self {
            before,
            after,
            edit,
        })
    }

    /// A line that has gone gives its place to the next.
    pub fn row(&self, row: usize) -> usize {
        let last = self.after.rows.len().saturating_sub(1);
        self.find(row).unwrap_or(last)
    }

    fn find(&self, row: usize) -> Option<usize> {
        let rows = self.before.rows.get(row..)?;
        let first = rows.first()?;
        if first.new_line().is_none() && self.before.old == self.after.old {
            return self.after.row_of_old(first.old_line()?);
        }
        let line = rows.iter().find_map(|row| row.new_line())?;
        let in_edit = &self.edit.rows[self.edit.row_of_old(line)?..];
        self.after
            .row_of_new(in_edit.iter().find_map(|row| row.new_line())?)
    }
}

//! Starting a review from the cockpit: a spec, a degree, and the confirmation.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use ratatui::text::Line;

use crate::file::{self, Stamp};
use crate::review::actions::Start;
use crate::review::workspace_info::Degree;
use crate::text::phrase;
use crate::tui::dialogs::{Menu, Picker, PickerItem};
use crate::tui::event::{Event, Prepared};
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::workflow::reviews;

const MAX_FOLDERS: usize = 2_000;

pub fn choose_spec(shared: &mut Shared) {
    let Some(project) = shared.project_or_say().map(|project| project.dir.clone()) else {
        return;
    };
    shared.prepare(move |cx| {
        let choice = |(spec, stamp): (PathBuf, Stamp)| PickerItem {
            text: spec
                .strip_prefix(&project)
                .unwrap_or(&spec)
                .display()
                .to_string()
                .into(),
            aside: Line::styled(phrase::age(stamp.modified(), cx.now()), theme::QUIET),
            event: Event::Open(Box::new(degrees(&spec))),
        };
        Ok(Prepared::Dialog(Box::new(Picker::new(
            "Review which spec?",
            documents(&project).into_iter().map(choice),
        ))))
    });
}

/// Markdown files, the most recently changed first.
fn documents(project: &Path) -> Vec<(PathBuf, Stamp)> {
    let mut folders = std::collections::VecDeque::from([project.to_owned()]);
    let mut found = Vec::new();
    for _ in 0..MAX_FOLDERS {
        for path in folders
            .pop_front()
            .iter()
            .flat_map(|folder| file::list(folder))
        {
            let name = file::name(&path);
            if name.to_lowercase().ends_with(".md") {
                found.extend(Stamp::of(&path).map(|stamp| (path, stamp)));
            } else if !name.starts_with('.')
                && !["target", "node_modules"].contains(&name.as_str())
                && !path.is_symlink()
                && path.is_dir()
            {
                folders.push_back(path);
            }
        }
    }
    found.sort_by_key(|(_, stamp)| Reverse(stamp.modified()));
    found
}

fn degrees(spec: &Path) -> Menu {
    ('1'..).zip(Degree::ALL).fold(
        Menu::new(format!("How hard should {} be reviewed?", file::name(spec))),
        |menu, (key, degree)| {
            let start = Start {
                spec: spec.into(),
                degree,
                title: None,
                budget: None,
            };
            let label = format!(
                "{}: up to {}",
                degree.name(),
                phrase::count(degree.round_cap() as usize, "round")
            );
            menu.item(
                key,
                label,
                Event::Propose(Box::new(move |cx| reviews::start(cx, start))),
            )
        },
    )
}

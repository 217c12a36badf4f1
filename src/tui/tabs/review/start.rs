//! Starting a review from the cockpit: a spec, a degree, and the confirmation.

use std::path::{Path, PathBuf};

use ratatui::text::Line;

use crate::file::{self, Stamp};
use crate::review::actions::Start;
use crate::review::workspace_info::Degree;
use crate::text::phrase;
use crate::tui::dialogs::{Menu, Picker, PickerItem};
use crate::tui::message::Message;
use crate::tui::message::Prepared;

use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::workflow::reviews;

const MAX_ENTRIES_SEARCHED: usize = 50_000;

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
            message: Message::open(degrees(&spec)),
        };
        Ok(Prepared::Dialog(Box::new(Picker::new(
            "Review which spec?",
            documents(&project).into_iter().map(choice),
        ))))
    });
}

/// Markdown files that are neither hidden nor ignored, the most recently changed first.
fn documents(project: &Path) -> Vec<(PathBuf, Stamp)> {
    let paths = ignore::Walk::new(project)
        .flatten()
        .take(MAX_ENTRIES_SEARCHED)
        .map(ignore::DirEntry::into_path);
    let mut found: Vec<_> = paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
        })
        .filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp)))
        .collect();
    found.sort_by(|(a, a_stamp), (b, b_stamp)| {
        b_stamp.modified().cmp(&a_stamp.modified()).then(a.cmp(b))
    });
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
                Message::propose(move |cx| reviews::start(cx, start)),
            )
        },
    )
}

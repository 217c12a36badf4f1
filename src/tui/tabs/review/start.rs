//! Starting a review from the cockpit: a spec, a degree, and the confirmation.

use std::path::Path;

use ratatui::text::Line;

use crate::agent::Agent;
use crate::error::{Code, Error};
use crate::file;
use crate::review::actions::Start;
use crate::review::workspace_info::Degree;
use crate::text::phrase;
use crate::tui::dialogs::{Menu, Picker, PickerItem};
use crate::tui::message::Message;
use crate::tui::message::Prepared;
use crate::tui::shared::Shared;
use crate::tui::theme;
use crate::tui::widgets::lines;
use crate::tui::widgets::pager::Parts;
use crate::workflow::reviews;
use crate::workflow::specs::{self, Candidate};

pub fn choose_spec(shared: &mut Shared) {
    let Some(project) = shared.project_or_say().map(|project| project.dir.clone()) else {
        return;
    };
    shared.prepare(move |cx| {
        // Without one there is no point in choosing anything.
        Agent::configured(cx)?;
        let candidates = specs::candidates(&project);
        if candidates.is_empty() {
            let message = format!("{} has no Markdown file to review", cx.abbreviate(&project));
            let hint = "Write the spec first. `ca-tui review start FILE` also takes one that is hidden or ignored.";
            return Err(Error::new(Code::NotFound, message, hint));
        }
        let choice = |spec: &Candidate| PickerItem {
            text: spec.name.clone().into(),
            aside: Line::styled(phrase::age(spec.modified, cx.now()), theme::QUIET),
            message: Message::open(degrees(&spec.path)),
        };
        let picker = Picker::new("Review which spec?", candidates.iter().map(choice))
            .with_previews(candidates.iter().map(preview));
        Ok(Prepared::Dialog(Box::new(picker)))
    });
}

fn preview(spec: &Candidate) -> Parts {
    let mut page = Parts::default();
    match &spec.opening {
        Ok(text) if text.as_str().trim().is_empty() => {
            page.line(Line::styled("This file is empty.", theme::QUIET));
        }
        Ok(text) => page.markdown(text.as_str()),
        Err(error) => page.line(lines::warning(&error.message)),
    }
    page
}

fn degrees(spec: &Path) -> Menu {
    degree_menu(&file::name(spec), |degree| {
        let start = Start {
            spec: spec.into(),
            source: None,
            degree,
            title: None,
            budget: None,
        };
        Message::propose(move |cx| reviews::start(cx, start))
    })
}

pub fn degree_menu(subject: &str, then: impl Fn(Degree) -> Message) -> Menu {
    let mut menu = Menu::new(format!("How hard should {subject} be reviewed?"));
    for (key, degree) in ('1'..).zip(Degree::ALL) {
        let rounds = phrase::count(degree.round_cap() as usize, "round");
        menu = menu.item(
            key,
            format!("{}: up to {rounds}", degree.name()),
            then(degree),
        );
    }
    menu
}

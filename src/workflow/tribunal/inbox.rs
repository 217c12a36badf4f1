//! What a project's tribunals ask of the person.

use crate::report::ReportKind;
use crate::text::phrase;
use crate::workflow::inbox::{InboxItem, ItemKind, Target, Urgency};
use crate::workflow::project::Project;

pub fn rows(project: &Project) -> Vec<InboxItem> {
    let row = |id: &str, kind: ItemKind, urgency: Urgency, detail: String| {
        let listed = project.reports.iter().find(|entry| entry.file == id);
        InboxItem {
            key: format!("tribunal {} {id} {}", project.dir.display(), kind.word()),
            kind,
            urgency,
            group: urgency.into(),
            project: project.name.clone(),
            project_dir: Some(project.dir.clone()),
            title: format!("tribunal {id}"),
            detail,
            since: listed.and_then(|entry| Some(entry.stamp?.modified())),
            snoozed_until: None,
            target: Some(Target::Report {
                project: project.dir.clone(),
                file: id.into(),
                search: None,
            }),
        }
    };
    let mut rows = Vec::new();
    if let Some(open) = &project.tribunal {
        if open.live.is_none() {
            rows.push(row(
                &open.id,
                ItemKind::Failure,
                Urgency::Blocking,
                format!("interrupted in {}", open.words()),
            ));
        } else if open.is_at_checkpoint {
            rows.push(row(
                &open.id,
                ItemKind::Checkpoint,
                Urgency::Spending,
                format!("go on, drop lenses or stop? {}", open.words()),
            ));
        }
    }
    for entry in project
        .reports
        .iter()
        .filter(|entry| entry.kind == ReportKind::Tribunal)
    {
        if let Some(report) = entry.report.as_ref().filter(|report| report.awaits_filing) {
            let detail = format!(
                "file issues? {} to choose from",
                phrase::count(report.to_file, "finding")
            );
            rows.push(row(&entry.file, ItemKind::Filing, Urgency::Waiting, detail));
        }
    }
    rows
}

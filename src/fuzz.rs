//! Each parser, with what is done to its result, as something to throw bytes at. None may panic or hang.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a panic is how a fuzzer is told of a fault"
)]

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent;
use crate::code::follow::follow;
use crate::code::{Content, Excerpt, Listing, syntax};
use crate::core::{Context, PreviewDetail};
use crate::file::TextFile;
use crate::file::pages::Pages;
use crate::memory::health::Health;
use crate::memory::{MemoryFolders, note, scrub, transcript};
use crate::question;
use crate::question::github::{self, Address};
use crate::report::compare::Comparison;
use crate::report::details::ReportDetails;
use crate::report::export::{self, sarif};
use crate::report::formats::tribunal;
use crate::report::overrides::Overrides;
use crate::report::{self, ReportCatalog, harvest};
use crate::review::edits::section;
use crate::review::json::Detail;
use crate::review::script::pane_log::ScriptLog;
use crate::review::{self, ReviewIndex, ScanDepth};
use crate::run::LogFormat;
use crate::run::record::census::Census;
use crate::run::record::{Entry, Filter, Record};
use crate::text::{self, markdown};
use crate::tui;
use crate::workflow::setup;
use crate::workflow::tribunal::issue::Issue;

/// The files that the bytes are shared out among, and what reads them.
struct Parser {
    name: &'static str,
    files: &'static [&'static str],
    read: fn(&Context, &[PathBuf]),
}

const PARSERS: [Parser; 19] = [
    Parser {
        name: "patch",
        files: &["a.diff"],
        read: patch,
    },
    Parser {
        name: "settings",
        files: &[".claude/settings.json", "CLAUDE.md", ".codex/config.toml"],
        read: settings,
    },
    Parser {
        name: "code",
        files: &["old.md", "new.md"],
        read: code,
    },
    Parser {
        name: "log",
        files: &["reviews/a-20260101-000000/progress.log"],
        read: log,
    },
    Parser {
        name: "stream",
        files: &["events.jsonl"],
        read: stream,
    },
    Parser {
        name: "responses",
        files: &["reviews/a-20260101-000000/responses/reviewer-1.jsonl"],
        read: reviews,
    },
    Parser {
        name: "tracker",
        files: &[
            "reviews/a-20260101-000000/tracker.md",
            "reviews/a-20260101-000000/responses/reviewer-1.md",
            "reviews/a-20260101-000000/responses/implementor-1.md",
        ],
        read: reviews,
    },
    Parser {
        name: "report",
        files: &[".codearbiter/checkpoints/2026-01-01.md"],
        read: report,
    },
    Parser {
        name: "tribunal",
        files: &[
            ".codearbiter/reports/a/run.jsonl",
            ".codearbiter/reports/a/triage.jsonl",
            ".codearbiter/reports/a/findings/a/a.json",
        ],
        read: tribunal,
    },
    Parser {
        name: "records",
        files: &[
            ".codearbiter/open-tasks.md",
            ".codearbiter/overrides.log",
            ".codearbiter/last-checkpoint",
        ],
        read: records,
    },
    Parser {
        name: "active",
        files: &["active.md"],
        read: questions,
    },
    Parser {
        name: "inbox",
        files: &["questions.md"],
        read: questions,
    },
    Parser {
        name: "confirm",
        files: &[".codearbiter/open-questions.md"],
        read: confirm,
    },
    Parser {
        name: "memory",
        files: &[
            "orchestrator/memory/a.md",
            "orchestrator/memory/MEMORY.md",
            "orchestrator/LOG.md",
        ],
        read: memory,
    },
    Parser {
        name: "transcript",
        files: &["a.jsonl"],
        read: turns,
    },
    Parser {
        name: "session",
        files: &[
            "a.jsonl",
            ".claude/sessions/1.json",
            ".claude/tasks/a/1.json",
            ".codex/sessions/2026/01/01/rollout-a.jsonl",
            ".codex/session_index.jsonl",
        ],
        read: session,
    },
    Parser {
        name: "markdown",
        files: &["a.md"],
        read: markdown,
    },
    Parser {
        name: "text",
        files: &["a.txt"],
        read: words,
    },
    Parser {
        name: "merge",
        files: &["base", "ours", "theirs"],
        read: merge,
    },
];

/// Where a parser reads several files, a form feed starts the next.
pub fn feed(name: &str, bytes: &[u8]) {
    let Some(parser) = PARSERS.iter().find(|parser| parser.name == name) else {
        panic!(
            "set PARSER to one of {:?}",
            PARSERS.map(|parser| parser.name)
        );
    };
    let home = tempfile::tempdir().unwrap();
    let mut cx = Context::at_home(home.path());
    cx.projects = vec![cx.home.clone()];
    let paths: Vec<_> = parser.files.iter().map(|file| cx.home.join(file)).collect();
    let mut parts = bytes.splitn(paths.len(), |&byte| byte == b'\x0c');
    for path in &paths {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, parts.next().unwrap_or_default()).unwrap();
    }
    (parser.read)(&cx, &paths);
}

fn text_of(path: &Path) -> String {
    text::DisplayText::decode(&fs::read(path).unwrap()).into_string()
}

fn describe(cx: &Context, mut index: ReviewIndex) {
    index.refresh(cx, ScanDepth::Glance);
    for review in index.reviews() {
        review::json::ReviewJson::new(review, Detail::EveryFinding);
        review.summary();
        review.checkpoint_opened_at();
    }
}

fn reviews(cx: &Context, _: &[PathBuf]) {
    describe(cx, ReviewIndex::new(cx));
}

fn stream(cx: &Context, paths: &[PathBuf]) {
    describe(cx, ReviewIndex::of_paths(cx, paths));
    // One that begins as UTF-16 does is refused.
    let Ok(Some(mut pages)) = Pages::open(&paths[0]) else {
        return;
    };
    let first = pages.after(0).next().map(|line| line.text);
    let filter = Filter::parse(&first.unwrap_or_default()).unwrap_or_default();
    Census::new(paths[0].clone(), Some("kind".into()), filter).advance();
    for line in pages.after(0) {
        Entry::of(&line).record().map(Record::other_fields);
    }
}

fn log(cx: &Context, paths: &[PathBuf]) {
    reviews(cx, paths);
    // One that begins as UTF-16 does is refused.
    let Ok(Some(mut pages)) = Pages::open(&paths[0]) else {
        return;
    };
    let mut lines: Vec<_> = pages.before(u64::MAX).collect();
    lines.reverse();
    assert_eq!(lines, pages.after(0).collect::<Vec<_>>());
    for line in &lines {
        ScriptLog.read(line).map(|entry| entry.event.describe());
    }
}

fn report(cx: &Context, _: &[PathBuf]) {
    let opened = ReportDetails::new(
        cx,
        &cx.home,
        &ReportCatalog::of(cx, &cx.home, 0).entries()[0],
        None,
    );
    assert!(
        Comparison::of(&opened.report, &opened.report)
            .new
            .is_empty()
    );
    report::json::ReportDetailsJson::new(&opened);
    export::markdown::markdown(&opened);
    sarif::of(&opened);
}

fn tribunal(cx: &Context, paths: &[PathBuf]) {
    report(cx, paths);
    let run = tribunal::Run::read(paths[0].parent().unwrap()).unwrap();
    for finding in &run.findings {
        let issue = Issue::of(&run, finding);
        assert!(
            issue.body.matches("<!--").count() == 1 && issue.is_marked_in(&issue.body),
            "{}",
            issue.body
        );
    }
}

fn patch(_: &Context, paths: &[PathBuf]) {
    let _ = crate::git::patch::files_in(&fs::read(&paths[0]).unwrap());
}

fn settings(cx: &Context, _: &[PathBuf]) {
    for host in agent::adapters::HOSTS {
        for direction in [setup::Direction::Add, setup::Direction::Remove] {
            let _ = setup::plan(&cx.home, host, direction, PreviewDetail::Diffs);
        }
    }
}

fn records(cx: &Context, paths: &[PathBuf]) {
    harvest::survey(&text_of(&paths[0]));
    Overrides::read(&cx.home);
}

fn questions(cx: &Context, _: &[PathBuf]) {
    for question in question::list(cx, &cx.projects).questions {
        let _ = question::json::QuestionJson::from(&question);
    }
}

fn confirm(cx: &Context, _: &[PathBuf]) {
    let waiting = || {
        question::list(cx, &cx.projects)
            .questions
            .into_iter()
            .filter(|asked| asked.needs_person())
    };
    let Some(first) = waiting().next() else {
        return;
    };
    let answer = question::Answer {
        text: "Yes.".into(),
        ..question::Answer::default()
    };
    if question::plan(cx, &first, question::Reply::Answer(answer))
        .unwrap()
        .apply(cx)
        .is_ok()
    {
        assert!(
            waiting().all(|other| other.reference != first.reference),
            "it is still open"
        );
    }
}

fn memory(cx: &Context, paths: &[PathBuf]) {
    let folders = MemoryFolders::of(cx, &cx.home);
    let notes = note::ranked(&folders, cx.now());
    for note in &notes {
        crate::memory::json::MemoryJson::new(&folders, note, cx.now());
    }
    Health::of(cx, &folders, &notes).unwrap();
    note::substance(&text_of(&paths[0]));
}

fn turns(_: &Context, paths: &[PathBuf]) {
    let mut records = crate::file::jsonl::JsonLines::open(&paths[0], 0).unwrap();
    while let Some(record) = records.next_record() {
        transcript::turn(record);
    }
}

fn session(cx: &Context, paths: &[PathBuf]) {
    for host in agent::adapters::HOSTS {
        host.open_sessions(cx, &|_| true);
        host.tasks(cx, "a");
        let mut reader = agent::live::TranscriptReader::new(host, paths[0].clone());
        for reach in [40, u64::MAX] {
            reader.advance(reach);
            reader.progress.usage().to_string();
        }
        let Ok(Some(mut pages)) = Pages::open(&paths[0]) else {
            return;
        };
        for mut line in pages.after(0) {
            for cut in [false, true] {
                line.cut = cut;
                host.log_format().read(&line);
                host.log_format().instant(&line);
            }
        }
    }
}

fn markdown(_: &Context, paths: &[PathBuf]) {
    let source = text_of(&paths[0]);
    for width in [0, 1, 9, 60] {
        tui::widgets::markdown::render(&source, width);
    }
}

fn words(_: &Context, paths: &[PathBuf]) {
    let words = text_of(&paths[0]);
    assert!(words.chars().all(|c| c == '\n' || !c.is_control()));
    assert!(!markdown::escape(&words).contains(['\n', '|']));
    scrub(&words);
    github::first_url(&words).and_then(Address::parse);
    let _ = agent::reply::parse::<Value>(&words);

    let before = fs::read(&paths[0]).unwrap();
    if let Ok(mut edit) = TextFile::open(&paths[0]) {
        edit.replace_in_lines(str::to_owned);
        edit.save(paths[0].parent().unwrap()).unwrap();
    }
    assert_eq!(fs::read(&paths[0]).unwrap(), before);
}

fn code(_: &Context, paths: &[PathBuf]) {
    let [old, new] = [0, 1].map(|index| Content::of_file(&paths[index], "a.md"));
    let Some(diff) = Listing::between("a.md", old, new).diff else {
        return;
    };
    section::find(&diff.old, diff.new.line(0));
    for line in 0..diff.old.line_count() {
        assert!(follow(&diff, line).is_some_and(|followed| followed.row < diff.rows.len()));
    }
    for row in 0..diff.rows.len() {
        diff.changed_words(row);
        assert!(Excerpt::of_rows(&diff, row..row + 1).is_some());
    }
    if let Err(block) = syntax::colours(&diff.new, 0) {
        block.colour();
    }
    assert!(diff.hunks.is_empty() || diff.with_only(&[]) == diff.old.text());
}

fn merge(_: &Context, paths: &[PathBuf]) {
    let [base, ours, theirs] = [0, 1, 2].map(|index| text_of(&paths[index]));
    let agreed = |piece| {
        if let crate::text::merge::Piece::Agreed(text) = piece {
            text
        } else {
            "conflict".into()
        }
    };
    let alone = crate::text::merge::merge(
        &base,
        &[
            ("ours".into(), ours.clone()),
            ("theirs".into(), base.clone()),
        ],
    );
    assert_eq!(alone.into_iter().map(agreed).collect::<String>(), ours);
    crate::text::merge::merge(&base, &[("ours".into(), ours), ("theirs".into(), theirs)]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Pieces of every format, to be put together in orders that their writers never would.
    const PIECES: &[&str] = &[
        "\n",
        "\n\n",
        "\r\n",
        "\x0c",
        " ",
        "  ",
        "- ",
        "## ",
        "### ",
        "> ",
        "|",
        "|-|\n",
        "```",
        "`",
        "**",
        "---\n",
        ": ",
        "—",
        "é",
        "日",
        "\u{feff}",
        "\x1b[",
        "\0",
        "99999999999999999999",
        "[09:00:00] ",
        "ROUND 1",
        "REVIEW DONE",
        "EVENT: ",
        "{",
        "}",
        "\"",
        r#"{"type":"assistant","message":{"content":[{"type":"tool_use","input":"#,
        r#"{"type":"event_msg","payload":{"type":"item_completed","item":"#,
        "}]}}\n",
        "\\",
        "R1-01",
        "Status:",
        "BLOCKS",
        "HIGH",
        "security-reviewer",
        "[CONFIRM-1]",
        "status: awaiting-input",
        "Open",
        "Q1",
        "hits: ",
        "https://github.com/a/b/issues/1",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..crate::testing::seeded() })]

        #[test]
        fn no_parser_is_upset_by_a_jumble(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..80)) {
            for parser in PARSERS {
                feed(parser.name, pieces.concat().as_bytes());
            }
        }
    }
}

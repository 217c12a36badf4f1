//! MindStone's own index, which only its own scripts may write.
//!
//! They exit 0 after errors, and store zeros when the embedder is down. So the embedder is tried first, and the result
//! is judged by what they print and by the rows that are there afterwards.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::core::config;
use crate::error::{Code, Error, Result};
use crate::file;
use crate::file::jsonl::JsonLines;
use crate::memory::folders::MemoryFolders;
use crate::memory::index::Embedder;
use crate::memory::transcript;
use crate::process::child::{self, ChildInput, Finished, Limits};
use crate::text::{self, pattern};

const WIDTH: usize = 768;
const TIME_LIMIT: Duration = Duration::from_secs(3_600);

pub struct Indexer {
    dir: PathBuf,
    python: PathBuf,
}

impl Indexer {
    pub fn installed(folders: &MemoryFolders) -> Option<Self> {
        let dir = folders
            .mindstone
            .clone()
            .filter(|dir| dir.join("hooks/indexer.py").is_file())?;
        let python = Some(dir.join(".venv/bin/python"))
            .filter(|python| python.is_file())
            .or_else(|| child::find_program("python3"))?;
        Some(Self { dir, python })
    }

    pub fn describe(&self) -> String {
        format!(
            "the repository's own `{} orchestrator/hooks/indexer.py backfill`, and its recall.py",
            self.python.display()
        )
    }

    /// Returns the script's own count of what it added.
    pub fn backfill(&self) -> Result<String> {
        let setting = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.into());
        let url = setting("EMBEDDER_BASE_URL", "http://127.0.0.1:11434/v1");
        let model = setting("EMBEDDER_MODEL", "nomic-embed-text");
        let key_variable = Some(
            if url.contains("openai.com") {
                "OPENAI_API_KEY"
            } else {
                "EMBEDDER_API_KEY"
            }
            .to_owned(),
        );
        // MindStone does without one.
        let key_variable = key_variable.filter(|name| std::env::var_os(name).is_some());
        let not_run = |why: String| {
            let message = format!("indexer.py was not run: {why}");
            let hint = "It would replace good vectors with zeros. Mend the embedder first.";
            Error::new(Code::Index, message, hint)
        };
        let width = Embedder::new(config::EmbedderConfig {
            url,
            model,
            key_variable,
        })
        .embed(&["probe"])
        .map_err(|failure| not_run(failure.message))?
        .first()
        .map_or(0, Vec::len);
        if width != WIDTH {
            return Err(not_run(format!(
                "its embedder gives {width} numbers, and vectors.db takes {WIDTH}"
            )));
        }
        let finished = self.run("indexer.py", &["backfill"])?;
        let output = format!("{}\n{}", finished.text(), finished.stderr);
        let trouble = output
            .lines()
            .find(|line| pattern!("ERROR|Traceback|Failed to|error=|failed=[1-9]").is_match(line));
        match (
            trouble,
            output.lines().find(|line| line.contains("New chunks:")),
        ) {
            (None, Some(count)) if finished.status.success() => Ok(text::one_line(count)),
            _ => {
                let why = trouble.map_or_else(
                    || {
                        format!(
                            "it printed no count of new chunks ({})",
                            finished.complaint()
                        )
                    },
                    text::one_line,
                );
                let message = format!("indexer.py did not succeed: {why}");
                let hint = "Run it by hand to see everything it says.";
                Err(Error::new(Code::Index, message, hint))
            }
        }
    }

    /// The error says why the memory is not verified.
    pub fn verify(&self, name: &str, question: &str) -> std::result::Result<(), String> {
        last_line(&self.dir, &format!("/{name}")).ok_or("it has no rows in vectors.db")?;
        let recalled = self
            .run(
                "recall.py",
                &["--source", "memory", "--k", "4", "--", question],
            )
            .map_err(|error| error.message)?;
        let output = recalled.text();
        let result = output.lines().find(|line| {
            pattern!(r"^ *[0-9]+\. \[").is_match(line) && line.contains(&format!("/{name} "))
        });
        match result.filter(|_| recalled.status.success()) {
            Some(line) if line.contains("sim=0.500") => {
                Err("recall.py gave exactly 0.500, as it does for a vector of zeros".into())
            }
            Some(_) => Ok(()),
            None => Err(format!("recall.py did not return it for \"{question}\"")),
        }
    }

    fn run(&self, script: &str, arguments: &[&str]) -> Result<Finished> {
        let mut command = Command::new(&self.python);
        command
            .arg(self.dir.join("hooks").join(script))
            .args(arguments)
            .current_dir(self.dir.parent().unwrap_or(&self.dir));
        child::watch(
            &mut command,
            ChildInput::Bytes(b""),
            &Limits {
                is_cancellable: true,
                ..Limits::within(TIME_LIMIT)
            },
            &mut (),
        )
        .map_err(|failure| {
            Error::new(
                Code::ScriptFailed,
                format!("{script} {failure}",),
                "Run it by hand.",
            )
        })
    }
}

/// The last embedded line of the file whose path ends so. The read is brief, since a long one makes MindStone's writes fail.
fn last_line(dir: &Path, ending: &str) -> Option<i64> {
    let path = Some(dir.join("vectors.db")).filter(|path| path.is_file())?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    database
        .query_row(
            "SELECT MAX(end_line) FROM chunks WHERE substr(source_path, -length(?1)) = ?1",
            [ending],
            |row| row.get(0),
        )
        .ok()?
}

/// Archives usually end in records that are never embedded, so this looks for a turn past the last embedded line.
pub fn has_embedded(folders: &MemoryFolders, path: &Path) -> bool {
    let embedded = folders
        .mindstone
        .as_ref()
        .and_then(|dir| last_line(dir, &format!("/{}", file::name(path))));
    let Some((mut left, mut records)) = embedded.zip(JsonLines::open(path, 0).ok()) else {
        return false;
    };
    while let Some(record) = records.next_record() {
        left -= 1;
        if left < 0 && transcript::turn(record).is_some() {
            return false;
        }
    }
    true
}

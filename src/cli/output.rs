//! Printing: aligned and coloured on a terminal, plain in a pipe, quiet on a closed one.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};

use anstream::AutoStream;
use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::core::Delivered;
use crate::core::{AgentMessage, Context, Plan, Preview, Receipt};
use crate::error::ErrorJson;
use crate::error::{Error, Result};
use crate::text;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Text for a person. Whatever is put in is cleaned, so only our own styles reach the terminal.
#[derive(Default)]
pub struct Page(String);

pub type Cell = (Style, String);

pub fn cell(text: impl ToString) -> Cell {
    (PLAIN, text.to_string())
}

impl Page {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.styled(PLAIN, line);
    }

    pub fn styled(&mut self, style: Style, line: impl AsRef<str>) {
        self.0
            .push_str(&format!("{style}{}{style:#}\n", text::clean(line.as_ref())));
    }

    /// A bold line, set off from what came before.
    pub fn heading(&mut self, heading: impl AsRef<str>) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.styled(STRONG, heading);
    }

    pub fn table(&mut self, indent: usize, rows: impl IntoIterator<Item = Vec<Cell>>) {
        let flatten = |row: Vec<Cell>| {
            row.into_iter()
                .map(|(style, words)| (style, text::one_line(&words)))
                .collect()
        };
        let rows: Vec<Vec<Cell>> = rows.into_iter().map(flatten).collect();
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|(_, words): &Cell| words.width())
                .max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        for row in &rows {
            let mut line = " ".repeat(indent);
            for ((style, words), width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0)
            {
                let style = if words.is_empty() { PLAIN } else { *style };
                line.push_str(&format!(
                    "{style}{words}{style:#}{}",
                    " ".repeat(width - words.width() + 2)
                ));
            }
            self.0.extend([line.trim_end(), "\n"]);
        }
    }

    fn preview(&mut self, preview: &Preview) {
        self.heading(&preview.title);
        for step in preview.steps.iter().flat_map(|step| step.lines()) {
            self.line(format!("  {step}"));
        }
        for warning in &preview.warnings {
            self.styled(WARNING, format!("  {warning}"));
        }
        for detail in &preview.details {
            self.line(format!("  {detail}"));
        }
    }

    pub fn receipt<T>(&mut self, receipt: &Receipt<T>) {
        self.line(&receipt.outcome);
        for note in &receipt.notes {
            self.line(&note.text);
        }
        if let Some(line) = &receipt.paste {
            self.heading("To paste to your agent:");
            self.line(line);
        }
    }
}

#[derive(Serialize)]
struct DryRun<'a> {
    dry_run: bool,
    plan: &'a Preview,
}

pub struct Output {
    pub json: bool,
    pub dry_run: bool,
}

impl Output {
    pub fn new(json: bool, dry_run: bool) -> Self {
        Self { json, dry_run }
    }

    pub fn show<T: Serialize>(
        &self,
        json: impl FnOnce() -> T,
        for_people: impl FnOnce(&mut Page),
    ) -> Result<()> {
        if self.json {
            return write(&pretty(&json()));
        }
        let mut page = Page::default();
        for_people(&mut page);
        write(&page.0)
    }

    /// A document, as it is or as the one field of an object.
    pub fn document(&self, field: &str, document: &str) -> Result<()> {
        self.show(
            || BTreeMap::from([(field, document)]),
            |page| page.line(document.trim_end()),
        )
    }

    /// Typing the command was the confirmation.
    pub fn act(&self, cx: &Context, plan: Plan<impl Serialize + 'static>) -> Result<()> {
        if self.dry_run {
            let preview = &plan.preview;
            return self.show(
                || DryRun {
                    dry_run: true,
                    plan: preview,
                },
                |page| {
                    page.preview(preview);
                    page.line("Dry run: nothing was done.");
                },
            );
        }
        let receipt = plan.apply(cx)?;
        self.show(|| &receipt, |page| page.receipt(&receipt))?;
        match &receipt.then_run {
            Some(program) => Err(program.take_over()),
            None => Ok(()),
        }
    }

    /// For a change that is worth seeing even when it is made.
    pub fn show_and_act(&self, cx: &Context, plan: Plan<impl Serialize + 'static>) -> Result<()> {
        if !self.json && !self.dry_run {
            self.show(|| (), |page| page.preview(&plan.preview))?;
        }
        self.act(cx, plan)
    }

    pub fn deliver(&self, message: &AgentMessage<impl Serialize>) -> Delivered {
        let text = if self.json {
            pretty(&message.data)
        } else {
            format!("{}\n", text::clean(&message.text))
        };
        let mut stdout = std::io::stdout();
        let written = stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush());
        if written.is_ok() && !self.dry_run {
            Delivered::Yes
        } else {
            Delivered::No
        }
    }

    pub fn fail(&self, error: &Error) {
        // There is nowhere left to report a failure to report.
        if self.json {
            let _ = write(&pretty(&ErrorJson { error }));
        } else {
            let message = text::clean(&error.message);
            let hint = text::clean(&error.hint);
            let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {message}\n{hint}");
        }
    }
}

/// JSON escapes the C0 controls but not the C1 ones, which terminals obey too.
fn pretty(value: &impl Serialize) -> String {
    let mut escaped = String::new();
    let json = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => escaped.push(c),
        }
    }
    escaped
}

fn write(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    // Styles are stripped into a buffer, since stripping straight to the stream costs a write for each line.
    let mut adapted = AutoStream::new(Vec::new(), AutoStream::choice(&stdout));
    let written = adapted
        .write_all(text.as_bytes())
        .and_then(|()| stdout.write_all(&adapted.into_inner()));
    match written.and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io("write", "standard output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

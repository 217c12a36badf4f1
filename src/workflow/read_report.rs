//! Having the agent read a report that the parser is unsure of.

use crate::agent::{Agent, Call, Caller, prompt};
use crate::core::{Context, LockKey, Plan, Preview, Receipt};
use crate::error::{Code, Error, Result};
use crate::report::agent_reading::{AgentReading, ReadingReply};
use crate::report::details::ReportDetails;
use crate::state::journal::{self, Intent};
use crate::text::{self, phrase};

/// The report goes into the prompt whole, since a reading of a part would pass for a reading of all.
const MAX_REPORT_BYTES: usize = 400 << 10;

pub fn plan(cx: &Context, details: ReportDetails) -> Result<Plan<AgentReading>> {
    let title = format!("Have the agent read {}", details.entry.file);
    if let Some(kept) = details.agent_reading {
        let preview =
            Preview::new(title).step("It has read this text already, so no call is made.");
        return Ok(preview.then(|_| Ok(receipt(kept))));
    }
    require_worth_reading(&details)?;
    let agent = Agent::configured(cx)?;
    let doubts: Vec<_> = details
        .report
        .unsure
        .iter()
        .map(ToString::to_string)
        .collect();
    let values = [("doubts", &*doubts.join("\n")), ("report", &details.text)];
    let prompt = prompt::render(cx, "read-report", &values)?;
    let preview = Preview::new(title)
        .step(format!("Call {} with the whole report and {}.", agent.describe(), phrase::count(doubts.len(), "doubt")))
        .step("Keep only the findings and reviewers for which it quotes the report.")
        .step("Its reading appears beside the report, which stays unsure. `report check` takes no notice of it.")
        .warning("This is a paid call.");
    Ok(preview.then(move |cx| read(cx, &agent, &details, prompt)))
}

fn require_worth_reading(details: &ReportDetails) -> Result<()> {
    let file = &details.entry.file;
    if details.report.unsure.is_empty() || details.text.trim().is_empty() {
        let message = format!("{file} has no passage that was not understood");
        return Err(Error::new(
            Code::NotNow,
            message,
            "No call was made. `ca-tui report show` says what is in it.",
        ));
    }
    if details.text.len() > MAX_REPORT_BYTES {
        let message = format!(
            "{file} is over {} KiB, which is too long for one call",
            MAX_REPORT_BYTES >> 10
        );
        return Err(Error::new(
            Code::NotNow,
            message,
            "No call was made. `ca-tui report show` lists the lines to read yourself.",
        ));
    }
    Ok(())
}

fn read(
    cx: &Context,
    agent: &Agent,
    details: &ReportDetails,
    prompt: String,
) -> Result<Receipt<AgentReading>> {
    let fingerprint = text::fingerprint(&[&details.text]);
    let key = LockKey::ReportReading {
        fingerprint: &fingerprint,
    };
    let _lock = cx.lock(key)?;
    if let Some(kept) = AgentReading::load(cx, &details.text)? {
        return Ok(receipt(kept));
    }
    let intent = Intent::new(
        "report read",
        details.entry.path.to_string_lossy(),
        &fingerprint,
    );
    journal::record(cx, intent, |_| {
        let call = Call {
            role: "report-reader",
            prompt,
            cwd: &details.project,
            budget: None,
            environment: Vec::new(),
        };
        let (usage, reply) =
            Caller::new(cx, agent, &key.to_string()).call_in_full::<ReadingReply>(call);
        let reply = reply.map_err(|failure| {
            Error::new(
                Code::AgentFailed,
                failure.to_string(),
                "Nothing was kept. Try again.",
            )
        })?;
        let reading = AgentReading::checked(reply, &details.text, cx.now());
        if reading.entries().is_empty() && !reading.unquoted.is_empty() {
            let message = format!("none of the agent's quotes is in the report ({usage})");
            return Err(Error::new(
                Code::AgentFailed,
                message,
                "Nothing was kept. Try again.",
            ));
        }
        reading.save(cx, &details.text)?;
        Ok(receipt(reading).note(format!("The call: {usage}.")))
    })
}

fn receipt(reading: AgentReading) -> Receipt<AgentReading> {
    Receipt::new(format!("{}.", reading.summary()))
        .notes(reading.lines())
        .with(reading)
}

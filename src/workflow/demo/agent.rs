//! The demo's agent: it speaks as `claude -p` does, and says what `demo/script.json` tells it to.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::time::Duration;
use std::{env, thread};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};

pub const SCRIPT: &str = include_str!("../../../demo/script.json");

type Script = HashMap<String, ScriptedCall>;

#[derive(Deserialize)]
struct ScriptedCall {
    seconds: f64,
    cost: f64,
    activity: Vec<String>,
    /// The files that it opens.
    #[serde(default)]
    reads: Vec<String>,
    /// With none, the call fails.
    reply: Option<Value>,
}

impl ScriptedCall {
    fn take(script: &mut Script, cue: &str) -> io::Result<Self> {
        let missing = || io::Error::other(format!("it has no lines for \"{cue}\""));
        script.remove(cue).ok_or_else(missing)
    }

    /// A finding's place is given by the words of its line, since the change differs from one moment to the next.
    fn of_change(script: &mut Script, role: &str, prompt: &str) -> io::Result<Self> {
        let own = Self::take(script, &format!("change {role}"));
        let mut call = own.or_else(|_| Self::take(script, "any change"))?;
        if let Some(findings) = call
            .reply
            .as_mut()
            .and_then(|reply| reply["findings"].as_array_mut())
        {
            findings.retain_mut(|finding| {
                let place = finding["location"]
                    .as_str()
                    .and_then(|place| locate(prompt, place));
                place
                    .map(|place| finding["location"] = place.into())
                    .is_some()
            });
        }
        Ok(call)
    }

    /// A note or an answer can bring a finding back in any round, so what the script leaves out is filled in.
    fn of_review(
        script: &mut Script,
        [dimension, role, round]: [&str; 3],
        prompt: &str,
    ) -> io::Result<Self> {
        let list = if role == "reviewer" {
            "verdicts"
        } else {
            "replies"
        };
        let stock = Self::take(script, &format!("any {role}"))?;
        let stock_answers = stock
            .reply
            .as_ref()
            .map(|reply| reply[list].clone())
            .unwrap_or_default();
        let (mut call, mut answers) = match script.remove(&format!("{dimension} {role} {round}")) {
            Some(call) => {
                let answers = call
                    .reply
                    .as_ref()
                    .and_then(|reply| reply[list].as_array())
                    .cloned();
                (call, answers.unwrap_or_default())
            }
            None => (stock, Vec::new()),
        };
        for id in awaiting(prompt) {
            if answers.iter().all(|answer| answer["id"] != id) {
                answers.extend(stock_answer(&stock_answers, dimension, id));
            }
        }
        if let Some(reply) = &mut call.reply {
            reply[list] = answers.into();
        }
        Ok(call)
    }
}

/// From `PATH:WORDS` to `PATH:LINE`, if the prompt's change has such a line.
fn locate(prompt: &str, place: &str) -> Option<String> {
    let (path, words) = place.split_once(':')?;
    let (_, rest) = prompt.split_once(&format!("\n<file path=\"{path}\""))?;
    let rows = rest.lines().take_while(|row| *row != "</file>");
    let mut numbers = rows
        .filter(|row| row.contains(words))
        .filter_map(|row| row.split_whitespace().next()?.parse::<usize>().ok());
    Some(format!("{path}:{}", numbers.next()?))
}

/// The ids of the findings that the prompt asks about.
fn awaiting(prompt: &str) -> impl Iterator<Item = &str> {
    prompt
        .lines()
        .skip_while(|line| !line.starts_with("<awaiting_your_"))
        .take_while(|line| !line.starts_with("</awaiting_your_"))
        .filter_map(|line| Some(line.strip_prefix("### ")?.split_once(':')?.0))
}

/// The stock answers go by `DIMENSION/FINDING`, and the last, `*`, fits any finding.
fn stock_answer(stock: &Value, dimension: &str, id: &str) -> Option<Value> {
    let name = format!("{dimension}/{id}");
    let fits = |answer: &&Value| answer["id"] == name || answer["id"] == "*";
    let mut answer = stock.as_array()?.iter().find(fits)?.clone();
    answer["id"] = id.into();
    Some(answer)
}

pub fn play() -> Result<()> {
    let perform = || -> io::Result<()> {
        let mut prompt = String::new();
        io::stdin().read_to_string(&mut prompt)?;
        let cue: Vec<_> = ["CA_TUI_DIMENSION", "CA_TUI_ROLE", "CA_TUI_ROUND"]
            .iter()
            .filter_map(|name| env::var(name).ok())
            .collect();
        let mut script: Script = serde_json::from_str(SCRIPT)?;
        let call = match &cue[..] {
            [dimension, role, round] => {
                ScriptedCall::of_review(&mut script, [dimension, role, round], &prompt)?
            }
            [role] if prompt.contains("\n<change>\n") => {
                ScriptedCall::of_change(&mut script, role, &prompt)?
            }
            [role] if prompt.contains("\n<files>\n") => {
                let own = ScriptedCall::take(&mut script, &format!("lens {role}"));
                own.or_else(|_| ScriptedCall::take(&mut script, "any lens"))?
            }
            [role] if let Some((_, claim)) = prompt.split_once("\n<claim>\nTitle: ") => {
                ScriptedCall::take(
                    &mut script,
                    &format!("{role} {}", claim.lines().next().unwrap_or_default()),
                )?
            }
            _ => ScriptedCall::take(&mut script, &cue.join(" "))?,
        };
        let ScriptedCall {
            seconds,
            cost,
            activity,
            reads,
            reply,
        } = call;
        let mut stdout = io::stdout();
        for words in &activity {
            writeln!(
                stdout,
                "{}",
                json!({"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}})
            )?;
            thread::sleep(Duration::from_secs_f64(seconds / activity.len() as f64));
        }

        for path in reads {
            let tool = json!({"type": "tool_use", "name": "Read", "input": {"file_path": path}});
            writeln!(
                stdout,
                "{}",
                json!({"type": "assistant", "message": {"content": [tool]}})
            )?;
        }

        let subtype = if reply.is_some() {
            "success"
        } else {
            "error_max_turns"
        };
        writeln!(
            stdout,
            "{}",
            json!({"type": "result", "subtype": subtype, "total_cost_usd": cost, "structured_output": reply})
        )
    };
    perform().map_err(|cause| Error::io("play", "the demo's script".as_ref(), cause))
}

//! The demo's agent: it speaks as `claude -p` does, and says what `demo/script.json` tells it to.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::Duration;
use std::{env, thread};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};

pub const SCRIPT: &str = include_str!("../../../demo/script.json");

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

pub fn play() -> Result<()> {
    let perform = || -> io::Result<()> {
        io::copy(&mut io::stdin(), &mut io::sink())?;
        let cue: Vec<_> = ["CA_TUI_DIMENSION", "CA_TUI_ROLE", "CA_TUI_ROUND"]
            .iter()
            .filter_map(|name| env::var(name).ok())
            .collect();
        let turn =
            serde_json::from_str::<HashMap<String, ScriptedCall>>(SCRIPT)?.remove(&cue.join(" "));
        let ScriptedCall {
            seconds,
            cost,
            activity,
            reads,
            reply,
        } = turn.ok_or_else(|| io::Error::other(format!("it has no lines for {cue:?}")))?;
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

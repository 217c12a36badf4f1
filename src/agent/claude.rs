//! `claude -p`.

use serde_json::Value;

use super::{Reading, Usage};

pub fn arguments(schema: &Value, model: Option<&str>, budget: Option<f64>) -> Vec<String> {
    let fixed = [
        &["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"][..],
        &["--tools", "Read,Grep,Glob", "--disallowedTools", "mcp__*", "--permission-mode", "dontAsk"],
        // A headless run trusts the repository's hooks and servers unless it is told not to.
        &["--settings", r#"{"disableAllHooks":true}"#, "--strict-mcp-config"],
    ];
    let mut arguments: Vec<String> = fixed.concat().into_iter().map(String::from).collect();
    arguments.extend(["--json-schema".into(), schema.to_string()]);
    arguments.extend(model.into_iter().flat_map(|model| ["--model".into(), model.into()]));
    arguments.extend(
        budget.into_iter().flat_map(|left| ["--max-budget-usd".into(), format!("{:.2}", left.max(0.01))]),
    );
    arguments
}

pub fn activity(event: &Value) -> Option<String> {
    let block = event["message"]["content"].as_array().filter(|_| event["type"] == "assistant")?.last()?;
    let subject = ["file_path", "pattern", "path"].iter().find_map(|field| block["input"][field].as_str());
    block["text"]
        .as_str()
        .map(String::from)
        .or_else(|| Some(format!("{} {}", block["name"].as_str()?, subject?)))
}

pub fn read(events: &[Value]) -> Reading {
    let Some(result) = events.iter().rfind(|event| event["type"] == "result") else {
        return Reading { usage: Usage::default(), reply: Ok(String::new()) };
    };
    let tokens = ["input_tokens", "output_tokens"]
        .iter()
        .filter_map(|field| result["usage"][field].as_u64())
        .reduce(u64::saturating_add);
    let usage = Usage { dollars: result["total_cost_usd"].as_f64().filter(|&cost| cost > 0.0), tokens };
    let subtype = result["subtype"].as_str().unwrap_or("success");
    let said = result["result"].as_str();
    let reply = if subtype != "success" || result["is_error"] == true {
        let errors = result["errors"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Err([subtype]
            .into_iter()
            .filter(|&subtype| subtype != "success")
            .chain(errors)
            .chain(said)
            .collect::<Vec<_>>()
            .join(": "))
    } else if result["structured_output"].is_object() {
        Ok(result["structured_output"].to_string())
    } else {
        Ok(said.unwrap_or_default().into())
    };
    Reading { usage, reply }
}

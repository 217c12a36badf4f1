//! The dialog in which Claude Code asks to leave plan mode.

use serde_json::{Value, json};

use crate::agent::hook_event::{HookEvent, HookPoint};
use crate::agent::host::{PlanAnswer, ProposedPlan};

const PLAN_TOOL: &str = "ExitPlanMode";

pub fn proposed(event: &HookEvent) -> Option<ProposedPlan> {
    if event.point != HookPoint::PermissionRequest || event.tool_name != PLAN_TOOL {
        return None;
    }
    let text = event.tool_input["plan"].as_str()?;
    (!text.trim().is_empty()).then(|| ProposedPlan {
        text: text.into(),
        file: event.tool_input["planFilePath"].as_str().map(Into::into),
    })
}

pub fn reply(event: &HookEvent, answer: &PlanAnswer) -> Option<Value> {
    proposed(event)?;
    let decision = match answer {
        PlanAnswer::SendBack(message) => json!({"behavior": "deny", "message": message}),
        // Without the input the dialog stays. Whatever else the model put there was not shown, and is not approved.
        PlanAnswer::Approve => {
            let mut input = event.tool_input.as_object()?.clone();
            input.retain(|name, _| name == "plan" || name == "planFilePath");
            json!({"behavior": "allow", "updatedInput": input})
        }
    };
    let output = json!({"hookEventName": "PermissionRequest", "decision": decision});
    Some(json!({"hookSpecificOutput": output}))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(tool: &str, input: Value) -> HookEvent {
        HookEvent {
            point: HookPoint::PermissionRequest,
            tool_name: tool.into(),
            tool_input: input,
            ..HookEvent::default()
        }
    }

    #[test]
    fn only_a_plan_is_ever_allowed_and_nothing_that_came_with_it() {
        let input = json!({"plan": "Do it.", "allowedPrompts": [{"tool": "Bash"}]});
        let approve = |event| reply(&event, &PlanAnswer::Approve);
        assert_eq!(
            approve(request(PLAN_TOOL, input.clone())).unwrap()["hookSpecificOutput"]["decision"],
            json!({"behavior": "allow", "updatedInput": {"plan": "Do it."}})
        );
        assert_eq!(approve(request("Bash", input)), None);
        for input in [
            json!({}),
            json!({"plan": " "}),
            json!({"plan": 7}),
            json!([]),
        ] {
            assert_eq!(approve(request(PLAN_TOOL, input)), None);
        }
    }
}

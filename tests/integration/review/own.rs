//! A review run by ca-tui itself, with an agent whose replies the test has written beforehand.
//!
//! A call is named `DIMENSION-ROLE-ROUND`.

use serde_json::{Value, json};

use crate::scene::{Process, SPEC, Scene, TITLE};

/// Given `-p`, it wraps its reply as `claude` does, at 50 cents a call.
const AGENT: &str = r#"
call=$HOME/calls/$CA_TUI_DIMENSION-$CA_TUI_ROLE-$CA_TUI_ROUND
cat > "$call.prompt"
echo "$*" >> "$call.tries"
echo $$ > "$call.pid"
while [ -e "$call.hold" ]; do sleep 0.1; done
[ ! -e "$call.fail" ] || { echo 'overloaded' >&2; exit 1; }
reply='{"findings": []}'
[ ! -e "$call.reply" ] || reply=$(cat "$call.reply")
[ "$1" != -p ] || reply='{"type": "result", "total_cost_usd": 0.5, "structured_output": '$reply'}'
printf '%s\n' "$reply"
"#;

impl Scene {
    pub fn with_agent() -> Self {
        Self::new().and_agent()
    }

    pub fn and_agent(self) -> Self {
        self.script("agent", AGENT);
        std::fs::create_dir(self.home.join("calls")).unwrap();
        self.configure("[agent]\ncommand = ['agent']");
        self
    }

    pub fn with_priced_agent() -> Self {
        let scene = Self::with_agent();
        scene.configure("[agent]\ncommand = ['agent']\nkind = 'claude'");
        scene
    }

    pub fn start(&self, options: &[&str]) {
        self.json(
            &[
                &["review", "start", self.home.join(SPEC).to_str().unwrap()],
                options,
            ]
            .concat(),
        );
    }

    pub fn reply(&self, call: &str, reply: &Value) {
        self.write(format!("calls/{call}.reply"), reply.to_string());
    }

    /// The dimension raises one finding, fixes it with this edit, and agrees in round 2.
    pub fn will_replace(&self, dimension: &str, find: &str, replace: &str) {
        self.reply(
            &format!("{dimension}-reviewer-1"),
            &json!({"findings": [finding(dimension)]}),
        );
        let edits = [json!({"find": find, "replace": replace})];
        let fix = json!({"id": "R1-01", "action": "fixed", "rationale": "Done.", "edits": edits});
        self.reply(
            &format!("{dimension}-implementor-1"),
            &json!({"replies": [fix]}),
        );
        let verdict = json!({"id": "R1-01", "verdict": "resolved", "reason": "Good."});
        self.reply(
            &format!("{dimension}-reviewer-2"),
            &json!({"findings": [], "verdicts": [verdict]}),
        );
    }

    /// The dimension's first reviewer raises its finding, and asks this too.
    pub fn will_ask(&self, dimension: &str, question: &str) {
        let reply = json!({"findings": [finding(dimension)], "decision_needed": question});
        self.reply(&format!("{dimension}-reviewer-1"), &reply);
    }

    /// Makes a call `hold` or `fail`.
    pub fn mark(&self, call: &str, mark: &str) {
        self.write(format!("calls/{call}.{mark}"), "");
    }

    pub fn unmark(&self, call: &str, mark: &str) {
        std::fs::remove_file(self.home.join(format!("calls/{call}.{mark}"))).unwrap();
    }

    /// Waits for the call to start, and gives its agent.
    pub fn await_call(&self, call: &str) -> Process {
        self.process_in(format!("calls/{call}.pid"))
    }

    pub fn runner(&self, dimension: &str) -> Process {
        Process(
            self.dimension(dimension)["pid"]
                .as_u64()
                .unwrap()
                .try_into()
                .unwrap(),
        )
    }

    pub fn prompt(&self, call: &str) -> String {
        self.await_call(call);
        self.read(format!("calls/{call}.prompt"))
    }

    pub fn tries(&self, call: &str) -> usize {
        self.read(format!("calls/{call}.tries")).lines().count()
    }

    pub fn copy(&self, dimension: &str) -> String {
        self.read(self.workspace(dimension).join("spec.md"))
    }

    pub fn skip_and_apply(&self) {
        self.json(&["review", "gate", TITLE, "--skip"]);
        self.json(&["review", "apply", TITLE]);
    }
}

fn finding(dimension: &str) -> Value {
    json!({"title": format!("A gap in {dimension}"), "body": "It cannot hold.", "priority": "HIGH"})
}

//! A review run by an outside script, which goes as far as the test allows and waits there.

use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::sandbox::{tool, wait_until};
use crate::scene::{DIMENSIONS, Life, Process, SPEC, Scene, TITLE};

/// Takes the dimension, the number of the call, and the prompt. It does not notice its parent's death.
const AGENT: &str = r#"
[ ! -e "$HOME/stubborn" ] || trap '' TERM
echo $$ > agent.pid
cat "$3" > "heard-$2"
until [ -e "$HOME/allowed/$1-$2" ]; do [ -d "$HOME" ] || exit 1; sleep 0.1; done
"#;

/// A shell without job control, so that everything shares its process group.
const LAUNCHER: &str = r#"
echo $$ > "$HOME/launcher.pid"
for line; do $line >> "$HOME/launcher.log" 2>&1 & done
wait
while [ -d "$HOME" ]; do sleep 1; done
"#;

impl Scene {
    pub fn with_script() -> Self {
        let scene = Self::new();
        symlink(tool("sh"), scene.home.join("bin/python3")).unwrap();
        scene.write("skill/review.py", include_str!("producer.sh"));
        scene.write("agent.sh", AGENT);
        scene
    }

    /// Every dimension has finished round 1, and has its second reviewer call under way.
    pub fn at_checkpoint() -> Self {
        let scene = Self::with_script();
        scene.launch(&DIMENSIONS.map(|dimension| command(&scene, dimension)));
        DIMENSIONS
            .into_iter()
            .for_each(|dimension| scene.allow(dimension, 2));
        for dimension in DIMENSIONS {
            scene.advance(dimension, 3);
        }
        scene
    }

    pub fn at_gate() -> Self {
        let scene = Self::at_checkpoint();
        // Only a live process shows which script it runs.
        assert_eq!(scene.review()["stage"], "round_one_checkpoint");
        scene.finish(&DIMENSIONS);
        scene
    }

    pub fn launch(&self, commands: &[String]) {
        let mut shell = self.program(tool("sh"));
        shell
            .args(["-c", LAUNCHER, "sh"])
            .args(commands)
            .process_group(0);
        let mut shell = shell
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::spawn(move || shell.wait());
    }

    /// Lets the earlier calls end, and returns what this one was told.
    pub fn advance(&self, dimension: &str, call: u32) -> String {
        self.allow(dimension, call - 1);
        self.await_file(self.workspace(dimension).join(format!("heard-{call}")))
    }

    pub fn finish(&self, dimensions: &[&str]) {
        dimensions
            .iter()
            .for_each(|dimension| self.allow(dimension, 4));
        for dimension in dimensions {
            self.producer(dimension).await_life(Life::Gone);
        }
    }

    pub fn allow(&self, dimension: &str, calls: u32) {
        for call in 1..=calls {
            self.write(format!("allowed/{dimension}-{call}"), "");
        }
    }

    /// Waits until no run that ca-tui started is alive. Each holds the lock on its output file until then.
    pub fn await_no_script(&self) {
        for output in std::fs::read_dir(self.home.join(".local/state/ca-tui/launches")).unwrap() {
            let output = std::fs::File::open(output.unwrap().path()).unwrap();
            wait_until("the run has ended", || output.try_lock().is_ok());
            output.unlock().unwrap();
        }
    }

    pub fn producer(&self, dimension: &str) -> Process {
        self.process_in(self.workspace(dimension).join("producer.pid"))
    }

    pub fn agent(&self, dimension: &str) -> Process {
        self.process_in(self.workspace(dimension).join("agent.pid"))
    }

    /// Of its producer and its agent.
    pub fn lives(&self, dimension: &str) -> [Life; 2] {
        [
            self.producer(dimension).life(),
            self.agent(dimension).life(),
        ]
    }

    /// The arguments of each start of the script for this dimension.
    pub fn launches(&self, dimension: &str) -> Vec<String> {
        let launches = self.read("launches");
        launches
            .lines()
            .filter(|line| line.contains(&format!("--type {dimension}")))
            .map(Into::into)
            .collect()
    }

    pub fn tracker(&self, dimension: &str) -> String {
        self.workspace(dimension)
            .join("tracker.md")
            .display()
            .to_string()
    }
}

pub fn command(scene: &Scene, dimension: &str) -> String {
    format!(
        "python3 ../skill/review.py --spec {} --title {TITLE}-{dimension} --type {dimension} --degree standard \
         --stage released --source-dirs .",
        scene.home.join(SPEC).display()
    )
}

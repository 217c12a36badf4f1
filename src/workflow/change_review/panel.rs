//! Who reviews which of a change's files, and why. No model is asked.

use std::path::Path;

use super::frozen::FrozenFile;
use crate::changes::generated;
use crate::report::records_dir;
use crate::report::unit::STANDARD;
use crate::text::pattern;
use crate::workflow::sweep::kind;

pub const CORRECTNESS: &str = "correctness-reviewer";

/// A reviewer, whether or not it is needed.
pub struct Seat<'a> {
    pub unit: &'static str,
    /// What it is called in for.
    pub concern: &'static str,
    /// With none, it does not run.
    pub files: Vec<&'a FrozenFile>,
}

/// The correctness reviewer comes first. It is given everything but lock files, which go to the dependency reviewer.
pub fn seats<'a>(top: &Path, files: &'a [FrozenFile]) -> Vec<Seat<'a>> {
    let seat = |unit, concern, is_its: &dyn Fn(&FrozenFile) -> bool| Seat {
        unit,
        concern,
        files: files
            .iter()
            .filter(|file| file.patch.is_ok() && is_its(file))
            .collect(),
    };
    let has_only_locks = files.iter().all(is_lock_file);
    let has_decisions = records_dir(top).join("decisions").is_dir();
    let [
        security,
        auth,
        dependency,
        migration,
        coverage,
        architecture,
    ] = STANDARD;
    vec![
        seat(CORRECTNESS, "any change", &|file| {
            has_only_locks || !is_lock_file(file)
        }),
        seat(
            security,
            "outside input, commands, queries, CI or deployment",
            &is_exposed,
        ),
        seat(auth, "sign-in, secrets or cryptography", &handles_secrets),
        seat(
            dependency,
            "a manifest, a lock file or a base image",
            &|file| kind::names_dependencies(&file.path),
        ),
        seat(migration, "a migration or a schema", &|file| {
            kind::is_migration(&file.path)
        }),
        seat(coverage, "source code", &is_source),
        seat(
            architecture,
            "source code under recorded decisions",
            &|file| has_decisions && is_source(file),
        ),
    ]
}

fn is_lock_file(file: &FrozenFile) -> bool {
    generated::is_lock_file(&file.path)
}

fn is_source(file: &FrozenFile) -> bool {
    kind::is_source(&file.path)
}

fn is_exposed(file: &FrozenFile) -> bool {
    let place = pattern!(r"(?i)auth([^o]|ori|$)|middleware|secret|secur|(^|/)\.env");
    let line = pattern!(
        r"(?i-u)\b(exec|eval|popen|system|spawn|query|execute)\w*\(|subprocess|Command::new|\b(select [ -~]+ from|insert into|delete from)\b|innerHTML|pickle|\b(req|request)\.(body|args|params|query|form)"
    );
    place.is_match(&file.path)
        || kind::is_deployment(&file.path)
        || (is_source(file) && file.changed_lines().any(|text| line.is_match(text)))
}

fn handles_secrets(file: &FrozenFile) -> bool {
    let place = pattern!(r"(?i)auth([^o]|ori|$)|crypt|login|passw|credential|secret|\.(pem|key)$");
    let line = pattern!(
        r"(?i-u)passw|crypt|hmac|\bjwt|\bmd5|\bsha-?1\b|bearer|api_?key|secret|private[ _-]?key|set[_-]?cookie"
    );
    place.is_match(&file.path)
        || (is_source(file) && file.changed_lines().any(|text| line.is_match(text)))
}

#[cfg(test)]
mod tests {
    use super::super::parts::tests::file;
    use super::*;
    use crate::report::unit;

    #[test]
    fn a_file_goes_to_those_whom_it_concerns() {
        for (path, line, wanted) in [
            ("AUTHORS.md", "password", "correctness"),
            ("src/a.py", "x = 1", "correctness coverage"),
            (
                "src/a.py",
                "subprocess.run(x)",
                "correctness security coverage",
            ),
            (
                "src/auth/a.go",
                "x := 1",
                "correctness security auth-crypto coverage",
            ),
            (".github/workflows/ci.yml", "", "correctness security"),
            ("web/package.json", "", "correctness dependency"),
            ("Cargo.lock", "", "dependency"),
            ("db/migrations/2.sql", "", "correctness migration"),
        ] {
            let files = [file(path, &[line]), file("README", &[""])];
            let seats = seats(Path::new("/nowhere"), &files);
            let given = seats
                .iter()
                .filter(|seat| seat.files.iter().any(|file| file.path == path));
            assert_eq!(
                Vec::from_iter(given.map(|seat| unit::short(seat.unit))).join(" "),
                wanted,
                "{path}"
            );
        }
    }
}

//! Everything that ca-tui takes a lock on. Other releases take the same locks, so a name never changes.

use std::fmt;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub enum LockKey<'a> {
    /// A file that is read, changed and written back.
    File(&'a Path),
    /// Taken only to find out whether the state folder can be written.
    Probe,
    RememberedProjects,
    Sessions,
    Attention,
    Setup {
        project: &'a Path,
    },

    Review {
        id: &'a str,
    },
    ReviewStart {
        spec: &'a Path,
    },
    Runner {
        workspace: &'a Path,
    },
    Budget {
        first_workspace: &'a Path,
    },
    Consultation {
        workspace: &'a Path,
        finding: &'a str,
    },
    SweepStart {
        project: &'a Path,
    },
    /// Held by whoever runs the project's tribunal.
    Tribunal {
        project: &'a Path,
    },
    ReportReading {
        fingerprint: &'a str,
    },

    /// Replying to a question, from any source.
    Question {
        id: &'a str,
    },
    /// The stored record of a question that was asked through ca-tui.
    LocalQuestion {
        id: &'a str,
    },
    Ask {
        questions_dir: &'a Path,
        identity: &'a str,
    },
    HandOver {
        questions_dir: &'a Path,
    },
    Rewake {
        session: &'a str,
    },
    Worktree {
        project: &'a Path,
    },

    Feedback {
        dir: &'a Path,
    },
    AgentPlan {
        id: &'a str,
    },
    Recheck {
        id: &'a str,
    },
    Reopening {
        session: &'a str,
    },
    /// Held by the hook that would wake a session, for others to see. To try `Rewake` could turn that hook away.
    Listening {
        session: &'a str,
    },

    Memories {
        dir: &'a Path,
    },
    Proposal {
        id: &'a str,
    },
    MemoryCheckpoint {
        project: &'a Path,
    },
    MemoryIndex {
        project: &'a Path,
    },
}

impl fmt::Display for LockKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "{}", path.display()),
            Self::Probe => write!(f, "doctor"),
            Self::RememberedProjects => write!(f, "projects"),
            Self::Sessions => write!(f, "agents"),
            Self::Attention => write!(f, "attention"),
            Self::Setup { project } => write!(f, "setup {}", project.display()),
            Self::Review { id } => write!(f, "review {id}"),
            Self::ReviewStart { spec } => write!(f, "start {}", spec.display()),
            Self::Runner { workspace } => write!(f, "runner {}", workspace.display()),
            Self::Budget { first_workspace } => write!(f, "budget {}", first_workspace.display()),
            Self::Consultation { workspace, finding } => {
                write!(f, "consult {} {finding}", workspace.display())
            }
            Self::SweepStart { project } => write!(f, "begin sweep {}", project.display()),
            Self::Tribunal { project } => write!(f, "tribunal {}", project.display()),
            Self::ReportReading { fingerprint } => write!(f, "read report {fingerprint}"),
            Self::Question { id } => write!(f, "question {id}"),
            Self::LocalQuestion { id } => write!(f, "record {id}"),
            Self::Ask {
                questions_dir,
                identity,
            } => write!(f, "ask {} {identity}", questions_dir.display()),
            Self::HandOver { questions_dir } => write!(f, "hand over {}", questions_dir.display()),
            Self::Rewake { session } => write!(f, "rewake {session}"),
            Self::Worktree { project } => write!(f, "worktree {}", project.display()),
            Self::Feedback { dir } => write!(f, "feedback {}", dir.display()),
            Self::AgentPlan { id } => write!(f, "plan {id}"),
            Self::Recheck { id } => write!(f, "recheck {id}"),
            Self::Reopening { session } => write!(f, "reopening {session}"),
            Self::Listening { session } => write!(f, "listening {session}"),
            Self::Memories { dir } => write!(f, "memory {}", dir.display()),
            Self::Proposal { id } => write!(f, "proposal {id}"),
            Self::MemoryCheckpoint { project } => write!(f, "checkpoint {}", project.display()),
            Self::MemoryIndex { project } => write!(f, "index {}", project.display()),
        }
    }
}

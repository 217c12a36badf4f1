//! Trouble that a test can ask for, to show that it loses nothing and repeats nothing. A release build has none.
//!
//! | `CA_TUI_FAULT` | What happens |
//! |---|---|
//! | `N` | The process is killed at the Nth `point` that it reaches. |
//! | `panic:NAME` | It panics at the point of that name. |
//! | `slow:MS` | It lingers at each point, so that two processes are sure to overlap. |
//! | `full:N` | The disk fills up halfway through the Nth write, and stays full. |
//! | `full-once:N` | The same, but later writes fit, as small ones often do. |
//! | `read-only:DIR` | Nothing in that folder can be changed, even by root. |
//! | `jump:SECONDS` | The clock jumps that far at the start, and again at each point. |

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};

pub const SWITCH: &str = "CA_TUI_FAULT";

static POINTS: AtomicI32 = AtomicI32::new(0);
static WRITES: AtomicI32 = AtomicI32::new(0);

enum Fault {
    Kill { point: i32 },
    Panic { point: String },
    Slow(Duration),
    Full { write: i32, stays_full: bool },
    ReadOnly(PathBuf),
    Jump(SignedDuration),
}

impl Fault {
    fn wanted() -> Option<&'static Self> {
        static WANTED: LazyLock<Option<Fault>> =
            LazyLock::new(|| Fault::parse(&std::env::var(SWITCH).ok()?));
        if cfg!(debug_assertions) {
            WANTED.as_ref()
        } else {
            None
        }
    }

    fn parse(switch: &str) -> Option<Self> {
        Some(match switch.split_once(':') {
            None => Self::Kill {
                point: switch.parse().ok()?,
            },
            Some(("panic", name)) => Self::Panic { point: name.into() },
            Some(("slow", millis)) => Self::Slow(Duration::from_millis(millis.parse().ok()?)),
            Some(("full", write)) => Self::Full {
                write: write.parse().ok()?,
                stays_full: true,
            },
            Some(("full-once", write)) => Self::Full {
                write: write.parse().ok()?,
                stays_full: false,
            },
            Some(("read-only", dir)) => Self::ReadOnly(dir.into()),
            Some(("jump", seconds)) => Self::Jump(SignedDuration::from_secs(seconds.parse().ok()?)),
            Some(_) => return None,
        })
    }
}

/// Marks the end of one step of an action.
pub fn point(name: &str) {
    let Some(fault) = Fault::wanted() else { return };
    let reached = POINTS.fetch_add(1, Ordering::SeqCst) + 1;
    match fault {
        Fault::Kill { point } if *point == reached => {
            announce(name);
            let _ = kill_process(getpid(), Signal::KILL);
        }
        Fault::Panic { point } => assert!(point != name, "a fault was injected at \"{name}\""),
        Fault::Slow(delay) => std::thread::sleep(*delay),
        _ => {}
    }
}

/// `Write::write_all`, on a disk that may fill up.
pub fn write_all(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    if let Some(&Fault::Full { write, stays_full }) = Fault::wanted() {
        let reached = WRITES.fetch_add(1, Ordering::SeqCst) + 1;
        if reached == write {
            announce("a write");
            file.write_all(&bytes[..bytes.len() / 2])?;
        }
        if reached == write || (reached > write && stays_full) {
            return Err(Errno::NOSPC.into());
        }
    }
    file.write_all(bytes)
}

/// Fails for a path in the folder that is to be read-only.
pub fn may_change(path: &Path) -> io::Result<()> {
    match Fault::wanted() {
        Some(Fault::ReadOnly(dir)) if path.starts_with(dir) => Err(Errno::ROFS.into()),
        _ => Ok(()),
    }
}

/// The time, by a clock that may jump.
pub fn now() -> Timestamp {
    match Fault::wanted() {
        Some(&Fault::Jump(leap)) => Timestamp::now() + leap * (POINTS.load(Ordering::SeqCst) + 1),
        _ => Timestamp::now(),
    }
}

/// A test tries one number after another, and this tells it when it has run out of places.
fn announce(place: &str) {
    eprintln!("a fault was injected at \"{place}\"");
}

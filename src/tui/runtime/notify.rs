//! Reaching a person who is looking elsewhere, and telling hooks that one is here.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::core::Context;
use crate::core::config::Notifications;
use crate::text;
use crate::workflow::presence::Presence;

const ANNOUNCE_INTERVAL: Duration = Duration::from_secs(3);

fn send(sequence: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout
        .write_all(sequence.as_bytes())
        .and_then(|()| stdout.flush())
}

/// The bell always rings, since nothing else gets through an unconfigured tmux.
pub fn notify(setting: Notifications, words: &str) -> io::Result<()> {
    let words = text::one_line(&text::shorten(words, 200));
    let term = env::var("TERM").unwrap_or_default();
    let flavour = match setting {
        Notifications::Auto if term.contains("kitty") => Notifications::Osc99,
        Notifications::Auto if term.contains("rxvt") || term.contains("foot") => {
            Notifications::Osc777
        }
        chosen => chosen,
    };
    let sequence = match flavour {
        Notifications::Off => return Ok(()),
        Notifications::Bell => return send("\x07"),
        Notifications::Osc99 => format!("\x1b]99;;ca-tui: {words}\x1b\\"),
        Notifications::Osc777 => format!("\x1b]777;notify;ca-tui;{words}\x1b\\"),
        Notifications::Osc9 | Notifications::Auto => format!("\x1b]9;ca-tui: {words}\x1b\\"),
    };
    let wrapped = env::var_os("TMUX")
        .map(|_| format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b")));
    send(&format!("\x07{}", wrapped.unwrap_or(sequence)))
}

pub fn set_title(waiting: usize) -> io::Result<()> {
    send(&format!(
        "\x1b]2;ca-tui{}\x1b\\",
        if waiting > 0 {
            format!(" ({waiting})")
        } else {
            String::new()
        }
    ))
}

/// Keeps our `Presence` current, and withdraws it when dropped.
pub struct PresenceKeeper {
    cx: std::sync::Arc<Context>,
    projects: Vec<PathBuf>,
    last_used: jiff::Timestamp,
    announced: Instant,
}

impl PresenceKeeper {
    pub fn new(cx: std::sync::Arc<Context>) -> Self {
        Self {
            last_used: cx.now(),
            cx,
            projects: Vec::new(),
            announced: Instant::now(),
        }
    }

    /// Until the next `update`.
    pub fn step_away(&mut self) {
        self.projects.clear();
        Presence::withdraw(&self.cx);
    }

    pub fn update<'a>(&mut self, shown: impl Iterator<Item = &'a PathBuf> + Clone, was_used: bool) {
        if was_used {
            self.last_used = self.cx.now();
        }
        if !shown.clone().eq(&self.projects)
            || (was_used && self.announced.elapsed() > ANNOUNCE_INTERVAL)
        {
            self.projects = shown.cloned().collect();
            self.announced = Instant::now();
            // Without it, agents simply ask in their own windows.
            let _ = Presence::announce(&self.cx, &self.projects, self.last_used);
        }
    }
}

impl Drop for PresenceKeeper {
    fn drop(&mut self) {
        Presence::withdraw(&self.cx);
    }
}

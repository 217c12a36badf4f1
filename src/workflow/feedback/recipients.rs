//! The sessions that feedback on a checkout can go to, and whether they are listening.

use std::cmp::Reverse;
use std::path::Path;

use jiff::Timestamp;

use crate::agent::host::Host;
use crate::agent::live::OpenSession;
use crate::agent::session::Session;
use crate::agent::{adapters, tracking};
use crate::core::{Context, LockKey, SessionId};
use crate::file::Stamp;
use crate::text::{self, phrase};
use crate::workflow::sessions::SessionReader;

/// It is known from its hooks or calls, from its agent's own files, or from both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipient {
    pub id: SessionId,
    pub(super) tracked: Option<Session>,
    pub(super) open: Option<OpenSession>,
}

/// When a session would learn of feedback that was sent now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hearing {
    AtOnce,
    /// No hook is listening, but its agent takes messages from outside.
    ByNotice,
    AtNextHook,
    WhenItAsks,
}

impl Hearing {
    pub fn is_prompt(self) -> bool {
        matches!(self, Self::AtOnce | Self::ByNotice)
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::AtOnce => {
                "It is listening: it is woken if it is idle, and otherwise hears by the end of its turn."
            }
            Self::ByNotice => {
                "It is sent a notice, and then fetches the feedback, for which it may ask your permission."
            }
            Self::AtNextHook => {
                "Nothing is listening to wake it. It hears when a turn ends, or with its next prompt."
            }
            Self::WhenItAsks => {
                "Nothing is listening, since no hook of its has run. Tell it to run `ca-tui question next`."
            }
        }
    }
}

impl Recipient {
    pub fn hearing(&self, cx: &Context) -> Hearing {
        let tracked = self.tracked.as_ref();
        let can_be_woken =
            |session: &Session| session.host().is_some_and(|host| host.can_wake(session));
        if cx.is_locked(LockKey::Listening {
            session: &self.id.id,
        }) || tracked.is_some_and(can_be_woken)
        {
            Hearing::AtOnce
        } else if self.open.as_ref().is_some_and(|open| open.takes_notices) {
            Hearing::ByNotice
        } else if tracked.is_some_and(|session| session.transcript.is_some()) {
            Hearing::AtNextHook
        } else {
            Hearing::WhenItAsks
        }
    }

    /// "Claude Code 8fb35b30 · active 2m ago · listening".
    pub fn label(&self, cx: &Context) -> String {
        let title = adapters::host(&self.id.agent).map_or("An agent", Host::title);
        let mut parts = vec![format!("{title} {}", text::shorten(&self.id.id, 14))];
        parts.extend(self.open.as_ref().and_then(|open| open.name.clone()));
        parts.extend(
            self.active_at()
                .map(|at| format!("active {} ago", phrase::age(at, cx.now()))),
        );
        parts.push(
            if self.hearing(cx).is_prompt() {
                "listening"
            } else {
                "not listening"
            }
            .into(),
        );
        text::one_line(&parts.join(" · "))
    }

    fn active_at(&self) -> Option<Timestamp> {
        let tracked = self
            .tracked
            .as_ref()
            .and_then(|session| session.transcript.as_ref());
        let transcript = tracked.or(self.open.as_ref().map(|open| &open.transcript))?;
        Some(Stamp::of(transcript)?.modified())
    }
}

/// The live sessions that work in `checkout`, the most recently active first.
pub fn recipients(cx: &Context, checkout: &Path) -> Vec<Recipient> {
    let tracked = tracking::sessions_in(cx, checkout).into_iter();
    let mut all = Vec::from_iter(tracked.map(|session| Recipient {
        id: session.id.clone(),
        tracked: Some(session),
        open: None,
    }));
    for open in SessionReader::open_in(cx, checkout) {
        match all.iter_mut().find(|known| known.id == open.id) {
            Some(known) => known.open = Some(open),
            None => all.push(Recipient {
                id: open.id.clone(),
                tracked: None,
                open: Some(open),
            }),
        }
    }
    all.sort_by_cached_key(|recipient| Reverse(recipient.active_at()));
    all
}

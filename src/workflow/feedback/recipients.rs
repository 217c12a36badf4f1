//! The sessions that feedback on a checkout can go to, and whether they are listening.

use std::path::Path;

use crate::agent::host::Host;
use crate::agent::session::Session;
use crate::agent::tracking;
use crate::core::{Context, LockKey};
use crate::file::Stamp;
use crate::text::{self, phrase};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipient {
    pub id: String,
    /// "Claude Code 8fb35b30 · active 2m ago · listening".
    pub label: String,
    pub hearing: Hearing,
    pub(super) session: Session,
}

/// When a session would learn of feedback that was sent now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hearing {
    AtOnce,
    AtNextHook,
    WhenItAsks,
}

impl Hearing {
    fn of(cx: &Context, session: &Session) -> Self {
        let has_listener = cx.is_locked(LockKey::Listening {
            session: &session.id.id,
        });
        if has_listener || session.host().is_some_and(|host| host.can_wake(session)) {
            Self::AtOnce
        } else if session.transcript.is_some() {
            Self::AtNextHook
        } else {
            Self::WhenItAsks
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::AtOnce => {
                "It is listening: it is woken if it is idle, and otherwise hears by the end of its turn."
            }
            Self::AtNextHook => {
                "Nothing is listening to wake it. It hears when a turn ends, or with its next prompt."
            }
            Self::WhenItAsks => {
                "Nothing is listening, since no hook of its has run. It hears when it calls `next`."
            }
        }
    }
}

/// The live sessions that have worked in `checkout`, the most recently active first.
pub fn recipients(cx: &Context, checkout: &Path) -> Vec<Recipient> {
    let mut sessions = tracking::sessions_in(cx, checkout);
    let active_at = |session: &Session| Some(Stamp::of(session.transcript.as_ref()?)?.modified());
    sessions.sort_by_cached_key(|session| std::cmp::Reverse(active_at(session)));
    let recipient = |session: Session| {
        let hearing = Hearing::of(cx, &session);
        let title = session.host().map_or("An agent", Host::title);
        let mut parts = vec![format!("{title} {}", text::shorten(&session.id.id, 14))];
        parts.extend(
            active_at(&session).map(|at| format!("active {} ago", phrase::age(at, cx.now()))),
        );
        parts.push(
            if hearing == Hearing::AtOnce {
                "listening"
            } else {
                "not listening"
            }
            .into(),
        );
        Recipient {
            id: session.id.id.clone(),
            label: text::one_line(&parts.join(" · ")),
            hearing,
            session,
        }
    };
    sessions.into_iter().map(recipient).collect()
}

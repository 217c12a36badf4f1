//! Knowing a buyer from one request to the next, without an account.

use jiff::{SignedDuration, Timestamp};

use crate::db::Db;
use crate::http::{Cookie, Request, SameSite};
use crate::{Result, random};

const COOKIE: &str = "boxoffice_session";
const LIFETIME: SignedDuration = SignedDuration::from_hours(12);

pub struct Session {
    pub token: String,
    pub started: Timestamp,
}

impl Session {
    /// The request's own session, or a new one.
    pub fn of(db: &mut Db, request: &Request) -> Result<Self> {
        let known = match request.cookie(COOKIE) {
            Some(token) => Self::load(db, token)?,
            None => None,
        };
        match known {
            Some(session) if !session.has_expired() => Ok(session),
            _ => Self::start(db),
        }
    }

    fn start(db: &mut Db) -> Result<Self> {
        let session = Self {
            token: random::hex(32),
            started: Timestamp::now(),
        };
        db.execute(
            "INSERT INTO sessions (token, started) VALUES ($1, $2)",
            &[&session.token, &session.started],
        )?;
        Ok(session)
    }

    fn load(db: &mut Db, token: &str) -> Result<Option<Self>> {
        let row = db.first("SELECT started FROM sessions WHERE token = $1", &[&token])?;
        Ok(row.map(|row| Self {
            token: token.into(),
            started: row.get("started"),
        }))
    }

    fn has_expired(&self) -> bool {
        Timestamp::now() > self.started + LIFETIME
    }

    pub fn cookie(&self) -> Cookie {
        Cookie::new(COOKIE, &self.token)
            .http_only(true)
            .secure(false)
            .same_site(SameSite::Lax)
            .max_age(LIFETIME)
    }
}

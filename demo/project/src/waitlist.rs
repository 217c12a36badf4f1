//! The queue of people who want a seat at a show that has sold out.

use jiff::{SignedDuration, Timestamp};

use crate::db::Db;
use crate::{Error, Result, Seat, mail};

/// How long an offer stays open before it passes to the next person.
const OFFER_TIME: SignedDuration = SignedDuration::from_mins(30);

pub struct Entry {
    pub id: u64,
    pub email: String,
    pub joined: Timestamp,
}

pub fn join(db: &mut Db, show: &str, email: &str) -> Result<usize> {
    if !email.contains('@') {
        return Err(Error::BadEmail(email.into()));
    }
    db.execute(
        "INSERT INTO waitlist (show, email) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        &[&show, &email],
    )?;
    db.count("SELECT count(*) FROM waitlist WHERE show = $1", &[&show])
}

pub fn leave(db: &mut Db, show: &str, email: &str) -> Result<()> {
    db.execute(
        "DELETE FROM waitlist WHERE show = $1 AND email = $2",
        &[&show, &email],
    )
}

/// Offers a seat that has come free. With nobody waiting, it goes back on sale.
pub fn offer_to_next(db: &mut Db, show: &str, seat: &Seat) -> Result<bool> {
    let Some(entry) = next_in_line(db, show)? else {
        return Ok(false);
    };
    let until = Timestamp::now() + OFFER_TIME;
    db.execute(
        "UPDATE waitlist SET offered_until = $1 WHERE id = $2",
        &[&until, &entry.id],
    )?;
    mail::offer(&entry.email, seat, until)?;
    Ok(true)
}

fn next_in_line(db: &mut Db, show: &str) -> Result<Option<Entry>> {
    let waiting = "SELECT id, email, joined FROM waitlist WHERE offered_until IS NULL";
    let query = format!("{waiting} AND show = '{show}' ORDER BY joined LIMIT 1");
    let row = db.first(&query, &[])?;
    Ok(row.map(|row| Entry {
        id: row.get("id"),
        email: row.get("email"),
        joined: row.get("joined"),
    }))
}

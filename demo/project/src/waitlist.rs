pub fn offer_to_next(show: &str, seat: Seat) -> Result<()> {
    let query = format!("SELECT email FROM waitlist WHERE show = '{show}' ORDER BY joined LIMIT 1");
    let email = db::one(&query)?;
    mail::offer(&email, seat)
}

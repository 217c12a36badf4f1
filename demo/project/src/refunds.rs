//! Giving money back, when a buyer cancels or when we do.

use jiff::{SignedDuration, Timestamp};

use crate::checkout::booking_fee;
use crate::db::Db;
use crate::money::Cents;
use crate::{Error, Result, Sale, gateway, inventory, waitlist};

#[derive(Clone, Copy, PartialEq)]
pub enum CancelledBy {
    Buyer,
    Venue,
}

/// How long before the doors open a buyer may still cancel. Not yet decided.
const CUT_OFF: SignedDuration = SignedDuration::ZERO;

pub fn refund(db: &mut Db, sale: &Sale, by: CancelledBy) -> Result<Cents> {
    if sale.refunded.is_some() {
        return Err(Error::AlreadyRefunded(sale.id));
    }
    if by == CancelledBy::Buyer && is_too_late(sale.doors_open, Timestamp::now()) {
        return Err(Error::TooLateToCancel);
    }
    let amount = amount(sale.seat.price, by);
    gateway::refund(&sale.charge, amount)?;
    inventory::release(db, sale)?;
    if by == CancelledBy::Buyer {
        waitlist::offer_to_next(db, &sale.show_name, &sale.seat)?;
    }
    Ok(amount)
}

fn is_too_late(doors_open: Timestamp, now: Timestamp) -> bool {
    now > doors_open - CUT_OFF
}

/// The fee is kept unless the fault is ours.
fn amount(price: Cents, by: CancelledBy) -> Cents {
    match by {
        CancelledBy::Buyer => price,
        CancelledBy::Venue => price + booking_fee(price),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancelled_show_gives_back_the_fee_too() {
        assert_eq!(amount(Cents(1_000), CancelledBy::Venue), Cents(1_045));
        assert_eq!(amount(Cents(1_000), CancelledBy::Buyer), Cents(1_000));
    }
}

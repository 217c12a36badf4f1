//! Taking payment for an order.

use crate::gateway::{self, Card, Charge};
use crate::money::Cents;
use crate::{Error, Result, Seat, inventory, mail, tickets};

/// Charged for each seat, in hundredths of a percent.
const FEE_BASIS_POINTS: i64 = 450;
const MAX_TRIES: u32 = 3;

pub struct Order {
    pub id: u64,
    pub show: u64,
    pub email: String,
    pub seats: Vec<Seat>,
}

pub struct Receipt {
    pub order: u64,
    pub charge: Charge,
    pub total: Cents,
}

pub fn pay(order: &Order, card: &Card) -> Result<Receipt> {
    if order.seats.is_empty() {
        return Err(Error::EmptyOrder);
    }
    log::info!("charging {card:?} for order {}", order.id);
    let total = order.total();
    let charge = charge_with_retries(card, total)?;
    inventory::mark_sold(order.show, &order.seats)?;

    let pdf = tickets::draw(order)?;
    mail::send_tickets(&order.email, pdf)?;
    Ok(Receipt {
        order: order.id,
        charge,
        total,
    })
}

fn charge_with_retries(card: &Card, total: Cents) -> Result<Charge> {
    let mut tries = 1;
    loop {
        match gateway::charge(card, total) {
            Ok(charge) => return Ok(charge),
            Err(gateway::Error::Declined(why)) => return Err(Error::Declined(why)),
            Err(gateway::Error::TimedOut) if tries < MAX_TRIES => tries += 1,
            Err(other) => return Err(other.into()),
        }
    }
}

/// Each fee is rounded, not their sum, so that the lines of a receipt add up.
pub fn booking_fee(price: Cents) -> Cents {
    Cents((price.0 * FEE_BASIS_POINTS + 5_000) / 10_000)
}

impl Order {
    pub fn total(&self) -> Cents {
        let with_fee = |seat: &Seat| seat.price + booking_fee(seat.price);
        self.seats.iter().map(with_fee).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fee_is_rounded_to_the_nearest_cent() {
        assert_eq!(booking_fee(Cents(2_500)), Cents(113));
        assert_eq!(booking_fee(Cents(1_000)), Cents(45));
    }
}

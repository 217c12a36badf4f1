//! Gift vouchers: a code that stands for some money, and is spent a part at a time.

use jiff::{Timestamp, ToSpan};

use crate::gateway::{self, StoredValue};
use crate::money::Cents;
use crate::{Error, Result, random};

const SMALLEST: Cents = Cents(500);
const LARGEST: Cents = Cents(50_000);

pub struct Voucher {
    pub code: String,
    pub balance: Cents,
    pub expires: Timestamp,
}

impl Voucher {
    /// The gateway keeps the balance, so we need no table for it.
    pub fn issue(value: Cents) -> Result<Self> {
        if value < SMALLEST || value > LARGEST {
            return Err(Error::BadVoucherValue(value));
        }
        let voucher = Self {
            code: random::hex(8),
            balance: value,
            expires: Timestamp::now() + (365 * 24).hours(),
        };
        gateway::store_value(&voucher.code, value, voucher.expires)?;
        Ok(voucher)
    }

    pub fn find(code: &str) -> Result<Self> {
        let StoredValue { balance, expires } = gateway::stored_value(code)?;
        Ok(Self {
            code: code.into(),
            balance,
            expires,
        })
    }

    /// How much of `total` it can pay.
    pub fn covers(&self, total: Cents, now: Timestamp) -> Cents {
        if now > self.expires {
            return Cents(0);
        }
        self.balance.min(total)
    }
}

use boxoffice::money::Cents;
use boxoffice::vouchers::Voucher;
use jiff::{Timestamp, ToSpan};

fn voucher(balance: i64) -> Voucher {
    Voucher {
        code: "5f0c9a1e".into(),
        balance: Cents(balance),
        expires: Timestamp::UNIX_EPOCH + 24.hours(),
    }
}

#[test]
fn a_voucher_pays_no_more_than_the_total() {
    let paid = voucher(5_000).covers(Cents(2_613), Timestamp::UNIX_EPOCH);
    assert_eq!(paid, Cents(2_613));
}

#[test]
fn an_expired_voucher_pays_nothing() {
    let later = Timestamp::UNIX_EPOCH + 25.hours();
    assert_eq!(voucher(5_000).covers(Cents(2_613), later), Cents(0));
}

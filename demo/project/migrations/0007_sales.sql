-- Move sales out of the seat table, so that a seat can be sold, refunded and sold again.
BEGIN;

CREATE TABLE sales (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    show        bigint NOT NULL REFERENCES shows (id),
    seat        text NOT NULL,
    email       text NOT NULL,
    price_cents integer NOT NULL CHECK (price_cents >= 0),
    sold        timestamptz NOT NULL DEFAULT now(),
    refunded    timestamptz
);

CREATE INDEX sales_by_show ON sales (show, seat);

INSERT INTO sales (show, seat, email, price_cents, sold)
SELECT show, label, buyer_email, price_cents, sold_at
FROM seats
WHERE sold_at IS NOT NULL;

ALTER TABLE seats DROP COLUMN buyer_email, DROP COLUMN sold_at;

COMMIT;

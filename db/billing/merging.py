"""Merges reported payments and refunds into the books. It locks no row that it does not change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from db.billing import stand_ins
from db.billing.invoices import UNKNOWN_PLAN
from db.billing.reported import (
    Payer,
    Reported,
    ReportedPayment,
    ReportedRefund,
    Shipment,
    SoldLine,
)
from db.core.connection import Connection, lock_until_commit, value
from db.core.money import Money


@dataclass(frozen=True, slots=True)
class Merged:
    payments: int
    added: int  # the other payments joined a charge that we held
    changed: int  # of those that we held
    new_refunds: int
    differing: list[str]  # charges that we hold with another amount, which they keep


_STAGING = """
    CREATE TEMP TABLE arriving (
        id text, payment_ref text, other_ids text[], number text, amount numeric, currency text,
        paid_at timestamp, gateway text, refunded numeric, has_refund boolean, is_bare boolean,
        payer_id text, email text, phone text, name text,
        status text, shipping_fee numeric, discount numeric, shipped_at date, delivered_at date,
        carrier text, tracking_no text,
        subscription_id text, period_start date, period_end date, is_first_purchase boolean
    ) ON COMMIT DROP;
    CREATE TEMP TABLE arriving_lines (
        id text, line_id text, item text, options text, quantity integer, unit_price numeric,
        refunded_quantity integer
    ) ON COMMIT DROP;
    CREATE TEMP TABLE arriving_refunds (LIKE reported_refunds) ON COMMIT DROP"""

_NAMES = "unnest(ARRAY[new.id, new.payment_ref] || new.other_ids)"

# Each payment with the charge that we hold for it. A match by id comes first.
_JOIN = f"""
    CREATE TEMP TABLE joined ON COMMIT DROP AS
    WITH names AS (SELECT new.id, known_as, place
                   FROM arriving new, {_NAMES} WITH ORDINALITY its (known_as, place)),
    matches AS (
        SELECT names.id, place, held.id AS charge_id, amount, currency
        FROM names JOIN charge_payments held ON held.id = known_as
        UNION ALL
        SELECT names.id, place, held.id, amount, currency
        FROM names JOIN charge_payments held ON payment_ref = known_as)
    SELECT DISTINCT ON (id) new.*, charge_id,
           (new.amount, new.currency) <> (matches.amount, matches.currency) AS differs
    FROM arriving new JOIN matches USING (id) ORDER BY id, place, charge_id;
    ANALYZE joined"""

# The other payments, each with its customer: one that we know, or else a new one. A new customer's
# id is never made of an address, since an id outlives erasure.
_FIND_OWNERS = """
    CREATE TEMP TABLE added ON COMMIT DROP AS
    WITH by_email AS (
        SELECT lower(email) AS address, min(id) AS id FROM customers
        WHERE lower(email) IN (SELECT lower(email) FROM arriving) GROUP BY 1 HAVING count(*) = 1),
    by_phone AS (
        SELECT phone, min(id) AS id FROM customers
        WHERE phone IN (SELECT phone FROM arriving) AND phone <> '' GROUP BY 1 HAVING count(*) = 1)
    SELECT new.*, num_nonnulls(payer_id, new.email, new.phone) = 0 AS is_anonymous,
           coalesce(subscriptions.customer_id, by_id.id, by_email.id, by_phone.id,
                    min(payer_id) OVER (PARTITION BY coalesce(lower(new.email), new.id)),
                    'payer:' || left(md5(coalesce(lower(new.email), new.phone)), 16),
                    'order:' || new.id) AS customer_id
    FROM arriving new
    LEFT JOIN subscriptions ON subscriptions.id = subscription_id
    LEFT JOIN customers by_id ON by_id.id = payer_id
    LEFT JOIN by_email ON address = lower(new.email)
    LEFT JOIN by_phone ON by_phone.phone = new.phone AND new.email IS NULL
    WHERE NOT EXISTS (SELECT FROM joined WHERE joined.id = new.id);
    ANALYZE added"""

_ADD = f"""
    INSERT INTO customers (id, name, email, phone, is_anonymous)
    SELECT customer_id, coalesce(min(name), ''), coalesce(min(email), ''),
           CASE WHEN count(email) = 0 THEN coalesce(min(phone), '') ELSE '' END,
           bool_and(is_anonymous)
    FROM added GROUP BY customer_id
    ON CONFLICT DO NOTHING;

    UPDATE customers SET name = added.name FROM added
    WHERE customers.id = customer_id AND customers.name = '' AND added.name <> '';
    UPDATE customers SET email = added.email FROM added
    WHERE customers.id = customer_id AND customers.email = '' AND added.email <> '';

    INSERT INTO subscriptions
        (id, customer_id, plan, billing_cycle, status, started_at, current_period_end, auto_renew)
    SELECT subscription_id, min(customer_id), '{UNKNOWN_PLAN}', 'unknown', 'unknown',
           min(period_start), max(period_end), false
    FROM added WHERE subscription_id IS NOT NULL GROUP BY subscription_id
    ON CONFLICT DO NOTHING;

    INSERT INTO invoices (id, customer_id, subscription_id, amount, currency, status, issued_at,
                          paid_at, period_start, period_end, is_first_purchase, payment_ref,
                          gateway)
    SELECT id, customer_id, subscription_id, amount, currency, 'paid', paid_at::date,
           paid_at, period_start, period_end, is_first_purchase, payment_ref, gateway
    FROM added WHERE subscription_id IS NOT NULL;

    INSERT INTO orders (id, customer_id, status, currency, paid_at, shipped_at, delivered_at,
                        shipping_fee, discount, paid_amount, payment_ref, gateway, carrier,
                        tracking_no)
    SELECT id, customer_id, status, currency, paid_at, shipped_at, delivered_at,
           shipping_fee, discount, amount, payment_ref, gateway, carrier, tracking_no
    FROM added WHERE subscription_id IS NULL;

    INSERT INTO reported_names
    SELECT id, known_as FROM added new, {_NAMES} known_as WHERE known_as IS NOT NULL
    ON CONFLICT DO NOTHING;

    INSERT INTO order_lines (order_id, line_id, item, options, quantity, unit_price,
                             refunded_quantity)
    SELECT line.* FROM arriving_lines line JOIN added USING (id) WHERE subscription_id IS NULL"""

# A charge learns how it was paid only if that agrees with what it has. Nor while a refund of it is
# open, which would then be held as changed.
_LEARN_THE_PAYMENT = f"""
    UPDATE {{table}} old
    SET payment_ref = coalesce(old.payment_ref, new.payment_ref), gateway = new.gateway
    FROM joined new
    WHERE old.id = charge_id AND old.currency = new.currency
      AND (old.payment_ref IS NULL OR old.payment_ref IN (SELECT {_NAMES}))
      AND (old.gateway IS NULL OR new.gateway IN (old.gateway, 'marketplace'))
      AND (old.gateway, old.payment_ref) IS DISTINCT FROM
          (new.gateway, coalesce(old.payment_ref, new.payment_ref))
      AND NOT EXISTS (SELECT FROM refunds WHERE refunds.charge_id = old.id AND is_open)
    RETURNING old.id"""

# An order only moves forward, so that an older file undoes nothing.
_STAGE = "array_position('{{unpaid,unknown,paid,shipped,delivered,refunded,cancelled}}', {}.status)"
_UPDATES = (
    *(_LEARN_THE_PAYMENT.format(table=table) for table in ("invoices", "orders", "packages")),
    f"""UPDATE orders old
        SET status = new.status, paid_at = coalesce(old.paid_at, new.paid_at),
            shipped_at = coalesce(old.shipped_at, new.shipped_at),
            delivered_at = coalesce(old.delivered_at, new.delivered_at),
            carrier = coalesce(old.carrier, new.carrier),
            tracking_no = coalesce(old.tracking_no, new.tracking_no)
        FROM joined new
        WHERE old.id = charge_id AND {_STAGE.format("new")} > {_STAGE.format("old")}
          AND NOT (differs AND (old.status = 'unpaid' OR new.status = 'refunded'))
        RETURNING old.id""",
    """UPDATE invoices old SET status = 'paid', paid_at = new.paid_at FROM joined new
       WHERE old.id = charge_id AND old.status IN ('open', 'failed') AND NOT differs
       RETURNING old.id""",
    """UPDATE order_lines old SET refunded_quantity = old.quantity
       FROM joined JOIN arriving_lines new USING (id)
       WHERE (old.order_id, old.line_id) = (charge_id, new.line_id)
         AND new.refunded_quantity > 0 AND old.refunded_quantity < old.quantity
       RETURNING order_id AS id""",
)

_KEEP_NUMBERS = """
    INSERT INTO charge_numbers
    SELECT coalesce(charge_id, id), new.number FROM arriving new LEFT JOIN joined USING (id)
    WHERE new.number IS NOT NULL
    ON CONFLICT DO NOTHING"""

_KEEP_REFUNDS = """
    INSERT INTO reported_refunds
    TABLE arriving_refunds
    UNION ALL
    SELECT coalesce(charge_id, id), new.payment_ref, NULL, NULL, new.refunded, new.currency
    FROM arriving new LEFT JOIN joined USING (id) WHERE new.has_refund
    ON CONFLICT DO NOTHING"""


async def store(conn: Connection, records: Iterable[Reported], zone: ZoneInfo) -> Merged:
    """Call it inside a transaction. `zone` is the company's, whose clock the books keep.

    Storing a record again changes nothing, and payments and refunds may come in any order.
    """
    given = list(records)
    payments = {each.id: each for each in given if isinstance(each, ReportedPayment)}.values()
    refunds = (each for each in given if isinstance(each, ReportedRefund) and each.amount)
    await conn.execute(_STAGING)
    await _copy(conn, "arriving", (_payment_row(each, zone) for each in payments))
    await _copy(conn, "arriving_lines", (row for each in payments for row in _line_rows(each)))
    await _copy(conn, "arriving_refunds", map(_refund_row, refunds))

    # Two at once could each add the same payment under another id.
    await lock_until_commit(conn, "reported payments")
    await stand_ins.remove(conn, f"SELECT {_NAMES} FROM arriving new WHERE NOT is_bare")
    for statement in (_JOIN, _FIND_OWNERS, _ADD, _KEEP_NUMBERS):
        await conn.execute(statement)
    changed = set()
    for statement in _UPDATES:
        changed |= {row["id"] for row in await (await conn.execute(statement)).fetchall()}
    merged = Merged(
        payments=len(payments),
        added=await value(conn, "SELECT count(*) FROM added"),
        changed=len(changed),
        new_refunds=(await conn.execute(_KEEP_REFUNDS)).rowcount,
        differing=await value(
            conn, "SELECT ARRAY(SELECT charge_id FROM joined WHERE differs ORDER BY 1)"
        ),
    )
    await conn.execute("DROP TABLE arriving, arriving_lines, arriving_refunds, joined, added")
    return merged


async def _copy(conn: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    async with conn.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            await copy.write_row(row)
    await conn.execute(f"ANALYZE {table}")


def _payment_row(payment: ReportedPayment, zone: ZoneInfo) -> Sequence[object]:
    def day(moment: datetime | None) -> date | None:
        return moment.astimezone(zone).date() if moment else None

    amount, refunded, period = payment.amount, payment.refunded, payment.period
    payer, shipment = payment.payer or Payer(), payment.shipment or Shipment()
    # Tax that is added to the prices makes it negative, and so goes back with each line.
    discount = _price_of(_lines_of(payment)) + shipment.fee - amount.value
    is_an_invoice = (
        period and period.end.astimezone(zone).date() > period.start.astimezone(zone).date()
    )
    return (
        *(payment.id, payment.payment_ref, list(payment.other_ids), payment.number),
        *(amount.value, amount.currency, payment.paid_at.astimezone(zone).replace(tzinfo=None)),
        payment.gateway,
        refunded.value if refunded else None,
        bool(refunded) or payment.has_refund_of_unknown_size,
        _is_bare(payment),
        *(payer.id or None, payer.email or None, payer.phone or None, payer.name or None),
        *(shipment.progress, shipment.fee, Money.rounded(discount, amount.currency).value),
        *(day(shipment.shipped_at), day(shipment.delivered_at)),
        *(shipment.carrier, shipment.tracking_no),
        *(
            (period.subscription_id, day(period.start), day(period.end), period.is_first)
            if period and is_an_invoice
            else [None] * 4
        ),
    )


def _is_bare(payment: ReportedPayment) -> bool:
    """Only the gateway has told of it, and not the shop or the invoice that it pays."""
    return not (payment.number or payment.period or payment.lines or payment.shipment)


def _lines_of(payment: ReportedPayment) -> Sequence[SoldLine]:
    """If the file lists none, all that was bought is one line."""
    if payment.lines:
        return payment.lines
    price = payment.amount.value - (payment.shipment.fee if payment.shipment else 0)
    line_id = stand_ins.LINE_ID if _is_bare(payment) else "1"
    item = payment.title or payment.number or payment.id
    return [SoldLine(id=line_id, item=item, quantity=1, unit_price=max(price, Decimal(0)))]


def _price_of(lines: Iterable[SoldLine]) -> Decimal:
    return sum((line.quantity * line.unit_price for line in lines), Decimal(0))


def _line_rows(payment: ReportedPayment) -> Iterator[Sequence[object]]:
    for line in _lines_of(payment):
        gone = line.quantity if line.is_refunded else 0
        yield payment.id, line.id, line.item, line.options, line.quantity, line.unit_price, gone


def _refund_row(refund: ReportedRefund) -> Sequence[object]:
    ids = (refund.charge_id, refund.payment_ref, refund.id, refund.request_id)
    return (*ids, refund.amount.value, refund.amount.currency)

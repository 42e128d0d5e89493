-- What gateways and shops say has gone back. Rows are only ever added, so no import lowers a sum or
-- locks a charge, and a refund that comes before its payment counts once the payment is here.
CREATE TABLE reported_refunds (
    charge_id   text NOT NULL,  -- the merchant's name for the payment, which we may not hold yet
    payment_ref text,
    refund_id   text,           -- none if the amount is a total of all refunds so far
    request_id  text,           -- of whoever asked for it: a payout key, if that was us
    amount      numeric CHECK (amount > 0),  -- none if the file says only that there was a refund
    currency    text NOT NULL
);
CREATE UNIQUE INDEX each_refund_is_reported_once ON reported_refunds
    (coalesce(payment_ref, charge_id), coalesce(refund_id, ''), coalesce(amount, 0));
CREATE INDEX reported_refunds_by_charge ON reported_refunds (charge_id);
CREATE INDEX reported_refunds_by_payment ON reported_refunds (payment_ref);

-- What the customer calls a charge, where that is not its id.
CREATE TABLE charge_numbers (charge_id text PRIMARY KEY, number text NOT NULL);
CREATE INDEX charge_numbers_as_typed ON charge_numbers (lower(number));

CREATE INDEX invoices_by_payment ON invoices (payment_ref);
CREATE INDEX orders_by_payment ON orders (payment_ref);
CREATE INDEX packages_by_payment ON packages (payment_ref);

-- A refund under one of our keys is counted from our own books, which know whether it failed later.
-- One that we paid in another way may be among the reported ones, so it is not added to them.
CREATE FUNCTION reports_on(charge text, payment text, its_currency text)
RETURNS TABLE (reported numeric, has_refund_of_unknown_size boolean)
LANGUAGE sql STABLE AS $$
    SELECT greatest(
               max(amount) FILTER (WHERE refund_id IS NULL),
               sum(amount) FILTER (WHERE refund_id IS NOT NULL) + (
                   SELECT coalesce(sum(amount), 0) FROM refunds
                   WHERE charge_id = charge AND state = 'paid'
                     AND payout_method NOT IN ('by_hand', 'webhook'))),
           coalesce(bool_or(amount IS NULL), false)
    FROM reported_refunds
    WHERE (charge_id = charge OR charge_id = payment OR payment_ref = payment)
      AND currency = its_currency
      AND NOT EXISTS (SELECT FROM refunds WHERE charge_id = charge
                      AND request_id = ANY(earlier_keys || payout_key))
$$;

DROP VIEW charges, invoice_charges, order_charges, package_charges;

CREATE VIEW invoice_charges AS
    SELECT invoices.id, invoices.customer_id, subscription_id, amount, currency, invoices.status,
           issued_at, paid_at, period_start, period_end, is_first_purchase, payment_ref,
           failure_reason, gateway, tax_invoice, 'invoice'::text AS kind, plan, plan AS title,
           NULL::text AS usage, coalesce(paid_at::date, issued_at) AS day,
           subscription_id || ' ' || period_start AS purchase,
           (SELECT number FROM charge_numbers WHERE charge_id = invoices.id),
           greatest(refunded_amount, reported) AS refunded_amount, ours.*
    FROM invoices JOIN subscriptions ON subscriptions.id = subscription_id,
         refunds_of(invoices.id) ours, reports_on(invoices.id, payment_ref, currency);

CREATE VIEW order_charges AS
    SELECT id, customer_id, 'order'::text AS kind, coalesce(title, id) AS title, id AS purchase,
           paid_amount AS amount, currency, status AS progress, (status = 'paid')::text AS usage,
           CASE WHEN status = 'unpaid' THEN 'open'
                WHEN status IN ('cancelled', 'refunded') THEN 'refunded'
                WHEN has_refund_of_unknown_size THEN 'partially_refunded' ELSE 'paid' END AS status,
           coalesce(paid_at::date, first_seen) AS day, shipped_at, delivered_at, shipping_fee,
           discount, payment_ref, gateway, carrier, tracking_no, coalesce(lines, '[]') AS lines,
           (SELECT number FROM charge_numbers WHERE charge_id = orders.id),
           greatest(refunded_amount, reported,
                    round(refunded * (1 - discount / nullif(listed, 0)), 2)) AS refunded_amount,
           (SELECT coalesce(sum(goods), 0) FROM refunds WHERE charge_id = orders.id
            AND state = 'paid') AS goods_returned_here,
           NULL::text AS subscription_id, NULL::text AS tax_invoice, ours.*
    FROM orders, refunds_of(orders.id) ours, reports_on(orders.id, payment_ref, currency), LATERAL (
        SELECT json_agg(line ORDER BY length(line_id), line_id) AS lines,
               left(string_agg(item, ' / ' ORDER BY length(line_id), line_id), 60) AS title,
               sum(quantity * unit_price) AS listed, sum(refunded_quantity * unit_price) AS refunded
        FROM lines_returned line WHERE order_id = orders.id) its;

CREATE VIEW package_charges AS
    SELECT id, customer_id, name, unit, amount, currency, paid_at, bought, gifted, used, list_price,
           starts_at, expires_at, payment_ref, gateway, 'package'::text AS kind, name AS title,
           id AS purchase, 'paid'::text AS status, paid_at::date AS day,
           trim_scale(used)::text AS usage, NULL::text AS subscription_id,
           NULL::text AS tax_invoice,
           (SELECT number FROM charge_numbers WHERE charge_id = packages.id),
           greatest(refunded_amount, reported) AS refunded_amount, ours.*
    FROM packages, refunds_of(packages.id) ours, reports_on(packages.id, payment_ref, currency);

CREATE VIEW charges AS
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number
    FROM invoice_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number
    FROM order_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number
    FROM package_charges;

-- What a reported payment is matched against.
CREATE VIEW charge_payments AS
    SELECT id, payment_ref, amount, currency FROM invoices
    UNION ALL SELECT id, payment_ref, paid_amount, currency FROM orders
    UNION ALL SELECT id, payment_ref, amount, currency FROM packages;

-- Each name that a person may type for a charge.
CREATE VIEW charge_names AS
    SELECT lower(id) AS name, id, kind, customer_id FROM charge_ids
    UNION ALL
    SELECT lower(number), id, kind, customer_id FROM charge_numbers JOIN charge_ids ON id = charge_id;

-- A subscription that is known only from its invoices has no plan, seats or renewal to tell of.
CREATE OR REPLACE VIEW customer_data.subscriptions WITH (security_barrier) AS
    SELECT id, customer_id, plan, billing_cycle, status, seats, started_at, current_period_end,
           auto_renew
    FROM subscriptions
    WHERE customer_id = (SELECT customer_id FROM customer_data.scope) AND plan <> 'unknown';

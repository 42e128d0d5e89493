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

-- Every name for the payment of a charge that we took from a gateway or a shop, its id included.
CREATE TABLE reported_names (charge_id text, name text, PRIMARY KEY (charge_id, name));
CREATE INDEX reported_names_by_name ON reported_names (name);

CREATE INDEX anonymous_customers ON customers (id) WHERE is_anonymous;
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

-- What a reported payment is matched against.
CREATE VIEW charge_payments AS
    SELECT id, payment_ref, amount, currency,
           refunded_amount > 0 OR status IN ('refunded', 'partially_refunded') AS shows_a_refund
    FROM invoices
    UNION ALL
    SELECT id, payment_ref, paid_amount, currency,
           refunded_amount > 0 OR status IN ('refunded', 'cancelled')
           OR EXISTS (SELECT FROM order_lines WHERE order_id = id AND refunded_quantity > 0)
    FROM orders
    UNION ALL SELECT id, payment_ref, amount, currency, refunded_amount > 0 FROM packages;

-- One payment is held twice if a charge has, as its id or its payment_ref, a name of a reported one.
-- Two of the company's own may share a reference, as when one checkout is split into two orders.
-- As SQL it would be planned anew inside every query of charges, which doubles a click's look-up.
-- Its plans are kept, and one made for small tables must not scan them after a large import.
CREATE FUNCTION copies_of(charge text, payment text, OUT also_held_as text[], OUT refunded_as text)
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    its_names text[] := ARRAY(SELECT name FROM reported_names WHERE charge_id = charge);
    ids text[] := ARRAY(SELECT charge_id FROM reported_names WHERE name IN (charge, payment));
    each_name text;
BEGIN
    FOREACH each_name IN ARRAY its_names LOOP
        ids := ids || ARRAY(SELECT id FROM charge_payments WHERE each_name IN (id, payment_ref));
    END LOOP;
    also_held_as := ARRAY(SELECT DISTINCT id FROM unnest(ids) id WHERE id <> charge ORDER BY id);
    IF also_held_as <> '{}' THEN
        SELECT min(id) INTO refunded_as FROM charge_payments other
        WHERE id = ANY(also_held_as) AND (shows_a_refund OR EXISTS (
            SELECT FROM refunds
            WHERE charge_id = other.id AND (is_open OR may_be_paid OR state = 'paid')));
    END IF;
END $$;

-- The two may have different customers, so no lock on a customer makes their refunds take turns.
CREATE FUNCTION guard_copies() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM copies_of(NEW.charge_id, NEW.payment_ref) WHERE also_held_as <> '{}') THEN
        PERFORM pg_advisory_xact_lock(hashtextextended('payments held twice', 0));
        IF (SELECT refunded_as FROM copies_of(NEW.charge_id, NEW.payment_ref)) IS NOT NULL THEN
            RAISE check_violation USING MESSAGE = 'a payment is refunded as one charge only';
        END IF;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_copies BEFORE INSERT ON refunds FOR EACH ROW EXECUTE FUNCTION guard_copies();

-- As in db/core/money.py, and a test keeps the two alike.
CREATE FUNCTION decimals_of(currency text) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN currency = ANY('{BIF,CLP,DJF,GNF,JPY,KMF,KRW,MGA,PYG,RWF,VND,VUV,XAF,XOF,XPF}') THEN 0
        WHEN currency = ANY('{BHD,JOD,KWD,OMR,TND}') THEN 3
        ELSE 2 END
$$;

DROP VIEW charges, invoice_charges, order_charges, package_charges;

CREATE VIEW invoice_charges AS
    SELECT invoices.id, invoices.customer_id, subscription_id, amount, currency, invoices.status,
           issued_at, paid_at, period_start, period_end, is_first_purchase, payment_ref,
           failure_reason, gateway, tax_invoice, 'invoice'::text AS kind, plan, plan AS title,
           NULL::text AS usage, coalesce(paid_at::date, issued_at) AS day,
           subscription_id || ' ' || period_start AS purchase,
           (SELECT number FROM charge_numbers WHERE charge_id = invoices.id),
           greatest(refunded_amount, reported) AS refunded_amount, ours.*, copies.*
    FROM invoices JOIN subscriptions ON subscriptions.id = subscription_id,
         refunds_of(invoices.id) ours, reports_on(invoices.id, payment_ref, currency),
         copies_of(invoices.id, payment_ref) copies;

CREATE VIEW order_charges AS
    SELECT id, customer_id, 'order'::text AS kind, coalesce(title, id) AS title, id AS purchase,
           paid_amount AS amount, currency, status AS progress, (status = 'paid')::text AS usage,
           CASE WHEN status = 'unpaid' THEN 'open'
                WHEN status IN ('cancelled', 'refunded') THEN 'refunded'
                WHEN has_refund_of_unknown_size OR has_refund_of_no_line THEN 'partially_refunded'
                ELSE 'paid' END AS status,
           coalesce(paid_at::date, first_seen) AS day, shipped_at, delivered_at, shipping_fee,
           discount, payment_ref, gateway, carrier, tracking_no, coalesce(lines, '[]') AS lines,
           (SELECT number FROM charge_numbers WHERE charge_id = orders.id),
           -- Units that we refunded count as what we paid, even once an import shows them as gone.
           greatest(refunded_amount, reported,
                    paid_for_units + round(gone_elsewhere * (listed - discount) / listed,
                                           decimals_of(currency))) AS refunded_amount,
           goods_returned_here, NULL::text AS subscription_id, NULL::text AS tax_invoice,
           ours.*, copies.*
    FROM orders, refunds_of(orders.id) ours, reports_on(orders.id, payment_ref, currency),
    copies_of(orders.id, payment_ref) copies,
    LATERAL (
        SELECT json_agg(line ORDER BY length(line_id), line_id) AS lines,
               left(string_agg(item, ' / ' ORDER BY length(line_id), line_id), 60) AS title,
               array_agg(line_id) AS line_ids, nullif(sum(quantity * unit_price), 0) AS listed,
               sum((gone - returned_here) * unit_price) FILTER (WHERE gone > returned_here)
                   AS gone_elsewhere
        FROM lines_returned line WHERE order_id = orders.id) its,
    LATERAL (
        SELECT coalesce(sum(goods), 0) AS goods_returned_here,
               coalesce(sum(amount) FILTER (WHERE units <> '[]'), 0) AS paid_for_units,
               -- An exception is of no line, and an import may have given a line another id.
               bool_or(units = '[]' OR EXISTS (
                   SELECT FROM jsonb_to_recordset(units) unit (line_id text)
                   WHERE line_id <> ALL(line_ids))) AS has_refund_of_no_line
        FROM refunds WHERE charge_id = orders.id AND state = 'paid') returns;

CREATE VIEW package_charges AS
    SELECT id, customer_id, name, unit, amount, currency, paid_at, bought, gifted, used, list_price,
           starts_at, expires_at, payment_ref, gateway, 'package'::text AS kind, name AS title,
           id AS purchase, 'paid'::text AS status, paid_at::date AS day,
           trim_scale(used)::text AS usage, NULL::text AS subscription_id,
           NULL::text AS tax_invoice,
           (SELECT number FROM charge_numbers WHERE charge_id = packages.id),
           greatest(refunded_amount, reported) AS refunded_amount, ours.*, copies.*
    FROM packages, refunds_of(packages.id) ours, reports_on(packages.id, payment_ref, currency),
         copies_of(packages.id, payment_ref) copies;

CREATE VIEW charges AS
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number, also_held_as, refunded_as
    FROM invoice_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number, also_held_as, refunded_as
    FROM order_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected, number, also_held_as, refunded_as
    FROM package_charges;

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

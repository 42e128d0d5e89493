-- A customer may be known by phone. An anonymous one stands in for whoever made an order that
-- came from a file which names nobody, and has that order's id.
ALTER TABLE customers ALTER email SET DEFAULT '', ADD phone text NOT NULL DEFAULT '',
    ADD is_anonymous boolean NOT NULL DEFAULT false;
CREATE INDEX customers_by_phone ON customers (phone) WHERE phone <> '';

CREATE TABLE orders (
    id              text PRIMARY KEY,
    customer_id     text NOT NULL REFERENCES customers,
    status          text NOT NULL CHECK (status IN  -- unknown: paid, and the file says no more
        ('unpaid', 'paid', 'shipped', 'delivered', 'cancelled', 'refunded', 'unknown')),
    currency        text NOT NULL,
    paid_at         timestamp,
    shipped_at      date,
    delivered_at    date,
    shipping_fee    numeric NOT NULL DEFAULT 0,
    discount        numeric NOT NULL DEFAULT 0,
    paid_amount     numeric NOT NULL CHECK (paid_amount >= 0),
    refunded_amount numeric NOT NULL DEFAULT 0,
    payment_ref     text,
    gateway         text,
    carrier         text,
    tracking_no     text,
    first_seen      date NOT NULL DEFAULT current_date
);
CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE INDEX orders_by_typed_id ON orders (lower(id));

CREATE TABLE order_lines (
    order_id          text NOT NULL REFERENCES orders ON DELETE CASCADE,
    line_id           text NOT NULL,
    item              text NOT NULL,
    options           text NOT NULL DEFAULT '',
    category          text NOT NULL DEFAULT '',
    quantity          integer NOT NULL CHECK (quantity > 0),
    unit_price        numeric NOT NULL CHECK (unit_price >= 0),
    refunded_quantity integer NOT NULL DEFAULT 0,
    PRIMARY KEY (order_id, line_id)
);
-- The shape of a file of orders.
CREATE VIEW order_rows AS SELECT * FROM orders JOIN order_lines ON order_id = id;

CREATE TABLE packages (
    id              text PRIMARY KEY,
    customer_id     text NOT NULL REFERENCES customers,
    name            text NOT NULL,
    unit            text NOT NULL CHECK (unit IN ('sessions', 'money', 'days')),
    amount          numeric NOT NULL CHECK (amount >= 0),
    currency        text NOT NULL,
    paid_at         timestamp NOT NULL,
    bought          numeric NOT NULL,
    gifted          numeric NOT NULL DEFAULT 0,
    used            numeric,  -- none for days, which pass by themselves
    list_price      numeric,
    starts_at       date,
    expires_at      date,
    payment_ref     text,
    gateway         text,
    refunded_amount numeric NOT NULL DEFAULT 0
);
CREATE INDEX packages_by_customer ON packages (customer_id);
CREATE INDEX packages_by_typed_id ON packages (lower(id));

-- Some currencies have a third decimal.
DROP VIEW charges, invoice_charges, customer_data.invoices;
ALTER TABLE invoices ALTER amount TYPE numeric, ALTER refunded_amount TYPE numeric;

-- A charge is in one of three tables, so the trigger below stands in for a foreign key.
ALTER TABLE refunds
    DROP CONSTRAINT refunds_invoice_id_fkey, DROP CONSTRAINT refunds_twin_id_fkey,
    ALTER charge_amount TYPE numeric,
    ADD kind  text NOT NULL DEFAULT 'invoice',
    ADD cause text NOT NULL DEFAULT 'customer',
    ADD usage text,                          -- of the charge, when this was priced
    ADD units jsonb NOT NULL DEFAULT '[]',   -- of an order, that are being returned
    ADD goods numeric NOT NULL DEFAULT 0,    -- what was paid for them
    ADD awaits_return boolean NOT NULL DEFAULT false;

CREATE FUNCTION refunds_of(charge text)
RETURNS TABLE (refunded_by_us numeric, being_refunded numeric, was_rejected boolean)
LANGUAGE sql STABLE AS $$
    -- An export may forget an earlier refund, so each of ours remembers what had gone back before.
    SELECT greatest(sum(amount) FILTER (WHERE state = 'paid'), 0,
                    max(already_back + amount) FILTER (WHERE state = 'paid')),
           coalesce(sum(amount) FILTER (WHERE is_open), 0),
           coalesce(bool_or(state IN ('rejected', 'cancelled')), false)
    FROM refunds WHERE charge_id = charge
$$;

CREATE VIEW invoice_charges AS
    SELECT invoices.*, 'invoice'::text AS kind, plan, plan AS title, NULL::text AS usage,
           coalesce(paid_at::date, issued_at) AS day,
           subscription_id || ' ' || period_start AS purchase, ours.*
    FROM invoices JOIN subscriptions ON subscriptions.id = subscription_id,
         refunds_of(invoices.id) ours;

-- Each line, with the units that we have refunded, and those that anybody has.
CREATE VIEW lines_returned AS
    SELECT order_lines.*, returned_here, greatest(refunded_quantity, ours.gone) AS gone
    FROM order_lines, LATERAL (
        SELECT coalesce(sum(unit.quantity), 0) AS returned_here,
               max(gone_before + unit.quantity) AS gone
        FROM refunds, jsonb_to_recordset(units) unit (line_id text, quantity int, gone_before int)
        WHERE charge_id = order_id AND state = 'paid' AND unit.line_id = order_lines.line_id) ours;

CREATE VIEW order_charges AS
    SELECT id, customer_id, 'order'::text AS kind, coalesce(title, id) AS title, id AS purchase,
           paid_amount AS amount, currency, status AS progress, (status = 'paid')::text AS usage,
           CASE WHEN status = 'unpaid' THEN 'open'
                WHEN status IN ('cancelled', 'refunded') THEN 'refunded' ELSE 'paid' END AS status,
           coalesce(paid_at::date, first_seen) AS day, shipped_at, delivered_at, shipping_fee,
           discount, payment_ref, gateway, carrier, tracking_no, coalesce(lines, '[]') AS lines,
           greatest(refunded_amount, round(refunded * (1 - discount / nullif(listed, 0)), 2))
               AS refunded_amount,
           (SELECT coalesce(sum(goods), 0) FROM refunds WHERE charge_id = orders.id
            AND state = 'paid') AS goods_returned_here,
           NULL::text AS subscription_id, NULL::text AS tax_invoice, ours.*
    FROM orders, refunds_of(orders.id) ours, LATERAL (
        SELECT json_agg(line ORDER BY length(line_id), line_id) AS lines,
               left(string_agg(item, ' / ' ORDER BY length(line_id), line_id), 60) AS title,
               sum(quantity * unit_price) AS listed, sum(refunded_quantity * unit_price) AS refunded
        FROM lines_returned line WHERE order_id = orders.id) its;

CREATE VIEW package_charges AS
    SELECT packages.*, 'package'::text AS kind, name AS title, id AS purchase,
           'paid'::text AS status, paid_at::date AS day, trim_scale(used)::text AS usage,
           NULL::text AS subscription_id, NULL::text AS tax_invoice, ours.*
    FROM packages, refunds_of(packages.id) ours;

-- Whatever can be refunded, of any kind.
CREATE VIEW charges AS
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected
    FROM invoice_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected
    FROM order_charges
    UNION ALL
    SELECT id, kind, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           usage, payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us,
           being_refunded, was_rejected
    FROM package_charges;

-- The same, for when only the id, the owner or the day is needed.
CREATE VIEW charge_ids AS
    SELECT id, 'invoice'::text AS kind, customer_id, coalesce(paid_at::date, issued_at) AS day
    FROM invoices
    UNION ALL SELECT id, 'order', customer_id, coalesce(paid_at::date, first_seen) FROM orders
    UNION ALL SELECT id, 'package', customer_id, paid_at::date FROM packages;

CREATE OR REPLACE FUNCTION guard_new_refund() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    charge record;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('charge:' || NEW.charge_id, 0));
    -- The imported figure may or may not include our own refunds yet, so the larger counts.
    SELECT customer_id, currency, amount - greatest(refunded_by_us, refunded_amount) AS unrefunded
        INTO charge FROM charges WHERE id = NEW.charge_id;
    IF NEW.state <> 'pending' THEN
        RAISE check_violation USING MESSAGE = 'a refund begins as pending';
    END IF;
    IF (NEW.customer_id, NEW.currency) IS DISTINCT FROM (charge.customer_id, charge.currency) THEN
        RAISE check_violation USING MESSAGE = 'a refund has its charge''s customer and currency';
    END IF;
    IF NEW.amount > charge.unrefunded THEN
        RAISE check_violation USING MESSAGE = 'a charge never gives back more than was paid';
    END IF;
    IF EXISTS (
        SELECT FROM jsonb_to_recordset(NEW.units) unit (line_id text, quantity int)
        LEFT JOIN lines_returned line ON (order_id, line.line_id) = (NEW.charge_id, unit.line_id)
        WHERE unit.quantity > coalesce(line.quantity - gone, 0)
    ) THEN
        RAISE check_violation USING MESSAGE = 'each unit of an order is refunded once';
    END IF;
    IF NOT EXISTS (SELECT FROM approvals WHERE id = NEW.id AND state = 'pending'
                   AND terms = ARRAY[NEW.charge_id, NEW.amount::text, NEW.currency]) THEN
        RAISE check_violation USING MESSAGE = 'a refund has the terms that are to be approved';
    END IF;
    RETURN NEW;
END $$;

-- What a model's SQL may read.
CREATE VIEW customer_data.invoices WITH (security_barrier) AS
    SELECT id, customer_id, subscription_id, amount, currency, status, issued_at, paid_at,
           period_start, period_end, is_first_purchase
    FROM invoices WHERE customer_id = (SELECT customer_id FROM customer_data.scope);
CREATE VIEW customer_data.orders WITH (security_barrier) AS
    SELECT id, customer_id, status, currency, paid_at, shipped_at, delivered_at, shipping_fee,
           discount, paid_amount
    FROM orders WHERE customer_id = (SELECT customer_id FROM customer_data.scope);
CREATE VIEW customer_data.order_lines WITH (security_barrier) AS
    SELECT order_id, customer_id, item, options, category, quantity, unit_price, refunded_quantity
    FROM order_rows WHERE customer_id = (SELECT customer_id FROM customer_data.scope);
CREATE VIEW customer_data.packages WITH (security_barrier) AS
    SELECT id, customer_id, name, unit, amount, currency, paid_at, bought, gifted, used, starts_at,
           expires_at
    FROM packages WHERE customer_id = (SELECT customer_id FROM customer_data.scope);

-- Roles belong to the cluster and are not in a dump, so this runs at every start. Without the
-- right to make one it does nothing, and the SQL tool stays off.
CREATE OR REPLACE PROCEDURE customer_data.set_up_reader() LANGUAGE plpgsql AS $$
DECLARE
    reader name := session_user || '_reader';
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
        EXECUTE format('CREATE ROLE %1$I NOLOGIN; GRANT %1$I TO %2$I', reader, session_user);
    END IF;
    IF (SELECT pg_get_userbyid(proowner) FROM pg_proc WHERE oid = 'customer_data.run'::regproc)
       <> reader THEN
        EXECUTE format(
            'GRANT USAGE, CREATE ON SCHEMA customer_data TO %1$I;'
            'ALTER FUNCTION customer_data.run OWNER TO %1$I;'
            'REVOKE CREATE ON SCHEMA customer_data FROM %1$I', reader);
    END IF;
    EXECUTE format(
        'GRANT SELECT ON customer_data.customers, customer_data.subscriptions,'
        ' customer_data.invoices, customer_data.orders, customer_data.order_lines,'
        ' customer_data.packages TO %I', reader);
EXCEPTION WHEN insufficient_privilege OR unique_violation THEN
    RETURN;
END $$;

-- An approval is terms, steps, signatures and an expiry. It does not know what it is about.
CREATE TABLE approvals (
    id         text PRIMARY KEY,  -- also that of the thing approved, and of its card
    terms      text[] NOT NULL,   -- what each button's signature is bound to
    roles      text[] NOT NULL CHECK (cardinality(roles) > 0),
    -- The staff who asked for it, pair by pair.
    requester_names    text[] NOT NULL DEFAULT '{}',
    requester_accounts text[] NOT NULL DEFAULT '{}',
    automatic  boolean NOT NULL DEFAULT false,
    state      text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'approved', 'rejected', 'expired', 'withdrawn')),
    expires_at timestamptz NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX approvals_by_deadline ON approvals (expires_at) WHERE state = 'pending';

INSERT INTO approvals
SELECT id, ARRAY[invoice_id, amount::text, currency], roles, requester_names, requester_accounts,
       automatic,
       CASE WHEN state IN ('pending', 'rejected', 'expired', 'withdrawn') THEN state
            ELSE 'approved' END,
       expires_at, created_at
FROM refunds;

ALTER TABLE signatures RENAME refund_id TO approval_id;
ALTER TABLE signatures DROP CONSTRAINT signatures_refund_id_fkey,
    ADD FOREIGN KEY (approval_id) REFERENCES approvals;
ALTER TABLE reminders RENAME refund_id TO approval_id;
ALTER TABLE reminders DROP CONSTRAINT reminders_refund_id_fkey,
    ADD FOREIGN KEY (approval_id) REFERENCES approvals;
ALTER TABLE prompts RENAME TO interactions;

CREATE VIEW signed_approvals AS
    SELECT approvals.*, (SELECT coalesce(json_agg(signatures ORDER BY step), '[]')
                         FROM signatures WHERE approval_id = id) AS signatures
    FROM approvals;

CREATE OR REPLACE FUNCTION guard_signature() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    approval record;
BEGIN
    SELECT state, roles, requester_names AS names, requester_accounts AS accounts INTO approval
        FROM approvals WHERE id = NEW.approval_id FOR NO KEY UPDATE;
    IF approval.state <> 'pending' OR NEW.step > cardinality(approval.roles) THEN
        RAISE check_violation USING MESSAGE = 'the approval is not waiting for this signature';
    END IF;
    IF NEW.name = ANY(approval.names) OR NEW.account = ANY(approval.accounts) THEN
        RAISE check_violation USING MESSAGE = 'nobody signs what they asked for';
    END IF;
    RETURN NEW;
END $$;

CREATE FUNCTION guard_approval() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.terms, NEW.roles) <> (OLD.terms, OLD.roles) THEN
        RAISE check_violation USING MESSAGE = 'the terms of an approval never change';
    END IF;
    IF NEW.state <> OLD.state AND OLD.state <> 'pending' THEN
        RAISE check_violation USING MESSAGE = 'an approval is decided once';
    END IF;
    IF NEW.state = 'approved' AND NOT NEW.automatic AND cardinality(NEW.roles) <>
       (SELECT count(*) FROM signatures WHERE approval_id = NEW.id AND approved) THEN
        RAISE check_violation USING MESSAGE = 'it is approved only with all its signatures';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_approval BEFORE INSERT OR UPDATE ON approvals
    FOR EACH ROW EXECUTE FUNCTION guard_approval();

-- A refund has an approval, and is of a charge. Its amounts may have a third decimal.
ALTER TABLE refunds RENAME invoice_id TO charge_id;
ALTER TABLE refunds RENAME invoice_amount TO charge_amount;
ALTER TABLE refunds
    ADD FOREIGN KEY (id) REFERENCES approvals,
    DROP roles, DROP requester_names, DROP requester_accounts, DROP automatic, DROP expires_at,
    ALTER amount TYPE numeric, ALTER already_back TYPE numeric, ALTER recent_total TYPE numeric,
    ADD reason text;  -- why it is in this state. `note` is left for people's and gateways' words

CREATE OR REPLACE FUNCTION guard_refund_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.charge_id, NEW.amount, NEW.currency, NEW.payment_ref) IS DISTINCT FROM
       (OLD.charge_id, OLD.amount, OLD.currency, OLD.payment_ref) THEN
        RAISE check_violation USING MESSAGE = 'the terms of a refund never change';
    END IF;
    IF NEW.state <> OLD.state AND (OLD.state, NEW.state) NOT IN (
        ('pending', 'approved'), ('pending', 'rejected'), ('pending', 'expired'),
        ('pending', 'withdrawn'),
        ('approved', 'paying'), ('approved', 'held'), ('approved', 'paid'),
        ('held', 'approved'), ('held', 'cancelled'),
        ('paying', 'paid'), ('paying', 'failed'), ('paying', 'unknown'),
        ('unknown', 'paid'), ('unknown', 'failed'),
        ('failed', 'paying'), ('failed', 'paid'), ('failed', 'cancelled'),
        ('paid', 'failed')
    ) THEN
        RAISE check_violation
            USING MESSAGE = format('a refund cannot go from %s to %s', OLD.state, NEW.state);
    END IF;
    -- Its approval ends with it, and refuses to be approved without its signatures.
    IF OLD.state = 'pending' AND NEW.state <> 'pending' THEN
        UPDATE approvals SET state = NEW.state WHERE id = NEW.id;
    END IF;
    RETURN NEW;
END $$;

UPDATE refunds SET reason = note, note = NULL
WHERE state IN ('held', 'withdrawn') OR (state, note) = ('failed', 'failed_late');

-- An invoice, with what we have done about refunding it.
CREATE VIEW invoice_charges AS
    SELECT invoices.*, plan, plan AS title, coalesce(paid_at::date, issued_at) AS day,
           subscription_id || ' ' || period_start AS purchase, ours.*
    FROM invoices JOIN subscriptions ON subscriptions.id = subscription_id,
    LATERAL (
        SELECT -- With what had gone back before each of ours, which an export may since have lost.
               greatest(sum(refunds.amount) FILTER (WHERE state = 'paid'), 0,
                        max(already_back + refunds.amount) FILTER (WHERE state = 'paid'))
                   AS refunded_by_us,
               coalesce(sum(refunds.amount) FILTER (WHERE is_open), 0) AS being_refunded,
               coalesce(bool_or(state IN ('rejected', 'cancelled')), false) AS was_rejected
        FROM refunds WHERE charge_id = invoices.id
    ) ours;

-- Whatever can be refunded, of any kind.
CREATE VIEW charges AS
    SELECT id, customer_id, title, purchase, subscription_id, amount, currency, status, day,
           payment_ref, gateway, tax_invoice, refunded_amount, refunded_by_us, being_refunded,
           was_rejected
    FROM invoice_charges;

CREATE OR REPLACE FUNCTION guard_new_refund() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    charge record;
BEGIN
    PERFORM FROM invoices WHERE id = NEW.charge_id FOR NO KEY UPDATE;
    -- The imported figure may or may not include our own refunds yet, so the larger counts.
    SELECT customer_id, currency, amount - greatest(refunded_by_us, refunded_amount) AS unrefunded
        INTO charge FROM charges WHERE id = NEW.charge_id;
    IF NEW.state <> 'pending' THEN
        RAISE check_violation USING MESSAGE = 'a refund begins as pending';
    END IF;
    IF (NEW.customer_id, NEW.currency) <> (charge.customer_id, charge.currency) THEN
        RAISE check_violation USING MESSAGE = 'a refund has its charge''s customer and currency';
    END IF;
    IF NEW.amount > charge.unrefunded THEN
        RAISE check_violation USING MESSAGE = 'a charge never gives back more than was paid';
    END IF;
    IF NOT EXISTS (SELECT FROM approvals WHERE id = NEW.id AND state = 'pending'
                   AND terms = ARRAY[NEW.charge_id, NEW.amount::text, NEW.currency]) THEN
        RAISE check_violation USING MESSAGE = 'a refund has the terms that are to be approved';
    END IF;
    RETURN NEW;
END $$;

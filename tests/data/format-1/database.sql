SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA customer_data;
CREATE FUNCTION customer_data.run(query text, most_rows integer) RETURNS SETOF json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'customer_data', 'pg_temp'
    AS $$
DECLARE
    found_row record;
    answer    json;
BEGIN
    -- As after a restore that dropped the owners.
    IF current_user <> (session_user || '_reader')::name THEN
        RAISE invalid_authorization_specification USING MESSAGE = 'the reader role is not set up';
    END IF;
    FOR found_row IN EXECUTE query LOOP
        answer := to_json(found_row);
        IF octet_length(answer::text) > 2000 THEN
            RAISE program_limit_exceeded USING MESSAGE = 'a row is too large';
        END IF;
        RETURN NEXT answer;
        most_rows := most_rows - 1;
        EXIT WHEN most_rows <= 0;
    END LOOP;
END $$;
CREATE PROCEDURE customer_data.set_up_reader()
    LANGUAGE plpgsql
    AS $_$
DECLARE
    reader name := session_user || '_reader';
BEGIN
    IF (SELECT pg_get_userbyid(proowner) FROM pg_proc WHERE oid = 'customer_data.run'::regproc)
       = reader THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
        EXECUTE format('CREATE ROLE %1$I NOLOGIN; GRANT %1$I TO %2$I', reader, session_user);
    END IF;
    EXECUTE format(
        'GRANT USAGE, CREATE ON SCHEMA customer_data TO %1$I;'
        'ALTER FUNCTION customer_data.run OWNER TO %1$I;'
        'REVOKE CREATE ON SCHEMA customer_data FROM %1$I;'
        'GRANT SELECT ON customer_data.customers, customer_data.subscriptions,'
        ' customer_data.invoices TO %1$I', reader);
EXCEPTION WHEN insufficient_privilege OR unique_violation THEN
    RETURN;
END $_$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    queue text NOT NULL,
    task text NOT NULL,
    lane text NOT NULL,
    arguments jsonb DEFAULT '{}'::jsonb NOT NULL,
    trace text,
    attempts integer DEFAULT 0 NOT NULL,
    worker uuid,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000');
CREATE FUNCTION public.exchange_jobs(taker uuid, done bigint[], queues text[], rooms integer[], lease interval) RETURNS SETOF public.jobs
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
BEGIN
    DELETE FROM jobs WHERE id = ANY(done);
    FOR place IN 1..cardinality(queues) LOOP
        -- Leases end at scattered times, so that a job which kills its worker is next run apart
        -- from those that died with it.
        RETURN QUERY UPDATE jobs
        SET worker = taker, attempts = attempts + 1, due_at = now() + lease * (1 + random() / 4)
        WHERE id = ANY(ARRAY(
            SELECT id FROM jobs due
            WHERE queue = queues[place] AND due_at <= now() AND id = (
                SELECT id FROM jobs WHERE lane = due.lane ORDER BY worker IS NULL, id LIMIT 1)
            ORDER BY due_at LIMIT rooms[place] FOR UPDATE SKIP LOCKED
        )) RETURNING *;
    END LOOP;
END $$;
CREATE FUNCTION public.guard_new_refund() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    invoice invoices;
    ours    numeric;
BEGIN
    SELECT * INTO invoice FROM invoices WHERE id = NEW.invoice_id FOR NO KEY UPDATE;
    SELECT greatest(sum(amount), max(already_back + amount), 0) INTO ours FROM refunds
        WHERE invoice_id = NEW.invoice_id AND state = 'paid';
    IF NEW.state <> 'pending' THEN
        RAISE check_violation USING MESSAGE = 'a refund begins as pending';
    END IF;
    IF (NEW.customer_id, NEW.currency) <> (invoice.customer_id, invoice.currency) THEN
        RAISE check_violation USING MESSAGE = 'a refund has its invoice''s customer and currency';
    END IF;
    -- The imported figure may or may not include our own refunds yet, so the larger counts.
    IF NEW.amount + greatest(ours, invoice.refunded_amount) > invoice.amount THEN
        RAISE check_violation USING MESSAGE = 'an invoice never gives back more than was paid';
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION public.guard_refund_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF (NEW.invoice_id, NEW.amount, NEW.currency, NEW.payment_ref, NEW.roles) IS DISTINCT FROM
       (OLD.invoice_id, OLD.amount, OLD.currency, OLD.payment_ref, OLD.roles) THEN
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
        RAISE check_violation USING MESSAGE = format('a refund cannot go from %s to %s', OLD.state, NEW.state);
    END IF;
    IF (OLD.state, NEW.state) = ('pending', 'approved') AND NOT NEW.automatic
       AND cardinality(NEW.roles) <>
           (SELECT count(*) FROM signatures WHERE refund_id = NEW.id AND approved) THEN
        RAISE check_violation USING MESSAGE = 'a refund is approved only with all its signatures';
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION public.guard_signature() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    refund refunds;
BEGIN
    SELECT * INTO refund FROM refunds WHERE id = NEW.refund_id FOR NO KEY UPDATE;
    IF refund.state <> 'pending' OR NEW.step > cardinality(refund.roles) THEN
        RAISE check_violation USING MESSAGE = 'the refund is not waiting for this signature';
    END IF;
    IF NEW.name = ANY(refund.requester_names) OR NEW.account = ANY(refund.requester_accounts) THEN
        RAISE check_violation USING MESSAGE = 'nobody signs a refund that they asked for';
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION public.keep_erased() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN NULL;
END $$;
CREATE FUNCTION public.queue_for_sealing() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NEW.personal IS NOT NULL THEN
        NEW.salt := uuid_send(gen_random_uuid());
        NEW.personal_digest := sha256(NEW.salt || convert_to(NEW.personal, 'UTF8'));
    END IF;
    INSERT INTO audit_unsealed VALUES (NEW.id);
    RETURN NEW;
END $$;
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the audit log is append-only';
END $$;
CREATE UNLOGGED TABLE customer_data.scope (
    customer_id text NOT NULL
);
CREATE TABLE public.customers (
    id text NOT NULL,
    name text NOT NULL,
    email text NOT NULL,
    company text DEFAULT ''::text NOT NULL,
    is_vip boolean DEFAULT false NOT NULL,
    is_erased boolean DEFAULT false NOT NULL
);
CREATE VIEW customer_data.customers WITH (security_barrier='true') AS
 SELECT customers.id,
    customers.name,
    customers.company,
    customers.is_vip
   FROM public.customers
  WHERE (customers.id = ( SELECT scope.customer_id
           FROM customer_data.scope));
CREATE TABLE public.invoices (
    id text NOT NULL,
    customer_id text NOT NULL,
    subscription_id text NOT NULL,
    amount numeric(14,2) NOT NULL,
    currency text NOT NULL,
    status text NOT NULL,
    issued_at date NOT NULL,
    paid_at timestamp without time zone,
    period_start date NOT NULL,
    period_end date NOT NULL,
    is_first_purchase boolean NOT NULL,
    payment_ref text,
    refunded_amount numeric(14,2) DEFAULT 0 NOT NULL,
    failure_reason text,
    gateway text,
    tax_invoice text,
    CONSTRAINT invoices_amount_check CHECK ((amount >= (0)::numeric)),
    CONSTRAINT invoices_check CHECK ((period_end > period_start)),
    CONSTRAINT invoices_check1 CHECK (((status <> 'paid'::text) OR (paid_at IS NOT NULL))),
    CONSTRAINT invoices_status_check CHECK ((status = ANY (ARRAY['open'::text, 'paid'::text, 'failed'::text, 'void'::text, 'partially_refunded'::text, 'refunded'::text])))
);
CREATE VIEW customer_data.invoices WITH (security_barrier='true') AS
 SELECT invoices.id,
    invoices.customer_id,
    invoices.subscription_id,
    invoices.amount,
    invoices.currency,
    invoices.status,
    invoices.issued_at,
    invoices.paid_at,
    invoices.period_start,
    invoices.period_end,
    invoices.is_first_purchase
   FROM public.invoices
  WHERE (invoices.customer_id = ( SELECT scope.customer_id
           FROM customer_data.scope));
CREATE TABLE public.subscriptions (
    id text NOT NULL,
    customer_id text NOT NULL,
    plan text NOT NULL,
    billing_cycle text NOT NULL,
    status text NOT NULL,
    seats integer DEFAULT 1 NOT NULL,
    started_at date NOT NULL,
    current_period_end date NOT NULL,
    auto_renew boolean NOT NULL
);
CREATE VIEW customer_data.subscriptions WITH (security_barrier='true') AS
 SELECT subscriptions.id,
    subscriptions.customer_id,
    subscriptions.plan,
    subscriptions.billing_cycle,
    subscriptions.status,
    subscriptions.seats,
    subscriptions.started_at,
    subscriptions.current_period_end,
    subscriptions.auto_renew
   FROM public.subscriptions
  WHERE (subscriptions.customer_id = ( SELECT scope.customer_id
           FROM customer_data.scope));
CREATE TABLE public.audit_log (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    ticket_id bigint,
    refund_id text,
    detail jsonb NOT NULL,
    personal text,
    salt bytea,
    personal_digest bytea
);
ALTER TABLE public.audit_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.audit_seals (
    "position" bigint NOT NULL,
    audit_id bigint,
    hash bytea NOT NULL
);
CREATE TABLE public.audit_unsealed (
    audit_id bigint NOT NULL
);
CREATE TABLE public.billing_events (
    id text NOT NULL,
    about text NOT NULL,
    happened_at timestamp with time zone,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.chat_messages (
    platform text NOT NULL,
    message_id text NOT NULL,
    ticket_id bigint NOT NULL
);
CREATE TABLE public.checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea
);
CREATE TABLE public.checkpoint_migrations (
    v integer NOT NULL
);
CREATE TABLE public.checkpoint_writes (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    task_id text NOT NULL,
    idx integer NOT NULL,
    channel text NOT NULL,
    type text,
    blob bytea NOT NULL,
    task_path text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL
);
CREATE TABLE public.credentials (
    id text NOT NULL,
    digest bytea NOT NULL,
    kind text NOT NULL,
    person text NOT NULL,
    accounts text[] NOT NULL,
    label text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT credentials_kind_check CHECK ((kind = ANY (ARRAY['token'::text, 'link'::text, 'session'::text])))
);
CREATE TABLE public.help_centre (
    revision uuid NOT NULL
);
CREATE TABLE public.helpdesks (
    name text NOT NULL,
    connected_at timestamp with time zone DEFAULT (now() - '00:05:00'::interval) NOT NULL,
    polled_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    ticket_id bigint NOT NULL,
    delivery_key text NOT NULL,
    body text NOT NULL,
    email text,
    verified boolean NOT NULL,
    staff_name text,
    staff_account text,
    reissues text,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.messages ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.model_calls (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    ticket_id bigint NOT NULL,
    purpose text NOT NULL,
    model text NOT NULL,
    input_tokens integer NOT NULL,
    cached_tokens integer NOT NULL,
    output_tokens integer NOT NULL,
    cost numeric NOT NULL
);
ALTER TABLE public.model_calls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.model_calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.model_tokens (
    quarter timestamp with time zone NOT NULL,
    tokens bigint NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    key uuid DEFAULT gen_random_uuid() NOT NULL,
    cause text NOT NULL,
    ticket_id bigint,
    payload jsonb NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    sent_at timestamp with time zone,
    CONSTRAINT outbox_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'sent'::text, 'failed'::text])))
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE UNLOGGED TABLE public.pace (
    destination text NOT NULL,
    slots timestamp with time zone[] NOT NULL
);
CREATE TABLE public.passages (
    id text NOT NULL,
    "position" integer NOT NULL,
    article text NOT NULL,
    title text NOT NULL,
    heading text NOT NULL,
    text text NOT NULL,
    language text NOT NULL,
    asked_as text NOT NULL,
    vector bytea,
    vector_by text
);
CREATE TABLE public.payout_switch (
    stopped boolean NOT NULL,
    restored_at timestamp with time zone
);
CREATE TABLE public.policies (
    version text NOT NULL,
    content jsonb NOT NULL
);
CREATE TABLE public.posted_cards (
    subject_id text NOT NULL,
    platform text NOT NULL,
    message_id text NOT NULL,
    digest text NOT NULL,
    key_id text NOT NULL,
    is_plain boolean NOT NULL,
    posted_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.posts_seen (
    helpdesk text NOT NULL,
    post_id text NOT NULL
);
CREATE TABLE public.posts_written (
    key uuid NOT NULL,
    ticket_id bigint NOT NULL,
    opening text,
    post_id text
);
CREATE TABLE public.prompts (
    id text NOT NULL,
    key uuid NOT NULL,
    ticket_id bigint,
    content jsonb NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    closed_by text,
    closed_at timestamp with time zone,
    reminded_at timestamp with time zone,
    sent_text text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.reconciliations (
    day date NOT NULL,
    differences integer NOT NULL
);
CREATE TABLE public.refund_followers (
    refund_id text NOT NULL,
    ticket_id bigint NOT NULL
);
CREATE TABLE public.refunds (
    id text NOT NULL,
    ticket_id bigint NOT NULL,
    message_id bigint NOT NULL,
    customer_id text NOT NULL,
    invoice_id text NOT NULL,
    amount numeric(14,2) NOT NULL,
    currency text NOT NULL,
    invoice_amount numeric(14,2) NOT NULL,
    payment_ref text,
    already_back numeric(14,2) DEFAULT 0 NOT NULL,
    recent_total numeric(14,2) DEFAULT 0 NOT NULL,
    twin_id text,
    policy_version text,
    ends_subscription boolean DEFAULT false NOT NULL,
    rule text NOT NULL,
    grounds text NOT NULL,
    arithmetic text NOT NULL,
    customer_words text NOT NULL,
    warnings text[] NOT NULL,
    language text NOT NULL,
    requester_names text[] DEFAULT '{}'::text[] NOT NULL,
    requester_accounts text[] DEFAULT '{}'::text[] NOT NULL,
    roles text[] NOT NULL,
    automatic boolean DEFAULT false NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    note text,
    changed_by text,
    payout_method text,
    paid_through text,
    payout_key text,
    earlier_keys text[] DEFAULT '{}'::text[] NOT NULL,
    released_at timestamp with time zone,
    trace text,
    expires_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    is_open boolean GENERATED ALWAYS AS ((state <> ALL (ARRAY['paid'::text, 'rejected'::text, 'expired'::text, 'withdrawn'::text, 'cancelled'::text]))) STORED NOT NULL,
    CONSTRAINT refunds_amount_check CHECK ((amount > (0)::numeric)),
    CONSTRAINT refunds_roles_check CHECK ((cardinality(roles) > 0))
);
CREATE TABLE public.reminders (
    refund_id text NOT NULL,
    step integer NOT NULL,
    sent_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.run_steps (
    run_id text NOT NULL,
    number integer NOT NULL,
    kind text NOT NULL,
    detail text NOT NULL,
    ms integer NOT NULL
);
CREATE TABLE public.runs (
    id text NOT NULL,
    person text NOT NULL,
    idempotency_key text NOT NULL,
    request jsonb NOT NULL,
    ticket_id bigint,
    result jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.schema_migrations (
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.signatures (
    refund_id text NOT NULL,
    step integer NOT NULL,
    approved boolean NOT NULL,
    name text NOT NULL,
    account text NOT NULL,
    signed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT signatures_step_check CHECK ((step > 0))
);
CREATE TABLE public.signed_bodies (
    signature bytea NOT NULL,
    body bytea NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.tickets (
    id bigint NOT NULL,
    source text NOT NULL,
    external_id text NOT NULL,
    subject text DEFAULT ''::text NOT NULL,
    email text,
    verified boolean DEFAULT true NOT NULL,
    customer_id text,
    thread jsonb,
    erased_at timestamp with time zone,
    taken_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.tickets ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tickets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.turns (
    message_id bigint NOT NULL,
    customer_id text,
    category text NOT NULL,
    outcome text NOT NULL,
    language text NOT NULL,
    reply text NOT NULL,
    refund_id text,
    offered text[] NOT NULL,
    asked_on date NOT NULL,
    summary text NOT NULL,
    steps jsonb NOT NULL,
    citations text[] NOT NULL,
    handover text,
    unanswered boolean NOT NULL,
    model_calls integer NOT NULL,
    cost numeric NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.workers (
    id uuid NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-27 00:07:49.885671+00', 'token.issued', 'supportpilot', NULL, NULL, '{"id": "token_372916be34b1", "person": "Amy"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-27 00:07:49.960654+00', 'refund.pending', 'supportpilot', 1, 'RFBS19DZDDE8', '{"rule": "duplicate_charge", "amount": "39.00", "currency": "CNY", "invoice_id": "INV-202609-0009"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-27 00:07:49.960654+00', 'ticket.proposed', 'supportpilot', 1, NULL, '{"message_id": 1}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-27 00:07:50.066591+00', 'refund.pending', 'supportpilot', 2, 'RFN7RHP8KPZ7', '{"rule": "duplicate_charge", "amount": "2392.00", "currency": "CNY", "invoice_id": "INV-202610-0019"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-27 00:07:50.066591+00', 'ticket.proposed', 'supportpilot', 2, NULL, '{"message_id": 2}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-27 00:07:50.105326+00', 'refund.signed', 'Amy', 2, 'RFN7RHP8KPZ7', '{"step": 1, "account": "feishu:ou_amy", "approved": true}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-27 00:07:50.21544+00', 'refund.pending', 'supportpilot', 3, 'RFT7AMZEZ9JP', '{"rule": "annual_renewal_7_days", "amount": "374.00", "currency": "CNY", "invoice_id": "INV-202610-0015"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-27 00:07:50.21544+00', 'ticket.proposed', 'supportpilot', 3, NULL, '{"message_id": 3}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-27 00:07:50.248042+00', 'refund.signed', 'Amy', 3, 'RFT7AMZEZ9JP', '{"step": 1, "account": "feishu:ou_amy", "approved": true}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-27 00:07:50.248042+00', 'refund.approved', 'Amy', 3, 'RFT7AMZEZ9JP', '{"was": "pending", "account": "feishu:ou_amy"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-27 00:07:50.287693+00', 'refund.paying', 'supportpilot', 3, 'RFT7AMZEZ9JP', '{"was": "approved", "payout_key": "RFT7AMZEZ9JP"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-27 00:07:50.298865+00', 'refund.paid', 'supportpilot', 3, 'RFT7AMZEZ9JP', '{"was": "paying", "payout_key": "RFT7AMZEZ9JP"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (13, '2026-12-27 00:07:50.383046+00', 'refund.pending', 'supportpilot', 4, 'RF722GT8TQC6', '{"rule": "annual_first_14_days", "amount": "950.00", "currency": "CNY", "invoice_id": "INV-202610-0004"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (14, '2026-12-27 00:07:50.383046+00', 'ticket.proposed', 'supportpilot', 4, NULL, '{"message_id": 4}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (15, '2026-12-27 00:07:50.424051+00', 'refund.signed', 'Amy', 4, 'RF722GT8TQC6', '{"step": 1, "account": "feishu:ou_amy", "approved": false}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (16, '2026-12-27 00:07:50.424051+00', 'refund.rejected', 'Amy', 4, 'RF722GT8TQC6', '{"was": "pending", "account": "feishu:ou_amy"}', '合同另有约定', '\x1251240c7e7a40f0bac1e50b1c0746a1', '\x7c1b72d9fb7e0c7062b4b64d4df5c85d462f0a0d0028bc4e9bce2aee4e92feab');
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (17, '2026-12-27 00:07:50.537356+00', 'ticket.asked', 'supportpilot', 5, NULL, '{"message_id": 5}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (18, '2026-12-27 00:07:50.603439+00', 'ticket.escalated', 'supportpilot', 6, NULL, '{"message_id": 6}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (19, '2026-12-27 00:07:50.64653+00', 'payouts.stopped', 'command line', NULL, NULL, '{}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (20, '2026-12-27 00:07:50.675784+00', 'refund.pending', 'supportpilot', 7, 'RFDNQW5BJC8C', '{"rule": "annual_prorated", "amount": "308.55", "currency": "CNY", "invoice_id": "INV-202609-0022"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (21, '2026-12-27 00:07:50.675784+00', 'ticket.proposed', 'supportpilot', 7, NULL, '{"message_id": 7}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (22, '2026-12-27 00:07:50.725482+00', 'refund.signed', 'Amy', 7, 'RFDNQW5BJC8C', '{"step": 1, "account": "feishu:ou_amy", "approved": true}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (23, '2026-12-27 00:07:50.725482+00', 'refund.approved', 'Amy', 7, 'RFDNQW5BJC8C', '{"was": "pending", "account": "feishu:ou_amy"}', NULL, NULL, NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (24, '2026-12-27 00:07:50.725482+00', 'refund.held', 'supportpilot', 7, 'RFDNQW5BJC8C', '{"was": "approved"}', 'stopped', '\xad5fe18e1e784405a41b38936bdcf458', '\x35ab61fb0f0eef7b46532d49b523f1f2f3312c18d555ce0a4fb28bd462bc8c0d');
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES (25, '2026-12-27 00:07:50.820271+00', 'ticket.answered', 'supportpilot', 8, NULL, '{"message_id": 8}', NULL, NULL, NULL);
INSERT INTO public.audit_seals VALUES (0, NULL, '\xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855');
INSERT INTO public.audit_seals VALUES (1, 1, '\xf8e076d1686043354900af26acc190abac93d851f332a185c2be7d4f1acc307a');
INSERT INTO public.audit_seals VALUES (2, 2, '\x73632bf370efc83d6d105c2d6dcf9df7f75f4cf9598b8181b36a1cb4c9c94126');
INSERT INTO public.audit_seals VALUES (3, 3, '\x84486e669c50403f175d70e09659a608a01145318fca3f40efa44a7ebab09868');
INSERT INTO public.audit_seals VALUES (4, 4, '\xfe49104b6faa7365217a40914bdb862ff46719aa7434ffc3c58df9e3b299f6ec');
INSERT INTO public.audit_seals VALUES (5, 5, '\x142316cfe7bc30d2682186d7d4667b78feacf7efcb3180771e4060f66f5b4f24');
INSERT INTO public.audit_seals VALUES (6, 6, '\x467d0d2354f1bc38b4d4efa2d3b044badd9edfc9cc6decf8498f0dc8f8e0ae2a');
INSERT INTO public.audit_seals VALUES (7, 7, '\x4d19d953e2eaa6bdd4b5a1012e578af196f1917bf1e98c1cb9d27244fce72263');
INSERT INTO public.audit_seals VALUES (8, 8, '\xb07498e18a1b6b22a58a651d67e43f8c67513a0416d812d76031551076fb40f9');
INSERT INTO public.audit_seals VALUES (9, 9, '\xd7302e23910166e7f92a138332466450c1c82813bfaa8e1aa5917c5068e11090');
INSERT INTO public.audit_seals VALUES (10, 10, '\xcaaa41381624c28f0b1555eff85f4921b57165337cc6421f2f8f7ca0bc4410ff');
INSERT INTO public.audit_seals VALUES (11, 11, '\x4abe6f66f9f6ee9f6efbcfac595c3518f688c30709b047d06378fc45b29cbd2d');
INSERT INTO public.audit_seals VALUES (12, 12, '\x2c0ebf1dcf81ea5afd06b6b57d62e47f6aa447ad3d03920478dde2271c1ac496');
INSERT INTO public.audit_seals VALUES (13, 13, '\x9f80cba730ff3c97b250d131e23ff8abdc84fa9fea67ba3a59db63e8371534ba');
INSERT INTO public.audit_seals VALUES (14, 14, '\xe4446e7020dafee3056bf67e2547824bfa074f40a35b318cec152a835266bd03');
INSERT INTO public.audit_seals VALUES (15, 15, '\xa3c60cdaf0c01257ad437c686aa4652e3f94e6d24a0abc89d44e6e989feeabe1');
INSERT INTO public.audit_seals VALUES (16, 16, '\x8b51f19beb9168b8c7bd7f3430b303fab8000807be78ce1f8cf4bb4ec6ec4e3d');
INSERT INTO public.audit_seals VALUES (17, 17, '\xca7f11f076ed500ff9a7d70aae56552c21b80bdbc8550c00103ce69a41afff59');
INSERT INTO public.audit_seals VALUES (18, 18, '\x912cdaf2cf699f7ed705b2dfc067959292db93e40381d7540bbc196f26d92e3c');
INSERT INTO public.audit_seals VALUES (19, 19, '\x17b793fcaa3c458552422ad8061fbe3da24d4edf434098502b652e9fa72673a0');
INSERT INTO public.audit_seals VALUES (20, 20, '\x416f78ef68202c57fd5c10628cb9c8d9059e6c4c2b8b6b9a443833084a7b4e16');
INSERT INTO public.audit_seals VALUES (21, 21, '\xc010afa018fb6cf54b300d9da80f85e1aa0b728ad098ff3483daba710352cd84');
INSERT INTO public.audit_seals VALUES (22, 22, '\x6b022b3720badaa637d5a5066f9a74b73f0c9279207ec0af9a277bc7a6b3e895');
INSERT INTO public.audit_seals VALUES (23, 23, '\x680863bbe77ad7e674079973a435980e7508bf08808ed6f388380877ed9ecdf0');
INSERT INTO public.audit_seals VALUES (24, 24, '\x330799ac5bb1c31b720d9d47f12b1d82b20b4743f2d9ddca6fdc784d7bec3e61');
INSERT INTO public.audit_seals VALUES (25, 25, '\x98e61d5a62ce8741b0a377a33e835f3e6ce45571f79c82984cfe57e9f1fe4595');
INSERT INTO public.chat_messages VALUES ('feishu', 'om_f3158402c1164c295a6fc0771b7c6b3c', 1);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_ce7512d94221f5bb14d16c94bbce3461', 1);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_79afa19566bdaa438114bfe3d72415b1', 2);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_35e3d5021466d89ccb4885521e155a02', 2);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_838a026720ba8f76ecbcbeb759bd897b', 3);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_9a8d31cc46c0fd916db522c7cbeb7366', 3);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_693f8b8f13ee9252d4fe930f203dfb47', 3);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_57a024b5e05506e1b3329b9603ad0b76', 4);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_a6f040b1bb4e9a6fae1f9614aefa86bd', 4);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_85c8d761844960c4eda6148b0b2d430a', 4);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_25d6964729a41df4f7a430b98019ab12', 6);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_ec53f4d73b4b8e6062ef60e09e8cda9e', 7);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_d9785b67b4b624b3a419b0547bda0b05', 7);
INSERT INTO public.chat_messages VALUES ('feishu', 'om_27b32c93f72f0bffcf9673c1fb7423c4', 8);
INSERT INTO public.checkpoint_migrations VALUES (0);
INSERT INTO public.checkpoint_migrations VALUES (1);
INSERT INTO public.checkpoint_migrations VALUES (2);
INSERT INTO public.checkpoint_migrations VALUES (3);
INSERT INTO public.checkpoint_migrations VALUES (4);
INSERT INTO public.checkpoint_migrations VALUES (5);
INSERT INTO public.checkpoint_migrations VALUES (6);
INSERT INTO public.checkpoint_migrations VALUES (7);
INSERT INTO public.checkpoint_migrations VALUES (8);
INSERT INTO public.checkpoint_migrations VALUES (9);
INSERT INTO public.checkpoint_writes VALUES ('message:1', '', '238a795a-91c6-65f4-8004-246094fe3cb0', '23c82ebb-7538-8cb5-2b94-ac959cf6df94', -3, '__interrupt__', 'msgpack', '\x91c7700293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756581a9726566756e645f6964ac524642533139445a44444538a26964d9203365366431396161353530666533626534643838623636363630613535353836af726573706f6e73655f736368656d61c0', '~__pregel_pull, wait');
INSERT INTO public.checkpoint_writes VALUES ('message:2', '', '238a795a-92bf-6798-8004-fe4a671b6da7', 'bebcf5c5-276a-cce2-5506-d2b6ca3f89b3', -3, '__interrupt__', 'msgpack', '\x91c7700293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756581a9726566756e645f6964ac52464e37524850384b505a37a26964d9206239626661666136393738636131616534326131623631656239326334306237af726573706f6e73655f736368656d61c0', '~__pregel_pull, wait');
INSERT INTO public.checkpoint_writes VALUES ('message:7', '', '238a795a-988b-60fd-8004-7d76aa483801', '38bb20eb-23f8-b23f-5697-b56231ebdead', -3, '__interrupt__', 'msgpack', '\x91c7700293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756581a9726566756e645f6964ac5246444e515735424a433843a26964d9203732343136386438663835313530346631646162346665363864623664386239af726573706f6e73655f736368656d61c0', '~__pregel_pull, wait');
INSERT INTO public.checkpoint_writes VALUES ('message:7', '', '238a795a-993d-6f3e-8006-5f2a39441481', '0f852230-0d81-aaff-7c21-cf782839d8f3', -3, '__interrupt__', 'msgpack', '\x91c7700293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c756581a9726566756e645f6964ac5246444e515735424a433843a26964d9203937626666373839633637663636643030613065376532323335356266376263af726573706f6e73655f736368656d61c0', '~__pregel_pull, wait');
INSERT INTO public.checkpoints VALUES ('message:1', '', '238a795a-91c6-65f4-8004-246094fe3cb0', NULL, NULL, '{"v": 4, "id": "238a795a-91c6-65f4-8004-246094fe3cb0", "ts": "2090-01-01T00:00:00.083633+00:00", "versions_seen": {"work": {"branch:to:work": "00000000000000000000000000000004.0.7987180312647435"}, "commit": {"branch:to:commit": "00000000000000000000000000000005.0.8117000388069375"}, "recall": {"branch:to:recall": "00000000000000000000000000000002.0.09322771952944509"}, "triage": {"branch:to:triage": "00000000000000000000000000000003.0.03245091442495196"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.5976051502733009"}}, "channel_values": {"refund_id": "RFBS19DZDDE8", "branch:to:wait": null}, "channel_versions": {"run": "00000000000000000000000000000003.0.03245091442495196", "answer": "00000000000000000000000000000005.0.8117000388069375", "ticket": "00000000000000000000000000000002.0.09322771952944509", "intents": "00000000000000000000000000000004.0.7987180312647435", "message": "00000000000000000000000000000002.0.09322771952944509", "__start__": "00000000000000000000000000000002.0.09322771952944509", "refund_id": "00000000000000000000000000000006.0.11738905999559546", "branch:to:wait": "00000000000000000000000000000006.0.11738905999559546", "branch:to:work": "00000000000000000000000000000005.0.8117000388069375", "branch:to:commit": "00000000000000000000000000000006.0.11738905999559546", "branch:to:recall": "00000000000000000000000000000003.0.03245091442495196", "branch:to:triage": "00000000000000000000000000000004.0.7987180312647435"}, "updated_channels": ["branch:to:wait", "refund_id"]}', '{"step": 4, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('message:2', '', '238a795a-92bf-6798-8004-fe4a671b6da7', NULL, NULL, '{"v": 4, "id": "238a795a-92bf-6798-8004-fe4a671b6da7", "ts": "2090-01-01T00:00:00.185521+00:00", "versions_seen": {"work": {"branch:to:work": "00000000000000000000000000000004.0.2741903542319183"}, "commit": {"branch:to:commit": "00000000000000000000000000000005.0.5019086741996419"}, "recall": {"branch:to:recall": "00000000000000000000000000000002.0.4334934962359275"}, "triage": {"branch:to:triage": "00000000000000000000000000000003.0.5494314660106899"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.6301404881169367"}}, "channel_values": {"refund_id": "RFN7RHP8KPZ7", "branch:to:wait": null}, "channel_versions": {"run": "00000000000000000000000000000003.0.5494314660106899", "answer": "00000000000000000000000000000005.0.5019086741996419", "ticket": "00000000000000000000000000000002.0.4334934962359275", "intents": "00000000000000000000000000000004.0.2741903542319183", "message": "00000000000000000000000000000002.0.4334934962359275", "__start__": "00000000000000000000000000000002.0.4334934962359275", "refund_id": "00000000000000000000000000000006.0.7875555527361215", "branch:to:wait": "00000000000000000000000000000006.0.7875555527361215", "branch:to:work": "00000000000000000000000000000005.0.5019086741996419", "branch:to:commit": "00000000000000000000000000000006.0.7875555527361215", "branch:to:recall": "00000000000000000000000000000003.0.5494314660106899", "branch:to:triage": "00000000000000000000000000000004.0.2741903542319183"}, "updated_channels": ["branch:to:wait", "refund_id"]}', '{"step": 4, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('message:7', '', '238a795a-988b-60fd-8004-7d76aa483801', NULL, NULL, '{"v": 4, "id": "238a795a-988b-60fd-8004-7d76aa483801", "ts": "2090-01-01T00:00:00.792991+00:00", "versions_seen": {"work": {"branch:to:work": "00000000000000000000000000000004.0.42754380444179074"}, "commit": {"branch:to:commit": "00000000000000000000000000000005.0.7057242931396118"}, "recall": {"branch:to:recall": "00000000000000000000000000000002.0.9052502851070001"}, "triage": {"branch:to:triage": "00000000000000000000000000000003.0.43774114920394347"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.4647662582653468"}}, "channel_values": {"refund_id": "RFDNQW5BJC8C", "branch:to:wait": null}, "channel_versions": {"run": "00000000000000000000000000000003.0.43774114920394347", "answer": "00000000000000000000000000000005.0.7057242931396118", "ticket": "00000000000000000000000000000002.0.9052502851070001", "intents": "00000000000000000000000000000004.0.42754380444179074", "message": "00000000000000000000000000000002.0.9052502851070001", "__start__": "00000000000000000000000000000002.0.9052502851070001", "refund_id": "00000000000000000000000000000006.0.43532519105432343", "branch:to:wait": "00000000000000000000000000000006.0.43532519105432343", "branch:to:work": "00000000000000000000000000000005.0.7057242931396118", "branch:to:commit": "00000000000000000000000000000006.0.43532519105432343", "branch:to:recall": "00000000000000000000000000000003.0.43774114920394347", "branch:to:triage": "00000000000000000000000000000004.0.42754380444179074"}, "updated_channels": ["branch:to:wait", "refund_id"]}', '{"step": 4, "source": "loop", "parents": {}}');
INSERT INTO public.checkpoints VALUES ('message:7', '', '238a795a-993d-6f3e-8006-5f2a39441481', '238a795a-988b-60fd-8004-7d76aa483801', NULL, '{"v": 4, "id": "238a795a-993d-6f3e-8006-5f2a39441481", "ts": "2090-01-01T00:00:00.866258+00:00", "versions_seen": {"wait": {"branch:to:wait": "00000000000000000000000000000006.0.43532519105432343"}, "work": {"branch:to:work": "00000000000000000000000000000004.0.42754380444179074"}, "commit": {"branch:to:commit": "00000000000000000000000000000005.0.7057242931396118"}, "recall": {"branch:to:recall": "00000000000000000000000000000002.0.9052502851070001"}, "report": {"branch:to:report": "00000000000000000000000000000007.0.009222912192862642"}, "triage": {"branch:to:triage": "00000000000000000000000000000003.0.43774114920394347"}, "__input__": {}, "__start__": {"__start__": "00000000000000000000000000000001.0.4647662582653468"}, "__interrupt__": {"run": "00000000000000000000000000000003.0.43774114920394347", "answer": "00000000000000000000000000000005.0.7057242931396118", "ticket": "00000000000000000000000000000002.0.9052502851070001", "intents": "00000000000000000000000000000004.0.42754380444179074", "message": "00000000000000000000000000000002.0.9052502851070001", "__start__": "00000000000000000000000000000002.0.9052502851070001", "refund_id": "00000000000000000000000000000006.0.43532519105432343", "branch:to:wait": "00000000000000000000000000000006.0.43532519105432343", "branch:to:work": "00000000000000000000000000000005.0.7057242931396118", "branch:to:commit": "00000000000000000000000000000006.0.43532519105432343", "branch:to:recall": "00000000000000000000000000000003.0.43774114920394347", "branch:to:triage": "00000000000000000000000000000004.0.42754380444179074"}}, "channel_values": {"refund_id": "RFDNQW5BJC8C", "branch:to:wait": null}, "channel_versions": {"run": "00000000000000000000000000000003.0.43774114920394347", "answer": "00000000000000000000000000000005.0.7057242931396118", "ticket": "00000000000000000000000000000002.0.9052502851070001", "intents": "00000000000000000000000000000004.0.42754380444179074", "message": "00000000000000000000000000000002.0.9052502851070001", "__start__": "00000000000000000000000000000002.0.9052502851070001", "refund_id": "00000000000000000000000000000006.0.43532519105432343", "branch:to:wait": "00000000000000000000000000000008.0.1019542679217541", "branch:to:work": "00000000000000000000000000000005.0.7057242931396118", "branch:to:commit": "00000000000000000000000000000006.0.43532519105432343", "branch:to:recall": "00000000000000000000000000000003.0.43774114920394347", "branch:to:report": "00000000000000000000000000000008.0.1019542679217541", "branch:to:triage": "00000000000000000000000000000004.0.42754380444179074"}, "updated_channels": ["branch:to:wait"]}', '{"step": 6, "source": "loop", "parents": {}}');
INSERT INTO public.credentials VALUES ('token_372916be34b1', '\xe50612ca538560ae7281870f232bb2fb686f0bf388dea731215eba60a2e8741d', 'token', 'Amy', '{feishu:ou_amy,dingtalk:amy}', '', '2026-12-27 00:07:49.885671+00', NULL);
INSERT INTO public.customers VALUES ('C0001', '张伟', 'zhangwei@example.com', '青禾餐饮', false, false);
INSERT INTO public.customers VALUES ('C0002', '李娜', 'lina@example.com', '娜美设计工作室', false, false);
INSERT INTO public.customers VALUES ('C0003', '王芳', 'wangfang@example.com', '芳华贸易', false, false);
INSERT INTO public.customers VALUES ('C0004', '刘洋', 'liuyang@example.com', '远洋图文', false, false);
INSERT INTO public.customers VALUES ('C0005', '陈静', 'chenjing@example.com', '静安花店', false, false);
INSERT INTO public.customers VALUES ('C0006', '杨帆', 'yangfan@example.com', '帆影传媒', false, false);
INSERT INTO public.customers VALUES ('C0007', '赵敏', 'zhaomin@example.com', '敏行咨询', false, false);
INSERT INTO public.customers VALUES ('C0008', '黄强', 'huangqiang@example.com', '强盛制造集团', true, false);
INSERT INTO public.customers VALUES ('C0009', '周婷', 'zhouting@example.com', '婷越科技', true, false);
INSERT INTO public.customers VALUES ('C0010', '吴磊', 'wulei@example.com', '磊石建材', false, false);
INSERT INTO public.customers VALUES ('C0011', '徐丽', 'xuli@example.com', '丽人美业', false, false);
INSERT INTO public.customers VALUES ('C0012', '孙浩', 'sunhao@example.com', '浩然汽修', false, false);
INSERT INTO public.customers VALUES ('C0013', 'Emma Clarke', 'emma.clarke@example.com', 'Clarke Studio', false, false);
INSERT INTO public.customers VALUES ('C0014', '马超', 'machao@example.com', '超越物流', true, false);
INSERT INTO public.customers VALUES ('C0015', '朱琳', 'zhulin@example.com', '琳琅珠宝', false, false);
INSERT INTO public.help_centre VALUES ('72a341d8-c9ac-4179-985f-630bf0de3f62');
INSERT INTO public.invoices VALUES ('INV-202608-0001', 'C0001', 'S0001', 39.00, 'CNY', 'paid', '2026-08-03', '2026-08-03 00:00:00', '2026-08-03', '2026-09-03', true, 'pay_0001', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0002', 'C0001', 'S0001', 39.00, 'CNY', 'paid', '2026-09-03', '2026-09-03 00:00:00', '2026-09-03', '2026-10-03', false, 'pay_0002', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0003', 'C0001', 'S0001', 39.00, 'CNY', 'paid', '2026-10-03', '2026-10-03 00:00:00', '2026-10-03', '2026-11-03', false, 'pay_0003', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0004', 'C0002', 'S0002', 950.00, 'CNY', 'paid', '2026-10-05', '2026-10-05 00:00:00', '2026-10-05', '2027-10-05', true, 'pay_0004', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202605-0005', 'C0003', 'S0003', 950.00, 'CNY', 'paid', '2026-05-20', '2026-05-20 00:00:00', '2026-05-20', '2027-05-20', true, 'pay_0005', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202607-0006', 'C0004', 'S0004', 39.00, 'CNY', 'paid', '2026-07-12', '2026-07-12 00:00:00', '2026-07-12', '2026-08-12', true, 'pay_0006', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202608-0007', 'C0004', 'S0004', 39.00, 'CNY', 'paid', '2026-08-12', '2026-08-12 00:00:00', '2026-08-12', '2026-09-12', false, 'pay_0007', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0008', 'C0004', 'S0004', 39.00, 'CNY', 'paid', '2026-09-12', '2026-09-12 00:00:00', '2026-09-12', '2026-10-12', false, 'pay_0008', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0009', 'C0004', 'S0004', 39.00, 'CNY', 'paid', '2026-09-12', '2026-09-12 00:00:00', '2026-09-12', '2026-10-12', false, 'pay_0009', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0010', 'C0005', 'S0005', 99.00, 'CNY', 'paid', '2026-09-02', '2026-09-02 00:00:00', '2026-09-02', '2026-10-02', true, 'pay_0010', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0011', 'C0005', 'S0005', 99.00, 'CNY', 'paid', '2026-10-02', '2026-10-02 00:00:00', '2026-10-02', '2026-11-02', false, 'pay_0011', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0012', 'C0006', 'S0006', 99.00, 'CNY', 'paid', '2026-09-06', '2026-09-06 00:00:00', '2026-09-06', '2026-10-06', true, 'pay_0012', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0013', 'C0006', 'S0006', 99.00, 'CNY', 'failed', '2026-10-06', NULL, '2026-10-06', '2026-11-06', false, NULL, 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202510-0014', 'C0007', 'S0007', 374.00, 'CNY', 'paid', '2025-10-07', '2025-10-07 00:00:00', '2025-10-07', '2026-10-07', true, 'pay_0014', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0015', 'C0007', 'S0007', 374.00, 'CNY', 'paid', '2026-10-07', '2026-10-07 00:00:00', '2026-10-07', '2027-10-07', false, 'pay_0015', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202603-0016', 'C0008', 'S0008', 86400.00, 'CNY', 'paid', '2026-03-01', '2026-03-01 00:00:00', '2026-03-01', '2027-03-01', true, 'pay_0016', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0017', 'C0009', 'S0009', 2392.00, 'CNY', 'paid', '2026-09-08', '2026-09-08 00:00:00', '2026-09-08', '2026-10-08', true, 'pay_0017', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0018', 'C0009', 'S0009', 2392.00, 'CNY', 'paid', '2026-10-08', '2026-10-08 00:00:00', '2026-10-08', '2026-11-08', false, 'pay_0018', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0019', 'C0009', 'S0009', 2392.00, 'CNY', 'paid', '2026-10-08', '2026-10-08 00:00:00', '2026-10-08', '2026-11-08', false, 'pay_0019', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202511-0020', 'C0010', 'S0010', 374.00, 'CNY', 'paid', '2025-11-01', '2025-11-01 00:00:00', '2025-11-01', '2026-11-01', true, 'pay_0020', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0021', 'C0011', 'S0011', 374.00, 'CNY', 'paid', '2026-09-28', '2026-09-28 00:00:00', '2026-09-28', '2027-09-28', true, 'pay_0021', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202609-0022', 'C0012', 'S0012', 374.00, 'CNY', 'paid', '2026-09-27', '2026-09-27 00:00:00', '2026-09-27', '2027-09-27', true, 'pay_0022', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0023', 'C0013', 'S0013', 950.00, 'CNY', 'paid', '2026-10-09', '2026-10-09 00:00:00', '2026-10-09', '2027-10-09', true, 'pay_0023', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0024', 'C0014', 'S0014', 28500.00, 'CNY', 'paid', '2026-10-10', '2026-10-10 00:00:00', '2026-10-10', '2027-10-10', true, 'pay_0024', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0025', 'C0015', 'S0015', 950.00, 'CNY', 'paid', '2026-10-06', '2026-10-06 00:00:00', '2026-10-06', '2027-10-06', true, 'pay_0025', 0.00, NULL, NULL, NULL);
INSERT INTO public.invoices VALUES ('INV-202610-0026', 'C0015', 'S0016', 374.00, 'CNY', 'paid', '2026-10-06', '2026-10-06 00:00:00', '2026-10-06', '2027-10-06', true, 'pay_0026', 0.00, NULL, NULL, NULL);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (2, 'clock', 'sweep_helpdesks', 'sweep_helpdesks', '{}', NULL, 0, NULL, '2026-12-27 00:08:49.831524+00', '2026-12-27 00:07:49.831524+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (3, 'clock', 'sweep_vectors', 'sweep_vectors', '{}', NULL, 0, NULL, '2026-12-27 00:12:49.837834+00', '2026-12-27 00:07:49.837834+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (4, 'clock', 'sweep_books', 'sweep_books', '{}', NULL, 0, NULL, '2026-12-27 01:07:49.851077+00', '2026-12-27 00:07:49.851077+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (5, 'clock', 'sweep_retention', 'sweep_retention', '{}', NULL, 0, NULL, '2026-12-27 01:07:49.851232+00', '2026-12-27 00:07:49.851232+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (1, 'clock', 'sweep', 'sweep', '{}', NULL, 0, NULL, '2026-12-27 00:07:54.858384+00', '2026-12-27 00:07:49.858384+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (49, 'tickets', 'run_ticket', 'ticket:9', '{"run_id": null, "message_id": 9}', NULL, 0, NULL, '2026-12-27 00:07:51.053712+00', '2026-12-27 00:07:51.053712+00');
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (50, 'deliveries', 'deliver', 'alone:41f5dbf6-42ee-46d1-a55b-0616bc5cfa9a', '{"outbox_id": 32}', NULL, 0, NULL, '2026-12-27 00:07:51.060444+00', '2026-12-27 00:07:51.060444+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (1, 1, 'webhook:msg_aca89afdd1855f08', '九月被扣了两次，请退一笔', 'liuyang@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:49.892844+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (2, 2, 'webhook:msg_6beb77be06328911', '重复扣款了，请退一笔', 'zhouting@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.030097+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (3, 3, 'webhook:msg_e217adb8506945e1', '续费那笔请退给我', 'zhaomin@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.179509+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (4, 4, 'webhook:msg_bbb8b785a56826c0', '请退款', 'lina@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.326935+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (5, 5, 'webhook:msg_e8c645ad7e6530a5', '我想退一个套餐', 'zhulin@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.498598+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (6, 6, 'webhook:msg_8fab1ff4fa5386bc', '转人工', 'zhangwei@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.566164+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (7, 7, 'webhook:msg_2de980020c07c9c6', '请退款', 'sunhao@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.653591+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (8, 8, 'webhook:msg_fd237fc7ae17c412', '怎么关闭自动续费', 'chenjing@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:50.76775+00');
INSERT INTO public.messages OVERRIDING SYSTEM VALUE VALUES (9, 9, 'webhook:msg_f57c6fb35fc14c77', '剩下的年费请退给我们', 'wangfang@example.com', true, NULL, NULL, NULL, '2026-12-27 00:07:51.053712+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (2, '8ac79c11-c6c8-4c17-b7ec-ce12bbbf8c74', 'turn:1:reply', 1, '{"kind": "reply", "text": "已为您提交账单 INV-202609-0009 的退款申请：全额退还 ¥39.00。申请正在等待审核，有结果后会第一时间通知您。", "outcome": "proposed", "sent_by": null, "citations": [], "refund_state": "pending"}', 'sent', 1, NULL, '2026-12-27 00:07:49.960654+00', '2026-12-27 00:07:49.992681+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (3, 'a8bf399e-4529-45d4-b5af-595d038479c2', 'turn:1:notice', 1, '{"to": null, "kind": "notice", "text": "已为 刘洋 提交退款申请：账单 INV-202609-0009，全额退还 ¥39.00。等待审批。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:49.960654+00', '2026-12-27 00:07:49.998839+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (1, 'd09cbe86-e962-46e1-8b0e-28bc0530bf5e', 'card:13a401e8-3e51-4745-a38d-8e516a06918f', 1, '{"kind": "refund_card", "refund_id": "RFBS19DZDDE8"}', 'sent', 1, NULL, '2026-12-27 00:07:49.960654+00', '2026-12-27 00:07:49.999922+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (5, '7a87081f-220e-441d-935e-eb0c6b621d48', 'turn:2:reply', 2, '{"kind": "reply", "text": "已为您提交账单 INV-202610-0019 的退款申请：全额退还 ¥2,392.00。申请正在等待审核，有结果后会第一时间通知您。", "outcome": "proposed", "sent_by": null, "citations": [], "refund_state": "pending"}', 'sent', 1, NULL, '2026-12-27 00:07:50.066591+00', '2026-12-27 00:07:50.085539+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (6, 'ecd36873-efb9-4f84-a50e-57c97857d8c7', 'turn:2:notice', 2, '{"to": null, "kind": "notice", "text": "已为 周婷 提交退款申请：账单 INV-202610-0019，全额退还 ¥2,392.00。等待审批。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:50.066591+00', '2026-12-27 00:07:50.087971+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (4, 'de284603-c2d5-4649-ab75-9f14166dcb1c', 'card:0be3b472-62d8-46a9-8c55-93f1ef8be07e', 2, '{"kind": "refund_card", "refund_id": "RFN7RHP8KPZ7"}', 'sent', 1, NULL, '2026-12-27 00:07:50.066591+00', '2026-12-27 00:07:50.08981+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (7, 'bc9bd558-8b10-4fde-84cf-2e159c69705c', 'card:a73d7aa9-185d-44ec-afaa-10c45fb53c3e', 2, '{"kind": "refund_card", "refund_id": "RFN7RHP8KPZ7"}', 'sent', 1, NULL, '2026-12-27 00:07:50.105326+00', '2026-12-27 00:07:50.152653+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (9, '76159021-1fd5-45b9-962c-91048a684637', 'turn:3:reply', 3, '{"kind": "reply", "text": "已为您提交账单 INV-202610-0015 的退款申请：全额退还 ¥374.00。申请正在等待审核，有结果后会第一时间通知您。", "outcome": "proposed", "sent_by": null, "citations": [], "refund_state": "pending"}', 'sent', 1, NULL, '2026-12-27 00:07:50.21544+00', '2026-12-27 00:07:50.23029+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (10, '93aeb381-05f6-4f6a-8b4e-262a6763ef2c', 'turn:3:notice', 3, '{"to": null, "kind": "notice", "text": "已为 赵敏 提交退款申请：账单 INV-202610-0015，全额退还 ¥374.00。等待审批。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:50.21544+00', '2026-12-27 00:07:50.234023+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (8, 'a5d57ca9-53a9-4ed2-aa5b-11c39c4567fe', 'card:10e152f9-0153-4f34-b41f-45efdfe8430f', 3, '{"kind": "refund_card", "refund_id": "RFT7AMZEZ9JP"}', 'sent', 1, NULL, '2026-12-27 00:07:50.21544+00', '2026-12-27 00:07:50.234821+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (11, 'ad9b0d47-dad7-4332-94f7-0c591959619a', 'card:7f43a0f7-0a2c-4efd-ba46-b215f3125f26', 3, '{"kind": "refund_card", "refund_id": "RFT7AMZEZ9JP"}', 'sent', 1, NULL, '2026-12-27 00:07:50.248042+00', '2026-12-27 00:07:50.295833+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (12, '35ac9977-1d9c-4892-83b7-3ee3ec45f9d5', 'card:cb0f196e-b8c5-4f6c-bfe2-5fc8e6176c06', 3, '{"kind": "refund_card", "refund_id": "RFT7AMZEZ9JP"}', 'sent', 1, NULL, '2026-12-27 00:07:50.287693+00', '2026-12-27 00:07:50.303862+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (13, '813f73c8-dce1-4155-9028-0b341c46229b', 'card:e08b14b1-b0cc-4476-9053-7b873618dbd0', 3, '{"kind": "refund_card", "refund_id": "RFT7AMZEZ9JP"}', 'sent', 1, NULL, '2026-12-27 00:07:50.298865+00', '2026-12-27 00:07:50.31297+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (16, '6244d575-411a-4946-9229-a3de4f35a982', 'refund:RFT7AMZEZ9JP:3:books:refund_paid', 3, '{"kind": "refund_paid", "amount": "374.00", "currency": "CNY", "reversed": false, "refund_id": "RFT7AMZEZ9JP", "invoice_id": "INV-202610-0015", "subscription_id": "S0007", "ends_subscription": true}', 'sent', 1, NULL, '2026-12-27 00:07:50.311298+00', '2026-12-27 00:07:50.320177+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (14, 'c45d62c1-d9aa-4eef-8110-a6fdfe3f7e8e', 'refund:RFT7AMZEZ9JP:3:3:reply', 3, '{"kind": "reply", "text": "您的退款 ¥374.00（账单 INV-202610-0015）已退回，到账时间以支付渠道为准。", "outcome": "answered", "sent_by": null, "citations": [], "refund_state": "paid"}', 'sent', 1, NULL, '2026-12-27 00:07:50.311298+00', '2026-12-27 00:07:50.321574+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (15, '10b6c902-84f6-4e9e-89ab-771615f89a7e', 'refund:RFT7AMZEZ9JP:3:3:notice', 3, '{"to": null, "kind": "notice", "text": "退款 RFT7AMZEZ9JP 已支付：赵敏，账单 INV-202610-0015，¥374.00。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:50.311298+00', '2026-12-27 00:07:50.322523+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (18, 'd177970a-9f7e-4416-904b-2557b1e03365', 'turn:4:reply', 4, '{"kind": "reply", "text": "已为您提交账单 INV-202610-0004 的退款申请：全额退还 ¥950.00。申请正在等待审核，有结果后会第一时间通知您。", "outcome": "proposed", "sent_by": null, "citations": [], "refund_state": "pending"}', 'sent', 1, NULL, '2026-12-27 00:07:50.383046+00', '2026-12-27 00:07:50.398094+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (19, 'f51b0b24-9972-4d93-b489-cb2406c1b08b', 'turn:4:notice', 4, '{"to": null, "kind": "notice", "text": "已为 李娜 提交退款申请：账单 INV-202610-0004，全额退还 ¥950.00。等待审批。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:50.383046+00', '2026-12-27 00:07:50.400302+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (17, 'b850a1a3-dc20-4c09-991c-b53626a1e7bf', 'card:bcec74e0-be8e-405d-821c-058f13cbc035', 4, '{"kind": "refund_card", "refund_id": "RF722GT8TQC6"}', 'sent', 1, NULL, '2026-12-27 00:07:50.383046+00', '2026-12-27 00:07:50.401247+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (20, '06267b0f-9a47-46c3-804b-9928dd9fe171', 'card:942bb4d4-ef2c-477b-a1b1-a4a9bef649d0', 4, '{"kind": "refund_card", "refund_id": "RF722GT8TQC6"}', 'sent', 1, NULL, '2026-12-27 00:07:50.424051+00', '2026-12-27 00:07:50.463551+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (21, '421353f4-cf9b-455e-83df-ba9c15c419d7', 'refund:RF722GT8TQC6:1:4:reply', 4, '{"kind": "reply", "text": "很抱歉，您的退款申请这次未能通过审核。客服同事会尽快联系您，说明情况并协助处理。", "outcome": "escalated", "sent_by": null, "citations": [], "refund_state": "rejected"}', 'sent', 1, NULL, '2026-12-27 00:07:50.462332+00', '2026-12-27 00:07:50.471082+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (22, 'ed804acb-6e8f-4d2f-8470-5e54e2c7e1a6', 'refund:RF722GT8TQC6:1:4:handover', 4, '{"kind": "handover", "told": "很抱歉，您的退款申请这次未能通过审核。客服同事会尽快联系您，说明情况并协助处理。", "words": "请退款", "reason": "退款 RF722GT8TQC6（¥950.00）被 Amy 驳回，理由：合同另有约定", "account": "", "summary": "", "category": null, "customer": "李娜 · 娜美设计工作室 · C0002", "warnings": []}', 'sent', 1, NULL, '2026-12-27 00:07:50.462332+00', '2026-12-27 00:07:50.475891+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (24, '1e617ef2-1a0b-4ed8-a160-b90bf1e234ba', 'turn:6:reply', 6, '{"kind": "reply", "text": "很抱歉给您添麻烦了。已为您转给人工客服，同事会尽快回复您。", "outcome": "escalated", "sent_by": null, "citations": [], "refund_state": null}', 'sent', 1, NULL, '2026-12-27 00:07:50.603439+00', '2026-12-27 00:07:50.611712+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (27, 'beabba51-30a7-49df-8e71-e349d56ae18c', 'turn:7:reply', 7, '{"kind": "reply", "text": "已为您提交账单 INV-202609-0022 的退款申请：¥374.00 × 剩余 11 个月 ÷ 12 个月 × 90% = ¥308.55。申请正在等待审核，有结果后会第一时间通知您。", "outcome": "proposed", "sent_by": null, "citations": [], "refund_state": "pending"}', 'sent', 1, NULL, '2026-12-27 00:07:50.675784+00', '2026-12-27 00:07:50.690979+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (26, '0e06de41-80f7-40a6-b0e8-e213977db689', 'card:08197024-90d0-4584-a4b5-689f96c55640', 7, '{"kind": "refund_card", "refund_id": "RFDNQW5BJC8C"}', 'sent', 1, NULL, '2026-12-27 00:07:50.675784+00', '2026-12-27 00:07:50.694457+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (23, '3e3b7706-2b3d-46f3-8f45-5f036012210a', 'turn:5:reply', 5, '{"kind": "reply", "text": "请问您要退的是哪一笔？回复序号或账单号即可：\n1. INV-202610-0025，专业版，2026-10-06 支付 ¥950.00，可退 ¥950.00\n2. INV-202610-0026，标准版，2026-10-06 支付 ¥374.00，可退 ¥374.00", "outcome": "asked", "sent_by": null, "citations": [], "refund_state": null}', 'sent', 1, NULL, '2026-12-27 00:07:50.537356+00', '2026-12-27 00:07:50.544047+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (29, 'f9129b37-4016-4acd-b17c-b659256a0b3a', 'card:8a0ac1f6-6080-4b56-8a0b-c481e2cd6ba0', 7, '{"kind": "refund_card", "refund_id": "RFDNQW5BJC8C"}', 'sent', 1, NULL, '2026-12-27 00:07:50.725482+00', '2026-12-27 00:07:50.755189+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (25, '1c7dc0ca-54f7-4cc1-a839-ba8f3c6f9600', 'turn:6:handover', 6, '{"kind": "handover", "told": "很抱歉给您添麻烦了。已为您转给人工客服，同事会尽快回复您。", "words": "转人工", "reason": "客户在投诉，或要求人工处理。", "account": "标准版月付，1 个席位，本期至 2026-11-03", "summary": "", "category": "complaint", "customer": "张伟 · 青禾餐饮 · C0001", "warnings": []}', 'sent', 1, NULL, '2026-12-27 00:07:50.603439+00', '2026-12-27 00:07:50.615763+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (31, 'b2485819-6ccf-4636-a551-640f3c1718b1', 'PRE7B1887F71C0', 8, '{"kind": "prompt_card", "prompt_id": "PRE7B1887F71C0"}', 'sent', 1, NULL, '2026-12-27 00:07:50.823678+00', '2026-12-27 00:07:50.830021+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (28, 'b01bafcb-e422-4ee6-b674-73670fea3d39', 'turn:7:notice', 7, '{"to": null, "kind": "notice", "text": "已为 孙浩 提交退款申请：账单 INV-202609-0022，¥374.00 × 剩余 11 个月 ÷ 12 个月 × 90% = ¥308.55。等待审批。", "calls_on": [], "for_robots": true, "reports_failure": false}', 'sent', 1, NULL, '2026-12-27 00:07:50.675784+00', '2026-12-27 00:07:50.692176+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (30, 'e7b1887f-71c0-478d-bb69-063574384ac4', 'turn:8:reply', 8, '{"kind": "reply", "text": "在设置里关闭。\n\n来源：帮助中心《续费 > 怎么关闭自动续费》", "outcome": "answered", "sent_by": null, "citations": ["renewal#1"], "refund_state": null}', 'sent', 1, NULL, '2026-12-27 00:07:50.820271+00', '2026-12-27 00:07:50.824996+00');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (32, '41f5dbf6-42ee-46d1-a55b-0616bc5cfa9a', 'feishu:om_ab94b0f6c5c1eaa6e4532a23dc5246c0', NULL, '{"to": {"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_ab94b0f6c5c1eaa6e4532a23dc5246c0", "reply_until": null}, "kind": "notice", "text": "小林 · 客服\n[[people]] 里写 feishu = \"ou_lin\"\n[[groups]] 里写 platform = \"feishu\"，chat_id = \"oc_support\"", "calls_on": [], "for_robots": false, "reports_failure": false}', 'waiting', 0, NULL, '2026-12-27 00:07:51.060444+00', NULL);
INSERT INTO public.passages VALUES ('renewal#1', 0, 'renewal', '续费', '怎么关闭自动续费', '在设置里关闭。', 'zh-CN', '', NULL, NULL);
INSERT INTO public.payout_switch VALUES (true, NULL);
INSERT INTO public.policies VALUES ('77a78434b772', '{"approval": {"tiers": [{"roles": ["finance"], "up_to": "1000.00"}, {"roles": ["finance", "controller"], "up_to": "20000.00"}]}, "refund_rules": [{"id": "duplicate_charge", "when": {"duplicate": true}, "refund": "full"}, {"id": "enterprise_contract", "when": {"plans": ["enterprise"]}, "refund": "human"}, {"id": "monthly_no_refund", "when": {"cycle": "monthly"}, "refund": "none"}, {"id": "annual_first_14_days", "when": {"cycle": "yearly", "first_purchase": true, "paid_within_days": 14}, "refund": "full"}, {"id": "annual_renewal_7_days", "when": {"cycle": "yearly", "first_purchase": false, "paid_within_days": 7}, "refund": "full"}, {"id": "annual_prorated", "when": {"cycle": "yearly", "min_months_left": 1}, "refund": "prorated", "percent": "90"}, {"id": "annual_no_full_month_left", "when": {"cycle": "yearly"}, "refund": "none"}]}');
INSERT INTO public.posted_cards VALUES ('RFBS19DZDDE8', 'feishu', 'om_ce7512d94221f5bb14d16c94bbce3461', '', '935e05db', false, '2090-01-01 00:00:00.101625+00');
INSERT INTO public.posted_cards VALUES ('RFN7RHP8KPZ7', 'feishu', 'om_35e3d5021466d89ccb4885521e155a02', '035a1b6dbba88da43b931ce71b6da3c7e9557d3e6b0d0ded9f71f278ce56b81f', '935e05db', false, '2090-01-01 00:00:00.19554+00');
INSERT INTO public.posted_cards VALUES ('RFT7AMZEZ9JP', 'feishu', 'om_9a8d31cc46c0fd916db522c7cbeb7366', '8ca77090385183ff0db17397e3ed815f0f197f00a2785525b591c17d938b24b5', '935e05db', false, '2090-01-01 00:00:00.340344+00');
INSERT INTO public.posted_cards VALUES ('RF722GT8TQC6', 'feishu', 'om_a6f040b1bb4e9a6fae1f9614aefa86bd', '6c282ab9557b4b934adbcb337607616ceea9f57f567d811ed0eb2c658fe401c6', '935e05db', false, '2090-01-01 00:00:00.508451+00');
INSERT INTO public.posted_cards VALUES ('PRED804ACB6E8F', 'feishu', 'om_85c8d761844960c4eda6148b0b2d430a', '', '935e05db', false, '2090-01-01 00:00:00.582878+00');
INSERT INTO public.posted_cards VALUES ('PR1C7DC0CA54F7', 'feishu', 'om_25d6964729a41df4f7a430b98019ab12', '', '935e05db', false, '2090-01-01 00:00:00.722703+00');
INSERT INTO public.posted_cards VALUES ('RFDNQW5BJC8C', 'feishu', 'om_d9785b67b4b624b3a419b0547bda0b05', '2ecaa982f7960a8cb59c691a4f32415066b1560de1e8222d0e32cf20d22ba531', '935e05db', false, '2090-01-01 00:00:00.801177+00');
INSERT INTO public.posted_cards VALUES ('PRE7B1887F71C0', 'feishu', 'om_27b32c93f72f0bffcf9673c1fb7423c4', '', '935e05db', false, '2090-01-01 00:00:00.936957+00');
INSERT INTO public.prompts VALUES ('PRED804ACB6E8F', 'ed804acb-6e8f-4d2f-8470-5e54e2c7e1a6', 4, '{"kind": "handover", "told": "很抱歉，您的退款申请这次未能通过审核。客服同事会尽快联系您，说明情况并协助处理。", "words": "请退款", "reason": "退款 RF722GT8TQC6（¥950.00）被 Amy 驳回，理由：合同另有约定", "account": "", "summary": "", "category": null, "customer": "李娜 · 娜美设计工作室 · C0002", "warnings": []}', 'open', NULL, NULL, NULL, NULL, '2026-12-27 00:07:50.469342+00');
INSERT INTO public.prompts VALUES ('PR1C7DC0CA54F7', '1c7dc0ca-54f7-4cc1-a839-ba8f3c6f9600', 6, '{"kind": "handover", "told": "很抱歉给您添麻烦了。已为您转给人工客服，同事会尽快回复您。", "words": "转人工", "reason": "客户在投诉，或要求人工处理。", "account": "标准版月付，1 个席位，本期至 2026-11-03", "summary": "", "category": "complaint", "customer": "张伟 · 青禾餐饮 · C0001", "warnings": []}', 'open', NULL, NULL, NULL, NULL, '2026-12-27 00:07:50.610229+00');
INSERT INTO public.prompts VALUES ('PRE7B1887F71C0', 'e7b1887f-71c0-478d-bb69-063574384ac4', 8, '{"kind": "reply", "text": "在设置里关闭。\n\n来源：帮助中心《续费 > 怎么关闭自动续费》", "outcome": "answered", "sent_by": null, "citations": ["renewal#1"], "refund_state": null}', 'open', NULL, NULL, NULL, NULL, '2026-12-27 00:07:50.823678+00');
INSERT INTO public.reconciliations VALUES ('2026-12-27', 0);
INSERT INTO public.refunds VALUES ('RFBS19DZDDE8', 1, 1, 'C0004', 'INV-202609-0009', 39.00, 'CNY', 39.00, 'pay_0009', 0.00, 0.00, 'INV-202609-0008', '77a78434b772', false, 'duplicate_charge', '与 INV-202609-0008 重复扣款（同一订阅、同一周期、同一金额）', '全额退还 ¥39.00', '九月被扣了两次，请退一笔', '{}', 'zh-CN', '{}', '{}', '{finance}', false, 'pending', 0, NULL, NULL, NULL, NULL, NULL, '{}', NULL, NULL, '2090-01-04 00:00:00.069576+00', '2026-12-27 00:07:49.960654+00', '2026-12-27 00:07:49.960654+00', DEFAULT);
INSERT INTO public.refunds VALUES ('RFN7RHP8KPZ7', 2, 2, 'C0009', 'INV-202610-0019', 2392.00, 'CNY', 2392.00, 'pay_0019', 0.00, 0.00, 'INV-202610-0018', '77a78434b772', false, 'duplicate_charge', '与 INV-202610-0018 重复扣款（同一订阅、同一周期、同一金额）', '全额退还 ¥2,392.00', '重复扣款了，请退一笔', '{}', 'zh-CN', '{}', '{}', '{finance,controller}', false, 'pending', 0, NULL, NULL, NULL, NULL, NULL, '{}', NULL, NULL, '2090-01-04 00:00:00.175606+00', '2026-12-27 00:07:50.066591+00', '2026-12-27 00:07:50.066591+00', DEFAULT);
INSERT INTO public.refunds VALUES ('RFT7AMZEZ9JP', 3, 3, 'C0007', 'INV-202610-0015', 374.00, 'CNY', 374.00, 'pay_0015', 0.00, 0.00, NULL, '77a78434b772', true, 'annual_renewal_7_days', '年付续费账单；付款至今 5 天，在 7 天退款期限内', '全额退还 ¥374.00', '续费那笔请退给我', '{}', 'zh-CN', '{}', '{}', '{finance}', false, 'paid', 3, NULL, NULL, 'webhook', 'webhook', 'RFT7AMZEZ9JP', '{}', '2026-12-27 00:07:50.248042+00', NULL, '2090-01-04 00:00:00.32459+00', '2026-12-27 00:07:50.21544+00', '2026-12-27 00:07:50.298865+00', DEFAULT);
INSERT INTO public.refunds VALUES ('RF722GT8TQC6', 4, 4, 'C0002', 'INV-202610-0004', 950.00, 'CNY', 950.00, 'pay_0004', 0.00, 0.00, NULL, '77a78434b772', true, 'annual_first_14_days', '年付首购账单；付款至今 7 天，在 14 天退款期限内', '全额退还 ¥950.00', '请退款', '{}', 'zh-CN', '{}', '{}', '{finance}', false, 'rejected', 1, '合同另有约定', 'Amy', NULL, NULL, NULL, '{}', NULL, NULL, '2090-01-04 00:00:00.492359+00', '2026-12-27 00:07:50.383046+00', '2026-12-27 00:07:50.424051+00', DEFAULT);
INSERT INTO public.refunds VALUES ('RFDNQW5BJC8C', 7, 7, 'C0012', 'INV-202609-0022', 308.55, 'CNY', 374.00, 'pay_0022', 0.00, 0.00, NULL, '77a78434b772', true, 'annual_prorated', '年付账单；剩余 11 个整月', '¥374.00 × 剩余 11 个月 ÷ 12 个月 × 90% = ¥308.55', '请退款', '{}', 'zh-CN', '{}', '{}', '{finance}', false, 'held', 2, 'stopped', NULL, 'webhook', NULL, NULL, '{}', NULL, NULL, '2090-01-04 00:00:00.785056+00', '2026-12-27 00:07:50.675784+00', '2026-12-27 00:07:50.725482+00', DEFAULT);
INSERT INTO public.schema_migrations VALUES ('0001_initial.sql', '2026-12-27 00:07:48.445258+00');
INSERT INTO public.signatures VALUES ('RFN7RHP8KPZ7', 1, true, 'Amy', 'feishu:ou_amy', '2026-12-27 00:07:50.105326+00');
INSERT INTO public.signatures VALUES ('RFT7AMZEZ9JP', 1, true, 'Amy', 'feishu:ou_amy', '2026-12-27 00:07:50.248042+00');
INSERT INTO public.signatures VALUES ('RF722GT8TQC6', 1, false, 'Amy', 'feishu:ou_amy', '2026-12-27 00:07:50.424051+00');
INSERT INTO public.signatures VALUES ('RFDNQW5BJC8C', 1, true, 'Amy', 'feishu:ou_amy', '2026-12-27 00:07:50.725482+00');
INSERT INTO public.subscriptions VALUES ('S0001', 'C0001', 'standard', 'monthly', 'active', 1, '2026-08-03', '2026-11-03', true);
INSERT INTO public.subscriptions VALUES ('S0002', 'C0002', 'pro', 'yearly', 'active', 1, '2026-10-05', '2027-10-05', true);
INSERT INTO public.subscriptions VALUES ('S0003', 'C0003', 'pro', 'yearly', 'active', 1, '2026-05-20', '2027-05-20', true);
INSERT INTO public.subscriptions VALUES ('S0004', 'C0004', 'standard', 'monthly', 'active', 1, '2026-07-12', '2026-10-12', true);
INSERT INTO public.subscriptions VALUES ('S0005', 'C0005', 'pro', 'monthly', 'active', 1, '2026-09-02', '2026-11-02', true);
INSERT INTO public.subscriptions VALUES ('S0006', 'C0006', 'pro', 'monthly', 'past_due', 1, '2026-09-06', '2026-11-06', true);
INSERT INTO public.subscriptions VALUES ('S0007', 'C0007', 'standard', 'yearly', 'active', 1, '2025-10-07', '2027-10-07', true);
INSERT INTO public.subscriptions VALUES ('S0008', 'C0008', 'enterprise', 'yearly', 'active', 60, '2026-03-01', '2027-03-01', false);
INSERT INTO public.subscriptions VALUES ('S0009', 'C0009', 'pro', 'monthly', 'active', 8, '2026-09-08', '2026-11-08', true);
INSERT INTO public.subscriptions VALUES ('S0010', 'C0010', 'standard', 'yearly', 'active', 1, '2025-11-01', '2026-11-01', false);
INSERT INTO public.subscriptions VALUES ('S0011', 'C0011', 'standard', 'yearly', 'active', 1, '2026-09-28', '2027-09-28', true);
INSERT INTO public.subscriptions VALUES ('S0012', 'C0012', 'standard', 'yearly', 'active', 1, '2026-09-27', '2027-09-27', true);
INSERT INTO public.subscriptions VALUES ('S0013', 'C0013', 'pro', 'yearly', 'active', 1, '2026-10-09', '2027-10-09', true);
INSERT INTO public.subscriptions VALUES ('S0014', 'C0014', 'pro', 'yearly', 'active', 30, '2026-10-10', '2027-10-10', true);
INSERT INTO public.subscriptions VALUES ('S0015', 'C0015', 'pro', 'yearly', 'active', 1, '2026-10-06', '2027-10-06', true);
INSERT INTO public.subscriptions VALUES ('S0016', 'C0015', 'standard', 'yearly', 'active', 1, '2026-10-06', '2027-10-06', true);
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (1, 'webhook', 'T1041', '', 'liuyang@example.com', true, 'C0004', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_f3158402c1164c295a6fc0771b7c6b3c", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:49.892844+00', '2026-12-27 00:07:49.892844+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (2, 'webhook', 'T1042', '', 'zhouting@example.com', true, 'C0009', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_79afa19566bdaa438114bfe3d72415b1", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.030097+00', '2026-12-27 00:07:50.030097+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (3, 'webhook', 'T1043', '', 'zhaomin@example.com', true, 'C0007', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_838a026720ba8f76ecbcbeb759bd897b", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.179509+00', '2026-12-27 00:07:50.179509+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (4, 'webhook', 'T1044', '', 'lina@example.com', true, 'C0002', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_57a024b5e05506e1b3329b9603ad0b76", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.326935+00', '2026-12-27 00:07:50.326935+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (5, 'webhook', 'T1045', '', 'zhulin@example.com', true, 'C0015', NULL, NULL, NULL, '2026-12-27 00:07:50.498598+00', '2026-12-27 00:07:50.498598+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (6, 'webhook', 'T1046', '', 'zhangwei@example.com', true, 'C0001', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_25d6964729a41df4f7a430b98019ab12", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.566164+00', '2026-12-27 00:07:50.566164+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (7, 'webhook', 'T1047', '', 'sunhao@example.com', true, 'C0012', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_ec53f4d73b4b8e6062ef60e09e8cda9e", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.653591+00', '2026-12-27 00:07:50.653591+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (8, 'webhook', 'T1048', '', 'chenjing@example.com', true, 'C0005', '{"chat_id": "oc_support", "platform": "feishu", "reply_url": null, "message_id": "om_27b32c93f72f0bffcf9673c1fb7423c4", "reply_until": null}', NULL, NULL, '2026-12-27 00:07:50.76775+00', '2026-12-27 00:07:50.76775+00');
INSERT INTO public.tickets OVERRIDING SYSTEM VALUE VALUES (9, 'webhook', 'T1049', '', 'wangfang@example.com', true, NULL, NULL, NULL, NULL, '2026-12-27 00:07:51.053712+00', '2026-12-27 00:07:51.053712+00');
INSERT INTO public.turns VALUES (1, 'C0004', 'refund', 'proposed', 'zh-CN', '已为您提交账单 INV-202609-0009 的退款申请：全额退还 ¥39.00。申请正在等待审核，有结果后会第一时间通知您。', 'RFBS19DZDDE8', '{}', '2026-10-12', '“九月被扣了两次，请退一笔”（退款，已提交退款）', '[{"ms": 0, "kind": "recall", "detail": "C0004, 4 invoices, 0 turns"}, {"ms": 24, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:49.960654+00');
INSERT INTO public.turns VALUES (2, 'C0009', 'refund', 'proposed', 'zh-CN', '已为您提交账单 INV-202610-0019 的退款申请：全额退还 ¥2,392.00。申请正在等待审核，有结果后会第一时间通知您。', 'RFN7RHP8KPZ7', '{}', '2026-10-12', '“重复扣款了，请退一笔”（退款，已提交退款）', '[{"ms": 0, "kind": "recall", "detail": "C0009, 3 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:50.066591+00');
INSERT INTO public.turns VALUES (3, 'C0007', 'refund', 'proposed', 'zh-CN', '已为您提交账单 INV-202610-0015 的退款申请：全额退还 ¥374.00。申请正在等待审核，有结果后会第一时间通知您。', 'RFT7AMZEZ9JP', '{}', '2026-10-12', '“续费那笔请退给我”（退款，已提交退款）', '[{"ms": 0, "kind": "recall", "detail": "C0007, 2 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:50.21544+00');
INSERT INTO public.turns VALUES (4, 'C0002', 'refund', 'proposed', 'zh-CN', '已为您提交账单 INV-202610-0004 的退款申请：全额退还 ¥950.00。申请正在等待审核，有结果后会第一时间通知您。', 'RF722GT8TQC6', '{}', '2026-10-12', '“请退款”（退款，已提交退款）', '[{"ms": 0, "kind": "recall", "detail": "C0002, 1 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:50.383046+00');
INSERT INTO public.turns VALUES (5, 'C0015', 'refund', 'asked', 'zh-CN', '请问您要退的是哪一笔？回复序号或账单号即可：
1. INV-202610-0025，专业版，2026-10-06 支付 ¥950.00，可退 ¥950.00
2. INV-202610-0026，标准版，2026-10-06 支付 ¥374.00，可退 ¥374.00', NULL, '{INV-202610-0025,INV-202610-0026}', '2026-10-12', '“我想退一个套餐”（退款，已追问）', '[{"ms": 0, "kind": "recall", "detail": "C0015, 2 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:50.537356+00');
INSERT INTO public.turns VALUES (6, 'C0001', 'complaint', 'escalated', 'zh-CN', '很抱歉给您添麻烦了。已为您转给人工客服，同事会尽快回复您。', NULL, '{}', '2026-10-12', '“转人工”（投诉，已转人工）', '[{"ms": 0, "kind": "recall", "detail": "C0001, 3 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "complaint (person), 95% by rules"}]', '{}', '客户在投诉，或要求人工处理。', false, 0, 0, '2026-12-27 00:07:50.603439+00');
INSERT INTO public.turns VALUES (7, 'C0012', 'refund', 'proposed', 'zh-CN', '已为您提交账单 INV-202609-0022 的退款申请：¥374.00 × 剩余 11 个月 ÷ 12 个月 × 90% = ¥308.55。申请正在等待审核，有结果后会第一时间通知您。', 'RFDNQW5BJC8C', '{}', '2026-10-12', '“请退款”（退款，已提交退款）', '[{"ms": 0, "kind": "recall", "detail": "C0012, 1 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "refund (refund), 95% by rules"}]', '{}', NULL, false, 0, 0, '2026-12-27 00:07:50.675784+00');
INSERT INTO public.turns VALUES (8, 'C0005', 'billing', 'answered', 'zh-CN', '在设置里关闭。
来源：帮助中心《续费 > 怎么关闭自动续费》', NULL, '{}', '2026-10-12', '“怎么关闭自动续费”（账单，已回答）', '[{"ms": 0, "kind": "recall", "detail": "C0005, 2 invoices, 0 turns"}, {"ms": 1, "kind": "triage", "detail": "billing (help), 99% by rules"}, {"ms": 3, "kind": "search", "detail": "renewal#1 (100%)"}]', '{renewal#1}', NULL, false, 0, 0, '2026-12-27 00:07:50.820271+00');
SELECT pg_catalog.setval('public.audit_log_id_seq', 25, true);
SELECT pg_catalog.setval('public.jobs_id_seq', 50, true);
SELECT pg_catalog.setval('public.messages_id_seq', 9, true);
SELECT pg_catalog.setval('public.model_calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.outbox_id_seq', 32, true);
SELECT pg_catalog.setval('public.tickets_id_seq', 9, true);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_seals
    ADD CONSTRAINT audit_seals_audit_id_key UNIQUE (audit_id);
ALTER TABLE ONLY public.audit_seals
    ADD CONSTRAINT audit_seals_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.audit_unsealed
    ADD CONSTRAINT audit_unsealed_pkey PRIMARY KEY (audit_id);
ALTER TABLE ONLY public.billing_events
    ADD CONSTRAINT billing_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_pkey PRIMARY KEY (platform, message_id);
ALTER TABLE ONLY public.checkpoint_blobs
    ADD CONSTRAINT checkpoint_blobs_pkey PRIMARY KEY (thread_id, checkpoint_ns, channel, version);
ALTER TABLE ONLY public.checkpoint_migrations
    ADD CONSTRAINT checkpoint_migrations_pkey PRIMARY KEY (v);
ALTER TABLE ONLY public.checkpoint_writes
    ADD CONSTRAINT checkpoint_writes_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.helpdesks
    ADD CONSTRAINT helpdesks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_delivery_key_key UNIQUE (delivery_key);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.model_calls
    ADD CONSTRAINT model_calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.model_tokens
    ADD CONSTRAINT model_tokens_pkey PRIMARY KEY (quarter);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_cause_key UNIQUE (cause);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pace
    ADD CONSTRAINT pace_pkey PRIMARY KEY (destination);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.posted_cards
    ADD CONSTRAINT posted_cards_pkey PRIMARY KEY (subject_id);
ALTER TABLE ONLY public.posted_cards
    ADD CONSTRAINT posted_cards_platform_message_id_key UNIQUE (platform, message_id);
ALTER TABLE ONLY public.posts_seen
    ADD CONSTRAINT posts_seen_pkey PRIMARY KEY (helpdesk, post_id);
ALTER TABLE ONLY public.posts_written
    ADD CONSTRAINT posts_written_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reconciliations
    ADD CONSTRAINT reconciliations_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.refund_followers
    ADD CONSTRAINT refund_followers_pkey PRIMARY KEY (refund_id, ticket_id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_message_id_invoice_id_key UNIQUE (message_id, invoice_id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_payout_key_key UNIQUE (payout_key);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_pkey PRIMARY KEY (refund_id);
ALTER TABLE ONLY public.run_steps
    ADD CONSTRAINT run_steps_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_person_idempotency_key_key UNIQUE (person, idempotency_key);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_pkey PRIMARY KEY (refund_id, step);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_refund_id_account_key UNIQUE (refund_id, account);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_refund_id_name_key UNIQUE (refund_id, name);
ALTER TABLE ONLY public.signed_bodies
    ADD CONSTRAINT signed_bodies_pkey PRIMARY KEY (signature);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_source_external_id_key UNIQUE (source, external_id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (message_id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX audit_log_by_refund ON public.audit_log USING btree (refund_id) WHERE (refund_id IS NOT NULL);
CREATE INDEX audit_log_by_ticket ON public.audit_log USING btree (ticket_id) WHERE (ticket_id IS NOT NULL);
CREATE INDEX billing_events_by_row ON public.billing_events USING btree (about);
CREATE INDEX checkpoint_blobs_thread_id_idx ON public.checkpoint_blobs USING btree (thread_id);
CREATE INDEX checkpoint_writes_thread_id_idx ON public.checkpoint_writes USING btree (thread_id);
CREATE INDEX checkpoints_thread_id_idx ON public.checkpoints USING btree (thread_id);
CREATE INDEX customers_by_email ON public.customers USING btree (lower(email));
CREATE INDEX customers_by_typed_id ON public.customers USING btree (lower(id));
CREATE INDEX invoices_by_customer ON public.invoices USING btree (customer_id);
CREATE INDEX invoices_by_typed_id ON public.invoices USING btree (lower(id));
CREATE INDEX jobs_due ON public.jobs USING btree (queue, due_at);
CREATE INDEX jobs_in_lane ON public.jobs USING btree (lane, ((worker IS NULL)), id);
CREATE INDEX messages_by_sender ON public.messages USING btree (lower(email), received_at);
CREATE INDEX messages_by_staff ON public.messages USING btree (staff_account, id) WHERE (staff_account IS NOT NULL);
CREATE INDEX messages_by_ticket ON public.messages USING btree (ticket_id, id);
CREATE INDEX model_calls_by_ticket ON public.model_calls USING btree (ticket_id);
CREATE INDEX model_calls_by_time ON public.model_calls USING btree (at);
CREATE UNIQUE INDEX one_job_per_chore ON public.jobs USING btree (task) WHERE (queue = 'clock'::text);
CREATE UNIQUE INDEX one_open_refund_per_invoice ON public.refunds USING btree (invoice_id) WHERE is_open;
CREATE UNIQUE INDEX one_worker_per_lane ON public.jobs USING btree (lane) WHERE (worker IS NOT NULL);
CREATE INDEX outbox_by_ticket ON public.outbox USING btree (ticket_id);
CREATE INDEX outbox_unsent ON public.outbox USING btree (id) WHERE (state <> 'sent'::text);
CREATE INDEX posts_written_by_ticket ON public.posts_written USING btree (ticket_id);
CREATE INDEX prompts_by_key ON public.prompts USING btree (key);
CREATE INDEX prompts_open ON public.prompts USING btree (ticket_id) WHERE (state = 'open'::text);
CREATE INDEX refunds_by_customer ON public.refunds USING btree (customer_id);
CREATE INDEX refunds_by_deadline ON public.refunds USING btree (expires_at) WHERE (state = 'pending'::text);
CREATE INDEX refunds_by_invoice ON public.refunds USING btree (invoice_id);
CREATE INDEX refunds_by_release ON public.refunds USING btree (released_at) WHERE (released_at IS NOT NULL);
CREATE INDEX refunds_by_ticket ON public.refunds USING btree (ticket_id);
CREATE INDEX refunds_by_time ON public.refunds USING btree (created_at, id);
CREATE INDEX subscriptions_by_customer ON public.subscriptions USING btree (customer_id);
CREATE INDEX tickets_by_customer ON public.tickets USING btree (customer_id);
CREATE INDEX tickets_by_external_id ON public.tickets USING btree (lower(external_id));
CREATE INDEX tickets_by_time ON public.tickets USING btree (created_at);
CREATE INDEX turns_by_time ON public.turns USING btree (created_at);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OF id, at, action, actor, ticket_id, refund_id, detail, personal_digest OR TRUNCATE ON public.audit_log FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit_seals FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER guard_new_refund BEFORE INSERT ON public.refunds FOR EACH ROW EXECUTE FUNCTION public.guard_new_refund();
CREATE TRIGGER guard_refund_change BEFORE UPDATE ON public.refunds FOR EACH ROW EXECUTE FUNCTION public.guard_refund_change();
CREATE TRIGGER guard_signature BEFORE INSERT ON public.signatures FOR EACH ROW EXECUTE FUNCTION public.guard_signature();
CREATE TRIGGER keep_erased BEFORE UPDATE ON public.customers FOR EACH ROW WHEN (old.is_erased) EXECUTE FUNCTION public.keep_erased();
CREATE TRIGGER only_erased BEFORE UPDATE OF personal, salt ON public.audit_log FOR EACH ROW WHEN ((new.personal IS NOT NULL)) EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER queue_for_sealing BEFORE INSERT ON public.audit_log FOR EACH ROW EXECUTE FUNCTION public.queue_for_sealing();
ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.invoices
    ADD CONSTRAINT invoices_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id);
ALTER TABLE ONLY public.invoices
    ADD CONSTRAINT invoices_subscription_id_fkey FOREIGN KEY (subscription_id) REFERENCES public.subscriptions(id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.posts_written
    ADD CONSTRAINT posts_written_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.refund_followers
    ADD CONSTRAINT refund_followers_refund_id_fkey FOREIGN KEY (refund_id) REFERENCES public.refunds(id);
ALTER TABLE ONLY public.refund_followers
    ADD CONSTRAINT refund_followers_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_invoice_id_fkey FOREIGN KEY (invoice_id) REFERENCES public.invoices(id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_policy_version_fkey FOREIGN KEY (policy_version) REFERENCES public.policies(version);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_twin_id_fkey FOREIGN KEY (twin_id) REFERENCES public.invoices(id);
ALTER TABLE ONLY public.reminders
    ADD CONSTRAINT reminders_refund_id_fkey FOREIGN KEY (refund_id) REFERENCES public.refunds(id);
ALTER TABLE ONLY public.run_steps
    ADD CONSTRAINT run_steps_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_ticket_id_fkey FOREIGN KEY (ticket_id) REFERENCES public.tickets(id);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_refund_id_fkey FOREIGN KEY (refund_id) REFERENCES public.refunds(id);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id);
ALTER TABLE ONLY public.tickets
    ADD CONSTRAINT tickets_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_message_id_fkey FOREIGN KEY (message_id) REFERENCES public.messages(id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_refund_id_fkey FOREIGN KEY (refund_id) REFERENCES public.refunds(id);

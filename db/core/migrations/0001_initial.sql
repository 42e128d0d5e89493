-- The queue. db/queue.py says what it promises.

CREATE TABLE jobs (
    id        bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    queue     text NOT NULL,
    task      text NOT NULL,
    lane      text NOT NULL,
    arguments jsonb NOT NULL DEFAULT '{}',
    trace     text,  -- the W3C traceparent of whatever queued it
    attempts  integer NOT NULL DEFAULT 0,  -- begun, so one that killed its worker counts
    worker    uuid,
    -- While a worker has it, this is when its lease runs out.
    due_at    timestamptz NOT NULL DEFAULT now(),
    queued_at timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX jobs_due ON jobs (queue, due_at);
CREATE INDEX jobs_in_lane ON jobs (lane, (worker IS NULL), id);
CREATE UNIQUE INDEX one_worker_per_lane ON jobs (lane) WHERE worker IS NOT NULL;
CREATE UNIQUE INDEX one_job_per_chore ON jobs (task) WHERE queue = 'clock';

CREATE TABLE workers (id uuid PRIMARY KEY, seen_at timestamptz NOT NULL);

-- The table swings between empty and deep faster than statistics follow, so the plan is pinned.
CREATE FUNCTION exchange_jobs(
    taker uuid, done bigint[], queues text[], rooms integer[], lease interval
) RETURNS SETOF jobs LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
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

-- Billing data: a copy of the company's own, kept current by `supportpilot import`.

CREATE TABLE customers (
    id      text PRIMARY KEY,
    name    text NOT NULL,
    email   text NOT NULL,
    company text NOT NULL DEFAULT '',
    is_vip  boolean NOT NULL DEFAULT false,
    is_erased boolean NOT NULL DEFAULT false
);

-- The next export still has their name in it.
CREATE FUNCTION keep_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN NULL;
END $$;
CREATE TRIGGER keep_erased BEFORE UPDATE ON customers
    FOR EACH ROW WHEN (OLD.is_erased) EXECUTE FUNCTION keep_erased();
CREATE INDEX customers_by_email ON customers (lower(email));
CREATE INDEX customers_by_typed_id ON customers (lower(id));

CREATE TABLE subscriptions (
    id                 text PRIMARY KEY,
    customer_id        text NOT NULL REFERENCES customers,
    plan               text NOT NULL,
    billing_cycle      text NOT NULL,
    status             text NOT NULL,
    seats              integer NOT NULL DEFAULT 1,
    started_at         date NOT NULL,
    current_period_end date NOT NULL,
    auto_renew         boolean NOT NULL
);
CREATE INDEX subscriptions_by_customer ON subscriptions (customer_id);

CREATE TABLE invoices (
    id                text PRIMARY KEY,
    customer_id       text NOT NULL REFERENCES customers,
    subscription_id   text NOT NULL REFERENCES subscriptions,
    amount            numeric(14, 2) NOT NULL CHECK (amount >= 0),
    currency          text NOT NULL,
    status            text NOT NULL
        CHECK (status IN ('open', 'paid', 'failed', 'void', 'partially_refunded', 'refunded')),
    issued_at         date NOT NULL,
    -- On the company's own clock, since most exports give a date and no zone.
    paid_at           timestamp,
    period_start      date NOT NULL,
    period_end        date NOT NULL CHECK (period_end > period_start),
    is_first_purchase boolean NOT NULL,
    payment_ref       text,
    -- What the billing system says it gave back. Our own refunds are in `refunds`.
    refunded_amount   numeric(14, 2) NOT NULL DEFAULT 0,
    failure_reason    text,
    gateway           text,  -- how it was paid, and so how it is refunded
    tax_invoice       text,  -- the number of its fapiao, if one was issued
    CHECK (status <> 'paid' OR paid_at IS NOT NULL)
);
CREATE INDEX invoices_by_customer ON invoices (customer_id);
CREATE INDEX invoices_by_typed_id ON invoices (lower(id));

CREATE TABLE billing_events (
    id          text PRIMARY KEY,
    about       text NOT NULL,
    happened_at timestamptz,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX billing_events_by_row ON billing_events (about);

-- Conversations.

CREATE TABLE tickets (
    id          bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    source      text NOT NULL,  -- 'webhook', 'api', or the helpdesk or chat platform where it began
    external_id text NOT NULL,
    subject     text NOT NULL DEFAULT '',
    email       text,  -- of whoever opened it, and so reads our replies
    verified    boolean NOT NULL DEFAULT true,  -- as of their latest message
    customer_id text REFERENCES customers,
    -- Where staff talk about it: the mention that began it, or our first notice.
    thread      jsonb,
    erased_at   timestamptz,  -- when what people wrote on it was last erased
    taken_by    text,  -- the person who has it, while the bot keeps silent
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    UNIQUE (source, external_id)
);
CREATE INDEX tickets_by_time ON tickets (created_at);
CREATE INDEX tickets_by_customer ON tickets (customer_id);

-- The chat messages that belong to a ticket, so that a reply to any of them finds it.
CREATE TABLE chat_messages (
    platform   text NOT NULL,
    message_id text NOT NULL,
    ticket_id  bigint NOT NULL REFERENCES tickets,
    PRIMARY KEY (platform, message_id)
);

CREATE TABLE messages (
    id            bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    ticket_id     bigint NOT NULL REFERENCES tickets,
    -- The sender's id for this delivery, with its source. A redelivery collides here.
    delivery_key  text NOT NULL UNIQUE,
    body          text NOT NULL,
    email         text,
    verified      boolean NOT NULL,
    staff_name    text,
    staff_account text,
    reissues      text,  -- the expired refund that it asks for again
    received_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX messages_by_ticket ON messages (ticket_id, id);
CREATE INDEX messages_by_sender ON messages (lower(email), received_at);
CREATE INDEX messages_by_staff ON messages (staff_account, id) WHERE staff_account IS NOT NULL;
CREATE INDEX tickets_by_external_id ON tickets (lower(external_id));

-- Helpdesks. What customers wrote before one was connected is not ours to answer.
CREATE TABLE helpdesks (
    name         text PRIMARY KEY,
    connected_at timestamptz NOT NULL DEFAULT now() - interval '5 minutes',
    polled_at    timestamptz NOT NULL DEFAULT now()
);
-- Never pruned: a captured Zammad request stays valid for ever.
CREATE TABLE posts_seen (helpdesk text, post_id text, PRIMARY KEY (helpdesk, post_id));
-- Written before the call, so that both a retry and the post's own echo can recognise it.
CREATE TABLE posts_written (
    key       uuid PRIMARY KEY,  -- of its delivery
    ticket_id bigint NOT NULL REFERENCES tickets,
    opening   text,  -- until its id is known
    post_id   text
);
CREATE INDEX posts_written_by_ticket ON posts_written (ticket_id);

-- Refunds.

CREATE TABLE policies (version text PRIMARY KEY, content jsonb NOT NULL);
CREATE TABLE payout_switch (stopped boolean NOT NULL, restored_at timestamptz);
INSERT INTO payout_switch VALUES (false);

CREATE TABLE refunds (
    id             text PRIMARY KEY,
    ticket_id      bigint NOT NULL REFERENCES tickets,
    message_id     bigint NOT NULL REFERENCES messages,
    customer_id    text NOT NULL REFERENCES customers,
    invoice_id     text NOT NULL REFERENCES invoices,
    amount         numeric(14, 2) NOT NULL CHECK (amount > 0),
    currency       text NOT NULL,
    -- The case as finance saw it. The recheck before paying compares the invoice with this.
    invoice_amount numeric(14, 2) NOT NULL,
    payment_ref    text,
    already_back   numeric(14, 2) NOT NULL DEFAULT 0,  -- of that invoice; only under an exception
    recent_total   numeric(14, 2) NOT NULL DEFAULT 0,  -- this customer's other recent refunds
    twin_id        text REFERENCES invoices,
    policy_version text REFERENCES policies,
    ends_subscription boolean NOT NULL DEFAULT false,
    rule           text NOT NULL,
    grounds        text NOT NULL,
    arithmetic     text NOT NULL,
    customer_words text NOT NULL,
    warnings       text[] NOT NULL,
    language       text NOT NULL,  -- the requester's
    -- The staff who asked for it, pair by pair. One may ask and another say which invoice.
    requester_names    text[] NOT NULL DEFAULT '{}',
    requester_accounts text[] NOT NULL DEFAULT '{}',
    roles          text[] NOT NULL CHECK (cardinality(roles) > 0),
    automatic      boolean NOT NULL DEFAULT false,
    state          text NOT NULL DEFAULT 'pending',
    -- Counts state changes, so that each is reported once even if a state is entered twice.
    revision       integer NOT NULL DEFAULT 0,
    note           text,  -- why it is in this state
    changed_by     text,
    payout_method  text,
    paid_through   text,  -- the gateway that was called, even if it was then paid by hand
    payout_key     text UNIQUE,
    earlier_keys   text[] NOT NULL DEFAULT '{}',  -- of attempts that failed
    released_at    timestamptz,  -- when it began to count toward the caps
    trace          text,  -- the traceparent of the run that proposed it
    expires_at     timestamptz NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    changed_at     timestamptz NOT NULL DEFAULT now(),
    is_open        boolean NOT NULL GENERATED ALWAYS AS
        (state NOT IN ('paid', 'rejected', 'expired', 'withdrawn', 'cancelled')) STORED,
    UNIQUE (message_id, invoice_id)
);
CREATE UNIQUE INDEX one_open_refund_per_invoice ON refunds (invoice_id) WHERE is_open;
CREATE INDEX refunds_by_customer ON refunds (customer_id);
CREATE INDEX refunds_by_release ON refunds (released_at) WHERE released_at IS NOT NULL;
CREATE INDEX refunds_by_time ON refunds (created_at, id);
CREATE INDEX refunds_by_ticket ON refunds (ticket_id);
CREATE INDEX refunds_by_invoice ON refunds (invoice_id);
CREATE INDEX refunds_by_deadline ON refunds (expires_at) WHERE state = 'pending';

CREATE TABLE signatures (
    refund_id text NOT NULL REFERENCES refunds,
    step      integer NOT NULL CHECK (step > 0),
    approved  boolean NOT NULL,
    name      text NOT NULL,
    account   text NOT NULL,
    signed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (refund_id, step),
    -- Nobody signs two steps, under a second account or under a changed name.
    UNIQUE (refund_id, name),
    UNIQUE (refund_id, account)
);

CREATE TABLE reconciliations (day date PRIMARY KEY, differences integer NOT NULL);

CREATE TABLE reminders (
    refund_id text PRIMARY KEY REFERENCES refunds,
    step      integer NOT NULL,
    sent_at   timestamptz NOT NULL DEFAULT now()
);

-- A card with buttons that is not a refund's: a hand-over, a draft reply, a test.
CREATE TABLE prompts (
    id         text PRIMARY KEY,
    key        uuid NOT NULL,  -- of the delivery that it holds, which may have been tried already
    ticket_id  bigint REFERENCES tickets,
    content    jsonb NOT NULL,
    state      text NOT NULL DEFAULT 'open',
    closed_by  text,
    closed_at  timestamptz,
    reminded_at timestamptz,
    sent_text  text,  -- a draft as it was edited
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX prompts_by_key ON prompts (key);
CREATE INDEX prompts_open ON prompts (ticket_id) WHERE state = 'open';

-- The one card whose buttons act. A lost answer can leave a stray copy in the group.
CREATE TABLE posted_cards (
    subject_id text PRIMARY KEY,  -- a refund or a prompt
    platform   text NOT NULL,
    message_id text NOT NULL,
    digest     text NOT NULL,  -- of what it shows, to skip updates that change nothing
    key_id     text NOT NULL,  -- of the key that signed its buttons
    is_plain   boolean NOT NULL,  -- moderation refused it with people's words on it
    posted_at  timestamptz NOT NULL DEFAULT now(),
    UNIQUE (platform, message_id)
);

-- Other tickets that asked after an open refund, and so are owed its outcome.
CREATE TABLE refund_followers (
    refund_id text NOT NULL REFERENCES refunds,
    ticket_id bigint NOT NULL REFERENCES tickets,
    PRIMARY KEY (refund_id, ticket_id)
);

CREATE FUNCTION guard_signature() RETURNS trigger LANGUAGE plpgsql AS $$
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
CREATE TRIGGER guard_signature BEFORE INSERT ON signatures
    FOR EACH ROW EXECUTE FUNCTION guard_signature();

CREATE FUNCTION guard_new_refund() RETURNS trigger LANGUAGE plpgsql AS $$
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
CREATE TRIGGER guard_new_refund BEFORE INSERT ON refunds
    FOR EACH ROW EXECUTE FUNCTION guard_new_refund();

CREATE FUNCTION guard_refund_change() RETURNS trigger LANGUAGE plpgsql AS $$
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
CREATE TRIGGER guard_refund_change BEFORE UPDATE ON refunds
    FOR EACH ROW EXECUTE FUNCTION guard_refund_change();

-- What the agent made of one message. It commits with everything that it caused, so a run that
-- is repeated after a crash finds it and does nothing twice.
CREATE TABLE turns (
    message_id  bigint PRIMARY KEY REFERENCES messages,
    customer_id text REFERENCES customers,
    category    text NOT NULL,
    outcome     text NOT NULL,
    language    text NOT NULL,
    reply       text NOT NULL,
    refund_id   text REFERENCES refunds,  -- the one that this turn proposed
    -- The invoices that the reply asked about, in its order, and the day of the first request.
    offered     text[] NOT NULL,
    asked_on    date NOT NULL,
    summary     text NOT NULL,  -- of the conversation up to and including this turn
    -- How the answer was reached.
    steps       jsonb NOT NULL,
    citations   text[] NOT NULL,
    handover    text,  -- the reason
    unanswered  boolean NOT NULL,  -- the help centre had nothing that fits
    model_calls integer NOT NULL,
    cost        numeric NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);

-- API tokens, sign-in links and console sessions. What one may do is read from the configuration.
CREATE TABLE credentials (
    id         text PRIMARY KEY,
    digest     bytea NOT NULL UNIQUE,  -- of the secret, which is stored nowhere
    kind       text NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    person     text NOT NULL,
    accounts   text[] NOT NULL,  -- theirs at the time, so that a namesake inherits nothing
    label      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);

-- Runs that were started over the API or from the console, and their steps as they happen.
CREATE TABLE runs (
    id              text PRIMARY KEY,
    person          text NOT NULL,
    idempotency_key text NOT NULL,
    request         jsonb NOT NULL,
    ticket_id       bigint REFERENCES tickets,  -- none for a dry run
    result          jsonb,
    created_at      timestamptz NOT NULL DEFAULT now(),
    UNIQUE (person, idempotency_key)
);
CREATE TABLE run_steps (
    run_id text REFERENCES runs ON DELETE CASCADE,
    number integer,
    kind   text NOT NULL,
    detail text NOT NULL,
    ms     integer NOT NULL,
    PRIMARY KEY (run_id, number)
);

-- Every message that leaves, written in the transaction that caused it.
CREATE TABLE outbox (
    id         bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    key        uuid NOT NULL DEFAULT gen_random_uuid(),  -- the receiver's idempotency key
    cause      text NOT NULL UNIQUE,  -- one cause, one message
    ticket_id  bigint REFERENCES tickets,
    payload    jsonb NOT NULL,
    state      text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'sent', 'failed')),
    attempts   integer NOT NULL DEFAULT 0,
    last_error text,
    queued_at  timestamptz NOT NULL DEFAULT now(),
    sent_at    timestamptz
);
CREATE INDEX outbox_by_ticket ON outbox (ticket_id);
CREATE INDEX outbox_unsent ON outbox (id) WHERE state <> 'sent';

-- The times of the latest sends to each destination, shared by all workers.
CREATE UNLOGGED TABLE pace (destination text PRIMARY KEY, slots timestamptz[] NOT NULL);

-- DingTalk's HTTP signatures leave out the body, so each is good only for the first body it came with.
CREATE TABLE signed_bodies (
    signature bytea PRIMARY KEY,  -- a digest of it
    body      bytea NOT NULL,     -- likewise
    seen_at   timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE audit_log (
    id        bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    at        timestamptz NOT NULL DEFAULT now(),
    action    text NOT NULL,
    actor     text NOT NULL,
    ticket_id bigint,
    refund_id text,
    detail    jsonb NOT NULL,
    -- What somebody wrote. The chain covers only its salted digest, so it can be erased.
    personal        text,
    salt            bytea,
    personal_digest bytea
);
CREATE TABLE audit_unsealed (audit_id bigint PRIMARY KEY);
CREATE TABLE audit_seals (position bigint PRIMARY KEY, audit_id bigint UNIQUE, hash bytea NOT NULL);
INSERT INTO audit_seals VALUES (0, NULL, sha256(''));

CREATE FUNCTION queue_for_sealing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.personal IS NOT NULL THEN
        NEW.salt := uuid_send(gen_random_uuid());
        NEW.personal_digest := sha256(NEW.salt || convert_to(NEW.personal, 'UTF8'));
    END IF;
    INSERT INTO audit_unsealed VALUES (NEW.id);
    RETURN NEW;
END $$;
CREATE TRIGGER queue_for_sealing BEFORE INSERT ON audit_log
    FOR EACH ROW EXECUTE FUNCTION queue_for_sealing();

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the audit log is append-only';
END $$;
CREATE TRIGGER append_only
    BEFORE DELETE OR TRUNCATE OR UPDATE OF id, at, action, actor, ticket_id, refund_id, detail,
        personal_digest
    ON audit_log EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_erased BEFORE UPDATE OF personal, salt ON audit_log
    FOR EACH ROW WHEN (NEW.personal IS NOT NULL) EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE OR UPDATE ON audit_seals
    EXECUTE FUNCTION refuse_change();

CREATE INDEX turns_by_time ON turns (created_at);
CREATE INDEX audit_log_by_refund ON audit_log (refund_id) WHERE refund_id IS NOT NULL;
CREATE INDEX audit_log_by_ticket ON audit_log (ticket_id) WHERE ticket_id IS NOT NULL;

-- The help centre. Workers search it in memory, and reload it when the revision changes.

CREATE TABLE passages (
    id        text PRIMARY KEY,
    position  integer NOT NULL,
    article   text NOT NULL,
    title     text NOT NULL,
    heading   text NOT NULL,
    text      text NOT NULL,
    language  text NOT NULL,
    asked_as  text NOT NULL,
    vector    bytea,  -- float32, little-endian
    vector_by text    -- the embedding model
);
CREATE TABLE help_centre (revision uuid NOT NULL);
INSERT INTO help_centre VALUES (gen_random_uuid());

CREATE TABLE model_calls (
    id            bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    at            timestamptz NOT NULL DEFAULT now(),
    ticket_id     bigint NOT NULL,
    purpose       text NOT NULL,
    model         text NOT NULL,
    input_tokens  integer NOT NULL,
    cached_tokens integer NOT NULL,  -- part of the input
    output_tokens integer NOT NULL,
    cost          numeric NOT NULL
);
-- The same tokens by the quarter hour, on which every time zone's day begins.
CREATE TABLE model_tokens (quarter timestamptz PRIMARY KEY, tokens bigint NOT NULL);
CREATE INDEX model_calls_by_time ON model_calls (at);
CREATE INDEX model_calls_by_ticket ON model_calls (ticket_id);

-- SQL written by a model. It runs inside customer_data.run, as a role that can read only the views
-- below. PostgreSQL forbids changing role inside a SECURITY DEFINER function, and the views take
-- their customer from a row that the role cannot write, not from a setting that it could.

CREATE SCHEMA customer_data;
CREATE UNLOGGED TABLE customer_data.scope (customer_id text NOT NULL);  -- never committed

CREATE VIEW customer_data.customers WITH (security_barrier) AS
    SELECT id, name, company, is_vip FROM customers
    WHERE id = (SELECT customer_id FROM customer_data.scope);
CREATE VIEW customer_data.subscriptions WITH (security_barrier) AS
    SELECT id, customer_id, plan, billing_cycle, status, seats, started_at, current_period_end,
           auto_renew
    FROM subscriptions WHERE customer_id = (SELECT customer_id FROM customer_data.scope);
CREATE VIEW customer_data.invoices WITH (security_barrier) AS
    SELECT id, customer_id, subscription_id, amount, currency, status, issued_at, paid_at,
           period_start, period_end, is_first_purchase
    FROM invoices WHERE customer_id = (SELECT customer_id FROM customer_data.scope);

CREATE FUNCTION customer_data.run(query text, most_rows integer) RETURNS SETOF json
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = customer_data, pg_temp AS $$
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
REVOKE ALL ON FUNCTION customer_data.run FROM PUBLIC;

-- Roles belong to the cluster and are not in a dump, so this runs at every start. Without the
-- right to make one it does nothing, and the SQL tool stays off.
CREATE PROCEDURE customer_data.set_up_reader() LANGUAGE plpgsql AS $$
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
END $$;

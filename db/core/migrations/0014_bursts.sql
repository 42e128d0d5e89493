ALTER TABLE tickets ADD answered_at timestamptz;  -- when a colleague last wrote to the customer
UPDATE tickets SET answered_at = replies.at FROM (
    SELECT ticket_id, max(at) AS at FROM audit_log
    WHERE action IN ('ticket.replied', 'ticket.agent_replied', 'reply.sent') GROUP BY 1
) replies WHERE tickets.id = replies.ticket_id;

-- One card for many tickets: an incident if they are alike, or else a digest.
CREATE SEQUENCE bundle_numbers;
CREATE TABLE bundles (
    id         text PRIMARY KEY DEFAULT 'BN' || nextval('bundle_numbers'),
    message_id bigint REFERENCES messages,  -- which an incident's tickets are like; a digest has none
    created_at timestamptz NOT NULL DEFAULT now(),
    grew_at    timestamptz NOT NULL DEFAULT now()
);

-- Each card or notice about a ticket that has come up for the support group, unasked.
CREATE TABLE arrivals (
    id             bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    ticket_id      bigint NOT NULL REFERENCES tickets,
    message_id     bigint REFERENCES messages,  -- that says what the ticket is about
    interaction_id text UNIQUE REFERENCES interactions ON DELETE CASCADE,
    outbox_id      bigint UNIQUE REFERENCES outbox ON DELETE CASCADE,
    state          text NOT NULL DEFAULT 'alone' CHECK (state IN ('alone', 'folded', 'asked_for')),
    messages       integer NOT NULL DEFAULT 1,  -- that it takes in the chat
    bundle_id      text REFERENCES bundles,
    at             timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(interaction_id, outbox_id) = 1)
);
CREATE INDEX arrivals_by_time ON arrivals (at);
CREATE INDEX arrivals_by_ticket ON arrivals (ticket_id);
CREATE INDEX arrivals_by_bundle ON arrivals (bundle_id, ticket_id);

-- One text for the tickets of an incident. Both are fixed when it is previewed.
CREATE TABLE mass_replies (
    id         text PRIMARY KEY,
    bundle_id  text NOT NULL REFERENCES bundles,
    text       text NOT NULL,
    ticket_ids bigint[] NOT NULL,
    customers  integer NOT NULL,
    written_by text NOT NULL,
    state      text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'sending', 'sent', 'discarded')),
    closed_by  text,
    sent_to    integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- As before, but urgent jobs have room of their own, which the rest can never fill.
DROP FUNCTION exchange_jobs;
CREATE FUNCTION exchange_jobs(
    taker uuid, done bigint[], queues text[], rooms integer[], urgent_rooms integer[], lease interval
) RETURNS TABLE (
    id bigint, queue text, task text, arguments jsonb, trace text, attempts integer
) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    urgent boolean;
    room   integer;
    taken  integer;
BEGIN
    DELETE FROM jobs WHERE id = ANY(done);
    FOR place IN 1..cardinality(queues) LOOP
        room := urgent_rooms[place];
        FOREACH urgent IN ARRAY ARRAY[true, false] LOOP
            -- Leases end at scattered times, so that a job which kills its worker is next run
            -- apart from those that died with it.
            RETURN QUERY UPDATE jobs
            SET worker = taker, attempts = attempts + 1, due_at = now() + lease * (1 + random() / 4)
            WHERE id = ANY(ARRAY(
                SELECT id FROM jobs due
                WHERE (queue, is_urgent) = (queues[place], urgent) AND due_at <= now() AND id = (
                    SELECT id FROM jobs WHERE lane = due.lane ORDER BY worker IS NULL, id LIMIT 1)
                ORDER BY due_at LIMIT room FOR UPDATE SKIP LOCKED
            )) RETURNING id, queue, task, arguments, trace, attempts;
            GET DIAGNOSTICS taken = ROW_COUNT;
            room := greatest(rooms[place] - taken, 0);
        END LOOP;
    END LOOP;
END $$;

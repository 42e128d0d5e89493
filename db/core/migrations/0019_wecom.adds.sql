-- Which process holds a connection of which there can be only one. A row and not a session's lock,
-- so that it works through a connection pooler.
CREATE TABLE connection_leases (
    name       text PRIMARY KEY,
    holder     uuid,  -- null while it is free, or while everyone has to stay away
    held_until timestamptz NOT NULL,
    is_open    boolean NOT NULL DEFAULT false,
    trouble    text NOT NULL DEFAULT ''  -- why its last holder let go
);

-- What other processes ask that holder to send. A row lives for a moment, while its sender waits.
CREATE TABLE relayed_requests (
    id        bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    name      text NOT NULL,
    sealed    bytea NOT NULL,  -- encrypted, since it may hold a sign-in link
    is_taken  boolean NOT NULL DEFAULT false,
    results   jsonb,
    queued_at timestamptz NOT NULL DEFAULT now()
);

-- WeCom gives a message no id and cannot change it later, so we remember each. No words are kept.
CREATE TABLE wecom_posts (
    id         text PRIMARY KEY,  -- our delivery's key, which is a card's task_id; or a person's msgid
    chat_id    text NOT NULL,
    code       text NOT NULL,  -- by which a quote is known: printed in ours, or a digest of theirs
    subject_id text,
    sent       text[] NOT NULL DEFAULT '{}',  -- digests of its parts that are known to have arrived
    shown      jsonb,  -- digests of what the chat has been told of a card
    posted_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON wecom_posts (code);

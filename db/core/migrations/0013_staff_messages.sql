-- Each message that staff wrote to the bot, without its words. A redelivery collides here.
CREATE TABLE mentions (
    id          bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    key         text NOT NULL UNIQUE,  -- platform:message, as a ticket's messages have it
    thread_key  text NOT NULL,  -- likewise, of the message that began its thread
    account     text NOT NULL,
    customer_id text,  -- whom it looked up, and so who "she" is in that thread
    is_answered boolean NOT NULL DEFAULT false,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX mentions_by_account ON mentions (account, id);
CREATE INDEX mentions_by_thread ON mentions (thread_key) WHERE customer_id IS NOT NULL;

-- What the staff's reader has settled, such as a customer who was named loosely.
ALTER TABLE messages ADD request jsonb;

-- Reading a colleague's message costs tokens, and opens no ticket.
ALTER TABLE model_calls ALTER ticket_id DROP NOT NULL;

CREATE INDEX customers_by_name ON customers (lower(name));
CREATE INDEX customers_by_company ON customers (lower(company));

-- How far each gateway's payments and refunds have been read.
CREATE TABLE sync_cursors (
    gateway       text PRIMARY KEY,
    read_until    timestamptz NOT NULL,
    failing_since timestamptz
);

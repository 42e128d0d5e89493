-- The pictures that came with it: each one's masked description, or why it has none. Never bytes.
ALTER TABLE messages ADD pictures jsonb NOT NULL DEFAULT '[]';

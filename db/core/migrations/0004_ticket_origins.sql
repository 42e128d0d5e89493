-- What kind of place a ticket's source is, so that no code needs a list of platforms or helpdesks.
ALTER TABLE tickets ADD origin text CHECK (origin IN ('webhook', 'helpdesk', 'chat', 'api'));
UPDATE tickets SET origin = CASE
    WHEN source IN ('webhook', 'api') THEN source
    WHEN source IN ('feishu', 'dingtalk') THEN 'chat'
    ELSE 'helpdesk' END;

-- What staff call it. Each helpdesk counts from one, and a chat message's id is too long to read.
ALTER TABLE tickets ALTER origin SET NOT NULL, ADD label text NOT NULL GENERATED ALWAYS AS (
    CASE origin WHEN 'webhook' THEN external_id
                WHEN 'helpdesk' THEN source || '-' || external_id
                ELSE 'G' || id::text END) STORED;
DROP INDEX tickets_by_external_id;
CREATE INDEX tickets_by_label ON tickets (lower(label));

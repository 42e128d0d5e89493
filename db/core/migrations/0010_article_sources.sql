-- Articles come from several places, and each place replaces only its own.
ALTER TABLE passages
    ADD source       text NOT NULL DEFAULT 'folder',  -- or 'learned', or a source's name
    ADD url          text,                            -- where a reader finds the article
    ADD is_for_staff boolean NOT NULL DEFAULT false;  -- never shown to a customer
CREATE INDEX passages_by_article ON passages (article);

-- A passage is cut into search terms once, and not by every worker that starts.
ALTER TABLE passages
    ADD terms    bytea,
    ADD terms_by text;  -- the version of the code that cut it

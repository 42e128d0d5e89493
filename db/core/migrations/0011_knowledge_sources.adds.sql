-- Each of [[knowledge.sources]], and how far the walk through it has come.
CREATE TABLE sources (
    name         text PRIMARY KEY,
    scope        text NOT NULL,  -- the settings that decide what it lists
    is_for_staff boolean NOT NULL,
    walk         integer NOT NULL DEFAULT 0,   -- the number of the latest walk
    places       jsonb NOT NULL DEFAULT '[]',  -- its folders and pages; empty once it has ended
    listed       integer NOT NULL DEFAULT 0,   -- how many of those are done
    failures     text[] NOT NULL DEFAULT '{}', -- why it missed a part of the source
    walked_at    timestamptz
);

-- What is remembered of an article, so that it is read again only if it has changed.
CREATE TABLE source_articles (
    article       text PRIMARY KEY,
    source        text NOT NULL REFERENCES sources ON DELETE CASCADE,
    walk          integer NOT NULL,  -- the last one that listed it
    label         text NOT NULL,     -- what a message calls it
    is_restricted boolean NOT NULL,  -- by the platform, whatever staff_only says
    version       text NOT NULL,     -- of the listing, when it was last read
    validators    jsonb NOT NULL,    -- the headers of a conditional request
    digest        text NOT NULL,     -- of its passages; empty if it has none
    note          text NOT NULL,     -- why it is left out, wholly or partly
    failure       text NOT NULL      -- why it could not be read
);
CREATE INDEX source_articles_by_walk ON source_articles (source, walk);

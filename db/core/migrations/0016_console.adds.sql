-- Its grounds and arithmetic in each language, for a console that is read in either.
ALTER TABLE refunds ADD translations jsonb NOT NULL DEFAULT '[]';

-- Why a message that had failed will never leave. Its state is then 'sent', as a draft's is:
-- nothing more is to be done with it.
ALTER TABLE outbox ADD dropped text CHECK (dropped IN ('outdated', 'dismissed'));

-- The console's forms as they were posted, so that a double click acts once.
CREATE TABLE submitted_forms (
    digest       bytea PRIMARY KEY,
    led_to       text,  -- the next page, once it has been dealt with
    submitted_at timestamptz NOT NULL DEFAULT now()
);

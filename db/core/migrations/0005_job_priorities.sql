ALTER TABLE pace RENAME TO rate_limits;

-- In each queue, a job that somebody is waiting for goes before the rest.
ALTER TABLE jobs ADD is_urgent boolean NOT NULL DEFAULT false;
DROP INDEX jobs_due;
CREATE INDEX jobs_due ON jobs (queue, is_urgent, due_at);

-- The table swings between empty and deep faster than statistics follow, so the plan is pinned.
DROP FUNCTION exchange_jobs;
CREATE FUNCTION exchange_jobs(
    taker uuid, done bigint[], queues text[], rooms integer[], lease interval
) RETURNS TABLE (
    id bigint, queue text, task text, arguments jsonb, trace text, attempts integer
) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
DECLARE
    urgent boolean;
    taken  integer;
BEGIN
    DELETE FROM jobs WHERE id = ANY(done);
    FOR place IN 1..cardinality(queues) LOOP
        FOREACH urgent IN ARRAY ARRAY[true, false] LOOP
            -- Leases end at scattered times, so that a job which kills its worker is next run
            -- apart from those that died with it.
            RETURN QUERY UPDATE jobs
            SET worker = taker, attempts = attempts + 1, due_at = now() + lease * (1 + random() / 4)
            WHERE id = ANY(ARRAY(
                SELECT id FROM jobs due
                WHERE (queue, is_urgent) = (queues[place], urgent) AND due_at <= now() AND id = (
                    SELECT id FROM jobs WHERE lane = due.lane ORDER BY worker IS NULL, id LIMIT 1)
                ORDER BY due_at LIMIT rooms[place] FOR UPDATE SKIP LOCKED
            )) RETURNING id, queue, task, arguments, trace, attempts;
            GET DIAGNOSTICS taken = ROW_COUNT;
            rooms[place] := rooms[place] - taken;
        END LOOP;
    END LOOP;
END $$;

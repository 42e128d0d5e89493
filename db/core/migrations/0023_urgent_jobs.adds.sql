-- As before, but it also says which jobs are urgent. An older worker names the columns that it reads.
DROP FUNCTION exchange_jobs;
CREATE FUNCTION exchange_jobs(
    taker uuid, done bigint[], queues text[], rooms integer[], urgent_rooms integer[], lease interval
) RETURNS TABLE (
    id bigint, queue text, task text, arguments jsonb, trace text, attempts integer,
    is_urgent boolean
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
            )) RETURNING id, queue, task, arguments, trace, attempts, is_urgent;
            GET DIAGNOSTICS taken = ROW_COUNT;
            room := greatest(rooms[place] - taken, 0);
        END LOOP;
    END LOOP;
END $$;

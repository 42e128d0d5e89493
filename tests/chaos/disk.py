"""A full disk under PostgreSQL, as an injected error.

On a real one a write fails only if it needs a new page, so here a share of them fails, by chance.
"""

import asyncio

# The switch is a sequence, since every open transaction sees one change at once.
_FIT = """
    CREATE SCHEMA disk;
    CREATE SEQUENCE disk.percent_refused MINVALUE 0 START 0;
    CREATE FUNCTION disk.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF random() * 100 < (SELECT last_value FROM disk.percent_refused) THEN
            RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
        END IF;
        RETURN NEW;
    END $$;
    DO $$
    DECLARE name text;
    BEGIN
        FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
            EXECUTE format('CREATE TRIGGER full_disk BEFORE INSERT OR UPDATE ON %I'
                           ' FOR EACH ROW EXECUTE FUNCTION disk.refuse()', name);
        END LOOP;
    END $$
"""


async def fit(rig):
    await rig.sql(_FIT)


async def fill(rig, percent=50):
    await rig.sql("SELECT setval('disk.percent_refused', %s)", [percent])


async def free(rig):
    await fill(rig, percent=0)


async def fill_for(rig, seconds, percent):
    await fill(rig, percent)
    await asyncio.sleep(seconds)
    await free(rig)

import asyncio
import tempfile
from pathlib import Path

import psycopg
import pytest

from db.core.errors import SetupError
from db.core.migrate import migrate
from db.postgres.cluster import private_cluster


async def test_processes_that_start_together_migrate_once(new_database):
    url = new_database("template0")

    await asyncio.gather(*(migrate(url) for _ in range(4)))

    with psycopg.connect(url) as conn:
        assert conn.execute("SELECT count(*) FROM refunds").fetchone() == (0,)


async def test_a_database_from_a_later_release_is_left_alone(env):
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute("INSERT INTO schema_migrations (name) VALUES ('9999_future.sql')")

    with pytest.raises(SetupError, match="later release"):
        await migrate(env["DATABASE_URL"])


def test_the_last_command_to_leave_stops_the_private_cluster_and_the_data_stays(
    tmp_path, monkeypatch
):
    # Deep, spaced and, for root, closed to the user that the server runs as.
    home = tmp_path / "my data" / ("deep" * 25)
    with tempfile.TemporaryDirectory(dir="/tmp") as elsewhere:
        Path(elsewhere).chmod(0o755)
        monkeypatch.setattr("db.postgres.binaries.default_home", lambda: Path(elsewhere))

        with private_cluster(home) as url:
            with private_cluster(home):
                pass
            with psycopg.connect(url) as conn:
                conn.execute("CREATE TABLE kept AS SELECT 1")
                assert conn.execute("SHOW listen_addresses").fetchone() == ("",)
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(url)

        with private_cluster(home) as url, psycopg.connect(url) as conn:
            assert conn.execute("TABLE kept").fetchall() == [(1,)]

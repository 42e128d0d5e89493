"""A real PgBouncer in front of a test's database."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

# Round robin, so that each transaction meets another session than the one before.
_SETTINGS = """
[databases]
* = host={host} port={port} user={user}
[pgbouncer]
unix_socket_dir = {folder}
listen_port = 6432
auth_type = any
pool_mode = {mode}
default_pool_size = 5
min_pool_size = 3
server_round_robin = 1
"""


@contextmanager
def running_pgbouncer(url, mode="transaction"):
    """The same database's address by way of the pooler, which listens only on a Unix socket."""
    finder = ["sh", Path(__file__).with_name("find-pgbouncer.sh")]
    program = subprocess.run(finder, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    server = conninfo_to_dict(url)
    owner = Path(server["host"]).stat().st_uid  # it refuses to run as root, as PostgreSQL does
    with tempfile.TemporaryDirectory(prefix="supportpilot-", dir="/tmp") as folder:
        os.chown(folder, owner, -1)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(_SETTINGS.format(**server, folder=folder, mode=mode))
        pooled = make_conninfo(url, host=folder, port=6432)
        with subprocess.Popen([program, "-q", settings], user=owner) as process:
            try:
                _wait_for(pooled, process)
                yield pooled
            finally:
                process.kill()


def _wait_for(url, process):
    while process.poll() is None:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            time.sleep(0.05)
    raise RuntimeError("PgBouncer did not start")

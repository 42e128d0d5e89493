"""A whole database to a file and back, with PostgreSQL's own tools."""

import os
import subprocess
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from db import binaries
from db.errors import SetupError


def dump(url: str, file: Path) -> None:
    """One consistent snapshot, while the service runs. The file appears only once it is whole."""
    draft = file.with_name(f"{file.name}.part")
    try:
        draft.touch(0o600)
        _run("pg_dump", url, "--format=custom", f"--file={draft}")
        draft.replace(file)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def load(url: str, file: Path) -> None:
    """Into an empty database, all of it or none."""
    with psycopg.connect(url, connect_timeout=10) as conn:
        if conn.execute("SELECT to_regclass('schema_migrations')").fetchone() != (None,):
            raise SetupError(
                "This database is in use. Point DATABASE_URL at an empty one,"
                " or SUPPORTPILOT_HOME at a new folder."
            )
    # The owners and grants are of the old server. The next migration makes the reader role anew.
    _run("pg_restore", url, "--single-transaction", "--no-owner", "--no-acl", str(file.absolute()))


def _run(tool: str, url: str, *arguments: str) -> None:
    # Arguments can be read by other users of the machine, and so must not hold the password.
    parts = conninfo_to_dict(url)
    password = {"PGPASSWORD": str(parts.pop("password"))} if "password" in parts else {}
    done = subprocess.run(
        [
            binaries.find() / tool,
            "--no-password",
            f"--dbname={make_conninfo('', **parts)}",
            *arguments,
        ],
        env=os.environ | password,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SetupError(f"{tool} failed: {' '.join(done.stderr.split())[:400]}")

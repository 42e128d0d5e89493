"""What went wrong in a real container. docs/installing.md says how that was checked."""

import shlex
import tomllib
from pathlib import Path

import psycopg

from db.postgres import binaries

ROOT = Path(__file__).parents[2]


def test_the_image_is_given_every_package_of_the_wheel_and_no_settings():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    rules = (ROOT / ".dockerignore").read_text().splitlines()

    let_in = {rule.removeprefix("!") for rule in rules if rule.startswith("!")}
    assert "*" in rules
    assert let_in == {*packages, "constraints.txt", "LICENSE", "pyproject.toml", "README.md"}


def test_newer_tools_restore_to_an_older_server(cli, env, new_database, tmp_path, monkeypatch):
    words = "SET transaction_timeout = 0;"
    with psycopg.connect(env["DATABASE_URL"]) as conn:
        conn.execute("CREATE TABLE notes (text text)")
        conn.execute("INSERT INTO notes VALUES (%s)", [words])
    assert cli("backup", "backup", **env).exit_code == 0

    # The machine's pg_restore, made to begin its script as version 17 does.
    real, empty = binaries.find(), new_database("template0")
    (tmp_path / "psql").symlink_to(real / "psql")
    (tmp_path / "pg_restore").write_text(
        f'#!/bin/sh\n{shlex.quote(str(real / "pg_restore"))} "$@" || exit\n'
        'script="${3#--file=}"\n'
        f'{{ printf "\\n{words}\\n"; cat "$script"; }} > newer.sql && mv newer.sql "$script"\n'
    )
    (tmp_path / "pg_restore").chmod(0o755)
    monkeypatch.setattr(binaries, "find", lambda: tmp_path)

    assert cli("restore", "backup", DATABASE_URL=empty).exit_code == 0
    with psycopg.connect(empty) as conn:
        assert conn.execute("SELECT text FROM notes").fetchall() == [(words,)]

"""Imports a million invoices, beside a bare COPY of the same file into the same table."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import psycopg

from bot.sandbox.world import COMPANY, load_sample_company
from db.core.connection import open_database
from db.postgres.cluster import throwaway_cluster

HEADER = (COMPANY / "invoices.csv").read_text().partition("\n")[0]


def invoices(count):
    yield HEADER + "\n"
    for number in range(count):
        day, owner = date(2024, 1, 1) + timedelta(number % 1000), f"{number % 9 + 1:04}"
        yield (
            f"B{number:08},C{owner},S{owner},{number % 3000}.99,CNY,paid,{day},{day},{day},"
            f"{day + timedelta(30)},false,ref{number}\n"
        )


async def fill(url):
    async with open_database(url) as db:
        await load_sample_company(db)


def bare_copy(url, file):
    with (
        psycopg.connect(url) as conn,
        file.open("rb") as source,
        conn.cursor().copy(f"COPY invoices ({HEADER}) FROM STDIN CSV HEADER") as copy,
    ):
        while block := source.read(1 << 20):
            copy.write(block)


def our_import(url, file):
    command = [sys.executable, "-m", "bot", "import", "invoices", file]
    subprocess.run(command, env=os.environ | {"DATABASE_URL": url}, check=True, capture_output=True)


def seconds_for(load, file):
    with throwaway_cluster() as url:
        asyncio.run(fill(url))
        start = time.perf_counter()
        load(url, file)
        return time.perf_counter() - start


def measure():
    """Our seconds, and the bare COPY's."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "invoices.csv")
        with path.open("w") as out:
            out.writelines(invoices(1_000_000))
        return seconds_for(our_import, path), seconds_for(bare_copy, path)

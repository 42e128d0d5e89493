"""Measures triage and search on labelled data sets, through the command line.

    python -m tests.measure.public_data FOLDER

Each folder inside holds intents.jsonl ({text, category, asks_refund}), or corpus.jsonl
({id, title, text}) with queries*.jsonl ({query, relevant}). With EMBEDDING_* set, search is hybrid.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.sandbox.world import COMPANY
from db.postgres.cluster import throwaway_cluster


def read(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def supportpilot(*arguments):
    command = [sys.executable, "-m", "bot", *arguments, "--json"]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return [json.loads(line) for line in done.stdout.splitlines()]


def share(marks):
    return f"{sum(marks) / len(marks):.3f} of {len(marks)}"


def measure_triage(files):
    verdicts = {True: [], False: []}
    for file in files:
        pairs = list(zip(read(file), supportpilot("ask", "--file", file), strict=True))
        marks = [row["category"] == got["category"] for row, got in pairs]
        print(f"{file.parent.name}: category {share(marks)}")
        for row, got in pairs:
            if row["asks_refund"] is not None:
                verdicts[row["asks_refund"]].append(got["asks_refund"] == row["asks_refund"])
    for truth, marks in verdicts.items():
        if marks:
            print(f"asks_refund on the {truth} rows: {share(marks)}")


def measure_search(corpus):
    with tempfile.TemporaryDirectory() as folder:
        for article in read(corpus):
            front = f"---\ntitle: {json.dumps(article['title'], ensure_ascii=False)}\n---\n"
            Path(folder, f"{article['id']}.md").write_text(front + article["text"])
        supportpilot("kb", "load", folder)
    for file in sorted(corpus.parent.glob("queries*.jsonl")):
        results = supportpilot("kb", "search", "--file", file, "--limit", "3")
        recalls = [
            len({hit["article"] for hit in got["hits"]} & set(row["relevant"]))
            / len(row["relevant"])
            for row, got in zip(read(file), results, strict=True)
        ]
        print(f"{corpus.parent.name}/{file.name}: recall@3 {share(recalls)}")


if __name__ == "__main__":
    with throwaway_cluster() as url:
        os.environ.update(DATABASE_URL=url, SUPPORTPILOT_CONFIG=str(COMPANY / "supportpilot.toml"))
        data = Path(sys.argv[1])
        measure_triage(sorted(data.glob("*/intents.jsonl")))
        for each in sorted(data.glob("*/corpus.jsonl")):
            measure_search(each)

"""Fits agent/knowledge/choosing/points.toml on the help centres in tests/data.

    python -m tests.measure.fit_points    # needs the extra `local`, and about ten minutes

It is a logistic regression over each question's candidates and "no answer".
"""

import asyncio
import re
import tomllib
from collections import defaultdict
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np

from agent.knowledge.choosing.evidence import NO_ANSWER
from agent.knowledge.choosing.ranking import Earlier, rank
from agent.knowledge.library import Audience, Library
from agent.knowledge.preparing import embed_missing
from agent.language.text import language_of
from agent.llm.local import models
from bot.imports.help_centre import load_help_centre
from db.core.connection import open_database
from db.knowledge import help_centre
from db.postgres.cluster import throwaway_cluster
from tests.measure.help_centres import OUR_OWN, articles_of
from tests.measure.public_data import read

POINTS = Path(files("agent.knowledge.choosing") / "points.toml")
# These may only count against a passage, and all others only for it.
AGAINST = {"missing subjects", "foreign subjects", "foreign kind", "single word", "length"}
PENALTY = 0.3  # on the square of each number of points


def answers(passage, question):
    text = f"{passage.full_title}\n{passage.text}"
    return passage.article in question["articles"] and bool(re.search(question["has"], text))


async def examples_of(centre, library):
    """For each question, its candidates' evidence and whether each of them answers it."""
    async with library.db.connection() as conn:
        passages = await help_centre.passages(conn)
    rows = {row["id"]: row for file in sorted(centre.glob("*.jsonl")) for row in read(file)}
    for question in rows.values():
        earlier, first = None, rows.get(question.get("after"), question)
        if first is not question:
            quoted = next((each.id for each in passages if answers(each, first)), None)
            earlier = Earlier(first["text"], quoted)
        audience = Audience(language_of(first["text"]))
        ranking = await rank(library, question["text"], audience, earlier=earlier)
        if found := ranking.candidates:
            marks = [answers(each.passage, question) for each in found]
            yield ranking.level, ([each.evidence for each in found], marks)


async def examples_by_level(url, embedder, reranker):
    found = defaultdict(list)
    async with open_database(url) as db:
        for centre in OUR_OWN:
            await load_help_centre(db, articles_of(centre))
            await embed_missing(db, embedder)
            for helpers in product((None, embedder), (None, reranker)):
                async for level, example in examples_of(centre, Library(db, *helpers)):
                    found[level].append(example)
    return found


def most_likely_points(examples, kinds):
    """By Newton's method. The last is that of "no answer"."""
    none = [0] * len(kinds) + [1]
    rows = [
        np.array([[*(each[kind] for kind in kinds), 0] for each in evidence] + [none], float)
        for evidence, _ in examples
    ]
    are_right = [np.array([*marks, not any(marks)]) for _, marks in examples]
    points, penalty = np.zeros(len(none)), np.diag([PENALTY] * len(kinds) + [0.001])
    for _ in range(50):
        slope, curve = penalty @ points, penalty.copy()
        for values, is_right in zip(rows, are_right, strict=True):
            odds = np.exp(values @ points)
            chances, wanted = odds / odds.sum(), odds * is_right / (odds * is_right).sum()
            slope += values.T @ (chances - wanted)
            curve += (values.T * chances) @ values - np.outer(chances @ values, chances @ values)
        step = np.linalg.solve(curve, slope)
        points -= step / max(abs(step).max(), 1)
    return dict(zip([*kinds, NO_ANSWER], points, strict=True))


def fit(examples, kinds):
    """Evidence that points the wrong way, or hardly at all, is left out."""
    points = most_likely_points(examples, kinds)
    worth = {kind: -points[kind] if kind in AGAINST else points[kind] for kind in kinds}
    if min(worth.values()) >= 0.1:
        return points
    return fit(examples, [kind for kind in kinds if kind != min(worth, key=worth.get)])


def write(by_level):
    kept = POINTS.read_text().partition("\n[words]")[0]
    by_hand, tables = tomllib.loads(kept)["every level"], [kept.strip()]
    for level, examples in by_level.items():
        points = fit(examples, [kind for kind in examples[0][0][0] if kind not in by_hand])
        lines = (f'"{kind}" = {value:.2f}' for kind, value in points.items())
        tables.append("\n".join([f'["{level}"]' if " " in level else f"[{level}]", *lines]))
    POINTS.write_text("\n\n".join(tables) + "\n")


if __name__ == "__main__":
    with throwaway_cluster() as url:
        write(asyncio.run(examples_by_level(url, *models.load())))

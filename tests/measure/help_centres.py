"""Scores the answers from help centres, through the command line.

    python -m tests.measure.help_centres [FOLDER…]

Each folder has help/, and questions.jsonl with lines of {text, articles, has}: the articles that
answer, and a pattern for the key fact. Both are empty if nothing answers. Without a folder it takes
those in tests/data. The models are those that the environment gives the product.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path

from bot.sandbox.samples import SAMPLES
from db.postgres.cluster import throwaway_cluster
from tests.measure.public_data import read, supportpilot
from tests.support.harness import DATA

OUR_OWN = sorted((DATA / "help-centres").iterdir())


def articles_of(centre):
    """The sample companies' articles are part of the product."""
    return centre / "help" if (centre / "help").is_dir() else SAMPLES[centre.name].folder / "help"


def verdict_on(result, question):
    cited = {each.rpartition("#")[0] for each in result["citations"]}
    if not cited:
        return "pointed" if set(result["suggested"]) & set(question["articles"]) else "silent"
    is_right = cited & set(question["articles"]) and re.search(question["has"], result["reply"])
    return "right" if is_right and result["outcome"] == "answered" else "wrong"


def summary(results, questions):
    counts = Counter(map(verdict_on, results, questions))
    right, wrong, helped = counts["right"], counts["wrong"], counts["right"] + counts["pointed"]
    answerable = sum(bool(each["articles"]) for each in questions)
    return (
        f"right {right}/{answerable} ({right / answerable:.0%}),"
        f" right or pointed {helped}/{answerable} ({helped / answerable:.0%}),"
        f" wrong {wrong}/{len(questions)} ({wrong / len(questions):.1%})"
    )


if __name__ == "__main__":
    with throwaway_cluster() as url:
        config = SAMPLES["saas"].folder / "supportpilot.toml"
        os.environ.update(DATABASE_URL=url, SUPPORTPILOT_CONFIG=str(config))
        for centre in list(map(Path, sys.argv[1:])) or OUR_OWN:
            supportpilot("kb", "load", articles_of(centre))
            results = supportpilot("ask", "--file", centre / "questions.jsonl")
            print(f"{centre.name}: {summary(results, read(centre / 'questions.jsonl'))}")

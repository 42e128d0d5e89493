"""Learned answers as files, in which their text is never markup or a formula."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Sequence

from cards.wording import inert_cell
from db.knowledge.learned import Article

# What Markdown, HTML or MDX would act on: anywhere, and at the start of a line.
_MARKUP = re.compile(r"[\\`*_~\[<>&{|#$]|^[-+=:!]|(?<=\d)[.)](?=\s|$)|^[ie](?=mport\s|xport\s)")


def as_markdown(articles: Sequence[Article]) -> bytes:
    """A zip with a file for each, since an article has one title and one language."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for article in articles:
            archive.writestr(f"learned-{article.id}.md", _markdown(article))
    return file.getvalue()


def as_csv(articles: Sequence[Article]) -> bytes:
    file = io.StringIO()
    rows = (map(inert_cell, (each.question, each.answer, each.asked_as)) for each in articles)
    csv.writer(file).writerows([("question", "answer", "asked_as"), *rows])
    return file.getvalue().encode("utf-8-sig")  # without the BOM, Chinese Excel reads it as GBK


FORMATS = {
    "markdown": (as_markdown, "learned-answers.zip", "application/zip"),
    "csv": (as_csv, "learned-answers.csv", "text/csv"),
}


def _markdown(article: Article) -> str:
    wordings = [article.question, *article.asked_as.splitlines()]
    hints = " | ".join(re.sub(r"[|<>`{]|--", " ", each) for each in wordings)
    lines = filter(None, map(str.strip, article.answer.splitlines()))
    parts = [
        f"---\ntitle: {json.dumps(article.question, ensure_ascii=False)}\n---",
        f"<!-- asked: {hints} -->",
        *(_MARKUP.sub(lambda found: f"&#{ord(found[0])};", line) for line in lines),
    ]
    return "\n\n".join(parts) + "\n"

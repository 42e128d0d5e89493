"""Makes contracts as Word and PDF files, and reads the comments that come back."""

import re
import zlib
from dataclasses import dataclass
from io import BytesIO
from itertools import groupby
from pathlib import Path

import docx
from docx.oxml.ns import qn

from supportpilot.skills import File

SAMPLES = Path(__file__).parents[1] / "data/contracts"


@dataclass
class Sample:
    name: str
    value: str
    lines: list[str]
    risks: set[tuple[int, str]]  # a line's index, and a rule's name


def sample(path):
    value, *rows = path.read_text("utf-8").splitlines()
    parts = [row.partition(" => ") for row in rows]
    risks = {(at, name) for at, (_, _, names) in enumerate(parts) for name in names.split()}
    return Sample(path.stem, value, [text for text, _, _ in parts], risks)


def document_of(*lines):
    document = docx.Document()
    for is_table, group in groupby(lines, lambda line: " | " in line):
        rows = [line.split(" | ") for line in group]
        table = document.add_table(0, max(map(len, rows))) if is_table else None
        for texts in rows:
            if table is None:
                document.add_paragraph(texts[0])
                continue
            for cell, text in zip(table.add_row().cells, texts, strict=False):
                cell.text = text
    return document


def saved(document, name="contract.docx"):
    content = BytesIO()
    document.save(content)
    return File(name, content.getvalue())


def word(*lines, name="contract.docx"):
    return saved(document_of(*lines), name)


def pdf(*pages, name="contract.pdf"):
    """A page is its lines, in a Chinese font that every reader has, or else its own stream."""
    font = (
        b"<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts["
        b"<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/DW 1000/W[1 95 500]"
        b"/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>"
        b"/FontDescriptor<</FontBBox[0 -200 1000 900]>>>>]>>"
    )
    kids = b" ".join(b"%d 0 R" % (4 + 2 * at) for at in range(len(pages)))
    tree = b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", tree, font]
    for number, page in enumerate(pages, 1):
        stream = zlib.compress(page if isinstance(page, bytes) else _drawn(page, number), 1)
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(stream), stream),
        ]
    content, index = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, each)
    size = len(objects) + 1
    end = b"xref\n0 %d\n%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return File(name, content + end % (size, index, size, len(content)))


SCANNED_PAGE = b"q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def _drawn(lines, number):
    placed = [(800, "内部文件 注意保密"), (40, f"第 {number} 页")]
    placed[1:1] = [(740 - 20 * at, line) for at, line in enumerate(lines)]
    shown = "BT /F 12 Tf 60 {} Td <{}> Tj ET"
    return "\n".join(shown.format(y, text.encode("utf-16-be").hex()) for y, text in placed).encode()


def comments_in(file):
    """Each comment's text, with the words that it is on."""
    document = docx.Document(BytesIO(file.content))
    covered, open_ids = {}, set()
    for each in document.element.body.iter():
        if each.tag == qn("w:commentRangeStart"):
            open_ids.add(int(each.get(qn("w:id"))))
        elif each.tag == qn("w:commentRangeEnd"):
            open_ids.remove(int(each.get(qn("w:id"))))
        elif each.tag == qn("w:t"):
            covered |= {key: covered.get(key, "") + (each.text or "") for key in open_ids}
    assert not open_ids
    return [(each.text, covered.get(each.comment_id, "")) for each in document.comments]


def words_under(file, pattern):
    return [words for text, words in comments_in(file) if re.match(pattern, text)]

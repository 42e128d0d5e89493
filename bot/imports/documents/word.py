"""Word documents, as they read with every tracked change accepted."""

import re
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from agent.knowledge.markup import Block
from agent.knowledge.reading.blocks import blocks_of
from agent.knowledge.reading.document import tidy
from agent.knowledge.reading.page import parse_page
from agent.knowledge.reading.tables import is_bold
from bot.imports.documents.headings import BOLD_LEVEL, could_be_heading, outlined
from bot.imports.documents.reading import Reading, Unreadable, check_office_file, is_media

_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {n}'] => h{min(n + 1, 6)}:fresh" for n in range(1, 7)),
        *(f"p[style-name='标题 {n}'] => h{min(n + 1, 6)}:fresh" for n in range(1, 7)),
        *(f"p.Heading{n} => h{min(n + 1, 6)}:fresh" for n in range(1, 7)),
        *(f"p[style-name='toc {n}'] => !" for n in range(1, 10)),
        "p[style-name='TOC Heading'] => !",
    ]
)
_SWITCHED_OFF = re.compile(rb'<w:(?:d?strike|vanish) w:val="(?:0|false|off)" ?/>')
_NOT_SHOWN = re.compile(rb"<w:(?:dstrike|vanish)\b[^<>]*/>")


def read_word(path: Path) -> Reading:
    import mammoth

    check_office_file(path)
    html = mammoth.convert_to_html(
        _text_parts(path),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    ).value
    page = parse_page(html)
    if page.img and not page.get_text(strip=True):
        raise Unreadable("scan", "has only pictures. Run OCR on it, or load the original text.")
    bold = {tidy(each.get_text()) for each in page.find_all("p", recursive=False) if is_bold(each)}
    return Reading(outlined([_heading_if_bold(block, bold) for block in blocks_of(page)]))


def _text_parts(path: Path) -> BytesIO:
    """Mammoth knows only the single strike, so a double one and hidden text are marked as that."""
    copy = BytesIO()
    with ZipFile(path) as original, ZipFile(copy, "w") as packed:
        for name in original.namelist():
            if not is_media(name):
                xml = _SWITCHED_OFF.sub(b"", original.read(name))
                packed.writestr(name, _NOT_SHOWN.sub(b"<w:strike/>", xml))
    return copy


def _heading_if_bold(block: Block, bold: set[str]) -> Block:
    is_heading = not block.level and block.text in bold and could_be_heading(block.text)
    return replace(block, level=BOLD_LEVEL) if is_heading else block

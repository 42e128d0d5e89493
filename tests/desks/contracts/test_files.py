"""Files as people really send them, through the skill's test kit."""

import struct
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from supportpilot.desks.contracts import skill
from supportpilot.desks.contracts.clauses import split
from supportpilot.desks.contracts.files.opening import read
from supportpilot.skills import File
from supportpilot.testing import Trial
from tests.support.contracts import (
    SCANNED_PAGE,
    comments_in,
    document_of,
    pdf,
    saved,
    word,
    words_under,
)

W = nsdecls("w")
HELP_FILES = Path(__file__).parents[2] / "data/help/documents"


async def review(*files):
    return await Trial(skill=skill).ask("", *files, intent="review_contract")


async def labels_of(file):
    return [each.label or each.place.name for each in split(await read(file.content))]


@pytest.mark.parametrize(
    ("lines", "labels"),
    [
        (
            "合同/第一条 定义\t1/第一条 定义/1.1 甲。/1.5万元由甲方付。/1.2 乙："
            "/（一）丙；/第二条 付款"
            "/1、丁。/第一条约定的除外。/２．戊。/（以下无正文）/附件一 清单/一、己。",
            "OPENING, 1.1, 1.2, 第二条 1, 第二条 ２, SIGNATURES, 附件一 一",
        ),
        ("一、甲。\n二、乙。\n1. 丙。\n三、丁。", "一, 二, 二 1, 三"),
        (
            "ARTICLE I/It starts./Section 3 applies here./ARTICLE II/It covers:"
            "/(a) this;/Exhibit A",
            "ARTICLE I, ARTICLE II, Exhibit A",
        ),
        ("(1) One thing./(2) Another.", "(1), (2)"),
        ("1.1 | It starts./1.2 | It ends.", "1.1, 1.2"),
        ("Dear Ann,/We agree./Yours, Bo.", "2, 3"),
    ],
)
async def test_clauses_have_the_contracts_own_numbers(lines, labels):
    assert await labels_of(word(*lines.split("/"))) == labels.split(", ")


async def test_automatic_numbers_are_counted_as_word_counts_them():
    document = docx.Document()
    levels = [("chineseCountingThousand", "第%1条", ""), ("decimal", "%1.%2", "<w:isLgl/>")]
    design = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{10 if at == 0 else 1}"/>'
        f'<w:numFmt w:val="{style}"/>{legal}<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (style, text, legal) in enumerate(levels)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="77">{design}</w:abstractNum>')
    )
    listed, restarted = numbering.add_num(77), numbering.add_num(77)
    restarted.add_lvlOverride(0).add_startOverride(1)
    style = document.styles["Heading 1"].element.get_or_add_pPr().get_or_add_numPr()
    style.get_or_add_numId().val = listed.numId

    def add(text, num, depth):
        number = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
        number.get_or_add_ilvl().val, number.get_or_add_numId().val = depth, num.numId

    document.add_heading("价款", 1)
    add("甲。", listed, 1)
    add("乙。", listed, 1)
    document.add_heading("丙。", 1)
    add("丁。", listed, 1)
    add("戊。", restarted, 0)
    assert await labels_of(saved(document)) == ["10.1", "10.2", "第十一条", "11.1", "第一条"]


async def test_a_word_file_keeps_its_formatting_and_gains_comments_on_the_very_words():
    document = document_of("第一条 合同总价为80万元。", "条款 | 乙方承担无限责任。 | 备注")
    document.add_comment(document.paragraphs[0].runs, "Theirs", author="对方")
    change = 'w:author="对方" w:id="90"'
    for runs in (
        "<w:r><w:rPr><w:b/></w:rPr><w:t>第二条 期限一年。期满后</w:t></w:r>"
        f"<w:del {change}><w:r><w:delText>不得</w:delText></w:r></w:del>"
        "<w:r><w:rPr><w:strike/></w:rPr><w:t>不再</w:t></w:r>"
        f"<w:ins {change}><w:r><w:t>自\u200b动</w:t></w:r></w:ins>"
        "<w:r><w:rPr><w:i/></w:rPr><w:t>续约。其余</w:t><w:tab/><w:t>不变。</w:t></w:r>",
        '<w:r><w:t>第三条 见注。</w:t></w:r><w:r><w:footnoteReference w:id="2"/></w:r>'
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>甲方有权随时解除本合同。</w:t></w:r>",
        "<w:r><w:t>图</w:t><w:pict><w:txbxContent><w:p><w:r><w:t>甲方概不负责。</w:t></w:r></w:p>"
        "</w:txbxContent></w:pict></w:r>",
    ):
        document.element.body.insert(-1, parse_xml(f"<w:p {W}>{runs}</w:p>"))
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>乙方放弃索赔。</w:t></w:r></w:p></w:footnote>'
    blob = f"<w:footnotes {W}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, blob)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.sections[0].footer.paragraphs[0].text = "最终解释权归甲方"
    original = saved(document)

    reply = await review(original)

    [result] = reply.files
    assert result.name == "contract (reviewed).docx"
    assert words_under(result, "Medium risk: Automatic renewal") == ["期满后不再自\u200b动续约。"]
    assert words_under(result, "High risk: Unlimited") == ["条款乙方承担无限责任。"]
    assert words_under(result, "High risk: One party may end") == ["甲方有权随时解除本合同。"]
    assert words_under(result, "Theirs") == ["第一条 合同总价为80万元。"]
    said = "\n".join(text for text, _ in comments_in(result))
    for aside in ("乙方放弃索赔。", "甲方概不负责。", "最终解释权归甲方"):
        assert f"text box says: “{aside}”" in said
    assert "tracked changes" in reply.text
    assert "hidden text" in reply.text
    assert reply.proposal.also_signed_by == ["finance"]
    assert (await read(result.content)).text == (await read(original.content)).text
    body = docx.Document(BytesIO(result.content)).element.body
    assert body.xpath(".//w:r[w:rPr/w:b]/w:t/text()") == ["第二条 期限一年。", "期满后"]
    assert body.xpath(".//w:r[w:rPr/w:i]/w:t/text()") == ["续约。", "其余", "不变。"]
    assert body.xpath(".//w:del//w:delText/text()") == ["不得"]


async def test_a_pdf_becomes_a_word_file_and_a_scanned_page_is_named():
    first = [
        "第一条 合同总价为人民币80万元。",
        "第二条 本合同有效期为一年，期满前三十日内双方均未提出书面异议的，本合同自",
    ]
    second = ["动续约一年。", "第三条 一式两份。"]

    whole, partly = await review(pdf(first, second)), await review(pdf(first, second, SCANNED_PAGE))

    assert words_under(whole.files[0], "Medium risk") == [first[1] + second[0]]
    assert "Value: CNY 800,000" in whole.text
    assert whole.proposal is None
    assert "Page 3 has a scan" in partly.text
    assert partly.proposal.also_signed_by == ["finance"]


def archive(parts, declared=None):
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as file:
        for name, data in parts.items():
            file.writestr(name, data)
    size = struct.pack("<I", len(data))
    return content.getvalue().replace(size, struct.pack("<I", declared or len(data)))


async def test_a_link_that_wps_left_broken_is_passed_over():
    with ZipFile(BytesIO(word("合同总价为80万元。").content)) as file:
        parts = {name: file.read(name) for name in file.namelist()}
    link = f'<Relationship Id="x" Type="{RELATIONSHIP_TYPE.IMAGE}" Target="../NULL"/></Rel'
    links = parts["word/_rels/document.xml.rels"]
    parts["word/_rels/document.xml.rels"] = links.replace(b"</Rel", link.encode())
    assert "Value: CNY 800,000" in (await review(File("a.docx", archive(parts)))).text


OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(512)
UNREADABLE = {
    "empty": (lambda: b"", "no text in it"),
    "blank": (lambda: word(" ").content, "no text in it"),
    "scan": (lambda: pdf(SCANNED_PAGE).content, "a scan"),
    "locked pdf": (lambda: (HELP_FILES / "locked.pdf").read_bytes(), "a password"),
    "locked word": (lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "a password"),
    "doc": (lambda: OLD_OFFICE, "old .doc"),
    "cut pdf": (lambda: pdf(["甲"]).content[:-40], "damaged"),
    "cut word": (lambda: word("甲").content[:9000], "damaged"),
    "web page": (lambda: b"<html>Sign in</html>", "not a PDF or a Word"),
    "workbook": (lambda: archive({"xl/workbook.xml": b"<a/>"}), "not a PDF or a Word"),
    "zip bomb": (lambda: archive({"word/document.xml": bytes(21 << 20)}), "unpacks to far more"),
    "lying bomb": (lambda: archive({"word/document.xml": bytes(21 << 20)}, 99), "damaged"),
    "large": (lambda: b"%PDF-" + bytes(15 << 20), "over 15 MB"),
    "long": (lambda: word("甲" * 200_001).content, "200,000 characters"),
    "many pages": (lambda: pdf(*[["甲"]] * 151).content, "over 150 pages"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
async def test_a_file_that_cannot_be_read_is_told_why(kind):
    content, cause = UNREADABLE[kind]
    reply = await review(File("a.docx", content()))
    assert reply.text.startswith("I did not review a.docx")
    assert cause in reply.text
    assert (reply.files, reply.proposal) == ([], None)


async def test_it_takes_one_contract():
    assert "Send me the contract" in (await review()).text
    assert "reviewed none" in (await review(word("甲"), word("乙"))).text
    assert "Review of contract.docx" in (await review(File("a.png", b"x"), word("甲"))).text

import csv
import io
import json
import zipfile

from bot.sandbox.world import COMPANY

QUESTION = '=1+1 "quoted": <b>scanner</b> #1 --> | x?'
ANSWER = (
    "# Not a *heading* <Foo a>\n1. <script>alert(1)</script> &amp; `code` ~~80~~ [a](b)\n"
    "import x from 'y'\n---\n::: {/* note */} a_b_c \\n $5"
)


async def test_answers_are_written_edited_exported_and_removed_as_plain_text(world, amy, tmp_path):
    async def found():
        (row,) = (await world.cli("kb", "search", "scanner", "--json")).stdout.splitlines()
        hits = json.loads(row)["hits"]
        return [(each["title"], each["text"]) for each in hits if "learned" in each["article"]]

    def save(path="new", **changes):
        return amy.submit(f"/console/answers/{path}", **{"question": QUESTION} | changes)

    assert (await save(answer="No.")).status_code == 303
    for refused in (
        await save(answer="Twice."),
        await save(question=" ", answer="Twice."),
        await save(question="?" * 201, answer="Twice."),
    ):
        assert (refused.status_code, "Twice." in refused.text) == (422, True)
    await save(1, answer=ANSWER.replace("\n", "\r\n"), asked_as="barcode gun")
    await world.cli("kb", "load", COMPANY / "help")
    assert await found() == [(QUESTION, ANSWER)]
    for path in ("", "?q=BARCODE", "/1"):
        page = (await amy.get(f"/console/answers{path}")).text
        assert "&lt;script&gt;" in page
        assert "<script>" not in page

    sheet = (await amy.get("/console/answers/export?format=csv")).content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(sheet)))[1] == [f"'{QUESTION}", ANSWER, "barcode gun"]
    archive = (await amy.get("/console/answers/export?format=markdown")).content
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "help")
    await amy.submit("/console/answers/1/remove")
    assert (await found(), (await amy.get("/console/answers/1")).status_code) == ([], 404)
    await world.cli("kb", "load", tmp_path / "help")
    assert await found() == [(QUESTION, ANSWER)]

    assert await world.sql(
        "SELECT action FROM audit_log WHERE action ^@ 'article' AND actor = 'Amy' ORDER BY id"
    ) == [(f"article.{each}",) for each in ("added", "edited", "exported", "exported", "removed")]

    ticket = await world.write("lina@example.com", "可以连接电子秤吗？")
    for text in ("可以，用串口线连接。", "可以，用串口线连接。", " "):
        await amy.submit("/console/tickets/1/reply", text=text, key="one form")
    await world.settle()
    assert [each["text"] for each in ticket.replies[1:]] == ["可以，用串口线连接。"]
    assert "收录" in world.sandbox.support[-1].buttons

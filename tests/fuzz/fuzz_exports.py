"""A damaged export is read, or refused in words. It never ends in a traceback."""

import csv
import io
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from hypothesis import strategies as st

from bot.imports.exports.reader import read_bill, read_export
from bot.imports.sheets import readings_of
from db.core.errors import SetupError
from tests.fuzz.damage import ODD_TEXT, damaged_bytes
from tests.fuzz.limits import fuzzed
from tests.fuzz.storable import assert_storable

EXPORTS = Path(__file__).parents[1] / "data/exports"
WORKBOOK = EXPORTS / "taobao-orders.xlsx"
FILES = [*sorted(EXPORTS.glob("*.csv")), WORKBOOK]
TABLES = [[cells for _, cells in readings_of(path)[0]()] for path in FILES]
with zipfile.ZipFile(WORKBOOK) as book:
    PARTS = {name: book.read(name) for name in book.namelist()}
ODD_CELLS = st.sampled_from(
    [
        *("0", "-0.00", "(5)", "1e99", "999999999999.99", "0.001", "1,000", "99999999999"),
        *("JPY", "KWD", "XXX", "#REF!", "合计", "\\", "`", "13/13/2026", "01/02/03", "45000.5"),
        *("0001-01-01 00:00:00", "9999-12-31 23:59:59", "2026-02-30", "2026-10-08 24:00"),
        *("2026-10-08 10:00 +99:99", "Oct 2026 99999999999999999999", "Oct 8 2026 10:00 +9999"),
    ]
)


def packed(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packing:
        for name, content in files.items():
            packing.writestr(name, content)
    return archive.getvalue()


@st.composite
def with_other_cells(draw):
    rows = [list(cells) for cells in draw(st.sampled_from(TABLES))]
    chance = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        row = chance.choice([each for each in rows if each])
        elsewhere = chance.choice(chance.choice(rows) or [""])
        place = chance.choice([n for n, cell in enumerate(row) if cell] or [0])
        row[place] = draw(ODD_CELLS | ODD_TEXT | st.just(elsewhere))
    text = io.StringIO()
    csv.writer(text, escapechar="\x7f").writerows(rows)
    return text.getvalue().encode(errors="replace")


@st.composite
def with_a_damaged_part(draw):
    name = draw(st.sampled_from(sorted(PARTS)))
    return packed(PARTS | {name: draw(damaged_bytes(PARTS[name]))})


def read_whole_or_not_at_all(raw):
    with tempfile.NamedTemporaryFile() as file, suppress(SetupError):
        file.write(raw)
        file.flush()
        export = read_export(readings_of(Path(file.name)))
        assert_storable(export.records)
        assert all(each.amount.value > 0 for each in export.payments)
    with suppress(SetupError):
        assert_storable(read_bill(raw))


@fuzzed(with_other_cells())
def test_odd_cells(raw):
    read_whole_or_not_at_all(raw)


_A_ZIPPED_BILL = packed({"bill.csv": FILES[0].read_bytes()})


@fuzzed(st.sampled_from([_A_ZIPPED_BILL, *map(Path.read_bytes, FILES)]).flatmap(damaged_bytes))
def test_damaged_files(raw):
    read_whole_or_not_at_all(raw)


@fuzzed(with_a_damaged_part())
def test_workbooks_with_a_damaged_part(raw):
    read_whole_or_not_at_all(raw)

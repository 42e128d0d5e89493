"""`import auto`: gateways' and shops' own exports."""

import json

from tests.support.harness import DATA

EXPORTS = DATA / "exports"
FILES = sorted(each for each in EXPORTS.glob("*-*") if each.suffix != ".jsonl")


def expected(file):
    return list(map(json.loads, file.with_suffix(".expected.jsonl").read_text().splitlines()))


def test_each_layout_gives_its_charges_and_a_second_import_adds_nothing(cli):
    assert len(FILES) == 7
    for file in FILES:
        assert cli("import", "auto", file, "--json").rows == expected(file), file.name
    for file in FILES:
        again = cli("import", "auto", file).stdout
        assert again.endswith(": 0 added, 0 changed. Refunds that are new to us: 0.\n"), file.name

"""What `doctor` says of the source and the files."""

from pathlib import Path
from typing import Any

from supportpilot.desks.funds import records, source
from supportpilot.desks.funds.records import Assessment, Records
from supportpilot.desks.funds.settings import FundDesk

_MOST_FAULTS = 10  # of each file
_ANY_CODE = "000001"  # "unknown" is a good answer too


async def problems(desk: FundDesk) -> list[str]:
    settings, today = desk.settings, desk.now.date()
    products, assessments = await records.products(settings), await records.assessments(settings)
    early = [
        f"{key} has an assessed_on in the future, {row.assessed_on}"
        for key, rows in assessments.rows.items()
        for row in rows
        if isinstance(row, Assessment) and row.assessed_on and row.assessed_on > today
    ]
    found = [
        *_of_a_file(settings.assessments, assessments, early),
        *_of_a_file(settings.products, products, []),
    ]
    if settings.quotes_url:
        answer = await source.fetch(desk, [next(filter(None, products.rows), _ANY_CODE)])
        found += [f"The source at quotes_url {each}." for each in answer.faults[:_MOST_FAULTS]]
    return found


def _of_a_file(path: Path | None, stored: Records[Any], besides: list[str]) -> list[str]:
    faults = [*stored.faults, *besides]
    if path and not (faults or stored.rows):
        faults = ["it has no rows under its header"]
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"and {len(faults) - _MOST_FAULTS} more faults"]
    return [f"{path}: {each}{'' if each.endswith('?') else '.'}" for each in faults]

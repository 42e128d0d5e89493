"""Scores contract review's rules, with no model: python -m tests.measure.contracts [FOLDER]"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from supportpilot.desks.contracts.clauses import split
from supportpilot.desks.contracts.files.opening import read
from supportpilot.desks.contracts.risks.rules import findings
from supportpilot.desks.contracts.settings import ContractSettings
from supportpilot.desks.contracts.value.total import establish
from tests.support.contracts import SAMPLES, sample, word


async def score(folder):
    """The counts, and a line for each mistake."""
    settings, counts, mistakes = ContractSettings(), Counter(), []
    for each in map(sample, sorted(folder.glob("*.txt"))):
        contract = await read(word(*each.lines).content)
        clauses = split(contract)
        found = {
            (contract.text.count("\n", 0, risk.span.end - 1), risk.rule)
            for risk in findings(contract, clauses, settings.rules, "en")
        }
        ruled = {(at, name) for at, name in each.risks if name != "other"}
        counts.update(found=len(found & ruled), beyond_the_rules=len(each.risks - ruled))
        for kind, wrong in (("missed", ruled - found), ("false_alarms", found - ruled)):
            counts[kind] += len(wrong)
            mistakes += [f"{each.name}: {kind} {name}: {each.lines[at]}" for at, name in wrong]
        value = establish(contract, clauses, settings.currency, settings.finance_over)
        if (f"{value.amount:.0f}" if value.amount else "none") == each.value:
            counts["values_right"] += 1
        else:
            counts["values_wrong" if value.amount else "values_left_to_a_person"] += 1
            mistakes.append(f"{each.name}: worth {each.value}, read as {value}")
    return counts, mistakes


if __name__ == "__main__":
    counts, mistakes = asyncio.run(score(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES / "tuned"))
    print(*mistakes, dict(counts), sep="\n")

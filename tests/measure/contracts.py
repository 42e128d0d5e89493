"""Scores contract review: python -m tests.measure.contracts [FOLDER [ANSWERS]]

With ANSWERS, each request to the model is written to ANSWERS/requests/KEY.json, and its answer is
read from ANSWERS/answers/KEY.json if it is there. So run it again once they are.
"""

import asyncio
import json
import sys
from collections import Counter
from hashlib import sha256
from pathlib import Path

from supportpilot.desks.contracts import skill
from supportpilot.desks.contracts.clauses import split
from supportpilot.desks.contracts.files.opening import read
from supportpilot.desks.contracts.risks.model import MOST_CALLS, assess
from supportpilot.desks.contracts.risks.rules import findings
from supportpilot.desks.contracts.settings import ContractSettings
from supportpilot.desks.contracts.value.total import establish
from supportpilot.testing import Trial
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


async def score_with_a_model(folder, answers):
    """By line, since a model has its own names for risks."""

    def model(instructions, data):
        sent = json.dumps({"system": instructions, "user": data}, ensure_ascii=False)
        name = f"{sha256(sent.encode()).hexdigest()[:10]}.json"
        (answers / "requests" / name).write_text(sent)
        return answer.read_text() if (answer := answers / "answers" / name).exists() else None

    (answers / "requests").mkdir(parents=True, exist_ok=True)
    counts = Counter()
    for each in map(sample, sorted(folder.glob("*.txt"))):
        desk = Trial(skill=skill, model=model)._desk(model_calls_left=MOST_CALLS)
        contract = await read(word(*each.lines).content)
        clauses = split(contract)
        by_rules = list(findings(contract, clauses, desk.settings.rules, "en"))
        by_model = await assess(desk, contract, clauses, by_rules)
        risks = [*by_rules, *by_model.findings]
        found = {contract.text.count("\n", 0, risk.span.end - 1) for risk in risks}
        labelled = {at for at, _ in each.risks}
        counts.update(
            risky=len(labelled), found=len(found & labelled), others=len(found - labelled)
        )
        counts.update(lines=len(each.lines), dropped_quotes=by_model.dropped_quotes)
    return counts


if __name__ == "__main__" and sys.argv[2:]:
    print(dict(asyncio.run(score_with_a_model(*map(Path, sys.argv[1:])))))
elif __name__ == "__main__":
    counts, mistakes = asyncio.run(score(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES / "tuned"))
    print(*mistakes, dict(counts), sep="\n")

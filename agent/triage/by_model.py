"""The last layer, for what the rules and the classifier are unsure of."""

import re

from pydantic import BaseModel, Field, ValidationError

from agent.llm import prompts
from agent.llm.calls import complete
from agent.llm.errors import ModelFailed, StepLimit
from agent.run import Run
from agent.triage.intent import Intent, Want
from db.records import Category


class _Verdict(BaseModel):
    category: Category
    demands_refund: bool = False
    confidence: float = Field(0.7, ge=0, le=1)


async def ask_model(run: Run, guess: Intent) -> Intent:
    """The model's verdict, or our own guess if it gives none that can be read."""
    messages = prompts.for_triage(run.situation, guess.text)
    for _ in range(2):
        try:
            completion = await complete(run, "triage", messages)
        except (ModelFailed, StepLimit):
            break
        written = re.search(r"\{.*\}", completion.text[:2000], re.DOTALL)
        try:
            verdict = _Verdict.model_validate_json(written[0] if written else "")
        except ValidationError:
            messages += [
                {"role": "assistant", "content": completion.text[:500] or "…"},
                prompts.REPAIR,
            ]
        else:
            return Intent(verdict.category, _want(verdict), guess.text, verdict.confidence, "model")
    return guess


def _want(verdict: _Verdict) -> Want:
    if verdict.category == "refund":
        return "refund" if verdict.demands_refund else "refund_question"
    return "person" if verdict.category == "complaint" else "help"

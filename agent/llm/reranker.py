"""A reranking endpoint, in the form that Jina, SiliconFlow, vLLM and DashScope share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from agent.llm.endpoint import Endpoint, RawAnswer
from agent.llm.errors import ModelFailed

_SUREST = 12  # in log-odds; beyond it a model is not surer, only less exact


class _Result(BaseModel):
    index: int
    relevance_score: FiniteFloat


_RESULTS = TypeAdapter(list[_Result])


@dataclass(frozen=True, slots=True)
class Reranker:
    endpoint: Endpoint
    model: str

    async def rerank(self, question: str, texts: Sequence[str], seconds: float) -> list[float]:
        answer = await self.endpoint.request(lambda: self._send(question, texts), seconds)
        try:
            results = _RESULTS.validate_python(answer.get("results") or answer["output"]["results"])
        except (KeyError, TypeError, ValidationError):
            raise ModelFailed("the answer holds no scores") from None
        by_place = {each.index: each.relevance_score for each in results}
        if by_place.keys() != set(range(len(texts))):
            raise ModelFailed("the answer does not hold one score for each text")
        return _as_log_odds([by_place[place] for place in range(len(texts))])

    async def _send(self, question: str, texts: Sequence[str]) -> RawAnswer:
        # Providers name the path differently, so the setting may be the whole address.
        url = str(self.endpoint.client.base_url).rstrip("/")
        url += "" if url.endswith(("rerank", "reranks")) else "/rerank"
        asked, options = {"query": question, "documents": list(texts)}, {"top_n": len(texts)}
        is_dashscopes_own = "/services/rerank/" in url
        body: dict[str, Any] = (
            {"input": asked, "parameters": options} if is_dashscopes_own else asked | options
        )
        text = await self.endpoint.client.post(url, body={"model": self.model, **body}, cast_to=str)
        return SimpleNamespace(text=text)


def _as_log_odds(scores: list[float]) -> list[float]:
    """Most providers give chances, and the rest give log-odds already."""
    if all(0 <= each <= 1 for each in scores):
        scores = [math.log(max(each, 1e-9) / max(1 - each, 1e-9)) for each in scores]
    return [max(-_SUREST, min(each, _SUREST)) for each in scores]

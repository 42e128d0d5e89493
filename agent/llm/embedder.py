import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import openai
from numpy.typing import NDArray

from agent.llm.endpoint import Endpoint, RawAnswer
from agent.llm.errors import BadRequest, ModelFailed

log = logging.getLogger(__name__)

_TOO_LONG = re.compile(r"too (?:large|long)|context (?:length|size)", re.IGNORECASE)
_NEVER_TOO_LONG = 64  # characters; a text this short is refused for another reason


@dataclass(frozen=True, slots=True)
class Embedder:
    endpoint: Endpoint
    model: str

    async def embed(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """One row of unit length for each text."""
        answer = await self.endpoint.request(lambda: self._send(texts), seconds)
        try:
            items = sorted(answer["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ModelFailed("the answer holds no embeddings") from None
        if len(vectors) != len(texts) or not (np.isfinite(lengths) & (lengths > 0)).all():
            raise ModelFailed("the answer does not hold one embedding for each text")
        unit: NDArray[np.float32] = vectors / lengths
        return unit

    async def embed_cutting(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """Like `embed`, but a text over the model's limit gets the vector of its beginning."""
        try:
            return await self.embed(texts, seconds)
        except BadRequest:
            # One long text fails the whole request, and the error does not say which.
            return np.concatenate([await self._embed_beginning(text, seconds) for text in texts])

    async def _embed_beginning(self, text: str, seconds: float) -> NDArray[np.float32]:
        while True:
            try:
                return await self.embed([text], seconds)
            except BadRequest:
                if len(text) <= _NEVER_TOO_LONG:
                    raise
                text = text[: len(text) * 2 // 3]
                log.info("The embedding model refused a text. Trying %d characters.", len(text))

    async def _send(self, texts: Sequence[str]) -> RawAnswer:
        try:
            # The SDK's default is base64, which not every provider has.
            return await self.endpoint.client.embeddings.with_raw_response.create(
                model=self.model, input=list(texts), encoding_format="float"
            )
        except openai.InternalServerError as error:
            # llama.cpp reports a long input as a fault of its own.
            if error.status_code == 500 and _TOO_LONG.search(error.response.text):
                raise BadRequest(error.response.text[:300]) from None
            raise
